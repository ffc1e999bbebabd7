//! QA findings: their rows in the edit list, and the contents of the QA view.

use postedit_checks::Finding;
use postedit_editor::{App, Dialog, DialogChoice, QaItem, format_count};
use postedit_pipeline::ModelStatus;
use postedit_qe::Severity;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::dialog::format_excerpt;
use crate::canvas::{Canvas, RenderOptions, StyledText, saturate_to_u16, take_columns};
use crate::theme::StyleRole;

/// The columns of a severity and of a check's name in the QA view, with their spacing.
const SEVERITY_WIDTH: u16 = 6;
const LABEL_WIDTH: u16 = 20;

fn get_severity_style(options: RenderOptions, severity: Severity) -> Style {
    options.theme[if severity >= Severity::Major {
        StyleRole::Error
    } else {
        StyleRole::Warning
    }]
}

pub fn format_finding(options: RenderOptions, finding: &Finding, shows_check: bool) -> StyledText {
    let style = get_severity_style(options, finding.severity);
    let mut line = StyledText::new(format!("! {} ", finding.severity), style);
    if shows_check {
        line = line.append(
            format!("{}  ", finding.kind),
            options.theme[StyleRole::Muted],
        );
    }
    line.append(&finding.message, Style::new())
}

pub fn format_qa_view_title(app: &App) -> String {
    let counts = format!(
        "QA view: {}, {}",
        format_count(app.qa.view.finding_count, "finding"),
        format_count(app.qa.view.edit_count, "major edit")
    );
    match app.scan_progress() {
        Some((scanned_count, total)) => format!("{counts} in {scanned_count} of {total} segments"),
        None => counts,
    }
}

/// Says what the list omits, so that an empty one is never mistaken for an error-free file.
pub fn format_qa_view_caveats(options: RenderOptions, app: &App) -> Vec<StyledText> {
    let unscored_count = app.qa.view.unscored_count;
    let edits_caveat = match app.scoring.status {
        _ if !app.shows_highlights => Some("Edits are not listed while marks are off.".into()),
        _ if unscored_count == 0 => None,
        ModelStatus::Unavailable(_) => Some("Edits are not listed: there is no model.".into()),
        _ => Some(format!(
            "The edits of {} are not listed: reopen the view after scoring.",
            format_count(unscored_count, "unscored segment")
        )),
    };
    let spelling_caveat =
        (app.spelling_caveat()).map(|caveat| format!("Spelling is not checked: {caveat}."));
    (edits_caveat.into_iter().chain(spelling_caveat))
        .map(|caveat| StyledText::new(caveat, options.theme[StyleRole::Warning]))
        .collect()
}

/// The source and the target of the current row, one screen row each.
pub fn format_qa_view_preview(
    options: RenderOptions,
    app: &App,
    dialog: &Dialog,
) -> Vec<StyledText> {
    let Some(DialogChoice::QaItem(item)) = dialog.current_choice() else {
        return Vec::new();
    };
    let segment_state = &app.session.segments()[item.segment_index];
    let target = format_excerpt(options, &segment_state.text, item.span.as_slice(), |text| {
        StyledText::new(text, options.theme[StyleRole::Selection])
    });
    vec![
        StyledText::new(&segment_state.source, options.theme[StyleRole::Muted]),
        target,
    ]
}

pub fn draw_qa_view_row(canvas: &mut Canvas, mut row: Rect, app: &App, item: &QaItem) {
    let (options, muted) = (canvas.options, canvas.style(StyleRole::Muted));
    let digit_count = app.session.segments().len().ilog10() as usize + 1;
    let number = format!("{:digit_count$}", item.segment_index + 1);
    let number_area = take_columns(&mut row, saturate_to_u16(digit_count + 2));
    canvas.draw_text(number_area, &number, muted);
    let severity_area = take_columns(&mut row, SEVERITY_WIDTH);
    if let Some(severity) = item.severity {
        let style = get_severity_style(options, severity);
        canvas.draw_text(severity_area, &severity.to_string(), style);
    }
    canvas.draw_text(take_columns(&mut row, LABEL_WIDTH), &item.label, muted);
    canvas.draw_text(row, &item.message, Style::new());
}
