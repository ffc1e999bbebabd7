//! A span model's trainable part: LoRA adapters, and a head that scores each position as a start
//! and as an end.

use burn::module::{Initializer, Param};
use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use burn::tensor::module::conv2d;
use burn::tensor::ops::ConvOptions;
use postedit_models::batching::{create_float_tensor, create_index_tensor};
use postedit_models::checkpoint::EncoderConfig;
use postedit_models::encoder::Encoder;
use postedit_models::lora::LayerAdapter;
use postedit_models::lora_config::LoraConfig;
use postedit_models::weights;

use super::query::SpanQuery;
use super::{AnswerKind, SpanModelConfig};

/// Scales cosine similarities to logits.
const LOGIT_SCALE: f32 = 15.0;
/// Cosine assigned to the pair of sentence starts, and to the pair of sentence ends.
const BOUNDARY_SIMILARITY: f32 = 0.5;
/// Size of the learned query and key projections, for each of start and end.
const PROJECTION_SIZE: usize = 16;
/// Scales down the linear layers' logits, so that they do not dominate the cosine terms.
const LINEAR_LOGIT_SCALE: f32 = 0.25;

#[derive(Module, Debug)]
pub struct SpanNetwork {
    pub adapters: Vec<LayerAdapter>,
    /// Start and end logits, as in BERT's SQuAD head.
    edges: Linear,
    similarity: Option<SimilarityHead>,
}

/// Scores positions by their similarity to the word. A pre-trained encoder already aligns by
/// cosine, so training starts from a usable model; a linear head needs far more queries.
#[derive(Module, Debug)]
struct SimilarityHead {
    /// Log of each feature's weight in the cosine, `[1, hidden]`.
    log_scale: Param<Tensor<2>>,
    /// 3x3 convolution kernels over the cosine matrix, one for the start and one for the end.
    around: Param<Tensor<4>>,
    /// The "no answer" logit is `no_answer[0] + no_answer[1] * max cosine`, plus the output of
    /// `silent`. `asking` and `offering` are the query and key projections.
    no_answer: Param<Tensor<2>>,
    silent: Linear,
    asking: Linear,
    offering: Linear,
}

/// Hidden states of one query: `[words, hidden]` and `[positions, hidden]`.
struct QueryStates {
    marked_states: Tensor<2>,
    position_states: Tensor<2>,
}

impl SpanNetwork {
    pub fn new(
        config: &SpanModelConfig,
        answer: AnswerKind,
        encoder_config: &EncoderConfig,
        seed: u64,
        device: &Device,
    ) -> Self {
        let hidden = encoder_config.hidden_size;
        weights::init_with_seed(seed, device, || Self {
            adapters: config.encoder.create_adapters(encoder_config, device),
            edges: create_zero_linear(hidden, 2, device),
            similarity: (config.similarity).then(|| SimilarityHead::new(answer, hidden, device)),
        })
    }

    /// For each query, start and end log-probabilities `[2, words, positions]`, for every word of
    /// the marked sentence. Inference uses only the marked word's row.
    pub fn forward(
        &self,
        tuning: LoraConfig,
        encoder: &Encoder,
        queries: &[&SpanQuery],
    ) -> anyhow::Result<Vec<Tensor<3>>> {
        let sequences: Vec<_> = queries.iter().map(|query| &query.sequence).collect();
        let sizes = sequences.iter().map(|sequence| sequence.word_ranges.len());
        let units = tuning.encode_words(encoder, &self.adapters, &sequences)?;
        let device = encoder.device();
        let answer = |(query, units): (&&SpanQuery, Tensor<2>)| {
            let vectors = QueryStates {
                marked_states: units.clone().select(
                    0,
                    create_index_tensor(query.marked_sentence_units(), device),
                ),
                position_states: units
                    .select(0, create_index_tensor(query.position_units(), device)),
            };
            let boundary_logits = self.edges.forward(vectors.position_states.clone());
            let boundary_logits = boundary_logits.transpose().unsqueeze_dim::<3>(1);
            let logits = match &self.similarity {
                Some(similarity) => {
                    similarity.forward(vectors, device) + boundary_logits * LINEAR_LOGIT_SCALE
                }
                None => boundary_logits.repeat_dim(1, query.word_count),
            };
            log_softmax(logits, 2)
        };
        let units = units.split_with_sizes(sizes.collect(), 0);
        Ok(queries.iter().zip(units).map(answer).collect())
    }
}

fn create_zero_linear(inputs: usize, outputs: usize, device: &Device) -> Linear {
    let config = LinearConfig::new(inputs, outputs);
    config.with_initializer(Initializer::Zeros).init(device)
}

impl SimilarityHead {
    fn new(answer: AnswerKind, hidden: usize, device: &Device) -> Self {
        // Kernel rows are the word offsets -1, 0 and 1; columns are the position offsets.
        let (kernel, no_answer) = match answer {
            // A word aligns with the most similar word, unless every cosine is low.
            AnswerKind::Words => ([[[0., 0., 0.], [0., 1., 0.], [0., 0., 0.]]; 2], [0.2, 0.0]),
            // A word with no similar word belongs between its neighbors' most similar words.
            AnswerKind::Gap => (
                [
                    [[0., 0.3, 0.], [0., 0., 0.], [0., 0., 0.3]],
                    [[0.3, 0., 0.], [0., 0., 0.], [0., 0.3, 0.]],
                ],
                [0.2, 0.6],
            ),
        };
        let kernel = kernel.as_flattened().as_flattened().to_vec();
        Self {
            log_scale: Initializer::Zeros.init([1, hidden], device),
            around: Param::from_tensor(create_float_tensor(kernel, [2, 1, 3, 3], device)),
            no_answer: Param::from_tensor(create_float_tensor(no_answer.into(), [2, 1], device)),
            silent: create_zero_linear(hidden, 1, device),
            asking: create_zero_linear(hidden, 2 * PROJECTION_SIZE, device),
            offering: LinearConfig::new(hidden, 2 * PROJECTION_SIZE).init(device),
        }
    }

    fn forward(
        &self,
        QueryStates {
            marked_states,
            position_states,
        }: QueryStates,
        device: &Device,
    ) -> Tensor<3> {
        let (words, position_count) = (marked_states.dims()[0], position_states.dims()[0]);
        let others =
            self.center_and_normalize(position_states.clone().narrow(0, 2, position_count - 3));
        let cosines = self
            .center_and_normalize(marked_states.clone())
            .matmul(others.transpose());

        let mut padding = vec![0.0; (words + 2) * (position_count - 1)];
        padding[0] = BOUNDARY_SIMILARITY;
        padding[(words + 2) * (position_count - 1) - 1] = BOUNDARY_SIMILARITY;
        let padding = create_float_tensor(padding, [words + 2, position_count - 1], device);
        let padded_cosines =
            padding.slice_assign([1..words + 1, 1..position_count - 2], cosines.clone());
        let conv_options = ConvOptions::new([1, 1], [0, 1], [1, 1], 1);
        let local_similarity = conv2d(
            padded_cosines.unsqueeze(),
            self.around.val(),
            None,
            conv_options,
        );

        let best = cosines.max_dim(1);
        let no_answer = Tensor::cat(vec![best.ones_like(), best], 1).matmul(self.no_answer.val())
            * LOGIT_SCALE
            + self.silent.forward(marked_states.clone()) * LINEAR_LOGIT_SCALE;
        let cosine_logits = [
            no_answer.unsqueeze::<3>().repeat_dim(0, 2),
            local_similarity.squeeze_dim::<3>(0) * LOGIT_SCALE,
        ];
        let split_start_end = |rows: Tensor<2>| {
            let shape = [rows.dims()[0], 2, PROJECTION_SIZE];
            rows.reshape(shape).swap_dims(0, 1)
        };
        let keys = split_start_end(self.offering.forward(position_states)).transpose();
        Tensor::cat(cosine_logits.into(), 2)
            + split_start_end(self.asking.forward(marked_states)).matmul(keys) * LINEAR_LOGIT_SCALE
    }

    /// Subtracts the sentence mean, which mostly encodes the language, and L2-normalizes. The mean
    /// divides by `words + 1`, so that a one-word sentence keeps a non-zero vector.
    fn center_and_normalize(&self, words: Tensor<2>) -> Tensor<2> {
        let mean = words.clone().sum_dim(0) / (words.dims()[0] + 1) as f32;
        let words = (words - mean) * self.log_scale.val().exp();
        words.clone() / (words.square().sum_dim(1) + 1e-6).sqrt()
    }
}
