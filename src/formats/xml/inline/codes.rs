//! Builds the [`InlineCode`] of each stand-in from its element's attributes and definitions.

use postedit_text::code::{CodeRole, InlineCode, Reordering};
use roxmltree::Node;

use super::pairs::PairHalf;
use super::scope::{CodeId, UnitScope, get_protection_flag};
use super::{InlineTag, InlineTags, can_enclose_text, is_feedback_deletion, is_tracked_deletion};
use crate::xml::{attribute, collapse_whitespace, get_text_content};

/// Which part of its element a stand-in is.
#[derive(Clone, Copy, PartialEq)]
enum ElementPart {
    Whole,
    StartTag,
    EndTag,
}

impl ElementPart {
    fn format_label(self, name: &str) -> String {
        match self {
            Self::Whole => format!("<{name}/>"),
            Self::StartTag => format!("<{name}>"),
            Self::EndTag => format!("</{name}>"),
        }
    }

    fn format_stand_in(self, name: &str) -> String {
        InlineCode::from_label(&self.format_label(name)).to_stand_in()
    }

    /// XLIFF 2's `pc` has one attribute for each tag, such as `dispStart` and `dispEnd`.
    fn get_attribute<'a>(self, node: Node<'a, '_>, name: &str) -> Option<&'a str> {
        match self {
            Self::Whole => attribute(node, name),
            Self::StartTag => attribute(node, &format!("{name}Start")),
            Self::EndTag => attribute(node, &format!("{name}End")),
        }
    }
}

impl<'a> InlineTag<'a> {
    /// The source's element, or else the target's. The source's hints are the binding ones.
    fn get_node(&self) -> Node<'a, 'a> {
        self.source_nodes.first().copied().unwrap_or(self.xml.node)
    }

    /// Whether the code is in the target of another segment of the unit, and not in this one's.
    fn is_in_other_target(&self, scope: &UnitScope<'a>) -> bool {
        self.target_nodes.is_empty()
            && CodeId::from_node(self.get_node()).is_some_and(|id| scope.target_codes.contains(&id))
    }
}

impl<'a> InlineTags<'_, 'a> {
    /// One code for each distinct stand-in, the source's first.
    pub fn to_codes(&self, scope: &UnitScope<'a>, has_target: bool) -> Vec<InlineCode> {
        let mut codes = Vec::new();
        for (tag, partner) in self.tags.iter().zip(self.find_partners()) {
            if tag.xml.close.is_some() {
                let parts = [ElementPart::StartTag, ElementPart::EndTag];
                codes.extend(parts.map(|part| self.create_code(tag, part, scope)));
                continue;
            }
            let mut code = self.create_code(tag, ElementPart::Whole, scope);
            if let Some(half) = PairHalf::from_node(tag.get_node()) {
                let partner = partner.map(|index| &self.tags[index]).filter(|partner| {
                    !tag.is_in_other_target(scope) && !partner.is_in_other_target(scope)
                });
                let label = partner.map(|partner| ElementPart::Whole.format_label(&partner.label));
                // An `ept` has no `ctype` of its own.
                let start = partner.filter(|_| !half.is_start && code.display_text.is_none());
                if let Some(format_type) = start.and_then(|tag| get_format_type(tag.get_node())) {
                    code.display_text = Some(format!("/{format_type}"));
                }
                code.role = match (label, half.is_start) {
                    (Some(partner), true) => CodeRole::Start { partner },
                    (Some(partner), false) => CodeRole::End { partner },
                    (None, true) => CodeRole::IsolatedStart,
                    (None, false) => CodeRole::IsolatedEnd,
                };
                // Deleting or copying this half would unpair the half in another segment.
                let partner_id = CodeId::Half(half.to_partner());
                let is_partner_in_unit = scope.target_codes.contains(&partner_id)
                    || (!has_target && scope.source_codes.contains(&partner_id));
                if partner.is_none() && is_partner_in_unit && !tag.is_in_other_target(scope) {
                    (code.can_delete, code.can_copy, code.is_optional) = (false, false, false);
                }
            }
            codes.push(code);
        }
        codes
    }

    fn create_code(
        &self,
        tag: &InlineTag<'a>,
        part: ElementPart,
        scope: &UnitScope<'a>,
    ) -> InlineCode {
        let node = tag.get_node();
        let element = node.tag_name().name();
        let allows = |hint| attribute(node, hint) != Some("no");
        let is_annotation = matches!(element, "mrk" | "sm" | "em");
        let is_in_other_target = tag.is_in_other_target(scope);
        let is_empty_marker = part == ElementPart::Whole && element == "mrk";
        let protection = scope.get_protections(node)[usize::from(part == ElementPart::EndTag)]
            .filter(|_| !is_empty_marker);
        let native_content = self.find_native_content(node, part);
        let mut code = InlineCode {
            display_text: self.find_display_text(node, part, native_content.as_deref()),
            native_content,
            format_type: get_format_type(node).map(str::to_owned),
            can_delete: allows("canDelete") || is_in_other_target,
            can_copy: allows("canCopy") && attribute(node, "clone") != Some("no"),
            can_overlap: attribute(node, "canOverlap").map_or(element != "pc", |hint| hint != "no"),
            reordering: match attribute(node, "canReorder") {
                Some("firstNo") if part != ElementPart::EndTag => Reordering::SequenceStart,
                Some("firstNo" | "no") => Reordering::SequenceMember,
                _ => Reordering::Allowed,
            },
            is_optional: (is_annotation && protection.is_none()) || is_in_other_target,
            is_annotation,
            protection,
            legacy_text: get_legacy_text(tag),
            ..InlineCode::from_label(&part.format_label(&tag.label))
        };
        match attribute(node, "pos").filter(|_| element == "it") {
            Some("open" | "begin") => code.role = CodeRole::IsolatedStart,
            Some("close" | "end") => code.role = CodeRole::IsolatedEnd,
            _ => {}
        }
        code
    }

    fn find_trados_tag(&self, node: Node, part: ElementPart) -> Option<Node<'a, 'a>> {
        let names: &[&str] = match (node.tag_name().name(), part) {
            ("g", ElementPart::StartTag) | ("bx", _) => &["bpt"],
            ("g", ElementPart::EndTag) | ("ex", _) => &["ept"],
            ("x", _) => &["ph", "st"],
            _ => &[],
        };
        self.definitions.get_trados_tag(node, names)
    }

    fn find_native_content(&self, node: Node<'a, 'a>, part: ElementPart) -> Option<String> {
        let data_id = part.get_attribute(node, "dataRef");
        let has_own_content = !can_enclose_text(node) && !is_tracked_deletion(node);
        let content_node = data_id
            .and_then(|id| self.definitions.get_original_data(id))
            .or_else(|| self.definitions.get_lock_unit(node))
            .or_else(|| self.find_trados_tag(node, part))
            .or(has_own_content.then_some(node))?;
        let content = get_text_content(content_node);
        // A lock unit may be pretty-printed around its `source`.
        let content = if content_node.has_tag_name("trans-unit") {
            content.trim().to_owned()
        } else {
            content
        };
        Some(content).filter(|content| !content.is_empty())
    }

    fn find_display_text(
        &self,
        node: Node<'a, 'a>,
        part: ElementPart,
        native_content: Option<&str>,
    ) -> Option<String> {
        if node.has_tag_name("cp") {
            return attribute(node, "hex").map(|hex| format!("U+{hex}"));
        }
        let trados_tag = self.find_trados_tag(node, part);
        let is_protected = get_protection_flag(node) == Some(true);
        let kind = get_format_type(node).or(is_protected.then_some("protected"));
        let is_end = part == ElementPart::EndTag
            || PairHalf::from_node(node).is_some_and(|half| !half.is_start);
        let kind = kind.map(|kind| [if is_end { "/" } else { "" }, kind].concat());
        let candidates = [
            part.get_attribute(node, "disp"),
            attribute(node, "equiv-text"),
            trados_tag.and_then(|tag| attribute(tag, "equiv-text")),
            // memoQ writes `{}` for formatting that has no markup.
            native_content.filter(|content| *content != "{}"),
            part.get_attribute(node, "equiv"),
            kind.as_deref(),
        ];
        let texts = candidates.into_iter().flatten().map(collapse_whitespace);
        texts.into_iter().find(|text| !text.is_empty())
    }
}

/// The kind of formatting, such as `bold` or `xlf:b`. An annotation's `type` is not one.
fn get_format_type<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    let names = ["ctype", "subType", "type"];
    let format_type = names.into_iter().find_map(|name| attribute(node, name));
    format_type.filter(|_| !matches!(node.tag_name().name(), "mrk" | "sm"))
}

fn get_legacy_text(tag: &InlineTag) -> Option<String> {
    if is_feedback_deletion(tag.xml.node) {
        let [start, end] = [ElementPart::StartTag, ElementPart::EndTag]
            .map(|part| part.format_stand_in(&tag.label));
        return Some([start, get_text_content(tag.xml.node), end].concat());
    }
    let label = tag.id_label.as_ref()?;
    Some(ElementPart::Whole.format_stand_in(label))
}
