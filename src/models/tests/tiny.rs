//! A two-layer BERT with random weights, and a corpus of six lines to train it on.
//! `postedit-baselines` includes this file.

#![allow(
    dead_code,
    reason = "the tests of each crate use only some of the methods"
)]

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use postedit_datasets::wmt;
use postedit_models::training::TrainingDataset;
use postedit_models::{
    BaseModelLocation, Bundle, CheckpointFiles, ComputeContext, DeviceChoice, LoadContext,
    ModelTask, OnePassEstimator, Precision, Recipe, StepReport, TrainingRun,
};
use postedit_qe::Estimator;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::json;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

const HIDDEN_SIZE: usize = 32;
const MAX_SEQUENCE_LENGTH: usize = 160;
const VOCABULARY: &str = "[MASK] [UNK] [CLS] [SEP] x ##x red big old cat dog fish eats now rot gross alt katze hund fisch isst jetzt";
const CORPUS: [(&str, &str); 6] = [
    (
        "src",
        "red cat\nred cat\nbig dog eats\nbig dog eats fish\nold fish\nold dog eats now\n",
    ),
    (
        "mt",
        "rot katze\nrot hund\ngross hund isst\ngross hund isst\nalt fisch jetzt\nalt hund isst jetzt\n",
    ),
    (
        "pe",
        "rot katze\nrot katze\ngross hund isst\ngross hund isst fisch\nalt fisch\nalt hund isst jetzt\n",
    ),
    (
        "source_tags",
        "OK OK\nOK BAD\nOK OK OK\nOK OK OK BAD\nOK OK\nOK OK OK OK\n",
    ),
    (
        "tags",
        "OK OK OK OK OK\nOK OK OK BAD OK\nOK OK OK OK OK OK OK\nOK OK OK OK OK OK BAD\n\
         OK OK OK OK OK BAD OK\nOK OK OK OK OK OK OK OK OK\n",
    ),
    ("hter", "0\n0.5\n0\n0.25\n0.5\n0\n"),
];

pub struct TinyFixture {
    directory: TempDir,
    pub files: CheckpointFiles<PathBuf>,
    pub source: BaseModelLocation,
    pub compute: ComputeContext,
}

impl TinyFixture {
    pub fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let write = |name: &str, bytes: &[u8]| {
            fs::write(directory.path().join(name), bytes).unwrap();
            directory.path().join(name)
        };
        for (extension, lines) in CORPUS {
            write(&format!("train.{extension}"), lines.as_bytes());
        }
        let config = json!({
            "model_type": "bert", "hidden_size": HIDDEN_SIZE, "intermediate_size": 2 * HIDDEN_SIZE, "num_attention_heads": 2,
            "num_hidden_layers": 2, "layer_norm_eps": 1e-12, "max_position_embeddings": MAX_SEQUENCE_LENGTH,
        });
        let files = CheckpointFiles {
            config: write("config.json", config.to_string().as_bytes()),
            tokenizer: write(
                "tokenizer.json",
                create_tokenizer_json().to_string().as_bytes(),
            ),
            weights: write("model.safetensors", &create_random_weights()),
        };
        let source = BaseModelLocation {
            directory: Some(directory.path().to_owned()),
            verification_directory: directory.path().join("receipts"),
        };
        Self {
            directory,
            files,
            source,
            compute: ComputeContext::new(DeviceChoice::Cpu, Precision::F32).unwrap(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn read_corpus(&self) -> Vec<wmt::SplitRow> {
        wmt::read_rows(&self.path("train")).unwrap()
    }

    pub fn create_recipe(&self, example_count: usize) -> Recipe {
        let [config, tokenizer, weights] = [
            &self.files.config,
            &self.files.tokenizer,
            &self.files.weights,
        ]
        .map(|file| hex::encode(Sha256::digest(fs::read(file).unwrap())));
        let base = json!({
            "repository": "test/tiny", "revision": "1",
            "sha256": {"config": config, "tokenizer": tokenizer, "weights": weights},
        });
        serde_json::from_value(json!({
            "seed": 7, "learning_rate": 0.01, "warmup_steps": 2, "batch_tokens": 72,
            "base": base, "teacher": {"layer": 1, "base": base},
            "design": {
                "layers": 2, "adapted_layers": 1, "rank": 4, "head_width": 32, "tag_layers": [1, 2], "link_layers": [2],
            },
            "post_edits": [{"path": "train", "pair": "en-de", "examples": example_count, "aligned": 6}],
        }))
        .unwrap()
    }

    fn create_training_run<'a>(
        &'a self,
        recipe: &'a Recipe,
        output_directory: &'a Path,
        cache: &'a Path,
    ) -> TrainingRun<'a> {
        TrainingRun {
            recipe,
            data_directory: self.directory.path(),
            output_directory,
            initial_bundle: None,
            open_default_bundle: &open_shipped_bundle,
            base_source: &self.source,
            teacher_source: &self.source,
            cache_directory: cache,
            compute: &self.compute,
            progress: &|_| {},
        }
    }

    pub fn build_dataset(&self, recipe: &Recipe) -> TrainingDataset {
        let cache = self.path("links");
        self.create_training_run(recipe, &cache, &cache)
            .build_dataset()
            .unwrap()
    }

    /// Returns the numbers of the steps that ran.
    pub fn train(
        &self,
        recipe: &Recipe,
        output_directory: &Path,
        pause_step: Option<usize>,
    ) -> Result<Vec<usize>> {
        let cache = self.path("links");
        let training = self.create_training_run(recipe, output_directory, &cache);
        let mut steps = Vec::new();
        training.run(&mut |report| {
            steps.push(report.step);
            if pause_step == Some(report.step) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        Ok(steps)
    }

    /// Trains to the end, and returns the loss of each step.
    pub fn train_and_collect_losses(&self, recipe: &Recipe, output_directory: &Path) -> Vec<f32> {
        let (cache, mut losses) = (self.path("links"), Vec::new());
        let mut record_loss = |report: &StepReport| {
            losses.push(report.loss);
            ControlFlow::Continue(())
        };
        self.create_training_run(recipe, output_directory, &cache)
            .run(&mut record_loss)
            .unwrap();
        losses
    }

    pub fn train_bundle(&self, example_count: usize) -> Bundle {
        self.train(
            &self.create_recipe(example_count),
            &self.path("model"),
            None,
        )
        .unwrap();
        Bundle::open(&self.path("model")).unwrap()
    }

    pub fn load_estimator(&self, bundle: &Bundle) -> Box<dyn Estimator> {
        let context = LoadContext {
            base_source: &self.source,
            compute: &self.compute,
            progress: &|_| {},
            second_opinion: None,
        };
        bundle.load_estimator(&context).unwrap()
    }

    pub fn load_one_pass(&self, bundle: &Bundle) -> OnePassEstimator {
        OnePassEstimator::load(bundle, &self.files, &self.compute).unwrap()
    }
}

pub fn open_shipped_bundle(task: ModelTask) -> Result<Bundle> {
    let name = match task {
        ModelTask::Tagging => "default",
        ModelTask::Infilling => "wordings",
    };
    Bundle::open(
        &Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../../assets")
            .join(name),
    )
}

fn create_tokenizer_json() -> serde_json::Value {
    let ids: serde_json::Map<_, _> = VOCABULARY
        .split(' ')
        .zip(0..)
        .map(|(token, id)| (token.to_owned(), json!(id)))
        .collect();
    json!({
        "version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 1000, "vocab": ids,
        },
    })
}

fn create_random_weights() -> Vec<u8> {
    let mut shapes = Vec::new();
    for (table, rows) in [
        ("word", VOCABULARY.split(' ').count()),
        ("position", MAX_SEQUENCE_LENGTH),
        ("token_type", 2),
    ] {
        shapes.push((
            format!("embeddings.{table}_embeddings.weight"),
            vec![rows, HIDDEN_SIZE],
        ));
    }
    let mut add = |name: String, weight: Vec<usize>| {
        shapes.push((format!("{name}.bias"), vec![weight[0]]));
        shapes.push((format!("{name}.weight"), weight));
    };
    add("embeddings.LayerNorm".to_owned(), vec![HIDDEN_SIZE]);
    for layer in ["encoder.layer.0", "encoder.layer.1"] {
        for map in ["self.query", "self.key", "self.value", "output.dense"] {
            add(
                format!("{layer}.attention.{map}"),
                vec![HIDDEN_SIZE, HIDDEN_SIZE],
            );
        }
        add(
            format!("{layer}.attention.output.LayerNorm"),
            vec![HIDDEN_SIZE],
        );
        add(
            format!("{layer}.intermediate.dense"),
            vec![2 * HIDDEN_SIZE, HIDDEN_SIZE],
        );
        add(
            format!("{layer}.output.dense"),
            vec![HIDDEN_SIZE, 2 * HIDDEN_SIZE],
        );
        add(format!("{layer}.output.LayerNorm"), vec![HIDDEN_SIZE]);
    }
    add(
        "cls.predictions.transform.dense".to_owned(),
        vec![HIDDEN_SIZE, HIDDEN_SIZE],
    );
    add(
        "cls.predictions.transform.LayerNorm".to_owned(),
        vec![HIDDEN_SIZE],
    );
    shapes.push((
        "cls.predictions.bias".to_owned(),
        vec![VOCABULARY.split(' ').count()],
    ));
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut sample_bytes = |name: &str, count: usize| -> Vec<u8> {
        let mean = f32::from(name.ends_with("orm.weight"));
        (0..count)
            .flat_map(|_| (mean + rng.random_range(-0.2..0.2f32)).to_le_bytes())
            .collect()
    };
    let data: Vec<_> = shapes
        .iter()
        .map(|(name, shape)| sample_bytes(name, shape.iter().product()))
        .collect();
    let views = shapes.iter().zip(&data).map(|((name, shape), bytes)| {
        (
            name,
            TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap(),
        )
    });
    safetensors::serialize(views, None).unwrap()
}
