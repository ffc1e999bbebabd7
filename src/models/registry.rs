//! Maps each value of the key `system` to a config type.
//!
//! The registry is process-wide because serde passes no context, and a config may contain recipes.

use std::sync::{Mutex, PoisonError};

use postedit_qe::EnsembleWeights;
use serde::de::{DeserializeOwned, Error};
use serde_json::{Result, Value, from_value};

use super::architecture::{Architecture, LoadableSystem, TrainableSystem};
use super::network::ModelConfig;

/// The system of a `design` that has no key `system`.
pub const DEFAULT_SYSTEM: &str = "one-pass";
pub const ENSEMBLE_SYSTEM: &str = "ensemble";

const ONE_PASS_ENTRY: RegistryEntry = RegistryEntry::new::<ModelConfig>(DEFAULT_SYSTEM);
const ENSEMBLE_ENTRY: RegistryEntry = RegistryEntry {
    system: ENSEMBLE_SYSTEM,
    parse: |system, config| {
        let weights: EnsembleWeights = from_value(config)?;
        Ok(Architecture::without_training(system, weights))
    },
};

static REGISTERED_ENTRIES: Mutex<Vec<RegistryEntry>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
struct RegistryEntry {
    system: &'static str,
    parse: fn(&'static str, Value) -> Result<Architecture>,
}

impl RegistryEntry {
    const fn new<C>(system: &'static str) -> Self
    where
        C: LoadableSystem + TrainableSystem + DeserializeOwned,
    {
        Self {
            system,
            parse: |system, config| Ok(Architecture::new(system, from_value::<C>(config)?)),
        }
    }
}

/// Makes recipes and manifests that name `system` parse as `C`. The first registration of a name
/// is kept.
pub fn register_system<C>(system: &'static str)
where
    C: LoadableSystem + TrainableSystem + DeserializeOwned,
{
    let mut entries = (REGISTERED_ENTRIES.lock()).unwrap_or_else(PoisonError::into_inner);
    if entries.iter().all(|entry| entry.system != system) {
        entries.push(RegistryEntry::new::<C>(system));
    }
}

fn list_entries() -> Vec<RegistryEntry> {
    let entries = (REGISTERED_ENTRIES.lock()).unwrap_or_else(PoisonError::into_inner);
    [&[ONE_PASS_ENTRY][..], &entries, &[ENSEMBLE_ENTRY]].concat()
}

pub fn parse_architecture(system: &str, config: Value) -> Result<Architecture> {
    let entries = list_entries();
    if let Some(entry) = entries.iter().find(|entry| entry.system == system) {
        return (entry.parse)(entry.system, config);
    }
    let names: Vec<_> = entries.iter().map(|entry| entry.system).collect();
    Err(Error::custom(format!(
        "unknown variant `{system}`, expected one of `{}`",
        names.join("`, `")
    )))
}
