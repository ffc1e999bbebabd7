//! The encoder depth and LoRA hyperparameters of a model.

use anyhow::{Result, ensure};
use burn::prelude::*;
use serde::{Deserialize, Serialize};

use super::batching::WordPooling;
use super::checkpoint::EncoderConfig;
use super::encoder::Encoder;
use super::lora::LayerAdapter;
use super::subword_tokenizer::TokenSequence;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LoraConfig {
    /// The encoder is truncated after this layer.
    #[serde(rename = "layers")]
    pub layer_count: usize,
    /// The number of top layers with a LoRA adapter.
    #[serde(rename = "adapted_layers")]
    pub adapted_layer_count: usize,
    pub rank: usize,
}

impl LoraConfig {
    pub fn validate(self) -> Result<()> {
        ensure!(
            (1..=self.layer_count).contains(&self.adapted_layer_count),
            "adapted_layers must be from 1 to {}, but is {}",
            self.layer_count,
            self.adapted_layer_count
        );
        ensure!(
            (1..=256).contains(&self.rank),
            "rank must be from 1 to 256, but is {}",
            self.rank
        );
        Ok(())
    }

    pub fn create_adapters(
        self,
        encoder_config: &EncoderConfig,
        device: &Device,
    ) -> Vec<LayerAdapter> {
        let adapter = |_| LayerAdapter::new(encoder_config, self.rank, device);
        (0..self.adapted_layer_count).map(adapter).collect()
    }

    /// The top layer's token vectors. `adapters` is empty once they are merged into `encoder`.
    pub fn encode_tokens(
        self,
        encoder: &Encoder,
        adapters: &[LayerAdapter],
        sequences: &[&TokenSequence],
    ) -> Result<Tensor<2>> {
        let mut state = encoder.embed(sequences)?;
        for _ in adapters.len()..self.layer_count {
            encoder.run_next_layer(&mut state, None);
        }
        for adapter in adapters {
            encoder.run_next_layer(&mut state, Some(adapter));
        }
        Ok(state.hidden)
    }

    /// The output of `encode_tokens`, mean-pooled per word: `[words, hidden]`.
    pub fn encode_words(
        self,
        encoder: &Encoder,
        adapters: &[LayerAdapter],
        sequences: &[&TokenSequence],
    ) -> Result<Tensor<2>> {
        let tokens = self.encode_tokens(encoder, adapters, sequences)?;
        Ok(WordPooling::new(sequences, encoder.device()).mean(tokens))
    }
}
