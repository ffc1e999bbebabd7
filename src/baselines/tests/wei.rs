//! Wei et al.'s three models on the tiny base model.

use std::collections::BTreeSet;
use std::fs;

use postedit_models::{Bundle, Recipe, TrainingRun};
use postedit_qe::{Assessment, Operation, Sensitivity, StepOutcome, Thresholds};
use serde_json::json;

use super::pairs::{assert_close, create_pair, create_unequal_length_pairs};
use super::tiny::TinyFixture;
use crate::register_systems;

/// `query_count` is the number of training examples for each of the three models.
fn build_recipe(fixture: &TinyFixture, query_count: usize, similarity: bool) -> Recipe {
    register_systems();
    let encoder = json!({"layers": 2, "adapted_layers": 2, "rank": 8});
    let spans = |system| {
        let weight = if similarity { 0.5 } else { 0.0 };
        json!({"system": system, "encoder": encoder, "max_tokens": 128, "similarity": similarity, "unmarked_weight": weight})
    };
    let part = |config, dropped| {
        let corpus = json!({"path": "train", "pair": "en-de", "examples": query_count, "aligned": 6, "dropped": dropped});
        json!({"design": config, "post_edits": [corpus]})
    };
    let mut recipe = serde_json::to_value(fixture.create_recipe(0)).unwrap();
    recipe["design"] = json!({"system": "paper"});
    recipe["post_edits"] = json!([]);
    recipe["parts"] = json!({
        "tagger": part(json!({"system": "tagger", "encoder": encoder}), 0),
        "aligner": part(spans("aligner"), 0),
        "gap-linker": part(spans("gap-linker"), query_count / 4),
    });
    fs::write(
        fixture.path("paper.toml"),
        toml::to_string(&recipe).unwrap(),
    )
    .unwrap();
    Recipe::read(&fixture.path("paper.toml")).unwrap()
}

fn train_bundle(fixture: &TinyFixture, query_count: usize, similarity: bool) -> Bundle {
    let out = fixture.path("paper");
    fixture
        .train(&build_recipe(fixture, query_count, similarity), &out, None)
        .unwrap();
    Bundle::open(&out).unwrap()
}

#[test]
fn pipeline_fits_training_labels() {
    let fixture = TinyFixture::new();
    let mut model = fixture.load_estimator(&train_bundle(&fixture, 600, true));
    let dataset = fixture.build_dataset(&build_recipe(&fixture, 6, true).parts["aligner"]);
    let mut operations = BTreeSet::new();
    for example in dataset
        .examples
        .iter()
        .map(|training_example| &training_example.example)
    {
        let pair = &example.pair;
        let scores = model
            .estimate(std::slice::from_ref(pair))
            .unwrap()
            .remove(0);
        let actual = Assessment::new(pair, &scores, Sensitivity::Thorough, Thresholds::default());
        let expected = example.alignment.as_ref().unwrap();
        assert_eq!(actual.binary_tags.source, example.tags.source);
        assert_eq!(actual.binary_tags.target, example.tags.target);
        let confident_gap_links = scores.gap_links.iter().filter(|link| link.p > 0.5);
        let expected_gaps = expected.gap_links.iter();
        assert_eq!(
            confident_gap_links
                .map(|link| (link.source, link.gap))
                .collect::<Vec<_>>(),
            expected_gaps
                .map(|link| (link.source, link.gap))
                .collect::<Vec<_>>(),
        );
        assert_eq!(
            actual
                .links
                .iter()
                .map(|link| (link.source, link.target))
                .collect::<Vec<_>>(),
            expected
                .links
                .iter()
                .map(|link| (link.source, link.target))
                .collect::<Vec<_>>(),
        );
        operations.extend(actual.edits.iter().map(|edit| edit.op));
    }
    assert!(operations.contains(&Operation::Rep) && operations.contains(&Operation::Ins));
}

#[test]
fn stepwise_estimation_yields_tags_first_and_matches_batched_scores() {
    let fixture = TinyFixture::new();
    let mut model = fixture.load_estimator(&train_bundle(&fixture, 24, false));
    let pairs = create_unequal_length_pairs();
    for (pair, batched) in pairs.iter().zip(model.estimate(&pairs).unwrap()) {
        let mut estimation = model.as_incremental().unwrap().start_task(pair);
        let StepOutcome::PartialScores(tags) = estimation.run_step().unwrap() else {
            panic!("tags do not come first");
        };
        assert!(tags.lacks_links && !batched.lacks_links);
        let done = loop {
            if let StepOutcome::Done(scores) = estimation.run_step().unwrap() {
                break scores;
            }
        };
        assert_eq!(
            tags.error_probabilities.focused.target,
            done.error_probabilities.focused.target
        );
        assert_close(&done, &batched);
    }
}

#[test]
fn pair_longer_than_max_tokens_is_aligned_to_last_word() {
    let fixture = TinyFixture::new();
    let mut model = fixture.load_estimator(&train_bundle(&fixture, 8, true));
    let long = create_pair(
        &("big dog ".repeat(35) + "fish"),
        &("gross hund ".repeat(35) + "fish"),
    );
    let scores = model.estimate(&[long]).unwrap().remove(0);
    assert!(scores.gap_links.iter().map(|link| link.source.0).eq(0..71));
    assert_eq!(scores.error_probabilities.focused.gaps.len(), 72);
    assert!(
        scores
            .links
            .iter()
            .any(|link| (link.source.0, link.target.0) == (70, 70))
    );
}

#[test]
fn paused_training_resumes_at_current_part() {
    let fixture = TinyFixture::new();
    let (recipe, out) = (build_recipe(&fixture, 24, true), fixture.path("resumed"));
    while !TrainingRun::is_finished(&out) {
        assert!(Bundle::open(&out).is_err());
        fixture.train(&recipe, &out, Some(2)).unwrap();
    }
    assert_eq!(
        Bundle::open(&out).unwrap().card().fingerprint,
        train_bundle(&fixture, 24, true).card().fingerprint
    );
    let other = fixture.train(&self::build_recipe(&fixture, 25, true), &out, None);
    assert!(
        other
            .unwrap_err()
            .to_string()
            .contains("from another recipe")
    );
}
