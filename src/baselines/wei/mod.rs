//! Wei et al.'s three separate models: a tagger, a span aligner and a gap linker.
//!
//! Each is a bundle of its own that can be run alone. The system `paper` has the three as parts.

mod estimator;
mod spans;
mod tagger;

use anyhow::Result;
use postedit_models::training::{StepCallback, TrainingRun};
use postedit_models::{Bundle, LoadContext, LoadableSystem, TrainableSystem};
use postedit_qe::Estimator;
use serde::{Deserialize, Serialize};

use self::estimator::PipelineEstimator;
pub(super) use self::spans::{AlignerConfig, GapLinkerConfig};
pub(super) use self::tagger::TaggerConfig;

/// Each part is named after its system.
pub const TAGGER_SYSTEM: &str = "tagger";
pub const ALIGNER_SYSTEM: &str = "aligner";
pub const GAP_LINKER_SYSTEM: &str = "gap-linker";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PipelineConfig {}

impl LoadableSystem for PipelineConfig {
    fn load(&self, bundle: &Bundle, context: &LoadContext) -> Result<Box<dyn Estimator>> {
        PipelineEstimator::load(bundle, bundle.parts(), context)
    }
}

impl TrainableSystem for PipelineConfig {
    fn part_names(&self) -> &'static [&'static str] {
        &[TAGGER_SYSTEM, ALIGNER_SYSTEM, GAP_LINKER_SYSTEM]
    }

    fn train(&self, training: &TrainingRun, on_step: StepCallback) -> Result<()> {
        training.train_parts(on_step)
    }
}
