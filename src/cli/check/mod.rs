//! `postedit check`: reports edits and QA findings without the editor. It stores no text.

mod documents;
mod runner;
#[cfg(test)]
mod tests;
mod wmt;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use postedit_datasets::documents::contains_documents;
use postedit_pipeline::reporters::{
    HtmlReporter, JsonLinesReporter, ReportHeader, Reporter, Summary, TextReporter,
};
use postedit_pipeline::{SegmentPredictor, SuggesterLoader};
use postedit_qe::mqm::SpanAnnotator;
use postedit_qe::{Estimator, ModelCard, Sensitivity, Severity};

use self::documents::{DocumentExtent, DocumentReporter};
use super::UsageError;
use super::file_set::{CheckerFactory, FileSet, ReadFailures, ResourceArgs};
use super::input::MultiInputArgs;
use super::model::ModelArgs;
use super::model_loader::ModelLoader;
use super::output::OutputFile;
use super::scale_file::read_mqm_scale;
use super::second_opinion::SecondOpinionArgs;
use super::value_parsers::{build_sensitivity_parser, parse_fraction};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: MultiInputArgs,

    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Run only the QA checks
    #[arg(long, conflicts_with_all = ["threshold", "suggest", "fail_above", "scale", "opinion_file"])]
    no_model: bool,

    /// Which of the model's thresholds to use
    #[arg(long, value_parser = build_sensitivity_parser(), default_value_t)]
    sensitivity: Sensitivity,

    /// The threshold for target words; those for source words and gaps move with it
    #[arg(long, value_name = "P", value_parser = parse_fraction)]
    threshold: Option<f32>,

    /// Offer wordings for each edit; this takes a second model, and much longer
    #[arg(long)]
    suggest: bool,

    /// Exit with status 1 if an unlocked segment's predicted HTER is higher or unknown, or its
    /// target is in the wrong language
    #[arg(long, value_name = "HTER", value_parser = parse_fraction)]
    fail_above: Option<f32>,

    /// Exit with status 1 if a finding, or an edit in an unconfirmed segment, is at least this severe
    #[arg(long, value_name = "SEVERITY", value_parser = build_severity_parser())]
    fail_on: Option<Severity>,

    /// With --format documents, the thresholds and the regression that `postedit scale` fitted
    #[arg(long, value_name = "FILE", conflicts_with_all = ["sensitivity", "threshold"])]
    scale: Option<PathBuf>,

    /// Write to this file. With --format wmt or documents, it is the prefix of several files
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Replace the files at --out
    #[arg(long, requires = "out")]
    force: bool,

    #[command(flatten)]
    resources: ResourceArgs,

    #[command(flatten)]
    second_opinion: SecondOpinionArgs,

    #[command(flatten)]
    model: ModelArgs,
}

fn build_severity_parser() -> impl TypedValueParser<Value = Severity> {
    PossibleValuesParser::new(["minor", "major"]).map(|name| match &*name {
        "minor" => Severity::Minor,
        _ => Severity::Major,
    })
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// Marked text, for people
    #[default]
    Text,
    /// One record for each segment
    Jsonl,
    /// OK/BAD tags for gaps and target words, or the whole WMT layout with --out
    Wmt,
    /// WMT19's annotations and MQM scores, of a file or of a folder of documents; needs --out
    Documents,
    /// One self-contained page
    Html,
}

impl Format {
    fn is_shared_task_format(self) -> bool {
        matches!(self, Self::Wmt | Self::Documents)
    }
}

/// The dependencies of `check`, which tests replace with fakes.
struct CheckContext<'a> {
    read_card: &'a dyn Fn(&ModelLoader) -> Result<ModelCard>,
    load_estimator: &'a dyn Fn(&ModelLoader) -> Result<Box<dyn Estimator>>,
    load_suggester: SuggesterLoader<'a>,
    checker_factory: CheckerFactory,
    out: &'a mut dyn Write,
    has_color: bool,
    progress: &'a ProgressBar,
}

pub fn run(args: &Args) -> Result<()> {
    let style = ProgressStyle::with_template("{spinner} {human_pos} segments checked  {wide_msg}")?;
    let progress = ProgressBar::new_spinner().with_style(style);
    let status = super::status_line::StatusLine::with_bar(progress.clone());
    let report_progress = |step: &str| status.report(step);
    let load_estimator = |loader: &ModelLoader| {
        progress.enable_steady_tick(Duration::from_millis(100));
        loader
            .load_estimator(&report_progress)
            .inspect(|_| progress.set_message(""))
    };
    let load_suggester = || {
        args.model
            .create_loader()
            .load_suggester(&report_progress)
            .inspect(|_| progress.set_message(""))
    };
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    let summary = args.check(CheckContext {
        read_card: &ModelLoader::read_card,
        load_estimator: &load_estimator,
        load_suggester: &load_suggester,
        checker_factory: CheckerFactory::from_user_config()?,
        out: &mut BufWriter::new(io::stdout().lock()),
        has_color: io::stdout().is_terminal() && !is_set("NO_COLOR") && !is_dumb,
        progress: &progress,
    });
    progress.finish_and_clear();
    let summary = summary?;
    if args.format.is_shared_task_format() && summary.unassessed_count + summary.finding_count > 0 {
        eprintln!("postedit: {summary}; --format text shows which");
    }
    summary.check_limits()
}

impl Args {
    fn check(&self, context: CheckContext) -> Result<Summary> {
        let files = self.list_files()?;
        self.validate_options(&files)?;
        let out_path = (self.out.as_deref()).filter(|_| !self.format.is_shared_task_format());
        let output_file = OutputFile::new(out_path, self.force, &files.paths)?;
        let mut failures = ReadFailures::new(&files);
        let summary = if let Some(output_file) = output_file {
            let mut buffer = Vec::new();
            let context = CheckContext {
                out: &mut buffer,
                has_color: false,
                ..context
            };
            let summary = runner::check_files(self, &files, context, &mut failures)?;
            output_file.write(&buffer)?;
            summary
        } else {
            runner::check_files(self, &files, context, &mut failures)?
        };
        failures.ensure_no_failures()?;
        Ok(summary)
    }

    /// A directory of WMT19's documents is a single input.
    fn list_files(&self) -> Result<FileSet> {
        let is_corpus = (self.input.sole_directory())
            .is_some_and(|path| self.format == Format::Documents || contains_documents(path));
        if !is_corpus {
            return FileSet::expand(&self.input, &self.resources);
        }
        Ok(FileSet {
            inputs: vec![self.input.first.clone()],
            is_multi_file: false,
            paths: Vec::new(),
        })
    }

    fn validate_options(&self, files: &FileSet) -> Result<(), UsageError> {
        let message = match self.format {
            Format::Documents if self.out.is_none() => {
                "--format documents writes two files: add --out PREFIX"
            }
            format if self.scale.is_some() && format != Format::Documents => {
                "--scale goes with --format documents"
            }
            Format::Wmt | Format::Documents if self.suggest => {
                "this format has no place for the wordings of --suggest"
            }
            Format::Wmt | Format::Documents if self.no_model => {
                "this format holds only a model's predictions: remove --no-model"
            }
            Format::Wmt | Format::Documents if files.is_multi_file => {
                "this format takes a single input file"
            }
            Format::Jsonl | Format::Wmt | Format::Documents
                if !self.resources.memory.is_empty() =>
            {
                "--memory goes with --format text or html; `postedit report` has the analysis as JSON"
            }
            _ if files.is_multi_file && self.second_opinion.is_given() => {
                "--second-opinion takes a single input file"
            }
            _ => return Ok(()),
        };
        Err(UsageError(message.into()))
    }

    fn create_reporter(
        &self,
        header: ReportHeader,
        has_color: bool,
        extents: Vec<DocumentExtent>,
        predictor: Option<&SegmentPredictor>,
    ) -> Result<Box<dyn Reporter>> {
        let predictor = predictor.context("this format needs a model");
        Ok(match (self.format, &self.out) {
            (Format::Text, _) => Box::new(TextReporter { header, has_color }),
            (Format::Jsonl, _) => Box::new(JsonLinesReporter::default()),
            (Format::Wmt, None) => Box::new(wmt::WmtTagsReporter),
            (Format::Wmt, Some(prefix)) => {
                let model = predictor?.card().name.clone();
                Box::new(wmt::WmtLayoutReporter::create(prefix, model, self.force)?)
            }
            (Format::Documents, prefix) => {
                let prefix = prefix.as_ref().expect("the call was checked");
                let predictor = predictor?;
                let thresholds = predictor.select_thresholds(header.pair.as_ref());
                let rater = match &self.scale {
                    Some(path) => read_mqm_scale(path, predictor.card())?,
                    None => SpanAnnotator::new(self.sensitivity, thresholds).into(),
                };
                Box::new(DocumentReporter::create(
                    prefix, extents, rater, self.force,
                )?)
            }
            (Format::Html, _) => Box::new(HtmlReporter::new(header)),
        })
    }
}
