//! Migrates the records of a version 1 store to the current parsing of their file.

use std::collections::HashMap;
use std::mem;

use postedit_formats::Segment;
use postedit_text::Change;
use postedit_text::code::CodeIndex;

use super::{SegmentDelta, SegmentState, SegmentStatus, SessionRecord};

/// The segments, by id, whose inline codes had other placeholder text in version 1.
#[derive(Clone, Debug, Default)]
pub(super) struct LegacyCodeSegments(HashMap<String, Segment>);

impl LegacyCodeSegments {
    pub fn new(segments: &[Segment]) -> Self {
        let has_legacy_code =
            |it: &&Segment| it.codes.iter().any(|code| code.legacy_text.is_some());
        let legacy_segments = segments.iter().filter(has_legacy_code);
        Self(
            legacy_segments
                .map(|it| (it.id.clone(), it.clone()))
                .collect(),
        )
    }

    /// Upgrades the state of each segment whose target is unchanged in the file.
    pub fn upgrade_record(&self, record: &mut SessionRecord) {
        let first_undone =
            (record.metadata.step_range.start).saturating_add(record.metadata.applied_count);
        // For each segment, its applied revisions and its undone revisions.
        let mut revisions: HashMap<usize, [Vec<&mut SegmentDelta>; 2]> = HashMap::new();
        for (&number, step) in &mut record.steps {
            for revision in &mut step.revisions {
                let lists = revisions.entry(revision.segment_index).or_default();
                lists[usize::from(number >= first_undone)].push(revision);
            }
        }
        for (index, segment_state) in &mut record.segments {
            let Some(segment) = self.0.get(&segment_state.id) else {
                continue;
            };
            let codes = CodeIndex::new(&segment.codes);
            if codes.upgrade_legacy_text(&segment_state.file_state.text) != segment.target {
                continue;
            }
            let [applied, undone] = revisions.remove(index).unwrap_or_default();
            upgrade_revisions(applied.into_iter().rev(), &segment_state.text, true, &codes);
            upgrade_revisions(undone, &segment_state.text, false, &codes);
            upgrade_status(&mut segment_state.status, &codes);
            for text in [
                &mut segment_state.text,
                &mut segment_state.original,
                &mut segment_state.file_state.text,
            ] {
                *text = codes.upgrade_legacy_text(text);
            }
        }
    }
}

/// Sets `segment_state.original` to the MT, if the state belongs to the target column of a table
/// whose MT column version 1 ignored. `current` is the same segment, newly read from the file.
pub(super) fn upgrade_original(segment_state: &mut SegmentState, current: &SegmentState) {
    let has_separate_mt =
        current.delivered_post_edit.is_some() || current.file_state.lacks_post_edit;
    if has_separate_mt && segment_state.file_state.text != current.original {
        if current.file_state.lacks_post_edit
            && segment_state.file_state.text.is_empty()
            && !segment_state.text.is_empty()
        {
            segment_state.file_state.text.clone_from(&current.text);
        }
        segment_state.delivered_post_edit = Some(mem::replace(
            &mut segment_state.original,
            current.original.clone(),
        ));
    }
}

/// Assigns each gettext plural form its current source. Version 1 always paired the singular with
/// form 0.
pub(super) fn upgrade_plural_sources(record: &mut SessionRecord, segments: &[SegmentState]) {
    let mut entries: HashMap<&str, Vec<&SegmentState>> = HashMap::new();
    for segment in segments {
        if let Some((entry_id, _)) = segment.id.split_once('[') {
            entries.entry(entry_id).or_default().push(segment);
        }
    }
    for segment_state in record.segments.values_mut() {
        if let Some(forms) = segment_state
            .id
            .split_once('[')
            .and_then(|(id, _)| entries.get(id))
            && forms.iter().any(|form| form.source == segment_state.source)
            && let Some(form) = forms.iter().find(|form| form.id == segment_state.id)
            && form
                .context
                .as_ref()
                .is_some_and(|context| context.contains("plural form"))
        {
            segment_state.source.clone_from(&form.source);
        }
    }
}

/// Replays `revisions` from `text`, as undo does if `is_backward`, and rewrites each one.
fn upgrade_revisions<'a>(
    revisions: impl IntoIterator<Item = &'a mut SegmentDelta>,
    text: &str,
    is_backward: bool,
    codes: &CodeIndex,
) {
    let mut text = text.to_owned();
    for revision in revisions {
        let changes = if is_backward {
            revision.inverted().changes
        } else {
            revision.changes.clone()
        };
        let Some(next_text) = Change::apply_all(&changes, &text) else {
            return;
        };
        let [from, to] = [&text, &next_text].map(|text| codes.upgrade_legacy_text(text));
        let change = Change::between(&from, &to);
        revision.changes = vec![if is_backward {
            change.inverted()
        } else {
            change
        }];
        upgrade_status(&mut revision.before, codes);
        upgrade_status(&mut revision.after, codes);
        text = next_text;
    }
}

fn upgrade_status(status: &mut SegmentStatus, codes: &CodeIndex) {
    // The typed spans are byte offsets into the version 1 text.
    status.typed_spans.clear();
    if let Some(conflict) = &mut status.conflict {
        conflict.user_text = codes.upgrade_legacy_text(&conflict.user_text);
    }
}
