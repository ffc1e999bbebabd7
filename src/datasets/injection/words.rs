//! Injects single-word errors: a wrong word, number or name, or an untranslated word.

use postedit_qe::Operation;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::ErrorInjector;
use super::draft::{ExampleDraft, first_char_script};
use super::statistics::adjacent_words;
use crate::example::share_stem;

/// Number of candidate replacements sampled from the corpus.
const SAMPLE_COUNT: usize = 200;

/// Samples a link whose words satisfy `predicate`. Returns
/// `(target index, source word, target word)`.
fn sample_link<'a>(
    draft: &ExampleDraft<'a>,
    rng: &mut impl Rng,
    predicate: impl Fn(&str, &str) -> bool,
) -> Option<(usize, &'a str, &'a str)> {
    let pair = &draft.reference.pair;
    let links: Vec<_> = (draft.reference.link_indices())
        .map(|(source, target)| (target, pair.source.word(source), pair.target.word(target)))
        .filter(|(_, source, target)| predicate(source, target))
        .collect();
    links.choose(rng).copied()
}

fn has_same_shape(a: &str, b: &str) -> bool {
    let shape = |word: &str| {
        (
            first_char_script(word),
            word.starts_with(char::is_uppercase),
        )
    };
    shape(a) == shape(b)
}

impl ErrorInjector {
    /// Detects names by capitalization, in whichever language has case and reserves it for names.
    pub(super) fn is_name(&self, source: &str, target: &str) -> bool {
        let sides = [
            (source, &self.source_statistics, &self.languages.source),
            (target, &self.target_statistics, &self.languages.target),
        ];
        let mut has_case_evidence = false;
        for (word, statistics, language) in sides {
            let has_case = word.starts_with(|c: char| c.is_uppercase() || c.is_lowercase());
            if !statistics.is_content_word(word)
                || word.chars().count() < 2
                || has_case && !statistics.is_proper_noun(word)
            {
                return false;
            }
            has_case_evidence |= has_case && (language.code() != "de" || source == target);
        }
        has_case_evidence
    }

    fn is_plausible_translation(&self, source: &str, original: &str, other: &str) -> bool {
        // In Chinese, words that share a character are often near in meaning.
        let is_han = first_char_script(original) == Some(unicode_script::Script::Han);
        other == original
            || share_stem(original, other)
            || is_han && original.chars().any(|character| other.contains(character))
            || (self.translations).contains(&(source.to_lowercase(), other.to_lowercase()))
    }

    pub(super) fn inject_wrong_word(
        &self,
        draft: &mut ExampleDraft,
        rng: &mut impl Rng,
    ) -> Option<Operation> {
        let (index, source, original) = sample_link(draft, rng, |source, target| {
            self.source_statistics.is_content_word(source)
                && self.target_statistics.is_content_word(target)
                && !self.is_name(source, target)
        })?;
        let (before, after) = adjacent_words(&draft.reference.pair.target, index, index + 1);
        let log_frequency = |word: &str| (self.target_statistics.count(word) as f32 + 1.0).ln();
        let score_candidate = |word: &str| {
            let common_suffix = word.chars().rev().zip(original.chars().rev()).take(3);
            let common_suffix = common_suffix.take_while(|(a, b)| a == b).count();
            let bigram_count = u8::from(self.target_statistics.has_bigram(before, word))
                + u8::from(self.target_statistics.has_bigram(word, after));
            let length_difference = word.chars().count().abs_diff(original.chars().count());
            2.0 * f32::from(bigram_count) + common_suffix as f32
                - 0.5 * (log_frequency(word) - log_frequency(original)).abs()
                - length_difference as f32 / original.chars().count() as f32
        };
        let candidate = |attempt: usize| match attempt % 2 {
            0 => self
                .target_statistics
                .sample_continuation(before, rng)
                .first()
                .map(String::as_str),
            _ => Some(self.target_statistics.sample_word(rng)),
        };
        let (replacement, _) = (0..SAMPLE_COUNT)
            .filter_map(candidate)
            .filter(|word| {
                has_same_shape(word, original) && self.target_statistics.is_content_word(word)
            })
            .filter(|word| {
                self.names
                    .binary_search_by(|name| name.as_str().cmp(word))
                    .is_err()
            })
            .filter(|word| {
                ![before, after].contains(word)
                    && !self.is_plausible_translation(source, original, word)
            })
            .map(|word| (word, score_candidate(word)))
            .max_by(|a, b| a.1.total_cmp(&b.1))?;
        draft.target.replace_with_error(index, replacement);
        Some(Operation::Rep)
    }

    pub(super) fn inject_wrong_name(
        &self,
        draft: &mut ExampleDraft,
        rng: &mut impl Rng,
    ) -> Option<Operation> {
        let (index, source, original) =
            sample_link(draft, rng, |source, target| self.is_name(source, target))?;
        let (before, after) = adjacent_words(&draft.reference.pair.target, index, index + 1);
        let candidate = |attempt: usize| match attempt % 2 {
            0 => self
                .target_statistics
                .sample_continuation(before, rng)
                .first(),
            _ => self.names.choose(rng),
        };
        let replacement = (0..SAMPLE_COUNT / 2)
            .filter_map(candidate)
            .filter(|name| {
                self.names.binary_search(name).is_ok() && ![before, after].contains(&name.as_str())
            })
            .filter(|name| {
                has_same_shape(name, original)
                    && !self.is_plausible_translation(source, original, name)
            })
            .max_by_key(|name| {
                (
                    self.target_statistics.has_bigram(before, name),
                    self.target_statistics.has_bigram(name, after),
                )
            })?;
        draft.target.replace_with_error(index, replacement);
        Some(Operation::Rep)
    }

    pub(super) fn inject_untranslated(
        &self,
        draft: &mut ExampleDraft,
        rng: &mut impl Rng,
    ) -> Option<Operation> {
        let (index, source, _) = sample_link(draft, rng, |source, target| {
            self.source_statistics.is_content_word(source)
                && self.target_statistics.is_content_word(target)
                && !self.is_name(source, target)
                && !self.is_plausible_translation(source, target, source)
                && source.to_lowercase() != target.to_lowercase()
        })?;
        draft.target.replace_with_error(index, source);
        Some(Operation::Rep)
    }
}

/// Changes or deletes one digit, appends a zero, or swaps two adjacent digits.
pub fn inject_wrong_number(draft: &mut ExampleDraft, rng: &mut impl Rng) -> Option<Operation> {
    let digits = |word: &str| -> String { word.chars().filter(char::is_ascii_digit).collect() };
    let (index, _, original) = sample_link(draft, rng, |source, target| {
        !digits(target).is_empty() && digits(source) == digits(target)
    })?;
    let mut characters: Vec<char> = original.chars().collect();
    let digit_positions: Vec<usize> = (0..characters.len())
        .filter(|&position| characters[position].is_ascii_digit())
        .collect();
    // In a year, only the last two digits change, so that it stays plausible.
    let is_year = digit_positions.len() == 4 && original.starts_with(['1', '2']);
    let position = *digit_positions[if is_year { 2 } else { 0 }..].choose(rng)?;
    let next = characters
        .get(position + 1)
        .copied()
        .filter(char::is_ascii_digit);
    let is_first = position == digit_positions[0];
    match (rng.random_range(0..10), next) {
        (0 | 1, Some(next)) if next != characters[position] && !(is_first && next == '0') => {
            characters.swap(position, position + 1);
        }
        (2, Some(_)) if !is_year => drop(characters.remove(position + 1)),
        (3, None) if !is_year && characters[digit_positions[0]] != '0' => {
            characters.insert(position + 1, '0')
        }
        _ => {
            let lowest = if is_first { '1' } else { '0' };
            let others: Vec<char> = (lowest..='9')
                .filter(|&digit| digit != characters[position])
                .collect();
            characters[position] = *others.choose(rng)?;
        }
    }
    draft
        .target
        .replace_with_error(index, &String::from_iter(characters));
    Some(Operation::Rep)
}
