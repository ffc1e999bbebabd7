//! Assistance that needs no model: repetitions, translation memory and glossary.

use std::collections::{BTreeSet, HashSet};
use std::mem;
use std::sync::Arc;

use postedit_checks::RepetitionIndex;
use postedit_formats::Segment;
use postedit_resources::glossary::Glossary;
use postedit_resources::memory::{EntryOrigin, MemoryEntry, MemoryMatch};
use postedit_session::edit_session::{EditCommand, UndoGrouping};
use postedit_text::spacing;

use super::{Action, App, Effect, MemoryRequest};

/// Maximum number of whole-segment suggestions, which leaves numbered keys for terms.
const MAX_SEGMENT_MATCHES: usize = 3;
/// Maximum number of translations listed per term. The preferred ones come first.
const MAX_TERM_TARGETS: usize = 20;

/// A translation-memory match, an alternative from the file, or a glossary term.
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceSuggestion {
    /// Such as `87%` or `term`.
    pub kind: String,
    pub source: String,
    pub target: String,
    /// Its origin, or the term's usage notes.
    pub description: String,
    /// Whether it replaces the whole target. A term is inserted at the cursor instead.
    pub replaces_target: bool,
}

pub struct AssistanceState {
    /// For the focused segment, in the order of their numbered keys.
    pub resource_suggestions: Vec<ResourceSuggestion>,
    /// The indices of the confirmed segments that were added to the translation memory.
    pub confirmed: BTreeSet<usize>,
    /// The segments with an unresolved conflict.
    pub(super) conflicts: BTreeSet<usize>,
    pub(super) repetitions: RepetitionIndex,
    pub(super) glossary: Arc<Glossary>,
    /// The index of the segment that `resource_suggestions` belongs to.
    suggestions_segment: Option<usize>,
}

impl AssistanceState {
    pub(super) fn new(segments: &[Segment], glossary: Arc<Glossary>) -> Self {
        Self {
            resource_suggestions: Vec::new(),
            confirmed: BTreeSet::new(),
            conflicts: BTreeSet::new(),
            repetitions: RepetitionIndex::new(segments),
            glossary,
            suggestions_segment: None,
        }
    }
}

impl App {
    /// The terms for the focused segment's languages.
    pub(super) fn select_glossary(&self) -> &Glossary {
        self.assistance
            .glossary
            .for_pair(self.language_pair(self.focus()))
    }

    pub(super) fn refresh_assistance(&mut self) {
        if self.assistance.suggestions_segment.replace(self.focus()) != Some(self.focus()) {
            self.refresh_resource_suggestions(Vec::new());
            let (source, pair) = (
                self.current_segment().source.clone(),
                self.language_pair(self.focus()).cloned(),
            );
            self.send_memory_request(MemoryRequest::Matches(source, pair));
        }
    }

    /// Resets the state after a reload, which may have changed every segment index.
    pub(super) fn reset_assistance(&mut self) {
        self.suggestions.reset();
        self.qa.reset(self.session.segments().len());
        let fresh =
            AssistanceState::new(self.document.segments(), self.assistance.glossary.clone());
        for index in mem::replace(&mut self.assistance, fresh).confirmed {
            self.send_memory_request(MemoryRequest::Remove(index));
        }
        self.sync_changed_segments(0..self.session.segments().len());
    }

    /// Updates findings, corrections, conflicts and the translation memory for `indices`.
    pub(super) fn sync_changed_segments(&mut self, indices: impl IntoIterator<Item = usize>) {
        for index in indices {
            self.assistance.repetitions.invalidate(index);
            self.invalidate_findings(index);
            self.invalidate_corrections(index);
            let segment_state = &self.session.segments()[index];
            if segment_state.status.conflict.is_some() {
                self.assistance.conflicts.insert(index);
            } else {
                self.assistance.conflicts.remove(&index);
            }
            if segment_state.status.confirmed {
                self.assistance.confirmed.insert(index);
                let (source, target) = (segment_state.source.clone(), segment_state.text.clone());
                let entry = MemoryEntry {
                    source,
                    target,
                    origin: EntryOrigin::Segment(index),
                };
                self.send_memory_request(MemoryRequest::Add(
                    entry,
                    self.language_pair(index).cloned(),
                ));
            } else if self.assistance.confirmed.remove(&index) {
                self.send_memory_request(MemoryRequest::Remove(index));
            }
        }
    }

    pub(super) fn send_memory_request(&mut self, request: MemoryRequest) {
        self.effects.push(Effect::Memory(request));
    }

    pub(super) fn handle_matches(&mut self, source: &str, matches: Vec<MemoryMatch>) {
        if source == self.current_segment().source {
            self.refresh_resource_suggestions(matches);
        }
    }

    fn refresh_resource_suggestions(&mut self, mut matches: Vec<MemoryMatch>) {
        let segment = &self.document.segments()[self.focus()];
        matches.retain(|found| found.entry.origin != EntryOrigin::Segment(self.focus()));
        let from_memory =
            matches
                .into_iter()
                .map(|MemoryMatch { entry, percent }| ResourceSuggestion {
                    kind: format!("{percent}%"),
                    description: entry.origin.to_string(),
                    source: entry.source,
                    target: entry.target,
                    replaces_target: true,
                });
        let from_file = segment
            .alternatives
            .iter()
            .map(|target| ResourceSuggestion {
                kind: "alt".into(),
                source: String::new(),
                target: target.clone(),
                description: "in the file".into(),
                replaces_target: true,
            });
        let fuzzy_matches = segment
            .fuzzy_matches
            .iter()
            .map(|found| ResourceSuggestion {
                kind: (found.percent).map_or("fuzzy".into(), |percent| format!("{percent}%")),
                source: found.source.clone(),
                target: found.target.clone(),
                description: "in the file".into(),
                replaces_target: true,
            });
        let whole_targets = from_memory.chain(from_file).chain(fuzzy_matches);
        let mut suggestions: Vec<ResourceSuggestion> =
            whole_targets.take(MAX_SEGMENT_MATCHES).collect();
        let mut seen_terms = HashSet::new();
        let occurrences = self.select_glossary().find_terms(&segment.source);
        for term in occurrences.into_iter().map(|found| found.term) {
            if seen_terms.insert(&term.source) {
                let description = term.notes.join("; ");
                suggestions.extend(term.targets.iter().take(MAX_TERM_TARGETS).map(|target| {
                    ResourceSuggestion {
                        kind: "term".into(),
                        source: term.source.clone(),
                        target: target.clone(),
                        description: description.clone(),
                        replaces_target: false,
                    }
                }));
            }
        }
        self.assistance.resource_suggestions = suggestions;
    }

    /// `action` must be one of [`Action::APPLY_SUGGESTION`].
    pub(super) fn apply_numbered_suggestion(&mut self, action: Action) {
        let index = Action::APPLY_SUGGESTION
            .iter()
            .take_while(|key| **key != action)
            .count();
        if self.digit_keys_apply_suggestions() {
            return self.apply_suggestion(index);
        }
        match self.assistance.resource_suggestions.get(index).cloned() {
            Some(suggestion) if suggestion.replaces_target => {
                let whole_text = (0..self.current_segment().text.len()).into();
                self.set_text(&self.remove_forbidden_tags(&suggestion.target, whole_text))
            }
            Some(suggestion) => self.insert_words(&suggestion.target),
            None => self
                .status_line
                .show_info("There is no such wording, match or term here."),
        }
    }

    /// Replaces the selection with `words`, or inserts them at the cursor with spacing.
    pub(super) fn insert_words(&mut self, words: &str) {
        let words = self.remove_forbidden_tags(words, self.selection());
        if !self.selection().is_empty() || self.selection_state.is_accepted {
            return self.type_as_undo_step(&words);
        }
        if let Err(message) = self.check_edit(self.selection(), &words) {
            return self.status_line.show_warning(message);
        }
        let (change, cursor) =
            spacing::insert_words(&self.current_segment().text, self.cursor(), &words);
        self.execute_in_current_segment(
            vec![EditCommand::Type(change)],
            cursor,
            UndoGrouping::NewStep,
        );
    }

    /// The initial concordance query: the focused edit's source words, or else the selection.
    pub(super) fn default_concordance_query(&self) -> String {
        let source_span = self
            .focused_edit_index()
            .and_then(|index| self.projection.edits[index].source.first());
        source_span.map_or_else(
            || self.selected_text(),
            |span| span.slice(&self.current_segment().source).to_owned(),
        )
    }
}
