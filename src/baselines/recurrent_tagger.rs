//! The estimator half of a predictor-estimator: maps word vectors to tags and HTER.

use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::IndexingUpdateOp;
use burn::tensor::activation::{log_sigmoid, sigmoid};
use postedit_datasets::Example;
use postedit_models::batching::{create_float_tensor, create_index_tensor, to_vec};
use postedit_qe::{ErrorProbabilities, Scores};

use crate::recurrent::{BiLstm, PackedSequences};

/// Initial logit biases: few words are BAD, and fewer gaps.
const WORD_PRIOR: f32 = -2.0;
const GAP_PRIOR: f32 = -4.0;
/// The weight of a segment's HTER loss, per target word.
const HTER_WEIGHT: f32 = 0.5;

/// Word indices of a batch whose segments are concatenated on each side. No side is empty.
pub struct BatchLayout {
    /// The source and target word counts of each segment.
    sizes: Vec<(usize, usize)>,
    pub source: PackedSequences,
    pub target: PackedSequences,
    /// The target word indices before and after each gap. The total word count is the padding
    /// index.
    gap_neighbor_indices: Tensor<1, Int>,
    segment_indices: Tensor<1, Int>,
    word_counts: Tensor<2>,
}

impl BatchLayout {
    pub fn new(sizes: impl IntoIterator<Item = (usize, usize)>, device: &Device) -> Self {
        let sizes: Vec<_> = sizes.into_iter().collect();
        let (sources, targets): (Vec<_>, Vec<_>) = sizes.iter().copied().unzip();
        let padding = targets.iter().sum();
        let (mut gap_neighbor_indices, mut segment_indices) = (Vec::new(), Vec::new());
        for (segment, &count) in targets.iter().enumerate() {
            let words = segment_indices.len()..segment_indices.len() + count;
            gap_neighbor_indices.push(padding);
            gap_neighbor_indices.extend(words.flat_map(|word| [word, word]).chain([padding]));
            segment_indices.extend(std::iter::repeat_n(segment, count));
        }
        let counts = targets.iter().map(|&count| count as f32).collect();
        Self {
            source: PackedSequences::new(&sources, device),
            target: PackedSequences::new(&targets, device),
            gap_neighbor_indices: create_index_tensor(gap_neighbor_indices, device),
            segment_indices: create_index_tensor(segment_indices, device),
            word_counts: create_float_tensor(counts, [sizes.len(), 1], device),
            sizes,
        }
    }

    /// For each gap, the concatenated rows of its two neighbors: `[gaps, 2 * width]`.
    fn gather_gap_features(&self, target: Tensor<2>) -> Tensor<2> {
        let width = target.dims()[1];
        let padding = Tensor::zeros([1, width], &target.device());
        Tensor::cat(vec![target, padding], 0)
            .select(0, self.gap_neighbor_indices.clone())
            .reshape([self.gap_neighbor_indices.dims()[0] / 2, 2 * width])
    }

    /// For each segment, the mean of its target words' rows.
    fn mean_pool(&self, target: Tensor<2>) -> Tensor<2> {
        let sums = Tensor::zeros([self.sizes.len(), target.dims()[1]], &target.device());
        sums.select_assign(
            0,
            self.segment_indices.clone(),
            target,
            IndexingUpdateOp::Add,
        ) / self.word_counts.clone()
    }
}

/// The output layer of every network that predicts tags without alignment.
#[derive(Module, Debug)]
pub struct TaggingHead {
    source: Linear,
    target: Linear,
    gaps: Linear,
    hter: Linear,
}

impl TaggingHead {
    pub fn new(width: usize, device: &Device) -> Self {
        let output = |inputs| LinearConfig::new(inputs, 1).init(device);
        Self {
            source: output(width),
            target: output(width),
            gaps: output(2 * width),
            hter: output(width),
        }
    }

    pub fn forward(&self, source: Tensor<2>, target: Tensor<2>, layout: &BatchLayout) -> TagLogits {
        TagLogits {
            source: self.source.forward(source) + WORD_PRIOR,
            gaps: self
                .gaps
                .forward(layout.gather_gap_features(target.clone()))
                + GAP_PRIOR,
            hter: self.hter.forward(layout.mean_pool(target.clone())) + WORD_PRIOR,
            target: self.target.forward(target) + WORD_PRIOR,
        }
    }
}

/// One BiLSTM for each side, followed by the output layer.
#[derive(Module, Debug)]
pub struct RecurrentTagger {
    source: BiLstm,
    target: BiLstm,
    outputs: TaggingHead,
}

impl RecurrentTagger {
    pub fn new(source_inputs: usize, target_inputs: usize, width: usize, device: &Device) -> Self {
        Self {
            source: BiLstm::new(source_inputs, width, device),
            target: BiLstm::new(target_inputs, width, device),
            outputs: TaggingHead::new(2 * width, device),
        }
    }

    pub fn forward(&self, source: Tensor<2>, target: Tensor<2>, layout: &BatchLayout) -> TagLogits {
        let source = self.source.forward(source, &layout.source);
        let target = self.target.forward(target, &layout.target);
        self.outputs.forward(source, target, layout)
    }
}

/// Each is `[rows, 1]`, with segments concatenated.
pub struct TagLogits {
    source: Tensor<2>,
    target: Tensor<2>,
    gaps: Tensor<2>,
    hter: Tensor<2>,
}

impl TagLogits {
    fn concatenate(self) -> Tensor<2> {
        Tensor::cat(vec![self.source, self.target, self.gaps, self.hter], 0)
    }

    /// The binary cross-entropy of all four tasks, divided by the batch's target word count.
    pub fn compute_loss(self, examples: &[&Example]) -> Tensor<1> {
        let words = self.target.dims()[0];
        let tags = (0..3).flat_map(|side| {
            let side_tags = examples
                .iter()
                .map(move |example| example.tags.as_slices()[side]);
            side_tags.flatten().map(|&bad| (f32::from(bad), 1.0))
        });
        let hter_labels = examples.iter().map(|example| {
            let weight = HTER_WEIGHT * example.pair.target.len() as f32;
            (example.hter).map_or((0.0, 0.0), |hter| (hter.min(1.0), weight))
        });
        let (labels, weights): (Vec<f32>, Vec<f32>) = tags.chain(hter_labels).unzip();
        let logits = self.concatenate();
        let [labels, weights] = [labels, weights]
            .map(|values| create_float_tensor(values, logits.dims(), &logits.device()));
        ((logits.clone() * (1.0f32 - labels) - log_sigmoid(logits)) * weights).sum() / words as f32
    }

    pub fn into_scores(self, layout: &BatchLayout) -> Vec<Scores> {
        let [mut source, mut target, mut gaps, hter] =
            [self.source, self.target, self.gaps, self.hter]
                .map(|logits| to_vec(sigmoid(logits)).into_iter());
        let scores = |(&(sources, targets), hter): (&(usize, usize), f32)| {
            let probabilities = ErrorProbabilities {
                source: source.by_ref().take(sources).collect(),
                target: target.by_ref().take(targets).collect(),
                gaps: gaps.by_ref().take(targets + 1).collect(),
            };
            Scores::without_links(probabilities, hter)
        };
        layout.sizes.iter().zip(hter).map(scores).collect()
    }
}
