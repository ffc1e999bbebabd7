//! Commands that find and replace text.

use postedit_session::edit_session::{EditCommand, UndoGrouping};
use postedit_text::{Bias, Change, Span};

use crate::form::DialogHost;
use crate::search::{build_search_pattern, filter_valid_matches};
use crate::{Action, App, DialogKind, format_count};

/// Selects the next match in a target, or goes to the next segment with one in its source.
pub fn find_next(app: &mut App) {
    let Some(pattern) = build_search_pattern(&app.search.last_query) else {
        return;
    };
    let segment_states = app.session.segments();
    let find_matches = |index: usize| {
        let text = &segment_states[index].text;
        let spans = pattern.find_iter(text).map(|span| span.range().into());
        filter_valid_matches(&app.document.segments()[index], text, spans)
    };
    let find_first_match = |index: usize| {
        let in_source = || {
            pattern
                .is_match(&segment_states[index].source)
                .then_some(Span::empty_at(0))
        };
        Some((
            index,
            find_matches(index).first().copied().or_else(in_source)?,
        ))
    };
    let next_in_segment = find_matches(app.focus())
        .into_iter()
        .find(|span| span.start >= app.selection().end);
    let found = next_in_segment.map(|span| (app.focus(), span)).or_else(|| {
        app.segment_list
            .iter_after_focus()
            .chain([app.focus()])
            .find_map(find_first_match)
    });
    let Some((index, span)) = found else {
        return app.status_line.show_warning(format!(
            "\"{}\" is in no segment of the list.",
            app.search.last_query
        ));
    };
    app.go_to_segment(index);
    app.select_span(span);
    let prefix = if span.is_empty() {
        "Found in the source. "
    } else {
        ""
    };
    app.status_line.show_info(format!(
        "{prefix}{} finds the next.",
        app.keymap.key_label(Action::FindNext)
    ));
}

pub fn open_replace(app: &mut App) {
    app.search.replaces_substrings = false;
    app.open_dialog(DialogKind::Replace, &app.selected_text());
}

pub fn replace_all(app: &mut App, needle: &str, replacement: &str) {
    let (mut commands, mut segment_count, mut position) = (Vec::new(), 0, app.session.position());
    for (index, matches) in app.find_replace_matches(needle) {
        segment_count += 1;
        // From the end, so that each change keeps the offsets of the remaining matches valid.
        for &span in matches.iter().rev() {
            let change = Change::replace(&app.session.segments()[index].text, span, replacement);
            if index == position.segment_index {
                position.byte_offset = change.map_position(position.byte_offset, Bias::Before);
            }
            commands.push((index, EditCommand::Type(change)));
        }
    }
    if commands.is_empty() {
        let qualifier = if app.search.replaces_substrings {
            ""
        } else {
            " as a whole word"
        };
        return app.status_line.show_warning(format!(
                "\"{needle}\" is in no target that can be edited{qualifier}. Addresses and codes are skipped."
            ));
    }
    let (times, undo_key) = (
        format_count(commands.len(), "time"),
        app.keymap.key_label(Action::Undo),
    );
    app.execute_commands(commands, position, UndoGrouping::NewStep);
    app.status_line.show_info(format!(
        "Replaced {times} in {}. {undo_key} takes it all back.",
        format_count(segment_count, "segment")
    ));
}
