//! Tests of the whole product. They share one binary, since each binary costs a link.

mod annotate;
mod crashes;
mod editor;
mod ensembles;
mod export;
mod files;
#[expect(dead_code, reason = "the tests of `postedit-tui` use the rest")]
#[path = "../../src/tui/tests/harness/mod.rs"]
mod harness;
mod home;
mod jobs;
mod label_files;
mod labels;
mod measure_rules;
mod project;
mod pty;
mod qa;
mod review;
mod second_opinion;
