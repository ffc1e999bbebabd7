//! Plots the focused segment's error probabilities and thresholds on a log scale.

use postedit_editor::{Action, App, ClickTarget, DecodeContext, ProjectedEdit, ThresholdScope};
use postedit_qe::{Thresholds, logit, sigmoid};
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::format_probability;
use crate::canvas::{Canvas, StyledText, skip_columns, skip_rows, take_columns, take_rows};
use crate::theme::StyleRole;

/// The title, a track each for source words, target words and gaps, and the axis.
pub const MIN_HEIGHT: u16 = 5;
const LABEL_WIDTH: u16 = 7;

/// Maps probabilities from `10^-decades` to 1 onto `width` columns.
#[derive(Clone, Copy)]
struct LogScale {
    decades: f32,
    width: u16,
}

impl LogScale {
    fn new(thresholds: Thresholds, width: u16) -> Self {
        let lowest = thresholds.source.min(thresholds.target).min(thresholds.gap);
        Self {
            decades: (-lowest.log10()).ceil().clamp(3.0, 6.0),
            width,
        }
    }

    fn to_column(self, p: f32) -> u16 {
        let fraction = (1.0 + p.log10() / self.decades).clamp(0.0, 1.0);
        (fraction * f32::from(self.width - 1)).round() as u16
    }

    fn to_probability(self, column: u16) -> f32 {
        let fraction = f32::from(column) / f32::from(self.width - 1);
        10f32.powf((fraction - 1.0) * self.decades).min(0.99)
    }
}

struct ProbabilityTrack<'a> {
    name: &'static str,
    probabilities: &'a [f32],
    threshold: f32,
    /// The indices into `probabilities` that an edit covers.
    get_covered_indices: fn(&ProjectedEdit) -> Vec<usize>,
}

pub fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let (options, context) = (canvas.options, app.decode_context(app.focus()));
    let muted = options.theme[StyleRole::Muted];
    let value = context.map(|context| {
        let (scope, role) = match app.threshold_scope() {
            ThresholdScope::Segment => (" here", StyleRole::Accent),
            ThresholdScope::File => (" file", StyleRole::Accent),
            ThresholdScope::Model => ("", StyleRole::Muted),
        };
        StyledText::new(
            format!("{}{scope}", format_probability(context.thresholds.target)),
            options.theme[role],
        )
    });
    let detail = value
        .into_iter()
        .chain([StyledText::new(app.sensitivity().to_string(), muted)]);
    canvas.add_click_region(
        Rect { height: 1, ..area },
        ClickTarget::Action(Action::TypeThreshold),
    );
    let mut area = canvas.draw_panel(
        area,
        "Threshold",
        StyledText::join(detail, options.glyphs.separator, muted),
    );
    let Some(context) = context.filter(|_| area.width > 2 * LABEL_WIDTH) else {
        return;
    };

    let (probabilities, thresholds) = (
        context.scores.error_probabilities.get(context.sensitivity),
        context.thresholds,
    );
    let scale = LogScale::new(thresholds, area.width - LABEL_WIDTH);
    let tracks = [
        ProbabilityTrack {
            name: "source",
            probabilities: &probabilities.source,
            threshold: thresholds.source,
            get_covered_indices: |edit| edit.edit.source.iter().map(|word| word.0).collect(),
        },
        ProbabilityTrack {
            name: "target",
            probabilities: &probabilities.target,
            threshold: thresholds.target,
            get_covered_indices: |edit| edit.edit.target.iter().map(|word| word.0).collect(),
        },
        ProbabilityTrack {
            name: "gaps",
            probabilities: &probabilities.gaps,
            threshold: thresholds.gap,
            get_covered_indices: |edit| edit.edit.gap.iter().map(|gap| gap.0).collect(),
        },
    ];
    for track in &tracks {
        let mut row = take_rows(&mut area, 1);
        canvas.draw_text(take_columns(&mut row, LABEL_WIDTH), track.name, muted);
        draw_track(canvas, row, app, track, scale);
        for (column, cell) in (0..).zip(row.columns()) {
            let shift = logit(scale.to_probability(column)) - logit(track.threshold);
            canvas.add_click_region(
                cell,
                ClickTarget::Threshold(sigmoid(logit(thresholds.target) + shift)),
            );
        }
    }
    draw_axis(canvas, skip_columns(area, LABEL_WIDTH), scale);
    draw_key_hints(canvas, skip_rows(area, 1), app, context);
}

fn draw_track(
    canvas: &mut Canvas,
    row: Rect,
    app: &App,
    track: &ProbabilityTrack,
    scale: LogScale,
) {
    let options = canvas.options;
    let threshold_column = scale.to_column(track.threshold).clamp(1, scale.width - 2);
    canvas.fill(
        row,
        options.glyphs.horizontal,
        options.theme[StyleRole::Border],
    );
    canvas.draw_symbol(
        skip_columns(row, threshold_column),
        options.glyphs.heavy_vertical,
        options.theme[StyleRole::Accent],
    );
    let mut draw_dot = |p: f32, style: Style| {
        // Rounding must not put a dot on the line or on its wrong side.
        let (column, symbol) = if p >= track.threshold {
            (
                scale.to_column(p).max(threshold_column + 1),
                options.glyphs.filled_dot,
            )
        } else {
            (
                scale.to_column(p).min(threshold_column - 1),
                options.glyphs.hollow_dot,
            )
        };
        canvas.fill(
            Rect {
                width: 1,
                ..skip_columns(row, column)
            },
            symbol,
            style,
        );
    };
    track
        .probabilities
        .iter()
        .for_each(|&p| draw_dot(p, options.theme[StyleRole::Muted]));
    for edit in &app.projection.edits {
        (track.get_covered_indices)(edit)
            .into_iter()
            .for_each(|index| draw_dot(track.probabilities[index], options.label_style(edit)));
    }
}

fn draw_axis(canvas: &mut Canvas, row: Rect, scale: LogScale) {
    let mut end_column = scale.width;
    for decade in 0..=scale.decades as usize {
        let p = 0.1f32.powi(decade as i32);
        let label = format!("{p:.decade$}");
        let width = canvas.options.measure_width(&label);
        let column = scale.to_column(p).saturating_sub(width / 2);
        if column + width <= end_column {
            canvas.draw_symbol(
                skip_columns(row, column),
                &label,
                canvas.style(StyleRole::Muted),
            );
            end_column = column.saturating_sub(1);
        }
    }
}

/// Draws the keys that move the threshold, and the most probable target word below it.
fn draw_key_hints(canvas: &mut Canvas, mut row: Rect, app: &App, context: DecodeContext) {
    let (title, muted) = (
        canvas.style(StyleRole::Title),
        canvas.style(StyleRole::Muted),
    );
    for (action, label) in [
        (Action::FewerEdits, " fewer  "),
        (Action::MoreEdits, " more  "),
    ] {
        if let Some(key) = app.keymap.keys(action).first() {
            canvas.add_click_region(
                Rect {
                    height: row.height.min(1),
                    ..row
                },
                ClickTarget::Action(action),
            );
            row = canvas.draw_line(
                row,
                &StyledText::new(key.to_string(), title).append(label, muted),
            );
        }
    }
    let words = context.pair.target.words().zip(
        &context
            .scores
            .error_probabilities
            .get(context.sensitivity)
            .target,
    );
    let below_threshold = words.filter(|(_, p)| **p < context.thresholds.target);
    if let Some((word, &p)) = below_threshold.max_by(|a, b| a.1.total_cmp(b.1)) {
        let next = StyledText::new("next ", muted)
            .append(word, Style::new())
            .append(format!(" {}", format_probability(p)), muted);
        if canvas.options.measure_width(&next.text) <= row.width {
            canvas.draw_line_right_aligned(row, &next);
        }
    }
}
