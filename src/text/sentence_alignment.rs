//! Splits a segment into pairs of sentences that translate each other.
//!
//! The model is Gale and Church's, with shared names and numbers as further evidence. A wrong split
//! would hide a translation from the tagger, so the segment is split only where the posterior
//! probability, from the forward-backward algorithm, is high.

use std::collections::HashMap;
use std::iter;
use std::ops::Range;

use unicode_script::{Script, UnicodeScript};

use super::sentence_boundaries::find_sentence_boundaries;
use super::{Sentence, SentencePair};

const MIN_SPLIT_POSTERIOR: f64 = 0.85;
/// The maximum sentence count on each side of one bead (a group of aligned sentences).
const MAX_BEAD_SIZE: usize = 4;
/// The maximum distance of a lattice node from the diagonal, in sentences.
const BAND_WIDTH: usize = 12;

/// The prior probability that a bead ends at a boundary, and at an ambiguous one.
const BEAD_END_PRIOR: f64 = 0.96;
const AMBIGUOUS_BEAD_END_PRIOR: f64 = 0.3;
/// The prior probability of a sentence without a translation.
const UNPAIRED_PRIOR: f64 = 0.02;
/// The log-likelihood cost of separating the two occurrences of an anchor.
const SEPARATED_ANCHOR_COST: f64 = 2.5;

/// `ln(target length / source length)` depends on the languages, so it is marginalized over these
/// `(value, prior probability)` pairs.
const LOG_LENGTH_RATIOS: [(f64, f64); 5] = [
    (-0.4, 0.03),
    (-0.2, 0.17),
    (0.0, 0.4),
    (0.2, 0.35),
    (0.4, 0.05),
];
/// The Laplace scale of the log length ratio of two unrelated sentences.
const UNRELATED_SCALE: f64 = 0.6;

/// The word ranges of one or more source sentences and of their translation. Neither is empty,
/// unless that side of the segment is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AlignedSentences {
    pub source: Range<usize>,
    pub target: Range<usize>,
}

/// Partitions the words of `pair`. A sentence without a translation joins a neighbor.
pub fn align_sentences(pair: &SentencePair) -> Vec<AlignedSentences> {
    let (source, target) = (Side::new(&pair.source), Side::new(&pair.target));
    let end = (pair.source.len(), pair.target.len());
    let mut splits = vec![(0, 0)];
    if source.sentence_count() > 1 && target.sentence_count() > 1 {
        let lattice = Lattice::new(&source, &target, &find_anchors(pair));
        for (&(row, column), posterior) in lattice.nodes.iter().zip(lattice.compute_posteriors()) {
            let split = (source.word_indices[row], target.word_indices[column]);
            let previous = splits[splits.len() - 1];
            if posterior >= MIN_SPLIT_POSTERIOR
                && (previous.0 + 1..end.0).contains(&split.0)
                && (previous.1 + 1..end.1).contains(&split.1)
            {
                splits.push(split);
            }
        }
    }
    splits.push(end);
    let to_ranges = |[start, end]: &[(usize, usize); 2]| AlignedSentences {
        source: start.0..end.0,
        target: start.1..end.1,
    };
    splits.array_windows().map(to_ranges).collect()
}

/// The sentence boundaries of the source or the target, including its start and its end.
struct Side {
    word_indices: Vec<usize>,
    /// The weighted length of the text before each boundary.
    cumulative_lengths: Vec<f64>,
    bead_end_priors: Vec<f64>,
}

impl Side {
    fn new(segment: &Sentence) -> Self {
        let inner = find_sentence_boundaries(segment).into_iter();
        let inner = inner.map(|boundary| match boundary.is_ambiguous {
            true => (boundary.word_index, AMBIGUOUS_BEAD_END_PRIOR),
            false => (boundary.word_index, BEAD_END_PRIOR),
        });
        let (word_indices, bead_end_priors): (Vec<_>, Vec<_>) = iter::once((0, 1.0))
            .chain(inner)
            .chain([(segment.len(), 1.0)])
            .unzip();
        let mut cumulative_lengths = vec![0.0];
        for (index, &[start, end]) in word_indices.array_windows().enumerate() {
            let characters = (start..end).flat_map(|word| segment.word(word).chars());
            let length: f64 = characters.map(get_character_weight).sum();
            cumulative_lengths.push(cumulative_lengths[index] + length);
        }
        Self {
            word_indices,
            cumulative_lengths,
            bead_end_priors,
        }
    }

    fn sentence_count(&self) -> usize {
        self.word_indices.len() - 1
    }

    fn get_word_range(&self, sentences: &Range<usize>) -> Range<usize> {
        self.word_indices[sentences.start]..self.word_indices[sentences.end]
    }

    fn get_length(&self, sentences: &Range<usize>) -> f64 {
        self.cumulative_lengths[sentences.end] - self.cumulative_lengths[sentences.start]
    }

    /// The log prior probability that a bead starting at `sentences.start` ends at `sentences.end`.
    fn compute_log_prior(&self, sentences: &Range<usize>) -> f64 {
        let Some((last, inner)) =
            self.bead_end_priors[sentences.start + 1..=sentences.end].split_last()
        else {
            return UNPAIRED_PRIOR.ln();
        };
        last.ln() + inner.iter().map(|prior| (1.0 - prior).ln()).sum::<f64>()
    }
}

/// The approximate number of Latin letters that carry as much content as `character`.
fn get_character_weight(character: char) -> f64 {
    match character.script() {
        Script::Han => 2.7,
        Script::Hangul => 2.2,
        Script::Hiragana | Script::Katakana | Script::Arabic | Script::Hebrew => 1.3,
        _ => 1.0,
    }
}

/// The `(source, target)` indices of the names and numbers that occur once on each side, sorted.
fn find_anchors(pair: &SentencePair) -> Vec<(usize, usize)> {
    fn index_words(segment: &Sentence) -> HashMap<&str, Option<usize>> {
        let mut indices = HashMap::new();
        for (index, word) in segment.words().enumerate() {
            if word.contains(char::is_numeric)
                || word.len() > 2 && word.contains(char::is_uppercase)
            {
                let entry = indices.entry(word);
                entry
                    .and_modify(|repeated| *repeated = None)
                    .or_insert(Some(index));
            }
        }
        indices
    }
    let target_indices = index_words(&pair.target);
    let mut anchors: Vec<_> = index_words(&pair.source)
        .into_iter()
        .filter_map(|(word, index)| index.zip(*target_indices.get(word)?))
        .collect();
    anchors.sort_unstable();
    anchors
}

/// An edge of the lattice: consecutive source sentences aligned to consecutive target sentences.
struct Bead {
    start_node: usize,
    end_node: usize,
    /// The part of the log score that does not depend on lengths.
    log_score: f64,
    /// The log length ratio and its Laplace scale. `None` if one side is empty.
    length_ratio: Option<(f64, f64)>,
}

impl Bead {
    fn compute_log_score(&self, expected_log_ratio: f64) -> f64 {
        let compute_log_likelihood_ratio = |(log_ratio, scale): (f64, f64)| {
            (UNRELATED_SCALE / scale).ln() - (log_ratio - expected_log_ratio).abs() / scale
        };
        self.log_score + self.length_ratio.map_or(0.0, compute_log_likelihood_ratio)
    }
}

struct Lattice {
    /// `(source boundary, target boundary)`, sorted.
    nodes: Vec<(usize, usize)>,
    /// Sorted by `start_node`.
    beads: Vec<Bead>,
}

impl Lattice {
    fn new(source: &Side, target: &Side, anchors: &[(usize, usize)]) -> Self {
        let (row_count, column_count) = (source.sentence_count(), target.sentence_count());
        let list_row_nodes = |row: usize| {
            let first = (row * column_count / row_count).saturating_sub(BAND_WIDTH);
            let last = ((row + 1) * column_count / row_count + BAND_WIDTH).min(column_count);
            (first..=last).map(move |column| (row, column))
        };
        let nodes: Vec<_> = (0..=row_count).flat_map(list_row_nodes).collect();
        let paired_sizes = (1..=MAX_BEAD_SIZE)
            .flat_map(|rows| (1..=MAX_BEAD_SIZE).map(move |columns| (rows, columns)));
        let sizes: Vec<_> = paired_sizes.chain([(1, 0), (0, 1)]).collect();
        let mut beads = Vec::new();
        for (start_node, &(row, column)) in nodes.iter().enumerate() {
            for (rows, columns) in sizes
                .iter()
                .map(|size| (row..row + size.0, column..column + size.1))
            {
                let Ok(end_node) = nodes.binary_search(&(rows.end, columns.end)) else {
                    continue;
                };
                let (source_words, target_words) = (
                    source.get_word_range(&rows),
                    target.get_word_range(&columns),
                );
                let first_anchor = anchors.partition_point(|anchor| anchor.0 < source_words.start);
                let separated_count = anchors[first_anchor..]
                    .iter()
                    .take_while(|anchor| anchor.0 < source_words.end)
                    .filter(|anchor| !target_words.contains(&anchor.1))
                    .count();
                let lengths = (source.get_length(&rows), target.get_length(&columns));
                // Short sentences vary more.
                let scale = 0.08 + 0.6 / lengths.0.midpoint(lengths.1).sqrt();
                beads.push(Bead {
                    start_node,
                    end_node,
                    log_score: source.compute_log_prior(&rows) + target.compute_log_prior(&columns)
                        - SEPARATED_ANCHOR_COST * separated_count as f64,
                    length_ratio: (!rows.is_empty() && !columns.is_empty())
                        .then(|| ((lengths.1 / lengths.0).ln(), scale)),
                });
            }
        }
        Self { nodes, beads }
    }

    /// The probability that the alignment passes through each node.
    fn compute_posteriors(&self) -> Vec<f64> {
        let node_count = self.nodes.len();
        let mut log_joint = vec![f64::NEG_INFINITY; node_count];
        for (log_ratio, prior) in LOG_LENGTH_RATIOS {
            let mut forward = vec![f64::NEG_INFINITY; node_count];
            let mut backward = forward.clone();
            (forward[0], backward[node_count - 1]) = (prior.ln(), 0.0);
            for bead in &self.beads {
                let score = forward[bead.start_node] + bead.compute_log_score(log_ratio);
                forward[bead.end_node] = log_add_exp(forward[bead.end_node], score);
            }
            for bead in self.beads.iter().rev() {
                let score = backward[bead.end_node] + bead.compute_log_score(log_ratio);
                backward[bead.start_node] = log_add_exp(backward[bead.start_node], score);
            }
            for (node, total) in log_joint.iter_mut().enumerate() {
                *total = log_add_exp(*total, forward[node] + backward[node]);
            }
        }
        let normalize = |total: &f64| (total - log_joint[0]).exp();
        log_joint.iter().map(normalize).collect()
    }
}

fn log_add_exp(a: f64, b: f64) -> f64 {
    match a.max(b) {
        f64::NEG_INFINITY => f64::NEG_INFINITY,
        max => max + (a.min(b) - max).exp().ln_1p(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Tokenization;

    #[track_caller]
    fn assert_split(source_parts: &[&str], target_parts: &[&str]) {
        let (source, target) = (source_parts.join(" "), target_parts.join(" "));
        let pair = SentencePair::new(&source, &target, Tokenization::Raw);
        let actual: Vec<_> = align_sentences(&pair)
            .iter()
            .map(|sentences| pair.slice(sentences))
            .collect();
        let expected: Vec<_> = iter::zip(source_parts, target_parts)
            .map(|(source, target)| SentencePair::new(source, target, Tokenization::Raw))
            .collect();
        assert_eq!(actual, expected);
    }

    #[test]
    fn parallel_sentences_are_split_one_to_one() {
        let source = [
            "The ferry leaves at noon.",
            "Tickets are sold on board, and children travel free.",
        ];
        assert_split(
            &source,
            &[
                "Die Fähre legt mittags ab.",
                "Fahrkarten gibt es an Bord, und Kinder fahren kostenlos.",
            ],
        );
        assert_split(&source, &["渡轮中午出发。", "船上售票，儿童可以免费乘坐。"]);
    }

    #[test]
    fn two_sentences_stay_with_their_single_translation() {
        assert_split(
            &[
                "Dr. Okafor opened the clinic in 1998. It soon became too small.",
                "A second building followed in Enugu.",
            ],
            &[
                "Dr. Okafor eröffnete die Klinik 1998, die bald zu klein wurde.",
                "Ein zweites Gebäude folgte in Enugu.",
            ],
        );
    }

    #[test]
    fn an_uncertain_alignment_is_not_split() {
        assert_split(
            &["Open the left valve. Wait for the signal. Close the red cover."],
            &["Öffnen Sie das Ventil. Schließen Sie den Deckel."],
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

        #[test]
        fn ranges_partition_both_sides(
            source in "([A-C][a-c]{0,9}[.!]? ){1,30}",
            target in "([A-C][a-c]{0,9}[.?]?[ \n]){1,30}",
        ) {
            let pair = SentencePair::new(&source, &target, Tokenization::Raw);
            let mut end = (0, 0);
            for AlignedSentences { source, target } in align_sentences(&pair) {
                prop_assert_eq!((source.start, target.start), end);
                prop_assert!(!source.is_empty() && !target.is_empty());
                end = (source.end, target.end);
            }
            prop_assert_eq!(end, (pair.source.len(), pair.target.len()));
        }
    }
}
