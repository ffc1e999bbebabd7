//! QA check: the target must have the source's tags, correctly nested.

use std::collections::{HashMap, HashSet};

use postedit_formats::Segment;
use postedit_text::Span;
use postedit_text::code::{CodeIndex, InlineCode, Violation, ViolationKind, find_violations};
use postedit_text::inline::{self, InlineKind, InlineParser, InlineUnit};

use super::{CheckInput, CheckKind, Finding};

/// HTML elements that have no closing tag.
const VOID_ELEMENTS: [&str; 5] = ["br", "hr", "img", "wbr", "p"];

/// A tag with a normalized name, which equals that of its counterpart on the other side.
struct NamedTag {
    span: Span,
    name: String,
    /// True for markup such as `<file>`, which has no attribute and no slash.
    may_be_word: bool,
}

pub(super) fn check_tags(input: &CheckInput, segment: &Segment) -> Vec<Finding> {
    let mut violations = find_violations(input.source, input.target, &segment.codes);
    let mismatch = compare_tags(input, &CodeIndex::new(&segment.codes));
    if mismatch.is_some() {
        // The mismatch already names the tags that cause these.
        use ViolationKind::{Copied, Deleted, Unpaired};
        violations.retain(|violation| !matches!(violation.kind, Unpaired | Deleted | Copied));
    }
    let by_kind = violations.chunk_by(|left, right| left.kind == right.kind);
    let build_finding = |group: &[Violation]| {
        Finding::new(CheckKind::Tags, group[0].to_string())
            .with_source_spans(group.iter().filter_map(|violation| violation.source_span))
            .with_target_spans(group.iter().filter_map(|violation| violation.target_span))
    };
    let findings = mismatch.into_iter().chain(by_kind.map(build_finding));
    findings.collect()
}

fn compare_tags(input: &CheckInput, codes: &CodeIndex) -> Option<Finding> {
    let [mut source, mut target] = [input.source, input.target].map(|text| {
        let mut units = input.parser.find_units(text);
        units.retain(|&unit| !is_optional(unit, text, codes));
        collect_named_tags(text, units)
    });
    let closed_names: HashSet<String> = (source.iter().chain(&target))
        .filter_map(|tag| tag.name.strip_prefix('/').map(str::to_owned))
        .collect();
    // `<file>` in a usage line is a word to translate.
    let is_markup = |tag: &NamedTag| {
        !tag.may_be_word || closed_names.contains(&tag.name) || VOID_ELEMENTS.contains(&&*tag.name)
    };
    source.retain(is_markup);
    target.retain(is_markup);
    // A translation of an ICU message may have more or fewer branches, each with its tags.
    let may_repeat = input.parser.parse_icu_message(input.source).is_some();
    let missing = find_unmatched_tags(&source, &target, may_repeat);
    let mut extra = find_unmatched_tags(&target, &source, may_repeat);
    extra.retain(|span| !is_annotation(span.slice(input.target)));
    Finding::from_mismatch(CheckKind::Tags, input, missing, extra).or_else(|| {
        // `find_violations` checks the order of the codes that the file describes.
        for (tags, text) in [(&mut source, input.source), (&mut target, input.target)] {
            tags.retain(|tag| find_code(tag.span, text, codes).is_none());
        }
        let misplaced = find_misnested_tag(&target, &closed_names)?;
        let finding = Finding::new(CheckKind::Tags, "a tag closes out of turn");
        find_misnested_tag(&source, &closed_names)
            .is_none()
            .then(|| finding.with_target_spans([misplaced]))
    })
}

/// The first tag, placeholder or ICU syntax of the segment's source that `target` lacks.
pub fn find_missing_inline_unit(segment: &Segment, target: &str) -> Option<InlineUnit> {
    let source = segment.source.as_str();
    let parser = InlineParser::new(source, segment.placeholder_dialects.as_deref());
    // A complete ICU message may have fewer branches than its source.
    let is_complete_message = parser
        .parse_icu_message(target)
        .is_some_and(|message| message.errors.is_empty() && !message.complex_arguments.is_empty());
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for unit in parser.find_units(target) {
        *counts.entry(unit.span.slice(target)).or_default() += 1;
    }
    let codes = CodeIndex::new(&segment.codes);
    parser.find_units(source).into_iter().find(|&unit| {
        let count = counts.entry(unit.span.slice(source)).or_default();
        let is_missing = *count == 0;
        if is_complete_message {
            let is_branch_syntax =
                unit.kind == InlineKind::MessageSyntax && !unit.label(source).starts_with('{');
            return is_missing && !is_branch_syntax && !is_optional(unit, source, &codes);
        }
        *count = count.saturating_sub(1);
        is_missing && !is_optional(unit, source, &codes)
    })
}

fn find_code<'a>(span: Span, text: &str, codes: &CodeIndex<'a>) -> Option<&'a InlineCode> {
    let label = span.slice(text).strip_prefix(inline::TAG_OPEN)?;
    codes.get(label.strip_suffix(inline::TAG_CLOSE)?)
}

fn is_optional(unit: InlineUnit, text: &str, codes: &CodeIndex) -> bool {
    find_code(unit.span, text, codes).is_some_and(|code| code.is_optional)
}

/// XLIFF tools mark comments and terms in a target with these.
fn is_annotation(tag: &str) -> bool {
    let name = tag
        .strip_prefix(inline::TAG_OPEN)
        .unwrap_or_default()
        .trim_start_matches(['<', '/']);
    ["mrk", "sm", "em"]
        .iter()
        .any(|element| name.starts_with(element))
}

/// Markup is identified by its element name, since its attributes may be translated.
fn collect_named_tags(text: &str, units: Vec<InlineUnit>) -> Vec<NamedTag> {
    let unit = |unit: InlineUnit| {
        let label = unit.label(text);
        let name = label.get(1..)?.split([' ', '\n', '>', '}']).next()?;
        let name = match unit.kind {
            InlineKind::Placeholder | InlineKind::MessageSyntax => return None,
            InlineKind::Tag => label.trim_matches(['<', '>']).to_owned(),
            // Phrase writes a pair as `{1>` and `<1}`.
            InlineKind::Markup if label.ends_with('}') => format!("/{name}"),
            InlineKind::Markup => name.trim_end_matches('/').to_lowercase(),
        };
        Some(NamedTag {
            span: unit.span,
            name,
            may_be_word: unit.kind == InlineKind::Markup && !label.contains(['=', '/', '{', '}']),
        })
    };
    units.into_iter().filter_map(unit).collect()
}

fn find_misnested_tag(tags: &[NamedTag], closed_names: &HashSet<String>) -> Option<Span> {
    let mut open = Vec::new();
    for tag in tags {
        match tag.name.strip_prefix('/') {
            Some(name) if open.pop() != Some(name) => return Some(tag.span),
            None if closed_names.contains(&tag.name) => open.push(&*tag.name),
            _ => {}
        }
    }
    None
}

/// The spans of the `units` without a match in `others`. Each of `others` matches one unit of the
/// same name, or all of them if `may_repeat` is set.
fn find_unmatched_tags(units: &[NamedTag], others: &[NamedTag], may_repeat: bool) -> Vec<Span> {
    let mut remaining_count: HashMap<&str, isize> = HashMap::new();
    for other in others {
        *remaining_count.entry(&other.name).or_default() += 1;
    }
    let mut unmatched = Vec::new();
    for unit in units {
        let remaining_count = remaining_count.entry(&unit.name).or_default();
        *remaining_count -= isize::from(!may_repeat || *remaining_count <= 0);
        unmatched.extend((*remaining_count < 0).then_some(unit.span));
    }
    unmatched
}
