//! `postedit annotate`: opens a batch of segments to correct their labels.

pub mod adjudicate;
mod export_file;
mod launcher;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use postedit_formats::DocumentInput;
use postedit_qe::Sensitivity;
use postedit_session::annotation_session::{AnnotationSession, BlindingConfig, InitialLabels};
use postedit_session::store::Job;

use self::launcher::{AnnotatorArgs, AnnotatorLauncher};
use super::UsageError;
use super::input::InputArgs;
use super::model::ModelArgs;
use super::tui_setup::{build_worker_config, read_model_card};
use super::value_parsers::build_percent_parser;
use crate::value_parsers::build_sensitivity_parser;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    annotator_args: AnnotatorArgs,

    /// The JSON Lines file that Ctrl+S exports to [default: INPUT's name, ending in .NAME.jsonl]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// What segments start from, unless someone has worked on them [default: as last time, or auto]
    #[arg(long, value_enum)]
    start: Option<InitialLabelsArg>,

    /// The share that starts without labels, to measure anchoring [default: as last time, or 0]
    #[arg(long, value_name = "PERCENT", value_parser = build_percent_parser())]
    blind: Option<u8>,

    /// Picks the blind segments
    #[arg(long, default_value_t = 1, requires = "blind")]
    seed: u64,

    #[command(flatten)]
    model: ModelArgs,

    /// Which of the model's thresholds to use
    #[arg(long, value_parser = build_sensitivity_parser(), default_value_t)]
    sensitivity: Sensitivity,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum InitialLabelsArg {
    /// The file's labels, and the model's where it has none
    Auto,
    /// The model's labels
    Model,
    /// Every tag OK, and no links
    Blank,
}

impl From<InitialLabelsArg> for InitialLabels {
    fn from(value: InitialLabelsArg) -> Self {
        match value {
            InitialLabelsArg::Auto => Self::Auto,
            InitialLabelsArg::Model => Self::Model,
            InitialLabelsArg::Blank => Self::Blank,
        }
    }
}

pub fn run(args: &Args) -> Result<()> {
    let input = args.input.resolve_input()?;
    let (DocumentInput::File(file) | DocumentInput::Parallel { target: file, .. }, Some(mut job)) =
        (&input, Job::from_input(&input)?)
    else {
        let message = "work is stored under its file's name, so name a file instead of -";
        return Err(UsageError(message.into()).into());
    };
    let entries = args.input.read_entries()?;
    ensure!(
        !entries.is_empty(),
        "{} has no segments to annotate",
        file.display()
    );
    let name = &args.annotator_args.annotator;
    let out = (args.out.clone()).unwrap_or_else(|| file.with_extension(format!("{name}.jsonl")));
    let blinding = args.blind.map(|percent| BlindingConfig {
        fraction: f64::from(percent) / 100.0,
        seed: args.seed,
    });
    let mut loader = args.model.create_loader();
    let card = read_model_card(&mut loader)?;

    let session = AnnotationSession::new(entries.into_iter().map(|entry| entry.item).collect());
    job.pair = session.items()[0].languages.clone();
    let mut launcher =
        AnnotatorLauncher::new(&args.annotator_args, &job, [name, name], out, session)?;
    launcher
        .session
        .apply_initial_labels(args.start.map(InitialLabels::from), blinding);
    let model = build_worker_config(&loader, args.input.tokenization());
    launcher.annotate(card, &args.model, model, args.sensitivity)
}
