//! Characters that XML 1.0 forbids, and that the parser therefore rejects. XML 1.1 allows
//! references to control characters, and CAT tools write them into XML 1.0 too.
//!
//! The parser reads a copy in which the first byte of each is replaced by [`MASK_TOKEN`], so all offsets
//! stay valid for the original text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Result, bail};
use regex::{Captures, Regex};

use super::splice::is_xml_character;
use crate::encoding::line_number_at;

/// DEL. The writer always escapes it, so it never starts `#...;` in text that we wrote.
const MASK: &str = "\u{7F}";

static MASKED_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x7F#(x[0-9A-Fa-f]+|[0-9]+);").expect("the pattern is valid"));

pub struct MaskedText<'a> {
    pub text: Cow<'a, str>,
    /// The offsets of references to control characters that XML 1.1 allows, in order.
    control_offsets: Vec<usize>,
    /// The offsets of what no XML version allows, such as `&#0;` or a literal U+001F, in order.
    invalid_offsets: Vec<usize>,
}

impl<'a> MaskedText<'a> {
    pub fn new(text: &'a str) -> Self {
        static CANDIDATE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r"(?s)<!\[CDATA\[.*?(?:\]\]>|\z)|<!--.*?(?:-->|\z)|&#[0-9A-Fa-fx]+;|[\x00-\x08\x0B\x0C\x0E-\x1F]",
            )
            .expect("the pattern is valid")
        });
        let (mut control_offsets, mut invalid_offsets) = (Vec::new(), Vec::new());
        for candidate in CANDIDATE.find_iter(text) {
            let Some(reference) = candidate.as_str().strip_prefix("&#") else {
                let literals = candidate.as_str().match_indices(is_restricted_control);
                invalid_offsets.extend(literals.map(|(offset, _)| candidate.start() + offset));
                invalid_offsets.extend((candidate.as_str() == "\0").then_some(candidate.start()));
                continue;
            };
            match parse_reference(reference.trim_end_matches(';')) {
                Some(c) if is_xml_character(c) => {}
                Some(c) if is_restricted_control(c) => control_offsets.push(candidate.start()),
                _ => invalid_offsets.push(candidate.start()),
            }
        }
        let mut text = Cow::Borrowed(text);
        for &offset in control_offsets.iter().chain(&invalid_offsets) {
            text.to_mut().replace_range(offset..=offset, MASK);
        }
        Self {
            text,
            control_offsets,
            invalid_offsets,
        }
    }

    /// Whether `range` holds a character that the file's XML version forbids.
    pub fn has_forbidden_character(&self, range: Range<usize>) -> bool {
        let has_offset = |offsets: &[usize]| {
            let next = offsets.partition_point(|&offset| offset < range.start);
            offsets.get(next).is_some_and(|&offset| offset < range.end)
        };
        has_offset(&self.invalid_offsets)
            || (has_offset(&self.control_offsets) && !is_xml_1_1(&self.text))
    }

    /// Fails if a masked character cannot be restored by [`decode_references`].
    pub fn require_decodable(&self) -> Result<()> {
        if let Some(&offset) = self.invalid_offsets.first() {
            let line = line_number_at(&self.text, offset);
            let line_start = self.text[..offset].rfind('\n').map_or(0, |end| end + 1);
            let column = self.text[line_start..offset].chars().count() + 1;
            bail!(
                "line {line}, column {column}: not well-formed XML: a control character, or a reference to an invalid character"
            );
        }
        Ok(())
    }
}

pub fn is_xml_1_1(text: &str) -> bool {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\A<\?xml\s+version\s*=\s*["']1\.1["']"#).expect("the pattern is valid")
    });
    DECLARATION.is_match(text)
}

/// Whether XML 1.1 allows `c` as a reference, and XML 1.0 does not allow it at all.
pub fn is_restricted_control(c: char) -> bool {
    ('\u{1}'..' ').contains(&c) && !is_xml_character(c)
}

/// `digits` is what lies between `&#` and `;`.
fn parse_reference(digits: &str) -> Option<char> {
    let code_point = match digits.strip_prefix('x') {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16),
        None => digits.parse(),
    };
    char::from_u32(code_point.ok()?)
}

/// Parsed text with each masked reference replaced by its character.
pub fn decode_references(text: &str) -> Cow<'_, str> {
    MASKED_REFERENCE.replace_all(text, |reference: &Captures| {
        let decoded = parse_reference(&reference[1]).filter(|&c| is_restricted_control(c));
        decoded.map_or_else(|| reference[0].to_owned(), String::from)
    })
}

/// XML that was copied from the masked text, as the original spells it.
pub fn restore_references(xml: &str) -> Cow<'_, str> {
    MASKED_REFERENCE.replace_all(xml, "&#${1};")
}
