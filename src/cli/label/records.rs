//! Derived labels as JSON Lines: the records of `check`, with the post-edit and their provenance.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use postedit_annotation::wmt::{FORMAT_VERSION, SplitProvenance};
use postedit_datasets::{Example, PostEditedSegment};
use postedit_formats::export::write_json_line;
use postedit_pipeline::SegmentPrediction;
use postedit_pipeline::record::SegmentRecord;
use postedit_qe::{
    Assessment, BySensitivity, ErrorProbabilities, RefinedTags, Scores, Sensitivity, Thresholds,
};
use serde::Serialize;

#[derive(Serialize)]
struct DerivedRecord<'a> {
    #[serde(flatten)]
    record: SegmentRecord<'a>,
    post_edit: &'a str,
    #[serde(flatten)]
    provenance: &'a SplitProvenance,
    version: u32,
}

pub fn print_records(
    segments: &[PostEditedSegment],
    examples: &[Example],
    provenance: &SplitProvenance,
) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for ((segment, example), line) in segments.iter().zip(examples).zip(1usize..) {
        let id = line.to_string();
        let mut record =
            SegmentRecord::assessed(&id, &example.pair, &build_gold_prediction(example));
        if matches!(provenance, SplitProvenance::Derived { model: None }) {
            record.remove_alignment_fields();
        }
        let derived = DerivedRecord {
            record,
            post_edit: segment.post_edit.text(),
            provenance,
            version: FORMAT_VERSION,
        };
        write_json_line(&derived, &mut out)?;
    }
    Ok(out.flush()?)
}

/// The prediction of a model whose probabilities are exactly the 0/1 labels of `example`.
fn build_gold_prediction(example: &Example) -> SegmentPrediction {
    let to_probabilities = |tags: &[bool]| tags.iter().copied().map(f32::from).collect();
    let probabilities = ErrorProbabilities {
        source: to_probabilities(&example.tags.source),
        target: to_probabilities(&example.tags.target),
        gaps: to_probabilities(&example.tags.gaps),
    };
    let alignment = example.alignment.clone().unwrap_or_default();
    let scores = Scores {
        error_probabilities: BySensitivity {
            focused: ErrorProbabilities::default(),
            thorough: probabilities,
        },
        links: alignment.links,
        gap_links: alignment.gap_links,
        hter: example.hter.unwrap_or_default(),
        ..Scores::default()
    };
    let thresholds = Thresholds::default();
    SegmentPrediction {
        // [`Assessment::new`] never flags a placeholder, but a post-editor may have changed one.
        assessment: Assessment {
            binary_tags: example.tags.clone(),
            tags: RefinedTags::new(&example.tags, &scores.links),
            ..Assessment::new(&example.pair, &scores, Sensitivity::Thorough, thresholds)
        },
        probabilities: scores.error_probabilities.thorough.clone(),
        hter: scores.hter,
        threshold: thresholds.target,
        scores,
    }
}
