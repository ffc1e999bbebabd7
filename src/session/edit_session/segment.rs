//! Editing state of one segment, and the commands that change it.

use std::mem;
use std::ops::AddAssign;
use std::time::Duration;

use postedit_formats::signature::SegmentKey;
use postedit_formats::{Segment, TranslationState};
use postedit_pipeline::suggestions::{EditedSegment, TextRewriter};
use postedit_qe::Dismissal;
use postedit_text::{Change, LanguagePair, Span};
use serde::{Deserialize, Serialize};

use super::typed_spans::TypedSpans;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SegmentState {
    pub id: String,
    pub source: String,
    pub context: Option<String>,
    pub locked: bool,
    /// The segment's own languages, in a file whose parts may differ in them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub languages: Option<LanguagePair>,
    /// The MT, which is the target as first seen unless the file holds it separately. Saving does
    /// not change it.
    pub original: String,
    /// The target as first seen, where that differs from `original`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delivered_post_edit: Option<String>,
    /// The working text.
    pub text: String,
    pub status: SegmentStatus,
    /// The segment's own threshold for target words.
    pub threshold: Option<f32>,
    /// `Some` if the segment is flagged. The comment may be empty.
    #[serde(rename = "flag")]
    pub flag_comment: Option<String>,
    pub effort: Effort,
    #[serde(rename = "in_file")]
    pub file_state: FileState,
}

/// What undo restores, besides the text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SegmentStatus {
    pub confirmed: bool,
    /// The user confirmed this text in the editor, which hides the model's edits. A state that was
    /// delivered in the file does not set it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_reviewed: bool,
    /// Sorted byte spans that the user typed. An empty span is the position of a deletion.
    #[serde(rename = "typed")]
    pub typed_spans: Vec<Span>,
    pub dismissals: Vec<Dismissal>,
    pub conflict: Option<Conflict>,
}

/// The segment in the client's file, when that was last read or saved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileState {
    pub text: String,
    pub confirmed: bool,
    /// `text` is the MT, shown in place of an empty post-edit cell. Confirming fills that cell.
    #[serde(default)]
    pub lacks_post_edit: bool,
    /// In a file that has no states: the segment was confirmed when the file was last saved.
    #[serde(default)]
    pub was_confirmed_at_save: bool,
    /// `confirmed` was written by a save, and not delivered.
    #[serde(default)]
    pub has_saved_state: bool,
    /// `text` came with a later delivery that conflicted with the user's, and not from a save.
    #[serde(default)]
    pub has_redelivered_text: bool,
    /// Always `None` in a format that stores no flags.
    #[serde(default, rename = "flag", skip_serializing_if = "Option::is_none")]
    pub flag_comment: Option<String>,
}

/// Both the file and the user changed the segment. The working text is now the file's, so that
/// saving overwrites nothing; `user_text` keeps the user's version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conflict {
    #[serde(rename = "mine")]
    pub user_text: String,
    /// The source of `user_text`, if the source has changed since.
    pub old_source: Option<String>,
}

/// Post-editing effort. Undo does not decrease it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effort {
    pub time: Duration,
    #[serde(rename = "keystrokes")]
    pub keystroke_count: u64,
    #[serde(rename = "accepted")]
    pub accepted_count: u64,
    #[serde(rename = "dismissed")]
    pub dismissed_count: u64,
}

impl AddAssign for Effort {
    fn add_assign(&mut self, other: Self) {
        self.time += other.time;
        self.keystroke_count += other.keystroke_count;
        self.accepted_count += other.accepted_count;
        self.dismissed_count += other.dismissed_count;
    }
}

/// An undoable command on one segment. A text change other than `Fix` clears `confirmed`.
#[derive(Clone, Debug, PartialEq)]
pub enum EditCommand {
    /// Typed text, which is not highlighted again.
    Type(Change),
    /// Any other change: an accepted deletion, a match, a repetition.
    Change(Change),
    /// The fix of a QA finding. It keeps `confirmed`, so that a PO entry does not become fuzzy.
    Fix(Change),
    Confirm(bool),
    Dismiss(Dismissal),
    /// Clears dismissals, typed spans and `is_reviewed`, so that every edit is highlighted.
    ResetHighlights,
    /// Resolves a conflict in favor of the current working text.
    ResolveConflict,
}

impl EditCommand {
    pub fn as_change(&self) -> Option<&Change> {
        match self {
            Self::Type(change) | Self::Change(change) | Self::Fix(change) => Some(change),
            _ => None,
        }
    }

    /// Whether a locked segment rejects the command.
    pub fn requires_unlocked(&self) -> bool {
        self.as_change().is_some() || matches!(self, Self::Confirm(_))
    }

    /// Accepted words are recorded as typed by the user, so they are not highlighted again.
    pub fn from_rewriter(rewriter: TextRewriter) -> Vec<Self> {
        let to_command = |(change, inserts_words)| {
            if inserts_words {
                Self::Type(change)
            } else {
                Self::Change(change)
            }
        };
        rewriter
            .into_changes()
            .into_iter()
            .map(to_command)
            .collect()
    }
}

impl SegmentState {
    pub fn as_edited_segment(&self) -> EditedSegment<'_> {
        EditedSegment {
            source: &self.source,
            original: &self.original,
            text: &self.text,
        }
    }

    pub fn new(segment: &Segment) -> Self {
        let confirmed = segment.state == TranslationState::Confirmed;
        let original = segment.machine_translation.as_ref();
        let original = original.unwrap_or(&segment.target);
        Self {
            id: segment.id.clone(),
            source: segment.source.clone(),
            context: segment.context.clone(),
            locked: segment.locked,
            languages: segment.languages.clone(),
            original: original.clone(),
            delivered_post_edit: (*original != segment.target).then(|| segment.target.clone()),
            text: segment.target.clone(),
            status: SegmentStatus {
                confirmed,
                ..SegmentStatus::default()
            },
            flag_comment: segment.flag_comment.clone(),
            file_state: FileState {
                flag_comment: segment.flag_comment.clone(),
                text: segment.target.clone(),
                confirmed,
                lacks_post_edit: segment.shows_machine_translation,
                ..FileState::default()
            },
            ..Self::default()
        }
    }

    pub fn state(&self) -> TranslationState {
        match (self.status.confirmed, self.text.is_empty()) {
            (true, _) => TranslationState::Confirmed,
            (false, true) => TranslationState::Untranslated,
            (false, false) => TranslationState::Draft,
        }
    }

    pub fn is_edited(&self) -> bool {
        self.text != self.original
    }

    /// Whether `span` of the working text overlaps a typed span.
    pub fn overlaps_typed_span(&self, span: Span) -> bool {
        let typed = &self.status.typed_spans;
        let index = typed.partition_point(|typed| typed.end <= span.start);
        typed.get(index).is_some_and(|typed| typed.overlaps(span))
    }

    fn delivered_text(&self) -> &str {
        self.delivered_post_edit.as_ref().unwrap_or(&self.original)
    }

    /// Whether the working text is the user's own, saved or not.
    pub(super) fn has_user_text(&self) -> bool {
        self.text != self.delivered_text() || self.text != self.file_state.text
    }

    /// Whether the file holds a text or a state that the user saved.
    pub(super) fn has_saved_changes(&self) -> bool {
        let is_user_text =
            self.text != self.delivered_text() && !self.file_state.has_redelivered_text;
        self.file_state.has_saved_state || (is_user_text && self.text == self.file_state.text)
    }

    pub(super) fn has_unsaved_flag(&self) -> bool {
        self.flag_comment != self.file_state.flag_comment
    }

    /// Whether it holds a text, a confirmation, a flag or a conflict that the user has not saved.
    pub fn has_unsaved_changes(&self) -> bool {
        let was_confirmed = self.file_state.confirmed || self.file_state.was_confirmed_at_save;
        self.text != self.file_state.text
            || self.status.confirmed != was_confirmed
            || self.has_unsaved_flag()
            || self.status.conflict.is_some()
    }

    /// Whether it holds anything of the user's besides effort and dismissals, saved or not.
    pub fn has_user_data(&self) -> bool {
        self.has_user_text() || self.has_unsaved_changes() || self.file_state.was_confirmed_at_save
    }

    /// The key of the segment as the file holds it.
    pub fn to_key(&self) -> SegmentKey {
        let context = self.context.as_deref();
        SegmentKey::new(&self.id, &self.source, context, &self.file_state.text)
    }

    /// Applies `commands` in order, and returns their text changes.
    ///
    /// # Panics
    /// If a change does not apply to the result of the previous commands.
    pub(super) fn apply_commands(
        &mut self,
        commands: impl IntoIterator<Item = EditCommand>,
    ) -> Vec<Change> {
        let status = &mut self.status;
        let (mut typed, mut changes) = (
            TypedSpans::new(mem::take(&mut status.typed_spans)),
            Vec::new(),
        );
        for command in commands {
            let is_typed = matches!(command, EditCommand::Type(_));
            match command {
                _ if self.locked && command.requires_unlocked() => {}
                _ if command.as_change().is_some_and(Change::is_noop) => {}
                EditCommand::Type(change) | EditCommand::Change(change) => {
                    typed.apply(&change, is_typed);
                    changes.push(change);
                    (status.confirmed, status.is_reviewed) = (false, false);
                }
                EditCommand::Fix(change) => {
                    typed.apply(&change, false);
                    changes.push(change);
                }
                EditCommand::Confirm(confirmed) => {
                    (status.confirmed, status.is_reviewed) = (confirmed, confirmed)
                }
                EditCommand::Dismiss(dismissal) if status.dismissals.contains(&dismissal) => {}
                EditCommand::Dismiss(dismissal) => status.dismissals.push(dismissal),
                EditCommand::ResetHighlights => {
                    status.dismissals.clear();
                    status.is_reviewed = false;
                    typed = TypedSpans::new(Vec::new());
                }
                EditCommand::ResolveConflict => status.conflict = None,
            }
        }
        status.typed_spans = typed.into_spans();
        self.text = Change::apply_all(&changes, &self.text)
            .expect("each change applies to the result of the previous one");
        changes
    }
}

impl SegmentStatus {
    /// Whether every typed span is a valid range of `text`.
    pub(super) fn is_valid_for(&self, text: &str) -> bool {
        (self.typed_spans.iter()).all(|span| text.get(span.range()).is_some())
    }
}
