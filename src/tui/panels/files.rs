//! The files of a project: the picker's rows, and their unsaved work in the quit dialog.

use postedit_editor::{App, Dialog, DialogChoice, FileEntry, FileProgress, format_count};
use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::canvas::{Canvas, RenderOptions, StyledText, take_columns};
use crate::theme::StyleRole;

const BAR_WIDTH: usize = 10;
const MAX_LISTED_FILES: usize = 5;

fn iter_progress(app: &App) -> impl Iterator<Item = &FileProgress> {
    (app.file_list.entries.iter()).filter_map(|entry| entry.progress.as_ref()?.as_ref().ok())
}

pub fn format_picker_title(app: &App) -> String {
    format!(
        "{}: {}/{} confirmed",
        format_count(app.file_list.entries.len(), "file"),
        iter_progress(app)
            .map(|it| it.confirmed_count)
            .sum::<usize>(),
        iter_progress(app).map(|it| it.segment_count).sum::<usize>()
    )
}

/// Why the file in the current row cannot be read, if it cannot.
pub fn format_picker_preview(
    options: RenderOptions,
    app: &App,
    dialog: &Dialog,
) -> Vec<StyledText> {
    match dialog.current_choice() {
        Some(&DialogChoice::File(index))
            if let Some(Err(reason)) = &app.file_list.entries[index].progress =>
        {
            vec![StyledText::new(reason, options.theme[StyleRole::Error])]
        }
        _ => Vec::new(),
    }
}

/// Such as "2 unsaved, 1 conflict". Empty if there is neither.
fn format_unsaved(progress: &FileProgress) -> String {
    let parts = [
        (progress.unsaved_count > 0).then(|| format!("{} unsaved", progress.unsaved_count)),
        (progress.conflict_count > 0).then(|| format_count(progress.conflict_count, "conflict")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn format_progress(options: RenderOptions, progress: &FileProgress) -> StyledText {
    let (glyphs, theme) = (options.glyphs, options.theme);
    let finished_count = progress.segment_count - progress.remaining_count;
    let filled_width = BAR_WIDTH * finished_count / progress.segment_count.max(1);
    let counts = format!("{}/{}", progress.confirmed_count, progress.segment_count);
    StyledText::new(
        format!("  {}", format_unsaved(progress)),
        theme[StyleRole::Warning],
    )
    .append(format!(" {counts:>11} "), theme[StyleRole::Muted])
    .append(
        glyphs.bar_filled.repeat(filled_width),
        theme[StyleRole::Success],
    )
    .append(
        glyphs.bar_empty.repeat(BAR_WIDTH - filled_width),
        theme[StyleRole::Border],
    )
}

pub fn draw_picker_row(canvas: &mut Canvas, mut row: Rect, app: &App, index: usize) {
    let (options, entry) = (canvas.options, &app.file_list.entries[index]);
    let icon_area = take_columns(&mut row, 2);
    let status = match &entry.progress {
        None => StyledText::new(options.glyphs.ellipsis, options.theme[StyleRole::Muted]),
        Some(Err(_)) => StyledText::new("  unreadable", options.theme[StyleRole::Error]),
        Some(Ok(progress)) => {
            if progress.remaining_count == 0 {
                let style = options.theme[StyleRole::Success];
                canvas.draw_text(icon_area, options.glyphs.confirmed, style);
            }
            format_progress(options, progress)
        }
    };
    row = canvas.draw_line_right_aligned(row, &status);
    let style = if index == app.file_list.current_index {
        options.theme[StyleRole::Accent]
    } else {
        Style::new()
    };
    canvas.draw_text(row, &entry.name, style);
}

/// A paragraph for each other file with unsaved changes or conflicts.
pub fn describe_other_files(app: &App) -> Vec<StyledText> {
    let describe_file = |(_, entry): (usize, &FileEntry)| {
        let status = match &entry.progress {
            Some(Ok(progress)) => format_unsaved(progress),
            _ => "not read yet".into(),
        };
        StyledText::plain(format!("{}: {status}.", entry.name))
    };
    let mut files = app.file_list.iter_unfinished();
    let listed = files.by_ref().take(MAX_LISTED_FILES);
    let mut paragraphs: Vec<StyledText> = listed.map(describe_file).collect();
    let omitted_count = files.count();
    if omitted_count > 0 {
        let omitted = format_count(omitted_count, "more file");
        paragraphs.push(StyledText::plain(format!("And {omitted}.")));
    }
    paragraphs
}
