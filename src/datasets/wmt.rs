//! Reads a corpus in the WMT layout as training examples.

use std::path::Path;

use anyhow::{Context, Result};
use postedit_annotation::Labels;
use postedit_annotation::wmt::SplitFile;
pub use postedit_annotation::wmt::WmtSplit;
use postedit_qe::BinaryTags;
use postedit_text::{Sentence, SentencePair};

use crate::{Example, ExampleSource};

#[derive(Clone, Debug, PartialEq)]
pub struct SplitRow {
    /// With the corpus's own tags and HTER.
    pub example: Example,
    pub post_edit: Option<Sentence>,
    pub raw_source: Option<String>,
    pub raw_target: Option<String>,
}

/// Reads a split, which must have tags for source words, target words and gaps.
pub fn read_rows(prefix: &Path) -> Result<Vec<SplitRow>> {
    let split = WmtSplit::open(prefix)?;
    let mut post_edits = iter_or_empty(split.read_post_edits()?);
    let mut raw_sources =
        iter_or_empty(split.read_optional_lines(&SplitFile::RawSource.path(prefix))?);
    let mut raw_targets =
        iter_or_empty(split.read_optional_lines(&SplitFile::RawTarget.path(prefix))?);
    let labels = split.read_labels(prefix)?;
    let row = |(pair, labels): (SentencePair, Labels)| {
        let missing_message =
            |part: SplitFile| format!("{} is missing or incomplete", part.path(prefix).display());
        let tags = BinaryTags {
            source: labels
                .source
                .with_context(|| missing_message(SplitFile::SourceTags))?,
            target: labels
                .target
                .with_context(|| missing_message(SplitFile::Tags))?,
            gaps: labels
                .gaps
                .with_context(|| missing_message(SplitFile::Tags))?,
        };
        Ok(SplitRow {
            example: Example {
                pair,
                origin: ExampleSource::PostEdit,
                tags,
                hter: labels.hter,
                alignment: None,
                major: None,
                deletable: None,
            },
            post_edit: post_edits.next(),
            raw_source: raw_sources.next(),
            raw_target: raw_targets.next(),
        })
    };
    split.pairs.into_iter().zip(labels).map(row).collect()
}

fn iter_or_empty<T>(lines: Option<Vec<T>>) -> impl Iterator<Item = T> {
    lines.into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use postedit_annotation::Alignment;
    use postedit_annotation::wmt::{SplitProvenance, SplitWriter};
    use postedit_text::Tokenization;

    use super::*;
    use crate::derive_example;

    #[test]
    fn derived_labels_round_trip() {
        let directory = tempfile::tempdir().unwrap();
        let prefix = directory.path().join("dev.v2");
        let pair = SentencePair::new(
            "white cats and dogs",
            "黑   猫 吗",
            Tokenization::Whitespace,
        );
        let post_edit = Sentence::from_words(["白", "猫", "和", "狗"]);
        let links = Alignment::from_indices((0..4).map(|word| (word, word)), []).links;
        let example = derive_example(&pair, &post_edit, &links, &[]);
        let labels = Labels::from(&example);
        let model = Some("aligner".to_owned());
        let mut writer =
            SplitWriter::create(&prefix, &SplitProvenance::Derived { model }, false).unwrap();
        writer
            .write_segment(&pair, Some(&post_edit), &labels)
            .unwrap();
        writer.finish().unwrap();

        let split = WmtSplit::open(&prefix).unwrap();
        assert_eq!(split.read_labels(&prefix).unwrap(), [labels]);
        let row = read_rows(&prefix).unwrap().remove(0);
        assert_eq!(row.example.tags, example.tags);
        assert_eq!(row.post_edit.unwrap().len(), 4);
    }
}
