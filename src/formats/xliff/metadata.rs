//! What an XLIFF 1 unit says about its segments: comments, context and length limit.

use std::collections::HashMap;

use roxmltree::Node;

use super::list_metadata_elements;
use super::status::{MEMOQ_NAMESPACE, SDL_NAMESPACE};
use crate::xml::{self, attribute};

/// Trados comments by id. Markers in a segment refer to them.
pub type SdlComments<'a> = HashMap<&'a str, Vec<String>>;

pub fn read_sdl_comments<'a>(root: Node<'a, 'a>) -> SdlComments<'a> {
    let parse_definition = |node: Node<'a, 'a>| {
        let comments = node
            .descendants()
            .filter(|node| node.has_tag_name("Comment"));
        Some((
            attribute(node, "id")?,
            comments.filter_map(xml::read_note).collect(),
        ))
    };
    root.children()
        .filter(|node| node.has_tag_name((SDL_NAMESPACE, "doc-info")))
        .flat_map(|info| info.descendants())
        .filter(|node| node.has_tag_name("cmt-def"))
        .filter_map(parse_definition)
        .collect()
}

pub fn read_context_and_notes(unit: Node) -> (Option<String>, Vec<String>) {
    let mut context = attribute(unit, "resname").map(str::to_owned);
    let mut notes = Vec::new();
    for node in list_metadata_elements(unit) {
        match node.tag_name().name() {
            "note" => notes.extend(xml::read_note(node)),
            "comments" => {
                let is_not_deleted = |node: &Node| node.attribute("deleted") != Some("true");
                notes.extend(
                    xml::children(node, "comment")
                        .filter(is_not_deleted)
                        .filter_map(xml::read_note),
                );
            }
            "context-group" => {
                let items = || xml::children(node, "context");
                let is_key = |item: &Node| attribute(*item, "context-type") == Some("x-key");
                context = context.or_else(|| items().find(is_key).and_then(xml::read_note));
                let rest = items()
                    .filter(|item| !is_key(item))
                    .filter_map(xml::read_note);
                let rest = rest.collect::<Vec<_>>().join(": ");
                notes.extend(Some(rest).filter(|rest| !rest.is_empty()));
            }
            _ => {}
        }
    }
    (context, notes)
}

/// `maxwidth` counts pixels unless `size-unit` says otherwise.
pub fn read_max_length(unit: Node) -> Option<usize> {
    let is_in_characters = |_: &&str| xml::inherited_attribute(unit, "size-unit") == Some("char");
    let width = xml::inherited_attribute(unit, "maxwidth").filter(is_in_characters);
    let limit = width.or_else(|| unit.attribute((MEMOQ_NAMESPACE, "maxlengthchars")));
    limit?.trim().parse().ok().filter(|&limit| limit > 0)
}
