//! Sets tags and severities on the selection.

use postedit_annotation::{Annotation, TokenPosition};
use postedit_qe::{Operation, Severity};

use super::AnnotatorState;

impl AnnotatorState {
    /// Tags the selection. If the tag requires a link and there is none, begins one.
    pub(super) fn tag_selection(&mut self, tag: Option<Operation>) {
        let mut positions = self.selection();
        positions.retain(|position| tag.is_none_or(|op| position.allows_tag(op)));
        if positions.is_empty() {
            return match tag {
                Some(Operation::Ins) => self.tag_adjacent_gap(false),
                Some(Operation::Del) => self
                    .status_line
                    .show_warning("DEL is for words of the target."),
                _ => self
                    .status_line
                    .show_warning("REP is for words. A gap is OK or INS."),
            };
        }
        if !self.update_labels(|labels, sign_off| labels.set_tag(&positions, tag, sign_off)) {
            return;
        }
        self.cursor.deselect();
        let labels = &self.segment_view.labels;
        match tag {
            Some(Operation::Rep) => positions.retain(|&word| !labels.is_linked(word)),
            Some(Operation::Ins) => {
                positions.retain(|&word| {
                    !word.is_gap() && labels.linked_positions(word).next().is_none()
                });
            }
            Some(Operation::Del | Operation::Bad) | None => positions.clear(),
        }
        self.begin_link(positions, tag == Some(Operation::Ins));
    }

    /// Tags the gap before or after the selected target words as INS.
    pub(super) fn tag_adjacent_gap(&mut self, after: bool) {
        let slots = self
            .selection()
            .into_iter()
            .filter_map(TokenPosition::interleaved_index);
        let slot = if after {
            slots.max().map(|slot| slot + slot % 2)
        } else {
            slots.min().map(|slot| slot - slot % 2)
        };
        if let Some(slot) = slot {
            self.cursor
                .move_to(TokenPosition::from_interleaved_index(slot), false);
        }
        self.tag_selection(Some(Operation::Ins));
    }

    /// Right click: a tagged position becomes OK, and an OK one gets the tag its links imply.
    pub(super) fn toggle_tag(&mut self) {
        let (labels, position) = (&self.segment_view.labels, self.cursor.position());
        self.tag_selection(match position {
            _ if labels.tag(position).is_some() => None,
            _ if labels.is_linked(position) => Some(Operation::Rep),
            TokenPosition::Target(_) => Some(Operation::Del),
            TokenPosition::Source(_) | TokenPosition::Gap(_) => Some(Operation::Ins),
        });
    }

    /// Severity applies to all positions of an edit.
    pub(super) fn cycle_severity(&mut self) {
        let segment_view = &self.segment_view;
        let edit_indices = self
            .selection()
            .into_iter()
            .filter_map(|position| segment_view.edit_index_at(position));
        let edit_indices: Vec<usize> = edit_indices.collect();
        let Some(&first) = edit_indices.first() else {
            return self
                .status_line
                .show_warning("Only a REP, INS or DEL has a severity.");
        };
        let next = match segment_view
            .labels
            .get_edit_severity(&segment_view.projection.edits[first].edit)
        {
            None => Some(Severity::Minor),
            Some(Severity::Minor) => Some(Severity::Major),
            Some(Severity::Major | Severity::Critical) => None,
        };
        let positions: Vec<TokenPosition> = edit_indices
            .iter()
            .flat_map(|&edit_index| segment_view.edit_positions(edit_index))
            .collect();
        self.update_labels(|labels, sign_off| labels.set_severity(&positions, next, sign_off));
    }

    pub(super) fn clear_labels(&mut self) {
        self.preannotator.cancel_request(self.focus());
        let blank = Annotation::blank(&self.current_item().pair);
        self.update_labels(|labels, _| {
            *labels = Annotation {
                comment: labels.comment.clone(),
                ..blank
            }
        });
    }

    pub(super) fn undo_or_redo(&mut self, forwards: bool) {
        let Some(position) = self.session.undo_or_redo(forwards) else {
            return self.status_line.show_info(if forwards {
                "Nothing to redo."
            } else {
                "Nothing to undo."
            });
        };
        self.go_to_segment(self.focus());
        self.cursor.move_to(position, false);
        self.select_dispute_at(position);
    }
}
