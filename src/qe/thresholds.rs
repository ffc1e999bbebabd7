//! Thresholds that convert error probabilities to OK/BAD tags.

use std::collections::BTreeMap;
use std::fmt;

use postedit_text::LanguagePair;
use serde::{Deserialize, Serialize};

use super::{BinaryTags, ErrorProbabilities};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sensitivity {
    /// Tags errors only.
    #[default]
    Focused,
    /// Tags every word that a post-editor might change.
    Thorough,
}

impl fmt::Display for Sensitivity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Focused => "focused",
            Self::Thorough => "thorough",
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BySensitivity<T> {
    pub focused: T,
    pub thorough: T,
}

impl<T> BySensitivity<T> {
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        [&mut self.focused, &mut self.thorough].into_iter()
    }

    pub fn get(&self, sensitivity: Sensitivity) -> &T {
        match sensitivity {
            Sensitivity::Focused => &self.focused,
            Sensitivity::Thorough => &self.thorough,
        }
    }
}

/// A word or gap is BAD when its probability is at least its threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thresholds {
    pub source: f32,
    pub target: f32,
    pub gap: f32,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            source: 0.5,
            target: 0.5,
            gap: 0.5,
        }
    }
}

impl Thresholds {
    /// A gap gets half the odds, since neighboring gaps share the probability of one omission.
    pub fn from_word_threshold(threshold: f32) -> Self {
        Self {
            source: threshold,
            target: threshold,
            gap: sigmoid(logit(threshold) - std::f32::consts::LN_2),
        }
    }

    /// Sets the threshold for target words, and moves the other two as far in log-odds.
    pub fn with_target(self, target: f32) -> Self {
        if target == self.target {
            return self;
        }
        let shift = logit(target) - logit(self.target);
        let shifted = |threshold| sigmoid(logit(threshold) + shift);
        Self {
            source: shifted(self.source),
            target,
            gap: shifted(self.gap),
        }
    }

    pub fn binarize(self, probabilities: &ErrorProbabilities) -> BinaryTags {
        let binarize_side = |probabilities: &[f32], threshold| {
            probabilities.iter().map(|&p| p >= threshold).collect()
        };
        BinaryTags {
            source: binarize_side(&probabilities.source, self.source),
            target: binarize_side(&probabilities.target, self.target),
            gaps: binarize_side(&probabilities.gaps, self.gap),
        }
    }
}

/// A model's thresholds for each calibrated language pair, and a fallback for all others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub pairs: BTreeMap<LanguagePair, BySensitivity<Thresholds>>,
    pub fallback: BySensitivity<Thresholds>,
}

impl Calibration {
    /// Why the thresholds may not suit `pair`. `None` if they were fitted for it, in any regional
    /// or script variant.
    pub fn describe_caveat(&self, pair: Option<&LanguagePair>) -> Option<String> {
        match pair {
            Some(pair) if self.pairs.contains_key(&pair.to_primary()) => None,
            Some(pair) => Some(format!("model never measured on {pair}")),
            None => Some("languages unknown: give --pair".into()),
        }
    }

    pub fn thresholds(&self, pair: Option<&LanguagePair>, sensitivity: Sensitivity) -> Thresholds {
        *pair
            .and_then(|pair| self.pairs.get(&pair.to_primary()))
            .unwrap_or(&self.fallback)
            .get(sensitivity)
    }
}

pub fn logit(p: f32) -> f32 {
    (p / (1.0 - p)).ln()
}

pub fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_target_shifts_all_thresholds_equally_in_log_odds() {
        let shifted = Thresholds {
            source: 0.2,
            target: 0.5,
            gap: 0.1,
        }
        .with_target(0.8);
        assert!((shifted.source - 0.5).abs() < 1e-6);
        assert!((shifted.gap - 4.0 / 13.0).abs() < 1e-6);
    }
}
