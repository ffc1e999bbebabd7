//! The worker's infilling model, which is loaded on the first suggestion request.

use std::cell::RefCell;

use postedit_qe::Suggester;

use super::SuggesterLoader;
use super::queue::RequestQueue;
use super::serve::catch_panic;
use crate::{ModelStatus, SuggestionRequest, WorkerResponse};

pub(super) enum LazySuggester {
    Unloaded(SuggesterLoader),
    Loaded(Box<dyn Suggester>),
    Unavailable,
}

impl LazySuggester {
    /// Either loads the model or serves `request`, so that the queue is polled again after loading.
    pub fn serve_request(
        self,
        request: &SuggestionRequest,
        queue: &mut RequestQueue,
        respond: &(dyn Fn(WorkerResponse) + Sync),
    ) -> Self {
        match self {
            Self::Unloaded(load) => return Self::load(load, respond),
            Self::Unavailable => queue.complete_suggestion(request.key),
            Self::Loaded(ref model) => {
                let queue = RefCell::new(queue);
                let should_continue = || queue.borrow_mut().should_continue_suggestion(request.key);
                if let Some(result) =
                    catch_panic(|| model.suggest(&request.infill_request, &should_continue))
                        .transpose()
                {
                    queue.into_inner().complete_suggestion(request.key);
                    respond(WorkerResponse::Candidates(request.key, result));
                }
            }
        }
        self
    }

    fn load(load: SuggesterLoader, respond: &(dyn Fn(WorkerResponse) + Sync)) -> Self {
        let send_status = |status| respond(WorkerResponse::SuggesterStatus(status));
        let (suggester, status) = match catch_panic(|| {
            load(&|message| send_status(ModelStatus::Loading(message.to_owned())))
        }) {
            Ok(model) => (Self::Loaded(model), ModelStatus::Ready),
            Err(reason) => (Self::Unavailable, ModelStatus::Unavailable(reason)),
        };
        send_status(status);
        suggester
    }
}
