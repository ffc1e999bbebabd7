//! A bundle's model card, whose fingerprint keys the stored scores.

use std::collections::BTreeMap;

use anyhow::Result;
use postedit_qe::{ModelCard, SecondOpinion};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};
use sha2::{Digest, Sha256};

use super::{Bundle, compute_sha256};

impl Bundle {
    pub fn card(&self) -> ModelCard {
        let part_cards = self.parts.iter().map(Self::card).collect();
        self.build_card(self.manifest.vocabulary_sha256.as_deref(), part_cards)
    }

    /// As [`Self::card`], but the fingerprint covers `second_opinion` if the model reads it.
    pub fn compute_card(&self, second_opinion: Option<&SecondOpinion>) -> Result<ModelCard> {
        let vocabulary_sha256 = match second_opinion.filter(|_| self.reads_second_opinion()) {
            Some(second_opinion) => {
                let mut fields: BTreeMap<String, Box<RawValue>> = self.vocabulary()?;
                fields.insert("second_opinion".to_owned(), to_raw_value(second_opinion)?);
                Some(compute_sha256(&serde_json::to_vec(&fields)?))
            }
            None => self.manifest.vocabulary_sha256.clone(),
        };
        let part_cards = (self.parts.iter())
            .map(|part| part.compute_card(second_opinion))
            .collect::<Result<_>>()?;
        Ok(self.build_card(vocabulary_sha256.as_deref(), part_cards))
    }

    /// Whether this bundle or one of its parts reads a second opinion.
    pub fn requires_second_opinion(&self) -> bool {
        self.reads_second_opinion() || self.parts.iter().any(Self::requires_second_opinion)
    }

    fn reads_second_opinion(&self) -> bool {
        let system = self.manifest.architecture.as_loadable();
        system.reads_second_opinion()
    }

    fn build_card(&self, vocabulary_sha256: Option<&str>, part_cards: Vec<ModelCard>) -> ModelCard {
        let manifest = &self.manifest;
        let base = (manifest.base.as_ref()).map_or("", |base| &base.sha256.weights);
        let design = match manifest.architecture.as_one_pass() {
            Some(design) => {
                let vocabulary = vocabulary_sha256.unwrap_or_default();
                format!("{}{vocabulary}", design.format_fingerprint_input())
            }
            None => {
                let parts = part_cards
                    .iter()
                    .map(|card| &card.fingerprint)
                    .collect::<Vec<_>>();
                json!([manifest.architecture, vocabulary_sha256, parts]).to_string()
            }
        };
        // Includes the package version, since tokenization and decoding may change with it.
        let identity = format!(
            "{} {base} {design} {}",
            manifest.weights_sha256,
            env!("CARGO_PKG_VERSION")
        );
        ModelCard {
            name: self.name.clone(),
            fingerprint: hex::encode(&Sha256::digest(identity)[..8]),
            calibration: manifest.calibration.clone(),
            decode_config: manifest.get_decode_config(),
        }
    }
}
