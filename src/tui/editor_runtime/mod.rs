//! The editor's runtime: executes effects, and reports their results as events.

mod files;
mod saving;

use std::mem;
use std::time::Instant;

use anyhow::Result;
use files::{FileOpener, OpenFile};
pub use files::{FileServices, ProjectServices};
use postedit_editor::{Action, ActiveModel, Effect, Event};
use postedit_pipeline::ScoreRequest;
use postedit_pipeline::worker::{self, ModelWorker};
use postedit_session::store::{Store, StoreError};
use ratatui::buffer::Buffer;
use ratatui::layout::Position;

use super::EditorScreen;
use super::event_loop::{self, EventChannel, ExitReason};
use super::input::TerminalInput;
use super::runtime::{LoopRequest, Runtime};

/// The dependencies that effects are executed with.
pub struct EditorServices {
    pub channel: EventChannel<EditorEvent>,
    pub model: Option<worker::WorkerConfig>,
    /// The model that the user can switch to. Suggestions always come from the worker of `model`.
    pub secondary_model: Option<worker::WorkerConfig>,
    pub file: FileServices,
    /// `None` if only one file was opened.
    pub project: Option<ProjectServices>,
}

pub struct EditorEvent {
    event: Event,
    /// Set if the event concerns one [`OpenFile`], so that it is dropped once that is closed.
    generation: Option<usize>,
}

impl From<Event> for EditorEvent {
    fn from(event: Event) -> Self {
        let generation = None;
        Self { event, generation }
    }
}

/// Runs the event loop. Restores the terminal and flushes the store before it returns.
pub fn run(mut screen: EditorScreen, services: EditorServices) -> Result<ExitReason> {
    let (channel, settings) = (&services.channel, screen.app.settings);
    let file_count = screen.app.file_list.entries.len();
    let runtime = EditorRuntime {
        worker: (services.model)
            .map(|config| channel.spawn_worker(config, |response| Event::Model(response).into())),
        secondary_worker: services.secondary_model.map(|config| {
            channel.spawn_worker(config, |response| Event::SecondaryModel(response).into())
        }),
        requested_model: ActiveModel::Primary,
        file: OpenFile::start(services.file, &mut screen.app, channel, 0),
        file_opener: (services.project).map(|project| project.start(file_count, channel)),
        screen,
        channel,
    };
    event_loop::run(runtime, channel, settings)
}

struct EditorRuntime<'a> {
    screen: EditorScreen,
    channel: &'a EventChannel<EditorEvent>,
    worker: Option<ModelWorker>,
    secondary_worker: Option<ModelWorker>,
    /// The model that received the last score request.
    requested_model: ActiveModel,
    file: OpenFile,
    file_opener: Option<FileOpener>,
}

impl Runtime for EditorRuntime<'_> {
    type Event = EditorEvent;
    type Effect = Effect;

    fn handle_input(&mut self, input: TerminalInput) -> Vec<Effect> {
        self.screen.handle_input(input, Instant::now())
    }

    fn handle_event(&mut self, EditorEvent { event, generation }: EditorEvent) {
        if generation.is_none_or(|generation| generation == self.file.generation) {
            self.screen.app.handle(event, Instant::now());
        }
    }

    fn update(&mut self) -> Vec<Effect> {
        self.screen.app.update(Instant::now())
    }

    fn deadline(&self) -> Option<Instant> {
        self.screen.app.deadline()
    }

    fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        self.screen.draw(buffer)
    }

    fn execute_effect(&mut self, effect: Effect) -> Option<LoopRequest> {
        match effect {
            Effect::RequestScores(requests) => self.request_scores(requests),
            Effect::RequestSuggestions(requests) => {
                self.worker.as_ref()?.set_suggestion_requests(requests)
            }
            Effect::Memory(request) => drop(self.file.memory_requests.send(request)),
            Effect::RequestSpellings(language, word) => {
                drop(self.file.spelling_requests.send((language, word)))
            }
            Effect::AppendProjectEntry(entry) => self.append_project_entry(&entry),
            Effect::OpenFile(index) => {
                self.open_file(index);
                return Some(LoopRequest::Update);
            }
            Effect::Save => {
                self.save(None);
                return Some(LoopRequest::Update);
            }
            Effect::SaveAs(path) => {
                self.save(Some(&saving::expand_tilde(&path)));
                return Some(LoopRequest::Update);
            }
            // Already handled by `EditorScreen::handle_event`.
            Effect::MoveRow { .. } => {}
            Effect::Redraw => return Some(LoopRequest::Redraw),
            Effect::Quit => return Some(LoopRequest::Quit),
        }
        None
    }

    fn record_changes(&mut self) {
        if let Some(store) = &self.file.store {
            store.record_changes(&mut self.screen.app.session);
        }
    }

    fn flush_store(&self) -> Result<(), StoreError> {
        self.file.store.as_ref().map_or(Ok(()), Store::flush)
    }

    fn has_store_error(&self) -> bool {
        self.screen.app.status_line.store_error.is_some()
    }

    fn set_store_error(&mut self, error: Option<String>) {
        self.handle_event(Event::StoreError(error).into());
    }

    fn request_quit(&mut self) {
        self.handle_event(Event::Click(Action::Quit.into()).into());
    }
}

impl EditorRuntime<'_> {
    fn request_scores(&mut self, score_requests: Vec<ScoreRequest>) {
        let previous_model = mem::replace(
            &mut self.requested_model,
            self.screen.app.model_switch.active_model,
        );
        let get_worker = |model| match model {
            ActiveModel::Primary => self.worker.as_ref(),
            ActiveModel::Secondary => self.secondary_worker.as_ref(),
        };
        if let Some(idle_worker) =
            get_worker(previous_model).filter(|_| previous_model != self.requested_model)
        {
            idle_worker.set_score_requests(Vec::new());
        }
        if let Some(worker) = get_worker(self.requested_model) {
            worker.set_score_requests(score_requests);
        }
    }
}
