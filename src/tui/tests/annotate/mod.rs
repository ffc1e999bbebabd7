//! Key scripts and snapshots of the annotator.

mod adjudication;
mod guide;
mod labeling;
mod mouse;
mod screens;
