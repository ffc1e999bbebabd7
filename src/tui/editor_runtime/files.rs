//! The services of the open file, and switching to another file of the project.

use std::sync::mpsc::Sender;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result};
use postedit_checks::{ProjectEntry, ProjectFile};
use postedit_editor::{App, Event, FileProgress, MemoryRequest};
use postedit_formats::{Document, DocumentInput, FileTracker};
use postedit_pipeline::suggestions::CorrectionIndex;
use postedit_session::store::Store;
use postedit_text::Language;

use super::{EditorEvent, EditorRuntime};
use crate::EventChannel;
use crate::memory_worker::{self, MemoryLoader};
use crate::spelling_worker::{self, DictionaryLoader};

/// The dependencies that belong to one file. The loaders may be slow, and run on other threads.
pub struct FileServices {
    pub store: Option<Store>,
    /// Receives the added words and the ignored findings. Without it, they last for this run.
    pub project_file: Option<ProjectFile>,
    pub load_memory: MemoryLoader,
    /// Reads the corrections of the project's other files.
    pub load_corrections: Box<dyn FnOnce() -> Result<CorrectionIndex> + Send>,
    pub load_dictionaries: DictionaryLoader,
    /// Reads the file again, after another program has changed or moved it.
    pub reopen_document: DocumentOpener,
}

type DocumentOpener = Box<dyn Fn(&DocumentInput) -> Result<Document>>;

impl Default for FileServices {
    /// The services of a document that has no file.
    fn default() -> Self {
        Self {
            store: None,
            project_file: None,
            load_memory: Box::new(|| Ok(Default::default())),
            load_corrections: Box::new(|| Ok(Default::default())),
            load_dictionaries: Box::new(Default::default),
            reopen_document: Box::new(|_| anyhow::bail!("the document has no file")),
        }
    }
}

/// Access to the files of [`App::file_list`], by index.
pub struct ProjectServices {
    /// The second argument is the state of the file that is about to be closed.
    pub open_file: FileOpener,
    /// It may be slow, and runs on another thread.
    pub read_progress: Box<dyn Fn(usize) -> Result<FileProgress, String> + Send>,
}

pub(super) type FileOpener = Box<dyn FnMut(usize, &App) -> Result<(App, FileServices)>>;

impl ProjectServices {
    /// Starts to read the progress of `file_count` files, and returns `self.open_file`.
    pub(super) fn start(
        self,
        file_count: usize,
        channel: &EventChannel<EditorEvent>,
    ) -> FileOpener {
        let (read_progress, send_event) = (self.read_progress, channel.create_event_sender());
        thread::spawn(move || {
            for index in 0..file_count {
                send_event(Event::FileProgress(index, read_progress(index)).into());
            }
        });
        self.open_file
    }
}

/// The running services of the open file. Dropping it closes the store and ends the workers.
pub(super) struct OpenFile {
    /// The number of files that were open before this one.
    pub generation: usize,
    pub store: Option<Store>,
    pub memory_requests: Sender<MemoryRequest>,
    pub spelling_requests: Sender<(Language, String)>,
    pub reopen_document: DocumentOpener,
    pub tracker: FileTracker,
    project_file: Option<ProjectFile>,
}

impl OpenFile {
    pub fn start(
        services: FileServices,
        app: &mut App,
        channel: &EventChannel<EditorEvent>,
        generation: usize,
    ) -> Self {
        let create_sender = || {
            let (send_event, generation) = (channel.create_event_sender(), Some(generation));
            move |event| send_event(EditorEvent { event, generation })
        };
        let (send_event, load_corrections) = (create_sender(), services.load_corrections);
        thread::spawn(move || {
            send_event(match load_corrections() {
                Ok(corrections) => Event::Corrections(corrections),
                Err(error) => Event::Warning(format!(
                    "The project's corrections were not read: {error:#}"
                )),
            })
        });
        let load_dictionaries = if app.is_spelling_enabled() {
            services.load_dictionaries
        } else {
            Box::new(Default::default)
        };
        app.qa.is_loading_dictionaries = true;
        Self {
            generation,
            store: services.store,
            memory_requests: memory_worker::spawn(services.load_memory, create_sender()),
            spelling_requests: spelling_worker::spawn(load_dictionaries, create_sender()),
            reopen_document: services.reopen_document,
            tracker: FileTracker::new(app.document.input()),
            project_file: services.project_file,
        }
    }
}

impl EditorRuntime<'_> {
    pub(super) fn open_file(&mut self, index: usize) {
        if let Err(error) = self.try_open_file(index) {
            let event = Event::OpenFailed(format!("{error:#}"));
            self.screen.app.handle(event, Instant::now());
        }
    }

    /// On an error, the current file stays open.
    fn try_open_file(&mut self, index: usize) -> Result<()> {
        if let Some(store) = &self.file.store {
            (store.flush()).context("the work on this file could not be stored")?;
        }
        let open_file = self.file_opener.as_mut().context("no project is open")?;
        let app = &mut self.screen.app;
        let (next_app, services) = open_file(index, app)?;
        app.switch_to_file(index, next_app);
        self.file = OpenFile::start(services, app, self.channel, self.file.generation + 1);
        Ok(())
    }

    pub(super) fn append_project_entry(&mut self, entry: &ProjectEntry) {
        if let Some(project_file) = &self.file.project_file
            && let Err(error) = project_file.append(entry)
        {
            let message = format!(
                "{} was not written, so this lasts only until the file is closed: {error:#}",
                project_file.path().display()
            );
            self.screen
                .app
                .handle(Event::Warning(message), Instant::now());
        }
    }
}
