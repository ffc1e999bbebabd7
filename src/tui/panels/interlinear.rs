//! The interlinear view ("Links" on screen): source words above the target words they are aligned
//! with. It follows target order, so no links cross.

use std::ops::Range;

use postedit_editor::ClickTarget;
use postedit_qe::Operation;
use postedit_text::Span;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::format_target_phrase;
use super::view_model::SegmentViewModel;
use crate::canvas::{
    Canvas, RenderOptions, StyledText, compute_scroll_offset, inset, saturate_to_u16, skip_columns,
    skip_rows, take_rows,
};
use crate::theme::StyleRole;

const SPACING: u16 = 2;
const BLOCK_HEIGHT: u16 = 3;

/// The title row and one block (source, connector and target rows).
pub const MIN_HEIGHT: u16 = 1 + BLOCK_HEIGHT;

/// Adjacent target words that have the same source words and the same edit.
struct AlignedColumn {
    words: Range<usize>,
    source: StyledText,
    target: StyledText,
    width: u16,
}

pub struct InterlinearView<'a> {
    view_model: &'a SegmentViewModel<'a>,
    blocks: Vec<Vec<AlignedColumn>>,
}

impl<'a> InterlinearView<'a> {
    pub fn new(options: RenderOptions, area: Rect, view_model: &'a SegmentViewModel) -> Self {
        let (projected_edits, max_width) = (view_model.projected_edits, inset(area, 2).width);
        let mut view = Self {
            view_model,
            blocks: Vec::new(),
        };
        let indices: Vec<usize> = (0..projected_edits.target.len()).collect();
        let share_column = |&a: &usize, &b: &usize| {
            let is_groupable = !projected_edits.links[a].is_empty()
                || projected_edits.target[a].edit_index.is_some();
            is_groupable
                && projected_edits.links[a] == projected_edits.links[b]
                && projected_edits.target[a].edit_index == projected_edits.target[b].edit_index
        };
        let mut used_width = 0;
        for words in indices.chunk_by(share_column) {
            let column = view.create_column(options, words[0]..words[0] + words.len(), max_width);
            if view.blocks.is_empty() || used_width + column.width > max_width {
                view.blocks.push(Vec::new());
                used_width = 0;
            }
            used_width += column.width + SPACING;
            view.blocks
                .last_mut()
                .expect("the first iteration pushes a block")
                .push(column);
        }
        view
    }

    fn create_column(
        &self,
        options: RenderOptions,
        words: Range<usize>,
        max_width: u16,
    ) -> AlignedColumn {
        let (view_model, projected_edits) = (self.view_model, self.view_model.projected_edits);
        let (first, last) = (
            projected_edits.target[words.start],
            projected_edits.target[words.end - 1],
        );
        let (edit, highlight) = (
            view_model.get_edit(first.edit_index),
            view_model.get_word_style(options, first.edit_index),
        );
        let target = format_target_phrase(
            options,
            view_model,
            first.span.cover(last.span),
            first.edit_index,
            highlight,
        );
        let style = match edit {
            None if self.contains_cursor(&words) => options.theme[StyleRole::Linked],
            None => options.theme[StyleRole::Muted],
            Some(_) => highlight,
        };
        let runs = projected_edits.links[words.start]
            .chunk_by(|a, b| a + 1 == *b)
            .map(|run| {
                let span = Span::cover(
                    projected_edits.source[run[0]].span,
                    projected_edits.source[run[run.len() - 1]].span,
                );
                view_model.source.format_excerpt(options, span, style)
            });
        let source = StyledText::join(runs, &format!(" {} ", options.glyphs.ellipsis), style);
        let label_width = edit.map_or(0, |edit| saturate_to_u16(edit.label.len()) + 1);
        let width = options
            .measure_width(&source.text)
            .max(options.measure_width(&target.text))
            .max(label_width)
            .min(max_width);
        AlignedColumn {
            words,
            source,
            target,
            width,
        }
    }

    fn contains_cursor(&self, words: &Range<usize>) -> bool {
        self.view_model
            .projected_edits
            .word_index_at(self.view_model.target.cursor)
            .is_some_and(|word| words.contains(&word))
    }

    /// The height of all blocks, with a blank row between them.
    pub fn height(&self) -> u16 {
        saturate_to_u16(self.blocks.len().max(1)).saturating_mul(BLOCK_HEIGHT + 1)
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let projected_edits = self.view_model.projected_edits;
        let starts_before_cursor = |block: &Vec<AlignedColumn>| {
            projected_edits.target[block[0].words.start].span.start <= self.view_model.target.cursor
        };
        let current = self
            .blocks
            .partition_point(starts_before_cursor)
            .saturating_sub(1);
        let visible_count = usize::from(area.height / (BLOCK_HEIGHT + 1));
        let detail = match self.blocks.len() {
            total if total > visible_count => format!("part {} of {total}", current + 1),
            _ => String::new(),
        };
        let mut area = canvas.draw_panel(
            area,
            "Links",
            StyledText::new(detail, canvas.style(StyleRole::Muted)),
        );
        let has_spare_row = area.height >= self.height();
        take_rows(&mut area, has_spare_row.into());
        for block in self
            .blocks
            .iter()
            .skip(compute_scroll_offset(
                current,
                self.blocks.len(),
                visible_count,
            ))
            .take(visible_count)
        {
            let mut rest = take_rows(&mut area, BLOCK_HEIGHT + 1);
            for column in block {
                self.draw_column(
                    canvas,
                    Rect {
                        width: column.width,
                        height: BLOCK_HEIGHT,
                        ..rest
                    },
                    column,
                );
                rest = skip_columns(rest, column.width + SPACING);
            }
        }
    }

    fn draw_column(&self, canvas: &mut Canvas, area: Rect, column: &AlignedColumn) {
        let (options, projected_edits) = (canvas.options, self.view_model.projected_edits);
        let word = projected_edits.target[column.words.start];
        let is_linked = !column.source.text.is_empty();
        let (connector, style) = match word.edit_index.map(|index| &projected_edits.edits[index]) {
            Some(edit) => {
                let line = match is_linked {
                    true if word.edit_index == self.view_model.focused_edit => {
                        options.glyphs.heavy_vertical
                    }
                    true => options.glyphs.vertical,
                    false if edit.edit.op == Operation::Bad => "",
                    false => options.glyphs.unlinked,
                };
                (format!("{line}{}", edit.label), options.label_style(edit))
            }
            None if !is_linked => (String::new(), Style::new()),
            None if self.contains_cursor(&column.words) => (
                options.glyphs.heavy_vertical.into(),
                options.theme[StyleRole::Accent],
            ),
            None => (
                options.glyphs.vertical.into(),
                options.theme[StyleRole::Border],
            ),
        };
        canvas.draw_line(area, &column.source);
        canvas.draw_symbol(skip_rows(area, 1), &connector, style);
        canvas.draw_line(skip_rows(area, 2), &column.target);
        canvas.add_click_region(
            area,
            word.edit_index
                .map_or(ClickTarget::Target(word.span.start), ClickTarget::Edit),
        );
    }
}
