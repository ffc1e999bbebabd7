//! Hand-made word features that subword tokenization hides from the encoder.
//!
//! XLM-R's tokenizer normalizes `，` to `,`, and an encoder barely distinguishes 1,384 from 1,348.

use std::collections::HashMap;

use postedit_text::{Sentence, SentencePair};
use unicode_normalization::UnicodeNormalization;

pub const SURFACE_FEATURE_COUNT: usize = 10;

/// Binary features: each is 0 or 1.
pub type SurfaceFeatures = [f32; SURFACE_FEATURE_COUNT];

/// The surface features and the normalized form of one word.
#[derive(Clone, Debug, PartialEq)]
pub struct WordFeatures {
    pub features: SurfaceFeatures,
    /// Equal for words that match after NFKC and lowercasing, and for numbers with the same digits.
    pub form_id: usize,
}

pub struct PairFeatures {
    pub source: Vec<WordFeatures>,
    pub target: Vec<WordFeatures>,
}

impl PairFeatures {
    pub fn new(pair: &SentencePair) -> Self {
        let mut form_ids = HashMap::new();
        let [source, target] = [&pair.source, &pair.target].map(|sentence| -> Vec<usize> {
            let intern = |word| {
                let next = form_ids.len();
                *form_ids.entry(normalize_form(word)).or_insert(next)
            };
            sentence.words().map(intern).collect()
        });
        let [source_counts, target_counts] = [&source, &target].map(|forms| {
            let mut counts = vec![0; form_ids.len()];
            forms.iter().for_each(|&form| counts[form] += 1);
            counts
        });
        Self {
            source: extract_features(&pair.source, &source, &source_counts, &target_counts, false),
            target: extract_features(&pair.target, &target, &target_counts, &source_counts, true),
        }
    }
}

fn normalize_form(word: &str) -> String {
    let folded: String = word.nfkc().flat_map(char::to_lowercase).collect();
    let digits: String = folded.chars().filter(char::is_ascii_digit).collect();
    if digits.is_empty() { folded } else { digits }
}

fn extract_features(
    sentence: &Sentence,
    forms: &[usize],
    own_counts: &[usize],
    other_counts: &[usize],
    is_target: bool,
) -> Vec<WordFeatures> {
    let extract_word = |(index, word): (usize, &str)| {
        let form = forms[index];
        let is_number = word.chars().any(char::is_numeric);
        let is_alphabetic = !is_number && word.chars().any(char::is_alphabetic);
        let is_punctuation = !is_number && !is_alphabetic;
        let features = [
            is_target,
            is_punctuation && word.is_ascii(),
            is_punctuation && !word.is_ascii(),
            is_number && other_counts[form] > 0,
            is_number && other_counts[form] == 0,
            is_alphabetic && other_counts[form] > 0,
            is_punctuation && other_counts[form] > 0,
            other_counts[form] > 0 && own_counts[form] > other_counts[form],
            is_alphabetic && own_counts[form] > 1,
            forms[index.saturating_sub(3)..index].contains(&form),
        ];
        WordFeatures {
            features: features.map(f32::from),
            form_id: form,
        }
    };
    sentence.words().enumerate().map(extract_word).collect()
}

#[cfg(test)]
mod tests {
    use postedit_text::Tokenization;

    use super::*;

    #[test]
    fn numbers_match_by_digits_and_fullwidth_comma_differs_from_ascii() {
        let features = PairFeatures::new(&SentencePair::new(
            "1,384 ,",
            "1.384 1.348 , ，",
            Tokenization::Whitespace,
        ));
        let (source, target) = (&features.source, &features.target);
        assert_eq!(source[0].form_id, target[0].form_id);
        assert_ne!(target[0].features, target[1].features);
        assert_ne!(target[2].features, target[3].features);
    }
}
