//! Translation-memory matches and glossary terms, each with the key that inserts it.

use postedit_editor::{Action, App, ClickTarget};
use ratatui::layout::Rect;

use super::diff;
use crate::canvas::{Canvas, StyledText, saturate_to_u16, take_columns};
use crate::theme::StyleRole;

pub fn compute_height(app: &App) -> u16 {
    match app.assistance.resource_suggestions.len() {
        0 => 0,
        match_count => saturate_to_u16(1 + match_count.min(Action::APPLY_SUGGESTION.len())),
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let (resource_matches, muted) = (
        &app.assistance.resource_suggestions,
        canvas.style(StyleRole::Muted),
    );
    let is_truncated = resource_matches.len() >= usize::from(area.height);
    let overflow_hint = is_truncated.then(|| {
        format!(
            "{} shows all {}",
            app.keymap.key_label(Action::Details),
            resource_matches.len()
        )
    });
    let area = canvas.draw_panel(
        area,
        "Memory and terms",
        StyledText::new(overflow_hint.unwrap_or_default(), muted),
    );
    for ((resource_match, action), mut row) in resource_matches
        .iter()
        .zip(Action::APPLY_SUGGESTION)
        .zip(area.rows())
    {
        let has_key = !app.digit_keys_apply_suggestions();
        if has_key {
            canvas.add_click_region(row, ClickTarget::Action(action));
        }
        let key = app
            .keymap
            .keys(action)
            .first()
            .filter(|_| has_key)
            .map(ToString::to_string)
            .unwrap_or_default();
        canvas.draw_text(
            take_columns(&mut row, 7),
            &key,
            canvas.style(StyleRole::Title),
        );
        canvas.draw_text(
            take_columns(&mut row, 6),
            &resource_match.kind,
            canvas.style(StyleRole::Success),
        );
        let half = row.width / 2;
        canvas.draw_line(
            take_columns(&mut row, half.saturating_sub(2)),
            &StyledText::plain(&resource_match.target),
        );
        take_columns(&mut row, 2);
        let source = if resource_match.replaces_target && !resource_match.source.is_empty() {
            diff::format_diff(
                canvas.options,
                &resource_match.source,
                &app.current_segment().source,
                muted,
            )
        } else {
            StyledText::new(&resource_match.source, muted)
        };
        let parts = [source, StyledText::new(&resource_match.description, muted)]
            .into_iter()
            .filter(|part| !part.text.is_empty());
        canvas.draw_line(
            row,
            &StyledText::join(parts, canvas.options.glyphs.separator, muted),
        );
    }
}
