//! Access to tags and links by `TokenPosition`, and their grouping into edits.

use std::collections::BTreeSet;

use postedit_qe::{Edit, GapTag, Operation, Severity, SourceTag, TargetTag};
use postedit_text::{SourceWord, TargetWord};

use super::{AlignmentEdge, Annotation, Label, LabelProvenance, LinkLabel, TokenPosition};

impl Annotation {
    /// The source's words, then the target's gaps and words.
    pub fn positions(&self) -> impl Iterator<Item = TokenPosition> + use<> {
        let source = (0..self.source.len()).map(|word| TokenPosition::Source(SourceWord(word)));
        source.chain(
            (0..self.target.len() + self.gaps.len()).map(TokenPosition::from_interleaved_index),
        )
    }

    /// `None` is OK.
    pub fn tag(&self, position: TokenPosition) -> Option<Operation> {
        match position {
            TokenPosition::Source(word) => match self.source[word.0].tag {
                SourceTag::Ok => None,
                SourceTag::Rep => Some(Operation::Rep),
                SourceTag::Ins => Some(Operation::Ins),
            },
            TokenPosition::Target(word) => match self.target[word.0].tag {
                TargetTag::Ok => None,
                TargetTag::Rep => Some(Operation::Rep),
                TargetTag::Del => Some(Operation::Del),
            },
            TokenPosition::Gap(gap) => {
                (self.gaps[gap.0].tag == GapTag::Ins).then_some(Operation::Ins)
            }
        }
    }

    pub fn label(&self, position: TokenPosition) -> Label<Option<Operation>> {
        let tag = self.tag(position);
        match position {
            TokenPosition::Source(word) => self.source[word.0].clone().with_tag(tag),
            TokenPosition::Target(word) => self.target[word.0].clone().with_tag(tag),
            TokenPosition::Gap(gap) => self.gaps[gap.0].clone().with_tag(tag),
        }
    }

    /// The tag must satisfy [`TokenPosition::allows_tag`].
    pub(super) fn set_label(&mut self, position: TokenPosition, label: Label<Option<Operation>>) {
        match (position, label.tag) {
            (TokenPosition::Source(word), op) => {
                self.source[word.0] = label.with_tag(match op {
                    None => SourceTag::Ok,
                    Some(Operation::Rep) => SourceTag::Rep,
                    Some(_) => SourceTag::Ins,
                });
            }
            (TokenPosition::Target(word), op) => {
                self.target[word.0] = label.with_tag(match op {
                    None => TargetTag::Ok,
                    Some(Operation::Rep) => TargetTag::Rep,
                    Some(_) => TargetTag::Del,
                });
            }
            (TokenPosition::Gap(gap), None) => self.gaps[gap.0] = label.with_tag(GapTag::Ok),
            (TokenPosition::Gap(gap), Some(_)) => self.gaps[gap.0] = label.with_tag(GapTag::Ins),
        }
    }

    /// Links, then gap links, in order.
    pub fn edges(&self) -> impl Iterator<Item = AlignmentEdge> {
        let links = self
            .links
            .iter()
            .map(|link| AlignmentEdge::Word(link.source, link.to));
        links.chain(
            self.gap_links
                .iter()
                .map(|link| AlignmentEdge::Gap(link.source, link.to)),
        )
    }

    /// `None` if there is no such link.
    pub fn edge_provenance(&self, edge: AlignmentEdge) -> Option<&LabelProvenance> {
        fn find_link<To: Copy + Ord>(
            links: &[LinkLabel<To>],
            ends: (SourceWord, To),
        ) -> Option<&LabelProvenance> {
            let index = links.binary_search_by_key(&ends, LinkLabel::ends).ok()?;
            Some(&links[index].provenance)
        }
        match edge {
            AlignmentEdge::Word(source, word) => find_link(&self.links, (source, word)),
            AlignmentEdge::Gap(source, gap) => find_link(&self.gap_links, (source, gap)),
        }
    }

    /// Adds or changes a link, or with `None` removes it.
    pub(super) fn set_edge(&mut self, edge: AlignmentEdge, provenance: Option<LabelProvenance>) {
        fn set_link<To: Copy + Ord>(
            links: &mut Vec<LinkLabel<To>>,
            ends: (SourceWord, To),
            provenance: Option<LabelProvenance>,
        ) {
            match (
                links.binary_search_by_key(&ends, LinkLabel::ends),
                provenance,
            ) {
                (Ok(index), Some(provenance)) => links[index].provenance = provenance,
                (Ok(index), None) => drop(links.remove(index)),
                (Err(index), Some(new)) => links.insert(index, LinkLabel::new(ends.0, ends.1, new)),
                (Err(_), None) => {}
            }
        }
        match edge {
            AlignmentEdge::Word(source, word) => {
                set_link(&mut self.links, (source, word), provenance)
            }
            AlignmentEdge::Gap(source, gap) => {
                set_link(&mut self.gap_links, (source, gap), provenance)
            }
        }
    }

    /// The words and gaps that `position` is linked to.
    pub fn linked_positions(&self, position: TokenPosition) -> impl Iterator<Item = TokenPosition> {
        self.edges()
            .filter_map(move |edge| edge.other_end(position))
    }

    /// The words that a word is linked to. Gap links do not count.
    pub fn linked_words(&self, position: TokenPosition) -> impl Iterator<Item = TokenPosition> {
        self.linked_positions(position)
            .filter(move |other| !other.is_gap() && !position.is_gap())
    }

    pub fn is_linked(&self, word: TokenPosition) -> bool {
        self.linked_words(word).next().is_some()
    }

    /// `word`, and every word reachable from it through linked words that satisfy `predicate`.
    pub(super) fn find_connected_words(
        &self,
        word: TokenPosition,
        predicate: impl Fn(TokenPosition) -> bool,
    ) -> BTreeSet<TokenPosition> {
        let (mut visited, mut stack) = (BTreeSet::new(), vec![word]);
        while let Some(word) = stack.pop() {
            if visited.insert(word) {
                stack.extend(self.linked_words(word).filter(|&other| predicate(other)));
            }
        }
        visited
    }

    /// Sorted by target position. Unlike a model's edits, each holds only words with its own tag.
    /// Unlinked source words that are not OK come last, with no target and no gap.
    pub fn edits(&self) -> Vec<Edit> {
        let (mut groups, mut seen) = (
            Vec::<(Operation, BTreeSet<TokenPosition>)>::new(),
            BTreeSet::<TokenPosition>::new(),
        );
        let (source, target): (Vec<_>, Vec<_>) = self
            .positions()
            .partition(|position| position.interleaved_index().is_none());
        for position in target.into_iter().chain(source) {
            let Some(op) = self.tag(position).filter(|_| !seen.contains(&position)) else {
                continue;
            };
            let members = match op {
                Operation::Rep => {
                    self.find_connected_words(position, |other| self.tag(other) == Some(op))
                }
                _ if position.is_gap() => {
                    self.linked_positions(position).chain([position]).collect()
                }
                _ => BTreeSet::from([position]),
            };
            seen.extend(
                members
                    .iter()
                    .filter(|&&member| self.tag(member) == Some(op)),
            );
            match groups.last_mut() {
                Some((last_op, last))
                    if op != Operation::Rep
                        && *last_op == op
                        && last.last().is_some_and(|&end| is_next_word(position, end)) =>
                {
                    last.extend(members);
                }
                _ => groups.push((op, members)),
            }
        }
        groups
            .iter()
            .map(|(op, members)| self.build_edit(*op, members))
            .collect()
    }

    fn build_edit(&self, op: Operation, members: &BTreeSet<TokenPosition>) -> Edit {
        let get_confidence = |&position: &TokenPosition| {
            let label = self.label(position);
            label
                .p
                .filter(|_| !label.provenance.is_reviewed())
                .unwrap_or(1.0)
        };
        let tagged = members
            .iter()
            .filter(|&&member| self.tag(member) == Some(op));
        let mut edit = Edit {
            op,
            source: Vec::new(),
            target: Vec::new(),
            gap: None,
            p: tagged.map(get_confidence).fold(0.0, f32::max),
            is_gap_uncertain: false,
            severity: None,
        };
        for &member in members {
            match member {
                TokenPosition::Source(word) => edit.source.push(word),
                TokenPosition::Target(word) => edit.target.push(word),
                TokenPosition::Gap(gap) => edit.gap = Some(gap),
            }
        }
        edit.severity = self.get_edit_severity(&edit);
        edit
    }

    /// The positions of `edit` that are tagged `edit.op`. An INS may also list source words that
    /// are OK or REP.
    pub fn list_edit_positions(&self, edit: &Edit) -> Vec<TokenPosition> {
        let source = edit.source.iter().copied().map(TokenPosition::Source);
        let target = edit.target.iter().copied().map(TokenPosition::Target);
        let positions = source.chain(target).chain(edit.gap.map(TokenPosition::Gap));
        positions
            .filter(|&position| self.tag(position) == Some(edit.op))
            .collect()
    }

    pub fn get_edit_severity(&self, edit: &Edit) -> Option<Severity> {
        let positions = self.list_edit_positions(edit).into_iter();
        positions
            .filter_map(|position| self.label(position).severity)
            .max()
    }
}

/// Whether `word` directly follows `previous`, on the same side.
pub(super) fn is_next_word(word: TokenPosition, previous: TokenPosition) -> bool {
    match previous {
        TokenPosition::Source(SourceWord(index)) => {
            word == TokenPosition::Source(SourceWord(index + 1))
        }
        TokenPosition::Target(TargetWord(index)) => {
            word == TokenPosition::Target(TargetWord(index + 1))
        }
        TokenPosition::Gap(_) => false,
    }
}
