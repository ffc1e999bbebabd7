//! A lexical translation table, estimated by EM as in fast_align.
//!
//! The paper's baselines receive alignments with the data. These must run on any text, so they
//! compute their own, which are too inaccurate to display.

use std::collections::{BTreeMap, HashMap};

use postedit_text::{Sentence, SentencePair};
use serde::{Deserialize, Serialize};

const EM_ITERATIONS: usize = 5;
/// fast_align's lambda: the decay rate of the prior with distance from the diagonal.
const DIAGONAL_TENSION: f32 = 2.0;
/// Score of the null alignment, which a link must exceed.
const NULL_ALIGNMENT_SCORE: f32 = 0.005;
/// Minimum translation probability of identical words, which may be out of vocabulary.
const COPY_PROBABILITY: f32 = 0.5;
const MIN_TRANSLATION_PROBABILITY: f32 = 0.02;
/// Search radius around the diagonal, in words.
const MAX_DIAGONAL_DISTANCE: usize = 64;

/// `P(target word | source word)`, by source word. All words are lowercase.
#[derive(Default, Serialize, Deserialize)]
pub struct Lexicon(BTreeMap<String, BTreeMap<String, f32>>);

/// The highest-scoring word on the other side.
#[derive(Clone, Copy)]
pub struct WordMatch {
    pub word: usize,
    pub score: f32,
}

pub struct BestMatches {
    pub source_matches: Vec<Option<WordMatch>>,
    pub target_matches: Vec<Option<WordMatch>>,
}

impl Lexicon {
    pub fn train<'a>(pairs: impl IntoIterator<Item = &'a SentencePair>) -> Self {
        let pairs: Vec<_> = pairs.into_iter().map(lowercase_pair).collect();
        let mut entries = HashMap::new();
        // For each target token of the corpus, its candidate entries as `(entry index, prior)`.
        let mut candidates: Vec<Vec<(usize, f32)>> = Vec::new();
        for [source, target] in &pairs {
            for (target_index, word) in target.iter().enumerate() {
                let intern_candidate = |(source_index, prior): (usize, f32)| {
                    let next = entries.len();
                    (
                        *entries.entry((&source[source_index], word)).or_insert(next),
                        prior,
                    )
                };
                candidates.push(
                    list_diagonal_priors(target_index, target.len(), source.len())
                        .map(intern_candidate)
                        .collect(),
                );
            }
        }
        let mut entries = Vec::from_iter(entries);
        entries.sort();
        let mut p = vec![1.0; entries.len()];
        for _ in 0..EM_ITERATIONS {
            let mut counts = vec![0.0; p.len()];
            for candidates in &candidates {
                let weights = candidates
                    .iter()
                    .map(|&(index, prior)| (index, prior * p[index]));
                let total =
                    NULL_ALIGNMENT_SCORE + weights.clone().map(|(_, weight)| weight).sum::<f32>();
                weights.for_each(|(index, weight)| counts[index] += weight / total);
            }
            for word_entries in entries.chunk_by(|a, b| a.0.0 == b.0.0) {
                // Adding 1 keeps a rare word from aligning with every word that co-occurs with it.
                let total = 1.0
                    + word_entries
                        .iter()
                        .map(|&(_, index)| counts[index])
                        .sum::<f32>();
                word_entries
                    .iter()
                    .for_each(|&(_, index)| p[index] = counts[index] / total);
            }
        }
        let mut lexicon = Self::default();
        for ((source, target), index) in entries
            .into_iter()
            .filter(|&(_, index)| p[index] >= MIN_TRANSLATION_PROBABILITY)
        {
            let translations = lexicon.0.entry(source.clone()).or_default();
            translations.insert(target.clone(), p[index]);
        }
        lexicon
    }

    pub fn find_best_matches(&self, pair: &SentencePair) -> BestMatches {
        let [source, target] = lowercase_pair(pair);
        let translation_tables: Vec<_> = source.iter().map(|word| self.0.get(word)).collect();
        let (mut source_matches, mut target_matches) =
            (vec![None; source.len()], vec![None; target.len()]);
        let update_best = |best: &mut Option<WordMatch>, word, score| {
            if score > best.map_or(NULL_ALIGNMENT_SCORE, |best| best.score) {
                *best = Some(WordMatch { word, score });
            }
        };
        for (target_index, word) in target.iter().enumerate() {
            for (source_index, prior) in
                list_diagonal_priors(target_index, target.len(), source.len())
            {
                let learned = translation_tables[source_index]
                    .and_then(|translations| translations.get(word));
                let copied = if source[source_index] == *word {
                    COPY_PROBABILITY
                } else {
                    0.0
                };
                let score = prior * learned.map_or(copied, |p| p.max(copied));
                update_best(&mut target_matches[target_index], source_index, score);
                update_best(&mut source_matches[source_index], target_index, score);
            }
        }
        BestMatches {
            source_matches,
            target_matches,
        }
    }
}

fn lowercase_pair(pair: &SentencePair) -> [Vec<String>; 2] {
    let lowercase_words = |side: &Sentence| side.words().map(str::to_lowercase).collect();
    [lowercase_words(&pair.source), lowercase_words(&pair.target)]
}

/// Yields `(source index, prior)` for the source words near the diagonal at `target_index`.
fn list_diagonal_priors(
    target_index: usize,
    target_count: usize,
    source_count: usize,
) -> impl Iterator<Item = (usize, f32)> {
    let relative_position = |index: usize, count: usize| (index as f32 + 0.5) / count as f32;
    let middle = target_index * source_count / target_count;
    let words = middle.saturating_sub(MAX_DIAGONAL_DISTANCE)
        ..source_count.min(middle + MAX_DIAGONAL_DISTANCE);
    words.map(move |word| {
        let distance = (relative_position(word, source_count)
            - relative_position(target_index, target_count))
        .abs();
        (word, (-DIAGONAL_TENSION * distance).exp())
    })
}
