//! Persistent form of an annotation session: a full snapshot or a delta.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use postedit_annotation::{Annotation, AnnotationItem, TokenPosition};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The first 64 bits of a SHA-256 digest. Stable across runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ContentHash(pub i64);

impl ContentHash {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let hash = Sha256::digest(bytes);
        Self(i64::from_le_bytes(std::array::from_fn(|index| hash[index])))
    }

    pub(super) fn from_value(value: &impl Serialize) -> Self {
        Self::from_bytes(&serde_json::to_vec(value).expect("labels and words are plain data"))
    }
}

/// What the segments that nobody has worked on start from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum InitialLabels {
    /// The file's labels, and the model's where it has none
    #[default]
    Auto,
    /// The model's labels
    Model,
    /// Every tag OK, and no links
    Blank,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BlindingConfig {
    /// Fraction of the segments that are annotated blind, in `0.0..=1.0`.
    #[serde(rename = "share")]
    pub fraction: f64,
    pub seed: u64,
}

/// Session-level state, which every record holds in full.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AnnotationMetadata {
    #[serde(rename = "focus")]
    pub focused_key: Option<ContentHash>,
    #[serde(rename = "start")]
    pub initial_labels: InitialLabels,
    pub blinding: BlindingConfig,
    /// Numbers of the retained undo steps.
    #[serde(rename = "steps")]
    pub step_range: Range<usize>,
    /// Number of the first retained step that is not applied.
    #[serde(rename = "done")]
    pub next_step_number: usize,
    /// The segments that have changed since the last export.
    #[serde(rename = "unexported")]
    pub unexported_keys: BTreeSet<ContentHash>,
    /// Hashes of the exported files. Only such a file is overwritten without confirmation.
    #[serde(rename = "exports")]
    pub export_hashes: BTreeSet<ContentHash>,
}

/// Undo and redo both swap `swapped_annotation` with the segment's labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnnotationUndoStep {
    #[serde(rename = "segment")]
    pub segment_key: ContentHash,
    pub cursor: TokenPosition,
    #[serde(rename = "other")]
    pub swapped_annotation: Option<Annotation>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AnnotationRecord {
    pub metadata: AnnotationMetadata,
    /// Only the segments that were edited.
    pub segments: BTreeMap<ContentHash, AnnotationItem>,
    pub steps: BTreeMap<usize, AnnotationUndoStep>,
}
