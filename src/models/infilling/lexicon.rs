//! Per-language word lists, to filter out the non-words that subword generation produces.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::Hasher;

use fnv::FnvHasher;
use postedit_text::SentencePair;
use serde::{Deserialize, Serialize};

/// With 50,000 words, the false positive rate is 1 in 300.
const HASH_BITS: u32 = 24;
/// A lexicon applies if it has this fraction of the target's words, and at least `MIN_KNOWN_WORDS`.
const MIN_COVERAGE: f32 = 0.75;
const MIN_KNOWN_WORDS: usize = 3;
/// Shorter parts of a compound match by chance.
const MIN_COMPOUND_PART_CHARS: usize = 4;
/// Bounds the cost of compound splitting.
const MAX_COMPOUND_BYTES: usize = 60;

/// Keyed by language.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lexicons(BTreeMap<String, Lexicon>);

/// Hashes of words in lower case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Lexicon(BTreeSet<u32>);

/// Checks the words of the candidates for one segment.
pub struct WordFilter<'a> {
    /// `None` if no lexicon applies to the target, in which case every word is accepted.
    lexicon: Option<&'a Lexicon>,
    /// The target's words, and the source's that may be names.
    context_words: HashSet<String>,
}

impl Lexicons {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Skips words that also occur in `parallel_text`, since they may belong to another language.
    pub fn add_text(&mut self, language: &str, text: &str, parallel_text: &str) {
        let copied: HashSet<_> = split_words(parallel_text).map(hash_word).collect();
        let own = split_words(text)
            .map(hash_word)
            .filter(|word| !copied.contains(word));
        self.0.entry(language.to_owned()).or_default().0.extend(own);
    }

    pub fn create_word_filter(&self, pair: &SentencePair) -> WordFilter<'_> {
        let (source, target) = (pair.source.text(), pair.target.text());
        let copied: HashSet<_> = split_words(source).collect();
        let own = split_words(target)
            .filter(|word| !copied.contains(word))
            .collect::<Vec<_>>();
        let known = |lexicon: &Lexicon| own.iter().filter(|word| lexicon.contains(word)).count();
        let min_known_count =
            MIN_KNOWN_WORDS.max((MIN_COVERAGE * own.len() as f32).ceil() as usize);
        let counted = self.0.values().map(|lexicon| (lexicon, known(lexicon)));
        let best = counted.max_by_key(|&(_, known)| known);
        let names = split_words(source).filter(|word| word.contains(char::is_uppercase));
        WordFilter {
            lexicon: best
                .and_then(|(lexicon, known)| (known >= min_known_count).then_some(lexicon)),
            context_words: split_words(target)
                .chain(names)
                .map(str::to_lowercase)
                .collect(),
        }
    }
}

impl Lexicon {
    fn contains(&self, word: &str) -> bool {
        let has = |word: &str| self.0.contains(&hash_word(word));
        let is_part = |part: &str| part.chars().count() >= MIN_COMPOUND_PART_CHARS && has(part);
        let is_compound_boundary = |(index, _)| {
            let (first, second): (&str, &str) = word.split_at(index);
            // The s of "Gesundheitsamt" belongs to neither part, and never follows an e.
            let bare = first.strip_suffix('s').filter(|bare| !bare.ends_with('e'));
            is_part(second) && (is_part(first) || bare.is_some_and(is_part))
        };
        has(word)
            || word.len() <= MAX_COMPOUND_BYTES && word.char_indices().any(is_compound_boundary)
    }
}

impl WordFilter<'_> {
    pub fn accepts(&self, text: &str) -> bool {
        self.lexicon.is_none_or(|lexicon| {
            split_words(text).all(|word| {
                lexicon.contains(word) || self.context_words.contains(&word.to_lowercase())
            })
        })
    }
}

fn split_words(text: &str) -> impl Iterator<Item = &str> {
    (text.split(|character: char| !character.is_alphabetic())).filter(|word| !word.is_empty())
}

fn hash_word(word: &str) -> u32 {
    let mut hasher = FnvHasher::default();
    hasher.write(word.to_lowercase().as_bytes());
    // XOR folding, as the FNV specification recommends for short hashes.
    let full_hash = hasher.finish();
    (full_hash ^ full_hash >> HASH_BITS ^ full_hash >> (2 * HASH_BITS)) as u32
        & ((1 << HASH_BITS) - 1)
}

#[cfg(test)]
mod tests {
    use postedit_text::Tokenization;

    use super::*;

    fn filter_candidates<'a>(target: &str, candidates: &[&'a str]) -> Vec<&'a str> {
        let mut lexicons = Lexicons::default();
        let german = "Das Amt prüft die Sicherheit, die Menge und die Regel im Update";
        lexicons.add_text("de", german, "an update");
        lexicons.add_text("en", "the office checks die casts", "");
        let pair = SentencePair::new("Keller checks the valve", target, Tokenization::Raw);
        let word_filter = lexicons.create_word_filter(&pair);
        candidates
            .iter()
            .copied()
            .filter(|candidate| word_filter.accepts(candidate))
            .collect::<Vec<_>>()
    }

    #[test]
    fn word_must_be_in_lexicon_or_compound_or_in_context() {
        let valid = ["die REGEL,", "Sicherheitsregel", "Keller", "Ventil 7"];
        let invalid = [
            "die Regl",
            "Mengesregel",
            "Amtregel",
            "valve",
            "office",
            "Update",
        ];
        let candidates = [&valid[..], &invalid].concat();
        assert_eq!(
            filter_candidates("Das Amt prüft die Ventil", &candidates),
            valid
        );
    }

    #[test]
    fn all_words_are_accepted_for_unknown_language_or_short_target() {
        for target in ["Das Amt die controleert het ventiel", "die Regel", ""] {
            assert_eq!(filter_candidates(target, &["klep"]), ["klep"], "{target}");
        }
    }
}
