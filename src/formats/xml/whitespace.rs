//! `xml:space` in XLIFF: which whitespace is layout, and when a target must declare it to be text.

use roxmltree::{NS_XML_URI, Node};

use super::{get_text_content, set_attribute, set_attribute_value};
use crate::file_format::Splice;

fn is_preserved(node: Node) -> bool {
    let mut ancestors = node.ancestors();
    ancestors.find_map(|node| node.attribute((NS_XML_URI, "space"))) == Some("preserve")
}

fn has_indentation(text: &str) -> bool {
    text.starts_with('\n') || text.contains("\n ") || text.contains("\n\t")
}

/// Whether the element's text is pretty-printed, with no `xml:space="preserve"` in force.
pub fn is_indented(node: Node) -> bool {
    has_indentation(&get_text_content(node)) && !is_preserved(node)
}

/// Whether a reader that normalizes whitespace would change any of `texts`, once they are in
/// `target`. A target that does not exist yet gets the `xml:space` of its source.
pub fn needs_preservation<'t>(
    source: Node,
    target: Option<Node>,
    texts: impl IntoIterator<Item = &'t str>,
) -> bool {
    let has_layout = is_indented(source) || target.is_some_and(is_indented);
    let is_significant = |text: &str| {
        let has_significant_spaces = is_preserved(source) && text != collapse_whitespace(text);
        (text.contains(['\n', '\t']) || has_significant_spaces)
            && !(has_layout && has_indentation(text))
    };
    !is_preserved(target.unwrap_or(source)) && texts.into_iter().any(is_significant)
}

/// Sets `xml:space="preserve"`, unless it is in force already.
pub fn preserve_whitespace(node: Node) -> Option<Splice> {
    let splice = match node.attribute_node((NS_XML_URI, "space")) {
        Some(attribute) => set_attribute_value(attribute, "preserve"),
        None => set_attribute(node, "xml:space", "preserve"),
    };
    (!is_preserved(node)).then_some(splice)
}

pub fn collapse_whitespace(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}
