//! Wei et al.'s pseudo data for gap links: words dropped from a post-edit at random.

use rand::prelude::*;

use super::AlignedReference;
use super::draft::ExampleDraft;
use crate::Example;

/// The number of dropped runs is `1 + word_count / WORDS_PER_RUN`.
const WORDS_PER_RUN: usize = 14;
const RUN_LENGTHS: [usize; 6] = [1, 1, 1, 2, 2, 3];

impl AlignedReference {
    /// Drops random runs of target words and links their source words to the resulting gaps.
    /// Returns `None` if no word is left.
    pub fn with_words_dropped(&self, rng: &mut impl Rng) -> Option<Example> {
        let (mut draft, word_count) = (ExampleDraft::new(self), self.pair.target.len());
        for _ in 0..=word_count / WORDS_PER_RUN {
            let length = *RUN_LENGTHS.choose(rng)?;
            let start = rng.random_range(0..=word_count.checked_sub(length)?);
            draft.target.drop_words(start..start + length);
        }
        draft.build_example()
    }
}

#[cfg(test)]
mod tests {
    use postedit_text::{SentencePair, Tokenization};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::Alignment;

    #[test]
    fn source_of_dropped_word_is_linked_to_its_gap() {
        let reference = AlignedReference {
            pair: SentencePair::new("a b c d e", "a b c d e", Tokenization::Whitespace),
            links: Alignment::from_indices((0..5).map(|word| (word, word)), []).links,
        };
        let (mut rng, mut hit_boundaries) = (ChaCha8Rng::seed_from_u64(1), [false; 2]);
        for _ in 0..40 {
            let example = reference.with_words_dropped(&mut rng).unwrap();
            let mut words: Vec<_> = example.pair.target.words().collect();
            for link in example.alignment.unwrap().gap_links.iter().rev() {
                hit_boundaries[0] |= link.gap.0 == 0;
                hit_boundaries[1] |= link.gap.0 == example.pair.target.len();
                words.insert(link.gap.0, example.pair.source.word(link.source.0));
            }
            assert!(example.pair.target.len() < 5);
            assert_eq!(words.join(" "), "a b c d e");
        }
        assert_eq!(hit_boundaries, [true; 2]);
    }
}
