//! Active learning: ranks segments by model uncertainty and assigns them to annotators.

use postedit_qe::ErrorProbabilities;

use crate::{Annotation, Label};

/// Mean binary entropy of a segment's probabilities in bits, in `0..=1`. A mean rather than a sum,
/// because a long segment also takes longer to annotate.
pub fn mean_entropy(probabilities: &ErrorProbabilities) -> f32 {
    let entropy_term = |p: f32| if p > 0.0 { -p * p.log2() } else { 0.0 };
    let values = probabilities
        .source
        .iter()
        .chain(&probabilities.target)
        .chain(&probabilities.gaps);
    let bits: f32 = values
        .clone()
        .map(|&p| entropy_term(p) + entropy_term(1.0 - p))
        .sum();
    bits / values.count() as f32
}

/// The model probabilities stored in `annotation`, or `None` if no target label has one.
pub fn extract_probabilities(annotation: &Annotation) -> Option<ErrorProbabilities> {
    fn side_probabilities<T>(labels: &[Label<T>]) -> Vec<f32> {
        labels.iter().map(|it| it.p.unwrap_or_default()).collect()
    }
    let has_any = annotation.target.iter().any(|label| label.p.is_some());
    has_any.then(|| ErrorProbabilities {
        source: side_probabilities(&annotation.source),
        target: side_probabilities(&annotation.target),
        gaps: side_probabilities(&annotation.gaps),
    })
}

/// Returns each annotator's segment indices in ascending order, given the segments' `word_counts`.
///
/// `overlap_percent` of the segments go to every annotator. They are evenly spaced, so that they
/// are representative, even of a partly annotated batch. Each other segment goes to the annotator
/// with the fewest words so far.
pub fn assign_segments(
    word_counts: &[usize],
    annotator_count: usize,
    overlap_percent: u8,
) -> Vec<Vec<usize>> {
    let shared_count =
        |segment_count: usize| (segment_count * usize::from(overlap_percent)).div_ceil(100);
    let (mut assignments, mut loads) =
        (vec![Vec::new(); annotator_count], vec![0; annotator_count]);
    for (segment, word_count) in word_counts.iter().enumerate() {
        if shared_count(segment + 1) > shared_count(segment) {
            assignments
                .iter_mut()
                .for_each(|assignment| assignment.push(segment));
        } else if let Some(annotator) =
            (0..annotator_count).min_by_key(|&annotator| loads[annotator])
        {
            assignments[annotator].push(segment);
            loads[annotator] += word_count;
        }
    }
    assignments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entropy_is_symmetric_and_maximal_at_one_half() {
        let entropy = |p| mean_entropy(&ErrorProbabilities::filled(p, 2, 3));
        assert_eq!((entropy(0.0), entropy(0.5), entropy(1.0)), (0.0, 1.0, 0.0));
        assert!((entropy(0.25) - 0.811_278).abs() < 1e-6);
    }

    #[test]
    fn assignment_spaces_overlap_evenly_and_balances_word_counts() {
        let assignments = assign_segments(&[5, 30, 10, 10, 5, 10, 10, 10], 2, 25);
        assert_eq!(assignments, [vec![0, 1, 4, 6], vec![0, 2, 3, 4, 5, 7]]);
        assert_eq!(assign_segments(&[1, 1], 2, 0), [[0], [1]]);
        assert_eq!(assign_segments(&[1, 1], 2, 100), [[0, 1], [0, 1]]);
    }
}
