//! Fits an ensemble on gold labels, as Kepler et al. do, and estimates what it gains.

mod cross_validation;
mod powell;
#[cfg(test)]
mod tests;
mod words;

use anyhow::{Result, ensure};
use postedit_annotation::Labels;
use postedit_qe::{EnsembleWeights, LinearRegression, Prediction, Sides, Thresholds};

use self::words::MemberSubset;
use super::ridge::{RegressionSample, Ridge};
use super::scoring::TagSide;
use super::{Folds, MetricReport, TagObjective};

#[derive(Clone, Copy, Debug)]
pub struct EnsembleFitConfig {
    pub objective: TagObjective,
    pub folds: Folds,
}

/// One segment's gold labels and each member's prediction.
pub struct EnsembleSegment {
    pub gold: Labels,
    pub members: Vec<Prediction>,
}

pub struct FittedEnsemble {
    pub weights: EnsembleWeights,
    /// For source words, target words and gaps, where the gold has their tags.
    thresholds: [Option<f32>; 3],
    pub ridge_penalty: Option<f64>,
}

impl FittedEnsemble {
    /// The fitted thresholds, with `fallback` for a side without gold tags.
    pub fn thresholds(&self, fallback: Thresholds) -> Thresholds {
        let [source, target, gap] = self.thresholds;
        Thresholds {
            source: source.unwrap_or(fallback.source),
            target: target.unwrap_or(fallback.target),
            gap: gap.unwrap_or(fallback.gap),
        }
    }
}

/// Fits on all `segments`, and reports k-fold estimates. For a layer without gold labels, the
/// members that predict it get uniform weights.
pub fn fit_ensemble(
    report: &mut MetricReport,
    names: &[String],
    segments: &[EnsembleSegment],
    config: EnsembleFitConfig,
) -> Result<FittedEnsemble> {
    config.folds.check_item_count(segments.len(), "segments")?;
    let subsets = TagSide::ALL.map(|side| MemberSubset::new(side, 0..names.len(), segments));
    let fittable = subsets
        .iter()
        .filter(|subset| subset.can_be_fitted(segments));
    let (fittable, samples) = (
        fittable.cloned().collect::<Vec<_>>(),
        sentence_samples(segments),
    );
    ensure!(
        !fittable.is_empty() || samples.is_some(),
        "the gold and the members have no kind of label in common"
    );
    cross_validation::cross_validate_word_level(report, names, segments, config);
    let classifiers =
        words::fit_classifiers(&fittable, &segments.iter().collect::<Vec<_>>(), config);
    let classifier = |subset: &MemberSubset| {
        Some(&classifiers[fittable.iter().position(|one| one.side == subset.side)?])
    };
    let [source, target, gaps] = subsets.each_ref().map(|subset| {
        let mut weights = vec![0.0; names.len()];
        let uniform = 1.0 / subset.members.len() as f64;
        for (index, &member) in subset.members.iter().enumerate() {
            weights[member] =
                classifier(subset).map_or(uniform, |classifier| classifier.weights[index]) as f32;
        }
        weights
    });
    let ridge = samples.map(|samples| {
        cross_validation::cross_validate_sentence_level(
            report,
            names,
            segments,
            &samples,
            config.folds,
        );
        Ridge::fit(&samples.iter().collect::<Vec<_>>(), config.folds)
    });
    Ok(FittedEnsemble {
        thresholds: (subsets.each_ref()).map(|subset| Some(classifier(subset)?.threshold as f32)),
        ridge_penalty: ridge.as_ref().map(|ridge| ridge.penalty),
        weights: EnsembleWeights {
            members: names.to_vec(),
            word_weights: Sides {
                source,
                target,
                gaps,
            },
            hter_regression: (ridge.map(|ridge| ridge.regression))
                .or_else(|| mean_hter_regression(&segments[0].members)),
        },
    })
}

fn sentence_samples(segments: &[EnsembleSegment]) -> Option<Vec<RegressionSample>> {
    let to_sample = |segment: &EnsembleSegment| {
        Some(RegressionSample {
            features: EnsembleWeights::compute_features(&segment.members),
            target: segment.gold.hter?.into(),
        })
    };
    segments.iter().map(to_sample).collect()
}

fn mean_hter_regression(members: &[Prediction]) -> Option<LinearRegression> {
    let hter_member_count = members.iter().filter(|one| one.hter.is_some()).count();
    let to_weight = |member: &Prediction| Prediction {
        hter: member.hter.map(|_| 1.0 / hter_member_count as f32),
        ..Prediction::default()
    };
    (hter_member_count > 0).then(|| LinearRegression {
        intercept: 0.0,
        weights: EnsembleWeights::compute_features(
            &members.iter().map(to_weight).collect::<Vec<_>>(),
        ),
    })
}
