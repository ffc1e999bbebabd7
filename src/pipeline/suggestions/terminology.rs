//! Distinguishes terminology corrections, which recur, from context-dependent grammar corrections.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use postedit_text::tokens::{Token, TokenKind, fold_text};
use postedit_text::{Language, Span, is_unspaced};
use similar::TextDiff;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_script::{Script, UnicodeScript};

use super::capitalization;

/// Forms of one word share at least this many leading characters, unless they are irregular.
const MIN_STEM_LENGTH: usize = 3;
/// Irregular forms, such as `nimmt` and `nehmen`, are no longer than this.
const MAX_IRREGULAR_LENGTH: usize = 7;
/// The character similarity from which two words count as forms of one word.
const MIN_INFLECTION_SIMILARITY: f32 = 0.6;
/// Without a stop word list, a word of at most this length counts as a function word.
const MAX_FUNCTION_WORD_LENGTH: usize = 4;
/// German pronouns that are capitalized like nouns, by their first letters.
const GERMAN_ADDRESS_FORMS: [&str; 7] = ["ihr", "ihnen", "dein", "dich", "euch", "euer", "eure"];

/// A word, or a run of characters of a script without spaces.
#[derive(Clone, Debug)]
pub(super) struct CorrectedWord {
    folded: String,
    /// It has a capital although it does not start a sentence, as names and German nouns do.
    is_noun: bool,
}

/// The words among `tokens`, which are part of `text`.
pub(super) fn split_words(text: &str, tokens: &[Token]) -> Vec<CorrectedWord> {
    let runs =
        tokens.chunk_by(|a, b| a.kind == TokenKind::Character && b.kind == TokenKind::Character);
    runs.filter(|run| run[0].is_lexical())
        .map(|run| {
            let span = Span::cover(run[0].span, run[run.len() - 1].span);
            CorrectedWord {
                folded: fold_text(span.slice(text)).replace(' ', ""),
                is_noun: span.slice(text).starts_with(char::is_uppercase)
                    && !capitalization::starts_sentence(&text[..span.start]),
            }
        })
        .collect()
}

pub(super) fn has_content_word(words: &[CorrectedWord], language: Option<&Language>) -> bool {
    words.iter().any(|word| !word.is_function_word(language))
}

/// Whether replacing `old` with `new` chose another content word, or respelled a name's capitals.
pub(super) fn is_term_change(
    old: &[CorrectedWord],
    new: &[CorrectedWord],
    language: Option<&Language>,
) -> bool {
    let [old, new] = [old, new].map(|words| {
        let content_words = words.iter().filter(|word| !word.is_function_word(language));
        content_words.collect::<Vec<_>>()
    });
    if let ([old], [new]) = (&old[..], &new[..])
        && old.folded == new.folded
    {
        return old.is_noun && new.is_noun;
    }
    let has_own_word = |words: &[&CorrectedWord], others: &[&CorrectedWord]| {
        (words.iter()).any(|word| !others.iter().any(|other| word.is_form_of(other)))
    };
    has_own_word(&old, &new) && has_own_word(&new, &old)
}

impl CorrectedWord {
    fn is_function_word(&self, language: Option<&Language>) -> bool {
        static STOP_WORDS: LazyLock<HashMap<&str, HashSet<&str>>> = LazyLock::new(|| {
            let codes = stop_words::available_languages().iter();
            codes
                .map(|&code| (code, stop_words::get(code).iter().copied().collect()))
                .collect()
        });
        let word = self.folded.as_str();
        let is_hiragana = word
            .chars()
            .all(|character| character.script() == Script::Hiragana);
        if is_hiragana || !word.contains(char::is_alphabetic) {
            return true;
        }
        let code = language.map(|language| match language.code() {
            "nb" | "nn" => "no",
            code => code,
        });
        // The German list also has common nouns, such as "Tag".
        if code == Some("de") && self.is_noun {
            return matches!(word, "sie" | "du" | "dir")
                || (GERMAN_ADDRESS_FORMS.iter()).any(|start| word.starts_with(start));
        }
        match code.and_then(|code| STOP_WORDS.get(code)) {
            Some(stop_words) => stop_words.contains(word),
            None => {
                let is_short = word.chars().count() <= MAX_FUNCTION_WORD_LENGTH;
                (is_short && !word.contains(is_unspaced))
                    || STOP_WORDS.values().any(|words| words.contains(word))
            }
        }
    }

    /// Whether the two may be inflected forms of one word. It errs towards `true`.
    fn is_form_of(&self, other: &Self) -> bool {
        if self.folded.contains(is_unspaced) || other.folded.contains(is_unspaced) {
            let [left, right] = [self, other].map(|word| {
                (word.folded).replace(|character: char| character.script() == Script::Hiragana, "")
            });
            return left == right;
        }
        let [left, right] = [self, other].map(|word| {
            let letters = word
                .folded
                .nfd()
                .filter(|&character| !is_combining_mark(character));
            letters.collect::<String>()
        });
        let letter_pairs = left.chars().zip(right.chars());
        let stem_length = letter_pairs.take_while(|(a, b)| a == b).count();
        let [left_length, right_length] = [&left, &right].map(|word| word.chars().count());
        let (min_length, max_length) =
            (left_length.min(right_length), left_length.max(right_length));
        if self.is_noun && other.is_noun {
            // Compounds share long stems, so only the short endings of nouns count.
            let (short_ending, long_ending) = (min_length - stem_length, max_length - stem_length);
            return stem_length > 0
                && (long_ending <= 2 || (short_ending <= 1 && long_ending <= 4));
        }
        stem_length >= MIN_STEM_LENGTH.max(min_length.div_ceil(2))
            || (stem_length > 0 && max_length <= MAX_IRREGULAR_LENGTH)
            || TextDiff::from_chars(&left, &right).ratio() >= MIN_INFLECTION_SIMILARITY
    }
}
