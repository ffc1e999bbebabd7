//! `postedit batch`: pre-fills labels, sorts segments by model uncertainty, and assigns them to
//! annotators.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use postedit_annotation::batch::{assign_segments, extract_probabilities, mean_entropy};
use postedit_annotation::label_file::save_jsonl;
use postedit_annotation::{Annotation, AnnotationItem, is_blind};
use postedit_eval::{self as eval, OperatingPoint};
use postedit_qe::{ErrorProbabilities, Sensitivity, SkipReason};

use super::UsageError;
use super::evaluation::load_scorer;
use super::input::InputArgs;
use super::model::ModelArgs;
use super::value_parsers::{build_percent_parser, parse_file_name};
use crate::value_parsers::build_sensitivity_parser;

/// Fields of `check` and `label` records that would reveal the model's prediction.
const PREDICTION_FIELDS: [&str; 6] = [
    "hter",
    "expected_penalty",
    "threshold",
    "edits",
    "findings",
    "post_edit",
];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,

    /// Who shares the work. Each gets a file, NAME.jsonl
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', required = true, value_parser = parse_file_name)]
    annotators: Vec<String>,

    /// The folder for those files
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,

    /// The share of the segments that everyone gets, to measure agreement
    #[arg(long, value_name = "PERCENT", default_value_t = 20, value_parser = build_percent_parser())]
    overlap: u8,

    /// The share that starts without labels, to measure anchoring
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = build_percent_parser())]
    blind: u8,

    /// Picks the blind segments
    #[arg(long, default_value_t = 1)]
    seed: u64,

    #[arg(long, value_enum, default_value_t)]
    order: Order,

    /// Only the first N segments in that order
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,

    /// Which of the model's thresholds pre-fill the labels
    #[arg(long, value_parser = build_sensitivity_parser(), default_value_t)]
    sensitivity: Sensitivity,

    /// Replace files of the same names
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Order {
    /// What the model is least sure of comes first
    #[default]
    Uncertain,
    /// As in the input
    File,
}

struct BatchCandidate {
    item: AnnotationItem,
    probabilities: Option<ErrorProbabilities>,
}

pub fn run(args: &Args) -> Result<()> {
    let paths = args.build_output_paths()?;
    let mut candidates = args.read_candidates()?;
    let limit = args.limit.map_or(usize::MAX, NonZeroUsize::get);
    if args.order == Order::File {
        candidates.truncate(limit);
    }
    args.score_candidates(&mut candidates)?;
    if args.order == Order::Uncertain {
        let compute_uncertainty =
            |candidate: &BatchCandidate| candidate.probabilities.as_ref().map_or(0.0, mean_entropy);
        // Non-negative floats have the same order as their bit patterns.
        candidates
            .sort_by_cached_key(|it| std::cmp::Reverse(compute_uncertainty(it).abs().to_bits()));
        candidates.truncate(limit);
    }
    let items: Vec<AnnotationItem> = candidates
        .into_iter()
        .map(|it| strip_blind_predictions(it.item))
        .collect();
    let count_words = |item: &AnnotationItem| item.pair.source.len() + item.pair.target.len();
    let word_counts: Vec<usize> = items.iter().map(count_words).collect();
    let assignments = assign_segments(&word_counts, paths.len(), args.overlap);

    fs::create_dir_all(&args.out).with_context(|| args.out.display().to_string())?;
    let is_shared = |index: &&usize| {
        assignments
            .iter()
            .all(|assignment| assignment.binary_search(index).is_ok())
    };
    let mut lines = String::new();
    for (path, assignment) in paths.iter().zip(&assignments) {
        let assigned_items: Vec<AnnotationItem> = assignment
            .iter()
            .map(|&index| items[index].clone())
            .collect();
        save_jsonl(&assigned_items, path, args.force)?;
        lines += &format!(
            "{}: {} segments, {} words, {} shared, {} blind\n",
            path.display(),
            assigned_items.len(),
            assigned_items.iter().map(count_words).sum::<usize>(),
            assignment.iter().filter(is_shared).count() * usize::from(assignments.len() > 1),
            assigned_items.iter().filter(|item| item.blind).count(),
        );
    }
    Ok(write!(io::stdout(), "{lines}")?)
}

/// Removes the annotation and [`PREDICTION_FIELDS`] from a blind `item`.
fn strip_blind_predictions(mut item: AnnotationItem) -> AnnotationItem {
    if item.blind {
        item.annotation = None;
        (item.other_fields).retain(|key, _| !PREDICTION_FIELDS.contains(&key.as_str()));
    }
    item
}

impl Args {
    /// Validates the paths before the model runs, which may take minutes.
    fn build_output_paths(&self) -> Result<Vec<PathBuf>> {
        let mut seen = HashSet::new();
        let path = |name: &String| {
            if !seen.insert(name.to_lowercase()) {
                return Err(UsageError(format!("--annotators names {name} twice")).into());
            }
            let path = self.out.join(format!("{name}.jsonl"));
            ensure!(
                self.force || !path.exists(),
                "{} exists: choose another folder, or replace it with --force",
                path.display()
            );
            Ok(path)
        };
        self.annotators.iter().map(path).collect()
    }

    fn read_candidates(&self) -> Result<Vec<BatchCandidate>> {
        let mut entries = self.input.read_entries()?;
        let total_count = entries.len();
        // One person's labels must not pre-fill another's batch.
        entries.retain(|entry| {
            SkipReason::from_pair(&entry.item.pair).is_none()
                && !(entry.item.annotation.as_ref()).is_some_and(Annotation::is_touched)
        });
        let skip_reason = "empty, too long or already worked on";
        ensure!(total_count > 0, "there are no segments to hand out");
        ensure!(
            !entries.is_empty(),
            "all {total_count} segments are {skip_reason}"
        );
        if entries.len() < total_count {
            let count = total_count - entries.len();
            eprintln!("postedit: left out {count} of {total_count} segments as {skip_reason}");
        }
        let candidate = |mut item: AnnotationItem| {
            item.blind |= is_blind(self.seed, &item.id, f64::from(self.blind) / 100.0);
            let probabilities = item.annotation.as_ref().and_then(extract_probabilities);
            BatchCandidate {
                item,
                probabilities,
            }
        };
        Ok(entries.into_iter().map(|it| candidate(it.item)).collect())
    }

    /// Loads the model only if a candidate lacks required labels or probabilities.
    fn score_candidates(&self, candidates: &mut [BatchCandidate]) -> Result<()> {
        let needs_model = |BatchCandidate {
                               item,
                               probabilities,
                           }: &&mut BatchCandidate| {
            (item.annotation.is_none() && !item.blind)
                || (self.order == Order::Uncertain && probabilities.is_none())
        };
        let unscored: Vec<_> = candidates.iter_mut().filter(needs_model).collect();
        if unscored.is_empty() {
            return Ok(());
        }
        let mut model = load_scorer(&self.model.create_loader())?;
        let pairs = unscored.iter().map(|it| it.item.pair.clone()).collect();
        let scored = eval::score_pairs(&mut model, pairs)?;
        let (sensitivity, calibration) = (self.sensitivity, &model.card().calibration);
        for (
            BatchCandidate {
                item,
                probabilities,
            },
            scored,
        ) in unscored.into_iter().zip(scored)
        {
            let operating_point = OperatingPoint {
                sensitivity,
                thresholds: calibration.thresholds(item.languages.as_ref(), sensitivity),
            };
            if let Some((assessment, scores)) = operating_point.assess(&scored).zip(scored.scores) {
                let probabilities =
                    probabilities.insert(scores.error_probabilities.get(sensitivity).clone());
                if item.annotation.is_none() && !item.blind {
                    item.annotation = Some(Annotation::from_assessment(&assessment, probabilities));
                    let name = model.card().name.clone();
                    item.other_fields.insert("model".into(), name.into());
                }
            }
        }
        Ok(())
    }
}
