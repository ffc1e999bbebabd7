//! Editing state of one file: texts, statuses, undo history, and changes pending for the store.

mod alignment;
mod matching;
mod migration;
mod rebase;
mod record;
mod segment;
#[cfg(test)]
pub(crate) mod tests;
mod typed_spans;
mod undo_step;

use std::collections::{BTreeMap, BTreeSet};
use std::{iter, mem};

use migration::LegacyCodeSegments;
use postedit_formats::signature::DocumentSignature;
use postedit_formats::{Document, Segment};
use postedit_qe::Sensitivity;
use postedit_text::Change;
pub use rebase::RebaseSummary;
use record::PendingChanges;
pub use record::{SessionMetadata, SessionRecord};
pub use segment::{Conflict, EditCommand, Effort, FileState, SegmentState, SegmentStatus};
use serde::{Deserialize, Serialize};
pub use undo_step::{CorruptHistory, MAX_UNDO_STEPS, SegmentDelta, UndoStep};

use crate::history::History;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CursorPosition {
    #[serde(rename = "segment")]
    pub segment_index: usize,
    /// A byte offset into the working text.
    #[serde(rename = "cursor")]
    pub byte_offset: usize,
}

impl CursorPosition {
    pub fn at_segment_start(segment: usize) -> Self {
        Self {
            segment_index: segment,
            byte_offset: 0,
        }
    }
}

/// File-wide overrides. `None` defers to the settings and the model's calibration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThresholdSettings {
    pub threshold: Option<f32>,
    pub sensitivity: Option<Sensitivity>,
}

/// Whether commands start a new undo step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UndoGrouping {
    NewStep,
    /// Merges into the last step if both change only the same segment, as within a typed word.
    MergeWithPrevious,
}

#[derive(Clone, Debug, Default)]
pub struct EditSession {
    segments: Vec<SegmentState>,
    /// The file as it was read.
    signature: DocumentSignature,
    legacy_code_segments: LegacyCodeSegments,
    format_stores_states: bool,
    format_stores_flags: bool,
    history: History<UndoStep, MAX_UNDO_STEPS>,
    position: CursorPosition,
    threshold_settings: ThresholdSettings,
    orphans: Vec<SegmentState>,
    /// Indices of the segments whose state differs from the initial one.
    touched_indices: BTreeSet<usize>,
    unsaved_indices: BTreeSet<usize>,
    conflict_indices: BTreeSet<usize>,
    pending_changes: PendingChanges,
}

impl EditSession {
    pub fn from_document(document: &Document) -> Self {
        Self {
            format_stores_flags: document.supports_flags(),
            ..Self::new(document.segments(), document.supports_states())
        }
    }

    /// `format_stores_states` is false for formats without a confirmed state, such as plain text.
    pub fn new(segments: &[Segment], format_stores_states: bool) -> Self {
        Self {
            segments: segments.iter().map(SegmentState::new).collect(),
            signature: DocumentSignature::from_segments(segments),
            legacy_code_segments: LegacyCodeSegments::new(segments),
            format_stores_states,
            ..Self::default()
        }
    }

    /// Builds a session from `record` alone, without its file. Segments with user data are also
    /// listed as orphans.
    pub fn from_record(record: SessionRecord) -> Self {
        let segments: Vec<SegmentState> = record.segments.into_values().collect();
        let mut orphans = record.orphans.unwrap_or_default();
        orphans.extend(segments.iter().filter(|it| it.has_user_data()).cloned());
        let mut session = Self {
            signature: DocumentSignature(segments.iter().map(SegmentState::to_key).collect()),
            segments,
            orphans,
            ..Self::default()
        };
        (0..session.segments.len()).for_each(|index| session.mark_touched(index));
        session
    }

    /// One for each segment of the file, in its order.
    pub fn segments(&self) -> &[SegmentState] {
        &self.segments
    }

    /// States whose segment is no longer in the file. They are restored if it reappears.
    pub fn orphans(&self) -> &[SegmentState] {
        &self.orphans
    }

    pub fn conflict_count(&self) -> usize {
        self.conflict_indices.len()
    }

    /// The file as it was last read or saved.
    pub fn to_signature(&self) -> DocumentSignature {
        let mut signature = self.signature.clone();
        for &index in &self.touched_indices {
            signature.0[index].target = self.segments[index].to_key().target;
        }
        signature
    }

    /// Whether the file holds a text that the user wrote and saved.
    pub fn has_saved_edits(&self) -> bool {
        let mut touched = self
            .touched_indices
            .iter()
            .map(|&index| &self.segments[index]);
        touched.any(SegmentState::has_saved_changes)
    }

    pub fn position(&self) -> CursorPosition {
        self.position
    }

    pub fn set_position(&mut self, position: CursorPosition) {
        self.pending_changes.is_metadata_changed |=
            mem::replace(&mut self.position, position) != position;
    }

    pub fn threshold_settings(&self) -> ThresholdSettings {
        self.threshold_settings
    }

    pub fn set_threshold_settings(&mut self, threshold_settings: ThresholdSettings) {
        self.pending_changes.is_metadata_changed |=
            mem::replace(&mut self.threshold_settings, threshold_settings) != threshold_settings;
    }

    pub fn set_threshold(&mut self, index: usize, threshold: Option<f32>) {
        if mem::replace(&mut self.segments[index].threshold, threshold) != threshold {
            self.mark_touched(index);
        }
    }

    pub fn set_flag(&mut self, index: usize, note: Option<String>) {
        self.segments[index].flag_comment = note;
        self.mark_touched(index);
    }

    pub fn add_effort(&mut self, index: usize, effort: Effort) {
        self.segments[index].effort += effort;
        self.mark_touched(index);
    }

    /// Applies `commands` in order as one undo step, and moves to `position_after`. Each change
    /// must apply to the result of the previous commands. A locked segment keeps its text and
    /// state.
    ///
    /// Returns whether anything changed.
    pub fn apply_commands(
        &mut self,
        commands: impl IntoIterator<Item = (usize, EditCommand)>,
        position_after: CursorPosition,
        grouping: UndoGrouping,
    ) -> bool {
        let mut revisions: Vec<SegmentDelta> = Vec::new();
        let mut commands = commands.into_iter().peekable();
        while let Some(&(index, _)) = commands.peek() {
            let segment = &mut self.segments[index];
            let before = segment.status.clone();
            let run = iter::from_fn(|| commands.next_if(|(next_index, _)| *next_index == index));
            let changes = segment.apply_commands(run.map(|(_, command)| command));
            if changes.is_empty() && segment.status == before {
                continue;
            }
            revisions.push(SegmentDelta {
                segment_index: index,
                changes,
                before,
                after: segment.status.clone(),
            });
            self.mark_touched(index);
        }
        let position_before = self.position;
        self.set_clamped_position(position_after);
        if revisions.is_empty() {
            return false;
        }
        let step = UndoStep {
            revisions,
            position_before,
            position_after,
        };
        let number = if grouping == UndoGrouping::MergeWithPrevious
            && let Some((number, last)) = self.history.last_applied_mut()
            && last.try_merge(&step)
        {
            number
        } else {
            self.history.push(step)
        };
        self.pending_changes.step_numbers.insert(number);
        true
    }

    /// Undoes the last step and restores its initial position. Returns the applied inverse step.
    pub fn try_undo(&mut self) -> Result<Option<UndoStep>, CorruptHistory> {
        let Some((number, step)) = self.history.iter_undoable().next() else {
            return Ok(None);
        };
        let inverse = step.inverted();
        self.apply_step(&inverse)?;
        self.history.mark_undone(number);
        Ok(Some(inverse))
    }

    pub fn try_redo(&mut self) -> Result<Option<UndoStep>, CorruptHistory> {
        let Some((number, step)) = self.history.iter_redoable().next() else {
            return Ok(None);
        };
        let step = step.clone();
        self.apply_step(&step)?;
        self.history.mark_redone(number);
        Ok(Some(step))
    }

    /// The segments that Save would change in the client's file, in order.
    pub fn unsaved_indices(&self) -> impl ExactSizeIterator<Item = usize> {
        self.unsaved_indices.iter().copied()
    }

    /// Records that the client's file now holds the current texts, states and flags.
    pub fn mark_saved(&mut self) {
        for index in self.touched_indices.clone() {
            let segment = &mut self.segments[index];
            let mut file_state = segment.file_state.clone();
            file_state.has_redelivered_text &= file_state.text == segment.text;
            file_state.text.clone_from(&segment.text);
            file_state.lacks_post_edit &= !self.unsaved_indices.contains(&index);
            if self.format_stores_states {
                file_state.has_saved_state ^= file_state.confirmed != segment.status.confirmed;
                file_state.confirmed = segment.status.confirmed;
            } else {
                file_state.was_confirmed_at_save = segment.status.confirmed;
            }
            if self.format_stores_flags {
                file_state.flag_comment.clone_from(&segment.flag_comment);
            }
            if file_state != segment.file_state {
                segment.file_state = file_state;
                self.mark_touched(index);
            }
        }
    }

    /// The delta since the previous call, for the store. The cost is linear in its size.
    pub fn take_record(&mut self) -> Option<SessionRecord> {
        let pending = mem::take(&mut self.pending_changes);
        if pending.needs_full_record {
            return Some(self.to_full_record());
        }
        (pending.is_metadata_changed || !pending.segment_indices.is_empty())
            .then(|| self.build_record(&pending.segment_indices, pending.step_numbers))
    }

    /// An empty delta, which holds only the metadata.
    pub fn to_metadata_record(&self) -> SessionRecord {
        self.build_record(&BTreeSet::new(), [])
    }

    pub fn to_full_record(&self) -> SessionRecord {
        SessionRecord {
            orphans: Some(self.orphans.clone()),
            signature: Some(self.to_signature()),
            ..self.build_record(&self.touched_indices, self.history.step_range())
        }
    }

    fn build_record(
        &self,
        segments: &BTreeSet<usize>,
        steps: impl IntoIterator<Item = usize>,
    ) -> SessionRecord {
        let step = |number| Some((number, self.history.get(number)?.clone()));
        let segment = |&index: &usize| (index, self.segments[index].clone());
        SessionRecord {
            metadata: SessionMetadata {
                position: self.position,
                threshold_settings: self.threshold_settings,
                step_range: self.history.step_range(),
                applied_count: self.history.applied_count(),
            },
            segments: segments.iter().map(segment).collect(),
            steps: steps.into_iter().filter_map(step).collect(),
            orphans: None,
            signature: None,
            is_file_newer: false,
        }
    }

    /// Applies `step` atomically.
    fn apply_step(&mut self, step: &UndoStep) -> Result<(), CorruptHistory> {
        let mut results: BTreeMap<usize, (String, &SegmentStatus)> = BTreeMap::new();
        for revision in &step.revisions {
            let segment_index = revision.segment_index;
            let text = (results.get(&segment_index).map(|(text, _)| text))
                .or(self.segments.get(segment_index).map(|it| &it.text))
                .and_then(|text| Change::apply_all(&revision.changes, text))
                .filter(|text| revision.after.is_valid_for(text))
                .ok_or(CorruptHistory { segment_index })?;
            results.insert(segment_index, (text, &revision.after));
        }
        for (index, (text, status)) in results {
            let segment = &mut self.segments[index];
            (segment.text, segment.status) = (text, status.clone());
            self.mark_touched(index);
        }
        self.set_clamped_position(step.position_after);
        Ok(())
    }

    /// Clamps `position` to an existing segment and a character boundary.
    fn set_clamped_position(&mut self, position: CursorPosition) {
        let segment = position
            .segment_index
            .min(self.segments.len().saturating_sub(1));
        let text = self
            .segments
            .get(segment)
            .map_or("", |session| &session.text);
        let cursor = text.floor_char_boundary(position.byte_offset);
        self.set_position(CursorPosition {
            segment_index: segment,
            byte_offset: cursor,
        });
    }

    fn mark_touched(&mut self, index: usize) {
        self.touched_indices.insert(index);
        self.pending_changes.segment_indices.insert(index);
        let segment = &self.segments[index];
        let state_differs = segment.status.confirmed != segment.file_state.confirmed;
        let is_unsaved = segment.text != segment.file_state.text
            || (self.format_stores_flags && segment.has_unsaved_flag())
            || (state_differs && (self.format_stores_states || segment.file_state.lacks_post_edit));
        let is_conflict = segment.status.conflict.is_some();
        for (set, is_member) in [
            (&mut self.unsaved_indices, is_unsaved),
            (&mut self.conflict_indices, is_conflict),
        ] {
            if is_member {
                set.insert(index);
            } else {
                set.remove(&index);
            }
        }
    }
}
