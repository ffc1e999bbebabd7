//! The predictor's RNN and Transformer encoders of a sentence, conditioned on its translation.

use burn::nn::attention::{MhaInput, MultiHeadAttention, MultiHeadAttentionConfig};
use burn::nn::transformer::{
    TransformerDecoder, TransformerDecoderConfig, TransformerDecoderInput, TransformerEncoder,
    TransformerEncoderConfig, TransformerEncoderInput,
};
use burn::nn::{Linear, LinearConfig, generate_sinusoids};
use burn::prelude::*;
use postedit_models::batching::{create_float_tensor, create_index_tensor};

use super::PredictorArchitecture;
use super::packed_sentences::PackedSentences;
use crate::recurrent::BiLstm;

/// Maximum timescale of the sinusoidal positional encoding.
const MAX_TIMESCALE: usize = 1000;

#[derive(Module, Debug)]
#[allow(clippy::large_enum_variant, reason = "a network has only two")]
pub enum ContextEncoder {
    Rnn(Rnn),
    Transformer(Transformer),
}

#[derive(Module, Debug)]
pub struct Rnn {
    other: BiLstm,
    /// Its two directions are independent, so they are the paper's two LSTMs.
    own: BiLstm,
    query: Linear,
    attention: MultiHeadAttention,
}

#[derive(Module, Debug)]
pub struct Transformer {
    other: TransformerEncoder,
    forwards: TransformerDecoder,
    backwards: TransformerDecoder,
}

impl ContextEncoder {
    pub(super) fn new(architecture: PredictorArchitecture, width: usize, device: &Device) -> Self {
        let PredictorArchitecture::Transformer { layers, heads } = architecture else {
            return Self::Rnn(Rnn {
                other: BiLstm::new(width, width / 2, device),
                own: BiLstm::new(width, width, device),
                query: LinearConfig::new(2 * width, width).init(device),
                attention: MultiHeadAttentionConfig::new(width, 1)
                    .with_dropout(0.0)
                    .init(device),
            });
        };
        let encoder =
            TransformerEncoderConfig::new(width, 2 * width, heads, layers).with_dropout(0.0);
        let decoder =
            TransformerDecoderConfig::new(width, 2 * width, heads, layers).with_dropout(0.0);
        Self::Transformer(Transformer {
            other: encoder.init(device),
            forwards: decoder.init(device),
            backwards: decoder.init(device),
        })
    }

    /// The context size as a multiple of the embedding size.
    pub fn context_width_factor(&self) -> usize {
        match self {
            Self::Rnn(_) => 3,
            Self::Transformer(_) => 2,
        }
    }

    /// Returns, for each row of `own`, a context that excludes its token, and the forward and
    /// backward states that include it.
    pub fn encode(&self, own: &PackedSentences, other: &PackedSentences) -> (Tensor<2>, Tensor<2>) {
        match self {
            Self::Rnn(rnn) => rnn.encode(own, other),
            Self::Transformer(transformer) => {
                let states = transformer.compute_states(own, other);
                (gather_neighbor_states(states.clone()), states)
            }
        }
    }
}

/// For row `i`, concatenates the forward state of `i - 1` and the backward state of `i + 1`.
fn gather_neighbor_states(states: Tensor<2>) -> Tensor<2> {
    let [rows, width] = states.dims();
    let halves =
        (0..rows).flat_map(|row| [2 * row.saturating_sub(1), 2 * (row + 1).min(rows - 1) + 1]);
    let halves = create_index_tensor(halves, &states.device());
    states
        .reshape([2 * rows, width / 2])
        .select(0, halves)
        .reshape([rows, width])
}

impl Rnn {
    fn encode(&self, own: &PackedSentences, other: &PackedSentences) -> (Tensor<2>, Tensor<2>) {
        let memory = other.pad(self.other.forward(other.embeddings.clone(), &other.steps));
        let states = self.own.forward(own.embeddings.clone(), &own.steps);
        let neighbor_states = gather_neighbor_states(states.clone());
        let queries = own.pad(self.query.forward(neighbor_states.clone()));
        let input =
            MhaInput::new(queries, memory.clone(), memory).mask_pad(other.is_padding.clone());
        let attended = own.unpad(self.attention.forward(input).context);
        (Tensor::cat(vec![neighbor_states, attended], 1), states)
    }
}

impl Transformer {
    fn compute_states(&self, own: &PackedSentences, other: &PackedSentences) -> Tensor<2> {
        let input = TransformerEncoderInput::new(add_positional_encoding(other));
        let memory = self.other.forward(input.mask_pad(other.is_padding.clone()));
        let (padded, length) = (add_positional_encoding(own), own.is_padding.dims()[1]);
        let decode = |decoder: &TransformerDecoder, is_masked: fn(usize, usize) -> bool| {
            let mask = (0..length * length)
                .map(|index| f32::from(is_masked(index / length, index % length)));
            let mask = create_float_tensor(
                mask.collect(),
                [1, length, length],
                &own.is_padding.device(),
            );
            let input = TransformerDecoderInput::new(padded.clone(), memory.clone())
                .target_mask_attn(mask.greater_elem(0.5))
                .target_mask_pad(own.is_padding.clone())
                .memory_mask_pad(other.is_padding.clone());
            own.unpad(decoder.forward(input))
        };
        let forwards = decode(&self.forwards, |from, to| to > from);
        let backwards = decode(&self.backwards, |from, to| to < from);
        Tensor::cat(vec![forwards, backwards], 1)
    }
}

fn add_positional_encoding(packed: &PackedSentences) -> Tensor<3> {
    let padded = packed.pad(packed.embeddings.clone());
    let [_, length, width] = padded.dims();
    let positions = generate_sinusoids(length, width, MAX_TIMESCALE, &padded.device());
    padded + positions.unsqueeze()
}

#[cfg(test)]
mod tests {
    use postedit_text::Sentence;

    use super::*;
    use crate::kepler::baseline::TokenizedSentences;
    use crate::kepler::vocabulary::{WordEmbeddings, WordVocabulary};
    use postedit_models::batching::to_vec;
    use postedit_models::{ComputeContext, DeviceChoice, Precision, weights};

    #[test]
    fn context_depends_on_every_word_except_its_own() {
        let compute = ComputeContext::new(DeviceChoice::Cpu, Precision::F32).unwrap();
        let vocabulary = WordVocabulary::from_sentences([].into_iter(), 0);
        let transformer = PredictorArchitecture::Transformer {
            layers: 2,
            heads: 2,
        };
        for device in [compute.device(), &compute.device().clone().autodiff()] {
            for architecture in [PredictorArchitecture::Rnn, transformer] {
                let encoder = weights::init_with_seed(1, device, || {
                    ContextEncoder::new(architecture, 8, device)
                });
                let vectors = weights::init_with_seed(2, device, || {
                    WordEmbeddings::new(&vocabulary, 8, device)
                });
                let packed = |text: &str| {
                    let actual = vec![vocabulary.encode(&Sentence::from_words(text.split(' ')))];
                    PackedSentences::new(
                        &TokenizedSentences {
                            input: actual.clone(),
                            original: actual,
                        },
                        &vectors,
                        compute.device(),
                    )
                };
                let context =
                    |own: PackedSentences| own.select_words(encoder.encode(&own, &packed("x y")).0);
                let change = context(packed("a b c")) - context(packed("a Q c"));
                let is_changed = to_vec(change.abs().sum_dim(1))
                    .into_iter()
                    .map(|by| by > 1e-6);
                assert!(is_changed.eq([true, false, true]), "{architecture:?}");
            }
        }
    }
}
