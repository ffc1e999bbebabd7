//! The annotator's runtime: executes effects, and reports their results as events.

use std::time::Instant;

use anyhow::Result;
use postedit_editor::annotate::{AnnotatorEffect, AnnotatorEvent, Command};
use postedit_pipeline::worker::{self, ModelWorker};
use postedit_session::annotation_session::AnnotationSession;
use postedit_session::store::{LabelStore, StoreError};
use ratatui::buffer::Buffer;
use ratatui::layout::Position;

use super::AnnotatorScreen;
use crate::TerminalInput;
use crate::event_loop::{self, EventChannel, ExitReason};
use crate::runtime::{LoopRequest, Runtime};

/// Writes the label file, and marks the labels as exported.
pub type LabelExporter = Box<dyn Fn(&mut AnnotationSession) -> Result<()>>;

/// The dependencies that effects are executed with.
pub struct AnnotatorServices {
    pub channel: EventChannel<AnnotatorEvent>,
    pub model: Option<worker::WorkerConfig>,
    pub store: LabelStore,
    pub export: LabelExporter,
}

/// Runs the event loop. Restores the terminal and flushes the store before it returns.
pub fn run(screen: AnnotatorScreen, services: AnnotatorServices) -> Result<ExitReason> {
    let (channel, settings) = (services.channel, screen.settings);
    let runtime = AnnotatorRuntime {
        screen,
        worker: services
            .model
            .map(|config| channel.spawn_worker(config, AnnotatorEvent::Model)),
        store: services.store,
        export: services.export,
    };
    event_loop::run(runtime, &channel, settings)
}

struct AnnotatorRuntime {
    screen: AnnotatorScreen,
    worker: Option<ModelWorker>,
    store: LabelStore,
    export: LabelExporter,
}

impl Runtime for AnnotatorRuntime {
    type Event = AnnotatorEvent;
    type Effect = AnnotatorEffect;

    fn handle_input(&mut self, input: TerminalInput) -> Vec<AnnotatorEffect> {
        self.screen.handle_input(input, Instant::now())
    }

    fn handle_event(&mut self, event: AnnotatorEvent) {
        self.screen.state.handle(event, Instant::now());
    }

    fn update(&mut self) -> Vec<AnnotatorEffect> {
        self.screen.state.update()
    }

    fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        self.screen.draw(buffer)
    }

    fn execute_effect(&mut self, effect: AnnotatorEffect) -> Option<LoopRequest> {
        match effect {
            AnnotatorEffect::RequestScores(requests) => {
                self.worker.as_ref()?.set_score_requests(requests)
            }
            AnnotatorEffect::Export => {
                let event = match (self.export)(&mut self.screen.state.session) {
                    Ok(()) => AnnotatorEvent::Exported,
                    Err(error) => AnnotatorEvent::ExportFailed(format!("{error:#}")),
                };
                self.handle_event(event);
                return Some(LoopRequest::Update);
            }
            AnnotatorEffect::Redraw => return Some(LoopRequest::Redraw),
            AnnotatorEffect::Quit => return Some(LoopRequest::Quit),
        }
        None
    }

    fn record_changes(&mut self) {
        self.store.record_labels(&mut self.screen.state.session);
    }

    fn flush_store(&self) -> Result<(), StoreError> {
        self.store.flush()
    }

    fn has_store_error(&self) -> bool {
        self.screen.state.status_line.store_error.is_some()
    }

    fn set_store_error(&mut self, error: Option<String>) {
        self.handle_event(AnnotatorEvent::StoreError(error));
    }

    fn request_quit(&mut self) {
        self.handle_event(AnnotatorEvent::Click(Command::Quit.into()));
    }
}
