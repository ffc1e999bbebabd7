//! Splits two long word sequences at corresponding positions, so that each part is aligned alone.

use std::collections::HashMap;

/// The number of consecutive equal words that form an anchor.
const ANCHOR_LENGTH: usize = 4;

/// Returns a position in each sequence, such that both parts are smaller than the whole.
///
/// It is an anchor that occurs once in each sequence, in the middle half of the two. The one with
/// the median offset is taken, so a moved block is not. With no anchor, both are split in half.
pub(super) fn find_split(target: &[usize], post_edit: &[usize]) -> (usize, usize) {
    let [target_positions, post_edit_positions] = [target, post_edit].map(|words| {
        let mut positions: HashMap<&[usize], Option<usize>> = HashMap::new();
        for (position, window) in words.windows(ANCHOR_LENGTH).enumerate() {
            let entry = positions.entry(window);
            entry.and_modify(|it| *it = None).or_insert(Some(position));
        }
        positions
    });
    let total_length = target.len() + post_edit.len();
    let mut anchors: Vec<(usize, usize)> = (target_positions.into_iter())
        .filter_map(|(window, position)| position.zip(*post_edit_positions.get(window)?))
        .filter(|(old, new)| (total_length / 4..3 * total_length / 4).contains(&(old + new)))
        .collect();
    anchors.sort_by_key(|&(old, new)| (new as isize - old as isize, old));
    let median = anchors.get(anchors.len() / 2).copied();
    median.unwrap_or((target.len() / 2, post_edit.len() / 2))
}
