//! Inline code metadata from a file, shared by the editor, the QA checks and saving.

#[cfg(test)]
mod tests;
mod validation;

use std::collections::HashMap;

pub use validation::{Violation, ViolationKind, find_violations};

use super::Span;
use super::inline::{TAG_CLOSE, TAG_OPEN, TextPart, split_at_stand_ins};

/// An XLIFF or TMX inline element of one segment, found in the text by its stand-in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlineCode {
    /// The stand-in without its delimiters, such as `<bpt1/>` or `</g1>`.
    pub label: String,
    pub role: CodeRole,
    /// What the code stands for (`equiv-text`, `disp`, locked or native content), if the file says.
    pub display_text: Option<String>,
    /// The original document's markup, such as `<b>`, if the file holds it.
    pub native_content: Option<String>,
    /// The kind of formatting, such as `bold`, if the file says.
    pub format_type: Option<String>,
    /// False if a target must keep the code.
    pub can_delete: bool,
    /// False if a target must not hold the code more often than the source does.
    pub can_copy: bool,
    /// False if the pair must not enclose just one half of another pair.
    pub can_overlap: bool,
    pub reordering: Reordering,
    /// True for a marker, such as a comment anchor, that either side may have alone.
    pub is_optional: bool,
    /// True if the code annotates the text and has no counterpart in the original document.
    pub is_annotation: bool,
    /// Set on a code that starts or ends a span with its own `translate` value.
    pub protection: Option<Protection>,
    /// How stores of schema version 1 spell this code in a target, if they spell it differently.
    pub legacy_text: Option<String>,
}

/// A code's part in a pair. `partner` is the [`InlineCode::label`] of the other half.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CodeRole {
    Standalone,
    Start {
        partner: String,
    },
    End {
        partner: String,
    },
    /// A start code whose end code is outside the segment.
    IsolatedStart,
    /// An end code whose start code is outside the segment.
    IsolatedEnd,
}

/// XLIFF 2's `canReorder`: `yes`, `firstNo` and `no`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reordering {
    Allowed,
    SequenceStart,
    SequenceMember,
}

/// Whether the text on each side of a code must not be translated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Protection {
    pub before: bool,
    pub after: bool,
}

impl InlineCode {
    /// A code with no restrictions. The shape of `label` gives its role: `<g1>`, `</g1>` or `<x1/>`.
    pub fn from_label(label: &str) -> Self {
        let role = if let Some(name) = label.strip_prefix("</") {
            let partner = format!("<{name}");
            CodeRole::End { partner }
        } else if label.ends_with("/>") {
            CodeRole::Standalone
        } else {
            let partner = label.replacen('<', "</", 1);
            CodeRole::Start { partner }
        };
        Self {
            label: label.to_owned(),
            role,
            display_text: None,
            native_content: None,
            format_type: None,
            can_delete: true,
            can_copy: true,
            can_overlap: true,
            reordering: Reordering::Allowed,
            is_optional: false,
            is_annotation: false,
            protection: None,
            legacy_text: None,
        }
    }

    /// The label with its delimiters, as a text holds it.
    pub fn to_stand_in(&self) -> String {
        format!("{TAG_OPEN}{}{TAG_CLOSE}", self.label)
    }

    /// The label of the other half of the pair, if the segment has it.
    pub fn partner(&self) -> Option<&str> {
        match &self.role {
            CodeRole::Start { partner } | CodeRole::End { partner } => Some(partner),
            _ => None,
        }
    }
}

/// A segment's codes by label.
pub struct CodeIndex<'a> {
    codes: &'a [InlineCode],
    by_label: HashMap<&'a str, &'a InlineCode>,
}

impl<'a> CodeIndex<'a> {
    pub fn new(codes: &'a [InlineCode]) -> Self {
        let by_label = codes.iter().map(|code| (&*code.label, code)).collect();
        Self { codes, by_label }
    }

    pub fn get(&self, label: &str) -> Option<&'a InlineCode> {
        self.by_label.get(label).copied()
    }

    /// The stand-ins in `text` that are codes of this segment, in order.
    pub fn find_occurrences(&self, text: &str) -> Vec<(Span, &'a InlineCode)> {
        let occurrences =
            find_stand_ins(text).filter_map(|(span, label)| Some((span, self.get(label)?)));
        occurrences.collect()
    }

    /// Matches each end code with the latest open start code of its pair. Returns, for both halves
    /// of each matched pair, the position of the start code in `occurrences`.
    pub fn match_pairs(&self, occurrences: &[(Span, &'a InlineCode)]) -> Vec<Option<usize>> {
        let mut open: HashMap<&str, Vec<usize>> = HashMap::new();
        let mut start_positions = vec![None; occurrences.len()];
        for (position, &(_, code)) in occurrences.iter().enumerate() {
            let Some(key) = self.get_pair_key(code) else {
                continue;
            };
            let starts = open.entry(key).or_default();
            if matches!(code.role, CodeRole::Start { .. }) {
                starts.push(position);
            } else if let Some(start) = starts.pop() {
                (start_positions[start], start_positions[position]) = (Some(start), Some(start));
            }
        }
        start_positions
    }

    /// A key that both halves of a pair share. Several start codes may share one end code.
    pub fn get_pair_key(&self, code: &'a InlineCode) -> Option<&'a str> {
        match &code.role {
            CodeRole::Start { partner } => Some(partner),
            CodeRole::End { partner } => self.get(partner)?.partner(),
            _ => None,
        }
    }

    /// The spans of `text` that must not be translated, without the markers that delimit them.
    pub fn find_protected_spans(&self, text: &str) -> Vec<Span> {
        let Some(first) = self.codes.iter().find_map(|code| code.protection) else {
            return Vec::new();
        };
        let mut start = first.before.then_some(0);
        let mut spans = Vec::new();
        for (span, code) in self.find_occurrences(text) {
            if let Some(protection) = code.protection {
                spans.extend(start.map(|start| Span::new(start, span.start)));
                start = protection.after.then_some(span.end);
            }
        }
        spans.extend(start.map(|start| Span::new(start, text.len())));
        spans.retain(|span| !span.is_empty());
        spans
    }

    /// `text` from a store of schema version 1, with each [`InlineCode::legacy_text`] replaced.
    pub fn upgrade_legacy_text(&self, text: &str) -> String {
        let mut by_first_label: HashMap<&str, (&str, &InlineCode)> = HashMap::new();
        for code in self.codes {
            if let Some(legacy_text) = &code.legacy_text
                && let Some((_, label)) = find_stand_ins(legacy_text).next()
            {
                by_first_label.insert(label, (legacy_text, code));
            }
        }
        let (mut upgraded, mut copied_end) = (String::new(), 0);
        for (span, label) in find_stand_ins(text) {
            if let Some((legacy_text, code)) = by_first_label.get(label)
                && span.start >= copied_end
                && text[span.start..].starts_with(legacy_text)
            {
                upgraded.extend([&text[copied_end..span.start], &code.to_stand_in()]);
                copied_end = span.start + legacy_text.len();
            }
        }
        upgraded + &text[copied_end..]
    }
}

/// The span, with its delimiters, and the label of each stand-in in `text`.
pub fn find_stand_ins(text: &str) -> impl Iterator<Item = (Span, &str)> {
    let mut offset = 0;
    split_at_stand_ins(text).filter_map(move |piece| {
        let start = offset;
        match piece {
            TextPart::Text(text) => {
                offset += text.len();
                None
            }
            TextPart::Tag(label) => {
                offset += TAG_OPEN.len_utf8() + label.len() + TAG_CLOSE.len_utf8();
                Some((Span::new(start, offset), label))
            }
        }
    })
}

/// `text` without stand-ins, and with each run of whitespace as one space.
pub fn to_plain_text(text: &str) -> String {
    let plain: String = split_at_stand_ins(text)
        .filter_map(|piece| match piece {
            TextPart::Text(text) => Some(text),
            TextPart::Tag(_) => None,
        })
        .collect();
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}
