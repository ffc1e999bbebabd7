//! Identifies a dismissed edit independently of other changes to the segment.

use postedit_text::{Gap, SentencePair, Span};
use serde::{Deserialize, Serialize};

use super::{Edit, Operation};

/// An edit is dismissed when its own `Dismissal` equals a remembered one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dismissal {
    op: Operation,
    /// The source never changes, so a byte span in it is stable.
    source: Option<Span>,
    /// The target words, as text, because target offsets shift.
    target: String,
}

impl Dismissal {
    pub fn new(edit: &Edit, pair: &SentencePair) -> Self {
        let source_spans = edit.source.iter().map(|word| pair.source.spans()[word.0]);
        let source = source_spans.reduce(Span::cover);
        let words: Vec<usize> = match (edit.gap, source) {
            // Only the adjacent words distinguish such an insertion from others in the segment.
            (Some(Gap(gap)), None) => {
                (gap.saturating_sub(1)..pair.target.len().min(gap + 1)).collect()
            }
            _ => edit.target.iter().map(|word| word.0).collect(),
        };
        let words: Vec<&str> = words.iter().map(|&word| pair.target.word(word)).collect();
        Self {
            op: edit.op,
            source,
            target: words.join(" "),
        }
    }
}

#[cfg(test)]
mod tests {
    use postedit_text::{SourceWord, TargetWord, Tokenization};

    use super::*;

    fn create_dismissal(target: &str, op: Operation, source: &[usize], index: usize) -> Dismissal {
        let is_insertion = op == Operation::Ins;
        let edit = Edit {
            op,
            source: source.iter().copied().map(SourceWord).collect(),
            target: Vec::from_iter((!is_insertion).then_some(TargetWord(index))),
            gap: is_insertion.then_some(Gap(index)),
            p: 0.9,
            is_gap_uncertain: false,
            severity: None,
        };
        let pair = SentencePair::new("the white cat", target, Tokenization::Whitespace);
        Dismissal::new(&edit, &pair)
    }

    #[test]
    fn dismissal_depends_on_target_words_and_not_on_their_offset() {
        let dismissed = create_dismissal("schwarze Katze", Operation::Rep, &[1], 0);
        assert_eq!(
            dismissed,
            create_dismissal("die schwarze Katze", Operation::Rep, &[1], 1)
        );
        assert_ne!(
            dismissed,
            create_dismissal("graue Katze", Operation::Rep, &[1], 0)
        );
    }

    #[test]
    fn insertions_without_source_words_are_distinguished_by_adjacent_words() {
        let dismissed = create_dismissal("a b c", Operation::Ins, &[], 1);
        assert_eq!(
            dismissed,
            create_dismissal("x a b c", Operation::Ins, &[], 2)
        );
        assert_ne!(dismissed, create_dismissal("a b c", Operation::Ins, &[], 3));
    }
}
