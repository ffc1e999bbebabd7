//! Dispatches keys, clicks and actions to commands. A command is a function over `&mut App`, built
//! from the queries and primitive operations that `App` has as methods.

pub mod clipboard;
pub mod confirm;
pub mod conflicts;
pub mod edits;
pub mod file;
pub mod findings;
pub mod models;
pub mod navigation;
pub mod search;
pub mod text;
pub mod threshold;

use postedit_qe::StepDirection;
use postedit_session::edit_session::Effort;

use super::{Action, App, ClickTarget, DialogKind, EditorView, Effect, Key};
use crate::form::DialogHost;

impl App {
    pub(super) fn handle_key(&mut self, key: Key) {
        let (focus, was_in_dialog) = (self.focus(), self.dialog.is_some());
        match (key.typed_char(), self.keymap.find_action(key)) {
            (Some(character), _) => self.enter_text(&character.to_string()),
            (None, Some(action)) => self.run_action(action, key.shift),
            (None, None) => {
                let palette = self.keymap.key_label(Action::Palette);
                self.status_line
                    .show_info(format!("{key} does nothing. {palette} lists all commands."));
            }
        }
        if self.focus() == focus && !was_in_dialog && self.dialog.is_none() {
            self.record_effort(Effort {
                keystroke_count: 1,
                ..Effort::default()
            });
        }
    }

    pub(super) fn enter_text(&mut self, text: &str) {
        match self.dialog {
            Some(_) => self.type_in_dialog(text),
            None => {
                self.override_suggestion();
                self.type_text(text);
            }
        }
    }

    pub(super) fn handle_click(&mut self, click: ClickTarget) {
        match click {
            ClickTarget::Action(action) => self.run_action(action, false),
            ClickTarget::Choice(row) => self.select_choice(row),
            ClickTarget::Nothing
            | ClickTarget::Command(_)
            | ClickTarget::AlignmentEdge(_)
            | ClickTarget::Token(_) => {}
            ClickTarget::Segment(index) => self.go_to_segment(index),
            ClickTarget::Edit(index) => self.select_edit_at(index),
            ClickTarget::Finding(index) => self.select_finding(index),
            ClickTarget::Suggestion(index) => self.apply_suggestion(index),
            ClickTarget::Source(offset) => edits::go_to_aligned_target_word(self, offset),
            ClickTarget::Target(offset) => self.set_cursor(offset, false),
            ClickTarget::Threshold(threshold) => self.set_threshold(Some(threshold)),
        }
    }

    /// If `shift` is set, a cursor movement extends the selection.
    pub(super) fn run_action(&mut self, action: Action, shift: bool) {
        use Action::*;
        if self.dialog.is_some() {
            return self.run_dialog_action(action);
        }
        let select = shift || self.selection_state.is_selecting;
        match action {
            NextEdit => edits::select_adjacent_edit(self, true),
            PreviousEdit => edits::select_adjacent_edit(self, false),
            Accept if self.has_suggestions() => self.apply_suggestion(0),
            Accept => edits::accept_edit(self),
            AcceptConfident => self.preview_confident_edits(),
            Alternatives => self.request_alternatives(),
            Dismiss => edits::dismiss_edit(self),
            RestoreEdits => edits::restore_edits(self),
            ToggleHighlights => edits::toggle_highlights(self),
            ToggleAlignmentGraph => self.toggle_view(EditorView::AlignmentGraph),
            SwitchModel => models::switch_model(self),

            MoreEdits => threshold::step_threshold(self, StepDirection::MoreEdits),
            FewerEdits => threshold::step_threshold(self, StepDirection::FewerEdits),
            TypeThreshold => self.open_dialog(DialogKind::Threshold, ""),
            ResetThreshold => threshold::reset_threshold(self),
            ThresholdForFile => threshold::apply_threshold_to_file(self),
            SwitchSensitivity => threshold::switch_sensitivity(self),

            Confirm => confirm::confirm_segment(self),
            Unconfirm => confirm::unconfirm_segment(self),
            NextSegment => self.move_focus(1),
            PreviousSegment => self.move_focus(-1),
            FirstSegment => self.move_focus(isize::MIN),
            LastSegment => self.move_focus(isize::MAX),
            NextUnconfirmed => navigation::go_to_next_unconfirmed(self),
            NextWithIssues => navigation::go_to_next_with_issues(self),
            GoTo => self.open_dialog(DialogKind::GoTo, ""),
            Flag => self.open_dialog(
                DialogKind::Flag,
                &self
                    .current_segment()
                    .flag_comment
                    .clone()
                    .unwrap_or_default(),
            ),
            Details => self.open_dialog(DialogKind::Details, ""),
            ResolveConflict => conflicts::open_conflict_dialog(self),

            QaView => self.open_qa_view(),
            NextFinding => findings::select_next_finding(self),
            FixFinding => findings::fix_finding(self),
            AddWord => findings::add_word(self),
            IgnoreFinding => findings::ignore_finding(self),

            Find => self.open_dialog(DialogKind::Find, &self.selected_text()),
            FindNext if self.search.last_query.is_empty() => self.open_dialog(DialogKind::Find, ""),
            FindNext => search::find_next(self),
            Replace => search::open_replace(self),
            Filter => self.open_dialog(DialogKind::Filter, ""),
            SortByEffort => navigation::toggle_sort(self),
            Concordance => {
                self.open_dialog(DialogKind::Concordance, &self.default_concordance_query())
            }

            Undo => text::undo_or_redo(self, false),
            Redo => text::undo_or_redo(self, true),
            InsertTag => self.insert_missing_tag(),
            ApplySuggestion1 | ApplySuggestion2 | ApplySuggestion3 | ApplySuggestion4
            | ApplySuggestion5 => self.apply_numbered_suggestion(action),
            CopySource => self.set_text(&self.current_segment().source.clone()),
            RestoreOriginal => self.set_text(&self.current_segment().original.clone()),
            ToggleDiff => self.toggle_view(EditorView::Diff),
            NewLine => self.type_text("\n"),
            DeleteForward => {
                self.override_suggestion();
                text::delete_text(self, action);
            }
            DeleteBack | DeleteWordBack | DeleteWordForward => text::delete_text(self, action),
            Cut => clipboard::cut_selection(self),
            // Without a selection, Ctrl+C has its usual terminal meaning.
            Copy if self.selection().is_empty() => file::request_quit(self),
            Copy => clipboard::copy_selection(self),
            Paste => clipboard::paste_clipboard(self),

            Left | Right | WordLeft | WordRight | Start | End => {
                text::move_caret(self, action, select)
            }
            Up | Down if self.view == EditorView::AlignmentGraph && !select => {
                edits::move_to_adjacent_word(self, action == Down)
            }
            Up | Down => self.effects.push(Effect::MoveRow {
                down: action == Down,
                select,
            }),
            Select => text::toggle_selecting(self),
            SelectAll => self.select_span((0..self.current_segment().text.len()).into()),

            Save => file::request_save(self),
            SaveAs => file::open_save_as(self),
            OpenFile => self.open_file_picker(),
            Palette => self.open_dialog(DialogKind::Palette, ""),
            Help => self.open_dialog(DialogKind::Help, ""),
            Cancel => self.selection_state = Default::default(),
            Redraw => self.effects.push(Effect::Redraw),
            Quit => file::request_quit(self),
        }
    }

    fn toggle_view(&mut self, view: EditorView) {
        self.view = if self.view == view {
            EditorView::EditList
        } else {
            view
        };
    }
}
