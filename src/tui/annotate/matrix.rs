//! The link matrix: a row for each source word, and a column for each target word and gap.

use postedit_annotation::{AlignmentEdge, TokenPosition};
use postedit_editor::annotate::AnnotatorState;
use postedit_editor::{ClickTarget, ConfidenceLevel};
use postedit_text::SourceWord;
use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_segmentation::UnicodeSegmentation;

use crate::canvas::{
    Canvas, RenderOptions, StyledText, compute_scroll_offset, saturate_to_u16, skip_columns,
    skip_rows, take_columns, take_rows,
};
use crate::panels::view_model::SegmentViewModel;
use crate::theme::StyleRole;

/// Columns per target word: 1 for the preceding gap, and 2 so that a wide character fits.
const COLUMNS_PER_WORD: u16 = 3;
const MAX_ROW_LABEL_WIDTH: u16 = 18;
/// Target words are drawn vertically, truncated to this many graphemes.
const MAX_COLUMN_LABEL_LENGTH: usize = 8;

fn compute_heading_height(state: &AnnotatorState) -> u16 {
    let lengths = state
        .segment_view
        .pair
        .target
        .words()
        .map(|word| word.graphemes(true).count());
    saturate_to_u16(lengths.max().unwrap_or(0).clamp(1, MAX_COLUMN_LABEL_LENGTH))
}

/// Rows for the title, the column headings, the target tags and each source word.
pub fn compute_height(state: &AnnotatorState) -> u16 {
    saturate_to_u16(state.segment_view.pair.source.len())
        .saturating_add(2 + compute_heading_height(state))
}

struct LinkMatrix<'a> {
    state: &'a AnnotatorState,
    selection: Vec<TokenPosition>,
    /// The visible target words and gaps, each with its column offset.
    columns: Vec<(TokenPosition, u16)>,
}

pub fn draw(
    canvas: &mut Canvas,
    area: Rect,
    state: &AnnotatorState,
    view_model: &SegmentViewModel,
) {
    let (options, pair) = (canvas.options, &state.segment_view.pair);
    let max_word_width = pair
        .source
        .words()
        .map(|word| options.measure_width(word))
        .max();
    let row_label_width = max_word_width
        .unwrap_or(0)
        .min(MAX_ROW_LABEL_WIDTH)
        .min(area.width / 4)
        + 3;
    let spare_row_count =
        (area.height.saturating_sub(2)).saturating_sub(saturate_to_u16(pair.source.len()));
    let heading_rows = compute_heading_height(state).min(spare_row_count.max(area.height / 3));
    let visible_column_count =
        usize::from(area.width.saturating_sub(row_label_width + 5) / COLUMNS_PER_WORD);
    let visible_row_count = usize::from(area.height.saturating_sub(heading_rows + 2));
    let first_target_index = compute_scroll_offset(
        state.cursor.target_slot / 2,
        pair.target.len(),
        visible_column_count,
    );
    let first_source_index = compute_scroll_offset(
        state.cursor.source_index,
        pair.source.len(),
        visible_row_count,
    );
    let slots = 2 * first_target_index
        ..=2 * pair
            .target
            .len()
            .min(first_target_index + visible_column_count);
    let locate_column = |slot: usize| {
        (
            TokenPosition::from_interleaved_index(slot),
            saturate_to_u16(slot / 2 - first_target_index) * COLUMNS_PER_WORD
                + saturate_to_u16(slot % 2),
        )
    };
    let matrix = LinkMatrix {
        state,
        selection: state.selection(),
        columns: slots.map(locate_column).collect(),
    };

    let format_visible_count = |visible_count: usize, total: usize, noun| {
        (visible_count < total).then(|| format!("{visible_count} of {total} {noun}"))
    };
    let detail = [
        Some(format!("segment {}", view_model.segment_number)),
        format_visible_count(visible_row_count, pair.source.len(), "rows"),
        format_visible_count(visible_column_count, pair.target.len(), "columns"),
    ];
    let detail: Vec<String> = detail.into_iter().flatten().collect();
    let detail = detail.join(options.glyphs.separator);
    let mut area = canvas.draw_panel(
        area,
        "Matrix",
        StyledText::new(detail, options.theme[StyleRole::Muted]),
    );
    matrix.draw_heading(
        canvas,
        skip_columns(take_rows(&mut area, heading_rows + 1), row_label_width),
    );
    for (word, mut row) in (first_source_index..pair.source.len()).zip(area.rows()) {
        let position = TokenPosition::Source(SourceWord(word));
        if word == state.cursor.source_index {
            canvas.fill(row, " ", options.theme[StyleRole::CurrentRow]);
        }
        let mut label_area = take_columns(&mut row, row_label_width);
        canvas.add_click_region(label_area, ClickTarget::Token(position));
        canvas.draw_line_right_aligned(
            take_columns(&mut label_area, row_label_width - 3),
            &StyledText::new(
                pair.source.word(word),
                matrix.get_label_style(options, position),
            ),
        );
        canvas.draw_line(
            skip_columns(label_area, 1),
            &matrix.format_tag_initial(options, position),
        );
        matrix.draw_cells(canvas, row, position);
    }
}

impl LinkMatrix<'_> {
    fn get_cell_area(area: Rect, (position, offset): (TokenPosition, u16)) -> Rect {
        take_columns(
            &mut skip_columns(area, offset),
            if position.is_gap() { 1 } else { 2 },
        )
    }

    fn is_on_cursor_axis(&self, position: TokenPosition) -> bool {
        let cursor = &self.state.cursor;
        position.interleaved_index() == Some(cursor.target_slot)
            || position.source_word() == Some(SourceWord(cursor.source_index))
    }

    fn get_label_style(&self, options: RenderOptions, position: TokenPosition) -> Style {
        match self.state.segment_view.labels.tag(position) {
            _ if self.selection.contains(&position) => options.theme[StyleRole::Selection],
            Some(op) => options.theme.label_style(op, ConfidenceLevel::High),
            None if self.is_on_cursor_axis(position) => options.theme[StyleRole::Accent],
            None => Style::new(),
        }
    }

    fn format_tag_initial(&self, options: RenderOptions, position: TokenPosition) -> StyledText {
        let format_initial = |op| {
            StyledText::new(
                format!("{op:.1}"),
                options.theme.label_style(op, ConfidenceLevel::High),
            )
        };
        self.state
            .segment_view
            .labels
            .tag(position)
            .map(format_initial)
            .unwrap_or_default()
    }

    fn draw_heading(&self, canvas: &mut Canvas, area: Rect) {
        let (options, visible_count) = (canvas.options, usize::from(area.height.saturating_sub(1)));
        for &(position, offset) in &self.columns {
            let column = Self::get_cell_area(area, (position, offset));
            canvas.add_click_region(column, ClickTarget::Token(position));
            let mut graphemes: Vec<&str> = match position {
                TokenPosition::Target(word) => self
                    .state
                    .segment_view
                    .pair
                    .target
                    .word(word.0)
                    .graphemes(true)
                    .collect(),
                _ if self.is_on_cursor_axis(position)
                    || self.state.segment_view.labels.tag(position).is_some() =>
                {
                    vec!["^"]
                }
                _ => Vec::new(),
            };
            if graphemes.len() > visible_count {
                graphemes.splice(visible_count.saturating_sub(1).., [options.glyphs.ellipsis]);
            }
            let mut lines = skip_rows(
                column,
                saturate_to_u16(visible_count.saturating_sub(graphemes.len())),
            );
            for grapheme in graphemes {
                canvas.draw_text(
                    take_rows(&mut lines, 1),
                    grapheme,
                    self.get_label_style(options, position),
                );
            }
            canvas.draw_line(lines, &self.format_tag_initial(options, position));
        }
    }

    fn draw_cells(&self, canvas: &mut Canvas, row: Rect, source: TokenPosition) {
        let (options, labels) = (canvas.options, &self.state.segment_view.labels);
        for &(target, offset) in &self.columns {
            let (cell, Some(edge)) = (
                Self::get_cell_area(row, (target, offset)),
                AlignmentEdge::between(source, target),
            ) else {
                continue;
            };
            let background = match (
                self.is_on_cursor_axis(source),
                self.is_on_cursor_axis(target),
            ) {
                (true, true) => options.theme[StyleRole::Selection],
                (false, false) => Style::new(),
                _ => options.theme[StyleRole::CurrentRow],
            };
            let (glyph, label_style) = match (
                labels.edge_provenance(edge),
                labels.tag(target).or(labels.tag(source)),
            ) {
                (None, _) if target.is_gap() => (" ", Style::new()),
                (None, _) => (options.glyphs.no_link, options.theme[StyleRole::Border]),
                (Some(_), Some(op)) => (
                    options.glyphs.filled_dot,
                    options.theme.label_style(op, ConfidenceLevel::High),
                ),
                (Some(_), None) => (options.glyphs.filled_dot, options.theme[StyleRole::Accent]),
            };
            canvas.fill(cell, " ", background);
            canvas.draw_symbol(cell, glyph, label_style.patch(background));
            canvas.add_click_region(cell, ClickTarget::AlignmentEdge(edge));
        }
    }
}
