//! QA checks for a target's leading and trailing whitespace, and for its length.

use std::fmt;

use postedit_formats::Segment;
use postedit_text::code::find_stand_ins;
use postedit_text::{Span, is_unspaced};

use super::{CheckInput, CheckKind, Finding};

pub(super) fn check_whitespace(input: &CheckInput, is_indented: bool) -> Vec<Finding> {
    let (source, target) = (input.source, input.target);
    let find_leading_space = |text: &str| Span::new(0, text.len() - text.trim_start().len());
    let find_trailing_space = |text: &str| Span::new(text.trim_end().len(), text.len());
    // Unspaced scripts have no space between sentences, so the target may drop the source's.
    let are_spaces_significant = !target.chars().any(is_unspaced);
    // Trailing indentation is layout of the file that the text was extracted from.
    let tail = find_trailing_space(source).slice(source);
    let is_file_layout = tail.contains('\n') && tail.ends_with([' ', '\t']);
    let edges = [
        (
            "starts",
            find_leading_space(source),
            find_leading_space(target),
        ),
        (
            "ends",
            find_trailing_space(source),
            find_trailing_space(target),
        ),
    ];
    let check_edge = |(verb, in_source, in_target): (&str, Span, Span)| {
        let (expected, actual) = (
            WhitespaceKind::from_text(in_source.slice(source)),
            WhitespaceKind::from_text(in_target.slice(target)),
        );
        let is_indentation = is_indented && [expected, actual].contains(&WhitespaceKind::LineBreak);
        let is_exempt = is_file_layout
            || is_indentation
            || (!are_spaces_significant
                && (expected, actual) == (WhitespaceKind::Space, WhitespaceKind::Absent));
        (expected != actual && !is_exempt).then(|| {
            let message = format!("the source {verb} with {expected}, the target with {actual}");
            Finding::new(CheckKind::Whitespace, message)
                .with_source_spans([in_source])
                .with_target_spans([in_target])
                .with_fix(in_target, in_source.slice(source))
        })
    };
    edges.into_iter().filter_map(check_edge).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WhitespaceKind {
    Absent,
    Space,
    LineBreak,
}

impl fmt::Display for WhitespaceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Absent => "no space",
            Self::Space => "a space",
            Self::LineBreak => "a line break",
        })
    }
}

impl WhitespaceKind {
    fn from_text(whitespace: &str) -> Self {
        match whitespace {
            "" => Self::Absent,
            _ if whitespace.contains('\n') => Self::LineBreak,
            _ => Self::Space,
        }
    }
}

/// Counts code points, as XLIFF does, except stand-ins for XML elements and the file's indentation.
pub(super) fn check_length(target: &str, segment: &Segment) -> Option<Finding> {
    let limit = segment.max_length?;
    let mut is_counted = vec![true; target.len()];
    let stand_ins = find_stand_ins(target).map(|(span, _)| span);
    for span in stand_ins.chain(segment.find_indentation(target)) {
        is_counted[span.range()].fill(false);
    }
    let offsets = target.char_indices().map(|(offset, _)| offset);
    let counted: Vec<usize> = offsets.filter(|&offset| is_counted[offset]).collect();
    let excess = Span::new(*counted.get(limit)?, target.len());
    let message = format!("{} characters, but the limit is {limit}", counted.len());
    Some(Finding::new(CheckKind::Length, message).with_target_spans([excess]))
}
