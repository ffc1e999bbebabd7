//! Annotator tests that need the binary and a pseudo-terminal.

mod terminal;
