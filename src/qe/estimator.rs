//! The interfaces of quality estimation and word alignment models.

use anyhow::{Result, ensure};
use postedit_text::SentencePair;
use serde::{Deserialize, Serialize};

use super::{Calibration, IncrementalEstimator, Link, Scores};
use crate::decode::{AcceptedNumbers, DecodeConfig, decode_scores};

/// Maximum word count of a source or target that is scored.
pub const MAX_WORDS: usize = 10_000;

/// Model metadata that is available without loading the weights.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelCard {
    pub name: String,
    /// A hash of the weights, the base model and the architecture.
    pub fingerprint: String,
    pub calibration: Calibration,
    pub decode_config: DecodeConfig,
}

pub trait Estimator {
    fn card(&self) -> &ModelCard;

    /// Returns raw scores in the order of `pairs`. The caller must omit pairs that have a
    /// [`SkipReason`].
    fn estimate(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>>;

    /// `Some` if the model is too slow for a blocking call, even on one pair.
    fn as_incremental(&self) -> Option<&dyn IncrementalEstimator> {
        None
    }
}

impl dyn Estimator + '_ {
    /// Runs [`Estimator::estimate`], and fails unless it returns one result for each of `pairs`.
    pub fn estimate_raw(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        let scores = self.estimate(pairs)?;
        ensure!(
            scores.len() == pairs.len(),
            "estimator returned {} scores for {} segments",
            scores.len(),
            pairs.len()
        );
        Ok(scores)
    }

    /// [`Self::estimate_raw`], decoded with this model's constants. For a model inside another.
    pub fn estimate_decoded(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        let outputs = pairs.iter().zip(self.estimate_raw(pairs)?);
        let config = &self.card().decode_config;
        Ok(outputs
            .map(|(pair, scores)| decode_scores(pair, scores, &AcceptedNumbers::default(), config))
            .collect())
    }
}

/// Aligns the words of parallel sentences.
pub trait Aligner {
    /// Returns the links above the link threshold for each pair, in order.
    fn align(&mut self, pairs: &[SentencePair]) -> Result<Vec<Vec<Link>>>;
}

/// Why a pair is not passed to a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum SkipReason {
    #[error("the source has no words")]
    EmptySource,
    #[error("the target has no words")]
    EmptyTarget,
    #[error("the segment has more than {MAX_WORDS} words on one side")]
    TooLong,
}

impl SkipReason {
    pub fn from_pair(pair: &SentencePair) -> Option<Self> {
        if pair.source.is_empty() {
            Some(Self::EmptySource)
        } else if pair.target.is_empty() {
            Some(Self::EmptyTarget)
        } else {
            (pair.source.len().max(pair.target.len()) > MAX_WORDS).then_some(Self::TooLong)
        }
    }
}
