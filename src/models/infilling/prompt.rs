//! The token sequence of an infill request: the source, the target around the span, the replaced
//! words, then the generated tokens.

use std::ops::Range;

use anyhow::Result;
use postedit_qe::InfillRequest;
use postedit_text::{Sentence, SourceWord};

use crate::subword_tokenizer::{SubwordIds, SubwordTokenizer};

/// The maximum length of an answer.
pub const MAX_GENERATED_SUBWORDS: usize = 8;
/// The number of mask tokens in place of the span. It is independent of the answer's length.
const PLACEHOLDER_COUNT: usize = 3;
/// Context words on each side of the span, and of its estimated position in the source.
pub const TARGET_CONTEXT_WORDS: usize = 9;
const SOURCE_CONTEXT_WORDS: usize = 30;
/// Limits on each of the four prompt parts, so that the prompt fits the encoder.
const MAX_SOURCE_SUBWORDS: usize = 96;
const MAX_TARGET_PART_SUBWORDS: usize = 24;

/// Selects the role embedding that is added to a token.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenRole {
    Context,
    /// A source word that the answer should translate.
    AlignedSource,
    Replaced,
    Placeholder,
    Generated,
    /// A mask token that predicts the subword after a generated one.
    Query,
}

impl TokenRole {
    pub const COUNT: usize = 6;
}

#[derive(Clone, Copy, Debug)]
pub struct PromptToken {
    pub id: u32,
    pub position: usize,
    pub role: TokenRole,
    /// The index of the preceding generated token in the same hypothesis.
    parent: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Prompt {
    pub tokens: Vec<PromptToken>,
    /// The index of the first placeholder, which predicts the first subword.
    pub first_query: usize,
    pub extra_spans: Vec<MaskedSpan>,
    mask_id: u32,
}

/// An extra target span that is masked like the main span. Used only in training.
#[derive(Clone, Debug)]
pub struct MaskedSpan {
    pub first_query: usize,
    pub ids: Vec<u32>,
}

impl Prompt {
    /// Each of `masked_ranges` that lies wholly in the context becomes one of `extra_spans`.
    pub fn new(
        request: &InfillRequest,
        masked_ranges: &[Range<usize>],
        tokenizer: &SubwordTokenizer,
    ) -> Result<Self> {
        let InfillRequest {
            pair,
            target_range: replaced,
            ..
        } = request;
        let split = |sentence: &Sentence, words: Range<usize>| {
            tokenizer.encode_words(words.map(|word| sentence.word(word)))
        };
        let (mask_id, sep_id) = (tokenizer.mask_id()?, tokenizer.sep_id());
        let mut prompt = Self {
            tokens: Vec::new(),
            first_query: 0,
            extra_spans: Vec::new(),
            mask_id,
        };

        prompt.push(&[tokenizer.cls_id()], TokenRole::Context);
        let center = match request.source_words.first() {
            Some(word) => word.0,
            None => replaced.start * pair.source.len() / pair.target.len().max(1),
        };
        let source_range = center.saturating_sub(SOURCE_CONTEXT_WORDS)
            ..(center + SOURCE_CONTEXT_WORDS).min(pair.source.len());
        let source = split(&pair.source, source_range.clone())?;
        for index in select_nearest_words(&source, center - source_range.start, MAX_SOURCE_SUBWORDS)
        {
            let is_aligned = request
                .source_words
                .contains(&SourceWord(source_range.start + index));
            prompt.push(
                &source[index],
                if is_aligned {
                    TokenRole::AlignedSource
                } else {
                    TokenRole::Context
                },
            );
        }
        prompt.push(&[sep_id, sep_id], TokenRole::Context);

        let before = split(
            &pair.target,
            replaced.start.saturating_sub(TARGET_CONTEXT_WORDS)..replaced.start,
        )?;
        let kept = select_nearest_words(&before, before.len(), MAX_TARGET_PART_SUBWORDS);
        prompt.push_context(
            &before[kept.clone()],
            replaced.start - kept.len(),
            masked_ranges,
        );
        prompt.first_query = prompt.push_placeholders();
        let from = |start: usize, end: usize| {
            let mut words = split(&pair.target, start..end.min(start + TARGET_CONTEXT_WORDS))?;
            words.truncate(select_nearest_words(&words, 0, MAX_TARGET_PART_SUBWORDS).end);
            anyhow::Ok(words)
        };
        prompt.push_context(
            &from(replaced.end, pair.target.len())?,
            replaced.end,
            masked_ranges,
        );
        prompt.push(&[sep_id], TokenRole::Context);
        if !replaced.is_empty() {
            prompt.push(
                &from(replaced.start, replaced.end)?.concat(),
                TokenRole::Replaced,
            );
            prompt.push(&[sep_id], TokenRole::Context);
        }
        Ok(prompt)
    }

    /// `first_index` is the target word index of `words[0]`.
    fn push_context(
        &mut self,
        mut words: &[SubwordIds],
        mut first_index: usize,
        masked_ranges: &[Range<usize>],
    ) {
        while !words.is_empty() {
            let masked_span = (masked_ranges.iter())
                .find(|span| span.start == first_index && span.len() <= words.len());
            let count = masked_span.map_or(1, |span| span.len());
            let ids = words[..count].concat();
            if masked_span.is_some() {
                let first_query = self.push_placeholders();
                self.extra_spans.push(MaskedSpan { first_query, ids });
            } else {
                self.push(&ids, TokenRole::Context);
            }
            (words, first_index) = (&words[count..], first_index + count);
        }
    }

    /// Returns the index of the query for the span's first subword.
    fn push_placeholders(&mut self) -> usize {
        self.push(&[self.mask_id; PLACEHOLDER_COUNT], TokenRole::Placeholder);
        self.tokens.len() - PLACEHOLDER_COUNT
    }

    fn push(&mut self, ids: &[u32], role: TokenRole) {
        for &id in ids {
            let position = self.tokens.len();
            self.tokens.push(PromptToken {
                id,
                position,
                role,
                parent: None,
            });
        }
    }

    /// Appends `id` as the prediction of `query`, and returns the index of the next query.
    pub fn append_generated(&mut self, query: usize, id: u32) -> usize {
        let PromptToken {
            position, parent, ..
        } = self.tokens[query];
        let generated_index = self.tokens.len();
        self.tokens.extend([
            PromptToken {
                id,
                position,
                role: TokenRole::Generated,
                parent,
            },
            PromptToken {
                id: self.mask_id,
                position: position + 1,
                role: TokenRole::Query,
                parent: Some(generated_index),
            },
        ]);
        generated_index + 1
    }

    /// Whether the token at index `from` attends to the token at index `to`.
    pub fn can_attend(&self, from: usize, to: usize) -> bool {
        let is_context = |index: usize| {
            !matches!(
                self.tokens[index].role,
                TokenRole::Generated | TokenRole::Query
            )
        };
        match self.tokens[to].role {
            TokenRole::Placeholder => is_context(from),
            _ if is_context(to) => true,
            _ => std::iter::successors(Some(from), |&index| self.tokens[index].parent)
                .any(|index| index == to),
        }
    }
}

/// The range of words nearest the gap `center` that has at most `max_subwords` subwords.
fn select_nearest_words(words: &[SubwordIds], center: usize, max_subwords: usize) -> Range<usize> {
    let (mut kept, mut count) = (0..words.len(), words.iter().map(Vec::len).sum::<usize>());
    while count > max_subwords {
        let is_front_farther = center.saturating_sub(kept.start) > kept.end.saturating_sub(center);
        let dropped = if is_front_farther {
            kept.next()
        } else {
            kept.next_back()
        };
        count -= dropped.map_or(count, |word| words[word].len());
    }
    kept
}
