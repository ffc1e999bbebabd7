//! The annotator's cursor over words and gaps, and its selection.

use postedit_annotation::TokenPosition;
use postedit_text::SourceWord;

use super::{AnnotatorState, AnnotatorView, Command};
use crate::TextSide;

const JUMP_WORD_COUNT: isize = 5;

/// Keeps one index per side. In the matrix view they are the row and the column.
#[derive(Clone, Debug, Default)]
pub struct TokenCursor {
    pub side: TextSide,
    pub source_index: usize,
    /// Index into the interleaved target sequence: gaps are even and words are odd.
    pub target_slot: usize,
    /// The fixed end of a range selection, on the cursor's side.
    pub(super) anchor: Option<TokenPosition>,
    /// Cursor moves extend the selection without Shift.
    pub(super) is_selecting: bool,
    /// The positions of a selected edit or dispute, which may be on both sides.
    pub(super) selected_positions: Vec<TokenPosition>,
}

impl TokenCursor {
    pub fn position(&self) -> TokenPosition {
        match self.side {
            TextSide::Source => TokenPosition::Source(SourceWord(self.source_index)),
            TextSide::Target => TokenPosition::from_interleaved_index(self.target_slot),
        }
    }

    pub(super) fn deselect(&mut self) {
        (self.anchor, self.is_selecting) = (None, false);
        self.selected_positions.clear();
    }

    pub(super) fn move_to(&mut self, position: TokenPosition, select: bool) {
        if select && TextSide::from_position(position) == self.side {
            self.anchor = self.anchor.or(Some(self.position()));
        } else {
            self.deselect();
        }
        self.selected_positions.clear();
        self.side = TextSide::from_position(position);
        self.source_index = position
            .source_word()
            .map_or(self.source_index, |word| word.0);
        self.target_slot = position.interleaved_index().unwrap_or(self.target_slot);
    }

    /// Selects `positions` and moves to the first one in the target, or else in the source.
    pub(super) fn select_positions(&mut self, positions: Vec<TokenPosition>) {
        let source = positions
            .iter()
            .filter(|position| position.interleaved_index().is_none())
            .min();
        let target = positions
            .iter()
            .filter_map(|position| position.interleaved_index())
            .min();
        for position in source
            .copied()
            .into_iter()
            .chain(target.map(TokenPosition::from_interleaved_index))
        {
            self.move_to(position, false);
        }
        self.selected_positions = positions;
    }
}

impl TextSide {
    pub fn from_position(position: TokenPosition) -> Self {
        match position {
            TokenPosition::Source(_) => Self::Source,
            TokenPosition::Target(_) | TokenPosition::Gap(_) => Self::Target,
        }
    }
}

impl AnnotatorState {
    /// The positions that tag and link commands apply to. A range includes only gaps tagged INS.
    pub fn selection(&self) -> Vec<TokenPosition> {
        let cursor_position = self.cursor.position();
        match self
            .cursor
            .anchor
            .filter(|&anchor| anchor != cursor_position)
        {
            _ if !self.cursor.selected_positions.is_empty() => {
                self.cursor.selected_positions.clone()
            }
            None => vec![cursor_position],
            Some(anchor) => {
                let [from, to] = [anchor, cursor_position].map(index_in_side);
                let range = from.min(to)..=from.max(to);
                let mut candidates = self.navigable_positions(self.cursor.side, false);
                candidates.retain(|&position| range.contains(&index_in_side(position)));
                candidates
            }
        }
    }

    pub fn is_edit_selected(&self) -> bool {
        !self.cursor.selected_positions.is_empty()
    }

    /// The positions on `side` that the cursor can move to, in order.
    pub(super) fn navigable_positions(
        &self,
        side: TextSide,
        includes_all_gaps: bool,
    ) -> Vec<TokenPosition> {
        let (labels, to_gap) = (&self.segment_view.labels, self.is_choosing_gap());
        let is_navigable = |&position: &TokenPosition| match position {
            _ if TextSide::from_position(position) != side => false,
            TokenPosition::Gap(_) => {
                includes_all_gaps
                    || to_gap
                    || labels.target.is_empty()
                    || labels.tag(position).is_some()
            }
            TokenPosition::Target(_) => !to_gap,
            TokenPosition::Source(_) => true,
        };
        labels.positions().filter(is_navigable).collect()
    }

    /// Arrow keys follow the view's layout: graph words and matrix rows are listed vertically.
    pub(super) fn move_cursor(&mut self, command: Command, select: bool) {
        use Command::*;
        let side = self.cursor.side;
        match (self.view, command) {
            (AnnotatorView::EditList, Up) | (AnnotatorView::AlignmentGraph, Left) => {
                self.switch_side(TextSide::Source)
            }
            (AnnotatorView::EditList, Down) | (AnnotatorView::AlignmentGraph, Right) => {
                self.switch_side(TextSide::Target)
            }
            (AnnotatorView::Matrix, Up) => self.move_by(TextSide::Source, -1, select),
            (AnnotatorView::Matrix, Down) => self.move_by(TextSide::Source, 1, select),
            (AnnotatorView::Matrix, Left) => self.move_by(TextSide::Target, -1, select),
            (AnnotatorView::Matrix, Right) => self.move_by(TextSide::Target, 1, select),
            (_, Left | Up) => self.move_by(side, -1, select),
            (_, Right | Down) => self.move_by(side, 1, select),
            (_, JumpLeft) => self.move_by(side, -JUMP_WORD_COUNT, select),
            (_, JumpRight) => self.move_by(side, JUMP_WORD_COUNT, select),
            (_, Start) => self.move_by(side, isize::MIN, select),
            _ => self.move_by(side, isize::MAX, select),
        }
    }

    fn move_by(&mut self, side: TextSide, delta: isize, select: bool) {
        let candidates = self.navigable_positions(side, self.view == AnnotatorView::Matrix);
        let current = if side == TextSide::Source {
            self.cursor.source_index
        } else {
            self.cursor.target_slot
        };
        // The cursor may be between two navigable positions, on a gap tagged OK.
        let from = if delta > 0 {
            candidates
                .partition_point(|&candidate| index_in_side(candidate) <= current)
                .cast_signed()
                - 1
        } else {
            candidates
                .partition_point(|&candidate| index_in_side(candidate) < current)
                .cast_signed()
        };
        let index = from.saturating_add(delta).max(0).cast_unsigned();
        if let Some(&position) = candidates.get(index).or(candidates.last()) {
            self.cursor.move_to(position, select);
        }
    }

    fn switch_side(&mut self, side: TextSide) {
        if side != self.cursor.side
            && self.pending_link.is_none()
            && let Some(position) = self.find_counterpart(self.cursor.position())
        {
            self.cursor.move_to(position, false);
        }
    }

    /// The navigable position on the other side that `position` is linked to. If it has no link,
    /// the one after the partner of the nearest preceding linked word.
    pub fn find_counterpart(&self, position: TokenPosition) -> Option<TokenPosition> {
        let (labels, side) = (&self.segment_view.labels, TextSide::from_position(position));
        let other_side = if side == TextSide::Source {
            TextSide::Target
        } else {
            TextSide::Source
        };
        let candidates = self.navigable_positions(other_side, false);
        let linked = labels
            .linked_positions(position)
            .find(|partner| candidates.contains(partner));
        let preceding_links = labels.edges().filter_map(|edge| {
            let [source, target] = edge.ends();
            let (own_end, other_end) = if side == TextSide::Source {
                (source, target)
            } else {
                (target, source)
            };
            // If the neighbor is linked to a gap, use that gap rather than the next position.
            let after = index_in_side(other_end) + usize::from(!other_end.is_gap());
            (index_in_side(own_end) <= index_in_side(position))
                .then_some((index_in_side(own_end), after))
        });
        let expected = preceding_links.max().map_or(0, |(_, after)| after);
        let next = candidates
            .iter()
            .find(|&&candidate| index_in_side(candidate) >= expected);
        linked.or(next.or(candidates.last()).copied())
    }

    pub(super) fn select_adjacent_edit(&mut self, forwards: bool) {
        let projected_edits = &self.segment_view.projection.edits;
        if projected_edits.is_empty() {
            return self.status_line.show_info("There are no marks here.");
        }
        let cursor_position = self.cursor.position();
        let is_before_cursor = |&edit_index: &usize| {
            let slots = self
                .segment_view
                .edit_positions(edit_index)
                .into_iter()
                .filter_map(TokenPosition::interleaved_index);
            slots
                .min()
                .is_some_and(|slot| slot < self.cursor.target_slot)
        };
        let next_index = (0..projected_edits.len())
            .take_while(is_before_cursor)
            .count();
        let index = match (
            self.segment_view
                .edit_index_at(cursor_position)
                .filter(|_| self.is_edit_selected()),
            forwards,
        ) {
            (Some(current), true) => current + 1,
            (None, true) => next_index,
            (current, false) => current.unwrap_or(next_index) + projected_edits.len() - 1,
        };
        self.cursor.select_positions(
            self.segment_view
                .edit_positions(index % projected_edits.len()),
        );
    }
}

/// The index of `position` within its side: a word index in the source, a slot in the target.
pub(super) fn index_in_side(position: TokenPosition) -> usize {
    (position
        .interleaved_index()
        .or(position.source_word().map(|word| word.0)))
    .unwrap_or_default()
}
