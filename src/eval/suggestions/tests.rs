use std::cell::Cell;

use postedit_pipeline::suggestions::{ConfidenceThreshold, CorrectionIndex};
use postedit_qe::{
    BySensitivity, Candidate, ErrorProbabilities, InfillRequest, Link, Scores, Sensitivity,
    Thresholds,
};
use postedit_resources::glossary::Glossary;
use postedit_text::{Sentence, SentencePair, SourceWord, TargetWord, Tokenization};

use super::*;
use crate::{Bootstrap, OperatingPoint, ScoredSegment};

/// Returns the same candidates for every request, and counts its calls.
#[derive(Default)]
struct StubSuggester(Cell<usize>);

impl Suggester for StubSuggester {
    fn suggest(&self, _: &InfillRequest, _: &dyn Fn() -> bool) -> Result<Option<Vec<Candidate>>> {
        self.0.set(self.0.get() + 1);
        let candidates = [("rote", 0.8), ("graue", 0.1), ("cats", 0.1), ("猫", 0.01)];
        Ok(Some(
            candidates
                .map(|(text, p)| Candidate {
                    text: text.into(),
                    p,
                })
                .into(),
        ))
    }
}

fn assert_metrics(
    measure: impl FnOnce(&mut MetricReport, SuggestionResources),
    expected: &[(&str, f64)],
) {
    let mut report = MetricReport::new(Bootstrap::NONE);
    let job = SuggestionResources {
        languages: Some(&"en-de".parse().unwrap()),
        tokenization: Tokenization::Whitespace,
        glossary: &Glossary::default(),
        corrections: &CorrectionIndex::default(),
        second_opinion: None,
    };
    measure(&mut report, job);
    for &(name, value) in expected {
        assert_eq!(report.value(name), Some(value), "{name}");
    }
}

#[test]
fn exact_match_includes_only_short_items() {
    let item = |expected_text| LabeledInfillRequest {
        request: InfillRequest {
            pair: SentencePair::new("two cats", "zwei Katzen", Tokenization::Raw),
            target_range: 1..1,
            source_words: Vec::new(),
        },
        expected: Sentence::new(expected_text, Tokenization::Raw),
    };
    let items = [
        "",
        "ganz sehr rote",
        "rote",
        "graue",
        "Rote",
        "sehr rote",
        "rote",
    ]
    .map(item);
    assert_metrics(
        |report, job| {
            measure_exact_match(report, job, &StubSuggester::default(), &items, 4).unwrap()
        },
        &[
            ("wording_top1", 0.25),
            ("wording_top5", 0.5),
            ("wording_wrong_language", 0.5),
        ],
    );
}

/// Simulates on "zwei blaue Katzen", varying the second word's error probability and post-edit.
fn assert_simulation(
    model: &StubSuggester,
    confidence_filter: Option<ConfidenceThreshold>,
    run: impl Fn(&PostEditSimulation, &mut MetricReport),
    expected: &[(&str, f64)],
) {
    let case = |(probability, word): (f32, &str)| {
        let mut probabilities = ErrorProbabilities::filled(0.0, 3, 3);
        probabilities.target[1] = probability;
        let scores = Scores {
            error_probabilities: BySensitivity {
                thorough: probabilities,
                ..Default::default()
            },
            links: vec![Link {
                source: SourceWord(1),
                target: TargetWord(1),
                p: 0.9,
            }],
            ..Scores::default()
        };
        let pair = SentencePair::new(
            "two red cats",
            "zwei blaue Katzen",
            Tokenization::Whitespace,
        );
        (
            ScoredSegment {
                pair,
                scores: Some(scores),
            },
            Sentence::from_words(["zwei", word, "Katzen"]),
        )
    };
    let cases = [
        (0.9, "rote"),
        (0.9, "rote"),
        (0.9, "blaue"),
        (0.9, "grüne"),
        (0.4, "graue"),
        (0.0, "blaue"),
        (0.0, "blaue"),
        (0.0, "blaue"),
    ]
    .map(case);
    let operating_point = OperatingPoint {
        sensitivity: Sensitivity::Thorough,
        thresholds: Thresholds {
            source: 0.3,
            target: 0.3,
            gap: 0.3,
        },
    };
    let measure = |report: &mut MetricReport, job: SuggestionResources| {
        let segments = cases.iter().map(|(scored, post_edit)| (scored, post_edit));
        run(
            &PostEditSimulation::new(job, model, operating_point, segments, confidence_filter)
                .unwrap(),
            report,
        );
    };
    assert_metrics(measure, expected);
}

#[test]
fn oracle_editor_accepts_only_suggestions_that_reduce_ter() {
    let expected = [
        ("editor_ter_removed", 0.75),
        ("editor_taken", 0.6),
        ("editor_first_taken", 0.4),
    ];
    assert_simulation(
        &StubSuggester::default(),
        None,
        |simulation, report| simulation.measure_oracle_editor(report),
        &expected,
    );
}

#[test]
fn accept_all_can_increase_ter_and_queries_only_admitted_edits() {
    let (model, confidence) = (StubSuggester::default(), ConfidenceThreshold(0.5));
    let expected = [
        ("blind_ter_change", -1.0 / 24.0),
        ("blind_changed", 0.5),
        ("blind_helped_per_harmed", 2.0),
    ];
    assert_simulation(
        &model,
        Some(confidence),
        |simulation, report| simulation.measure_accept_all(report, "blind", confidence),
        &expected,
    );
    assert_eq!(model.0.get(), 4);
}
