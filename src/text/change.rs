//! An invertible text change that maps positions from the old text to the new one.

use serde::{Deserialize, Serialize};

use super::Span;

/// Replaces one span of a text. It stores the removed text, so it can be inverted on its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    start: usize,
    removed: String,
    inserted: String,
}

/// The side of the inserted text to which a position at the insertion point is mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bias {
    Before,
    After,
}

impl Change {
    /// An empty `span` inserts, and an empty `inserted` deletes.
    pub fn replace(text: &str, span: Span, inserted: impl Into<String>) -> Self {
        Self {
            start: span.start,
            removed: span.slice(text).to_owned(),
            inserted: inserted.into(),
        }
    }

    /// The smallest change that turns `old` into `new`.
    pub fn between(old: &str, new: &str) -> Self {
        let start = common_prefix_len(old.chars(), new.chars());
        let tail = common_prefix_len(old[start..].chars().rev(), new[start..].chars().rev());
        let span = Span::new(start, old.len() - tail);
        Self::replace(old, span, &new[start..new.len() - tail])
    }

    pub fn removed(&self) -> &str {
        &self.removed
    }

    pub fn inserted(&self) -> &str {
        &self.inserted
    }

    /// The span of the removed text, in the old text.
    pub fn old_span(&self) -> Span {
        Span::new(self.start, self.start + self.removed.len())
    }

    /// The span of the inserted text, in the new text.
    pub fn new_span(&self) -> Span {
        Span::new(self.start, self.start + self.inserted.len())
    }

    pub fn is_noop(&self) -> bool {
        self.removed == self.inserted
    }

    /// # Panics
    /// If `text` does not contain `self.removed()` at `self.old_span()`.
    pub fn apply(&self, text: &mut String) {
        let range = self.old_span().range();
        assert!(
            text.get(range.clone()) == Some(&self.removed),
            "text does not contain the change's removed text at bytes {range:?}"
        );
        text.replace_range(range, &self.inserted);
    }

    /// Returns `text` with `changes` applied in order, or `None` if one does not match the text.
    /// Changes in ascending or descending order take linear time in total.
    pub fn apply_all(changes: &[Self], text: &str) -> Option<String> {
        // A gap buffer, whose second half is reversed.
        let (mut head, mut tail) = (text.as_bytes().to_vec(), Vec::new());
        for change in changes {
            let end = change.start.checked_add(change.removed.len())?;
            if end <= head.len() {
                tail.extend(head.drain(end..).rev());
            } else {
                let tail_length = tail.len().checked_sub(end - head.len())?;
                head.extend(tail.drain(tail_length..).rev());
            }
            let splits_character = tail.last().is_some_and(|byte| byte & 0xC0 == 0x80);
            if splits_character || head[change.start..] != *change.removed.as_bytes() {
                return None;
            }
            head.truncate(change.start);
            head.extend(change.inserted.as_bytes());
        }
        head.extend(tail.into_iter().rev());
        String::from_utf8(head).ok()
    }

    pub fn inverted(&self) -> Self {
        Self {
            start: self.start,
            removed: self.inserted.clone(),
            inserted: self.removed.clone(),
        }
    }

    /// Maps `position` to the new text. The ends of the removed text map to the ends of the
    /// inserted text; `bias` decides for a position inside it, or at an insertion.
    pub fn map_position(&self, position: usize, bias: Bias) -> usize {
        let (old, new) = (self.old_span(), self.new_span());
        if position < old.start || (position == old.start && !old.is_empty()) {
            position
        } else if position > old.end || (position == old.end && !old.is_empty()) {
            position - old.end + new.end
        } else if bias == Bias::Before {
            new.start
        } else {
            new.end
        }
    }

    /// Maps `span` to the new text, excluding text inserted at its ends. `None` if the change
    /// removes the whole span.
    pub fn map_span(&self, span: Span) -> Option<Span> {
        let old = self.old_span();
        if span.is_empty() {
            return (!old.overlaps(span))
                .then(|| Span::empty_at(self.map_position(span.start, Bias::Before)));
        }
        if old.start <= span.start && span.end <= old.end {
            return None;
        }
        let start = if old.contains(span.start) {
            self.new_span().end
        } else {
            self.map_position(span.start, Bias::After)
        };
        let end = if old.contains(span.end - 1) {
            old.start
        } else {
            self.map_position(span.end, Bias::Before)
        };
        Some(Span::new(start, end))
    }

    /// Composes `self` and then `next` into one change. `None` unless `next` starts or ends at the
    /// end of `self.new_span()`.
    pub fn compose(&self, next: &Self) -> Option<Self> {
        let end = self.new_span().end;
        if next.start != end && next.old_span().end != end {
            return None;
        }
        let mut composed = self.clone();
        if next.start == end {
            composed.removed.push_str(&next.removed);
        } else if next.start >= self.start {
            composed.inserted.truncate(next.start - self.start);
        } else {
            let extra_len = self.start - next.start;
            composed.removed.insert_str(0, &next.removed[..extra_len]);
            composed.inserted.clear();
            composed.start = next.start;
        }
        composed.inserted.push_str(&next.inserted);
        Some(composed)
    }
}

fn common_prefix_len(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    let shared = a.zip(b).take_while(|(a, b)| a == b);
    shared.map(|(shared, _)| shared.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn generate_text(rng: &mut ChaCha8Rng, max_length: usize) -> String {
        let letters = ['a', 'b', ' ', 'ß', '猫', '🐈'];
        (0..rng.random_range(0..=max_length))
            .map(|_| letters[rng.random_range(0..letters.len())])
            .collect()
    }

    fn generate_span(rng: &mut ChaCha8Rng, text: &str) -> Span {
        let mut generate_offset = || text.floor_char_boundary(rng.random_range(0..=text.len()));
        let (a, b) = (generate_offset(), generate_offset());
        Span::new(a.min(b), a.max(b))
    }

    fn generate_change(rng: &mut ChaCha8Rng, original: &str) -> Change {
        Change::replace(
            original,
            generate_span(rng, original),
            generate_text(rng, 3),
        )
    }

    fn apply_to_copy(change: &Change, text: &str) -> String {
        let mut text = text.to_owned();
        change.apply(&mut text);
        text
    }

    /// Calls `property` with 3,000 random triples of old text, change and new text.
    fn check_property(mut property: impl FnMut(&mut ChaCha8Rng, &str, &Change, &str)) {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..3000 {
            let old = generate_text(&mut rng, 8);
            let change = generate_change(&mut rng, &old);
            property(&mut rng, &old, &change, &apply_to_copy(&change, &old));
        }
    }

    #[test]
    fn inverse_restores_text() {
        check_property(|_, old, change, new| {
            assert_eq!(apply_to_copy(&change.inverted(), new), old)
        });
    }

    #[test]
    fn between_returns_minimal_change() {
        check_property(|_, old, change, new| {
            let smallest = Change::between(old, new);
            assert_eq!(apply_to_copy(&smallest, old), new);
            assert!(smallest.removed().len() <= change.removed().len());
        });
    }

    #[test]
    fn mapped_span_covers_remaining_text() {
        check_property(|rng, old, change, new| {
            let (span, removed_span) = (generate_span(rng, old), change.old_span());
            let part = |from: usize, to: usize| &old[from.min(to)..to];
            let head = part(span.start, span.end.min(removed_span.start));
            let tail = part(span.start.max(removed_span.end), span.end);
            let inside = !head.is_empty() && !tail.is_empty();
            let expected = [head, if inside { change.inserted() } else { "" }, tail].concat();
            let left = change.map_span(span).map_or("", |span| span.slice(new));
            assert_eq!(left, expected, "{span:?} of {old:?} through {change:?}");
        });
    }

    #[test]
    fn composed_change_equals_sequential_application() {
        let mut composed_count = 0;
        check_property(|rng, old, first, new| {
            let second = generate_change(rng, new);
            if let Some(both) = first.compose(&second) {
                assert_eq!(apply_to_copy(&both, old), apply_to_copy(&second, new));
                composed_count += 1;
            }
        });
        assert!(composed_count > 300);
    }

    #[test]
    fn applying_a_batch_equals_applying_each_change() {
        check_property(|rng, old, first, new| {
            let (mut changes, mut expected) = (vec![first.clone()], new.to_owned());
            for _ in 0..3 {
                changes.push(generate_change(rng, &expected));
                changes.last().unwrap().apply(&mut expected);
            }
            assert_eq!(Change::apply_all(&changes, old), Some(expected));
        });
    }

    #[test]
    fn apply_all_rejects_mismatched_text() {
        let replacement = [Change::replace("abc", Span::new(1, 3), "x")];
        assert_eq!(Change::apply_all(&replacement, "abd"), None);
        assert_eq!(Change::apply_all(&replacement, "a"), None);
        let insertion = [Change::replace("abc", Span::empty_at(1), "x")];
        assert_eq!(Change::apply_all(&insertion, "猫"), None);
    }

    #[test]
    fn bias_decides_only_at_an_insertion_or_inside_a_replacement() {
        let insertion = Change::replace("ab", Span::empty_at(1), "xyz");
        let replacement = Change::replace("abcd", Span::new(1, 3), "x");
        let both = |change: &Change, position| {
            [Bias::Before, Bias::After].map(|b| change.map_position(position, b))
        };
        assert_eq!(both(&insertion, 1), [1, 4]);
        assert_eq!(both(&insertion, 2), [5, 5]);
        assert_eq!(both(&replacement, 1), [1, 1]);
        assert_eq!(both(&replacement, 2), [1, 2]);
        assert_eq!(both(&replacement, 3), [2, 2]);
    }
}
