//! Translation edit rate, as tercom computes it: words are compared without regard to letter
//! case, and moving a block of them costs one edit.

mod splitting;

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::Sentence;

/// tercom's limits on the length of a shifted block and on its distance, in words.
const MAX_SHIFT_LENGTH: usize = 10;
const MAX_SHIFT_DISTANCE: usize = 50;

/// The shift search is superlinear, so a sentence of more words than this is searched in chunks of
/// one to two times `MIN_CHUNK_STEPS` steps.
const MAX_UNCHUNKED_WORDS: usize = 300;
const MIN_CHUNK_STEPS: usize = 60;

/// Limit on the table of one exact alignment. Longer sentences are split and aligned in parts.
const MAX_TABLE_CELLS: usize = 1_000_000;

/// The shift search stops after this many table cells. Only heavily reordered text reaches it.
const MAX_SEARCH_CELLS: usize = 200_000_000;

/// One edit operation from the translation to its post-edit. Indices refer to the unshifted words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditStep {
    Keep { target: usize, post_edit: usize },
    Substitute { target: usize, post_edit: usize },
    Delete { target: usize },
    Insert { post_edit: usize },
}

impl EditStep {
    pub fn target(self) -> Option<usize> {
        match self {
            Self::Keep { target, .. }
            | Self::Substitute { target, .. }
            | Self::Delete { target } => Some(target),
            Self::Insert { .. } => None,
        }
    }

    pub fn post_edit(self) -> Option<usize> {
        match self {
            Self::Keep { post_edit, .. }
            | Self::Substitute { post_edit, .. }
            | Self::Insert { post_edit } => Some(post_edit),
            Self::Delete { .. } => None,
        }
    }

    fn remap_indices(
        mut self,
        map_target: impl Fn(usize) -> usize,
        post_edit_offset: usize,
    ) -> Self {
        if let Self::Keep { target, .. }
        | Self::Substitute { target, .. }
        | Self::Delete { target } = &mut self
        {
            *target = map_target(*target);
        }
        if let Self::Keep { post_edit, .. }
        | Self::Substitute { post_edit, .. }
        | Self::Insert { post_edit } = &mut self
        {
            *post_edit += post_edit_offset;
        }
        self
    }

    pub fn is_edit(self) -> bool {
        !matches!(self, Self::Keep { .. })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ter {
    /// In the order of the post-edit, so moved words appear where they were moved to.
    pub steps: Vec<EditStep>,
    pub shift_count: usize,
}

impl Ter {
    pub fn new(target: &Sentence, post_edit: &Sentence) -> Self {
        let (words, reference) = intern_words(target, post_edit);
        let (mut all_steps, mut shifts, mut budget) = (Vec::new(), 0, MAX_SEARCH_CELLS);
        let mut offsets = (0, 0);
        for (old, new) in split_into_chunks(&words, &reference) {
            let mut original_indices: Vec<usize> = (offsets.0..offsets.0 + old).collect();
            let (mut words, reference) = (
                words[offsets.0..][..old].to_vec(),
                &reference[offsets.1..][..new],
            );
            let mut steps = align_words(&words, reference);
            while let Some(shift) = find_best_shift(&words, reference, &steps, &mut budget) {
                shift.apply(&mut words);
                shift.apply(&mut original_indices);
                shifts += 1;
                steps = align_words(&words, reference);
            }
            all_steps.extend(
                steps
                    .iter()
                    .map(|step| step.remap_indices(|word| original_indices[word], offsets.1)),
            );
            offsets = (offsets.0 + old, offsets.1 + new);
        }
        Self {
            steps: all_steps,
            shift_count: shifts,
        }
    }

    /// Levenshtein alignment, in which a moved word is a deletion and an insertion. The WMT word
    /// tags are derived this way.
    pub fn without_shifts(target: &Sentence, post_edit: &Sentence) -> Self {
        let (words, reference) = intern_words(target, post_edit);
        Self {
            steps: align_words(&words, &reference),
            shift_count: 0,
        }
    }

    pub fn edit_count(&self) -> usize {
        self.shift_count + count_edits(&self.steps)
    }

    /// Edits per word of the post-edit, at most 1.
    pub fn hter(&self) -> f32 {
        let words = self.steps.iter().filter_map(|step| step.post_edit());
        (self.edit_count() as f32 / words.count().max(1) as f32).min(1.0)
    }
}

/// Returns the word counts in `words` and `reference` of each chunk. Each chunk ends at the step
/// with the fewest edits nearby.
fn split_into_chunks(words: &[usize], reference: &[usize]) -> Vec<(usize, usize)> {
    if words.len().max(reference.len()) <= MAX_UNCHUNKED_WORDS {
        return vec![(words.len(), reference.len())];
    }
    let (steps, mut chunks) = (align_words(words, reference), Vec::new());
    let mut rest = &steps[..];
    while !rest.is_empty() {
        let count_nearby_edits = |&split_index: &usize| {
            let count_within =
                |radius: usize| count_edits(&rest[split_index - radius..split_index + radius]);
            (1..=MAX_SHIFT_LENGTH).map(count_within).collect::<Vec<_>>()
        };
        let split_index = if rest.len() > 2 * MIN_CHUNK_STEPS + MAX_SHIFT_LENGTH {
            (MIN_CHUNK_STEPS..2 * MIN_CHUNK_STEPS)
                .min_by_key(count_nearby_edits)
                .unwrap_or(MIN_CHUNK_STEPS)
        } else {
            rest.len()
        };
        let count = |side: fn(EditStep) -> Option<usize>| {
            rest[..split_index].iter().copied().filter_map(side).count()
        };
        chunks.push((count(EditStep::target), count(EditStep::post_edit)));
        rest = &rest[split_index..];
    }
    chunks
}

fn count_edits(steps: &[EditStep]) -> usize {
    steps.iter().filter(|step| step.is_edit()).count()
}

fn intern_words(target: &Sentence, post_edit: &Sentence) -> (Vec<usize>, Vec<usize>) {
    let mut ids = HashMap::new();
    let mut intern = |word: &str| {
        let next = ids.len();
        *ids.entry(word.to_lowercase().nfc().collect::<String>())
            .or_insert(next)
    };
    let words = target.words().map(&mut intern).collect();
    (words, post_edit.words().map(intern).collect())
}

#[derive(Clone, Copy)]
enum Backpointer {
    Diagonal,
    Delete,
    Insert,
}

/// Levenshtein distance. Calls `record` with each cell's backpointer, in row-major order. Ties
/// break as in tercom.
fn compute_edit_distance(
    words: &[usize],
    reference: &[usize],
    mut record: impl FnMut(Backpointer),
) -> usize {
    let mut row: Vec<usize> = (0..=reference.len()).collect();
    for (index, word) in words.iter().enumerate() {
        let (mut diagonal, mut left) = (index, index + 1);
        for (cell, other) in row[1..].iter_mut().zip(reference) {
            let mut best = (diagonal + usize::from(word != other), Backpointer::Diagonal);
            if *cell + 1 < best.0 {
                best = (*cell + 1, Backpointer::Delete);
            }
            if left + 1 < best.0 {
                best = (left + 1, Backpointer::Insert);
            }
            record(best.1);
            (diagonal, left) = (*cell, best.0);
            *cell = left;
        }
        row[0] = index + 1;
    }
    row[reference.len()]
}

fn align_words(words: &[usize], reference: &[usize]) -> Vec<EditStep> {
    if words.len() * reference.len() > MAX_TABLE_CELLS {
        let (old, new) = splitting::find_split(words, reference);
        let mut steps = align_words(&words[..old], &reference[..new]);
        let second_part = align_words(&words[old..], &reference[new..]).into_iter();
        steps.extend(second_part.map(|step| step.remap_indices(|word| word + old, new)));
        return steps;
    }
    let mut moves = Vec::with_capacity(words.len() * reference.len());
    compute_edit_distance(words, reference, |step| moves.push(step));
    let (mut target, mut post_edit) = (words.len(), reference.len());
    let mut steps = Vec::new();
    while target + post_edit > 0 {
        let last = match (target, post_edit) {
            (0, _) => Backpointer::Insert,
            (_, 0) => Backpointer::Delete,
            _ => moves[(target - 1) * reference.len() + post_edit - 1],
        };
        target -= usize::from(!matches!(last, Backpointer::Insert));
        post_edit -= usize::from(!matches!(last, Backpointer::Delete));
        steps.push(match last {
            Backpointer::Diagonal if words[target] == reference[post_edit] => {
                EditStep::Keep { target, post_edit }
            }
            Backpointer::Diagonal => EditStep::Substitute { target, post_edit },
            Backpointer::Delete => EditStep::Delete { target },
            Backpointer::Insert => EditStep::Insert { post_edit },
        });
    }
    steps.reverse();
    steps
}

/// Moves `len` words from index `start` to the gap `destination`.
#[derive(Clone, Copy)]
struct Shift {
    start: usize,
    len: usize,
    destination: usize,
}

impl Shift {
    fn apply(self, words: &mut [usize]) {
        let Self {
            start,
            len,
            destination,
        } = self;
        if destination <= start {
            words[destination..start + len].rotate_right(len);
        } else if destination > start + len {
            words[start..destination].rotate_left(len);
        } else {
            // tercom interprets a destination inside the block as a number of words to skip.
            let end = (destination + len - 1).min(words.len());
            words[start..end].rotate_left(len);
        }
    }
}

/// The shift that saves the most edits. Ties go to the longest, then the earliest.
fn find_best_shift(
    words: &[usize],
    reference: &[usize],
    steps: &[EditStep],
    budget: &mut usize,
) -> Option<Shift> {
    let edits = count_edits(steps);
    let (mut best, mut min_edits) = (None, edits);
    let mut shifted = words.to_vec();
    for shift in list_shift_candidates(words, reference, steps) {
        if edits - min_edits > 2 * shift.len {
            break;
        }
        *budget = budget.checked_sub(words.len() * reference.len())?;
        shifted.copy_from_slice(words);
        shift.apply(&mut shifted);
        let left = compute_edit_distance(&shifted, reference, |_| ());
        if left < min_edits {
            (best, min_edits) = (Some(shift), left);
        }
    }
    best
}

/// Shifts of blocks that contain an error and match a range of `reference` that contains one too.
fn list_shift_candidates(words: &[usize], reference: &[usize], steps: &[EditStep]) -> Vec<Shift> {
    let (mut is_wrong, mut is_missing, mut gap_after) = (Vec::new(), Vec::new(), Vec::new());
    for step in steps {
        if step.target().is_some() {
            is_wrong.push(step.is_edit());
        }
        if step.post_edit().is_some() {
            is_missing.push(step.is_edit());
            gap_after.push(is_wrong.len());
        }
    }
    let mut shifts = Vec::new();
    for start in 0..words.len() {
        let first = gap_after.partition_point(|gap| gap + MAX_SHIFT_DISTANCE <= start);
        let last = gap_after.partition_point(|&gap| gap <= start + 1 + MAX_SHIFT_DISTANCE);
        for reference_start in first..last {
            let pairs = words[start..]
                .iter()
                .zip(&reference[reference_start..])
                .take(MAX_SHIFT_LENGTH);
            for len in 1..=pairs.take_while(|(a, b)| a == b).count() {
                let is_in_position =
                    (start + 1..=start + len).contains(&gap_after[reference_start]);
                if is_in_position
                    || !is_wrong[start..start + len].contains(&true)
                    || !is_missing[reference_start..reference_start + len].contains(&true)
                {
                    continue;
                }
                let before = reference_start
                    .checked_sub(1)
                    .map_or(0, |word| gap_after[word]);
                let mut gaps = vec![before];
                gaps.extend(&gap_after[reference_start..reference_start + len]);
                gaps.dedup();
                shifts.extend(gaps.into_iter().map(|destination| Shift {
                    start,
                    len,
                    destination,
                }));
            }
        }
    }
    shifts.sort_by_key(|shift| MAX_SHIFT_LENGTH - shift.len);
    shifts
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn compute_ter(target: &str, post_edit: &str) -> Ter {
        let sentence = |text: &str| Sentence::from_words(text.split_whitespace());
        Ter::new(&sentence(target), &sentence(post_edit))
    }

    #[test]
    fn shifted_block_is_one_edit_and_stays_aligned() {
        let ter = compute_ter("last week we met the mayor", "We met the mayor last week");
        assert_eq!((ter.shift_count, ter.edit_count()), (1, 1));
        let order: Vec<_> = ter.steps.iter().filter_map(|step| step.target()).collect();
        assert_eq!(order, [2, 3, 4, 5, 0, 1]);
    }

    #[test]
    fn all_shifts_are_found_in_chunked_text() {
        let target: Vec<String> = (0..1000).map(|word| word.to_string()).collect();
        let mut post_edit = target.clone();
        (post_edit.chunks_mut(25)).for_each(|words| words[3..9].rotate_left(2));
        post_edit.remove(0);
        let ter = compute_ter(&target.join(" "), &post_edit.join(" "));
        assert_eq!((ter.shift_count, ter.edit_count()), (40, 41));
        let aligned_pairs = ter
            .steps
            .iter()
            .filter_map(|step| step.target().zip(step.post_edit()));
        assert!(
            aligned_pairs
                .clone()
                .all(|(old, new)| target[old] == post_edit[new])
        );
    }

    #[test]
    fn a_sentence_aligned_in_parts_has_the_exact_edit_count() {
        let target: Vec<String> = (0..1500).map(|index| format!("w{index}")).collect();
        let mut post_edit = target.clone();
        (post_edit.iter_mut().step_by(10)).for_each(|word| *word = "replaced".to_owned());
        post_edit.splice(205..205, vec!["inserted".to_owned(); 400]);
        let [target, post_edit] = [target, post_edit].map(Sentence::from_words);
        assert_eq!(
            Ter::without_shifts(&target, &post_edit).edit_count(),
            150 + 400
        );
    }

    #[test]
    fn hter_is_normalized_by_post_edit_length_and_capped_at_one() {
        assert_eq!(compute_ter("a x c", "a b c d").hter(), 0.5);
        assert_eq!(compute_ter("a b c", "d").hter(), 1.0);
        assert_eq!(compute_ter("a", "").hter(), 1.0);
        assert_eq!(compute_ter("", "a b").edit_count(), 2);
        assert_eq!(compute_ter("", "").hter(), 0.0);
    }

    #[test]
    fn each_word_has_one_step_and_shifts_never_add_edits() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut sentence = || {
            let len = rng.random_range(0..12);
            Sentence::from_words((0..len).map(|_| rng.random_range(0..5).to_string()))
        };
        for _ in 0..200 {
            let (target, post_edit) = (sentence(), sentence());
            let ter = Ter::new(&target, &post_edit);
            assert!(ter.edit_count() <= Ter::without_shifts(&target, &post_edit).edit_count());
            let mut used: Vec<_> = ter.steps.iter().filter_map(|step| step.target()).collect();
            used.sort();
            assert!(used.into_iter().eq(0..target.len()));
            let reconstructed = ter.steps.iter().filter_map(|step| match *step {
                EditStep::Keep { target: word, .. } => Some(target.word(word)),
                _ => step.post_edit().map(|word| post_edit.word(word)),
            });
            assert!(reconstructed.eq(post_edit.words()));
        }
    }
}
