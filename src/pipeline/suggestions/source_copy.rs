//! Suggestions copied from the source: numbers and names.

use postedit_checks::{find_numeral_spans, find_unmatched_numbers, localize_numeral};
use postedit_text::{Span, is_unspaced};
use similar::TextDiff;

use super::{
    HIGH_PROBABILITY, LOW_PROBABILITY, MEDIUM_PROBABILITY, Suggestion, SuggestionContext,
    SuggestionOrigin, capitalization,
};

/// The source's numbers that the target lacks or writes with the source's separators.
pub(super) fn suggest_numbers(context: SuggestionContext) -> Vec<Suggestion> {
    let (edit_span, replaced) = (context.edit_span, context.replaced_text());
    let numerals = find_numeral_spans(context.source);
    if numerals.is_empty() {
        return Vec::new();
    }
    let source = (context.source, context.source_language());
    let target = (context.target, context.target_language());
    let (missing, extra) = (
        find_unmatched_numbers(source, target),
        find_unmatched_numbers(target, source),
    );
    let replaced_numerals = find_numeral_spans(replaced);
    let is_extra = |part: &&Span| {
        extra
            .iter()
            .any(|span| span.start == edit_span.span.start + part.start)
    };
    let incorrect = replaced_numerals.iter().find(is_extra).copied();

    // A gap without aligned source words does not identify which number is missing.
    let is_unaligned_gap = edit_span.source_spans.is_empty() && edit_span.span.is_empty();

    let mut suggestions = Vec::new();
    for numeral in numerals {
        let literal = numeral.slice(context.source);
        let languages = context.resources.languages;
        let localized =
            languages.and_then(|pair| localize_numeral(literal, &pair.source, &pair.target));
        let copy = replaced_numerals
            .iter()
            .find(|part| part.slice(replaced) == literal)
            .copied();
        let (is_missing, is_linked) =
            (missing.contains(&numeral), context.is_aligned_with(numeral));
        let covers_source = edit_span
            .source_spans
            .iter()
            .all(|word| word.overlaps(numeral));
        let whole = Span::new(0, replaced.len());
        let (part, probability) = match (copy, incorrect) {
            // It may be a version, which keeps its point.
            (Some(copy), _) if !is_missing => (copy, MEDIUM_PROBABILITY),
            (Some(copy), _) => (copy, HIGH_PROBABILITY),
            _ if !is_missing => continue,
            (_, Some(incorrect)) if is_linked || missing.len() == 1 => {
                (incorrect, HIGH_PROBABILITY)
            }
            (_, Some(incorrect)) => (incorrect, MEDIUM_PROBABILITY),
            _ if is_linked && covers_source && edit_span.span.is_empty() => {
                (whole, HIGH_PROBABILITY)
            }
            _ if is_linked && covers_source => (whole, MEDIUM_PROBABILITY),
            _ if is_linked || is_unaligned_gap && missing.len() == 1 => (whole, LOW_PROBABILITY),
            _ => continue,
        };
        // Chinese and Japanese count in ten thousands, so "5 million" is not written with a 5.
        let next_word = context.source[numeral.end..].split_whitespace().next();
        let is_rescaled = context.target.contains(is_unspaced)
            && next_word.is_some_and(|word| word.contains("illion"));
        let probability = if is_rescaled {
            LOW_PROBABILITY
        } else {
            probability
        };
        let number = localized.as_deref().unwrap_or(literal);
        suggestions.push(Suggestion::new(
            context.replace_part(part, number),
            SuggestionOrigin::Source,
            probability,
        ));
    }
    suggestions
}

/// Suggests the aligned source words, if they are a name that the target lacks.
pub(super) fn suggest_name(
    context: SuggestionContext,
    has_model_candidates: bool,
) -> Option<Suggestion> {
    let span = context
        .edit_span
        .source_spans
        .iter()
        .copied()
        .reduce(Span::cover)?;
    let name = span.slice(context.source);
    let mut words = name.split_whitespace();
    let has_inner_capital = |word: &str| word.chars().skip(1).any(char::is_uppercase);
    let is_mixed_case = words.clone().any(has_inner_capital);
    let is_german = context
        .source_language()
        .is_some_and(|language| language.code() == "de");
    let is_first_word = words.clone().count() == 1
        && capitalization::starts_sentence(&context.source[..span.start]);
    let is_name = name.chars().count() > 1
        && words.all(|word| word.contains(char::is_uppercase))
        && (is_mixed_case || !(is_german || is_first_word));
    if !is_name || context.target.contains(name) {
        return None;
    }
    let is_similar = || TextDiff::from_chars(name, context.replaced_text()).ratio() >= 0.5;
    let probability = if is_mixed_case {
        MEDIUM_PROBABILITY
    } else if context.replaced_text().len() <= 2 * name.len() && is_similar() {
        LOW_PROBABILITY
    } else {
        // "Tuesday" and "Labour Party" are translated, so capitalization alone never ranks first.
        has_model_candidates.then_some(0.0)?
    };
    Some(Suggestion::new(name, SuggestionOrigin::Source, probability))
}
