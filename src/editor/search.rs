//! The search state, and matching of search text.

use postedit_formats::Segment;
use postedit_text::Span;
use postedit_text::inline::InlineKind;
use regex::{Regex, RegexBuilder};
use unicode_segmentation::GraphemeCursor;

use super::caret::find_overlapping;
use super::{App, create_inline_parser};

#[derive(Default)]
pub struct SearchState {
    /// The text that Find last searched for.
    pub(super) last_query: String,
    /// Whether the open Replace dialog also matches inside words.
    pub replaces_substrings: bool,
}

/// A literal pattern for `needle`, case-insensitive if it has no capitals. `None` if it is empty.
pub(super) fn build_search_pattern(needle: &str) -> Option<Regex> {
    let ignores_case = !needle.contains(char::is_uppercase);
    let pattern = RegexBuilder::new(&regex::escape(needle))
        .case_insensitive(ignores_case)
        .build();
    pattern.ok().filter(|_| !needle.is_empty())
}

/// Keeps the `matches` that split no grapheme or inline unit, and contain no tag or ICU syntax.
pub(super) fn filter_valid_matches(
    segment: &Segment,
    text: &str,
    matches: impl Iterator<Item = Span>,
) -> Vec<Span> {
    let mut matches: Vec<Span> = matches.collect();
    if matches.is_empty() {
        return matches;
    }
    let units = create_inline_parser(segment).find_units(text);
    let is_boundary =
        |offset| GraphemeCursor::new(offset, text.len(), true).is_boundary(text, 0) == Ok(true);
    matches.retain(|&span| {
        let mut overlapping_units = find_overlapping(&units, span, |unit| unit.span).iter();
        is_boundary(span.start)
            && is_boundary(span.end)
            && overlapping_units.all(|unit| {
                !matches!(unit.kind, InlineKind::Tag | InlineKind::MessageSyntax)
                    && span.cover(unit.span) == span
            })
    });
    matches
}

impl App {}
