//! Turns sentence pairs into decoded scores: skips, splits into sentences, deduplicates, looks up
//! the cache, runs the estimator and decodes. Every command and the editor's worker score here.

use std::collections::HashMap;

use anyhow::Result;
use postedit_checks::find_matched_numbers;
use postedit_qe::decode::{AcceptedNumbers, DecodeConfig, decode_scores};
use postedit_qe::{Estimator, ModelCard, Scores, SkipReason};
use postedit_text::{SentencePair, align_sentences};

use crate::lazy_model::LazyModel;

/// Segments per progress update: enough for the model to batch them by length.
const PROGRESS_CHUNK_SIZE: usize = 128;

/// A pair's decoded scores, or why no model scores it.
pub type ScoreResult = Result<Scores, SkipReason>;

/// Raw model outputs that persist across runs. An error counts as a cache miss and is not reported.
pub trait PersistentCache: Send {
    fn get(&mut self, pair: &SentencePair) -> Option<Scores>;
    fn put(&mut self, pair: &SentencePair, raw_scores: &Scores);
}

/// The part of scoring that needs no model. The default has no cache.
#[derive(Default)]
pub struct ScoreLookup {
    cache: Option<(Box<dyn PersistentCache>, DecodeConfig)>,
}

impl ScoreLookup {
    /// `cache` holds the outputs of the model that `card` describes.
    pub fn with_cache(cache: impl PersistentCache + 'static, card: &ModelCard) -> Self {
        Self {
            cache: Some((Box::new(cache), card.decode_config)),
        }
    }

    /// `None` if a sentence of `pair` needs inference.
    pub(crate) fn find(&mut self, pair: &SentencePair) -> Option<ScoreResult> {
        if let Some(reason) = SkipReason::from_pair(pair) {
            return Some(Err(reason));
        }
        let (cache, config) = self.cache.as_mut()?;
        let sentences = split_sentences(pair, config);
        let raw_scores = sentences.iter().map(|sentence| cache.get(sentence));
        let raw_scores: Vec<_> = raw_scores.collect::<Option<_>>()?;
        Some(Ok(decode_sentences(
            sentences.iter().zip(raw_scores),
            config,
        )))
    }

    /// Caches the `raw_scores` of the whole of `pair`, and returns them decoded.
    pub(crate) fn insert(
        &mut self,
        pair: &SentencePair,
        raw_scores: Scores,
        card: &ModelCard,
    ) -> Scores {
        if let Some((cache, _)) = &mut self.cache {
            cache.put(pair, &raw_scores);
        }
        decode_sentences([(pair, raw_scores)], &card.decode_config)
    }

    /// Runs `estimator` once on each distinct sentence of `pairs` that is not cached.
    pub(crate) fn run_estimator(
        &mut self,
        estimator: &mut dyn Estimator,
        pairs: &[SentencePair],
    ) -> Result<Vec<Scores>> {
        let config = estimator.card().decode_config;
        let mut cache = self.cache.as_mut().map(|(cache, _)| cache);
        let segments: Vec<_> = pairs
            .iter()
            .map(|pair| split_sentences(pair, &config))
            .collect();
        let (mut raw_scores, mut misses) = (HashMap::new(), Vec::new());
        for sentence in segments.iter().flatten() {
            raw_scores.entry(sentence).or_insert_with(|| {
                let cached = cache.as_mut().and_then(|cache| cache.get(sentence));
                misses.extend(cached.is_none().then(|| sentence.clone()));
                cached.unwrap_or_default()
            });
        }
        for (sentence, scores) in misses.iter().zip(estimator.estimate_raw(&misses)?) {
            if let Some(cache) = &mut cache {
                cache.put(sentence, &scores);
            }
            raw_scores.insert(sentence, scores);
        }
        let decode_segment = |sentences: &Vec<SentencePair>| {
            let outputs = sentences
                .iter()
                .map(|sentence| (sentence, raw_scores[sentence].clone()));
            decode_sentences(outputs, &config)
        };
        Ok(segments.iter().map(decode_segment).collect())
    }
}

fn split_sentences(pair: &SentencePair, config: &DecodeConfig) -> Vec<SentencePair> {
    match config.sentences.map(|_| align_sentences(pair)) {
        Some(sentences) if sentences.len() > 1 => {
            sentences.iter().map(|words| pair.slice(words)).collect()
        }
        _ => vec![pair.clone()],
    }
}

/// Decodes the raw scores of a segment's sentences, and joins them.
fn decode_sentences<'p>(
    outputs: impl IntoIterator<Item = (&'p SentencePair, Scores)>,
    config: &DecodeConfig,
) -> Scores {
    let decode_sentence = |(pair, scores): (&SentencePair, Scores)| {
        let [source, target] = find_matched_numbers(pair.source.text(), pair.target.text());
        decode_scores(pair, scores, &AcceptedNumbers { source, target }, config)
    };
    let mut decoded = outputs.into_iter().map(decode_sentence);
    let mut scores = decoded.next().expect("a segment has a sentence");
    decoded.for_each(|next| scores.append_sentence(next));
    scores
}

pub struct Scorer<'a> {
    card: ModelCard,
    estimator: LazyModel<'a, dyn Estimator>,
    lookup: ScoreLookup,
    report_progress: Option<Box<dyn Fn(usize, usize) + 'a>>,
}

impl<'a> Scorer<'a> {
    /// `load` runs when the first pair needs inference, and loads the model that `card` describes.
    pub fn new(card: ModelCard, load: impl Fn() -> Result<Box<dyn Estimator>> + 'a) -> Self {
        Self::from_parts(card, LazyModel::new(load))
    }

    pub fn from_estimator(estimator: Box<dyn Estimator>) -> Self {
        Self::from_parts(estimator.card().clone(), LazyModel::from_loaded(estimator))
    }

    fn from_parts(card: ModelCard, estimator: LazyModel<'a, dyn Estimator>) -> Self {
        Self {
            card,
            estimator,
            lookup: ScoreLookup::default(),
            report_progress: None,
        }
    }

    pub fn with_lookup(self, lookup: ScoreLookup) -> Self {
        Self { lookup, ..self }
    }

    /// `report` receives the number of pairs that are done, and the number that need inference.
    pub fn with_progress(self, report: impl Fn(usize, usize) + 'a) -> Self {
        Self {
            report_progress: Some(Box::new(report)),
            ..self
        }
    }

    pub fn card(&self) -> &ModelCard {
        &self.card
    }

    /// Returns one result for each of `pairs`, in order. A repeated pair is scored once.
    pub fn score<'p>(
        &mut self,
        pairs: impl IntoIterator<Item = &'p SentencePair>,
    ) -> Result<Vec<ScoreResult>> {
        let (mut miss_indices, mut misses) = (HashMap::new(), Vec::new());
        let mut look_up = |pair: &'p SentencePair| {
            self.lookup.find(pair).ok_or_else(|| {
                *miss_indices.entry(pair).or_insert_with(|| {
                    misses.push(pair.clone());
                    misses.len() - 1
                })
            })
        };
        let lookups: Vec<Result<ScoreResult, usize>> =
            pairs.into_iter().map(&mut look_up).collect();
        let scores = self.score_misses(&misses)?;
        let results = lookups.into_iter();
        Ok(results
            .map(|found| found.unwrap_or_else(|index| Ok(scores[index].clone())))
            .collect())
    }

    fn score_misses(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let estimator = self.estimator.get_or_load_mut()?;
        let Some(report_progress) = &self.report_progress else {
            return self.lookup.run_estimator(estimator, pairs);
        };
        let mut scores = Vec::with_capacity(pairs.len());
        report_progress(0, pairs.len());
        for chunk in pairs.chunks(PROGRESS_CHUNK_SIZE) {
            scores.extend(self.lookup.run_estimator(estimator, chunk)?);
            report_progress(scores.len(), pairs.len());
        }
        Ok(scores)
    }
}

#[cfg(test)]
mod tests;
