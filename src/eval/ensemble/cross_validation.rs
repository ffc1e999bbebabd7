//! Cross-validated metrics of the ensemble and of each member.

use postedit_annotation::metrics::SufficientStatistics;

use super::words::{self, MemberSubset};
use super::{EnsembleFitConfig, EnsembleSegment};
use crate::counts::{ConfusionMatrix, Moments};
use crate::ridge::{RegressionSample, Ridge};
use crate::scoring::TagSide;
use crate::{Folds, MetricReport};

/// One segment's counts for the ensemble and for a member, so that both are resampled together.
#[derive(Clone, Copy, Default)]
struct PairedCounts<C> {
    ensemble: C,
    member: C,
}

impl<C: SufficientStatistics> SufficientStatistics for PairedCounts<C> {
    fn add(&mut self, other: &Self) {
        self.ensemble.add(&other.ensemble);
        self.member.add(&other.member);
    }
}

/// Per-segment out-of-fold confusion matrices for each side that can be fitted.
struct OutOfFoldCounts(Vec<(TagSide, Vec<ConfusionMatrix>)>);

impl OutOfFoldCounts {
    fn new(
        members: std::ops::Range<usize>,
        segments: &[EnsembleSegment],
        config: EnsembleFitConfig,
    ) -> Self {
        let subsets = TagSide::ALL.map(|side| MemberSubset::new(side, members.clone(), segments));
        let subsets: Vec<_> = subsets
            .into_iter()
            .filter(|one| one.can_be_fitted(segments))
            .collect();
        let counts: Vec<Vec<ConfusionMatrix>> = config.folds.cross_validate(
            segments,
            |train| words::fit_classifiers(&subsets, train, config),
            |classifiers, segment| {
                let count = |(subset, classifier): (&MemberSubset, _)| {
                    subset.build_matrix(&[segment]).confusion(classifier)
                };
                subsets.iter().zip(classifiers).map(count).collect()
            },
        );
        let side_counts = |(index, subset): (usize, &MemberSubset)| {
            (
                subset.side,
                counts.iter().map(|sides| sides[index]).collect(),
            )
        };
        Self(subsets.iter().enumerate().map(side_counts).collect())
    }

    /// Sums each segment's counts over `sides`. Returns `None` if one of them was not fitted.
    fn pool_sides(&self, sides: &[TagSide]) -> Option<Vec<ConfusionMatrix>> {
        let side_counts =
            |side: &TagSide| self.0.iter().find(|one| one.0 == *side).map(|one| &one.1);
        let sides: Vec<_> = sides.iter().map(side_counts).collect::<Option<_>>()?;
        let total = |segment| ConfusionMatrix::total(sides.iter().map(|side| &side[segment]));
        Some((0..sides[0].len()).map(total).collect())
    }
}

/// Reports word-level metrics. Each member's own threshold is fitted on the same folds.
pub fn cross_validate_word_level(
    report: &mut MetricReport,
    names: &[String],
    segments: &[EnsembleSegment],
    config: EnsembleFitConfig,
) {
    let ensemble = OutOfFoldCounts::new(0..names.len(), segments, config);
    let member_counts = |member| OutOfFoldCounts::new(member..member + 1, segments, config);
    let members: Vec<_> = (0..names.len()).map(member_counts).collect();
    let mut subjects = vec![("source", &[TagSide::Source][..])];
    if config.objective.pooled && ensemble.pool_sides(&[TagSide::Gaps]).is_some() {
        subjects.push(("pooled", &[TagSide::Target, TagSide::Gaps]));
    } else {
        subjects.extend([
            ("target", &[TagSide::Target][..]),
            ("gap", &[TagSide::Gaps]),
        ]);
    }
    for (subject, sides) in subjects {
        if let Some(ensemble) = ensemble.pool_sides(sides) {
            let members = members.iter().map(|member| member.pool_sides(sides));
            let subject = format!("{subject}_{}", config.objective.metric.name());
            compare_with_members(report, &subject, names, &ensemble, members, |counts| {
                config.objective.metric.compute(counts)
            });
        }
    }
}

/// Reports sentence-level metrics. The ridge penalty is selected by nested cross-validation.
pub fn cross_validate_sentence_level(
    report: &mut MetricReport,
    names: &[String],
    segments: &[EnsembleSegment],
    samples: &[RegressionSample],
    folds: Folds,
) {
    let ensemble = folds.cross_validate(
        samples,
        |train| Ridge::fit(train, folds).regression,
        |regression, sample| {
            Moments::new(
                sample.target,
                regression.predict(&sample.features).clamp(0.0, 1.0),
            )
        },
    );
    let member_counts = |member: usize| {
        let moments = |(segment, sample): (&EnsembleSegment, &RegressionSample)| {
            Some(Moments::new(
                sample.target,
                segment.members[member].hter?.into(),
            ))
        };
        segments.iter().zip(samples).map(moments).collect()
    };
    let members = (0..names.len()).map(member_counts);
    compare_with_members(
        report,
        "hter_pearson",
        names,
        &ensemble,
        members,
        Moments::pearson,
    );
}

/// Reports `metric` for the ensemble and each member with counts, and the gain over the best
/// member.
fn compare_with_members<C: SufficientStatistics>(
    report: &mut MetricReport,
    subject: &str,
    names: &[String],
    ensemble: &[C],
    members: impl Iterator<Item = Option<Vec<C>>>,
    metric: impl Fn(C) -> f64,
) {
    report.add_metric(subject, ensemble, &metric);
    let mut best: Option<(f64, Vec<C>)> = None;
    for (name, counts) in names.iter().zip(members) {
        let Some(counts) = counts else { continue };
        report.add_metric(&format!("{subject}@{name}"), &counts, &metric);
        let value = metric(C::total(&counts));
        if value > best.as_ref().map_or(f64::NEG_INFINITY, |best| best.0) {
            best = Some((value, counts));
        }
    }
    if let Some((_, best)) = best {
        let pairs = ensemble.iter().zip(best);
        let pairs: Vec<_> = pairs
            .map(|(&ensemble, member)| PairedCounts { ensemble, member })
            .collect();
        let gain = |total: PairedCounts<C>| metric(total.ensemble) - metric(total.member);
        report.add_metric(&format!("{subject}_gain"), &pairs, gain);
    }
}
