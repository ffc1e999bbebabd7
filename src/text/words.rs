//! Word tokenization that approximates the training corpora's: Moses for scripts with spaces, and
//! jieba for Chinese.

use std::sync::LazyLock;

use icu_segmenter::{WordSegmenter, WordSegmenterBorrowed};
use jieba_rs::Jieba;
use serde::{Deserialize, Serialize};
use unicode_script::{Script, UnicodeScript};
use unicode_segmentation::UnicodeSegmentation;

use super::Span;
use super::inline::{self, InlineKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Tokenization {
    /// Untokenized text, in any script.
    #[default]
    Raw,
    /// Words are exactly the runs between whitespace.
    Whitespace,
}

const APOSTROPHES: [char; 2] = ['\'', '’'];
/// English clitics that the corpora split off, together with the preceding apostrophe.
const CLITICS: [&str; 7] = ["s", "t", "d", "m", "ll", "re", "ve"];
const ABBREVIATIONS: [&str; 12] = [
    "Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Jr", "Sr", "Nr", "vs", "bzw", "ca",
];

pub(super) fn split_words(text: &str, tokenization: Tokenization) -> Vec<Span> {
    let words = match tokenization {
        Tokenization::Whitespace => text.split_whitespace().collect(),
        Tokenization::Raw => split_raw_words(text),
    };
    let span = |word: &str| {
        let range = text
            .substr_range(word)
            .expect("words are slices of their text");
        Span::new(range.start, range.end)
    };
    words.into_iter().map(span).collect()
}

/// Whether `character` belongs to a script that puts no spaces between words.
pub fn is_unspaced(character: char) -> bool {
    use Script::{Han, Hiragana, Katakana, Khmer, Lao, Myanmar, Thai};
    // The long-vowel and voicing marks of kana belong to no script of their own.
    character >= '\u{E00}'
        && (matches!(character, 'ー' | 'ｰ' | 'ﾞ' | 'ﾟ')
            || matches!(
                character.script(),
                Han | Hiragana | Katakana | Thai | Lao | Khmer | Myanmar
            ))
}

fn split_raw_words(text: &str) -> Vec<&str> {
    let is_chinese = text
        .chars()
        .filter(|&c| is_unspaced(c))
        .all(|c| c.script() == Script::Han);
    let mut words = Vec::new();
    let mut offset = 0;
    for unit in inline::find_units(text) {
        push_text_words(&text[offset..unit.span.start], is_chinese, &mut words);
        if unit.kind == InlineKind::Placeholder {
            words.push(unit.span.slice(text));
        }
        offset = unit.span.end;
    }
    push_text_words(&text[offset..], is_chinese, &mut words);
    words
}

fn push_text_words<'a>(mut remaining: &'a str, is_chinese: bool, words: &mut Vec<&'a str>) {
    static CHINESE_SEGMENTER: LazyLock<Jieba> = LazyLock::new(Jieba::new);
    static ICU_SEGMENTER: LazyLock<WordSegmenterBorrowed> =
        LazyLock::new(|| WordSegmenter::new_dictionary(Default::default()));
    while !remaining.is_empty() {
        let unspaced = remaining.starts_with(is_unspaced);
        let is_script_boundary =
            |(_, grapheme): &(usize, &str)| grapheme.starts_with(is_unspaced) != unspaced;
        let (run, rest) = remaining.split_at(
            remaining
                .grapheme_indices(true)
                .find(is_script_boundary)
                .map_or(remaining.len(), |g| g.0),
        );
        if !unspaced {
            push_spaced_words(run, words);
        } else if is_chinese {
            push_at_boundaries(
                run,
                CHINESE_SEGMENTER
                    .cut(run, true)
                    .iter()
                    .map(|token| token.byte_end),
                words,
            );
        } else {
            push_at_boundaries(run, ICU_SEGMENTER.segment_str(run), words);
        }
        remaining = rest;
    }
}

/// Splits `run` at each offset in `ends` that is a grapheme boundary.
fn push_at_boundaries<'a>(
    run: &'a str,
    ends: impl Iterator<Item = usize>,
    words: &mut Vec<&'a str>,
) {
    let boundaries: Vec<usize> = run
        .grapheme_indices(true)
        .map(|(offset, grapheme)| offset + grapheme.len())
        .collect();
    let mut start = 0;
    for end in ends.filter(|end| boundaries.binary_search(end).is_ok()) {
        words.push(&run[start..end]);
        start = end;
    }
}

fn push_spaced_words<'a>(run: &'a str, words: &mut Vec<&'a str>) {
    let mut chunks = run
        .split(|c: char| c.is_whitespace() || c == '\u{200B}')
        .filter(|c| !c.is_empty())
        .peekable();
    while let Some(chunk) = chunks.next() {
        let mut start = 0;
        let mut pieces = chunk.split_word_bound_indices().peekable();
        while let Some((offset, piece)) = pieces.next() {
            let word = &chunk[start..offset + piece.len()];
            let is_continued = pieces.peek().is_some_and(|&(next_offset, next)| {
                let ends_sentence =
                    next_offset + next.len() == chunk.len() && chunks.peek().is_none();
                is_continuation(word, next, ends_sentence)
            });
            if !is_continued {
                push_stem_and_clitic(word, words);
                start += word.len();
            }
        }
    }
}

/// Whether `next`, a separate word under Unicode's rules, is part of `word`.
fn is_continuation(word: &str, next: &str, ends_sentence: bool) -> bool {
    let is_wordlike = |piece: &str| piece.starts_with(char::is_alphanumeric);
    match next {
        "-" => is_wordlike(word) || word.ends_with('-'),
        "." => word.starts_with('.') || (!ends_sentence && keeps_trailing_period(word)),
        _ => is_wordlike(word) && word.ends_with('-') && is_wordlike(next),
    }
}

/// Initials, ordinals such as German `3.`, `U.S` and common titles.
fn keeps_trailing_period(word: &str) -> bool {
    let is_single_letter =
        |part: &str| part.chars().count() == 1 && part.starts_with(char::is_alphabetic);
    let is_ordinal = word.len() <= 2 && word.bytes().all(|byte| byte.is_ascii_digit());
    is_ordinal || word.split('.').all(is_single_letter) || ABBREVIATIONS.contains(&word)
}

fn push_stem_and_clitic<'a>(word: &'a str, words: &mut Vec<&'a str>) {
    match word.rsplit_once(APOSTROPHES) {
        Some((stem, ending)) if !stem.is_empty() && CLITICS.contains(&ending) => {
            words.extend([stem, &word[stem.len()..]]);
        }
        _ => words.push(word),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[track_caller]
    fn assert_words(text: &str, expected: &str) {
        assert_eq!(split_raw_words(text).join("|"), expected);
    }

    #[test]
    fn punctuation_is_split_but_compounds_and_numbers_are_not() {
        assert_words(
            "Ann's well-known (1,250.5 km) trip...",
            "Ann|'s|well-known|(|1,250.5|km|)|trip|...",
        );
        assert_words(
            "Ein- und Ausgang am 3. Mai, Gleis 4.",
            "Ein-|und|Ausgang|am|3.|Mai|,|Gleis|4|.",
        );
        assert_words(
            "Dr. J. Roe left the U.S. today",
            "Dr.|J.|Roe|left|the|U.S.|today",
        );
    }

    #[test]
    fn scripts_without_spaces_are_split_by_dictionary() {
        assert_words(
            "我们明天去北京, 坐G12高铁。",
            "我们|明天|去|北京|,|坐|G12|高铁|。",
        );
        assert_words("コーヒーを飲む", "コーヒー|を|飲む");
        assert_words("ภาษาไทยง่าย", "ภาษา|ไทย|ง่าย");
    }

    #[test]
    fn tags_are_not_words_and_a_placeholder_is_one() {
        assert_words(
            "<b>Open</b> %1$d of {total}\u{FFFE}1\u{FFFF}files",
            "Open|%1$d|of|{total}|files",
        );
    }

    #[test]
    fn icu_syntax_is_not_words_and_its_branches_are() {
        assert_words(
            "{n, plural, one {Tag} other {# ganze Tage}}!",
            "Tag|#|ganze|Tage|!",
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn words_cover_every_visible_character_once_in_order(text in "[a-cZ1 .,'’猫狗のไ้\u{301}\u{FE00}\n-]{0,24}") {
            let visible: String = text.split_whitespace().collect();
            prop_assert_eq!(split_raw_words(&text).concat(), visible);
        }
    }
}
