//! The edit list: the focused segment's QA findings and edits, and the focused edit's suggestions.

use postedit_editor::{App, ClickTarget, ProjectedEdit};
use postedit_pipeline::ModelStatus;
use postedit_qe::{Operation, Severity};
use postedit_text::Span;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::findings::format_finding;
use super::view_model::SegmentViewModel;
use super::{draw_list_pointer, get_caret_symbol, suggestions, with_gutter};
use crate::canvas::{
    Canvas, RenderOptions, StyledText, compute_scroll_offset, inset, saturate_to_u16, skip_rows,
    take_columns,
};
use crate::theme::StyleRole;

const BAR_WIDTH: usize = 10;

/// The minimum row width, in columns, for probability bars and operation verbs.
const MIN_WIDE_ROW_WIDTH: u16 = 60;

/// Rows for the title, findings and edits. Only the width of `area` is used.
pub fn compute_height(options: RenderOptions, area: Rect, app: &App) -> u16 {
    let edit_row_count = match app.projection.edits.len() {
        0 => options
            .layout_text(&app.explain_missing_edits(), inset(area, 2).width)
            .height(),
        edit_count => edit_count,
    };
    saturate_to_u16(1 + edit_row_count + app.qa.findings.len())
}

/// The rows that the listed suggestions add to [`compute_height`].
pub fn compute_suggestions_height(options: RenderOptions, area: Rect, app: &App) -> u16 {
    let row_count = build_rows(options, inset(area, 2).width, app).len();
    saturate_to_u16(row_count - app.projection.edits.len() - app.qa.findings.len())
}

enum EditListRow {
    Finding(usize),
    Edit(usize),
    /// The target span for which the user requested alternatives.
    RequestedSpan(Span),
    Suggestions(Vec<suggestions::SuggestionItem>),
}

/// QA findings are deterministic, so they come first and edits never displace them.
fn build_rows(options: RenderOptions, width: u16, app: &App) -> Vec<EditListRow> {
    let mut list: Vec<EditListRow> = (0..app.qa.findings.len())
        .map(EditListRow::Finding)
        .collect();
    let first_edit_index = list.len();
    list.extend((0..app.projection.edits.len()).map(EditListRow::Edit));
    if let Some(suggestion_list) = &app.suggestions.list {
        let row_index = first_edit_index
            + suggestion_list
                .edit_index
                .map_or(0, |edit_index| edit_index + 1);
        let heading = suggestion_list
            .edit_index
            .is_none()
            .then_some(EditListRow::RequestedSpan(suggestion_list.span));
        let suggestion_rows = suggestions::layout_rows(options, width, app)
            .into_iter()
            .map(EditListRow::Suggestions);
        list.splice(
            row_index..row_index,
            heading.into_iter().chain(suggestion_rows),
        );
    }
    list
}

pub fn draw(canvas: &mut Canvas, area: Rect, app: &App, view_model: &SegmentViewModel) {
    let options = canvas.options;
    let list = build_rows(options, inset(area, 2).width, app);
    let (edits, findings) = (&app.projection.edits, &app.qa.findings);
    let (total, visible_row_count) = (
        edits.len() + findings.len(),
        usize::from(area.height.saturating_sub(1)),
    );
    let is_current = |row: &EditListRow| match row {
        EditListRow::Finding(index) => Some(*index) == app.selected_finding_index(),
        EditListRow::Edit(index) => Some(*index) == view_model.focused_edit,
        row => matches!(row, EditListRow::RequestedSpan(_)),
    };
    let current = list.iter().position(is_current);
    let last_suggestion_index = list
        .iter()
        .rposition(|row| matches!(row, EditListRow::Suggestions(_)));
    // Scroll to show as many suggestions as possible while their edit stays visible.
    let suggestions_scroll =
        last_suggestion_index.map_or(0, |last| (last + 1).saturating_sub(visible_row_count));
    let first_index = compute_scroll_offset(current.unwrap_or(0), list.len(), visible_row_count)
        .max(suggestions_scroll.min(current.unwrap_or(0)));
    let visible_count = list
        .iter()
        .skip(first_index)
        .take(visible_row_count)
        .filter(|row| matches!(row, EditListRow::Finding(_) | EditListRow::Edit(_)))
        .count();
    let caveat = app
        .calibration_caveat()
        .filter(|_| app.decode_context(app.focus()).is_some());
    let detail = [
        (visible_count < total).then(|| {
            StyledText::new(
                format!("{visible_count} of {total}"),
                options.theme[StyleRole::Muted],
            )
        }),
        (app.alignment_caveat())
            .map(|caveat| StyledText::new(caveat, options.theme[StyleRole::Muted])),
        caveat.map(|caveat| StyledText::new(caveat, options.theme[StyleRole::Warning])),
    ];
    let detail = StyledText::join(
        detail.into_iter().flatten(),
        options.glyphs.separator,
        options.theme[StyleRole::Muted],
    );
    let area = canvas.draw_panel(area, "Edits", detail);

    for ((row_index, item), mut row) in list
        .iter()
        .enumerate()
        .skip(first_index)
        .zip(with_gutter(area).rows())
    {
        match *item {
            EditListRow::Edit(index) => canvas.add_click_region(row, ClickTarget::Edit(index)),
            EditListRow::Finding(index) => {
                canvas.add_click_region(row, ClickTarget::Finding(index))
            }
            _ => {}
        }
        draw_list_pointer(canvas, &mut row, Some(row_index) == current);
        match item {
            EditListRow::Edit(index) => {
                let probability_bar = format_probability_bar(options, row, &edits[*index]);
                draw_edit(canvas, row, view_model, &edits[*index], &probability_bar);
            }
            EditListRow::RequestedSpan(span) => {
                let verb = if span.is_empty() {
                    "At the caret"
                } else {
                    "Instead of "
                };
                let verb = StyledText::new(verb, options.theme[StyleRole::Accent]);
                canvas.draw_line(
                    row,
                    &verb.append(span.slice(view_model.target.text), Style::new()),
                );
            }
            EditListRow::Suggestions(items) => suggestions::draw_row(canvas, row, items),
            EditListRow::Finding(index) => {
                let is_wide = row.width >= MIN_WIDE_ROW_WIDTH;
                canvas.draw_line(row, &format_finding(options, &findings[*index], is_wide));
            }
        }
    }
    if edits.is_empty() {
        let is_model_unavailable =
            app.shows_highlights && matches!(app.scoring.status, ModelStatus::Unavailable(_));
        let style = options.theme[if is_model_unavailable {
            StyleRole::Warning
        } else {
            StyleRole::Muted
        }];
        canvas.draw_paragraph(
            skip_rows(area, saturate_to_u16(list.len())),
            &StyledText::new(app.explain_missing_edits(), style),
            0,
        );
    }
}

fn format_probability_bar(options: RenderOptions, row: Rect, edit: &ProjectedEdit) -> StyledText {
    let mut probability_bar = StyledText::default();
    if row.width >= MIN_WIDE_ROW_WIDTH {
        let filled_width = (edit.edit.p * BAR_WIDTH as f32).round() as usize;
        probability_bar = StyledText::new(
            options.glyphs.bar_filled.repeat(filled_width),
            options.label_style(edit),
        )
        .append(
            options
                .glyphs
                .bar_empty
                .repeat(BAR_WIDTH.saturating_sub(filled_width)),
            options.theme[StyleRole::Border],
        );
    }
    probability_bar.append(
        format!(" {:.2}", edit.edit.p),
        options.theme[StyleRole::Muted],
    )
}

/// `suffix` is right-aligned in `row`.
pub fn draw_edit(
    canvas: &mut Canvas,
    mut row: Rect,
    view_model: &SegmentViewModel,
    edit: &ProjectedEdit,
    suffix: &StyledText,
) {
    let options = canvas.options;
    let (label_style, muted, is_wide) = (
        options.label_style(edit),
        options.theme[StyleRole::Muted],
        row.width >= MIN_WIDE_ROW_WIDTH,
    );
    row = canvas.draw_line_right_aligned(row, suffix);
    if let Some(severity) = edit.edit.severity {
        let style = if severity == Severity::Major {
            label_style.bold()
        } else {
            muted
        };
        row = canvas.draw_line_right_aligned(row, &StyledText::new(format!("{severity} "), style));
    }
    row.width = row.width.saturating_sub(1);

    canvas.draw_text(take_columns(&mut row, 4), &edit.label, label_style);
    let verb = match edit.edit.op {
        Operation::Rep => "replace",
        Operation::Ins => "insert",
        Operation::Del => "delete",
        Operation::Bad => "mend",
    };
    let verb = if is_wide {
        format!("{} {verb:8}", edit.edit.op)
    } else {
        format!("{} ", edit.edit.op)
    };
    row = canvas.draw_text(row, &verb, label_style);

    let join_spans = |runs: &[Span], text: &str| {
        let runs: Vec<&str> = runs.iter().map(|run| run.slice(text)).collect();
        runs.join(&format!(" {} ", options.glyphs.ellipsis))
    };
    let target = match edit.edit.gap {
        _ if edit.target.is_empty() => StyledText::new("no place yet", muted),
        Some(_) => format_insertion_context(view_model, edit, label_style),
        None => StyledText::plain(join_spans(&edit.target, view_model.target.text)),
    };
    let source = join_spans(&edit.source, view_model.source.text);
    let width = if source.is_empty() {
        row.width
    } else {
        (row.width / 2).max(options.measure_width(&target.text).min(row.width * 2 / 3))
    };
    canvas.draw_line(take_columns(&mut row, width), &target);
    if !source.is_empty() {
        canvas.draw_line(
            row,
            &StyledText::new(" for ", muted).append(source, Style::new()),
        );
    }
}

/// The caret of an INS between the adjacent target words.
fn format_insertion_context(
    view_model: &SegmentViewModel,
    edit: &ProjectedEdit,
    label_style: Style,
) -> StyledText {
    let (text, offset) = (view_model.target.text, edit.start());
    let mut words = view_model
        .projected_edits
        .target
        .iter()
        .map(|word| word.span)
        .filter(|span| !span.is_empty());
    let before = words
        .clone()
        .rfind(|word| word.end <= offset)
        .map(|word| StyledText::plain(word.slice(text)));
    let after = words
        .find(|word| word.start >= offset)
        .map(|word| StyledText::plain(word.slice(text)));
    StyledText::join(
        [
            before,
            Some(StyledText::new(get_caret_symbol(edit), label_style)),
            after,
        ]
        .into_iter()
        .flatten(),
        " ",
        Style::new(),
    )
}
