//! Annotator operations on labels, and the tag changes that they propagate.
//!
//! Tags propagate along links, but a tag change never removes a link between words. A resulting
//! inconsistency is a [`super::Contradiction`] for the annotator to resolve.

use postedit_qe::Operation::{self, Del, Ins, Rep};
use postedit_qe::Severity;

use super::{
    AlignmentEdge, Annotation, AnnotationStatus, Label, LabelOrigin, LabelProvenance, SignOff,
    TokenPosition,
};

impl Annotation {
    /// `None` is OK. Skips the positions that do not allow `tag`.
    pub fn set_tag(
        &mut self,
        positions: &[TokenPosition],
        tag: Option<Operation>,
        sign_off: &SignOff,
    ) {
        let positions = positions
            .iter()
            .filter(|position| tag.is_none_or(|op| position.allows_tag(op)));
        let positions: Vec<(TokenPosition, _)> = positions
            .map(|&position| (position, self.tag(position)))
            .collect();
        for &(position, _) in &positions {
            self.replace_tag(position, tag, LabelProvenance::from_manual_edit(sign_off));
            self.confirm_label(position, sign_off);
        }
        for (position, old) in positions {
            if old == Some(Ins) && tag != Some(Ins) {
                self.remove_gap_links(position);
            }
            match tag {
                Some(Rep) => self.propagate_rep(position),
                None => {
                    for word in
                        self.find_connected_words(position, |word| self.tag(word) == Some(Rep))
                    {
                        self.propagate_tag(word, None);
                    }
                }
                Some(Ins | Del | Operation::Bad) => {}
            }
        }
    }

    pub fn add_links(&mut self, edges: &[AlignmentEdge], sign_off: &SignOff) {
        for &edge in edges {
            if self.edge_provenance(edge).is_none() {
                self.set_edge(edge, Some(LabelProvenance::from_manual_edit(sign_off)));
            }
            let [source, target] = edge.ends();
            if target.is_gap() {
                self.propagate_tag(target, Some(Ins));
                if !self.is_linked(source) {
                    self.propagate_tag(source, Some(Ins));
                }
            } else if self.tag(source).or(self.tag(target)).is_some() {
                self.propagate_rep(source);
            }
        }
    }

    pub fn remove_links(&mut self, edges: &[AlignmentEdge]) {
        edges.iter().for_each(|&edge| self.set_edge(edge, None));
        for &edge in edges {
            let [source, target] = edge.ends();
            if target.is_gap() {
                self.clear_unlinked_insertion(target);
                continue;
            }
            for (word, unlinked_tag) in [(source, Ins), (target, Del)] {
                if self.tag(word) == Some(Rep) && !self.is_linked(word) {
                    self.propagate_tag(word, Some(unlinked_tag));
                }
            }
        }
    }

    /// Skips the positions that are tagged OK.
    pub fn set_severity(
        &mut self,
        positions: &[TokenPosition],
        severity: Option<Severity>,
        sign_off: &SignOff,
    ) {
        for &position in positions {
            let label = self.label(position);
            if label.tag.is_some() {
                self.set_label(position, Label { severity, ..label });
                self.confirm_label(position, sign_off);
            }
        }
    }

    /// Confirms every unreviewed label.
    pub fn mark_done(&mut self, sign_off: &SignOff) {
        let provenances = (self.source.iter_mut().map(|label| &mut label.provenance))
            .chain(self.target.iter_mut().map(|label| &mut label.provenance))
            .chain(self.gaps.iter_mut().map(|label| &mut label.provenance))
            .chain(self.links.iter_mut().map(|link| &mut link.provenance))
            .chain(self.gap_links.iter_mut().map(|link| &mut link.provenance));
        for provenance in provenances {
            provenance.sign_off.get_or_insert_with(|| sign_off.clone());
        }
        self.status = AnnotationStatus::Done;
    }

    pub fn confirm_label(&mut self, position: TokenPosition, sign_off: &SignOff) {
        let mut label = self.label(position);
        label.provenance.sign_off = Some(sign_off.clone());
        self.set_label(position, label);
    }

    fn replace_tag(
        &mut self,
        position: TokenPosition,
        tag: Option<Operation>,
        provenance: LabelProvenance,
    ) {
        let old = self.label(position);
        if old.tag != tag {
            let new = Label {
                tag,
                // The model's severity must not be attributed to the annotator who changed the tag.
                severity: tag
                    .and(old.severity)
                    .filter(|_| old.provenance.is_reviewed()),
                p: old.p,
                ok_before_refinement: false,
                provenance,
            };
            self.set_label(position, new);
        }
    }

    fn propagate_tag(&mut self, position: TokenPosition, tag: Option<Operation>) {
        self.replace_tag(position, tag, LabelOrigin::Propagated.into());
    }

    fn propagate_rep(&mut self, from: TokenPosition) {
        for word in self.find_connected_words(from, |_| true) {
            if self.tag(word) == Some(Ins) {
                self.remove_gap_links(word);
            }
            self.propagate_tag(word, Some(Rep));
        }
    }

    /// A gap link locates an omission, so it is removed with the INS tag.
    fn remove_gap_links(&mut self, position: TokenPosition) {
        let edges = self
            .linked_positions(position)
            .filter_map(|other| AlignmentEdge::between(position, other));
        let edges: Vec<AlignmentEdge> = edges
            .filter(|edge| matches!(edge, AlignmentEdge::Gap(..)))
            .collect();
        for edge in edges {
            self.set_edge(edge, None);
            edge.other_end(position)
                .inspect(|&other| self.clear_unlinked_insertion(other));
        }
    }

    fn clear_unlinked_insertion(&mut self, position: TokenPosition) {
        if self.tag(position) == Some(Ins) && self.linked_positions(position).next().is_none() {
            self.propagate_tag(position, None);
        }
    }
}
