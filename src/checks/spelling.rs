//! QA check: each word must be in the dictionary, the project's word list or the glossary, or be a
//! name from the source.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use postedit_text::tokens::{fold_text, tokenize_words};
use postedit_text::{Span, is_unspaced};
use regex::Regex;

use super::accelerators::find_accelerator;
use super::dictionaries::Dictionary;
use super::{
    CheckInput, CheckKind, Finding, MAX_FINDINGS_PER_CHECK, ProjectConfig, Termbase,
    compile_pattern,
};

/// Longer strings are data, and their compound analysis is slow.
const MAX_WORD_LENGTH: usize = 64;
/// A word in capitals up to this length is assumed to be an acronym.
const MAX_ACRONYM_LENGTH: usize = 5;
/// Limits, in characters, for the inflected form of a name or a term.
const MAX_SUFFIX_LENGTH: usize = 3;
const MIN_STEM_LENGTH: usize = 4;

pub(super) struct SpellingContext<'a> {
    pub dictionary: &'a Dictionary,
    pub project: &'a ProjectConfig,
    pub termbase: Option<&'a dyn Termbase>,
}

/// Returns one finding for each unknown word outside `skipped_spans`.
pub(super) fn check_spelling(
    input: &CheckInput,
    context: &SpellingContext,
    skipped_spans: impl Iterator<Item = Span>,
) -> Vec<Finding> {
    // Also matches identifiers and file names, so that they can be skipped whole.
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| compile_pattern(r"[@#$\\]?[\w\u{AD}]+(?:[-'’·.&@=\\][\w\u{AD}]+)*"));
    let text = &input.masked_target;
    let mut is_skipped = vec![false; text.len()];
    for span in skipped_spans {
        is_skipped[span.range()].fill(true);
    }
    let marker = find_accelerator(&input.masked_source).map(|span| span.slice(input.source));
    let names = LazyCell::new(|| collect_names(&input.masked_source));
    let is_name_or_term = |word: &str| {
        let folded = fold_text(word);
        names.contains(&*folded)
            || (context.termbase).is_some_and(|it| it.has_target_word(input.pair, &folded))
    };
    let is_accepted = |span: Span| {
        let word = span.slice(text);
        let is_known = |word: &str| context.dictionary.contains(word);
        if word.len() <= MAX_WORD_LENGTH && is_known(word) {
            return true;
        }
        let word = word.replace(marker.unwrap_or(""), "").replace('\u{AD}', "");
        // Dictionaries list abbreviations with their period, and compound stems with their hyphen.
        let following = text[span.end..].chars().next();
        let following = following.filter(|c| matches!(c, '.' | '-'));
        // The inflections of a stem that the dictionary knows are in the dictionary too.
        let is_unlisted_stem = |stem: &str| is_name_or_term(stem) && !is_known(stem);
        !is_prose_word(&word)
            || is_known(&word)
            || following.is_some_and(|mark| is_known(&format!("{word}{mark}")))
            || context.project.has_word(&word)
            || is_name_or_term(&word)
            || list_stems(&word).any(is_unlisted_stem)
            || word.split(['\'', '’']).any(|part| {
                part.chars().count() > 2
                    && (context.project.has_word(part)
                        || is_unlisted_stem(part)
                        || !is_prose_word(part))
            })
    };
    let create_finding = |span: Span| {
        let message = format!("“{}” is not in the dictionary", span.slice(text));
        Finding::new(CheckKind::Spelling, message).with_target_spans([span])
    };
    WORD.find_iter(text)
        .map(|found| Span::from(found.range()))
        .filter(|&span| !is_skipped[span.start] && !is_accepted(span) && !is_fragment(input, span))
        .flat_map(|span| split_at_hyphens(text, span))
        .filter(|&span| !is_accepted(span))
        .take(MAX_FINDINGS_PER_CHECK)
        .map(create_finding)
        .collect()
}

/// The folded source words that have a capital or follow a quote, a tag or another symbol.
fn collect_names(masked_source: &str) -> HashSet<String> {
    let words = tokenize_words(masked_source).into_iter().filter(|word| {
        word.text.contains(char::is_uppercase)
            || masked_source[..word.span.start].ends_with(|c| c != ' ')
    });
    words.map(|word| fold_text(word.text).into()).collect()
}

/// False for numbers, identifiers, acronyms, single letters and unspaced scripts.
fn is_prose_word(word: &str) -> bool {
    let length = word.chars().count();
    let is_symbol = |c: char| c.is_numeric() || is_unspaced(c) || "_.&@#$=\\".contains(c);
    let is_camel_case = (word.chars().zip(word.chars().skip(1)))
        .any(|(previous, next)| previous.is_lowercase() && next.is_uppercase());
    let is_acronym = length <= MAX_ACRONYM_LENGTH && word.chars().all(char::is_uppercase);
    let is_compound = word.contains('-') && !word.contains(['.', '_', '=', '\\']);
    (2..=MAX_WORD_LENGTH).contains(&length)
        && (is_compound || !(word.contains(is_symbol) || is_camel_case || is_acronym))
}

/// Whether the word at `span` is joined to a placeholder, or by a tag to another word.
fn is_fragment(input: &CheckInput, span: Span) -> bool {
    let text = &input.masked_target;
    let before = text[..span.start].trim_end_matches('\t');
    let after = text[span.end..].trim_start_matches('\t');
    let is_joined = |masked: &str, neighbor: Option<char>| {
        !masked.trim().is_empty()
            && (masked.starts_with(['%', '&']) || neighbor.is_some_and(char::is_alphabetic))
    };
    is_joined(
        &input.target[before.len()..span.start],
        before.chars().next_back(),
    ) || is_joined(
        &input.target[span.end..text.len() - after.len()],
        after.chars().next(),
    )
}

fn split_at_hyphens(text: &str, span: Span) -> impl Iterator<Item = Span> {
    span.slice(text).split('-').scan(span.start, |start, part| {
        let span = Span::new(*start, *start + part.len());
        *start = span.end + "-".len();
        Some(span)
    })
}

fn list_stems(word: &str) -> impl Iterator<Item = &str> {
    let suffix_starts = word.char_indices().rev().take(MAX_SUFFIX_LENGTH);
    suffix_starts
        .map(|(offset, _)| &word[..offset])
        .filter(|stem| stem.chars().count() >= MIN_STEM_LENGTH)
}
