//! The tagger: `[CLS] source [SEP] MT [SEP]`, and a linear layer with a sigmoid for each side.

use std::mem;
use std::slice;

use anyhow::Result;
use burn::module::Initializer;
use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::activation::{log_sigmoid, sigmoid};
use postedit_models::batching::{create_float_tensor, create_index_tensor, to_vec};
use postedit_models::checkpoint::EncoderConfig;
use postedit_models::encoder::Encoder;
use postedit_models::loading::{self, LoadedModel};
use postedit_models::lora::LayerAdapter;
use postedit_models::lora_config::LoraConfig;
use postedit_models::training::{StepCallback, TrainingRun, TrainingTask};
use postedit_models::windows::{self, Window};
use postedit_models::{Bundle, LoadContext, LoadableSystem, TrainableSystem, weights};
use postedit_qe::{BinaryTags, ErrorProbabilities, Estimator, Scores};
use postedit_text::SentencePair;
use serde::{Deserialize, Serialize};

use super::estimator::PipelineEstimator;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TaggerConfig {
    pub encoder: LoraConfig,
}

impl LoadableSystem for TaggerConfig {
    fn validate(&self) -> Result<()> {
        self.encoder.validate()
    }

    fn load(&self, bundle: &Bundle, context: &LoadContext) -> Result<Box<dyn Estimator>> {
        PipelineEstimator::load(bundle, slice::from_ref(bundle), context)
    }
}

impl TrainableSystem for TaggerConfig {
    fn train(&self, training: &TrainingRun, on_step: StepCallback) -> Result<()> {
        let (dataset, trainer) = (training.build_dataset()?, training.create_trainer()?);
        let backbone =
            trainer.load_backbone(self.encoder.layer_count, self.encoder.adapted_layer_count)?;
        let (examples, max_window_tokens) = (
            dataset.examples.iter(),
            backbone.encoder.encoder_config().max_sequence_length(),
        );
        let single_window_examples = training.select_single_window_examples(
            examples.map(|it| &it.example),
            &backbone.tokenizer,
            max_window_tokens,
        )?;
        let task = TaggingTask {
            tuning: self.encoder,
            encoder: &backbone.encoder,
            examples: single_window_examples
                .into_iter()
                .map(|(it, window)| (window, &it.tags))
                .collect::<Vec<_>>(),
        };
        trainer.run(&dataset.hashes, &task, on_step)
    }
}

#[derive(Module, Debug)]
struct TaggerNetwork {
    adapters: Vec<LayerAdapter>,
    source: Linear,
    target: Linear,
}

impl TaggerNetwork {
    fn new(tuning: LoraConfig, encoder_config: &EncoderConfig, seed: u64, device: &Device) -> Self {
        let side = LinearConfig::new(encoder_config.hidden_size, 1);
        let side = side.with_initializer(Initializer::Zeros);
        weights::init_with_seed(seed, device, || Self {
            adapters: tuning.create_adapters(encoder_config, device),
            source: side.init(device),
            target: side.init(device),
        })
    }

    /// For each window, the logits of its source words and then of its target words.
    fn forward(
        &self,
        tuning: LoraConfig,
        encoder: &Encoder,
        windows: &[&Window],
    ) -> Result<Tensor<1>> {
        let sequences: Vec<_> = windows.iter().map(|window| &window.sequence).collect();
        let units = tuning.encode_words(encoder, &self.adapters, &sequences)?;
        let count = units.dims()[0];
        let sides = [&self.source, &self.target].map(|side| side.forward(units.clone()));
        let (mut logit_indices, mut start) = (Vec::new(), 0);
        for window in windows {
            logit_indices.extend(window.source_word_indices().map(|unit| start + unit));
            logit_indices.extend(
                window
                    .target_word_indices()
                    .map(|unit| count + start + unit),
            );
            start += window.sequence.word_ranges.len();
        }
        let logits = Tensor::cat(sides.into(), 0).reshape([2 * count]);
        Ok(logits.select(0, create_index_tensor(logit_indices, encoder.device())))
    }
}

pub struct LoadedTagger {
    tuning: LoraConfig,
    model: LoadedModel<TaggerNetwork>,
}

impl LoadedTagger {
    pub fn load(config: &TaggerConfig, bundle: &Bundle, context: &LoadContext) -> Result<Self> {
        let (tuning, base) = (config.encoder, bundle.fetch_base_files(context)?);
        (context.progress)("loading the tagger");
        let model = loading::load_model(
            bundle,
            tuning.layer_count,
            &base,
            context.compute,
            |encoder_config, device| TaggerNetwork::new(tuning, encoder_config, 0, device),
            |network| mem::take(&mut network.adapters),
        )?;
        Ok(Self { tuning, model })
    }

    pub fn predict_tags(&self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        let LoadedModel {
            tokenizer,
            encoder,
            network,
        } = &self.model;
        windows::score_pairs(pairs, tokenizer, encoder, |batch| {
            let logits = network.forward(self.tuning, encoder, batch)?;
            let mut probabilities = to_vec(sigmoid(logits)).into_iter();
            Ok(batch
                .iter()
                .map(|it| build_scores(it, &mut probabilities))
                .collect())
        })
    }
}

/// The paper has no sentence score, so HTER is approximated by the mean target `P(BAD)`.
fn build_scores(window: &Window, probabilities: &mut impl Iterator<Item = f32>) -> Scores {
    let probabilities = ErrorProbabilities {
        source: probabilities.by_ref().take(window.source.len()).collect(),
        target: probabilities.take(window.target.len()).collect(),
        gaps: vec![0.0; window.target.len() + 1],
    };
    let hter = probabilities.target.iter().sum::<f32>() / probabilities.target.len() as f32;
    Scores::without_links(probabilities, hter)
}

struct TaggingTask<'a> {
    tuning: LoraConfig,
    encoder: &'a Encoder,
    examples: Vec<(Window, &'a BinaryTags)>,
}

impl TrainingTask for TaggingTask<'_> {
    type Network = TaggerNetwork;

    fn sequence_lengths(&self) -> Vec<usize> {
        let windows = self.examples.iter().map(|(window, _)| window);
        windows.map(|window| window.sequence.ids.len()).collect()
    }

    fn create_network(&self, seed: u64, device: &Device) -> TaggerNetwork {
        TaggerNetwork::new(self.tuning, self.encoder.encoder_config(), seed, device)
    }

    /// For each pair, the mean binary cross-entropy of its words.
    fn compute_loss(&self, network: &TaggerNetwork, batch: &[usize]) -> Result<Tensor<1>> {
        let (mut windows, mut signs, mut loss_weights) = (Vec::new(), Vec::new(), Vec::new());
        for (window, tags) in batch.iter().map(|&index| &self.examples[index]) {
            let (words, count) = (tags.source.iter().chain(&tags.target), signs.len());
            signs.extend(words.map(|&is_bad| if is_bad { 1.0 } else { -1.0 }));
            let normalizer = ((signs.len() - count) * batch.len()) as f32;
            loss_weights.resize(signs.len(), normalizer.recip());
            windows.push(window);
        }
        let logits = network.forward(self.tuning, self.encoder, &windows)?;
        let [signs, loss_weights] = [signs, loss_weights]
            .map(|values| create_float_tensor(values, logits.dims(), self.encoder.device()));
        Ok(-(log_sigmoid(logits * signs) * loss_weights).sum())
    }
}
