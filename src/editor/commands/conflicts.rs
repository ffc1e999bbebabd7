//! Commands that resolve conflicts with a changed file.

use postedit_session::edit_session::{EditCommand, UndoGrouping};
use postedit_text::Change;

use crate::form::DialogHost;
use crate::{Action, App, DialogKind, SegmentFilter, format_count};

/// Opens the conflict dialog for the focused segment, or for the next one with a conflict.
pub fn open_conflict_dialog(app: &mut App) {
    let (focus, segment_count) = (app.focus(), app.session.segments().len());
    match (focus..segment_count)
        .chain(0..focus)
        .find(|&index| app.matches_filter(SegmentFilter::Conflicts, index))
    {
        Some(index) => {
            app.go_to_segment(index);
            app.open_dialog(DialogKind::Conflict, "");
        }
        None => app.status_line.show_info("There are no conflicts."),
    }
}

pub fn resolve_conflict(app: &mut App, take_mine: bool) {
    let segment_state = app.current_segment();
    let mine = segment_state.status.conflict.as_ref().filter(|_| take_mine);
    let change = mine.map(|conflict| {
        EditCommand::Change(Change::between(&segment_state.text, &conflict.user_text))
    });
    app.execute_in_current_segment(
        change
            .into_iter()
            .chain([EditCommand::ResolveConflict])
            .collect(),
        0,
        UndoGrouping::NewStep,
    );
    let remaining = app.conflict_indices().len();
    if remaining > 0 && app.status_line.notice.is_none() {
        let key = app.keymap.key_label(Action::ResolveConflict);
        app.status_line.show_info(format!(
            "{} left. {key} goes to the next.",
            format_count(remaining, "conflict")
        ));
    }
}
