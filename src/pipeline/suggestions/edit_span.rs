//! The span that a suggestion replaces: one run of target words, or a gap.

use std::ops::Range;

use postedit_qe::{Edit, InfillRequest, Link, Operation, Scores, SkipReason};
use postedit_text::{Gap, Sentence, SentencePair, SourceWord, Span, TargetWord, is_unspaced};

/// Maximum number of words that the model's few generated subwords can replace.
const MAX_REPLACED_WORDS: usize = 12;
/// In a longer run, the model rewrites at most this many words, around the highest error
/// probability.
const MAX_NARROWED_WORDS: usize = 3;
/// An adjacent word is included if its error probability is at least this fraction of the maximum.
const MIN_NEIGHBOR_PROBABILITY_RATIO: f32 = 0.85;

#[derive(Clone, Debug, PartialEq)]
pub struct EditSpan {
    /// The text to replace. Empty for an insertion.
    pub span: Span,
    /// `span` as word indices into the target.
    pub words: Range<usize>,
    pub infill: InfillSpan,
    /// The aligned source words, if known.
    pub source_words: Vec<SourceWord>,
    /// The byte spans of `source_words`.
    pub source_spans: Vec<Span>,
    /// `None` if the user selected the span.
    pub op: Option<Operation>,
    /// The probability that deleting the words improves the translation.
    pub deletion_probability: Option<f32>,
}

/// The part of an [`EditSpan`] that the model infills.
#[derive(Clone, Debug, PartialEq)]
pub struct InfillSpan {
    /// Relative to the start of [`EditSpan::span`].
    pub relative_span: Span,
    words: Range<usize>,
    source_words: Vec<SourceWord>,
}

impl EditSpan {
    /// One span for each run of the target words of `edit`, in order. A tag between two words ends
    /// a run.
    pub fn from_edit(pair: &SentencePair, scores: &Scores, edit: &Edit) -> Vec<Self> {
        let edit_span = |words: Range<usize>, source_words| {
            let deletion_probability = scores.deletion_probabilities.as_ref();
            Self {
                op: Some(edit.op),
                deletion_probability: deletion_probability
                    .and_then(|all| all[words.clone()].iter().copied().reduce(f32::min)),
                ..Self::new(pair, words, source_words)
            }
        };
        if let Some(Gap(gap)) = edit.gap {
            return vec![edit_span(gap..gap, edit.source.clone())];
        }
        let target = &pair.target;
        let are_adjacent = |a: &TargetWord, b: &TargetWord| {
            a.0 + 1 == b.0
                && target
                    .gap_span(Gap(b.0))
                    .slice(target.text())
                    .trim()
                    .is_empty()
        };
        let convert_run = |run: &[TargetWord]| {
            let words = run[0].0..run[0].0 + run.len();
            let mut source_words = find_aligned_source_words(&words, &scores.links);
            source_words.retain(|word| edit.source.contains(word));
            edit_span(words, source_words).narrow_infill_span(pair, scores)
        };
        edit.target
            .chunk_by(are_adjacent)
            .map(convert_run)
            .collect()
    }

    /// Returns `pair` retokenized, and the edit span of its words that overlap `span`. In unspaced
    /// scripts, words are split at the ends of `span`. `links` index the original `pair`.
    pub fn from_span(pair: &SentencePair, links: &[Link], span: Span) -> (SentencePair, Self) {
        let find_overlapping_words = |target: &Sentence| {
            let first = target
                .spans()
                .partition_point(|word| word.end <= span.start);
            first
                ..target
                    .spans()
                    .partition_point(|word| word.start < span.end)
                    .max(first)
        };
        let cut = SentencePair {
            source: pair.source.clone(),
            target: split_words_at(&pair.target, span),
        };
        let words = find_overlapping_words(&cut.target);
        let edit_span = if words.is_empty() {
            Self {
                span: Span::empty_at(span.start),
                ..Self::new(&cut, words, Vec::new())
            }
        } else {
            Self::new(
                &cut,
                words,
                find_aligned_source_words(&find_overlapping_words(&pair.target), links),
            )
        };
        (cut, edit_span)
    }

    pub fn new(pair: &SentencePair, words: Range<usize>, source_words: Vec<SourceWord>) -> Self {
        let spans = pair.target.spans();
        let covered = spans[words.clone()].iter().copied().reduce(Span::cover);
        let gap = pair.target.gap_span(Gap(words.start));
        // At the end of the text, an insertion goes before any closing tags.
        let insertion_offset = if words.start == spans.len() {
            gap.start
        } else {
            gap.end
        };
        let span = covered.unwrap_or(Span::empty_at(insertion_offset));
        Self {
            span,
            infill: InfillSpan {
                relative_span: Span::new(0, span.end - span.start),
                words: words.clone(),
                source_words: source_words.clone(),
            },
            words,
            source_spans: source_words
                .iter()
                .map(|word| pair.source.spans()[word.0])
                .collect(),
            source_words,
            op: None,
            deletion_probability: None,
        }
    }

    fn narrow_infill_span(self, pair: &SentencePair, scores: &Scores) -> Self {
        let probabilities = &scores.error_probabilities.thorough.target;
        let compare_probability =
            |a: &usize, b: &usize| probabilities[*a].total_cmp(&probabilities[*b]);
        let long_run = Some(self.words.clone()).filter(|words| words.len() > MAX_NARROWED_WORDS);
        let Some(peak_index) = long_run.and_then(|words| words.max_by(compare_probability)) else {
            return self;
        };
        let mut words = peak_index..peak_index + 1;
        while words.len() < MAX_NARROWED_WORDS {
            let neighbors = [words.start.wrapping_sub(1), words.end].into_iter();
            match neighbors
                .filter(|word| self.words.contains(word))
                .max_by(compare_probability)
            {
                Some(next)
                    if probabilities[next]
                        >= MIN_NEIGHBOR_PROBABILITY_RATIO * probabilities[peak_index] =>
                {
                    words = words.start.min(next)..words.end.max(next + 1)
                }
                _ => break,
            }
        }
        let (spans, start) = (pair.target.spans(), self.span.start);
        let relative_span = Span::new(
            spans[words.start].start - start,
            spans[words.end - 1].end - start,
        );
        let source_words = find_aligned_source_words(&words, &scores.links);
        Self {
            infill: InfillSpan {
                relative_span,
                words,
                source_words,
            },
            ..self
        }
    }

    /// Whether the span is eligible for the infilling model.
    pub fn needs_model(&self, pair: &SentencePair) -> bool {
        self.op != Some(Operation::Del)
            && self.infill.words.len() <= MAX_REPLACED_WORDS
            && matches!(
                SkipReason::from_pair(pair),
                None | Some(SkipReason::EmptyTarget)
            )
    }

    pub fn to_infill_request(&self, pair: &SentencePair) -> InfillRequest {
        InfillRequest {
            pair: pair.clone(),
            target_range: self.infill.words.clone(),
            source_words: self.infill.source_words.clone(),
        }
    }
}

pub(super) fn find_aligned_source_words(words: &Range<usize>, links: &[Link]) -> Vec<SourceWord> {
    let accepted_links = links
        .iter()
        .filter(|link| link.is_above_threshold() && words.contains(&link.target.0));
    let mut source_words: Vec<SourceWord> = accepted_links.map(|link| link.source).collect();
    source_words.sort();
    source_words.dedup();
    source_words
}

fn split_words_at(sentence: &Sentence, span: Span) -> Sentence {
    let (text, mut words) = (sentence.text(), sentence.spans().to_vec());
    for cut in [span.start, span.end] {
        let inside = words
            .iter()
            .position(|word| word.overlaps(Span::empty_at(cut)));
        let can_split =
            text[cut..].starts_with(|next: char| is_unspaced(next) && next.is_alphabetic());
        if let Some(index) = inside.filter(|_| can_split) {
            let Span { start, end } = words[index];
            words.splice(index..=index, [Span::new(start, cut), Span::new(cut, end)]);
        }
    }
    Sentence::with_words(text.to_owned(), words)
}
