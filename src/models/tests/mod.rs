//! End-to-end model tests on a tiny random base model, and parity tests against transformers.

mod ensemble;
mod infilling;
mod pairs;
mod tiny;
mod transformers;

use std::fs;

use postedit_qe::{Assessment, Estimator, Operation, Sensitivity, Thresholds};

use self::pairs::{assert_close, create_pair, create_unequal_length_pairs};
use self::tiny::TinyFixture;
use super::encoder::{AdapterMode, Encoder};
use super::heads::PaddedBatch;
use super::network::TaggerNetwork;
use super::subword_tokenizer::SubwordTokenizer;
use super::{
    Bundle, ComputeContext, DeviceChoice, ModelTask, Precision, TrainingRun, weights, windows,
};

#[test]
fn batched_scores_match_single_pair_scores() {
    let fixture = TinyFixture::new();
    let mut model = fixture.load_one_pass(&fixture.train_bundle(16));
    let pairs = create_unequal_length_pairs();
    for (pair, batched) in pairs.iter().zip(model.estimate(&pairs).unwrap()) {
        assert_close(
            &batched,
            &model.estimate(std::slice::from_ref(pair)).unwrap()[0],
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_trains_and_matches_cpu() {
    let mut fixture = TinyFixture::new();
    let cpu = fixture.compute.clone();
    let on_gpu = |precision| ComputeContext::new(DeviceChoice::Cuda(0), precision).unwrap();
    fixture.compute = on_gpu(Precision::Auto);
    let (bundle, pairs) = (fixture.train_bundle(16), create_unequal_length_pairs());
    let [exact, in_f32, in_bf16] =
        [cpu, on_gpu(Precision::F32), on_gpu(Precision::Auto)].map(|compute| {
            fixture.compute = compute;
            fixture.load_one_pass(&bundle).estimate(&pairs).unwrap()
        });
    for ((exact, in_f32), in_bf16) in exact.iter().zip(in_f32).zip(in_bf16) {
        assert_close(exact, &in_f32);
        let mut probabilities = exact
            .error_probabilities
            .thorough
            .target
            .iter()
            .zip(in_bf16.error_probabilities.thorough.target);
        assert!(probabilities.all(|(exact, half)| (exact - half).abs() < 0.05));
    }
}

#[test]
fn batched_training_forward_matches_merged_model_on_single_pairs() {
    let fixture = TinyFixture::new();
    let bundle = fixture.train_bundle(40);
    let design = bundle.get_config(ModelTask::Tagging).unwrap();
    let encoder = Encoder::load(
        &fixture.files,
        design.layer_count,
        AdapterMode::Trainable(design.adapted_layer_count),
        &fixture.compute,
    )
    .unwrap();
    let tokenizer =
        SubwordTokenizer::load(&fixture.files, encoder.encoder_config().family).unwrap();
    let initial = TaggerNetwork::new(
        design,
        encoder.encoder_config(),
        0,
        &encoder.device().clone().autodiff(),
    );
    let network = weights::from_bytes(initial, bundle.weights().unwrap()).unwrap();

    let pairs = create_unequal_length_pairs();
    let windows = pairs.each_ref().map(|pair| {
        windows::split_pair(pair, &tokenizer, 512)
            .unwrap()
            .remove(0)
    });
    let windows = windows.each_ref();
    let output = network
        .forward(
            design,
            &encoder,
            &windows,
            &PaddedBatch::new(&windows, encoder.device()),
        )
        .unwrap();
    assert!(output.target.is_autodiff());
    let mut merged = fixture.load_one_pass(&bundle);
    for (pair, in_training) in pairs.iter().zip(output.into_scores(&windows)) {
        assert_close(
            &in_training,
            &merged.estimate(std::slice::from_ref(pair)).unwrap()[0],
        );
    }
}

#[test]
fn model_overfits_small_corpus() {
    let fixture = TinyFixture::new();
    let mut model = fixture.load_one_pass(&fixture.train_bundle(800));
    let mut operations = Vec::new();
    for row in fixture.read_corpus() {
        let pair = &row.example.pair;
        let scores = model
            .estimate(std::slice::from_ref(pair))
            .unwrap()
            .remove(0);
        let assessment =
            Assessment::new(pair, &scores, Sensitivity::Thorough, Thresholds::default());
        assert_eq!(
            assessment.binary_tags,
            row.example.tags,
            "{}",
            pair.target.text()
        );
        operations.extend(assessment.edits.iter().map(|edit| edit.op));
    }
    assert!(operations.contains(&Operation::Ins));
}

#[test]
fn resumed_run_produces_identical_weights() {
    let fixture = TinyFixture::new();
    let (recipe, output_directory) = (fixture.create_recipe(60), fixture.path("resumed"));
    assert_eq!(
        fixture.train(&recipe, &output_directory, Some(3)).unwrap(),
        [1, 2, 3]
    );
    assert!(TrainingRun::is_unfinished(&output_directory));
    let other_recipe = fixture
        .train(&fixture.create_recipe(61), &output_directory, None)
        .unwrap_err();
    assert!(format!("{other_recipe:#}").contains("another recipe"));

    assert_eq!(
        fixture.train(&recipe, &output_directory, None).unwrap()[0],
        4
    );
    assert!(!TrainingRun::is_unfinished(&output_directory));
    assert_eq!(
        Bundle::open(&output_directory).unwrap().manifest,
        fixture.train_bundle(60).manifest
    );
}

#[test]
fn saved_bundle_round_trips() {
    let fixture = TinyFixture::new();
    let mut bundle = fixture.train_bundle(16);
    bundle.manifest.calibration.fallback.focused.target = 0.75;
    bundle.save(&fixture.path("copy")).unwrap();
    let copy = Bundle::open(&fixture.path("copy")).unwrap();
    assert_eq!(copy.manifest, bundle.manifest);
    let pairs = create_unequal_length_pairs();
    assert_eq!(
        fixture.load_one_pass(&copy).estimate(&pairs).unwrap(),
        fixture.load_one_pass(&bundle).estimate(&pairs).unwrap()
    );
}

#[test]
fn averaging_requires_shared_first_stage() {
    let fixture = TinyFixture::new();
    let (recipe, early) = (fixture.create_recipe(60), fixture.path("early"));
    fixture.train(&recipe, &early, Some(2)).unwrap();
    let (earlier, later) = (Bundle::open(&early).unwrap(), fixture.train_bundle(60));
    let [none, half, all] =
        [0.0, 0.5, 1.0].map(|weight| Bundle::average(&earlier, &later, weight).unwrap());
    let scores = |bundle: &Bundle| {
        fixture
            .load_one_pass(bundle)
            .estimate(&[create_pair("red cat", "rot")])
            .unwrap()
    };
    assert_eq!(
        (scores(&none), scores(&all)),
        (scores(&earlier), scores(&later))
    );
    assert!(![scores(&earlier), scores(&later)].contains(&scores(&half)));
    assert!(Bundle::average(&fixture.train_bundle(8), &later, 0.5).is_err());

    let [one, other] = [1, 2].map(|seed| {
        let mut branch = later.clone();
        branch
            .manifest
            .stages
            .push(later.manifest.stages[0].clone());
        branch.manifest.stages[1].recipe["seed"] = (100 + seed).into();
        branch
    });
    let stages = Bundle::average(&one, &other, 0.5).unwrap().manifest.stages;
    assert_eq!(stages[..2], one.manifest.stages);
    assert_eq!(stages[2..], other.manifest.stages[1..]);
}

#[test]
fn corrupt_or_newer_bundle_is_rejected() {
    let fixture = TinyFixture::new();
    let directory = fixture.path("copy");
    fixture.train_bundle(8).save(&directory).unwrap();
    fs::write(directory.join("weights.safetensors"), "half").unwrap();
    assert!(
        Bundle::open(&directory)
            .unwrap()
            .weights()
            .unwrap_err()
            .to_string()
            .contains("is damaged")
    );
    fs::write(directory.join("manifest.json"), r#"{"format_version": 99}"#).unwrap();
    assert!(format!("{:#}", Bundle::open(&directory).err().unwrap()).contains("format version 99"));
}

#[test]
fn format_version_1_is_read_and_saved_as_version_2() {
    let fixture = TinyFixture::new();
    let (bundle, directory) = (fixture.train_bundle(8), fixture.path("model"));
    let path = directory.join("manifest.json");
    let version_2 = fs::read_to_string(&path).unwrap();
    let version_1 = version_2.replace(r#""format_version": 2"#, r#""format_version": 1"#);
    assert_ne!(version_1, version_2);
    assert!(!version_1.contains(r#""parts""#) && !version_1.contains(r#""system""#));
    fs::write(&path, version_1).unwrap();

    let reopened = Bundle::open(&directory).unwrap();
    assert_eq!(reopened.card(), bundle.card());
    reopened.save(&directory).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), version_2);
}

#[test]
fn parts_and_vocabulary_round_trip() {
    let fixture = TinyFixture::new();
    let plain = fixture.train_bundle(8);
    let composite = plain.clone().with_vocabulary(&["red", "cat"]).unwrap();
    let duplicated = composite
        .clone()
        .with_parts(vec![plain.clone(), plain.clone()]);
    assert_eq!(
        duplicated.err().unwrap().to_string(),
        "two parts are named model"
    );
    let directory = fixture.path("whole");
    composite
        .with_parts(vec![plain.clone()])
        .unwrap()
        .save(&directory)
        .unwrap();
    let copy = Bundle::open(&directory).unwrap();
    assert_eq!(copy.vocabulary::<Vec<String>>().unwrap(), ["red", "cat"]);
    assert_eq!(copy.part("model").unwrap().card(), plain.card());
    assert_eq!(copy.base_models().len(), 1);

    fs::write(directory.join("vocabulary.json"), "[]").unwrap();
    let error = Bundle::open(&directory)
        .unwrap()
        .vocabulary::<Vec<String>>();
    assert!(error.unwrap_err().to_string().contains("is damaged"));
}

#[test]
fn modified_base_model_fails_checksum_after_earlier_verification() {
    let fixture = TinyFixture::new();
    let base = fixture.create_recipe(1).base.unwrap();
    base.fetch(&fixture.source, &|_| {}).unwrap();
    fs::write(&fixture.files.weights, "something else").unwrap();
    assert!(
        base.fetch(&fixture.source, &|_| {})
            .unwrap_err()
            .to_string()
            .contains("model.safetensors is damaged")
    );
}

#[test]
fn pair_longer_than_window_is_scored_completely() {
    let fixture = TinyFixture::new();
    let mut model = fixture.load_one_pass(&fixture.train_bundle(8));
    let long_word = "x".repeat(5000);
    let pairs = [
        create_pair(&"big dog eats ".repeat(150), &"hund isst ".repeat(200)),
        create_pair("cat", &format!("{long_word} \u{200B} ").repeat(40)),
    ];
    for (pair, scores) in pairs.iter().zip(model.estimate(&pairs).unwrap()) {
        let (probabilities, words) = (&scores.error_probabilities.focused, pair.target.len());
        assert_eq!(
            [
                probabilities.source.len(),
                probabilities.target.len(),
                probabilities.gaps.len()
            ],
            [pair.source.len(), words, words + 1]
        );
        assert!(probabilities.target.iter().all(|p| (1e-6..1.0).contains(p)));
        assert!(
            scores
                .gap_links
                .iter()
                .map(|link| link.source.0)
                .eq(0..pair.source.len())
        );
        assert!(scores.links.iter().all(|link| link.target.0 < words));
    }
}
