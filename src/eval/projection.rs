//! Projects scores from raw text onto a corpus's tokenization, by character overlap.

use std::collections::BTreeMap;

use postedit_qe::{BySensitivity, ErrorProbabilities, GapLink, Link, Scores};
use postedit_text::{Gap, Sentence, SentencePair, SourceWord, TargetWord};
use similar::{Algorithm, capture_diff_slices};

use super::ScoredSegment;

/// A word of `onto` gets the highest probability, and all the links, of the words that it overlaps.
pub fn project_scores(raw: &ScoredSegment, onto: &SentencePair) -> ScoredSegment {
    let sources = map_words(&raw.pair.source, &onto.source);
    let targets = map_words(&raw.pair.target, &onto.target);
    let gaps = map_gaps(&targets, onto.target.len());
    let project_probabilities = |probabilities: &ErrorProbabilities| {
        let mut projected = ErrorProbabilities::filled(0.0, onto.source.len(), onto.target.len());
        for (from, to, indices) in [
            (&probabilities.source, &mut projected.source, &sources),
            (&probabilities.target, &mut projected.target, &targets),
            (&probabilities.gaps, &mut projected.gaps, &gaps),
        ] {
            for (&p, indices) in from.iter().zip(indices) {
                indices
                    .iter()
                    .for_each(|&index| to[index] = p.max(to[index]));
            }
        }
        projected
    };
    let scores = raw.scores.as_ref().map(|scores| {
        let links = scores
            .links
            .iter()
            .map(|link| (&sources[link.source.0], &targets[link.target.0], link.p));
        let gap_links = scores
            .gap_links
            .iter()
            .map(|link| (&sources[link.source.0], &gaps[link.gap.0], link.p));
        Scores {
            error_probabilities: BySensitivity {
                focused: project_probabilities(&scores.error_probabilities.focused),
                thorough: project_probabilities(&scores.error_probabilities.thorough),
            },
            links: expand_links(links)
                .map(|((source, target), p)| Link {
                    source,
                    target: TargetWord(target),
                    p,
                })
                .collect(),
            gap_links: expand_links(gap_links)
                .map(|((source, gap), p)| GapLink {
                    source,
                    gap: Gap(gap),
                    p,
                })
                .collect(),
            hter: scores.hter,
            lacks_links: scores.lacks_links,
            edit_config: scores.edit_config,
            unclassified_probabilities: scores
                .unclassified_probabilities
                .as_ref()
                .map(project_probabilities),
            sentences: Vec::new(),
            major_probabilities: scores
                .major_probabilities
                .as_ref()
                .map(project_probabilities),
            deletion_probabilities: scores.deletion_probabilities.clone().map(|target| {
                project_probabilities(&ErrorProbabilities {
                    target,
                    ..ErrorProbabilities::default()
                })
                .target
            }),
        }
    });
    ScoredSegment {
        pair: onto.clone(),
        scores,
    }
}

/// For each word of `from`, the words of `onto` that share a character with it.
fn map_words(from: &Sentence, onto: &Sentence) -> Vec<Vec<usize>> {
    let characters = |sentence: &Sentence| -> (Vec<char>, Vec<usize>) {
        let words = sentence.words().enumerate();
        words
            .flat_map(|(index, word)| word.chars().map(move |c| (c, index)))
            .unzip()
    };
    let ((old, old_words), (new, new_words)) = (characters(from), characters(onto));
    let mut overlaps = vec![Vec::new(); from.len()];
    // A diff, since tokenizers also change characters: quotation marks, escapes, joiners.
    for change in capture_diff_slices(Algorithm::Myers, &old, &new) {
        for (old, new) in change.old_range().zip(change.new_range()) {
            overlaps[old_words[old]].push(new_words[new]);
        }
    }
    overlaps.iter_mut().for_each(Vec::dedup);
    overlaps
}

/// Maps each gap to the gap before the projection of the next word.
fn map_gaps(targets: &[Vec<usize>], word_count: usize) -> Vec<Vec<usize>> {
    let next = |gap: usize| {
        targets[gap..]
            .iter()
            .flatten()
            .next()
            .copied()
            .unwrap_or(word_count)
    };
    (0..=targets.len()).map(|gap| vec![next(gap)]).collect()
}

fn expand_links<'a>(
    links: impl Iterator<Item = (&'a Vec<usize>, &'a Vec<usize>, f32)>,
) -> impl Iterator<Item = ((SourceWord, usize), f32)> {
    let mut best = BTreeMap::new();
    for (sources, others, p) in links {
        for &source in sources {
            for &other in others {
                let max_probability = best.entry((SourceWord(source), other)).or_insert(p);
                *max_probability = p.max(*max_probability);
            }
        }
    }
    best.into_iter()
}
