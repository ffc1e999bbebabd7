//! `postedit calibrate`: fits a bundle's edit classifier and thresholds, and writes its manifest.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use postedit_annotation::{Labels, wmt};
use postedit_datasets::mqm;
use postedit_eval::calibrate::{CalibrationSet, FOCUSED_MAX_EDITS_PER_100_WORDS, calibrate};
use postedit_eval::{self as eval, MetricReport, OperatingPoint, ScoredSegment, fingerprint};
use postedit_models::Bundle;
use postedit_pipeline::Scorer;
use postedit_qe::{Calibration, ModelCard, Sensitivity};
use postedit_text::{LanguagePair, Sentence, SentencePair};

use super::UsageError;
use super::evaluation::{EvaluationArgs, draw_sample, read_raw_pairs};
use super::metric_args::ObjectiveArgs;
use super::model::ModelArgs;
use crate::input::parse_language_pair;

/// Subdirectory of `--data` that contains the dev sets.
const DEV_CORPUS_DIRECTORY: &str = "mlqe-pe-v2";

#[derive(clap::Args)]
pub struct Args {
    /// The unpacked corpora, or any folder of dev sets such as en-de/dev.tags
    #[arg(long, value_name = "FOLDER")]
    data: PathBuf,

    /// Only these language pairs; the others keep their thresholds
    #[arg(long, value_name = "SRC-TGT,…", value_parser = parse_language_pair, value_delimiter = ',')]
    pairs: Vec<LanguagePair>,

    /// Correct line-parallel text for a pair, in place of its post-edits; may be repeated
    #[arg(long, value_name = "PAIR=SOURCE,TARGET", value_parser = ReferenceFiles::parse)]
    correct: Vec<ReferenceFiles>,

    /// Use only the first N segments of each dev set
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,

    /// Use only the first N segments of each correct text [default: as --limit]
    #[arg(long, value_name = "N")]
    correct_limit: Option<NonZeroUsize>,

    /// Fit the edit classifier on these MQM tables or directories, which the model was not trained on
    #[arg(long, num_args = 1.., value_name = "PATH", conflicts_with = "pairs")]
    mqm: Vec<PathBuf>,

    /// Use a seeded sample of N segments from each of them
    #[arg(long, value_name = "N", default_value_t = 300, requires = "mqm")]
    mqm_limit: usize,

    /// The share of the 2.5 edits per 100 words that is held back for unseen text, in percent
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..100))]
    margin: u8,

    /// Print the figures, but leave the bundle as it is
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    objective: ObjectiveArgs,

    #[command(flatten)]
    evaluation: EvaluationArgs,

    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Clone)]
struct ReferenceFiles {
    languages: LanguagePair,
    source: PathBuf,
    target: PathBuf,
}

impl ReferenceFiles {
    fn parse(text: &str) -> Result<Self> {
        let parts = text
            .split_once('=')
            .and_then(|(pair, files)| Some((pair, files.split_once(',')?)));
        let (pair, (source, target)) = parts.context("write it like en-de=news.en,news.de")?;
        Ok(Self {
            languages: pair.parse()?,
            source: source.into(),
            target: target.into(),
        })
    }
}

/// One language pair's text. All pairs are read before the model runs, so that a bad file fails
/// early.
#[derive(Default)]
struct CalibrationTexts {
    dev: Vec<SentencePair>,
    gold: Vec<Labels>,
    post_edits: Vec<Sentence>,
    correct: Vec<SentencePair>,
}

pub fn run(args: &Args) -> Result<()> {
    let directory = args
        .model
        .model
        .as_ref()
        .map(Path::new)
        .filter(|directory| directory.is_dir());
    let directory = directory.ok_or(UsageError(
        "name the bundle's folder with --model DIR".into(),
    ))?;
    let mut bundle = Bundle::open(directory)?;
    let texts = args.read_texts()?;
    let mut rated = Vec::new();
    for path in &args.mqm {
        let seed = args.evaluation.bootstrap.seed;
        rated.extend(draw_sample(
            mqm::read_error_spans(path)?,
            args.mqm_limit,
            seed,
        ));
    }
    let mut model = args
        .evaluation
        .cache
        .load_scorer(&args.model.create_loader())?;
    let mut decode_config = model.card().decode_config;
    if !args.mqm.is_empty() {
        eprintln!("MQM: {} rated segments", rated.len());
        let pairs = rated.iter().map(|segment| segment.pair.clone()).collect();
        let scored = eval::score_pairs(&mut model, pairs)?;
        decode_config.classifier = Some(eval::fit_edit_classifier(&rated, &scored)?);
    }
    let mut calibration_set = BTreeMap::new();
    for (languages, texts) in &texts {
        eprintln!(
            "{languages}: {} dev and {} correct segments",
            texts.dev.len(),
            texts.correct.len()
        );
        let mut scored = texts.score(&mut model)?;
        if let Some(classifier) = &decode_config.classifier {
            scored.apply_classifier(classifier);
        }
        calibration_set.insert(languages.clone(), scored);
    }
    let edit_budget = FOCUSED_MAX_EDITS_PER_100_WORDS * f64::from(100 - args.margin) / 100.0;
    let calibration = calibrate(
        &bundle.manifest.calibration,
        &calibration_set,
        edit_budget,
        args.objective.into(),
    )?;
    let mut reports = Vec::new();
    for (languages, calibration_set) in &calibration_set {
        for report in args.build_reports(
            model.card(),
            &calibration,
            languages,
            &texts[languages],
            calibration_set,
        ) {
            let scores = report.finite_values();
            let scores = scores.map(|(name, value)| (format!("{languages}.{name}"), value));
            bundle.manifest.scores.extend(scores);
            reports.push(report);
        }
    }
    bundle.manifest.calibration = calibration;
    // The thresholds are valid only under the constants that they were fitted with.
    bundle.manifest.decode = Some(decode_config);
    if !args.dry_run {
        bundle.save(directory)?;
        eprintln!("Wrote the thresholds to {}", directory.display());
    }
    Ok(reports
        .iter()
        .try_for_each(|report| args.evaluation.format.print(report))?)
}

impl Args {
    fn read_texts(&self) -> Result<BTreeMap<LanguagePair, CalibrationTexts>> {
        let limit = self.limit.map_or(usize::MAX, NonZeroUsize::get);
        let correct_limit = self.correct_limit.map_or(limit, NonZeroUsize::get);
        let is_requested =
            |languages: &LanguagePair| self.pairs.is_empty() || self.pairs.contains(languages);
        let directory = Some(self.data.join(DEV_CORPUS_DIRECTORY)).filter(|corpus| corpus.is_dir());
        let directory = directory.as_ref().unwrap_or(&self.data);
        let mut texts_by_pair = BTreeMap::new();
        for entry in fs::read_dir(directory).with_context(|| directory.display().to_string())? {
            let prefix = entry?.path().join("dev");
            if let Some(languages) = wmt::infer_languages(&prefix).filter(is_requested)
                && wmt::split_exists(&prefix)
            {
                texts_by_pair.insert(
                    languages,
                    CalibrationTexts::read(&prefix, limit, correct_limit)?,
                );
            }
        }
        ensure!(
            !texts_by_pair.is_empty(),
            "{} has no dev set such as en-de/dev.tags for the wanted pairs",
            directory.display()
        );
        for text in self
            .correct
            .iter()
            .filter(|text| is_requested(&text.languages))
        {
            let texts: &mut CalibrationTexts =
                texts_by_pair.entry(text.languages.clone()).or_default();
            texts.correct = read_raw_pairs(&text.source, &text.target, correct_limit)?;
        }
        for languages in self.pairs.iter().chain(texts_by_pair.keys()) {
            let texts = texts_by_pair
                .get(languages)
                .with_context(|| format!("{} has no {languages}/dev.tags", directory.display()))?;
            ensure!(
                !texts.correct.is_empty(),
                "{languages} has no post-edits in dev.pe: name correct text with --correct"
            );
        }
        Ok(texts_by_pair)
    }

    /// The reports that `eval` would print: `thorough` on the dev set, `focused` on reference text.
    fn build_reports(
        &self,
        model: &ModelCard,
        calibration: &Calibration,
        languages: &LanguagePair,
        texts: &CalibrationTexts,
        calibration_set: &CalibrationSet,
    ) -> Vec<MetricReport> {
        let start_report = |sensitivity, segments: &[ScoredSegment]| {
            let thresholds = calibration.thresholds(Some(languages), sensitivity);
            let (operating_point, mut report) = (
                OperatingPoint {
                    sensitivity,
                    thresholds,
                },
                self.evaluation.create_report(),
            );
            report.add_signature_field("pair", languages);
            operating_point.add_to_signature(&mut report);
            report.add_model_signature(model);
            eval::add_scored_segment_counts(&mut report, segments);
            (operating_point, report)
        };
        let (operating_point, mut reference_report) =
            start_report(Sensitivity::Focused, &calibration_set.correct);
        reference_report.add_signature_field("correct", fingerprint(&texts.correct));
        eval::measure_false_positives(
            &mut reference_report,
            operating_point,
            &calibration_set.correct,
        );
        if texts.dev.is_empty() {
            return vec![reference_report];
        }
        let (operating_point, mut dev_report) =
            start_report(Sensitivity::Thorough, &calibration_set.dev);
        dev_report.add_signature_field("gold", fingerprint(&(&texts.dev, &texts.gold)));
        let predicted =
            operating_point.evaluate(&mut dev_report, &texts.gold, &calibration_set.dev);
        eval::measure_deletions(&mut dev_report, &texts.dev, &texts.post_edits, &predicted);
        vec![dev_report, reference_report]
    }
}

impl CalibrationTexts {
    fn read(prefix: &Path, limit: usize, correct_limit: usize) -> Result<Self> {
        let split = wmt::WmtSplit::open(prefix)?;
        let post_edits = split.read_post_edits()?.unwrap_or_default();
        let corrected = split.pairs.iter().zip(&post_edits).take(correct_limit);
        let correct = corrected.map(|(pair, post_edit)| SentencePair {
            source: pair.source.clone(),
            target: post_edit.clone(),
        });
        Ok(Self {
            correct: correct.collect(),
            gold: split.read_labels(prefix)?.into_iter().take(limit).collect(),
            dev: split.pairs.into_iter().take(limit).collect(),
            post_edits,
        })
    }

    fn score(&self, model: &mut Scorer) -> Result<CalibrationSet> {
        CalibrationSet::score(model, &self.dev, &self.gold, &self.correct)
    }
}
