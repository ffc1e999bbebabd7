//! The predictor-estimator of Kim et al. The predictor is trained on parallel text to predict each
//! word from all the others, and the estimator maps its features to tags. Source tags come from a
//! second predictor in the reverse direction.

mod context_encoder;
mod packed_sentences;

use anyhow::{Result, ensure};
use burn::module::{Initializer, Param};
use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use postedit_models::batching::{create_float_tensor, to_vec};
use serde::{Deserialize, Serialize};

use self::context_encoder::ContextEncoder;
use self::packed_sentences::PackedSentences;
use super::baseline::{
    BaselineConfig, BaselineModule, BaselineVocabularies, Batch, EmbeddingConfig,
};
use super::vocabulary::{WordEmbeddings, WordVocabulary};
use crate::recurrent_tagger::{RecurrentTagger, TagLogits};

const MISMATCH_FEATURES: usize = 4;
/// Scales log-probabilities to the magnitude of the other features.
const MISMATCH_SCALE: f32 = 0.25;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PredictorEstimatorConfig {
    /// `words.width` is also the predictor's hidden size.
    words: EmbeddingConfig,
    predictor: PredictorArchitecture,
    pretraining_passes: usize,
    estimator_width: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
enum PredictorArchitecture {
    Rnn,
    Transformer { layers: usize, heads: usize },
}

impl BaselineConfig for PredictorEstimatorConfig {
    type Network = PredictorEstimatorNetwork;
    const REQUIRES_ALIGNMENT: bool = false;

    fn validate_sizes(&self) -> Result<()> {
        let width = self.words.width;
        ensure!(width.is_multiple_of(2), "words.width must be even");
        ensure!(
            (4..=2048).contains(&self.estimator_width),
            "estimator_width must be from 4 to 2048"
        );
        if let PredictorArchitecture::Transformer { layers, heads } = self.predictor {
            ensure!((1..=24).contains(&layers), "layers must be from 1 to 24");
            ensure!(width.is_multiple_of(heads), "heads must divide words.width");
        }
        Ok(())
    }

    fn embedding_config(&self) -> &EmbeddingConfig {
        &self.words
    }

    fn pretraining_epochs(&self) -> usize {
        self.pretraining_passes
    }

    fn init_network(
        &self,
        words: &BaselineVocabularies,
        device: &Device,
    ) -> PredictorEstimatorNetwork {
        let width = self.words.width;
        let predictor = |vocabulary: &WordVocabulary| {
            let reader = ContextEncoder::new(self.predictor, width, device);
            Predictor {
                vectors: WordEmbeddings::new(vocabulary, width, device),
                guess: LinearConfig::new(reader.context_width_factor() * width, width).init(device),
                bias: Initializer::Zeros.init([1, vocabulary.size()], device),
                reader,
            }
        };
        let (source, target) = (predictor(&words.source), predictor(&words.target));
        let features = 3 * width + MISMATCH_FEATURES * usize::from(target.has_mismatch_features());
        PredictorEstimatorNetwork {
            source,
            target,
            estimator: RecurrentTagger::new(features, features, self.estimator_width, device),
        }
    }
}

/// Predicts the words of one language. Input and output embeddings are tied.
#[derive(Module, Debug)]
struct Predictor {
    vectors: WordEmbeddings,
    reader: ContextEncoder,
    guess: Linear,
    bias: Param<Tensor<2>>,
}

/// One row for each word.
struct PredictorOutput {
    /// Computed from the context only, without the word itself.
    predicted_embeddings: Tensor<2>,
    /// Forward and backward states that include the word.
    states: Tensor<2>,
    word_ids: Tensor<1, Int>,
}

fn compute_log_probabilities(
    predicted_embeddings: Tensor<2>,
    words: Tensor<2>,
    bias: Tensor<2>,
) -> Tensor<2> {
    log_softmax(predicted_embeddings.matmul(words.transpose()) + bias, 1)
}

impl Predictor {
    fn has_mismatch_features(&self) -> bool {
        matches!(self.reader, ContextEncoder::Transformer(_))
    }

    fn predict(&self, own: &PackedSentences, other: &PackedSentences) -> PredictorOutput {
        let (context, states) = self.reader.encode(own, other);
        PredictorOutput {
            predicted_embeddings: self.guess.forward(own.select_words(context)).tanh(),
            states: own.select_words(states),
            word_ids: own.word_ids.clone(),
        }
    }

    fn compute_loss(
        &self,
        PredictorOutput {
            predicted_embeddings,
            word_ids: actual,
            ..
        }: PredictorOutput,
    ) -> Tensor<1> {
        let log_probabilities = compute_log_probabilities(
            predicted_embeddings,
            self.vectors.word_embedding_matrix(),
            self.bias.val(),
        );
        log_probabilities
            .gather(1, actual.unsqueeze_dim(1))
            .mean()
            .neg()
    }

    /// Kim et al.'s pre- and post-prediction quality estimation feature vectors.
    fn extract_features(&self, prediction: PredictorOutput) -> Tensor<2> {
        let mismatch = self
            .has_mismatch_features()
            .then(|| self.extract_mismatch_features(&prediction));
        let words = self
            .vectors
            .word_embedding_matrix()
            .select(0, prediction.word_ids);
        let features = [prediction.predicted_embeddings * words, prediction.states].into_iter();
        Tensor::cat(features.chain(mismatch).collect(), 1)
    }

    /// Fan et al.'s features: the word's log-probability, the maximum log-probability, their
    /// difference, and whether they differ.
    fn extract_mismatch_features(
        &self,
        PredictorOutput {
            predicted_embeddings,
            word_ids: actual,
            ..
        }: &PredictorOutput,
    ) -> Tensor<2> {
        let [rows, words, bias] = [
            predicted_embeddings.clone(),
            self.vectors.word_embedding_matrix(),
            self.bias.val(),
        ]
        .map(Tensor::without_autodiff);
        let log_probabilities = compute_log_probabilities(rows, words, bias) * MISMATCH_SCALE;
        let best = to_vec(log_probabilities.clone().max_dim(1));
        let actual = to_vec(log_probabilities.gather(1, actual.clone().unsqueeze_dim(1)));
        let features = (actual.iter().zip(&best))
            .flat_map(|(&actual, &best)| [actual, best, actual - best, f32::from(actual < best)]);
        create_float_tensor(
            features.collect(),
            [best.len(), MISMATCH_FEATURES],
            &predicted_embeddings.device(),
        )
    }
}

#[derive(Module, Debug)]
pub struct PredictorEstimatorNetwork {
    source: Predictor,
    target: Predictor,
    estimator: RecurrentTagger,
}

impl PredictorEstimatorNetwork {
    fn predict(&self, batch: &Batch) -> [PredictorOutput; 2] {
        let source = PackedSentences::new(&batch.source, &self.source.vectors, batch.device);
        let target = PackedSentences::new(&batch.target, &self.target.vectors, batch.device);
        [
            self.source.predict(&source, &target),
            self.target.predict(&target, &source),
        ]
    }
}

impl BaselineModule for PredictorEstimatorNetwork {
    fn compute_logits(&self, batch: &Batch) -> TagLogits {
        let [source, target] = self.predict(batch);
        let (source, target) = (
            self.source.extract_features(source),
            self.target.extract_features(target),
        );
        self.estimator.forward(source, target, &batch.layout)
    }

    fn compute_pretraining_loss(&self, batch: &Batch) -> Option<Tensor<1>> {
        let [source, target] = self.predict(batch);
        Some((self.source.compute_loss(source) + self.target.compute_loss(target)) / 2.0)
    }
}
