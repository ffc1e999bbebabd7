//! Persistent form of an edit session: a full snapshot or a delta.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use postedit_formats::signature::DocumentSignature;
use serde::{Deserialize, Serialize};

use super::{CursorPosition, SegmentState, ThresholdSettings, UndoStep};

/// Session-level state, which every record holds in full.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionMetadata {
    #[serde(rename = "place")]
    pub position: CursorPosition,
    #[serde(rename = "marking")]
    pub threshold_settings: ThresholdSettings,
    /// Numbers of the retained undo steps.
    #[serde(rename = "steps")]
    pub step_range: Range<usize>,
    /// Number of retained steps that are applied.
    #[serde(rename = "done")]
    pub applied_count: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SessionRecord {
    pub metadata: SessionMetadata,
    /// By index in the file. Segments that were never touched are left out.
    pub segments: BTreeMap<usize, SegmentState>,
    /// By step number.
    pub steps: BTreeMap<usize, UndoStep>,
    /// Present only in a full record, which replaces all earlier records.
    pub orphans: Option<Vec<SegmentState>>,
    /// The file version that the indices refer to. Present only in a full record, and absent from a
    /// store of version 1.
    pub signature: Option<DocumentSignature>,
    /// The file was modified after this record was stored. It matters only without `outline`.
    pub is_file_newer: bool,
}

impl SessionRecord {
    /// Merges `later` into this record. Equivalent to writing the two in sequence.
    pub fn merge(&mut self, later: Self) {
        if later.orphans.is_some() {
            *self = later;
            return;
        }
        self.metadata = later.metadata;
        self.segments.extend(later.segments);
        self.steps.extend(later.steps);
    }
}

/// What has changed since the last record was taken.
#[derive(Clone, Debug, Default)]
pub(super) struct PendingChanges {
    pub needs_full_record: bool,
    pub is_metadata_changed: bool,
    pub segment_indices: BTreeSet<usize>,
    pub step_numbers: BTreeSet<usize>,
}
