//! `postedit label`: derives tags, HTER and links from translations and their post-edits.

mod records;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use postedit_annotation::Labels;
use postedit_annotation::wmt::{self, SplitProvenance};
use postedit_datasets::{Example, PostEditedSegment, derive_examples};
use postedit_eval::{self as eval, Bootstrap, MetricReport, fingerprint};
use postedit_formats::read_parallel_lines;
use postedit_qe::MAX_WORDS;
use postedit_text::{Sentence, SentencePair, Tokenization};

use super::UsageError;
use super::evaluation::{ReportFormat, load_scorer};
use super::model::ModelArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The source, a segment a line
    #[arg(long, value_name = "FILE")]
    source: PathBuf,

    /// Its machine translation
    #[arg(long, value_name = "FILE")]
    target: PathBuf,

    /// That translation, corrected
    #[arg(long, value_name = "FILE")]
    post_edit: PathBuf,

    /// Take words to be exactly the runs between whitespace
    #[arg(long)]
    tokenized: bool,

    /// Only HTER and the tags of target words and gaps, which need no model
    #[arg(long, conflicts_with = "model")]
    tags_only: bool,

    /// Write files in the WMT layout, such as PREFIX.tags, instead of JSON Lines
    #[arg(long, value_name = "PREFIX")]
    out: Option<PathBuf>,

    /// Replace files that lie at --out
    #[arg(long, requires = "out")]
    force: bool,

    /// [default: wmt with --out, else jsonl]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// Print how far the labels agree with a corpus's own; as JSON under --format jsonl
    #[arg(long, value_name = "PREFIX")]
    compare: Option<PathBuf>,

    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Jsonl,
    Wmt,
}

pub fn run(args: &Args) -> Result<()> {
    match (args.format, &args.out, &args.compare) {
        (Some(Format::Wmt), None, _) => Err(UsageError(
            "--format wmt writes several files: name them with --out PREFIX".into(),
        ))?,
        (Some(Format::Jsonl), Some(_), None) => Err(UsageError(
            "JSON Lines go to standard output; --out is for --format wmt".into(),
        ))?,
        _ => {}
    }
    let segments = args.read_segments()?;
    let gold = args.read_gold_labels(&segments)?;
    let card = (!args.tags_only)
        .then(|| args.model.create_loader().read_card())
        .transpose()?;
    let provenance = SplitProvenance::Derived {
        model: card.as_ref().map(|card| card.name.clone()),
    };
    let writer = args
        .out
        .as_ref()
        .map(|prefix| wmt::SplitWriter::create(prefix, &provenance, args.force));
    let writer = writer.transpose()?;

    let mut model = card
        .as_ref()
        .map(|_| load_scorer(&args.model.create_loader()))
        .transpose()?;
    let examples = derive_examples(&segments, model.as_mut())?;
    let labels: Vec<Labels> = examples
        .iter()
        .map(|example| args.extract_labels(example))
        .collect();

    if let Some(mut writer) = writer {
        for (segment, labels) in segments.iter().zip(&labels) {
            writer.write_segment(&segment.pair, Some(&segment.post_edit), labels)?;
        }
        writer.finish()?;
    } else if gold.is_none() {
        records::print_records(&segments, &examples, &provenance)?;
    }
    if let Some(gold) = gold {
        let mut report = MetricReport::new(Bootstrap::NONE);
        report.add_signature_field("gold", fingerprint(&gold));
        card.inspect(|card| report.add_model_signature(card));
        report.add_count("segments", gold.len());
        eval::measure_exact_match(&mut report, &gold, &labels);
        eval::compare_labels(&mut report, &gold, &labels);
        let is_json = args.format == Some(Format::Jsonl);
        if is_json {
            ReportFormat::Json
        } else {
            ReportFormat::Text
        }
        .print(&report)?;
    }
    Ok(())
}

impl Args {
    fn read_segments(&self) -> Result<Vec<PostEditedSegment>> {
        let tokenization = if self.tokenized {
            Tokenization::Whitespace
        } else {
            Tokenization::Raw
        };
        let paths = [&*self.source, &self.target, &self.post_edit];
        let segment = |(lines, line_number): ([String; 3], usize)| {
            let sentences = lines.map(|line| Sentence::new(line, tokenization));
            for (path, sentence) in paths.iter().zip(&sentences) {
                ensure!(
                    sentence.len() <= MAX_WORDS,
                    "{}, line {line_number}: a segment may have at most {MAX_WORDS} words",
                    path.display()
                );
            }
            let [source, target, post_edit] = sentences;
            Ok(PostEditedSegment {
                pair: SentencePair { source, target },
                post_edit,
            })
        };
        read_parallel_lines(paths)?
            .into_iter()
            .zip(1..)
            .map(segment)
            .collect()
    }

    fn read_gold_labels(&self, segments: &[PostEditedSegment]) -> Result<Option<Vec<Labels>>> {
        let Some(prefix) = &self.compare else {
            return Ok(None);
        };
        let (split, name) = (wmt::WmtSplit::open(prefix)?, prefix.display());
        ensure!(
            split.pairs.len() == segments.len(),
            "{name} has {} segments, but {} has {}",
            split.pairs.len(),
            self.target.display(),
            segments.len()
        );
        for ((gold_pair, segment), line_number) in split.pairs.iter().zip(segments).zip(1..) {
            let count_words = |pair: &SentencePair| (pair.source.len(), pair.target.len());
            ensure!(
                count_words(gold_pair) == count_words(&segment.pair),
                "{name}, line {line_number}: the corpus has other words than the input; is --tokenized missing?"
            );
        }
        split.read_labels(prefix).map(Some)
    }

    fn extract_labels(&self, example: &Example) -> Labels {
        let labels = Labels::from(example);
        if self.tags_only {
            return Labels {
                source: None,
                refined: None,
                alignment: None,
                ..labels
            };
        }
        labels
    }
}
