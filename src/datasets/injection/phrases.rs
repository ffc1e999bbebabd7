//! Injects omissions and additions of whole phrases.

use std::ops::Range;

use postedit_qe::Operation;
use postedit_text::Sentence;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::ErrorInjector;
use super::draft::ExampleDraft;
use super::statistics::{CorpusStatistics, adjacent_words};
use crate::example::is_punctuation;

const MAX_PHRASE_WORDS: usize = 4;
const MAX_CLAUSE_WORDS: usize = 14;
const CLAUSE_PROBABILITY: f64 = 0.2;
/// Maximum number of corpus contexts sampled for one addition.
const MAX_SAMPLES: usize = 150;

/// An alignment-consistent phrase pair: `counterpart` is aligned only to `words`.
struct PhrasePair {
    words: Range<usize>,
    counterpart: Range<usize>,
}

impl ErrorInjector {
    pub(super) fn inject_omission(
        &self,
        draft: &mut ExampleDraft,
        rng: &mut impl Rng,
    ) -> Option<Operation> {
        let links: Vec<_> = draft
            .reference
            .link_indices()
            .map(|(s, t)| (t, s))
            .collect();
        let phrase = sample_removable_phrase(
            &draft.reference.pair.target,
            &links,
            &self.target_statistics,
            rng,
        )?;
        draft.target.drop_words(phrase.words);
        Some(Operation::Ins)
    }

    pub(super) fn inject_addition(
        &self,
        draft: &mut ExampleDraft,
        rng: &mut impl Rng,
    ) -> Option<Operation> {
        let pair = &draft.reference.pair;
        if rng.random_bool(0.5) {
            let links: Vec<_> = draft.reference.link_indices().collect();
            let phrase =
                sample_removable_phrase(&pair.source, &links, &self.source_statistics, rng)?;
            draft.drop_source_words(phrase.counterpart, phrase.words);
        } else {
            let (gap, words) = self.sample_insertion(&pair.target, rng)?;
            draft.target.insert_words(gap, words);
        }
        Some(Operation::Del)
    }

    /// Samples a gap and a corpus phrase that follows the word before it. Prefers a phrase that
    /// also forms a corpus bigram with the word after it.
    fn sample_insertion(
        &self,
        target: &Sentence,
        rng: &mut impl Rng,
    ) -> Option<(usize, &[String])> {
        let prefer_clause = rng.random_bool(CLAUSE_PROBABILITY);
        let requested_len = rng
            .random_range(1..=MAX_PHRASE_WORDS)
            .min(rng.random_range(1..=MAX_PHRASE_WORDS));
        let mut fallback = None;
        for _ in 0..MAX_SAMPLES {
            let gap = rng.random_range(1..=target.len().max(1)).min(target.len());
            let (before, after) = adjacent_words(target, gap, gap);
            let rest = self.target_statistics.sample_continuation(before, rng);
            let len = match rest.iter().position(|word| is_punctuation(word)) {
                Some(len) if prefer_clause && len <= MAX_CLAUSE_WORDS && is_comma(before) => {
                    len + 1
                }
                Some(len) => len.min(requested_len),
                None => rest.len().min(requested_len),
            };
            let words = &rest[..len];
            let mut content = words
                .iter()
                .filter(|word| self.target_statistics.is_content_word(word))
                .peekable();
            if content.peek().is_none()
                || content.any(|word| target.words().any(|other| other == word))
                || after.is_empty() && is_punctuation(before)
            {
                continue;
            }
            if self.target_statistics.has_bigram(&words[len - 1], after) {
                if !prefer_clause || len > MAX_PHRASE_WORDS {
                    return Some((gap, words));
                }
                fallback = Some((gap, words));
            } else if !is_punctuation(&words[len - 1]) {
                fallback = fallback.or(Some((gap, words)));
            }
        }
        fallback
    }
}

fn is_comma(word: &str) -> bool {
    matches!(word, "," | "，" | "、" | "،")
}

/// Samples a phrase or clause with a content word, preferring one whose neighbors form a corpus
/// bigram. Each link is `(index in sentence, index in the other side)`.
fn sample_removable_phrase(
    sentence: &Sentence,
    links: &[(usize, usize)],
    statistics: &CorpusStatistics,
    rng: &mut impl Rng,
) -> Option<PhrasePair> {
    let extract_phrase_pair = |words: Range<usize>| {
        let inside = links.iter().filter(|link| words.contains(&link.0));
        let others = inside.clone().map(|link| link.1);
        let counterpart = others.clone().min()?..others.max()? + 1;
        let is_consistent = links
            .iter()
            .all(|link| words.contains(&link.0) || !counterpart.contains(&link.1));
        let has_content_word = inside
            .clone()
            .any(|link| statistics.is_content_word(sentence.word(link.0)));
        let is_compact = counterpart.len() <= 2 * words.len() + 1;
        (is_consistent && has_content_word && is_compact && 3 * words.len() <= 2 * sentence.len())
            .then_some(PhrasePair { words, counterpart })
    };
    let is_punctuation_at = |word: usize| is_punctuation(sentence.word(word));
    if rng.random_bool(CLAUSE_PROBABILITY) {
        let clause = |comma: usize| {
            let end = (comma + 1..sentence.len()).find(|&word| is_punctuation_at(word))?;
            let ends_clause = is_comma(sentence.word(end)) || end + 1 == sentence.len();
            extract_phrase_pair(comma..end)
                .filter(|_| ends_clause && end - comma <= MAX_CLAUSE_WORDS)
        };
        let commas = (0..sentence.len()).filter(|&word| is_comma(sentence.word(word)));
        let mut clauses: Vec<PhrasePair> = commas.filter_map(clause).collect();
        if !clauses.is_empty() {
            return Some(clauses.swap_remove(rng.random_range(0..clauses.len())));
        }
    }
    let phrases: Vec<PhrasePair> = (0..sentence.len())
        .flat_map(|start| {
            (start + 1..=sentence.len())
                .take(MAX_PHRASE_WORDS)
                .map(move |end| start..end)
        })
        .filter(|words| !words.clone().any(is_punctuation_at))
        .filter_map(extract_phrase_pair)
        .collect();
    let weight = |phrase: &PhrasePair| {
        let (before, after) = adjacent_words(sentence, phrase.words.start, phrase.words.end);
        let fluency = match statistics.has_bigram(before, after) {
            _ if is_punctuation(before) && is_punctuation(after) => 0.1,
            true => 12.0,
            false => 1.0,
        };
        fluency / phrase.words.len() as f64
    };
    let chosen = phrases.choose_weighted(rng, weight).ok()?;
    Some(PhrasePair {
        words: chosen.words.clone(),
        counterpart: chosen.counterpart.clone(),
    })
}
