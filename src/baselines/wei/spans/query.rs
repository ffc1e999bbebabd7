//! The input of a span model, and the decoding of its start and end probabilities.
//!
//! A span starts and ends at one of these positions: "no answer", the separator before the other
//! sentence, each of its words, and the separator after it. The separators serve as the outer
//! neighbors of the first and last gaps.

use std::ops::Range;

use anyhow::Result;
use postedit_models::subword_tokenizer::{SubwordIds, SubwordTokenizer, TokenSequence};
use postedit_models::windows::Window;

use super::AnswerKind;

pub const NO_ANSWER: usize = 0;
const FIRST_WORD_POSITION: usize = 2;

/// The subwords inserted before and after the marked word.
pub struct WordMarker(SubwordIds);

impl WordMarker {
    pub fn new(tokenizer: &SubwordTokenizer) -> Result<Self> {
        Ok(Self(tokenizer.encode_words(["¶"].into_iter())?.concat()))
    }

    /// Returns how many of `tokens` remain for the window after both markers.
    pub fn subtract_marker_tokens(&self, tokens: usize) -> usize {
        tokens - 2 * self.0.len()
    }
}

/// The sentence that the marked word is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum QuerySide {
    Source,
    Target,
}

/// A word index within one side of a window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MarkedWord {
    pub side: QuerySide,
    pub word: usize,
}

impl MarkedWord {
    /// Words are aligned in both directions, but only a source word has a gap.
    pub fn enumerate(window: &Window, answer_kind: AnswerKind) -> Vec<Self> {
        let enumerate_side = |side, words| (0..words).map(move |word| Self { side, word });
        let target_words = match answer_kind {
            AnswerKind::Words => window.target.len(),
            AnswerKind::Gap => 0,
        };
        let source = enumerate_side(QuerySide::Source, window.source.len());
        source
            .chain(enumerate_side(QuerySide::Target, target_words))
            .collect()
    }
}

/// `[CLS] a ¶ marked ¶ sentence [SEP] the other sentence [SEP]`.
pub struct SpanQuery {
    pub sequence: TokenSequence,
    pub marked_word: MarkedWord,
    /// Number of words in the marked sentence.
    pub word_count: usize,
}

impl SpanQuery {
    pub fn new(
        window: &Window,
        marked_word: MarkedWord,
        marker: &WordMarker,
        tokenizer: &SubwordTokenizer,
    ) -> Self {
        let [mut marked_sentence, mut other_sentence] = window.word_tokens();
        if marked_word.side == QuerySide::Target {
            (marked_sentence, other_sentence) = (other_sentence, marked_sentence);
        }
        let words = marked_sentence.len();
        marked_sentence.insert(marked_word.word + 1, marker.0.clone());
        marked_sentence.insert(marked_word.word, marker.0.clone());
        Self {
            sequence: tokenizer.build_pair_sequence(&marked_sentence, &other_sentence),
            marked_word,
            word_count: words,
        }
    }

    /// The units of the marked sentence's words.
    pub fn marked_sentence_units(&self) -> impl Iterator<Item = usize> {
        let marked = self.marked_word.word;
        let count_preceding_markers =
            move |word| usize::from(word >= marked) + usize::from(word > marked);
        (0..self.word_count).map(move |word| 1 + word + count_preceding_markers(word))
    }

    /// The units of the other sentence's words.
    pub fn other_sentence_units(&self) -> Range<usize> {
        self.word_count + 4..self.sequence.word_ranges.len() - 1
    }

    /// The unit index of each answer position.
    pub fn position_units(&self) -> impl Iterator<Item = usize> {
        let words = self.other_sentence_units();
        [0].into_iter().chain(words.start - 1..=words.end)
    }

    pub fn position_count(&self) -> usize {
        self.other_sentence_units().len() + 3
    }
}

/// The first and last position of an answer, inclusive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AnswerSpan {
    pub start: usize,
    pub end: usize,
}

impl AnswerSpan {
    pub const NONE: Self = Self {
        start: NO_ANSWER,
        end: NO_ANSWER,
    };

    pub fn from_words(first: usize, last: usize) -> Self {
        Self {
            start: FIRST_WORD_POSITION + first,
            end: FIRST_WORD_POSITION + last,
        }
    }

    pub fn around_gap(gap: usize) -> Self {
        Self {
            start: FIRST_WORD_POSITION + gap - 1,
            end: FIRST_WORD_POSITION + gap,
        }
    }
}

/// The log-probability of each position as the start and as the end.
pub struct BoundaryLogProbabilities<'a> {
    pub starts: &'a [f32],
    pub ends: &'a [f32],
}

impl BoundaryLogProbabilities<'_> {
    /// For each word of the other sentence, the probability that the answer span contains it.
    /// `tokens` holds each word's subword range.
    pub fn compute_word_probabilities(
        &self,
        tokens: &[Range<usize>],
        max_tokens: usize,
    ) -> Vec<f32> {
        let mut spans = Vec::new();
        for first in 0..tokens.len() {
            let fits = |&last: &usize| tokens[last].end - tokens[first].start <= max_tokens;
            let lasts = (first..tokens.len()).take_while(|last| *last == first || fits(last));
            spans.extend(lasts.map(|last| AnswerSpan::from_words(first, last)));
        }
        let mut words = vec![0.0; tokens.len()];
        for (span, p) in spans
            .iter()
            .zip(self.compute_span_probabilities(&spans, 1.0))
        {
            let covered =
                &mut words[span.start - FIRST_WORD_POSITION..=span.end - FIRST_WORD_POSITION];
            covered
                .iter_mut()
                .for_each(|word| *word = p.min(1.0 - *word) + *word);
        }
        words
    }

    /// For each gap, the probability that it is the answer. Its start determines its end, so their
    /// log-probabilities are averaged rather than summed.
    pub fn compute_gap_probabilities(&self) -> Vec<f32> {
        let gaps = 0..self.starts.len() - FIRST_WORD_POSITION;
        self.compute_span_probabilities(&gaps.map(AnswerSpan::around_gap).collect::<Vec<_>>(), 0.5)
    }

    /// Softmax of `exponent * (start + end)` over `spans` and "no answer".
    fn compute_span_probabilities(&self, spans: &[AnswerSpan], exponent: f32) -> Vec<f32> {
        let score = |span: &AnswerSpan| exponent * (self.starts[span.start] + self.ends[span.end]);
        let best = spans
            .iter()
            .map(score)
            .fold(score(&AnswerSpan::NONE), f32::max);
        let weight = |span: &AnswerSpan| (score(span) - best).exp();
        let total = weight(&AnswerSpan::NONE) + spans.iter().map(weight).sum::<f32>();
        spans.iter().map(|span| weight(span) / total).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode_to_percentages(
        starts: &[f32],
        ends: &[f32],
        decode: impl Fn(BoundaryLogProbabilities) -> Vec<f32>,
    ) -> Vec<u8> {
        let [starts, ends] =
            &[starts, ends].map(|side| side.iter().map(|p| (p + 1e-9).ln()).collect::<Vec<_>>());
        let percent = |p: f32| (100.0 * p).round() as u8;
        decode(BoundaryLogProbabilities { starts, ends })
            .into_iter()
            .map(percent)
            .collect::<Vec<_>>()
    }

    #[test]
    fn answer_covers_start_to_end_within_max_tokens() {
        let (starts, ends) = ([0., 0., 1., 0., 0., 0.], [0., 0., 0.2, 0., 0.8, 0.]);
        let tokens = [0..1, 1..9, 9..16];
        let words = |limit| {
            decode_to_percentages(&starts, &ends, |boundaries| {
                boundaries.compute_word_probabilities(&tokens, limit)
            })
        };
        assert_eq!(words(16), [100, 80, 80]);
        assert_eq!(words(15), [100, 0, 0]);
    }

    #[test]
    fn no_answer_is_included_in_normalization() {
        let both = [0.5, 0., 0., 0.5, 0.];
        let words = decode_to_percentages(&both, &both, |boundaries| {
            boundaries.compute_word_probabilities(&[0..1, 1..2], 15)
        });
        assert_eq!(words, [0, 50]);
    }

    #[test]
    fn first_and_last_gaps_use_separator_positions() {
        let (starts, ends) = ([0.1, 0.6, 0., 0.3, 0.], [0.1, 0., 0.6, 0., 0.3]);
        assert_eq!(
            decode_to_percentages(&starts, &ends, |boundaries| boundaries
                .compute_gap_probabilities()),
            [60, 0, 30]
        );
    }
}
