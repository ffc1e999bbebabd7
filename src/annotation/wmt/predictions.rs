//! Reads any tool's probabilities in the WMT layout. Plain tags count as 0 and 1.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use postedit_qe::Prediction;
use postedit_text::SentencePair;

use super::read::{parse_binary_tag, parse_hter, parse_tags, parse_words_and_gaps, read_metadata};
use super::{SplitFile, WmtSplit};

type PredictionParser = fn(&str, &SentencePair, &mut Prediction) -> Result<()>;

/// For each parser, the first of its files that exists is read.
const PARSERS: [(&[SplitFile], PredictionParser); 4] = [
    (
        &[SplitFile::Probabilities, SplitFile::Tags],
        |line, pair, prediction| {
            let (words, gaps) = parse_words_and_gaps(line, pair.target.len(), parse_probability)?;
            (prediction.target, prediction.gaps) = (Some(words), gaps);
            Ok(())
        },
    ),
    (&[SplitFile::GapProbabilities], |line, pair, prediction| {
        let (actual, expected) = (line.split_whitespace().count(), pair.target.len() + 1);
        ensure!(actual == expected, "{actual} numbers for {expected} gaps");
        prediction.gaps = Some(parse_tags(line, expected, parse_probability)?);
        Ok(())
    }),
    (
        &[SplitFile::SourceProbabilities, SplitFile::SourceTags],
        |line, pair, prediction| {
            prediction.source = Some(parse_tags(line, pair.source.len(), parse_probability)?);
            Ok(())
        },
    ),
    (&[SplitFile::Hter], |line, _, prediction| {
        prediction.hter = Some(parse_hter(line)?);
        Ok(())
    }),
];

fn parse_probability(field: &str) -> Result<f32> {
    let as_tag = || parse_binary_tag(field).ok().map(f32::from);
    (field.parse().ok().or_else(as_tag))
        .filter(|p| (0.0..=1.0).contains(p))
        .with_context(|| format!("{field:?} is neither a probability from 0 to 1, nor OK or BAD"))
}

/// Whether [`WmtSplit::read_predictions`] would find a file at `prefix`.
pub fn has_predictions(prefix: &Path) -> bool {
    let mut parts = PARSERS.iter().flat_map(|(parts, _)| *parts);
    parts.any(|part| part.path(prefix).is_file())
}

/// The `model` field of `PREFIX.about.json`, if present.
pub fn read_model_name(prefix: &Path) -> Result<Option<String>> {
    Ok(read_metadata(&SplitFile::Metadata.path(prefix))?.and_then(|metadata| metadata.model))
}

impl WmtSplit {
    /// Reads the predictions at `prefix` for this split's segments.
    pub fn read_predictions(&self, prefix: &Path) -> Result<Vec<Prediction>> {
        read_metadata(&SplitFile::Metadata.path(prefix))?;
        let name = prefix.display();
        ensure!(
            has_predictions(prefix),
            "there are no predictions at {name}: none of {name}.probs, .source_probs, .tags, \
             .source_tags and .hter exists"
        );
        let mut predictions = vec![Prediction::default(); self.pairs.len()];
        for (parts, parse) in PARSERS {
            let mut paths = parts.iter().map(|part| part.path(prefix));
            if let Some(path) = paths.find(|path| path.exists()) {
                self.parse_lines(&path, &mut predictions, parse)?;
            }
        }
        Ok(predictions)
    }
}
