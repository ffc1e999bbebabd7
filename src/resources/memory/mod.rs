//! Translation memory, with fuzzy matching and concordance search.

mod read;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use postedit_text::inline::{self, InlineKind, TAG_CLOSE, TAG_OPEN};
use postedit_text::similarity::{ComparisonBudget, HashedToken, hash_tokens};
use postedit_text::{Change, LanguagePair, Span};
use regex::RegexBuilder;

pub const MIN_MATCH_PERCENT: u8 = 60;
pub const MAX_MATCHES: usize = 5;
const MAX_RANKED_CANDIDATES: usize = 16;
pub const MAX_CONCORDANCE_HITS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntryOrigin {
    /// A memory file or another job of the project, by its name.
    File(Arc<str>),
    /// The segment at this index of the open file.
    Segment(usize),
}

impl fmt::Display for EntryOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(name) => f.pad(name),
            Self::Segment(index) => write!(f, "segment {}", index + 1),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryEntry {
    pub source: String,
    pub target: String,
    pub origin: EntryOrigin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryMatch {
    /// Its target uses the inline tags of the query, so it can be inserted unchanged.
    pub entry: MemoryEntry,
    /// Similarity. It is 100 only if the source is identical to the query.
    pub percent: u8,
}

/// An entry, with the spans of a phrase in its source and target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConcordanceHit {
    pub entry: MemoryEntry,
    pub source: Vec<Span>,
    pub target: Vec<Span>,
}

#[derive(Default)]
pub struct TranslationMemory {
    /// Oldest first. `None` is a removed entry, or one with an empty target.
    entries: Vec<Option<MemoryEntry>>,
    source_tokens: Vec<Box<[HashedToken]>>,
    /// Inverted index from stem hash to `(entry_index, occurrence_count)`.
    postings: HashMap<u32, Vec<(u32, u32)>>,
    entry_by_segment: HashMap<usize, usize>,
    pairs: Vec<LanguagePair>,
    /// For each entry, the index in `pairs` of its languages. `None` applies to every pair.
    pair_indices: Vec<Option<usize>>,
    warnings: Vec<String>,
}

impl TranslationMemory {
    /// An entry from a segment of the open file replaces that segment's earlier one. If `pair` is
    /// `None`, the entry applies to every language pair.
    pub fn add_for_pair(&mut self, entry: MemoryEntry, pair: Option<&LanguagePair>) {
        let pair_index = pair.map(|pair| {
            let known = self.pairs.iter().position(|known| known == pair);
            known.unwrap_or_else(|| {
                self.pairs.push(pair.clone());
                self.pairs.len() - 1
            })
        });
        self.pair_indices.push(pair_index);
        let entry_index = self.entries.len();
        if let EntryOrigin::Segment(index) = entry.origin {
            self.remove_segment(index);
            self.entry_by_segment.insert(index, entry_index);
        }
        let tokens = hash_tokens(&entry.source);
        for (stem, count) in count_stems(&tokens) {
            self.postings
                .entry(stem)
                .or_default()
                .push((entry_index as u32, count));
        }
        self.source_tokens.push(tokens.into());
        self.entries
            .push((!entry.target.trim().is_empty()).then_some(entry));
    }

    /// Removes the entry for `segment` of the open file, when it is no longer confirmed.
    pub fn remove_segment(&mut self, segment: usize) {
        if let Some(entry_index) = self.entry_by_segment.remove(&segment) {
            self.entries[entry_index] = None;
        }
    }

    /// Up to `MAX_MATCHES` matches for `source` in `pair`, with distinct targets, sorted by
    /// descending similarity and then newest first.
    pub fn find_matches(&self, source: &str, pair: Option<&LanguagePair>) -> Vec<MemoryMatch> {
        let query_tokens = hash_tokens(source);
        let mut candidates = self.find_candidates(source, &query_tokens);
        if let Some(pair) = pair {
            let is_usable = |known: &LanguagePair| {
                known.source.has_language_and_script_of(&pair.source)
                    && known.target.is_same_variant_as(&pair.target)
            };
            let usable: Vec<bool> = self.pairs.iter().map(is_usable).collect();
            candidates.retain(|&(_, entry_index)| {
                self.pair_indices[entry_index].is_none_or(|index| usable[index])
            });
        }
        let mut budget = ComparisonBudget::default();
        let mut best: Vec<(u8, usize, &MemoryEntry)> = Vec::new();
        while let Some((upper_bound, entry_index, entry)) =
            candidates.pop().map(|c| self.resolve_candidate(c))
        {
            if best
                .get(MAX_MATCHES - 1)
                .is_some_and(|last| (last.0, last.1) > (upper_bound, entry_index))
            {
                break;
            }
            let Some(similarity) =
                budget.compute_similarity(&query_tokens, &self.source_tokens[entry_index])
            else {
                break;
            };
            let percent = similarity.min(upper_bound);
            if percent >= MIN_MATCH_PERCENT {
                best.push((percent, entry_index, entry));
                best.sort_by_key(|&(percent, entry_index, _)| Reverse((percent, entry_index)));
                let mut targets = HashSet::new();
                best.retain(|(.., entry)| targets.insert(&entry.target));
                best.truncate(MAX_MATCHES);
            }
        }
        let create_match = |(percent, _, entry): (u8, usize, &MemoryEntry)| MemoryMatch {
            entry: MemoryEntry {
                target: remap_tags(entry, source),
                ..entry.clone()
            },
            percent,
        };
        best.into_iter().map(create_match).collect()
    }

    /// The percentage of the best match for `source` in any language pair, or 0 if none reaches
    /// `MIN_MATCH_PERCENT`. Only the `MAX_RANKED_CANDIDATES` most promising entries are compared.
    pub fn find_best_percent(&self, source: &str) -> u8 {
        let query_tokens = hash_tokens(source);
        let mut candidates = self.find_candidates(source, &query_tokens);
        let mut budget = ComparisonBudget::default();
        let ranked = std::iter::from_fn(|| candidates.pop()).take(MAX_RANKED_CANDIDATES);
        let percents = ranked.map_while(|(upper_bound, entry_index)| {
            let similarity =
                budget.compute_similarity(&query_tokens, &self.source_tokens[entry_index])?;
            Some(similarity.min(upper_bound))
        });
        percents
            .max()
            .filter(|&best| best >= MIN_MATCH_PERCENT)
            .unwrap_or(0)
    }

    /// `(upper_bound, entry_index)` of each entry that shares enough stems with `query_tokens` to
    /// reach `MIN_MATCH_PERCENT`.
    fn find_candidates(
        &self,
        source: &str,
        query_tokens: &[HashedToken],
    ) -> BinaryHeap<(u8, usize)> {
        let mut shared = vec![0; self.entries.len()];
        for (stem, count) in count_stems(query_tokens) {
            for &(entry_index, entry_count) in self.postings.get(&stem).into_iter().flatten() {
                shared[entry_index as usize] += count.min(entry_count) as usize;
            }
        }
        let candidate = |(entry_index, shared): (usize, usize)| {
            let max_length = query_tokens
                .len()
                .max(self.source_tokens[entry_index].len())
                .max(1);
            let upper_bound = (100 * shared / max_length) as u8;
            if upper_bound < MIN_MATCH_PERCENT {
                return None;
            }
            let is_exact = self.entries[entry_index].as_ref()?.source == source;
            Some((
                if is_exact { 100 } else { upper_bound.min(99) },
                entry_index,
            ))
        };
        shared
            .into_iter()
            .enumerate()
            .filter_map(candidate)
            .collect()
    }

    fn resolve_candidate(
        &self,
        (upper_bound, entry_index): (u8, usize),
    ) -> (u8, usize, &MemoryEntry) {
        let entry = self.entries[entry_index].as_ref();
        (
            upper_bound,
            entry_index,
            entry.expect("find_candidates excludes removed entries"),
        )
    }

    /// The entries with `phrase` on either side, newest first. Case, spacing and tags between its
    /// words do not matter.
    pub fn search_concordance(&self, phrase: &str) -> Vec<ConcordanceHit> {
        let words: Vec<String> = phrase.split_whitespace().map(regex::escape).collect();
        let separator = format!(r"(?:\s|{TAG_OPEN}[^{TAG_CLOSE}]*{TAG_CLOSE})+");
        let pattern = RegexBuilder::new(&words.join(&separator))
            .case_insensitive(true)
            .build();
        let Some(pattern) = pattern.ok().filter(|_| !words.is_empty()) else {
            return Vec::new();
        };
        let find_spans = |text: &str| -> Vec<Span> {
            let mut found: Vec<Span> = pattern
                .find_iter(text)
                .map(|found| found.range().into())
                .collect();
            if !found.is_empty() {
                let tags = find_tags(text);
                found.retain(|span| !tags.iter().any(|tag| tag.contains(span.start)));
            }
            found
        };
        let mut seen = HashSet::new();
        let hits = self.entries.iter().rev().flatten().filter_map(|entry| {
            let (source, target) = (find_spans(&entry.source), find_spans(&entry.target));
            let is_hit = !(source.is_empty() && target.is_empty());
            (is_hit && seen.insert((&entry.source, &entry.target))).then(|| ConcordanceHit {
                entry: entry.clone(),
                source,
                target,
            })
        });
        hits.take(MAX_CONCORDANCE_HITS).collect()
    }
}

fn count_stems(tokens: &[HashedToken]) -> Vec<(u32, u32)> {
    let mut stems: Vec<u32> = tokens.iter().map(|term| term.stem).collect();
    stems.sort_unstable();
    let runs = stems.chunk_by(|a, b| a == b);
    runs.map(|run| (run[0], run.len() as u32)).collect()
}

fn find_tags(text: &str) -> Vec<Span> {
    let units = inline::find_units(text).into_iter();
    units
        .filter(|unit| unit.kind == InlineKind::Tag)
        .map(|unit| unit.span)
        .collect()
}

/// Returns `entry.target` with the stand-ins of `source`, since they are local to a segment. Tags
/// are mapped by position if both sources have the same number, and are otherwise removed.
fn remap_tags(entry: &MemoryEntry, source: &str) -> String {
    let (entry_tags, query_tags) = (find_tags(&entry.source), find_tags(source));
    let mut target = entry.target.clone();
    for span in find_tags(&entry.target).into_iter().rev() {
        let is_same_tag = |tag: &Span| tag.slice(&entry.source) == span.slice(&entry.target);
        let position = entry_tags
            .iter()
            .position(is_same_tag)
            .filter(|_| entry_tags.len() == query_tags.len());
        let tag = position.map_or("", |position| query_tags[position].slice(source));
        Change::replace(&target, span, tag).apply(&mut target);
    }
    target
}
