//! Which suggestions the user must accept individually, however confident the model is.

use std::collections::HashMap;
use std::fmt;
use std::sync::{LazyLock, OnceLock};

use postedit_text::tokens::{fold_text, tokenize_words};
use postedit_text::{Language, Span, is_unspaced};
use regex::Regex;
use serde::Deserialize;

use super::{Suggestion, SuggestionContext, SuggestionOrigin};

/// The most characters that an inflectional ending adds after a negative suffix.
const MAX_ENDING_LENGTH: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ManualReviewReason {
    DeletesWords,
    ChangesNumber,
    ChangesNegation,
    /// `critical_words.toml` has no entry for the target language, or the language is not known.
    UnsupportedLanguage,
}

impl fmt::Display for ManualReviewReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::DeletesWords => "deletes words",
            Self::ChangesNumber => "changes a number",
            Self::ChangesNegation => "changes a negation",
            Self::UnsupportedLanguage => "language unknown or unsupported",
        })
    }
}

#[derive(Deserialize)]
struct CriticalWords {
    #[serde(default)]
    is_unspaced: bool,
    negations: WordPattern,
    negative_affixes: String,
    numbers: WordPattern,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct WordPattern {
    pattern: String,
    #[serde(skip)]
    regex: OnceLock<Regex>,
}

static CRITICAL_WORDS: LazyLock<HashMap<String, CriticalWords>> = LazyLock::new(|| {
    toml::from_str(include_str!("critical_words.toml")).expect("critical_words.toml is valid")
});

impl CriticalWords {
    fn for_language(language: Option<&Language>) -> Option<&'static Self> {
        CRITICAL_WORDS.get(language?.code())
    }

    /// The matches of `pattern` in `text`, in order.
    fn find_words(&self, pattern: &WordPattern, text: &str) -> Vec<String> {
        let regex = pattern.regex.get_or_init(|| {
            let boundary = if self.is_unspaced { "" } else { r"\b" };
            Regex::new(&format!("(?x){boundary}(?:{}){boundary}", pattern.pattern))
                .expect("the patterns in critical_words.toml are valid")
        });
        let text = fold_text(text);
        let matches = regex.find_iter(&text);
        matches.map(|found| found.as_str().to_owned()).collect()
    }

    fn differs_in(&self, pattern: &WordPattern, old: &str, new: &str) -> bool {
        self.find_words(pattern, old) != self.find_words(pattern, new)
    }

    /// Whether a word of `old` and a word of `new` share a stem, and differ in a negative affix.
    fn differs_in_negative_affix(&self, old: &str, new: &str) -> bool {
        let [old_words, new_words] = [old, new].map(|text| {
            let words = tokenize_words(text).into_iter();
            words.map(|word| fold_text(word.text)).collect::<Vec<_>>()
        });
        old_words.iter().any(|old_word| {
            new_words.iter().any(|new_word| {
                self.is_negated_form(old_word, new_word) || self.is_negated_form(new_word, old_word)
            })
        })
    }

    fn is_negated_form(&self, word: &str, base: &str) -> bool {
        let stem_length = (base.chars().count().saturating_sub(MAX_ENDING_LENGTH)).max(3);
        let stem: String = base.chars().take(stem_length).collect();
        self.negative_affixes.split_whitespace().any(|affix| {
            let has_prefix = !base.starts_with(affix)
                && (word.strip_prefix(affix)).is_some_and(|rest| rest.starts_with(&stem));
            let has_suffix = affix.chars().count() > MAX_ENDING_LENGTH
                && !base.contains(affix)
                && word.rsplit_once(affix).is_some_and(|(head, ending)| {
                    ending.chars().count() <= MAX_ENDING_LENGTH
                        && head.chars().take(3).eq(base.chars().take(3))
                });
            has_prefix || has_suffix
        })
    }
}

/// Why `suggestion` must not be accepted in bulk, if there is a reason. A high-confidence
/// suggestion is exempt only in what its origin verifies: the source's number, or the user's own
/// word count.
pub(super) fn find_review_reason(
    context: SuggestionContext,
    suggestion: &Suggestion,
) -> Option<ManualReviewReason> {
    let is_high_confidence_from =
        |origin| suggestion.is_high_confidence() && suggestion.origin == origin;
    let (old, new) = (context.replaced_text(), suggestion.text.as_str());
    let has_fewer_words = tokenize_words(new).len() < tokenize_words(old).len();
    let is_word_count_verified = is_high_confidence_from(SuggestionOrigin::Correction)
        || is_high_confidence_from(SuggestionOrigin::Source);
    if new.is_empty() || (has_fewer_words && !is_word_count_verified) {
        return Some(ManualReviewReason::DeletesWords);
    }
    let is_number_verified = is_high_confidence_from(SuggestionOrigin::Source);
    if !is_number_verified && changes_numeral(context, new, suggestion.is_high_confidence()) {
        return Some(ManualReviewReason::ChangesNumber);
    }
    let Some(words) = CriticalWords::for_language(context.target_language()) else {
        return (!suggestion.is_high_confidence())
            .then_some(ManualReviewReason::UnsupportedLanguage);
    };
    if !is_number_verified && words.differs_in(&words.numbers, old, new) {
        return Some(ManualReviewReason::ChangesNumber);
    }
    let changes_negation = words.differs_in(&words.negations, old, new)
        || words.differs_in_negative_affix(old, new)
        || (!suggestion.is_high_confidence() && translates_negation(context));
    changes_negation.then_some(ManualReviewReason::ChangesNegation)
}

/// Whether the span is aligned with a negation, which the target may express in any way.
fn translates_negation(context: SuggestionContext) -> bool {
    CriticalWords::for_language(context.source_language()).is_some_and(|words| {
        let is_negation = |span: &Span| {
            !(words.find_words(&words.negations, span.slice(context.source))).is_empty()
        };
        context.edit_span.source_spans.iter().any(is_negation)
    })
}

/// Whether `new` changes digits, a sign or separator attached to them, or the unit after them.
fn changes_numeral(context: SuggestionContext, new: &str, is_high_confidence: bool) -> bool {
    let is_separator = |character: char| character.is_whitespace() || is_unspaced(character);
    let (before, old, after) = (
        context.text_before(),
        context.replaced_text(),
        context.text_after(),
    );
    let follows_digit = before.trim_end().ends_with(char::is_numeric);
    if follows_digit && !is_high_confidence && !old.is_empty() {
        return true;
    }
    let prefix = before.rsplit(is_separator).next().unwrap_or_default();
    let suffix = after.split(is_separator).next().unwrap_or_default();
    let find_numerals = |middle: &str| -> Vec<String> {
        // An inserted word gets spaces, and is not attached to its neighbours.
        let is_inserted_word = old.is_empty() && middle.contains(char::is_alphabetic);
        let space = if is_inserted_word { " " } else { "" };
        let text = [prefix, space, middle, space, suffix].concat();
        let chunks = text.split(is_separator);
        let numerals = chunks.filter(|chunk| chunk.contains(char::is_numeric));
        numerals.map(str::to_owned).collect()
    };
    find_numerals(old) != find_numerals(new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_skips_ordinary_words() {
        for (code, words) in &*CRITICAL_WORDS {
            for pattern in [&words.negations, &words.numbers] {
                assert!(words.find_words(pattern, "printer 猫").is_empty(), "{code}");
            }
        }
    }
}
