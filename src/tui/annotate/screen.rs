//! Renders `AnnotatorState` to a buffer, and translates terminal input into its events.

use std::time::Instant;

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use postedit_editor::annotate::{
    AnnotatorEffect, AnnotatorEvent, AnnotatorState, AnnotatorView, Command, PointerEvent,
};
use postedit_editor::{Action, ClickTarget, Settings};
use ratatui::buffer::Buffer;
use ratatui::layout::Position;

use super::layout;
use crate::renderer::Renderer;
use crate::{TerminalInput, Themes};

pub struct AnnotatorScreen {
    pub state: AnnotatorState,
    pub(super) settings: Settings,
    renderer: Renderer,
}

impl AnnotatorScreen {
    pub fn new(state: AnnotatorState, themes: Themes, settings: Settings) -> Self {
        let renderer = Renderer::new(themes, settings);
        Self {
            state,
            settings,
            renderer,
        }
    }

    /// Returns the terminal cursor's position, which is `None` outside dialogs.
    pub fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        let quit_key = self.state.keymap.keys(Command::Quit).first().copied();
        let quit_key = quit_key.filter(|_| self.state.status_line.store_error.is_none());
        self.renderer
            .draw(buffer, quit_key, |canvas| layout::draw(canvas, &self.state));
        if let Some(dialog) = &mut self.state.dialog {
            dialog.clamp_scroll(self.renderer.geometry.max_page_scroll);
        }
        self.renderer.geometry.cursor
    }

    /// Handles one key, paste or mouse event, and returns the effects to execute.
    pub fn handle_input(&mut self, input: TerminalInput, now: Instant) -> Vec<AnnotatorEffect> {
        // Labels that are not exported stay in the store, so this loses nothing unless it is failing.
        if self.state.status_line.store_error.is_none()
            && self
                .renderer
                .is_immediate_quit(&input, &self.state.keymap, Command::Quit)
        {
            return vec![AnnotatorEffect::Quit];
        }
        let event = self
            .renderer
            .filter_input(input)
            .and_then(|input| match input {
                TerminalInput::Key(key) => Some(AnnotatorEvent::Key(key)),
                TerminalInput::Paste(text) => Some(AnnotatorEvent::Paste(text)),
                TerminalInput::Mouse(mouse) => self.translate_mouse_event(mouse),
            });
        if let Some(event) = event {
            self.state.handle(event, now);
        }
        self.state.update()
    }

    fn translate_mouse_event(&self, mouse: MouseEvent) -> Option<AnnotatorEvent> {
        use AnnotatorEvent::{Click, Pointer};
        use MouseButton::{Left, Right};
        let hovered = self
            .renderer
            .hit_test(mouse)
            .unwrap_or(ClickTarget::Nothing);
        Some(match mouse.kind {
            MouseEventKind::Drag(Left) => Pointer(PointerEvent::Drag(hovered)),
            MouseEventKind::Up(Left) => Pointer(PointerEvent::Release(hovered)),
            MouseEventKind::Down(Right) => Pointer(PointerEvent::RightClick(hovered)),
            MouseEventKind::Down(Left) => Click(hovered),
            MouseEventKind::ScrollDown => Click(self.get_scroll_actions(hovered)[1]),
            MouseEventKind::ScrollUp => Click(self.get_scroll_actions(hovered)[0]),
            _ => return None,
        })
    }

    /// Returns `[scroll_up, scroll_down]` for the mouse wheel over `hovered`.
    fn get_scroll_actions(&self, hovered: ClickTarget) -> [ClickTarget; 2] {
        match (hovered, self.state.view) {
            _ if self.state.dialog.is_some() => [Action::Up, Action::Down].map(ClickTarget::from),
            (ClickTarget::Segment(_), _) => {
                [Command::PreviousSegment, Command::NextSegment].map(ClickTarget::from)
            }
            (_, AnnotatorView::EditList) => [Command::Left, Command::Right].map(ClickTarget::from),
            (_, AnnotatorView::AlignmentGraph | AnnotatorView::Matrix) => {
                [Command::Up, Command::Down].map(ClickTarget::from)
            }
        }
    }
}
