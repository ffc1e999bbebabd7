//! Commands that copy, cut and paste.

use postedit_session::edit_session::EditCommand;
use postedit_text::{Change, inline};

use crate::App;
use crate::form::DialogHost;

pub fn copy_selection(app: &mut App) {
    app.clipboard = app.selected_text();
    app.status_line.show_info("Copied.");
}

/// Also cuts non-deletable content, so that it can be moved. Save rejects a target without it.
pub fn cut_selection(app: &mut App) {
    let selection = app.selection();
    if selection.is_empty() {
        return;
    }
    if let Err(message) = app.check_edit(selection, "") {
        return app.status_line.show_warning(message);
    }
    app.clipboard = app.selected_text();
    let change = Change::replace(&app.current_segment().text, selection, "");
    app.selection_state.continues_undo_step = false;
    app.execute_typing(vec![EditCommand::Type(change)], selection.start, false);
}

pub fn paste_clipboard(app: &mut App) {
    if app.clipboard.is_empty() {
        return app.status_line.show_info(
            "Nothing was copied here. Your terminal's paste key brings text from elsewhere.",
        );
    }
    let text = app.remove_forbidden_tags(&app.clipboard, app.selection());
    if text.len() < app.clipboard.len() {
        app.status_line.show_warning(
            "Tags that belong to another segment, or must not be copied, were left out.",
        );
    }
    if !text.is_empty() {
        app.type_as_undo_step(&text);
    }
}

/// Line breaks become spaces unless the segment already has some.
pub fn handle_paste(app: &mut App, pasted: &str) {
    let segment_state = app.current_segment();
    let keeps_lines = app.dialog.is_none()
        && (segment_state.source.contains('\n') || segment_state.text.contains('\n'));
    let mut text = pasted.replace("\r\n", "\n").replace('\r', "\n");
    if !keeps_lines {
        text = text.trim_matches('\n').replace('\n', " ");
    }
    text.retain(|character| {
        matches!(character, '\n' | '\t')
            || !(character.is_control()
                || [inline::TAG_OPEN, inline::TAG_CLOSE].contains(&character))
    });
    match app.dialog {
        Some(_) => app.type_in_dialog(&text),
        None if text.is_empty() => {}
        None => app.type_as_undo_step(&text),
    }
}
