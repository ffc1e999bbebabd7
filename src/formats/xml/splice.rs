//! Changes to one element that leave every other byte of the file as it is.

use std::fmt::Write;
use std::ops::Range;

use roxmltree::{Attribute, Node};

use super::attribute_node;
use crate::encoding::Charset;
use crate::file_format::Splice;

pub fn is_xml_character(c: char) -> bool {
    matches!(c, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..)
}

/// `text` as it is written in a UTF-8 element or a quoted attribute. A character that XML forbids
/// becomes U+FFFD.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '"' => escaped.push_str("&quot;"),
            c if is_xml_character(c) => push_escaped(&mut escaped, c, true),
            _ => escaped.push(char::REPLACEMENT_CHARACTER),
        }
    }
    escaped
}

/// `text` as the content of an element, with a reference for each character outside `charset`.
pub fn escape_for_charset(text: &str, charset: &Charset) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        push_escaped(&mut escaped, c, charset.can_encode(c));
    }
    escaped
}

/// Whether a parser of XML 1.0 or 1.1 would reject `c`, or read it as a line end, if it were literal.
pub(super) fn needs_reference(c: char) -> bool {
    (c.is_control() && !matches!(c, '\t' | '\n')) || c == '\u{2028}'
}

/// `range` of `text`, with `splices` applied. They must lie within `range`.
pub fn apply_splices(text: &str, range: Range<usize>, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|splice| splice.range.start);
    let (mut result, mut copied_end) = (String::new(), range.start);
    for splice in splices {
        result.extend([&text[copied_end..splice.range.start], &splice.text]);
        copied_end = splice.range.end;
    }
    result + &text[copied_end..range.end]
}

pub(super) fn push_escaped(out: &mut String, c: char, is_in_charset: bool) {
    match c {
        '&' => out.push_str("&amp;"),
        '<' => out.push_str("&lt;"),
        '>' => out.push_str("&gt;"),
        c if needs_reference(c) || !is_in_charset => {
            write!(out, "&#x{:X};", c as u32).expect("writing to a String cannot fail");
        }
        c => out.push(c),
    }
}

fn document_text<'i>(node: Node<'_, 'i>) -> &'i str {
    node.document().input_text()
}

/// The element's name with its prefix, as written.
fn qualified_name<'i>(node: Node<'_, 'i>) -> &'i str {
    let tag = &document_text(node)[node.range().start + 1..];
    let mut parts = tag.split([' ', '\t', '\r', '\n', '/', '>']);
    parts.next().unwrap_or_default()
}

/// The element's namespace prefix with its colon, or an empty string.
pub fn get_prefix<'i>(node: Node<'_, 'i>) -> &'i str {
    let prefix = qualified_name(node).strip_suffix(node.tag_name().name());
    prefix.unwrap_or_default()
}

fn start_tag_end(node: Node) -> usize {
    let mut quote = None;
    let is_end = |byte: u8| {
        match quote {
            None if byte == b'"' || byte == b'\'' => quote = Some(byte),
            Some(open) if open == byte => quote = None,
            _ => {}
        }
        quote.is_none() && byte == b'>'
    };
    let length = document_text(node)[node.range()].bytes().position(is_end);
    node.range().start + length.expect("the file is well-formed") + 1
}

/// The byte range between the element's tags. `None` for `<element/>`.
pub fn inner_range(node: Node) -> Option<Range<usize>> {
    let start = start_tag_end(node);
    let length = document_text(node)[start..node.range().end].rfind("</")?;
    Some(start..start + length)
}

/// `content` is XML.
pub fn set_content(node: Node, content: &str) -> Splice {
    let (end, name) = (node.range().end, qualified_name(node));
    match inner_range(node) {
        Some(range) => Splice::new(range, content),
        None => Splice::new(end - "/>".len()..end, format!(">{content}</{name}>")),
    }
}

pub fn set_attribute_value(attribute: Attribute, value: &str) -> Splice {
    Splice::new(attribute.range_value(), value)
}

pub fn set_attribute(node: Node, name: &str, value: &str) -> Splice {
    if let Some(attribute) = attribute_node(node, name) {
        return set_attribute_value(attribute, value);
    }
    let open = document_text(node)[..start_tag_end(node) - 1].trim_end_matches('/');
    Splice::insert(open.trim_end().len(), format!(" {name}=\"{value}\""))
}

pub fn remove_attribute(node: Node, name: &str) -> Option<Splice> {
    let range = attribute_node(node, name)?.range();
    let start = document_text(node)[..range.start].trim_end().len();
    Some(Splice::new(start..range.end, ""))
}

/// The line break and indentation before the element, if it starts a line.
fn get_indentation<'i>(node: Node<'_, 'i>) -> &'i str {
    let before = &document_text(node)[..node.range().start];
    let line = before.trim_end_matches([' ', '\t']);
    let start = line.strip_suffix("\r\n").or(line.strip_suffix('\n'));
    start.map_or("", |start| &before[start.len()..])
}

/// Inserts `xml` after `node`, with the same indentation.
pub fn insert_after(node: Node, xml: &str) -> Splice {
    Splice::insert(node.range().end, [get_indentation(node), xml].concat())
}

/// Inserts `xml` before `node`, with the same indentation.
pub fn insert_before(node: Node, xml: &str) -> Splice {
    Splice::insert(node.range().start, [xml, get_indentation(node)].concat())
}

/// Removes `node` and its indentation.
pub fn remove_element(node: Node) -> Splice {
    let range = node.range();
    Splice::new(range.start - get_indentation(node).len()..range.end, "")
}

/// A new element, in the namespace of an existing one.
pub struct ElementBuilder {
    name: String,
    attributes: String,
}

impl ElementBuilder {
    pub fn from_sibling(sibling: Node, name: &str) -> Self {
        Self {
            name: [get_prefix(sibling), name].concat(),
            attributes: String::new(),
        }
    }

    /// Adds the attribute, if there is a value.
    pub fn with_attribute(mut self, name: &str, value: Option<&str>) -> Self {
        if let Some(value) = value {
            self.attributes += &format!(" {name}=\"{}\"", escape(value));
        }
        self
    }

    /// A `target` element with the `xml:space` of `source`, or `preserve` if `must_preserve`.
    pub fn new_target(source: Node, must_preserve: bool) -> Self {
        let space = source.attribute((roxmltree::NS_XML_URI, "space"));
        let space = must_preserve.then_some("preserve").or(space);
        Self::from_sibling(source, "target").with_attribute("xml:space", space)
    }

    pub fn build(&self, content: &str) -> String {
        format!("<{0}{1}>{content}</{0}>", self.name, self.attributes)
    }
}
