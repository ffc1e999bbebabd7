//! Replaces a word with an antonym or co-hyponym: `rose` with `fell`, `Tuesday` with `Friday`.
//!
//! Such words have nearly equal embeddings, so random substitutions do not train the encoder to
//! distinguish them. The English side is modified, so that one list serves every pair with English.

use std::collections::HashMap;
use std::sync::LazyLock;

use postedit_qe::Operation;
use rand::Rng;
use rand::seq::IndexedRandom;

use super::ErrorInjector;
use super::draft::{ExampleDraft, capitalize};

/// Maps each word to the other members of its contrast sets.
static CONTRASTS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut contrasts: HashMap<&str, Vec<&str>> = HashMap::new();
    for set in include_str!("contrasts.txt")
        .lines()
        .filter(|sentence_draft| !sentence_draft.starts_with('#'))
    {
        for word in set.split(' ') {
            contrasts
                .entry(word)
                .or_default()
                .extend(set.split(' ').filter(|other| *other != word));
        }
    }
    contrasts
});

impl ErrorInjector {
    pub(super) fn inject_contrast(
        &self,
        draft: &mut ExampleDraft,
        rng: &mut impl Rng,
    ) -> Option<Operation> {
        let reference = draft.reference;
        let (statistics, sentence, sentence_draft, aligned_words): (_, _, _, Vec<usize>) =
            if self.languages.source.code() == "en" {
                (
                    &self.source_statistics,
                    &reference.pair.source,
                    &mut draft.source,
                    reference.link_indices().map(|link| link.0).collect(),
                )
            } else if self.languages.target.code() == "en" {
                (
                    &self.target_statistics,
                    &reference.pair.target,
                    &mut draft.target,
                    reference.link_indices().map(|link| link.1).collect(),
                )
            } else {
                return None;
            };
        let find_contrasts = |word: usize| {
            Some((
                word,
                CONTRASTS.get(sentence.word(word).to_lowercase().as_str())?,
            ))
        };
        let candidates: Vec<_> = aligned_words
            .into_iter()
            .filter_map(find_contrasts)
            .collect();
        // Weight by squared length: short words are frequent and would dominate the examples.
        let &(word, others) = candidates
            .choose_weighted(rng, |(word, _)| sentence.word(*word).len().pow(2))
            .ok()?;
        // Weight by corpus frequency: a word seen only as an injected error would be learned as BAD
        // in any context.
        let frequency = |word: &&str| {
            0.2 + (statistics.count(word) + statistics.count(&capitalize(word))) as f32
        };
        let other = *others
            .choose_weighted(rng, |word| frequency(word).sqrt())
            .ok()?;
        let is_capitalized = sentence.word(word).starts_with(char::is_uppercase);
        sentence_draft.replace_with_error(
            word,
            &if is_capitalized {
                capitalize(other)
            } else {
                other.to_owned()
            },
        );
        if let Some(before) = word
            .checked_sub(1)
            .filter(|&before| matches!(sentence.word(before), "a" | "an"))
        {
            sentence_draft.set_word(
                before,
                if other.starts_with(['a', 'e', 'i', 'o', 'u']) {
                    "an"
                } else {
                    "a"
                },
            );
        }
        Some(Operation::Rep)
    }
}
