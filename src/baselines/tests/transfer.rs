//! The predictor-estimator on the tiny base model.

use std::{fs, slice};

use postedit_models::{Bundle, Recipe};
use postedit_qe::Thresholds;
use serde_json::{Value, json};

use super::pairs::{assert_close, create_unequal_length_pairs};
use super::tiny::TinyFixture;
use crate::register_systems;

fn build_recipe(
    fixture: &TinyFixture,
    example_count: usize,
    pooling: &str,
    layers: usize,
    pretraining: Value,
) -> Recipe {
    register_systems();
    let mut recipe = serde_json::to_value(fixture.create_recipe(example_count)).unwrap();
    let encoder = json!({"layers": layers, "adapted_layers": layers, "rank": 8});
    recipe["design"] =
        json!({"system": "transfer", "encoder": encoder, "pooling": pooling, "width": 16});
    recipe["pretraining"] = pretraining;
    serde_json::from_value(recipe).unwrap()
}

fn build_pretraining_config(example_count: usize) -> Value {
    json!([{"source": "train.src", "target": "train.pe", "tokenized": true, "examples": example_count}])
}

#[test]
fn transfer_model_fits_tags_gaps_and_hter() {
    let fixture = TinyFixture::new();
    // The estimator reads each side separately, and a random encoder passes little source
    // information to the target. So remove the third row, whose MT equals the fourth's.
    for part in ["src", "mt", "pe", "tags", "source_tags", "hter"] {
        let file = fixture.path(&format!("train.{part}"));
        let text = fs::read_to_string(&file).unwrap();
        let mut lines: Vec<_> = text.split_inclusive('\n').collect();
        lines.remove(2);
        fs::write(file, lines.concat()).unwrap();
    }
    let out = fixture.path("transfer");
    fixture
        .train(
            &build_recipe(&fixture, 1200, "first", 2, json!([])),
            &out,
            None,
        )
        .unwrap();
    let mut model = fixture.load_estimator(&Bundle::open(&out).unwrap());
    let (mut unedited_hters, mut edited_hters) = (Vec::new(), Vec::new());
    for row in fixture.read_corpus() {
        let scores = model
            .estimate(slice::from_ref(&row.example.pair))
            .unwrap()
            .remove(0);
        assert_eq!(
            Thresholds::default().binarize(&scores.error_probabilities.thorough),
            row.example.tags
        );
        assert!(scores.lacks_links);
        if row.example.hter == Some(0.0) {
            unedited_hters.push(scores.hter)
        } else {
            edited_hters.push(scores.hter)
        }
    }
    let is_lower = |low: &f32| edited_hters.iter().all(|high| low < high);
    assert!(
        unedited_hters.iter().all(is_lower),
        "{unedited_hters:?} {edited_hters:?}"
    );
}

#[test]
fn masked_lm_pretraining_precedes_tagging() {
    let fixture = TinyFixture::new();
    let (recipe, out) = (
        build_recipe(&fixture, 6, "mean", 2, build_pretraining_config(600)),
        fixture.path("transfer"),
    );
    let losses = fixture.train_and_collect_losses(&recipe, &out);
    let mean = |losses: &[f32]| losses.iter().sum::<f32>() / losses.len() as f32;
    let (early, late) = (mean(&losses[..8]), mean(&losses[losses.len() - 10..][..8]));
    assert!(late < 0.9 * early, "{losses:?}");

    let (mut model, pairs) = (
        fixture.load_estimator(&Bundle::open(&out).unwrap()),
        create_unequal_length_pairs(),
    );
    for (pair, batched) in pairs.iter().zip(model.estimate(&pairs).unwrap()) {
        assert_close(&batched, &model.estimate(slice::from_ref(pair)).unwrap()[0]);
    }
}

#[test]
fn pretraining_requires_all_encoder_layers() {
    let fixture = TinyFixture::new();
    let error = fixture.train(
        &build_recipe(&fixture, 6, "mean", 1, build_pretraining_config(6)),
        &fixture.path("out"),
        None,
    );
    assert!(
        error
            .unwrap_err()
            .to_string()
            .contains("needs all 2 layers")
    );
}
