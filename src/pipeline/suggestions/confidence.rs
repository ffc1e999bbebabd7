//! The confidence threshold for accepting edits in bulk.

use std::fmt;

use postedit_qe::Edit;

use super::Suggestion;

/// An edit is confident if its error probability times the probability of its first suggestion is
/// at least this value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConfidenceThreshold(pub f32);

impl Default for ConfidenceThreshold {
    fn default() -> Self {
        Self(0.5)
    }
}

impl ConfidenceThreshold {
    /// Whether `edit` can reach the threshold. It cannot if `span_count` is not 1, or if its
    /// position is uncertain.
    pub fn is_eligible(self, edit: &Edit, span_count: usize) -> bool {
        span_count == 1 && edit.p >= self.0 && !edit.is_gap_uncertain
    }

    /// The first of `suggestions`, if it makes the eligible `edit` confident.
    pub fn find_confident_suggestion<'a>(
        self,
        edit: &Edit,
        suggestions: &'a [Suggestion],
    ) -> Option<&'a Suggestion> {
        suggestions
            .first()
            .filter(|first| edit.p * first.probability >= self.0)
    }

    /// The confident suggestion of an eligible `edit`, unless it has a `review_reason`.
    pub fn select_for_bulk_accept<'a>(
        self,
        edit: &Edit,
        suggestions: &'a [Suggestion],
    ) -> Option<&'a Suggestion> {
        self.find_confident_suggestion(edit, suggestions)
            .filter(|first| first.review_reason.is_none())
    }
}

impl fmt::Display for ConfidenceThreshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
