//! A loaded span model, and the set of its queries for one sentence pair.

use std::mem;

use anyhow::Result;
use postedit_models::batching::{map_in_batches, to_vec};
use postedit_models::loading::{self, LoadedModel};
use postedit_models::windows::{self, Window};
use postedit_models::{Bundle, LoadContext};
use postedit_qe::{ErrorProbabilities, GapLink, LINK_THRESHOLD, Link, Scores};
use postedit_text::{Gap, SentencePair, SourceWord, TargetWord};

use super::network::SpanNetwork;
use super::query::{BoundaryLogProbabilities, MarkedWord, QuerySide, SpanQuery, WordMarker};
use super::{AnswerKind, SpanModelConfig};

/// Links below this probability are not stored.
const MIN_LINK_PROBABILITY: f32 = LINK_THRESHOLD / 2.0;

pub struct SpanModel {
    config: SpanModelConfig,
    answer_kind: AnswerKind,
    marker: WordMarker,
    model: LoadedModel<SpanNetwork>,
}

impl SpanModel {
    pub fn load(
        config: &SpanModelConfig,
        answer_kind: AnswerKind,
        bundle: &Bundle,
        context: &LoadContext,
    ) -> Result<Self> {
        let base = bundle.fetch_base_files(context)?;
        (context.progress)(match answer_kind {
            AnswerKind::Words => "loading the aligner",
            AnswerKind::Gap => "loading the gap linker",
        });
        let model = loading::load_model(
            bundle,
            config.encoder.layer_count,
            &base,
            context.compute,
            |encoder_config, device| {
                SpanNetwork::new(config, answer_kind, encoder_config, 0, device)
            },
            |network| mem::take(&mut network.adapters),
        )?;
        Ok(Self {
            config: config.clone(),
            answer_kind,
            marker: WordMarker::new(&model.tokenizer)?,
            model,
        })
    }

    pub fn create_query_set(&self, pair: &SentencePair) -> Result<QuerySet<'_>> {
        let max_tokens =
            (self.config.max_tokens).min(self.model.encoder.encoder_config().max_sequence_length());
        let windows = windows::split_pair_with_min_margin(
            pair,
            &self.model.tokenizer,
            self.marker.subtract_marker_tokens(max_tokens),
        )?;
        let process_window = |(window_index, window)| {
            let marked_words = MarkedWord::enumerate(window, self.answer_kind).into_iter();
            marked_words.map(move |marked_word| (window_index, marked_word))
        };
        Ok(QuerySet {
            model: self,
            marked_words: windows
                .iter()
                .enumerate()
                .flat_map(process_window)
                .collect(),
            results: Vec::new(),
            windows,
        })
    }

    /// For each query, a probability for each word or gap of the other sentence.
    fn predict(&self, queries: &[SpanQuery]) -> Result<Vec<Vec<f32>>> {
        let LoadedModel {
            encoder, network, ..
        } = &self.model;
        let decode = |(query, log_probabilities): (&&SpanQuery, burn::Tensor<3>)| {
            let log_probabilities = to_vec(log_probabilities.narrow(1, query.marked_word.word, 1));
            let (starts, ends) = log_probabilities.split_at(query.position_count());
            let (boundaries, words) = (
                BoundaryLogProbabilities { starts, ends },
                query.other_sentence_units(),
            );
            match self.answer_kind {
                AnswerKind::Gap => boundaries.compute_gap_probabilities(),
                AnswerKind::Words => boundaries.compute_word_probabilities(
                    &query.sequence.word_ranges[words],
                    self.config.max_answer_tokens,
                ),
            }
        };
        let length = |query: &SpanQuery| query.sequence.ids.len();
        map_in_batches(queries, length, encoder.compute(), |batch| {
            let log_probabilities = network.forward(self.config.encoder, encoder, batch)?;
            Ok(batch.iter().zip(log_probabilities).map(decode).collect())
        })
    }
}

pub struct QuerySet<'a> {
    model: &'a SpanModel,
    windows: Vec<Window>,
    /// `(window index, word)` for each query.
    marked_words: Vec<(usize, MarkedWord)>,
    /// Results for a prefix of `marked_words`.
    results: Vec<Vec<f32>>,
}

impl QuerySet<'_> {
    pub fn is_complete(&self) -> bool {
        self.results.len() == self.marked_words.len()
    }

    /// Runs half the token budget, to bound the latency of other requests.
    pub fn run_half_batch(&mut self) -> Result<()> {
        let (window, _) = self.marked_words[self.results.len()];
        let max_tokens = self.model.model.encoder.compute().token_budget() / 2;
        self.run_queries(max_tokens.div_ceil(self.windows[window].sequence.ids.len()))
    }

    pub fn run_remaining(&mut self) -> Result<()> {
        self.run_queries(self.marked_words.len())
    }

    fn run_queries(&mut self, count: usize) -> Result<()> {
        let SpanModel { marker, model, .. } = self.model;
        let next = self.marked_words[self.results.len()..].iter().take(count);
        let query = |&(window_index, marked_word): &(usize, MarkedWord)| {
            SpanQuery::new(
                &self.windows[window_index],
                marked_word,
                marker,
                &model.tokenizer,
            )
        };
        let results = self.model.predict(&next.map(query).collect::<Vec<_>>())?;
        self.results.extend(results);
        Ok(())
    }

    /// Requires [`Self::is_complete`].
    pub fn write_scores(self, scores: &mut Scores) {
        let mut rest = &self.results[..];
        let process_window = |window_words: &[(usize, MarkedWord)]| {
            let results;
            (results, rest) = rest.split_at(window_words.len());
            let source_count = window_words
                .partition_point(|(_, marked_word)| marked_word.side == QuerySide::Source);
            match self.model.answer_kind {
                AnswerKind::Words => {
                    symmetrize_links(&results[..source_count], &results[source_count..])
                }
                AnswerKind::Gap => decode_gap_links(results),
            }
        };
        let by_window = self
            .marked_words
            .chunk_by(|a, b| a.0 == b.0)
            .map(process_window);
        let merged = windows::merge_scores(&self.windows, &Vec::from_iter(by_window));
        match self.model.answer_kind {
            AnswerKind::Words => (scores.links, scores.lacks_links) = (merged.links, false),
            AnswerKind::Gap => {
                scores.gap_links = merged.gap_links;
                scores.error_probabilities.focused.gaps = merged.error_probabilities.focused.gaps;
                scores.error_probabilities.thorough.gaps = merged.error_probabilities.thorough.gaps;
            }
        }
    }
}

/// A link's probability is the mean of its source-to-target and target-to-source probabilities.
fn symmetrize_links(source_results: &[Vec<f32>], target_results: &[Vec<f32>]) -> Scores {
    let probabilities = ErrorProbabilities::filled(0.0, source_results.len(), target_results.len());
    let mut scores = Scores::without_links(probabilities, 0.0);
    for (source, forward) in source_results.iter().enumerate() {
        let link = |(target, backward): (usize, &Vec<f32>)| Link {
            source: SourceWord(source),
            target: TargetWord(target),
            p: forward[target].midpoint(backward[source]),
        };
        let all = target_results.iter().enumerate().map(link);
        (scores.links).extend(all.filter(|link| link.p >= MIN_LINK_PROBABILITY));
    }
    scores
}

/// A gap's error probability is the maximum over source words of `P(gap | word)`.
fn decode_gap_links(source_results: &[Vec<f32>]) -> Scores {
    let mut probabilities =
        ErrorProbabilities::filled(0.0, source_results.len(), source_results[0].len() - 1);
    let mut gap_links = Vec::new();
    for (source, gaps) in source_results.iter().enumerate() {
        for (gap_probability, &p) in probabilities.gaps.iter_mut().zip(gaps) {
            *gap_probability = gap_probability.max(p);
        }
        let best_gap = gaps.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1));
        gap_links.extend(best_gap.map(|(gap, &p)| GapLink {
            source: SourceWord(source),
            gap: Gap(gap),
            p,
        }));
    }
    Scores {
        gap_links,
        ..Scores::without_links(probabilities, 0.0)
    }
}
