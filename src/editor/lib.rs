//! The editor's state machine: consumes events, returns effects, and performs no I/O.

mod action;
pub mod annotate;
mod assistance;
mod caret;
mod clock;
mod codes;
mod commands;
mod dialog;
mod editing;
mod edits;
mod event;
mod file_list;
mod form;
mod key;
mod keymap;
mod messages;
mod model_switch;
mod projection;
mod qa;
mod replace;
mod saving;
mod scan;
mod scheduler;
mod scoring;
mod scratch;
mod search;
mod segment_list;
mod segments;
mod selection;
mod settings;
mod status_line;
mod suggestions;

use std::mem;
use std::sync::Arc;
use std::time::Instant;

use postedit_formats::Document;
use postedit_pipeline::WorkerResponse;
use postedit_qe::{ModelCard, Sensitivity};
use postedit_resources::glossary::Glossary;
use postedit_session::edit_session::{EditSession, Effort, SegmentState};
use postedit_text::{LanguagePair, Span, Tokenization};

use self::clock::EditorClock;
use self::commands::{clipboard, findings};
use self::selection::SelectionState;

pub use action::{Action, ActionGroup, BindableAction};
pub use assistance::{AssistanceState, ResourceSuggestion};
pub use caret::split_words_and_spaces;
pub use codes::{create_inline_parser, describe_code};
pub use dialog::{Dialog, DialogChoice, DialogKind};
pub use edits::{ThresholdScope, set_file_threshold_settings};
pub use event::{ClickTarget, Effect, Event, MemoryRequest};
pub use file_list::{FileEntry, FileList, FileProgress};
pub use form::{DialogSpec, DialogState, TextField};
pub use key::{Key, KeySymbol};
pub use keymap::Keymap;
pub use model_switch::{ActiveModel, ModelSwitch};
pub use projection::{
    ConfidenceLevel, DecodeContext, ProjectedEdit, ProjectedEdits, ProjectedWord, TextSide,
};
pub use qa::{QaItem, QaState, QaViewState};
pub use scoring::ScoringState;
pub use scratch::{ScratchMetadata, ScratchSegment};
pub use search::SearchState;
pub use segment_list::{SegmentFilter, SegmentList};
pub use settings::{BidiMode, GlyphChoice, Settings, ThemeChoice};
pub use status_line::{MessageLevel, StatusLine, StatusMessage, format_count};
pub use suggestions::{ConfidentEdit, SuggestionList, SuggestionState, SuggestionStatus};

/// Segments this close to the focus are scored first; the window extends twice as far forward.
const PRIORITY_RADIUS: usize = 8;

pub struct EditorConfig {
    /// Must have at least one segment.
    pub document: Document,
    pub session: EditSession,
    pub pair: Option<LanguagePair>,
    pub tokenization: Tokenization,
    /// The model card, or the reason why no model is available.
    pub card: Result<ModelCard, String>,
    /// Default, used until the user sets a sensitivity for the file.
    pub sensitivity: Sensitivity,
    pub glossary: Arc<Glossary>,
    pub keymap: Keymap,
    pub settings: Settings,
    /// Set for a document that has no file and is never saved.
    pub scratch: Option<ScratchMetadata>,
}

/// The panel shown below the source and the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditorView {
    EditList,
    AlignmentGraph,
    Diff,
}

/// The editor's state. Rendering reads the public fields; only [`App::handle`] and [`App::update`]
/// mutate them.
pub struct App {
    pub document: Document,
    pub session: EditSession,
    pub keymap: Keymap,
    pub settings: Settings,
    pub scratch: Option<ScratchMetadata>,
    pub file_list: FileList,
    pub scoring: ScoringState,
    pub model_switch: ModelSwitch,
    pub segment_list: SegmentList,
    pub view: EditorView,
    pub shows_highlights: bool,
    /// The edits and alignment of the focused segment.
    pub projection: ProjectedEdits,
    pub assistance: AssistanceState,
    pub qa: QaState,
    pub suggestions: SuggestionState,
    pub search: SearchState,
    pub dialog: Option<Dialog>,
    pub status_line: StatusLine,
    pair: Option<LanguagePair>,
    default_sensitivity: Sensitivity,
    selection_state: SelectionState,
    scan: Option<scan::IncrementalScan>,
    clipboard: String,
    quit_after_save: bool,
    clock: EditorClock,
    effects: Vec<Effect>,
}

impl App {
    pub fn new(config: EditorConfig, now: Instant) -> Self {
        let scoring = ScoringState::new(config.card, config.session.segments().len());
        let mut app = Self {
            suggestions: SuggestionState::new(&scoring.status, config.tokenization),
            scoring,
            model_switch: ModelSwitch::default(),
            segment_list: SegmentList::unfiltered(config.session.segments().len()),
            assistance: AssistanceState::new(config.document.segments(), config.glossary),
            qa: QaState::default(),
            file_list: FileList::default(),
            document: config.document,
            session: config.session,
            keymap: config.keymap,
            shows_highlights: config.settings.marks,
            settings: config.settings,
            scratch: config.scratch,
            view: EditorView::EditList,
            projection: ProjectedEdits::default(),
            dialog: None,
            status_line: StatusLine::default(),
            pair: config.pair,
            default_sensitivity: config.sensitivity,
            selection_state: SelectionState::default(),
            scan: None,
            clipboard: String::new(),
            search: SearchState::default(),
            quit_after_save: false,
            clock: EditorClock::new(now),
            effects: Vec::new(),
        };
        app.qa.reset(app.session.segments().len());
        app.sync_changed_segments(0..app.session.segments().len());
        app
    }

    pub fn handle(&mut self, event: Event, now: Instant) {
        self.clock.now = now;
        match event {
            Event::Key(key) => self.on_input(|app| app.handle_key(key)),
            Event::Paste(text) => self.on_input(|app| clipboard::handle_paste(app, &text)),
            Event::Click(click) => self.on_input(|app| app.handle_click(click)),
            Event::SetCursor { offset, select } => self.set_cursor(offset, select),
            Event::Model(WorkerResponse::SuggesterStatus(status)) => {
                self.suggestions.status = status
            }
            Event::Model(WorkerResponse::Candidates(key, response)) => {
                self.suggestions.handle_response(key, response)
            }
            Event::Model(response) => self
                .scoring_mut(ActiveModel::Primary)
                .handle_response(response),
            Event::SecondaryModel(response) => self
                .scoring_mut(ActiveModel::Secondary)
                .handle_response(response),
            Event::Corrections(corrections) => self.suggestions.corrections.extend(corrections),
            Event::Matches(source, matches) => self.handle_matches(&source, matches),
            Event::Concordance(phrase, hits) => self.handle_concordance_hits(&phrase, hits),
            Event::Dictionaries(dictionaries) => self.handle_dictionaries(dictionaries),
            Event::Spellings(word, spellings) => {
                findings::fill_spelling_dialog(self, &word, spellings)
            }
            Event::Saved(backup) => self.handle_saved(backup),
            Event::SaveFailed { reason, segment } => self.handle_save_failure(reason, segment),
            Event::Reloaded(document) => self.handle_reloaded(*document),
            Event::FileProgress(index, progress) => self.file_list.handle_progress(index, progress),
            Event::OpenFailed(reason) => self.handle_open_failure(&reason),
            Event::StoreError(error) => self.status_line.store_error = error,
            Event::Warning(message) => self.status_line.show_warning(message),
        }
    }

    /// Recomputes edits, suggestions and QA findings, and returns the pending effects. Call it
    /// after input, after a batch of other events, and at [`Self::deadline`].
    pub fn update(&mut self, now: Instant) -> Vec<Effect> {
        self.clock
            .rescore_deadline
            .take_if(|deadline| *deadline <= now);
        self.learn_corrections();
        self.advance_scan();
        self.advance_finding_count();
        self.segment_list.sync_focus(self.focus());
        if self.shows_highlights {
            let priority_indices = self.segment_list.indices_near_focus(PRIORITY_RADIUS);
            let requests = self.scoring.schedule_requests(
                self.session.segments(),
                &priority_indices,
                self.clock.is_typing(),
            );
            self.effects.extend(requests.map(Effect::RequestScores));
        } else if self.scoring.scheduler.reset() {
            self.effects.push(Effect::RequestScores(Vec::new()));
        }
        self.refresh_projection();
        self.refresh_suggestions();
        self.refresh_findings();
        self.refresh_assistance();
        // These may replace the document, to which the other effects refer.
        (self.effects).sort_by_key(|effect| matches!(effect, Effect::Save | Effect::OpenFile(_)));
        mem::take(&mut self.effects)
    }

    /// When [`Self::update`] must next be called even if no event arrives.
    pub fn deadline(&self) -> Option<Instant> {
        (self.scan.is_some()
            || self.can_advance_finding_count()
            || self.has_corrections_to_learn()
            || (self.shows_highlights && self.scoring.has_backlog))
            .then_some(self.clock.now)
            .or(self.clock.rescore_deadline)
    }

    pub fn focus(&self) -> usize {
        self.session.position().segment_index
    }

    pub fn cursor(&self) -> usize {
        self.session.position().byte_offset
    }

    pub fn current_segment(&self) -> &SegmentState {
        &self.session.segments()[self.focus()]
    }

    /// Empty when nothing is selected.
    pub fn selection(&self) -> Span {
        self.selection_state.span_to(self.cursor())
    }

    /// The languages of the segments that have none of their own.
    pub fn file_language_pair(&self) -> Option<&LanguagePair> {
        self.pair.as_ref()
    }

    /// The languages of the segment at `index`, which may differ within a file.
    pub fn language_pair(&self, index: usize) -> Option<&LanguagePair> {
        self.get_scratch_segment(index)
            .map(|segment| &segment.pair)
            .or(self.document.segments()[index].languages.as_ref())
            .or(self.pair.as_ref())
    }

    fn refresh_projection(&mut self) {
        self.projection = self
            .decode_context(self.focus())
            .map(|context| context.decode_projection())
            .unwrap_or_default();
    }

    fn on_input(&mut self, handle_input: impl FnOnce(&mut Self)) {
        let time = self.clock.record_input();
        self.record_effort(Effort {
            time,
            ..Effort::default()
        });
        self.status_line.notice = None;
        self.scan.take_if(|scan| scan.is_canceled_by_input());
        self.suggestions.is_preview_pending = false;
        handle_input(self);
    }

    fn record_effort(&mut self, effort: Effort) {
        self.session.add_effort(self.focus(), effort);
    }
}
