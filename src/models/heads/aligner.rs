//! The alignment head: two small convolutions over similarity maps predict extended word alignment.

use burn::module::{Initializer, Param};
use burn::nn::PaddingConfig2d;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::prelude::*;
use burn::tensor::activation::{relu, softmax};

use super::grid::{PaddedBatch, SURFACE_MAP_COUNT};
use crate::attention::MASKED_LOGIT;

const CHANNELS: usize = 32;
/// Scales cosine similarities into the logits of the row and column softmaxes.
const LOGIT_SCALE: f32 = 20.0;
/// Cosine similarity, its row softmax and its column softmax.
const MAPS_PER_LAYER: usize = 3;
/// The log-odds of a link before any training.
const LINK_PRIOR: f32 = -4.0;

#[derive(Module, Debug)]
pub struct AlignmentHead {
    /// The log scale of each feature of each layer.
    log_scales: Vec<Param<Tensor<2>>>,
    first: Conv2d,
    second: Conv2d,
    /// The weight of the row and column softmaxes' sum, a skip connection that predicts links from
    /// the first training step.
    agreement: Param<Tensor<3>>,
}

/// Logits, `[windows, rows, columns]`.
pub struct AlignmentLogits {
    pub links: Tensor<3>,
    /// The gap for each source word, inferred from its neighbors' links.
    pub gaps: Tensor<3>,
}

impl AlignmentHead {
    pub fn new(layers: usize, hidden: usize, device: &Device) -> Self {
        let convolution = |channels| {
            Conv2dConfig::new(channels, [3, 3])
                .with_padding(PaddingConfig2d::Same)
                .init(device)
        };
        Self {
            log_scales: (0..layers)
                .map(|_| Initializer::Zeros.init([1, hidden], device))
                .collect(),
            first: convolution([layers * MAPS_PER_LAYER + SURFACE_MAP_COUNT, CHANNELS]),
            second: convolution([CHANNELS, 2]),
            agreement: Initializer::Ones.init([1, 1, 1], device),
        }
    }

    /// Each of `layers` holds standardized word vectors: `[words, hidden]`.
    pub fn forward(&self, layers: Vec<Tensor<2>>, padded_batch: &PaddedBatch) -> AlignmentLogits {
        let link_mask = padded_batch.link_mask();
        let bias = (1.0f32 - link_mask.clone()) * MASKED_LOGIT;
        let (mut maps, mut agreements) = (Vec::new(), Vec::new());
        for (word_vectors, log_scale) in layers.into_iter().zip(&self.log_scales) {
            let word_vectors = word_vectors * log_scale.val().exp();
            let word_vectors =
                word_vectors.clone() / (word_vectors.square().sum_dim(1) + 1e-6).sqrt();
            let cosines = padded_batch
                .gather_source(&word_vectors)
                .matmul(padded_batch.gather_target(&word_vectors).transpose());
            let logits = cosines.clone() * LOGIT_SCALE + bias.clone();
            let (by_row, by_column) = (softmax(logits.clone(), 2), softmax(logits, 1));
            agreements.push(by_row.clone() + by_column.clone());
            maps.extend([cosines * 2.0, by_row * 2.0, by_column * 2.0]);
        }
        let agreement = Tensor::stack::<4>(agreements, 1)
            .mean_dim(1)
            .squeeze_dim::<3>(1);
        let maps = Tensor::cat(
            vec![
                Tensor::stack::<4>(maps, 1),
                padded_batch.surface_maps.clone(),
            ],
            1,
        );
        // Padding is zeroed before each convolution, so that batched and single windows agree.
        let features = relu(self.first.forward(maps * link_mask.unsqueeze_dim(1)));
        let output = self
            .second
            .forward(features * padded_batch.gap_link_mask().unsqueeze_dim(1))
            * 4.0;
        let channel = |index| output.clone().narrow(1, index, 1).squeeze_dim::<3>(1);
        AlignmentLogits {
            links: channel(0) + (1.0f32 - agreement * self.agreement.val()) * LINK_PRIOR,
            gaps: channel(1),
        }
    }
}
