//! The data that inline elements refer to, and that the file keeps outside the segment.

use std::collections::HashMap;

use roxmltree::Node;

use crate::xliff::SDL_NAMESPACE;
use crate::xml::{attribute, child, children};

#[derive(Default)]
pub struct CodeDefinitions<'a> {
    /// XLIFF 2's `data` elements, by id.
    original_data: HashMap<&'a str, Node<'a, 'a>>,
    /// The `tag` elements in a Trados header, by id.
    trados_tags: HashMap<&'a str, Node<'a, 'a>>,
    /// The `trans-unit` elements that hold Trados locked content, by id.
    lock_units: HashMap<&'a str, Node<'a, 'a>>,
}

impl<'a> CodeDefinitions<'a> {
    pub fn from_xliff1_file(file: Node<'a, 'a>) -> Self {
        let header = child(file, "header");
        let trados_tags = header.into_iter().flat_map(|header| header.descendants());
        let is_lock_unit = |node: &Node| {
            node.has_tag_name("trans-unit")
                && (node.has_attribute((SDL_NAMESPACE, "locktype"))
                    || attribute(*node, "id").is_some_and(|id| id.starts_with("lockTU_")))
        };
        Self {
            trados_tags: index_by_id(
                trados_tags.filter(|node| node.has_tag_name((SDL_NAMESPACE, "tag"))),
            ),
            lock_units: index_by_id(file.descendants().filter(is_lock_unit)),
            ..Self::default()
        }
    }

    pub fn from_xliff2_unit(unit: Node<'a, 'a>) -> Self {
        let data = children(unit, "originalData").flat_map(|list| children(list, "data"));
        Self {
            original_data: index_by_id(data),
            ..Self::default()
        }
    }

    /// The unit that holds the locked content, if `code` is a reference to one.
    pub(super) fn get_lock_unit(&self, code: Node) -> Option<Node<'a, 'a>> {
        self.lock_units.get(attribute(code, "xid")?).copied()
    }

    pub(super) fn get_original_data(&self, id: &str) -> Option<Node<'a, 'a>> {
        self.original_data.get(id).copied()
    }

    /// The child of the code's Trados definition that has one of `names`.
    pub(super) fn get_trados_tag(&self, code: Node, names: &[&str]) -> Option<Node<'a, 'a>> {
        let mut parts = self.trados_tags.get(attribute(code, "id")?)?.children();
        parts.find(|part| names.contains(&part.tag_name().name()))
    }
}

fn index_by_id<'a>(nodes: impl Iterator<Item = Node<'a, 'a>>) -> HashMap<&'a str, Node<'a, 'a>> {
    let entries = nodes.filter_map(|node| Some((attribute(node, "id")?, node)));
    entries.collect()
}
