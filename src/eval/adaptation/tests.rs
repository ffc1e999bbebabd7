use postedit_qe::{BinaryTags, Calibration, ErrorProbabilities, Scores, Sensitivity};
use postedit_text::Tokenization;

use super::*;

#[test]
fn held_out_split_groups_by_source_and_ignores_order() {
    let pair = |n: usize| SentencePair::new(&format!("s{}", n / 2), "t", Tokenization::Raw);
    let held_out = |pairs: Vec<SentencePair>| {
        let (train, held_out) = split_held_out(pairs, |pair| pair, 15, 1).unwrap();
        assert_eq!((train.len(), held_out.len()), (34, 6));
        assert!(train.iter().all(|pair| !held_out.contains(pair)));
        BTreeSet::from_iter(held_out.iter().map(|pair| pair.source.text().to_owned()))
    };
    assert_eq!(
        held_out((0..40).map(pair).collect()),
        held_out((0..40).rev().map(pair).collect())
    );
    assert!(split_held_out(vec![pair(0), pair(1)], |pair| pair, 15, 1).is_err());
}

/// One segment whose first two target words are BAD, with these probabilities for the four.
fn create_calibration_set(target: [f32; 4]) -> CalibrationSet {
    let mut gold = BinaryTags::filled(false, 1, 4);
    gold.target[..2].fill(true);
    let mut scores = Scores::default();
    scores.error_probabilities.thorough = ErrorProbabilities {
        target: target.into(),
        ..ErrorProbabilities::filled(0.0, 1, 4)
    };
    CalibrationSet {
        dev: vec![ScoredSegment {
            pair: SentencePair::new("s", "a b c d", Tokenization::Raw),
            scores: Some(scores),
        }],
        gold: vec![Labels::from(&gold)],
        correct: Vec::new(),
    }
}

fn create_report(before: [f32; 4], after: [f32; 4]) -> AdaptationReport {
    let (previous, languages) = (Calibration::default(), "en-de".parse().ok());
    let (before, after) = (
        create_calibration_set(before),
        create_calibration_set(after),
    );
    AdaptationReport::new(&previous, languages.as_ref(), 9, &before, &after)
}

#[test]
fn improved_model_gets_recalibrated_thresholds() {
    let adaptation = create_report([0.6, 0.1, 0.7, 0.2], [0.2, 0.2, 0.1, 0.1]);
    assert!(adaptation.is_better());
    assert_eq!(adaptation.to_json()["after"]["target_mcc"], 1.0);
    for languages in ["en-de".parse().ok(), None] {
        let thresholds_for =
            |sensitivity| (adaptation.calibration).thresholds(languages.as_ref(), sensitivity);
        let thorough = thresholds_for(Sensitivity::Thorough);
        assert!(0.1 < thorough.target && thorough.target <= 0.2);
        // With no BAD gap and no correct text, these thresholds keep their defaults.
        assert_eq!(
            (thorough.gap, thresholds_for(Sensitivity::Focused).target),
            (0.5, 0.5)
        );
    }
}

#[test]
fn gain_from_recalibration_alone_is_not_an_improvement() {
    let adaptation = create_report([0.2, 0.2, 0.1, 0.1], [0.9, 0.9, 0.1, 0.1]);
    let report = adaptation.to_json();
    assert_eq!(report["before"]["target_mcc"], 0.0);
    assert_eq!(report["recalibrated"]["target_mcc"], 1.0);
    assert!(!adaptation.is_better());
}
