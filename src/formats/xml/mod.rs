//! What XLIFF, TMX and TBX share: safe parsing, inline elements, and splices into elements.

mod inline;
mod mask;
mod splice;
mod whitespace;

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
pub(super) use inline::{
    CodeDefinitions, InlineTags, TargetWriter, UnitScope, check_target as check_inline_target,
};
pub(super) use mask::MaskedText;
use regex::{Regex, bytes};
use roxmltree::{Document, Error, NS_XML_URI, Node, ParsingOptions};
pub use splice::escape;
pub(super) use splice::{
    ElementBuilder, apply_splices, escape_for_charset, get_prefix, inner_range, insert_after,
    insert_before, is_xml_character, remove_attribute, remove_element, set_attribute,
    set_attribute_value, set_content,
};
pub(super) use whitespace::{
    collapse_whitespace, is_indented, needs_preservation, preserve_whitespace,
};

use super::encoding::{line_number_at, read_text_with_charset};
use super::file_format::{
    FileFormat, FileText, InvalidTarget, ParsedDocument, RevisionSet, Splice,
};
use super::{Segment, tmx, xliff};

const MAX_DEPTH: usize = 256;
const MAX_ENTITY_BYTES: usize = 256;

/// Any bilingual XML file: its root element determines the dialect.
pub(super) struct XmlFormat;

#[derive(Clone, Copy)]
enum XmlDialect {
    Xliff1,
    Xliff2,
    Tmx,
}

impl XmlDialect {
    fn from_root(root: Node) -> Result<Self> {
        let is_xliff2 = attribute(root, "version").is_some_and(|version| version.starts_with('2'));
        match root.tag_name().name() {
            "xliff" if is_xliff2 => Ok(Self::Xliff2),
            "xliff" => Ok(Self::Xliff1),
            "tmx" => Ok(Self::Tmx),
            name => bail!("its root element is <{name}>, and neither <xliff> nor <tmx>"),
        }
    }
}

impl FileFormat for XmlFormat {
    fn declared_charset(&self, bytes: &[u8]) -> Option<String> {
        declared_charset(bytes)
    }

    fn read(&self, file: &FileText) -> Result<ParsedDocument> {
        let masked = MaskedText::new(file.text);
        let tree = parse(&masked.text)?;
        let root = tree.root_element();
        let read_xliff = match XmlDialect::from_root(root)? {
            XmlDialect::Xliff1 => xliff::v1::read,
            XmlDialect::Xliff2 => xliff::v2::read,
            XmlDialect::Tmx => return tmx::read(file, &masked, root),
        };
        masked.require_decodable()?;
        read_xliff(file, root)
    }

    fn check_target(
        &self,
        file: &FileText,
        segment: &Segment,
        target: &str,
    ) -> Result<(), InvalidTarget> {
        inline::check_target(mask::is_xml_1_1(file.text), segment, target)
    }

    fn check_confirmable(&self, segment: &Segment, target: &str) -> Result<(), InvalidTarget> {
        inline::check_codes(segment, target)
    }

    fn build_splices(&self, file: &FileText, changes: &RevisionSet) -> Result<Vec<Splice>> {
        let masked = MaskedText::new(file.text);
        let tree = parse(&masked.text)?;
        let root = tree.root_element();
        let mut splices = match XmlDialect::from_root(root)? {
            XmlDialect::Xliff1 => xliff::v1::build_splices(file, root, changes),
            XmlDialect::Xliff2 => xliff::v2::build_splices(file, root, changes),
            XmlDialect::Tmx => tmx::build_splices(file, &masked, root, changes),
        }?;
        for splice in &mut splices {
            splice.text = mask::restore_references(&splice.text).into_owned();
        }
        Ok(splices)
    }
}

/// The text of an XML file, in the charset that its BOM or its declaration names. References to
/// control characters are masked for [`parse`], and [`get_text_content`] decodes them.
pub fn read_file(path: &Path) -> Result<String> {
    let text = read_text_with_charset(path, declared_charset)?;
    let masked = MaskedText::new(&text);
    masked
        .require_decodable()
        .with_context(|| path.display().to_string())?;
    Ok(masked.text.into_owned())
}

fn declared_charset(bytes: &[u8]) -> Option<String> {
    static DECLARATION: LazyLock<bytes::Regex> = LazyLock::new(|| {
        bytes::Regex::new(r#"(?-u)\A\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)"#)
            .expect("the pattern is valid")
    });
    let label = DECLARATION.captures(bytes)?.get(1)?;
    Some(String::from_utf8_lossy(label.as_bytes()).into_owned())
}

/// Parses without reading any other file. Errors give line and column.
pub fn parse(text: &str) -> Result<Document<'_>> {
    let parsed = match Document::parse(text) {
        Err(Error::DtdDetected) => {
            check_entities(text)?;
            let options = ParsingOptions {
                allow_dtd: true,
                ..ParsingOptions::default()
            };
            Document::parse_with_options(text, options)
        }
        parsed => parsed,
    };
    let tree = parsed.map_err(|error| describe_parse_error(text, &error))?;
    check_depth(&tree)?;
    Ok(tree)
}

fn describe_parse_error(text: &str, error: &Error) -> anyhow::Error {
    let (line, column) = match error {
        Error::NoRootNode | Error::UnclosedRootNode | Error::UnexpectedEndOfStream => {
            let last_line = text.rsplit('\n').next().unwrap_or_default();
            (
                line_number_at(text, text.len()),
                last_line.chars().count() + 1,
            )
        }
        _ => (error.pos().row as usize, error.pos().col as usize),
    };
    let cause = error.to_string();
    let cause = cause.replace(&format!(" at {line}:{column}"), "");
    let hint = match error {
        Error::UnknownEntityReference(..) => " (external entities are never read)",
        _ => "",
    };
    anyhow!("line {line}, column {column}: not well-formed XML: {cause}{hint}")
}

/// Rejects entities that contain elements, which would have no byte range to splice into, and long
/// or nested entities, which allow entity expansion attacks.
fn check_entities(text: &str) -> Result<()> {
    static ENTITY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"<!ENTITY\s+(?:%\s*)?([^\s"']+)\s*("[^"]*"|'[^']*')"#)
            .expect("the pattern is valid")
    });
    for entity in ENTITY.captures_iter(text) {
        let value = &entity[2];
        let is_plain = !value.replace("&#", "").contains(['<', '&']);
        ensure!(
            is_plain && value.len() <= MAX_ENTITY_BYTES + 2,
            "line {}: the entity {} is not plain text of at most {MAX_ENTITY_BYTES} bytes",
            line_number_at(text, entity.get_match().start()),
            &entity[1],
        );
    }
    Ok(())
}

fn check_depth(tree: &Document) -> Result<()> {
    let mut ends = Vec::new();
    for element in tree.descendants().filter(Node::is_element) {
        let range = element.range();
        while ends.pop_if(|end| *end <= range.start).is_some() {}
        ends.push(range.end);
        if ends.len() > MAX_DEPTH {
            let line = get_line_number(element);
            bail!("line {line}: elements are nested deeper than the limit of {MAX_DEPTH}");
        }
    }
    Ok(())
}

pub(super) fn get_line_number(node: Node) -> usize {
    line_number_at(node.document().input_text(), node.range().start)
}

/// All the text in an element, without its tags.
pub fn get_text_content(node: Node) -> String {
    let texts = node.descendants().filter(Node::is_text);
    let texts = texts.filter_map(|text| text.text());
    texts.map(mask::decode_references).collect()
}

/// An element's `xml:lang`, or the `lang` of old TMX and TBX.
pub fn get_language_tag<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    node.attribute((NS_XML_URI, "lang"))
        .or_else(|| attribute(node, "lang"))
}

/// The attribute with no namespace: `id`, and never `sdl:id`.
pub(super) fn attribute_node<'a, 'i>(
    node: Node<'a, 'i>,
    name: &str,
) -> Option<roxmltree::Attribute<'a, 'i>> {
    node.attributes()
        .find(|attribute| attribute.name() == name && attribute.namespace().is_none())
}

pub(super) fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    attribute_node(node, name).map(|attribute| attribute.value())
}

/// The attribute of the element, or else of its nearest ancestor that has it.
pub(super) fn inherited_attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.ancestors().find_map(|node| attribute(node, name))
}

/// The children called `name` in the element's own namespace, which leaves out extensions.
pub(super) fn children<'a, 'i>(
    node: Node<'a, 'i>,
    name: &'static str,
) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| {
        child.has_tag_name(name) && child.tag_name().namespace() == node.tag_name().namespace()
    })
}

pub(super) fn child<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> Option<Node<'a, 'i>> {
    children(node, name).next()
}

/// The trimmed text of a note or comment element. `None` if it is blank.
pub(super) fn read_note(node: Node) -> Option<String> {
    let text = get_text_content(node);
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub(super) fn required_child<'a, 'i>(
    node: Node<'a, 'i>,
    name: &'static str,
) -> Result<Node<'a, 'i>> {
    let parent = node.tag_name().name();
    child(node, name)
        .ok_or_else(|| anyhow!("line {}: <{parent}> has no <{name}>", get_line_number(node)))
}
