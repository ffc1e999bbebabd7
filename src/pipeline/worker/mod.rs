//! The worker thread that owns the models. It serves two request lists, for scores and for
//! suggestions, which the editor replaces as its state changes.

mod lazy_suggester;
mod queue;
mod serve;
#[cfg(test)]
mod tests;

use std::sync::mpsc::{self, Sender};
use std::thread;

use anyhow::Result;
use postedit_qe::{Estimator, Suggester};
use postedit_text::Tokenization;

use self::queue::RequestList;
use crate::{ScoreLookup, ScoreRequest, SuggestionRequest, WorkerResponse};

/// Loads a model. The argument is a callback for progress messages.
pub type ModelLoader<Model = dyn Estimator> =
    Box<dyn FnOnce(&(dyn Fn(&str) + Sync)) -> Result<Box<Model>> + Send>;
pub type SuggesterLoader = ModelLoader<dyn Suggester>;

pub struct WorkerConfig {
    pub load_estimator: ModelLoader,
    pub load_suggester: SuggesterLoader,
    pub lookup: ScoreLookup,
    pub tokenization: Tokenization,
}

/// Dropping it stops the thread after its current batch, without joining it.
pub struct ModelWorker {
    sender: Sender<RequestList>,
}

impl ModelWorker {
    /// The estimator is loaded when the first request list arrives.
    pub fn spawn(
        config: WorkerConfig,
        respond: impl Fn(WorkerResponse) + Send + Sync + 'static,
    ) -> Self {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || serve::run_worker(config, receiver, &respond));
        Self { sender }
    }

    /// Replaces the pending score requests. They are served in order, with one response per key.
    pub fn set_score_requests(&self, requests: Vec<ScoreRequest>) {
        // The thread ends only when this handle is dropped.
        self.sender.send(RequestList::Scores(requests)).ok();
    }

    /// Replaces the pending suggestion requests. Their model is loaded when the first is served.
    pub fn set_suggestion_requests(&self, requests: Vec<SuggestionRequest>) {
        self.sender.send(RequestList::Suggestions(requests)).ok();
    }
}
