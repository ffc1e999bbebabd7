//! The stacked ensemble: the linear model, with other systems' predictions among its features.
//!
//! A system is overconfident on its training data. So the linear model trains on jackknifed
//! predictions: each comes from a model trained without that segment's fold.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use postedit_datasets::wmt::WmtSplit;
use postedit_models::training::{Fold, Recipe, StepCallback, TrainingDataset, TrainingRun};
use postedit_models::{Bundle, LoadContext, LoadableSystem, ModelTask, TrainableSystem};
use postedit_qe::{ErrorProbabilities, Estimator, Prediction};
use postedit_text::SentencePair;
use serde::{Deserialize, Serialize};

use super::linear;

/// Holds the per-fold models until the run ends. It is not a valid part name.
const JACKKNIFE_DIRECTORY: &str = ".jackknife";
/// Fills a side that a member's prediction files lack. Its logit of 0 activates no feature.
const NEUTRAL_PROBABILITY: f32 = 0.5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StackedConfig {
    linear: linear::LinearModelConfig,
    folds: u32,
    members: Vec<MemberConfig>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct MemberConfig {
    name: String,
    /// Trains the member: once on all data, and once without each fold.
    recipe: Option<Recipe>,
    /// Alternatively `default`, or the directory of a trained model.
    model: Option<PathBuf>,
    /// Jackknifed probabilities of `model` for the recipe's first split. Not needed if `model` was
    /// not trained on that split.
    predictions: Option<PathBuf>,
}

type ProbabilitiesByPair = HashMap<SentencePair, ErrorProbabilities>;

impl LoadableSystem for StackedConfig {
    fn validate(&self) -> Result<()> {
        ensure!((2..=10).contains(&self.folds), "folds must be from 2 to 10");
        ensure!(!self.members.is_empty(), "a stack needs [[design.members]]");
        let mut names = HashSet::new();
        for MemberConfig {
            name,
            recipe,
            model,
            predictions,
        } in &self.members
        {
            let is_allowed =
                |character: char| character.is_alphanumeric() || "-_".contains(character);
            ensure!(
                !name.is_empty()
                    && name.chars().all(is_allowed)
                    && names.insert(name.to_lowercase()),
                "the member {name:?} needs a name of its own, made of letters, digits and dashes"
            );
            match (recipe, model, predictions) {
                (Some(recipe), None, None) => recipe
                    .validate()
                    .with_context(|| format!("the member {name}"))?,
                (None, Some(_), _) => {}
                _ => bail!(
                    "the member {name} needs either a recipe, or a model with or without predictions"
                ),
            }
        }
        self.linear.validate()
    }

    fn load(&self, bundle: &Bundle, context: &LoadContext) -> Result<Box<dyn Estimator>> {
        self.linear.load(bundle, context)
    }
}

impl TrainableSystem for StackedConfig {
    fn train(&self, training: &TrainingRun, on_step: StepCallback) -> Result<()> {
        ensure!(
            training.initial_bundle.is_none(),
            "a stack cannot start --from another model"
        );
        let dataset = training.build_dataset()?;
        training.mark_unfinished()?;
        let (mut members, mut probabilities) = (Vec::new(), Vec::new());
        for member in &self.members {
            let name = &member.name;
            let prepared = match (&member.recipe, &member.model) {
                (Some(recipe), _) => {
                    self.train_jackknifed(name, recipe, &dataset, training, on_step)
                }
                (None, model) => member
                    .load_pretrained(model.as_deref(), &dataset, training)
                    .map(Some),
            };
            let Some((mut bundle, by_pair)) =
                prepared.with_context(|| format!("the member {name}"))?
            else {
                return Ok(());
            };
            let by_example = dataset
                .examples
                .iter()
                .map(|training_example| by_pair.get(&training_example.example.pair).cloned());
            let describe_missing =
                || format!("the predictions of {name} cover only the recipe's first split");
            probabilities.push(
                by_example
                    .collect::<Option<_>>()
                    .with_context(describe_missing)?,
            );
            bundle.name = name.clone();
            members.push(bundle);
        }
        self.linear
            .train_stacked(&probabilities, members, &dataset, training, on_step)?;
        let jackknife_directory = training.output_directory.join(JACKKNIFE_DIRECTORY);
        if jackknife_directory.exists() && !TrainingRun::is_unfinished(training.output_directory) {
            fs::remove_dir_all(jackknife_directory)?;
        }
        Ok(())
    }
}

impl StackedConfig {
    /// `None` when the run is paused.
    fn train_jackknifed(
        &self,
        name: &str,
        recipe: &Recipe,
        dataset: &TrainingDataset,
        training: &TrainingRun,
        on_step: StepCallback,
    ) -> Result<Option<(Bundle, ProbabilitiesByPair)>> {
        let (mut probabilities, fold_count) = (ProbabilitiesByPair::new(), self.folds);
        for fold in (0..fold_count).map(|index| Fold {
            index,
            count: fold_count,
        }) {
            let number = fold.index + 1;
            (training.progress)(&format!("{name}, without fold {number} of {fold_count}"));
            let recipe = &Recipe {
                excluded_fold: Some(fold),
                ..recipe.clone()
            };
            let out = &training
                .output_directory
                .join(JACKKNIFE_DIRECTORY)
                .join(format!("{name}-{number}"));
            let Some(fold_bundle) = train_or_reuse(
                &TrainingRun {
                    recipe,
                    output_directory: out,
                    ..*training
                },
                on_step,
            )?
            else {
                return Ok(None);
            };
            probabilities.extend(score_examples(
                &fold_bundle,
                dataset,
                |pair| fold.contains(pair),
                training,
            )?);
        }
        (training.progress)(&format!("{name}, on all folds"));
        let out = &training.output_directory.join(name);
        let full_bundle = train_or_reuse(
            &TrainingRun {
                recipe,
                output_directory: out,
                ..*training
            },
            on_step,
        )?;
        Ok(full_bundle.map(|bundle| (bundle, probabilities)))
    }
}

/// Trains, unless an earlier run finished. `None` when the run is paused.
fn train_or_reuse(training: &TrainingRun, on_step: StepCallback) -> Result<Option<Bundle>> {
    if !TrainingRun::is_finished(training.output_directory) {
        training.run(on_step)?;
    }
    (TrainingRun::is_finished(training.output_directory).then(|| training.open_finished_bundle()))
        .transpose()
}

fn score_examples(
    bundle: &Bundle,
    dataset: &TrainingDataset,
    is_selected: impl Fn(&SentencePair) -> bool,
    training: &TrainingRun,
) -> Result<ProbabilitiesByPair> {
    let pairs = dataset
        .examples
        .iter()
        .map(|training_example| &training_example.example.pair);
    let pairs: Vec<_> = pairs.filter(|pair| is_selected(pair)).cloned().collect();
    (training.progress)(&format!("scoring {} segments", pairs.len()));
    let scores = bundle
        .load_estimator(&training.create_trainer()?.context)?
        .estimate_decoded(&pairs)?;
    let pair_probabilities = scores
        .into_iter()
        .map(|scores| scores.error_probabilities.thorough);
    Ok(pairs.into_iter().zip(pair_probabilities).collect())
}

impl MemberConfig {
    fn load_pretrained(
        &self,
        model: Option<&Path>,
        dataset: &TrainingDataset,
        training: &TrainingRun,
    ) -> Result<(Bundle, ProbabilitiesByPair)> {
        let bundle = match model.filter(|&model| model != Bundle::EMBEDDED_NAME) {
            Some(directory) => Bundle::open(&training.data_directory.join(directory))?,
            None => (training.open_default_bundle)(ModelTask::Tagging)?,
        };
        let Some(prefix) = &self.predictions else {
            ensure!(
                !shares_training_data(&bundle, dataset),
                "it was trained on the same corpus: give its recipe instead, or its jackknifed predictions"
            );
            let probabilities = score_examples(&bundle, dataset, |_| true, training)?;
            return Ok((bundle, probabilities));
        };
        let corpus = training.recipe.post_edits.first();
        let corpus = corpus.context("predictions are for a split in [[post_edits]]")?;
        let split = WmtSplit::open(&training.data_directory.join(&corpus.path))?;
        let predictions = split.read_predictions(&training.data_directory.join(prefix))?;
        let fill_missing = |(pair, prediction): (SentencePair, Prediction)| {
            let neutral = ErrorProbabilities::filled(
                NEUTRAL_PROBABILITY,
                pair.source.len(),
                pair.target.len(),
            );
            let pair_probabilities = ErrorProbabilities {
                source: prediction.source.unwrap_or(neutral.source),
                target: prediction.target.unwrap_or(neutral.target),
                gaps: prediction.gaps.unwrap_or(neutral.gaps),
            };
            (pair, pair_probabilities)
        };
        Ok((
            bundle,
            split
                .pairs
                .into_iter()
                .zip(predictions)
                .map(fill_missing)
                .collect(),
        ))
    }
}

fn shares_training_data(bundle: &Bundle, dataset: &TrainingDataset) -> bool {
    let mut hashes = bundle
        .manifest
        .stages
        .iter()
        .flat_map(|stage| stage.corpus_hashes.values());
    hashes.any(|hash| dataset.hashes.values().any(|own| own == hash))
        || bundle
            .parts()
            .iter()
            .any(|part| shares_training_data(part, dataset))
}
