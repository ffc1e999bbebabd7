//! Span prediction, after Nagata et al.: given one marked word of a sentence, the model predicts
//! its aligned span in the other sentence, or "no answer".

mod inference;
mod network;
mod query;
mod training;

use std::slice;

use anyhow::{Result, ensure};
use postedit_models::lora_config::LoraConfig;
use postedit_models::training::{StepCallback, TrainingRun};
use postedit_models::{Bundle, LoadContext, LoadableSystem, TrainableSystem};
use postedit_qe::Estimator;
use serde::{Deserialize, Serialize};

pub use self::inference::{QuerySet, SpanModel};
use super::estimator::PipelineEstimator;

/// What a predicted span denotes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AnswerKind {
    /// The words that the marked one is aligned with.
    Words,
    /// The gap between the span's two words.
    Gap,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpanModelConfig {
    pub encoder: LoraConfig,
    /// Maximum query length. A longer pair is split into overlapping windows.
    pub max_tokens: usize,
    /// Maximum answer length. Single words and gaps are exempt.
    #[serde(default = "default_max_answer_tokens")]
    pub max_answer_tokens: usize,
    /// Whether the head adds word-similarity scores. If false, it is one linear layer.
    #[serde(default)]
    pub similarity: bool,
    /// Loss weight of each unmarked word's answer, relative to 1 for the marked word.
    #[serde(default)]
    pub unmarked_weight: f32,
}

/// The value in Wei et al.
fn default_max_answer_tokens() -> usize {
    15
}

impl SpanModelConfig {
    fn validate(&self) -> Result<()> {
        ensure!(
            (128..=512).contains(&self.max_tokens),
            "max_tokens must be from 128 to 512"
        );
        ensure!(
            (0.0..=1.0).contains(&self.unmarked_weight),
            "unmarked_weight must be from 0 to 1"
        );
        ensure!(
            self.similarity || self.unmarked_weight == 0.0,
            "unmarked_weight needs similarity = true: a linear head answers only for the marked word"
        );
        self.encoder.validate()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlignerConfig(pub SpanModelConfig);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GapLinkerConfig(pub SpanModelConfig);

impl LoadableSystem for AlignerConfig {
    fn validate(&self) -> Result<()> {
        self.0.validate()
    }

    fn load(&self, bundle: &Bundle, context: &LoadContext) -> Result<Box<dyn Estimator>> {
        PipelineEstimator::load(bundle, slice::from_ref(bundle), context)
    }
}

impl TrainableSystem for AlignerConfig {
    fn is_alignment_only(&self) -> bool {
        true
    }

    fn train(&self, training: &TrainingRun, on_step: StepCallback) -> Result<()> {
        training::train(&self.0, AnswerKind::Words, training, on_step)
    }
}

impl LoadableSystem for GapLinkerConfig {
    fn validate(&self) -> Result<()> {
        self.0.validate()
    }

    fn load(&self, bundle: &Bundle, context: &LoadContext) -> Result<Box<dyn Estimator>> {
        PipelineEstimator::load(bundle, slice::from_ref(bundle), context)
    }
}

impl TrainableSystem for GapLinkerConfig {
    fn is_alignment_only(&self) -> bool {
        true
    }

    fn train(&self, training: &TrainingRun, on_step: StepCallback) -> Result<()> {
        training::train(&self.0, AnswerKind::Gap, training, on_step)
    }
}
