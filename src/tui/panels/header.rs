//! The header: file name, progress, model status and save status.

use postedit_editor::{Action, App, format_count};
use postedit_pipeline::ModelStatus;
use postedit_text::LanguagePair;
use ratatui::layout::Rect;

use crate::canvas::{Canvas, StyledText, inset, take_columns};
use crate::theme::StyleRole;

pub fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let total = app.session.segments().len();
    let model_status = match &app.scoring.status {
        _ if !app.shows_highlights => (StyleRole::Muted, "marks off".into()),
        ModelStatus::Loading(_) => (StyleRole::Muted, "loading model".into()),
        ModelStatus::Unavailable(_) => (StyleRole::Warning, "no model".into()),
        ModelStatus::Ready if app.scoring.scored_count() == total => {
            (StyleRole::Muted, "all scored".into())
        }
        ModelStatus::Ready => (
            StyleRole::Muted,
            format!("scored {}/{total}", app.scoring.scored_count()),
        ),
    };
    let conflict_count = app.conflict_indices().len();
    let conflicts = format_count(conflict_count, "conflict");
    let save_status = match app.session.unsaved_indices().len() {
        _ if app.is_scratch() => (StyleRole::Muted, "nothing is saved".into()),
        _ if app.status_line.store_error.is_some() => (StyleRole::Error, "not stored".into()),
        0 if conflict_count > 0 => (StyleRole::Error, conflicts),
        unsaved_count if conflict_count > 0 => (
            StyleRole::Error,
            format!("{unsaved_count} unsaved, {conflicts}"),
        ),
        0 => (StyleRole::Success, "saved".into()),
        unsaved_count => (StyleRole::Warning, format!("{unsaved_count} unsaved")),
    };
    let file_name = app
        .document
        .path()
        .and_then(|path| path.file_name()?.to_str());
    let scratch_name = app.scratch.as_ref().map(|scratch| &*scratch.name);
    let name = file_name.or(scratch_name).unwrap_or(app.document.name());
    let confirmed = format!("{}/{total} confirmed", app.assistance.confirmed.len());
    let mut details = vec![confirmed];
    if let file_count @ 1.. = app.file_list.entries.len() {
        details.push(format!(
            "file {}/{file_count}",
            app.file_list.current_index + 1
        ));
    }
    if app.model_switch.has_secondary_model() {
        let key = app.keymap.key_label(Action::SwitchModel);
        details = vec![format!("model {} ({key})", app.scoring.card.name)];
    }
    draw_bar(
        canvas,
        area,
        name,
        app.language_pair(app.focus()),
        &details,
        [model_status, save_status],
    );
}

pub fn draw_bar(
    canvas: &mut Canvas,
    area: Rect,
    name: &str,
    pair: Option<&LanguagePair>,
    details: &[String],
    status: [(StyleRole, String); 2],
) {
    let (glyphs, muted) = (canvas.options.glyphs, canvas.style(StyleRole::Muted));
    canvas.fill(
        Rect { height: 1, ..area },
        " ",
        canvas.style(StyleRole::Bar),
    );
    let status = status.map(|(role, text)| StyledText::new(text, canvas.style(role)));
    let mut area = canvas.draw_line_right_aligned(
        inset(area, 2),
        &StyledText::join(status, glyphs.separator, muted),
    );
    let languages = pair.map(|pair| {
        format!(
            "{} {} {}",
            pair.source.tag(),
            glyphs.arrow,
            pair.target.tag()
        )
    });
    let details: String = (languages.iter().chain(details))
        .map(|detail| format!("{}{detail}", glyphs.separator))
        .collect();
    let max_name_width = area
        .width
        .saturating_sub(canvas.options.measure_width(&details) + 2);
    let name_area = take_columns(
        &mut area,
        canvas.options.measure_width(name).min(max_name_width),
    );
    canvas.draw_text(name_area, name, canvas.style(StyleRole::Accent));
    canvas.draw_text(area, &details, muted);
}
