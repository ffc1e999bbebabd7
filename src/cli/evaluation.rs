//! Progress bars and report options for the commands that run a model over a corpus.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use postedit_eval::MetricReport;
use postedit_formats::read_parallel_lines;
use postedit_pipeline::Scorer;
use postedit_qe::{Candidate, Estimator, InfillRequest, Suggester};
use postedit_text::{SentencePair, Tokenization};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::cache::CacheArgs;
use super::metric_args::BootstrapArgs;
use super::model_loader::ModelLoader;
use super::status_line::StatusLine;

/// Suggestion requests per progress update.
const CHUNK_SIZE: usize = 128;

/// Loads the model now, and returns a scorer that shows a progress bar on stderr.
pub fn load_scorer(model: &ModelLoader) -> Result<Scorer<'static>> {
    add_progress_bar(Scorer::from_estimator(load_with_status_line(model)?))
}

pub fn load_with_status_line(model: &ModelLoader) -> Result<Box<dyn Estimator>> {
    let status = StatusLine::new();
    model.load_estimator(&|message| status.report(message))
}

pub fn add_progress_bar(scorer: Scorer<'_>) -> Result<Scorer<'_>> {
    let bar = create_progress_bar("segments")?;
    Ok(scorer.with_progress(move |done_count, total_count| {
        if done_count == 0 {
            bar.reset();
            bar.set_length(total_count as u64);
        }
        bar.set_position(done_count as u64);
        if done_count == total_count {
            bar.finish_and_clear();
        }
    }))
}

fn create_progress_bar(unit: &'static str) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}, {eta} left")?;
    Ok(ProgressBar::no_length()
        .with_style(style)
        .with_message(unit))
}

/// A suggester that shows a progress bar on stderr.
pub struct ProgressSuggester(Box<dyn Suggester>);

impl ProgressSuggester {
    pub fn load(model: &ModelLoader) -> Result<Self> {
        let status = StatusLine::new();
        Ok(Self(
            model.load_suggester(&|message| status.report(message))?,
        ))
    }
}

impl Suggester for ProgressSuggester {
    fn suggest(
        &self,
        request: &InfillRequest,
        should_continue: &dyn Fn() -> bool,
    ) -> Result<Option<Vec<Candidate>>> {
        self.0.suggest(request, should_continue)
    }

    fn suggest_batch(&self, requests: &[InfillRequest]) -> Result<Vec<Vec<Candidate>>> {
        let bar = create_progress_bar("places")?;
        bar.set_length(requests.len() as u64);
        let mut results = Vec::with_capacity(requests.len());
        for chunk in requests.chunks(CHUNK_SIZE) {
            results.extend(self.0.suggest_batch(chunk)?);
            bar.inc(chunk.len() as u64);
        }
        Ok(results)
    }
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum ReportFormat {
    #[default]
    Text,
    Json,
}

impl ReportFormat {
    pub fn print(self, report: &MetricReport) -> io::Result<()> {
        match self {
            Self::Text => write!(io::stdout(), "{report}"),
            Self::Json => writeln!(io::stdout(), "{}", report.to_json()),
        }
    }
}

/// The options of every command that scores a corpus and prints figures.
#[derive(clap::Args)]
pub struct EvaluationArgs {
    /// JSON gives one line for each report
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,

    #[command(flatten)]
    pub bootstrap: BootstrapArgs,

    #[command(flatten)]
    pub cache: CacheArgs,
}

impl EvaluationArgs {
    pub fn create_report(&self) -> MetricReport {
        MetricReport::new(self.bootstrap.into())
    }
}

/// Reads the first `limit` segments of untokenized line-parallel text.
pub fn read_raw_pairs(source: &Path, target: &Path, limit: usize) -> Result<Vec<SentencePair>> {
    let lines = read_parallel_lines([source, target])?;
    let pair =
        |[source, target]: &[String; 2]| SentencePair::new(source, target, Tokenization::Raw);
    Ok(lines.iter().take(limit).map(pair).collect())
}

/// A seeded sample of at most `limit` items. The first rows of a sorted file are not representative.
pub fn draw_sample<T>(mut items: Vec<T>, limit: usize, seed: u64) -> Vec<T> {
    items.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    items.truncate(limit);
    items
}
