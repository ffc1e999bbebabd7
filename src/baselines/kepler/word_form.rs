//! Orthographic features of a word, for systems without subwords.

use std::hash::Hasher;

use fnv::FnvHasher;

const PREFIX_LENGTH: usize = 4;
const SUFFIX_LENGTH: usize = 2;

/// Platform-independent hashes, since they index stored weights.
#[derive(Clone, Copy, Default)]
pub struct WordForm {
    pub form: u32,
    pub prefix: u32,
    pub suffix: u32,
    /// Such as `Aa-0` for `Win-32`.
    pub shape: u32,
}

impl WordForm {
    pub fn from_word(word: &str) -> Self {
        let classify = |character: char| match character {
            _ if character.is_uppercase() => 'A',
            _ if character.is_numeric() => '0',
            _ if character.is_alphabetic() => 'a',
            _ => character,
        };
        let mut shape: Vec<_> = word.chars().map(classify).map(u32::from).collect();
        shape.dedup();
        let lower: Vec<_> = word.to_lowercase().chars().map(u32::from).collect();
        Self {
            form: hash_values(&word.chars().map(u32::from).collect::<Vec<_>>()),
            prefix: hash_values(&lower[..lower.len().min(PREFIX_LENGTH)]),
            suffix: hash_values(&lower[lower.len().saturating_sub(SUFFIX_LENGTH)..]),
            shape: hash_values(&shape),
        }
    }
}

pub fn hash_values(values: &[u32]) -> u32 {
    let mut hasher = FnvHasher::default();
    for number in values {
        hasher.write(&number.to_le_bytes());
    }
    // FNV mixes its low bits poorly.
    (hasher.finish() ^ (hasher.finish() >> 32)) as u32
}
