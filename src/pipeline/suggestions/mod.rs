//! Suggestions for an edit: the model's candidates, merged with those of rule-based providers.

mod capitalization;
mod confidence;
mod corrections;
mod edit_span;
mod punctuation;
mod review_reason;
mod rewrite;
mod second_opinion;
mod source_copy;
mod terminology;
mod terms;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fmt;

use anyhow::{Result, ensure};
pub use confidence::ConfidenceThreshold;
pub use corrections::{CorrectionIndex, EditedSegment};
pub use edit_span::EditSpan;
use postedit_qe::{Candidate, InfillRequest, Operation, SecondOpinion, Suggester};
use postedit_resources::glossary::Glossary;
use postedit_text::{
    Language, LanguagePair, Sentence, SentencePair, Span, Tokenization, inline, is_unspaced,
};
pub use review_reason::ManualReviewReason;
pub use rewrite::TextRewriter;
use serde::{Serialize, Serializer};
use unicode_segmentation::UnicodeSegmentation;

pub const MAX_SUGGESTIONS: usize = 5;

/// Fixed probabilities for the rule-based providers. A suggestion at `HIGH_PROBABILITY` ranks above
/// all of the model's; the others are sorted among the model's by probability.
const HIGH_PROBABILITY: f32 = 0.9;
/// For a suggestion that matches only part of the span, or may not apply in this context.
const MEDIUM_PROBABILITY: f32 = 0.3;
const LOW_PROBABILITY: f32 = 0.1;

/// The provider of a suggestion. High-confidence suggestions are ranked in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SuggestionOrigin {
    /// The user corrected the same words in this way.
    Correction,
    Glossary,
    /// A number or a name copied from the source.
    Source,
    Punctuation,
    SecondOpinion,
    Deletion,
    Model,
}

impl fmt::Display for SuggestionOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Correction => "correction",
            Self::Glossary => "glossary",
            Self::Source => "source",
            Self::Punctuation => "punctuation",
            Self::SecondOpinion => "second opinion",
            Self::Deletion => "deletion",
            Self::Model => "model",
        })
    }
}

impl Serialize for SuggestionOrigin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    /// Trimmed, and empty for a deletion. [`TextRewriter`] applies it.
    pub text: String,
    pub origin: SuggestionOrigin,
    /// The probability that `text` is correct, given that the span needs an edit.
    pub probability: f32,
    /// Why it is never accepted in bulk.
    pub review_reason: Option<ManualReviewReason>,
}

impl Suggestion {
    fn new(text: impl Into<String>, origin: SuggestionOrigin, probability: f32) -> Self {
        Self {
            text: text.into(),
            origin,
            probability,
            review_reason: None,
        }
    }

    /// Whether the suggestion ranks above every candidate of the model.
    pub fn is_high_confidence(&self) -> bool {
        self.probability >= HIGH_PROBABILITY
            && !matches!(
                self.origin,
                SuggestionOrigin::Model | SuggestionOrigin::Deletion
            )
    }
}

/// The settings and resources that the providers share across a job.
#[derive(Clone, Copy)]
pub struct SuggestionResources<'a> {
    pub languages: Option<&'a LanguagePair>,
    pub tokenization: Tokenization,
    pub glossary: &'a Glossary,
    pub corrections: &'a CorrectionIndex,
    pub second_opinion: Option<&'a SecondOpinion>,
}

/// The input of each suggestion provider: an edit span, its segment and the job's resources.
#[derive(Clone, Copy)]
struct SuggestionContext<'a> {
    resources: SuggestionResources<'a>,
    source: &'a str,
    target: &'a str,
    edit_span: &'a EditSpan,
}

/// Returns up to `MAX_SUGGESTIONS` distinct suggestions for `edit_span`, best first. Each differs
/// from the current text and preserves every tag and placeholder.
pub fn generate_suggestions(
    resources: SuggestionResources,
    source: &str,
    target: &str,
    edit_span: &EditSpan,
    model_candidates: &[Candidate],
) -> Vec<Suggestion> {
    let context = SuggestionContext {
        resources,
        source,
        target,
        edit_span,
    };
    let mut candidates = corrections::suggest_corrections(context);
    candidates.extend(terms::suggest_terms(context));
    candidates.extend(source_copy::suggest_numbers(context));
    candidates.extend(source_copy::suggest_name(
        context,
        !model_candidates.is_empty(),
    ));
    candidates.extend(punctuation::suggest_punctuation(context));
    candidates.extend(second_opinion::suggest_from_second_opinion(context));
    candidates.extend(suggest_deletion(context));
    candidates.extend(suggest_from_model(context, model_candidates));
    // For a DEL edit, the deletion ranks directly after the high-confidence suggestions.
    let is_predicted_deletion = |suggestion: &Suggestion| {
        suggestion.text.is_empty() && edit_span.op == Some(Operation::Del)
    };
    let rank = |suggestion: &Suggestion| {
        if suggestion.is_high_confidence() {
            (0, Some(suggestion.origin))
        } else {
            (2 - u8::from(is_predicted_deletion(suggestion)), None)
        }
    };
    candidates.sort_by(|a, b| {
        rank(a)
            .cmp(&rank(b))
            .then(b.probability.total_cmp(&a.probability))
    });

    // A project may contain many duplicates of one correction.
    let mut seen = HashSet::new();
    candidates.retain(|suggestion| seen.insert((suggestion.text.clone(), suggestion.origin)));

    let mut suggestions: Vec<Suggestion> = Vec::new();
    for mut candidate in candidates {
        candidate.text = context.normalize_suggestion(&candidate.text);
        let is_below_limit = suggestions.len() < MAX_SUGGESTIONS;
        match suggestions
            .iter_mut()
            .find(|other| other.text == candidate.text)
        {
            Some(duplicate) => duplicate.origin = duplicate.origin.min(candidate.origin),
            None if is_below_limit && context.is_valid_replacement(&candidate.text) => {
                candidate.review_reason = review_reason::find_review_reason(context, &candidate);
                suggestions.push(candidate);
            }
            None => {}
        }
    }
    suggestions
}

/// Runs `suggester` on `edit_spans` in one batch, and returns the suggestions for each, in order.
pub fn generate_suggestions_batch(
    resources: SuggestionResources,
    suggester: &dyn Suggester,
    edit_spans: &[(&SentencePair, &EditSpan)],
) -> Result<Vec<Vec<Suggestion>>> {
    let model_inputs = edit_spans
        .iter()
        .filter(|(pair, edit_span)| edit_span.needs_model(pair));
    let requests: Vec<InfillRequest> = model_inputs
        .map(|(pair, edit_span)| edit_span.to_infill_request(pair))
        .collect();
    let responses = if requests.is_empty() {
        Vec::new()
    } else {
        suggester.suggest_batch(&requests)?
    };
    ensure!(
        responses.len() == requests.len(),
        "suggestion model returned {} responses for {} requests",
        responses.len(),
        requests.len()
    );
    let mut responses = responses.into_iter();
    let merge_response = |&(pair, edit_span): &(&SentencePair, &EditSpan)| {
        let model_candidates = edit_span
            .needs_model(pair)
            .then(|| responses.next())
            .flatten();
        generate_suggestions(
            resources,
            pair.source.text(),
            pair.target.text(),
            edit_span,
            &model_candidates.unwrap_or_default(),
        )
    };
    Ok(edit_spans.iter().map(merge_response).collect())
}

fn suggest_from_model(
    context: SuggestionContext,
    model_candidates: &[Candidate],
) -> Vec<Suggestion> {
    let terms = context.resources.glossary.find_terms(context.source);
    let is_allowed = |candidate: &&Candidate| {
        let mut terms = terms.iter();
        terms.all(|found| found.term.find_forbidden(&candidate.text).is_empty())
            && (candidate.p >= LOW_PROBABILITY || !context.copies_source_word(&candidate.text))
    };
    let expand_to_span =
        |words: &str| context.replace_part(context.edit_span.infill.relative_span, words);
    let suggestion = |&Candidate {
                          ref text,
                          p: probability,
                      }: &Candidate| match text.trim() {
        "" => Suggestion::new(
            expand_to_span("").trim(),
            SuggestionOrigin::Deletion,
            probability,
        ),
        text => {
            let text = expand_to_span(&punctuation::convert_to_full_width(context, text));
            Suggestion::new(
                capitalization::lowercase_mid_sentence(context, &text),
                SuggestionOrigin::Model,
                probability,
            )
        }
    };
    model_candidates
        .iter()
        .filter(is_allowed)
        .map(suggestion)
        .collect()
}

/// Suggests deletion for a DEL edit, for words that repeat the adjacent text, and for unaligned
/// words whose deletion probability is at least `MEDIUM_PROBABILITY`.
fn suggest_deletion(context: SuggestionContext) -> Option<Suggestion> {
    let replaced = context.replaced_text();
    let is_word_boundary = |rest: &str, edge: Option<char>| {
        rest.is_empty()
            || edge.is_some_and(|character| !character.is_alphanumeric() || is_unspaced(character))
    };
    let before = context.text_before().trim_end().strip_suffix(replaced);
    let after = context.text_after().trim_start().strip_prefix(replaced);
    let is_repeated = before.is_some_and(|rest| is_word_boundary(rest, rest.chars().next_back()))
        || after.is_some_and(|rest| is_word_boundary(rest, rest.chars().next()));
    let EditSpan {
        op,
        deletion_probability,
        ..
    } = *context.edit_span;
    let is_deletable = context.edit_span.source_words.is_empty()
        && deletion_probability >= Some(MEDIUM_PROBABILITY);
    let probability = match op {
        Some(Operation::Del) => deletion_probability.unwrap_or(0.5),
        _ if is_repeated => MEDIUM_PROBABILITY,
        _ => is_deletable.then_some(LOW_PROBABILITY)?,
    };
    Some(Suggestion::new("", SuggestionOrigin::Deletion, probability))
}

impl<'a> SuggestionContext<'a> {
    fn replaced_text(self) -> &'a str {
        self.edit_span.span.slice(self.target)
    }

    fn text_before(self) -> &'a str {
        &self.target[..self.edit_span.span.start]
    }

    fn text_after(self) -> &'a str {
        &self.target[self.edit_span.span.end..]
    }

    /// The replaced text, with its subspan `part` replaced by `words`.
    fn replace_part(self, part: Span, words: &str) -> String {
        let replaced = self.replaced_text();
        [&replaced[..part.start], words, &replaced[part.end..]].concat()
    }

    fn source_language(self) -> Option<&'a Language> {
        self.resources.languages.map(|pair| &pair.source)
    }

    fn target_language(self) -> Option<&'a Language> {
        self.resources.languages.map(|pair| &pair.target)
    }

    fn is_aligned_with(self, source_span: Span) -> bool {
        let mut words = self.edit_span.source_spans.iter();
        words.any(|word| word.overlaps(source_span))
    }

    /// Whether `words` copies a lowercase source word that the target lacks. Words of up to three
    /// characters are ignored, since they match by chance.
    fn copies_source_word(self, words: &str) -> bool {
        let contains_word = |text: &str, word| text.unicode_words().any(|other| other == word);
        words.unicode_words().any(|word| {
            let is_common = word.chars().count() > 3 && word.chars().all(char::is_lowercase);
            is_common && contains_word(self.source, word) && !contains_word(self.target, word)
        })
    }

    /// Adapts the capitalization and inner spaces of `words` to the context and the tokenization.
    fn normalize_suggestion(self, words: &str) -> String {
        let words = capitalization::match_context_case(self, words.trim());
        match self.resources.tokenization {
            Tokenization::Raw => remove_inner_spaces(&words),
            Tokenization::Whitespace => {
                // The tokenizer attaches a period to an ordinal or a title only if text follows.
                let has_following_text = !self.text_after().trim().is_empty();
                let dummy_suffix = if has_following_text { " x" } else { "" };
                let split = Sentence::new(words + dummy_suffix, Tokenization::Raw);
                let words = split
                    .words()
                    .take(split.len() - usize::from(has_following_text));
                words.collect::<Vec<_>>().join(" ")
            }
        }
    }

    fn is_valid_replacement(self, words: &str) -> bool {
        fn list_units(text: &str) -> Vec<&str> {
            let units = inline::find_units(text).into_iter();
            units.map(|unit| unit.span.slice(text)).collect()
        }
        let mut rewrite = TextRewriter::new(self.target, self.resources.tokenization);
        rewrite.replace_span(self.edit_span.span, words);
        let normalize_spaces = |text: &str| {
            remove_inner_spaces(&text.split_whitespace().collect::<Vec<_>>().join(" "))
        };
        let is_same = normalize_spaces(words) == normalize_spaces(self.replaced_text());
        !is_same && list_units(&rewrite.text) == list_units(self.target)
    }
}

/// Removes spaces between characters of unspaced scripts, and around full-width punctuation.
fn remove_inner_spaces(words: &str) -> String {
    let is_unspaced_character =
        |character: char| is_unspaced(character) || punctuation::is_full_width(character);
    let mut joined = String::new();
    for word in words.split(' ').filter(|word| !word.is_empty()) {
        let is_attached = joined.ends_with(punctuation::is_full_width)
            || word.starts_with(punctuation::is_full_width)
            || (joined.ends_with(is_unspaced_character) && word.starts_with(is_unspaced_character));
        if !joined.is_empty() && !is_attached {
            joined.push(' ');
        }
        joined.push_str(word);
    }
    joined
}
