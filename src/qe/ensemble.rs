//! Kepler et al.'s ensemble: a convex combination for words, and a regression for sentences.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{
    BySensitivity, ErrorProbabilities, LinearRegression, Prediction, Scores, Sensitivity, Sides,
    Thresholds,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EnsembleWeights {
    pub members: Vec<String>,
    /// One weight per member on each side. They sum to 1, or to 0 if no member predicts that side.
    #[serde(rename = "shares")]
    pub word_weights: Sides<f32>,
    /// Over [`Self::compute_features`]. `None` if no member has a sentence score and none was
    /// fitted.
    #[serde(rename = "hter")]
    pub hter_regression: Option<LinearRegression>,
}

impl EnsembleWeights {
    const FEATURES_PER_MEMBER: usize = 4;

    pub fn validate(&self) -> Result<()> {
        let members = self.members.len();
        let is_convex = |member_weights: &[f32]| {
            let sum: f32 = member_weights.iter().sum();
            member_weights.len() == members
                && member_weights
                    .iter()
                    .all(|&member_weight| member_weight >= 0.0)
                && (sum == 0.0 || (sum - 1.0).abs() < 1e-3)
        };
        ensure!(
            members > 0 && self.word_weights.as_slices().into_iter().all(is_convex),
            "ensemble `shares` must have one non-negative weight per member ({members}) on each \
             side, with a sum of 1 or 0"
        );
        let expected_count = Self::FEATURES_PER_MEMBER * members;
        ensure!(
            (self.hter_regression.as_ref()).is_none_or(|hter| hter.weights.len() == expected_count),
            "ensemble `hter.weights` must have {expected_count} values for {members} members"
        );
        Ok(())
    }

    pub fn compute_features(members: &[Prediction]) -> Vec<f64> {
        members
            .iter()
            .flat_map(Prediction::sentence_features)
            .collect()
    }

    /// Which of a member's [`Prediction::sentence_features`] the result depends on.
    pub fn required_features(&self, member: usize) -> [bool; Self::FEATURES_PER_MEMBER] {
        let [source, target, gaps] = self
            .word_weights
            .as_slices()
            .map(|member_weights| member_weights[member] > 0.0);
        let mut is_required = [false, source, target, gaps];
        let weights = self.hter_regression.iter().flat_map(|hter| &hter.weights);
        for (is_needed, &weight) in is_required
            .iter_mut()
            .zip(weights.skip(member * Self::FEATURES_PER_MEMBER))
        {
            *is_needed |= weight != 0.0;
        }
        is_required
    }

    /// A side is `None` unless every member with a positive weight on it predicts it.
    pub fn combine(&self, members: &[Prediction]) -> Prediction {
        let [source, target, gaps] = [0, 1, 2].map(|side| {
            let mut sum = None;
            for (member, &member_weight) in members.iter().zip(self.word_weights.as_slices()[side])
            {
                if member_weight > 0.0 {
                    let probabilities = member.sides()[side]?;
                    let sum = sum.get_or_insert_with(|| vec![0.0f32; probabilities.len()]);
                    for (sum, p) in sum.iter_mut().zip(probabilities) {
                        *sum = (*sum + member_weight * p).min(1.0);
                    }
                }
            }
            sum
        });
        let hter = self.hter_regression.as_ref();
        Prediction {
            source,
            target,
            gaps,
            hter: hter.map(|hter| {
                hter.predict(&Self::compute_features(members))
                    .clamp(0.0, 1.0) as f32
            }),
        }
    }

    /// Links, severity and deletions come from the first member that has them.
    pub fn combine_scores(&self, members: &[&Scores]) -> Scores {
        let combined = |sensitivity| {
            let members = members
                .iter()
                .map(|member| Prediction::from_scores(member, sensitivity));
            self.combine(&members.collect::<Vec<_>>())
        };
        let (focused, thorough) = (
            combined(Sensitivity::Focused),
            combined(Sensitivity::Thorough),
        );
        let (hter, shape) = (
            thorough.hter.unwrap_or_default(),
            &members[0].error_probabilities.focused,
        );
        let probabilities = |prediction: Prediction| {
            prediction.into_probabilities(shape.source.len(), shape.target.len())
        };
        let member_with_links = members.iter().find(|member| !member.lacks_links);
        Scores {
            error_probabilities: BySensitivity {
                focused: probabilities(focused),
                thorough: probabilities(thorough),
            },
            hter,
            major_probabilities: members
                .iter()
                .find_map(|member| member.major_probabilities.clone()),
            deletion_probabilities: members
                .iter()
                .find_map(|member| member.deletion_probabilities.clone()),
            unclassified_probabilities: None,
            ..(*member_with_links.unwrap_or(&members[0])).clone()
        }
    }

    /// The thresholds at which the ensemble is a weighted vote of its members.
    pub fn combine_thresholds(&self, members: &[Thresholds]) -> Thresholds {
        let mean = |member_weights: &[f32], get_threshold: fn(&Thresholds) -> f32| {
            let terms = member_weights.iter().zip(members);
            let mean: f32 = terms
                .map(|(member_weight, member)| member_weight * get_threshold(member))
                .sum();
            if mean > 0.0 { mean } else { 0.5 }
        };
        Thresholds {
            source: mean(&self.word_weights.source, |member| member.source),
            target: mean(&self.word_weights.target, |member| member.target),
            gap: mean(&self.word_weights.gaps, |member| member.gap),
        }
    }
}

impl Prediction {
    /// A missing side gets probability 0.
    fn into_probabilities(
        self,
        source_word_count: usize,
        target_word_count: usize,
    ) -> ErrorProbabilities {
        let zeros = ErrorProbabilities::filled(0.0, source_word_count, target_word_count);
        ErrorProbabilities {
            source: self.source.unwrap_or(zeros.source),
            target: self.target.unwrap_or(zeros.target),
            gaps: self.gaps.unwrap_or(zeros.gaps),
        }
    }
}
