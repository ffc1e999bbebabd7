//! Listing the focused segment's confident edits, and accepting the list.

use postedit_pipeline::suggestions::{ConfidenceThreshold, Suggestion};
use postedit_qe::Dismissal;
use postedit_text::Span;

use super::SuggestionStatus;
use super::apply::Replacement;
use crate::{Action, App, Dialog, DialogChoice, DialogKind, ProjectedEdit, format_count};

/// A row of the preview. It is a copy, so that new scores cannot change a displayed row.
#[derive(Clone, Debug, PartialEq)]
pub struct ConfidentEdit {
    /// The span of the working text that `suggestion` replaces.
    pub span: Span,
    pub suggestion: Suggestion,
    /// Set for an INS, which accepting dismisses.
    dismissal: Option<Dismissal>,
}

impl ConfidentEdit {
    /// Whether accepting the preview applies this edit.
    pub fn is_applied(&self) -> bool {
        self.suggestion.review_reason.is_none()
    }
}

impl App {
    /// Whether accepting all confident edits might change anything.
    pub fn may_have_confident_edits(&self) -> bool {
        let is_eligible = |projected: &ProjectedEdit| {
            ConfidenceThreshold::default().is_eligible(&projected.edit, projected.target.len())
        };
        self.projection.edits.iter().any(is_eligible)
    }

    /// Opens the preview. It waits for pending suggestions, unless a key is pressed.
    pub(crate) fn preview_confident_edits(&mut self) {
        self.suggestions.is_preview_pending = false;
        if self.current_segment().locked {
            return self.status_line.show_warning("This segment is locked.");
        }
        if self.projection.edits.is_empty() {
            return self.status_line.show_info(self.explain_missing_edits());
        }
        let Some(mut edits) = self.find_confident_edits() else {
            self.suggestions.is_preview_pending = true;
            return self
                .status_line
                .show_info("Waiting for the wordings. Any key stops it.");
        };
        if edits.is_empty() {
            return self.status_line.show_info("No edit here is confident.");
        }
        edits.sort_by_key(|edit| !edit.is_applied());
        let mut dialog = Dialog::new(DialogKind::ConfidentEdits, "");
        dialog.choices = edits.into_iter().map(DialogChoice::ConfidentEdit).collect();
        (self.dialog, self.status_line.notice) = (Some(dialog), None);
    }

    /// Applies the edits among `choices` that need no review, as one undo step.
    pub(crate) fn accept_confident_edits(&mut self, choices: &[DialogChoice]) {
        let replacements: Vec<Replacement> =
            (choices.iter().filter_map(DialogChoice::as_applied_edit))
                .map(|edit| Replacement {
                    span: edit.span,
                    text: edit.suggestion.text.clone(),
                    dismissal: edit.dismissal.clone(),
                })
                .collect();
        if replacements.is_empty() {
            let next_key = self.keymap.key_label(Action::NextEdit);
            return self.status_line.show_info(format!(
                "Nothing was changed. {next_key} goes to each mark."
            ));
        }
        let (edit_count, undo_key) = (replacements.len(), self.keymap.key_label(Action::Undo));
        self.record_accepted_edits(edit_count);
        self.apply_replacements(replacements);
        self.status_line.show_info(format!(
            "Accepted {}. {undo_key} takes it all back.",
            format_count(edit_count, "confident edit")
        ));
    }

    /// In text order. `None` while the model's response for one of them is pending.
    fn find_confident_edits(&self) -> Option<Vec<ConfidentEdit>> {
        let mut edits = Vec::new();
        for (projected, query) in self.iter_confident_candidates() {
            let (suggestions, status) = self.collect_suggestions(&query, Some(projected));
            if matches!(status, Some(SuggestionStatus::Pending(_))) {
                return None;
            }
            let suggestion = ConfidenceThreshold::default()
                .find_confident_suggestion(&projected.edit, &suggestions);
            edits.extend(suggestion.map(|suggestion| ConfidentEdit {
                span: query.edit_span.span,
                suggestion: suggestion.clone(),
                dismissal: projected.edit.gap.map(|_| projected.dismissal.clone()),
            }));
        }
        Some(edits)
    }
}
