//! Renders the editor to a buffer, and translates terminal input into its events.

use std::time::Instant;

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use postedit_editor::{Action, App, ClickTarget, Effect, Event};
use ratatui::buffer::Buffer;
use ratatui::layout::Position;

use super::panels::text_pane::layout_target;
use super::panels::view_model::SegmentViewModel;
use super::renderer::Renderer;
use super::{TerminalInput, Themes, layout};

pub struct EditorScreen {
    pub app: App,
    renderer: Renderer,
    /// The cursor's byte offset after the last vertical move, and the column that such moves keep.
    preferred_column: Option<(usize, u16)>,
    is_dragging: bool,
}

impl EditorScreen {
    pub fn new(app: App, themes: Themes) -> Self {
        Self {
            renderer: Renderer::new(themes, app.settings),
            app,
            preferred_column: None,
            is_dragging: false,
        }
    }

    /// Returns the terminal cursor's position, which is also where an IME draws.
    pub fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        let quit_key = self.app.keymap.keys(Action::Quit).first().copied();
        let quit_key = quit_key.filter(|_| self.app.status_line.store_error.is_none());
        self.renderer
            .draw(buffer, quit_key, |canvas| layout::draw(canvas, &self.app));
        if let Some(dialog) = &mut self.app.dialog {
            dialog.clamp_scroll(self.renderer.geometry.max_page_scroll);
        }
        self.renderer.geometry.cursor
    }

    /// Handles one key, paste or mouse event, and returns the effects to execute.
    pub fn handle_input(&mut self, input: TerminalInput, now: Instant) -> Vec<Effect> {
        // Unsaved work stays in the store, so this loses nothing unless the store is failing.
        if self.app.status_line.store_error.is_none()
            && self
                .renderer
                .is_immediate_quit(&input, &self.app.keymap, Action::Quit)
        {
            return vec![Effect::Quit];
        }
        let event = self
            .renderer
            .filter_input(input)
            .and_then(|input| match input {
                TerminalInput::Key(key) => Some(Event::Key(key)),
                TerminalInput::Paste(text) => Some(Event::Paste(text)),
                TerminalInput::Mouse(mouse) => self.translate_mouse_event(mouse),
            });
        event
            .map(|event| self.handle_event(event, now))
            .unwrap_or_default()
    }

    /// Dispatches `event`, resolves any vertical cursor move, and returns the effects to execute.
    pub fn handle_event(&mut self, event: Event, now: Instant) -> Vec<Effect> {
        self.app.handle(event, now);
        let mut effects = self.app.update(now);
        if let Some(&Effect::MoveRow { down, select }) = effects
            .iter()
            .find(|effect| matches!(effect, Effect::MoveRow { .. }))
        {
            let event = self.move_cursor_vertically(down, select);
            self.app.handle(event, now);
            effects.extend(self.app.update(now));
        }
        effects
    }

    fn move_cursor_vertically(&mut self, down: bool, select: bool) -> Event {
        let cursor = self.app.cursor();
        let (view_model, width) = (
            SegmentViewModel::from_editor(&self.app),
            self.renderer.geometry.target_width,
        );
        let layout = layout_target(self.renderer.render_options(), &view_model, width);
        let (row, column) = layout.locate(cursor);
        let column = self
            .preferred_column
            .filter(|&(previous_offset, _)| previous_offset == cursor)
            .map_or(column, |(_, preferred_column)| preferred_column);
        let next_row = row
            .checked_add_signed(if down { 1 } else { -1 })
            .filter(|&next_row| next_row < layout.height());
        let offset = next_row.map(|next_row| layout.offset_at(next_row, column));
        self.preferred_column = offset.map(|offset| (offset, column));
        match offset {
            Some(offset) => Event::SetCursor { offset, select },
            None if select => Event::SetCursor {
                offset: if down {
                    self.app.current_segment().text.len()
                } else {
                    0
                },
                select,
            },
            None => Event::Click(ClickTarget::Action(if down {
                Action::NextSegment
            } else {
                Action::PreviousSegment
            })),
        }
    }

    fn translate_mouse_event(&mut self, mouse: MouseEvent) -> Option<Event> {
        let hovered = self.renderer.hit_test(mouse);
        let create_scroll_event = |by_segment, by_row| {
            let is_over_list =
                matches!(hovered, Some(ClickTarget::Segment(_))) && self.app.dialog.is_none();
            Some(Event::Click(ClickTarget::Action(if is_over_list {
                by_segment
            } else {
                by_row
            })))
        };
        match (mouse.kind, hovered) {
            (MouseEventKind::ScrollDown, _) => {
                create_scroll_event(Action::NextSegment, Action::Down)
            }
            (MouseEventKind::ScrollUp, _) => {
                create_scroll_event(Action::PreviousSegment, Action::Up)
            }
            (MouseEventKind::Drag(MouseButton::Left), Some(ClickTarget::Target(offset)))
                if self.is_dragging =>
            {
                Some(Event::SetCursor {
                    offset,
                    select: true,
                })
            }
            (MouseEventKind::Drag(MouseButton::Left), Some(click @ ClickTarget::Threshold(_)))
                if !self.is_dragging =>
            {
                Some(Event::Click(click))
            }
            (MouseEventKind::Down(MouseButton::Left), _) => {
                self.is_dragging =
                    matches!(hovered, Some(ClickTarget::Target(_))) && self.app.dialog.is_none();
                hovered.map(Event::Click)
            }
            _ => None,
        }
    }
}
