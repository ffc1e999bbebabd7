//! The encoder against transformers. `scripts/reference_vectors.py` wrote the fixture.

use std::path::{Path, PathBuf};

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde::Deserialize;
use tempfile::TempDir;

use crate::batching::to_vec;
use crate::checkpoint::EncoderConfig;
use crate::encoder::{AdapterMode, Encoder};
use crate::hub::{BaseModel, CheckpointFiles};
use crate::subword_tokenizer::SubwordTokenizer;
use crate::tokenizer::{Tokenizer, UnigramTokenizer, load_library_tokenizer};
use crate::{BaseModelLocation, ComputeContext, DeviceChoice, Precision};

#[derive(Deserialize)]
struct ReferenceOutput {
    base: BaseModel,
    source: String,
    target: String,
    ids: Vec<u32>,
    feature_step: usize,
    hidden: Vec<f32>,
}

fn fetch_reference(repository: &str) -> (ReferenceOutput, CheckpointFiles<PathBuf>) {
    let references: Vec<ReferenceOutput> =
        serde_json::from_str(include_str!("../../../tests/fixtures/transformers.json")).unwrap();
    let reference = references
        .into_iter()
        .find(|reference| reference.base.repository == repository)
        .unwrap();
    let verification_directory = TempDir::new().unwrap();
    let source = BaseModelLocation {
        directory: None,
        verification_directory: verification_directory.path().to_owned(),
    };
    let files = reference.base.fetch(&source, &|_| {}).unwrap();
    (reference, files)
}

/// Compares the Viterbi search with the `tokenizers` crate, on edge cases and random subword
/// strings.
fn assert_tokenizer_matches_library(tokenizer: &Path) {
    let (actual, library) = (
        UnigramTokenizer::read(tokenizer).unwrap(),
        load_library_tokenizer(tokenizer).unwrap(),
    );
    assert_eq!(actual.vocabulary_size(), library.vocabulary_size());
    let edge_cases = "Donaudampfschiff 1.384,5 ，黑猫吗 ﬁn① é\u{301} \u{200b} a\u{a0}b ▁▁x▁ </s> <unk><mask> 𐌰𐌱x𐌲 🙂🏽 ¨ …";
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut subword = || {
        actual
            .find_subword(rng.random_range(0..actual.vocabulary_size() as u32))
            .unwrap()
    };
    let random = (0..20_000).map(|_| [subword(), subword(), subword()].concat());
    for word in edge_cases.split(' ').map(str::to_owned).chain(random) {
        assert_eq!(
            actual.encode_text(&word).unwrap(),
            library.encode_text(&word).unwrap(),
            "{word}"
        );
    }
}

fn assert_encoder_matches_reference(repository: &str) -> CheckpointFiles<PathBuf> {
    let (reference, files) = fetch_reference(repository);
    let encoder_config = EncoderConfig::read(&files).unwrap();
    let tokenizer = SubwordTokenizer::load(&files, encoder_config.family).unwrap();
    let [source, target] = [&reference.source, &reference.target]
        .map(|text| tokenizer.encode_words(text.split(' ')).unwrap());
    let sequence = tokenizer.build_pair_sequence(&source, &target);
    assert_eq!(sequence.ids, reference.ids);

    let run = |precision, layer_count| {
        let compute = ComputeContext::new(DeviceChoice::Cpu, precision).unwrap();
        let encoder =
            Encoder::load(&files, layer_count, AdapterMode::Merged(&[]), &compute).unwrap();
        to_vec(encoder.forward(&[&sequence]).unwrap())
    };
    let layer_count = encoder_config.num_hidden_layers;
    let sampled: Vec<f32> = run(Precision::F32, layer_count)
        .into_iter()
        .step_by(reference.feature_step)
        .collect();
    let error = compute_relative_error(&sampled, &reference.hidden);
    assert!(error < 1e-4, "{error}");

    // The tagger reads three quarters of the layers. Any quantization changes a few of XLM-R's
    // tokens greatly, so the median error is checked.
    let [fast, exact] =
        [Precision::Auto, Precision::F32].map(|precision| run(precision, layer_count * 3 / 4));
    let tokens = fast
        .chunks(encoder_config.hidden_size)
        .zip(exact.chunks(encoder_config.hidden_size));
    let mut errors: Vec<f32> = tokens
        .map(|(fast, exact)| compute_relative_error(fast, exact))
        .collect();
    errors.sort_by(f32::total_cmp);
    assert!(errors[errors.len() / 2] < 0.1, "{errors:?}");
    files
}

fn compute_relative_error(actual: &[f32], exact: &[f32]) -> f32 {
    assert_eq!(actual.len(), exact.len());
    let squared_error: f32 = actual.iter().zip(exact).map(|(a, b)| (a - b).powi(2)).sum();
    (squared_error / exact.iter().map(|x| x * x).sum::<f32>()).sqrt()
}

#[test]
fn xlm_roberta_matches() {
    assert_tokenizer_matches_library(
        &assert_encoder_matches_reference("FacebookAI/xlm-roberta-large").tokenizer,
    );
}

#[test]
#[ignore = "downloads 2.6 GB that everyday use does not need"]
fn multilingual_bert_and_labse_match() {
    assert_encoder_matches_reference("google-bert/bert-base-multilingual-cased");
    assert_encoder_matches_reference("sentence-transformers/LaBSE");
}
