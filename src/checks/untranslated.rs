//! QA check: source text copied to the target. Names, titles, quotations and code are exempt.

use std::collections::HashSet;

use postedit_text::tokens::{Token, TokenKind, tokenize_words};
use postedit_text::{LanguagePair, Span};

use super::{CheckInput, CheckKind, Finding};

/// Minimum length of a reported run of copied tokens. At least 3/4 of them must be common words.
const MIN_COPIED_TOKENS: usize = 5;
const QUOTES: [char; 11] = ['"', '“', '”', '„', '«', '»', '「', '」', '《', '》', '`'];

pub(super) fn check_untranslated(input: &CheckInput) -> Option<Finding> {
    if input.pair.is_some_and(is_monolingual) {
        return None;
    }
    let (source, target) = (
        tokenize_words(&input.masked_source),
        tokenize_words(&input.masked_target),
    );
    let (source_words, target_words) = (collect_texts(&source), collect_texts(&target));
    if source_words == target_words {
        let common_word_count = target
            .iter()
            .filter(|word| is_common_word(word, input.target))
            .count();
        let is_prose = common_word_count >= 2 && 2 * common_word_count >= target.len();
        let finding = Finding::new(
            CheckKind::Untranslated,
            "the target is the same as the source",
        );
        return is_prose.then(|| finding.with_target_spans([cover_tokens(&target)]));
    }

    let in_source: HashSet<&[&str]> = source_words.windows(MIN_COPIED_TOKENS).collect();
    let windows = target_words.windows(MIN_COPIED_TOKENS).enumerate();
    let copied = windows
        .filter(|(_, words)| in_source.contains(words))
        .map(|(start, _)| start);
    let copied: Vec<usize> = copied.collect();
    let runs = copied.chunk_by(|a, b| a + 1 == *b);
    let runs = runs.map(|starts| &target[starts[0]..starts[starts.len() - 1] + MIN_COPIED_TOKENS]);
    let is_untranslated = |run: &&[Token]| {
        let common_word_count = run
            .iter()
            .filter(|word| is_common_word(word, input.target))
            .count();
        let before = input.target[..run[0].span.start].trim_end();
        let is_quoted = before.ends_with(QUOTES) || before.ends_with(['(', '（']);
        let is_han = run[0].kind == TokenKind::Character;
        4 * common_word_count >= 3 * run.len()
            && !is_quoted
            && (!is_han || run.len() >= 2 * MIN_COPIED_TOKENS)
    };
    let spans: Vec<Span> = runs.filter(is_untranslated).map(cover_tokens).collect();
    let finding = Finding::new(
        CheckKind::Untranslated,
        "part of the source is left in the target",
    );
    (!spans.is_empty()).then(|| finding.with_target_spans(spans))
}

/// Between variants of one language, such as en-US and en-GB, most text is expected to be equal.
fn is_monolingual(pair: &LanguagePair) -> bool {
    pair.source.code() == pair.target.code()
}

fn collect_texts<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    tokens.iter().map(|token| token.text).collect()
}

fn cover_tokens(tokens: &[Token]) -> Span {
    tokens
        .iter()
        .map(|token| token.span)
        .reduce(Span::cover)
        .unwrap_or_default()
}

/// Whether `word` is not a name, a number, a single letter or part of an identifier.
fn is_common_word(word: &Token, text: &str) -> bool {
    let before = text[..word.span.start].chars().next_back();
    let after = text[word.span.end..].chars().next();
    let is_joined = before.is_some_and(|c| "_./\\-$@#:=&".contains(c))
        || after.is_some_and(|c| "_/\\=(".contains(c));
    let is_plain = word
        .text
        .chars()
        .all(|c| !c.is_uppercase() && !c.is_numeric());
    is_plain && !is_joined && word.text.len() > 1
}
