//! `postedit adapt`: fine-tunes a model on the user's labels, and installs it if its held-out score
//! improves.

mod installer;
mod training_set;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use postedit_datasets::Example;
use postedit_eval::adaptation::{
    AdaptationReport, HeldOutSet, add_pseudo_alignments, split_held_out,
};
use postedit_eval::fingerprint;
use postedit_formats::export::write_json_line;
use postedit_models::{AdaptationRun, Bundle, ModelTask, TrainingSchedule};
use postedit_text::{LanguagePair, Tokenization};

use self::installer::ModelInstaller;
use self::training_set::{LabeledSample, TrainingSet, label_samples};
use super::evaluation::{ReportFormat, load_scorer};
use super::model::ModelArgs;
use super::training_progress::TrainingProgress;
use super::value_parsers::parse_file_name;
use crate::input::parse_language_pair;

const WARMUP_STEPS: usize = 10;
const BATCH_TOKENS: usize = 384;

#[derive(clap::Args)]
pub struct Args {
    /// Label files, prefixes of the WMT layout, or files with segments confirmed in the editor
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// What to call the new model, for --model
    #[arg(long, value_parser = parse_file_name)]
    name: String,

    /// The languages, such as en-de, where the files do not name them
    #[arg(long, value_name = "SRC-TGT", value_parser = parse_language_pair)]
    pair: Option<LanguagePair>,

    /// Where a file does not list its words, take them to be the runs between whitespace
    #[arg(long)]
    tokenized: bool,

    /// Use only the first N segments, those held out included
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,

    /// The share that is not trained on, and judges the result
    #[arg(long, value_name = "PERCENT", default_value_t = 15, value_parser = clap::value_parser!(u8).range(1..=50))]
    hold_out: u8,

    /// How often each segment is trained on
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..))]
    passes: u8,

    /// The peak of the learning rate
    #[arg(long, value_name = "RATE", default_value_t = 4e-4, value_parser = parse_learning_rate)]
    learning_rate: f64,

    /// Picks the segments that are held out, and the order of the others
    #[arg(long, default_value_t = 1)]
    seed: u64,

    /// Replace a model of that name, if the new one is better than --model
    #[arg(long)]
    force: bool,

    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,

    #[command(flatten)]
    model: ModelArgs,
}

fn parse_learning_rate(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|&rate| 0.0 < rate && rate < 1.0);
    number.ok_or("give a number above 0 and below 1, such as 4e-4")
}

pub fn run(args: &Args) -> Result<()> {
    let installer = ModelInstaller::new(&args.name, args.force)?;
    let (training_set, base_bundle) = (
        args.read_training_set()?,
        args.model.create_loader().open_bundle()?,
    );
    (base_bundle.get_config(ModelTask::Tagging)).context(
        "adapt takes models of the default's design; train others on with `train --from`",
    )?;
    let languages = args.resolve_language_pair(&training_set)?;
    let (train_split, held_out) = split_held_out(
        training_set.samples,
        |it| it.pair(),
        args.hold_out,
        args.seed,
    )?;

    let mut model = load_scorer(&args.model.create_loader())?;
    eprintln!("scoring with {} as it is", base_bundle.name);
    let held_out = label_samples(held_out, &mut model)?.into_iter();
    let held_out =
        HeldOutSet::new(held_out.map(|LabeledSample { example, post_edit }| (example, post_edit)))?;
    let before = held_out.score(&mut model)?;
    let train_split = label_samples(train_split, &mut model)?.into_iter();
    let mut examples: Vec<Example> = train_split.map(|sample| sample.example).collect();
    add_pseudo_alignments(&mut examples, &mut model)?;
    drop(model);

    let train_count = examples.len();
    let directory = args.train(&base_bundle, examples, &installer)?;
    let after = held_out.score(&mut load_scorer(
        &args.build_model_args(&directory).create_loader(),
    )?)?;
    let calibration = &base_bundle.manifest.calibration;
    let outcome = AdaptationReport::new(
        calibration,
        languages.as_ref(),
        train_count,
        &before,
        &after,
    );
    if outcome.is_better() {
        let mut bundle = Bundle::open(&directory)?;
        bundle.manifest.calibration = outcome.calibration.clone();
        bundle.manifest.scores = outcome.manifest_scores();
        installer.install(&bundle)?;
    }
    installer.remove_staging_directory()?;
    args.print_outcome(&outcome, &base_bundle, &installer.model_directory)
}

impl Args {
    fn read_training_set(&self) -> Result<TrainingSet> {
        let tokenization = if self.tokenized {
            Tokenization::Whitespace
        } else {
            Tokenization::Raw
        };
        let mut training_set = TrainingSet::default();
        for path in &self.files {
            training_set.add_file(path, self.pair.as_ref(), tokenization)?;
        }
        let limit = self.limit.map_or(usize::MAX, NonZeroUsize::get);
        training_set.samples.truncate(limit);
        Ok(training_set)
    }

    fn resolve_language_pair(&self, training_set: &TrainingSet) -> Result<Option<LanguagePair>> {
        let declared_pairs: Vec<_> = training_set
            .languages
            .iter()
            .map(ToString::to_string)
            .collect();
        ensure!(
            declared_pairs.len() < 2,
            "the files are in {}; adapt one model for each pair",
            declared_pairs.join(" and ")
        );
        Ok(self
            .pair
            .clone()
            .or(training_set.languages.first().cloned()))
    }

    /// Returns the directory of the new bundle.
    fn train(
        &self,
        base_bundle: &Bundle,
        examples: Vec<Example>,
        installer: &ModelInstaller,
    ) -> Result<PathBuf> {
        let schedule = TrainingSchedule {
            seed: self.seed,
            learning_rate: self.learning_rate,
            warmup_steps: WARMUP_STEPS,
            batch_tokens: BATCH_TOKENS,
            epochs: self.passes.into(),
        };
        let run_fingerprint =
            fingerprint(&(&base_bundle.manifest.weights_sha256, &schedule, &examples));
        let directory = installer.prepare_run_directory(&run_fingerprint)?;
        let status = super::status_line::StatusLine::new();
        let adaptation = AdaptationRun {
            initial_bundle: base_bundle,
            schedule,
            output_directory: &directory,
            base_source: &self.model.runtime.build_base_model_location()?,
            compute: &self.model.runtime.create_compute_context()?,
            progress: &|message| status.report(message),
        };
        let mut training_progress = TrainingProgress::new()?;
        adaptation.run(examples, &mut |step| {
            training_progress.update(step);
            ControlFlow::Continue(())
        })?;
        training_progress.bar.finish_and_clear();
        Ok(directory)
    }

    fn build_model_args(&self, directory: &Path) -> ModelArgs {
        ModelArgs {
            model: Some(directory.to_string_lossy().into_owned()),
            ..self.model.clone()
        }
    }

    fn print_outcome(
        &self,
        outcome: &AdaptationReport,
        base_bundle: &Bundle,
        model_directory: &Path,
    ) -> Result<()> {
        let mut out = io::stdout().lock();
        match self.format {
            ReportFormat::Text => write!(out, "{outcome}")?,
            ReportFormat::Json => {
                let mut json = outcome.to_json();
                json["installed"] =
                    serde_json::json!(outcome.is_better().then_some(model_directory));
                write_json_line(&json, &mut out)?;
            }
        }
        ensure!(
            outcome.is_better(),
            "the new model is no better than {} on the held-out segments, and was not installed",
            base_bundle.name
        );
        // `--model NAME` prefers a directory of that name in the working directory.
        let name = if Path::new(&self.name).is_dir() {
            model_directory.display().to_string()
        } else {
            self.name.clone()
        };
        eprintln!("Installed. Use it with --model {name}");
        Ok(())
    }
}
