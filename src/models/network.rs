//! The one-pass tagger's configuration, trainable parameters and forward pass.

use std::fmt;

use anyhow::{Result, ensure};
use burn::module::{Initializer, Param};
use burn::prelude::*;
use serde::{Deserialize, Serialize};

use super::checkpoint::EncoderConfig;
use super::encoder::{Encoder, EncoderState};
use super::heads::{HeadLogits, LayerFeatures, PaddedBatch, PredictionHeads};
use super::lora::LayerAdapter;
use super::lora_config::LoraConfig;
use super::standardizer::Standardizer;
use super::surface_features::SURFACE_FEATURE_COUNT;
use super::weights;
use super::windows::Window;

/// What a model predicts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModelTask {
    #[default]
    #[serde(rename = "marks")]
    Tagging,
    #[serde(rename = "wordings")]
    Infilling,
}

impl fmt::Display for ModelTask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Tagging => "marks",
            Self::Infilling => "wordings",
        })
    }
}

/// The hyperparameters of a one-pass model. Layer numbers start at 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelConfig {
    #[serde(default)]
    #[serde(rename = "job")]
    pub task: ModelTask,
    /// The encoder is truncated after this layer.
    #[serde(rename = "layers")]
    pub layer_count: usize,
    /// The number of top layers with a LoRA adapter.
    #[serde(rename = "adapted_layers")]
    pub adapted_layer_count: usize,
    pub rank: usize,
    /// This and the following fields apply only to `ModelTask::Tagging`.
    #[serde(default)]
    pub head_width: usize,
    #[serde(default)]
    pub tag_layers: Vec<usize>,
    #[serde(default)]
    pub link_layers: Vec<usize>,
}

impl ModelConfig {
    pub fn validate(&self) -> Result<()> {
        self.lora_config().validate()?;
        if self.task == ModelTask::Infilling {
            return Ok(());
        }
        ensure!(
            (4..=4096).contains(&self.head_width),
            "head_width must be from 4 to 4096, but is {}",
            self.head_width
        );
        for (name, layers) in [
            ("tag_layers", &self.tag_layers),
            ("link_layers", &self.link_layers),
        ] {
            let are_in_range = layers
                .iter()
                .all(|layer| (1..=self.layer_count).contains(layer));
            ensure!(
                are_in_range && !layers.is_empty(),
                "{name} must list layers from 1 to {}",
                self.layer_count
            );
        }
        Ok(())
    }

    /// The text that the model fingerprint hashes. Changing it invalidates stored scores.
    pub(super) fn format_fingerprint_input(&self) -> String {
        let task_name = match self.task {
            ModelTask::Tagging => "Marks",
            ModelTask::Infilling => "Wordings",
        };
        format!(
            "Design {{ job: {task_name}, layers: {}, adapted_layers: {}, rank: {}, \
             head_width: {}, tag_layers: {:?}, link_layers: {:?} }}",
            self.layer_count,
            self.adapted_layer_count,
            self.rank,
            self.head_width,
            self.tag_layers,
            self.link_layers
        )
    }

    pub(super) fn create_adapters(
        &self,
        encoder_config: &EncoderConfig,
        device: &Device,
    ) -> Vec<LayerAdapter> {
        self.lora_config().create_adapters(encoder_config, device)
    }

    fn lora_config(&self) -> LoraConfig {
        LoraConfig {
            layer_count: self.layer_count,
            adapted_layer_count: self.adapted_layer_count,
            rank: self.rank,
        }
    }

    /// Runs encoder layers `1..=layer_count`. Adds `feature_embeddings` (`[tokens, hidden]`) to the
    /// input of the first LoRA layer. `on_layer_output` receives each layer's number and output.
    pub(super) fn run_encoder_layers(
        &self,
        encoder: &Encoder,
        state: &mut EncoderState,
        adapters: &[LayerAdapter],
        feature_embeddings: Tensor<2>,
        mut on_layer_output: impl FnMut(usize, &Tensor<2>),
    ) {
        let frozen_layer_count = self.layer_count - self.adapted_layer_count;
        for layer_index in 0..self.layer_count {
            if layer_index == frozen_layer_count {
                state.hidden = state.hidden.clone() + feature_embeddings.clone();
            }
            encoder.run_next_layer(
                state,
                layer_index
                    .checked_sub(frozen_layer_count)
                    .and_then(|index| adapters.get(index)),
            );
            on_layer_output(layer_index + 1, &state.hidden);
        }
    }

    fn feature_layers(&self) -> impl Iterator<Item = usize> {
        self.tag_layers.iter().chain(&self.link_layers).copied()
    }
}

#[derive(Module, Debug)]
pub struct TaggerNetwork {
    /// Empty once they are merged into the encoder.
    pub adapters: Vec<LayerAdapter>,
    /// Surface feature embeddings, added to the input of the first LoRA layer.
    cue_vectors: Param<Tensor<2>>,
    /// One for each of the config's `feature_layers`.
    standardisers: Vec<Standardizer>,
    heads: PredictionHeads,
}

impl TaggerNetwork {
    pub fn new(
        config: &ModelConfig,
        encoder_config: &EncoderConfig,
        seed: u64,
        device: &Device,
    ) -> Self {
        let hidden = encoder_config.hidden_size;
        let identity = |_| Standardizer::identity(hidden, device);
        weights::init_with_seed(seed, device, || Self {
            adapters: config.create_adapters(encoder_config, device),
            cue_vectors: Initializer::Zeros.init([SURFACE_FEATURE_COUNT, hidden], device),
            standardisers: config.feature_layers().map(identity).collect(),
            heads: PredictionHeads::new(
                hidden,
                config.head_width,
                config.tag_layers.len(),
                config.link_layers.len(),
                device,
            ),
        })
    }

    /// Estimates each standardizer's mean and variance from the words of `sample`.
    pub fn fit_standardizers(
        mut self,
        config: &ModelConfig,
        encoder: &Encoder,
        sample: &[&Window],
    ) -> Result<Self> {
        let padded_batch = PaddedBatch::new(sample, encoder.device());
        self.standardisers = self
            .valid()
            .extract_layer_features(config, encoder, sample, &padded_batch)?
            .into_iter()
            .map(Standardizer::from_sample)
            .collect();
        Ok(weights::materialize_parameters(self))
    }

    pub fn forward(
        &self,
        config: &ModelConfig,
        encoder: &Encoder,
        windows: &[&Window],
        padded_batch: &PaddedBatch,
    ) -> Result<HeadLogits> {
        let selected = self
            .extract_layer_features(config, encoder, windows, padded_batch)?
            .into_iter()
            .zip(&self.standardisers);
        let mut for_tags: Vec<_> = selected
            .map(|(word_vectors, standardizer)| standardizer.forward(word_vectors))
            .collect();
        let for_links = for_tags.split_off(config.tag_layers.len());
        Ok(self.heads.forward(
            LayerFeatures {
                for_tags,
                for_links,
            },
            padded_batch,
        ))
    }

    /// The word vectors (`[words, hidden]`) of each of the config's `feature_layers`.
    fn extract_layer_features(
        &self,
        config: &ModelConfig,
        encoder: &Encoder,
        windows: &[&Window],
        padded_batch: &PaddedBatch,
    ) -> Result<Vec<Tensor<2>>> {
        let mut state = encoder.embed(
            &windows
                .iter()
                .map(|window| &window.sequence)
                .collect::<Vec<_>>(),
        )?;
        let feature_embeddings = padded_batch
            .pooling
            .broadcast_to_tokens(padded_batch.surface_features.clone())
            .matmul(self.cue_vectors.val());
        let mut word_vectors = Vec::new();
        config.run_encoder_layers(
            encoder,
            &mut state,
            &self.adapters,
            feature_embeddings,
            |layer, hidden| {
                let is_feature_layer = config.feature_layers().any(|selected| selected == layer);
                word_vectors
                    .push(is_feature_layer.then(|| padded_batch.pooling.mean(hidden.clone())));
            },
        );
        Ok(config
            .feature_layers()
            .filter_map(|layer| word_vectors[layer - 1].clone())
            .collect())
    }
}
