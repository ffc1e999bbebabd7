//! The `design` of a recipe or a manifest, and the traits that a system's config implements.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use anyhow::Result;
use postedit_qe::{Estimator, SecondOpinion};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::backend::ComputeContext;
use super::bundle::Bundle;
use super::hub::{BaseModelLocation, ProgressCallback};
use super::network::{ModelConfig, ModelTask};
use super::registry::{self, DEFAULT_SYSTEM};
use super::training::{StepCallback, TrainingRun};

/// Loads an estimator from a bundle. Implemented by the config type of every system.
pub trait LoadableSystem: Any + Debug + Send + Sync + erased_serde::Serialize {
    /// Checks the config's values, whenever a manifest or a recipe is read.
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// Whether [`LoadContext::second_opinion`] is an input of the estimator.
    fn reads_second_opinion(&self) -> bool {
        false
    }

    fn load(&self, bundle: &Bundle, context: &LoadContext) -> Result<Box<dyn Estimator>>;
}

/// Trains a bundle from a recipe. Implemented by the config type of a system that has recipes.
pub trait TrainableSystem: Debug + Send + Sync {
    /// The names of the sub-models that have their own recipes, in training order.
    fn part_names(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether the recipe may have `[[pretraining]]` corpora.
    fn uses_pretraining(&self) -> bool {
        false
    }

    /// Whether the model predicts only links, so that the recipe may set `dropped`.
    fn is_alignment_only(&self) -> bool {
        false
    }

    /// Whether the trained bundle's thresholds must be fitted before use.
    fn needs_calibration(&self) -> bool {
        true
    }

    fn train(&self, training: &TrainingRun, on_step: StepCallback) -> Result<()>;
}

/// The dependencies for loading a bundle.
#[derive(Clone, Copy)]
pub struct LoadContext<'a> {
    pub base_source: &'a BaseModelLocation,
    pub compute: &'a ComputeContext,
    pub progress: ProgressCallback<'a>,
    /// Another translation of the sources that will be scored.
    pub second_opinion: Option<&'a SecondOpinion>,
}

/// A system's name and its config. It is stored as the config's fields and the key `system`, which
/// selects the config's type from the registry.
#[derive(Clone, Debug)]
pub struct Architecture {
    system: &'static str,
    loadable: Arc<dyn LoadableSystem>,
    trainable: Option<Arc<dyn TrainableSystem>>,
}

impl Architecture {
    pub fn new(system: &'static str, config: impl LoadableSystem + TrainableSystem) -> Self {
        let config = Arc::new(config);
        Self {
            system,
            loadable: config.clone(),
            trainable: Some(config),
        }
    }

    pub(crate) fn without_training(system: &'static str, config: impl LoadableSystem) -> Self {
        Self {
            system,
            loadable: Arc::new(config),
            trainable: None,
        }
    }

    pub(crate) fn system(&self) -> &'static str {
        self.system
    }

    pub(crate) fn as_loadable(&self) -> &dyn LoadableSystem {
        &*self.loadable
    }

    pub fn as_trainable(&self) -> Option<&dyn TrainableSystem> {
        self.trainable.as_deref()
    }

    /// The config, if its type is `C`.
    pub fn downcast_ref<C: LoadableSystem>(&self) -> Option<&C> {
        (self.as_loadable() as &dyn Any).downcast_ref()
    }

    pub fn task(&self) -> ModelTask {
        self.as_one_pass()
            .map_or(ModelTask::Tagging, |config| config.task)
    }

    pub(crate) fn as_one_pass(&self) -> Option<&ModelConfig> {
        self.downcast_ref()
    }

    pub(crate) fn is_alignment_only(&self) -> bool {
        (self.as_trainable()).is_some_and(TrainableSystem::is_alignment_only)
    }

    pub(crate) fn part_names(&self) -> &'static [&'static str] {
        self.as_trainable().map_or(&[], TrainableSystem::part_names)
    }
}

impl PartialEq for Architecture {
    fn eq(&self, other: &Self) -> bool {
        serde_json::to_value(self).ok() == serde_json::to_value(other).ok()
    }
}

impl Serialize for Architecture {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // The config is not converted to a `serde_json::Value`, which would widen each f32.
        #[derive(Serialize)]
        struct Tagged<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            system: Option<&'a str>,
            #[serde(flatten)]
            config: &'a dyn erased_serde::Serialize,
        }
        let tagged = Tagged {
            system: Some(self.system).filter(|&system| system != DEFAULT_SYSTEM),
            config: self.as_loadable(),
        };
        tagged.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Architecture {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut table = serde_json::Map::deserialize(deserializer)?;
        let system = table.shift_remove("system");
        String::deserialize(system.unwrap_or(DEFAULT_SYSTEM.into()))
            .and_then(|system| registry::parse_architecture(&system, table.into()))
            .map_err(D::Error::custom)
    }
}
