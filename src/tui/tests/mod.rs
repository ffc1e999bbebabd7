//! Tests of the editor and the annotator on an in-memory screen. They need no terminal or model.

mod annotate;
mod editor;
mod harness;
