//! Allocates the screen's rows to the editor's panels, and draws them.

use postedit_editor::{Action, App, EditorView, TextSide};
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::canvas::{Canvas, StyledText, saturate_to_u16, skip_rows, take_columns, take_rows};
use super::glyphs::{DOWN, LEFT, RIGHT, UP};
use super::panels::diff::DiffPanel;
use super::panels::interlinear::{self, InterlinearView};
use super::panels::notes::MessagesPanel;
use super::panels::text_pane::TextPane;
use super::panels::view_model::SegmentViewModel;
use super::panels::{
    alignment_graph, dialog, edits, footer, header, resource_matches, segments, threshold,
};
use super::theme::StyleRole;

/// The minimum `(columns, rows)`. The layout is designed for 80x24 and up.
const MIN_SCREEN_SIZE: (u16, u16) = (50, 14);

/// On a narrower screen the source is above the target.
pub const MIN_SIDE_BY_SIDE_WIDTH: u16 = 100;

pub const MAX_MESSAGE_ROWS: u16 = 6;

/// Returns the area between header and footer. Below `MIN_SCREEN_SIZE`, draws a request to enlarge
/// the terminal and returns `None`.
pub fn prepare_body_area(canvas: &mut Canvas) -> Option<Rect> {
    let screen = canvas.buffer.area;
    if screen.width < MIN_SCREEN_SIZE.0 || screen.height < MIN_SCREEN_SIZE.1 {
        canvas.geometry.is_too_small = true;
        canvas.draw_paragraph(
            Rect {
                height: screen.height.saturating_sub(1).max(1),
                ..screen
            },
            &StyledText::new(
                "The terminal is too small. Make it 80x24 or more.",
                Style::new(),
            ),
            0,
        );
        return None;
    }
    Some(Rect {
        height: screen.height - 2,
        ..skip_rows(screen, 1)
    })
}

pub fn draw(canvas: &mut Canvas, app: &App) {
    let Some(body) = prepare_body_area(canvas) else {
        return;
    };
    let (screen, view_model) = (canvas.buffer.area, SegmentViewModel::from_editor(app));
    header::draw(canvas, screen, app);
    match app.view {
        EditorView::AlignmentGraph => draw_graph_view(canvas, body, app, &view_model),
        EditorView::EditList | EditorView::Diff => draw_main_view(canvas, body, app, &view_model),
    }
    draw_dividers(canvas);
    if let Some(open_dialog) = &app.dialog {
        dialog::draw(canvas, screen, app, open_dialog);
    }
    footer::draw(canvas, screen, app);
}

/// The number of unallocated rows. Earlier requests have priority.
pub struct RowBudget(pub u16);

impl RowBudget {
    pub fn grow(&mut self, height: &mut u16, requested_height: u16) {
        let extra = requested_height.saturating_sub(*height).min(self.0);
        *height += extra;
        self.0 -= extra;
    }

    /// Like `grow`, but allocates nothing unless `height` can reach `requested_height`.
    pub fn grow_if_fits(&mut self, height: &mut u16, requested_height: u16) {
        if requested_height <= *height + self.0 {
            self.grow(height, requested_height);
        }
    }
}

/// The source and target panes, side by side or stacked.
pub struct TextPanePair<'a> {
    panes: [TextPane<'a>; 2],
    pub is_stacked: bool,
    pub height: u16,
}

impl<'a> TextPanePair<'a> {
    pub fn new(
        canvas: &Canvas,
        area: Rect,
        view_model: &'a SegmentViewModel,
        is_stacked: bool,
    ) -> Self {
        let [left, right] = if is_stacked {
            [area; 2]
        } else {
            split_area(area, area.width / 2)
        };
        let create_pane = |area, side| TextPane::new(canvas.options, area, view_model, side);
        Self {
            panes: [
                create_pane(left, TextSide::Source),
                create_pane(right, TextSide::Target),
            ],
            is_stacked,
            height: 0,
        }
    }

    pub fn required_height(&self, get_height: fn(&TextPane<'a>) -> u16) -> u16 {
        let [source, target] = self.panes.each_ref().map(get_height);
        if self.is_stacked {
            source.saturating_add(target)
        } else {
            source.max(target)
        }
    }

    pub fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        let [source, target] = &self.panes;
        let areas = if self.is_stacked {
            let get_height = if area.height >= self.required_height(TextPane::expanded_height) {
                TextPane::expanded_height
            } else {
                TextPane::compact_height
            };
            // Each pane gets half, unless one needs more and the other needs less.
            let (half, spare_height) = (
                area.height / 2,
                area.height.saturating_sub(get_height(target)),
            );
            let source_height =
                get_height(source).clamp(half.min(spare_height), half.max(spare_height));
            [take_rows(&mut area, source_height), area]
        } else {
            split_with_divider(canvas, area, area.width / 2)
        };
        source.draw(canvas, areas[0]);
        target.draw(canvas, areas[1]);
    }
}

fn draw_main_view(canvas: &mut Canvas, mut area: Rect, app: &App, view_model: &SegmentViewModel) {
    let options = canvas.options;
    let mut panes = TextPanePair::new(
        canvas,
        area,
        view_model,
        area.width < MIN_SIDE_BY_SIDE_WIDTH,
    );
    let notes = MessagesPanel::new(options, area, &app.collect_messages());
    let diff = (app.view == EditorView::Diff).then(|| DiffPanel::new(options, area, app));
    let interlinear = (diff.is_none() && app.can_show_edits())
        .then(|| InterlinearView::new(options, area, view_model));
    let edits_width = if app.can_show_edits() {
        area.width - (area.width * 2 / 5).clamp(36, 56).min(area.width / 2)
    } else {
        area.width
    };
    let edits_area = Rect {
        width: edits_width,
        ..area
    };
    let full_edits_height = edits::compute_height(options, edits_area, app);
    let suggestions_height = edits::compute_suggestions_height(options, edits_area, app);
    let full_list_height = saturate_to_u16(app.segment_list.segments.len() + 1);
    let (compact_height, expanded_height) = (
        panes.required_height(TextPane::compact_height),
        panes.required_height(TextPane::expanded_height),
    );

    let [
        mut list_height,
        mut notes_height,
        mut matches_height,
        mut middle_height,
        mut bottom_height,
    ] = [0; 5];
    let mut budget = RowBudget(area.height);
    budget.grow(
        &mut bottom_height,
        if app.can_show_edits() {
            threshold::MIN_HEIGHT
        } else {
            (full_edits_height + suggestions_height).clamp(3, 6)
        },
    );
    budget.grow(&mut list_height, 2);
    budget.grow(&mut panes.height, compact_height.min(area.height / 3));
    budget.grow(&mut notes_height, notes.height.min(MAX_MESSAGE_ROWS));
    budget.grow(
        &mut middle_height,
        diff.as_ref()
            .map_or(0, |diff| diff.height.min(area.height / 3)),
    );
    budget.grow(&mut panes.height, compact_height);
    budget.grow_if_fits(
        &mut matches_height,
        resource_matches::compute_height(app).min(3),
    );
    budget.grow_if_fits(
        &mut middle_height,
        interlinear.as_ref().map_or(0, |_| interlinear::MIN_HEIGHT),
    );
    budget.grow(&mut list_height, full_list_height.min(4));
    budget.grow_if_fits(&mut panes.height, expanded_height);
    if matches_height > 0 {
        budget.grow(&mut matches_height, resource_matches::compute_height(app));
    }
    // The requests below depend only on the screen size, so panels do not move between segments.
    budget.grow(
        &mut bottom_height,
        if app.can_show_edits() {
            (area.height / 5).max(threshold::MIN_HEIGHT + 1)
        } else {
            0
        },
    );
    budget.grow(&mut list_height, full_list_height.min(area.height / 4));
    budget.grow(
        &mut panes.height,
        area.height / if panes.is_stacked { 3 } else { 4 },
    );
    if let Some(interlinear) = interlinear.as_ref().filter(|_| middle_height > 0) {
        let block_count = (middle_height + budget.0) / interlinear::MIN_HEIGHT;
        budget.grow(
            &mut middle_height,
            interlinear
                .height()
                .min(block_count * interlinear::MIN_HEIGHT),
        );
    }
    budget.grow(
        &mut bottom_height,
        full_edits_height.saturating_add(suggestions_height),
    );
    if middle_height == 0 || diff.is_some() {
        budget.grow(&mut list_height, full_list_height);
    }
    budget.grow(
        if middle_height > 0 {
            &mut middle_height
        } else {
            &mut panes.height
        },
        u16::MAX,
    );

    segments::draw(canvas, take_rows(&mut area, list_height), app);
    panes.draw(canvas, take_rows(&mut area, panes.height));
    notes.draw(
        canvas,
        take_rows(&mut area, notes_height),
        &app.keymap,
        Action::Details,
    );
    let middle_area = take_rows(&mut area, middle_height);
    diff.inspect(|diff| diff.draw(canvas, middle_area, app));
    interlinear.inspect(|interlinear| interlinear.draw(canvas, middle_area));
    resource_matches::draw(canvas, take_rows(&mut area, matches_height), app);
    if app.can_show_edits() {
        let [left, right] = split_with_divider(canvas, area, edits_width);
        threshold::draw(canvas, right, app);
        area = left;
    }
    edits::draw(canvas, area, app, view_model);
}

fn draw_graph_view(canvas: &mut Canvas, mut area: Rect, app: &App, view_model: &SegmentViewModel) {
    let notes = MessagesPanel::new(canvas.options, area, &app.collect_messages());
    let height = area.height - notes.height.min(MAX_MESSAGE_ROWS);
    let top = take_rows(&mut area, height);
    notes.draw(canvas, area, &app.keymap, Action::Details);
    let [left, mut right] = split_with_divider(canvas, top, top.width * 11 / 20);
    alignment_graph::draw(canvas, left, view_model);

    let mut panes = TextPanePair::new(canvas, right, view_model, true);
    let (compact_height, expanded_height) = (
        panes.required_height(TextPane::compact_height),
        panes.required_height(TextPane::expanded_height),
    );
    let full_edits_height = edits::compute_height(canvas.options, right, app)
        + edits::compute_suggestions_height(canvas.options, right, app);
    let (mut edits_height, mut plot_height, mut budget) = (0, 0, RowBudget(right.height));
    budget.grow(&mut edits_height, 2);
    budget.grow(&mut panes.height, compact_height);
    budget.grow(&mut edits_height, full_edits_height.min(5));
    budget.grow_if_fits(&mut panes.height, expanded_height);
    budget.grow_if_fits(&mut plot_height, threshold::MIN_HEIGHT + 1);
    budget.grow(&mut edits_height, u16::MAX);
    panes.draw(canvas, take_rows(&mut right, panes.height));
    edits::draw(canvas, take_rows(&mut right, edits_height), app, view_model);
    threshold::draw(canvas, right, app);
}

/// The areas left and right of the column at `offset`, which belongs to neither.
fn split_area(mut area: Rect, offset: u16) -> [Rect; 2] {
    let left = take_columns(&mut area, offset);
    take_columns(&mut area, 1);
    [left, area]
}

/// Splits `area` at `offset`, and registers the divider for [`draw_dividers`].
pub fn split_with_divider(canvas: &mut Canvas, area: Rect, offset: u16) -> [Rect; 2] {
    canvas.geometry.dividers.push(Rect {
        x: area.x + offset,
        width: 1,
        ..area
    });
    split_area(area, offset)
}

/// Draws the vertical dividers. Call it after the panels, so that it can join their borders.
pub fn draw_dividers(canvas: &mut Canvas) {
    let (glyphs, style) = (canvas.options.glyphs, canvas.style(StyleRole::Border));
    let dividers = std::mem::take(&mut canvas.geometry.dividers);
    let is_divider = |x, y| {
        dividers
            .iter()
            .any(|divider| divider.contains((x, y).into()))
    };
    for divider in &dividers {
        for (x, y) in (divider.top()..=divider.bottom()).map(|y| (divider.x, y)) {
            let is_border = |x| canvas.buffer[(x, y)].symbol() == glyphs.horizontal;
            let connections = [
                (is_divider(x, y - 1), UP),
                (is_divider(x, y), DOWN),
                (is_border(x - 1), LEFT),
                (is_border(x + 1), RIGHT),
            ];
            if is_divider(x, y) || is_border(x) {
                let directions = connections
                    .iter()
                    .filter(|(is_connected, _)| *is_connected)
                    .map(|(_, direction)| direction)
                    .sum();
                canvas.draw_symbol(
                    Rect::new(x, y, 1, 1),
                    glyphs.box_line(directions, false),
                    style,
                );
            }
        }
    }
}
