//! Writes flags as the `note` elements of a unit, in place of those of an earlier save.

use std::ops::Range;

use roxmltree::Node;

use crate::file_format::{FileText, RevisionSet, Splice};
use crate::flag_note::{format_flag_note, parse_flag_note};
use crate::xml::{self, ElementBuilder};

/// The changes to the flag notes of one unit.
pub struct FlagChanges<'a> {
    obsolete_notes: Vec<Node<'a, 'a>>,
    /// The XML of each note to add.
    new_notes: Vec<String>,
}

impl<'a> FlagChanges<'a> {
    /// `indices` are the segments of `unit`, and `parent` is the element that holds its notes.
    pub fn new(
        file: &FileText,
        unit: Node<'a, 'a>,
        parent: Option<Node<'a, 'a>>,
        indices: Range<usize>,
        changes: &RevisionSet,
    ) -> Option<Self> {
        let flags = changes.flags.range(indices.clone());
        flags.clone().next()?;
        let is_obsolete = |note: &Node| {
            parse_flag_note(&xml::get_text_content(*note), indices.len())
                .is_some_and(|(index, _)| changes.flags.contains_key(&(indices.start + index)))
        };
        let build_note = |(index, comment): (&usize, &Option<String>)| {
            let text = format_flag_note(comment.as_ref()?, index - indices.start, indices.len());
            let content = xml::escape_for_charset(&text, file.charset);
            Some(ElementBuilder::from_sibling(unit, "note").build(&content))
        };
        let notes = parent.into_iter().flat_map(|it| xml::children(it, "note"));
        Some(Self {
            obsolete_notes: notes.filter(is_obsolete).collect(),
            new_notes: flags.filter_map(build_note).collect(),
        })
    }

    /// XLIFF 1 requires notes after the target and before the elements of other namespaces.
    pub fn build_xliff1_splices(&self, unit: Node) -> Vec<Splice> {
        let namespace = unit.tag_name().namespace();
        let is_standard =
            |node: &Node| node.is_element() && node.tag_name().namespace() == namespace;
        let last = unit.children().rfind(is_standard);
        self.build_splices_after(last.expect("a unit has a source"))
    }

    /// XLIFF 2 requires a non-empty `notes` before `originalData` and the segments.
    pub fn build_xliff2_splices(&self, unit: Node) -> Vec<Splice> {
        let list = xml::child(unit, "notes");
        let notes: Vec<Node> = list
            .iter()
            .flat_map(|it| xml::children(*it, "note"))
            .collect();
        match (list, notes.last()) {
            (Some(list), _)
                if self.new_notes.is_empty() && notes.len() == self.obsolete_notes.len() =>
            {
                vec![xml::remove_element(list)]
            }
            (_, Some(&last)) => self.build_splices_after(last),
            (Some(list), None) => vec![xml::set_content(list, &self.new_notes.concat())],
            (None, None) if self.new_notes.is_empty() => Vec::new(),
            (None, None) => {
                let follows_notes = |node: &Node| {
                    matches!(
                        node.tag_name().name(),
                        "originalData" | "segment" | "ignorable"
                    )
                };
                let next = unit.children().find(follows_notes);
                let list =
                    ElementBuilder::from_sibling(unit, "notes").build(&self.new_notes.concat());
                vec![xml::insert_before(
                    next.expect("a flagged unit has a segment"),
                    &list,
                )]
            }
        }
    }

    fn build_splices_after(&self, last: Node) -> Vec<Splice> {
        let removals = self.obsolete_notes.iter().copied().map(xml::remove_element);
        let insertions = self.new_notes.iter().map(|it| xml::insert_after(last, it));
        removals.chain(insertions).collect()
    }
}
