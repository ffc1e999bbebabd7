//! Tokenized sentences, and the index types for source words, target words and gaps.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{AlignedSentences, Span, Tokenization, words};

/// The index of a word in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceWord(pub usize);

/// The index of a word in the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TargetWord(pub usize);

/// Gap `g` lies before target word `g`, so `n` words have `n + 1` gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Gap(pub usize);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sentence {
    text: String,
    words: Vec<Span>,
}

impl Sentence {
    /// The first Chinese text loads the jieba dictionary, so do not call this on the UI thread.
    pub fn new(text: impl Into<String>, tokenization: Tokenization) -> Self {
        let text = text.into();
        let words = words::split_words(&text, tokenization);
        Self { text, words }
    }

    /// Joins pre-tokenized `words` with spaces.
    pub fn from_words<W: AsRef<str>>(words: impl IntoIterator<Item = W>) -> Self {
        let mut sentence = Self::default();
        for word in words {
            if !sentence.words.is_empty() {
                sentence.text.push(' ');
            }
            let start = sentence.text.len();
            sentence.text.push_str(word.as_ref());
            sentence.words.push(Span::new(start, sentence.text.len()));
        }
        sentence
    }

    /// `words` must be ascending spans of `text`.
    pub fn with_words(text: String, words: Vec<Span>) -> Self {
        Self { text, words }
    }

    /// Joins `sentences` with spaces, and keeps their tokenization.
    pub fn join<'a>(sentences: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut joined = Self::default();
        for sentence in sentences {
            if !joined.text.is_empty() {
                joined.text.push(' ');
            }
            let offset = joined.text.len();
            let shift_span = |word: &Span| Span::new(offset + word.start, offset + word.end);
            joined.words.extend(sentence.words.iter().map(shift_span));
            joined.text.push_str(&sentence.text);
        }
        joined
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn spans(&self) -> &[Span] {
        &self.words
    }

    pub fn word(&self, index: usize) -> &str {
        self.words[index].slice(&self.text)
    }

    pub fn words(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.words.iter().map(|span| span.slice(&self.text))
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Surrounds the text with `before` and `after`, which are not tokenized.
    pub fn with_padding(&self, before: &str, after: &str) -> Self {
        let shift_span =
            |word: &Span| Span::new(before.len() + word.start, before.len() + word.end);
        Self {
            text: [before, &self.text, after].concat(),
            words: self.words.iter().map(shift_span).collect(),
        }
    }

    /// The text from the first word of `words`, which must not be empty, to the last.
    fn slice(&self, words: Range<usize>) -> Self {
        let spans = &self.words[words];
        let extent = spans[0].cover(spans[spans.len() - 1]);
        let shift_span =
            |word: &Span| Span::new(word.start - extent.start, word.end - extent.start);
        Self {
            text: extent.slice(&self.text).to_owned(),
            words: spans.iter().map(shift_span).collect(),
        }
    }

    /// The text between the two words around a gap: usually a space, or nothing.
    pub fn gap_span(&self, Gap(gap): Gap) -> Span {
        let start = gap
            .checked_sub(1)
            .map_or(0, |before| self.words[before].end);
        Span::new(
            start,
            self.words
                .get(gap)
                .map_or(self.text.len(), |after| after.start),
        )
    }
}

/// A tokenized source and its translation: the input of a model.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SentencePair {
    pub source: Sentence,
    pub target: Sentence,
}

impl SentencePair {
    pub fn new(source: &str, target: &str, tokenization: Tokenization) -> Self {
        Self {
            source: Sentence::new(source, tokenization),
            target: Sentence::new(target, tokenization),
        }
    }

    /// Copies the words of `sentences`, without tokenizing them again.
    pub fn slice(&self, sentences: &AlignedSentences) -> Self {
        Self {
            source: self.source.slice(sentences.source.clone()),
            target: self.target.slice(sentences.target.clone()),
        }
    }
}
