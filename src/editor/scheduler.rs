//! Request scheduling, shared by the editor's scores and suggestions and by the annotator.

use postedit_pipeline::ModelStatus;
use postedit_qe::ModelCard;

/// Tracks the worker's request list. Each list replaces the previous one, so a list is built and
/// sent only when its keys change. A key `K` identifies one request.
pub struct RequestScheduler<K> {
    /// `None` after [`Self::reset`].
    requested_keys: Option<Vec<K>>,
}

impl<K> Default for RequestScheduler<K> {
    fn default() -> Self {
        Self {
            requested_keys: Some(Vec::new()),
        }
    }
}

impl<K: Copy + PartialEq> RequestScheduler<K> {
    /// Returns the requests for `pending`, in order, unless its keys equal those of the last call.
    pub fn schedule<T, R>(
        &mut self,
        pending: Vec<(K, T)>,
        build_request: impl FnMut((K, T)) -> R,
    ) -> Option<Vec<R>> {
        let keys = Some(pending.iter().map(|&(key, _)| key).collect());
        if keys == self.requested_keys {
            return None;
        }
        self.requested_keys = keys;
        Some(pending.into_iter().map(build_request).collect())
    }

    /// Makes the next call of [`Self::schedule`] return a list, even an empty one. Returns whether
    /// the worker has requests to cancel.
    pub fn reset(&mut self) -> bool {
        self.requested_keys
            .take()
            .is_some_and(|keys| !keys.is_empty())
    }
}

/// Splits `card`, which is a model card or the reason why no model is available, into the card to
/// use and the model's status before the worker's first response.
pub fn resolve_initial_model(card: Result<ModelCard, String>) -> (ModelCard, ModelStatus) {
    match card {
        Ok(card) => (card, ModelStatus::Loading("loading the model".into())),
        Err(reason) => (ModelCard::default(), ModelStatus::Unavailable(reason)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn list_is_returned_only_when_keys_change_or_after_reset() {
        let mut scheduler = RequestScheduler::default();
        let get_payload = |(_, payload): (u8, char)| payload;
        assert_eq!(scheduler.schedule(vec![], get_payload), None);
        assert_eq!(
            scheduler.schedule(vec![(1, 'a')], get_payload),
            Some(vec!['a'])
        );
        assert_eq!(scheduler.schedule(vec![(1, 'b')], get_payload), None);
        assert!(scheduler.reset());
        assert_eq!(scheduler.schedule(vec![], get_payload), Some(vec![]));
        assert!(!scheduler.reset());
    }
}
