//! The interface between the event loop and a screen, and the effect handling that screens share.

use std::time::Instant;

use postedit_session::store::StoreError;
use ratatui::buffer::Buffer;
use ratatui::layout::Position;

use super::{ExitReason, TerminalInput};

/// A screen together with the services that execute its effects.
pub trait Runtime {
    type Event: Send + 'static;
    type Effect;

    /// Handles one key, paste or mouse event, and returns the effects to execute.
    fn handle_input(&mut self, input: TerminalInput) -> Vec<Self::Effect>;

    fn handle_event(&mut self, event: Self::Event);

    /// Updates derived state, and returns the effects to execute. Called before each frame.
    fn update(&mut self) -> Vec<Self::Effect>;

    /// When `update` must next be called even if no message arrives.
    fn deadline(&self) -> Option<Instant> {
        None
    }

    /// Returns the terminal cursor's position, or `None` to hide it.
    fn draw(&mut self, buffer: &mut Buffer) -> Option<Position>;

    fn execute_effect(&mut self, effect: Self::Effect) -> Option<LoopRequest>;

    /// Sends the session's pending changes to the store. Never blocks.
    fn record_changes(&mut self);

    /// Blocks until the store has written all recorded changes.
    fn flush_store(&self) -> Result<(), StoreError>;

    /// Whether the screen already shows an error of the store.
    fn has_store_error(&self) -> bool;

    /// `error` is `None` once the store has recovered.
    fn set_store_error(&mut self, error: Option<String>);

    /// Runs the screen's Quit action, which asks for confirmation if the store has an error.
    fn request_quit(&mut self);
}

/// What an effect needs from the event loop.
pub enum LoopRequest {
    /// The effect changed the state, so further effects may be pending.
    Update,
    Redraw,
    Quit,
}

#[derive(Default)]
pub struct LoopControl {
    pub needs_redraw: bool,
    pub exit_reason: Option<ExitReason>,
}

impl LoopControl {
    pub fn update_runtime(&mut self, runtime: &mut impl Runtime) {
        let effects = runtime.update();
        self.execute_effects(runtime, effects);
    }

    pub fn execute_effects<R: Runtime>(&mut self, runtime: &mut R, effects: Vec<R::Effect>) {
        runtime.record_changes();
        for effect in effects {
            match runtime.execute_effect(effect) {
                Some(LoopRequest::Update) => self.update_runtime(runtime),
                Some(LoopRequest::Redraw) => self.needs_redraw = true,
                Some(LoopRequest::Quit) => self.try_quit(runtime),
                None => {}
            }
        }
    }

    /// Quits, unless flushing the store reveals a new error, which opens the quit dialog instead.
    fn try_quit(&mut self, runtime: &mut impl Runtime) {
        match runtime.flush_store() {
            Err(error) if !runtime.has_store_error() => {
                runtime.set_store_error(Some(error.to_string()));
                runtime.request_quit();
            }
            _ => self.exit_reason = Some(ExitReason::Quit),
        }
    }
}
