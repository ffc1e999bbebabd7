//! Trains a span model on synthetic examples, such as post-edits with deleted words, and then on
//! real translations. Each example is one query about a randomly sampled word.

use anyhow::{Result, ensure};
use burn::prelude::*;
use postedit_datasets::{Alignment, ExampleSource};
use postedit_models::batching::create_float_tensor;
use postedit_models::encoder::Encoder;
use postedit_models::training::{
    StepCallback, TrainingPhase, TrainingRun, TrainingSchedule, TrainingTask,
};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::network::SpanNetwork;
use super::query::{AnswerSpan, MarkedWord, QuerySide, SpanQuery, WordMarker};
use super::{AnswerKind, SpanModelConfig};

pub fn train(
    config: &SpanModelConfig,
    answer_kind: AnswerKind,
    training: &TrainingRun,
    on_step: StepCallback,
) -> Result<()> {
    let (dataset, trainer) = (training.build_dataset()?, training.create_trainer()?);
    let examples = dataset
        .examples
        .iter()
        .map(|training_example| &training_example.example);
    let mut examples: Vec<_> = examples
        .filter(|example| example.alignment.is_some())
        .collect();
    ensure!(!examples.is_empty(), "no example has links: set `aligned`");
    examples.sort_by_key(|example| example.origin == ExampleSource::PostEdit);

    let backbone = trainer.load_backbone(
        config.encoder.layer_count,
        config.encoder.adapted_layer_count,
    )?;
    let (tokenizer, encoder) = (&backbone.tokenizer, &backbone.encoder);
    let marker = WordMarker::new(tokenizer)?;
    let max_window_tokens = marker.subtract_marker_tokens(
        config
            .max_tokens
            .min(encoder.encoder_config().max_sequence_length()),
    );
    let single_window_examples = training.select_single_window_examples(
        examples.into_iter(),
        tokenizer,
        max_window_tokens,
    )?;
    let mut rng = ChaCha8Rng::seed_from_u64(trainer.schedule.seed);
    let examples = single_window_examples
        .iter()
        .filter_map(|(example, window)| {
            let marked_word = *MarkedWord::enumerate(window, answer_kind).choose(&mut rng)?;
            let query = SpanQuery::new(window, marked_word, &marker, tokenizer);
            Some((query, example.alignment.as_ref()?))
        });
    let task = SpanPredictionTask {
        config,
        answer_kind,
        encoder,
        examples: examples.collect(),
        synthetic_count: single_window_examples
            .partition_point(|(example, _)| example.origin != ExampleSource::PostEdit),
    };
    trainer.run(&dataset.hashes, &task, on_step)
}

struct SpanPredictionTask<'a> {
    config: &'a SpanModelConfig,
    answer_kind: AnswerKind,
    encoder: &'a Encoder,
    examples: Vec<(SpanQuery, &'a Alignment)>,
    /// Number of synthetic examples, which precede the real ones.
    synthetic_count: usize,
}

impl TrainingTask for SpanPredictionTask<'_> {
    type Network = SpanNetwork;

    fn sequence_lengths(&self) -> Vec<usize> {
        let queries = self.examples.iter().map(|(query, _)| query);
        queries.map(|query| query.sequence.ids.len()).collect()
    }

    fn phases(&self, schedule: TrainingSchedule) -> Vec<TrainingPhase> {
        let phases = [
            ("pre-training on made examples", 0..self.synthetic_count),
            (
                "tuning on translations",
                self.synthetic_count..self.examples.len(),
            ),
        ];
        let phase = |(name, examples)| TrainingPhase {
            name,
            examples,
            schedule,
        };
        phases.map(phase).into()
    }

    fn create_network(&self, seed: u64, device: &Device) -> SpanNetwork {
        let encoder_config = self.encoder.encoder_config();
        SpanNetwork::new(self.config, self.answer_kind, encoder_config, seed, device)
    }

    /// The mean of the start's and the end's cross-entropy.
    fn compute_loss(&self, network: &SpanNetwork, batch: &[usize]) -> Result<Tensor<1>> {
        let examples = batch.iter().map(|&index| &self.examples[index]);
        let queries: Vec<_> = examples.clone().map(|(query, _)| query).collect();
        let log_probabilities = network.forward(self.config.encoder, self.encoder, &queries)?;
        let (mut sums, mut total) = (Vec::new(), 0.0);
        for ((query, alignment), log_probabilities) in examples.zip(log_probabilities) {
            let weights = self.build_label_weights(query, alignment);
            total += weights.iter().sum::<f32>();
            sums.push(
                (create_float_tensor(weights, log_probabilities.dims(), self.encoder.device())
                    * log_probabilities)
                    .sum(),
            );
        }
        Ok(Tensor::cat(sums, 0).sum() / -total)
    }
}

impl SpanPredictionTask<'_> {
    /// Returns the loss weight of each log-probability, flattened from `[2, words, positions]`.
    fn build_label_weights(&self, query: &SpanQuery, alignment: &Alignment) -> Vec<f32> {
        let (side, position_count) = (query.marked_word.side, query.position_count());
        let mut weights = vec![0.0; 2 * query.word_count * position_count];
        for word in 0..query.word_count {
            let spans = find_gold_spans(alignment, MarkedWord { side, word }, self.answer_kind);
            let weight = if word == query.marked_word.word {
                1.0
            } else {
                self.config.unmarked_weight
            };
            for AnswerSpan { start, end } in &spans {
                weights[word * position_count + start] += weight / spans.len() as f32;
                weights[(query.word_count + word) * position_count + end] +=
                    weight / spans.len() as f32;
            }
        }
        weights
    }
}

/// Non-adjacent aligned words yield several equally valid spans.
fn find_gold_spans(
    alignment: &Alignment,
    marked_word: MarkedWord,
    answer_kind: AnswerKind,
) -> Vec<AnswerSpan> {
    let spans = match answer_kind {
        AnswerKind::Gap => {
            let word_links =
                (alignment.gap_links.iter()).filter(|link| link.source.0 == marked_word.word);
            word_links
                .map(|link| AnswerSpan::around_gap(link.gap.0))
                .collect::<Vec<_>>()
        }
        AnswerKind::Words => {
            let ends = alignment.links.iter().map(|link| match marked_word.side {
                QuerySide::Source => (link.source.0, link.target.0),
                QuerySide::Target => (link.target.0, link.source.0),
            });
            let word_links = ends.filter(|&(word, _)| word == marked_word.word);
            let mut aligned_words: Vec<_> = word_links.map(|(_, other)| other).collect();
            aligned_words.sort_unstable();
            let runs = aligned_words.chunk_by(|a, b| a + 1 == *b);
            runs.map(|run| AnswerSpan::from_words(run[0], run[run.len() - 1]))
                .collect::<Vec<_>>()
        }
    };
    if spans.is_empty() {
        vec![AnswerSpan::NONE]
    } else {
        spans
    }
}
