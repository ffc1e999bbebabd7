//! Adds and removes alignment links: begin at one endpoint, move to the other, and commit.

use postedit_annotation::{AlignmentEdge, TokenPosition};
use postedit_text::SourceWord;

use super::cursor::index_in_side;
use super::{AnnotatorState, AnnotatorView};
use crate::TextSide;

/// Maximum distance, in navigable positions, from the expected partner at which an unlinked word is
/// preferred to it.
const MAX_PARTNER_DISTANCE: usize = 3;

/// Enough for any two phrases. Linking two whole paragraphs would create millions of links.
const MAX_LINKS_PER_COMMAND: usize = 400;

/// A link whose second endpoint is still being chosen.
#[derive(Clone, Debug)]
pub struct PendingLink {
    /// The fixed endpoints, all on one side. The cursor is on the other.
    pub anchors: Vec<TokenPosition>,
    pub to_gap: bool,
}

impl AnnotatorState {
    pub fn is_choosing_gap(&self) -> bool {
        self.pending_link
            .as_ref()
            .is_some_and(|pending_link| pending_link.to_gap)
    }

    pub(super) fn begin_or_commit_link(&mut self, to_gap: bool) {
        let column = self.cursor.target_slot - usize::from(to_gap) * (self.cursor.target_slot % 2);
        if self.view == AnnotatorView::Matrix {
            let row = TokenPosition::Source(SourceWord(self.cursor.source_index));
            let (rows, columns) = match self.cursor.side {
                _ if self.segment_view.labels.source.is_empty() => return,
                TextSide::Source => (
                    self.selected_endpoints(),
                    vec![TokenPosition::from_interleaved_index(column)],
                ),
                TextSide::Target if to_gap => (
                    vec![row],
                    vec![TokenPosition::from_interleaved_index(column)],
                ),
                TextSide::Target => (vec![row], self.selected_endpoints()),
            };
            return self.toggle_links(&rows, &columns);
        }
        match self.pending_link.take() {
            Some(PendingLink {
                anchors,
                to_gap: false,
            }) if to_gap && anchors[0].interleaved_index().is_none() => {
                self.begin_link(anchors, true)
            }
            Some(pending_link) => self.commit_link(&pending_link),
            None if to_gap && self.cursor.side == TextSide::Target => {
                self.begin_link(vec![TokenPosition::from_interleaved_index(column)], false)
            }
            None => self.begin_link(self.selected_endpoints(), to_gap),
        }
    }

    /// The selection on the cursor's side: its words, unless it has only gaps.
    pub(super) fn selected_endpoints(&self) -> Vec<TokenPosition> {
        let mut endpoints = self.selection();
        endpoints.retain(|&position| TextSide::from_position(position) == self.cursor.side);
        if !endpoints.iter().all(|position| position.is_gap()) {
            endpoints.retain(|position| !position.is_gap());
        }
        endpoints
    }

    /// Starts a link from `anchors` and moves the cursor to the predicted partner. Does nothing in
    /// the matrix view, where the cursor already identifies both endpoints.
    pub(super) fn begin_link(&mut self, mut anchors: Vec<TokenPosition>, to_gap: bool) {
        let Some(&first) = anchors
            .first()
            .filter(|_| self.view != AnnotatorView::Matrix)
        else {
            return;
        };
        anchors.retain(|&position| {
            TextSide::from_position(position) == TextSide::from_position(first)
        });
        self.pending_link = Some(PendingLink { anchors, to_gap });
        match self.predict_partner(first) {
            Some(position) => self.cursor.move_to(position, false),
            None => self.pending_link = None,
        }
    }

    fn predict_partner(&self, anchor: TokenPosition) -> Option<TokenPosition> {
        let (labels, expected) = (&self.segment_view.labels, self.find_counterpart(anchor)?);
        if self.is_choosing_gap()
            || labels
                .linked_positions(anchor)
                .any(|partner| partner == expected)
        {
            return Some(expected);
        }
        let candidates = self.navigable_positions(TextSide::from_position(expected), false);
        let expected_index = candidates
            .partition_point(|&candidate| index_in_side(candidate) < index_in_side(expected));
        let nearby_unlinked = candidates
            .into_iter()
            .enumerate()
            .filter(|&(index, candidate)| {
                index.abs_diff(expected_index) <= MAX_PARTNER_DISTANCE
                    && !candidate.is_gap()
                    && !labels.is_linked(candidate)
            });
        let nearest = nearby_unlinked.min_by_key(|(index, _)| index.abs_diff(expected_index));
        Some(nearest.map_or(expected, |(_, candidate)| candidate))
    }

    /// Toggles the links to the selection, and returns the cursor to the first anchor.
    pub(super) fn commit_link(&mut self, pending_link: &PendingLink) {
        self.toggle_links(&pending_link.anchors, &self.selected_endpoints());
        self.cursor.move_to(pending_link.anchors[0], false);
    }

    /// Links all pairs in `from_positions` x `to_positions`, or unlinks them if all are linked.
    pub(super) fn toggle_links(
        &mut self,
        from_positions: &[TokenPosition],
        to_positions: &[TokenPosition],
    ) {
        if from_positions.len() * to_positions.len() > MAX_LINKS_PER_COMMAND {
            return self.status_line.show_warning(format!(
                "That is over {MAX_LINKS_PER_COMMAND} links at once. Select fewer words."
            ));
        }
        let edges = from_positions.iter().flat_map(|&from| {
            to_positions
                .iter()
                .filter_map(move |&to| AlignmentEdge::between(from, to))
        });
        let edges: Vec<AlignmentEdge> = edges.collect();
        self.update_labels(|labels, sign_off| {
            if edges
                .iter()
                .all(|&edge| labels.edge_provenance(edge).is_some())
            {
                labels.remove_links(&edges)
            } else {
                labels.add_links(&edges, sign_off)
            }
        });
        self.cursor.deselect();
    }

    pub(super) fn unlink_selection(&mut self) {
        let selection = self.selection();
        let is_incident =
            |edge: &AlignmentEdge| edge.ends().iter().any(|end| selection.contains(end));
        let edges: Vec<AlignmentEdge> = self
            .segment_view
            .labels
            .edges()
            .filter(is_incident)
            .collect();
        if edges.is_empty() {
            return self
                .status_line
                .show_info("There is no link to remove here.");
        }
        self.update_labels(|labels, _| labels.remove_links(&edges));
    }
}
