//! Aligns leftover spans. A badly mistranslated word is dissimilar to its source word and gets no
//! link, which would turn one REP into an INS and a DEL.

use std::collections::HashSet;
use std::ops::Range;

use postedit_text::{SourceWord, TargetWord};

use super::{SpanRepairConfig, find_runs};
use crate::{ErrorProbabilities, Link};

/// Links an unaligned source span to an unaligned target span (all words at or above
/// `candidate_threshold`) if any of their words reaches `bad_threshold`, and the words just before
/// or just after both spans are linked to each other.
pub fn link_unaligned_spans(
    links: &mut Vec<Link>,
    probabilities: &ErrorProbabilities,
    config: &SpanRepairConfig,
) {
    let accepted = links.iter().filter(|link| link.is_above_threshold());
    let accepted: HashSet<_> = accepted
        .map(|link| (link.source.0, link.target.0))
        .collect();
    let (linked_source, linked_target) = accepted.iter().copied().unzip();
    let sources = find_unaligned_spans(&probabilities.source, &linked_source, config);
    let targets = find_unaligned_spans(&probabilities.target, &linked_target, config);
    let share_adjacent_link = |source: &Range<usize>, target: &Range<usize>| {
        let before = (source.start.wrapping_sub(1), target.start.wrapping_sub(1));
        accepted.contains(&before) || accepted.contains(&(source.end, target.end))
    };
    let has_bad_word = |source: &Range<usize>, target: &Range<usize>| {
        let mut probabilities = probabilities.source[source.clone()]
            .iter()
            .chain(&probabilities.target[target.clone()]);
        probabilities.any(|&probability| probability >= config.bad_threshold)
    };
    for source in sources {
        let Some(target) = targets
            .iter()
            .find(|target| share_adjacent_link(&source, target) && has_bad_word(&source, target))
        else {
            continue;
        };
        links.retain(|link| !source.contains(&link.source.0) || !target.contains(&link.target.0));
        links.extend(source.flat_map(|source| {
            target.clone().map(move |target| Link {
                source: SourceWord(source),
                target: TargetWord(target),
                p: config.link_probability,
            })
        }));
    }
    links.sort_by_key(|link| (link.source, link.target));
}

fn find_unaligned_spans(
    probabilities: &[f32],
    linked: &HashSet<usize>,
    config: &SpanRepairConfig,
) -> Vec<Range<usize>> {
    let is_candidate =
        |word| probabilities[word] >= config.candidate_threshold && !linked.contains(&word);
    let mut spans = find_runs((0..probabilities.len()).map(is_candidate));
    spans.retain(|run| run.len() <= config.max_span_words);
    spans
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::create_links;

    /// Each character is a word, with error probability 1 for `x`, 0.25 for `?` and otherwise 0.
    fn get_added_links(
        source: &str,
        target: &str,
        linked: &[(usize, usize)],
    ) -> Vec<(usize, usize)> {
        let probability = |word| match word {
            'x' => 1.0,
            '?' => 0.25,
            _ => 0.0,
        };
        let probabilities = |words: &str| words.chars().map(probability).collect::<Vec<_>>();
        let probabilities = ErrorProbabilities {
            source: probabilities(source),
            target: probabilities(target),
            gaps: Vec::new(),
        };
        let mut links = create_links(linked);
        link_unaligned_spans(&mut links, &probabilities, &SpanRepairConfig::default());
        let accepted = links.iter().filter(|link| link.is_above_threshold());
        let accepted = accepted.map(|link| (link.source.0, link.target.0));
        accepted.filter(|link| !linked.contains(link)).collect()
    }

    #[test]
    fn bad_spans_adjacent_to_same_link_are_linked() {
        assert_eq!(get_added_links(".xx", "..x", &[(0, 1)]), [(1, 2), (2, 2)]);
        assert_eq!(get_added_links("x.", ".x.", &[(1, 2)]), [(0, 1)]);
    }

    #[test]
    fn one_side_may_be_below_bad_threshold() {
        assert_eq!(get_added_links(".?", ".x", &[(0, 0)]), [(1, 1)]);
        assert_eq!(get_added_links(".x", ".?", &[(0, 0)]), [(1, 1)]);
        assert_eq!(get_added_links(".?", ".?", &[(0, 0)]), []);
    }

    #[test]
    fn distant_ok_aligned_or_long_spans_are_not_linked() {
        assert_eq!(get_added_links(".x", "x.", &[(0, 1)]), []);
        assert_eq!(get_added_links(".x", "..", &[(0, 0)]), []);
        assert_eq!(get_added_links(".x", ".x.", &[(0, 0), (1, 2)]), []);
        assert_eq!(get_added_links(".xxxx", ".x", &[(0, 0)]), []);
    }
}
