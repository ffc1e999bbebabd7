//! The annotator's state machine. It consumes events and returns effects. The text is read-only.

mod command;
mod cursor;
mod dialog;
mod dispatch;
mod disputes;
mod event;
mod linking;
mod mouse;
mod preannotation;
mod segment_view;
mod segments;
mod tagging;

use std::collections::HashMap;
use std::mem;
use std::time::Instant;

use postedit_annotation::{
    Annotation, AnnotationItem, AnnotationStatus, AnnotatorName, SignOff, Submission,
};
use postedit_qe::{ModelCard, Sensitivity};
use postedit_session::annotation_session::AnnotationSession;

use super::{Keymap, StatusLine};
use crate::clock::InputTimer;

pub use command::Command;
pub use cursor::TokenCursor;
pub use dialog::{AnnotatorChoice, AnnotatorDialog, AnnotatorDialogKind};
pub use event::{AnnotatorEffect, AnnotatorEvent};
pub use linking::PendingLink;
pub use mouse::PointerEvent;
pub use preannotation::Preannotator;
pub use segment_view::{SegmentView, project_labels};

pub struct AnnotatorConfig {
    /// The batch name shown in the header.
    pub batch_name: String,
    /// The display name of the file that Export writes.
    pub output_name: String,
    pub session: AnnotationSession,
    pub annotator: AnnotatorName,
    /// For adjudication, the annotators' submissions for each segment, some of which must differ.
    /// Otherwise empty.
    pub submissions: Vec<Vec<Submission>>,
    /// The model card, or the reason why no model is available.
    pub card: Result<ModelCard, String>,
    pub sensitivity: Sensitivity,
    pub keymap: Keymap<Command>,
    /// Dialogs accept text input, so they use the editor's keymap.
    pub dialog_keymap: Keymap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnotatorView {
    EditList,
    AlignmentGraph,
    Matrix,
}

/// The state of an annotation or adjudication session. Rendering reads the public fields.
pub struct AnnotatorState {
    pub batch_name: String,
    pub output_name: String,
    pub session: AnnotationSession,
    pub annotator: AnnotatorName,
    pub keymap: Keymap<Command>,
    pub dialog_keymap: Keymap,
    pub preannotator: Preannotator,
    /// The segments to work on, in order: all of them, or those with disputes.
    pub segment_indices: Vec<usize>,
    pub view: AnnotatorView,
    /// The view model of the focused segment.
    pub segment_view: SegmentView,
    pub cursor: TokenCursor,
    pub pending_link: Option<PendingLink>,
    /// An index into `segment_view.disputes`.
    pub dispute_index: usize,
    pub dialog: Option<AnnotatorDialog>,
    pub status_line: StatusLine,
    submissions: Vec<Vec<Submission>>,
    drag: Option<mouse::DragState>,
    /// The last command was Done and was refused because the segment has contradictions.
    has_warned_contradictions: bool,
    quit_after_export: bool,
    /// Seconds spent per segment index since its last change. They are stored only with the next
    /// change, so that navigation alone modifies no segment.
    unrecorded_seconds: HashMap<usize, f32>,
    input_timer: InputTimer,
    effects: Vec<AnnotatorEffect>,
}

impl AnnotatorState {
    pub fn new(config: AnnotatorConfig, now: Instant) -> Self {
        let mut state = Self {
            preannotator: Preannotator::new(config.card, config.sensitivity, &config.session),
            segment_indices: disputes::list_segment_indices(
                config.session.items().len(),
                &config.submissions,
            ),
            batch_name: config.batch_name,
            output_name: config.output_name,
            session: config.session,
            annotator: config.annotator,
            keymap: config.keymap,
            dialog_keymap: config.dialog_keymap,
            view: AnnotatorView::EditList,
            segment_view: SegmentView::default(),
            cursor: TokenCursor::default(),
            pending_link: None,
            dispute_index: 0,
            dialog: None,
            status_line: StatusLine::default(),
            submissions: config.submissions,
            drag: None,
            has_warned_contradictions: false,
            quit_after_export: false,
            unrecorded_seconds: HashMap::new(),
            input_timer: InputTimer::started_at(now),
            effects: Vec::new(),
        };
        state.go_to_segment(state.segment_indices[state.list_position()]);
        state
    }

    pub fn handle(&mut self, event: AnnotatorEvent, now: Instant) {
        match event {
            AnnotatorEvent::Key(key) => self.on_input(now, |state| state.handle_key(key)),
            AnnotatorEvent::Paste(text) => self.on_input(now, |state| state.handle_paste(&text)),
            AnnotatorEvent::Click(click) => self.on_input(now, |state| state.handle_click(click)),
            AnnotatorEvent::Model(response) => {
                // Time spent waiting for the model does not count as annotation time.
                if self.preannotator.is_pending(self.focus()) {
                    self.input_timer = InputTimer::started_at(now);
                }
                self.preannotator
                    .handle_response(response, &mut self.session);
                self.refresh_view();
            }
            AnnotatorEvent::Pointer(event) => self.handle_pointer_event(event, now),
            AnnotatorEvent::Exported => self.handle_exported(),
            AnnotatorEvent::ExportFailed(reason) => self
                .status_line
                .show_error(format!("Not exported: {reason}")),
            AnnotatorEvent::StoreError(error) => self.status_line.store_error = error,
        }
    }

    /// Returns the pending effects. Call it after input, and after a batch of other events.
    pub fn update(&mut self) -> Vec<AnnotatorEffect> {
        let requests = self.preannotator.schedule_requests(&self.session);
        self.effects
            .extend(requests.map(AnnotatorEffect::RequestScores));
        mem::take(&mut self.effects)
    }

    pub fn focus(&self) -> usize {
        self.session.focused_index()
    }

    pub fn current_item(&self) -> &AnnotationItem {
        &self.session.items()[self.focus()]
    }

    pub fn segment_status(&self, index: usize) -> AnnotationStatus {
        let labels = self.session.items()[index].annotation.as_ref();
        labels.map_or(AnnotationStatus::Open, |labels| labels.status)
    }

    fn on_input(&mut self, now: Instant, handle_input: impl FnOnce(&mut Self)) {
        let idle_time = self.input_timer.record_input(now);
        if !self.preannotator.is_pending(self.focus()) {
            *self.unrecorded_seconds.entry(self.focus()).or_default() += idle_time.as_secs_f32();
        }
        self.status_line.notice = None;
        handle_input(self);
        self.refresh_view();
    }

    fn refresh_view(&mut self) {
        self.segment_view = SegmentView::new(
            self.current_item(),
            self.submissions(),
            self.cursor.position(),
        );
    }

    /// Like [`Self::apply_change`], but also resets the status to `Open` if the labels change.
    fn update_labels(&mut self, mutate: impl FnOnce(&mut Annotation, &SignOff)) -> bool {
        self.apply_change(|labels, sign_off| {
            let before = labels.clone();
            mutate(labels, sign_off);
            if *labels != before {
                labels.status = AnnotationStatus::Open;
            }
        })
    }

    /// Applies `mutate` as one undo step. Returns `false` while the pre-annotation is pending.
    fn apply_change(&mut self, mutate: impl FnOnce(&mut Annotation, &SignOff)) -> bool {
        if self.preannotator.is_pending(self.focus()) {
            let clear = self.keymap.key_label(Command::Clear);
            self.status_line.show_warning(format!(
                "The model's labels are on their way. {clear} starts from blank instead."
            ));
            return false;
        }
        let mut labels = self.segment_view.labels.clone();
        let unrecorded_seconds = self.unrecorded_seconds.get(&self.focus()).unwrap_or(&0.0);
        let sign_off = SignOff {
            annotator: self.annotator.clone(),
            seconds: ((labels.seconds + unrecorded_seconds) * 100.0).round() / 100.0,
        };
        mutate(&mut labels, &sign_off);
        if labels != self.segment_view.labels {
            self.unrecorded_seconds.remove(&self.focus());
            self.has_warned_contradictions = false;
            (labels.seconds, labels.annotator) = (sign_off.seconds, Some(sign_off.annotator));
            self.session
                .replace_annotation(labels, self.cursor.position());
            self.refresh_view();
        }
        true
    }
}
