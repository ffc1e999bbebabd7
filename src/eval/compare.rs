//! Compares predicted and gold labels. A metric is reported only if both have the required layers.

use std::cmp::Ordering;
use std::ops::Range;

use postedit_annotation::metrics::{
    LinkCounts, LinkSet, Metric, SufficientStatistics, collect_gap_links, collect_links,
};
use postedit_annotation::{Alignment, Labels};
use postedit_qe::{GapTag, RefinedTags, SourceTag, TargetTag, find_runs};
use postedit_text::ter::Ter;
use postedit_text::{Sentence, SentencePair};

use super::MetricReport;
use super::counts::{ConfusionMatrix, Moments, Ratio};
use super::scoring::TagSide;

const TAG_METRICS: [Metric<ConfusionMatrix>; 3] = [
    ("mcc", ConfusionMatrix::mcc),
    ("f1_mult", ConfusionMatrix::f1_mult),
    ("precision", ConfusionMatrix::precision),
];

pub(super) const LINK_METRICS: [Metric<LinkCounts>; 4] = [
    ("f1", LinkCounts::f1),
    ("precision", LinkCounts::precision),
    ("recall", LinkCounts::recall),
    ("aer", LinkCounts::aer),
];

fn count_per_segment<C>(
    gold: &[Labels],
    predicted: &[Labels],
    count: impl Fn(&Labels, &Labels) -> Option<C>,
) -> Vec<C> {
    gold.iter()
        .zip(predicted)
        .filter_map(|(gold, predicted)| count(gold, predicted))
        .collect()
}

pub fn compare_labels(report: &mut MetricReport, gold: &[Labels], predicted: &[Labels]) {
    let side_confusion = |side: TagSide, gold: &Labels, predicted: &Labels| {
        Some(ConfusionMatrix::from_tags(
            true,
            side.tags(gold)?,
            side.tags(predicted)?,
        ))
    };
    for side in TagSide::ALL {
        let counts = count_per_segment(gold, predicted, |gold, predicted| {
            side_confusion(side, gold, predicted)
        });
        report.add_metrics(side.name(), &counts, &TAG_METRICS);
    }
    let pooled = count_per_segment(gold, predicted, |gold, predicted| {
        let (words, gaps) = (
            side_confusion(TagSide::Target, gold, predicted)?,
            side_confusion(TagSide::Gaps, gold, predicted)?,
        );
        Some(ConfusionMatrix::total(&[words, gaps]))
    });
    report.add_metrics("pooled", &pooled, &TAG_METRICS[..2]);
    let hter = count_per_segment(gold, predicted, |gold, predicted| {
        Some(Moments::new(gold.hter?.into(), predicted.hter?.into()))
    });
    report.add_metrics(
        "hter",
        &hter,
        &[
            ("pearson", Moments::pearson),
            ("mae", Moments::mean_absolute_error),
        ],
    );
    compare_refined(report, gold, predicted);
    compare_links(report, gold, predicted);
}

/// Reports the F1 of REP, INS and DEL, each over all positions that can have that tag.
fn compare_refined(report: &mut MetricReport, gold: &[Labels], predicted: &[Labels]) {
    type CountFn = fn(&RefinedTags, &RefinedTags) -> [ConfusionMatrix; 2];
    let operations: [(&str, CountFn); 3] = [
        ("rep", |gold, predicted| {
            [
                ConfusionMatrix::from_tags(SourceTag::Rep, &gold.source, &predicted.source),
                ConfusionMatrix::from_tags(TargetTag::Rep, &gold.target, &predicted.target),
            ]
        }),
        ("ins", |gold, predicted| {
            [
                ConfusionMatrix::from_tags(SourceTag::Ins, &gold.source, &predicted.source),
                ConfusionMatrix::from_tags(GapTag::Ins, &gold.gaps, &predicted.gaps),
            ]
        }),
        ("del", |gold, predicted| {
            [
                ConfusionMatrix::default(),
                ConfusionMatrix::from_tags(TargetTag::Del, &gold.target, &predicted.target),
            ]
        }),
    ];
    for (name, count) in operations {
        let counts = count_per_segment(gold, predicted, |gold, predicted| {
            Some(ConfusionMatrix::total(&count(
                gold.refined.as_ref()?,
                predicted.refined.as_ref()?,
            )))
        });
        report.add_metrics(name, &counts, &[("f1", ConfusionMatrix::f1)]);
    }
}

fn compare_links(report: &mut MetricReport, gold: &[Labels], predicted: &[Labels]) {
    let mut measure = |name, metrics, links: fn(&Alignment) -> LinkSet| {
        let sets = count_per_segment(gold, predicted, |gold, predicted| {
            Some((
                links(gold.alignment.as_ref()?),
                links(predicted.alignment.as_ref()?),
            ))
        });
        if sets.iter().any(|(gold, _)| !gold.is_empty()) {
            let count = |(gold, predicted): &_| LinkCounts::new(gold, &LinkSet::new(), predicted);
            report.add_metrics(name, &sets.iter().map(count).collect::<Vec<_>>(), metrics);
        }
    };
    measure("link", &LINK_METRICS[..], |alignment| {
        collect_links(&alignment.links)
    });
    measure("gap_link", &LINK_METRICS[..1], collect_gap_links);
}

/// Reports the fraction of segments whose labels match exactly.
pub fn measure_exact_match(report: &mut MetricReport, gold: &[Labels], predicted: &[Labels]) {
    let mut measure = |name, is_same: &dyn Fn(&Labels, &Labels) -> Option<bool>| {
        let same = count_per_segment(gold, predicted, |gold, predicted| {
            is_same(gold, predicted).map(Ratio::from_bool)
        });
        report.add_metrics(name, &same, &[("same", Ratio::value)]);
    };
    for side in TagSide::ALL {
        measure(side.name(), &|gold, predicted| {
            Some(side.tags(gold)? == side.tags(predicted)?)
        });
    }
    // Corpora print HTER to four decimals or more.
    measure("hter", &|gold, predicted| {
        Some((gold.hter? - predicted.hter?).abs() < 1e-4)
    });
}

/// Reports how deleting each predicted DEL run, in isolation, changes the TER to the post-edit.
pub fn measure_deletions(
    report: &mut MetricReport,
    pairs: &[SentencePair],
    post_edits: &[Sentence],
    predicted: &[Labels],
) {
    let mut outcomes: Vec<Vec<Ordering>> = Vec::new();
    for ((pair, post_edit), predicted) in pairs.iter().zip(post_edits).zip(predicted) {
        let Some(refined) = &predicted.refined else {
            continue;
        };
        let distance = |target: &Sentence| Ter::new(target, post_edit).edit_count();
        let outcome = |run: Range<usize>| {
            let words = pair.target.words();
            let rest = words.clone().take(run.start).chain(words.skip(run.end));
            distance(&Sentence::from_words(rest)).cmp(&distance(&pair.target))
        };
        let deletions = find_runs(refined.target.iter().map(|&tag| tag == TargetTag::Del));
        outcomes.push(deletions.into_iter().map(outcome).collect());
    }
    if !outcomes.is_empty() {
        report.add_count("del_edits", outcomes.iter().map(Vec::len).sum());
    }
    for (name, expected) in [("closer", Ordering::Less), ("farther", Ordering::Greater)] {
        let to_ratio = |orderings: &Vec<Ordering>| {
            Ratio::new(
                orderings
                    .iter()
                    .filter(|&&ordering| ordering == expected)
                    .count(),
                orderings.len(),
            )
        };
        let ratios: Vec<_> = outcomes.iter().map(to_ratio).collect();
        report.add_metrics("del", &ratios, &[(name, Ratio::value)]);
    }
}
