//! A first-order OK/BAD sequence model: Viterbi decoding and max-loss MIRA.

/// The features of one word or gap, as hashes.
#[derive(Clone)]
pub struct HashedFeatures {
    /// Each has a weight for BAD.
    pub unigram: Vec<u32>,
    /// Each has a weight for every `(previous tag, tag)` pair.
    pub bigram: Vec<u32>,
}

/// Scores at one position, indexed `[previous tag][tag]`. 1 is BAD.
type Potential = [[f32; 2]; 2];

impl HashedFeatures {
    fn list_weight_indices(&self, previous_tag: bool, tag: bool) -> impl Iterator<Item = usize> {
        let unigram = if tag { &self.unigram[..] } else { &[] };
        let step = 2 * usize::from(previous_tag) + usize::from(tag);
        let bigram = self.bigram.iter().map(move |&index| index as usize + step);
        unigram.iter().map(|&index| index as usize).chain(bigram)
    }

    fn compute_potential(&self, weights: &[f32]) -> Potential {
        let score = |previous_tag, tag| {
            let all = self.list_weight_indices(previous_tag, tag);
            all.map(|index| weights[index % weights.len()]).sum()
        };
        [false, true].map(|previous_tag| [false, true].map(|tag| score(previous_tag, tag)))
    }
}

/// For each position, the score of the best path that tags it BAD minus that of the best path that
/// tags it OK. The Viterbi path is BAD exactly where the margin is positive.
pub fn compute_margins(weights: &[f32], sequence: &[HashedFeatures]) -> Vec<f32> {
    viterbi(
        &sequence
            .iter()
            .map(|index| index.compute_potential(weights))
            .collect::<Vec<_>>(),
    )
}

fn viterbi(potentials: &[Potential]) -> Vec<f32> {
    // The tag before the sequence is OK.
    let mut best = [0.0, f32::NEG_INFINITY];
    let mut margins = Vec::new();
    for [from_ok, from_bad] in potentials {
        best = [0, 1].map(|tag| f32::max(best[0] + from_ok[tag], best[1] + from_bad[tag]));
        margins.push(best[1] - best[0]);
    }
    let mut backward_scores = [0.0; 2];
    for (margin, potential) in margins.iter_mut().zip(potentials).rev() {
        *margin += backward_scores[1] - backward_scores[0];
        backward_scores = potential.map(|[to_ok, to_bad]| {
            f32::max(to_ok + backward_scores[0], to_bad + backward_scores[1])
        });
    }
    margins
}

/// Crammer et al.'s passive-aggressive learner, with averaging.
pub struct Mira {
    weights: Vec<f32>,
    /// Sum of all updates, each multiplied by the `step_count` at which it was made.
    weighted_update_sum: Vec<f32>,
    step_count: usize,
    /// The maximum step size: C in the paper.
    aggressiveness: f32,
}

impl Mira {
    pub fn new(size: usize, aggressiveness: f32) -> Self {
        Self {
            weights: vec![0.0; size],
            weighted_update_sum: vec![0.0; size],
            step_count: 0,
            aggressiveness,
        }
    }

    /// Updates against the path with the highest score plus cost, and returns the loss. A false
    /// negative costs `false_negative_cost`, and a false positive `1 - false_negative_cost`.
    pub fn update(
        &mut self,
        sequence: &[HashedFeatures],
        gold: &[bool],
        false_negative_cost: f32,
    ) -> f32 {
        let with_cost = |(features, &is_bad): (&HashedFeatures, &bool)| {
            let costs = if is_bad {
                [false_negative_cost, 0.0]
            } else {
                [0.0, 1.0 - false_negative_cost]
            };
            let potential = features.compute_potential(&self.weights);
            potential.map(|[ok, bad]| [ok + costs[0], bad + costs[1]])
        };
        let potentials: Vec<Potential> = sequence.iter().zip(gold).map(with_cost).collect();
        let predicted_tags: Vec<_> = viterbi(&potentials)
            .iter()
            .map(|&margin| margin > 0.0)
            .collect();

        let (mut loss, mut updates) = (0.0, Vec::new());
        for (position, (features, potential)) in sequence.iter().zip(&potentials).enumerate() {
            let [gold_transition, predicted_transition] = [gold, &predicted_tags]
                .map(|tags| (position > 0 && tags[position - 1], tags[position]));
            for ((previous_tag, tag), sign) in
                [(gold_transition, 1.0), (predicted_transition, -1.0)]
            {
                if gold_transition != predicted_transition {
                    loss -= sign * potential[usize::from(previous_tag)][usize::from(tag)];
                    let weights = features.list_weight_indices(previous_tag, tag);
                    updates.extend(weights.map(|index| (index % self.weights.len(), sign)));
                }
            }
        }
        updates.sort_unstable_by_key(|&(index, _)| index);
        let updates_by_weight = updates.chunk_by(|a, b| a.0 == b.0);
        let sum_updates = |weight_updates: &[(usize, f32)]| {
            weight_updates.iter().map(|change| change.1).sum::<f32>()
        };
        let squared_norm: f32 = updates_by_weight
            .map(|weight_updates| sum_updates(weight_updates).powi(2))
            .sum();
        if loss > 0.0 && squared_norm > 0.0 {
            let step = self.aggressiveness.min(loss / squared_norm);
            for (index, sign) in updates {
                self.weights[index] += step * sign;
                self.weighted_update_sum[index] += step * sign * self.step_count as f32;
            }
        }
        self.step_count += 1;
        loss.max(0.0)
    }

    /// The mean of the weights over all steps.
    pub fn compute_averaged_weights(&self) -> Vec<f32> {
        let pairs = self.weights.iter().zip(&self.weighted_update_sum);
        let step_count = self.step_count.max(1) as f32;
        pairs
            .map(|(weight, weighted_update)| weight - weighted_update / step_count)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn margins_match_exhaustive_search(
            sequence in prop::collection::vec([[-1f32..1.0, -1f32..1.0], [-1f32..1.0, -1f32..1.0]], 1..6)
        ) {
            let tag = |path: usize, position: usize| (path >> position) & 1;
            let score = |path: usize| -> f32 {
                let index = |position: usize| sequence[position][tag(path << 1, position)][tag(path, position)];
                (0..sequence.len()).map(index).sum()
            };
            for (position, margin) in viterbi(&sequence).into_iter().enumerate() {
                let [ok, bad] = [0, 1].map(|expected_tag| {
                    let paths = (0..1 << sequence.len()).filter(|&path| tag(path, position) == expected_tag);
                    paths.map(score).fold(f32::MIN, f32::max)
                });
                prop_assert!((margin - (bad - ok)).abs() < 1e-4);
            }
        }
    }
}
