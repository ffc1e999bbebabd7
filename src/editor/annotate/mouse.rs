//! Mouse handling: dragging within one side selects, and dragging to the other side links.

use std::time::Instant;

use postedit_annotation::TokenPosition;

use super::{AnnotatorState, Command, PendingLink};
use crate::form::DialogHost;
use crate::{ClickTarget, TextSide};

/// A mouse event other than a left click, with the element under the pointer.
#[derive(Clone, Copy, Debug)]
pub enum PointerEvent {
    Drag(ClickTarget),
    Release(ClickTarget),
    RightClick(ClickTarget),
}

pub(super) struct DragState {
    origin: TokenPosition,
    /// The selection when the drag began.
    anchors: Vec<TokenPosition>,
    has_moved: bool,
}

impl AnnotatorState {
    pub(super) fn handle_pointer_event(&mut self, event: PointerEvent, now: Instant) {
        match event {
            _ if self.dialog.is_some() => {}
            PointerEvent::RightClick(click) => {
                self.on_input(now, |state| state.handle_right_click(click))
            }
            // A button release must not clear the notice that its click produced.
            _ if self.drag.is_none() => {}
            PointerEvent::Drag(click) => self.on_input(now, |state| state.handle_drag(click)),
            PointerEvent::Release(click) => self.on_input(now, |state| state.handle_release(click)),
        }
    }

    pub(super) fn handle_click(&mut self, click: ClickTarget) {
        self.drag = None;
        match click {
            ClickTarget::Command(command) => self.run_command(command, false),
            ClickTarget::Action(action) => self.run_dialog_action(action),
            ClickTarget::Choice(row) => self.select_choice(row),
            ClickTarget::Segment(index) => self.go_to_segment(index),
            ClickTarget::AlignmentEdge(edge)
                if edge
                    .ends()
                    .into_iter()
                    .all(|end| self.contains_position(end)) =>
            {
                let [source, target] = edge.ends();
                self.cursor.move_to(source, false);
                self.cursor.move_to(target, false);
                self.toggle_links(&[source], &[target]);
            }
            _ => self.handle_press(click),
        }
    }

    /// Whether `position` is in this segment. A click may refer to a stale frame.
    fn contains_position(&self, position: TokenPosition) -> bool {
        self.segment_view
            .labels
            .positions()
            .any(|candidate| candidate == position)
    }

    fn resolve_position(&self, click: ClickTarget) -> Option<TokenPosition> {
        match click {
            ClickTarget::Token(position) => self.contains_position(position).then_some(position),
            ClickTarget::Source(offset) => self
                .segment_view
                .position_at_offset(TextSide::Source, offset),
            ClickTarget::Target(offset) => self
                .segment_view
                .position_at_offset(TextSide::Target, offset),
            ClickTarget::Edit(edit_index)
                if edit_index < self.segment_view.projection.edits.len() =>
            {
                let positions = self.segment_view.edit_positions(edit_index);
                (positions
                    .iter()
                    .find(|position| position.interleaved_index().is_some()))
                .or(positions.first())
                .copied()
            }
            _ => None,
        }
    }

    fn handle_press(&mut self, click: ClickTarget) {
        let Some(position) = self.resolve_position(click) else {
            return;
        };
        if let Some(pending_link) = self
            .pending_link
            .take()
            .filter(|_| TextSide::from_position(position) == self.cursor.side)
        {
            let gap = position
                .interleaved_index()
                .filter(|_| pending_link.to_gap)
                .map(|slot| slot - slot % 2);
            self.cursor.move_to(
                gap.map_or(position, TokenPosition::from_interleaved_index),
                false,
            );
            return self.commit_link(&pending_link);
        }
        match click {
            ClickTarget::Edit(edit_index) => self
                .cursor
                .select_positions(self.segment_view.edit_positions(edit_index)),
            _ if self.is_in_selected_range(position) => {}
            _ => self.cursor.move_to(position, false),
        }
        self.drag = Some(DragState {
            origin: position,
            anchors: self.selected_endpoints(),
            has_moved: false,
        });
    }

    fn is_in_selected_range(&self, position: TokenPosition) -> bool {
        self.cursor.anchor.is_some() && self.selection().contains(&position)
    }

    fn handle_drag(&mut self, click: ClickTarget) {
        let (Some(position), Some(drag)) = (self.resolve_position(click), &mut self.drag) else {
            return;
        };
        drag.has_moved |= position != drag.origin;
        if drag.has_moved {
            let has_crossed =
                TextSide::from_position(position) != TextSide::from_position(drag.origin);
            self.pending_link = has_crossed.then(|| PendingLink {
                anchors: drag.anchors.clone(),
                to_gap: false,
            });
            self.cursor.move_to(drag.origin, false);
            self.cursor.move_to(position, true);
        }
    }

    fn handle_release(&mut self, click: ClickTarget) {
        self.handle_drag(click);
        match (self.drag.take(), self.pending_link.take()) {
            (_, Some(pending_link)) if self.resolve_position(click).is_some() => {
                self.commit_link(&pending_link)
            }
            (Some(drag), _) if !drag.has_moved && self.is_in_selected_range(drag.origin) => {
                self.cursor.move_to(drag.origin, false);
            }
            _ => {}
        }
    }

    fn handle_right_click(&mut self, click: ClickTarget) {
        let Some(position) = self.resolve_position(click) else {
            return;
        };
        if self.pending_link.is_some() {
            self.run_command(Command::Cancel, false);
        }
        if !self.is_in_selected_range(position) {
            self.cursor.move_to(position, false);
        }
        self.toggle_tag();
    }
}
