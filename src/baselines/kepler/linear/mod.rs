//! Martins et al.'s linear sequential model: one chain each for source words, target words and gaps.

mod chain;
mod features;
mod platt;

use std::fs;

use anyhow::{Result, ensure};
use burn::tensor::bf16;
use postedit_models::training::{
    Fold, StepCallback, StepReport, TrainingDataset, TrainingExample, TrainingRun,
};
use postedit_models::{Bundle, LoadContext, LoadableSystem, TrainableSystem};
use postedit_qe::{
    BinaryTags, BySensitivity, ErrorProbabilities, Estimator, ModelCard, Scores, Sides, Thresholds,
};
use postedit_text::SentencePair;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use self::chain::{HashedFeatures, Mira, compute_margins};
use self::features::extract_features;
use self::platt::PlattScaler;
use super::lexicon::Lexicon;

const WEIGHTS_TENSOR_NAME: &str = "weights";
/// Held out from training, to fit Platt scaling on its margins.
const CALIBRATION_FOLD: Fold = Fold {
    index: 0,
    count: 19,
};
const SEGMENTS_PER_STEP: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinearModelConfig {
    /// Features are hashed into `2^table_bits` weights.
    table_bits: u32,
    /// Training cost of a false negative. A false positive costs `1 - miss_cost`.
    miss_cost: f32,
}

#[derive(Serialize, Deserialize)]
struct LinearResources {
    lexicon: Lexicon,
    /// For source words, target words and gaps.
    scales: [PlattScaler; 3],
}

struct FeaturizedExample<'a> {
    features: Sides<HashedFeatures>,
    tags: &'a BinaryTags,
}

impl LoadableSystem for LinearModelConfig {
    fn validate(&self) -> Result<()> {
        let (bits, cost) = (self.table_bits, self.miss_cost);
        ensure!((8..=26).contains(&bits), "table_bits must be from 8 to 26");
        ensure!(
            cost > 0.0 && cost < 1.0,
            "miss_cost must be between 0 and 1"
        );
        Ok(())
    }

    fn load(&self, bundle: &Bundle, context: &LoadContext) -> Result<Box<dyn Estimator>> {
        let file = SafeTensors::deserialize(bundle.weights()?)?;
        let numbers = file
            .tensor(WEIGHTS_TENSOR_NAME)?
            .data()
            .as_chunks()
            .0
            .iter();
        let weights: Vec<_> = numbers
            .map(|&bytes| bf16::from_le_bytes(bytes).to_f32())
            .collect();
        ensure!(
            weights.len() == 1 << self.table_bits,
            "the weights of the model {} do not fit its manifest",
            bundle.name
        );
        let members = bundle
            .parts()
            .iter()
            .map(|part| part.load_estimator(context));
        Ok(Box::new(LinearEstimator {
            card: bundle.compute_card(context.second_opinion)?,
            weights,
            vocabulary: bundle.vocabulary()?,
            members: members.collect::<Result<_>>()?,
        }))
    }
}

impl TrainableSystem for LinearModelConfig {
    fn train(&self, training: &TrainingRun, on_step: StepCallback) -> Result<()> {
        self.train_stacked(
            &[],
            Vec::new(),
            &training.build_dataset()?,
            training,
            on_step,
        )
    }
}

impl LinearModelConfig {
    /// `member_predictions` is indexed `[member][example]`. A paused run restarts from the
    /// beginning.
    pub(super) fn train_stacked(
        &self,
        member_predictions: &[Vec<ErrorProbabilities>],
        members: Vec<Bundle>,
        dataset: &TrainingDataset,
        training: &TrainingRun,
        on_step: StepCallback,
    ) -> Result<()> {
        ensure!(
            training.initial_bundle.is_none(),
            "a linear model cannot start --from another"
        );
        let trainer = training.create_trainer()?;
        (training.progress)("finding features");
        let lexicon = Lexicon::train(
            dataset
                .examples
                .iter()
                .map(|training_example| &training_example.example.pair),
        );
        let (mut examples, mut held_out) = (Vec::new(), Vec::new());
        for (index, TrainingExample { example, .. }) in dataset.examples.iter().enumerate() {
            let member_predictions: Vec<_> =
                member_predictions.iter().map(|all| &all[index]).collect();
            let (features, tags) = (
                extract_features(&example.pair, &lexicon, &member_predictions),
                &example.tags,
            );
            if CALIBRATION_FOLD.contains(&example.pair) {
                held_out.push(FeaturizedExample { features, tags })
            } else {
                examples.push(FeaturizedExample { features, tags })
            }
        }
        ensure!(
            !examples.is_empty() && !held_out.is_empty(),
            "{} segments are too few to hold some back for the probabilities",
            dataset.examples.len()
        );

        let (schedule, state_file) = (trainer.schedule, training.mark_unfinished()?);
        let mut mira = Mira::new(1 << self.table_bits, schedule.learning_rate as f32);
        let mut rng = ChaCha8Rng::seed_from_u64(schedule.seed);
        let steps = schedule.epochs * examples.len().div_ceil(SEGMENTS_PER_STEP);
        let mut step = 0;
        while step < steps {
            examples.shuffle(&mut rng);
            for examples in examples.chunks(SEGMENTS_PER_STEP) {
                let chains = examples.iter().flat_map(|featurized| {
                    featurized
                        .features
                        .as_slices()
                        .into_iter()
                        .zip(featurized.tags.as_slices())
                });
                let loss: f32 = chains
                    .map(|(chain, tags)| mira.update(chain, tags, self.miss_cost))
                    .sum();
                let tokens = examples
                    .iter()
                    .map(|featurized| featurized.tags.target.len())
                    .sum();
                let loss = loss / tokens as f32;
                step += 1;
                if on_step(&StepReport {
                    step,
                    step_count: steps,
                    token_count: tokens,
                    loss,
                })
                .is_break()
                {
                    return Ok(());
                }
            }
        }

        let weights = mira.compute_averaged_weights();
        let scales = [0, 1, 2].map(|side| {
            let labeled_margins = held_out.iter().flat_map(|featurized| {
                let tags = featurized.tags.as_slices()[side].iter().copied();
                compute_margins(&weights, featurized.features.as_slices()[side])
                    .into_iter()
                    .zip(tags)
            });
            PlattScaler::fit(&Vec::from_iter(labeled_margins))
        });
        let (system, stages) = (
            trainer.architecture.clone(),
            trainer.build_stages(&dataset.hashes),
        );
        let mut bundle = Bundle::new(None, system, stages, serialize_weights(&weights)?)
            .with_vocabulary(&LinearResources { lexicon, scales })?
            .with_parts(members)?;
        // Until calibration, the thresholds reproduce the Viterbi path (margin 0).
        let [source, target, gap] = scales.map(|scale| scale.probability(0.0));
        let viterbi = Thresholds {
            source,
            target,
            gap,
        };
        bundle.manifest.calibration.fallback = BySensitivity {
            focused: viterbi,
            thorough: viterbi,
        };
        bundle.save(training.output_directory)?;
        Ok(fs::remove_file(state_file)?)
    }
}

fn serialize_weights(weights: &[f32]) -> Result<Vec<u8>> {
    let bytes: Vec<_> = weights
        .iter()
        .flat_map(|&weight| bf16::from_f32(weight).to_le_bytes())
        .collect();
    let view = TensorView::new(Dtype::BF16, vec![weights.len()], &bytes)?;
    Ok(safetensors::serialize([(WEIGHTS_TENSOR_NAME, view)], None)?)
}

struct LinearEstimator {
    card: ModelCard,
    weights: Vec<f32>,
    vocabulary: LinearResources,
    /// The stacked systems, if any.
    members: Vec<Box<dyn Estimator>>,
}

impl Estimator for LinearEstimator {
    fn card(&self) -> &ModelCard {
        &self.card
    }

    fn estimate(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        let member_predictions = self
            .members
            .iter_mut()
            .map(|member| member.estimate_decoded(pairs));
        let member_predictions: Vec<_> = member_predictions.collect::<Result<_>>()?;
        let LinearResources { lexicon, scales } = &self.vocabulary;
        let scores = |(index, pair): (usize, &SentencePair)| {
            let member_predictions: Vec<_> = member_predictions
                .iter()
                .map(|all| &all[index].error_probabilities.thorough)
                .collect();
            let features = extract_features(pair, lexicon, &member_predictions);
            let [source, target, gaps]: [Vec<f32>; 3] = [0, 1, 2].map(|side| {
                let margins =
                    compute_margins(&self.weights, features.as_slices()[side]).into_iter();
                margins
                    .map(|margin| scales[side].probability(margin))
                    .collect()
            });
            // There is no HTER head, so use the expected number of edits per target word.
            let hter = target.iter().chain(&gaps).sum::<f32>() / target.len() as f32;
            Scores::without_links(
                ErrorProbabilities {
                    source,
                    target,
                    gaps,
                },
                hter.min(1.0),
            )
        };
        Ok(pairs.iter().enumerate().map(scores).collect())
    }
}
