//! One module per panel. Panels read the state and never modify it.

pub mod alignment_graph;
pub mod dialog;
pub mod diff;
pub mod edits;
mod files;
mod findings;
pub mod footer;
pub mod form;
pub mod header;
pub mod help;
pub mod interlinear;
pub mod notes;
pub mod resource_matches;
pub mod segments;
mod suggestions;
pub mod text_pane;
pub mod threshold;
pub mod view_model;

use postedit_editor::ProjectedEdit;
use postedit_text::Span;
use ratatui::layout::Rect;
use ratatui::style::Style;
use view_model::SegmentViewModel;

use super::canvas::{Canvas, RenderOptions, StyledText, take_columns};
use super::theme::StyleRole;

/// Draws the list pointer if `is_current`. Always removes the two gutter columns from `row`.
pub fn draw_list_pointer(canvas: &mut Canvas, row: &mut Rect, is_current: bool) {
    if is_current {
        canvas.fill(*row, " ", canvas.style(StyleRole::CurrentRow));
        canvas.draw_symbol(
            *row,
            canvas.options.glyphs.pointer,
            canvas.style(StyleRole::Accent),
        );
    }
    take_columns(row, 2);
}

/// Widens a panel's inner area over its left margin, where a pointer goes.
pub fn with_gutter(area: Rect) -> Rect {
    Rect {
        x: area.x.saturating_sub(2),
        width: area.width + 2,
        ..area
    }
}

/// The caret drawn at an INS: `[?]` if its gap is uncertain, `[^]` otherwise.
fn get_caret_symbol(edit: &ProjectedEdit) -> &'static str {
    if edit.edit.is_gap_uncertain {
        "[?]"
    } else {
        "[^]"
    }
}

/// The target text in `span`, or the caret if `span` is the empty span of an INS.
fn format_target_phrase(
    options: RenderOptions,
    view_model: &SegmentViewModel,
    span: Span,
    edit_index: Option<usize>,
    style: Style,
) -> StyledText {
    match view_model.get_edit(edit_index).filter(|_| span.is_empty()) {
        Some(edit) if view_model.target.is_caret_selected(span) => {
            StyledText::new(get_caret_symbol(edit), options.theme[StyleRole::Selection])
        }
        Some(edit) => StyledText::new(get_caret_symbol(edit), style),
        None => view_model.target.format_excerpt(options, span, style),
    }
}

/// Styles `spans`, which must be sorted and disjoint. The rest of `text` gets `base_style`.
fn highlight_spans(
    text: &str,
    spans: impl IntoIterator<Item = (Span, Style)>,
    base_style: Style,
) -> StyledText {
    let (mut styled, mut offset) = (StyledText::default(), 0);
    for (span, style) in spans {
        styled = styled
            .append(&text[offset..span.start], base_style)
            .append(span.slice(text), style);
        offset = span.end;
    }
    styled.append(&text[offset..], base_style)
}

/// Two decimals, or as many as a small probability needs to show two digits.
fn format_probability(p: f32) -> String {
    let decimals = (1.0 - p.min(1.0 - p).max(1e-6).log10().floor()) as usize;
    format!(
        "{p:.*}",
        if p > 0.5 {
            decimals.saturating_sub(1).max(2)
        } else {
            decimals
        }
    )
}
