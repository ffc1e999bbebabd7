//! The text of cells: shared and inline strings, their formatting runs, and `_xHHHH_` escapes.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use roxmltree::Node;

use crate::InvalidTarget;
use crate::encoding::Charset;
use crate::office::runs::distribute_text_over_runs;
use crate::xml::{self, ElementBuilder, is_xml_character};

/// Excel's limit for a cell, in UTF-16 code units.
const MAX_CELL_LENGTH: usize = 32_767;

/// An `si` or `is` element. Phonetic guides (`rPh`) are not part of its text.
#[derive(Clone, Default)]
pub struct RichString<'a> {
    pub text: String,
    /// The text of each run, and its `rPr`.
    runs: Vec<(String, Option<Node<'a, 'a>>)>,
}

impl<'a> RichString<'a> {
    pub fn new(node: Node<'a, 'a>) -> Self {
        let read_run = |run: Node<'a, 'a>| {
            let text = xml::get_text_content(xml::child(run, "t")?);
            Some((unescape_cell_text(&text), xml::child(run, "rPr")))
        };
        let runs = std::iter::once(node).chain(xml::children(node, "r"));
        let runs: Vec<_> = runs.filter_map(read_run).collect();
        Self {
            text: runs.iter().map(|(text, _)| &**text).collect(),
            runs,
        }
    }

    /// An `is` element that holds `text` in this string's formatting, for the sheet of `row`.
    pub fn build_inline_string(&self, text: &str, row: Node, charset: &Charset) -> String {
        let create_element = |name: &str| ElementBuilder::from_sibling(row, name);
        let build_text = |text: &str| {
            let element = create_element("t").with_attribute("xml:space", Some("preserve"));
            element.build(&xml::escape_for_charset(&escape_cell_text(text), charset))
        };
        if text.is_empty() || self.runs.iter().all(|(_, format)| format.is_none()) {
            return create_element("is").build(&build_text(text));
        }
        // The properties come from another part, whose namespace prefix may differ.
        let copy_property = |property: Node| {
            let attributes = property.attributes().filter(|it| it.namespace().is_none());
            let element = attributes
                .fold(create_element(property.tag_name().name()), |element, it| {
                    element.with_attribute(it.name(), Some(it.value()))
                });
            element.build("")
        };
        let old_texts: Vec<&str> = self.runs.iter().map(|(text, _)| &**text).collect();
        let mut content = String::new();
        for (text, (_, format)) in distribute_text_over_runs(&old_texts, |_| false, text)
            .iter()
            .zip(&self.runs)
        {
            let format = format.map(|format| {
                let properties = format.children().filter(Node::is_element);
                create_element("rPr").build(&properties.map(copy_property).collect::<String>())
            });
            if !text.is_empty() {
                content +=
                    &create_element("r").build(&(format.unwrap_or_default() + &build_text(text)));
            }
        }
        create_element("is").build(&content)
    }
}

pub fn check_cell_length(text: &str) -> Result<(), InvalidTarget> {
    if text.encode_utf16().count() > MAX_CELL_LENGTH {
        return Err(InvalidTarget::CellLength(MAX_CELL_LENGTH));
    }
    Ok(())
}

/// Escapes the characters that XML cannot hold, and each underscore that could start an escape.
pub fn escape_cell_text(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (offset, c) in text.char_indices() {
        let digits = || {
            text[offset..]
                .strip_prefix("_x")
                .and_then(|rest| rest.get(..4))
        };
        let starts_escape = digits().is_some_and(|it| it.chars().all(|c| c.is_ascii_hexdigit()));
        if starts_escape || c == '\r' || !is_xml_character(c) {
            escaped += &format!("_x{:04X}_", c as u32);
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Also turns CRLF into LF, as the CSV reader does.
pub fn unescape_cell_text(text: &str) -> String {
    static ESCAPES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(?:_x[0-9A-Fa-f]{4}_)+").expect("the pattern is valid"));
    let decode = |escapes: &Captures| {
        let digits = escapes[0].split(['_', 'x']);
        let units = digits.filter_map(|digits| u16::from_str_radix(digits, 16).ok());
        String::from_utf16_lossy(&units.collect::<Vec<_>>())
    };
    ESCAPES.replace_all(text, decode).replace("\r\n", "\n")
}
