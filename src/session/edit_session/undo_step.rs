//! The undo steps of an edit session. One step may change several segments.

use postedit_text::Change;
use serde::{Deserialize, Serialize};

use super::{CursorPosition, SegmentStatus};

/// How many steps can be undone.
pub const MAX_UNDO_STEPS: usize = 10_000;

/// A stored undo step does not apply to the text of its segment.
#[derive(Debug, thiserror::Error)]
#[error(
    "The stored undo history of segment {} is damaged, so this step cannot be applied. The text is unchanged.",
    .segment_index.saturating_add(1)
)]
pub struct CorruptHistory {
    pub(super) segment_index: usize,
}

/// The changes of one undo step to one segment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SegmentDelta {
    #[serde(rename = "segment")]
    pub segment_index: usize,
    /// Each change applies to the result of the previous one.
    pub changes: Vec<Change>,
    pub(super) before: SegmentStatus,
    pub(super) after: SegmentStatus,
}

/// The unit of undo and redo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UndoStep {
    pub revisions: Vec<SegmentDelta>,
    #[serde(rename = "from")]
    pub(super) position_before: CursorPosition,
    #[serde(rename = "to")]
    pub(super) position_after: CursorPosition,
}

impl SegmentDelta {
    pub(super) fn extend(&mut self, next: Self) {
        self.after = next.after;
        for change in next.changes {
            match self.changes.last().and_then(|last| last.compose(&change)) {
                Some(composed) => {
                    *self.changes.last_mut().expect("`changes` is not empty") = composed
                }
                None => self.changes.push(change),
            }
        }
    }

    pub(super) fn inverted(&self) -> Self {
        Self {
            segment_index: self.segment_index,
            changes: self.changes.iter().rev().map(Change::inverted).collect(),
            before: self.after.clone(),
            after: self.before.clone(),
        }
    }
}

impl UndoStep {
    /// Appends `next` if both steps change only the same segment. Returns whether it did.
    pub(super) fn try_merge(&mut self, next: &Self) -> bool {
        match (&mut self.revisions[..], &next.revisions[..]) {
            ([earlier], [later]) if earlier.segment_index == later.segment_index => {
                earlier.extend(later.clone());
                self.position_after = next.position_after;
                true
            }
            _ => false,
        }
    }

    pub(super) fn inverted(&self) -> Self {
        Self {
            revisions: self
                .revisions
                .iter()
                .rev()
                .map(SegmentDelta::inverted)
                .collect(),
            position_before: self.position_after,
            position_after: self.position_before,
        }
    }

    /// Maps segment indices through `new_index`, and drops the revisions for which it returns
    /// `None`. Returns whether any revision remains.
    pub(super) fn remap_segments(&mut self, new_index: impl Fn(usize) -> Option<usize>) -> bool {
        self.revisions.retain_mut(|revision| {
            new_index(revision.segment_index)
                .inspect(|&index| revision.segment_index = index)
                .is_some()
        });
        let Some(first) = self.revisions.first() else {
            return false;
        };
        for position in [&mut self.position_before, &mut self.position_after] {
            *position = match new_index(position.segment_index) {
                Some(segment_index) => CursorPosition {
                    segment_index,
                    ..*position
                },
                None => CursorPosition::at_segment_start(first.segment_index),
            };
        }
        true
    }
}
