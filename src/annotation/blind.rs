//! Selects the segments that are annotated blind, to measure anchoring on model labels.

use sha2::{Digest, Sha256};

/// `fraction` is in `0.0..=1.0`. The result depends only on the arguments, so it is the same for
/// every annotator and batch order.
pub fn is_blind(seed: u64, id: &str, fraction: f64) -> bool {
    let hash = Sha256::new()
        .chain_update(seed.to_le_bytes())
        .chain_update(id)
        .finalize();
    let sample = u32::from_le_bytes([hash[0], hash[1], hash[2], hash[3]]);
    f64::from(sample) < fraction * 2f64.powi(32)
}
