//! Matches each stored segment state to a segment of the current file.

use std::collections::{BTreeSet, HashMap};

use postedit_formats::signature::{DocumentSignature, IdKind, SegmentKey};
use postedit_text::similarity::compute_similarity;

use super::SegmentState;
use super::alignment::SegmentAlignment;

/// Minimum similarity, in percent, of an old and a new source for a fuzzy match.
const MIN_FUZZY_MATCH_SIMILARITY: u8 = 60;
/// Number of segments on each side of the expected index that are searched for a fuzzy match.
const FUZZY_MATCH_SEARCH_RADIUS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Destination {
    pub index: usize,
    /// Other segments match too, so the stored text is restored only as a conflict.
    pub is_ambiguous: bool,
}

/// Stored segment states, and the file version that they refer to.
pub(super) struct StoredVersion<'a> {
    /// The states of the touched segments, followed by the orphans.
    pub segment_states: &'a [SegmentState],
    /// The old index of each entry of `segment_states` that is not an orphan.
    pub indices: &'a [usize],
    /// `None` for a store of version 1, which knows only the touched segments.
    pub signature: Option<DocumentSignature>,
    pub is_file_newer: bool,
}

struct SegmentMatcher<'a> {
    segments: &'a [SegmentState],
    keys: &'a [SegmentKey],
    /// The indices of the unassigned segments, by the hash of their source.
    free_indices: HashMap<u64, BTreeSet<usize>>,
    source_counts: HashMap<u64, usize>,
    indices_by_id: HashMap<u64, usize>,
}

/// Returns one destination for each entry of `stored.segment_states`. `keys` describes `segments`.
pub(super) fn find_destinations(
    stored: StoredVersion,
    segments: &[SegmentState],
    keys: &[SegmentKey],
) -> Vec<Option<Destination>> {
    let (segment_states, indices) = (stored.segment_states, stored.indices);
    let (estimates, is_aligned) = align_stored_states(stored, keys);
    let mut matcher = SegmentMatcher::new(segments, keys, &is_aligned);
    let mut destinations = vec![None; segment_states.len()];
    for ((destination, segment_state), estimate) in
        destinations.iter_mut().zip(segment_states).zip(&estimates)
    {
        if estimate.is_aligned && matcher.is_exact_or_fuzzy_match(segment_state, estimate.index) {
            *destination = Some(Destination::new(estimate.index));
        }
    }
    let searches = [
        SegmentMatcher::find_same_source,
        SegmentMatcher::find_fuzzy_match,
    ];
    for search in searches {
        for (number, segment_state) in segment_states.iter().enumerate() {
            if destinations[number].is_none() {
                let expected_index = (number < indices.len()).then(|| estimates[number].index);
                destinations[number] = search(&matcher, segment_state, expected_index)
                    .inspect(|destination| matcher.reserve(destination.index));
            }
        }
    }
    destinations
}

/// Where an old segment is in the new version or, if it is not aligned, where it would be.
struct IndexEstimate {
    index: usize,
    is_aligned: bool,
}

/// Returns an estimate for each of `stored.indices`, and which new segments are aligned.
fn align_stored_states(
    stored: StoredVersion,
    keys: &[SegmentKey],
) -> (Vec<IndexEstimate>, Vec<bool>) {
    let touched = || stored.indices.iter().copied().zip(stored.segment_states);
    let covers_stored_states =
        |signature: &DocumentSignature| touched().all(|(index, _)| index < signature.0.len());
    let Some(DocumentSignature(mut old_keys)) = stored.signature.filter(covers_stored_states)
    else {
        return align_without_signature(touched(), keys, stored.is_file_newer);
    };
    for (index, segment_state) in touched() {
        old_keys[index].target = segment_state.to_key().target;
    }
    let alignment = SegmentAlignment::new(&old_keys, keys, true);
    let mut next_index = 0;
    let estimated_indices: Vec<usize> = (alignment.new_indices.iter())
        .map(|new_index| {
            next_index = new_index.unwrap_or(next_index) + 1;
            next_index - 1
        })
        .collect();
    let estimates = stored.indices.iter().map(|&index| IndexEstimate {
        index: estimated_indices[index],
        is_aligned: alignment.new_indices[index].is_some(),
    });
    (estimates.collect(), alignment.is_aligned)
}

/// The file counts as unchanged if every touched segment still has its index, id and source.
/// If `is_file_newer`, a line number and a repeated source are not enough.
fn align_without_signature<'a>(
    touched: impl Iterator<Item = (usize, &'a SegmentState)>,
    keys: &[SegmentKey],
    is_file_newer: bool,
) -> (Vec<IndexEstimate>, Vec<bool>) {
    let mut source_counts: HashMap<u64, usize> = HashMap::new();
    for key in keys
        .iter()
        .filter(|key| is_file_newer && key.id_kind == IdKind::LineNumber)
    {
        *source_counts.entry(key.source).or_default() += 1;
    }
    let (indices, mut old_keys): (Vec<usize>, Vec<SegmentKey>) = touched
        .map(|(index, segment_state)| (index, segment_state.to_key()))
        .unzip();
    let is_unchanged = indices.iter().zip(&old_keys).all(|(&index, old)| {
        keys.get(index)
            .is_some_and(|new| (new.id, new.source) == (old.id, old.source))
            && source_counts
                .get(&old.source)
                .is_none_or(|&count| count == 1)
    });
    let new_indices = if is_unchanged {
        indices.iter().copied().map(Some).collect()
    } else {
        if keys.iter().all(|key| key.id_kind == IdKind::LineNumber) {
            (old_keys.iter_mut()).for_each(|key| key.id_kind = IdKind::LineNumber);
        }
        SegmentAlignment::new(&old_keys, keys, false).new_indices
    };
    let mut is_aligned = vec![false; keys.len()];
    for &index in new_indices.iter().flatten() {
        is_aligned[index] = true;
    }
    let estimates =
        (indices.iter().zip(new_indices)).map(|(&old_index, new_index)| IndexEstimate {
            index: new_index.unwrap_or(old_index.min(keys.len())),
            is_aligned: new_index.is_some(),
        });
    (estimates.collect(), is_aligned)
}

impl Destination {
    fn new(index: usize) -> Self {
        Self {
            index,
            is_ambiguous: false,
        }
    }
}

impl<'a> SegmentMatcher<'a> {
    fn new(segments: &'a [SegmentState], keys: &'a [SegmentKey], is_aligned: &[bool]) -> Self {
        let mut matcher = Self {
            segments,
            keys,
            free_indices: HashMap::new(),
            source_counts: HashMap::new(),
            indices_by_id: HashMap::new(),
        };
        for (index, key) in keys.iter().enumerate() {
            *matcher.source_counts.entry(key.source).or_default() += 1;
            if !is_aligned[index] {
                let free_indices = matcher.free_indices.entry(key.source).or_default();
                free_indices.insert(index);
                matcher.indices_by_id.insert(key.id, index);
            }
        }
        matcher
    }

    fn reserve(&mut self, index: usize) {
        if let Some(indices) = self.free_indices.get_mut(&self.keys[index].source) {
            indices.remove(&index);
        }
    }

    fn is_free(&self, index: usize) -> bool {
        let key = self.keys.get(index);
        key.and_then(|key| self.free_indices.get(&key.source))
            .is_some_and(|indices| indices.contains(&index))
    }

    fn is_exact_or_fuzzy_match(&self, segment_state: &SegmentState, index: usize) -> bool {
        let (old, new) = (segment_state.to_key(), self.keys[index]);
        old.source == new.source
            || (old.target != 0 && old.target == new.target)
            || compute_similarity(&segment_state.source, &self.segments[index].source)
                >= MIN_FUZZY_MATCH_SIMILARITY
    }

    /// `expected_index` is `None` for an orphan, which returns to its id or its unique source.
    fn find_same_source(
        &self,
        segment_state: &SegmentState,
        expected_index: Option<usize>,
    ) -> Option<Destination> {
        let key = segment_state.to_key();
        let free_indices = self.free_indices.get(&key.source)?;
        if expected_index.is_none() {
            let has_real_id = |&index: &usize| {
                free_indices.contains(&index)
                    && matches!(self.keys[index].id_kind, IdKind::Name | IdKind::Number)
            };
            let is_unique = |&index: &usize| {
                self.source_counts[&key.source] == 1 && self.keys[index].context == key.context
            };
            let by_id = self.indices_by_id.get(&key.id).copied().filter(has_real_id);
            if let Some(index) = by_id.or(free_indices.first().copied().filter(is_unique)) {
                return Some(Destination::new(index));
            }
        }
        let expected_index = expected_index.unwrap_or(0);
        let neighbors = [
            free_indices.range(expected_index..).next(),
            free_indices.range(..expected_index).next_back(),
        ];
        let index = (neighbors.into_iter().flatten().copied())
            .min_by_key(|index| index.abs_diff(expected_index))?;
        // A conflict requires a user-edited text.
        segment_state.has_user_text().then_some(Destination {
            index,
            is_ambiguous: true,
        })
    }

    fn find_fuzzy_match(
        &self,
        segment_state: &SegmentState,
        expected_index: Option<usize>,
    ) -> Option<Destination> {
        let key = segment_state.to_key();
        let nearby = expected_index.into_iter().flat_map(|index| {
            (0..=FUZZY_MATCH_SEARCH_RADIUS)
                .flat_map(move |distance| [index + distance, index.saturating_sub(distance)])
        });
        let mut candidates = nearby.chain(self.indices_by_id.get(&key.id).copied());
        let is_fuzzy_match = |&index: &usize| {
            self.is_free(index)
                && self.keys[index].source != key.source
                && self.is_exact_or_fuzzy_match(segment_state, index)
        };
        candidates.find(is_fuzzy_match).map(Destination::new)
    }
}
