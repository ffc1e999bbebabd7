//! Editor tests that need the binary, a pseudo-terminal or a real model.

mod demo;
mod terminal;

use crate::home::build_command_with_model;
use crate::pty::shows_edit;
