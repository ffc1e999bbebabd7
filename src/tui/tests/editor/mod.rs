//! Key scripts and snapshots of the editor.

mod bulk_changes;
mod codes;
mod edits;
mod files;
mod findings;
mod flags;
mod models;
mod mouse;
mod prompts;
mod qa_view;
mod screens;
mod suggestions;
mod typing;
mod workflow;
