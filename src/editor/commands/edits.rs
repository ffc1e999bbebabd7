//! Commands that navigate, accept and dismiss edits.

use postedit_qe::Operation;
use postedit_session::edit_session::{EditCommand, Effort, UndoGrouping};

use crate::{Action, App};

pub fn select_adjacent_edit(app: &mut App, forwards: bool) {
    let edit_count = app.projection.edits.len();
    if edit_count == 0 && app.can_show_edits() && app.scoring.is_pending(app.focus()) {
        return app.status_line.show_info(app.explain_missing_edits());
    }
    if edit_count == 0 {
        let (confirm, next_with_issues) = (
            app.keymap.key_label(Action::Confirm),
            app.keymap.key_label(Action::NextWithIssues),
        );
        return app.status_line.show_info(format!(
                "No marks here. {confirm} confirms, and {next_with_issues} goes to the next risky segment."
            ));
    }
    let preceding_count = app
        .projection
        .edits
        .partition_point(|projected| projected.start() < app.cursor());
    let next = match (app.focused_edit_index(), forwards) {
        (Some(focused), true) => focused + 1,
        (None, true) => preceding_count,
        (focused, false) => focused.unwrap_or(preceding_count) + edit_count - 1,
    };
    app.select_edit_at(next % edit_count);
}

/// Accepts the focused edit. If there is none, only moves to the next edit.
pub fn accept_edit(app: &mut App) {
    if app.selection_state.alternatives_query.is_some() {
        return app.status_line.show_info("There is no wording to take.");
    }
    let Some(index) = app
        .focused_edit_index()
        .filter(|_| !app.selection_state.is_accepted)
    else {
        return select_adjacent_edit(app, true);
    };
    if app.current_segment().locked {
        return app.status_line.show_warning("This segment is locked.");
    }
    let projected = app.projection.edits[index].clone();
    app.record_accepted_edits(1);
    match projected.edit.op {
        Operation::Del => app.delete_spans(&projected.target),
        _ => app.begin_replacement(projected),
    }
}

pub fn dismiss_edit(app: &mut App) {
    let Some(index) = app.focused_edit_index() else {
        let next = app.keymap.key_label(Action::NextEdit);
        return app
            .status_line
            .show_info(format!("The caret is on no mark. {next} goes to one."));
    };
    let dismissal = app.projection.edits[index].dismissal.clone();
    let next = app.projection.edits[index..]
        .iter()
        .find(|projected| projected.dismissal != dismissal)
        .cloned();
    app.record_effort(Effort {
        dismissed_count: 1,
        ..Effort::default()
    });
    app.execute_in_current_segment(
        vec![EditCommand::Dismiss(dismissal)],
        app.cursor(),
        UndoGrouping::NewStep,
    );
    if let Some(next) = next {
        app.select_edit(next);
    }
}

pub fn restore_edits(app: &mut App) {
    app.execute_in_current_segment(
        vec![EditCommand::ResetHighlights],
        app.cursor(),
        UndoGrouping::NewStep,
    );
}

pub fn toggle_highlights(app: &mut App) {
    app.shows_highlights = !app.shows_highlights;
}

/// Moves the cursor to the translation of the source word at byte `offset`.
pub fn go_to_aligned_target_word(app: &mut App, offset: usize) {
    let projection = &app.projection;
    let Some(word) = projection
        .source
        .iter()
        .position(|word| word.span.contains(offset))
    else {
        return;
    };
    let linked = projection
        .links
        .iter()
        .position(|links| links.contains(&word));
    match (projection.source[word].edit_index, linked) {
        (Some(edit_index), _) => app.select_edit_at(edit_index),
        (None, Some(linked)) => app.set_cursor(projection.target[linked].span.start, false),
        (None, None) => app
            .status_line
            .show_info("That word is linked to nothing in the target."),
    }
}

/// Moves by one target word in the alignment graph, or to the adjacent segment at its ends.
pub fn move_to_adjacent_word(app: &mut App, down: bool) {
    let mut starts = app.projection.target.iter().map(|word| word.span.start);
    let next = if down {
        starts.find(|&start| start > app.cursor())
    } else {
        starts.rfind(|&start| start < app.cursor())
    };
    match next {
        Some(start) => app.set_cursor(start, false),
        None => app.move_focus(if down { 1 } else { -1 }),
    }
}
