//! `postedit eval`: evaluates a model, or prediction files, on gold labels or reference
//! translations.

mod correct_text;
mod documents;
mod error_spans;
mod suggestions;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ArgGroup;
use postedit_annotation::{Labels, wmt};
use postedit_eval::{
    self as eval, GoldLinks, MetricReport, OperatingPoint, ScoredSegment, eos_token, fingerprint,
};
use postedit_pipeline::Scorer;
use postedit_qe::Sensitivity;
use postedit_text::{LanguagePair, SentencePair, Tokenization};

use self::suggestions::SimulationMode;
use super::UsageError;
use super::evaluation::EvaluationArgs;
use super::model::ModelArgs;
use super::model_loader::ModelLoader;
use super::second_opinion::{SecondOpinionArgs, SecondOpinionContext};
use super::value_parsers::parse_fraction;
use crate::input::parse_language_pair;
use crate::value_parsers::build_sensitivity_parser;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("against").required(true))]
pub struct Args {
    /// Gold labels in the WMT layout, such as en-de/dev for en-de/dev.src, dev.mt and dev.tags
    #[arg(long, value_name = "PREFIX", group = "against")]
    gold: Option<PathBuf>,

    /// Score these files of predictions instead of a model
    #[arg(long, value_name = "PREFIX", conflicts_with_all = ["alignments", "correct", "raw", "model", "threshold", "sensitivity"])]
    predicted: Option<PathBuf>,

    /// Give the model PREFIX.raw.src and PREFIX.raw.mt, and compare on the same characters
    #[arg(long, conflicts_with_all = ["alignments", "correct"])]
    raw: bool,

    /// Gold word links: sentence, tab, translation, tab, links from 0 (i-j sure, ipj possible)
    #[arg(long, value_name = "FILE", group = "against")]
    alignments: Option<PathBuf>,

    /// Take the second column of --alignments as the source
    #[arg(long, conflicts_with_all = ["gold", "correct"])]
    swap: bool,

    /// Count false alarms on line-parallel text whose translation is correct
    #[arg(long, num_args = 2, value_names = ["SOURCE", "TARGET"], group = "against", action = clap::ArgAction::Set)]
    correct: Option<Vec<PathBuf>>,

    /// Count false alarms on bilingual files whose translations are correct; --limit draws a seeded sample
    #[arg(long, num_args = 1.., value_name = "FILE", group = "against", conflicts_with_all = ["predicted", "raw", "swap", "scale", "simulate"])]
    translations: Vec<PathBuf>,

    /// Also join that text into paragraphs of N sentences, and compare their edits with the sentences'
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(2..), conflicts_with_all = ["gold", "alignments", "mqm", "documents", "wets"])]
    paragraphs: Option<u8>,

    /// Also plant up to N errors of each kind in that text, and count those found
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "100", conflicts_with_all = ["gold", "alignments"])]
    plant: Option<usize>,

    /// MQM error spans, as a table or a directory of JSON ratings; --limit draws a seeded sample
    #[arg(long, value_name = "PATH", group = "against", conflicts_with_all = ["predicted", "raw", "swap", "plant", "scale", "simulate"])]
    mqm: Option<PathBuf>,

    /// Annotated documents in WMT19's layout; --predicted is then PREFIX.tsv and PREFIX.mqm
    #[arg(long, value_name = "DIR", group = "against", conflicts_with_all = ["raw", "swap", "plant", "simulate"])]
    documents: Option<PathBuf>,

    /// With --documents, the thresholds and the regression that `postedit scale` fitted
    #[arg(long, value_name = "FILE", conflicts_with_all = ["gold", "alignments", "correct", "wets", "predicted", "threshold", "sensitivity"])]
    scale: Option<PathBuf>,

    /// Score wordings against WeTS, such as en-de/dev for en-de/dev.src, dev.mask and dev.tgt
    #[arg(long, value_name = "PREFIX", group = "against", conflicts_with_all = ["predicted", "raw", "swap", "plant", "threshold", "sensitivity"])]
    wets: Option<PathBuf>,

    /// Also take wordings, and measure the distance to the post-edits in PREFIX.pe
    #[arg(long, value_name = "WHO", value_enum, num_args = 0..=1, default_missing_value = "both", conflicts_with_all = ["alignments", "correct", "wets", "predicted", "raw"])]
    simulate: Option<SimulationMode>,

    /// What makes an edit confident: its probability times its first wording's; several may be tried
    #[arg(long, value_name = "P,...", value_parser = parse_fraction, value_delimiter = ',', requires = "simulate")]
    confidence: Vec<f32>,

    /// The languages, such as en-de [default: the name of the gold's folder, if it is a pair]
    #[arg(long, value_name = "SRC-TGT", value_parser = parse_language_pair)]
    pair: Option<LanguagePair>,

    /// Which thresholds to use
    #[arg(long, value_parser = build_sensitivity_parser(), default_value_t = Sensitivity::Thorough)]
    sensitivity: Sensitivity,

    /// The threshold for target words; those for source words and gaps move with it
    #[arg(long, value_name = "P", value_parser = parse_fraction)]
    threshold: Option<f32>,

    /// Use only the first N segments, or documents
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,

    #[command(flatten)]
    evaluation: EvaluationArgs,

    #[command(flatten)]
    second_opinion: SecondOpinionArgs,

    #[command(flatten)]
    model: ModelArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let scores_a_model = args.gold.is_some() && args.predicted.is_none() && !args.raw;
    ensure!(
        scores_a_model || !args.second_opinion.is_given(),
        UsageError(
            "--second-opinion goes with --gold, and neither with --predicted nor --raw".into()
        )
    );
    let mut report = args.evaluation.create_report();
    if let Some(prefix) = &args.gold {
        args.evaluate_labels(&mut report, prefix)?;
    } else if let Some(path) = &args.alignments {
        args.evaluate_alignments(&mut report, path)?;
    } else if let Some(path) = &args.mqm {
        args.evaluate_error_spans(&mut report, path)?;
    } else if let Some(directory) = &args.documents {
        args.evaluate_documents(&mut report, directory)?;
    } else if let Some(prefix) = &args.wets {
        args.evaluate_wets(&mut report, prefix)?;
    } else if let Some([source, target]) = args.correct.as_deref() {
        args.evaluate_parallel_text(&mut report, source, target)?;
    } else {
        args.evaluate_bilingual_files(&mut report, &args.translations)?;
    }
    Ok(args.evaluation.format.print(&report)?)
}

impl Args {
    fn limit(&self) -> usize {
        self.limit.map_or(usize::MAX, NonZeroUsize::get)
    }

    fn evaluate_labels(&self, report: &mut MetricReport, prefix: &Path) -> Result<()> {
        let split = wmt::WmtSplit::open(prefix)?;
        let opinion_context = SecondOpinionContext {
            sources: split.pairs.iter().map(|pair| pair.source.text()).collect(),
            languages: self.pair.as_ref(),
            tokenization: Tokenization::Whitespace,
            shows_suggestions: false,
        };
        let loader = self
            .second_opinion
            .create_loader(&self.model, opinion_context)?;
        let mut gold = split.read_labels(prefix)?;
        gold.truncate(self.limit());
        let (pairs, post_edits) = (&split.pairs[..gold.len()], split.read_post_edits()?);
        ensure!(!pairs.is_empty(), "{} has no segments", prefix.display());
        ensure!(
            self.simulate.is_none() || post_edits.is_some(),
            "--simulate needs the post-edits, {}",
            prefix.with_added_extension("pe").display()
        );
        report.add_signature_field("gold", fingerprint(&(pairs, &gold)));
        let predicted = match &self.predicted {
            Some(predicted) => {
                let mut labels = split.read_labels(predicted)?;
                labels.truncate(gold.len());
                report.add_signature_field("predicted", fingerprint(&labels));
                let unassessed = labels.iter().filter(|&labels| *labels == Labels::default());
                report.add_segment_counts(labels.len(), unassessed.count());
                eval::compare_labels(report, &gold, &labels);
                labels
            }
            None => {
                let (segments, model) = self.score_split(&loader, report, &split, gold.len())?;
                let operating_point = self.select_operating_point(report, &model);
                let labels = operating_point.evaluate(report, &gold, &segments);
                if let Some(post_edits) = &post_edits {
                    self.simulate(report, operating_point, &segments, &split, post_edits)?;
                }
                labels
            }
        };
        if let Some(post_edits) = post_edits {
            eval::measure_deletions(report, pairs, &post_edits, &predicted);
        }
        ensure!(
            !report.metrics().is_empty(),
            "the gold and the predictions have no kind of label in common"
        );
        Ok(())
    }

    /// Scores the first `count` segments, projected onto the split's own target tokens.
    fn score_split(
        &self,
        loader: &ModelLoader,
        report: &mut MetricReport,
        split: &wmt::WmtSplit,
        count: usize,
    ) -> Result<(Vec<ScoredSegment>, Scorer<'static>)> {
        let pairs = &split.pairs[..count];
        if self.raw {
            let (segments, model) =
                self.score_pairs(loader, report, split.read_raw_pairs()?[..count].to_vec())?;
            report.add_signature_field("text", "raw");
            let projected = segments
                .iter()
                .zip(pairs)
                .map(|(raw, pair)| eval::project_scores(raw, pair));
            return Ok((projected.collect(), model));
        }
        let Some(stripped_pairs) = eos_token::strip_eos_tokens(pairs) else {
            return self.score_pairs(loader, report, pairs.to_vec());
        };
        let (mut segments, model) = self.score_pairs(loader, report, stripped_pairs)?;
        for (segment, original) in segments.iter_mut().zip(pairs) {
            eos_token::restore_eos_token(segment, original);
        }
        Ok((segments, model))
    }

    fn evaluate_alignments(&self, report: &mut MetricReport, path: &Path) -> Result<()> {
        let mut gold = GoldLinks::read(path)?;
        gold.truncate(self.limit());
        if self.swap {
            gold.iter_mut().for_each(GoldLinks::swap_sides);
        }
        report.add_signature_field("gold", fingerprint(&gold));
        report.add_signature_field("swapped", self.swap);
        let (segments, _) = self.score_pairs(
            &self.model.create_loader(),
            report,
            gold.iter().map(|gold| gold.pair.clone()).collect(),
        )?;
        let mut scores = segments.iter().flat_map(|segment| &segment.scores);
        ensure!(
            !scores.any(|scores| scores.lacks_links),
            "this model has no links to score"
        );
        GoldLinks::measure(report, &gold, &segments);
        Ok(())
    }

    fn score_pairs(
        &self,
        loader: &ModelLoader,
        report: &mut MetricReport,
        pairs: Vec<SentencePair>,
    ) -> Result<(Vec<ScoredSegment>, Scorer<'static>)> {
        ensure!(!pairs.is_empty(), "there are no segments to score");
        let mut model = self.evaluation.cache.load_scorer(loader)?;
        report.add_model_signature(model.card());
        let segments = eval::score_pairs(&mut model, pairs)?;
        eval::add_scored_segment_counts(report, &segments);
        Ok((segments, model))
    }

    fn select_operating_point(&self, report: &mut MetricReport, model: &Scorer) -> OperatingPoint {
        let directory_pair = self.gold.as_deref().and_then(wmt::infer_languages);
        match (&self.pair, &directory_pair) {
            (Some(pair), _) => report.add_signature_field("pair", pair),
            (None, Some(pair)) => report.add_signature_field("pair", format!("{pair}(folder)")),
            (None, None) => report.add_signature_field("pair", "none"),
        }
        let pair = self.pair.as_ref().or(directory_pair.as_ref());
        let calibrated = model.card().calibration.thresholds(pair, self.sensitivity);
        let operating_point = OperatingPoint {
            sensitivity: self.sensitivity,
            thresholds: self
                .threshold
                .map_or(calibrated, |p| calibrated.with_target(p)),
        };
        operating_point.add_to_signature(report);
        operating_point
    }
}
