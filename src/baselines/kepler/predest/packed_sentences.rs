//! One side of a batch as predictor input: sentences concatenated, each between two boundary
//! tokens.

use burn::prelude::*;
use postedit_models::batching::{create_float_tensor, create_index_tensor};

use crate::kepler::baseline::TokenizedSentences;
use crate::kepler::vocabulary::{Token, WordEmbeddings};
use crate::recurrent::PackedSequences;

pub struct PackedSentences {
    /// `[words and boundary tokens, width]`.
    pub embeddings: Tensor<2>,
    /// The vocabulary index of each word.
    pub word_ids: Tensor<1, Int>,
    pub steps: PackedSequences,
    /// `[sentences, max_length]`.
    pub is_padding: Tensor<2, Bool>,
    word_row_indices: Tensor<1, Int>,
    padded_to_packed: Tensor<1, Int>,
    packed_to_padded: Tensor<1, Int>,
}

impl PackedSentences {
    pub fn new(side: &TokenizedSentences, embeddings: &WordEmbeddings, device: &Device) -> Self {
        let lengths: Vec<_> = side.input.iter().map(|words| words.len() + 2).collect();
        let max_length = lengths.iter().copied().max().unwrap_or(0);
        let (mut tokens, mut word_row_indices) = (Vec::new(), Vec::new());
        let (mut padded_to_packed, mut packed_to_padded, mut is_padding) =
            (Vec::new(), Vec::new(), Vec::new());
        for (words, &length) in side.input.iter().zip(&lengths) {
            let (first_row, first_slot) = (tokens.len(), padded_to_packed.len());
            tokens.extend([&[Token::BOUNDARY], &words[..], &[Token::BOUNDARY]].concat());
            word_row_indices.extend(first_row + 1..tokens.len() - 1);
            packed_to_padded.extend(first_slot..first_slot + length);
            padded_to_packed.extend((0..max_length).map(|slot| first_row + slot.min(length - 1)));
            is_padding.extend((0..max_length).map(|slot| f32::from(slot >= length)));
        }
        Self {
            embeddings: embeddings.embed(&tokens),
            word_ids: create_index_tensor(
                side.original.iter().flatten().map(|token| token.word_id()),
                device,
            ),
            steps: PackedSequences::new(&lengths, device),
            is_padding: create_float_tensor(is_padding, [lengths.len(), max_length], device)
                .greater_elem(0.5),
            word_row_indices: create_index_tensor(word_row_indices, device),
            padded_to_packed: create_index_tensor(padded_to_packed, device),
            packed_to_padded: create_index_tensor(packed_to_padded, device),
        }
    }

    /// Drops the rows of the boundary tokens.
    pub fn select_words(&self, rows: Tensor<2>) -> Tensor<2> {
        rows.select(0, self.word_row_indices.clone())
    }

    pub fn pad(&self, rows: Tensor<2>) -> Tensor<3> {
        let ([sentences, max_length], width) = (self.is_padding.dims(), rows.dims()[1]);
        let padded = rows.select(0, self.padded_to_packed.clone());
        padded.reshape([sentences, max_length, width])
    }

    pub fn unpad(&self, padded: Tensor<3>) -> Tensor<2> {
        let padded: Tensor<2> = padded.flatten(0, 1);
        padded.select(0, self.packed_to_padded.clone())
    }
}
