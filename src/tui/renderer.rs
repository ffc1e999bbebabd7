//! Render state that every screen keeps between frames: themes and the last frame's geometry.

use crossterm::event::MouseEvent;
use postedit_editor::{BindableAction, ClickTarget, Key, Keymap, Settings, ThemeChoice};
use ratatui::buffer::Buffer;
use ratatui::layout::Position;

use super::Themes;
use super::canvas::{Canvas, FrameGeometry, RenderOptions, skip_rows};
use super::glyphs::Glyphs;
use super::input::{BackgroundColorParser, TerminalInput};
use super::theme::StyleRole;

pub struct Renderer {
    themes: Themes,
    settings: Settings,
    background_parser: BackgroundColorParser,
    pub geometry: FrameGeometry,
}

impl Renderer {
    pub fn new(themes: Themes, settings: Settings) -> Self {
        Self {
            themes,
            settings,
            background_parser: BackgroundColorParser::default(),
            geometry: FrameGeometry::default(),
        }
    }

    pub fn render_options(&self) -> RenderOptions<'_> {
        let theme = match self.settings.theme {
            ThemeChoice::Mono => &self.themes.mono,
            ThemeChoice::Light => &self.themes.light,
            ThemeChoice::Auto if self.background_parser.is_light => &self.themes.light,
            ThemeChoice::Auto | ThemeChoice::Dark => &self.themes.dark,
        };
        RenderOptions {
            theme,
            glyphs: Glyphs::from_choice(self.settings.glyphs),
            bidi: self.settings.bidi,
        }
    }

    /// `quit_key` is the key that quits at once while the terminal is too small, if any does.
    pub fn draw(
        &mut self,
        buffer: &mut Buffer,
        quit_key: Option<Key>,
        draw_panels: impl FnOnce(&mut Canvas),
    ) {
        let mut canvas = Canvas {
            buffer,
            options: self.render_options(),
            geometry: FrameGeometry::default(),
        };
        draw_panels(&mut canvas);
        let screen = canvas.buffer.area;
        if let Some(key) = quit_key.filter(|_| canvas.geometry.is_too_small && screen.height > 1) {
            let last_row = skip_rows(screen, screen.height - 1);
            canvas.fill(last_row, " ", Default::default());
            canvas.draw_text(
                last_row,
                &format!("{key} quits. Work is kept."),
                canvas.style(StyleRole::Muted),
            );
        }
        self.geometry = canvas.geometry;
    }

    /// Drops the OSC 11 response, and all input while the terminal is too small to show the result.
    pub fn filter_input(&mut self, input: TerminalInput) -> Option<TerminalInput> {
        let is_response =
            matches!(input, TerminalInput::Key(key) if self.background_parser.consume_key(key));
        (!is_response && !self.geometry.is_too_small).then_some(input)
    }

    /// Whether `input` is bound to `quit`, while the terminal is too small to show a prompt.
    pub fn is_immediate_quit<A: BindableAction>(
        &self,
        input: &TerminalInput,
        keymap: &Keymap<A>,
        quit: A,
    ) -> bool {
        self.geometry.is_too_small
            && matches!(*input, TerminalInput::Key(key) if keymap.find_action(key) == Some(quit))
    }

    pub fn hit_test(&self, mouse: MouseEvent) -> Option<ClickTarget> {
        let position = Position::new(mouse.column, mouse.row);
        let mut clicks = self.geometry.click_regions.iter();
        clicks
            .rfind(|(area, _)| area.contains(position))
            .map(|(_, click)| *click)
    }
}
