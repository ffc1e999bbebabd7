use postedit_text::{Sentence, Tokenization};

use super::*;
use crate::{BySensitivity, ErrorProbabilities, LinearRegression, Scores, Sensitivity, Thresholds};

/// The last three words are BAD but for `très`, and so are the first gap and the one after `thé`.
fn create_fixture() -> (Sentence, Scores, SpanAnnotator) {
    let target = Sentence::new("Un  thé vert très fort", Tokenization::Raw);
    let probabilities = ErrorProbabilities {
        source: vec![0.0],
        target: vec![0.1, 0.9, 0.6, 0.1, 0.7],
        gaps: vec![0.8, 0.0, 0.8, 0.0, 0.0, 0.0],
    };
    let scores = Scores {
        error_probabilities: BySensitivity {
            focused: probabilities.clone(),
            thorough: probabilities,
        },
        hter: 0.25,
        ..Scores::default()
    };
    (
        target,
        scores,
        SpanAnnotator::new(Sensitivity::Focused, Thresholds::default()),
    )
}

fn format_annotations(annotations: &[ErrorAnnotation]) -> Vec<String> {
    let format_annotation = |annotation: &ErrorAnnotation| {
        format!(
            "{}+{} {}",
            annotation.spans[0].start, annotation.spans[0].length, annotation.severity
        )
    };
    annotations.iter().map(format_annotation).collect()
}

#[test]
fn adjacent_words_merge_gaps_stay_separate_and_offsets_are_code_points() {
    let (target, scores, annotator) = create_fixture();
    assert_eq!(
        format_annotations(&annotator.annotate(0, &target, &scores)),
        ["0+0 major", "4+8 major", "7+1 major", "18+4 major"]
    );
}

#[test]
fn severity_uses_major_probabilities_if_present() {
    let (target, mut scores, annotator) = create_fixture();
    let mut major = ErrorProbabilities::filled(0.1, 1, 5);
    major.target[2] = 0.9;
    scores.major_probabilities = Some(major);
    let annotations = annotator.annotate(0, &target, &scores);
    assert_eq!(
        format_annotations(&annotations),
        ["0+0 minor", "4+8 major", "7+1 minor", "18+4 minor"]
    );
    assert_eq!(compute_closed_form_mqm(&annotations, 32), 75.0);
    assert_eq!(compute_closed_form_mqm(&annotations, 5), 0.0);
}

#[test]
fn the_regression_reads_the_mean_sentence_mqm_and_three_percentages() {
    let (target, scores, annotator) = create_fixture();
    let create_regression = |intercept, weights: &[f64]| LinearRegression {
        intercept,
        weights: weights.to_vec(),
    };
    let regressions = Some(MqmRegressions {
        sentence: create_regression(100.0, &[-100.0]),
        document: create_regression(0.0, &[1.0, -0.5]),
    });
    let (rater, mut rating) = (
        DocumentRater {
            annotator,
            regressions,
        },
        DocumentRating::default(),
    );
    assert_eq!(rater.predict_mqm(&rating), None);
    (0..2).for_each(|segment| rater.add_segment(&mut rating, segment, &target, &scores));
    assert_eq!(rating.features(), [75.0, 60.0, 100.0 / 3.0, 500.0 / 11.0]);
    assert_eq!(rater.predict_mqm(&rating), Some(45.0));
}
