//! Training, from a recipe and corpora or from a user's own examples. Both use one loop.

mod dataset;
mod infilling;
mod loss;
mod parts;
mod recipe;
mod state;
mod synthetic;
mod tagging;
mod teacher_cache;
mod trainer;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use postedit_datasets::Example;
use postedit_qe::Estimator;
use serde_json::json;
use sha2::{Digest, Sha256};

pub use self::dataset::{TrainingDataset, TrainingExample};
use self::infilling::InfillingTask;
pub use self::recipe::Fold;
pub use self::recipe::Recipe;
use self::tagging::TaggingTask;
use self::teacher_cache::CachedTeacher;
use self::trainer::STATE_FILE;
pub use self::trainer::{Backbone, StepCallback, Trainer, TrainingPhase, TrainingTask};
pub use self::trainer::{StepReport, TrainingSchedule};
use super::architecture::{LoadContext, LoadableSystem, TrainableSystem};
use super::backend::{ComputeContext, catch_panics};
use super::bundle::{Bundle, write_file};
use super::hub::{BaseModelLocation, ProgressCallback};
use super::network::{ModelConfig, ModelTask};
use super::one_pass::OnePassEstimator;
use super::subword_tokenizer::SubwordTokenizer;
use super::windows::{self, Window};

#[derive(Clone, Copy)]
pub struct TrainingRun<'a> {
    pub recipe: &'a Recipe,
    /// The root directory of the corpora.
    pub data_directory: &'a Path,
    /// Receives the latest bundle, and the checkpoint from which an interrupted run resumes.
    pub output_directory: &'a Path,
    /// The bundle whose weights the run starts from.
    pub initial_bundle: Option<&'a Bundle>,
    /// Opens the model named `default` for a task, which a system may include as a part.
    pub open_default_bundle: &'a dyn Fn(ModelTask) -> Result<Bundle>,
    pub base_source: &'a BaseModelLocation,
    pub teacher_source: &'a BaseModelLocation,
    /// Caches the teacher's alignments between runs.
    pub cache_directory: &'a Path,
    pub compute: &'a ComputeContext,
    pub progress: ProgressCallback<'a>,
}

impl<'a> TrainingRun<'a> {
    /// Trains until done or until `on_step` breaks, and saves either way.
    pub fn run(&self, on_step: StepCallback) -> Result<()> {
        let Recipe {
            base, architecture, ..
        } = self.recipe;
        if let Some(from) = self.initial_bundle {
            ensure!(
                from.manifest.base == *base && from.manifest.architecture == *architecture,
                "the model {} has another base or design than the recipe",
                from.name
            );
        }
        let system = (architecture.as_trainable())
            .context("an ensemble has no recipe: fit one with `postedit ensemble`")?;
        catch_panics(|| system.train(self, on_step))
    }

    pub fn create_trainer(&self) -> Result<Trainer<'a>> {
        let recipe = self.recipe;
        Ok(Trainer {
            base: recipe.base.as_ref(),
            architecture: &recipe.architecture,
            schedule: TrainingSchedule {
                seed: recipe.seed,
                learning_rate: recipe.learning_rate,
                warmup_steps: recipe.warmup_steps,
                batch_tokens: recipe.batch_tokens,
                epochs: recipe.epochs.map_or(1, NonZeroUsize::get),
            },
            description: serde_json::to_value(recipe)?,
            output_directory: self.output_directory,
            initial_bundle: self.initial_bundle,
            context: LoadContext {
                base_source: self.base_source,
                compute: self.compute,
                progress: self.progress,
                second_opinion: None,
            },
        })
    }

    /// Whether `output_directory` holds a run that has not reached its last step.
    pub fn is_unfinished(output_directory: &Path) -> bool {
        output_directory.join(STATE_FILE).exists()
    }

    pub fn is_finished(output_directory: &Path) -> bool {
        Bundle::exists(output_directory) && !Self::is_unfinished(output_directory)
    }

    /// The examples that fit into one window, each with its window. Reports the number skipped.
    pub fn select_single_window_examples<'e>(
        &self,
        examples: impl ExactSizeIterator<Item = &'e Example>,
        tokenizer: &SubwordTokenizer,
        window_tokens: usize,
    ) -> Result<Vec<(&'e Example, Window)>> {
        let (count, mut kept) = (examples.len(), Vec::new());
        for example in examples {
            let windows =
                windows::split_pair_with_min_margin(&example.pair, tokenizer, window_tokens)?;
            kept.extend(<[_; 1]>::try_from(windows).map(|[window]| (example, window)));
        }
        if kept.len() < count {
            let skipped_count = count - kept.len();
            (self.progress)(&format!(
                "leaving out {skipped_count} of {count} examples as too long"
            ));
        }
        Ok(kept)
    }

    /// For an architecture without checkpoints: marks `output_directory` as unfinished until the
    /// returned file is removed.
    pub fn mark_unfinished(&self) -> Result<PathBuf> {
        let path = self.output_directory.join(STATE_FILE);
        ensure!(
            !path.metadata().is_ok_and(|file| file.len() > 0),
            "{} holds a paused run of another recipe: choose another --out, or delete it",
            self.output_directory.display()
        );
        write_file(&path, &[])?;
        Ok(path)
    }

    pub fn build_dataset(&self) -> Result<TrainingDataset> {
        let mut teacher = CachedTeacher {
            recipe: self.recipe.teacher.as_ref(),
            source: self.teacher_source,
            compute: self.compute,
            directory: self.cache_directory,
            progress: self.progress,
            teacher: None,
        };
        TrainingDataset::new(self.recipe, self.data_directory, &mut teacher)
    }
}

impl LoadableSystem for ModelConfig {
    fn validate(&self) -> Result<()> {
        ModelConfig::validate(self)
    }

    fn load(&self, bundle: &Bundle, context: &LoadContext) -> Result<Box<dyn Estimator>> {
        let base = bundle.fetch_base_files(context)?;
        (context.progress)("loading the model");
        Ok(Box::new(OnePassEstimator::load(
            bundle,
            &base,
            context.compute,
        )?))
    }
}

impl TrainableSystem for ModelConfig {
    fn train(&self, training: &TrainingRun, on_step: StepCallback) -> Result<()> {
        let (dataset, trainer) = (training.build_dataset()?, training.create_trainer()?);
        let Backbone {
            files,
            tokenizer,
            encoder,
        } = &trainer.load_backbone(self.layer_count, self.adapted_layer_count)?;
        match self.task {
            ModelTask::Tagging => {
                let task = TaggingTask::new(&dataset.examples, self, tokenizer, encoder)?;
                trainer.run(&dataset.hashes, &task, on_step)
            }
            ModelTask::Infilling => {
                let task = InfillingTask::new(&dataset, self, files, tokenizer, encoder)?;
                trainer.run(&dataset.hashes, &task, on_step)
            }
        }
    }
}

/// Fine-tunes a one-pass bundle on labeled examples. It needs no teacher.
pub struct AdaptationRun<'a> {
    pub initial_bundle: &'a Bundle,
    pub schedule: TrainingSchedule,
    /// As for [`TrainingRun`].
    pub output_directory: &'a Path,
    pub base_source: &'a BaseModelLocation,
    pub compute: &'a ComputeContext,
    pub progress: ProgressCallback<'a>,
}

impl AdaptationRun<'_> {
    pub fn run(&self, examples: Vec<Example>, on_step: StepCallback) -> Result<()> {
        let config = self.initial_bundle.get_config(ModelTask::Tagging)?;
        let hash = hex::encode(Sha256::digest(serde_json::to_vec(&examples)?));
        let trainer = Trainer {
            base: self.initial_bundle.manifest.base.as_ref(),
            architecture: &self.initial_bundle.manifest.architecture,
            schedule: self.schedule,
            description: json!({"adaptation": self.schedule, "examples": examples.len()}),
            output_directory: self.output_directory,
            initial_bundle: Some(self.initial_bundle),
            context: LoadContext {
                base_source: self.base_source,
                compute: self.compute,
                progress: self.progress,
                second_opinion: None,
            },
        };
        let training_examples: Vec<_> = examples.into_iter().map(TrainingExample::from).collect();
        let corpus_hashes = [("examples".to_owned(), hash)].into();
        catch_panics(|| {
            let backbone = trainer.load_backbone(config.layer_count, config.adapted_layer_count)?;
            let task = TaggingTask::new(
                &training_examples,
                config,
                &backbone.tokenizer,
                &backbone.encoder,
            )?;
            trainer.run(&corpus_hashes, &task, on_step)
        })
    }
}
