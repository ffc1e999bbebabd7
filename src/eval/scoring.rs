//! Scores segments with a model, and evaluates the scores at an operating point.

use anyhow::Result;
use postedit_annotation::Labels;
use postedit_pipeline::{ScoreResult, Scorer};
use postedit_qe::{Assessment, ErrorProbabilities, Prediction, Scores, Sensitivity, Thresholds};
use postedit_text::SentencePair;

use super::counts::CalibrationBins;
use super::{MetricReport, compare_labels};

#[derive(Clone, Debug)]
pub struct ScoredSegment {
    pub pair: SentencePair,
    /// `None` if the segment was skipped.
    pub scores: Option<Scores>,
}

/// Scores `pairs`. Duplicates, such as an unchanged post-edit, are scored once.
pub fn score_pairs(scorer: &mut Scorer, pairs: Vec<SentencePair>) -> Result<Vec<ScoredSegment>> {
    let results = scorer.score(&pairs)?;
    let to_segment = |(pair, result): (_, ScoreResult)| ScoredSegment {
        pair,
        scores: result.ok(),
    };
    Ok(pairs.into_iter().zip(results).map(to_segment).collect())
}

#[derive(Clone, Copy, Debug)]
pub struct OperatingPoint {
    pub sensitivity: Sensitivity,
    pub thresholds: Thresholds,
}

impl OperatingPoint {
    pub fn assess(self, ScoredSegment { pair, scores }: &ScoredSegment) -> Option<Assessment> {
        Some(Assessment::new(
            pair,
            scores.as_ref()?,
            self.sensitivity,
            self.thresholds,
        ))
    }

    pub fn add_to_signature(self, report: &mut MetricReport) {
        let Thresholds {
            source,
            target,
            gap,
        } = self.thresholds;
        report.add_signature_field("sensitivity", self.sensitivity);
        report.add_signature_field("thresholds", format!("{source:.3},{target:.3},{gap:.3}"));
    }

    /// Reports the metrics of the predicted labels against `gold`, and returns the predicted
    /// labels.
    pub fn evaluate(
        self,
        report: &mut MetricReport,
        gold: &[Labels],
        segments: &[ScoredSegment],
    ) -> Vec<Labels> {
        let labels = |segment: &ScoredSegment| {
            Some(Labels::from_assessment(
                &self.assess(segment)?,
                segment.scores.as_ref()?.hter,
            ))
        };
        let labels: Vec<_> = segments
            .iter()
            .map(|segment| labels(segment).unwrap_or_default())
            .collect();
        compare_labels(report, gold, &labels);
        for side in TagSide::ALL {
            let counts: Vec<_> = side
                .zip_with_gold(gold, segments, self.sensitivity)
                .map(|(gold, probabilities)| CalibrationBins::new(gold, probabilities))
                .collect();
            report.add_metrics(
                side.name(),
                &counts,
                &[("ece", CalibrationBins::expected_calibration_error)],
            );
        }
        labels
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum TagSide {
    Source,
    Target,
    Gaps,
}

impl TagSide {
    pub const ALL: [Self; 3] = [Self::Source, Self::Target, Self::Gaps];

    pub fn name(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Target => "target",
            Self::Gaps => "gap",
        }
    }

    pub fn tags(self, labels: &Labels) -> Option<&[bool]> {
        match self {
            Self::Source => labels.source.as_deref(),
            Self::Target => labels.target.as_deref(),
            Self::Gaps => labels.gaps.as_deref(),
        }
    }

    pub fn predicted_probabilities(self, prediction: &Prediction) -> Option<&[f32]> {
        prediction.sides()[self as usize]
    }

    fn probabilities(self, probabilities: &ErrorProbabilities) -> &[f32] {
        match self {
            Self::Source => &probabilities.source,
            Self::Target => &probabilities.target,
            Self::Gaps => &probabilities.gaps,
        }
    }

    /// Gold tags and probabilities, for each segment that has both.
    pub fn zip_with_gold<'a>(
        self,
        gold: &'a [Labels],
        segments: &'a [ScoredSegment],
        sensitivity: Sensitivity,
    ) -> impl Iterator<Item = (&'a [bool], &'a [f32])> {
        gold.iter()
            .zip(segments)
            .filter_map(move |(gold, segment)| {
                let probabilities = segment
                    .scores
                    .as_ref()?
                    .error_probabilities
                    .get(sensitivity);
                Some((self.tags(gold)?, self.probabilities(probabilities)))
            })
    }
}
