//! QA checks for spaces inside a target: double spaces, and spaces around punctuation.

use std::sync::LazyLock;

use postedit_text::{Span, is_unspaced};
use regex::Regex;

use super::{CheckInput, CheckKind, Finding, MAX_FINDINGS_PER_CHECK, compile_pattern};

const SPACES: [char; 4] = [' ', '\u{A0}', '\u{202F}', '\u{2009}'];
/// The marks that French, unlike other languages, precedes with a space.
const FRENCH_SPACED_MARKS: &str = ":;!?»";

pub(super) fn check_double_spaces(input: &CheckInput) -> Vec<Finding> {
    // Such a source aligns columns, or follows each sentence with two spaces.
    if find_double_spaces(&input.masked_source, input.source)
        .next()
        .is_some()
    {
        return Vec::new();
    }
    let create_finding = |span: Span| {
        let no_break_space = span.slice(input.target).chars().find(|&c| c != ' ');
        Finding::new(CheckKind::DoubleSpace, "double space")
            .with_target_spans([span])
            .with_fix(span, no_break_space.unwrap_or(' '))
    };
    let spans = find_double_spaces(&input.masked_target, input.target);
    spans
        .take(MAX_FINDINGS_PER_CHECK)
        .map(create_finding)
        .collect()
}

/// The runs of spaces that are neither at the start nor at the end of a line.
fn find_double_spaces(masked_text: &str, text: &str) -> impl Iterator<Item = Span> {
    static RUN: LazyLock<Regex> = LazyLock::new(|| compile_pattern("[ \u{A0}\u{202F}]{2,}"));
    let is_visible = |c: char| !c.is_whitespace();
    let spans = RUN.find_iter(masked_text).map(|it| Span::from(it.range()));
    spans.filter(move |span| {
        text[..span.start].ends_with(is_visible) && text[span.end..].starts_with(is_visible)
    })
}

/// A punctuation mark whose spacing is wrong.
struct SpacingError {
    mark: Span,
    /// The spaces to remove, or the empty span at which one is missing.
    span: Span,
    replacement: &'static str,
}

impl SpacingError {
    fn description(&self) -> &'static str {
        match (self.span.is_empty(), self.span.end <= self.mark.start) {
            (true, true) => "missing space before",
            (true, false) => "missing space after",
            (false, true) => "space before",
            (false, false) => "space after",
        }
    }
}

pub(super) fn check_punctuation_spacing(input: &CheckInput) -> Vec<Finding> {
    let (source_tag, target_tag) =
        (input.pair).map_or(("", ""), |pair| (pair.source.tag(), pair.target.tag()));
    let mut errors = find_errors(&input.masked_target, target_tag);
    if !errors.is_empty() {
        // Spacing that the source also has is deliberate: code, or tokenized text.
        let inherited = find_errors(&input.masked_source, source_tag);
        errors.retain(|error| {
            !inherited.iter().any(|other| {
                other.mark.slice(input.source) == error.mark.slice(input.target)
                    && other.description() == error.description()
            })
        });
    }
    let create_finding = |error: SpacingError| {
        let mark = error.mark.slice(input.target);
        let message = format!("{} “{mark}”", error.description());
        Finding::new(CheckKind::PunctuationSpacing, message)
            .with_target_spans([error.mark.cover(error.span)])
            .with_fix(error.span, error.replacement)
    };
    errors.into_iter().map(create_finding).collect()
}

/// `tag` is the language of `text`, or `""` if it is unknown.
fn find_errors(text: &str, tag: &str) -> Vec<SpacingError> {
    let is_mark = |c: char| {
        matches!(
            c,
            ',' | '.' | ':' | ';' | '!' | '?' | '(' | ')' | '«' | '»' | '،' | '؟'
        )
    };
    let marks = text.match_indices(is_mark);
    let marks = marks.map(|(start, mark)| Span::new(start, start + mark.len()));
    let errors = marks.filter_map(|mark| {
        check_space_before(text, mark, tag).or_else(|| check_space_after(text, mark, tag))
    });
    errors.take(MAX_FINDINGS_PER_CHECK).collect()
}

fn is_french(tag: &str) -> bool {
    matches!(tag.split('-').next(), Some("fr" | "br" | "oc"))
}

fn check_space_before(text: &str, mark: Span, tag: &str) -> Option<SpacingError> {
    let (symbol, after) = (mark.slice(text), &text[mark.end..]);
    let before = text[..mark.start].trim_end_matches(SPACES);
    let span = Span::new(before.len(), mark.start);
    let previous = before.chars().next_back()?;
    let ends_word = previous.is_alphanumeric() || ")”»".contains(previous);
    // Excludes ".txt", "10:30", "3 : 1", "..." and emoticons.
    let is_punctuation = matches!(symbol, ")" | "»")
        || ((after.is_empty() || after.starts_with([' ', '\n']))
            && !after.starts_with(" .")
            && !(symbol == ":" && previous.is_numeric()));
    if !ends_word || !is_punctuation || matches!(symbol, "(" | "«") {
        return None;
    }
    let is_french_mark = FRENCH_SPACED_MARKS.contains(symbol);
    let replacement = if is_french_mark && is_french(tag) {
        // Canadian and Swiss usage omit the narrow space.
        let is_narrow = matches!(symbol, ";" | "!" | "?");
        let is_optional = tag.ends_with("-CH") || (is_narrow && tag.ends_with("-CA"));
        let space = if is_narrow { "\u{202F}" } else { "\u{A0}" };
        (span.is_empty() && !is_optional).then_some(space)?
    } else {
        // An unknown language may be French, and German opens a quotation with "»".
        let is_allowed = symbol == "»" || (is_french_mark && tag.is_empty());
        (!span.is_empty() && !is_allowed).then_some("")?
    };
    Some(SpacingError {
        mark,
        span,
        replacement,
    })
}

fn check_space_after(text: &str, mark: Span, tag: &str) -> Option<SpacingError> {
    let (before, after) = (
        &text[..mark.start],
        text[mark.end..].trim_start_matches(SPACES),
    );
    let span = Span::new(mark.end, text.len() - after.len());
    let is_letter = |c: char| c.is_alphabetic() && !is_unspaced(c);
    let joins_sentences = || {
        let (mut preceding, mut following) = (before.chars().rev(), after.chars());
        (0..3).all(|_| preceding.next().is_some_and(char::is_lowercase))
            && following.next().is_some_and(char::is_uppercase)
            && following.next().is_some_and(char::is_lowercase)
    };
    let replacement = match mark.slice(text) {
        "(" if !span.is_empty() && after.starts_with(char::is_alphanumeric) => "",
        _ if !span.is_empty() || !after.starts_with(is_letter) => return None,
        "«" if is_french(tag) && !tag.ends_with("-CH") => "\u{A0}",
        "," | "،" if before.ends_with(is_letter) => " ",
        "." | "!" | "?" if joins_sentences() => " ",
        _ => return None,
    };
    Some(SpacingError {
        mark,
        span,
        replacement,
    })
}
