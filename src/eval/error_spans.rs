//! Edit precision and error recall against the spans that MQM raters marked.

use std::ops::Range;

use postedit_datasets::mqm::{ErrorSpan, RatedSegment};
use postedit_qe::{Edit, Severity};
use postedit_text::Sentence;

use super::counts::{Moments, Ratio};
use super::{MetricReport, OperatingPoint, ScoredSegment};

/// Adds `edit_precision`, `error_recall`, `major_recall` and `penalty_pearson`.
/// `scored` is parallel to `rated`.
pub fn measure_error_spans(
    report: &mut MetricReport,
    operating_point: OperatingPoint,
    rated: &[RatedSegment],
    scored: &[ScoredSegment],
) {
    let (mut precision, mut recall, mut major_recall) = (Vec::new(), Vec::new(), Vec::new());
    let mut penalties = Vec::new();
    for (rating @ RatedSegment { pair, errors }, segment) in rated.iter().zip(scored) {
        let Some(assessment) = operating_point.assess(segment) else {
            continue;
        };
        let rated_penalty = errors
            .iter()
            .map(|error| error.severity.mqm_penalty())
            .sum();
        penalties.push(Moments::new(
            assessment.expected_penalty().into(),
            rated_penalty,
        ));
        let edits = &assessment.edits;
        let is_on_error = |edit: &&Edit| matches_any_error(edit, rating);
        precision.push(Ratio::new(
            edits.iter().filter(is_on_error).count(),
            edits.len(),
        ));
        let count_recalled = |minimum_severity: Severity| {
            let expected = errors
                .iter()
                .filter(|error| error.severity >= minimum_severity);
            let is_recalled = |error: &&ErrorSpan| {
                edits
                    .iter()
                    .any(|edit| matches_error(edit, error, &pair.target))
            };
            Ratio::new(
                expected.clone().filter(is_recalled).count(),
                expected.count(),
            )
        };
        recall.push(count_recalled(Severity::Minor));
        major_recall.push(count_recalled(Severity::Major));
    }
    for (name, counts) in [("edits", &precision), ("major_errors", &major_recall)] {
        report.add_count(
            name,
            counts.iter().map(|count| count.denominator as usize).sum(),
        );
    }
    report.add_metrics("edit", &precision, &[("precision", Ratio::value)]);
    report.add_metrics("error", &recall, &[("recall", Ratio::value)]);
    report.add_metrics("major", &major_recall, &[("recall", Ratio::value)]);
    report.add_metrics("penalty", &penalties, &[("pearson", Moments::pearson)]);
}

pub(super) fn matches_any_error(edit: &Edit, rating: &RatedSegment) -> bool {
    (rating.errors.iter()).any(|error| matches_error(edit, error, &rating.pair.target))
}

/// Whether `edit` overlaps `error` on either side, or touches it in the target.
fn matches_error(edit: &Edit, error: &ErrorSpan, target: &Sentence) -> bool {
    let matches_source =
        |words: &Range<usize>| edit.source.iter().any(|word| words.contains(&word.0));
    let matches_target = |words: &Range<usize>| {
        let spans = target.spans();
        let is_unspaced_gap =
            |gap: usize| (1..spans.len()).contains(&gap) && spans[gap - 1].end == spans[gap].start;
        // An empty range is a gap, which touches the words on both sides of it.
        let touches = |gap: usize| words.is_empty() || is_unspaced_gap(gap);
        let matches_word = |word: usize| {
            words.contains(&word)
                || (word + 1 == words.start && touches(words.start))
                || (word == words.end && touches(words.end))
        };
        edit.gap
            .is_some_and(|gap| (words.start..=words.end).contains(&gap.0))
            || edit.target.iter().any(|word| matches_word(word.0))
    };
    error.source.as_ref().is_some_and(matches_source)
        || error.target.as_ref().is_some_and(matches_target)
}

#[cfg(test)]
mod tests {
    use postedit_qe::{ErrorProbabilities, Scores, Sensitivity, Thresholds};
    use postedit_text::{SentencePair, Tokenization};

    use super::*;
    use crate::Bootstrap;

    #[test]
    fn an_edit_counts_when_it_overlaps_or_touches_a_span() {
        let pair = SentencePair::new("x", "a b c, d e f g", Tokenization::Raw);
        let mut probabilities = ErrorProbabilities::filled(0.0, 1, 8);
        // `a` is on a span, the comma touches `c`, and `f` is a space away from `g`.
        for word in [0, 3, 6] {
            probabilities.target[word] = 0.9;
        }
        let errors = [
            (0..1, Severity::Minor),
            (2..3, Severity::Major),
            (7..8, Severity::Major),
        ];
        let errors = errors.map(|(words, severity)| ErrorSpan {
            source: None,
            target: Some(words),
            severity,
        });
        let scored = ScoredSegment {
            pair: pair.clone(),
            scores: Some(Scores::without_links(probabilities, 0.0)),
        };
        let rated = RatedSegment {
            pair,
            errors: errors.into(),
        };
        let operating_point = OperatingPoint {
            sensitivity: Sensitivity::Focused,
            thresholds: Thresholds {
                source: 0.5,
                target: 0.5,
                gap: 0.5,
            },
        };
        let mut report = MetricReport::new(Bootstrap::NONE);
        measure_error_spans(&mut report, operating_point, &[rated], &[scored]);
        assert_eq!(report.value("edit_precision"), Some(2.0 / 3.0));
        assert_eq!(report.value("error_recall"), Some(2.0 / 3.0));
        assert_eq!(report.value("major_recall"), Some(0.5));
    }
}
