//! Feature templates of the linear model. Word shapes and affixes replace the paper's
//! part-of-speech and dependency features.

use postedit_qe::{ErrorProbabilities, Sides, logit};
use postedit_text::{Sentence, SentencePair};

use super::chain::HashedFeatures;
use crate::kepler::lexicon::{Lexicon, WordMatch};
use crate::kepler::word_form::{WordForm, hash_values};

/// Bin width, in log-odds, of the thermometer encoding of a member's probability.
const LOGIT_BIN_WIDTH: f32 = 0.25;
const MAX_LOGIT_BINS: i32 = 20;

/// One side of a pair.
struct AlignedSentence {
    words: Vec<WordForm>,
    best_matches: Vec<Option<WordMatch>>,
}

impl AlignedSentence {
    fn new(sentence: &Sentence, best_matches: Vec<Option<WordMatch>>) -> Self {
        let words = sentence.words().map(WordForm::from_word).collect();
        Self {
            words,
            best_matches,
        }
    }

    /// Returns the default (padding) word if `position` is `None` or `position + offset` is out of
    /// range.
    fn get_word(&self, position: Option<usize>, offset: isize) -> WordForm {
        let word =
            position.and_then(|position| self.words.get(position.checked_add_signed(offset)?));
        word.copied().unwrap_or_default()
    }

    fn get_aligned_index(&self, position: usize, offset: isize) -> Option<usize> {
        Some(
            (*self
                .best_matches
                .get(position.checked_add_signed(offset)?)?)?
            .word,
        )
    }

    fn count_occurrences(&self, form: u32) -> u32 {
        self.words
            .iter()
            .filter(|word| word.form == form)
            .count()
            .min(3) as u32
    }
}

/// `member_probabilities` holds the stacked systems' predictions for `pair`.
pub fn extract_features(
    pair: &SentencePair,
    lexicon: &Lexicon,
    member_probabilities: &[&ErrorProbabilities],
) -> Sides<HashedFeatures> {
    let best_matches = lexicon.find_best_matches(pair);
    let source = AlignedSentence::new(&pair.source, best_matches.source_matches);
    let target = AlignedSentence::new(&pair.target, best_matches.target_matches);
    let extract_sequence =
        |side: u32, count: usize, extract_base: &dyn Fn(usize) -> HashedFeatures| {
            let add_member_features = |position: usize| {
                let mut features = extract_base(position);
                for (system, probabilities) in (0..).zip(member_probabilities) {
                    let level = (logit(probabilities.as_slices()[side as usize][position])
                        / LOGIT_BIN_WIDTH) as i32;
                    let level = level.clamp(-MAX_LOGIT_BINS, MAX_LOGIT_BINS);
                    let active_bins = level.min(0)..level.max(0);
                    (features.unigram).extend(
                        active_bins.map(|step| hash_values(&[u32::MAX, side, system, step as u32])),
                    );
                }
                features
            };
            (0..count).map(add_member_features).collect()
        };
    let words = target.words.len();
    Sides {
        source: extract_sequence(0, source.words.len(), &|index| {
            extract_word_features(0, &source, &target, index)
        }),
        target: extract_sequence(1, words, &|index| {
            extract_word_features(1, &target, &source, index)
        }),
        gaps: extract_sequence(2, words + 1, &|index| {
            extract_gap_features(2, &target, &source, index)
        }),
    }
}

/// Hashes each template's values together with `side` and the template's index.
fn hash_templates(side: u32, unigram: &[&[u32]], bigram: &[&[u32]]) -> HashedFeatures {
    let hashed =
        |(values, template): (&&[u32], u32)| hash_values(&[side, template, hash_values(values)]);
    HashedFeatures {
        unigram: unigram.iter().zip(0..).map(hashed).collect(),
        bigram: bigram.iter().zip(1000..).map(hashed).collect(),
    }
}

fn extract_word_features(
    side: u32,
    own: &AlignedSentence,
    other: &AlignedSentence,
    position: usize,
) -> HashedFeatures {
    let [far_left, left, word, right, far_right] =
        [-2, -1, 0, 1, 2].map(|offset| own.get_word(Some(position), offset));
    let linked = own.get_aligned_index(position, 0);
    let [before, aligned, after] = [-1, 0, 1].map(|offset| other.get_word(linked, offset));
    let [left_aligned, right_aligned] =
        [-1, 1].map(|offset| other.get_word(own.get_aligned_index(position, offset), 0));
    let score_bin =
        own.best_matches[position].map_or(0, |link| 1 + (-1.5 * link.score.ln()) as u32);
    let is_mutual =
        u32::from(linked.is_some_and(|word| other.get_aligned_index(word, 0) == Some(position)));
    let jump = (linked.zip(own.get_aligned_index(position, -1))).map_or(9, |(here, last)| {
        (here as i32 - last as i32).clamp(-3, 3) as u32
    });
    let (here, there) = (
        own.count_occurrences(word.form),
        other.count_occurrences(word.form),
    );
    let (length, others) = (own.words.len(), other.words.len());
    let ratio = (8 * length / others).min(16) as u32;
    let unigram: &[&[u32]] = &[
        &[],
        &[word.form],
        &[left.form],
        &[right.form],
        &[far_left.form],
        &[far_right.form],
        &[aligned.form],
        &[before.form],
        &[after.form],
        &[word.prefix],
        &[word.suffix],
        &[word.form, left.form],
        &[word.form, right.form],
        &[word.form, left.form, right.form],
        &[word.form, left.form, far_left.form],
        &[word.form, right.form, far_right.form],
        &[word.form, aligned.form],
        &[word.form, aligned.form, before.form],
        &[word.form, aligned.form, after.form],
        &[word.form, before.form],
        &[word.form, after.form],
        &[word.form, left_aligned.form],
        &[word.form, right_aligned.form],
        &[aligned.form, before.form],
        &[aligned.form, after.form],
        &[word.prefix, aligned.prefix],
        &[word.suffix, aligned.suffix],
        &[word.suffix, left.suffix],
        &[word.suffix, right.suffix],
        &[word.form, left.shape, right.shape],
        &[word.shape, aligned.shape],
        &[word.shape, left.shape, right.shape],
        &[word.shape, aligned.shape, before.shape, after.shape],
        &[word.shape, score_bin, is_mutual],
        &[word.form, score_bin, is_mutual],
        &[word.shape, jump],
        &[word.form, jump],
        &[word.shape, here, there],
        &[word.form, here, there],
        &[(5 * position / length) as u32, (length / 4).min(10) as u32],
        &[ratio],
    ];
    let bigram: &[&[u32]] = &[
        &[],
        &[word.form],
        &[left.form],
        &[word.shape, left.shape],
        &[word.form, left.form],
        &[jump],
    ];
    hash_templates(side, unigram, bigram)
}

fn extract_gap_features(
    side: u32,
    target: &AlignedSentence,
    source: &AlignedSentence,
    gap: usize,
) -> HashedFeatures {
    let [far_left, left, right, far_right] =
        [-2, -1, 0, 1].map(|offset| target.get_word(Some(gap), offset));
    let (left_link, right_link) = (
        target.get_aligned_index(gap, -1),
        target.get_aligned_index(gap, 0),
    );
    // The source words adjacent to the neighbors' links, and whether they are aligned elsewhere.
    let beside = [(left_link, 1), (right_link, -1)].map(|(link, offset)| {
        let back = link.and_then(|word| source.get_aligned_index(word, offset));
        let round_trip_index = back.and_then(|word| target.get_aligned_index(word, 0));
        let is_translated = round_trip_index.is_some()
            && round_trip_index == link.and_then(|word| word.checked_add_signed(offset));
        (source.get_word(link, offset), u32::from(is_translated))
    });
    let [(next, has_next), (last, has_last)] = beside;
    let jump = (right_link.zip(left_link)).map_or(9, |(right, left)| {
        (right as i32 - left as i32).clamp(-3, 3) as u32
    });
    let unigram: &[&[u32]] = &[
        &[],
        &[left.form],
        &[right.form],
        &[left.form, right.form],
        &[far_left.form, left.form],
        &[right.form, far_right.form],
        &[far_left.form, left.form, right.form],
        &[left.form, right.form, far_right.form],
        &[left.suffix, right.suffix],
        &[left.form, right.shape],
        &[left.shape, right.form],
        &[left.shape, right.shape, jump],
        &[next.form, has_next],
        &[last.form, has_last],
        &[left.form, next.form],
        &[right.form, last.form],
        &[next.shape, has_next, last.shape, has_last],
    ];
    hash_templates(side, unigram, &[&[]])
}
