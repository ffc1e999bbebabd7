//! The base model's tokenizer: text to subword ids, and back.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use tokenizers::pipeline::normalize_all;
use tokenizers::{EncodeOptions, Override};

/// SentencePiece's marker for the space before a word.
pub const METASPACE: &str = "▁";
/// SentencePiece's log-probability penalty for an unknown character, relative to the rarest
/// subword.
const UNKNOWN_PENALTY: f64 = 10.0;

pub trait Tokenizer: Send + Sync {
    fn encode_text(&self, text: &str) -> Result<Vec<u32>>;
    fn find_id(&self, subword: &str) -> Option<u32>;
    fn find_subword(&self, id: u32) -> Option<String>;
    fn vocabulary_size(&self) -> usize;
}

pub fn load_library_tokenizer(path: &Path) -> Result<tokenizers::Tokenizer> {
    tokenizers::from_file(path).map_err(|error| anyhow!(error))
}

impl Tokenizer for tokenizers::Tokenizer {
    fn encode_text(&self, text: &str) -> Result<Vec<u32>> {
        let mut options = EncodeOptions::no_specials().with_encode_special_tokens(true);
        (options.padding, options.truncation) = (Override::Off, Override::Off);
        let mut tokens = Vec::new();
        (self.encode_into(text, &options, &mut tokens)).map_err(|error| anyhow!(error))?;
        Ok(tokens.iter().map(|token| token.id()).collect())
    }

    fn find_id(&self, subword: &str) -> Option<u32> {
        self.token_to_id(subword)
    }

    fn find_subword(&self, id: u32) -> Option<String> {
        self.id_to_token(id)
    }

    fn vocabulary_size(&self) -> usize {
        self.get_vocab_size(true)
    }
}

/// XLM-R's tokenizer. The `tokenizers` crate would spend a second and 300 MB on a trie, so it only
/// normalizes, and Viterbi search over a hash map finds the same segmentation.
pub struct UnigramTokenizer {
    normalizer: tokenizers::Tokenizer,
    /// Each with its log-probability.
    subwords: Vec<(Arc<str>, f64)>,
    ids: HashMap<Arc<str>, u32>,
    max_subword_bytes: usize,
    unknown_id: u32,
    unknown_score: f64,
}

/// The best segmentation of a prefix of a word.
#[derive(Clone, Copy)]
struct LatticeNode {
    score: f64,
    last_id: u32,
    last_start: usize,
}

impl UnigramTokenizer {
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            normalizer: Value,
            model: Model,
        }
        #[derive(Deserialize)]
        struct Model {
            unk_id: u32,
            vocab: Vec<(Arc<str>, f64)>,
        }
        let File { normalizer, model } = serde_json::from_str(&fs::read_to_string(path)?)?;
        ensure!(!model.vocab.is_empty(), "model.vocab is empty");
        let normalizer_only = json!({
            "version": "1.0", "added_tokens": [], "normalizer": normalizer,
            "model": {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0.0]]},
        });
        let (texts, scores) = (
            model.vocab.iter().map(|entry| &entry.0),
            model.vocab.iter().map(|entry| entry.1),
        );
        Ok(Self {
            normalizer: tokenizers::from_str(&normalizer_only.to_string())
                .map_err(|error| anyhow!(error))?,
            max_subword_bytes: texts.clone().map(|text| text.len()).fold(4, usize::max),
            ids: texts.cloned().zip(0..model.vocab.len() as u32).collect(),
            unknown_id: model.unk_id,
            unknown_score: scores.fold(0.0, f64::min) - UNKNOWN_PENALTY,
            subwords: model.vocab,
        })
    }

    fn run_viterbi(&self, word: &str) -> Vec<u32> {
        let mut lattice = vec![
            LatticeNode {
                score: f64::NEG_INFINITY,
                last_id: 0,
                last_start: 0
            };
            word.len() + 1
        ];
        lattice[0].score = 0.0;
        for (start, first) in word.char_indices() {
            let first_end = start + first.len_utf8();
            for end in first_end..=word.len().min(start + self.max_subword_bytes) {
                let (last_id, score) =
                    match word.get(start..end).and_then(|text| self.find_id(text)) {
                        Some(id) => (id, self.subwords[id as usize].1),
                        None if end == first_end => (self.unknown_id, self.unknown_score),
                        None => continue,
                    };
                let score = lattice[start].score + score;
                if score > lattice[end].score {
                    lattice[end] = LatticeNode {
                        score,
                        last_id,
                        last_start: start,
                    };
                }
            }
        }
        let (mut ids, mut end) = (Vec::new(), word.len());
        while end > 0 {
            ids.push(lattice[end].last_id);
            end = lattice[end].last_start;
        }
        ids.reverse();
        ids.dedup_by(|a, b| a == b && *a == self.unknown_id);
        ids
    }
}

impl Tokenizer for UnigramTokenizer {
    fn encode_text(&self, text: &str) -> Result<Vec<u32>> {
        let text = normalize_all(self.normalizer.get_normalizers(), text)
            .map_err(|error| anyhow!(error))?;
        let split = |word: &str| {
            self.run_viterbi(&[METASPACE, word.strip_prefix(METASPACE).unwrap_or(word)].concat())
        };
        Ok(text.split_whitespace().flat_map(split).collect())
    }

    fn find_id(&self, subword: &str) -> Option<u32> {
        self.ids.get(subword).copied()
    }

    fn find_subword(&self, id: u32) -> Option<String> {
        Some(self.subwords.get(id as usize)?.0.to_string())
    }

    fn vocabulary_size(&self) -> usize {
        self.subwords.len()
    }
}
