//! Interruptible inference, for models that take seconds per segment.

use anyhow::Result;
use postedit_text::SentencePair;

use super::Scores;

pub trait IncrementalEstimator {
    /// Creates the task without running the model.
    fn start_task(&self, pair: &SentencePair) -> Box<dyn EstimationTask + '_>;
}

/// Inference on one pair. It can be suspended between steps; dropping it cancels it.
pub trait EstimationTask {
    /// Runs one short step. Must not be called after an error or [`StepOutcome::Done`].
    fn run_step(&mut self) -> Result<StepOutcome>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum StepOutcome {
    /// The word-level probabilities, before the links are computed.
    PartialScores(Scores),
    Pending,
    Done(Scores),
}
