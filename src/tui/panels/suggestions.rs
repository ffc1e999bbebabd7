//! The suggestions under the focused edit, each with its key and origin.

use postedit_editor::{Action, App, ClickTarget, SuggestionList, SuggestionStatus};
use postedit_pipeline::suggestions::Suggestion;
use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::canvas::{Canvas, RenderOptions, StyledText, skip_columns};
use crate::theme::StyleRole;

/// Aligns the suggestions with the edit's operation name.
const INDENT: u16 = 4;
const SPACING: u16 = 3;

/// A suggestion with its index, or a status message without one.
pub struct SuggestionItem(Option<usize>, StyledText);

/// The listed suggestions, wrapped into rows of `width` columns.
pub fn layout_rows(options: RenderOptions, width: u16, app: &App) -> Vec<Vec<SuggestionItem>> {
    let Some(suggestion_list) = &app.suggestions.list else {
        return Vec::new();
    };
    let create_item = |(index, suggestion)| {
        SuggestionItem(
            Some(index),
            format_suggestion(options, app, index, suggestion),
        )
    };
    let items = suggestion_list
        .suggestions
        .iter()
        .enumerate()
        .map(create_item);
    let (mut rows, mut remaining_width) = (Vec::<Vec<SuggestionItem>>::new(), 0);
    for item in items
        .chain(format_status(options, suggestion_list).map(|status| SuggestionItem(None, status)))
    {
        let item_width = options.measure_width(&item.1.text);
        match rows.last_mut() {
            Some(row) if item_width <= remaining_width => row.push(item),
            _ => {
                rows.push(vec![item]);
                remaining_width = width.saturating_sub(INDENT);
            }
        }
        remaining_width = remaining_width.saturating_sub(item_width.saturating_add(SPACING));
    }
    rows
}

pub fn draw_row(canvas: &mut Canvas, row: Rect, items: &[SuggestionItem]) {
    let mut row = skip_columns(row, INDENT);
    for SuggestionItem(index, styled) in items {
        let rest = canvas.draw_line(row, styled);
        if let Some(index) = index {
            canvas.add_click_region(
                Rect {
                    width: row.width - rest.width,
                    ..row
                },
                ClickTarget::Suggestion(*index),
            );
        }
        row = skip_columns(rest, SPACING);
    }
}

fn format_suggestion(
    options: RenderOptions,
    app: &App,
    index: usize,
    suggestion: &Suggestion,
) -> StyledText {
    let action = match index {
        0 => Some(Action::Accept),
        _ => app
            .digit_keys_apply_suggestions()
            .then(|| Action::APPLY_SUGGESTION[index]),
    };
    let key = action.and_then(|action| app.keymap.keys(action).first());
    let parts = [
        key.map(|key| StyledText::new(key.to_string(), options.theme[StyleRole::Title])),
        (!suggestion.text.is_empty())
            .then(|| StyledText::new(&suggestion.text, options.theme[StyleRole::Added])),
        Some(StyledText::new(
            format!("({})", suggestion.origin),
            options.theme[StyleRole::Muted],
        )),
    ];
    StyledText::join(parts.into_iter().flatten(), " ", Style::new())
}

fn format_status(options: RenderOptions, suggestion_list: &SuggestionList) -> Option<StyledText> {
    let (text, role) = match &suggestion_list.status {
        Some(SuggestionStatus::Failed(reason)) => (reason.clone(), StyleRole::Warning),
        Some(SuggestionStatus::Pending(activity)) => (
            format!("{activity}{}", options.glyphs.ellipsis),
            StyleRole::Muted,
        ),
        None if suggestion_list.suggestions.is_empty() => {
            ("No wording to offer: type yours.".into(), StyleRole::Muted)
        }
        None => return None,
    };
    Some(StyledText::new(text, options.theme[role]))
}
