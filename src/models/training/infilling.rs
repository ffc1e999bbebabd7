//! The training task for span infilling.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::log_sigmoid;
use postedit_datasets::wets::LabeledInfillRequest;

use super::dataset::{InfillingExample, TrainingDataset};
use super::trainer::TrainingTask;
use crate::attention::Attention;
use crate::batching::{create_float_tensor, create_index_tensor};
use crate::encoder::Encoder;
use crate::hub::CheckpointFiles;
use crate::infilling::{
    DominantScript, InfillingNetwork, Lexicons, MAX_GENERATED_SUBWORDS, MaskedLmHead, Prompt,
    ScriptVocabulary,
};
use crate::network::ModelConfig;
use crate::subword_tokenizer::SubwordTokenizer;

/// The loss weight of an extra span. It is easier than the main span, which the MT engine got
/// wrong.
const EXTRA_SPAN_WEIGHT: f32 = 0.5;

struct EncodedExample {
    /// Includes every answer's tokens, for teacher forcing.
    prompt: Prompt,
    /// One for each subword of an answer, and one for its end.
    queries: Vec<PredictionTarget>,
    vocabulary: Arc<ScriptVocabulary>,
}

#[derive(Clone, Copy)]
struct PredictionTarget {
    token_index: usize,
    /// An index into the vocabulary, or `None` for the end of the answer.
    label: Option<usize>,
    weight: f32,
}

impl EncodedExample {
    /// Returns `false`, adding nothing, if `ids` is too long or has a subword outside the
    /// vocabulary.
    fn add_answer(&mut self, mut token_index: usize, ids: &[u32], weight: f32) -> bool {
        let labels = ids
            .iter()
            .map(|id| self.vocabulary.ids.binary_search(id).ok());
        let labels = labels.collect::<Vec<_>>();
        if ids.len() > MAX_GENERATED_SUBWORDS || labels.contains(&None) {
            return false;
        }
        for (&id, label) in ids.iter().zip(labels) {
            self.queries.push(PredictionTarget {
                token_index,
                label,
                weight,
            });
            token_index = self.prompt.append_generated(token_index, id);
        }
        let label = None;
        self.queries.push(PredictionTarget {
            token_index,
            label,
            weight,
        });
        true
    }
}

pub struct InfillingTask<'a> {
    config: &'a ModelConfig,
    encoder: &'a Encoder,
    examples: Vec<EncodedExample>,
    lm_head: MaskedLmHead,
    lexicons: &'a Lexicons,
}

impl<'a> InfillingTask<'a> {
    /// Skips answers that the model cannot generate.
    pub fn new(
        dataset: &'a TrainingDataset,
        config: &'a ModelConfig,
        base: &CheckpointFiles<PathBuf>,
        tokenizer: &SubwordTokenizer,
        encoder: &'a Encoder,
    ) -> Result<Self> {
        let (lm_head, mut examples) = (MaskedLmHead::for_training(base, encoder)?, Vec::new());
        for InfillingExample { item, extra_spans } in &dataset.infilling_examples {
            let LabeledInfillRequest {
                request,
                expected: answer,
            } = item;
            let Some(script) = DominantScript::detect(request.pair.target.text()) else {
                continue;
            };
            let mut example = EncodedExample {
                prompt: Prompt::new(request, extra_spans, tokenizer)?,
                queries: Vec::new(),

                vocabulary: lm_head.get_or_load_vocabulary(script, tokenizer)?,
            };
            let ids = tokenizer.encode_words(answer.words())?.concat();
            if example.add_answer(example.prompt.first_query, &ids, 1.0) {
                for masked_span in example.prompt.extra_spans.clone() {
                    example.add_answer(
                        masked_span.first_query,
                        &masked_span.ids,
                        EXTRA_SPAN_WEIGHT,
                    );
                }
                examples.push(example);
            }
        }
        Ok(Self {
            config,
            encoder,
            examples,
            lm_head,
            lexicons: &dataset.lexicons,
        })
    }
}

impl TrainingTask for InfillingTask<'_> {
    type Network = InfillingNetwork;

    fn sequence_lengths(&self) -> Vec<usize> {
        self.examples
            .iter()
            .map(|example| example.prompt.tokens.len())
            .collect()
    }

    fn create_network(&self, seed: u64, device: &Device) -> InfillingNetwork {
        InfillingNetwork::new(self.config, self.encoder.encoder_config(), seed, device)
    }

    fn vocabulary(&self) -> Option<serde_json::Value> {
        (!self.lexicons.is_empty()).then(|| serde_json::json!(self.lexicons))
    }

    /// The weighted mean negative log-likelihood over all queries.
    fn compute_loss(&self, network: &InfillingNetwork, batch: &[usize]) -> Result<Tensor<1>> {
        let (config, encoder) = (self.config, self.encoder);
        let device = encoder.device();
        let mut batch: Vec<&EncodedExample> =
            batch.iter().map(|&index| &self.examples[index]).collect();
        batch.sort_by_key(|example| example.vocabulary.ids.len());
        let lengths: Vec<usize> = batch
            .iter()
            .map(|example| example.prompt.tokens.len())
            .collect();
        let can_attend = |sequence: usize, query_index, key_index| {
            batch[sequence].prompt.can_attend(query_index, key_index)
        };
        let attention = Attention::with_mask(
            &lengths,
            encoder.encoder_config().num_attention_heads,
            can_attend,
            device,
        );
        let tokens = batch.iter().flat_map(|example| &example.prompt.tokens);
        let hidden = network.encode(config, encoder, tokens, attention)?.hidden;

        let (mut sum, mut total, mut start) = (Tensor::<1>::zeros([1], device), 0.0, 0);
        for group in batch.chunk_by(|a, b| Arc::ptr_eq(&a.vocabulary, &b.vocabulary)) {
            let (mut rows, mut queries) = (Vec::new(), Vec::<PredictionTarget>::new());
            for example in group {
                rows.extend(
                    example
                        .queries
                        .iter()
                        .map(|query| start + query.token_index),
                );
                queries.extend(&example.queries);
                start += example.prompt.tokens.len();
            }
            let shape = [queries.len(), 1];
            let column = |get_value: fn(&PredictionTarget) -> f32| {
                create_float_tensor(queries.iter().map(get_value).collect(), shape, device)
            };
            let features = self
                .lm_head
                .transform(hidden.clone().select(0, create_index_tensor(rows, device)));
            let continues = column(|query| query.label.is_some().into());
            let labels = queries.iter().map(|query| query.label.unwrap_or(0));
            let log_likelihoods = group[0]
                .vocabulary
                .compute_log_probabilities(features.clone())
                .gather(1, create_index_tensor(labels, device).reshape(shape));
            let ends = log_sigmoid(
                network.compute_end_logits(features) * (1.0f32 - continues.clone() * 2.0),
            );
            sum = sum - ((log_likelihoods * continues + ends) * column(|query| query.weight)).sum();
            total += queries.iter().map(|query| query.weight).sum::<f32>();
        }
        Ok(sum / total)
    }
}
