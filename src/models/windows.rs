//! Splits a pair that exceeds the encoder's maximum sequence length into overlapping windows, and
//! merges their scores. A short pair is one window.

use std::ops::Range;

use anyhow::{Result, bail};
use postedit_qe::{BySensitivity, ErrorProbabilities, GapLink, Link, Scores, SkipReason};
use postedit_text::{Gap, SentencePair, SourceWord, TargetWord};

use super::batching::map_in_batches;
use super::encoder::Encoder;
use super::subword_tokenizer::{
    MAX_SUBWORDS_PER_WORD, SubwordIds, SubwordTokenizer, TokenSequence,
};
use super::surface_features::{PairFeatures, WordFeatures};

/// The maximum number of special tokens in a pair sequence.
const SPECIAL_TOKEN_COUNT: usize = 4;

/// One encoder input: a whole sentence pair, or a part of one.
#[derive(Clone, Debug)]
pub struct Window {
    pub sequence: TokenSequence,
    pub source: Vec<WordFeatures>,
    pub target: Vec<WordFeatures>,
    source_range: WindowRange,
    target_range: WindowRange,
}

impl Window {
    /// The indices of the source words in `sequence.word_ranges`.
    pub fn source_word_indices(&self) -> Range<usize> {
        1..1 + self.source.len()
    }

    pub fn target_word_indices(&self) -> Range<usize> {
        self.source.len() + 2..self.sequence.word_ranges.len() - 1
    }

    /// The source's and the target's subword ids, for models that use another input format.
    pub fn word_tokens(&self) -> [Vec<SubwordIds>; 2] {
        let TokenSequence {
            ids,
            word_ranges: units,
            ..
        } = &self.sequence;
        [self.source_word_indices(), self.target_word_indices()].map(|side| {
            units[side]
                .iter()
                .map(|unit| ids[unit.clone()].to_vec())
                .collect::<Vec<_>>()
        })
    }
}

/// The word ranges of a window in one sentence.
#[derive(Clone, Debug, PartialEq)]
struct WindowRange {
    visible: Range<usize>,
    /// The central words, whose scores are taken from this window.
    owned: Range<usize>,
}

/// Scores each pair by merging the results of `score_batch` for its windows.
pub fn score_pairs(
    pairs: &[SentencePair],
    tokenizer: &SubwordTokenizer,
    encoder: &Encoder,
    score_batch: impl Fn(&[&Window]) -> Result<Vec<Scores>> + Sync,
) -> Result<Vec<Scores>> {
    let (mut windows, mut parts) = (Vec::new(), Vec::new());
    for pair in pairs {
        if let Some(reason) = SkipReason::from_pair(pair) {
            bail!("the model was given a segment that it cannot assess: {reason}");
        }
        let start = windows.len();
        windows.extend(split_pair(
            pair,
            tokenizer,
            encoder.encoder_config().max_sequence_length(),
        )?);
        parts.push(start..windows.len());
    }
    let length = |window: &Window| window.sequence.ids.len();
    let scores = map_in_batches(&windows, length, encoder.compute(), score_batch)?;
    let merged = |part: Range<usize>| merge_scores(&windows[part.clone()], &scores[part]);
    Ok(parts.into_iter().map(merged).collect())
}

/// Both sentences must have words.
pub fn split_pair(
    pair: &SentencePair,
    tokenizer: &SubwordTokenizer,
    window_tokens: usize,
) -> Result<Vec<Window>> {
    split_pair_with_margin(pair, tokenizer, window_tokens, |_| MAX_SUBWORDS_PER_WORD)
}

/// For small windows: the margin is the pair's longest word, not `MAX_SUBWORDS_PER_WORD`.
pub fn split_pair_with_min_margin(
    pair: &SentencePair,
    tokenizer: &SubwordTokenizer,
    window_tokens: usize,
) -> Result<Vec<Window>> {
    split_pair_with_margin(pair, tokenizer, window_tokens, |longest| longest)
}

/// `margin` maps the longest word's token count to the tokens to reserve at each edge.
fn split_pair_with_margin(
    pair: &SentencePair,
    tokenizer: &SubwordTokenizer,
    window_tokens: usize,
    margin: fn(usize) -> usize,
) -> Result<Vec<Window>> {
    let (source, target) = (
        tokenizer.encode_words(pair.source.words())?,
        tokenizer.encode_words(pair.target.words())?,
    );
    let features = PairFeatures::new(pair);
    let tokens: usize = source.iter().chain(&target).map(Vec::len).sum();
    let capacity = window_tokens - SPECIAL_TOKEN_COUNT;
    // A window spans two strides, and each of its four edges may extend by one word.
    let stride_count = if tokens <= capacity {
        2
    } else {
        let longest = source.iter().chain(&target).map(Vec::len).max();
        (2 * tokens).div_ceil(capacity - 4 * margin(longest.unwrap_or(0)))
    };
    let window = |(source_range, target_range): (WindowRange, WindowRange)| Window {
        sequence: tokenizer.build_pair_sequence(
            &source[source_range.visible.clone()],
            &target[target_range.visible.clone()],
        ),
        source: features.source[source_range.visible.clone()].to_vec(),
        target: features.target[target_range.visible.clone()].to_vec(),
        source_range,
        target_range,
    };
    Ok(compute_window_ranges(&source, stride_count)
        .into_iter()
        .zip(compute_window_ranges(&target, stride_count))
        .map(window)
        .collect())
}

/// Both sentences advance by the same fraction of their tokens, so a window holds corresponding
/// parts.
fn compute_window_ranges(words: &[SubwordIds], stride_count: usize) -> Vec<WindowRange> {
    let (mut starts, mut tokens) = (Vec::new(), 0);
    for word in words {
        starts.push(tokens);
        tokens += word.len();
    }
    let words_before = |half_strides: usize| {
        starts.partition_point(|&start| start * 2 * stride_count < tokens * half_strides)
    };
    let last = stride_count - 2;
    let range = |window: usize| {
        let end = words_before(2 * window + 4);
        let owned_start = if window == 0 {
            0
        } else {
            words_before(2 * window + 1)
        };
        let owned_end = if window == last {
            words.len()
        } else {
            words_before(2 * window + 3)
        };
        WindowRange {
            visible: words_before(2 * window).min(end - 1)..end,
            owned: owned_start..owned_end,
        }
    };
    (0..=last).map(range).collect()
}

/// The scores of the whole pair, from those of its windows.
pub fn merge_scores(windows: &[Window], scores: &[Scores]) -> Scores {
    let merge_sides = |part: fn(&Scores) -> Option<&ErrorProbabilities>| {
        let mut merged = ErrorProbabilities::default();
        for (index, (window, scores)) in windows.iter().zip(scores).enumerate() {
            let (probabilities, owned) =
                (part(scores)?, window.target_range.relative_owned_range());
            merged
                .source
                .extend(&probabilities.source[window.source_range.relative_owned_range()]);
            merged.target.extend(&probabilities.target[owned.clone()]);
            merged.gaps.extend(
                &probabilities.gaps
                    [owned.start..owned.end + usize::from(index + 1 == windows.len())],
            );
        }
        Some(merged)
    };
    let probabilities = BySensitivity {
        focused: merge_sides(|scores| Some(&scores.error_probabilities.focused))
            .unwrap_or_default(),
        thorough: merge_sides(|scores| Some(&scores.error_probabilities.thorough))
            .unwrap_or_default(),
    };
    let deletion = windows.iter().zip(scores).map(|(window, scores)| {
        Some(&scores.deletion_probabilities.as_ref()?[window.target_range.relative_owned_range()])
    });
    let mut merged = Scores {
        error_probabilities: probabilities,
        major_probabilities: merge_sides(|scores| scores.major_probabilities.as_ref()),
        deletion_probabilities: deletion
            .collect::<Option<Vec<_>>>()
            .map(|parts| parts.concat()),
        lacks_links: scores.iter().any(|scores| scores.lacks_links),
        ..Scores::default()
    };
    for (window, scores) in windows.iter().zip(scores) {
        let (source, target) = (&window.source_range, &window.target_range);
        let owned = |word: SourceWord| {
            Some(source.visible.start + word.0).filter(|word| source.owned.contains(word))
        };
        merged.links.extend(scores.links.iter().filter_map(|link| {
            let target = TargetWord(target.visible.start + link.target.0);
            Some(Link {
                source: SourceWord(owned(link.source)?),
                target,
                p: link.p,
            })
        }));
        merged
            .gap_links
            .extend(scores.gap_links.iter().filter_map(|link| {
                let gap = Gap(target.visible.start + link.gap.0);
                Some(GapLink {
                    source: SourceWord(owned(link.source)?),
                    gap,
                    p: link.p,
                })
            }));
        merged.hter += scores.hter * target.owned.len() as f32
            / merged.error_probabilities.focused.target.len() as f32;
    }
    merged
}

impl WindowRange {
    fn relative_owned_range(&self) -> Range<usize> {
        self.owned.start - self.visible.start..self.owned.end - self.visible.start
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_word_is_owned_by_exactly_one_window_that_contains_it(
            lengths in prop::collection::vec(1..=MAX_SUBWORDS_PER_WORD, 1..80),
            stride_count in 2..40usize,
        ) {
            let words: Vec<SubwordIds> = lengths.iter().map(|&length| vec![0; length]).collect();
            let window_tokens = (2 * lengths.iter().sum::<usize>()).div_ceil(stride_count);
            let mut owned = Vec::new();
            for range in compute_window_ranges(&words, stride_count) {
                prop_assert!(!range.visible.is_empty());
                prop_assert!(range.visible.start <= range.owned.start && range.owned.end <= range.visible.end);
                prop_assert!(lengths[range.visible].iter().sum::<usize>() <= window_tokens + 2 * MAX_SUBWORDS_PER_WORD);
                owned.extend(range.owned);
            }
            prop_assert_eq!(owned, (0..words.len()).collect::<Vec<_>>());
        }
    }
}
