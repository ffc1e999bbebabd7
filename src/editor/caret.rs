//! Valid cursor offsets in a text: grapheme boundaries that are not inside an inline unit.

use postedit_text::Span;
use postedit_text::inline::InlineParser;
use unicode_segmentation::UnicodeSegmentation;

use super::Action;

/// Splits `text` at the offsets that `split` returns, keeping each inline unit as one span.
fn split_around_inline_units(
    parser: &InlineParser,
    text: &str,
    split: fn(&str) -> Vec<usize>,
) -> Vec<Span> {
    let (mut starts, mut offset) = (Vec::new(), 0);
    let units = parser.find_units(text).into_iter().map(|unit| unit.span);
    for unit in units.chain([Span::empty_at(text.len())]) {
        starts.extend(
            split(&text[offset..unit.start])
                .into_iter()
                .map(|start| offset + start),
        );
        starts.push(unit.start);
        offset = unit.end;
    }
    starts
        .windows(2)
        .map(|pair| Span::new(pair[0], pair[1]))
        .collect()
}

fn split_graphemes(parser: &InlineParser, text: &str) -> Vec<Span> {
    split_around_inline_units(parser, text, |plain| {
        plain
            .grapheme_indices(true)
            .map(|(start, _)| start)
            .collect()
    })
}

/// Words, punctuation and spaces. It needs no dictionary, so each Chinese character is a word.
pub fn split_words_and_spaces(text: &str) -> Vec<Span> {
    split_at_word_bounds(&InlineParser::default(), text)
}

fn split_at_word_bounds(parser: &InlineParser, text: &str) -> Vec<Span> {
    split_around_inline_units(parser, text, |plain| {
        plain
            .split_word_bound_indices()
            .map(|(start, _)| start)
            .collect()
    })
}

fn split_words(parser: &InlineParser, text: &str) -> Vec<Span> {
    let mut words = split_at_word_bounds(parser, text);
    words.retain(|word| !word.slice(text).trim().is_empty());
    words
}

/// The offset that `action` moves the cursor to, or deletes up to. `None` for other actions.
pub fn find_motion_target(
    action: Action,
    parser: &InlineParser,
    text: &str,
    cursor: usize,
) -> Option<usize> {
    let previous_start = |spans: Vec<Span>| {
        spans
            .iter()
            .map(|span| span.start)
            .rfind(|&start| start < cursor)
            .unwrap_or(0)
    };
    let next_end = |spans: Vec<Span>| {
        spans
            .iter()
            .map(|span| span.end)
            .find(|&end| end > cursor)
            .unwrap_or(text.len())
    };
    Some(match action {
        Action::Left | Action::DeleteBack => previous_start(split_graphemes(parser, text)),
        Action::Right | Action::DeleteForward => next_end(split_graphemes(parser, text)),
        Action::WordLeft | Action::DeleteWordBack => previous_start(split_words(parser, text)),
        Action::WordRight | Action::DeleteWordForward => next_end(split_words(parser, text)),
        Action::Start => 0,
        Action::End => text.len(),
        _ => return None,
    })
}

/// The largest valid cursor offset that is at most `offset`.
pub fn snap_to_boundary(parser: &InlineParser, text: &str, offset: usize) -> usize {
    let inside = split_graphemes(parser, text)
        .into_iter()
        .find(|span| span.contains(offset));
    inside.map_or(text.len(), |span| span.start)
}

pub fn span_between(a: usize, b: usize) -> Span {
    Span::new(a.min(b), a.max(b))
}

/// The part of `items`, whose spans are in text order, that overlaps `span`.
pub fn find_overlapping<T>(items: &[T], span: Span, get_span: impl Fn(&T) -> Span) -> &[T] {
    let items = &items[items.partition_point(|item| get_span(item).end <= span.start)..];
    &items[..items.partition_point(|item| get_span(item).start < span.end)]
}
