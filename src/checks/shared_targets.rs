//! QA check: two different sources must not have the same translation.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use postedit_formats::Segment;
use postedit_text::Span;
use postedit_text::similarity::hash_tokens;

use super::{CheckKind, Finding};

/// The segments of a file, ordered by target. It stores hashes, not text.
#[derive(Clone, Debug, Default)]
pub struct SharedTargetIndex {
    /// Unseeded, so that a finding names the same segment in every run.
    hasher: BuildHasherDefault<DefaultHasher>,
    /// By segment index. `None` for a segment that is exempt.
    entries: Vec<Option<IndexEntry>>,
    sorted_entries: BTreeSet<IndexEntry>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct IndexEntry {
    target_hash: u64,
    source_hash: u64,
    index: usize,
    target_length: usize,
}

impl SharedTargetIndex {
    /// Must be called for each segment, and again after every change to its `target`.
    pub fn update(&mut self, index: usize, segment: &Segment, target: &str) {
        // Many languages use one form for the singular and the plural.
        let is_exempt = segment.plural_form.is_some() || !target.contains(char::is_alphabetic);
        let entry = (!is_exempt).then(|| IndexEntry {
            target_hash: self.hasher.hash_one((target.trim(), &segment.languages)),
            source_hash: self.hasher.hash_one(list_stems(&segment.source)),
            index,
            target_length: target.len(),
        });
        if index >= self.entries.len() {
            self.entries.resize(index + 1, None);
        }
        if let Some(previous) = std::mem::replace(&mut self.entries[index], entry) {
            self.sorted_entries.remove(&previous);
        }
        self.sorted_entries.extend(entry);
    }

    pub fn check(&self, index: usize) -> Option<Finding> {
        let entry = (*self.entries.get(index)?)?;
        let create_bound = |source_hash, index| IndexEntry {
            source_hash,
            index,
            ..entry
        };
        let bounds = create_bound(0, 0)..=create_bound(u64::MAX, usize::MAX);
        // If any source in the range differs from `entry`'s, the first or the last one does.
        let mut group = self.sorted_entries.range(bounds);
        let other = [group.next(), group.next_back()]
            .into_iter()
            .flatten()
            .find(|other| other.source_hash != entry.source_hash)?;
        let message = format!(
            "segment {} has the same translation for a different source",
            other.index + 1
        );
        let finding = Finding::new(CheckKind::SharedTarget, message);
        Some(finding.with_target_spans([Span::new(0, entry.target_length)]))
    }
}

/// Equal for sources that differ only in case, punctuation, accelerators, word endings or English
/// articles.
fn list_stems(source: &str) -> Vec<u32> {
    let source = source.replace(['&', '_'], "");
    let words = source.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| !matches!(*word, "a" | "an" | "the" | "The"));
    let tokens = hash_tokens(&words.collect::<Vec<_>>().join(" "));
    tokens.iter().map(|token| token.stem).collect()
}
