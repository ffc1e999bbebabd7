//! Layout of the alignment graph: assigns phrases to rows, and slanted edges to vertical tracks.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use postedit_editor::{ProjectedEdits, ProjectedWord};

/// Adjacent words that share a row.
#[derive(Clone, Debug, PartialEq)]
pub struct Phrase {
    pub words: Range<usize>,
    pub edit_index: Option<usize>,
    pub row: usize,
}

/// Indices of a source phrase and a target phrase that are aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub source: usize,
    pub target: usize,
}

#[derive(Debug)]
pub struct GraphLayout {
    pub source: Vec<Phrase>,
    pub target: Vec<Phrase>,
    pub edges: BTreeSet<Edge>,
    pub height: usize,
}

impl GraphLayout {
    pub fn new(projected_edits: &ProjectedEdits) -> Self {
        let create_phrase = |(index, word): (usize, &ProjectedWord)| Phrase {
            words: index..index + 1,
            edit_index: word.edit_index,
            row: 0,
        };
        let links = projected_edits.links.iter().enumerate();
        let mut layout = Self {
            source: projected_edits
                .source
                .iter()
                .enumerate()
                .map(create_phrase)
                .collect(),
            target: projected_edits
                .target
                .iter()
                .enumerate()
                .map(create_phrase)
                .collect(),
            edges: links
                .flat_map(|(target, sources)| {
                    sources.iter().map(move |&source| Edge { source, target })
                })
                .collect(),
            height: 0,
        };
        layout.merge_equivalent_phrases();
        layout.merge_reordered_runs();
        layout.assign_rows();
        layout
    }

    /// The adjacency lists of the source phrases and of the target phrases.
    pub fn build_adjacency_lists(&self) -> [Vec<Vec<usize>>; 2] {
        let (mut source_neighbors, mut target_neighbors) = (
            vec![Vec::new(); self.source.len()],
            vec![Vec::new(); self.target.len()],
        );
        for edge in &self.edges {
            source_neighbors[edge.source].push(edge.target);
            target_neighbors[edge.target].push(edge.source);
        }
        [source_neighbors, target_neighbors]
    }

    /// Merges adjacent phrases that are in the same edit, or in none and have the same neighbors.
    fn merge_equivalent_phrases(&mut self) {
        let find_mergeable = |phrases: &[Phrase], neighbors: &[Vec<usize>]| -> BTreeSet<usize> {
            let is_mergeable = |&next: &usize| {
                let edit_index = phrases[next].edit_index;
                edit_index == phrases[next - 1].edit_index
                    && (edit_index.is_some() || neighbors[next] == neighbors[next - 1])
            };
            (1..phrases.len()).filter(is_mergeable).collect()
        };
        let [source_neighbors, target_neighbors] = self.build_adjacency_lists();
        self.merge_phrases(
            &find_mergeable(&self.source, &source_neighbors),
            &find_mergeable(&self.target, &target_neighbors),
        );
    }

    /// Merges consecutive reordered one-to-one phrases outside edits, so that they share one edge.
    fn merge_reordered_runs(&mut self) {
        let [source_neighbors, target_neighbors] = self.build_adjacency_lists();
        let horizontal_edges: BTreeSet<Edge> = self.find_longest_chain().into_iter().collect();
        let is_simple_reordering = |edge: &Edge| {
            self.edges.contains(edge)
                && !horizontal_edges.contains(edge)
                && source_neighbors[edge.source].len() + target_neighbors[edge.target].len() == 2
                && self.source[edge.source]
                    .edit_index
                    .or(self.target[edge.target].edit_index)
                    .is_none()
        };
        let reordered_edges = self.edges.iter().filter(|edge| is_simple_reordering(edge));
        let successors = reordered_edges
            .map(|edge| Edge {
                source: edge.source + 1,
                target: edge.target + 1,
            })
            .filter(is_simple_reordering);
        let (source, target) = successors.map(|edge| (edge.source, edge.target)).unzip();
        self.merge_phrases(&source, &target);
    }

    /// Merges each phrase whose index is in `source` or `target` into its predecessor.
    fn merge_phrases(&mut self, source: &BTreeSet<usize>, target: &BTreeSet<usize>) {
        let merge_side = |phrases: &mut Vec<Phrase>, successors: &BTreeSet<usize>| {
            let mut new_indices = Vec::new();
            for (index, phrase) in std::mem::take(phrases).into_iter().enumerate() {
                match phrases.last_mut().filter(|_| successors.contains(&index)) {
                    Some(last) => last.words.end = phrase.words.end,
                    None => phrases.push(phrase),
                }
                new_indices.push(phrases.len() - 1);
            }
            new_indices
        };
        let (source, target) = (
            merge_side(&mut self.source, source),
            merge_side(&mut self.target, target),
        );
        let renumber_edge = |edge: &Edge| Edge {
            source: source[edge.source],
            target: target[edge.target],
        };
        self.edges = self.edges.iter().map(renumber_edge).collect();
    }

    /// The longest chain of edges that increases on both sides, found by patience sorting.
    fn find_longest_chain(&self) -> Vec<Edge> {
        let mut edges: Vec<Edge> = self.edges.iter().copied().collect();
        edges.sort_by_key(|edge| (edge.source, Reverse(edge.target)));
        let (mut ends, mut previous): (Vec<usize>, Vec<Option<usize>>) = Default::default();
        for (index, edge) in edges.iter().enumerate() {
            let length = ends.partition_point(|&end| edges[end].target < edge.target);
            previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
            match ends.get_mut(length) {
                Some(end) => *end = index,
                None => ends.push(index),
            }
        }
        let backwards = std::iter::successors(ends.last().copied(), |&index| previous[index]);
        let mut chain: Vec<Edge> = backwards.map(|index| edges[index]).collect();
        chain.reverse();
        chain
    }

    /// Edges of the longest chain are horizontal. Every other phrase gets its own row, so that its
    /// edge is unobstructed.
    fn assign_rows(&mut self) {
        let sentinel = Edge {
            source: self.source.len(),
            target: self.target.len(),
        };
        let (mut source, mut target) = (0, 0);
        for edge in self.find_longest_chain().into_iter().chain([sentinel]) {
            for phrase in self.source[source..edge.source]
                .iter_mut()
                .chain(&mut self.target[target..edge.target])
            {
                phrase.row = self.height;
                self.height += 1;
            }
            if edge != sentinel {
                (self.source[edge.source].row, self.target[edge.target].row) =
                    (self.height, self.height);
                self.height += 1;
            }
            (source, target) = (edge.source + 1, edge.target + 1);
        }
    }

    /// The top and bottom row of `edge`, inclusive.
    pub fn get_row_bounds(&self, edge: Edge) -> (usize, usize) {
        let (source_row, target_row) = (self.source[edge.source].row, self.target[edge.target].row);
        (source_row.min(target_row), source_row.max(target_row))
    }

    /// Assigns a vertical track to each of `edges` that is not horizontal, such that none overlap.
    pub fn assign_tracks(&self, edges: impl Iterator<Item = Edge>) -> Vec<(Edge, usize)> {
        let mut edges: Vec<Edge> = edges
            .filter(|&edge| self.get_row_bounds(edge).0 < self.get_row_bounds(edge).1)
            .collect();
        edges.sort_by_key(|&edge| self.get_row_bounds(edge));
        let mut track_end_rows: Vec<usize> = Vec::new();
        let assign_track = |edge| {
            let (top, bottom) = self.get_row_bounds(edge);
            let track = track_end_rows
                .iter()
                .position(|&end_row| end_row < top)
                .unwrap_or(track_end_rows.len());
            track_end_rows.resize(track_end_rows.len().max(track + 1), 0);
            track_end_rows[track] = bottom;
            (edge, track)
        };
        edges.into_iter().map(assign_track).collect()
    }
}

#[cfg(test)]
mod tests {
    use postedit_text::Span;

    use super::*;

    /// `links` has the source words of each target word.
    fn create_layout(source_word_count: usize, links: &[&[usize]]) -> GraphLayout {
        let words = |count| {
            vec![
                ProjectedWord {
                    span: Span::new(0, 1),
                    edit_index: None
                };
                count
            ]
        };
        let links: Vec<Vec<usize>> = links.iter().map(|links| links.to_vec()).collect();
        GraphLayout::new(&ProjectedEdits {
            source: words(source_word_count),
            target: words(links.len()),
            links,
            ..ProjectedEdits::default()
        })
    }

    #[test]
    fn longest_chain_is_horizontal_and_reordered_run_shares_one_edge() {
        let layout = create_layout(5, &[&[3], &[4], &[0], &[1], &[2]]);
        let moved = layout.assign_tracks(layout.edges.iter().copied());
        assert_eq!((layout.edges.len(), moved.len()), (4, 1));
        assert_eq!(layout.source[moved[0].0.source].words, 3..5);
        assert_eq!(layout.target[moved[0].0.target].words, 0..2);
    }

    #[test]
    fn words_with_one_translation_share_a_row() {
        let layout = create_layout(3, &[&[0, 1], &[2], &[2]]);
        assert_eq!(
            (
                layout.height,
                layout.source[0].words.clone(),
                layout.target[1].words.clone()
            ),
            (2, 0..2, 1..3)
        );
    }

    #[test]
    fn overlapping_edges_get_different_tracks() {
        let layout = create_layout(4, &[&[3], &[2], &[1], &[0]]);
        let tracks: BTreeSet<usize> = layout
            .assign_tracks(layout.edges.iter().copied())
            .iter()
            .map(|(_, track)| *track)
            .collect();
        assert_eq!(tracks.len(), 3);
    }
}
