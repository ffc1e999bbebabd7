//! The one-pass tagger's loss: each head's targets and weights, by the origin of the example.

use burn::prelude::*;
use burn::tensor::activation::log_sigmoid;
use postedit_datasets::{Example, ExampleSource};
use postedit_qe::BinaryTags;

use super::dataset::{LogitAdjustment, TrainingExample};
use crate::batching::create_float_tensor;
use crate::heads::{HeadLogits, PaddedBatch, TaggerOutput};

const LINK_WEIGHT: f32 = 0.3;
const GAP_LINK_WEIGHT: f32 = 0.3;
const HTER_WEIGHT: f32 = 0.5;
const DELETION_WEIGHT: f32 = 0.5;
/// The logit bias for preferential edits: post-editors change more words than are errors.
const PREFERENTIAL_EDIT_BIAS: f32 = 0.7;
/// The weight of a second post-editor's tags in the soft label, since post-editors disagree.
const SECOND_ANNOTATOR_WEIGHT: f32 = 0.25;

/// Labels and loss weights. Unset elements have weight 0.
struct LossTargets {
    shape: [usize; 3],
    values: Vec<f32>,
    weights: Vec<f32>,
    adjustments: Vec<LogitAdjustment>,
}

impl LossTargets {
    fn zeros_like(logits: &Tensor<3>) -> Self {
        let count = logits.shape().num_elements();
        Self {
            shape: logits.dims(),
            values: vec![0.0; count],
            weights: vec![0.0; count],
            adjustments: vec![LogitAdjustment::IDENTITY; count],
        }
    }

    fn set(&mut self, position: [usize; 3], value: f32, weight: f32) {
        self.set_adjusted(position, value, weight, LogitAdjustment::IDENTITY);
    }

    fn set_adjusted(
        &mut self,
        [window, line, item]: [usize; 3],
        value: f32,
        weight: f32,
        adjustment: LogitAdjustment,
    ) {
        let offset = (window * self.shape[1] + line) * self.shape[2] + item;
        (
            self.values[offset],
            self.weights[offset],
            self.adjustments[offset],
        ) = (value, weight, adjustment);
    }

    fn binary_cross_entropy(self, logits: Tensor<3>) -> Tensor<1> {
        let (scale, bias) = self.adjustments.iter().map(|h| (h.scale, h.bias)).unzip();
        let [values, weights, scale, bias] = [self.values, self.weights, scale, bias]
            .map(|values_flat| create_float_tensor(values_flat, self.shape, &logits.device()));
        let logits = logits * scale + bias;
        ((logits.clone() * (1.0f32 - values) - log_sigmoid(logits)) * weights).sum()
    }

    fn cross_entropy(self, log_probabilities: Tensor<3>) -> Tensor<1> {
        let weights = create_float_tensor(self.weights, self.shape, &log_probabilities.device());
        (log_probabilities * weights).sum().neg()
    }
}

/// The labels and loss weight that one example provides for one tagger output.
struct Supervision<'a> {
    tags: &'a BinaryTags,
    /// Equal to `tags` if there is no second annotation.
    other_tags: &'a BinaryTags,
    weight: f32,
    adjustment: LogitAdjustment,
}

fn select_supervision(
    sample: &TrainingExample,
    tagger_output: TaggerOutput,
) -> Option<Supervision<'_>> {
    let tags = &sample.example.tags;
    let plain = |tags, weight| Supervision {
        tags,
        other_tags: tags,
        weight,
        adjustment: LogitAdjustment::IDENTITY,
    };
    let from_post_edit = |weight, extra_bias| Supervision {
        tags,
        other_tags: sample.second_annotation.as_ref().unwrap_or(tags),
        weight,
        adjustment: LogitAdjustment {
            bias: sample.logit_adjustment.bias + extra_bias,
            ..sample.logit_adjustment
        },
    };
    Some(match (tagger_output, sample.example.origin) {
        (TaggerOutput::SecondAnnotator, _) => plain(sample.second_annotation.as_ref()?, 0.5),
        (TaggerOutput::Thorough, ExampleSource::PostEdit) => from_post_edit(1.0, 0.0),
        (TaggerOutput::Focused, ExampleSource::PostEdit) => {
            from_post_edit(0.3, PREFERENTIAL_EDIT_BIAS)
        }
        (TaggerOutput::Focused, _) | (_, ExampleSource::Annotated) => plain(tags, 1.0),
        // Synthetic examples have far fewer edits than real ones.
        (TaggerOutput::Thorough, ExampleSource::Clean | ExampleSource::Synthetic) => {
            plain(tags, 0.15)
        }
        // MQM raters leave unmarked much that a post-editor would change.
        (TaggerOutput::Thorough, ExampleSource::Mqm) => return None,
    })
}

fn set_tags(
    targets: &mut [LossTargets; 3],
    batch_index: usize,
    sample: &TrainingExample,
    tagger_output: TaggerOutput,
) {
    let Some(Supervision {
        tags,
        other_tags,
        weight,
        adjustment,
    }) = select_supervision(sample, tagger_output)
    else {
        return;
    };
    // MQM annotates omissions only in the source and other errors only in the target, so an OK tag
    // on the other side is uninformative.
    let is_unlabeled = |other_side: &[bool]| {
        sample.example.origin == ExampleSource::Mqm && other_side.contains(&true)
    };
    let is_unlabeled = [
        is_unlabeled(&tags.target),
        false,
        is_unlabeled(&tags.source),
    ];
    for (side, targets) in targets.iter_mut().enumerate() {
        let label_pairs = tags.as_slices()[side]
            .iter()
            .zip(other_tags.as_slices()[side]);
        for (index, (&bad, &other)) in label_pairs.enumerate() {
            if bad || !is_unlabeled[side] {
                let value = (1.0 - SECOND_ANNOTATOR_WEIGHT) * f32::from(bad)
                    + SECOND_ANNOTATOR_WEIGHT * f32::from(other);
                targets.set_adjusted(
                    [batch_index, index, tagger_output as usize],
                    value,
                    weight,
                    adjustment,
                );
            }
        }
    }
}

/// Only BAD tags have a severity label. Injected errors all change the meaning, and count as major.
fn set_severities(targets: &mut [LossTargets; 3], batch_index: usize, example: &Example) {
    let Some(major) = &example.major else { return };
    let weight = if example.origin == ExampleSource::Synthetic {
        0.15
    } else {
        0.5
    };
    for ((targets, bad), major) in targets
        .iter_mut()
        .zip(example.tags.as_slices())
        .zip(major.as_slices())
    {
        for index in (0..bad.len()).filter(|&index| bad[index]) {
            targets.set([batch_index, index, 0], major[index].into(), weight);
        }
    }
}

/// The sum of all heads' losses, divided by the batch's target word count.
pub fn compute_tagging_loss(
    output: HeadLogits,
    padded_batch: &PaddedBatch,
    samples: &[&TrainingExample],
) -> Tensor<1> {
    let tag_logits = [output.source, output.target, output.gaps];
    let mut tags = tag_logits.each_ref().map(LossTargets::zeros_like);
    let [mut links, mut gap_links, mut deletion, mut hter] = [
        &output.links,
        &output.gap_links,
        &output.deletion,
        &output.hter,
    ]
    .map(LossTargets::zeros_like);
    let mut major = output.major.each_ref().map(LossTargets::zeros_like);
    let word_count: usize = samples
        .iter()
        .map(|sample| sample.example.pair.target.len())
        .sum();
    for (batch_index, sample) in samples.iter().enumerate() {
        let example = &sample.example;
        for tagger_output in TaggerOutput::ALL {
            set_tags(&mut tags, batch_index, sample, tagger_output);
        }
        set_severities(&mut major, batch_index, example);
        for (word, &is_deletable) in example.deletable.iter().flatten().enumerate() {
            deletion.set([batch_index, word, 0], is_deletable.into(), DELETION_WEIGHT);
        }
        if let Some(alignment) = &example.alignment {
            for row in 0..example.pair.source.len() {
                (0..example.pair.target.len())
                    .for_each(|column| links.set([batch_index, row, column], 0.0, LINK_WEIGHT));
                let gap = alignment.gap_links.iter().find(|link| link.source.0 == row);
                gap_links.set(
                    [
                        batch_index,
                        row,
                        gap.map_or(padded_batch.column_count, |link| link.gap.0),
                    ],
                    1.0,
                    GAP_LINK_WEIGHT,
                );
            }
            alignment.links.iter().for_each(|link| {
                links.set(
                    [batch_index, link.source.0, link.target.0],
                    1.0,
                    LINK_WEIGHT,
                )
            });
        }
        if let Some(rate) = example.hter {
            hter.set_adjusted(
                [batch_index, 0, 0],
                rate.min(1.0),
                HTER_WEIGHT * example.pair.target.len() as f32,
                sample.logit_adjustment,
            );
        }
    }
    let sum = links.binary_cross_entropy(output.links)
        + gap_links.cross_entropy(output.gap_links)
        + deletion.binary_cross_entropy(output.deletion)
        + hter.binary_cross_entropy(output.hter);
    let by_side = tags
        .into_iter()
        .zip(tag_logits)
        .chain(major.into_iter().zip(output.major));
    by_side.fold(sum, |sum, (targets, logits)| {
        sum + targets.binary_cross_entropy(logits)
    }) / word_count as f32
}
