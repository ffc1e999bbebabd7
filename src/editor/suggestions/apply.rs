//! Applying a suggestion, typing over it, and requesting alternatives.

use postedit_pipeline::suggestions::{EditSpan, TextRewriter};
use postedit_qe::{Dismissal, Operation};
use postedit_session::edit_session::{EditCommand, Effort, UndoGrouping};
use postedit_text::{SentencePair, Span};

use crate::App;
use crate::codes::{PROTECTED_TEXT_MESSAGE, find_protected_text};

/// New text for a span of the working text, and the INS that applying it dismisses.
pub(super) struct Replacement {
    pub span: Span,
    pub text: String,
    pub dismissal: Option<Dismissal>,
}

impl App {
    pub fn has_suggestions(&self) -> bool {
        self.suggestions
            .list
            .as_ref()
            .is_some_and(|list| !list.suggestions.is_empty())
    }

    /// `index` counts from 0.
    pub(crate) fn apply_suggestion(&mut self, index: usize) {
        let list = self.suggestions.list.as_ref();
        let Some((list, suggestion)) =
            list.and_then(|list| Some((list, list.suggestions.get(index)?)))
        else {
            return self.status_line.show_info("There is no such wording here.");
        };
        let projected = list.edit_index.map(|index| &self.projection.edits[index]);
        let replacement = Replacement {
            span: list.span,
            text: suggestion.text.clone(),
            dismissal: projected
                .filter(|projected| projected.edit.gap.is_some())
                .map(|projected| projected.dismissal.clone()),
        };
        self.record_accepted_edits(usize::from(
            projected.is_some() && !self.selection_state.is_accepted,
        ));
        self.apply_replacements(vec![replacement]);
    }

    pub(crate) fn delete_spans(&mut self, spans: &[Span]) {
        let deletion = |&span| Replacement {
            span,
            text: String::new(),
            dismissal: None,
        };
        self.apply_replacements(spans.iter().map(deletion).collect());
    }

    /// Accepts the selected REP and selects its words, so that typed text replaces them.
    pub(crate) fn override_suggestion(&mut self) {
        let selected = self.selected_edit().filter(|projected| {
            projected.edit.op != Operation::Del && projected.edit.gap.is_none()
        });
        if let Some(projected) = selected
            .filter(|_| !self.selection_state.is_accepted && !self.current_segment().locked)
            .cloned()
        {
            self.record_accepted_edits(1);
            self.begin_replacement(projected);
        }
    }

    /// Requests suggestions for the selection, or else for the word at the cursor.
    pub(crate) fn request_alternatives(&mut self) {
        let (segment_state, cursor) = (self.current_segment(), self.cursor());
        if segment_state.locked {
            return self.status_line.show_warning("This segment is locked.");
        }
        let scored = self
            .scoring
            .get(self.focus())
            .filter(|scored| scored.changes.is_empty());
        let scored = scored.map(|scored| &scored.analysis);
        let tokenize = || {
            SentencePair::new(
                &segment_state.source,
                &segment_state.text,
                self.suggestions.tokenization,
            )
        };
        let pair = scored.map_or_else(tokenize, |analysis| analysis.pair.clone());
        let scores = scored.and_then(|analysis| analysis.scores.as_ref().ok());
        let word_at_cursor = pair
            .target
            .spans()
            .iter()
            .rfind(|word| word.start <= cursor && cursor <= word.end);
        let span = word_at_cursor
            .copied()
            .filter(|_| self.selection().is_empty())
            .unwrap_or(self.selection());
        let (pair, edit_span) =
            EditSpan::from_span(&pair, scores.map_or(&[], |scores| &scores.links), span);
        let protected_spans = find_protected_text(self.file_segment(), &segment_state.text);
        if protected_spans
            .iter()
            .any(|span| span.overlaps(edit_span.span))
        {
            return self.status_line.show_warning(PROTECTED_TEXT_MESSAGE);
        }
        self.select_span(edit_span.span);
        self.selection_state.alternatives_query = Some((pair, edit_span));
    }

    /// Applies `replacements`, which must be in text order, as one undo step.
    pub(super) fn apply_replacements(&mut self, replacements: Vec<Replacement>) {
        let mut rewrite =
            TextRewriter::new(&self.current_segment().text, self.suggestions.tokenization);
        for Replacement { span, text, .. } in replacements.iter().rev() {
            rewrite.replace_span(*span, text);
        }
        let cursor = rewrite.cursor;
        let mut commands = EditCommand::from_rewriter(rewrite);
        commands.extend(
            replacements
                .into_iter()
                .filter_map(|replacement| replacement.dismissal)
                .map(EditCommand::Dismiss),
        );
        self.execute_in_current_segment(commands, cursor, UndoGrouping::NewStep);
    }

    pub(crate) fn record_accepted_edits(&mut self, edit_count: usize) {
        self.record_effort(Effort {
            accepted_count: edit_count as u64,
            ..Effort::default()
        });
    }
}
