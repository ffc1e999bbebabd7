//! An index of the user's corrections, extracted by diffing each MT against its working text.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use postedit_qe::{Edit, Link, Operation};
use postedit_text::tokens::{Token, TokenKind, fold_text, tokenize, tokenize_words};
use postedit_text::{Language, SentencePair, Span, TargetWord};
use similar::{Algorithm, DiffTag};

use super::edit_span::find_aligned_source_words;
use super::terminology::{CorrectedWord, has_content_word, is_term_change, split_words};
use super::{
    HIGH_PROBABILITY, MEDIUM_PROBABILITY, Suggestion, SuggestionContext, SuggestionOrigin,
    capitalization,
};

/// A longer change is a retranslation, which does not recur. A Chinese character counts as half a
/// word.
const MAX_CORRECTION_WORDS: usize = 4;
/// Maximum segment length, so that the diff does not delay the next key press.
const MAX_DIFF_TOKENS: usize = 1_000;
/// Minimum probability of an edit that is derived from a correction.
const RECURRENCE_PROBABILITY: f32 = 0.8;

#[derive(Clone, Debug)]
struct Correction {
    /// `None` for another file of the project.
    segment: Option<usize>,
    /// The folded tokens that it replaced. For an insertion, the one before it and the one after.
    old_tokens: Vec<String>,
    is_insertion: bool,
    /// The target language of its segment. `None` applies to every language of the job.
    language: Option<Language>,
    old_words: Vec<CorrectedWord>,
    new_words: Vec<CorrectedWord>,
    was_capitalized: bool,
    new_text: String,
    /// The folded words of its segment's source.
    source_words: Arc<HashSet<String>>,
}

/// The corrections of one project.
#[derive(Clone, Debug, Default)]
pub struct CorrectionIndex {
    /// Keyed by the first of `old_tokens`, oldest first.
    by_first_token: HashMap<String, Vec<Correction>>,
    /// For each segment of the open file, its keys in `by_first_token`.
    keys_by_segment: HashMap<usize, Vec<String>>,
}

/// The texts from which a segment's corrections are derived.
#[derive(Clone, Copy, Debug)]
pub struct EditedSegment<'a> {
    pub source: &'a str,
    /// The MT.
    pub original: &'a str,
    /// The user's version of `original`.
    pub text: &'a str,
}

impl CorrectionIndex {
    /// Builds the index from the segments of the project's other files.
    pub fn from_project<'a>(segments: impl IntoIterator<Item = EditedSegment<'a>>) -> Self {
        let mut corrections = Self::default();
        segments
            .into_iter()
            .for_each(|edited| corrections.add(None, edited, None));
        corrections
    }

    /// Merges `project`, from [`Self::from_project`], as older than the existing corrections.
    pub fn extend(&mut self, project: Self) {
        for (key, older) in project.by_first_token {
            self.by_first_token
                .entry(key)
                .or_default()
                .splice(..0, older);
        }
    }

    /// Replaces the corrections of the segment at `index`.
    pub fn update_segment(
        &mut self,
        index: usize,
        edited: EditedSegment,
        language: Option<&Language>,
    ) {
        self.remove_segment(index);
        self.add(Some(index), edited, language);
    }

    pub fn contains_segment(&self, index: usize) -> bool {
        self.keys_by_segment.contains_key(&index)
    }

    /// Keeps only the corrections from the project's other files.
    pub fn remove_current_file(&mut self) {
        let indices: Vec<usize> = self.keys_by_segment.keys().copied().collect();
        for index in indices {
            self.remove_segment(index);
        }
    }

    fn remove_segment(&mut self, index: usize) {
        for key in self.keys_by_segment.remove(&index).unwrap_or_default() {
            let corrections = self.by_first_token.entry(key).or_default();
            corrections.retain(|correction| correction.segment != Some(index));
        }
    }

    fn add(&mut self, segment: Option<usize>, edited: EditedSegment, language: Option<&Language>) {
        if edited.text == edited.original || edited.text == edited.source || edited.text.is_empty()
        {
            return;
        }
        let (old, new) = (tokenize(edited.original), tokenize(edited.text));
        let source: Arc<HashSet<_>> =
            Arc::new(fold_tokens(&tokenize_words(edited.source)).collect());
        for (old_range, new_range) in diff_tokens(&old, &new) {
            let (removed, added) = (&old[old_range.clone()], &new[new_range]);
            let neighbors = [old_range.start.checked_sub(1), Some(old_range.end)].map(|index| {
                let token = index.and_then(|index| old.get(index));
                token
                    .map(|token| fold_text(token.text).into_owned())
                    .unwrap_or_default()
            });
            let (old, new): (Vec<String>, _) = (
                fold_tokens(removed).collect(),
                cover_tokens(added).slice(edited.text),
            );
            let correction = Correction {
                segment,
                is_insertion: old.is_empty(),
                language: language.cloned(),
                old_words: split_words(edited.original, removed),
                new_words: split_words(edited.text, added),
                old_tokens: if old.is_empty() {
                    neighbors.into()
                } else {
                    old
                },
                was_capitalized: removed
                    .first()
                    .is_some_and(|first| first.text.starts_with(char::is_uppercase)),
                new_text: new.to_owned(),
                source_words: source.clone(),
            };
            let key = correction.old_tokens[0].clone();
            if let Some(index) = segment {
                self.keys_by_segment
                    .entry(index)
                    .or_default()
                    .push(key.clone());
            }
            self.by_first_token.entry(key).or_default().push(correction);
        }
    }

    /// The corrections in `language` whose first old token is `key`, the latest first.
    fn find_by_key(
        &self,
        key: &str,
        language: Option<&Language>,
    ) -> impl Iterator<Item = &Correction> {
        let corrections = self.by_first_token.get(key).into_iter().flatten().rev();
        corrections.filter(move |correction| {
            correction.language.is_none() || correction.language.as_ref() == language
        })
    }

    /// Each span of `text` that matches a correction's `old_tokens`, the latest correction first.
    fn find_occurrences(
        &self,
        text: &str,
        language: Option<&Language>,
    ) -> Vec<(Span, &Correction)> {
        let tokens = if self.by_first_token.is_empty() {
            Vec::new()
        } else {
            tokenize(text)
        };
        let words: Vec<String> = fold_tokens(&tokens).collect();
        let mut found = Vec::new();
        for (start, word) in words.iter().enumerate() {
            for correction in self.find_by_key(word, language) {
                if !correction.is_insertion && words[start..].starts_with(&correction.old_tokens) {
                    let span = cover_tokens(&tokens[start..start + correction.old_tokens.len()]);
                    found.extend(
                        (span.slice(text) != correction.new_text).then_some((span, correction)),
                    );
                }
            }
        }
        found
    }

    /// Adds a REP edit wherever corrected words recur as the translation of the same source words.
    /// It replaces the edits that it contains, and is skipped if an overlapping edit extends beyond
    /// it.
    pub fn add_recurrence_edits(
        &self,
        pair: &SentencePair,
        language: Option<&Language>,
        links: &[Link],
        edits: &mut Vec<Edit>,
    ) {
        let (text, spans) = (pair.target.text(), pair.target.spans());
        let mut last_added_span = None;
        for (span, correction) in self.find_occurrences(text, language) {
            // A project may hold the same correction many times.
            if last_added_span == Some(span) || !correction.is_term_change(language) {
                continue;
            }
            let words = spans.partition_point(|word| word.end <= span.start)
                ..spans.partition_point(|word| word.start < span.end);
            let source = find_aligned_source_words(&words, links);
            let is_applicable = match spans[words.clone()].iter().copied().reduce(Span::cover) {
                Some(whole) if source.is_empty() => {
                    whole == span && span.slice(text).chars().count() > 1
                }
                Some(_) => correction
                    .source_contains_all(source.iter().map(|word| pair.source.word(word.0))),
                None => false,
            };
            let is_inside = |word: &TargetWord| words.contains(&word.0);
            let overlaps = |edit: &Edit| edit.target.iter().any(is_inside);
            let is_conflicting = |edit: &Edit| overlaps(edit) && !edit.target.iter().all(is_inside);
            if !is_applicable || edits.iter().any(is_conflicting) {
                continue;
            }
            let inside: Vec<Edit> = edits.extract_if(.., |edit| overlaps(edit)).collect();
            let is_before = |edit: &Edit| match edit.gap {
                Some(gap) => gap.0 <= words.start,
                None => edit.target[0].0 < words.start,
            };
            let edit = Edit {
                op: Operation::Rep,
                source,
                target: words.clone().map(TargetWord).collect(),
                gap: None,
                p: inside
                    .iter()
                    .map(|edit| edit.p)
                    .fold(RECURRENCE_PROBABILITY, f32::max),
                is_gap_uncertain: false,
                severity: inside.iter().filter_map(|edit| edit.severity).max(),
            };
            edits.insert(edits.partition_point(is_before), edit);
            last_added_span = Some(span);
        }
    }
}

impl Correction {
    fn is_term_change(&self, language: Option<&Language>) -> bool {
        is_term_change(&self.old_words, &self.new_words, language)
    }

    /// Whether `source_words` contains all of `words`.
    fn source_contains_all<'a>(&self, words: impl Iterator<Item = &'a str>) -> bool {
        words
            .flat_map(tokenize_words)
            .all(|word| self.source_words.contains(&*fold_text(word.text)))
    }
}

pub(super) fn suggest_corrections(context: SuggestionContext) -> Vec<Suggestion> {
    let (corrections, replaced) = (context.resources.corrections, context.replaced_text());
    let language = context.target_language();
    let source = || {
        context
            .edit_span
            .source_spans
            .iter()
            .map(|word| word.slice(context.source))
    };
    if replaced.is_empty() {
        let word = |token: Option<&Token>| token.map(|token| fold_text(token.text).into_owned());
        let before = word(tokenize(context.text_before()).last()).unwrap_or_default();
        let after = word(tokenize(context.text_after()).first()).unwrap_or_default();
        let create_suggestion = |correction: &Correction| {
            let is_same_source = source().len() > 0 && correction.source_contains_all(source());
            let probability = match (correction.old_tokens.get(1) == Some(&after), is_same_source) {
                _ if !correction.is_insertion => return None,
                (true, true) if has_content_word(&correction.new_words, language) => {
                    HIGH_PROBABILITY
                }
                (false, false) => return None,
                _ => MEDIUM_PROBABILITY,
            };
            Some(Suggestion::new(
                &correction.new_text,
                SuggestionOrigin::Correction,
                probability,
            ))
        };
        return corrections
            .find_by_key(&before, language)
            .filter_map(create_suggestion)
            .collect();
    }
    let create_suggestion = |(part, correction): (Span, &Correction)| {
        let is_whole = part.len() == replaced.len();
        let is_term = correction.is_term_change(language);
        let is_high_confidence = is_term && correction.source_contains_all(source());
        let lost_capital =
            correction.was_capitalized && part.slice(replaced).starts_with(char::is_lowercase);
        let new = if lost_capital {
            capitalization::uncapitalize(&correction.new_text)
        } else {
            correction.new_text.clone()
        };
        let probability = if is_high_confidence {
            HIGH_PROBABILITY
        } else {
            MEDIUM_PROBABILITY
        };
        (is_whole || is_term).then(|| {
            Suggestion::new(
                context.replace_part(part, &new),
                SuggestionOrigin::Correction,
                probability,
            )
        })
    };
    corrections
        .find_occurrences(replaced, language)
        .into_iter()
        .filter_map(create_suggestion)
        .collect()
}

/// The `(old_range, new_range)` of each diff hunk that has at most `MAX_CORRECTION_WORDS` words and
/// no inline unit on either side.
fn diff_tokens(old: &[Token], new: &[Token]) -> Vec<(Range<usize>, Range<usize>)> {
    if old.len().max(new.len()) > MAX_DIFF_TOKENS {
        return Vec::new();
    }
    let [old_texts, new_texts] =
        [old, new].map(|side| side.iter().map(|token| token.text).collect::<Vec<_>>());
    let steps = similar::capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts);
    let changed = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
    let mut hunks: Vec<_> = changed
        .map(|step| (step.old_range(), step.new_range()))
        .collect();
    // Two Chinese words may share a character by chance.
    hunks.dedup_by(|next, (old_range, new_range)| {
        let between = &old[old_range.end..next.0.start];
        let should_merge = between.len() <= 1
            && between
                .iter()
                .all(|token| token.kind == TokenKind::Character);
        if should_merge {
            (old_range.end, new_range.end) = (next.0.end, next.1.end);
        }
        should_merge
    });
    let is_short = |tokens: &[Token]| {
        let get_weight = |token: &Token| if token.kind == TokenKind::Word { 2 } else { 1 };
        tokens.iter().map(get_weight).sum::<usize>() <= 2 * MAX_CORRECTION_WORDS
            && tokens.iter().all(|token| token.kind != TokenKind::Inline)
    };
    hunks.retain(|(old_range, new_range)| {
        is_short(&old[old_range.clone()]) && is_short(&new[new_range.clone()])
    });
    hunks
}

fn fold_tokens(tokens: &[Token]) -> impl Iterator<Item = String> {
    tokens
        .iter()
        .map(|token| fold_text(token.text).into_owned())
}

fn cover_tokens(tokens: &[Token]) -> Span {
    let spans = tokens.iter().map(|token| token.span);
    spans.reduce(Span::cover).unwrap_or_default()
}
