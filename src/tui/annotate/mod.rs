//! The annotation and adjudication screens. They reuse the editor's panels.

mod dialog;
mod dispute;
mod inspector;
mod layout;
mod lists;
mod matrix;
mod runtime;
mod screen;
mod status_bars;
mod view_model;

pub use runtime::{AnnotatorServices, LabelExporter, run};
pub use screen::AnnotatorScreen;
