//! Continued masked language model pre-training on in-domain sentence pairs.

use std::sync::Arc;

use anyhow::{Result, ensure};
use burn::prelude::*;
use postedit_models::batching::create_index_tensor;
use postedit_models::infilling::{DominantScript, MaskedLmHead, ScriptVocabulary};
use postedit_models::lora::LayerAdapter;
use postedit_models::subword_tokenizer::TokenSequence;
use postedit_models::training::Backbone;
use postedit_text::SentencePair;
use rand::prelude::*;

use super::Predictor;

/// BERT's rates: subwords selected for prediction and, of those, masked or randomly replaced.
const SELECTION_PROBABILITY: f64 = 0.15;
const MASK_PROBABILITY: f64 = 0.8;
const RANDOM_TOKEN_PROBABILITY: f64 = 0.1;

pub struct MaskedLmDataset {
    vocabularies: MaskedLmHead,
    examples: Vec<MaskedExample>,
}

/// A sentence pair, target first, with its prediction targets.
struct MaskedExample {
    sequence: TokenSequence,
    masked_tokens: Vec<MaskedToken>,
}

struct MaskedToken {
    token_index: usize,
    /// Index of the original subword in `vocabulary`, which covers its sentence's script.
    label: usize,
    vocabulary: Arc<ScriptVocabulary>,
}

impl MaskedLmDataset {
    /// Skips pairs longer than the encoder's window.
    pub fn new(
        pairs: &[SentencePair],
        layers: usize,
        backbone: &Backbone,
        rng: &mut impl Rng,
    ) -> Result<Self> {
        let Backbone {
            files,
            tokenizer,
            encoder,
        } = backbone;
        let layer_count = encoder.encoder_config().num_hidden_layers;
        ensure!(
            layers == layer_count,
            "pre-training needs all {layer_count} layers, since the masked-word head reads the top one"
        );
        let (vocabularies, mask) = (
            MaskedLmHead::for_training(files, encoder)?,
            tokenizer.mask_id()?,
        );
        let mut examples = Vec::new();
        for SentencePair { source, target } in pairs {
            let TokenSequence {
                mut ids,
                second_segment_start: second_start,
                word_ranges: units,
            } = tokenizer.build_pair_sequence(
                &tokenizer.encode_words(target.words())?,
                &tokenizer.encode_words(source.words())?,
            );
            let mut masked_tokens = Vec::new();
            for (sentence, first) in [(target, 1), (source, target.len() + 2)] {
                let Some(script) = DominantScript::detect(sentence.text()) else {
                    continue;
                };
                let vocabulary = vocabularies.get_or_load_vocabulary(script, tokenizer)?;
                for token in units[first..first + sentence.len()]
                    .iter()
                    .cloned()
                    .flatten()
                {
                    let label = vocabulary.ids.binary_search(&ids[token]).ok();
                    let Some(label) = label.filter(|_| rng.random_bool(SELECTION_PROBABILITY))
                    else {
                        continue;
                    };
                    ids[token] = match rng.random::<f64>() {
                        draw if draw < MASK_PROBABILITY => mask,
                        draw if draw < MASK_PROBABILITY + RANDOM_TOKEN_PROBABILITY => {
                            *vocabulary.ids.choose(rng).unwrap_or(&mask)
                        }
                        _ => ids[token],
                    };
                    masked_tokens.push(MaskedToken {
                        token_index: token,
                        label,
                        vocabulary: vocabulary.clone(),
                    });
                }
            }
            if !masked_tokens.is_empty()
                && ids.len() <= encoder.encoder_config().max_sequence_length()
            {
                examples.push(MaskedExample {
                    sequence: TokenSequence {
                        ids,
                        second_segment_start: second_start,
                        word_ranges: units,
                    },
                    masked_tokens,
                });
            }
        }
        Ok(Self {
            vocabularies,
            examples,
        })
    }

    pub fn lengths(&self) -> impl ExactSizeIterator<Item = usize> {
        self.examples
            .iter()
            .map(|example| example.sequence.ids.len())
    }

    /// The mean negative log-likelihood of the masked tokens in `batch`.
    pub fn compute_loss(
        &self,
        predictor: Predictor,
        adapters: &[LayerAdapter],
        batch: &[usize],
    ) -> Result<Tensor<1>> {
        let (mut sequences, mut masked_tokens, mut start) = (Vec::new(), Vec::new(), 0);
        for example in batch.iter().map(|&index| &self.examples[index]) {
            masked_tokens.extend(
                example
                    .masked_tokens
                    .iter()
                    .map(|masked_token| (start + masked_token.token_index, masked_token)),
            );
            sequences.push(&example.sequence);
            start += example.sequence.ids.len();
        }
        let (encoder, device) = (predictor.encoder, predictor.encoder.device());
        let tokens = predictor
            .config
            .encoder
            .encode_tokens(encoder, adapters, &sequences)?;
        masked_tokens.sort_by_key(|(_, masked_token)| masked_token.vocabulary.ids.len());
        let gather_label_log_probabilities = |masked_tokens: &[(usize, &MaskedToken)]| {
            let positions =
                create_index_tensor(masked_tokens.iter().map(|(token, _)| *token), device);
            let labels = create_index_tensor(
                masked_tokens
                    .iter()
                    .map(|(_, masked_token)| masked_token.label),
                device,
            );
            let features = self
                .vocabularies
                .transform(tokens.clone().select(0, positions));
            let log_probabilities = masked_tokens[0]
                .1
                .vocabulary
                .compute_log_probabilities(features);
            log_probabilities.gather(1, labels.unsqueeze_dim(1))
        };
        let scripts =
            masked_tokens.chunk_by(|(_, a), (_, b)| Arc::ptr_eq(&a.vocabulary, &b.vocabulary));
        Ok(-Tensor::cat(scripts.map(gather_label_log_probabilities).collect(), 0).mean())
    }
}
