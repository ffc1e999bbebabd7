//! Word-level and sentence-level predictions of any QE system for one segment.

use super::{ErrorProbabilities, Scores, Sensitivity};

/// Probabilities of BAD. An external system's output may omit any field.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Prediction {
    pub source: Option<Vec<f32>>,
    pub target: Option<Vec<f32>>,
    pub gaps: Option<Vec<f32>>,
    pub hter: Option<f32>,
}

impl Prediction {
    pub fn from_scores(scores: &Scores, sensitivity: Sensitivity) -> Self {
        let ErrorProbabilities {
            source,
            target,
            gaps,
        } = scores.error_probabilities.get(sensitivity).clone();
        Self {
            source: Some(source),
            target: Some(target),
            gaps: Some(gaps),
            hter: Some(scores.hter),
        }
    }

    /// In the order of [`super::Sides::as_slices`].
    pub fn sides(&self) -> [Option<&[f32]>; 3] {
        [&self.source, &self.target, &self.gaps].map(Option::as_deref)
    }

    /// The sentence score, and the mean probability of each side. A missing value counts as 0.
    pub fn sentence_features(&self) -> [f64; 4] {
        let [source, target, gaps] = self.sides().map(|side| {
            let side = side.unwrap_or_default();
            side.iter().copied().map(f64::from).sum::<f64>() / side.len().max(1) as f64
        });
        [self.hter.unwrap_or_default().into(), source, target, gaps]
    }
}
