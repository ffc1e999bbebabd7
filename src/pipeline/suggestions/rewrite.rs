//! Applies suggestions to a text, adjusting the adjacent spaces and capitalization.

use postedit_text::{Bias, Change, Span, Tokenization, is_unspaced, spacing};

use super::capitalization;

#[derive(Clone, Debug)]
pub struct TextRewriter {
    pub text: String,
    /// The end offset in `text` of the last applied suggestion.
    pub cursor: usize,
    /// Each change, and whether it inserts words.
    changes: Vec<(Change, bool)>,
    tokenization: Tokenization,
}

impl TextRewriter {
    pub fn new(text: &str, tokenization: Tokenization) -> Self {
        Self {
            text: text.to_owned(),
            cursor: 0,
            changes: Vec::new(),
            tokenization,
        }
    }

    /// `span` refers to the original text. Call in descending span order, since a suggestion may
    /// change the case of the next word.
    pub fn replace_span(&mut self, span: Span, words: &str) {
        let map_offset = |offset| {
            let changes = self.changes.iter();
            changes.fold(offset, |offset, (change, _)| {
                change.map_position(offset, Bias::Before)
            })
        };
        let span = Span::new(map_offset(span.start), map_offset(span.end));
        if span.is_empty() && words.is_empty() {
            return;
        }
        if let Some(change) = capitalization::adjust_next_word_case(&self.text, span, words) {
            self.apply(change, false);
        }
        let (change, end) = spacing::replace_words(&self.text, span, words, self.tokenization);
        let change = trim_unchanged_words(&self.text, &change);
        let inserts_words = !words.is_empty() && !change.inserted().trim().is_empty();
        self.apply(change, inserts_words);
        self.cursor = end;
    }

    /// Each change in order, and whether it inserts words.
    pub fn into_changes(self) -> Vec<(Change, bool)> {
        self.changes
    }

    fn apply(&mut self, change: Change, inserts_words: bool) {
        change.apply(&mut self.text);
        self.changes.push((change, inserts_words));
    }
}

/// Trims the unchanged leading and trailing words from `change`, so that they do not count as typed
/// and may stay highlighted.
fn trim_unchanged_words(text: &str, change: &Change) -> Change {
    let (old, new) = (change.removed(), change.inserted());
    let minimal_span = Change::between(old, new).old_span();
    let is_in_word = |character: char| character.is_alphanumeric() && !is_unspaced(character);
    let prefix_len = old[..minimal_span.start].trim_end_matches(is_in_word).len();
    let suffix_len = old[minimal_span.end..].trim_start_matches(is_in_word).len();
    let Span { start, end } = change.old_span();
    Change::replace(
        text,
        Span::new(start + prefix_len, end - suffix_len),
        &new[prefix_len..new.len() - suffix_len],
    )
}
