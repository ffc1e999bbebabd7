//! Allocates the screen's rows to the annotator's panels, and draws them.

use postedit_editor::annotate::{AnnotatorState, AnnotatorView, Command};
use ratatui::layout::Rect;

use super::{dialog, dispute, inspector, lists, matrix, status_bars, view_model};
use crate::canvas::{Canvas, saturate_to_u16, take_rows};
use crate::layout::{
    MAX_MESSAGE_ROWS, MIN_SIDE_BY_SIDE_WIDTH, RowBudget, TextPanePair, draw_dividers,
    prepare_body_area, split_with_divider,
};
use crate::panels::alignment_graph;
use crate::panels::interlinear::{self, InterlinearView};
use crate::panels::notes::MessagesPanel;
use crate::panels::text_pane::TextPane;
use crate::panels::view_model::SegmentViewModel;

pub fn draw(canvas: &mut Canvas, state: &AnnotatorState) {
    let Some(body) = prepare_body_area(canvas) else {
        return;
    };
    let (screen, view_model) = (canvas.buffer.area, view_model::create_view_model(state));
    let notes = MessagesPanel::new(canvas.options, body, &state.collect_messages());
    status_bars::draw_header(canvas, screen, state);
    match state.view {
        AnnotatorView::EditList => draw_main_view(canvas, body, state, &view_model, &notes),
        AnnotatorView::AlignmentGraph => draw_graph_view(canvas, body, state, &view_model, &notes),
        AnnotatorView::Matrix => draw_matrix_view(canvas, body, state, &view_model, &notes),
    }
    draw_dividers(canvas);
    if let Some(open_dialog) = &state.dialog {
        dialog::draw(canvas, screen, state, open_dialog);
    }
    status_bars::draw_footer(canvas, screen, state);
}

fn draw_main_view(
    canvas: &mut Canvas,
    mut area: Rect,
    state: &AnnotatorState,
    view_model: &SegmentViewModel,
    notes: &MessagesPanel,
) {
    let mut panes = TextPanePair::new(
        canvas,
        area,
        view_model,
        area.width < MIN_SIDE_BY_SIDE_WIDTH,
    );
    let interlinear = InterlinearView::new(canvas.options, area, view_model);
    let full_list_height = saturate_to_u16(state.segment_indices.len() + 1);
    let (compact_height, expanded_height) = (
        panes.required_height(TextPane::compact_height),
        panes.required_height(TextPane::expanded_height),
    );

    let [
        mut list_height,
        mut notes_height,
        mut middle_height,
        mut bottom_height,
    ] = [0; 4];
    let mut budget = RowBudget(area.height);
    budget.grow(&mut bottom_height, compute_side_panel_height(state));
    budget.grow(&mut list_height, 2);
    budget.grow(&mut panes.height, compact_height.min(area.height / 3));
    budget.grow(&mut notes_height, notes.height.min(MAX_MESSAGE_ROWS));
    budget.grow(&mut panes.height, compact_height);
    budget.grow_if_fits(&mut middle_height, interlinear::MIN_HEIGHT);
    // Label rows have high priority, so that tagging a word does not move it under the mouse.
    budget.grow_if_fits(&mut panes.height, expanded_height);
    budget.grow(&mut list_height, full_list_height.min(4));
    budget.grow(&mut bottom_height, area.height / 5);
    if middle_height > 0 {
        let block_count = (middle_height + budget.0) / interlinear::MIN_HEIGHT;
        budget.grow(
            &mut middle_height,
            interlinear
                .height()
                .min(block_count * interlinear::MIN_HEIGHT),
        );
    }
    budget.grow(&mut list_height, full_list_height.min(area.height / 4));
    budget.grow(
        &mut panes.height,
        area.height / if panes.is_stacked { 3 } else { 4 },
    );
    budget.grow(&mut bottom_height, lists::compute_edits_height(state));
    budget.grow(
        if middle_height > 0 {
            &mut middle_height
        } else {
            &mut panes.height
        },
        u16::MAX,
    );

    lists::draw_segments(canvas, take_rows(&mut area, list_height), state);
    panes.draw(canvas, take_rows(&mut area, panes.height));
    notes.draw(
        canvas,
        take_rows(&mut area, notes_height),
        &state.keymap,
        Command::Details,
    );
    interlinear.draw(canvas, take_rows(&mut area, middle_height));
    draw_bottom_panels(canvas, area, state, view_model);
}

fn draw_graph_view(
    canvas: &mut Canvas,
    mut area: Rect,
    state: &AnnotatorState,
    view_model: &SegmentViewModel,
    notes: &MessagesPanel,
) {
    let height = area.height - notes.height.min(MAX_MESSAGE_ROWS);
    let top = take_rows(&mut area, height);
    notes.draw(canvas, area, &state.keymap, Command::Details);
    let [left, mut right] = split_with_divider(canvas, top, top.width / 2);
    alignment_graph::draw(canvas, left, view_model);

    let mut panes = TextPanePair::new(canvas, right, view_model, true);
    let (compact_height, expanded_height) = (
        panes.required_height(TextPane::compact_height),
        panes.required_height(TextPane::expanded_height),
    );
    let (mut edits_height, mut side_panel_height, mut budget) = (0, 0, RowBudget(right.height));
    budget.grow(&mut side_panel_height, compute_side_panel_height(state));
    budget.grow(&mut edits_height, 2);
    budget.grow(&mut panes.height, compact_height);
    budget.grow_if_fits(&mut panes.height, expanded_height);
    budget.grow(&mut edits_height, u16::MAX);
    panes.draw(canvas, take_rows(&mut right, panes.height));
    lists::draw_edits(
        canvas,
        take_rows(&mut right, edits_height),
        state,
        view_model,
    );
    draw_side_panel(canvas, right, state);
}

fn draw_matrix_view(
    canvas: &mut Canvas,
    mut area: Rect,
    state: &AnnotatorState,
    view_model: &SegmentViewModel,
    notes: &MessagesPanel,
) {
    let mut panes = TextPanePair::new(
        canvas,
        area,
        view_model,
        area.width < MIN_SIDE_BY_SIDE_WIDTH,
    );
    let expanded_height = panes.required_height(TextPane::expanded_height);
    let (mut matrix_height, mut notes_height, mut bottom_height, mut budget) =
        (0, 0, 0, RowBudget(area.height));
    budget.grow(&mut bottom_height, compute_side_panel_height(state));
    budget.grow(&mut matrix_height, area.height / 2);
    budget.grow_if_fits(&mut notes_height, notes.height.min(MAX_MESSAGE_ROWS));
    budget.grow(&mut matrix_height, matrix::compute_height(state));
    budget.grow_if_fits(&mut panes.height, expanded_height);
    budget.grow(&mut bottom_height, lists::compute_edits_height(state));
    budget.grow(&mut matrix_height, u16::MAX);
    matrix::draw(
        canvas,
        take_rows(&mut area, matrix_height),
        state,
        view_model,
    );
    if panes.height > 0 {
        panes.draw(canvas, take_rows(&mut area, panes.height));
    }
    notes.draw(
        canvas,
        take_rows(&mut area, notes_height),
        &state.keymap,
        Command::Details,
    );
    draw_bottom_panels(canvas, area, state, view_model);
}

fn draw_bottom_panels(
    canvas: &mut Canvas,
    area: Rect,
    state: &AnnotatorState,
    view_model: &SegmentViewModel,
) {
    let side_panel_width = match state.current_dispute() {
        Some(_) => area.width * 3 / 5,
        None => (area.width * 2 / 5).clamp(40, 56).min(area.width / 2),
    };
    let [left, right] = split_with_divider(canvas, area, area.width - side_panel_width);
    lists::draw_edits(canvas, left, state, view_model);
    draw_side_panel(canvas, right, state);
}

fn compute_side_panel_height(state: &AnnotatorState) -> u16 {
    inspector::HEIGHT.max(dispute::compute_height(state))
}

fn draw_side_panel(canvas: &mut Canvas, area: Rect, state: &AnnotatorState) {
    match state.current_dispute() {
        Some(current) => dispute::draw(canvas, area, state, current),
        None => inspector::draw(canvas, area, state),
    }
}
