//! Encodes words as the base model's subwords, and adds its special tokens.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};
use postedit_text::is_unspaced;

use super::checkpoint::EncoderFamily;
use super::hub::CheckpointFiles;
use super::tokenizer::{self, METASPACE, Tokenizer, UnigramTokenizer};

/// A longer word, such as a URL, is truncated in the middle.
pub const MAX_SUBWORDS_PER_WORD: usize = 24;
const MAX_WORD_BYTES: usize = 400;

/// The subwords of one word. There is always at least one.
pub type SubwordIds = Vec<u32>;

/// One input of the encoder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TokenSequence {
    pub ids: Vec<u32>,
    /// The token index of the second sentence, for models with segment embeddings.
    pub second_segment_start: Option<usize>,
    /// The token range of each word. Each CLS or separator counts as a word.
    pub word_ranges: Vec<Range<usize>>,
}

impl TokenSequence {
    fn push_word(&mut self, ids: &[u32]) {
        self.word_ranges
            .push(self.ids.len()..self.ids.len() + ids.len());
        self.ids.extend(ids);
    }
}

pub struct SubwordTokenizer {
    tokenizer: Box<dyn Tokenizer>,
    family: EncoderFamily,
    cls_id: u32,
    sep_id: u32,
    unknown_id: u32,
}

impl SubwordTokenizer {
    pub fn load(files: &CheckpointFiles<PathBuf>, family: EncoderFamily) -> Result<Self> {
        let format_error = || format!("cannot use {}", files.tokenizer.display());
        let tokenizer: Box<dyn Tokenizer> = match family {
            EncoderFamily::Bert => Box::new(
                tokenizer::load_library_tokenizer(&files.tokenizer).with_context(format_error)?,
            ),
            EncoderFamily::XlmRoberta => {
                Box::new(UnigramTokenizer::read(&files.tokenizer).with_context(format_error)?)
            }
        };
        let [cls_id, sep_id, unknown_id] = match family {
            EncoderFamily::Bert => ["[CLS]", "[SEP]", "[UNK]"],
            EncoderFamily::XlmRoberta => ["<s>", "</s>", "<unk>"],
        }
        .map(|token| {
            tokenizer
                .find_id(token)
                .with_context(|| format!("{}: it has no {token}", format_error()))
        });
        Ok(Self {
            cls_id: cls_id?,
            sep_id: sep_id?,
            unknown_id: unknown_id?,
            tokenizer,
            family,
        })
    }

    /// Each word is encoded alone, so that raw and tokenized text give the same subwords.
    pub fn encode_words<'a>(
        &self,
        words: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<SubwordIds>> {
        let encode_word = |word: &str| {
            let word = &word[..word.floor_char_boundary(MAX_WORD_BYTES)];
            let mut ids = self.tokenizer.encode_text(word)?;
            // A user's "</s>" is text, not a separator.
            ids.retain(|&id| id != self.cls_id && id != self.sep_id);
            if word.starts_with(|first: char| is_unspaced(first) || !first.is_alphanumeric()) {
                self.strip_leading_metaspace(&mut ids);
            }
            if ids.len() > MAX_SUBWORDS_PER_WORD {
                ids.drain(MAX_SUBWORDS_PER_WORD / 2..ids.len() - MAX_SUBWORDS_PER_WORD / 2);
            }
            // Invisible characters give no subword.
            Ok(if ids.is_empty() {
                vec![self.unknown_id]
            } else {
                ids
            })
        };
        words.map(encode_word).collect()
    }

    /// Chinese words and commas have no preceding space in the base model's pre-training data.
    /// Omitting the marker matches that data, and saves a token each time.
    fn strip_leading_metaspace(&self, ids: &mut SubwordIds) {
        let Some(first) = ids.first().and_then(|&id| self.tokenizer.find_subword(id)) else {
            return;
        };
        match first.strip_prefix(METASPACE) {
            Some("") => drop(ids.remove(0)),
            Some(bare) if bare.starts_with(is_unspaced) => {
                ids[0] = self.tokenizer.find_id(bare).unwrap_or(ids[0])
            }
            _ => {}
        }
    }

    pub fn cls_id(&self) -> u32 {
        self.cls_id
    }

    pub fn sep_id(&self) -> u32 {
        self.sep_id
    }

    pub fn mask_id(&self) -> Result<u32> {
        let token = match self.family {
            EncoderFamily::Bert => "[MASK]",
            EncoderFamily::XlmRoberta => "<mask>",
        };
        (self.tokenizer.find_id(token)).with_context(|| format!("the base model has no {token}"))
    }

    /// A subword's text, with a space in front if it starts a word that follows one.
    pub fn decode_token(&self, id: u32) -> String {
        let token = self.tokenizer.find_subword(id).unwrap_or_default();
        match self.family {
            EncoderFamily::Bert => token
                .strip_prefix("##")
                .map_or(format!(" {token}"), str::to_owned),
            EncoderFamily::XlmRoberta => token.replace(METASPACE, " "),
        }
    }

    /// The ids, ascending, of subwords whose characters all satisfy `is_allowed`, without special
    /// tokens.
    pub fn filter_ids(&self, is_allowed: impl Fn(char) -> bool) -> Vec<u32> {
        let is_special_token = |token: &str| {
            token.len() > 2 && token.starts_with(['<', '[']) && token.ends_with(['>', ']'])
        };
        let is_selected =
            |token: String| !is_special_token(&token) && token.chars().all(&is_allowed);
        let all = 0..self.tokenizer.vocabulary_size() as u32;
        all.filter(|&id| self.tokenizer.find_subword(id).is_some_and(is_selected))
            .collect()
    }

    /// `word_ranges` are: CLS, the words, SEP.
    pub fn build_single_sequence(&self, words: &[SubwordIds]) -> TokenSequence {
        let mut sequence = TokenSequence::default();
        sequence.push_word(&[self.cls_id]);
        words.iter().for_each(|word| sequence.push_word(word));
        sequence.push_word(&[self.sep_id]);
        sequence
    }

    /// `word_ranges` are: CLS, the source words, the separator, the target words, SEP.
    pub fn build_pair_sequence(
        &self,
        source: &[SubwordIds],
        target: &[SubwordIds],
    ) -> TokenSequence {
        let mut sequence = self.build_single_sequence(source);
        match self.family {
            EncoderFamily::Bert => sequence.second_segment_start = Some(sequence.ids.len()),
            EncoderFamily::XlmRoberta => {
                sequence.ids.push(self.sep_id);
                sequence.word_ranges[source.len() + 1].end += 1;
            }
        }
        target.iter().for_each(|word| sequence.push_word(word));
        sequence.push_word(&[self.sep_id]);
        sequence
    }
}
