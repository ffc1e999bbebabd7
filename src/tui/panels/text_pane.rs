//! Wrapped source or target text, with a row of labels under its highlighted edits.

use postedit_editor::{ClickTarget, ProjectedEdit, TextSide};
use postedit_text::Span;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;

use super::get_caret_symbol;
use super::view_model::{PaneState, SegmentViewModel};
use crate::canvas::{
    Canvas, RenderOptions, StyledText, compute_scroll_offset, inset, saturate_to_u16, skip_columns,
};
use crate::text_layout::{self, CellKind, TextCell, TextLayout};
use crate::theme::StyleRole;

/// Lays out the target at `width` columns, with a caret at each INS and the previewed suggestion.
pub fn layout_target<'a>(
    options: RenderOptions,
    view_model: &SegmentViewModel<'a>,
    width: u16,
) -> TextLayout<'a> {
    let text = view_model.target.text;
    let mut cells = view_model.create_cells(options, TextSide::Target);
    let focused = view_model.get_edit(view_model.focused_edit);
    let previews_insertion = |edit: &ProjectedEdit| {
        edit.edit.gap.is_some()
            && Some(edit) == focused
            && view_model
                .preview
                .is_some_and(|(offset, _)| offset == edit.start())
    };
    if !focused.is_some_and(previews_insertion) {
        cells.extend(create_preview_cells(options, view_model));
    }
    for (index, edit) in view_model
        .projected_edits
        .edits
        .iter()
        .enumerate()
        .filter(|(_, edit)| edit.edit.gap.is_some())
    {
        cells.push(TextCell::new(
            edit.target[0],
            get_caret_symbol(edit),
            CellKind::Insertion(index),
        ));
        if previews_insertion(edit) {
            cells.extend(create_preview_cells(options, view_model));
        }
        if text[..edit.start()].ends_with(' ') {
            cells.push(TextCell::new(edit.target[0], " ", CellKind::Padding));
        }
    }
    cells.sort_by_key(|cell| cell.span);
    TextLayout::new(text, cells, width, options.bidi)
}

/// The cells of the previewed suggestion: an arrow, and its text in brackets.
fn create_preview_cells<'a>(
    options: RenderOptions,
    view_model: &SegmentViewModel<'a>,
) -> Vec<TextCell<'a>> {
    let Some((offset, suggestion_text)) = view_model.preview else {
        return Vec::new();
    };
    let symbols = text_layout::create_text_cells(suggestion_text, options.glyphs)
        .into_iter()
        .map(|cell| cell.symbol);
    let opening = [options.glyphs.arrow.into(), "[".into()].into_iter();
    let symbols = opening.chain(symbols).chain(["]".into()]);
    symbols
        .map(|symbol| TextCell::new(Span::empty_at(offset), symbol, CellKind::Preview))
        .collect()
}

pub struct TextPane<'a> {
    view_model: &'a SegmentViewModel<'a>,
    pane: &'a PaneState<'a>,
    side: TextSide,
    layout: TextLayout<'a>,
}

impl<'a> TextPane<'a> {
    /// Only the width of `area` is used.
    pub fn new(
        options: RenderOptions,
        area: Rect,
        view_model: &'a SegmentViewModel,
        side: TextSide,
    ) -> Self {
        let width = inset(area, 2).width;
        Self {
            view_model,
            pane: view_model.pane(side),
            side,
            layout: match side {
                TextSide::Source => {
                    let cells = view_model.create_cells(options, side);
                    TextLayout::new(view_model.source.text, cells, width, options.bidi)
                }
                TextSide::Target => layout_target(options, view_model, width),
            },
        }
    }

    fn get_edit_spans<'m>(&self, edit: &'m ProjectedEdit) -> &'m [Span] {
        match self.side {
            TextSide::Source => &edit.source,
            TextSide::Target => &edit.target,
        }
    }

    /// The height with a label row under every text row, so that text does not move when edits
    /// arrive.
    pub fn expanded_height(&self) -> u16 {
        saturate_to_u16(1 + self.layout.height() * if self.view_model.shows_edits { 2 } else { 1 })
    }

    pub fn compact_height(&self) -> u16 {
        saturate_to_u16(1 + self.collect_lines(false).len())
    }

    /// `(text_row, is_label_row)` for each line of the panel.
    fn collect_lines(&self, is_expanded: bool) -> Vec<(usize, bool)> {
        let mut has_labels = vec![is_expanded && self.view_model.shows_edits; self.layout.height()];
        for span in self
            .view_model
            .projected_edits
            .edits
            .iter()
            .flat_map(|edit| self.get_edit_spans(edit))
        {
            has_labels[self.layout.locate(span.start).0] = true;
        }
        let lines = (0..self.layout.height()).flat_map(|row| [(row, false), (row, true)]);
        lines
            .filter(|&(row, is_label_row)| !is_label_row || has_labels[row])
            .collect()
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let lines = self.collect_lines(area.height >= self.expanded_height());
        let (anchor_row, column) = self.layout.locate(self.pane.cursor);
        let visible_row_count = usize::from(area.height.saturating_sub(1));
        let first_line = compute_scroll_offset(
            lines.partition_point(|&(row, _)| row < anchor_row),
            lines.len(),
            visible_row_count,
        );
        let scroll_status = (lines.len() > visible_row_count)
            .then(|| format!("row {} of {}", anchor_row + 1, self.layout.height()));
        let title = if self.side == TextSide::Source {
            "Source"
        } else {
            "Target"
        };
        let area = canvas.draw_panel(
            area,
            title,
            self.format_title_detail(canvas.options, scroll_status),
        );
        if self.side == TextSide::Target {
            canvas.geometry.target_width = area.width;
            canvas.add_click_region(area, ClickTarget::Target(self.pane.text.len()));
        }
        for (&(row, is_label_row), line) in lines[first_line..].iter().zip(area.rows()) {
            let line = Rect {
                width: line.width + 1,
                ..line
            };
            if is_label_row {
                self.draw_labels(canvas, line, row);
            } else {
                self.draw_text(canvas, line, row);
            }
            self.add_click_regions(canvas, line, row);
            let has_text_cursor = self.view_model.is_editable && self.side == TextSide::Target;
            if has_text_cursor && row == anchor_row && !is_label_row {
                canvas.geometry.cursor =
                    Some(Position::new(line.x + column.min(line.width), line.y));
            }
        }
    }

    fn format_title_detail(
        &self,
        options: RenderOptions,
        scroll_status: Option<String>,
    ) -> StyledText {
        let scroll_status = scroll_status.map(|scroll_status| (StyleRole::Muted, scroll_status));
        let parts = self.pane.status_labels.iter().chain(&scroll_status);
        let parts = parts.map(|(role, text)| StyledText::new(text, options.theme[*role]));
        StyledText::join(
            parts,
            options.glyphs.separator,
            options.theme[StyleRole::Muted],
        )
    }

    /// The edits that cover `cell`, with their indices. A source word may be in a REP and an INS.
    fn find_edits_on_cell(&self, cell: &TextCell) -> impl Iterator<Item = (usize, &ProjectedEdit)> {
        self.view_model
            .projected_edits
            .edits
            .iter()
            .enumerate()
            .filter(move |(index, edit)| match cell.kind {
                CellKind::Insertion(caret_edit_index) => caret_edit_index == *index,
                CellKind::Padding | CellKind::Preview => false,
                _ => self
                    .get_edit_spans(edit)
                    .iter()
                    .any(|span| span.contains(cell.span.start)),
            })
    }

    fn find_displayed_edit(&self, cell: &TextCell) -> Option<(usize, &ProjectedEdit)> {
        self.find_edits_on_cell(cell)
            .min_by_key(|(index, _)| Some(*index) != self.view_model.focused_edit)
    }

    fn get_cell_style(&self, options: RenderOptions, cell: &TextCell) -> Style {
        let covers = |spans: &[Span]| spans.iter().any(|span| span.contains(cell.span.start));
        let is_selected = match cell.kind {
            CellKind::Insertion(_) => self.pane.is_caret_selected(cell.span),
            _ => covers(&self.pane.selected),
        };
        let style = match self.find_displayed_edit(cell) {
            _ if matches!(cell.kind, CellKind::Padding | CellKind::Preview) => Style::new(),
            _ if is_selected => options.theme[StyleRole::Selection],
            Some((index, edit)) => {
                options.highlight_style(edit, Some(index) == self.view_model.focused_edit)
            }
            None if self.side == TextSide::Source
                && covers(&self.view_model.projected_edits.unaligned_source_spans) =>
            {
                options.theme[StyleRole::Rep].underlined()
            }
            None if covers(&self.pane.linked) => options.theme[StyleRole::Linked],
            None if covers(&self.pane.flagged) => options.theme[StyleRole::Finding],
            None => Style::new(),
        };
        options.base_style(cell).patch(style)
    }

    fn draw_text(&self, canvas: &mut Canvas, line: Rect, row: usize) {
        for cell in self.layout.row(row) {
            canvas.draw_cell(line, cell, self.get_cell_style(canvas.options, cell));
        }
    }

    fn draw_labels(&self, canvas: &mut Canvas, line: Rect, row: usize) {
        let mut cells: Vec<&TextCell> = self.layout.row(row).iter().collect();
        cells.sort_by_key(|cell| cell.column);
        for cell in &cells {
            if let Some((_, edit)) = self.find_displayed_edit(cell) {
                let underline_area = Rect {
                    height: 1,
                    ..skip_columns(line, cell.column)
                };
                let underline = canvas
                    .options
                    .glyphs
                    .underline(edit.confidence)
                    .repeat(cell.width.into());
                canvas.draw_symbol(underline_area, &underline, canvas.options.label_style(edit));
            }
        }
        // A label starts at the left end of its span, or after the previous label if they overlap.
        let (mut next_free_column, mut open_edit_indices) = (0, Vec::new());
        for cell in cells {
            let edits: Vec<_> = self.find_edits_on_cell(cell).collect();
            for (_, edit) in edits
                .iter()
                .filter(|(index, _)| !open_edit_indices.contains(index))
            {
                let width = saturate_to_u16(edit.label.len());
                let column = cell.column.max(next_free_column);
                let extended_line = Rect {
                    width: line.width + 1,
                    ..line
                };
                canvas.draw_symbol(
                    skip_columns(extended_line, column),
                    &edit.label,
                    canvas.options.label_style(edit),
                );
                next_free_column = column + width;
            }
            open_edit_indices = edits.into_iter().map(|(index, _)| index).collect();
        }
    }

    fn add_click_regions(&self, canvas: &mut Canvas, line: Rect, row: usize) {
        let create_click = if self.side == TextSide::Source {
            ClickTarget::Source
        } else {
            ClickTarget::Target
        };
        canvas.add_click_region(line, create_click(self.layout.offset_at(row, u16::MAX)));
        for cell in self.layout.row(row) {
            let area = Rect {
                width: cell.width,
                ..skip_columns(line, cell.column)
            };
            canvas.add_click_region(
                area,
                match cell.kind {
                    CellKind::Insertion(edit_index) => ClickTarget::Edit(edit_index),
                    CellKind::Preview => ClickTarget::Suggestion(0),
                    _ => create_click(cell.span.start),
                },
            );
        }
    }
}
