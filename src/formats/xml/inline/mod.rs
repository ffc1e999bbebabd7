//! Converts inline elements to stand-ins in a segment's text, and stand-ins back to XML.

mod check;
mod codes;
mod definitions;
mod pairs;
mod scope;
mod writer;

use std::collections::{HashMap, VecDeque};

use postedit_text::inline::{TAG_CLOSE, TAG_OPEN};
use roxmltree::Node;

pub use self::check::{check_codes, check_target};
pub use self::definitions::CodeDefinitions;
pub use self::scope::UnitScope;
pub use self::writer::TargetWriter;
use super::mask::decode_references;
use super::{attribute, get_text_content, inner_range};
use crate::xliff::MEMOQ_NAMESPACE;

/// Elements that stand for the original document's code, and hold no text to translate.
const CODE_ELEMENTS: [&str; 13] = [
    "bpt", "ept", "ph", "it", "ut", "x", "bx", "ex", "sc", "ec", "sm", "em", "cp",
];
/// The attributes that identify an element among those of the same name.
const KEY_ATTRIBUTES: [&str; 7] = ["id", "i", "x", "mid", "startRef", "rid", "hex"];
const MAX_KEY_LENGTH: usize = 24;
/// XLIFF 2 ids are unique, so the second occurrence of the code `1` is written as `1.copy2`.
const COPY_INFIX: &str = ".copy";

/// The inline elements of one segment. An element has the same stand-in in source and target:
/// `<g1>` and `</g1>` around its text, or `<ph2/>` alone.
pub struct InlineTags<'d, 'a> {
    definitions: &'d CodeDefinitions<'a>,
    tags: Vec<InlineTag<'a>>,
    by_xml: HashMap<&'a str, usize>,
    by_key: HashMap<TagKey<'a>, usize>,
    by_label: HashMap<String, usize>,
    /// The source's references to Trados locked content, by that content. Matched ones are removed
    /// from the front, but the last one stays for any surplus reference in the target.
    by_locked_text: HashMap<String, VecDeque<usize>>,
    /// By the `i` of a target's `bpt` that has an `x`: the `i` of the source's `bpt` with that `x`.
    source_pair_ids: HashMap<&'a str, Option<&'a str>>,
    generated_label_count: usize,
    /// The target's comments and processing instructions, which an edit preserves.
    comments_and_instructions: Vec<&'a str>,
}

struct InlineTag<'a> {
    label: String,
    xml: RawElement<'a>,
    source_nodes: Vec<Node<'a, 'a>>,
    target_nodes: Vec<Node<'a, 'a>>,
    /// The label that the target's element gets from its own id, if it was matched otherwise.
    id_label: Option<String>,
}

#[derive(Clone, Copy)]
struct RawElement<'a> {
    node: Node<'a, 'a>,
    /// The start tag, or the whole element if there is no `close`.
    open: &'a str,
    close: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TagKey<'a> {
    element: &'a str,
    id: &'a str,
    is_pair: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum TextRole {
    Source,
    Target,
    Alternative,
}

/// How a target's element corresponds to the source's, where the format does not use ids for that.
enum Correspondence {
    ById,
    Source(usize),
    TargetOnly,
}

impl<'d, 'a> InlineTags<'d, 'a> {
    /// The texts of a segment's source and target, and the tags in them.
    pub fn read(
        source: Node<'a, 'a>,
        target: Option<Node<'a, 'a>>,
        definitions: &'d CodeDefinitions<'a>,
    ) -> (String, String, Self) {
        let mut tags = Self {
            definitions,
            tags: Vec::new(),
            by_xml: HashMap::new(),
            by_key: HashMap::new(),
            by_label: HashMap::new(),
            by_locked_text: HashMap::new(),
            source_pair_ids: match_tmx_pairs(source, target),
            generated_label_count: 0,
            comments_and_instructions: Vec::new(),
        };
        let source_text = tags.read_text(source, TextRole::Source);
        let target_text = target.map(|target| tags.read_text(target, TextRole::Target));
        (source_text, target_text.unwrap_or_default(), tags)
    }

    /// Another translation of the segment, without the tags that the segment does not have.
    pub fn read_alternative(&mut self, target: Node<'a, 'a>) -> Option<String> {
        Some(self.read_text(target, TextRole::Alternative)).filter(|text| !text.trim().is_empty())
    }

    fn read_text(&mut self, node: Node<'a, 'a>, side: TextRole) -> String {
        let mut text = String::new();
        self.push_text(node, side, &mut text);
        text
    }

    fn push_text(&mut self, parent: Node<'a, 'a>, side: TextRole, text: &mut String) {
        for node in parent.children() {
            if node.is_text() {
                text.push_str(&decode_references(node.text().unwrap_or_default()));
            } else if node.is_element() {
                self.push_element(node, side, text);
            } else if side == TextRole::Target {
                self.comments_and_instructions
                    .push(&node.document().input_text()[node.range()]);
            }
        }
    }

    fn push_element(&mut self, node: Node<'a, 'a>, side: TextRole, text: &mut String) {
        let xml = RawElement::from_node(node);
        let tag = self.resolve_tag_index(xml, side);
        let push = |tags: &Self, text: &mut String, before: &str, after: &str| {
            if let Some(tag) = tag {
                text.push(TAG_OPEN);
                text.extend([before, &tags.tags[tag].label, after]);
                text.push(TAG_CLOSE);
            }
        };
        if xml.close.is_some() {
            push(self, text, "<", ">");
            self.push_text(node, side, text);
            push(self, text, "</", ">");
        } else {
            push(self, text, "<", "/>");
        }
    }

    /// The element's index in `tags`. Where source and target spell one element differently, the
    /// target's spelling is the one that is written back.
    fn resolve_tag_index(&mut self, xml: RawElement<'a>, side: TextRole) -> Option<usize> {
        let key = xml.get_key();
        let same_xml = self.by_xml.get(xml.open).copied();
        let same_key = key.and_then(|key| self.by_key.get(&key).copied());
        let index = match side {
            TextRole::Alternative => return same_xml.or(same_key),
            TextRole::Source => self.register_by_id(xml, same_xml),
            TextRole::Target => {
                if let Some(base) = key.and_then(|key| self.find_copy_base(key)) {
                    return Some(base);
                }
                let is_unmatched = |&tag: &usize| self.tags[tag].target_nodes.is_empty();
                let same_id = same_xml.or(same_key.filter(is_unmatched));
                match self.find_correspondence(xml.node) {
                    Correspondence::ById => self.register_by_id(xml, same_id),
                    Correspondence::Source(index) => self.register_match(xml, index, same_key),
                    Correspondence::TargetOnly => {
                        let index = self.push_tag(xml);
                        self.register_match(xml, index, same_key)
                    }
                }
            }
        };
        if side == TextRole::Target {
            self.tags[index].target_nodes.push(xml.node);
        } else {
            self.tags[index].source_nodes.push(xml.node);
            if let Some(unit) = self.definitions.get_lock_unit(xml.node) {
                let references = self
                    .by_locked_text
                    .entry(get_text_content(unit))
                    .or_default();
                references.push_back(index);
            }
        }
        Some(index)
    }

    fn register_by_id(&mut self, xml: RawElement<'a>, known: Option<usize>) -> usize {
        let index = known.unwrap_or_else(|| self.push_tag(xml));
        if let Some(key) = xml.get_key() {
            self.by_key.entry(key).or_insert(index);
        }
        if !self.by_xml.contains_key(xml.open) {
            self.by_xml.remove(self.tags[index].xml.open);
            self.by_xml.insert(xml.open, index);
        }
        self.tags[index].xml = xml;
        index
    }

    /// Makes `xml` the target's spelling of the tag at `index`, whatever its id.
    fn register_match(
        &mut self,
        xml: RawElement<'a>,
        index: usize,
        same_key: Option<usize>,
    ) -> usize {
        let id_label = match same_key {
            Some(other) => Some(self.tags[other].label.clone()),
            None => xml.get_key().and_then(TagKey::to_label),
        };
        let tag = &mut self.tags[index];
        if tag.target_nodes.is_empty() {
            tag.id_label = id_label.filter(|label| *label != tag.label);
            tag.xml = xml;
        }
        index
    }

    fn find_correspondence(&mut self, node: Node<'a, 'a>) -> Correspondence {
        if let Some(unit) = self.definitions.get_lock_unit(node) {
            let Some(references) = self.by_locked_text.get_mut(&get_text_content(unit)) else {
                return Correspondence::ById;
            };
            let index = references[0];
            if references.len() > 1 {
                references.pop_front();
            }
            return Correspondence::Source(index);
        }
        let element = node.tag_name().name();
        let pair_id = attribute(node, "i").filter(|_| matches!(element, "bpt" | "ept"));
        let Some(source_id) = pair_id.and_then(|id| self.source_pair_ids.get(id)) else {
            return Correspondence::ById;
        };
        let key = source_id.map(|id| TagKey {
            element,
            id,
            is_pair: false,
        });
        match key.and_then(|key| self.by_key.get(&key)) {
            Some(&index) => Correspondence::Source(index),
            None => Correspondence::TargetOnly,
        }
    }

    fn find_copy_base(&self, key: TagKey<'a>) -> Option<usize> {
        let (id, number) = key.id.rsplit_once(COPY_INFIX)?;
        let is_copy = number.parse::<usize>().is_ok() && !self.by_key.contains_key(&key);
        let base = self.by_key.get(&TagKey { id, ..key });
        base.copied().filter(|_| is_copy)
    }

    fn push_tag(&mut self, xml: RawElement<'a>) -> usize {
        let mut label = xml.get_key().and_then(TagKey::to_label);
        let label = loop {
            if let Some(label) = label.filter(|label| !self.by_label.contains_key(label)) {
                break label;
            }
            self.generated_label_count += 1;
            label = Some(format!(
                "{}#{}",
                xml.node.tag_name().name(),
                self.generated_label_count
            ));
        };
        self.by_label.insert(label.clone(), self.tags.len());
        self.tags.push(InlineTag {
            label,
            xml,
            source_nodes: Vec::new(),
            target_nodes: Vec::new(),
            id_label: None,
        });
        self.tags.len() - 1
    }
}

impl TagKey<'_> {
    /// `None` if the id is too long or too unusual to show.
    fn to_label(self) -> Option<String> {
        let is_plain = |c: char| c.is_alphanumeric() || "_-.".contains(c);
        let is_number = self.id.starts_with(|c: char| c.is_ascii_digit());
        ((1..=MAX_KEY_LENGTH).contains(&self.id.len()) && self.id.chars().all(is_plain))
            .then(|| [self.element, if is_number { "" } else { ":" }, self.id].concat())
    }
}

impl<'a> RawElement<'a> {
    fn from_node(node: Node<'a, 'a>) -> Self {
        let (input, element_range) = (node.document().input_text(), node.range());
        match inner_range(node).filter(|_| can_enclose_text(node)) {
            Some(inner) => Self {
                node,
                open: &input[element_range.start..inner.start],
                close: Some(&input[inner.end..element_range.end]),
            },
            None => Self {
                node,
                open: &input[element_range],
                close: None,
            },
        }
    }

    fn get_key(self) -> Option<TagKey<'a>> {
        Some(TagKey {
            element: self.node.tag_name().name(),
            id: KEY_ATTRIBUTES
                .iter()
                .find_map(|name| attribute(self.node, name))?,
            is_pair: self.close.is_some(),
        })
    }
}

/// TMX matches codes across languages by `x`; `i` only pairs a `bpt` with its `ept`.
/// Returns [`Tags::source_pair_ids`], which is empty unless the source uses `x`.
fn match_tmx_pairs<'a>(
    source: Node<'a, 'a>,
    target: Option<Node<'a, 'a>>,
) -> HashMap<&'a str, Option<&'a str>> {
    let list_ids = |side: Node<'a, 'a>| {
        let starts = side.descendants().filter(|node| node.has_tag_name("bpt"));
        starts.filter_map(|node| attribute(node, "x").zip(attribute(node, "i")))
    };
    let source_ids: HashMap<_, _> = list_ids(source).rev().collect();
    let target = target.filter(|_| !source_ids.is_empty());
    let target_ids = target.into_iter().flat_map(list_ids);
    target_ids
        .map(|(x, i)| (i, source_ids.get(x).copied()))
        .collect()
}

fn can_enclose_text(node: Node) -> bool {
    !CODE_ELEMENTS.contains(&node.tag_name().name()) && !is_tracked_deletion(node)
}

/// Trados and memoQ keep deleted words in the segment.
fn is_tracked_deletion(node: Node) -> bool {
    attribute(node, "mtype") == Some("x-sdl-deleted")
        || is_feedback_deletion(node)
        || node.attribute((MEMOQ_NAMESPACE, "tctype")) == Some("del")
}

fn is_feedback_deletion(node: Node) -> bool {
    attribute(node, "mtype") == Some("x-sdl-feedback-deleted")
}
