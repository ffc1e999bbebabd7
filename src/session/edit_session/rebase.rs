//! Rebases a stored session onto the current version of its file, segment by segment.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::mem;

use super::matching::{StoredVersion, find_destinations};
use super::migration::{upgrade_original, upgrade_plural_sources};
use super::{
    Conflict, CursorPosition, EditSession, History, PendingChanges, SegmentState, SegmentStatus,
    SessionRecord,
};

/// The outcome of a rebase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RebaseSummary {
    /// Segments whose stored state was matched to a current segment.
    pub segment_count: usize,
    /// Segments with a [`Conflict`].
    pub conflict_count: usize,
    /// Stored states that match no segment: see [`EditSession::orphans`].
    pub orphan_count: usize,
}

impl EditSession {
    /// Rebases the full record `stored_record` onto this session, which must be newly created from
    /// the file.
    pub fn resume(&mut self, mut stored_record: SessionRecord) -> RebaseSummary {
        let is_legacy = stored_record.signature.is_none();
        if is_legacy {
            self.legacy_code_segments.upgrade_record(&mut stored_record);
            upgrade_plural_sources(&mut stored_record, &self.segments);
        }
        let (indices, mut segment_states): (Vec<usize>, Vec<_>) =
            stored_record.segments.into_iter().unzip();
        let old_orphans = stored_record.orphans.unwrap_or_default();
        segment_states.extend(old_orphans.iter().cloned());
        let stored = StoredVersion {
            segment_states: &segment_states,
            indices: &indices,
            signature: stored_record.signature,
            is_file_newer: stored_record.is_file_newer,
        };
        let destinations = find_destinations(stored, &self.segments, &self.signature.0);

        // Old index to new, and whether the segment's history still applies to its text.
        let mut index_map: BTreeMap<usize, (usize, bool)> = BTreeMap::new();
        let mut matches_record = true;
        for (number, (mut segment_state, destination)) in
            segment_states.into_iter().zip(destinations).enumerate()
        {
            let old_index = indices.get(number).copied();
            matches_record &= destination.map(|destination| destination.index) == old_index;
            let Some(destination) = destination else {
                self.orphans
                    .extend(segment_state.has_user_data().then_some(segment_state));
                continue;
            };
            let new_index = destination.index;
            let current = &mut self.segments[new_index];
            if is_legacy {
                upgrade_original(&mut segment_state, current);
            }
            let (rebased, displaced) = segment_state.rebase_onto(current, destination.is_ambiguous);
            *current = rebased;
            self.orphans.extend(displaced);
            matches_record &= *current == segment_state;
            let has_history = !destination.is_ambiguous
                && current.text == segment_state.text
                && current.source == segment_state.source
                && current.locked == segment_state.locked
                && current.status.conflict == segment_state.status.conflict;
            index_map.extend(old_index.map(|old| (old, (new_index, has_history))));
            self.mark_touched(new_index);
        }

        let metadata = stored_record.metadata;
        let steps = stored_record.steps.into_iter();
        let steps = steps.filter(|(number, _)| metadata.step_range.contains(number));
        self.history = History::from_steps(
            metadata.step_range.start,
            steps.map(|(_, step)| step),
            metadata.applied_count,
        );
        // Rows may be missing from a damaged store.
        matches_record &= self.history.step_range().len() == metadata.step_range.len();
        if !matches_record {
            let new_index = |old| {
                index_map
                    .get(&old)
                    .and_then(|&(new, has_history)| has_history.then_some(new))
            };
            self.history
                .retain_steps(|step| step.remap_segments(new_index));
        }
        self.threshold_settings = metadata.threshold_settings;
        // An untouched segment shifts by the same offset as the preceding touched one.
        let CursorPosition {
            segment_index: segment,
            byte_offset: cursor,
        } = metadata.position;
        let preceding = index_map.range(..=segment).next_back();
        let segment =
            preceding.map_or(segment, |(old, (new, _))| new.saturating_add(segment - old));
        self.set_clamped_position(CursorPosition {
            segment_index: segment,
            byte_offset: cursor,
        });
        self.pending_changes = PendingChanges {
            needs_full_record: is_legacy || !matches_record || self.orphans != old_orphans,
            ..PendingChanges::default()
        };

        RebaseSummary {
            segment_count: self.touched_indices.len(),
            conflict_count: self.conflict_count(),
            orphan_count: self.orphans.len(),
        }
    }

    /// Rebases this session onto `fresh`, which was created from the changed file.
    pub fn reload(&mut self, fresh: EditSession) -> RebaseSummary {
        let stored_record = mem::replace(self, fresh).to_full_record();
        let rebased = self.resume(stored_record);
        self.pending_changes.needs_full_record = true;
        rebased
    }
}

impl SegmentState {
    /// Returns this state rebased onto `current`, and the old state if a new conflict displaces its
    /// conflict.
    fn rebase_onto(&self, current: &Self, is_ambiguous: bool) -> (Self, Option<Self>) {
        let mut rebased = Self {
            id: current.id.clone(),
            source: current.source.clone(),
            context: current.context.clone(),
            locked: current.locked,
            languages: current.languages.clone(),
            file_state: current.file_state.clone(),
            ..self.clone()
        };
        if !self.status.is_valid_for(&self.text) {
            rebased.status.typed_spans.clear();
        }
        let is_same_source = current.source == self.source;
        let keeps_text =
            current.text == self.text || (current.text == self.file_state.text && !current.locked);
        if is_same_source && keeps_text && !is_ambiguous {
            rebased.file_state.was_confirmed_at_save = self.file_state.was_confirmed_at_save;
            rebased.file_state.has_saved_state = self.file_state.has_saved_state
                && current.file_state.confirmed == self.file_state.confirmed;
            rebased.file_state.has_redelivered_text =
                self.file_state.has_redelivered_text && current.text == self.file_state.text;
            if !self.has_unsaved_flag() {
                rebased.flag_comment.clone_from(&current.flag_comment);
            }
            let has_own_state = self.status.confirmed != self.file_state.confirmed;
            if current.locked || (current.text == self.text && !has_own_state) {
                rebased.status.confirmed = current.status.confirmed;
                rebased.status.is_reviewed &= current.status.confirmed;
            }
            return (rebased, None);
        }

        // The file may have reverted to a version from before the user's flag was saved.
        if !self.has_unsaved_flag() && (current.flag_comment.is_some() || !self.has_user_text()) {
            rebased.flag_comment.clone_from(&current.flag_comment);
        }
        let old_source = (!is_same_source).then(|| self.source.clone());
        let conflict = (self.has_user_text() && current.text != self.text).then(|| Conflict {
            user_text: self.text.clone(),
            old_source,
        });
        let displaced =
            (conflict.is_some() && self.status.conflict.is_some()).then(|| self.clone());
        rebased.text.clone_from(&current.text);
        rebased.status = SegmentStatus {
            conflict: conflict.or_else(|| self.status.conflict.clone()),
            ..current.status.clone()
        };
        if !self.has_user_text() {
            rebased.original.clone_from(&current.original);
            (rebased.delivered_post_edit).clone_from(&current.delivered_post_edit);
        } else if current.text != self.text {
            rebased.file_state.has_redelivered_text = true;
        }
        (rebased, displaced)
    }
}
