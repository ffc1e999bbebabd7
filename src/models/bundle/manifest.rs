//! The schema of a bundle's `manifest.json`.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use postedit_qe::Calibration;
use postedit_qe::decode::DecodeConfig;
use serde::{Deserialize, Serialize};

use crate::architecture::Architecture;
use crate::hub::BaseModel;

/// The version that is written. Version 1 is a subset: a one-pass bundle without a vocabulary.
pub const FORMAT_VERSION: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<BaseModel>,
    #[serde(rename = "design")]
    pub architecture: Architecture,
    pub weights_sha256: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vocabulary_sha256: Option<String>,
    /// Names of the subdirectories that hold nested bundles.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decode: Option<DecodeConfig>,
    pub calibration: Calibration,
    /// Metrics on the dev data at calibration.
    pub scores: BTreeMap<String, f64>,
    /// The training runs that produced the weights, in order.
    pub stages: Vec<TrainingStage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainingStage {
    pub recipe: serde_json::Value,
    /// The SHA-256 of each corpus as it was read.
    #[serde(rename = "data")]
    pub corpus_hashes: BTreeMap<String, String>,
}

impl Manifest {
    pub(super) fn get_decode_config(&self) -> DecodeConfig {
        let for_one_pass = || {
            self.architecture
                .as_one_pass()
                .map(|_| DecodeConfig::for_one_pass())
        };
        self.decode.or_else(for_one_pass).unwrap_or_default()
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        let Versioned { format_version } = serde_json::from_slice(bytes)?;
        ensure!(
            (1..=FORMAT_VERSION).contains(&format_version),
            "the model has format version {format_version}, and this postedit reads up to version {FORMAT_VERSION}: upgrade postedit"
        );
        let mut manifest: Self = serde_json::from_slice(bytes)?;
        manifest.format_version = FORMAT_VERSION;
        manifest.architecture.as_loadable().validate()?;
        manifest.validate_part_names()?;
        Ok(manifest)
    }

    /// Each name must be a distinct subdirectory name, also on a case-insensitive file system.
    pub(super) fn validate_part_names(&self) -> Result<()> {
        for (index, name) in self.parts.iter().enumerate() {
            ensure!(
                !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', ':']),
                "{name:?} cannot be the name of a part"
            );
            let is_same = |other: &String| other.to_lowercase() == name.to_lowercase();
            ensure!(
                !self.parts[..index].iter().any(is_same),
                "two parts are named {name}"
            );
        }
        Ok(())
    }
}
