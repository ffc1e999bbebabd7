//! One language's word vocabulary and its embedding table.

use std::cmp::Reverse;
use std::collections::HashMap;

use burn::module::{Initializer, Param};
use burn::prelude::*;
use postedit_models::batching::create_index_tensor;
use postedit_text::Sentence;
use serde::{Deserialize, Serialize};

use super::word_form::WordForm;

const UNKNOWN_ID: usize = 0;
/// The unknown and boundary tokens, which precede the known words.
const SPECIAL_TOKEN_COUNT: usize = 2;
/// Hash buckets shared by all affixes and shapes. Their rows follow the known words.
const HASH_BUCKET_COUNT: usize = 2048;
/// Scales the sum of a token's rows to approximately the input magnitude that layers expect.
const EMBEDDING_SCALE: f32 = 4.0;

/// Sorted, for binary search.
#[derive(Serialize, Deserialize)]
pub struct WordVocabulary(Vec<String>);

/// The embedding rows that are summed for a word: its id, prefix, suffix and shape.
#[derive(Clone, Copy)]
pub struct Token([usize; 4]);

impl Token {
    /// Precedes and follows each sentence.
    pub const BOUNDARY: Self = Self([1; 4]);

    /// An index below [`WordVocabulary::size`].
    pub fn word_id(self) -> usize {
        self.0[0]
    }

    /// Replaces the word id with [`UNKNOWN_ID`], keeping the affixes and the shape.
    pub fn into_unknown(mut self) -> Self {
        self.0[0] = UNKNOWN_ID;
        self
    }
}

impl WordVocabulary {
    /// Keeps the `max_size` most frequent words of those that occur more than once.
    pub fn from_sentences<'a>(
        sentences: impl Iterator<Item = &'a Sentence>,
        max_size: usize,
    ) -> Self {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for word in sentences.flat_map(Sentence::words) {
            *counts.entry(word).or_default() += 1;
        }
        let mut counts: Vec<_> = counts.into_iter().filter(|&(_, count)| count > 1).collect();
        counts.sort_by_key(|&(word, count)| (Reverse(count), word));
        let mut words: Vec<_> = counts
            .iter()
            .take(max_size)
            .map(|&(word, _)| word.to_owned())
            .collect();
        words.sort();
        Self(words)
    }

    pub fn size(&self) -> usize {
        SPECIAL_TOKEN_COUNT + self.0.len()
    }

    pub fn encode(&self, sentence: &Sentence) -> Vec<Token> {
        let token = |word: &str| {
            let known = self.0.binary_search_by_key(&word, String::as_str);
            let WordForm {
                prefix,
                suffix,
                shape,
                ..
            } = WordForm::from_word(word);
            let [prefix, suffix, shape] = [prefix, !suffix, shape]
                .map(|hash| self.size() + hash as usize % HASH_BUCKET_COUNT);
            Token([
                known.map_or(UNKNOWN_ID, |index| SPECIAL_TOKEN_COUNT + index),
                prefix,
                suffix,
                shape,
            ])
        };
        sentence.words().map(token).collect()
    }
}

#[derive(Module, Debug)]
pub struct WordEmbeddings {
    table: Param<Tensor<2>>,
}

impl WordEmbeddings {
    pub fn new(vocabulary: &WordVocabulary, width: usize, device: &Device) -> Self {
        let initializer = Initializer::Normal {
            mean: 0.0,
            std: 0.05,
        };
        let table = initializer.init([vocabulary.size() + HASH_BUCKET_COUNT, width], device);
        Self { table }
    }

    pub fn embed(&self, tokens: &[Token]) -> Tensor<2> {
        let table = self.table.val();
        let (width, rows) = (table.dims()[1], tokens.iter().flat_map(|token| token.0));
        let rows = create_index_tensor(rows, &table.device());
        let parts = table.select(0, rows).reshape([tokens.len(), 4, width]);
        parts.sum_dim(1).reshape([tokens.len(), width]) * EMBEDDING_SCALE
    }

    /// The scaled table without the hash buckets: `[vocabulary size, width]`.
    pub fn word_embedding_matrix(&self) -> Tensor<2> {
        let table = self.table.val();
        let words = table.dims()[0] - HASH_BUCKET_COUNT;
        table.narrow(0, 0, words) * EMBEDDING_SCALE
    }
}
