//! The networks: device, encoder, heads, bundles and training.
//!
//! The public modules are the building blocks for the systems of `postedit-baselines`.

// `tests/tiny.rs` is also compiled into `postedit-baselines`, so it imports this crate by name.
#[cfg(test)]
extern crate self as postedit_models;

mod architecture;
mod attention;
pub mod backend;
pub mod batching;
mod bundle;
pub mod checkpoint;
pub mod encoder;
mod ensemble;
mod heads;
mod hub;
pub mod infilling;
pub mod loading;
pub mod lora;
pub mod lora_config;
mod network;
mod one_pass;
mod registry;
pub mod standardizer;
pub mod subword_tokenizer;
mod surface_features;
mod teacher;
#[cfg(test)]
mod tests;
mod tokenizer;
pub mod training;
pub mod weights;
pub mod windows;

pub use architecture::{Architecture, LoadContext, LoadableSystem, TrainableSystem};
pub use backend::{ComputeContext, DeviceChoice, LIBTORCH_DIRECTORY, Precision, libtorch_version};
pub use bundle::Bundle;
pub use hub::{BaseModelLocation, CheckpointFiles, ProgressCallback};
pub use infilling::InfillingModel;
pub use network::ModelTask;
pub use one_pass::OnePassEstimator;
pub use registry::register_system;
pub use training::{AdaptationRun, Recipe, StepReport, TrainingRun, TrainingSchedule};
