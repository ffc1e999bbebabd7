//! The systems of two papers, as baselines: Wei et al.'s pipeline and Kepler et al.'s WMT19 systems.

mod kepler;
mod recurrent;
mod recurrent_tagger;
#[cfg(test)]
mod tests;
mod transfer;
mod wei;

use postedit_models::register_system;

pub use self::kepler::ape::build_second_opinion_bundle;
use self::kepler::baseline::BaselineSystem;
use self::kepler::{ape, linear, nuqe, predest, stacked};

/// Adds this crate's systems to the registry. Call it before reading a recipe or opening a bundle.
pub fn register_systems() {
    register_system::<wei::PipelineConfig>("paper");
    register_system::<wei::TaggerConfig>(wei::TAGGER_SYSTEM);
    register_system::<wei::AlignerConfig>(wei::ALIGNER_SYSTEM);
    register_system::<wei::GapLinkerConfig>(wei::GAP_LINKER_SYSTEM);
    register_system::<transfer::TransferConfig>("transfer");
    register_system::<linear::LinearModelConfig>("linear");
    register_system::<stacked::StackedConfig>("stacked");
    register_system::<BaselineSystem<nuqe::NuqeConfig>>("nuqe");
    register_system::<BaselineSystem<predest::PredictorEstimatorConfig>>("predest");
    register_system::<ape::ApeConfig>(ape::APE_SYSTEM);
}
