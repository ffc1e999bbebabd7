//! The segment list, and the list of the focused segment's contradictions and edits.

use postedit_annotation::{Annotation, AnnotationStatus, LabelOrigin};
use postedit_editor::annotate::{AnnotatorState, project_labels};
use postedit_editor::{ClickTarget, ProjectedEdit};
use postedit_pipeline::ModelStatus;
use postedit_qe::Severity;
use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::canvas::{
    Canvas, RenderOptions, StyledText, compute_scroll_offset, saturate_to_u16, skip_rows,
};
use crate::panels::segments::{SegmentListEntry, draw_entry};
use crate::panels::view_model::SegmentViewModel;
use crate::panels::{draw_list_pointer, edits, with_gutter};
use crate::theme::StyleRole;

pub fn draw_segments(canvas: &mut Canvas, area: Rect, state: &AnnotatorState) {
    let (options, position, total) = (
        canvas.options,
        state.list_position(),
        state.segment_indices.len(),
    );
    let kind = if state.is_adjudicating() {
        " in dispute"
    } else {
        ""
    };
    let detail = StyledText::new(
        format!("{} of {total}{kind}", position + 1),
        options.theme[StyleRole::Muted],
    );
    let inner = canvas.draw_panel(area, "Segments", detail);
    let first_index = compute_scroll_offset(position, total, inner.height.into());
    for (&index, row) in state.segment_indices[first_index..]
        .iter()
        .zip(with_gutter(inner).rows())
    {
        let item = &state.session.items()[index];
        let labels = item.annotation.as_ref();
        let time_spent = match labels {
            _ if state.preannotator.is_pending(index) => options.glyphs.ellipsis.into(),
            Some(labels) if labels.seconds > 0.0 => format_duration(labels.seconds),
            _ => String::new(),
        };
        let entry = SegmentListEntry {
            index,
            segment_count: state.session.items().len(),
            is_current: index == state.focus(),
            is_finished: state.segment_status(index) != AnnotationStatus::Open,
            status_icons: labels
                .map(|labels| format_status_icons(options, state, labels))
                .unwrap_or_default(),
            source: item.pair.source.text(),
            target: item.pair.target.text(),
            edits: &labels
                .map(|labels| project_labels(&item.pair, labels))
                .unwrap_or_default(),
            issue_count: labels.map_or(0, |labels| labels.find_contradictions().len()),
            metric: Some(StyledText::new(time_spent, options.theme[StyleRole::Muted])),
        };
        draw_entry(canvas, row, &entry);
    }
}

pub fn format_duration(seconds: f32) -> String {
    match seconds.ceil() {
        seconds @ ..100.0 => format!("{seconds}s"),
        seconds => format!("{}m", (seconds / 60.0).round()),
    }
}

fn format_status_icons(
    options: RenderOptions,
    state: &AnnotatorState,
    labels: &Annotation,
) -> StyledText {
    let glyphs = options.glyphs;
    let (glyph, role) = match labels.status {
        AnnotationStatus::Done => (glyphs.confirmed, StyleRole::Success),
        AnnotationStatus::Skipped => (glyphs.skipped, StyleRole::Warning),
        AnnotationStatus::Open if labels.annotator.as_ref() == Some(&state.annotator) => {
            (glyphs.edited, StyleRole::Accent)
        }
        AnnotationStatus::Open => (" ", StyleRole::Muted),
    };
    let flag = if labels.comment.is_empty() {
        ""
    } else {
        glyphs.flagged
    };
    StyledText::new(glyph, options.theme[role]).append(flag, options.theme[StyleRole::Warning])
}

pub fn compute_edits_height(state: &AnnotatorState) -> u16 {
    saturate_to_u16(
        1 + state.segment_view.contradictions.len() + state.segment_view.projection.edits.len(),
    )
}

/// Lists contradictions first, and scrolls only as far as needed to show the focused edit.
pub fn draw_edits(
    canvas: &mut Canvas,
    area: Rect,
    state: &AnnotatorState,
    view_model: &SegmentViewModel,
) {
    let (options, segment_view) = (canvas.options, &state.segment_view);
    let (contradictions, edits) = (&segment_view.contradictions, &segment_view.projection.edits);
    let (total, visible_count) = (
        contradictions.len() + edits.len(),
        usize::from(area.height.saturating_sub(1)),
    );
    let detail = [
        (total > visible_count).then(|| {
            StyledText::new(
                format!("{visible_count} of {total}"),
                options.theme[StyleRole::Muted],
            )
        }),
        (!contradictions.is_empty()).then(|| {
            StyledText::new(
                postedit_editor::format_count(contradictions.len(), "contradiction"),
                options.theme[StyleRole::Warning],
            )
        }),
    ];
    let detail = StyledText::join(
        detail.into_iter().flatten(),
        options.glyphs.separator,
        options.theme[StyleRole::Muted],
    );
    let area = canvas.draw_panel(area, "Edits", detail);
    let current = view_model
        .focused_edit
        .map_or(0, |focused| contradictions.len() + focused);
    for (row_index, mut row) in
        ((current + 1).saturating_sub(visible_count)..total).zip(with_gutter(area).rows())
    {
        let edit_index = row_index.checked_sub(contradictions.len());
        canvas.add_click_region(
            row,
            edit_index.map_or_else(
                || ClickTarget::Token(contradictions[row_index].position),
                ClickTarget::Edit,
            ),
        );
        draw_list_pointer(
            canvas,
            &mut row,
            edit_index.is_some() && edit_index == view_model.focused_edit,
        );
        match edit_index {
            Some(index) => edits::draw_edit(
                canvas,
                row,
                view_model,
                &edits[index],
                &format_review_status(options, state, &edits[index]),
            ),
            None => {
                let prefix = StyledText::new("!   ", options.theme[StyleRole::Warning]);
                canvas.draw_line(
                    row,
                    &prefix.append(
                        contradictions[row_index].describe(&segment_view.pair),
                        Style::new(),
                    ),
                );
            }
        }
    }
    if edits.is_empty() {
        let explanation = StyledText::new(
            describe_empty_edit_list(state),
            options.theme[StyleRole::Muted],
        );
        canvas.draw_paragraph(skip_rows(area, saturate_to_u16(total)), &explanation, 0);
    }
}

/// A check mark if any label of `edit` is reviewed, or its probability if all come from the model.
fn format_review_status(
    options: RenderOptions,
    state: &AnnotatorState,
    edit: &ProjectedEdit,
) -> StyledText {
    let labels = &state.segment_view.labels;
    let positions = labels.list_edit_positions(&edit.edit).into_iter();
    let provenances: Vec<_> = positions
        .map(|position| labels.label(position).provenance)
        .collect();
    if provenances
        .iter()
        .any(|provenance| provenance.is_reviewed())
    {
        StyledText::new(options.glyphs.confirmed, options.theme[StyleRole::Success])
    } else if provenances
        .iter()
        .all(|provenance| provenance.origin == LabelOrigin::Model)
    {
        StyledText::new(
            format!("{:.2}", edit.edit.p),
            options.theme[StyleRole::Muted],
        )
    } else {
        StyledText::default()
    }
}

pub fn format_severity(options: RenderOptions, severity: Severity) -> StyledText {
    let role = if severity == Severity::Major {
        StyleRole::Title
    } else {
        StyleRole::Muted
    };
    StyledText::new(severity.to_string(), options.theme[role])
}

fn describe_empty_edit_list(state: &AnnotatorState) -> String {
    match (&state.preannotator.status, &state.current_item().annotation) {
        (ModelStatus::Loading(activity), _) if state.preannotator.is_pending(state.focus()) => {
            format!("Waiting: {activity}.")
        }
        _ if state.preannotator.is_pending(state.focus()) => {
            "Waiting for the model's labels.".into()
        }
        (_, None) if state.current_item().blind => {
            "This segment is blind: label it from scratch.".into()
        }
        (_, None) => "No labels yet.".into(),
        (_, Some(_)) => "Every word and gap is OK.".into(),
    }
}
