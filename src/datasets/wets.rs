//! The WeTS corpus: translations with one masked span and a translator's replacement for it.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use postedit_qe::InfillRequest;
use postedit_text::{Sentence, SentencePair, Tokenization};
use serde::Serialize;

use postedit_formats::read_parallel_lines;

const MASK_TOKEN: &str = "<MASK_REP>";
const DELETION_TOKEN: &str = "<NULL_REP>";

/// An infilling request with its expected output.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LabeledInfillRequest {
    #[serde(rename = "slot")]
    pub request: InfillRequest,
    /// Empty for a deletion.
    #[serde(rename = "answer")]
    pub expected: Sentence,
}

/// Reads `PREFIX.src`, `.mask` and `.tgt`. The corpus omits the replaced words, so every request's
/// `replaced` range is empty.
pub fn read_examples(prefix: &Path) -> Result<Vec<LabeledInfillRequest>> {
    let [source, masked, replacements] =
        ["src", "mask", "tgt"].map(|part| prefix.with_added_extension(part));
    let item = |(index, [source, target, expected]): (usize, &[String; 3])| {
        let (before, after) = (target.split_once(MASK_TOKEN)).with_context(|| {
            format!(
                "{}, line {}: there is no {MASK_TOKEN}",
                masked.display(),
                index + 1
            )
        })?;
        let (target, replaced) = join_at_gap(before.trim(), after.trim());
        let source = Sentence::new(source.as_str(), Tokenization::Raw);
        Ok(LabeledInfillRequest {
            request: InfillRequest {
                pair: SentencePair { source, target },
                target_range: replaced,
                source_words: Vec::new(),
            },
            expected: Sentence::new(
                expected.replace(DELETION_TOKEN, "").trim(),
                Tokenization::Raw,
            ),
        })
    };
    read_parallel_lines([&source, &masked, &replacements])?
        .iter()
        .enumerate()
        .map(item)
        .collect()
}

/// Joins with a space, so that the tokenizer cannot form a Chinese word across the gap.
fn join_at_gap(before: &str, after: &str) -> (Sentence, Range<usize>) {
    let target = Sentence::new(format!("{before} {after}"), Tokenization::Raw);
    let gap = target
        .spans()
        .partition_point(|word| word.start < before.len());
    (target, gap..gap)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn mask_becomes_gap_and_missing_mask_reports_line() {
        let directory = tempfile::tempdir().unwrap();
        let write = |part: &str, text| {
            fs::write(directory.path().join(format!("dev.{part}")), text).unwrap()
        };
        write("src", "Red cats sleep.\nCats sleep.\n");
        write("tgt", "Rote\n<NULL_REP>\n");
        write(
            "mask",
            "<MASK_REP>  Katzen schlafen.\nKatzen schlafen <MASK_REP> .\n",
        );
        let items = read_examples(&directory.path().join("dev")).unwrap();
        let actual = items
            .iter()
            .map(|item| (item.request.target_range.clone(), item.expected.text()));
        assert_eq!(actual.collect::<Vec<_>>(), [(0..0, "Rote"), (2..2, "")]);

        write("mask", "<MASK_REP> Katzen\nKatzen\n");
        let error = read_examples(&directory.path().join("dev"))
            .unwrap_err()
            .to_string();
        assert!(
            error.ends_with("dev.mask, line 2: there is no <MASK_REP>"),
            "{error}"
        );
    }
}
