//! Suggests the glossary's translations for the source words of an edit span.

use postedit_resources::glossary::TermOccurrence;
use postedit_text::Span;
use postedit_text::tokens::tokenize_words;

use super::{
    HIGH_PROBABILITY, LOW_PROBABILITY, MAX_SUGGESTIONS, MEDIUM_PROBABILITY, Suggestion,
    SuggestionContext, SuggestionOrigin,
};

/// The translations of one term that are considered. One of them may equal the replaced text.
const MAX_TARGETS: usize = MAX_SUGGESTIONS + 1;

pub(super) fn suggest_terms(context: SuggestionContext) -> Vec<Suggestion> {
    let mut suggestions = Vec::new();
    for occurrence in context.resources.glossary.find_terms(context.source) {
        let forbidden = occurrence
            .term
            .find_forbidden(context.replaced_text())
            .first()
            .copied();
        let (part, probability) = match (forbidden, score_term_match(context, occurrence)) {
            (Some(part), _) => (part, HIGH_PROBABILITY),
            (None, Some(probability)) => (Span::new(0, context.replaced_text().len()), probability),
            (None, None) => continue,
        };
        let create_suggestion = |term: &String| {
            Suggestion::new(
                context.replace_part(part, term),
                SuggestionOrigin::Glossary,
                probability,
            )
        };
        suggestions.extend(
            occurrence
                .term
                .targets
                .iter()
                .take(MAX_TARGETS)
                .map(create_suggestion),
        );
    }
    suggestions
}

/// The probability that `term` translates the whole edit span, or `None` if it does not apply.
fn score_term_match(
    context: SuggestionContext,
    TermOccurrence { term, span }: TermOccurrence,
) -> Option<f32> {
    let edit_span = context.edit_span;
    if edit_span.source_spans.is_empty() {
        let is_missing = edit_span.op.is_none() && !term.is_translated_in(context.target);
        return is_missing.then_some(MEDIUM_PROBABILITY);
    }
    let is_in_term =
        |word: &Span| span.overlaps(*word) || tokenize_words(word.slice(context.source)).is_empty();
    let mut term_words = tokenize_words(context.source)
        .into_iter()
        .filter(|word| span.overlaps(word.span));
    let is_exact_match = edit_span.source_spans.iter().all(is_in_term)
        && term_words.all(|word| context.is_aligned_with(word.span));
    context.is_aligned_with(span).then(|| {
        if term.is_translated_in(context.replaced_text()) {
            // The term is already present, so the error is more likely in its inflection.
            LOW_PROBABILITY
        } else if is_exact_match {
            HIGH_PROBABILITY
        } else {
            MEDIUM_PROBABILITY
        }
    })
}
