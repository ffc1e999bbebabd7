//! The editor's screen and its event loop. Screen columns exist only here.

// For `tests::harness`, which the product tests compile too.
#[cfg(test)]
extern crate self as postedit_tui;

pub mod annotate;
mod canvas;
mod editor_runtime;
mod event_loop;
mod glyphs;
mod input;
mod layout;
mod memory_worker;
mod panels;
mod renderer;
mod repaint;
mod runtime;
mod screen;
mod spelling_worker;
mod terminal;
#[cfg(test)]
mod tests;
mod text_layout;
mod theme;
mod width;

pub use editor_runtime::{EditorEvent, EditorServices, FileServices, ProjectServices, run};
pub use event_loop::{EventChannel, ExitReason};
pub use input::TerminalInput;
pub use memory_worker::MemoryLoader;
pub use screen::EditorScreen;
pub use theme::Themes;
