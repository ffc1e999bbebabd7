//! Segment navigation, segment completion and batch export.

use postedit_annotation::{AnnotationStatus, Contradiction};

use super::{AnnotatorDialogKind, AnnotatorEffect, AnnotatorState, Command, TokenCursor};
use crate::form::DialogHost;
use crate::{MessageLevel, StatusMessage, format_count};

impl AnnotatorState {
    /// The index of the focused segment in `segment_indices`.
    pub fn list_position(&self) -> usize {
        let position = self
            .segment_indices
            .partition_point(|&index| index < self.focus());
        position.min(self.segment_indices.len() - 1)
    }

    /// The number of listed segments with `status`.
    pub fn count_with_status(&self, status: AnnotationStatus) -> usize {
        let listed = self.segment_indices.iter();
        listed
            .filter(|&&index| self.segment_status(index) == status)
            .count()
    }

    /// Messages about the focused segment, in descending priority.
    pub fn collect_messages(&self) -> Vec<StatusMessage> {
        let (item, comment) = (self.current_item(), &self.segment_view.labels.comment);
        let post_edit = item.other_fields.get("post_edit").filter(|_| !item.blind);
        let messages = [
            (
                MessageLevel::Error,
                "Work is not being stored",
                self.status_line.store_error.as_deref(),
            ),
            (
                MessageLevel::Warning,
                "No labels from the model",
                self.preannotator.failure_reason(self.focus()),
            ),
            (
                MessageLevel::Info,
                "Comment",
                Some(comment.as_str()).filter(|text| !text.is_empty()),
            ),
            (
                MessageLevel::Info,
                "Post-edit",
                post_edit.and_then(|text| text.as_str()),
            ),
        ];
        let build_message = |(level, label, text): (_, _, Option<&str>)| {
            Some(StatusMessage::new(level, label, text?))
        };
        messages.into_iter().filter_map(build_message).collect()
    }

    pub(super) fn go_to_segment(&mut self, index: usize) {
        self.session.set_focus(index);
        self.cursor = TokenCursor {
            target_slot: self.current_item().pair.target.len().min(1),
            ..TokenCursor::default()
        };
        (self.pending_link, self.drag, self.has_warned_contradictions) = (None, None, false);
        self.refresh_view();
        self.select_dispute(self.find_unresolved_dispute().unwrap_or(0));
    }

    pub(super) fn move_focus(&mut self, delta: isize) {
        let next = self.list_position().checked_add_signed(delta);
        if let Some(&index) = next.and_then(|next| self.segment_indices.get(next)) {
            self.go_to_segment(index);
        }
    }

    pub(super) fn go_to_number_or_id(&mut self, name: &str) {
        let (items, listed) = (self.session.items(), || {
            self.segment_indices.iter().copied()
        });
        let numbered = listed().find(|index| name.parse() == Ok(index + 1));
        match numbered.or_else(|| listed().find(|&index| items[index].id == name)) {
            Some(index) => self.go_to_segment(index),
            None => self
                .status_line
                .show_warning(format!("There is no segment \"{name}\" in the list.")),
        }
    }

    pub(super) fn go_to_next_open(&mut self) {
        let (before, after) = self.segment_indices.split_at(self.list_position() + 1);
        let open = after
            .iter()
            .chain(before)
            .find(|&&index| self.segment_status(index) == AnnotationStatus::Open);
        match open {
            Some(&index) => self.go_to_segment(index),
            None => {
                let (export, output_name) =
                    (self.keymap.key_label(Command::Export), &self.output_name);
                let message =
                    format!("No segment is left open. {export} exports to {output_name}.");
                self.status_line.show_success(message);
            }
        }
    }

    pub(super) fn finish_segment(&mut self, ignores_contradictions: bool) {
        if let Some(first) = self
            .segment_view
            .contradictions
            .first()
            .filter(|_| !ignores_contradictions)
        {
            let (position, found) = (
                first.position,
                format_count(self.segment_view.contradictions.len(), "contradiction"),
            );
            let done = self.keymap.key_label(Command::Done);
            self.status_line.show_warning(format!(
                "This segment has {found}. {done} again finishes it anyway."
            ));
            self.cursor.move_to(position, false);
            self.has_warned_contradictions = true;
        } else if self.apply_change(|labels, sign_off| labels.mark_done(sign_off)) {
            self.go_to_next_open();
        }
    }

    pub(super) fn skip_segment(&mut self) {
        if self.apply_change(|labels, _| labels.status = AnnotationStatus::Skipped) {
            self.go_to_next_open();
        }
    }

    /// The contradictions, with segment indices, of segments that were worked on and not skipped.
    pub(super) fn collect_contradictions(&self) -> Vec<(usize, Contradiction)> {
        let items = self.session.items().iter().enumerate();
        let labeled = items.filter_map(|(index, item)| Some((index, item.annotation.as_ref()?)));
        labeled
            .filter(|(_, labels)| labels.status != AnnotationStatus::Skipped)
            .filter(|(_, labels)| labels.is_touched() || labels.is_final())
            .flat_map(|(index, labels)| {
                labels
                    .find_contradictions()
                    .into_iter()
                    .map(move |found| (index, found))
            })
            .collect()
    }

    pub(super) fn list_contradictions(&mut self) {
        if self.collect_contradictions().is_empty() {
            self.status_line
                .show_info("There are no contradictions in the segments worked on.");
        } else {
            self.open_dialog(AnnotatorDialogKind::Contradictions, "");
        }
    }

    pub(super) fn request_export(&mut self, then_quit: bool) {
        self.quit_after_export = then_quit;
        if self.collect_contradictions().is_empty() {
            self.effects.push(AnnotatorEffect::Export);
        } else {
            self.open_dialog(AnnotatorDialogKind::Export, "");
        }
    }

    pub(super) fn handle_exported(&mut self) {
        let [done, skipped, open] = [
            AnnotationStatus::Done,
            AnnotationStatus::Skipped,
            AnnotationStatus::Open,
        ]
        .map(|status| self.count_with_status(status));
        let message = format!(
            "Exported to {}: {done} done, {skipped} skipped, {open} open.",
            self.output_name
        );
        self.status_line.show_success(message);
        if self.quit_after_export {
            self.effects.push(AnnotatorEffect::Quit);
        }
    }

    pub(super) fn request_quit(&mut self) {
        if self.session.unexported_count() > 0 || self.status_line.store_error.is_some() {
            self.open_dialog(AnnotatorDialogKind::Quit, "");
        } else {
            self.effects.push(AnnotatorEffect::Quit);
        }
    }

    /// Reports the outcome of restoring the stored session.
    pub fn announce_resumed(&mut self, orphan_count: usize) {
        let unexported_count = self.session.unexported_count();
        if orphan_count > 0 {
            self.status_line.show_warning(format!(
                "Your work on {} is set aside: the input no longer has it as it was. It returns if the input does.",
                format_count(orphan_count, "segment")
            ));
        } else if unexported_count > 0 {
            self.status_line.show_info(format!(
                "Resumed, with {} not yet exported.",
                format_count(unexported_count, "segment")
            ));
        }
    }
}
