//! The training loop: trains a network on a task's examples and saves a bundle.

use std::collections::BTreeMap;
use std::fs;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use burn::prelude::*;
use postedit_formats::remove_stale_temporary_files;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::state::TrainingState;
use crate::architecture::{Architecture, LoadContext};
use crate::batching::{batch_by_length, to_vec};
use crate::bundle::{Bundle, TrainingStage};
use crate::encoder::{AdapterMode, Encoder};
use crate::hub::{BaseModel, CheckpointFiles};
use crate::subword_tokenizer::SubwordTokenizer;
use crate::weights::{self, StorageDtype};

pub const STATE_FILE: &str = "training-state.safetensors";
/// The maximum training time lost if the process is killed.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(60);

/// A network type, its training examples and its loss.
pub trait TrainingTask {
    type Network: Module;

    /// The token count of each example.
    fn sequence_lengths(&self) -> Vec<usize>;

    /// The training phases, in order.
    fn phases(&self, schedule: TrainingSchedule) -> Vec<TrainingPhase> {
        vec![TrainingPhase {
            name: "training",
            examples: 0..self.sequence_lengths().len(),
            schedule,
        }]
    }

    fn create_network(&self, seed: u64, device: &Device) -> Self::Network;

    /// Data-dependent initialization of a new network. Skipped when starting from a bundle.
    fn prepare_network(&self, initial_network: Self::Network) -> Result<Self::Network> {
        Ok(initial_network)
    }

    /// `batch` holds indices of examples, all of one phase.
    fn compute_loss(&self, network: &Self::Network, batch: &[usize]) -> Result<Tensor<1>>;

    /// The model's own vocabulary, in addition to any base model's subwords.
    fn vocabulary(&self) -> Option<serde_json::Value> {
        None
    }
}

/// A part of a run, with its own learning rate warmup and decay.
pub struct TrainingPhase {
    pub name: &'static str,
    pub examples: Range<usize>,
    pub schedule: TrainingSchedule,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct TrainingSchedule {
    pub seed: u64,
    /// The peak learning rate: linear warmup over `warmup_steps`, then linear decay to zero.
    pub learning_rate: f64,
    pub warmup_steps: usize,
    pub batch_tokens: usize,
    /// The number of passes over the examples.
    #[serde(rename = "passes")]
    pub epochs: usize,
}

pub struct StepReport {
    /// The number of completed steps, including those before a resume.
    pub step: usize,
    pub step_count: usize,
    pub token_count: usize,
    pub loss: f32,
}

pub type StepCallback<'a> = &'a mut dyn FnMut(&StepReport) -> ControlFlow<()>;

pub struct Trainer<'a> {
    pub base: Option<&'a BaseModel>,
    pub architecture: &'a Architecture,
    pub schedule: TrainingSchedule,
    /// Recorded in the manifest as this stage's `recipe`.
    pub description: serde_json::Value,
    pub output_directory: &'a Path,
    pub initial_bundle: Option<&'a Bundle>,
    pub context: LoadContext<'a>,
}

/// A base model's tokenizer and frozen encoder, loaded for LoRA training.
pub struct Backbone {
    pub files: CheckpointFiles<PathBuf>,
    pub tokenizer: SubwordTokenizer,
    pub encoder: Encoder,
}

struct TrainingStep {
    phase: &'static str,
    batch: Vec<usize>,
    learning_rate: f64,
}

impl Trainer<'_> {
    pub fn load_backbone(
        &self,
        layer_count: usize,
        adapted_layer_count: usize,
    ) -> Result<Backbone> {
        let base = self.base.context("this system needs a [base] model")?;
        let files = base.fetch(self.context.base_source, self.context.progress)?;
        (self.context.progress)("loading the base model");
        let adapter_mode = AdapterMode::Trainable(adapted_layer_count);
        let encoder = Encoder::load(&files, layer_count, adapter_mode, self.context.compute)?;
        Ok(Backbone {
            tokenizer: SubwordTokenizer::load(&files, encoder.encoder_config().family)?,
            files,
            encoder,
        })
    }

    /// The stages of `initial_bundle`, followed by this run's stage.
    pub fn build_stages(&self, corpus_hashes: &BTreeMap<String, String>) -> Vec<TrainingStage> {
        let earlier = self
            .initial_bundle
            .iter()
            .flat_map(|from| &from.manifest.stages);
        let this = TrainingStage {
            recipe: self.description.clone(),
            corpus_hashes: corpus_hashes.clone(),
        };
        earlier.cloned().chain([this]).collect()
    }

    pub fn run<C: TrainingTask>(
        &self,
        corpus_hashes: &BTreeMap<String, String>,
        task: &C,
        on_step: StepCallback,
    ) -> Result<()> {
        let lengths = task.sequence_lengths();
        ensure!(
            !lengths.is_empty(),
            "every example is too long for the model"
        );
        let phases = task.phases(self.schedule);
        let steps = phases
            .iter()
            .flat_map(|phase| phase.plan_steps(&lengths))
            .collect::<Vec<_>>();

        let stages = self.build_stages(corpus_hashes);
        let start = self
            .initial_bundle
            .map(|from| &from.manifest.weights_sha256);
        let run_id = hex::encode(Sha256::digest(serde_json::to_vec(&(
            &stages, start, &lengths,
        ))?));
        let state_file = self.output_directory.join(STATE_FILE);
        remove_stale_temporary_files(&state_file);
        let mut state =
            TrainingState::new(self.initialize_network(task)?).resume_from(&state_file, &run_id)?;

        let vocabulary = task.vocabulary();
        let save = |state: &TrainingState<C::Network>| {
            state.save(&state_file, &run_id)?;
            let weights = weights::to_bytes(&state.network, StorageDtype::Bf16)?;
            let (base, architecture) = (self.base.cloned(), self.architecture.clone());
            let mut bundle = Bundle::new(base, architecture, stages.clone(), weights);
            bundle.manifest.decode = self.initial_bundle.and_then(|from| from.manifest.decode);
            match &vocabulary {
                Some(vocabulary) => bundle
                    .with_vocabulary(vocabulary)?
                    .save(self.output_directory),
                None => bundle.save(self.output_directory),
            }
        };
        save(&state)?;
        let (mut last_save_time, mut phase) = (Instant::now(), None);
        while let Some(step) = steps.get(state.step) {
            if phases.len() > 1 && phase.replace(step.phase) != Some(step.phase) {
                (self.context.progress)(step.phase);
            }
            let loss = task.compute_loss(&state.network, &step.batch)?;
            let report = StepReport {
                step: state.step + 1,
                step_count: steps.len(),
                token_count: step.batch.iter().map(|&index| lengths[index]).sum(),
                loss: to_vec(loss.clone())[0],
            };
            state = state.apply_step(loss, step.learning_rate)?;
            if on_step(&report).is_break() {
                return save(&state);
            }
            if last_save_time.elapsed() > CHECKPOINT_INTERVAL {
                save(&state)?;
                last_save_time = Instant::now();
            }
        }
        save(&state)?;
        Ok(fs::remove_file(state_file)?)
    }

    fn initialize_network<C: TrainingTask>(&self, task: &C) -> Result<C::Network> {
        let device = self.context.compute.device().clone().autodiff();
        let initial_network = task.create_network(self.schedule.seed, &device);
        match self.initial_bundle {
            Some(from) => weights::from_bytes(initial_network, from.weights()?),
            None => task.prepare_network(initial_network),
        }
    }
}

impl TrainingPhase {
    fn plan_steps(&self, lengths: &[usize]) -> Vec<TrainingStep> {
        let batches = self
            .schedule
            .shuffle_batches(&lengths[self.examples.clone()]);
        let step = |(step_index, batch): (usize, &Vec<usize>)| TrainingStep {
            phase: self.name,
            batch: batch
                .iter()
                .map(|offset| self.examples.start + offset)
                .collect(),
            learning_rate: self
                .schedule
                .compute_learning_rate(step_index + 1, batches.len()),
        };
        batches.iter().enumerate().map(step).collect()
    }
}

impl TrainingSchedule {
    /// Indices into `lengths`, for each step.
    fn shuffle_batches(&self, lengths: &[usize]) -> Vec<Vec<usize>> {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        let build_epoch = |_| {
            let mut batches = batch_by_length(lengths, self.batch_tokens);
            batches.shuffle(&mut rng);
            batches
        };
        (0..self.epochs).flat_map(build_epoch).collect()
    }

    fn compute_learning_rate(&self, step: usize, steps: usize) -> f64 {
        let warmup = step as f64 / self.warmup_steps.max(1) as f64;
        let decay = (steps + 1 - step) as f64 / steps as f64;
        self.learning_rate * warmup.min(1.0) * decay
    }
}
