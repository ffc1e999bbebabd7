//! Executes Save and Save As, also after the file was changed, moved or replaced on disk.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use postedit_editor::{Action, Event};
use postedit_formats::{Document, DocumentInput, FileTracker, SaveError, is_same_file};
use postedit_session::store::Store;

use super::EditorRuntime;

impl EditorRuntime<'_> {
    /// Saves to `new_path`, or to the document's own file if there is none.
    pub(super) fn save(&mut self, new_path: Option<&Path>) {
        // The store must hold the original MT before the file is overwritten. A flush error is
        // ignored: if the store is failing, the file is the only durable copy of the work.
        self.file.store.as_ref().map(Store::flush);
        let document = &self.screen.app.document;
        let (old_input, old_fingerprint) =
            (document.input().clone(), document.fingerprint().to_owned());
        let is_other_file =
            |new: &&Path| !document.path().is_some_and(|old| is_same_file(old, new));
        let new_path = new_path.filter(is_other_file);
        let result = match new_path {
            Some(path) => self.save_as(path),
            None => self.save_in_place(),
        };
        let event = match result {
            Ok(event) => event,
            Err(error) => {
                let segment = match error.downcast_ref() {
                    Some(SaveError::Segment { index, .. }) => Some(*index),
                    _ => None,
                };
                let reason = format!("{error:#}");
                Event::SaveFailed { reason, segment }
            }
        };
        let (is_saved, has_failed) = (
            matches!(event, Event::Saved(_)),
            matches!(event, Event::SaveFailed { .. }),
        );
        let app = &mut self.screen.app;
        app.handle(event, Instant::now());
        if has_failed {
            return;
        }
        if *app.document.input() != old_input {
            app.announce_new_path();
        }
        self.file.tracker = FileTracker::new(app.document.input());
        let is_written = is_saved && app.document.fingerprint() != old_fingerprint;
        if let Some(store) = &mut self.file.store
            && let Err(error) = store.record_document(&app.document, &mut app.session, is_written)
        {
            let message = format!("The file's path was not stored: {error}");
            app.handle(Event::Warning(message), Instant::now());
        }
    }

    fn save_as(&mut self, path: &Path) -> Result<Event> {
        let app = &mut self.screen.app;
        match app.document.save_as(&app.collect_revisions(), path) {
            Ok(()) => Ok(Event::Saved(None)),
            Err(error @ SaveError::Exists(_)) => Err(anyhow!("{error}; give another name")),
            Err(error) => Err(error.into()),
        }
    }

    fn save_in_place(&mut self) -> Result<Event> {
        match self.write_document() {
            Err(SaveError::ChangedOnDisk(_)) => {}
            result => return Ok(result?),
        }
        let current = self.find_current_document().map_err(|error| {
            let key = self.screen.app.keymap.key_label(Action::SaveAs);
            anyhow!("{error:#}. {key} saves under another name.")
        })?;
        let document = &mut self.screen.app.document;
        if !current.has_same_fingerprints(document) {
            return Ok(Event::Reloaded(Box::new(current)));
        }
        document.set_input(current.input().clone());
        Ok(self.write_document()?)
    }

    fn write_document(&mut self) -> Result<Event, SaveError> {
        let app = &mut self.screen.app;
        if let Some(store) = &self.file.store {
            app.document
                .set_provenance(store.infer_provenance(&app.session));
        }
        Ok(Event::Saved(
            app.document.save(&app.collect_revisions())?.backup,
        ))
    }

    /// Reads the job's file at its old path or, if it is not there, where it was moved to.
    fn find_current_document(&self) -> Result<Document> {
        let input = self.screen.app.document.input();
        self.open_version(input).or_else(|error| {
            let moved = self.file.tracker.find_current_input(input);
            moved
                .and_then(|moved| self.open_version(&moved).ok())
                .ok_or(error)
        })
    }

    /// Opens `input`, unless it holds another job.
    fn open_version(&self, input: &DocumentInput) -> Result<Document> {
        let app = &self.screen.app;
        let document =
            (self.file.reopen_document)(input).context("another program changed the file")?;
        anyhow::ensure!(
            document.is_version_of(&app.document, &app.session.to_signature()),
            "{} now holds another job",
            document.name()
        );
        Ok(document)
    }
}

pub(super) fn expand_tilde(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(relative_path), Some(home_directory)) => home_directory.join(relative_path),
        _ => path.to_owned(),
    }
}
