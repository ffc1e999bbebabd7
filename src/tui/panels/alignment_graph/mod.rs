//! The bipartite alignment graph ("Ladder" on screen): source and target phrases in two columns,
//! each in text order, connected by edges.

mod graph_layout;

use graph_layout::{Edge, GraphLayout, Phrase};
use postedit_editor::{ClickTarget, ProjectedWord};
use postedit_text::Span;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::format_target_phrase;
use super::view_model::SegmentViewModel;
use crate::canvas::{
    Canvas, RenderOptions, StyledText, compute_scroll_offset, saturate_to_u16, skip_columns,
    skip_rows, take_columns,
};
use crate::glyphs::{DOWN, LEFT, RIGHT, UP};
use crate::theme::StyleRole;

/// If more vertical tracks are needed, only the edges of edits and of the cursor's word are routed.
const MAX_TRACK_COUNT: usize = 6;

/// Columns for a label such as ` R12 0.97`.
const LABEL_WIDTH: u16 = 9;

struct AlignmentGraph<'a> {
    view_model: &'a SegmentViewModel<'a>,
    layout: GraphLayout,
    /// The index of the last target phrase that starts at or before the cursor.
    current_phrase: usize,
    /// The first visible row of `layout`.
    first_row: usize,
}

pub fn draw(canvas: &mut Canvas, area: Rect, view_model: &SegmentViewModel) {
    let layout = GraphLayout::new(view_model.projected_edits);
    let starts_before_cursor = |phrase: &Phrase| {
        view_model.projected_edits.target[phrase.words.start]
            .span
            .start
            <= view_model.target.cursor
    };
    let current_phrase = layout
        .target
        .partition_point(starts_before_cursor)
        .saturating_sub(1);
    let visible_row_count = usize::from(area.height.saturating_sub(1));
    // Only the annotator selects source words, and the selected word must then stay visible.
    let has_cursor = |phrase: &&Phrase| {
        let span = AlignmentGraph::get_phrase_span(&view_model.projected_edits.source, phrase);
        view_model.target.selected.is_empty()
            && !view_model.source.selected.is_empty()
            && span.contains(view_model.source.cursor)
    };
    let anchor_phrase = layout
        .source
        .iter()
        .find(has_cursor)
        .or(layout.target.get(current_phrase));
    let first_row = compute_scroll_offset(
        anchor_phrase.map_or(0, |phrase| phrase.row),
        layout.height,
        visible_row_count,
    );
    let graph = AlignmentGraph {
        view_model,
        layout,
        current_phrase,
        first_row,
    };

    let edges = || graph.layout.edges.iter().copied();
    let mut tracks = graph.layout.assign_tracks(edges());
    let has_too_many_tracks = tracks.iter().any(|(_, track)| *track >= MAX_TRACK_COUNT);
    if has_too_many_tracks {
        tracks = graph
            .layout
            .assign_tracks(edges().filter(|&edge| graph.get_edge_priority(edge) > 0));
    }
    let detail = [
        Some(format!("segment {}", view_model.segment_number)),
        (graph.layout.height > visible_row_count)
            .then(|| format!("{visible_row_count} of {} rows", graph.layout.height)),
        has_too_many_tracks.then(|| "some wires hidden".to_owned()),
    ];
    let detail: Vec<String> = detail.into_iter().flatten().collect();
    let detail = StyledText::new(
        detail.join(canvas.options.glyphs.separator),
        canvas.style(StyleRole::Muted),
    );
    let mut area = canvas.draw_panel(area, "Ladder", detail);

    let edges_width = (area.width / 4).max(8);
    let source_width = area.width.saturating_sub(edges_width + LABEL_WIDTH / 2) / 2;
    graph.draw_source(canvas, take_columns(&mut area, source_width));
    let edges_area = take_columns(&mut area, edges_width + 2);
    graph.draw_edges(canvas, crate::canvas::inset(edges_area, 1), &tracks);
    graph.draw_target(canvas, area);
}

impl AlignmentGraph<'_> {
    fn get_row_area(&self, area: Rect, row: usize) -> Option<Rect> {
        skip_rows(area, saturate_to_u16(row.checked_sub(self.first_row)?))
            .rows()
            .next()
    }

    fn get_phrase_span(words: &[ProjectedWord], phrase: &Phrase) -> Span {
        words[phrase.words.start]
            .span
            .cover(words[phrase.words.end - 1].span)
    }

    fn draw_source(&self, canvas: &mut Canvas, area: Rect) {
        for (index, phrase) in self.layout.source.iter().enumerate() {
            let Some(line) = self.get_row_area(area, phrase.row) else {
                continue;
            };
            let span = Self::get_phrase_span(&self.view_model.projected_edits.source, phrase);
            let is_current = self.layout.edges.contains(&Edge {
                source: index,
                target: self.current_phrase,
            });
            let style = self.get_phrase_style(canvas.options, phrase, is_current);
            canvas.draw_line_right_aligned(
                line,
                &self
                    .view_model
                    .source
                    .format_excerpt(canvas.options, span, style),
            );
            canvas.add_click_region(line, ClickTarget::Source(span.start));
        }
    }

    fn draw_target(&self, canvas: &mut Canvas, area: Rect) {
        for (index, phrase) in self.layout.target.iter().enumerate() {
            let Some(mut line) = self.get_row_area(area, phrase.row) else {
                continue;
            };
            let span = Self::get_phrase_span(&self.view_model.projected_edits.target, phrase);
            canvas.add_click_region(
                line,
                phrase
                    .edit_index
                    .map_or(ClickTarget::Target(span.start), ClickTarget::Edit),
            );
            if let Some(edit) = self.view_model.get_edit(phrase.edit_index) {
                let mut label =
                    StyledText::new(format!(" {}", edit.label), canvas.options.label_style(edit));
                if self.view_model.is_editable && line.width >= 2 * LABEL_WIDTH {
                    label = label.append(
                        format!(" {:.2}", edit.edit.p),
                        canvas.style(StyleRole::Muted),
                    );
                }
                line = canvas.draw_line_right_aligned(line, &label);
            }
            let style = self.get_phrase_style(canvas.options, phrase, index == self.current_phrase);
            canvas.draw_line(
                line,
                &format_target_phrase(
                    canvas.options,
                    self.view_model,
                    span,
                    phrase.edit_index,
                    style,
                ),
            );
        }
    }

    fn get_phrase_style(&self, options: RenderOptions, phrase: &Phrase, is_current: bool) -> Style {
        match phrase.edit_index {
            None if is_current => options.theme[StyleRole::Linked],
            edit_index => self.view_model.get_word_style(options, edit_index),
        }
    }

    /// 2 for edges of the cursor's phrase or the focused edit, 1 for other edits, and 0 otherwise.
    fn get_edge_priority(&self, edge: Edge) -> u8 {
        match self.layout.target[edge.target].edit_index {
            edit_index
                if edge.target == self.current_phrase
                    || (edit_index.is_some() && edit_index == self.view_model.focused_edit) =>
            {
                2
            }
            edit_index => edit_index.is_some().into(),
        }
    }

    fn draw_edges(&self, canvas: &mut Canvas, area: Rect, tracks: &[(Edge, usize)]) {
        let options = canvas.options;
        let track_count = tracks.iter().map(|(_, track)| track + 1).max().unwrap_or(0);
        let get_track_column =
            |track: usize| (track + 1) * usize::from(area.width) / (track_count + 1);
        let is_horizontal = |edge: &&Edge| {
            self.layout.get_row_bounds(**edge).0 == self.layout.get_row_bounds(**edge).1
        };
        let horizontal_edges = self
            .layout
            .edges
            .iter()
            .filter(is_horizontal)
            .map(|&edge| (edge, 0));
        let mut edges: Vec<(Edge, usize)> = horizontal_edges
            .chain(
                tracks
                    .iter()
                    .map(|&(edge, track)| (edge, get_track_column(track))),
            )
            .collect();
        edges.sort_by_key(|&(edge, _)| self.get_edge_priority(edge));

        let (width, last_row) = (
            usize::from(area.width),
            self.first_row + usize::from(area.height),
        );
        let mut grid = vec![vec![(0, None); width]; area.height.into()];
        // Edges cross without a junction: vertical lines are drawn last, over horizontal ones.
        for is_vertical_pass in [false, true] {
            for &(edge, track) in &edges {
                let (source_row, target_row) = (
                    self.layout.source[edge.source].row,
                    self.layout.target[edge.target].row,
                );
                let (top, bottom) = self.layout.get_row_bounds(edge);
                for row in top.max(self.first_row)..(bottom + 1).min(last_row) {
                    let cells = &mut grid[row - self.first_row];
                    if is_vertical_pass && top < row && row < bottom {
                        cells[track] = (UP | DOWN, Some(edge));
                    } else if !is_vertical_pass && (row == source_row || row == target_row) {
                        let corner_directions = if top == bottom {
                            LEFT | RIGHT
                        } else if row == top {
                            DOWN
                        } else {
                            UP
                        };
                        let (columns, outward_direction) = if row == target_row {
                            (track..width, RIGHT)
                        } else {
                            (0..track + 1, LEFT)
                        };
                        for column in columns {
                            let directions = if column == track {
                                corner_directions | outward_direction
                            } else {
                                LEFT | RIGHT
                            };
                            cells[column] = (cells[column].0 | directions, Some(edge));
                        }
                    }
                }
            }
        }
        for (cells, line) in grid.into_iter().zip(area.rows()) {
            for (column, (directions, edge)) in (0..).zip(cells) {
                let Some(edge) = edge else { continue };
                let is_heavy = self.get_edge_priority(edge) == 2;
                let style = match self.layout.target[edge.target].edit_index {
                    Some(edit_index) => {
                        options.label_style(&self.view_model.projected_edits.edits[edit_index])
                    }
                    None => {
                        options.theme[if is_heavy {
                            StyleRole::Accent
                        } else {
                            StyleRole::Border
                        }]
                    }
                };
                canvas.draw_symbol(
                    skip_columns(line, column),
                    options.glyphs.box_line(directions, is_heavy),
                    style,
                );
            }
        }
    }
}
