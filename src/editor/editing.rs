//! Primitive operations on the cursor, the selection and the working text.

use std::time::Duration;

use postedit_session::edit_session::{CursorPosition, EditCommand, UndoGrouping};
use postedit_text::{Change, Span, spacing};

use super::{App, SelectionState, caret};

impl App {
    /// Executes `commands`, each paired with a segment index. Every text or status change goes
    /// through here, so that projected edits and counts stay consistent.
    pub(super) fn execute_commands(
        &mut self,
        commands: Vec<(usize, EditCommand)>,
        new_position: CursorPosition,
        grouping: UndoGrouping,
    ) {
        self.selection_state = SelectionState::default();
        let touches_locked = |(index, command): &(usize, EditCommand)| {
            self.session.segments()[*index].locked && command.requires_unlocked()
        };
        if commands.iter().any(touches_locked) {
            return self.status_line.show_warning("This segment is locked.");
        }
        let mut indices: Vec<usize> = commands.iter().map(|(index, _)| *index).collect();
        indices.dedup();
        for segment_commands in commands.chunk_by(|(left, _), (right, _)| left == right) {
            let changes = segment_commands
                .iter()
                .filter_map(|(_, command)| command.as_change().cloned());
            self.scoring
                .track_changes(segment_commands[0].0, &changes.collect::<Vec<_>>());
        }
        self.session
            .apply_commands(commands, new_position, grouping);
        self.sync_changed_segments(indices);
    }

    pub(super) fn execute_in_current_segment(
        &mut self,
        commands: Vec<EditCommand>,
        cursor: usize,
        grouping: UndoGrouping,
    ) {
        let segment = self.focus();
        let commands = commands
            .into_iter()
            .map(|command| (segment, command))
            .collect();
        self.execute_commands(
            commands,
            CursorPosition {
                segment_index: segment,
                byte_offset: cursor,
            },
            grouping,
        );
    }

    pub(super) fn set_cursor(&mut self, offset: usize, select: bool) {
        self.selection_state.begin_move(self.cursor(), select);
        let cursor =
            caret::snap_to_boundary(&self.create_parser(), &self.current_segment().text, offset);
        self.session.set_position(CursorPosition {
            byte_offset: cursor,
            ..self.session.position()
        });
    }

    pub(super) fn select_span(&mut self, span: Span) {
        self.set_cursor(span.start, false);
        self.set_cursor(span.end, true);
    }

    pub(super) fn selected_text(&self) -> String {
        self.selection()
            .slice(&self.current_segment().text)
            .to_owned()
    }

    /// Replaces the selection with `typed`. At a selected INS, also adds spacing and dismisses it.
    pub(super) fn type_text(&mut self, typed: &str) {
        let text = &self.current_segment().text;
        let insertion = self
            .selected_edit()
            .filter(|projected| projected.edit.gap.is_some());
        let (commands, cursor) = match insertion {
            Some(projected) => {
                let (change, cursor) = spacing::insert_words(text, self.cursor(), typed);
                (
                    vec![
                        EditCommand::Type(change),
                        EditCommand::Dismiss(projected.dismissal.clone()),
                    ],
                    cursor,
                )
            }
            None => {
                let Some(change) = self.plan_edit(self.selection(), typed) else {
                    return;
                };
                let cursor = change.new_span().start + typed.len();
                (vec![EditCommand::Type(change)], cursor)
            }
        };
        self.execute_typing(commands, cursor, !typed.contains(char::is_whitespace));
    }

    pub(super) fn execute_typing(
        &mut self,
        commands: Vec<EditCommand>,
        cursor: usize,
        continues_undo_step: bool,
    ) {
        let grouping = if self.selection_state.continues_undo_step {
            UndoGrouping::MergeWithPrevious
        } else {
            UndoGrouping::NewStep
        };
        self.execute_in_current_segment(commands, cursor, grouping);
        self.selection_state.continues_undo_step = continues_undo_step;
        self.clock
            .defer_rescoring(Duration::from_millis(self.settings.rescore_after_ms.into()));
    }

    /// Types `text` as an undo step of its own.
    pub(super) fn type_as_undo_step(&mut self, text: &str) {
        self.override_suggestion();
        self.selection_state.continues_undo_step = false;
        self.type_text(text);
        self.selection_state.continues_undo_step = false;
    }

    pub(super) fn set_text(&mut self, new_text: &str) {
        let text = &self.current_segment().text;
        let change = Change::replace(text, Span::new(0, text.len()), new_text);
        self.execute_in_current_segment(
            vec![EditCommand::Change(change)],
            new_text.len(),
            UndoGrouping::NewStep,
        );
    }
}
