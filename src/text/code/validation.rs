//! Validates a target against the pairs, editing hints and protected spans of its segment.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;

use super::{CodeIndex, CodeRole, InlineCode, Reordering, find_stand_ins, to_plain_text};
use crate::Span;
use crate::inline::{TAG_CLOSE, TAG_OPEN};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ViolationKind {
    /// One half of a pair is in the target without the other.
    Unpaired,
    /// An end code precedes its start code.
    Reversed,
    /// Two pairs overlap without nesting, and the format forbids that.
    Crossed,
    /// Two pairs overlap without nesting. The format allows it, but the source does not do it.
    Overlapping,
    Deleted,
    Copied,
    Reordered,
    ProtectedTextChanged,
    ProtectedTextDeleted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub kind: ViolationKind,
    /// The label of the code, or the protected text.
    pub subject: String,
    pub source_span: Option<Span>,
    pub target_span: Option<Span>,
}

impl Violation {
    fn in_target(kind: ViolationKind, subject: &str, span: Span) -> Self {
        Self {
            kind,
            subject: subject.to_owned(),
            source_span: None,
            target_span: Some(span),
        }
    }

    fn in_source(kind: ViolationKind, subject: &str, span: Option<Span>) -> Self {
        Self {
            kind,
            subject: subject.to_owned(),
            source_span: span,
            target_span: None,
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (noun, predicate) = match self.kind {
            ViolationKind::Unpaired => ("tag", "lacks the other tag of its pair"),
            ViolationKind::Reversed => ("end tag", "comes before its start tag"),
            ViolationKind::Crossed | ViolationKind::Overlapping => {
                ("tag", "crosses another pair of tags")
            }
            ViolationKind::Deleted => ("tag", "is required in the target"),
            ViolationKind::Copied => ("tag", "must not be copied"),
            ViolationKind::Reordered => ("tag", "must keep the order that the source has"),
            ViolationKind::ProtectedTextChanged => {
                let text = &self.subject;
                return write!(f, "the protected text \"{text}\" differs from the source's");
            }
            ViolationKind::ProtectedTextDeleted => {
                let text = &self.subject;
                return write!(f, "the target lacks the protected text \"{text}\"");
            }
        };
        write!(f, "the {noun} {} {predicate}", self.subject)
    }
}

type CodeOccurrence<'a> = (Span, &'a InlineCode);

/// Returns every constraint of `codes` that `target` violates. An empty target violates none. A
/// missing or extra code is a violation only if its editing hints forbid it.
pub fn find_violations(source: &str, target: &str, codes: &[InlineCode]) -> Vec<Violation> {
    if target.is_empty() || codes.is_empty() {
        return Vec::new();
    }
    let index = CodeIndex::new(codes);
    let [in_source, in_target] = [source, target].map(|text| index.find_occurrences(text));

    let source_violations = check_pairs(&index, &in_source);
    let inherited: HashSet<_> = source_violations
        .iter()
        .map(|violation| (violation.kind, &violation.subject))
        .collect();
    let mut violations = check_pairs(&index, &in_target);
    violations.retain(|violation| !inherited.contains(&(violation.kind, &violation.subject)));
    if violations
        .iter()
        .all(|violation| violation.kind == ViolationKind::Overlapping)
    {
        violations.extend(check_element_nesting(&in_target));
    }
    violations.extend(check_counts(codes, &in_source, &in_target));
    violations.extend(check_order(&in_source, &in_target));
    violations.extend(check_protected_text(&index, source, target));
    violations
}

fn check_pairs<'a>(index: &CodeIndex<'a>, occurrences: &[CodeOccurrence<'a>]) -> Vec<Violation> {
    let start_positions = index.match_pairs(occurrences);
    // From the end: an unmatched start code can only follow the unmatched end codes of its pair.
    let mut later_starts: HashMap<&str, Vec<CodeOccurrence>> = HashMap::new();
    let mut violations = Vec::new();
    for (&(span, code), start) in occurrences.iter().zip(&start_positions).rev() {
        let Some(key) = index.get_pair_key(code).filter(|_| start.is_none()) else {
            continue;
        };
        let starts = later_starts.entry(key).or_default();
        if matches!(code.role, CodeRole::Start { .. }) {
            starts.push((span, code));
        } else {
            let later_start = starts.pop();
            let kind = later_start.map_or(ViolationKind::Unpaired, |_| ViolationKind::Reversed);
            violations.push(Violation::in_target(kind, &code.label, span));
        }
    }
    for (span, code) in later_starts.into_values().flatten() {
        let kind = ViolationKind::Unpaired;
        violations.push(Violation::in_target(kind, &code.label, span));
    }
    violations.extend(check_overlaps(occurrences, &start_positions));
    violations.sort_by_key(|violation| violation.target_span);
    violations
}

/// `start_positions` holds, for both halves of each matched pair, the position of its start code.
/// Annotations may overlap any pair.
fn check_overlaps(
    occurrences: &[CodeOccurrence],
    start_positions: &[Option<usize>],
) -> Vec<Violation> {
    let mut open = BTreeSet::new();
    let mut violations = Vec::new();
    for (position, &(span, code)) in occurrences.iter().enumerate() {
        let Some(start) = start_positions[position].filter(|_| !code.is_annotation) else {
            continue;
        };
        if start == position {
            open.insert(start);
            continue;
        }
        open.remove(&start);
        if let Some(&inner_start) = open.last().filter(|&&inner_start| inner_start > start) {
            let other = occurrences[inner_start].1;
            let is_allowed = code.can_overlap
                && other.can_overlap
                && !(is_element_boundary(code) && is_element_boundary(other));
            let kind = if is_allowed {
                ViolationKind::Overlapping
            } else {
                ViolationKind::Crossed
            };
            violations.push(Violation::in_target(kind, &code.label, span));
        }
    }
    violations
}

/// Whether the code is the start tag or the end tag of an XML element that encloses text.
fn is_element_boundary(code: &InlineCode) -> bool {
    !code.label.ends_with("/>")
}

/// Elements that enclose text must nest, whatever their hints say, or the XML is not well-formed.
fn check_element_nesting(occurrences: &[CodeOccurrence]) -> Option<Violation> {
    let mut open: Vec<CodeOccurrence> = Vec::new();
    for &(span, code) in occurrences {
        if !is_element_boundary(code) {
            continue;
        }
        if !code.label.starts_with("</") {
            open.push((span, code));
        } else if open.pop().map(|(_, start)| &*start.label) != code.partner() {
            let kind = ViolationKind::Crossed;
            return Some(Violation::in_target(kind, &code.label, span));
        }
    }
    let (span, code) = open.pop()?;
    let kind = ViolationKind::Unpaired;
    Some(Violation::in_target(kind, &code.label, span))
}

fn check_counts(
    codes: &[InlineCode],
    in_source: &[CodeOccurrence],
    in_target: &[CodeOccurrence],
) -> Vec<Violation> {
    let mut spans: HashMap<&str, [Vec<Span>; 2]> = HashMap::new();
    for (side, occurrences) in [in_source, in_target].into_iter().enumerate() {
        for (span, code) in occurrences {
            spans.entry(&code.label).or_default()[side].push(*span);
        }
    }
    let check_code = |code: &InlineCode| {
        let [source_spans, target_spans] = spans.remove(&*code.label).unwrap_or_default();
        let expected_count = source_spans.len().max(1);
        if !code.can_delete && target_spans.len() < expected_count {
            let (kind, span) = (ViolationKind::Deleted, source_spans.last().copied());
            return Some(Violation::in_source(kind, &code.label, span));
        }
        let copy = target_spans
            .get(expected_count)
            .filter(|_| !code.can_copy)?;
        let kind = ViolationKind::Copied;
        Some(Violation::in_target(kind, &code.label, *copy))
    };
    codes.iter().filter_map(check_code).collect()
}

/// A non-reorderable sequence moves only as a whole: each member keeps its predecessor.
fn check_order(in_source: &[CodeOccurrence], in_target: &[CodeOccurrence]) -> Option<Violation> {
    let expected: HashSet<_> = list_predecessors(in_source)
        .map(|((_, code), predecessor)| (&*code.label, predecessor))
        .collect();
    let source_labels: HashSet<_> = expected.iter().map(|&(label, _)| label).collect();
    let ((span, code), _) = list_predecessors(in_target).find(|((_, code), predecessor)| {
        code.reordering == Reordering::SequenceMember
            && source_labels.contains(&*code.label)
            && !expected.contains(&(&*code.label, *predecessor))
    })?;
    let kind = ViolationKind::Reordered;
    Some(Violation::in_target(kind, &code.label, span))
}

/// Each non-reorderable code, with the label of the one before it.
fn list_predecessors<'a>(
    occurrences: &[CodeOccurrence<'a>],
) -> impl Iterator<Item = (CodeOccurrence<'a>, Option<&'a str>)> {
    let mut previous = None;
    occurrences
        .iter()
        .filter(|(_, code)| code.reordering != Reordering::Allowed)
        .map(move |&(span, code)| ((span, code), previous.replace(&*code.label)))
}

fn check_protected_text(index: &CodeIndex, source: &str, target: &str) -> Vec<Violation> {
    let list_protected = |text: &str| -> Vec<(Span, String)> {
        let spans = index.find_protected_spans(text).into_iter();
        let contents = spans.map(|span| (span, to_plain_text(span.slice(text))));
        contents.filter(|(_, text)| !text.is_empty()).collect()
    };
    let (in_source, in_target) = (list_protected(source), list_protected(target));
    if in_source.is_empty() {
        return Vec::new();
    }
    let [source_texts, target_texts] = [&in_source, &in_target]
        .map(|side| side.iter().map(|(_, text)| text).collect::<HashSet<_>>());
    let mut missing = in_source
        .iter()
        .filter(|(_, text)| !target_texts.contains(text));
    let source_labels: HashSet<_> = find_stand_ins(source).map(|(_, label)| label).collect();
    // A span that only the target protects has no source text to compare with.
    let has_source_marker = |span: Span| {
        let before = target[..span.start].trim_end_matches(TAG_CLOSE);
        let marker = before.rsplit_once(TAG_OPEN);
        marker.is_none_or(|(_, label)| source_labels.contains(label))
    };
    let mut violations = Vec::new();
    for (span, text) in &in_target {
        if !source_texts.contains(text) && has_source_marker(*span) {
            violations.push(Violation {
                source_span: missing.next().map(|&(span, _)| span),
                ..Violation::in_target(ViolationKind::ProtectedTextChanged, text, *span)
            });
        }
    }
    let plain_target = to_plain_text(target);
    for (span, text) in missing.filter(|(_, text)| !plain_target.contains(text)) {
        let kind = ViolationKind::ProtectedTextDeleted;
        violations.push(Violation::in_source(kind, text, Some(*span)));
    }
    violations
}
