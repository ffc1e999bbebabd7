//! Decoding the edits of a segment at its effective threshold, and selecting one of them.

use postedit_pipeline::ModelStatus;
use postedit_qe::Sensitivity;
use postedit_session::edit_session::{EditSession, ThresholdSettings};

use super::{Action, App, DecodeContext, ProjectedEdit};

/// The level at which the effective threshold is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThresholdScope {
    Segment,
    File,
    Model,
}

impl App {
    pub fn sensitivity(&self) -> Sensitivity {
        self.session
            .threshold_settings()
            .sensitivity
            .unwrap_or(self.default_sensitivity)
    }

    pub fn threshold_scope(&self) -> ThresholdScope {
        match (
            self.current_segment().threshold,
            self.session.threshold_settings().threshold,
        ) {
            (Some(_), _) => ThresholdScope::Segment,
            (None, Some(_)) => ThresholdScope::File,
            (None, None) => ThresholdScope::Model,
        }
    }

    /// Whether highlights are enabled and scores are available, from a model or from the cache.
    pub fn can_show_edits(&self) -> bool {
        let has_model = !matches!(self.scoring.status, ModelStatus::Unavailable(_));
        self.shows_highlights && (has_model || self.decode_context(self.focus()).is_some())
    }

    /// `None` while highlights are disabled or the segment at `index` has no scores.
    pub fn decode_context(&self, index: usize) -> Option<DecodeContext<'_>> {
        let scored = self.scoring.get(index).filter(|_| self.shows_highlights)?;
        let (segment_state, sensitivity) = (&self.session.segments()[index], self.sensitivity());
        let calibrated = self
            .scoring
            .card
            .calibration
            .thresholds(self.language_pair(index), sensitivity);
        let override_threshold = segment_state
            .threshold
            .or(self.session.threshold_settings().threshold);
        Some(DecodeContext {
            pair: &scored.analysis.pair,
            scores: scored.analysis.scores.as_ref().ok()?,
            sensitivity,
            thresholds: calibrated.with_target(override_threshold.unwrap_or(calibrated.target)),
            changes: &scored.changes,
            segment: &self.document.segments()[index],
            segment_state,
            language: self.language_pair(index).map(|pair| &pair.target),
            corrections: &self.suggestions.corrections,
        })
    }

    pub fn decode_edits(&self, index: usize) -> Vec<ProjectedEdit> {
        self.decode_context(index)
            .map(|context| context.decode_edits())
            .unwrap_or_default()
    }

    /// Explains why the focused segment shows no edits, so that missing scores are never mistaken
    /// for an error-free segment.
    pub fn explain_missing_edits(&self) -> String {
        let scores = self
            .scoring
            .get(self.focus())
            .map(|scored| &scored.analysis.scores);
        let is_current = !self.scoring.is_pending(self.focus());
        let status = &self.current_segment().status;
        match (scores, &self.scoring.status) {
            _ if !self.shows_highlights => format!(
                "Marks are off. {} turns them on.",
                self.keymap.key_label(Action::ToggleHighlights)
            ),
            (Some(Ok(_)), _) if status.is_reviewed => format!(
                "You confirmed this segment. {} shows the model's edits again.",
                self.keymap.key_label(Action::RestoreEdits)
            ),
            (Some(Ok(_)), _)
                if is_current && status.typed_spans.is_empty() && status.dismissals.is_empty() =>
            {
                "Nothing to mark at this threshold.".into()
            }
            (Some(Ok(_)), _) if is_current => {
                format!(
                    "No marks left. {} marks dismissed and typed words again.",
                    self.keymap.key_label(Action::RestoreEdits)
                )
            }
            (Some(Err(reason)), _) if is_current => format!("Not assessed: {reason}."),
            (_, ModelStatus::Unavailable(reason)) => {
                format!("No marks, because there is no model: {reason}")
            }
            (_, ModelStatus::Loading(progress)) => format!("No marks yet: {progress}"),
            (_, ModelStatus::Ready) => "Scoring...".into(),
        }
    }

    /// The index of the edit that the user navigated to, or else of the one under the cursor.
    pub fn focused_edit_index(&self) -> Option<usize> {
        let cursor = self.cursor();
        let iter_edits = || self.projection.edits.iter();
        let is_selected = |projected: &ProjectedEdit| {
            self.selection_state.selected_edit.as_ref() == Some(&projected.dismissal)
                && projected.start() == self.selection().start
        };
        let is_under_cursor = |projected: &ProjectedEdit| {
            projected
                .target
                .iter()
                .any(|span| span.start == cursor || span.contains(cursor))
        };
        iter_edits()
            .position(is_selected)
            .or_else(|| iter_edits().position(is_under_cursor))
    }

    pub(super) fn selected_edit(&self) -> Option<&ProjectedEdit> {
        let projected = &self.projection.edits[self.focused_edit_index()?];
        (self.selection_state.selected_edit.as_ref() == Some(&projected.dismissal))
            .then_some(projected)
    }

    /// Whether an accepted REP or INS awaits its replacement text.
    pub fn awaits_replacement(&self) -> bool {
        self.selection_state.is_accepted
    }

    pub(super) fn select_edit_at(&mut self, index: usize) {
        if let Some(projected) = self.projection.edits.get(index).cloned() {
            self.select_edit(projected);
        }
    }

    pub(super) fn select_edit(&mut self, projected: ProjectedEdit) {
        self.set_cursor(projected.start(), false);
        self.selection_state.selected_edit = Some(projected.dismissal);
    }

    pub(super) fn begin_replacement(&mut self, projected: ProjectedEdit) {
        self.select_span(projected.target[0]);
        self.selection_state.selected_edit = Some(projected.dismissal);
        self.selection_state.is_accepted = true;
    }

    pub(super) fn set_threshold(&mut self, threshold: Option<f32>) {
        self.session.set_threshold(self.focus(), threshold);
    }
}

/// Sets the file-level `settings`, and clears every segment's threshold override.
pub fn set_file_threshold_settings(session: &mut EditSession, settings: ThresholdSettings) {
    session.set_threshold_settings(settings);
    for index in 0..session.segments().len() {
        session.set_threshold(index, None);
    }
}
