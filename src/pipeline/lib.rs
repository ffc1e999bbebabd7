//! From segments to scores, suggestions and reports: for the commands, and on a worker thread for
//! the editor.

pub mod analysis;
mod lazy_model;
pub mod record;
pub mod reporters;
mod request;
mod scorer;
mod segment_checker;
mod suggestion_service;
pub mod suggestions;
mod termbase;
pub mod worker;

pub use request::{
    ModelStatus, RequestKey, ScoreError, ScoreRequest, ScoredPair, SuggestionRequest,
    WorkerResponse,
};
pub use scorer::{PersistentCache, ScoreLookup, ScoreResult, Scorer};
pub use segment_checker::{
    CheckedSegment, SegmentChecker, SegmentPrediction, SegmentPredictor, UnassessedReason,
};
pub use suggestion_service::{SuggesterLoader, SuggestionRecord, SuggestionService};
pub use termbase::create_checker;
