//! Groups refined tags into the edits that a user accepts or dismisses.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use postedit_text::{Gap, Sentence, SentencePair, SourceWord, TargetWord, inline};
use serde::{Deserialize, Serialize};

use super::EditConfig;
use crate::{
    BinaryTags, ErrorProbabilities, GapLink, GapTag, LINK_THRESHOLD, Link, RefinedTags, Scores,
    Sensitivity, Severity, Sides, SourceTag, TargetTag, Thresholds,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    Rep,
    Ins,
    Del,
    /// An error of unknown type. Without links, REP, INS and DEL cannot be distinguished.
    Bad,
}

impl Operation {
    pub const ALL: [Self; 4] = [Self::Rep, Self::Ins, Self::Del, Self::Bad];
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Rep => "REP",
            Self::Ins => "INS",
            Self::Del => "DEL",
            Self::Bad => "BAD",
        })
    }
}

/// A group of tagged words or a gap. Word lists are sorted, but a REP's need not be contiguous.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub op: Operation,
    pub source: Vec<SourceWord>,
    /// Empty for an INS.
    pub target: Vec<TargetWord>,
    /// Only an INS and a BAD gap have one.
    pub gap: Option<Gap>,
    /// The maximum error probability over its words and gap.
    pub p: f32,
    /// The INS derives from source tags alone; `gap` is the most probable gap but is tagged OK.
    pub is_gap_uncertain: bool,
    /// `None` if the model does not predict severity.
    pub severity: Option<Severity>,
}

/// Tags, links and edits decoded from scores and thresholds. Decoding never runs a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assessment {
    pub binary_tags: BinaryTags,
    pub tags: RefinedTags,
    /// The links above [`LINK_THRESHOLD`].
    pub links: Vec<Link>,
    /// The source words that each INS is for.
    pub gap_links: Vec<GapLink>,
    /// Sorted by target position.
    pub edits: Vec<Edit>,
    /// If set, every edit is BAD and has no source words, and `tags` adds nothing to `binary_tags`.
    pub lacks_links: bool,
}

impl Assessment {
    pub fn new(
        pair: &SentencePair,
        scores: &Scores,
        sensitivity: Sensitivity,
        thresholds: Thresholds,
    ) -> Self {
        let (probabilities, config) = (
            scores.error_probabilities.get(sensitivity),
            &scores.edit_config,
        );
        let links: Vec<Link> = scores
            .links
            .iter()
            .copied()
            .filter(Link::is_above_threshold)
            .collect();
        // Placeholders are left to the QA checks, so that no edit can remove one.
        let (source_placeholders, target_placeholders) = (
            find_placeholder_words(&pair.source),
            find_placeholder_words(&pair.target),
        );
        let mut bad = thresholds.binarize(probabilities);
        source_placeholders
            .iter()
            .for_each(|&word| bad.source[word] = false);
        target_placeholders
            .iter()
            .for_each(|&word| bad.target[word] = false);
        let is_editable = |link: &Link| {
            source_placeholders.binary_search(&link.source.0).is_err()
                && target_placeholders.binary_search(&link.target.0).is_err()
        };
        let editable_links: Vec<Link> = links.iter().copied().filter(is_editable).collect();

        let mut tags = RefinedTags::new(&bad, &editable_links);
        let tagged = match &scores.deletion_probabilities {
            Some(deletion_probabilities) => {
                tags.filter_deletions(scores, deletion_probabilities);
                // A DEL that passed the deletion threshold is not merged into an adjacent REP.
                [TargetTag::Rep, TargetTag::Del]
                    .map(|op| tags.find_target_runs(scores, |tag| tag == op))
                    .concat()
            }
            None => tags.find_target_runs(scores, |tag| tag != TargetTag::Ok),
        };
        let gap_links = select_gap_links(&scores.gap_links, &tags, config);
        let mut edits = build_replacements(&tags, &tagged, &editable_links, probabilities);
        edits.extend(build_deletions(&tags, &tagged, probabilities));
        edits.extend(build_insertions(
            &tags,
            &scores.gap_links,
            &gap_links,
            probabilities,
        ));
        edits.sort_by_key(Edit::interleaved_index);
        for edit in &mut edits {
            if scores.lacks_links {
                edit.op = Operation::Bad;
            }
            edit.severity = scores
                .major_probabilities
                .as_ref()
                .map(|major_probabilities| {
                    edit.predict_severity(
                        major_probabilities,
                        scores.tagger_probabilities(),
                        config.major_threshold,
                    )
                });
        }
        Self {
            binary_tags: bad,
            tags,
            links,
            gap_links,
            edits,
            lacks_links: scores.lacks_links,
        }
    }

    /// The sum over the edits, by which segments are ranked.
    pub fn expected_penalty(&self) -> f32 {
        self.edits
            .iter()
            .fold(0.0, |sum, edit| sum + edit.expected_penalty())
    }

    /// The BAD source words that belong to no edit because the model predicts no links.
    pub fn unlinked_bad_source_words(&self) -> impl Iterator<Item = SourceWord> {
        let words = (0..self.binary_tags.source.len()).map(SourceWord);
        words.filter(|word| self.lacks_links && self.binary_tags.source[word.0])
    }
}

impl Edit {
    /// The expected MQM penalty: `p` times the weight of its severity.
    pub fn expected_penalty(&self) -> f32 {
        self.p * self.severity.unwrap_or(Severity::Minor).mqm_penalty() as f32
    }

    /// Its index in the target's alternating sequence of gaps and words.
    fn interleaved_index(&self) -> usize {
        match self.gap {
            Some(Gap(gap)) => 2 * gap,
            None => 2 * self.target[0].0 + 1,
        }
    }

    /// Major if `p_error * p_major >= major_threshold` for any of its words or its gap. Source
    /// words count only in an INS, because MQM raters annotate them only for omissions.
    fn predict_severity(
        &self,
        major_probabilities: &Sides<f32>,
        error_probabilities: &ErrorProbabilities,
        major_threshold: f32,
    ) -> Severity {
        let missing = self.source.iter().filter(|_| self.op == Operation::Ins);
        let mut joint_probabilities =
            (self.target.iter().map(|word| {
                error_probabilities.target[word.0] * major_probabilities.target[word.0]
            }))
            .chain(missing.map(|word| {
                error_probabilities.source[word.0] * major_probabilities.source[word.0]
            }))
            .chain(
                self.gap
                    .map(|gap| error_probabilities.gaps[gap.0] * major_probabilities.gaps[gap.0]),
            );
        if joint_probabilities.any(|p| p >= major_threshold) {
            Severity::Major
        } else {
            Severity::Minor
        }
    }

    fn from_words(
        op: Operation,
        source: Vec<SourceWord>,
        target: Vec<TargetWord>,
        probabilities: &ErrorProbabilities,
    ) -> Self {
        let source_probabilities = source.iter().map(|word| probabilities.source[word.0]);
        let p = source_probabilities
            .chain(target.iter().map(|word| probabilities.target[word.0]))
            .fold(0.0, f32::max);
        Self {
            op,
            source,
            target,
            gap: None,
            p,
            is_gap_uncertain: false,
            severity: None,
        }
    }
}

fn find_placeholder_words(sentence: &Sentence) -> Vec<usize> {
    let spans = sentence.spans();
    let mut words: Vec<usize> = Vec::new();
    for unit in inline::find_units(sentence.text()) {
        let first = spans.partition_point(|word| word.end <= unit.span.start);
        words.extend((first..spans.len()).take_while(|&word| spans[word].overlaps(unit.span)));
    }
    words
}

/// One REP for each run of non-OK target words that contains a REP tag, merged with the other runs
/// that are linked to the same source words.
fn build_replacements(
    tags: &RefinedTags,
    runs: &[Range<usize>],
    links: &[Link],
    probabilities: &ErrorProbabilities,
) -> Vec<Edit> {
    let mut run_of_word = vec![0; tags.target.len()];
    for (run, words) in runs.iter().enumerate() {
        run_of_word[words.clone()].fill(run);
    }
    let mut parents: Vec<usize> = (0..runs.len()).collect();
    let find_root = |parents: &[usize], mut run: usize| {
        while parents[run] != run {
            run = parents[run];
        }
        run
    };
    let mut run_of_source = BTreeMap::new();
    for link in links {
        if tags.source[link.source.0] == SourceTag::Rep
            && tags.target[link.target.0] == TargetTag::Rep
        {
            let run = run_of_word[link.target.0];
            let other = *run_of_source.entry(link.source).or_insert(run);
            let (run, other) = (find_root(&parents, run), find_root(&parents, other));
            parents[run.max(other)] = run.min(other);
        }
    }
    let mut groups: BTreeMap<usize, (Vec<SourceWord>, Vec<TargetWord>)> = BTreeMap::new();
    for (word, run) in run_of_source {
        groups
            .entry(find_root(&parents, run))
            .or_default()
            .0
            .push(word);
    }
    for (run, words) in runs.iter().enumerate() {
        if tags.target[words.clone()].contains(&TargetTag::Rep) {
            let (_, target) = groups.entry(find_root(&parents, run)).or_default();
            target.extend(words.clone().map(TargetWord));
        }
    }
    groups
        .into_values()
        .map(|(source, target)| Edit::from_words(Operation::Rep, source, target, probabilities))
        .collect()
}

fn build_deletions<'a>(
    tags: &'a RefinedTags,
    runs: &'a [Range<usize>],
    probabilities: &'a ErrorProbabilities,
) -> impl Iterator<Item = Edit> + 'a {
    runs.iter()
        .filter(|&run| run.clone().all(|word| tags.target[word] == TargetTag::Del))
        .map(|run| {
            Edit::from_words(
                Operation::Del,
                Vec::new(),
                run.clone().map(TargetWord).collect(),
                probabilities,
            )
        })
}

/// Keeps a link to an INS gap if `p > LINK_THRESHOLD`, if its source word is INS, or if it is the
/// gap's best candidate and `p >= min_gap_link_probability`.
fn select_gap_links(
    candidates: &[GapLink],
    tags: &RefinedTags,
    config: &EditConfig,
) -> Vec<GapLink> {
    let mut best = vec![config.min_gap_link_probability; tags.gaps.len()];
    for link in candidates {
        best[link.gap.0] = best[link.gap.0].max(link.p);
    }
    let accepted = |link: &&GapLink| {
        let belongs = link.p > LINK_THRESHOLD
            || link.p >= best[link.gap.0]
            || tags.source[link.source.0] == SourceTag::Ins;
        belongs && tags.gaps[link.gap.0] == GapTag::Ins
    };
    candidates.iter().filter(accepted).copied().collect()
}

fn build_insertions(
    tags: &RefinedTags,
    candidates: &[GapLink],
    accepted: &[GapLink],
    probabilities: &ErrorProbabilities,
) -> Vec<Edit> {
    let tagged = (0..tags.gaps.len()).filter(|&gap| tags.gaps[gap] == GapTag::Ins);
    let mut words_by_gap: BTreeMap<Gap, Vec<SourceWord>> =
        tagged.map(|gap| (Gap(gap), Vec::new())).collect();
    for link in accepted {
        words_by_gap.entry(link.gap).or_default().push(link.source);
    }
    for link in candidates {
        if tags.source[link.source.0] == SourceTag::Ins && tags.gaps[link.gap.0] == GapTag::Ok {
            words_by_gap.entry(link.gap).or_default().push(link.source);
        }
    }
    let insertion = |(gap, mut source): (Gap, Vec<SourceWord>)| {
        source.sort();
        let missing = source
            .iter()
            .filter(|word| tags.source[word.0] == SourceTag::Ins);
        let p = missing
            .map(|word| probabilities.source[word.0])
            .fold(probabilities.gaps[gap.0], f32::max);
        let is_gap_uncertain = tags.gaps[gap.0] == GapTag::Ok;
        Edit {
            op: Operation::Ins,
            source,
            target: Vec::new(),
            gap: Some(gap),
            p,
            is_gap_uncertain,
            severity: None,
        }
    };
    words_by_gap.into_iter().map(insertion).collect()
}
