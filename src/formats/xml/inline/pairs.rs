//! Pairs of empty elements: `sc`/`ec`, `sm`/`em`, `bpt`/`ept`, `bx`/`ex` and Angular's `x`.

use std::collections::HashMap;

use roxmltree::Node;

use super::{InlineTag, InlineTags};
use crate::xml::attribute;

const PAIR_ELEMENTS: [(&str, &str); 4] = [("sc", "ec"), ("sm", "em"), ("bpt", "ept"), ("bx", "ex")];

/// One half of a pair. Both halves have the same `family` and `id`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PairHalf<'a> {
    pub is_start: bool,
    family: &'static str,
    id: &'a str,
    /// Whether `id` is XLIFF 1's `rid`. memoQ numbers those apart from the ids.
    is_rid: bool,
}

impl<'a> PairHalf<'a> {
    pub fn from_node(node: Node<'a, '_>) -> Option<Self> {
        let element = node.tag_name().name();
        if element == "x" {
            return Self::from_angular_id(attribute(node, "id")?);
        }
        let mut families = PAIR_ELEMENTS.into_iter();
        let (family, _) = families.find(|&(start, end)| element == start || element == end)?;
        let keys = ["rid", "startRef", "id", "i"];
        Some(Self {
            is_start: element == family,
            family,
            id: keys.into_iter().find_map(|name| attribute(node, name))?,
            is_rid: attribute(node, "rid").is_some(),
        })
    }

    /// `CLOSE_LINK` closes both `START_LINK` and `START_LINK_1`.
    fn from_angular_id(id: &'a str) -> Option<Self> {
        let (prefix, name) = id.split_once('_')?;
        let name = match name.rsplit_once('_') {
            Some((stem, number)) if number.parse::<usize>().is_ok() => stem,
            _ => name,
        };
        matches!(prefix, "START" | "CLOSE").then_some(Self {
            is_start: prefix == "START",
            family: "x",
            id: name,
            is_rid: false,
        })
    }

    pub fn to_partner(self) -> Self {
        let is_start = !self.is_start;
        Self { is_start, ..self }
    }
}

impl<'a> InlineTags<'_, 'a> {
    /// For each tag, the index of the other half of its pair. The source's pairing comes first.
    pub(super) fn find_partners(&self) -> Vec<Option<usize>> {
        let mut partners = vec![None; self.tags.len()];
        self.pair_side(|tag| &tag.source_nodes, &mut partners);
        self.pair_side(|tag| &tag.target_nodes, &mut partners);
        partners
    }

    fn pair_side(
        &self,
        get_nodes: impl for<'t> Fn(&'t InlineTag<'a>) -> &'t Vec<Node<'a, 'a>>,
        partners: &mut [Option<usize>],
    ) {
        let mut halves = Vec::new();
        for (index, tag) in self.tags.iter().enumerate() {
            let nodes = get_nodes(tag).iter();
            halves
                .extend(nodes.filter_map(|&node| Some((node, index, PairHalf::from_node(node)?))));
        }
        halves.retain(|(node, ..)| attribute(*node, "isolated") != Some("yes"));
        halves.sort_by_key(|(node, ..)| node.range().start);

        // Each end code closes the latest open start code, or else the first one on its side.
        let mut first_starts = HashMap::new();
        for &(_, index, half) in halves.iter().filter(|(.., half)| half.is_start) {
            first_starts.entry(half).or_insert(index);
        }
        let mut open: HashMap<PairHalf, Vec<usize>> = HashMap::new();
        for (_, index, half) in halves {
            if half.is_start {
                open.entry(half).or_default().push(index);
                continue;
            }
            let exact = half.to_partner();
            let is_rid = !exact.is_rid;
            let key = if first_starts.contains_key(&exact) {
                exact
            } else {
                PairHalf { is_rid, ..exact }
            };
            let latest = open.get_mut(&key).and_then(Vec::pop);
            if let Some(start) = latest.or_else(|| first_starts.get(&key).copied()) {
                partners[start].get_or_insert(index);
                partners[index].get_or_insert(start);
            }
        }
    }
}
