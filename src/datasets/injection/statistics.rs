//! Unigram and bigram statistics of one side of a corpus.

use std::collections::{HashMap, HashSet};

use postedit_text::Sentence;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

/// Relative frequency above which a word counts as a function word.
const FUNCTION_WORD_FREQUENCY: f32 = 0.001;

pub struct CorpusStatistics {
    /// All corpus tokens, with an empty string after each sentence.
    tokens: Vec<String>,
    positions: HashMap<String, Vec<usize>>,
    /// Each word is identified by the index of its first occurrence in `tokens`.
    bigrams: HashSet<(usize, usize)>,
}

impl CorpusStatistics {
    pub fn new<'a>(sentences: impl Iterator<Item = &'a Sentence>) -> Self {
        let words = sentences.flat_map(|sentence| sentence.words().chain([""]));
        let tokens: Vec<String> = words.map(str::to_owned).collect();
        let mut positions: HashMap<String, Vec<usize>> = HashMap::new();
        for (position, word) in tokens.iter().enumerate() {
            positions.entry(word.clone()).or_default().push(position);
        }
        let bigrams = tokens
            .windows(2)
            .map(|bigram| (positions[&bigram[0]][0], positions[&bigram[1]][0]))
            .collect();
        Self {
            tokens,
            positions,
            bigrams,
        }
    }

    fn positions(&self, word: &str) -> &[usize] {
        self.positions.get(word).map_or(&[], Vec::as_slice)
    }

    pub fn count(&self, word: &str) -> usize {
        self.positions(word).len()
    }

    /// Whether `second` occurs directly after `first`. The empty string is a sentence boundary.
    pub fn has_bigram(&self, first: &str, second: &str) -> bool {
        let bigram = self
            .positions(first)
            .first()
            .zip(self.positions(second).first());
        bigram.is_some_and(|(&first, &second)| self.bigrams.contains(&(first, second)))
    }

    /// Whether `word` is a content word: alphabetic and not frequent.
    pub fn is_content_word(&self, word: &str) -> bool {
        let count = self.count(word).max(self.count(&word.to_lowercase()));
        let is_common =
            count >= 10 && count as f32 > FUNCTION_WORD_FREQUENCY * self.tokens.len() as f32;
        let is_alphabetic = word
            .chars()
            .all(|c| c.is_alphabetic() || c == '-' || !c.is_ascii());
        !is_common && is_alphabetic && word.starts_with(char::is_alphabetic)
    }

    /// Whether `word` is capitalized and never occurs in lowercase.
    pub fn is_proper_noun(&self, word: &str) -> bool {
        word.starts_with(char::is_uppercase) && self.count(&word.to_lowercase()) == 0
    }

    /// The rest of a sentence after a random occurrence of `word`.
    pub fn sample_continuation(&self, word: &str, rng: &mut impl Rng) -> &[String] {
        let Some(position) = self.positions(word).choose(rng) else {
            return &[];
        };
        let mut sentences = self.tokens[position + 1..].split(String::is_empty);
        sentences.next().unwrap_or_default()
    }

    pub fn sample_word(&self, rng: &mut impl Rng) -> &str {
        match self.tokens.len() {
            0 => "",
            len => &self.tokens[rng.random_range(0..len)],
        }
    }
}

/// The words before and after `start..end`; the empty string at a sentence boundary.
pub fn adjacent_words(sentence: &Sentence, start: usize, end: usize) -> (&str, &str) {
    let before = start.checked_sub(1).map_or("", |word| sentence.word(word));
    let after = if end < sentence.len() {
        sentence.word(end)
    } else {
        ""
    };
    (before, after)
}
