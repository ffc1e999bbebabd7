//! Removes the ill-formed units from a TMX or XLIFF file, so that the others can be read.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::xml;

/// Each unit is parsed with this many namespace declarations at most, to keep the time linear.
const MAX_NAMESPACES: usize = 32;

/// `text` without the units that are not well-formed, and a message for each of those. Line numbers
/// are preserved. A unit ends at its end tag or, lacking one, at the next unit's start tag.
pub(super) fn remove_malformed_units(text: &str) -> (String, Vec<String>) {
    static UNIT_TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<(?:\w+:)?(?:tu|trans-unit|unit)[\s>]|</(?:\w+:)?(?:tu|trans-unit|unit)\s*>")
            .expect("the pattern is valid")
    });
    let wrapper = build_wrapper_tag(text);
    let (mut repaired, mut errors) = (String::with_capacity(text.len()), Vec::new());
    let (mut offset, mut line) = (0, 1);
    let mut tags = UNIT_TAG.find_iter(text).peekable();
    while let Some(start_tag) = tags.find(|tag| !tag.as_str().starts_with("</")) {
        let end = match tags.peek() {
            Some(tag) if tag.as_str().starts_with("</") => tag.end(),
            Some(tag) => tag.start(),
            None => break,
        };
        let (before, unit) = (
            &text[offset..start_tag.start()],
            &text[start_tag.start()..end],
        );
        repaired += before;
        line += before.matches('\n').count();
        let line_break_count = unit.matches('\n').count();
        if xml::parse(&format!("{wrapper}{unit}</wrapper>")).is_ok() {
            repaired += unit;
        } else {
            repaired += &"\n".repeat(line_break_count);
            errors.push(format!("line {line}: the unit is not well-formed XML"));
        }
        (offset, line) = (end, line + line_break_count);
    }
    repaired += &text[offset..];
    (repaired, errors)
}

/// A start tag that declares the namespace prefixes of `text`.
fn build_wrapper_tag(text: &str) -> String {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\sxmlns:([A-Za-z_][A-Za-z0-9_.-]{0,63})\s*=").expect("the pattern is valid")
    });
    let declarations: BTreeMap<String, String> = DECLARATION
        .captures_iter(text)
        .map(|parts| {
            (
                parts[1].to_owned(),
                format!(" xmlns:{0}=\"urn:{0}\"", &parts[1]),
            )
        })
        .filter(|(prefix, _)| prefix != "xml")
        .collect();
    let declarations: String = declarations.into_values().take(MAX_NAMESPACES).collect();
    format!("<wrapper{declarations}>")
}
