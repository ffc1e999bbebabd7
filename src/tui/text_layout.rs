//! Text layout: the only mapping from byte offsets to screen cells. Highlights, the cursor and
//! mouse hit testing all use it.

use std::borrow::Cow;
use std::ops::Range;

use postedit_editor::{BidiMode, create_inline_parser};
use postedit_formats::Segment;
use postedit_text::Span;
use postedit_text::code::{CodeIndex, CodeRole, InlineCode};
use postedit_text::inline::{self, InlineKind, InlineUnit};
use unicode_bidi::ParagraphBidiInfo;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::glyphs::Glyphs;

/// A tag is never wrapped, so its label is truncated to this many characters.
const MAX_TAG_LENGTH: usize = 24;
const NO_BREAK_BEFORE: &str = "，。、；：！？）」』】》”’,.;:!?)";
const NO_BREAK_AFTER: &str = "（「『【《“‘(";
const MIRRORED_PAIRS: [[&str; 2]; 5] = [["(", ")"], ["[", "]"], ["{", "}"], ["<", ">"], ["«", "»"]];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellKind {
    Text,
    /// A tag, markup or a placeholder.
    Inline,
    /// A substitute for a control character or an invisible grapheme.
    Substitute,
    /// The caret of the INS edit with this index. Its span is empty.
    Insertion(usize),
    /// The space between an INS caret and the next word. Its span is empty.
    Padding,
    /// Part of a previewed suggestion, which is not in the text. Its span is empty.
    Preview,
}

/// One grapheme, tag or caret.
#[derive(Clone, Debug)]
pub struct TextCell<'a> {
    pub span: Span,
    pub symbol: Cow<'a, str>,
    pub kind: CellKind,
    pub width: u16,
    pub column: u16,
    pub is_right_to_left: bool,
}

impl<'a> TextCell<'a> {
    pub fn new(span: Span, symbol: impl Into<Cow<'a, str>>, kind: CellKind) -> Self {
        let symbol = symbol.into();
        Self {
            span,
            width: super::width::count_columns(&symbol)
                .try_into()
                .unwrap_or(u16::MAX),
            symbol,
            kind,
            column: 0,
            is_right_to_left: false,
        }
    }

    fn from_grapheme(span: Span, grapheme: &'a str, kind: CellKind, glyphs: &Glyphs) -> Self {
        let create_substitute =
            |symbol: Cow<'a, str>| Self::new(span, symbol, CellKind::Substitute);
        match grapheme.as_bytes() {
            [b'\n'] | [b'\r', b'\n'] => create_substitute(glyphs.line_break.into()),
            [b'\t'] => create_substitute(glyphs.tab.into()),
            [byte] if byte.is_ascii_control() => {
                create_substitute(format!("^{}", char::from(byte ^ 0x40)).into())
            }
            [_] => Self::new(span, grapheme, kind),
            _ if grapheme.contains(is_unprintable) || grapheme.width() == 0 => {
                create_substitute(glyphs.invisible.into())
            }
            _ if grapheme.chars().nth(1).is_none() => Self::new(span, grapheme, kind),
            // Terminals disagree on the width of decomposed Hangul, but not of its composed form.
            _ => Self::new(span, grapheme.nfc().collect::<String>(), kind),
        }
    }

    fn is_space(&self) -> bool {
        self.symbol == " "
    }
}

fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{2028}' | '\u{2029}' | inline::TAG_OPEN | inline::TAG_CLOSE
        )
}

fn is_bidi_control(character: char) -> bool {
    matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// The cells of `text`, none of which holds a control character.
pub fn create_text_cells<'a>(text: &'a str, glyphs: &Glyphs) -> Vec<TextCell<'a>> {
    create_cells(text, inline::find_units(text), &[], glyphs)
}

/// The cells of a source or target of `segment`, with its placeholder syntaxes and display texts.
pub fn create_segment_cells<'a>(
    text: &'a str,
    segment: &Segment,
    glyphs: &Glyphs,
) -> Vec<TextCell<'a>> {
    let units = create_inline_parser(segment).find_units(text);
    create_cells(text, units, &segment.codes, glyphs)
}

/// The display text of `code`, in brackets unless it has its own. An end code without one takes
/// its start code's. `None` if it is blank.
fn format_display_text(code: &InlineCode, codes: &CodeIndex, glyphs: &Glyphs) -> Option<String> {
    let is_end = matches!(code.role, CodeRole::End { .. } | CodeRole::IsolatedEnd);
    let start_text = || {
        codes
            .get(code.partner().filter(|_| is_end)?)?
            .display_text
            .as_ref()
    };
    let display_text = code.display_text.as_ref().or_else(start_text)?;
    let words: Vec<&str> = display_text.split_whitespace().collect();
    let mut text = Some(words.join(" ")).filter(|text| !text.is_empty())?;
    let max_length = MAX_TAG_LENGTH - "[/]".len();
    if text.chars().count() > max_length {
        let ellipsis = glyphs.ellipsis.chars().take(1);
        text = text.chars().take(max_length - 1).chain(ellipsis).collect();
    }
    let has_brackets = text.starts_with(['<', '[', '{']) && text.ends_with(['>', ']', '}']);
    if !has_brackets {
        text = format!("[{text}]");
    }
    if is_end && (code.display_text.is_none() || !has_brackets) && !text.contains('/') {
        text.insert(1, '/');
    }
    Some(text)
}

fn create_cells<'a>(
    text: &'a str,
    units: Vec<InlineUnit>,
    codes: &[InlineCode],
    glyphs: &Glyphs,
) -> Vec<TextCell<'a>> {
    let codes = CodeIndex::new(codes);
    let create_grapheme_cells = |span: Span, kind| {
        span.slice(text)
            .grapheme_indices(true)
            .map(move |(offset, grapheme)| {
                let start = span.start + offset;
                TextCell::from_grapheme(
                    Span::new(start, start + grapheme.len()),
                    grapheme,
                    kind,
                    glyphs,
                )
            })
    };
    let (mut cells, mut end_offset) = (Vec::with_capacity(text.len()), 0);
    for unit in units {
        cells.extend(create_grapheme_cells(
            Span::new(end_offset, unit.span.start),
            CellKind::Text,
        ));
        if unit.kind == InlineKind::Tag {
            let code = codes.get(unit.label(text));
            let display_text = code.and_then(|code| format_display_text(code, &codes, glyphs));
            let label = display_text.as_deref().unwrap_or(unit.label(text));
            let label = label
                .chars()
                .filter(|&character| !is_unprintable(character) && !is_bidi_control(character));
            let label: String = label.take(MAX_TAG_LENGTH).collect();
            cells.push(TextCell::new(unit.span, label, CellKind::Inline));
        } else {
            cells.extend(create_grapheme_cells(unit.span, CellKind::Inline));
        }
        end_offset = unit.span.end;
    }
    cells.extend(create_grapheme_cells(
        Span::new(end_offset, text.len()),
        CellKind::Text,
    ));
    cells
}

/// Cells wrapped into rows. They are stored in logical order, even if displayed right to left.
pub struct TextLayout<'a> {
    cells: Vec<TextCell<'a>>,
    rows: Vec<Range<usize>>,
}

impl<'a> TextLayout<'a> {
    /// A space at the end of a row, and so the cursor, may take one column more than `width`.
    pub fn new(text: &str, cells: Vec<TextCell<'a>>, width: u16, bidi: BidiMode) -> Self {
        let rows = wrap_cells(text, &cells, width);
        Self::from_rows(text, cells, rows, bidi)
    }

    pub fn single_row(text: &str, cells: Vec<TextCell<'a>>, bidi: BidiMode) -> Self {
        let all = 0..cells.len();
        Self::from_rows(text, cells, vec![all], bidi)
    }

    fn from_rows(
        text: &str,
        cells: Vec<TextCell<'a>>,
        rows: Vec<Range<usize>>,
        bidi: BidiMode,
    ) -> Self {
        let mut layout = Self { cells, rows };
        let bidi_info = (bidi == BidiMode::Editor && !text.is_ascii())
            .then(|| ParagraphBidiInfo::new(text, None))
            .filter(ParagraphBidiInfo::has_rtl);
        for row in &layout.rows {
            assign_columns(&mut layout.cells[row.clone()], bidi_info.as_ref());
        }
        layout
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    pub fn row(&self, row: usize) -> &[TextCell<'a>] {
        &self.cells[self.rows[row].clone()]
    }

    /// The row and column of the cursor when it is before the byte `offset`.
    pub fn locate(&self, offset: usize) -> (usize, u16) {
        let index = self.cells.partition_point(|cell| cell.span.start < offset);
        let row = self.rows.partition_point(|row| row.start <= index) - 1;
        let column = match (self.cells.get(index), self.row(row).last()) {
            (Some(cell), _) => cell.column,
            (None, Some(last)) if last.is_right_to_left => last.column.saturating_sub(1),
            (None, Some(last)) => last.column + last.width,
            (None, None) => 0,
        };
        (row, column)
    }

    /// The byte offset that a click at `column` of `row` maps to.
    pub fn offset_at(&self, row: usize, column: u16) -> usize {
        let cells = self.row(row);
        let hit_cell = cells
            .iter()
            .find(|cell| (cell.column..cell.column + cell.width).contains(&column));
        match (hit_cell, cells.last()) {
            (Some(cell), _) => cell.span.start,
            (None, Some(last)) if row + 1 < self.height() => last.span.start,
            (None, _) => self.cells.last().map_or(0, |last| last.span.end),
        }
    }
}

fn wrap_cells(text: &str, cells: &[TextCell], width: u16) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let (mut start, mut last_break, mut used_width) = (0, 0, 0u16);
    for (index, cell) in cells.iter().enumerate() {
        if index > start && can_break_between(&cells[index - 1], cell) {
            last_break = index;
        }
        let max_width = width.saturating_add(cell.is_space().into());
        while index > start && used_width.saturating_add(cell.width) > max_width {
            let end = if last_break > start {
                last_break
            } else {
                index
            };
            rows.push(start..end);
            start = end;
            used_width = cells[start..index].iter().map(|cell| cell.width).sum();
        }
        used_width = used_width.saturating_add(cell.width);
        if cell.kind == CellKind::Substitute && cell.span.slice(text).ends_with('\n') {
            rows.push(start..index + 1);
            (start, used_width) = (index + 1, 0);
        }
    }
    rows.push(start..cells.len());
    rows
}

fn can_break_between(before: &TextCell, after: &TextCell) -> bool {
    let is_wide = |cell: &TextCell| cell.width > 1 && cell.kind == CellKind::Text;
    let in_unspaced_text = (is_wide(before) || is_wide(after))
        && !NO_BREAK_BEFORE.contains(&*after.symbol)
        && !NO_BREAK_AFTER.contains(&*before.symbol);
    !after.is_space() && (before.is_space() || in_unspaced_text)
}

/// Sets `column` on each cell of one row. With `bidi_info`, cells are put in visual order.
fn assign_columns(cells: &mut [TextCell], bidi_info: Option<&ParagraphBidiInfo>) {
    let mut visual_order: Vec<usize> = (0..cells.len()).collect();
    if let Some(bidi_info) = bidi_info {
        let get_level = |cell: &TextCell| {
            *bidi_info
                .levels
                .get(cell.span.start)
                .unwrap_or(&bidi_info.paragraph_level)
        };
        let levels: Vec<_> = cells.iter().map(get_level).collect();
        visual_order = ParagraphBidiInfo::reorder_visual(&levels);
        for (cell, _) in cells
            .iter_mut()
            .zip(levels)
            .filter(|(_, level)| level.is_rtl())
        {
            cell.is_right_to_left = true;
            if let Some(pair) = MIRRORED_PAIRS
                .iter()
                .find(|pair| pair.contains(&&*cell.symbol))
            {
                cell.symbol = pair[usize::from(pair[0] == cell.symbol)].into();
            }
        }
    }
    let mut column = 0u16;
    for index in visual_order {
        cells[index].column = column;
        column = column.saturating_add(cells[index].width);
    }
}

#[cfg(test)]
mod tests {
    use postedit_editor::GlyphChoice;

    use super::*;

    fn layout_text(text: &str, width: u16, bidi: BidiMode) -> TextLayout<'_> {
        TextLayout::new(
            text,
            create_text_cells(text, Glyphs::from_choice(GlyphChoice::Unicode)),
            width,
            bidi,
        )
    }

    fn render_rows(text: &str, width: u16, bidi: BidiMode) -> Vec<String> {
        let layout = layout_text(text, width, bidi);
        let row = |row| {
            let mut cells = layout.row(row).to_vec();
            cells.sort_by_key(|cell| cell.column);
            cells.into_iter().map(|cell| cell.symbol).collect()
        };
        (0..layout.height()).map(row).collect()
    }

    #[test]
    fn wraps_at_spaces_between_cjk_characters_and_at_newlines() {
        assert_eq!(
            render_rows("one two three", 7, BidiMode::Editor),
            ["one two ", "three"]
        );
        assert_eq!(
            render_rows("Donaudampfer", 7, BidiMode::Editor),
            ["Donauda", "mpfer"]
        );
        assert_eq!(
            render_rows("白猫和狗。", 8, BidiMode::Editor),
            ["白猫和", "狗。"]
        );
        assert_eq!(
            render_rows("a\r\nb\n", 8, BidiMode::Editor),
            ["a↵", "b↵", ""]
        );
    }

    #[test]
    fn control_characters_become_visible() {
        let text = "\x1b[2J\u{9b}\u{202e}\x07\t\u{ffff}";
        assert_eq!(render_rows(text, 40, BidiMode::Terminal), ["^[[2J¤¤^G⇥¤"]);
    }

    #[test]
    fn decomposed_hangul_and_half_width_kana_match_terminal_widths() {
        let hangul = "\u{1112}\u{1161}\u{11ab}";
        assert_eq!(render_rows(hangul, 9, BidiMode::Editor), ["한"]);
        assert_eq!(
            layout_text(hangul, 9, BidiMode::Editor).locate(hangul.len()),
            (0, 2)
        );
        assert_eq!(
            layout_text("ｶﾞｷ", 9, BidiMode::Editor).locate("ｶﾞ".len()),
            (0, 2)
        );
    }

    #[test]
    fn rtl_text_is_reordered_only_in_editor_bidi_mode() {
        assert_eq!(
            render_rows("אב (12) גד", 20, BidiMode::Editor),
            ["דג (12) בא"]
        );
        assert_eq!(
            render_rows("אב (12) גד", 20, BidiMode::Terminal),
            ["אב (12) גד"]
        );
        assert_eq!(layout_text("אבג", 20, BidiMode::Editor).locate(0), (0, 2));
    }

    #[test]
    fn offset_at_inverts_locate() {
        let text = "ab 猫狗 \u{fffe}g1\u{ffff}e\u{301} אב cd\nef";
        let layout = layout_text(text, 6, BidiMode::Editor);
        for offset in layout
            .cells
            .iter()
            .map(|cell| cell.span.start)
            .chain([text.len()])
        {
            let (row, column) = layout.locate(offset);
            assert_eq!(layout.offset_at(row, column), offset);
        }
    }
}
