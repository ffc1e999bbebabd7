//! Wei et al.'s refinement: OK/BAD tags and links become REP, INS and DEL.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{BinaryTags, Link, Scores};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum SourceTag {
    Ok,
    Rep,
    Ins,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum TargetTag {
    Ok,
    Rep,
    Del,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum GapTag {
    Ok,
    Ins,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RefinedTags {
    pub source: Vec<SourceTag>,
    pub target: Vec<TargetTag>,
    pub gaps: Vec<GapTag>,
}

impl RefinedTags {
    /// `links` must already be thresholded. A link with one BAD end makes both ends REP. This
    /// propagates one step only, since it reads the original tags.
    pub fn new(bad: &BinaryTags, links: &[Link]) -> Self {
        fn map_unlinked_tags<T: Copy>(bad: &[bool], bad_tag: T, ok_tag: T) -> Vec<T> {
            bad.iter()
                .map(|&bad| if bad { bad_tag } else { ok_tag })
                .collect()
        }
        let mut tags = Self {
            source: map_unlinked_tags(&bad.source, SourceTag::Ins, SourceTag::Ok),
            target: map_unlinked_tags(&bad.target, TargetTag::Del, TargetTag::Ok),
            gaps: map_unlinked_tags(&bad.gaps, GapTag::Ins, GapTag::Ok),
        };
        for link in links {
            if bad.source[link.source.0] || bad.target[link.target.0] {
                tags.source[link.source.0] = SourceTag::Rep;
                tags.target[link.target.0] = TargetTag::Rep;
            }
        }
        tags
    }

    /// The runs of target words that satisfy `predicate`. A run ends with its sentence.
    pub(super) fn find_target_runs(
        &self,
        scores: &Scores,
        predicate: impl Fn(TargetTag) -> bool,
    ) -> Vec<Range<usize>> {
        let mut runs = Vec::new();
        for mut run in find_runs(self.target.iter().copied().map(predicate)) {
            let first_inside = (scores.sentences)
                .partition_point(|sentence| sentence.words.target.start <= run.start);
            let starts = scores.sentences[first_inside..]
                .iter()
                .map(|sentence| sentence.words.target.start);
            for start in starts.take_while(|&start| start < run.end) {
                runs.push(run.start..start);
                run.start = start;
            }
            runs.push(run);
        }
        runs
    }

    /// Retags a run of DELs as REP unless `mean(deletion_probabilities) * max(error_probabilities)`
    /// reaches a threshold. Most unlinked BAD words, such as articles, need replacing, and
    /// stylistic ones are often kept.
    pub(super) fn filter_deletions(&mut self, scores: &Scores, deletion_probabilities: &[f32]) {
        let error_probabilities = &scores.tagger_probabilities().target;
        for words in self.find_target_runs(scores, |tag| tag == TargetTag::Del) {
            let deletion_probability =
                deletion_probabilities[words.clone()].iter().sum::<f32>() / words.len() as f32;
            let error_probability = error_probabilities[words.clone()]
                .iter()
                .copied()
                .fold(0.0, f32::max);
            if deletion_probability * error_probability < scores.edit_config.deletion_threshold {
                self.target[words].fill(TargetTag::Rep);
            }
        }
    }
}

/// The maximal ranges of indices at which `mask` is true.
pub fn find_runs(mask: impl IntoIterator<Item = bool>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, _) in mask.into_iter().enumerate().filter(|&(_, is_set)| is_set) {
        match runs.last_mut() {
            Some(run) if run.end == index => run.end += 1,
            _ => runs.push(index..index + 1),
        }
    }
    runs
}
