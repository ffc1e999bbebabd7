//! Model-independent quality estimation: score types, and their decoding into edits.

pub mod decode;
mod dismissal;
mod ensemble;
mod estimator;
mod incremental;
pub mod mqm;
mod prediction;
mod regression;
mod scores;
mod second_opinion;
mod sentences;
mod suggester;
#[cfg(test)]
mod tests;
mod threshold_step;
mod thresholds;

pub use decode::{
    Assessment, Edit, GapTag, Operation, RefinedTags, SourceTag, TargetTag, find_runs,
};
pub use dismissal::Dismissal;
pub use ensemble::EnsembleWeights;
pub use estimator::{Aligner, Estimator, MAX_WORDS, ModelCard, SkipReason};
pub use incremental::{EstimationTask, IncrementalEstimator, StepOutcome};
pub use postedit_text::Severity;
pub use prediction::Prediction;
pub use regression::LinearRegression;
pub use scores::{BinaryTags, ErrorProbabilities, GapLink, LINK_THRESHOLD, Link, Scores, Sides};
pub use second_opinion::SecondOpinion;
pub use sentences::ScoredSentence;
pub use suggester::{Candidate, InfillRequest, Suggester};
pub use threshold_step::{StepDirection, find_next_threshold};
pub use thresholds::{BySensitivity, Calibration, Sensitivity, Thresholds, logit, sigmoid};
