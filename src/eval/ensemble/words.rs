//! Fits ensemble weights and thresholds for source words, target words and gaps.

use postedit_annotation::metrics::SufficientStatistics;

use super::powell::{LinearClassifier, PowellSearch, PredictionMatrix};
use super::{EnsembleFitConfig, EnsembleSegment};
use crate::counts::ConfusionMatrix;
use crate::scoring::TagSide;

/// The indices of the ensemble members that predict `side`.
#[derive(Clone)]
pub struct MemberSubset {
    pub side: TagSide,
    pub members: Vec<usize>,
}

impl MemberSubset {
    /// Those of `members` that predict `side` in every segment.
    pub fn new(
        side: TagSide,
        members: impl Iterator<Item = usize>,
        segments: &[EnsembleSegment],
    ) -> Self {
        let predicts = |&member: &usize| {
            let has = |segment: &EnsembleSegment| {
                side.predicted_probabilities(&segment.members[member])
                    .is_some()
            };
            segments.iter().all(has)
        };
        let members = members.filter(predicts).collect();
        Self { side, members }
    }

    pub fn can_be_fitted(&self, segments: &[EnsembleSegment]) -> bool {
        let has_gold = |segment: &EnsembleSegment| self.side.tags(&segment.gold).is_some();
        !self.members.is_empty() && segments.iter().all(has_gold)
    }

    pub fn build_matrix(&self, segments: &[&EnsembleSegment]) -> PredictionMatrix {
        let (mut is_bad, mut probabilities) = (Vec::new(), Vec::new());
        for segment in segments {
            let gold = self.side.tags(&segment.gold).unwrap_or_default();
            let predicted =
                |&member: &usize| self.side.predicted_probabilities(&segment.members[member]);
            let members: Vec<_> = self.members.iter().filter_map(predicted).collect();
            is_bad.extend(gold);
            probabilities.extend(
                (0..gold.len()).flat_map(|word| members.iter().map(move |values| values[word])),
            );
        }
        PredictionMatrix {
            member_count: self.members.len(),
            is_bad,
            probabilities,
        }
    }
}

/// Fits one classifier per subset. Pooled sides are optimized alternately, each with the other's
/// counts fixed.
pub fn fit_classifiers(
    subsets: &[MemberSubset],
    segments: &[&EnsembleSegment],
    config: EnsembleFitConfig,
) -> Vec<LinearClassifier> {
    let matrices: Vec<_> = subsets
        .iter()
        .map(|subset| subset.build_matrix(segments))
        .collect();
    let is_pooled =
        |index: usize| config.objective.pooled && !matches!(subsets[index].side, TagSide::Source);
    let all_ok_counts = |matrix: &PredictionMatrix| {
        ConfusionMatrix::from_tags(true, &matrix.is_bad, &vec![false; matrix.is_bad.len()])
    };
    let mut counts: Vec<_> = matrices.iter().map(all_ok_counts).collect();
    let mut classifiers = vec![None; subsets.len()];
    let refit = (0..subsets.len()).filter(|&index| is_pooled(index)).take(1);
    for index in (0..subsets.len()).chain(refit) {
        let others = (0..subsets.len())
            .filter(|&other| other != index && is_pooled(index) && is_pooled(other));
        let others = ConfusionMatrix::total(others.map(|other| &counts[other]));
        let metric = |own| {
            config
                .objective
                .metric
                .compute(ConfusionMatrix::total(&[own, others]))
        };
        let (matrix, metric) = (&matrices[index], &metric);
        let classifier = PowellSearch { matrix, metric }.find_best_classifier();
        counts[index] = matrix.confusion(&classifier);
        classifiers[index] = Some(classifier);
    }
    classifiers.into_iter().flatten().collect()
}
