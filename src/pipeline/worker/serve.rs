//! The worker's loop: cache lookups, then inference in small batches, interleaved with suggestions.

use std::collections::HashMap;
use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::slice;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::thread;

use anyhow::Result;
use postedit_qe::{
    EstimationTask, Estimator, IncrementalEstimator, ModelCard, Scores, StepOutcome,
};
use postedit_text::{Sentence, SentencePair, Tokenization};

use super::lazy_suggester::LazySuggester;
use super::queue::{RequestList, RequestQueue};
use super::{SuggesterLoader, WorkerConfig};
use crate::{
    ModelStatus, RequestKey, ScoreError, ScoreLookup, ScoreRequest, ScoredPair, WorkerResponse,
};

/// Two or three sentences, which bounds the latency of an urgent request.
const MAX_BATCH_BYTES: usize = 600;

pub(super) fn run_worker(
    config: WorkerConfig,
    receiver: Receiver<RequestList>,
    respond: &(dyn Fn(WorkerResponse) + Sync),
) {
    let mut state = WorkerState {
        lookup: config.lookup,
        tokenization: config.tokenization,
        queue: RequestQueue::new(receiver),
        respond,
    };
    if !state.queue.wait_for_requests() {
        return;
    }
    let progress = |message: &str| {
        respond(WorkerResponse::EstimatorStatus(ModelStatus::Loading(
            message.to_owned(),
        )))
    };
    let mut model = thread::scope(|scope| {
        // While the model loads, serve cache hits and load any tokenizer dictionary.
        scope.spawn(|| {
            let mut requests = mem::take(&mut state.queue.score_requests);
            // The editor tokenizes suggestions even for pretokenized text, so preload for it too.
            if let Some(first) = requests
                .front()
                .filter(|first| first.tokenized_pair.is_none())
            {
                Sentence::new(first.target.as_str(), Tokenization::Raw);
            }
            requests.retain(|request| state.respond_or_tokenize(request).is_some());
            state.queue.score_requests = requests;
        });
        catch_panic(|| (config.load_estimator)(&progress))
    });
    respond(WorkerResponse::EstimatorStatus(match &model {
        Ok(_) => ModelStatus::Ready,
        Err(reason) => ModelStatus::Unavailable(reason.clone()),
    }));
    if let Ok(model) = &model
        && let Some(incremental_model) = model.as_incremental()
    {
        let mut active_tasks = HashMap::new();
        return state.serve_requests(config.load_suggester, |state| {
            state.run_incremental_step(incremental_model, model.card(), &mut active_tasks)
        });
    }
    state.serve_requests(config.load_suggester, |state| {
        let (keys, pairs) = state.next_batch();
        if let (Ok(model), false) = (&mut model, keys.is_empty()) {
            state.score_batch(model.as_mut(), keys, pairs);
        }
    });
}

/// An incremental model's unfinished tasks for the segments that are still requested.
type ActiveTasks<'m> = HashMap<RequestKey, (SentencePair, Box<dyn EstimationTask + 'm>)>;

struct WorkerState<'a> {
    lookup: ScoreLookup,
    tokenization: Tokenization,
    queue: RequestQueue,
    respond: &'a (dyn Fn(WorkerResponse) + Sync),
}

impl WorkerState<'_> {
    /// `task` runs one batch or one step for the first score requests.
    fn serve_requests(&mut self, load_suggester: SuggesterLoader, mut task: impl FnMut(&mut Self)) {
        let mut suggester = LazySuggester::Unloaded(load_suggester);
        while self.queue.wait_for_requests() {
            match self.queue.next_suggestion_request() {
                Some(request) => {
                    suggester = suggester.serve_request(&request, &mut self.queue, self.respond)
                }
                None => task(self),
            }
        }
    }

    /// Runs one step for the first request, which stays at the front until it is completed.
    fn run_incremental_step<'m>(
        &mut self,
        model: &'m dyn IncrementalEstimator,
        card: &ModelCard,
        active_tasks: &mut ActiveTasks<'m>,
    ) {
        active_tasks.retain(|key, _| {
            self.queue
                .score_requests
                .iter()
                .any(|request| request.key == *key)
        });
        let Some(request) = self.queue.score_requests.pop_front() else {
            return;
        };
        let started = active_tasks.remove(&request.key).or_else(|| {
            let pair = self.respond_or_tokenize(&request)?;
            let task = model.start_task(&pair);
            Some((pair, task))
        });
        let Some((pair, mut task)) = started else {
            return;
        };
        match catch_panic(|| task.run_step()) {
            Ok(StepOutcome::Pending) => {}
            Ok(StepOutcome::PartialScores(scores)) => {
                let (pair, scores) = (pair.clone(), Ok(scores));
                (self.respond)(WorkerResponse::PartialScores(
                    request.key,
                    Arc::new(ScoredPair { pair, scores }),
                ));
            }
            Ok(StepOutcome::Done(scores)) => {
                let scores = self.lookup.insert(&pair, scores, card);
                return self.send_scores(request.key, pair, Ok(scores));
            }
            Err(reason) => {
                return self.send_scores(request.key, pair, Err(ScoreError::Failed(reason)));
            }
        }
        active_tasks.insert(request.key, (pair, task));
        self.queue.score_requests.push_front(request);
    }

    /// Responds if `request` is skipped or cached. Returns its tokenized pair if it needs
    /// inference.
    fn respond_or_tokenize(&mut self, request: &ScoreRequest) -> Option<SentencePair> {
        if self.queue.completed_keys.contains(&request.key) {
            return None;
        }
        let tokenize = || SentencePair::new(&request.source, &request.target, self.tokenization);
        let pair = request.tokenized_pair.clone().unwrap_or_else(tokenize);
        let Some(scores) = self.lookup.find(&pair) else {
            return Some(pair);
        };
        let scores = scores.map_err(ScoreError::Skipped);
        self.send_scores(request.key, pair, scores);
        None
    }

    fn next_batch(&mut self) -> (Vec<RequestKey>, Vec<SentencePair>) {
        let (mut keys, mut pairs, mut byte_count) = (Vec::new(), Vec::new(), 0);
        while let Some(request) = self.queue.score_requests.pop_front() {
            let size = request.source.len() + request.target.len();
            if !keys.is_empty() && byte_count + size > MAX_BATCH_BYTES {
                self.queue.score_requests.push_front(request);
                break;
            }
            if let Some(pair) = self
                .respond_or_tokenize(&request)
                .filter(|_| !keys.contains(&request.key))
            {
                keys.push(request.key);
                pairs.push(pair);
                byte_count += size;
                if request.is_urgent {
                    break;
                }
            }
        }
        (keys, pairs)
    }

    fn score_batch(
        &mut self,
        model: &mut dyn Estimator,
        keys: Vec<RequestKey>,
        pairs: Vec<SentencePair>,
    ) {
        let mut run_estimator = |pairs: &[SentencePair]| {
            catch_panic(|| self.lookup.run_estimator(model, pairs)).map_err(ScoreError::Failed)
        };
        let results: Vec<_> = match run_estimator(&pairs) {
            Ok(scores) => scores.into_iter().map(Ok).collect(),
            Err(error) if pairs.len() == 1 => vec![Err(error)],
            // Retry individually, so that one failing segment does not fail the batch.
            Err(_) => pairs
                .iter()
                .map(|pair| Ok(run_estimator(slice::from_ref(pair))?.remove(0)))
                .collect(),
        };
        for ((key, pair), scores) in keys.into_iter().zip(pairs).zip(results) {
            self.send_scores(key, pair, scores);
        }
    }

    fn send_scores(
        &mut self,
        key: RequestKey,
        pair: SentencePair,
        scores: Result<Scores, ScoreError>,
    ) {
        self.queue.completed_keys.insert(key);
        (self.respond)(WorkerResponse::FinalScores(
            key,
            Arc::new(ScoredPair { pair, scores }),
        ));
    }
}

/// libtorch reports errors as panics, which must not terminate the editor.
pub(super) fn catch_panic<T>(operation: impl FnOnce() -> Result<T>) -> Result<T, String> {
    match panic::catch_unwind(AssertUnwindSafe(operation)) {
        Ok(result) => result.map_err(|error| format!("{error:#}")),
        Err(payload) => {
            let formatted = payload.downcast_ref::<String>().map(String::as_str);
            let message = formatted.or(payload.downcast_ref::<&str>().copied());
            let first_line = message.and_then(|message| message.lines().next());
            Err(first_line.unwrap_or("panic without a message").to_owned())
        }
    }
}
