//! What a segment's codes inherit from their XLIFF unit: pairs and `translate` annotations may
//! span several segments.

use std::collections::{HashMap, HashSet};

use postedit_text::code::Protection;
use roxmltree::{Node, NodeId};

use super::can_enclose_text;
use super::pairs::PairHalf;
use crate::xml::attribute;

const ITS: &str = "http://www.w3.org/2005/11/its";

/// Identifies a code within its unit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CodeId<'a> {
    Half(PairHalf<'a>),
    Required(&'a str),
}

impl<'a> CodeId<'a> {
    /// `None` for a code that is neither half of a pair nor required.
    pub fn from_node(node: Node<'a, '_>) -> Option<Self> {
        let is_required = attribute(node, "canDelete") == Some("no");
        let required = attribute(node, "id").filter(|_| is_required);
        let half = PairHalf::from_node(node).map(Self::Half);
        half.or(required.map(Self::Required))
    }
}

#[derive(Default)]
pub struct UnitScope<'a> {
    /// By element: the protection at its start tag and at its end tag.
    protections: HashMap<NodeId, [Option<Protection>; 2]>,
    /// The sources that begin protected and have no translatable text.
    locked_sources: HashSet<NodeId>,
    pub(super) source_codes: HashSet<CodeId<'a>>,
    pub(super) target_codes: HashSet<CodeId<'a>>,
}

/// The `translate` annotations that are open at a position in the unit, innermost last.
struct OpenAnnotations<'a> {
    is_unit_protected: bool,
    /// The id of each `sm`, or `None` for a `mrk`, and whether it protects its text.
    annotations: Vec<(Option<&'a str>, bool)>,
}

impl OpenAnnotations<'_> {
    fn is_protected(&self) -> bool {
        let innermost = self.annotations.last();
        innermost.map_or(self.is_unit_protected, |&(_, is_protected)| is_protected)
    }

    /// Applies `change`, and returns the protection around it if either side is protected.
    fn update(&mut self, change: impl FnOnce(&mut Self)) -> Option<Protection> {
        let before = self.is_protected();
        change(self);
        let after = self.is_protected();
        (before || after).then_some(Protection { before, after })
    }

    fn close(&mut self, id: Option<&str>) -> Option<Protection> {
        let position = self.annotations.iter().rposition(|&(open, _)| open == id)?;
        self.update(|open| {
            open.annotations.remove(position);
        })
    }
}

impl<'a> UnitScope<'a> {
    /// `sources` and `targets` are all those of the unit, in document order.
    pub fn new(
        sources: impl IntoIterator<Item = Node<'a, 'a>>,
        targets: impl IntoIterator<Item = Node<'a, 'a>>,
        is_unit_protected: bool,
    ) -> Self {
        let mut scope = Self::default();
        let [mut in_sources, mut in_targets] = [(); 2].map(|()| OpenAnnotations {
            is_unit_protected,
            annotations: Vec::new(),
        });
        for source in sources {
            let starts_protected = in_sources.is_protected();
            if !scope.visit_children(source, &mut in_sources) && starts_protected {
                scope.locked_sources.insert(source.id());
            }
            let codes = source.descendants().filter_map(CodeId::from_node);
            scope.source_codes.extend(codes);
        }
        for target in targets {
            scope.visit_children(target, &mut in_targets);
            let codes = target.descendants().filter_map(CodeId::from_node);
            scope.target_codes.extend(codes);
        }
        scope
    }

    pub fn is_locked(&self, source: Node) -> bool {
        self.locked_sources.contains(&source.id())
    }

    pub(super) fn get_protections(&self, node: Node) -> [Option<Protection>; 2] {
        let protections = self.protections.get(&node.id());
        protections.copied().unwrap_or_default()
    }

    /// Returns whether `parent` has text that is not protected.
    fn visit_children(&mut self, parent: Node<'a, 'a>, open: &mut OpenAnnotations<'a>) -> bool {
        let mut has_translatable_text = false;
        for node in parent.children() {
            if node.is_text() {
                let is_blank = node.text().unwrap_or_default().trim().is_empty();
                has_translatable_text |= !is_blank && !open.is_protected();
                continue;
            }
            let is_protected = get_protection_flag(node);
            let marker_id = attribute(node, "id").filter(|_| node.has_tag_name("sm"));
            let start = match is_protected {
                Some(value) => open.update(|open| open.annotations.push((marker_id, value))),
                None if node.has_tag_name("em") => {
                    attribute(node, "startRef").and_then(|id| open.close(Some(id)))
                }
                None => None,
            };
            has_translatable_text |= can_enclose_text(node) && self.visit_children(node, open);
            let end = if is_protected.is_some() && marker_id.is_none() {
                open.close(None)
            } else {
                None
            };
            if start.or(end).is_some() {
                self.protections.insert(node.id(), [start, end]);
            }
        }
        has_translatable_text
    }
}

/// Whether a marker forbids or allows translating its text. `None` if it says neither.
pub fn get_protection_flag(node: Node) -> Option<bool> {
    if !matches!(node.tag_name().name(), "mrk" | "sm") {
        return None;
    }
    let translate = attribute(node, "translate").or(node.attribute((ITS, "translate")));
    let is_protected = attribute(node, "mtype") == Some("protected");
    is_protected
        .then_some(true)
        .or(translate.map(|value| value == "no"))
}
