//! Moving the focus between segments.

use std::collections::BTreeSet;

use postedit_session::edit_session::CursorPosition;

use super::{App, SelectionState};

impl App {
    pub(super) fn go_to_segment(&mut self, index: usize) {
        self.selection_state = SelectionState::default();
        self.clock.rescore_deadline = None;
        self.session
            .set_position(CursorPosition::at_segment_start(index));
    }

    pub(super) fn move_focus(&mut self, delta: isize) {
        let indices = &self.segment_list.segments;
        let index = indices[self
            .segment_list
            .position
            .saturating_add_signed(delta)
            .min(indices.len() - 1)];
        if index != self.focus() {
            self.go_to_segment(index);
        }
    }

    pub(super) fn go_to_segment_with_issues(&mut self, found: Option<usize>) {
        let Some(index) = found else {
            return self.status_line.show_info(format!(
                "No other risky segment.{}",
                self.format_unscored_suffix()
            ));
        };
        self.go_to_segment(index);
        if let Some(first) = self.decode_edits(index).into_iter().next() {
            self.select_edit(first);
        }
    }

    /// The indices of the segments with an unresolved conflict, in order.
    pub fn conflict_indices(&self) -> &BTreeSet<usize> {
        &self.assistance.conflicts
    }
}
