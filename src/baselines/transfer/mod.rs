//! Unbabel's predictor-estimator with BERT or XLM-R as the predictor.
//!
//! The base model reads `[CLS] target [SEP] source [SEP]`, and a recurrent estimator reads each
//! side's words, giving all tags and HTER at once.

mod masked_lm;
mod task;

use std::mem;

use anyhow::{Result, ensure};
use burn::prelude::*;
use postedit_models::batching::{WordPooling, create_index_tensor};
use postedit_models::checkpoint::EncoderConfig;
use postedit_models::encoder::Encoder;
use postedit_models::loading::{self, LoadedModel};
use postedit_models::lora::LayerAdapter;
use postedit_models::lora_config::LoraConfig;
use postedit_models::standardizer::Standardizer;
use postedit_models::subword_tokenizer::SubwordTokenizer;
use postedit_models::training::{StepCallback, TrainingRun};
use postedit_models::windows::{self, Window};
use postedit_models::{Bundle, LoadContext, LoadableSystem, TrainableSystem, weights};
use postedit_qe::{Estimator, ModelCard, Scores};
use postedit_text::SentencePair;
use serde::{Deserialize, Serialize};

use crate::recurrent_tagger::{BatchLayout, RecurrentTagger, TagLogits};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TransferConfig {
    pub encoder: LoraConfig,
    pub pooling: SubwordPooling,
    /// Hidden size of each direction of the estimator.
    pub width: usize,
}

/// How a word's subword states are pooled into one vector.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SubwordPooling {
    First,
    Mean,
}

impl LoadableSystem for TransferConfig {
    fn validate(&self) -> Result<()> {
        ensure!(
            (4..=4096).contains(&self.width),
            "width must be from 4 to 4096"
        );
        self.encoder.validate()
    }

    fn load(&self, bundle: &Bundle, context: &LoadContext) -> Result<Box<dyn Estimator>> {
        let base = bundle.fetch_base_files(context)?;
        (context.progress)("loading the model");
        let model = loading::load_model(
            bundle,
            self.encoder.layer_count,
            &base,
            context.compute,
            |encoder_config, device| TransferNetwork::new(self, encoder_config, 0, device),
            |network| mem::take(&mut network.adapters),
        )?;
        Ok(Box::new(TransferEstimator {
            card: bundle.card(),
            config: self.clone(),
            model,
        }))
    }
}

impl TrainableSystem for TransferConfig {
    fn uses_pretraining(&self) -> bool {
        true
    }

    fn train(&self, training: &TrainingRun, on_step: StepCallback) -> Result<()> {
        task::train(self, training, on_step)
    }
}

#[derive(Module, Debug)]
struct TransferNetwork {
    adapters: Vec<LayerAdapter>,
    standardiser: Standardizer,
    estimator: RecurrentTagger,
}

/// The configuration, tokenizer and frozen encoder that the network runs on.
#[derive(Clone, Copy)]
struct Predictor<'a> {
    config: &'a TransferConfig,
    tokenizer: &'a SubwordTokenizer,
    encoder: &'a Encoder,
}

impl TransferNetwork {
    fn new(
        config: &TransferConfig,
        encoder_config: &EncoderConfig,
        seed: u64,
        device: &Device,
    ) -> Self {
        let hidden = encoder_config.hidden_size;
        weights::init_with_seed(seed, device, || Self {
            adapters: config.encoder.create_adapters(encoder_config, device),
            standardiser: Standardizer::identity(hidden, device),
            estimator: RecurrentTagger::new(hidden, hidden, config.width, device),
        })
    }

    fn forward(
        &self,
        predictor: Predictor,
        windows: &[&Window],
    ) -> Result<(TagLogits, BatchLayout)> {
        let [source, target] = (predictor.encode_words(&self.adapters, windows)?)
            .map(|words| self.standardiser.forward(words));
        let sizes = windows.iter().map(|it| (it.source.len(), it.target.len()));
        let layout = BatchLayout::new(sizes, predictor.encoder.device());
        Ok((self.estimator.forward(source, target, &layout), layout))
    }
}

impl Predictor<'_> {
    /// Returns `[source, target]` word vectors, each `[words in the batch, hidden]`.
    fn encode_words(
        self,
        adapters: &[LayerAdapter],
        windows: &[&Window],
    ) -> Result<[Tensor<2>; 2]> {
        let target_first = |window: &&Window| {
            let [source, target] = window.word_tokens();
            self.tokenizer.build_pair_sequence(&target, &source)
        };
        let sequences: Vec<_> = windows.iter().map(target_first).collect();
        let (sequences, device) = (Vec::from_iter(&sequences), self.encoder.device());
        let tokens = (self.config.encoder).encode_tokens(self.encoder, adapters, &sequences)?;
        let units = match self.config.pooling {
            SubwordPooling::Mean => WordPooling::new(&sequences, device).mean(tokens),
            SubwordPooling::First => {
                let sizes = sequences
                    .iter()
                    .flat_map(|it| &it.word_ranges)
                    .map(|unit| unit.len());
                let starts = sizes.scan(0, |next, size| Some(mem::replace(next, *next + size)));
                tokens.select(0, create_index_tensor(starts, device))
            }
        };
        let (mut source, mut target, mut start) = (Vec::new(), Vec::new(), 0);
        for window in windows {
            let (separator, end) = (
                start + 1 + window.target.len(),
                start + window.sequence.word_ranges.len(),
            );
            target.extend(start + 1..separator);
            source.extend(separator + 1..end - 1);
            start = end;
        }
        Ok([source, target].map(|side| units.clone().select(0, create_index_tensor(side, device))))
    }
}

struct TransferEstimator {
    card: ModelCard,
    config: TransferConfig,
    model: LoadedModel<TransferNetwork>,
}

impl Estimator for TransferEstimator {
    fn card(&self) -> &ModelCard {
        &self.card
    }

    fn estimate(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        let LoadedModel {
            tokenizer,
            encoder,
            network,
        } = &self.model;
        let predictor = Predictor {
            config: &self.config,
            tokenizer,
            encoder,
        };
        windows::score_pairs(pairs, tokenizer, encoder, |batch| {
            let (logits, layout) = network.forward(predictor, batch)?;
            Ok(logits.into_scores(&layout))
        })
    }
}
