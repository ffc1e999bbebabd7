//! Updates the suggestion list, and the worker's suggestion requests, as the focus moves.

use std::mem;

use postedit_pipeline::suggestions::{
    ConfidenceThreshold, EditSpan, Suggestion, generate_suggestions,
};
use postedit_pipeline::{ModelStatus, SuggestionRequest};
use postedit_qe::Operation;

use super::{EditKey, SuggestionList, SuggestionQuery, SuggestionResult, SuggestionStatus};
use crate::{App, Effect, ProjectedEdit};

/// Number of edits whose suggestions are prefetched, in the focused segment and in the next.
const PREFETCH_EDIT_COUNT: usize = 12;
const NEXT_SEGMENT_PREFETCH_EDIT_COUNT: usize = 2;
/// The focused edit and the next one take priority over scoring other segments.
const URGENT_EDIT_COUNT: usize = 2;

impl App {
    pub(crate) fn refresh_suggestions(&mut self) {
        self.pin_responses();
        if self.suggestions.is_preview_pending {
            self.preview_confident_edits();
        }
        self.suggestions.list = self.build_suggestion_list();
        self.request_suggestions();
    }

    /// Whether Alt+digit applies an edit's suggestion. Matches and terms keep those keys until the
    /// user selects an edit.
    pub fn digit_keys_apply_suggestions(&self) -> bool {
        self.has_suggestions()
            && (self.is_suggestion_requested() || self.assistance.resource_suggestions.is_empty())
    }

    /// The byte offset of the inline preview, and the top suggestion. `None` unless the user
    /// selected an edit or requested alternatives, so that cursor movement does not reflow text.
    pub fn inline_preview(&self) -> Option<(usize, &Suggestion)> {
        let list = self
            .suggestions
            .list
            .as_ref()
            .filter(|_| self.is_suggestion_requested())?;
        Some((list.span.end, list.suggestions.first()?))
    }

    fn is_suggestion_requested(&self) -> bool {
        self.selection_state.alternatives_query.is_some() || self.selected_edit().is_some()
    }

    /// `None` in a locked segment, and for words that have changed since they were scored.
    pub(super) fn build_query(
        &self,
        segment: usize,
        projected: &ProjectedEdit,
    ) -> Option<SuggestionQuery<'_>> {
        let (context, segment_state) = (
            self.decode_context(segment)?,
            &self.session.segments()[segment],
        );
        let (pair, span) = (context.pair, projected.target[0]);
        let edit_span = EditSpan::from_edit(pair, context.scores, &projected.edit).swap_remove(0);
        let is_intact = edit_span.span.slice(pair.target.text()) == span.slice(&segment_state.text);
        (is_intact && !segment_state.locked).then_some(SuggestionQuery {
            pair,
            edit_span: EditSpan { span, ..edit_span },
        })
    }

    /// Each edit that is eligible to be confident, with its query.
    pub(super) fn iter_confident_candidates(
        &self,
    ) -> impl Iterator<Item = (&ProjectedEdit, SuggestionQuery<'_>)> {
        let projected_edits = self.projection.edits.iter();
        let eligible = projected_edits.filter(|projected| {
            ConfidenceThreshold::default().is_eligible(&projected.edit, projected.target.len())
        });
        eligible
            .filter_map(|projected| Some((projected, self.build_query(self.focus(), projected)?)))
    }

    /// The suggestions available for `query` in the focused segment, and the status if the model's
    /// are pending or failed.
    pub(super) fn collect_suggestions(
        &self,
        query: &SuggestionQuery,
        projected: Option<&ProjectedEdit>,
    ) -> (Vec<Suggestion>, Option<SuggestionStatus>) {
        let pinned = projected.and_then(|projected| {
            self.suggestions
                .pinned_responses
                .get(&self.edit_key(projected))
        });
        let response = pinned.or_else(|| self.suggestions.responses.get(&query.key()));
        let status = match (response, &self.suggestions.status) {
            _ if !query.edit_span.needs_model(query.pair) => None,
            (Some(Ok(_)), _) => None,
            (Some(Err(reason)), _) => Some(SuggestionStatus::Failed(format!(
                "The wording model failed here: {reason}"
            ))),
            (None, ModelStatus::Unavailable(reason)) => Some(SuggestionStatus::Failed(format!(
                "No wording model: {reason}"
            ))),
            (None, ModelStatus::Loading(progress)) => {
                Some(SuggestionStatus::Pending(progress.clone()))
            }
            (None, ModelStatus::Ready) => {
                Some(SuggestionStatus::Pending("finding wordings".into()))
            }
        };
        let candidates = response
            .and_then(|response| response.as_deref().ok())
            .unwrap_or_default();
        let segment_state = self.current_segment();
        (
            generate_suggestions(
                self.suggestion_resources(),
                &segment_state.source,
                &segment_state.text,
                &query.edit_span,
                candidates,
            ),
            status,
        )
    }

    fn alternatives_query(&self) -> Option<SuggestionQuery<'_>> {
        let (pair, edit_span) = self.selection_state.alternatives_query.as_ref()?;
        Some(SuggestionQuery {
            pair,
            edit_span: edit_span.clone(),
        })
    }

    fn build_suggestion_list(&self) -> Option<SuggestionList> {
        let (query, edit_index) = match self.alternatives_query() {
            Some(requested) => (requested, None),
            None => {
                let index = self.focused_edit_index()?;
                (
                    self.build_query(self.focus(), &self.projection.edits[index])?,
                    Some(index),
                )
            }
        };
        let (mut suggestions, status) = self.collect_suggestions(
            &query,
            edit_index.map(|index| &self.projection.edits[index]),
        );
        // A late response must not change which suggestion a key applies.
        if matches!(status, Some(SuggestionStatus::Pending(_))) {
            suggestions.retain(Suggestion::is_high_confidence);
        }
        let is_plain_deletion = query.edit_span.op == Some(Operation::Del)
            && suggestions
                .iter()
                .all(|suggestion| suggestion.text.is_empty());
        let span = query.edit_span.span;
        (!is_plain_deletion).then_some(SuggestionList {
            edit_index,
            span,
            suggestions,
            status,
        })
    }

    fn edit_key(&self, projected: &ProjectedEdit) -> EditKey {
        EditKey {
            segment: self.focus(),
            dismissal: projected.dismissal.clone(),
            offset_from_end: self.current_segment().text.len() - projected.start(),
        }
    }

    /// The edits from the cursor onward and then those before it, at most `PREFETCH_EDIT_COUNT`.
    fn iter_upcoming_edits(&self) -> impl Iterator<Item = &ProjectedEdit> {
        let projected_edits = &self.projection.edits;
        let next =
            || projected_edits.partition_point(|projected| projected.start() < self.cursor());
        let (preceding, following) =
            projected_edits.split_at(self.focused_edit_index().unwrap_or_else(next));
        following.iter().chain(preceding).take(PREFETCH_EDIT_COUNT)
    }

    /// The focused edit keeps its current response, so that Enter applies what is displayed.
    fn pin_responses(&mut self) {
        let focused = self
            .focused_edit_index()
            .map(|index| &self.projection.edits[index]);
        let select_response = |projected: &ProjectedEdit| -> Option<(EditKey, SuggestionResult)> {
            let key = self.edit_key(projected);
            let pinned = self.suggestions.pinned_responses.get(&key);
            let cached = || {
                self.suggestions
                    .responses
                    .get(&self.build_query(self.focus(), projected)?.key())
            };
            let response = if Some(projected) == focused {
                pinned.or_else(cached)
            } else {
                cached().or(pinned)
            };
            Some((key, response?.clone()))
        };
        self.suggestions.pinned_responses = self
            .iter_upcoming_edits()
            .filter_map(select_response)
            .collect();
    }

    fn request_suggestions(&mut self) {
        // Moved out, because the queries borrow all of `self`.
        let mut scheduler = mem::take(&mut self.suggestions.scheduler);
        let mut queries: Vec<SuggestionQuery> = self.alternatives_query().into_iter().collect();
        if self.suggestions.is_preview_pending {
            queries.extend(self.iter_confident_candidates().map(|(_, query)| query));
        }
        let urgent_count = queries.len() + URGENT_EDIT_COUNT;
        queries.extend(
            self.iter_upcoming_edits()
                .filter_map(|projected| self.build_query(self.focus(), projected)),
        );
        let urgent_count = urgent_count.min(queries.len());
        if let Some(&next) = self
            .segment_list
            .segments
            .get(self.segment_list.position + 1)
        {
            let projected_edits = self
                .decode_edits(next)
                .into_iter()
                .take(NEXT_SEGMENT_PREFETCH_EDIT_COUNT);
            queries
                .extend(projected_edits.filter_map(|projected| self.build_query(next, &projected)));
        }
        let has_model = !matches!(self.suggestions.status, ModelStatus::Unavailable(_));
        let mut pending = Vec::new();
        for (index, query) in queries.into_iter().enumerate() {
            let key = query.key();
            if has_model
                && query.edit_span.needs_model(query.pair)
                && !self.suggestions.responses.contains_key(&key)
            {
                pending.push(((key, index < urgent_count), query));
            }
        }
        let requests = scheduler.schedule(pending, |((key, is_urgent), query)| SuggestionRequest {
            key,
            infill_request: query.edit_span.to_infill_request(query.pair),
            is_urgent,
        });
        self.suggestions.scheduler = scheduler;
        self.effects
            .extend(requests.map(Effect::RequestSuggestions));
    }
}
