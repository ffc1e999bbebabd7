//! The current dispute, with each annotator's version of it.

use postedit_annotation::{Annotation, Dispute, TokenPosition};
use postedit_editor::ClickTarget;
use postedit_editor::annotate::{AnnotatorState, Command};
use postedit_text::SentencePair;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::inspector::{format_position, format_tag};
use super::lists::format_severity;
use crate::canvas::{Canvas, RenderOptions, StyledText, saturate_to_u16, take_columns, take_rows};
use crate::panels::{draw_list_pointer, with_gutter};
use crate::theme::StyleRole;

const MAX_NAME_WIDTH: u16 = 12;

/// One title row, and two rows per version: its tags, and its links.
pub fn compute_height(state: &AnnotatorState) -> u16 {
    saturate_to_u16(1 + 2 * state.submissions().len().min(Command::USE_VERSION.len()))
}

/// The list pointer is drawn on every version that agrees with the current labels.
pub fn draw(canvas: &mut Canvas, area: Rect, state: &AnnotatorState, dispute: &Dispute) {
    let (options, segment_view) = (canvas.options, &state.segment_view);
    let mut detail = StyledText::new(
        format!(
            "{} of {}",
            state.dispute_index + 1,
            segment_view.disputes.len()
        ),
        options.theme[StyleRole::Muted],
    );
    if dispute.is_resolved_in(&segment_view.labels) {
        detail = detail
            .append(options.glyphs.separator, options.theme[StyleRole::Muted])
            .append("settled", options.theme[StyleRole::Success]);
    }
    let mut area = with_gutter(canvas.draw_panel(area, "Dispute", detail));
    let name_widths = state
        .submissions()
        .iter()
        .map(|version| options.measure_width(&version.annotator_name));
    let name_width = name_widths.max().unwrap_or(0).min(MAX_NAME_WIDTH);
    for (version, take_command) in state.submissions().iter().zip(Command::USE_VERSION) {
        let mut version_area = take_rows(&mut area, 2);
        canvas.add_click_region(version_area, ClickTarget::Command(take_command));
        draw_list_pointer(
            canvas,
            &mut version_area,
            dispute.is_equal_in(&version.annotation, &segment_view.labels),
        );
        let key = state
            .keymap
            .keys(take_command)
            .first()
            .map(ToString::to_string)
            .unwrap_or_default();
        version_area = canvas.draw_text(
            version_area,
            &format!("{key} "),
            options.theme[StyleRole::Title],
        );
        canvas.draw_text(
            take_columns(&mut version_area, name_width),
            &version.annotator_name,
            options.theme[StyleRole::Accent],
        );
        take_columns(&mut version_area, 2);
        canvas.draw_line(
            take_rows(&mut version_area, 1),
            &format_tags(options, &segment_view.pair, state, &version.annotation),
        );
        canvas.draw_line(
            version_area,
            &format_links(options, &segment_view.pair, dispute, &version.annotation),
        );
    }
}

/// Lists the disputed positions whose tag or severity differs between versions, or all of them if
/// none does.
fn format_tags(
    options: RenderOptions,
    pair: &SentencePair,
    state: &AnnotatorState,
    labels: &Annotation,
) -> StyledText {
    let get_tag_and_severity = |labels: &Annotation, position| {
        let label = labels.label(position);
        (label.tag, label.severity)
    };
    let iter_positions = || {
        state
            .current_dispute()
            .into_iter()
            .flat_map(|dispute| &dispute.positions)
            .copied()
    };
    let differs = |&position: &TokenPosition| {
        (state.submissions().iter()).any(|other| {
            get_tag_and_severity(&other.annotation, position)
                != get_tag_and_severity(labels, position)
        })
    };
    let has_tag_difference = iter_positions().any(|position| differs(&position));
    let positions: Vec<TokenPosition> = iter_positions()
        .filter(|position| !has_tag_difference || differs(position))
        .collect();
    let runs = positions
        .chunk_by(|&a, &b| get_tag_and_severity(labels, a) == get_tag_and_severity(labels, b))
        .map(|run| {
            let (tag, severity) = get_tag_and_severity(labels, run[0]);
            let words: Vec<String> = run
                .iter()
                .map(|&position| format_position(pair, position))
                .collect();
            let prefix = [format_tag(options, tag)]
                .into_iter()
                .chain(severity.map(|severity| format_severity(options, severity)));
            StyledText::join(
                prefix.chain([StyledText::plain(words.join(", "))]),
                " ",
                Style::new(),
            )
        });
    StyledText::join(runs, "  ", Style::new())
}

fn format_links(
    options: RenderOptions,
    pair: &SentencePair,
    dispute: &Dispute,
    labels: &Annotation,
) -> StyledText {
    let muted = options.theme[StyleRole::Muted];
    let present_links = dispute
        .edges
        .iter()
        .filter(|&&edge| labels.edge_provenance(edge).is_some())
        .map(|edge| {
            let [source, target] = edge.ends().map(|end| format_position(pair, end));
            StyledText::plain(source)
                .append(format!(" {} ", options.glyphs.arrow), muted)
                .append(target, Style::new())
        });
    match StyledText::join(present_links, ", ", muted) {
        empty if empty.text.is_empty() && !dispute.edges.is_empty() => {
            StyledText::new("no link", muted)
        }
        joined => joined,
    }
}
