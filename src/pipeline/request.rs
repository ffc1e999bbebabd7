//! Requests to the model worker thread, and its responses.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use postedit_qe::{Candidate, InfillRequest, Scores, SkipReason};
use postedit_text::{SentencePair, SourceWord};

/// A hash of a model fingerprint and a segment's texts, or of an `InfillRequest`. Valid only within
/// one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RequestKey(u64);

impl RequestKey {
    pub fn new(fingerprint: &str, source: &str, target: &str) -> Self {
        Self::from_hashable((fingerprint, source, target))
    }

    /// Takes the fields of an [`InfillRequest`], which is expensive to build.
    pub fn from_infill_parts(
        pair: &SentencePair,
        replaced: &Range<usize>,
        source: &[SourceWord],
    ) -> Self {
        Self::from_hashable((pair, replaced, source))
    }

    fn from_hashable(value: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        Self(hasher.finish())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ScoreRequest {
    pub key: RequestKey,
    pub source: String,
    pub target: String,
    /// A fixed tokenization. If `None`, the worker tokenizes `source` and `target`.
    pub tokenized_pair: Option<SentencePair>,
    /// The segment is focused, so the request does not wait for a batch to fill.
    pub is_urgent: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SuggestionRequest {
    pub key: RequestKey,
    pub infill_request: InfillRequest,
    /// The cursor is at or about to reach the span. Precedes all score requests but the urgent
    /// ones.
    pub is_urgent: bool,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ScoreError {
    #[error(transparent)]
    Skipped(#[from] SkipReason),
    #[error("the model failed on this segment: {0}")]
    Failed(String),
}

/// A tokenized segment, with the scores that index its words.
#[derive(Clone, Debug, PartialEq)]
pub struct ScoredPair {
    pub pair: SentencePair,
    pub scores: Result<Scores, ScoreError>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ModelStatus {
    /// Holds the loader's progress message.
    Loading(String),
    Ready,
    /// Holds the reason.
    Unavailable(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum WorkerResponse {
    EstimatorStatus(ModelStatus),
    /// An incremental model's tags. `FinalScores` follows unless the request is canceled.
    PartialScores(RequestKey, Arc<ScoredPair>),
    FinalScores(RequestKey, Arc<ScoredPair>),
    SuggesterStatus(ModelStatus),
    /// Holds the candidates, or the infilling model's error message.
    Candidates(RequestKey, Result<Vec<Candidate>, String>),
}
