//! Training and inference for the networks that have no pre-trained encoder, and their own
//! vocabularies.

use std::fmt::Debug;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use burn::prelude::*;
use postedit_datasets::Example;
use postedit_models::backend::{ComputeContext, catch_panics};
use postedit_models::batching::map_in_batches;
use postedit_models::training::{
    StepCallback, TrainingPhase, TrainingRun, TrainingSchedule, TrainingTask,
};
use postedit_models::{Bundle, LoadContext, LoadableSystem, TrainableSystem, weights};
use postedit_qe::{ErrorProbabilities, Estimator, ModelCard, Scores, SkipReason};
use postedit_text::{Sentence, SentencePair};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::lexicon::Lexicon;
use super::vocabulary::{Token, WordVocabulary};
use crate::recurrent_tagger::{BatchLayout, TagLogits};

/// A pair with a longer side is split into windows for inference, and skipped in training.
const MAX_WINDOW_WORDS: usize = 200;

/// Vocabulary size, embedding size and word dropout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EmbeddingConfig {
    /// Maximum number of words per language that get their own embedding.
    #[serde(rename = "most")]
    max_vocabulary_size: usize,
    pub width: usize,
    /// Probability of replacing a word with the unknown word in training.
    dropout: f64,
}

impl EmbeddingConfig {
    fn validate(&self) -> Result<()> {
        ensure!(
            (4..=2048).contains(&self.width),
            "words.width must be from 4 to 2048"
        );
        ensure!(
            (0.0..1.0).contains(&self.dropout),
            "words.dropout must be from 0 to below 1"
        );
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct BaselineVocabularies {
    pub source: WordVocabulary,
    pub target: WordVocabulary,
    /// Empty unless [`BaselineConfig::REQUIRES_ALIGNMENT`].
    pub lexicon: Lexicon,
}

pub trait BaselineConfig: Clone + Debug + Serialize + Send + Sync + 'static {
    type Network: BaselineModule;
    const REQUIRES_ALIGNMENT: bool;

    fn validate_sizes(&self) -> Result<()>;

    fn embedding_config(&self) -> &EmbeddingConfig;

    /// Number of epochs over the `[[pretraining]]` pairs before training on tags.
    fn pretraining_epochs(&self) -> usize {
        0
    }

    fn init_network(&self, vocabularies: &BaselineVocabularies, device: &Device) -> Self::Network;
}

pub trait BaselineModule: Module + Sync + 'static {
    fn compute_logits(&self, batch: &Batch) -> TagLogits;

    /// The loss on parallel text, or `None` if the network has no pre-training objective.
    fn compute_pretraining_loss(&self, _: &Batch) -> Option<Tensor<1>> {
        None
    }
}

pub struct Batch<'a> {
    pub pairs: &'a [&'a SentencePair],
    pub lexicon: &'a Lexicon,
    pub source: TokenizedSentences,
    pub target: TokenizedSentences,
    pub layout: BatchLayout,
    pub device: &'a Device,
}

/// The tokens of each sentence.
pub struct TokenizedSentences {
    pub original: Vec<Vec<Token>>,
    /// `original` after word dropout.
    pub input: Vec<Vec<Token>>,
}

impl<'a> Batch<'a> {
    fn new(
        pairs: &'a [&'a SentencePair],
        vocabularies: &'a BaselineVocabularies,
        mut is_dropped: impl FnMut() -> bool,
        device: &'a Device,
    ) -> Self {
        let mut side = |original: Vec<Vec<Token>>| {
            let mut input = original.clone();
            for token in input.iter_mut().flatten().filter(|_| is_dropped()) {
                *token = token.into_unknown();
            }
            TokenizedSentences { original, input }
        };
        let sizes = pairs
            .iter()
            .map(|pair| (pair.source.len(), pair.target.len()));
        Self {
            pairs,
            lexicon: &vocabularies.lexicon,
            source: side(
                pairs
                    .iter()
                    .map(|pair| vocabularies.source.encode(&pair.source))
                    .collect(),
            ),
            target: side(
                pairs
                    .iter()
                    .map(|pair| vocabularies.target.encode(&pair.target))
                    .collect(),
            ),
            layout: BatchLayout::new(sizes, device),
            device,
        }
    }
}

fn count_words(pair: &SentencePair) -> usize {
    pair.source.len() + pair.target.len()
}

fn count_windows(pair: &SentencePair) -> usize {
    pair.source
        .len()
        .max(pair.target.len())
        .div_ceil(MAX_WINDOW_WORDS)
}

/// The system that a [`BaselineConfig`] defines.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct BaselineSystem<B>(B);

impl<B: BaselineConfig> LoadableSystem for BaselineSystem<B> {
    fn validate(&self) -> Result<()> {
        self.0.validate_sizes()?;
        self.0.embedding_config().validate()
    }

    fn load(&self, bundle: &Bundle, context: &LoadContext) -> Result<Box<dyn Estimator>> {
        load(&self.0, bundle, context)
    }
}

impl<B: BaselineConfig> TrainableSystem for BaselineSystem<B> {
    fn uses_pretraining(&self) -> bool {
        self.0.pretraining_epochs() > 0
    }

    fn train(&self, training: &TrainingRun, on_step: StepCallback) -> Result<()> {
        train(&self.0, training, on_step)
    }
}

fn train<B: BaselineConfig>(
    config: &B,
    training: &TrainingRun,
    on_step: StepCallback,
) -> Result<()> {
    let (dataset, trainer) = (training.build_dataset()?, training.create_trainer()?);
    ensure!(
        !dataset.parallel.is_empty() || config.pretraining_epochs() == 0,
        "pretraining_passes needs text in [[pretraining]]"
    );
    ensure!(
        !dataset.examples.is_empty(),
        "the recipe gives no tags to train on"
    );
    let parallel: Vec<_> = dataset
        .parallel
        .iter()
        .filter(|pair| count_windows(pair) == 1)
        .collect();
    let examples = dataset
        .examples
        .iter()
        .map(|training_example| &training_example.example);
    let examples: Vec<_> = examples
        .filter(|example| count_windows(&example.pair) == 1)
        .collect();
    let tagged = examples.iter().map(|example| &example.pair);
    // Parallel text may be the post-edits of the same sources, whose words would then count twice.
    let vocabulary_pairs: Vec<_> = if parallel.is_empty() {
        tagged.clone().collect()
    } else {
        parallel.clone()
    };
    let vocabularies = match training.initial_bundle {
        Some(from) => from.vocabulary()?,
        None => BaselineVocabularies {
            source: WordVocabulary::from_sentences(
                vocabulary_pairs.iter().map(|pair| &pair.source),
                config.embedding_config().max_vocabulary_size,
            ),
            target: WordVocabulary::from_sentences(
                vocabulary_pairs.iter().map(|pair| &pair.target),
                config.embedding_config().max_vocabulary_size,
            ),
            lexicon: Lexicon::train(tagged.filter(|_| B::REQUIRES_ALIGNMENT)),
        },
    };
    let task = BaselineTask {
        config,
        vocabularies,
        pretraining_count: parallel.len() * config.pretraining_epochs(),
        tagging_count: examples.len() * trainer.schedule.epochs,
        parallel,
        examples,
        device: training.compute.device(),
    };
    trainer.run(&dataset.hashes, &task, on_step)
}

/// Each epoch of a pair has its own example index, and so its own word dropout mask.
struct BaselineTask<'a, B> {
    config: &'a B,
    vocabularies: BaselineVocabularies,
    parallel: Vec<&'a SentencePair>,
    examples: Vec<&'a Example>,
    /// Number of examples in each phase.
    pretraining_count: usize,
    tagging_count: usize,
    device: &'a Device,
}

impl<B> BaselineTask<'_, B> {
    fn get_example(&self, index: usize) -> Option<&Example> {
        Some(self.examples[index.checked_sub(self.pretraining_count)? % self.examples.len()])
    }

    fn get_pair(&self, index: usize) -> &SentencePair {
        match self.get_example(index) {
            Some(example) => &example.pair,
            None => self.parallel[index % self.parallel.len()],
        }
    }
}

impl<B: BaselineConfig> TrainingTask for BaselineTask<'_, B> {
    type Network = B::Network;

    fn sequence_lengths(&self) -> Vec<usize> {
        let all = 0..self.pretraining_count + self.tagging_count;
        all.map(|index| count_words(self.get_pair(index))).collect()
    }

    fn phases(&self, schedule: TrainingSchedule) -> Vec<TrainingPhase> {
        let schedule = TrainingSchedule {
            epochs: 1,
            ..schedule
        };
        let phases = [
            ("pre-training the predictor", 0..self.pretraining_count),
            (
                "learning tags",
                self.pretraining_count..self.pretraining_count + self.tagging_count,
            ),
        ];
        let phases = phases
            .into_iter()
            .filter(|(_, examples)| !examples.is_empty());
        phases
            .map(|(name, examples)| TrainingPhase {
                name,
                examples,
                schedule,
            })
            .collect()
    }

    fn create_network(&self, seed: u64, device: &Device) -> B::Network {
        weights::init_with_seed(seed, device, || {
            self.config.init_network(&self.vocabularies, device)
        })
    }

    fn compute_loss(&self, network: &B::Network, indices: &[usize]) -> Result<Tensor<1>> {
        let pairs: Vec<_> = indices.iter().map(|&index| self.get_pair(index)).collect();
        // Not the backend's RNG, whose state a resumed run could not restore.
        let mut rng = ChaCha8Rng::seed_from_u64(indices[0] as u64);
        let is_dropped = || rng.random_bool(self.config.embedding_config().dropout);
        let batch = Batch::new(&pairs, &self.vocabularies, is_dropped, self.device);
        let examples: Option<Vec<_>> = indices
            .iter()
            .map(|&index| self.get_example(index))
            .collect();
        match examples {
            Some(examples) => Ok(network.compute_logits(&batch).compute_loss(&examples)),
            None => network
                .compute_pretraining_loss(&batch)
                .context("this system has no predictor"),
        }
    }

    fn vocabulary(&self) -> Option<serde_json::Value> {
        serde_json::to_value(&self.vocabularies).ok()
    }
}

fn load<B: BaselineConfig>(
    config: &B,
    bundle: &Bundle,
    context: &LoadContext,
) -> Result<Box<dyn Estimator>> {
    let (vocabularies, device) = (bundle.vocabulary()?, context.compute.device());
    let network = catch_panics(|| {
        let initialized =
            weights::init_with_seed(0, device, || config.init_network(&vocabularies, device));
        weights::from_bytes(initialized, bundle.weights()?).with_context(|| {
            format!(
                "the weights of the model {} do not fit its manifest",
                bundle.name
            )
        })
    })?;
    Ok(Box::new(BaselineEstimator {
        card: bundle.card(),
        vocabularies,
        network,
        compute: context.compute.clone(),
    }))
}

struct BaselineEstimator<N> {
    card: ModelCard,
    vocabularies: BaselineVocabularies,
    network: N,
    compute: ComputeContext,
}

/// The word range of window `window_index` of `window_count`. Adjacent windows may share a word.
fn compute_window_range(
    sentence: &Sentence,
    window_index: usize,
    window_count: usize,
) -> Range<usize> {
    window_index * sentence.len() / window_count
        ..((window_index + 1) * sentence.len()).div_ceil(window_count)
}

impl<N: BaselineModule> Estimator for BaselineEstimator<N> {
    fn card(&self) -> &ModelCard {
        &self.card
    }

    fn estimate(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        if let Some(reason) = pairs.iter().find_map(SkipReason::from_pair) {
            bail!("the model was given a segment that it cannot assess: {reason}");
        }
        let mut windows = Vec::new();
        for (pair, count) in pairs.iter().map(|pair| (pair, count_windows(pair))) {
            windows.extend((0..count).map(|window_index| {
                let [source, target] = [&pair.source, &pair.target].map(|side| {
                    Sentence::from_words(
                        compute_window_range(side, window_index, count).map(|word| side.word(word)),
                    )
                });
                SentencePair { source, target }
            }));
        }
        let (vocabularies, network, device) =
            (&self.vocabularies, &self.network, self.compute.device());
        let scores = map_in_batches(&windows, count_words, &self.compute, |pairs| {
            let batch = Batch::new(pairs, vocabularies, || false, device);
            Ok(network.compute_logits(&batch).into_scores(&batch.layout))
        })?;
        let mut scores = scores.into_iter();
        let merge_windows = |pair: &SentencePair| {
            let (count, mut hter) = (count_windows(pair), 0.0);
            let mut probabilities =
                ErrorProbabilities::filled(0.0, pair.source.len(), pair.target.len());
            for (window_index, scores) in scores.by_ref().take(count).enumerate() {
                let [source, target] = [&pair.source, &pair.target]
                    .map(|side| compute_window_range(side, window_index, count));
                let part = &scores.error_probabilities.thorough;
                probabilities.source[source].copy_from_slice(&part.source);
                probabilities.gaps[target.start..=target.end].copy_from_slice(&part.gaps);
                probabilities.target[target].copy_from_slice(&part.target);
                hter += scores.hter / count as f32;
            }
            Scores::without_links(probabilities, hter)
        };
        Ok(pairs.iter().map(merge_windows).collect())
    }
}
