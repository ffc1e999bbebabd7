//! Dispatches keys and commands to their handlers.

use std::mem;

use postedit_qe::Operation;

use super::{AnnotatorDialogKind, AnnotatorEffect, AnnotatorState, AnnotatorView, Command};
use crate::form::DialogHost;
use crate::{ActionGroup, BindableAction, Key};

impl AnnotatorState {
    pub(super) fn handle_key(&mut self, key: Key) {
        self.drag = None;
        if self.dialog.is_some() {
            return self.handle_dialog_key(key);
        }
        match self.keymap.find_action(key) {
            Some(command) => self.run_command(command, key.shift),
            None => {
                let palette = self.keymap.key_label(Command::Palette);
                self.status_line
                    .show_info(format!("{key} does nothing. {palette} lists all commands."));
            }
        }
    }

    /// If `shift` is set, a cursor movement extends the selection.
    pub(super) fn run_command(&mut self, command: Command, shift: bool) {
        use Command::*;
        let is_move = command.group() == ActionGroup::Navigation
            && !matches!(command, NextEdit | PreviousEdit);
        let command = if command == Done && self.pending_link.is_some() {
            Link
        } else {
            command
        };
        if !is_move
            && !matches!(command, Link | LinkGap)
            && let Some(pending_link) = self.pending_link.take()
        {
            self.cursor.select_positions(pending_link.anchors);
        }
        let was_warned = mem::take(&mut self.has_warned_contradictions);
        match command {
            TagOk => self.tag_selection(None),
            TagRep => self.tag_selection(Some(Operation::Rep)),
            TagDel => self.tag_selection(Some(Operation::Del)),
            TagIns => self.tag_selection(Some(Operation::Ins)),
            TagInsAfter => self.tag_adjacent_gap(true),
            CycleSeverity => self.cycle_severity(),
            Clear => self.clear_labels(),
            Undo => self.undo_or_redo(false),
            Redo => self.undo_or_redo(true),

            Link => self.begin_or_commit_link(false),
            LinkGap => self.begin_or_commit_link(true),
            Unlink => self.unlink_selection(),
            ToggleMatrix => self.toggle_view(AnnotatorView::Matrix),
            ToggleAlignmentGraph => self.toggle_view(AnnotatorView::AlignmentGraph),

            Left | Right | Up | Down | JumpLeft | JumpRight | Start | End => {
                self.move_cursor(command, shift || self.cursor.is_selecting);
            }
            Select => self.cursor.is_selecting = !self.cursor.is_selecting,
            NextEdit | PreviousEdit if self.is_adjudicating() => {
                self.select_adjacent_dispute(command == NextEdit)
            }
            NextEdit | PreviousEdit => self.select_adjacent_edit(command == NextEdit),

            Done if self.is_adjudicating() && !was_warned => self.resolve_dispute(None),
            Done => self.finish_segment(was_warned),
            Skip => self.skip_segment(),
            Comment => self.open_dialog(
                AnnotatorDialogKind::Comment,
                &self.segment_view.labels.comment.clone(),
            ),
            NextSegment => self.move_focus(1),
            PreviousSegment => self.move_focus(-1),
            NextOpen => self.go_to_next_open(),
            GoTo => self.open_dialog(AnnotatorDialogKind::GoTo, ""),
            Details => self.open_dialog(AnnotatorDialogKind::Details, ""),
            Contradictions => self.list_contradictions(),

            UseVersion1 | UseVersion2 | UseVersion3 | UseVersion4 | UseVersion5 => {
                self.resolve_dispute(
                    Command::USE_VERSION
                        .iter()
                        .position(|&candidate| candidate == command),
                );
            }

            Export => self.request_export(false),
            Palette => self.open_dialog(AnnotatorDialogKind::Palette, ""),
            Help => self.open_dialog(AnnotatorDialogKind::Help, ""),
            Cancel => self.cursor.deselect(),
            Redraw => self.effects.push(AnnotatorEffect::Redraw),
            Quit => self.request_quit(),
        }
    }

    fn toggle_view(&mut self, view: AnnotatorView) {
        self.view = if self.view == view {
            AnnotatorView::EditList
        } else {
            view
        };
        // The matrix opens on the cell of the cursor's word.
        let current = self.cursor.position();
        if let Some(other) = self
            .find_counterpart(current)
            .filter(|_| !self.is_edit_selected())
        {
            self.cursor.move_to(other, false);
            self.cursor.move_to(current, false);
        }
    }
}
