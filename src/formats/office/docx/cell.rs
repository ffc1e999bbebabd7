//! The text of a Word table cell. An edit replaces only the elements whose text changes, so run
//! formatting, links, bookmarks, comments, pictures and tracked changes stay.

use std::ops::Range;

use roxmltree::{NS_XML_URI, Node};

use super::{find_property, list_blocks};
use crate::encoding::Charset;
use crate::file_format::Splice;
use crate::office::get_local_attribute;
use crate::office::runs::distribute_text_over_runs;
use crate::xml::{self, ElementBuilder};

/// The characters that a run holds as empty elements.
const CHARACTER_ELEMENTS: [(char, &str); 5] = [
    ('\n', "br"),
    ('\n', "cr"),
    ('\t', "tab"),
    ('\u{2011}', "noBreakHyphen"),
    ('\u{AD}', "softHyphen"),
];
/// The elements that hold no visible text of their paragraph.
const SKIPPED_ELEMENTS: [&str; 9] = [
    "del", "moveFrom", "pPr", "rPr", "sdtPr", "drawing", "pict", "object", "rt",
];

pub struct CellText<'a> {
    text: String,
    pieces: Vec<Piece<'a>>,
}

struct Piece<'a> {
    kind: PieceKind,
    node: Node<'a, 'a>,
    /// Its byte range in [`CellText::text`].
    range: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum PieceKind {
    /// The start of the paragraph `node`: a line break, unless it is the first or the preceding
    /// paragraph mark is a tracked deletion.
    ParagraphStart,
    /// `node` is a `t` or one of [`CHARACTER_ELEMENTS`].
    RunContent,
    /// The position for a new run in the paragraph `node`, which has no text.
    EmptyParagraph,
}

impl<'a> CellText<'a> {
    /// The paragraphs of `parent`, without those of nested tables.
    pub fn parse(parent: Node<'a, 'a>) -> Self {
        let mut cell = Self {
            text: String::new(),
            pieces: Vec::new(),
        };
        let mut separator = "";
        for paragraph in list_blocks(parent, "p") {
            cell.push_piece(PieceKind::ParagraphStart, paragraph, separator);
            let piece_count = cell.pieces.len();
            cell.push_content(paragraph);
            if cell.pieces.len() == piece_count {
                cell.push_piece(PieceKind::EmptyParagraph, paragraph, "");
            }
            let mut mark = find_property(paragraph, "pPr", "rPr")
                .into_iter()
                .flat_map(|it| it.children());
            let is_deleted = mark.any(|it| matches!(it.tag_name().name(), "del" | "moveFrom"));
            separator = if is_deleted { "" } else { "\n" };
        }
        cell
    }

    fn push_content(&mut self, parent: Node<'a, 'a>) {
        let namespace = parent.tag_name().namespace();
        for node in parent
            .children()
            .filter(|it| it.tag_name().namespace() == namespace)
        {
            let name = node.tag_name().name();
            if name == "t" {
                let text = xml::get_text_content(node).replace(['\n', '\r'], " ");
                let is_preserved = node
                    .ancestors()
                    .find_map(|it| it.attribute((NS_XML_URI, "space")));
                let is_preserved = is_preserved == Some("preserve");
                let text = if is_preserved {
                    &text
                } else {
                    text.trim_ascii()
                };
                self.push_piece(PieceKind::RunContent, node, text);
            } else if let Some((c, _)) = CHARACTER_ELEMENTS.iter().find(|it| it.1 == name) {
                if !matches!(get_local_attribute(node, "type"), Some("page" | "column")) {
                    self.push_piece(PieceKind::RunContent, node, &c.to_string());
                }
            } else if !SKIPPED_ELEMENTS.contains(&name) {
                self.push_content(node);
            }
        }
    }

    fn push_piece(&mut self, kind: PieceKind, node: Node<'a, 'a>, text: &str) {
        let range = self.text.len()..self.text.len() + text.len();
        self.text += text;
        self.pieces.push(Piece { kind, node, range });
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn has_paragraph(&self) -> bool {
        !self.pieces.is_empty()
    }

    /// A new line break becomes a `br`. Removing one between paragraphs merges them.
    pub fn build_splices(&self, new_text: &str, charset: &Charset) -> Vec<Splice> {
        let old_texts: Vec<&str> = self
            .pieces
            .iter()
            .map(|it| &self.text[it.range.clone()])
            .collect();
        let is_start = |index: usize| self.pieces[index].kind == PieceKind::ParagraphStart;
        let new_texts = distribute_text_over_runs(&old_texts, is_start, new_text);
        let indices: Vec<usize> = (0..self.pieces.len()).collect();
        // Each paragraph that remains, and its new content if that differs.
        let mut paragraphs: Vec<(Node, String, bool)> = Vec::new();
        let mut splices = Vec::new();
        for indices in indices.chunk_by(|_, &next| !is_start(next)) {
            let paragraph = self.pieces[indices[0]].node;
            let is_changed = |index: &&usize| old_texts[**index] != new_texts[**index];
            let changes = indices[1..].iter().filter(is_changed);
            let changes = changes.map(|&index| (&self.pieces[index], &*new_texts[index]));
            let [properties, content] = build_paragraph_content(paragraph, changes, charset);
            match paragraphs.last_mut().filter(|_| is_changed(&&indices[0])) {
                Some((_, merged_content, has_changes)) => {
                    *merged_content += &content;
                    *has_changes = true;
                    splices.push(xml::remove_element(paragraph));
                }
                None => {
                    let has_changes = indices.iter().any(|index| is_changed(&index));
                    paragraphs.push((paragraph, properties + &content, has_changes));
                }
            }
        }
        let changed = paragraphs.iter().filter(|(.., has_changes)| *has_changes);
        splices.extend(changed.map(|(node, content, _)| xml::set_content(*node, content)));
        splices
    }
}

/// The XML of the paragraph's properties, and that of the rest with `changes` applied.
fn build_paragraph_content<'a>(
    paragraph: Node<'a, 'a>,
    changes: impl Iterator<Item = (&'a Piece<'a>, &'a str)>,
    charset: &Charset,
) -> [String; 2] {
    let source = paragraph.document().input_text();
    let inner = xml::inner_range(paragraph).unwrap_or_default();
    let start = xml::child(paragraph, "pPr").map_or(inner.start, |it| it.range().end);
    let create_element = |name: &str| ElementBuilder::from_sibling(paragraph, name);
    let prefix = xml::get_prefix(paragraph);
    let build_splice = |(piece, text): (&Piece, &str)| {
        let content =
            build_run_content(text, prefix, "t", |it| xml::escape_for_charset(it, charset));
        if piece.kind == PieceKind::RunContent {
            return Splice::new(piece.node.range(), content);
        }
        // As in Word, text that is typed into an empty paragraph has the format of its mark.
        let format = find_property(paragraph, "pPr", "rPr").map(|format| {
            let is_revision = |it: &Node| {
                matches!(
                    it.tag_name().name(),
                    "ins" | "del" | "moveFrom" | "moveTo" | "rPrChange"
                )
            };
            let properties = format.children().filter(|it| !is_revision(it));
            create_element("rPr")
                .build(&properties.map(|it| &source[it.range()]).collect::<String>())
        });
        Splice::insert(
            inner.end,
            create_element("r").build(&(format.unwrap_or_default() + &content)),
        )
    };
    let content = xml::apply_splices(
        source,
        start..inner.end,
        changes.map(build_splice).collect(),
    );
    [source[inner.start..start].to_owned(), content]
}

/// The children of a run that holds `text`. `prefix` is the namespace prefix with its colon, and
/// `text_element` is `t` or `delText`.
pub fn build_run_content(
    text: &str,
    prefix: &str,
    text_element: &str,
    escape: impl Fn(&str) -> String,
) -> String {
    let find_element = |c: char| CHARACTER_ELEMENTS.iter().find(|it| it.0 == c);
    let mut content = String::new();
    for part in text.split_inclusive(|c| find_element(c).is_some()) {
        let element = part.chars().next_back().and_then(find_element);
        let plain_text = &part[..part.len() - element.map_or(0, |it| it.0.len_utf8())];
        if !plain_text.is_empty() {
            let (name, escaped) = ([prefix, text_element].concat(), escape(plain_text));
            content += &format!(r#"<{name} xml:space="preserve">{escaped}</{name}>"#);
        }
        if let Some((_, name)) = element {
            content += &format!("<{prefix}{name}/>");
        }
    }
    content
}
