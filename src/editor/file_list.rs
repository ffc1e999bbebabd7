//! The files that were opened together. One is open at a time; the others' work is in their stores.

use std::mem;

use postedit_session::edit_session::EditSession;

use super::form::DialogHost;
use super::{App, DialogChoice, DialogKind, Effect};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileProgress {
    pub segment_count: usize,
    pub confirmed_count: usize,
    /// Segments that are neither confirmed nor locked.
    pub remaining_count: usize,
    pub unsaved_count: usize,
    pub conflict_count: usize,
}

impl FileProgress {
    pub fn from_session(session: &EditSession) -> Self {
        let iter_segments = || session.segments().iter();
        Self {
            segment_count: session.segments().len(),
            confirmed_count: iter_segments().filter(|it| it.status.confirmed).count(),
            remaining_count: iter_segments()
                .filter(|it| !it.status.confirmed && !it.locked)
                .count(),
            unsaved_count: session.unsaved_indices().len(),
            conflict_count: session.conflict_count(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct FileEntry {
    pub name: String,
    /// `None` until the file has been read. An error is the reason why it cannot be opened.
    pub progress: Option<Result<FileProgress, String>>,
}

impl FileEntry {
    fn known_progress(&self) -> FileProgress {
        self.progress
            .clone()
            .and_then(Result::ok)
            .unwrap_or_default()
    }

    fn may_be_unsaved(&self) -> bool {
        self.progress.is_none() || self.known_progress().unsaved_count > 0
    }
}

#[derive(Default)]
pub struct FileList {
    /// Empty if only one file was opened.
    pub entries: Vec<FileEntry>,
    /// The index of the open file. Its entry is updated only when the picker opens.
    pub current_index: usize,
}

impl FileList {
    /// Ignored if the editor has opened the file since, and so has newer figures.
    pub(super) fn handle_progress(&mut self, index: usize, progress: Result<FileProgress, String>) {
        self.entries[index].progress.get_or_insert(progress);
    }

    /// The other files that have unsaved changes or conflicts, or that have not been read yet.
    pub fn iter_unfinished(&self) -> impl Iterator<Item = (usize, &FileEntry)> {
        self.entries.iter().enumerate().filter(|&(index, entry)| {
            index != self.current_index
                && (entry.may_be_unsaved() || entry.known_progress().conflict_count > 0)
        })
    }

    /// The index of another file that "Save all files and quit" must open.
    pub fn find_unsaved(&self) -> Option<usize> {
        let found = self
            .iter_unfinished()
            .find(|(_, entry)| entry.may_be_unsaved());
        found.map(|(index, _)| index)
    }
}

impl App {
    /// Makes this the file at `current_index` of those called `names`, and opens the picker.
    pub fn set_file_list(&mut self, names: Vec<String>, current_index: usize) {
        let create_entry = |name| FileEntry {
            name,
            progress: None,
        };
        self.file_list = FileList {
            entries: names.into_iter().map(create_entry).collect(),
            current_index,
        };
        self.open_file_picker();
    }

    pub(super) fn open_file_picker(&mut self) {
        if self.file_list.entries.is_empty() {
            return self.status_line.show_info(
                "Only one file is open. Name several files, or a directory, to open a project.",
            );
        }
        self.record_file_progress();
        self.open_dialog(DialogKind::FilePicker, "");
        if let Some(dialog) = &mut self.dialog {
            dialog.row = self.file_list.current_index;
        }
    }

    /// The files whose name contains every word of `query`.
    pub(super) fn list_file_choices(&self, query: &str) -> Vec<DialogChoice> {
        let query = query.to_lowercase();
        (self.file_list.entries.iter().enumerate())
            .filter(|(_, entry)| {
                let name = entry.name.to_lowercase();
                query.split_whitespace().all(|word| name.contains(word))
            })
            .map(|(index, _)| DialogChoice::File(index))
            .collect()
    }

    pub(super) fn request_file(&mut self, index: usize) {
        if index != self.file_list.current_index {
            self.effects.push(Effect::OpenFile(index));
        }
    }

    fn record_file_progress(&mut self) {
        let FileList {
            entries,
            current_index,
        } = &mut self.file_list;
        entries[*current_index].progress = Some(Ok(FileProgress::from_session(&self.session)));
    }

    /// Replaces this state by `next`, which was newly created from the file at `index`. The models'
    /// responses are kept, because the worker responds only once to each request.
    pub fn switch_to_file(&mut self, index: usize, next: App) {
        self.record_file_progress();
        let previous = mem::replace(self, next);
        self.scoring = previous.scoring;
        self.scoring.reset(self.session.segments().len());
        self.suggestions.inherit_responses(previous.suggestions);
        (self.view, self.shows_highlights) = (previous.view, previous.shows_highlights);
        (self.clipboard, self.search) = (previous.clipboard, previous.search);
        self.file_list = FileList {
            current_index: index,
            ..previous.file_list
        };
        let known_progress = self.file_list.entries[index].known_progress();
        self.record_file_progress();
        if !previous.quit_after_save {
            return;
        }
        if self.session.conflict_count() > known_progress.conflict_count {
            // The user has not seen these conflicts.
            self.open_dialog(DialogKind::Quit, "");
        } else {
            self.save_all_and_quit();
        }
    }

    pub(super) fn handle_open_failure(&mut self, reason: &str) {
        self.quit_after_save = false;
        self.status_line.show_error(format!("Not opened: {reason}"));
    }

    /// Requests the next step: saving this file, opening another unsaved one, or quitting.
    pub(super) fn save_all_and_quit(&mut self) {
        self.quit_after_save = true;
        if self.session.unsaved_indices().len() > 0 {
            self.effects.push(Effect::Save);
        } else {
            let next_index = self.file_list.find_unsaved();
            self.effects
                .push(next_index.map_or(Effect::Quit, Effect::OpenFile));
        }
    }
}
