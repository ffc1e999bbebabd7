//! Disagreements between annotators on a segment, and the initial labels for adjudication.

use std::collections::BTreeSet;

use super::positions::is_next_word;
use super::{
    AlignmentEdge, Annotation, AnnotationStatus, Label, LabelOrigin, LabelProvenance, SignOff,
    TokenPosition,
};

/// One annotator's labels for a segment.
#[derive(Clone, Debug, PartialEq)]
pub struct Submission {
    pub annotator_name: String,
    pub annotation: Annotation,
}

/// A connected group of differences, which is resolved as a unit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dispute {
    /// The positions whose labels differ, and the ends of `edges`.
    pub positions: BTreeSet<TokenPosition>,
    /// The links that only some submissions have.
    pub edges: BTreeSet<AlignmentEdge>,
}

impl Dispute {
    /// Sorted by target position. All `submissions` must label the same tokens.
    pub fn find_all(submissions: &[Submission]) -> Vec<Self> {
        let Some(first) = submissions.first() else {
            return Vec::new();
        };
        let annotations = || submissions.iter().map(|submission| &submission.annotation);
        let tags = |position| {
            annotations()
                .map(|labels| labels.tag(position))
                .collect::<Vec<_>>()
        };
        let differs = |&position: &TokenPosition| {
            let severities = annotations().filter_map(|labels| labels.label(position).severity);
            BTreeSet::from_iter(tags(position)).len() > 1
                || BTreeSet::from_iter(severities).len() > 1
        };
        let differing: BTreeSet<TokenPosition> =
            first.annotation.positions().filter(differs).collect();
        let mut disputes = Vec::new();
        for &position in &differing {
            let before = differing.range(..position).next_back().copied();
            let run = before
                .filter(|&before| is_next_word(position, before) && tags(before) == tags(position));
            insert_dispute(&mut disputes, run.into_iter().chain([position]), None);
        }
        for edge in BTreeSet::from_iter(annotations().flat_map(Annotation::edges)) {
            if annotations().any(|labels| labels.edge_provenance(edge).is_none()) {
                insert_dispute(&mut disputes, edge.ends(), Some(edge));
            } else if edge.ends().iter().all(|end| differing.contains(end)) {
                insert_dispute(&mut disputes, edge.ends(), None);
            }
        }
        disputes.sort_by_key(|dispute| {
            let interleaved_indices = dispute
                .positions
                .iter()
                .filter_map(|position| position.interleaved_index());
            (
                interleaved_indices.min().unwrap_or(usize::MAX),
                dispute.positions.first().copied(),
            )
        });
        disputes
    }

    /// Whether both annotations have the same tags, severities and links within this dispute.
    pub fn is_equal_in(&self, first: &Annotation, other: &Annotation) -> bool {
        let get_tag_and_severity = |labels: &Annotation, position| {
            let label = labels.label(position);
            (label.tag, label.severity)
        };
        self.positions.iter().all(|&position| {
            get_tag_and_severity(first, position) == get_tag_and_severity(other, position)
        }) && self.edges.iter().all(|&edge| {
            first.edge_provenance(edge).is_some() == other.edge_provenance(edge).is_some()
        })
    }

    pub fn is_resolved_in(&self, merged: &Annotation) -> bool {
        self.positions
            .iter()
            .all(|&position| merged.label(position).provenance.is_reviewed())
    }

    /// Copies the labels within this dispute from `chosen` to `merged`, as reviewed.
    pub fn resolve_with(&self, merged: &mut Annotation, chosen: &Annotation, sign_off: &SignOff) {
        self.copy_labels(merged, chosen, |old| LabelProvenance {
            origin: old.origin,
            sign_off: Some(sign_off.clone()),
        });
    }

    fn copy_labels(
        &self,
        to: &mut Annotation,
        from: &Annotation,
        map_provenance: impl Fn(&LabelProvenance) -> LabelProvenance,
    ) {
        for &position in &self.positions {
            let label = from.label(position);
            to.set_label(
                position,
                Label {
                    provenance: map_provenance(&label.provenance),
                    ..label
                },
            );
        }
        for &edge in &self.edges {
            to.set_edge(edge, from.edge_provenance(edge).map(&map_provenance));
        }
    }
}

/// Adds a dispute over `positions`, merged with every dispute that overlaps it.
fn insert_dispute(
    disputes: &mut Vec<Dispute>,
    positions: impl IntoIterator<Item = TokenPosition>,
    edge: Option<AlignmentEdge>,
) {
    let positions = BTreeSet::from_iter(positions);
    let mut joined = Dispute {
        positions: positions.clone(),
        edges: edge.into_iter().collect(),
    };
    for other in disputes.extract_if(.., |other| !other.positions.is_disjoint(&positions)) {
        joined.positions.extend(other.positions);
        joined.edges.extend(other.edges);
    }
    disputes.push(joined);
}

/// Takes the unanimous labels, and in each dispute the majority version, which stays unreviewed
/// until it is resolved. The first submission wins a tied vote.
pub fn merge_submissions(submissions: &[Submission]) -> Option<Annotation> {
    let finished = submissions
        .iter()
        .find(|submission| submission.annotation.is_final());
    let mut merged = finished.or(submissions.first())?.annotation.clone();
    if submissions.len() == 1 {
        return Some(merged);
    }
    let annotations = || submissions.iter().map(|submission| &submission.annotation);
    for position in merged.positions() {
        let label = merged.label(position);
        let severity = label
            .tag
            .and(annotations().find_map(|labels| labels.label(position).severity));
        merged.set_label(position, Label { severity, ..label });
    }
    for dispute in Dispute::find_all(submissions) {
        let count_votes = |first: &&Annotation| {
            annotations()
                .filter(|other| dispute.is_equal_in(first, other))
                .count()
        };
        dispute.copy_labels(
            &mut merged,
            annotations().rev().max_by_key(count_votes)?,
            |_| LabelOrigin::Propagated.into(),
        );
        merged.status = AnnotationStatus::Open;
    }
    let commented = submissions
        .iter()
        .filter(|submission| !submission.annotation.comment.is_empty());
    let comments = commented.map(
        |Submission {
             annotator_name: name,
             annotation,
         }| format!("{name}: {}", annotation.comment),
    );
    merged.comment = comments.collect::<Vec<_>>().join("; ");
    merged.seconds = annotations().map(|labels| labels.seconds).sum();
    Some(merged)
}
