//! QA check: segments with the same source and context must have the same translation.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use postedit_formats::Segment;
use postedit_text::{LanguagePair, Span};

use super::checker::MAX_TRACKED_SEGMENTS;
use super::{CheckKind, Finding};

/// The segments of a file, grouped by source, context and language pair.
#[derive(Clone, Debug, Default)]
pub struct RepetitionIndex {
    groups: Vec<RepetitionGroup>,
    group_indices: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
struct RepetitionGroup {
    members: Vec<usize>,
    /// The first translated member, and the first with a different translation. Cached, since a
    /// search for each member would take quadratic time.
    conflict: OnceCell<Option<[usize; 2]>>,
}

impl RepetitionIndex {
    pub fn new(segments: &[Segment]) -> Self {
        let mut group_by_key = HashMap::with_capacity(segments.len());
        let mut repetitions = Self::default();
        for (index, segment) in segments.iter().enumerate() {
            let group = *group_by_key
                .entry(build_key(segment))
                .or_insert(repetitions.groups.len());
            if group == repetitions.groups.len() {
                repetitions.groups.push(RepetitionGroup::default());
            }
            repetitions.groups[group].members.push(index);
            repetitions.group_indices.push(group);
        }
        repetitions
    }

    /// The other segments with the source and context of the one at `index`, in order.
    pub fn list_repetitions(&self, index: usize) -> impl Iterator<Item = usize> {
        let group = self.groups[self.group_indices[index]]
            .members
            .iter()
            .copied();
        group.filter(move |&other| other != index)
    }

    /// Must be called after every change to the translation at `index`.
    pub fn invalidate(&mut self, index: usize) {
        self.groups[self.group_indices[index]].conflict.take();
    }

    /// `get_target` returns the current target of the segment at an index.
    pub fn check<'a>(
        &self,
        index: usize,
        get_target: impl Fn(usize) -> &'a str,
    ) -> Option<Finding> {
        let (group, text) = (&self.groups[self.group_indices[index]], |member| {
            get_target(member).trim()
        });
        let conflict = group.conflict.get_or_init(|| {
            let mut translated =
                (group.members.iter().copied()).filter(|&member| !text(member).is_empty());
            let first = translated.next()?;
            Some([
                first,
                translated.find(|&member| text(member) != text(first))?,
            ])
        });
        let other = (*conflict)?
            .into_iter()
            .find(|&member| text(member) != text(index))?;
        (!text(index).is_empty()).then(|| create_finding(other, get_target(index)))
    }
}

/// The repetition check for a stream of segments. It stores hashes, not text.
#[derive(Debug, Default)]
pub(super) struct StreamingRepetitionChecker {
    hasher: RandomState,
    /// Maps a source's hash to the segment index and the hash of its first translation.
    first_targets: HashMap<u64, (usize, u64)>,
}

impl StreamingRepetitionChecker {
    pub fn check(&mut self, index: usize, segment: &Segment) -> Option<Finding> {
        if segment.target.trim().is_empty() {
            return None;
        }
        let source = self.hasher.hash_one(build_key(segment));
        let target = self.hasher.hash_one(segment.target.trim());
        if self.first_targets.len() < MAX_TRACKED_SEGMENTS {
            self.first_targets.entry(source).or_insert((index, target));
        }
        let &(earlier, first_target) = self.first_targets.get(&source)?;
        (first_target != target).then(|| create_finding(earlier, &segment.target))
    }
}

fn build_key(segment: &Segment) -> (&str, Option<&str>, Option<&LanguagePair>) {
    (
        &segment.source,
        segment.context.as_deref(),
        segment.languages.as_ref(),
    )
}

fn create_finding(other: usize, target: &str) -> Finding {
    let message = format!(
        "segment {} translates the same source differently",
        other + 1
    );
    Finding::new(CheckKind::Repetition, message).with_target_spans([Span::new(0, target.len())])
}
