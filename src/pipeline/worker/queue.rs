//! The worker's two request lists, and the scheduling between them.

use std::collections::{HashSet, VecDeque};
use std::sync::mpsc::Receiver;

use crate::{RequestKey, ScoreRequest, SuggestionRequest};

/// Replaces the last list of its kind.
pub(super) enum RequestList {
    Scores(Vec<ScoreRequest>),
    Suggestions(Vec<SuggestionRequest>),
}

pub(super) struct RequestQueue {
    receiver: Receiver<RequestList>,
    pub score_requests: VecDeque<ScoreRequest>,
    suggestion_requests: VecDeque<SuggestionRequest>,
    /// A new list may race with a response, and so repeat a completed request.
    pub completed_keys: HashSet<RequestKey>,
    /// Non-urgent requests alternate between the two lists, so that neither starves.
    is_suggestion_turn: bool,
}

impl RequestQueue {
    pub fn new(receiver: Receiver<RequestList>) -> Self {
        Self {
            receiver,
            score_requests: VecDeque::new(),
            suggestion_requests: VecDeque::new(),
            completed_keys: HashSet::new(),
            is_suggestion_turn: false,
        }
    }

    /// Blocks while both lists are empty. Returns `false` once the channel is disconnected.
    pub fn wait_for_requests(&mut self) -> bool {
        if self.score_requests.is_empty() && self.suggestion_requests.is_empty() {
            let Ok(requests) = self.receiver.recv() else {
                return false;
            };
            self.replace_list(requests);
        }
        self.receive_pending_lists();
        true
    }

    /// The next suggestion request, or `None` if scores have priority. It stays queued until it is
    /// completed.
    pub fn next_suggestion_request(&mut self) -> Option<SuggestionRequest> {
        let first = self.suggestion_requests.front();
        let is_due = |first: &&SuggestionRequest| {
            first.is_urgent || self.is_suggestion_turn || self.score_requests.is_empty()
        };
        let next = first
            .filter(is_due)
            .filter(|_| !self.has_urgent_score_request())
            .cloned();
        self.is_suggestion_turn = next.is_none();
        next
    }

    /// Receives pending lists, and returns whether `key` is still requested and not preempted.
    pub fn should_continue_suggestion(&mut self, key: RequestKey) -> bool {
        self.receive_pending_lists();
        let is_preempting = |first: &SuggestionRequest| first.is_urgent && first.key != key;
        !self.has_urgent_score_request()
            && !self.suggestion_requests.front().is_some_and(is_preempting)
            && self
                .suggestion_requests
                .iter()
                .any(|request| request.key == key)
    }

    pub fn complete_suggestion(&mut self, key: RequestKey) {
        self.completed_keys.insert(key);
        self.suggestion_requests
            .retain(|request| request.key != key);
    }

    fn has_urgent_score_request(&self) -> bool {
        self.score_requests
            .iter()
            .any(|request| request.is_urgent && !self.completed_keys.contains(&request.key))
    }

    fn receive_pending_lists(&mut self) {
        while let Ok(requests) = self.receiver.try_recv() {
            self.replace_list(requests);
        }
    }

    fn replace_list(&mut self, requests: RequestList) {
        match requests {
            RequestList::Scores(requests) => self.score_requests = requests.into(),
            RequestList::Suggestions(requests) => {
                self.suggestion_requests = requests.into();
                self.suggestion_requests
                    .retain(|request| !self.completed_keys.contains(&request.key));
            }
        }
    }
}
