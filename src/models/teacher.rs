//! Word alignment from a multilingual encoder without fine-tuning, for deriving training labels.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use burn::prelude::*;
use burn::tensor::activation::softmax;
use postedit_qe::{Aligner, Link};
use postedit_text::{Sentence, SentencePair, SourceWord, TargetWord};

use super::backend::ComputeContext;
use super::batching::{map_in_batches, to_vec};
use super::encoder::{AdapterMode, Encoder};
use super::hub::CheckpointFiles;
use super::subword_tokenizer::{SubwordTokenizer, TokenSequence};

/// Two subwords are linked if both the row and the column softmax exceed this.
const LINK_THRESHOLD: f32 = 0.1;

pub struct TeacherAligner {
    tokenizer: SubwordTokenizer,
    encoder: Encoder,
}

impl TeacherAligner {
    pub fn load(
        base: &CheckpointFiles<PathBuf>,
        layer: usize,
        compute: &ComputeContext,
    ) -> Result<Self> {
        let encoder = Encoder::load(base, layer, AdapterMode::Merged(&[]), compute)?;
        let tokenizer = SubwordTokenizer::load(base, encoder.encoder_config().family)?;
        Ok(Self { tokenizer, encoder })
    }

    fn build_sequence(&self, sentence: &Sentence) -> Result<TokenSequence> {
        let sequence = self
            .tokenizer
            .build_single_sequence(&self.tokenizer.encode_words(sentence.words())?);
        let max_length = self.encoder.encoder_config().max_sequence_length();
        ensure!(
            !sentence.is_empty() && sequence.ids.len() <= max_length,
            "the teacher needs a non-empty sentence of at most {max_length} tokens, but got {}",
            sequence.ids.len()
        );
        Ok(sequence)
    }

    /// The subword vectors of each sequence, without CLS and SEP.
    fn encode(&self, sequences: &[&TokenSequence]) -> Result<Vec<Tensor<2>>> {
        let lengths = sequences
            .iter()
            .map(|sequence| sequence.ids.len())
            .collect();
        let parts = self
            .encoder
            .forward(sequences)?
            .split_with_sizes(lengths, 0);
        Ok(parts
            .into_iter()
            .map(|part| part.slice(s![1..-1, ..]))
            .collect())
    }
}

impl Aligner for TeacherAligner {
    fn align(&mut self, pairs: &[SentencePair]) -> Result<Vec<Vec<Link>>> {
        // Each sentence is encoded separately, so a repeated source is encoded once.
        let mut sentences: Vec<&Sentence> = pairs
            .iter()
            .flat_map(|pair| [&pair.source, &pair.target])
            .collect();
        let order =
            |a: &&Sentence, b: &&Sentence| (a.text(), a.spans()).cmp(&(b.text(), b.spans()));
        sentences.sort_by(order);
        sentences.dedup();
        let sequences = sentences
            .iter()
            .map(|sentence| self.build_sequence(sentence))
            .collect::<Result<Vec<_>>>()?;
        let vectors = map_in_batches(
            &sequences,
            |sequence| sequence.ids.len(),
            self.encoder.compute(),
            |batch| self.encode(batch),
        )?;
        let links = |pair: &SentencePair| {
            let [source, target] = [&pair.source, &pair.target]
                .map(|sentence| sentences.partition_point(|other| order(other, &sentence).is_lt()));
            let similarity = vectors[source]
                .clone()
                .matmul(vectors[target].clone().transpose());
            let agreement = softmax(similarity.clone(), 0).min_pair(softmax(similarity, 1));
            extract_word_links(&to_vec(agreement), &sequences[source], &sequences[target])
        };
        Ok(pairs.iter().map(links).collect())
    }
}

/// Two words are linked when any of their subwords are.
fn extract_word_links(
    agreement: &[f32],
    source: &TokenSequence,
    target: &TokenSequence,
) -> Vec<Link> {
    let width = target.ids.len() - 2;
    let mut links = Vec::new();
    for (row, rows) in source.word_ranges[1..source.word_ranges.len() - 1]
        .iter()
        .enumerate()
    {
        for (column, columns) in target.word_ranges[1..target.word_ranges.len() - 1]
            .iter()
            .enumerate()
        {
            if rows.clone().any(|i| {
                columns
                    .clone()
                    .any(|j| agreement[(i - 1) * width + j - 1] > LINK_THRESHOLD)
            }) {
                links.push(Link {
                    source: SourceWord(row),
                    target: TargetWord(column),
                    p: 1.0,
                });
            }
        }
    }
    links
}
