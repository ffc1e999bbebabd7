//! Suggestions in the editor: listing, requesting and applying them.

mod apply;
mod confident;
mod list;

use std::collections::HashMap;
use std::sync::Arc;

pub use confident::ConfidentEdit;
use postedit_pipeline::suggestions::{CorrectionIndex, EditSpan, Suggestion, SuggestionResources};
use postedit_pipeline::{ModelStatus, RequestKey};
use postedit_qe::{Candidate, Dismissal, SecondOpinion};
use postedit_text::{SentencePair, Span, Tokenization};

use super::App;
use crate::scheduler::RequestScheduler;

/// Number of segments whose corrections are extracted per frame when a large job is resumed.
const CORRECTION_BATCH_SIZE: usize = 100;

type SuggestionResult = Result<Vec<Candidate>, String>;

/// The suggestions for the focused edit, or for the span that the user requested alternatives for.
#[derive(Clone, Debug, PartialEq)]
pub struct SuggestionList {
    /// `None` for requested alternatives.
    pub edit_index: Option<usize>,
    pub span: Span,
    pub suggestions: Vec<Suggestion>,
    /// Set if the model's suggestions are pending or failed.
    pub status: Option<SuggestionStatus>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SuggestionStatus {
    /// Contains a progress message.
    Pending(String),
    /// Contains the error message.
    Failed(String),
}

/// A span of the working text, and the sentence pair that is the model's input for it.
struct SuggestionQuery<'a> {
    pair: &'a SentencePair,
    edit_span: EditSpan,
}

/// Identifies an edit across rescoring and across changes to the text before it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct EditKey {
    segment: usize,
    dismissal: Dismissal,
    offset_from_end: usize,
}

pub struct SuggestionState {
    pub list: Option<SuggestionList>,
    pub second_translation: Option<Arc<SecondOpinion>>,
    pub(super) status: ModelStatus,
    pub tokenization: Tokenization,
    pub(super) corrections: CorrectionIndex,
    /// The indices of the segments whose corrections must be extracted again.
    dirty_segments: Vec<usize>,
    /// All responses so far, keyed by infill request.
    responses: HashMap<RequestKey, SuggestionResult>,
    /// The latest response for each nearby edit, shown while a new request is pending.
    pinned_responses: HashMap<EditKey, SuggestionResult>,
    /// Keyed by request and urgency.
    scheduler: RequestScheduler<(RequestKey, bool)>,
    /// The confident-edit preview was requested and is waiting for suggestions.
    pub(super) is_preview_pending: bool,
}

impl SuggestionState {
    /// Without an estimator there is no worker, and therefore no suggestion model.
    pub(super) fn new(status: &ModelStatus, tokenization: Tokenization) -> Self {
        Self {
            list: None,
            second_translation: None,
            status: match status {
                ModelStatus::Unavailable(_) => status.clone(),
                _ => ModelStatus::Ready,
            },
            tokenization,
            corrections: CorrectionIndex::default(),
            dirty_segments: Vec::new(),
            responses: HashMap::new(),
            pinned_responses: HashMap::new(),
            scheduler: RequestScheduler::default(),
            is_preview_pending: false,
        }
    }

    pub(super) fn handle_response(&mut self, key: RequestKey, response: SuggestionResult) {
        self.responses.insert(key, response);
    }

    /// Takes the worker's state from the `previous` file of the project.
    pub(super) fn inherit_responses(&mut self, previous: Self) {
        (self.status, self.responses) = (previous.status, previous.responses);
        self.scheduler = previous.scheduler;
    }

    /// Resets the state after a reload, which may have changed every segment index.
    pub(super) fn reset(&mut self) {
        self.corrections.remove_current_file();
        self.dirty_segments.clear();
        self.pinned_responses.clear();
    }
}

impl SuggestionQuery<'_> {
    fn key(&self) -> RequestKey {
        RequestKey::from_infill_parts(
            self.pair,
            &self.edit_span.words,
            &self.edit_span.source_words,
        )
    }
}

impl App {
    pub(super) fn invalidate_corrections(&mut self, index: usize) {
        let SuggestionState {
            corrections,
            dirty_segments,
            ..
        } = &mut self.suggestions;
        let may_have_corrections =
            self.session.segments()[index].is_edited() || corrections.contains_segment(index);
        if may_have_corrections && dirty_segments.last() != Some(&index) {
            dirty_segments.push(index);
        }
    }

    /// `false` during typing, so that a partial word is not learned as a correction.
    pub(super) fn has_corrections_to_learn(&self) -> bool {
        !self.clock.is_typing() && !self.suggestions.dirty_segments.is_empty()
    }

    pub(super) fn learn_corrections(&mut self) {
        if self.has_corrections_to_learn() {
            let dirty_segments = &mut self.suggestions.dirty_segments;
            for index in
                dirty_segments.split_off(dirty_segments.len().saturating_sub(CORRECTION_BATCH_SIZE))
            {
                let language = self.language_pair(index).map(|pair| pair.target.clone());
                let segment_state = &self.session.segments()[index];
                (self.suggestions.corrections).update_segment(
                    index,
                    segment_state.as_edited_segment(),
                    language.as_ref(),
                );
            }
        }
    }

    fn suggestion_resources(&self) -> SuggestionResources<'_> {
        SuggestionResources {
            languages: self.language_pair(self.focus()),
            tokenization: self.suggestions.tokenization,
            glossary: self.select_glossary(),
            corrections: &self.suggestions.corrections,
            second_opinion: self.suggestions.second_translation.as_deref(),
        }
    }
}
