//! Annotation session: a batch's labels, their undo history, and changes pending for the store.

mod record;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;

use postedit_annotation::{Annotation, AnnotationItem, Submission, TokenPosition, is_blind};
use postedit_text::inline;
pub use record::{
    AnnotationMetadata, AnnotationRecord, AnnotationUndoStep, BlindingConfig, ContentHash,
    InitialLabels,
};

use crate::history::History;

const MAX_UNDO_STEPS: usize = 1_000;

pub struct AnnotationSession {
    items: Vec<AnnotationItem>,
    /// Hash of each item's id and tokens, so that stored labels never apply to other tokens.
    keys: Vec<ContentHash>,
    /// The segments whose labels came from the store.
    resumed_indices: BTreeSet<usize>,
    focused_index: usize,
    /// Its step numbers are updated from `history` only when a record is taken.
    metadata: AnnotationMetadata,
    history: History<AnnotationUndoStep, MAX_UNDO_STEPS>,
    pending_record: Option<AnnotationRecord>,
}

fn compute_key(item: &AnnotationItem) -> ContentHash {
    ContentHash::from_value(&(&item.id, &item.pair))
}

impl AnnotationSession {
    /// `items` must not be empty.
    pub fn new(items: Vec<AnnotationItem>) -> Self {
        Self::with_keys(items.iter().map(compute_key).collect(), items)
    }

    /// Keys also hash `submissions`, because an adjudication is valid only for those labels.
    pub fn for_adjudication(items: Vec<AnnotationItem>, submissions: &[Vec<Submission>]) -> Self {
        let key = |(item, submissions): (&AnnotationItem, &Vec<Submission>)| {
            let labels = submissions.iter().map(|Submission { annotation, .. }| {
                let edges = annotation.edges().map(|edge| edge.ends());
                (annotation.tags(), edges.collect::<Vec<_>>())
            });
            ContentHash::from_value(&(&item.id, &item.pair, labels.collect::<Vec<_>>()))
        };
        Self::with_keys(items.iter().zip(submissions).map(key).collect(), items)
    }

    fn with_keys(keys: Vec<ContentHash>, items: Vec<AnnotationItem>) -> Self {
        Self {
            items,
            keys,
            resumed_indices: BTreeSet::new(),
            focused_index: 0,
            metadata: AnnotationMetadata::default(),
            history: History::default(),
            pending_record: None,
        }
    }

    /// Restores `record`. Returns the number of stored segments that are not in the batch; they
    /// remain in the store.
    pub fn resume(&mut self, mut record: AnnotationRecord) -> usize {
        self.adopt_stored_keys(&record.segments);
        for (index, key) in self.keys.iter().enumerate() {
            if let Some(item) = record.segments.remove(key) {
                self.items[index] = item;
                self.resumed_indices.insert(index);
            }
        }
        let focus = record
            .metadata
            .focused_key
            .and_then(|key| self.find_index(key));
        self.history = History::from_numbered_steps(
            record.steps,
            record.metadata.step_range.clone(),
            record.metadata.next_step_number,
        );
        (self.focused_index, self.metadata) = (focus.unwrap_or(0), record.metadata);
        record.segments.len()
    }

    /// Another program version may have tokenized placeholders differently. Such a segment adopts
    /// its stored key, and so resumes with the tokens that were labeled.
    fn adopt_stored_keys(&mut self, stored: &BTreeMap<ContentHash, AnnotationItem>) {
        fn get_texts(item: &AnnotationItem) -> [&str; 3] {
            [&item.id, item.pair.source.text(), item.pair.target.text()]
        }
        let keys_by_texts: HashMap<_, _> = (stored.iter())
            .filter(|&(&key, item)| key == compute_key(item))
            .map(|(&key, item)| (get_texts(item), key))
            .collect();
        for (key, item) in self.keys.iter_mut().zip(&self.items) {
            let texts @ [_, source, target] = get_texts(item);
            if !stored.contains_key(key)
                && let Some(&stored_key) = keys_by_texts.get(&texts)
                && [source, target]
                    .iter()
                    .any(|text| !inline::find_units(text).is_empty())
            {
                *key = stored_key;
            }
        }
    }

    /// Clears the labels of untouched items that are blind or that `initial_labels` excludes. A
    /// `None` argument keeps the previous session's value.
    pub fn apply_initial_labels(
        &mut self,
        initial_labels: Option<InitialLabels>,
        blinding: Option<BlindingConfig>,
    ) {
        self.metadata.initial_labels = initial_labels.unwrap_or(self.metadata.initial_labels);
        self.metadata.blinding = blinding.unwrap_or(self.metadata.blinding);
        let BlindingConfig { fraction, seed } = self.metadata.blinding;
        for (index, item) in self.items.iter_mut().enumerate() {
            let is_touched = item.annotation.as_ref().is_some_and(Annotation::is_touched);
            if !is_touched && !self.resumed_indices.contains(&index) {
                item.blind |= is_blind(seed, &item.id, fraction);
                item.annotation
                    .take_if(|_| item.blind || self.metadata.initial_labels != InitialLabels::Auto);
            }
        }
        self.pending_record.get_or_insert_default();
    }

    pub fn items(&self) -> &[AnnotationItem] {
        &self.items
    }

    pub fn focused_index(&self) -> usize {
        self.focused_index
    }

    pub fn set_focus(&mut self, index: usize) {
        (self.focused_index, self.metadata.focused_key) = (index, Some(self.keys[index]));
        self.pending_record.get_or_insert_default();
    }

    pub fn needs_model_labels(&self, index: usize) -> bool {
        let item = &self.items[index];
        item.annotation.is_none()
            && !item.blind
            && self.metadata.initial_labels != InitialLabels::Blank
    }

    /// Model labels are not stored until they are edited, so that a better model can replace them.
    pub fn set_model_labels(&mut self, index: usize, annotation: Annotation, model: &str) {
        if self.needs_model_labels(index) {
            let item = &mut self.items[index];
            item.annotation = Some(annotation);
            item.other_fields.insert("model".into(), model.into());
        }
    }

    /// Replaces the focused segment's labels as one undo step. Undo returns to `cursor`.
    pub fn replace_annotation(&mut self, annotation: Annotation, cursor: TokenPosition) {
        let step = AnnotationUndoStep {
            segment_key: self.keys[self.focused_index],
            cursor,
            swapped_annotation: self.items[self.focused_index]
                .annotation
                .replace(annotation),
        };
        let number = self.history.push(step);
        self.record_change(number);
    }

    /// Undoes one step, or redoes one if `is_redo`. Focuses its segment and returns its cursor.
    /// Skips steps whose segment is no longer in the batch.
    pub fn undo_or_redo(&mut self, is_redo: bool) -> Option<TokenPosition> {
        let locate_step = |(number, step): (usize, &AnnotationUndoStep)| {
            Some((number, self.find_index(step.segment_key)?))
        };
        let (number, index);
        if is_redo {
            (number, index) = self.history.iter_redoable().find_map(locate_step)?;
            self.history.mark_redone(number);
        } else {
            (number, index) = self.history.iter_undoable().find_map(locate_step)?;
            self.history.mark_undone(number);
        }
        self.set_focus(index);
        let (step, labels) = (
            self.history.get_mut(number)?,
            &mut self.items[index].annotation,
        );
        mem::swap(labels, &mut step.swapped_annotation);
        if let (Some(current), Some(previous)) = (labels, &step.swapped_annotation) {
            current.seconds = current.seconds.max(previous.seconds);
        }
        let cursor = step.cursor;
        self.record_change(number);
        Some(cursor)
    }

    /// How many of the batch's segments have changed since the last export.
    pub fn unexported_count(&self) -> usize {
        let keys = self.keys.iter();
        keys.filter(|key| self.metadata.unexported_keys.contains(key))
            .count()
    }

    pub fn has_exported(&self, contents: &[u8]) -> bool {
        self.metadata
            .export_hashes
            .contains(&ContentHash::from_bytes(contents))
    }

    pub fn mark_exported(&mut self, contents: &[u8]) {
        self.metadata
            .export_hashes
            .insert(ContentHash::from_bytes(contents));
        for key in &self.keys {
            self.metadata.unexported_keys.remove(key);
        }
        self.pending_record.get_or_insert_default();
    }

    /// The changes since the previous call.
    pub fn take_record(&mut self) -> Option<AnnotationRecord> {
        self.metadata.step_range = self.history.step_range();
        self.metadata.next_step_number = self.history.next_step_number();
        self.pending_record.take().map(|record| AnnotationRecord {
            metadata: self.metadata.clone(),
            ..record
        })
    }

    fn find_index(&self, key: ContentHash) -> Option<usize> {
        self.keys.iter().position(|other| *other == key)
    }

    fn record_change(&mut self, step_number: usize) {
        let key = self.keys[self.focused_index];
        self.metadata.unexported_keys.insert(key);
        let record = self.pending_record.get_or_insert_default();
        record
            .segments
            .insert(key, self.items[self.focused_index].clone());
        record.steps.extend(
            self.history
                .get(step_number)
                .map(|step| (step_number, step.clone())),
        );
    }
}
