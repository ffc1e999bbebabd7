//! Results in the WMT layout. An unassessed segment gets empty lines rather than OK tags.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use postedit_annotation::Labels;
use postedit_annotation::wmt::{SplitProvenance, SplitWriter};
use postedit_pipeline::CheckedSegment;
use postedit_pipeline::reporters::{Reporter, Summary};
use postedit_qe::{Prediction, Sensitivity};

/// Writes only the contents of the layout's `.tags` file.
pub struct WmtTagsReporter;

impl Reporter for WmtTagsReporter {
    fn write_segment(&mut self, checked: &CheckedSegment, out: &mut dyn Write) -> Result<()> {
        let tags = checked.prediction.iter().flat_map(|segment_prediction| {
            let bad = &segment_prediction.assessment.binary_tags;
            let words_and_gaps = bad.target.iter().zip(&bad.gaps[1..]);
            bad.gaps
                .iter()
                .take(1)
                .chain(words_and_gaps.flat_map(|(word, gap)| [word, gap]))
        });
        let tags: Vec<_> = tags
            .map(|&is_bad| if is_bad { "BAD" } else { "OK" })
            .collect();
        Ok(writeln!(out, "{}", tags.join(" "))?)
    }
}

pub struct WmtLayoutReporter(SplitWriter);

impl WmtLayoutReporter {
    pub fn create(prefix: &Path, model: String, overwrite: bool) -> Result<Self> {
        SplitWriter::create(prefix, &SplitProvenance::Predicted { model }, overwrite).map(Self)
    }
}

impl Reporter for WmtLayoutReporter {
    fn write_segment(&mut self, checked: &CheckedSegment, _: &mut dyn Write) -> Result<()> {
        let segment_prediction = checked.prediction.as_ref();
        let labels = segment_prediction.map(|segment_prediction| {
            Labels::from_assessment(&segment_prediction.assessment, segment_prediction.hter)
        });
        // Ensembles are fitted to post-edit labels, which `thorough` predicts.
        let prediction = segment_prediction.map(|segment_prediction| {
            Prediction::from_scores(&segment_prediction.scores, Sensitivity::Thorough)
        });
        self.0
            .write_probabilities(&prediction.unwrap_or_default())?;
        self.0
            .write_segment(&checked.pair, None, &labels.unwrap_or_default())
    }

    fn finish(self: Box<Self>, _: &Summary, _: &mut dyn Write) -> Result<()> {
        self.0.finish()
    }
}
