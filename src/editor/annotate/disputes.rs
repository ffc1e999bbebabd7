//! Adjudication: navigates and resolves the disagreements between annotators.

use postedit_annotation::{AnnotationStatus, Dispute, Submission, TokenPosition};

use super::AnnotatorState;

/// The indices of the segments with disputes, or all indices if `submissions` is empty.
pub(super) fn list_segment_indices(
    segment_count: usize,
    submissions: &[Vec<Submission>],
) -> Vec<usize> {
    let is_listed = |&index: &usize| {
        submissions
            .get(index)
            .is_none_or(|segment_submissions| !Dispute::find_all(segment_submissions).is_empty())
    };
    (0..segment_count).filter(is_listed).collect()
}

impl AnnotatorState {
    pub fn is_adjudicating(&self) -> bool {
        !self.submissions.is_empty()
    }

    /// The annotators' submissions for the focused segment.
    pub fn submissions(&self) -> &[Submission] {
        self.submissions
            .get(self.focus())
            .map_or(&[], Vec::as_slice)
    }

    pub fn current_dispute(&self) -> Option<&Dispute> {
        self.segment_view.disputes.get(self.dispute_index)
    }

    pub(super) fn find_unresolved_dispute(&self) -> Option<usize> {
        let mut disputes = self.segment_view.disputes.iter();
        disputes.position(|dispute| !dispute.is_resolved_in(&self.segment_view.labels))
    }

    pub(super) fn select_dispute(&mut self, index: usize) {
        self.dispute_index = index;
        if let Some(positions) = self
            .current_dispute()
            .map(|dispute| dispute.positions.clone())
        {
            self.cursor
                .select_positions(positions.into_iter().collect());
        }
    }

    pub(super) fn select_dispute_at(&mut self, position: TokenPosition) {
        let mut disputes = self.segment_view.disputes.iter();
        if let Some(index) = disputes.position(|dispute| dispute.positions.contains(&position)) {
            self.select_dispute(index);
        }
    }

    pub(super) fn select_adjacent_dispute(&mut self, forwards: bool) {
        let (delta, focus) = (if forwards { 1 } else { -1 }, self.focus());
        match self.dispute_index.checked_add_signed(delta) {
            Some(next) if next < self.segment_view.disputes.len() => self.select_dispute(next),
            _ => self.move_focus(delta),
        }
        if self.focus() != focus {
            self.select_dispute(if forwards {
                0
            } else {
                self.segment_view.disputes.len().saturating_sub(1)
            });
        }
    }

    /// Resolves the current dispute with the labels of `submission_index`, or with the displayed
    /// ones if it is `None`. The last dispute finishes the segment, unless it has contradictions.
    pub(super) fn resolve_dispute(&mut self, submission_index: Option<usize>) {
        let Some(dispute) = self.current_dispute().cloned() else {
            return match submission_index {
                Some(_) => self
                    .status_line
                    .show_info("There are no versions to take here."),
                None => self.finish_segment(false),
            };
        };
        let chosen_labels = match submission_index.map(|index| self.submissions().get(index)) {
            Some(None) => {
                return self
                    .status_line
                    .show_warning(format!("There are {} versions.", self.submissions().len()));
            }
            Some(Some(chosen_labels)) => chosen_labels.annotation.clone(),
            None => self.segment_view.labels.clone(),
        };
        let disputes = self.segment_view.disputes.clone();
        self.apply_change(|labels, sign_off| {
            dispute.resolve_with(labels, &chosen_labels, sign_off);
            labels.status = AnnotationStatus::Open;
            if disputes.iter().all(|other| other.is_resolved_in(labels))
                && labels.find_contradictions().is_empty()
            {
                labels.mark_done(sign_off);
            }
        });
        match self.find_unresolved_dispute() {
            Some(next) => self.select_dispute(next),
            None => self.finish_segment(false),
        }
    }
}
