//! The modal dialog widget, drawn over the panels.

use postedit_editor::{
    Action, BindableAction, ClickTarget, DialogSpec, DialogState, Keymap, TextField,
};
use ratatui::buffer::CellWidth;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;

use super::{draw_list_pointer, with_gutter};
use crate::canvas::{
    Canvas, StyledText, compute_scroll_offset, inset, saturate_to_u16, skip_rows, take_columns,
    take_rows,
};
use crate::glyphs::{DOWN, LEFT, RIGHT, UP};
use crate::theme::StyleRole;

pub struct DialogFrame {
    pub title: String,
    pub width: u16,
    /// The text above the fields and choices.
    pub paragraphs: Vec<StyledText>,
    /// Single rows below the choices, which describe the current one.
    pub preview: Vec<StyledText>,
    pub dims_background: bool,
}

pub fn draw<T: DialogSpec>(
    canvas: &mut Canvas,
    screen: Rect,
    dialog: &DialogState<T>,
    frame: &DialogFrame,
    draw_choice: impl Fn(&mut Canvas, Rect, &T::Choice),
) {
    let options = canvas.options;
    let width = frame.width.min(screen.width.saturating_sub(4));
    let paragraphs = &frame.paragraphs;
    let heights = paragraphs.iter().map(|styled| {
        options
            .layout_text(&styled.text, width.saturating_sub(6))
            .height()
    });
    let heights: Vec<usize> = heights.collect();
    let text_height: usize = heights.iter().sum();
    let separator_height = usize::from(!dialog.choices.is_empty());
    let preview_height = frame.preview.len() + usize::from(!frame.preview.is_empty());
    let height = saturate_to_u16(
        2 + preview_height
            + text_height
            + dialog.fields.len()
            + separator_height
            + dialog.choices.len(),
    )
    .min(screen.height - 3);
    let area = Rect::new(
        screen.x + (screen.width - width) / 2,
        screen.y + 2,
        width,
        height,
    );

    if frame.dims_background {
        let dimmed = Style::reset().patch(options.theme[StyleRole::Border]);
        canvas.buffer.set_style(skip_rows(screen, 1), dimmed);
    }
    canvas.add_click_region(screen, ClickTarget::Action(Action::Cancel));
    let mut inner = draw_border(canvas, area, &frame.title);
    canvas.geometry.cursor = None;
    let content_height = inner.height.saturating_sub(saturate_to_u16(preview_height));
    let mut preview_area = skip_rows(inner, content_height);
    inner.height = content_height;
    draw_separator(canvas, take_rows(&mut preview_area, 1));
    for (line, row) in frame.preview.iter().zip(preview_area.rows()) {
        canvas.draw_line(row, line);
    }
    let choices_height =
        saturate_to_u16(separator_height + dialog.choices.len()).min(inner.height / 2);
    let page_height = saturate_to_u16(text_height).min(inner.height - choices_height);
    let mut page = take_rows(&mut inner, page_height);
    canvas.geometry.max_page_scroll = text_height - usize::from(page.height);
    let mut skipped_rows = if dialog.kind.is_text_page() {
        dialog.row.min(canvas.geometry.max_page_scroll)
    } else {
        0
    };
    for (paragraph, height) in paragraphs.iter().zip(heights) {
        page = canvas.draw_paragraph(page, paragraph, skipped_rows);
        skipped_rows = skipped_rows.saturating_sub(height);
    }
    let label_width = dialog
        .fields
        .iter()
        .map(|field| saturate_to_u16(field.label.len()) + 2)
        .max()
        .unwrap_or(0);
    for (index, field) in dialog.fields.iter().enumerate() {
        let mut row = take_rows(&mut inner, 1);
        canvas.draw_text(
            take_columns(&mut row, label_width),
            field.label,
            options.theme[StyleRole::Muted],
        );
        let cursor = draw_field(canvas, row, field);
        canvas.geometry.cursor = canvas
            .geometry
            .cursor
            .or((index == dialog.focused_field).then_some(cursor));
    }
    draw_separator(canvas, take_rows(&mut inner, 1));
    let first_index = compute_scroll_offset(dialog.row, dialog.choices.len(), inner.height.into());
    for ((index, choice), mut row) in dialog
        .choices
        .iter()
        .enumerate()
        .skip(first_index)
        .zip(with_gutter(inner).rows())
    {
        canvas.add_click_region(row, ClickTarget::Choice(index));
        draw_list_pointer(canvas, &mut row, index == dialog.row);
        draw_choice(canvas, row, choice);
    }
}

fn draw_separator(canvas: &mut Canvas, row: Rect) {
    let style = canvas.style(StyleRole::Border);
    canvas.fill(row, canvas.options.glyphs.horizontal, style);
}

/// Returns the area inside the border.
fn draw_border(canvas: &mut Canvas, area: Rect, title: &str) -> Rect {
    let (glyphs, border) = (canvas.options.glyphs, canvas.style(StyleRole::Muted));
    for y in area.top()..area.bottom() {
        // A wide character that overlaps the left border would hide it.
        let outside = &mut canvas.buffer[(area.x - 1, y)];
        if outside.cell_width() > 1 {
            outside.reset();
        }
    }
    canvas.add_click_region(area, ClickTarget::Nothing);
    canvas.fill(area, glyphs.vertical, border);
    canvas.fill(inset(area, 1), " ", Style::new());
    for (y, direction) in [(area.top(), DOWN), (area.bottom() - 1, UP)] {
        canvas.fill(
            Rect {
                y,
                height: 1,
                ..area
            },
            glyphs.horizontal,
            border,
        );
        canvas.draw_symbol(
            Rect::new(area.left(), y, 1, 1),
            glyphs.box_line(direction | RIGHT, false),
            border,
        );
        canvas.draw_symbol(
            Rect::new(area.right() - 1, y, 1, 1),
            glyphs.box_line(direction | LEFT, false),
            border,
        );
    }
    canvas.draw_text(
        inset(area, 2),
        &format!(" {title} "),
        canvas.style(StyleRole::Accent),
    );
    Rect {
        y: area.y + 1,
        height: area.height - 2,
        ..inset(area, 3)
    }
}

/// Returns the cursor's position. Of a text wider than `row`, draws the part with the cursor.
fn draw_field(canvas: &mut Canvas, row: Rect, field: &TextField) -> Position {
    let (text_row, column) = canvas
        .options
        .layout_text(&field.text, row.width)
        .locate(field.cursor);
    canvas.draw_paragraph(row, &StyledText::plain(&field.text), text_row);
    Position::new(row.x + column, row.y)
}

/// Draws one row of the command palette: group, description and first key.
pub fn draw_palette_row<A: BindableAction>(
    canvas: &mut Canvas,
    row: Rect,
    keymap: &Keymap<A>,
    action: A,
) {
    let key = keymap.keys(action).first().map(ToString::to_string);
    let key = StyledText::new(key.unwrap_or_default(), canvas.style(StyleRole::Title));
    let mut row = canvas.draw_line_right_aligned(row, &key);
    canvas.draw_text(
        take_columns(&mut row, 11),
        action.group().title(),
        canvas.style(StyleRole::Muted),
    );
    canvas.draw_text(row, action.description(), Style::new());
}
