//! Trains a small version of each shipped recipe on a synthetic corpus of noun substitutions.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use postedit_models::{
    BaseModelLocation, Bundle, ComputeContext, DeviceChoice, LoadContext, Precision, Recipe,
    TrainingRun,
};
use postedit_qe::{Estimator, Scores, SecondOpinion};
use postedit_text::{SentencePair, Tokenization};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::tiny::open_shipped_bundle;
use crate::register_systems;

const WORDS: [[(&str, &str); 3]; 3] = [
    [("red", "rot"), ("old", "alt"), ("big", "gross")],
    [("cat", "Katze"), ("dog", "Hund"), ("fish", "Fisch")],
    [("eats", "isst"), ("sleeps", "ruht"), ("runs", "rennt")],
];

struct Fixture {
    directory: TempDir,
    compute: ComputeContext,
    source: BaseModelLocation,
}

impl Fixture {
    fn new() -> Self {
        register_systems();
        let (directory, mut rng) = (TempDir::new().unwrap(), ChaCha8Rng::seed_from_u64(1));
        let mut files: [String; 6] = Default::default();
        for _ in 0..400 {
            let number = rng.random_range(0..9);
            let source_words = WORDS.map(|choices| *choices.choose(&mut rng).unwrap());
            let ([a, b, c], [x, right, z]) = (
                source_words.map(|word| word.0),
                source_words.map(|word| word.1),
            );
            let mt_word = if rng.random_bool(0.6) {
                WORDS[1].choose(&mut rng).unwrap().1
            } else {
                right
            };
            let (tag, hter) = if mt_word == right {
                ("OK", 0.0)
            } else {
                ("BAD", 0.25)
            };
            let lines = [
                format!("{a} {b} {c} {number}"),
                format!("{x} {mt_word} {z} {number}"),
                format!("{x} {right} {z} {number}"),
                format!("OK OK OK {tag} OK OK OK OK OK"),
                format!("OK {tag} OK OK"),
                hter.to_string(),
            ];
            files
                .iter_mut()
                .zip(lines)
                .for_each(|(file, line)| *file += &(line + "\n"));
        }
        for (part, text) in ["src", "mt", "pe", "tags", "source_tags", "hter"]
            .iter()
            .zip(files)
        {
            fs::write(directory.path().join(format!("train.{part}")), text).unwrap();
        }
        let (compute, receipts) = (
            ComputeContext::new(DeviceChoice::Cpu, Precision::F32).unwrap(),
            directory.path().join("checked"),
        );
        Self {
            directory,
            compute,
            source: BaseModelLocation {
                directory: None,
                verification_directory: receipts,
            },
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Returns the number of steps run.
    fn run_training(&self, recipe: &Value, out: &str, pause_after: Option<usize>) -> Result<usize> {
        let training = TrainingRun {
            recipe: &serde_json::from_value(recipe.clone())?,
            data_directory: self.directory.path(),
            output_directory: &self.path(out),
            initial_bundle: None,
            open_default_bundle: &open_shipped_bundle,
            base_source: &self.source,
            teacher_source: &self.source,
            cache_directory: &self.path("links"),
            compute: &self.compute,
            progress: &|_| {},
        };
        let mut steps = 0;
        training.run(&mut |_| {
            steps += 1;
            if pause_after == Some(steps) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        Ok(steps)
    }

    fn train_bundle(&self, recipe: &Value, out: &str) -> Bundle {
        self.run_training(recipe, out, None).unwrap();
        assert!(!TrainingRun::is_unfinished(&self.path(out)));
        Bundle::open(&self.path(out)).unwrap()
    }

    fn load_estimator(
        &self,
        bundle: &Bundle,
        second_opinion: Option<&SecondOpinion>,
    ) -> Result<Box<dyn Estimator>> {
        bundle.load_estimator(&LoadContext {
            base_source: &self.source,
            compute: &self.compute,
            progress: &|_| {},
            second_opinion,
        })
    }

    /// Every noun occurs as both OK and BAD, so only the source determines the label.
    #[track_caller]
    fn assert_detects_substitutions(&self, bundle: &Bundle) {
        let mut model = self.load_estimator(bundle, None).unwrap();
        let (mut right, mut wrong) = (Vec::new(), Vec::new());
        for (source_words, translation) in WORDS[1] {
            for (_, mt_word) in WORDS[1] {
                let pair = build_pair(
                    &format!("old {source_words} eats 7"),
                    &format!("alt {mt_word} isst 7"),
                );
                let scores = model.estimate(&[pair]).unwrap().remove(0);
                if mt_word == translation {
                    &mut right
                } else {
                    &mut wrong
                }
                .push(scores);
            }
        }
        let outputs: [fn(&Scores) -> f32; 3] = [
            |scores| scores.error_probabilities.thorough.target[1],
            |scores| scores.error_probabilities.thorough.source[1],
            |scores| scores.hter,
        ];
        for output in outputs {
            let [right, wrong] =
                [&right, &wrong].map(|all| all.iter().map(output).collect::<Vec<_>>());
            assert!(
                right.iter().all(|low| wrong.iter().all(|high| low < high)),
                "{right:?} {wrong:?}"
            );
        }
        assert!(wrong.iter().all(
            |scores| scores.lacks_links && scores.error_probabilities.thorough.target[1] > 0.5
        ));

        let edge_cases = [
            build_pair("cat", &"Hund ".repeat(450)),
            build_pair("red dog runs", "Katze"),
        ];
        for (pair, batched) in edge_cases.iter().zip(model.estimate(&edge_cases).unwrap()) {
            let single = model
                .estimate(std::slice::from_ref(pair))
                .unwrap()
                .remove(0);
            let [single, batched] = [single, batched]
                .map(|scores| scores.error_probabilities.focused.as_slices().concat());
            assert_eq!(single.len(), pair.source.len() + 2 * pair.target.len() + 1);
            assert!(
                single
                    .iter()
                    .zip(batched)
                    .all(|(a, b)| (a - b).abs() < 1e-4)
            );
        }
    }
}

fn build_pair(source: &str, target: &str) -> SentencePair {
    SentencePair::new(source, target, Tokenization::Whitespace)
}

fn read_small_recipe(name: &str) -> Value {
    fn shrink(recipe: &mut Value) {
        recipe["held_out"] = json!([]);
        let small = [
            ("/post_edits/0/path", json!("train")),
            ("/pretraining/0/source", json!("train.src")),
            ("/pretraining/0/target", json!("train.pe")),
            ("/learning_rate", json!(0.01)),
            ("/warmup_steps", json!(5)),
            ("/batch_tokens", json!(250)),
            ("/passes", json!(10)),
            ("/design/table_bits", json!(16)),
            ("/design/linear/table_bits", json!(16)),
            ("/design/words/width", json!(16)),
            ("/design/words/dropout", json!(0.0)),
            ("/design/width", json!(96)),
            ("/design/estimator_width", json!(8)),
            ("/design/pretraining_passes", json!(4)),
            ("/design/predictor/transformer/layers", json!(1)),
        ];
        for (key, value) in small {
            recipe
                .pointer_mut(key)
                .into_iter()
                .for_each(|old| *old = value.clone());
        }
    }
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../config/recipes/{name}.toml"));
    let mut recipe = serde_json::to_value(Recipe::read(&path).unwrap()).unwrap();
    shrink(&mut recipe);
    recipe
}

fn assert_recipe_learns(name: &str) {
    let fixture = Fixture::new();
    fixture.assert_detects_substitutions(&fixture.train_bundle(&read_small_recipe(name), name));
}

#[test]
fn the_linear_model_learns() {
    assert_recipe_learns("linear");
}

#[test]
fn nuqe_learns() {
    let (fixture, mut recipe) = (Fixture::new(), read_small_recipe("nuqe"));
    // At the other models' learning rate, the few ReLU units of the last layer die.
    recipe["learning_rate"] = json!(0.003);
    fixture.assert_detects_substitutions(&fixture.train_bundle(&recipe, "nuqe"));
}

#[test]
fn the_rnn_predictor_estimator_learns() {
    assert_recipe_learns("predest-rnn");
}

#[test]
fn the_transformer_predictor_estimator_learns() {
    assert_recipe_learns("predest-transformer");
}

#[test]
fn linear_training_rejects_directory_of_paused_run() {
    let fixture = Fixture::new();
    fixture
        .run_training(&read_small_recipe("nuqe"), "out", Some(1))
        .unwrap();
    let error = fixture
        .run_training(&read_small_recipe("linear"), "out", None)
        .unwrap_err();
    assert!(error.to_string().contains("another recipe"));
}

#[test]
fn resumed_run_reproduces_word_dropout() {
    let (fixture, mut recipe) = (Fixture::new(), read_small_recipe("predest-rnn"));
    (recipe["passes"], recipe["design"]["pretraining_passes"]) = (json!(1), json!(1));
    recipe["design"]["words"]["dropout"] = json!(0.3);
    fixture.run_training(&recipe, "paused", Some(3)).unwrap();
    let [paused, uninterrupted] =
        ["paused", "unbroken"].map(|out| fixture.train_bundle(&recipe, out).manifest);
    assert_eq!(paused.weights_sha256, uninterrupted.weights_sha256);
}

fn build_stacked_recipe(member: Value) -> Value {
    let mut recipe = read_small_recipe("stacked");
    recipe["design"]["members"] = json!([member]);
    recipe
}

#[test]
fn stacked_model_trains_on_jackknifed_predictions_and_resumes() {
    let fixture = Fixture::new();
    let recipe =
        build_stacked_recipe(json!({"name": "inner", "recipe": read_small_recipe("linear")}));
    let all = fixture.run_training(&recipe, "unbroken", None).unwrap();
    fixture.run_training(&recipe, "stack", Some(15)).unwrap();
    assert!(TrainingRun::is_unfinished(&fixture.path("stack")));

    let fold_model = Bundle::open(&fixture.path("stack/.jackknife/inner-1")).unwrap();
    let fold_model: Recipe =
        serde_json::from_value(fold_model.manifest.stages[0].recipe.clone()).unwrap();
    assert_eq!(fold_model.excluded_fold.map(|fold| fold.index), Some(0));

    assert_eq!(
        fixture.run_training(&recipe, "stack", None).unwrap(),
        all - 10
    );
    assert!(!fixture.path("stack/.jackknife").exists());
    fixture.assert_detects_substitutions(&Bundle::open(&fixture.path("stack")).unwrap());
}

#[test]
fn held_out_fold_is_excluded_from_tagging_and_pretraining() {
    let fixture = Fixture::new();
    let mut recipe = read_small_recipe("predest-rnn");
    (recipe["passes"], recipe["design"]["pretraining_passes"]) = (json!(1), json!(1));
    // Ten segments a step.
    recipe["batch_tokens"] = json!(80);
    let steps = [0, 1].map(|index| {
        recipe["left_out"] = json!({"index": index, "of": 2});
        fixture
            .run_training(&recipe, &format!("without-{index}"), None)
            .unwrap()
    });
    // Each of the 400 segments is in one of the two runs, for both phases.
    assert!((80..=84).contains(&(steps[0] + steps[1])), "{steps:?}");
}

#[test]
fn stacked_member_trained_on_same_corpus_requires_jackknifed_predictions() {
    let fixture = Fixture::new();
    fixture.train_bundle(&read_small_recipe("linear"), "seen");
    let leaky = build_stacked_recipe(json!({"name": "seen", "model": "seen"}));
    let error = fixture.run_training(&leaky, "leaky", None).unwrap_err();
    assert!(format!("{error:#}").contains("trained on the same corpus"));

    let given =
        build_stacked_recipe(json!({"name": "seen", "model": "seen", "predictions": "train"}));
    fixture.assert_detects_substitutions(&fixture.train_bundle(&given, "given"));
}

#[test]
fn a_second_opinion_becomes_tags_and_hter() {
    let fixture = Fixture::new();
    let bundle = fixture.train_bundle(&read_small_recipe("ape-qe"), "ape");
    let error = fixture.load_estimator(&bundle, None).err().unwrap();
    assert!(error.to_string().contains("--second-opinion"));

    let [opinion, other] = ["alt Katze isst", "alt Hund isst"].map(|translation| {
        let pairs = [("old cat eats".to_owned(), translation.to_owned())];
        SecondOpinion::new(pairs, Tokenization::Whitespace)
    });
    let [card, other_card] = [&opinion, &other].map(|it| bundle.compute_card(Some(it)).unwrap());
    assert_ne!(card.fingerprint, other_card.fingerprint);

    let mut model = fixture.load_estimator(&bundle, Some(&opinion)).unwrap();
    assert_eq!(*model.card(), card);
    let scores = model
        .estimate(&[build_pair("old cat eats", "Hund isst")])
        .unwrap()
        .remove(0);
    let bad = postedit_qe::Thresholds::default().binarize(&scores.error_probabilities.focused);
    assert_eq!(
        (bad.source, bad.target),
        (vec![true, true, false], vec![true, false])
    );
    assert_eq!(
        (bad.gaps.iter().filter(|&&bad| bad).count(), scores.hter),
        (1, 2.0 / 3.0)
    );
    assert!(
        model
            .estimate(&[build_pair("red dog", "rot Hund")])
            .is_err(),
        "no opinion is not OK"
    );
}

#[test]
fn ape_with_suggestion_model_bundles_both_default_models() {
    let bundle = Fixture::new().train_bundle(&read_small_recipe("ape-wordings"), "ape");
    assert_eq!(bundle.manifest.parts, ["marks", "wordings"]);
    assert!(!bundle.requires_second_opinion());
}
