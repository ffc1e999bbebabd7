//! The segment list, with each segment's status, edit counts and expected penalty.

use postedit_editor::{App, ClickTarget, ConfidenceLevel, ProjectedEdit, SegmentFilter};
use postedit_qe::Operation;
use postedit_session::edit_session::SegmentState;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{draw_list_pointer, highlight_spans, with_gutter};
use crate::canvas::{Canvas, RenderOptions, StyledText, compute_scroll_offset, take_columns};
use crate::theme::StyleRole;

const COUNTS_WIDTH: u16 = 12;
const METRIC_WIDTH: u16 = 5;
/// About one major error of probability 0.5.
const EMPHASIZED_PENALTY: f32 = 2.5;

pub fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let (listing, muted) = (&app.segment_list, canvas.style(StyleRole::Muted));
    let (position, total) = (listing.position, listing.segments.len());
    let filter_labels = [
        (listing.filter != SegmentFilter::All).then(|| listing.filter.name().to_owned()),
        (!listing.query.is_empty()).then(|| format!("containing \"{}\"", listing.query)),
        listing
            .is_sorted_by_effort
            .then(|| "hardest first".to_owned()),
    ];
    let filter_labels = filter_labels
        .into_iter()
        .flatten()
        .map(|part| StyledText::new(part, canvas.style(StyleRole::Accent)));
    let detail = [StyledText::new(
        format!("{} of {total}", position + 1),
        muted,
    )]
    .into_iter()
    .chain(filter_labels);
    let inner = canvas.draw_panel(
        area,
        "Segments",
        StyledText::join(detail, canvas.options.glyphs.separator, muted),
    );
    if app.can_show_edits() && !area.is_empty() {
        canvas.draw_line_right_aligned(
            Rect {
                y: area.y,
                height: 1,
                width: inner.width + 1,
                ..inner
            },
            &StyledText::new(" risk ", muted),
        );
    }
    let first_index = compute_scroll_offset(position, total, inner.height.into());
    for (&index, row) in listing.segments[first_index..]
        .iter()
        .zip(with_gutter(inner).rows())
    {
        draw_row(canvas, row, app, index);
    }
}

/// One segment as the list shows it.
pub struct SegmentListEntry<'a> {
    pub index: usize,
    pub segment_count: usize,
    pub is_current: bool,
    /// Confirmed or locked in the editor; done or skipped in the annotator.
    pub is_finished: bool,
    pub status_icons: StyledText,
    pub source: &'a str,
    pub target: &'a str,
    pub edits: &'a [ProjectedEdit],
    /// The number of QA findings in the editor, or of contradictions in the annotator.
    pub issue_count: usize,
    /// The last column: expected penalty in the editor, time spent in the annotator.
    pub metric: Option<StyledText>,
}

fn draw_row(canvas: &mut Canvas, row: Rect, app: &App, index: usize) {
    let (options, segment_state) = (canvas.options, &app.session.segments()[index]);
    let is_current = index == app.focus();
    let entry = SegmentListEntry {
        index,
        segment_count: app.session.segments().len(),
        is_current,
        is_finished: segment_state.status.confirmed || segment_state.locked,
        status_icons: format_status_icons(options, segment_state),
        source: &segment_state.source,
        target: &segment_state.text,
        edits: &app.decode_edits(index),
        issue_count: if segment_state.text.is_empty() {
            0
        } else if is_current {
            app.qa.findings.len()
        } else {
            app.run_checks(index).len()
        },
        metric: app
            .can_show_edits()
            .then(|| format_expected_penalty(options, app, index)),
    };
    draw_entry(canvas, row, &entry);
}

pub fn draw_entry(canvas: &mut Canvas, mut row: Rect, entry: &SegmentListEntry) {
    let (options, muted) = (canvas.options, canvas.style(StyleRole::Muted));
    let &SegmentListEntry {
        index,
        is_current,
        edits,
        ..
    } = entry;
    canvas.add_click_region(row, ClickTarget::Segment(index));
    draw_list_pointer(canvas, &mut row, is_current);
    let digit_count = entry.segment_count.ilog10() as usize + 1;
    let number = format!("{:digit_count$} ", index + 1);
    row = canvas.draw_text(
        row,
        &number,
        if is_current {
            options.theme[StyleRole::Accent]
        } else {
            muted
        },
    );
    canvas.draw_line(take_columns(&mut row, 3), &entry.status_icons);

    if let Some(metric) = &entry.metric {
        canvas.draw_line_right_aligned(row, metric);
        row.width = row.width.saturating_sub(METRIC_WIDTH);
    }
    let counts = format_counts(options, edits, entry.issue_count);
    canvas.draw_line_right_aligned(row, &counts);
    row.width = row
        .width
        .saturating_sub(COUNTS_WIDTH.max(options.measure_width(&counts.text) + 1));

    let is_finished = entry.is_finished && !is_current;
    let half = row.width / 2;
    canvas.draw_text(
        take_columns(&mut row, half.saturating_sub(2)),
        entry.source,
        if is_current { Style::new() } else { muted },
    );
    take_columns(&mut row, 2);
    let mut runs: Vec<_> = edits
        .iter()
        .flat_map(|edit| {
            edit.target.iter().map(|&run| {
                (
                    run,
                    options.theme.highlight_style(
                        edit.edit.op,
                        edit.confidence.min(ConfidenceLevel::Medium),
                        false,
                    ),
                )
            })
        })
        .collect();
    runs.retain(|(run, _)| !is_finished && !run.is_empty());
    runs.sort_by_key(|(run, _)| *run);
    canvas.draw_line(
        row,
        &highlight_spans(
            entry.target,
            runs,
            if is_finished { muted } else { Style::new() },
        ),
    );
}

fn format_status_icons(options: RenderOptions, segment_state: &SegmentState) -> StyledText {
    let glyphs = options.glyphs;
    let (glyph, role) = if segment_state.status.conflict.is_some() {
        ("!", StyleRole::Error)
    } else if segment_state.locked {
        (glyphs.locked, StyleRole::Muted)
    } else if segment_state.status.confirmed {
        (glyphs.confirmed, StyleRole::Success)
    } else if segment_state.text.is_empty() {
        (glyphs.untranslated, StyleRole::Warning)
    } else if segment_state.is_edited() {
        (glyphs.edited, StyleRole::Accent)
    } else {
        (" ", StyleRole::Muted)
    };
    let flag = if segment_state.flag_comment.is_some() {
        glyphs.flagged
    } else {
        ""
    };
    StyledText::new(glyph, options.theme[role]).append(flag, options.theme[StyleRole::Warning])
}

fn format_counts(
    options: RenderOptions,
    edits: &[ProjectedEdit],
    finding_count: usize,
) -> StyledText {
    let format_operation_count = |op: Operation| {
        let count = edits.iter().filter(|edit| edit.edit.op == op).count();
        (count > 0).then(|| {
            StyledText::new(
                format!("{count}{op:.1}"),
                options.theme.label_style(op, ConfidenceLevel::Medium),
            )
        })
    };
    let finding_label = (finding_count > 0).then(|| {
        StyledText::new(
            format!("{finding_count}!"),
            options.theme[StyleRole::Warning],
        )
    });
    let edit_labels = Operation::ALL
        .into_iter()
        .filter_map(format_operation_count);
    StyledText::join(edit_labels.chain(finding_label), " ", Style::new())
}

/// The expected MQM penalty. A segment without scores never shows a number.
fn format_expected_penalty(options: RenderOptions, app: &App, index: usize) -> StyledText {
    let muted = options.theme[StyleRole::Muted];
    match app.compute_expected_penalty(index) {
        _ if app.scoring.is_pending(index) => StyledText::new(options.glyphs.ellipsis, muted),
        Some(penalty) => {
            let style = if penalty >= EMPHASIZED_PENALTY {
                options.theme[StyleRole::Title]
            } else {
                muted
            };
            StyledText::new(format!("{:.1}", penalty.min(99.9)), style)
        }
        None => StyledText::new("n/a", muted),
    }
}
