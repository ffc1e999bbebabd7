//! Saving and reloading: the revisions to write, and the notices to show.

use std::path::PathBuf;

use postedit_formats::{Document, SegmentRevision};
use postedit_session::edit_session::{EditSession, RebaseSummary};

use super::format_count;
use super::{Action, App, SegmentList, SelectionState};

impl App {
    /// The segments that differ from the file as it was opened.
    pub fn collect_revisions(&self) -> Vec<SegmentRevision> {
        let segments = self
            .session
            .segments()
            .iter()
            .zip(self.document.segments())
            .enumerate();
        let supports_flags = self.document.supports_flags();
        segments
            .filter_map(|(index, (segment_state, opened))| {
                let (target, state) = if segment_state.locked {
                    (&opened.target, opened.state)
                } else {
                    (&segment_state.text, segment_state.state())
                };
                let is_changed = *target != opened.target
                    || state != opened.state
                    || (supports_flags && segment_state.flag_comment != opened.flag_comment);
                is_changed.then(|| SegmentRevision {
                    index,
                    target: target.clone(),
                    state: Some(state),
                    flag_comment: segment_state.flag_comment.clone(),
                })
            })
            .collect()
    }

    pub(super) fn handle_saved(&mut self, backup: Option<PathBuf>) {
        let changed = format_count(self.session.unsaved_indices().len(), "segment");
        self.session.mark_saved();
        let backup = backup.as_deref().and_then(|path| path.file_name());
        let backup = backup.map(|name| format!(" The original is kept as {}.", name.display()));
        self.status_line
            .show_success(format!("Saved {changed}.{}", backup.unwrap_or_default()));
        if self.quit_after_save {
            self.save_all_and_quit();
        } else {
            self.start_finding_count(true);
        }
    }

    /// Adds the document's new path to the file list, and to the notice of the save or reload that changed it.
    pub fn announce_new_path(&mut self) {
        if let Some(entry) = self.file_list.entries.get_mut(self.file_list.current_index) {
            entry.name = self.document.name().to_owned();
        }
        if let Some(notice) = &mut self.status_line.notice {
            notice.text += &format!(" The file is now {}.", self.document.name());
        }
    }

    pub(super) fn handle_save_failure(&mut self, reason: String, segment: Option<usize>) {
        self.quit_after_save = false;
        if let Some(index) = segment.filter(|&index| index != self.focus()) {
            self.go_to_segment(index);
        }
        self.status_line.show_error(format!("Not saved: {reason}"));
    }

    pub(super) fn handle_reloaded(&mut self, document: Document) {
        let segment_count = document.segments().len();
        let summary = self.session.reload(EditSession::from_document(&document));
        self.document = document;
        self.scoring.reset(segment_count);
        self.segment_list = SegmentList::unfiltered(segment_count);
        self.reset_assistance();
        (self.selection_state, self.quit_after_save) = (SelectionState::default(), false);
        let (details, save) = (
            self.describe_rebase(summary),
            self.keymap.key_label(Action::Save),
        );
        let message = format!(
            "Not saved: another program changed the file. Your work is carried over to it as it is now.{details} {save} saves."
        );
        self.status_line.show_error(message);
    }

    /// Reports the outcome of rebasing the stored session onto the file.
    pub fn announce_resumed(&mut self, summary: RebaseSummary) {
        let (details, unsaved_count) = (
            self.describe_rebase(summary),
            self.session.unsaved_indices().len(),
        );
        if !details.is_empty() {
            self.status_line.show_warning(format!(
                "The file has changed since you worked on it.{details}"
            ));
        } else if unsaved_count > 0 {
            self.status_line.show_info(format!(
                "Resumed, with {} not yet saved to the file.",
                format_count(unsaved_count, "segment")
            ));
        }
    }

    fn describe_rebase(&self, summary: RebaseSummary) -> String {
        let mut details = String::new();
        if summary.conflict_count > 0 {
            let key = self.keymap.key_label(Action::ResolveConflict);
            details += &format!(
                " {key} resolves {}.",
                format_count(summary.conflict_count, "conflict")
            );
        }
        if summary.orphan_count > 0 {
            let key = self.keymap.key_label(Action::Details);
            details += &format!(
                " {key} shows your work on {} that left it.",
                format_count(summary.orphan_count, "segment")
            );
        }
        details
    }
}
