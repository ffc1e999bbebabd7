//! WMT19's annotation F1: the character overlap of two sets of annotations.

use std::collections::HashMap;

use postedit_annotation::metrics::SufficientStatistics;
use postedit_qe::mqm::{CharSpan, ErrorAnnotation};

/// Per-document scores, summed for macro-averaging.
#[derive(Clone, Copy, Debug, Default)]
pub struct AnnotationOverlap {
    document_count: f64,
    precision: f64,
    recall: f64,
    f1: f64,
}

add_fields!(AnnotationOverlap: document_count, precision, recall, f1);

impl AnnotationOverlap {
    pub fn new(gold: &[ErrorAnnotation], predicted: &[ErrorAnnotation]) -> Self {
        let (precision, recall) = (
            mean_coverage(predicted, gold),
            mean_coverage(gold, predicted),
        );
        Self {
            document_count: 1.0,
            precision,
            recall,
            f1: 2.0 * precision * recall / (precision + recall).max(f64::MIN_POSITIVE),
        }
    }

    pub fn f1(self) -> f64 {
        self.f1 / self.document_count
    }

    pub fn precision(self) -> f64 {
        self.precision / self.document_count
    }

    pub fn recall(self) -> f64 {
        self.recall / self.document_count
    }
}

/// The mean fraction of each of `annotations` that its best match in `others` covers.
fn mean_coverage(annotations: &[ErrorAnnotation], others: &[ErrorAnnotation]) -> f64 {
    if annotations.is_empty() {
        return 1.0;
    }
    let mut by_segment: HashMap<usize, Vec<&ErrorAnnotation>> = HashMap::new();
    for other in others {
        for span in &other.spans {
            by_segment
                .entry(span.segment_index)
                .or_default()
                .push(other);
        }
    }
    let coverage = |annotation: &ErrorAnnotation| {
        let spans = annotation.spans.iter();
        let candidates = spans
            .clone()
            .filter_map(|span| by_segment.get(&span.segment_index));
        let best = (candidates
            .flatten()
            .map(|other| weighted_overlap(annotation, other)))
        .fold(0.0, f64::max);
        best / spans.map(|span| span.length.max(1)).sum::<usize>() as f64
    };
    annotations.iter().map(coverage).sum::<f64>() / annotations.len() as f64
}

/// The overlap in characters, weighted by 1, 0.5 or 0 for a severity difference of 0, 1 or 2.
fn weighted_overlap(a: &ErrorAnnotation, b: &ErrorAnnotation) -> f64 {
    let overlaps = (a.spans.iter()).flat_map(|a| b.spans.iter().map(|b| overlap_length(*a, *b)));
    let severity_difference = (a.severity as u8).abs_diff(b.severity as u8);
    overlaps.sum::<usize>() as f64 * (1.0 - f64::from(severity_difference) / 2.0)
}

/// An empty span overlaps any span that it touches by one character.
fn overlap_length(a: CharSpan, b: CharSpan) -> usize {
    let end = (a.start + a.length).min(b.start + b.length);
    match end.checked_sub(a.start.max(b.start)) {
        Some(_) if a.segment_index != b.segment_index => 0,
        Some(_) if a.length == 0 || b.length == 0 => 1,
        length => length.unwrap_or(0),
    }
}

#[cfg(test)]
mod tests {
    use postedit_qe::mqm::Severity::{self, Critical, Major, Minor};

    use super::*;

    fn create_annotation(
        segment: usize,
        start: usize,
        length: usize,
        severity: Severity,
    ) -> ErrorAnnotation {
        let spans = vec![CharSpan {
            segment_index: segment,
            start,
            length,
        }];
        ErrorAnnotation { spans, severity }
    }

    #[test]
    fn overlap_is_weighted_by_severity_difference() {
        let gold = [create_annotation(0, 4, 8, Critical)];
        for (predicted, precision, recall) in [
            (create_annotation(0, 2, 4, Critical), 0.5, 0.25),
            (create_annotation(0, 4, 8, Major), 0.5, 0.5),
            (create_annotation(0, 4, 8, Minor), 0.0, 0.0),
            (create_annotation(1, 4, 8, Critical), 0.0, 0.0),
            (create_annotation(0, 12, 1, Critical), 0.0, 0.0),
            (create_annotation(0, 12, 0, Critical), 1.0, 0.125),
        ] {
            let overlap = AnnotationOverlap::new(&gold, &[predicted]);
            assert_eq!((overlap.precision(), overlap.recall()), (precision, recall));
        }
    }

    #[test]
    fn empty_annotations_match_only_empty_annotations() {
        let one = [create_annotation(0, 0, 1, Major)];
        let cases = [(&[][..], &[][..]), (&one, &[]), (&[], &one)];
        assert_eq!(
            cases.map(|(gold, predicted)| AnnotationOverlap::new(gold, predicted).f1()),
            [1.0, 0.0, 0.0]
        );
    }
}
