//! The parts of a report that describe the evaluated data.

use postedit_annotation::metrics::MetricReport;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::ScoredSegment;

/// Adds the total and unassessed counts of `segments` to `report`.
pub fn add_scored_segment_counts(report: &mut MetricReport, segments: &[ScoredSegment]) {
    let unassessed = segments.iter().filter(|segment| segment.scores.is_none());
    report.add_segment_counts(segments.len(), unassessed.count());
}

/// A short hash of `data`, for a signature.
pub fn fingerprint(data: &impl Serialize) -> String {
    let digest = Sha256::digest(serde_json::to_vec(data).expect("labels and text serialize"));
    hex::encode(&digest[..4])
}
