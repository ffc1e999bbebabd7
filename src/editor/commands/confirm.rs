//! Commands that confirm a segment and fill its repetitions.

use postedit_session::edit_session::{CursorPosition, EditCommand, UndoGrouping};
use postedit_text::Change;

use crate::commands::conflicts;
use crate::{Action, App, SegmentFilter, format_count};

pub fn confirm_segment(app: &mut App) {
    let (focus, segment_state) = (app.focus(), app.current_segment());
    let next = app
        .segment_list
        .segments
        .get(app.segment_list.position + 1)
        .copied();
    if segment_state.locked {
        app.move_focus(1);
        return app.status_line.show_info(format!(
            "Segment {} is locked, and stays as it is.",
            focus + 1
        ));
    }
    if segment_state.status.conflict.is_some() {
        return conflicts::open_conflict_dialog(app);
    }
    if segment_state.text.is_empty() && !segment_state.source.trim().is_empty() {
        return app
            .status_line
            .show_warning("There is no translation to confirm.");
    }
    if let Err(cause) = app.document.check_target(focus, &segment_state.text) {
        return app.status_line.show_warning(format!(
            "Not confirmed, because it cannot be saved: {cause}"
        ));
    }
    let mut commands = plan_repetition_fills(app);
    let filled_count = commands.len();
    commands.push((focus, EditCommand::Confirm(true)));
    app.execute_commands(
        commands,
        next.map_or(app.session.position(), CursorPosition::at_segment_start),
        UndoGrouping::NewStep,
    );
    app.clock.rescore_deadline = None;
    report_confirmed(app, focus, filled_count, next.is_none());
}

fn report_confirmed(app: &mut App, index: usize, filled_count: usize, was_last: bool) {
    let mut message = format!("Confirmed {}", index + 1);
    if filled_count > 0 {
        message += &format!(" and filled {}", format_count(filled_count, "repetition"));
    }
    if let Some(finding) = app.run_checks(index).first() {
        app.status_line.show_warning(format!(
            "{message}, but it fails a check: {}",
            finding.message
        ));
    } else if was_last {
        let remaining = (0..app.session.segments().len())
            .filter(|&index| app.matches_filter(SegmentFilter::Unconfirmed, index));
        let remaining = format_count(remaining.count(), "segment");
        message += &format!(". That is the end of the list, with {remaining} unconfirmed.");
        if !app.file_list.entries.is_empty() {
            message += &format!(
                " {} opens another file.",
                app.keymap.key_label(Action::OpenFile)
            );
        }
        app.status_line.show_info(message);
    } else if filled_count > 0 {
        app.status_line.show_info(format!("{message}."));
    }
}

/// Fills the unconfirmed repetitions that are untranslated, or that still hold the same MT as
/// the focused segment had. Any other target may be someone's correction.
fn plan_repetition_fills(app: &App) -> Vec<(usize, EditCommand)> {
    let (focus, confirmed) = (app.focus(), app.current_segment());
    let fill = |index: usize| {
        let segment_state = &app.session.segments()[index];
        let may_fill = segment_state.text != confirmed.text
            && !segment_state.is_edited()
            && (segment_state.text.is_empty() || segment_state.text == confirmed.original)
            && app.language_pair(index) == app.language_pair(focus)
            && app.matches_filter(SegmentFilter::Unconfirmed, index)
            && segment_state.status.typed_spans.is_empty()
            && segment_state.status.conflict.is_none()
            && app.document.check_target(index, &confirmed.text).is_ok();
        may_fill.then(|| {
            (
                index,
                EditCommand::Change(Change::between(&segment_state.text, &confirmed.text)),
            )
        })
    };
    app.assistance
        .repetitions
        .list_repetitions(focus)
        .filter_map(fill)
        .collect()
}

pub fn unconfirm_segment(app: &mut App) {
    app.execute_in_current_segment(
        vec![EditCommand::Confirm(false)],
        app.cursor(),
        UndoGrouping::NewStep,
    );
}
