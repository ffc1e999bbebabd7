//! The selection, and the other state that lasts only until the cursor moves.

use postedit_pipeline::suggestions::EditSpan;
use postedit_qe::Dismissal;
use postedit_text::{SentencePair, Span};

use super::caret;

/// Transient state that consecutive inputs share. Any other cursor move or change resets it.
#[derive(Clone, Debug, Default)]
pub struct SelectionState {
    /// Byte offset of the selection's fixed end.
    pub anchor: Option<usize>,
    /// Cursor moves extend the selection without Shift.
    pub is_selecting: bool,
    /// Identifies the edit that the user navigated to.
    pub selected_edit: Option<Dismissal>,
    /// The index of the QA finding that the user navigated to.
    pub selected_finding: Option<usize>,
    /// The selected edit is accepted and awaits its replacement text.
    pub is_accepted: bool,
    /// The span for which the user requested alternatives.
    pub alternatives_query: Option<(SentencePair, EditSpan)>,
    /// The next typed character continues the current undo step.
    pub continues_undo_step: bool,
}

impl SelectionState {
    /// The span between the anchor and `cursor`. Empty when nothing is selected.
    pub fn span_to(&self, cursor: usize) -> Span {
        caret::span_between(self.anchor.unwrap_or(cursor), cursor)
    }

    /// Resets the state for a move away from `cursor`, which extends the selection if `select`.
    pub fn begin_move(&mut self, cursor: usize, select: bool) {
        *self = Self {
            anchor: select.then(|| self.anchor.unwrap_or(cursor)),
            is_selecting: select && self.is_selecting,
            ..Self::default()
        };
    }
}
