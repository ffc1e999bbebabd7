//! Requests pre-annotations (initial labels) from the model, nearest segments first.

use std::collections::{BTreeSet, HashMap};

use postedit_annotation::{Annotation, AnnotationItem};
use postedit_pipeline::{ModelStatus, RequestKey, ScoreRequest, WorkerResponse};
use postedit_qe::{Assessment, ModelCard, Sensitivity};
use postedit_session::annotation_session::AnnotationSession;

use crate::scheduler::{RequestScheduler, resolve_initial_model};

/// Number of segments, from the focus onward, to request. Bounds background CPU use.
const PREFETCH_SEGMENT_COUNT: usize = 32;

pub struct Preannotator {
    pub status: ModelStatus,
    card: ModelCard,
    sensitivity: Sensitivity,
    pending_indices: BTreeSet<usize>,
    indices_by_key: HashMap<RequestKey, usize>,
    /// Keyed by segment index.
    scheduler: RequestScheduler<usize>,
    failures: HashMap<usize, String>,
}

impl Preannotator {
    pub(super) fn new(
        card: Result<ModelCard, String>,
        sensitivity: Sensitivity,
        session: &AnnotationSession,
    ) -> Self {
        let (card, status) = resolve_initial_model(card);
        let indices = 0..session.items().len();
        Self {
            status,
            card,
            sensitivity,
            pending_indices: indices
                .filter(|&index| session.needs_model_labels(index))
                .collect(),
            indices_by_key: HashMap::new(),
            scheduler: RequestScheduler::default(),
            failures: HashMap::new(),
        }
    }

    pub fn is_pending(&self, index: usize) -> bool {
        self.pending_indices.contains(&index) && !matches!(self.status, ModelStatus::Unavailable(_))
    }

    /// The reason why the segment at `index` received no pre-annotation.
    pub fn failure_reason(&self, index: usize) -> Option<&str> {
        match &self.status {
            ModelStatus::Unavailable(reason) if self.pending_indices.contains(&index) => {
                Some(reason)
            }
            _ => self.failures.get(&index).map(String::as_str),
        }
    }

    pub(super) fn cancel_request(&mut self, index: usize) {
        self.pending_indices.remove(&index);
    }

    /// The requests for the worker, or `None` if they are unchanged since the last call.
    pub(super) fn schedule_requests(
        &mut self,
        session: &AnnotationSession,
    ) -> Option<Vec<ScoreRequest>> {
        let focus = session.focused_index();
        let pending = (focus..focus + PREFETCH_SEGMENT_COUNT)
            .filter(|&index| self.is_pending(index))
            .map(|index| (index, &session.items()[index]))
            .collect();
        self.scheduler
            .schedule(pending, |(index, AnnotationItem { id, pair, .. })| {
                let (source, target) = (pair.source.text(), pair.target.text());
                // Equal texts may be tokenized differently, so the key includes the segment id.
                let key = RequestKey::new(id, source, target);
                self.indices_by_key.insert(key, index);
                ScoreRequest {
                    key,
                    source: source.to_owned(),
                    target: target.to_owned(),
                    tokenized_pair: Some(pair.clone()),
                    is_urgent: index == focus,
                }
            })
    }

    pub(super) fn handle_response(
        &mut self,
        response: WorkerResponse,
        session: &mut AnnotationSession,
    ) {
        let (key, analysis) = match response {
            WorkerResponse::EstimatorStatus(status) => return self.status = status,
            WorkerResponse::FinalScores(key, analysis) => (key, analysis),
            WorkerResponse::PartialScores(..)
            | WorkerResponse::SuggesterStatus(_)
            | WorkerResponse::Candidates(..) => return,
        };
        let Some(index) = self
            .indices_by_key
            .remove(&key)
            .filter(|index| self.pending_indices.remove(index))
        else {
            return;
        };
        let scores = match &analysis.scores {
            Ok(scores) if scores.lacks_links => {
                let reason = "this model has no links, and labels need them";
                return drop(self.failures.insert(index, reason.into()));
            }
            Ok(scores) => scores,
            Err(reason) => return drop(self.failures.insert(index, reason.to_string())),
        };
        let languages = session.items()[index].languages.as_ref();
        let thresholds = self
            .card
            .calibration
            .thresholds(languages, self.sensitivity);
        let assessment = Assessment::new(&analysis.pair, scores, self.sensitivity, thresholds);
        let labels = Annotation::from_assessment(
            &assessment,
            scores.error_probabilities.get(self.sensitivity),
        );
        session.set_model_labels(index, labels, &self.card.name);
    }
}
