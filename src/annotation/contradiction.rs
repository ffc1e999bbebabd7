//! Detects tags that are inconsistent with the alignment links.

use postedit_qe::Operation::{Bad, Del, Ins, Rep};
use postedit_text::SentencePair;

use super::{AlignmentEdge, Annotation, TokenPosition};

/// A variant's payload is the other end of the offending link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContradictionKind {
    LinkedDel(TokenPosition),
    LinkedIns(TokenPosition),
    RepLinkedToOk(TokenPosition),
    LinkedOkGap(TokenPosition),
    UnlinkedRep,
    InsWithoutGap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contradiction {
    pub position: TokenPosition,
    pub kind: ContradictionKind,
}

impl Contradiction {
    pub fn describe(self, pair: &SentencePair) -> String {
        let linked = |other: TokenPosition| format!("linked to {}", other.describe(pair));
        let (tag, reason) = match self.kind {
            ContradictionKind::LinkedDel(other) => ("DEL", linked(other)),
            ContradictionKind::LinkedIns(other) => ("INS", linked(other)),
            ContradictionKind::RepLinkedToOk(other) => {
                ("REP", format!("{}, which is OK", linked(other)))
            }
            ContradictionKind::LinkedOkGap(other) => ("OK", linked(other)),
            ContradictionKind::UnlinkedRep => ("REP", "has no link".into()),
            ContradictionKind::InsWithoutGap => ("INS", "has no gap".into()),
        };
        format!("{} is {tag}, but {reason}", self.position.describe(pair))
    }
}

impl Annotation {
    /// At most one for each position.
    pub fn find_contradictions(&self) -> Vec<Contradiction> {
        let check_position = |position| {
            Some(Contradiction {
                position,
                kind: self.find_contradiction_kind(position)?,
            })
        };
        let mut found: Vec<Contradiction> = self.positions().filter_map(check_position).collect();
        for [source, gap] in self
            .edges()
            .map(AlignmentEdge::ends)
            .filter(|[_, end]| end.is_gap())
        {
            if self.tag(gap).is_none() && found.iter().all(|other| other.position != gap) {
                found.push(Contradiction {
                    position: gap,
                    kind: ContradictionKind::LinkedOkGap(source),
                });
            }
        }
        found
    }

    fn find_contradiction_kind(&self, word: TokenPosition) -> Option<ContradictionKind> {
        let tag = self.tag(word).filter(|_| !word.is_gap())?;
        let mut linked_positions = self.linked_words(word);
        match tag {
            Del => linked_positions.next().map(ContradictionKind::LinkedDel),
            Ins if self.linked_positions(word).next().is_none() => {
                Some(ContradictionKind::InsWithoutGap)
            }
            Ins => linked_positions.next().map(ContradictionKind::LinkedIns),
            // A wrong target word, such as an article, may translate nothing.
            Rep if word.source_word().is_some() && !self.is_linked(word) => {
                Some(ContradictionKind::UnlinkedRep)
            }
            Rep => linked_positions
                .find(|&other| self.tag(other).is_none())
                .map(ContradictionKind::RepLinkedToOk),
            Bad => None,
        }
    }
}
