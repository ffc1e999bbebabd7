//! Tracks which segments have scores, and schedules requests for the others.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use postedit_pipeline::{ModelStatus, RequestKey, ScoreRequest, ScoredPair, WorkerResponse};
use postedit_qe::ModelCard;
use postedit_session::edit_session::SegmentState;
use postedit_text::Change;

use super::projection::TrackedAnalysis;
use crate::scheduler::{RequestScheduler, resolve_initial_model};

/// Maximum number of requests outside the priority window. Bounds the cost in a large file.
const PREFETCH_SEGMENT_COUNT: usize = 48;

/// Each frame maps every word through every change, so a step with more changes in one segment
/// discards its scores until it is rescored.
const MAX_TRACKED_CHANGES: usize = 64;

pub struct ScoringState {
    pub card: ModelCard,
    pub status: ModelStatus,
    /// All responses so far, so that repetitions and undone changes need no inference.
    responses: HashMap<RequestKey, Arc<ScoredPair>>,
    /// Responses with tags but no alignment yet. They are shown, but their segments stay pending.
    partial_responses: HashMap<RequestKey, Arc<ScoredPair>>,
    segments: Vec<Option<TrackedAnalysis>>,
    /// The segments whose working text has no analysis yet.
    pending_indices: BTreeSet<usize>,
    pub(super) scheduler: RequestScheduler<RequestKey>,
    /// The last call of `schedule_requests` found cached responses, so the next may find more.
    pub(super) has_backlog: bool,
}

impl ScoringState {
    /// `card` is the model card, or the reason why no model is available.
    pub(super) fn new(card: Result<ModelCard, String>, segment_count: usize) -> Self {
        let (card, status) = resolve_initial_model(card);
        let mut scoring = Self {
            card,
            status,
            responses: HashMap::new(),
            partial_responses: HashMap::new(),
            segments: Vec::new(),
            pending_indices: BTreeSet::new(),
            scheduler: RequestScheduler::default(),
            has_backlog: false,
        };
        scoring.reset(segment_count);
        scoring
    }

    pub(super) fn reset(&mut self, segment_count: usize) {
        self.segments = vec![None; segment_count];
        self.pending_indices = (0..segment_count).collect();
    }

    pub fn scored_count(&self) -> usize {
        self.segments.len() - self.pending_indices.len()
    }

    pub fn is_pending(&self, index: usize) -> bool {
        self.pending_indices.contains(&index)
    }

    /// Whether the segment's edits come from a partial response whose alignment is pending.
    pub(super) fn is_alignment_pending(&self, index: usize) -> bool {
        let is_shown = |tags| {
            self.get(index)
                .is_some_and(|tracked| Arc::ptr_eq(&tracked.analysis, tags))
        };
        self.partial_responses.values().any(is_shown)
    }

    pub(super) fn get(&self, index: usize) -> Option<&TrackedAnalysis> {
        self.segments[index].as_ref()
    }

    /// Ignores suggestion responses.
    pub(super) fn handle_response(&mut self, response: WorkerResponse) {
        match response {
            WorkerResponse::EstimatorStatus(status) => self.status = status,
            WorkerResponse::PartialScores(key, analysis) => {
                drop(self.partial_responses.insert(key, analysis))
            }
            WorkerResponse::FinalScores(key, analysis) => {
                self.partial_responses.remove(&key);
                self.responses.insert(key, analysis);
            }
            WorkerResponse::SuggesterStatus(_) | WorkerResponse::Candidates(..) => {}
        }
    }

    pub(super) fn track_changes(&mut self, index: usize, changes: &[Change]) {
        if changes.len() > MAX_TRACKED_CHANGES {
            self.segments[index] = None;
        } else if let Some(scored) = &mut self.segments[index] {
            scored.changes.extend_from_slice(changes);
        }
        if !changes.is_empty() {
            self.pending_indices.insert(index);
        }
    }

    /// Assigns cached responses to pending segments, and returns the request list if it changed.
    /// `priority_indices` starts with the focus, which is not requested while `is_typing`.
    pub(super) fn schedule_requests(
        &mut self,
        segment_states: &[SegmentState],
        priority_indices: &[usize],
        is_typing: bool,
    ) -> Option<Vec<ScoreRequest>> {
        let focus = priority_indices[0];
        let other_indices = self
            .pending_indices
            .range(focus..)
            .chain(self.pending_indices.range(..focus));
        let other_indices = other_indices
            .filter(|index| !priority_indices.contains(index))
            .take(PREFETCH_SEGMENT_COUNT);
        let priority_indices = priority_indices
            .iter()
            .filter(|index| self.pending_indices.contains(index));
        let candidates: Vec<usize> = priority_indices.chain(other_indices).copied().collect();

        let mut pending = Vec::new();
        self.has_backlog = false;
        for index in candidates {
            let SegmentState { source, text, .. } = &segment_states[index];
            let key = RequestKey::new(&self.card.fingerprint, source, text);
            if let Some(analysis) = self
                .responses
                .get(&key)
                .or(self.partial_responses.get(&key))
                .cloned()
            {
                self.segments[index] = Some(TrackedAnalysis {
                    analysis,
                    changes: Vec::new(),
                });
            }
            if self.responses.contains_key(&key) {
                self.pending_indices.remove(&index);
                self.has_backlog = true;
            } else if index != focus || !is_typing {
                pending.push((key, index));
            }
        }
        self.scheduler
            .schedule(pending, |(key, index)| ScoreRequest {
                key,
                source: segment_states[index].source.clone(),
                target: segment_states[index].text.clone(),
                tokenized_pair: None,
                is_urgent: index == focus,
            })
    }
}
