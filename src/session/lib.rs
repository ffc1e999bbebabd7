//! Editing and annotation sessions, their undo history, and the SQLite store that persists them.

pub mod annotation_session;
pub mod edit_session;
mod history;
pub mod report;
pub mod store;
