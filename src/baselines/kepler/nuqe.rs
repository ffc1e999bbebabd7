//! NuQE: windows of words and of the source words linked to them, through feed-forward layers and
//! GRUs. It learns target tags, gaps, source tags and HTER together.

use anyhow::{Result, ensure};
use burn::module::Initializer;
use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::IndexingUpdateOp;
use burn::tensor::activation::relu;
use postedit_models::batching::create_index_tensor;
use serde::{Deserialize, Serialize};

use super::baseline::{
    BaselineConfig, BaselineModule, BaselineVocabularies, Batch, EmbeddingConfig,
};
use super::vocabulary::{Token, WordEmbeddings};
use crate::recurrent::{BiGru, PackedSequences};
use crate::recurrent_tagger::{TagLogits, TaggingHead};

/// A word and one neighbor on each side.
const CONTEXT_WINDOW_SIZE: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NuqeConfig {
    words: EmbeddingConfig,
    /// Hidden size of the first layers. Later layers have 1/2, 1/4 and 1/8 of it.
    width: usize,
}

impl BaselineConfig for NuqeConfig {
    type Network = NuqeNetwork;
    const REQUIRES_ALIGNMENT: bool = true;

    fn validate_sizes(&self) -> Result<()> {
        let fits = (16..=4096).contains(&self.width) && self.width.is_multiple_of(8);
        ensure!(fits, "width must be a multiple of 8, from 16 to 4096");
        Ok(())
    }

    fn embedding_config(&self) -> &EmbeddingConfig {
        &self.words
    }

    fn init_network(&self, words: &BaselineVocabularies, device: &Device) -> NuqeNetwork {
        let window = CONTEXT_WINDOW_SIZE * self.words.width;
        let [whole, half, quarter, eighth] = [1, 2, 4, 8].map(|part| self.width / part);
        let dense = |widths: &[usize]| FeedForward::new(widths, device);
        let stage = |widths: &[usize], states| Stage {
            dense: dense(widths),
            gru: BiGru::new(widths[widths.len() - 1], states, device),
        };
        NuqeNetwork {
            source_vectors: WordEmbeddings::new(&words.source, self.words.width, device),
            target_vectors: WordEmbeddings::new(&words.target, self.words.width, device),
            target_stages: vec![
                stage(&[2 * window, whole, whole], half),
                stage(&[whole, half, half], quarter),
            ],
            target_top: dense(&[half, quarter, eighth]),
            source_projection: dense(&[window, eighth]),
            source_stage: stage(&[eighth, whole], half),
            source_top: dense(&[whole, quarter, eighth]),
            outputs: TaggingHead::new(eighth, device),
        }
    }
}

#[derive(Module, Debug)]
struct FeedForward {
    layers: Vec<Linear>,
}

impl FeedForward {
    fn new(widths: &[usize], device: &Device) -> Self {
        let for_relu = Initializer::KaimingUniform {
            gain: std::f64::consts::SQRT_2,
            fan_out_only: false,
        };
        let layer = |pair: &[usize]| {
            LinearConfig::new(pair[0], pair[1])
                .with_initializer(for_relu.clone())
                .init(device)
        };
        Self {
            layers: widths.windows(2).map(layer).collect(),
        }
    }

    fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        self.layers
            .iter()
            .fold(rows, |rows, layer| relu(layer.forward(rows)))
    }
}

#[derive(Module, Debug)]
struct Stage {
    dense: FeedForward,
    gru: BiGru,
}

impl Stage {
    fn forward(&self, rows: Tensor<2>, steps: &PackedSequences) -> Tensor<2> {
        self.gru.forward(self.dense.forward(rows), steps)
    }
}

#[derive(Module, Debug)]
pub struct NuqeNetwork {
    source_vectors: WordEmbeddings,
    target_vectors: WordEmbeddings,
    target_stages: Vec<Stage>,
    target_top: FeedForward,
    source_projection: FeedForward,
    source_stage: Stage,
    source_top: FeedForward,
    outputs: TaggingHead,
}

/// Concatenates each word's embedding with its neighbors': `[words, 3 * width]`.
fn embed_windows(embeddings: &WordEmbeddings, sentences: &[Vec<Token>]) -> Tensor<2> {
    let mut tokens = Vec::new();
    for sentence in sentences {
        let padded = [&[Token::BOUNDARY], &sentence[..], &[Token::BOUNDARY]].concat();
        tokens.extend(padded.windows(CONTEXT_WINDOW_SIZE).flatten());
    }
    let rows = embeddings.embed(&tokens);
    let width = rows.dims()[1];
    rows.reshape([
        tokens.len() / CONTEXT_WINDOW_SIZE,
        CONTEXT_WINDOW_SIZE * width,
    ])
}

impl BaselineModule for NuqeNetwork {
    fn compute_logits(&self, batch: &Batch) -> TagLogits {
        let source = embed_windows(&self.source_vectors, &batch.source.input);
        let target = embed_windows(&self.target_vectors, &batch.target.input);
        // An unaligned word indexes a zero row appended after the last source word.
        let ([null_index, window], device) = (source.dims(), source.device());
        let (mut aligned_indices, mut first) = (Vec::new(), 0);
        for pair in batch.pairs {
            let best_matches = batch
                .lexicon
                .find_best_matches(pair)
                .target_matches
                .into_iter();
            aligned_indices
                .extend(best_matches.map(|link| link.map_or(null_index, |link| first + link.word)));
            first += pair.source.len();
        }
        let aligned_indices = create_index_tensor(aligned_indices, batch.device);

        let source_with_null =
            Tensor::cat(vec![source.clone(), Tensor::zeros([1, window], &device)], 0);
        let target = Tensor::cat(
            vec![target, source_with_null.select(0, aligned_indices.clone())],
            1,
        );
        let stages = self.target_stages.iter();
        let target = stages.fold(target, |rows, stage| {
            stage.forward(rows, &batch.layout.target)
        });
        let target = self.target_top.forward(target);

        let sums = Tensor::<2>::zeros([null_index + 1, target.dims()[1]], &device).select_assign(
            0,
            aligned_indices,
            target.clone(),
            IndexingUpdateOp::Add,
        );
        let source = self.source_projection.forward(source) + sums.narrow(0, 0, null_index);
        let source = self.source_stage.forward(source, &batch.layout.source);
        self.outputs
            .forward(self.source_top.forward(source), target, &batch.layout)
    }
}
