//! Writes a target's text as XML, giving each code the ids that its format requires.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use postedit_text::inline::{TAG_OPEN, TextPart, split_at_stand_ins};
use regex::Regex;
use roxmltree::Node;

use super::{COPY_INFIX, CodeDefinitions, InlineTag, InlineTags};
use crate::disk::fingerprint_bytes;
use crate::file_format::{FileText, Splice};
use crate::xml::splice::{apply_splices, needs_reference, push_escaped};
use crate::xml::{XmlDialect, attribute, escape, inner_range, insert_after, set_attribute};

/// Writes the targets of one save.
pub struct TargetWriter<'f> {
    file: &'f FileText<'f>,
    /// The highest `N` among the ids `lockedN` so far, once a lock unit has been cloned.
    last_lock_number: Option<u64>,
    /// Insertions of cloned lock units.
    splices: Vec<Splice>,
}

/// Assigns TMX's `i`, which must be unique among the `bpt` elements of a `seg`.
#[derive(Default)]
struct PairIds<'a> {
    /// The ids of the original target's own elements.
    reserved: HashSet<&'a str>,
    assigned: HashSet<String>,
    last_generated: usize,
    /// By the index of the end tag: the ids of its open start codes.
    open: HashMap<usize, Vec<String>>,
}

impl<'f> TargetWriter<'f> {
    pub fn new(file: &'f FileText<'f>) -> Self {
        Self {
            file,
            last_lock_number: None,
            splices: Vec::new(),
        }
    }

    /// The changes outside the targets that the written targets depend on.
    pub fn into_splices(self) -> Vec<Splice> {
        self.splices
    }

    /// The XML content that gives a segment the target `text`.
    pub fn write_content<'a>(
        &mut self,
        source: Node<'a, 'a>,
        target: Option<Node<'a, 'a>>,
        definitions: &CodeDefinitions<'a>,
        text: &str,
    ) -> String {
        let file = self.file;
        let (_, _, tags) = InlineTags::read(source, target, definitions);
        let template = target.filter(Node::has_children).unwrap_or(source);
        let content = inner_range(template).map_or("", |range| &file.text[range]);
        let is_cdata = content.starts_with("<![CDATA[") && content.ends_with("]]>");
        let fits_cdata = |c| c != TAG_OPEN && !needs_reference(c) && file.charset.can_encode(c);
        let mut xml = String::with_capacity(text.len());
        if is_cdata && !text.contains("]]>") && text.chars().all(fits_cdata) {
            xml.extend(["<![CDATA[", &text.replace('\n', file.line_ending), "]]>"]);
        } else {
            let dialect = XmlDialect::from_root(source.document().root_element()).ok();
            self.write_pieces(&tags, dialect, text, &mut xml);
        }
        xml.extend(tags.comments_and_instructions.iter().copied());
        xml
    }

    fn write_pieces(
        &mut self,
        tags: &InlineTags,
        dialect: Option<XmlDialect>,
        text: &str,
        xml: &mut String,
    ) {
        let partners = LazyCell::new(|| tags.find_partners());
        let target_nodes = tags.tags.iter().flat_map(|tag| &tag.target_nodes);
        let mut pair_ids = PairIds {
            reserved: target_nodes
                .filter_map(|&node| attribute(node, "i"))
                .collect(),
            ..PairIds::default()
        };
        let mut occurrence_counts = vec![0; tags.tags.len()];
        for piece in split_at_stand_ins(text) {
            let label = match piece {
                TextPart::Tag(label) => label,
                TextPart::Text(text) => {
                    self.write_text(text, xml);
                    continue;
                }
            };
            let index = tags.by_label[label.trim_matches(['<', '/', '>'])];
            let tag = &tags.tags[index];
            if let Some(close) = tag.xml.close.filter(|_| label.starts_with("</")) {
                xml.push_str(close);
                continue;
            }
            let occurrence = occurrence_counts[index];
            occurrence_counts[index] += 1;
            if tags.definitions.get_lock_unit(tag.xml.node).is_some() {
                xml.push_str(&self.write_lock_reference(tag, occurrence, tags.definitions));
                continue;
            }
            let splices = match dialect {
                Some(XmlDialect::Xliff2) => assign_copy_id(tag, occurrence),
                Some(XmlDialect::Tmx) => pair_ids.assign_id(tag, index, partners[index]),
                _ => Vec::new(),
            };
            let start = tag.xml.node.range().start;
            let range = start..start + tag.xml.open.len();
            xml.push_str(&apply_splices(self.file.text, range, splices));
        }
    }

    fn write_text(&self, text: &str, xml: &mut String) {
        for c in text.chars() {
            match c {
                '\n' => xml.push_str(self.file.line_ending),
                c => push_escaped(xml, c, self.file.charset.can_encode(c)),
            }
        }
    }

    /// Reuses the original target's references, then clones the source's.
    fn write_lock_reference(
        &mut self,
        tag: &InlineTag,
        occurrence: usize,
        definitions: &CodeDefinitions,
    ) -> String {
        let source_unit = tag.source_nodes.first().map(|&node| attribute(node, "xid"));
        let existing_reference = tag.target_nodes.get(occurrence).copied();
        let existing_reference =
            existing_reference.filter(|&node| Some(attribute(node, "xid")) != source_unit);
        let node = existing_reference.unwrap_or(tag.xml.node);
        let splices = match existing_reference {
            Some(_) => Vec::new(),
            None => self.clone_lock_unit(node, definitions),
        };
        apply_splices(self.file.text, node.range(), splices)
    }

    /// Trados gives each reference to locked content a unit of its own. If `reference` is one, adds
    /// a copy of its unit and returns the splices that make a copy of `reference` refer to it.
    pub fn clone_lock_unit(
        &mut self,
        reference: Node,
        definitions: &CodeDefinitions,
    ) -> Vec<Splice> {
        let Some(unit) = definitions.get_lock_unit(reference) else {
            return Vec::new();
        };
        let text = self.file.text;
        let number = self
            .last_lock_number
            .get_or_insert_with(|| find_last_lock_number(text));
        *number += 1;
        let hash = fingerprint_bytes(format!("{number}{}", &text[unit.range()]).as_bytes());
        let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|range| &hash[range]);
        let unit_id = format!("lockTU_{}", groups.join("-"));
        let splices = vec![
            set_attribute(reference, "id", &format!("locked{number}")),
            set_attribute(reference, "xid", &unit_id),
        ];
        let copy = apply_splices(
            text,
            unit.range(),
            vec![set_attribute(unit, "id", &unit_id)],
        );
        self.splices.push(insert_after(unit, &copy));
        splices
    }
}

fn find_last_lock_number(text: &str) -> u64 {
    static LOCK_ID: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"["']locked([0-9]{1,18})["']"#).expect("the pattern is valid")
    });
    let numbers = LOCK_ID.captures_iter(text).map(|id| id[1].parse().ok());
    numbers.flatten().max().unwrap_or(0)
}

/// An XLIFF 2 copy gets a new id, and `copyOf` if its base code has no original data.
fn assign_copy_id(tag: &InlineTag, occurrence: usize) -> Vec<Splice> {
    let node = tag.xml.node;
    let original_count = tag.source_nodes.len().max(tag.target_nodes.len());
    let key = ["id", "startRef"]
        .into_iter()
        .find_map(|name| Some((name, escape(attribute(node, name)?))));
    let Some((name, id)) = key.filter(|_| occurrence >= original_count) else {
        return Vec::new();
    };
    let copy_id = format!("{id}{COPY_INFIX}{}", occurrence + 1);
    let mut splices = vec![set_attribute(node, name, &copy_id)];
    let mut attributes = node.attributes();
    let has_data = attributes.any(|attribute| attribute.name().starts_with("dataRef"));
    if name == "id" && !has_data && !matches!(node.tag_name().name(), "mrk" | "sm") {
        splices.push(set_attribute(node, "copyOf", &id));
    }
    splices
}

impl PairIds<'_> {
    /// Only a pair with an `x` is renumbered: without one, its `i` is all that identifies it.
    fn assign_id(&mut self, tag: &InlineTag, index: usize, partner: Option<usize>) -> Vec<Splice> {
        let node = tag.xml.node;
        let (Some(own_id), Some(partner)) = (attribute(node, "i"), partner) else {
            return Vec::new();
        };
        let mut id = own_id.to_owned();
        if node.has_tag_name("ept") {
            id = self.open.get_mut(&index).and_then(Vec::pop).unwrap_or(id);
        } else {
            let is_taken = |id: &str| {
                let is_own = id == own_id && !tag.target_nodes.is_empty();
                self.assigned.contains(id) || (self.reserved.contains(id) && !is_own)
            };
            while attribute(node, "x").is_some() && is_taken(&id) {
                self.last_generated += 1;
                id = self.last_generated.to_string();
            }
            self.assigned.insert(id.clone());
            self.open.entry(partner).or_default().push(id.clone());
        }
        let splice = (id != own_id).then(|| set_attribute(node, "i", &escape(&id)));
        splice.into_iter().collect()
    }
}
