//! Aligns the segments of two versions of a file. Reports only unambiguous pairs.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use postedit_formats::signature::{IdKind, SegmentKey};

/// Limit on the size of one dynamic-programming table. A run that needs more stays unaligned.
const MAX_CELL_COUNT: usize = 8_000_000;
const INITIAL_BAND_MARGIN: usize = 8;

pub(super) struct SegmentAlignment<'a> {
    old: &'a [SegmentKey],
    new: &'a [SegmentKey],
    /// For each old segment, its index in the new version.
    pub new_indices: Vec<Option<usize>>,
    /// For each new segment, whether an old one is aligned to it.
    pub is_aligned: Vec<bool>,
}

impl<'a> SegmentAlignment<'a> {
    /// Aligns by id, then by unique source, then by order, then by unique source and target.
    /// Order is used only if `is_old_complete`, that is, if `old` omits no segment.
    pub fn new(old: &'a [SegmentKey], new: &'a [SegmentKey], is_old_complete: bool) -> Self {
        let mut alignment = Self {
            old,
            new,
            new_indices: vec![None; old.len()],
            is_aligned: vec![false; new.len()],
        };
        alignment.align_by_id();
        alignment.align_unique(|key| (key.source, key.context));
        if is_old_complete {
            alignment.align_by_order();
            alignment.align_unique(|key| (key.source, key.context, key.target));
        }
        alignment
    }

    fn add_pair(&mut self, old_index: usize, new_index: usize) {
        if self.new_indices[old_index].is_none() && !self.is_aligned[new_index] {
            self.new_indices[old_index] = Some(new_index);
            self.is_aligned[new_index] = true;
        }
    }

    fn align_by_id(&mut self) {
        let (old, new) = (self.old, self.new);
        let mut pairs = find_unique_pairs(old, new, |key| key.id);
        pairs.retain(|&(old_index, new_index)| {
            !matches!(
                (old[old_index].id_kind, new[new_index].id_kind),
                (IdKind::Duplicate, _)
                    | (_, IdKind::Duplicate)
                    | (IdKind::LineNumber, IdKind::LineNumber)
            )
        });
        let [old_sources, new_sources] =
            [old, new].map(|keys| keys.iter().map(|key| key.source).collect::<HashSet<_>>());
        // A number that now denotes another known source shows that the file was renumbered.
        let is_renumbered = pairs.iter().any(|&(old_index, new_index)| {
            let (old, new) = (old[old_index], new[new_index]);
            new.id_kind != IdKind::Name
                && old.source != new.source
                && (new_sources.contains(&old.source) || old_sources.contains(&new.source))
        });
        for (old_index, new_index) in pairs {
            if !is_renumbered || new[new_index].id_kind == IdKind::Name {
                self.add_pair(old_index, new_index);
            }
        }
    }

    fn align_unique<Key: Hash + Eq>(&mut self, get_key: impl Fn(&SegmentKey) -> Key) {
        for (old_index, new_index) in find_unique_pairs(self.old, self.new, get_key) {
            self.add_pair(old_index, new_index);
        }
    }

    /// Aligns each run of unaligned segments whose two neighbors are adjacent in both versions.
    fn align_by_order(&mut self) {
        let anchors: Vec<(usize, usize)> = (self.new_indices.iter().enumerate())
            .filter_map(|(old_index, new_index)| Some((old_index, (*new_index)?)))
            .chain([(self.old.len(), self.new.len())])
            .collect();
        let is_anchor = self.is_aligned.clone();
        let (mut old_start, mut new_start) = (0, 0);
        for (old_end, new_end) in anchors {
            let run_length = is_anchor[new_start.min(is_anchor.len())..]
                .iter()
                .take_while(|&&is_anchor| !is_anchor)
                .count();
            if new_start + run_length == new_end {
                let [old, new] = [&self.old[old_start..old_end], &self.new[new_start..new_end]]
                    .map(|keys| keys.iter().map(|key| (key.source, key.context)))
                    .map(Iterator::collect::<Vec<_>>);
                for (old_offset, new_offset) in find_forced_pairs(&old, &new) {
                    self.add_pair(old_start + old_offset, new_start + new_offset);
                }
            }
            (old_start, new_start) = (old_end + 1, new_end + 1);
        }
    }
}

/// The index pairs of the keys that occur exactly once in `old` and exactly once in `new`.
fn find_unique_pairs<Key: Hash + Eq>(
    old: &[SegmentKey],
    new: &[SegmentKey],
    get_key: impl Fn(&SegmentKey) -> Key,
) -> Vec<(usize, usize)> {
    let [old_indices, new_indices] = [old, new].map(|keys| {
        let mut indices: HashMap<Key, Option<usize>> = HashMap::new();
        for (index, key) in keys.iter().enumerate() {
            let entry = indices.entry(get_key(key));
            entry.and_modify(|it| *it = None).or_insert(Some(index));
        }
        indices
    });
    let pairs = old_indices.into_iter();
    pairs
        .filter_map(|(key, old_index)| old_index.zip(*new_indices.get(&key)?))
        .collect()
}

/// The index pairs that every longest common subsequence of `old` and `new` contains.
fn find_forced_pairs<T: PartialEq>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let shorter = old.len().min(new.len());
    if shorter == 0 || old == new {
        return (0..shorter).map(|index| (index, index)).collect();
    }
    let mut margin = INITIAL_BAND_MARGIN.min(shorter);
    while let Some(table) = BandedTable::new(old, new, margin) {
        // An optimal path deviates from the diagonals by at most the number of unpaired items.
        if shorter - table.get(old.len(), new.len()).unwrap_or(0) as usize <= margin {
            // Every optimal path lies between these two.
            let upper: HashSet<_> = table.trace_back(true).into_iter().collect();
            let mut pairs = table.trace_back(false);
            pairs.retain(|pair| upper.contains(pair));
            return pairs;
        }
        margin = shorter.min(2 * margin);
    }
    Vec::new()
}

/// Lengths of the longest common subsequences of prefixes, for a band around the diagonal.
struct BandedTable<'a, T> {
    old: &'a [T],
    new: &'a [T],
    /// How far the band reaches to the left of the main diagonal.
    left_extent: usize,
    width: usize,
    lengths: Vec<u32>,
}

impl<'a, T: PartialEq> BandedTable<'a, T> {
    /// `None` if the table would exceed [`MAX_CELL_COUNT`].
    fn new(old: &'a [T], new: &'a [T], margin: usize) -> Option<Self> {
        let width = old.len().abs_diff(new.len()) + 2 * margin + 1;
        let cell_count = Some((old.len() + 1) * width).filter(|&it| it <= MAX_CELL_COUNT)?;
        let left_extent = old.len().saturating_sub(new.len()) + margin;
        let mut table = Self {
            old,
            new,
            left_extent,
            width,
            lengths: vec![0; cell_count],
        };
        for row in 1..=old.len() {
            let last_column = (row + width - 1 - left_extent).min(new.len());
            for column in row.saturating_sub(left_extent).max(1)..=last_column {
                let skipped = table.get(row - 1, column).max(table.get(row, column - 1));
                let length = skipped.max(table.get_paired(row, column)).unwrap_or(0);
                table.lengths[row * width + column + left_extent - row] = length;
            }
        }
        Some(table)
    }

    fn get(&self, row: usize, column: usize) -> Option<u32> {
        let offset = (column + self.left_extent).checked_sub(row)?;
        (offset < self.width).then(|| self.lengths[row * self.width + offset])
    }

    /// The length if the last items of both prefixes are paired, which needs them to be equal.
    fn get_paired(&self, row: usize, column: usize) -> Option<u32> {
        let is_equal = self.old[row - 1] == self.new[column - 1];
        Some(self.get(row - 1, column - 1).filter(|_| is_equal)? + 1)
    }

    /// The pairs of the optimal path that skips an old item, or else a new one, whenever it can.
    fn trace_back(&self, skips_old_first: bool) -> Vec<(usize, usize)> {
        let (mut row, mut column, mut pairs) = (self.old.len(), self.new.len(), Vec::new());
        while row > 0 && column > 0 {
            let length = self.get(row, column);
            let mut skips = [(row - 1, column), (row, column - 1)];
            skips.rotate_left(usize::from(!skips_old_first));
            (row, column) = if self.get(skips[0].0, skips[0].1) == length {
                skips[0]
            } else if self.get_paired(row, column) == length {
                pairs.push((row - 1, column - 1));
                (row - 1, column - 1)
            } else {
                skips[1]
            };
        }
        pairs
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn compute_lcs_length(old: &[u8], new: &[u8], excluded: Option<(usize, usize)>) -> usize {
        let mut lengths = vec![vec![0; new.len() + 1]; old.len() + 1];
        for (row, column) in (0..old.len()).flat_map(|row| (0..new.len()).map(move |it| (row, it)))
        {
            let is_pair = old[row] == new[column] && excluded != Some((row, column));
            let paired = lengths[row][column] + usize::from(is_pair);
            let skipped = lengths[row][column + 1].max(lengths[row + 1][column]);
            lengths[row + 1][column + 1] = paired.max(skipped);
        }
        lengths[old.len()][new.len()]
    }

    #[test]
    fn forced_pairs_match_a_brute_force_reference() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for max_length in [6, 6, 6, 6, 12, 26].repeat(25) {
            let [old, new] = [(); 2].map(|()| {
                let length = rng.random_range(0..max_length);
                let items = (0..length).map(|_| rng.random_range(0..max_length / 2));
                items.collect::<Vec<u8>>()
            });
            let optimum = compute_lcs_length(&old, &new, None);
            let expected: Vec<_> = (0..old.len())
                .flat_map(|row| (0..new.len()).map(move |column| (row, column)))
                .filter(|&(row, column)| old[row] == new[column])
                .filter(|&pair| compute_lcs_length(&old, &new, Some(pair)) < optimum)
                .collect();
            let mut pairs = find_forced_pairs(&old, &new);
            pairs.sort();
            assert_eq!(pairs, expected, "{old:?} {new:?}");
        }
    }
}
