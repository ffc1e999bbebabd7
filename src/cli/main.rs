//! The command line: one file per command.
#![forbid(unsafe_code)]

mod adapt;
mod agree;
mod annotate;
mod app_directories;
mod apply;
mod assist;
mod average;
mod batch;
mod cache;
mod calibrate;
mod check;
mod chunk_reader;
mod completions;
mod convert;
mod demo;
mod doctor;
mod edit;
mod embedded_models;
mod ensemble;
mod eval;
mod evaluation;
mod export;
mod file_set;
mod forget;
mod input;
mod label;
mod metric_args;
mod model;
mod model_loader;
mod output;
mod report;
mod scale;
mod scale_file;
mod second_opinion;
mod status_line;
mod suggest;
mod train;
mod training_progress;
mod tui_setup;
mod value_parsers;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A terminal assistant for people who correct machine translation
#[derive(Parser)]
#[command(
    name = "postedit",
    version,
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    edit: edit::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Open a file in the editor; the word `edit` may be left out
    Edit(edit::Args),
    /// Open the editor on the cases of the paper's Figures 1 and 7
    Demo(demo::Args),
    /// Show marks and rule findings without the editor
    Check(check::Args),
    /// Offer wordings for given places
    Suggest(suggest::Args),
    /// Print the segments of a file, without loading a model
    Export(export::Args),
    /// Write new targets into a copy of a file
    Apply(apply::Args),
    /// Train a model from a recipe
    Train(train::Args),
    /// Blend the weights of two stages of one training
    Average(average::Args),
    /// Combine models, or any tools' predictions, into one model
    Ensemble(ensemble::Args),
    /// Score a model, or given predictions, against gold labels or correct text
    Eval(eval::Args),
    /// Derive tags, HTER and links from post-edits
    Label(label::Args),
    /// Pre-fill segments, put the most uncertain first, and split them among annotators
    Batch(batch::Args),
    /// Correct the labels of a file's segments instead of their text
    Annotate(annotate::Args),
    /// Measure how far label files agree
    Agree(agree::Args),
    /// Settle what label files disagree on, and write the merged file
    Adjudicate(annotate::adjudicate::Args),
    /// Check a label file or annotated documents, and write them as JSON Lines or in the WMT layout
    Convert(convert::Args),
    /// Train a model on your annotations or post-edits, and install it if it is better
    Adapt(adapt::Args),
    /// Find a model's thresholds on dev sets, and write them into it
    Calibrate(calibrate::Args),
    /// Fit a model's annotations and MQM scores to annotated documents
    Scale(scale::Args),
    /// Show a job's words, time, keystrokes, real HTER and flags, and its MQM
    Report(report::Args),
    /// Remove all that is stored of a job, or list the stored jobs
    Forget(forget::Args),
    /// Report libtorch, the device, the model and the folders in use
    Doctor(doctor::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

/// Arguments that are invalid regardless of file contents. Exits with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct UsageError(String);

fn main() -> ExitCode {
    postedit_baselines::register_systems();
    let Err(error) = run(Cli::parse()) else {
        return ExitCode::SUCCESS;
    };
    if is_broken_pipe(&error) {
        return ExitCode::SUCCESS;
    }
    // An error may quote control characters from an input file.
    let message = format!("postedit: {error:#}");
    for line in message.lines() {
        eprintln!("{}", postedit_text::escape_for_terminal(line));
    }
    ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
}

fn run(cli: Cli) -> anyhow::Result<()> {
    match cli.command.unwrap_or(Command::Edit(cli.edit)) {
        Command::Edit(args) => edit::run(&args),
        Command::Demo(args) => demo::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Suggest(args) => suggest::run(&args),
        Command::Export(args) => export::run(&args),
        Command::Apply(args) => apply::run(&args),
        Command::Train(args) => train::run(&args),
        Command::Average(args) => average::run(&args),
        Command::Ensemble(args) => ensemble::run(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Label(args) => label::run(&args),
        Command::Batch(args) => batch::run(&args),
        Command::Annotate(args) => annotate::run(&args),
        Command::Adjudicate(args) => annotate::adjudicate::run(&args),
        Command::Agree(args) => agree::run(&args),
        Command::Convert(args) => convert::run(&args),
        Command::Adapt(args) => adapt::run(&args),
        Command::Calibrate(args) => calibrate::run(&args),
        Command::Scale(args) => scale::run(&args),
        Command::Report(args) => report::run(args),
        Command::Forget(args) => forget::run(args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Completions(args) => completions::run(args),
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let from_json = || cause.downcast_ref::<serde_json::Error>()?.io_error_kind();
        let kind = cause
            .downcast_ref::<io::Error>()
            .map(io::Error::kind)
            .or_else(from_json);
        kind == Some(io::ErrorKind::BrokenPipe)
    })
}

// Only here to unify features; see Cargo.toml.
use once_cell as _;
