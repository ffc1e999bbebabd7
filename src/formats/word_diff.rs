//! The word-level differences between two texts, as byte ranges.

use std::ops::Range;
use std::time::{Duration, Instant};

use postedit_text::tokens::tokenize;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// After this, the diff is still correct but no longer minimal.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// The range `old` of the old text became the range `new` of the new text.
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The hunks in order. None splits a word or an inline code.
pub fn diff_words(old: &str, new: &str) -> Vec<Hunk> {
    if old == new {
        return Vec::new();
    }
    let (old_offsets, old_tokens) = split_tokens(old);
    let (new_offsets, new_tokens) = split_tokens(new);
    let deadline = Some(Instant::now() + DIFF_TIMEOUT);
    let (mut hunks, mut old_index, mut new_index) = (Vec::new(), 0, 0);
    for operation in
        capture_diff_slices_deadline(Algorithm::Myers, &old_tokens, &new_tokens, deadline)
    {
        let old_end = old_index + operation.old_range().len();
        let new_end = new_index + operation.new_range().len();
        if operation.tag() != DiffTag::Equal {
            hunks.push(Hunk {
                old: old_offsets[old_index]..old_offsets[old_end],
                new: new_offsets[new_index]..new_offsets[new_end],
            });
        }
        (old_index, new_index) = (old_end, new_end);
    }
    hunks
}

/// The token boundaries and the tokens. Each line break and each run of spaces is a token too.
fn split_tokens(text: &str) -> (Vec<usize>, Vec<&str>) {
    let spans = tokenize(text).into_iter().map(|token| token.span);
    let mut offsets = vec![0];
    offsets.extend(spans.flat_map(|span| [span.start, span.end]));
    offsets.extend(
        text.match_indices('\n')
            .flat_map(|(offset, _)| [offset, offset + 1]),
    );
    offsets.push(text.len());
    offsets.sort();
    offsets.dedup();
    let tokens = offsets.windows(2).map(|it| &text[it[0]..it[1]]).collect();
    (offsets, tokens)
}
