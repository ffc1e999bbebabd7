//! The tagger, the aligner, the gap linker and the HTER head, all on one pass of the encoder.

mod aligner;
mod grid;
mod output;

use std::array;

use burn::module::{Initializer, Param};
use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::activation::{gelu, log_softmax, sigmoid, softmax};

use self::aligner::AlignmentHead;
pub use self::grid::PaddedBatch;
pub use self::output::{HeadLogits, TaggerOutput};
use super::attention::MASKED_LOGIT;
use super::surface_features::SURFACE_FEATURE_COUNT;

const TAGGER_OUTPUT_COUNT: usize = TaggerOutput::ALL.len();
/// The maximum and the sum of a word's link probabilities.
const LINK_FEATURE_COUNT: usize = 2;
/// Initial logit biases: most words are OK, and nearly all gaps.
const WORD_PRIOR: f32 = -1.5;
const GAP_PRIOR: f32 = -3.5;
const DELETION_PRIOR: f32 = -3.0;
const NO_GAP_PRIOR: f32 = 6.0;

#[derive(Module, Debug)]
pub struct PredictionHeads {
    layer_mix: Param<Tensor<1>>,
    word: Linear,
    aligner: AlignmentHead,
    source: Mlp,
    target: Mlp,
    gap: Mlp,
    gap_query: Linear,
    gap_key: Linear,
    no_gap: Linear,
    hter: Mlp,
    /// For source words, target words and gaps.
    major: [Linear; 3],
    needless: Mlp,
}

#[derive(Module, Debug)]
struct Mlp {
    hidden: Linear,
    output: Linear,
}

impl Mlp {
    fn new(inputs: usize, width: usize, outputs: usize, device: &Device) -> Self {
        Self {
            hidden: LinearConfig::new(inputs, width).init(device),
            output: LinearConfig::new(width, outputs).init(device),
        }
    }

    fn forward_hidden(&self, inputs: Vec<Tensor<3>>) -> Tensor<3> {
        gelu(self.hidden.forward(Tensor::cat(inputs, 2)))
    }
}

/// Standardized word vectors (`[words, hidden]`) from `tag_layers` and `link_layers`.
pub struct LayerFeatures {
    pub for_tags: Vec<Tensor<2>>,
    pub for_links: Vec<Tensor<2>>,
}

impl PredictionHeads {
    pub fn new(
        hidden: usize,
        width: usize,
        tag_layer_count: usize,
        link_layer_count: usize,
        device: &Device,
    ) -> Self {
        let linear = |inputs, outputs| LinearConfig::new(inputs, outputs).init(device);
        let tagger = || {
            Mlp::new(
                2 * width + SURFACE_FEATURE_COUNT + LINK_FEATURE_COUNT,
                width,
                TAGGER_OUTPUT_COUNT,
                device,
            )
        };
        Self {
            layer_mix: Initializer::Zeros.init([tag_layer_count], device),
            word: linear(hidden, width),
            aligner: AlignmentHead::new(link_layer_count, hidden, device),
            source: tagger(),
            target: tagger(),
            gap: Mlp::new(2 * width + 1, width, TAGGER_OUTPUT_COUNT, device),
            gap_query: linear(width, width / 4),
            gap_key: linear(width, width / 4),
            no_gap: linear(width, 1),
            hter: Mlp::new(3 * width, width / 2, 1, device),
            major: [(); 3].map(|()| linear(width, 1)),
            needless: Mlp::new(2 * width, width / 4, 1, device),
        }
    }

    pub fn forward(&self, layer_features: LayerFeatures, padded_batch: &PaddedBatch) -> HeadLogits {
        let words = gelu(self.word.forward(self.mix_layers(layer_features.for_tags)));
        let (source_words, target_words) = (
            padded_batch.gather_source(&words),
            padded_batch.gather_target(&words),
        );
        let maps = self.aligner.forward(layer_features.for_links, padded_batch);

        // The tagger also reads each word's aligned words. Links are detached, so that only
        // alignment labels train them.
        let links = sigmoid(maps.links.clone().detach()) * padded_batch.link_mask();
        let build_tagger_inputs =
            |own: &Tensor<3>, surface_features: Tensor<3>, links: Tensor<3>, others: &Tensor<3>| {
                let total = links.clone().sum_dim(2);
                let aligned_mean = links.clone().matmul(others.clone()) / (total.clone() + 0.2);
                vec![
                    own.clone(),
                    aligned_mean,
                    surface_features,
                    links.max_dim(2),
                    total.clamp_max(3.0),
                ]
            };
        let unaligned = (1.0f32 - links.clone().max_dim(2)) * padded_batch.source_mask.clone();
        let source = self.source.forward_hidden(build_tagger_inputs(
            &source_words,
            padded_batch.gather_source(&padded_batch.surface_features),
            links.clone(),
            &target_words,
        ));
        let target = self.target.forward_hidden(build_tagger_inputs(
            &target_words,
            padded_batch.gather_target(&padded_batch.surface_features),
            links.transpose(),
            &source_words,
        ));

        let gap_logits =
            maps.gaps + (1.0f32 - padded_batch.gap_mask.clone().transpose()) * MASKED_LOGIT;
        // The expected number of unaligned source words in each gap.
        let unaligned_mass = softmax(gap_logits.clone().detach(), 2)
            .transpose()
            .matmul(unaligned);
        let deletion_features = self
            .needless
            .forward_hidden(vec![target.clone(), target_words.clone()]);
        let gaps = self.gap.forward_hidden(vec![
            padded_batch.gather_previous_target(&words),
            target_words,
            unaligned_mass,
        ]);

        let affinity = self
            .gap_query
            .forward(source.clone())
            .matmul(self.gap_key.forward(gaps.clone()).transpose());
        let no_gap = self.no_gap.forward(source.clone()) + NO_GAP_PRIOR;

        let mean = |words: &Tensor<3>, mask: &Tensor<3>| {
            (words.clone() * mask.clone()).sum_dim(1) / mask.clone().sum_dim(1)
        };
        let sentence = vec![
            padded_batch.gather_cls(&words),
            mean(&source, &padded_batch.source_mask),
            mean(&target, &padded_batch.target_mask),
        ];
        let sides = [&source, &target, &gaps];
        HeadLogits {
            major: array::from_fn(|side| self.major[side].forward(sides[side].clone())),
            deletion: self.needless.output.forward(deletion_features) + DELETION_PRIOR,
            source: self.source.output.forward(source) + WORD_PRIOR,
            target: self.target.output.forward(target) + WORD_PRIOR,
            gaps: self.gap.output.forward(gaps) + GAP_PRIOR,
            links: maps.links,
            gap_links: log_softmax(Tensor::cat(vec![affinity + gap_logits, no_gap], 2), 2),
            hter: self.hter.output.forward(self.hter.forward_hidden(sentence)) + WORD_PRIOR,
        }
    }

    fn mix_layers(&self, layers: Vec<Tensor<2>>) -> Tensor<2> {
        let weights = softmax(self.layer_mix.val(), 0);
        let weighted = layers
            .into_iter()
            .enumerate()
            .map(|(index, layer)| layer * weights.clone().narrow(0, index, 1).unsqueeze());
        weighted
            .reduce(|sum, layer| sum + layer)
            .expect("tag_layers is validated to be non-empty")
    }
}
