//! Commands that save and quit.

use std::path::{Path, PathBuf};

use crate::form::DialogHost;
use crate::{App, DialogKind, Effect};

pub fn request_save(app: &mut App) {
    if app.is_scratch() {
        app.status_line.show_info("The demo has no file to save.");
    } else {
        app.effects.push(Effect::Save);
    }
}

pub fn request_quit(app: &mut App) {
    let needs_confirmation = app.session.unsaved_indices().len() > 0
        || app.session.conflict_count() > 0
        || app.file_list.iter_unfinished().next().is_some()
        || app.status_line.store_error.is_some();
    if needs_confirmation && !app.is_scratch() {
        app.start_finding_count(false);
        app.open_dialog(DialogKind::Quit, "");
    } else {
        app.effects.push(Effect::Quit);
    }
}

/// Opens the prompt on the current path, with the caret before the extension.
pub fn open_save_as(app: &mut App) {
    let Some(path) = app.document.path().map(Path::to_owned) else {
        return request_save(app);
    };
    app.open_dialog(DialogKind::SaveAs, &path.to_string_lossy());
    if let Some(dialog) = &mut app.dialog {
        dialog.fields[0].cursor = path.with_extension("").to_string_lossy().len();
    }
}

pub fn submit_save_as(app: &mut App, typed_path: &str) {
    if typed_path.trim().is_empty() {
        app.open_dialog(DialogKind::SaveAs, "");
        return app
            .status_line
            .show_warning("Type the path of the new file.");
    }
    let path = PathBuf::from(typed_path.trim());
    app.effects.push(Effect::SaveAs(path));
}
