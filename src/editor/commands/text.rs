//! Commands that move the caret, delete text, and undo or redo.

use postedit_session::edit_session::EditCommand;
use postedit_text::spacing;

use crate::{Action, App, SelectionState, caret};

/// Redoes one step if `forwards`, and otherwise undoes one.
pub fn undo_or_redo(app: &mut App, forwards: bool) {
    let result = if forwards {
        app.session.try_redo()
    } else {
        app.session.try_undo()
    };
    let Some(step) = (match result {
        Ok(step) => step,
        Err(error) => return app.status_line.show_warning(error.to_string()),
    }) else {
        return app.status_line.show_info(if forwards {
            "Nothing to redo."
        } else {
            "Nothing to undo."
        });
    };
    app.selection_state = SelectionState::default();
    for revision in &step.revisions {
        app.scoring
            .track_changes(revision.segment_index, &revision.changes);
    }
    app.sync_changed_segments(step.revisions.iter().map(|revision| revision.segment_index));
    let verb = if forwards { "Redone" } else { "Undone" };
    match &step.revisions[..] {
        [revision] if revision.segment_index == app.focus() || revision.changes.is_empty() => {}
        [revision] => app
            .status_line
            .show_info(format!("{verb} in segment {}.", revision.segment_index + 1)),
        revisions => app
            .status_line
            .show_info(format!("{verb} in {} segments.", revisions.len())),
    }
}

pub fn toggle_selecting(app: &mut App) {
    let is_selecting = !app.selection_state.is_selecting;
    app.selection_state = SelectionState {
        is_selecting,
        ..SelectionState::default()
    };
    if is_selecting {
        app.status_line.show_info("Move the caret to select.");
    }
}

pub fn move_caret(app: &mut App, action: Action, select: bool) {
    let selection = app.selection();
    let offset = match action {
        Action::Left if !select && !selection.is_empty() => Some(selection.start),
        Action::Right if !select && !selection.is_empty() => Some(selection.end),
        _ => caret::find_motion_target(
            action,
            &app.create_parser(),
            &app.current_segment().text,
            app.cursor(),
        ),
    };
    app.set_cursor(offset.unwrap_or(app.cursor()), select);
}

pub fn delete_text(app: &mut App, action: Action) {
    let (text, selection) = (&app.current_segment().text, app.selection());
    let span = match caret::find_motion_target(action, &app.create_parser(), text, app.cursor()) {
        Some(offset) if selection.is_empty() => caret::span_between(app.cursor(), offset),
        _ => selection,
    };
    // An accepted REP can also be resolved by deleting its words.
    let deletes_edit =
        action == Action::DeleteForward && !selection.is_empty() && app.selected_edit().is_some();
    let (change, cursor) = if deletes_edit {
        let change = spacing::delete_words(text, span);
        let cursor = change.new_span().end;
        (Some(change), cursor)
    } else {
        (app.plan_edit(span, ""), span.start)
    };
    if let Some(change) = change.filter(|change| !change.is_noop()) {
        app.execute_typing(vec![EditCommand::Type(change)], cursor, true);
    }
}
