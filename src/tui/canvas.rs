//! Drawing primitives. All text is sanitized here, so it cannot inject escape sequences.

use std::num::NonZeroU16;

use postedit_editor::{BidiMode, ClickTarget, ProjectedEdit};
use postedit_text::Span;
use ratatui::buffer::{Buffer, CellDiffOption, CellWidth};
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use unicode_segmentation::UnicodeSegmentation;

use super::glyphs::Glyphs;
use super::text_layout::{self, CellKind, TextCell, TextLayout};
use super::theme::{StyleRole, Theme};
use super::width::count_columns;

/// Text is truncated to this many bytes before single-row layout. No screen row shows more.
const MAX_ROW_BYTES: usize = 2_000;

#[derive(Clone, Copy)]
pub struct RenderOptions<'a> {
    pub theme: &'a Theme,
    pub glyphs: &'static Glyphs,
    pub bidi: BidiMode,
}

impl RenderOptions<'_> {
    pub fn layout_text<'t>(&self, text: &'t str, width: u16) -> TextLayout<'t> {
        TextLayout::new(
            text,
            text_layout::create_text_cells(text, self.glyphs),
            width,
            self.bidi,
        )
    }

    /// The width of `text` in columns, without wrapping.
    pub fn measure_width(&self, text: &str) -> u16 {
        sum_cell_widths(&text_layout::create_text_cells(
            truncate_to_row(text),
            self.glyphs,
        ))
    }

    pub fn highlight_style(&self, edit: &ProjectedEdit, is_focused: bool) -> Style {
        self.theme
            .highlight_style(edit.edit.op, edit.confidence, is_focused)
    }

    pub fn label_style(&self, edit: &ProjectedEdit) -> Style {
        self.theme.label_style(edit.edit.op, edit.confidence)
    }

    /// The style implied by `cell.kind`, before any highlight is applied.
    pub fn base_style(&self, cell: &TextCell) -> Style {
        match cell.kind {
            CellKind::Inline => self.theme[StyleRole::Inline],
            CellKind::Substitute => self.theme[StyleRole::Muted],
            CellKind::Preview => self.theme[StyleRole::Added].italic(),
            CellKind::Text | CellKind::Insertion(_) | CellKind::Padding => Style::new(),
        }
    }
}

fn truncate_to_row(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_ROW_BYTES)]
}

fn sum_cell_widths(cells: &[TextCell]) -> u16 {
    cells.iter().map(|cell| cell.width).sum()
}

/// Text in several styles.
#[derive(Clone, Debug, Default)]
pub struct StyledText {
    pub text: String,
    /// Each style with its exclusive end, as a byte offset into `text`.
    styles: Vec<(usize, Style)>,
}

impl StyledText {
    pub fn new(text: impl AsRef<str>, style: Style) -> Self {
        Self::default().append(text, style)
    }

    pub fn plain(text: impl AsRef<str>) -> Self {
        Self::new(text, Style::new())
    }

    pub fn append(mut self, text: impl AsRef<str>, style: Style) -> Self {
        self.text.push_str(text.as_ref());
        self.styles.push((self.text.len(), style));
        self
    }

    pub fn join(parts: impl IntoIterator<Item = Self>, separator: &str, style: Style) -> Self {
        let mut joined = Self::default();
        for part in parts {
            if !joined.text.is_empty() {
                joined = joined.append(separator, style);
            }
            let start = joined.text.len();
            joined.text.push_str(&part.text);
            joined.styles.extend(
                part.styles
                    .into_iter()
                    .map(|(end, style)| (start + end, style)),
            );
        }
        joined
    }

    fn style_at(&self, offset: usize) -> Style {
        let index = self.styles.partition_point(|(end, _)| *end <= offset);
        self.styles
            .get(index)
            .map_or_else(Style::new, |(_, style)| *style)
    }
}

/// Layout results of the last frame, used to interpret subsequent keys and clicks.
#[derive(Default)]
pub struct FrameGeometry {
    pub cursor: Option<Position>,
    /// Click regions in z-order: the last one that contains a position wins.
    pub click_regions: Vec<(Rect, ClickTarget)>,
    /// The columns between panels that are side by side.
    pub dividers: Vec<Rect>,
    /// The width at which the target was wrapped.
    pub target_width: u16,
    /// The maximum scroll offset of the open dialog page, in rows.
    pub max_page_scroll: usize,
    /// The frame shows only a request to enlarge the terminal.
    pub is_too_small: bool,
}

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub options: RenderOptions<'a>,
    pub geometry: FrameGeometry,
}

impl Canvas<'_> {
    pub fn style(&self, role: StyleRole) -> Style {
        self.options.theme[role]
    }

    /// Draws on the first row of `area`, truncating with an ellipsis. Returns the area to its
    /// right.
    pub fn draw_line(&mut self, area: Rect, styled: &StyledText) -> Rect {
        let text = truncate_to_row(&styled.text);
        let mut cells = text_layout::create_text_cells(text, self.options.glyphs);
        let mut width = sum_cell_widths(&cells);
        if width > area.width {
            let mut end = 0;
            while let Some(removed) = cells.pop_if(|_| width >= area.width) {
                (width, end) = (width - removed.width, removed.span.start);
            }
            cells.push(TextCell::new(
                Span::empty_at(end),
                self.options.glyphs.ellipsis,
                CellKind::Substitute,
            ));
            width += 1;
        }
        for cell in TextLayout::single_row(text, cells, self.options.bidi).row(0) {
            self.draw_cell(
                area,
                cell,
                styled
                    .style_at(cell.span.start)
                    .patch(self.options.base_style(cell)),
            );
        }
        skip_columns(area, width)
    }

    pub fn draw_text(&mut self, area: Rect, text: &str, style: Style) -> Rect {
        self.draw_line(area, &StyledText::new(truncate_to_row(text), style))
    }

    /// Draws right-aligned on the first row of `area`. Returns the area to its left.
    pub fn draw_line_right_aligned(&mut self, area: Rect, styled: &StyledText) -> Rect {
        let remaining_width = area
            .width
            .saturating_sub(self.options.measure_width(&styled.text));
        self.draw_line(skip_columns(area, remaining_width), styled);
        Rect {
            width: remaining_width,
            ..area
        }
    }

    /// Draws wrapped text, starting at its row `first_row`. Returns the unused rows of `area`.
    pub fn draw_paragraph(&mut self, area: Rect, styled: &StyledText, first_row: usize) -> Rect {
        let layout = self.options.layout_text(&styled.text, area.width);
        for (row, line) in (first_row..layout.height()).zip(area.rows()) {
            for cell in layout.row(row) {
                self.draw_cell(
                    line,
                    cell,
                    styled
                        .style_at(cell.span.start)
                        .patch(self.options.base_style(cell)),
                );
            }
        }
        skip_rows(
            area,
            saturate_to_u16(layout.height().saturating_sub(first_row)),
        )
    }

    pub fn draw_cell(&mut self, line: Rect, cell: &TextCell, style: Style) {
        self.draw_symbol(skip_columns(line, cell.column), &cell.symbol, style);
    }

    /// Draws `symbol`, which must already be sanitized, clipped to the first row of `area`.
    pub fn draw_symbol(&mut self, area: Rect, symbol: &str, style: Style) {
        let mut remaining_area = Rect {
            height: area.height.min(1),
            ..area
        }
        .intersection(self.buffer.area);
        for grapheme in symbol.graphemes(true) {
            let Some(width) = count_columns(grapheme)
                .try_into()
                .ok()
                .and_then(NonZeroU16::new)
            else {
                continue;
            };
            if remaining_area.is_empty() || width.get() > remaining_area.width {
                return;
            }
            let covered = take_columns(&mut remaining_area, width.get());
            self.fill(skip_columns(covered, 1), " ", Style::new());
            let cell = self.buffer[covered.as_position()]
                .set_symbol(grapheme)
                .set_style(style);
            // ratatui counts a half-width sound mark twice, and some spacing marks not at all.
            cell.set_diff_option(if grapheme.cell_width() == width.get() {
                CellDiffOption::None
            } else {
                CellDiffOption::ForcedWidth(width)
            });
        }
    }

    pub fn fill(&mut self, area: Rect, symbol: &str, style: Style) {
        for position in area.intersection(self.buffer.area).positions() {
            self.buffer[position].reset();
            self.buffer[position].set_symbol(symbol).set_style(style);
        }
    }

    /// Draws a titled border along the top of `area`, and returns the content area.
    pub fn draw_panel(&mut self, area: Rect, title: &str, detail: StyledText) -> Rect {
        let top = Rect {
            height: area.height.min(1),
            ..area
        };
        self.fill(
            top,
            self.options.glyphs.horizontal,
            self.style(StyleRole::Border),
        );
        let heading = [StyledText::new(title, self.style(StyleRole::Title)), detail];
        let heading = heading.into_iter().filter(|part| !part.text.is_empty());
        let heading = StyledText::join(
            heading,
            self.options.glyphs.separator,
            self.style(StyleRole::Muted),
        );
        let width = self
            .options
            .measure_width(&heading.text)
            .saturating_add(2)
            .min(top.width.saturating_sub(2));
        let title_area = Rect {
            width,
            ..skip_columns(top, 1)
        };
        self.fill(title_area, " ", Style::new());
        self.draw_line(inset(title_area, 1), &heading);
        inset(skip_rows(area, 1), 2)
    }

    pub fn add_click_region(&mut self, area: Rect, click: ClickTarget) {
        self.geometry.click_regions.push((area, click));
    }
}

pub fn saturate_to_u16(count: usize) -> u16 {
    count.try_into().unwrap_or(u16::MAX)
}

pub fn skip_columns(area: Rect, count: u16) -> Rect {
    let count = count.min(area.width);
    Rect {
        x: area.x + count,
        width: area.width - count,
        ..area
    }
}

pub fn skip_rows(area: Rect, count: u16) -> Rect {
    let count = count.min(area.height);
    Rect {
        y: area.y + count,
        height: area.height - count,
        ..area
    }
}

/// Takes `count` columns off the left of `area`.
pub fn take_columns(area: &mut Rect, count: u16) -> Rect {
    let taken = Rect {
        width: count.min(area.width),
        ..*area
    };
    *area = skip_columns(*area, count);
    taken
}

/// Takes `count` rows off the top of `area`.
pub fn take_rows(area: &mut Rect, count: u16) -> Rect {
    let taken = Rect {
        height: count.min(area.height),
        ..*area
    };
    *area = skip_rows(*area, count);
    taken
}

pub fn inset(area: Rect, margin: u16) -> Rect {
    Rect {
        width: area.width.saturating_sub(2 * margin),
        ..skip_columns(area, margin)
    }
}

/// The index of the first visible item out of `total`, such that `current` is near the middle of
/// `visible_count` rows.
pub fn compute_scroll_offset(current: usize, total: usize, visible_count: usize) -> usize {
    current
        .saturating_sub(visible_count.saturating_sub(1) / 2)
        .min(total.saturating_sub(visible_count))
}
