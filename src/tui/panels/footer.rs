//! The footer: key hints for the current state, or a notice from the last action.

use postedit_checks::{CheckKind, Finding};
use postedit_editor::{Action, App, BindableAction, DialogKind, EditorView, Keymap, StatusMessage};
use postedit_qe::Operation;
use ratatui::layout::Rect;

use super::notes;
use crate::canvas::{Canvas, StyledText, inset, saturate_to_u16, skip_columns, skip_rows};
use crate::theme::StyleRole;

const SPACING: u16 = 3;

pub const PAGE_HINTS: [(Action, &str); 3] = [
    (Action::Down, "scroll"),
    (Action::NextSegment, "page"),
    (Action::Cancel, "close"),
];
pub const DIALOG_HINTS: [(Action, &str); 2] = [(Action::Accept, "OK"), (Action::Cancel, "cancel")];

pub struct KeyHints<'a, A> {
    pub keymap: &'a Keymap<A>,
    pub prompt: Option<&'a str>,
    /// In descending priority. Hints that do not fit are omitted.
    pub left: &'a [(A, &'a str)],
    pub right: &'a [(A, &'a str)],
}

pub fn draw(canvas: &mut Canvas, screen: Rect, app: &App) {
    let prompt = if app.selection().is_empty() {
        "Type what is missing"
    } else {
        "Type over it"
    };
    let global_hints = [(Action::Help, "help"), (Action::Palette, "commands")];
    let hints = KeyHints {
        keymap: &app.keymap,
        prompt: (app.awaits_replacement() && app.dialog.is_none()).then_some(prompt),
        left: &collect_hints(app),
        right: if app.dialog.is_none() {
            &global_hints
        } else {
            &[]
        },
    };
    draw_bar(canvas, screen, app.status_line.notice.as_ref(), &hints);
}

/// Draws `notice`, or `hints` if there is none. A wrapped notice extends upwards over the panels.
pub fn draw_bar<A: BindableAction>(
    canvas: &mut Canvas,
    screen: Rect,
    notice: Option<&StatusMessage>,
    hints: &KeyHints<A>,
) {
    let Some(notice) = notice else {
        let area = skip_rows(screen, screen.height - 1);
        canvas.fill(area, " ", canvas.style(StyleRole::Bar));
        return draw_hints(canvas, inset(area, 2), hints);
    };
    let text = StyledText::new(
        &notice.text,
        notes::get_message_style(canvas.options, notice.level),
    );
    let height = saturate_to_u16(
        canvas
            .options
            .layout_text(&notice.text, inset(screen, 2).width)
            .height(),
    );
    let area = skip_rows(screen, screen.height - height.min(screen.height / 2));
    canvas.fill(area, " ", canvas.style(StyleRole::Bar));
    canvas.draw_paragraph(inset(area, 2), &text, 0);
}

pub fn draw_hints<A: BindableAction>(canvas: &mut Canvas, mut area: Rect, hints: &KeyHints<A>) {
    let options = canvas.options;
    let format_hint = |&(action, label): &(A, &str)| {
        let key = hints.keymap.keys(action).first()?.to_string();
        let styled = StyledText::new(key, options.theme[StyleRole::Title])
            .append(format!(" {label}"), options.theme[StyleRole::Muted]);
        Some((action, options.measure_width(&styled.text), styled))
    };
    for (action, width, styled) in hints.right.iter().filter_map(format_hint) {
        canvas.add_click_region(
            skip_columns(area, area.width.saturating_sub(width)),
            action.into(),
        );
        area = canvas.draw_line_right_aligned(area, &styled);
        area.width = area.width.saturating_sub(SPACING);
    }
    if let Some(prompt) = hints.prompt {
        area = skip_columns(
            canvas.draw_text(area, prompt, canvas.style(StyleRole::Accent)),
            SPACING,
        );
    }
    for (action, width, styled) in hints.left.iter().filter_map(format_hint) {
        if width <= area.width {
            canvas.add_click_region(Rect { width, ..area }, action.into());
            area = skip_columns(canvas.draw_line(area, &styled), SPACING);
        }
    }
}

/// The hints of the actions that resolve `finding`.
fn collect_finding_hints(finding: &Finding) -> &'static [(Action, &'static str)] {
    use Action::*;
    match (finding.kind, &finding.fix) {
        (_, Some(_)) => &[(FixFinding, "fix"), (IgnoreFinding, "ignore")],
        (CheckKind::Spelling, None) => &[
            (FixFinding, "fix"),
            (AddWord, "add word"),
            (IgnoreFinding, "ignore"),
        ],
        _ => &[(IgnoreFinding, "ignore")],
    }
}

fn collect_hints(app: &App) -> Vec<(Action, &'static str)> {
    use Action::*;
    match app
        .dialog
        .as_ref()
        .map(|dialog| (dialog.kind, dialog.focused_field))
    {
        Some((DialogKind::Help | DialogKind::Details, _)) => {
            return PAGE_HINTS.into();
        }
        Some((DialogKind::Replace, field)) => {
            let toggle_label = if app.search.replaces_substrings {
                "whole words"
            } else {
                "also inside words"
            };
            let next_step = if field == 0 {
                (NextEdit, "next line")
            } else {
                (Accept, "replace all")
            };
            return vec![
                next_step,
                (Alternatives, toggle_label),
                (Down, "scroll"),
                (Cancel, "cancel"),
            ];
        }
        Some((DialogKind::ConfidentEdits, _)) => {
            return vec![(Accept, "apply"), (Cancel, "cancel")];
        }
        Some((DialogKind::Concordance, _)) => return vec![(Accept, "insert"), (Cancel, "close")],
        Some((DialogKind::QaView, _)) => {
            return vec![
                (Accept, "go to"),
                (FixFinding, "fix"),
                (AddWord, "add word"),
                (IgnoreFinding, "ignore"),
                (Cancel, "close"),
            ];
        }
        Some((DialogKind::Spelling, _)) => {
            return vec![
                (Accept, "replace"),
                (AddWord, "add word"),
                (Cancel, "cancel"),
            ];
        }
        Some((DialogKind::FilePicker, _)) => return vec![(Accept, "open"), (Cancel, "close")],
        Some(_) => return DIALOG_HINTS.into(),
        None if app
            .suggestions
            .list
            .as_ref()
            .is_some_and(|suggestion_list| suggestion_list.edit_index.is_none()) =>
        {
            return app
                .has_suggestions()
                .then_some((Accept, "take"))
                .into_iter()
                .chain([(Cancel, "cancel")])
                .collect();
        }
        None if app.awaits_replacement() => {
            return vec![(NextEdit, "next mark"), (Cancel, "cancel")];
        }
        None => {}
    }
    let findings = &app.qa.findings;
    if let Some(index) = app.selected_finding_index() {
        let mut hints = collect_finding_hints(&findings[index]).to_vec();
        hints.extend((findings.len() > 1).then_some((NextFinding, "next finding")));
        hints.extend([(QaView, "QA view"), (Confirm, "confirm")]);
        return hints;
    }
    let is_fixable = |finding: &Finding| collect_finding_hints(finding)[0].0 == FixFinding;
    let accept_label =
        app.focused_edit_index()
            .map(|index| match app.projection.edits[index].edit.op {
                _ if app.has_suggestions() => "take",
                Operation::Rep => "replace",
                Operation::Ins => "insert",
                Operation::Del => "delete",
                Operation::Bad => "mend",
            });
    let (has_scores, is_graph_view) = (
        !app.projection.target.is_empty(),
        app.view == EditorView::AlignmentGraph,
    );
    let hints = [
        (
            app.current_segment().status.conflict.is_some(),
            ResolveConflict,
            "resolve",
        ),
        (
            accept_label.is_some(),
            Accept,
            accept_label.unwrap_or_default(),
        ),
        (accept_label.is_some(), Dismiss, "dismiss"),
        (
            app.projection.edits.len() > usize::from(accept_label.is_some()),
            NextEdit,
            "next mark",
        ),
        (app.find_missing_inline_unit().is_some(), InsertTag, "tag"),
        (findings.iter().any(is_fixable), FixFinding, "fix"),
        (is_graph_view, ToggleAlignmentGraph, "back"),
        (!app.is_scratch(), Confirm, "confirm"),
        (
            app.session.unsaved_indices().len() > 0 && !app.is_scratch(),
            Save,
            "save",
        ),
        (!findings.is_empty(), NextFinding, "next finding"),
        (!app.file_list.entries.is_empty(), OpenFile, "files"),
        (app.is_scratch(), NextSegment, "next case"),
        (has_scores && !is_graph_view, ToggleAlignmentGraph, "ladder"),
        (true, Quit, "quit"),
        (
            app.may_have_confident_edits(),
            AcceptConfident,
            "accept confident",
        ),
        (has_scores, Alternatives, "alternatives"),
        (true, Undo, "undo"),
        (!app.is_scratch(), NextWithIssues, "next risky"),
        (!app.is_scratch(), QaView, "QA view"),
    ];
    hints
        .into_iter()
        .filter(|hint| hint.0)
        .map(|(_, action, label)| (action, label))
        .collect()
}
