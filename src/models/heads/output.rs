//! The logits of the prediction heads, and their conversion to each window's scores.

use burn::prelude::*;
use burn::tensor::activation::sigmoid;
use postedit_qe::{BySensitivity, GapLink, Link, Scores, Sides};
use postedit_text::{Gap, SourceWord, TargetWord};

use crate::batching::to_vec;
use crate::windows::Window;

/// Links below this probability are not stored.
const MIN_LINK_PROBABILITY: f32 = 0.2;

/// An output channel of the tagger: one for each definition of BAD.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TaggerOutput {
    /// A post-editor changed it.
    Thorough,
    /// It is an error.
    Focused,
    /// A second post-editor, who edits more, changed it. An auxiliary training target only.
    SecondAnnotator,
}

impl TaggerOutput {
    pub const ALL: [Self; 3] = [Self::Thorough, Self::Focused, Self::SecondAnnotator];
}

/// Logits in the layout of a `PaddedBatch`.
pub struct HeadLogits {
    /// `[windows, rows, TAGGER_OUTPUT_COUNT]`.
    pub source: Tensor<3>,
    /// `[windows, columns, TAGGER_OUTPUT_COUNT]`.
    pub target: Tensor<3>,
    /// `[windows, columns, TAGGER_OUTPUT_COUNT]`.
    pub gaps: Tensor<3>,
    /// Whether an error is major: for source words, target words and gaps, each with one output.
    pub major: [Tensor<3>; 3],
    /// Whether deleting a target word improves the translation: `[windows, columns, 1]`.
    pub deletion: Tensor<3>,
    /// `[windows, rows, columns]`.
    pub links: Tensor<3>,
    /// Log-probabilities, `[windows, rows, columns + 1]`. The last is for no gap.
    pub gap_links: Tensor<3>,
    /// `[windows, 1, 1]`.
    pub hter: Tensor<3>,
}

/// A tensor's values, copied to host memory.
struct HostTensor {
    values: Vec<f32>,
    shape: [usize; 3],
}

impl HostTensor {
    /// Uses one device-to-host copy, since each copy synchronizes the GPU.
    fn from_tensors<const N: usize>(tensors: [Tensor<3>; N]) -> [Self; N] {
        let flat = tensors
            .iter()
            .map(|tensor| tensor.clone().flatten::<1>(0, 2));
        let mut values = to_vec(Tensor::cat(flat.collect(), 0)).into_iter();
        tensors.map(|tensor| Self {
            shape: tensor.dims(),
            values: values
                .by_ref()
                .take(tensor.shape().num_elements())
                .collect(),
        })
    }

    fn row(&self, window: usize, line: usize) -> &[f32] {
        &self.values[(window * self.shape[1] + line) * self.shape[2]..][..self.shape[2]]
    }
}

impl HeadLogits {
    pub fn into_scores(self, windows: &[&Window]) -> Vec<Scores> {
        let [major_source, major_target, major_gaps] = self.major;
        let [
            tags @ ..,
            major_source,
            major_target,
            major_gaps,
            links,
            deletion,
            hter,
            gap_links,
        ] = HostTensor::from_tensors([
            sigmoid(self.source),
            sigmoid(self.target),
            sigmoid(self.gaps),
            sigmoid(major_source),
            sigmoid(major_target),
            sigmoid(major_gaps),
            sigmoid(self.links),
            sigmoid(self.deletion),
            sigmoid(self.hter),
            self.gap_links.exp(),
        ]);
        let major = [major_source, major_target, major_gaps];
        let scores = |(window_index, window): (usize, &&Window)| {
            let (rows, words) = (window.source.len(), window.target.len());
            let side = |block: &HostTensor, count, outputs: &[usize]| {
                let max_output =
                    |line: &[f32]| outputs.iter().map(|&o| line[o]).fold(0.0, f32::max);
                (0..count)
                    .map(|line| max_output(block.row(window_index, line)))
                    .collect()
            };
            let sides = |[source, target, gaps]: &[HostTensor; 3], outputs: &[usize]| Sides {
                source: side(source, rows, outputs),
                target: side(target, words, outputs),
                gaps: side(gaps, words + 1, outputs),
            };
            let [error, change] =
                [TaggerOutput::Focused, TaggerOutput::Thorough].map(|o| o as usize);
            let mut scores = Scores {
                error_probabilities: BySensitivity {
                    focused: sides(&tags, &[error]),
                    // Post-edits are a superset of errors.
                    thorough: sides(&tags, &[error, change]),
                },
                major_probabilities: Some(sides(&major, &[0])),
                deletion_probabilities: Some(side(&deletion, words, &[0])),
                hter: hter.row(window_index, 0)[0],
                ..Scores::default()
            };
            for row in 0..rows {
                let candidates = links.row(window_index, row)[..words]
                    .iter()
                    .enumerate()
                    .filter(|(_, p)| **p >= MIN_LINK_PROBABILITY);
                scores.links.extend(candidates.map(|(word, &p)| Link {
                    source: SourceWord(row),
                    target: TargetWord(word),
                    p,
                }));
                let line = gap_links.row(window_index, row);
                // The tagger's gap probability is independent evidence of an omission.
                let gap_score =
                    |gap: usize| line[gap] * scores.error_probabilities.focused.gaps[gap];
                let best_gap = (0..=words)
                    .max_by(|&a, &b| gap_score(a).total_cmp(&gap_score(b)))
                    .unwrap_or(0);
                scores.gap_links.push(GapLink {
                    source: SourceWord(row),
                    gap: Gap(best_gap),
                    p: line[best_gap],
                });
            }
            scores
        };
        windows.iter().enumerate().map(scores).collect()
    }
}
