//! Turns a sentence without a counterpart into one INS or one DEL.

use std::ops::Range;

use postedit_text::{Gap, Sentence, SentencePair, find_sentence_boundaries};

use super::SentenceConfig;
use crate::Scores;

/// A sentence whose words are unlinked, with the share that is.
type UnpairedSentence = (Range<usize>, f32);

/// Gives every word of an unpaired sentence the share of its unlinked words as its probability.
pub fn mark_unpaired_sentences(pair: &SentencePair, scores: &mut Scores, config: &SentenceConfig) {
    let mut is_source_linked = vec![false; pair.source.len()];
    let mut is_target_linked = vec![false; pair.target.len()];
    for link in scores.links.iter().filter(|link| link.is_above_threshold()) {
        is_source_linked[link.source.0] = true;
        is_target_linked[link.target.0] = true;
    }
    for (words, probability) in find_unpaired_sentences(&pair.target, &is_target_linked, config) {
        scores.links.retain(|link| !words.contains(&link.target.0));
        for probabilities in scores.error_probabilities.iter_mut() {
            probabilities.target[words.clone()].fill(probability);
            probabilities.gaps[words.start..=words.end].fill(0.0);
        }
        if let Some(deletion_probabilities) = &mut scores.deletion_probabilities {
            deletion_probabilities[words.clone()].fill(probability);
        }
        if let Some(major_probabilities) = &mut scores.major_probabilities {
            major_probabilities.target[words].fill(probability);
        }
    }
    for (words, probability) in find_unpaired_sentences(&pair.source, &is_source_linked, config) {
        scores.links.retain(|link| !words.contains(&link.source.0));
        let gap = find_insertion_gap(&pair.target, scores, &words);
        for link in &mut scores.gap_links {
            if words.contains(&link.source.0) {
                // The tagger's own guess at the position would be a second INS.
                for probabilities in scores.error_probabilities.iter_mut() {
                    probabilities.gaps[link.gap.0] = 0.0;
                }
                (link.gap, link.p) = (gap, probability);
            }
        }
        for probabilities in scores.error_probabilities.iter_mut() {
            probabilities.source[words.clone()].fill(probability);
            probabilities.gaps[gap.0] = probability;
        }
        if let Some(major_probabilities) = &mut scores.major_probabilities {
            major_probabilities.source[words].fill(probability);
        }
    }
}

/// The word index of each unambiguous boundary, including the start and the end of `side`.
fn list_boundaries(side: &Sentence) -> Vec<usize> {
    let inner = find_sentence_boundaries(side).into_iter();
    let inner = inner.filter(|boundary| !boundary.is_ambiguous);
    let inner = inner.map(|boundary| boundary.word_index);
    [0].into_iter().chain(inner).chain([side.len()]).collect()
}

fn find_unpaired_sentences(
    side: &Sentence,
    is_linked: &[bool],
    config: &SentenceConfig,
) -> Vec<UnpairedSentence> {
    // Returns the counts of linked words and of all words, without punctuation.
    let count_words = |words: Range<usize>| {
        let words = words.filter(|&word| side.word(word).contains(char::is_alphanumeric));
        let linked_count = words.clone().filter(|&word| is_linked[word]).count();
        (linked_count as f32, words.count() as f32)
    };
    let (total_linked_count, total_count) = count_words(0..side.len());
    let to_unpaired = |&[start, end]: &[usize; 2]| {
        let (linked_count, word_count) = count_words(start..end);
        let others_linked_share = (total_linked_count - linked_count) / (total_count - word_count);
        (word_count >= config.min_unpaired_words as f32
            && linked_count / word_count <= config.max_unpaired_linked_share
            && others_linked_share >= config.min_paired_linked_share)
            .then(|| (start..end, 1.0 - (linked_count + 1.0) / (word_count + 2.0)))
    };
    let boundaries = list_boundaries(side);
    boundaries.array_windows().filter_map(to_unpaired).collect()
}

/// The target sentence boundary that the fewest links would cross if `words` were inserted there.
fn find_insertion_gap(target: &Sentence, scores: &Scores, words: &Range<usize>) -> Gap {
    let count_crossing_links = |&gap: &usize| {
        let links = scores.links.iter().filter(|link| link.is_above_threshold());
        links
            .filter(|link| (link.source.0 < words.start) != (link.target.0 < gap))
            .count()
    };
    let gaps = list_boundaries(target).into_iter();
    Gap(gaps.min_by_key(count_crossing_links).unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use postedit_text::{SourceWord, Tokenization};

    use super::*;
    use crate::decode::create_links;
    use crate::{Assessment, ErrorProbabilities, GapLink, Operation, Sensitivity, Thresholds};

    /// Links equal words, and returns each edit's operation, word count and gap.
    fn list_edits(source: &str, target: &str) -> Vec<(Operation, usize, Option<Gap>)> {
        let pair = SentencePair::new(source, target, Tokenization::Raw);
        let find_link = |(index, word)| Some((index, pair.target.words().position(|w| w == word)?));
        let links: Vec<_> = pair
            .source
            .words()
            .enumerate()
            .filter_map(find_link)
            .collect();
        let create_gap_link = |source| GapLink {
            source: SourceWord(source),
            gap: Gap(1),
            p: 0.1,
        };
        let probabilities = ErrorProbabilities::filled(0.0, pair.source.len(), pair.target.len());
        let mut scores = Scores {
            links: create_links(&links),
            gap_links: (0..pair.source.len()).map(create_gap_link).collect(),
            deletion_probabilities: Some(vec![0.0; pair.target.len()]),
            lacks_links: false,
            ..Scores::without_links(probabilities, 0.0)
        };
        mark_unpaired_sentences(&pair, &mut scores, &SentenceConfig::default());
        let assessment =
            Assessment::new(&pair, &scores, Sensitivity::Focused, Thresholds::default());
        let edits = assessment.edits.into_iter();
        edits
            .map(|edit| (edit.op, edit.source.len() + edit.target.len(), edit.gap))
            .collect()
    }

    const FULL: &str = "We left early. Then heavy rain began. Nobody minded.";
    const SHORTENED: &str = "We left early. Nobody minded.";

    #[test]
    fn an_omitted_sentence_is_one_insertion_between_its_neighbors() {
        assert_eq!(
            list_edits(FULL, SHORTENED),
            [(Operation::Ins, 5, Some(Gap(4)))]
        );
    }

    #[test]
    fn an_added_sentence_is_one_deletion() {
        assert_eq!(list_edits(SHORTENED, FULL), [(Operation::Del, 5, None)]);
    }

    #[test]
    fn sentences_are_left_to_the_tagger_if_none_is_linked() {
        assert_eq!(list_edits(FULL, "Wir gingen früh los"), []);
    }
}
