//! XLIFF 1.x and 2.x. This module has what they share: the tree of files, groups and units.

mod alternatives;
mod flags;
mod languages;
pub mod message;
mod metadata;
mod status;
pub mod v1;
pub mod v2;

use postedit_text::{Language, LanguagePair};
use roxmltree::Node;

pub use self::status::{MEMOQ_NAMESPACE, SDL_NAMESPACE};
use super::xml;

/// A unit, and the id that it has in the whole document.
struct NamedUnit<'a> {
    id: String,
    node: Node<'a, 'a>,
    file: Node<'a, 'a>,
}

/// The elements called `name` in every file. Unit ids are unique only within a file, so where
/// there are several, each id starts with the file's attribute `file_key`.
fn list_units<'a>(root: Node<'a, 'a>, name: &str, file_key: &str) -> Vec<NamedUnit<'a>> {
    let files: Vec<_> = xml::children(root, "file").collect();
    let mut units = Vec::new();
    for &file in &files {
        let prefix = xml::attribute(file, file_key).filter(|_| files.len() > 1);
        let mut nodes = Vec::new();
        collect_unit_nodes(file, name, &mut nodes);
        for (node, number) in nodes.into_iter().zip(1usize..) {
            let local_id = xml::attribute(node, "id").or_else(|| xml::attribute(node, "resname"));
            let local_id = local_id.map_or_else(|| number.to_string(), str::to_owned);
            let id = match prefix {
                Some(prefix) => format!("{prefix}/{local_id}"),
                None => local_id,
            };
            units.push(NamedUnit { id, node, file });
        }
    }
    units
}

fn collect_unit_nodes<'a>(parent: Node<'a, 'a>, name: &str, found: &mut Vec<Node<'a, 'a>>) {
    for node in parent.children().filter(Node::is_element) {
        match node.tag_name().name() {
            "body" | "group" | "bin-unit" => collect_unit_nodes(node, name, found),
            other if other == name => found.push(node),
            _ => {}
        }
    }
}

/// The parent group's elements before its first unit or subgroup, then the children of `unit`.
fn list_metadata_elements<'a>(unit: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    let group = unit.parent().filter(|parent| parent.has_tag_name("group"));
    let is_preamble =
        move |node: &Node| node.tag_name() != unit.tag_name() && !node.has_tag_name("group");
    let preamble = group.into_iter().flat_map(|group| group.children());
    let all = preamble.take_while(is_preamble).chain(unit.children());
    all.filter(Node::is_element)
}

fn is_untranslatable(unit: Node) -> bool {
    xml::inherited_attribute(unit, "translate") == Some("no")
}

fn parse_language_pair(source: Option<&str>, target: Option<&str>) -> Option<LanguagePair> {
    Some(LanguagePair {
        source: Language::from_tag(source?)?,
        target: Language::from_tag(target?)?,
    })
}
