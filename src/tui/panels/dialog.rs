//! Titles, paragraphs and choice labels of the editor's dialogs.

use postedit_editor::{
    App, ConfidentEdit, Dialog, DialogChoice, DialogKind, MessageLevel, StatusMessage, format_count,
};
use postedit_pipeline::suggestions::TextRewriter;
use postedit_text::Span;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::form::{self, DialogFrame};
use super::{files, findings, help, notes};
use crate::canvas::{Canvas, RenderOptions, StyledText, take_columns};
use crate::theme::StyleRole;

/// The minimum number of bytes of context shown before the first match.
const LEADING_CONTEXT_BYTES: usize = 24;
/// No screen row can show this many matches.
const MAX_MATCHES_PER_ROW: usize = 200;
const MAX_LISTED_CONFLICTS: usize = 10;

pub fn draw(canvas: &mut Canvas, screen: Rect, app: &App, dialog: &Dialog) {
    let width = match dialog.kind {
        DialogKind::Threshold | DialogKind::GoTo | DialogKind::Filter | DialogKind::Spelling => 52,
        DialogKind::Replace
        | DialogKind::Concordance
        | DialogKind::Details
        | DialogKind::Conflict
        | DialogKind::QaView
        | DialogKind::FilePicker
        | DialogKind::ConfidentEdits => 110,
        _ => 76,
    };
    let frame = DialogFrame {
        title: format_title(app, dialog),
        width,
        paragraphs: format_paragraphs(canvas.options, app, dialog),
        preview: match dialog.kind {
            DialogKind::FilePicker => files::format_picker_preview(canvas.options, app, dialog),
            _ => findings::format_qa_view_preview(canvas.options, app, dialog),
        },
        // The threshold plot must stay readable while a threshold is typed.
        dims_background: dialog.kind != DialogKind::Threshold,
    };
    form::draw(canvas, screen, dialog, &frame, |canvas, row, choice| {
        draw_choice(canvas, row, app, dialog, choice);
    });
}

fn format_title(app: &App, dialog: &Dialog) -> String {
    let format_with_count = |title: &str, noun| match dialog.field_text(0) {
        "" => title.to_owned(),
        _ if dialog.is_truncated => {
            format!("{title}: over {}", format_count(dialog.choices.len(), noun))
        }
        _ => format!("{title}: {}", format_count(dialog.choices.len(), noun)),
    };
    match dialog.kind {
        DialogKind::Palette => "Commands".into(),
        DialogKind::Help => "Help".into(),
        DialogKind::Details => format!("Segment {}", app.focus() + 1),
        DialogKind::Threshold => "Threshold for this segment".into(),
        DialogKind::GoTo => "Go to".into(),
        DialogKind::Flag => format!("Flag segment {}", app.focus() + 1),
        DialogKind::Find => "Find in sources and targets".into(),
        DialogKind::Replace if app.search.replaces_substrings => {
            format_with_count("Replace also inside words", "segment")
        }
        DialogKind::Replace => format_with_count("Replace whole words", "segment"),
        DialogKind::ConfidentEdits => {
            let applied_edits = dialog
                .choices
                .iter()
                .filter_map(DialogChoice::as_applied_edit);
            let total = format_count(dialog.choices.len(), "confident edit");
            format!("Accept {} of {total}", applied_edits.count())
        }
        DialogKind::Filter => "List only segments".into(),
        DialogKind::Concordance => format_with_count("Concordance", "hit"),
        DialogKind::Conflict => format!("Conflict in segment {}", app.focus() + 1),
        DialogKind::QaView => findings::format_qa_view_title(app),
        DialogKind::Spelling => {
            format!(
                "Spelling: {}",
                app.selection().slice(&app.current_segment().text)
            )
        }
        DialogKind::Download => "Download".into(),
        DialogKind::SaveAs => "Save as".into(),
        DialogKind::FilePicker => files::format_picker_title(app),
        DialogKind::Quit => "Quit".into(),
    }
}

fn format_paragraphs(options: RenderOptions, app: &App, dialog: &Dialog) -> Vec<StyledText> {
    let segment_state = app.current_segment();
    match (dialog.kind, &segment_state.status.conflict) {
        (DialogKind::Help, _) => help::format_help_page(options, app),
        (DialogKind::Details, _) => notes::format_messages(options, &app.collect_details()),
        (DialogKind::Conflict, Some(conflict)) => {
            let versions = [
                ("Source  ", Some(&segment_state.source)),
                ("It was  ", conflict.old_source.as_ref()),
                ("The file", Some(&segment_state.text)),
                ("Yours   ", Some(&conflict.user_text)),
            ];
            let versions = versions.into_iter().filter_map(|(label, text)| {
                Some(StatusMessage::new(MessageLevel::Info, label, text?))
            });
            notes::format_messages(options, &versions.collect::<Vec<_>>())
        }
        (DialogKind::ConfidentEdits, _) => vec![preview_accepted_text(options, app, dialog)],
        (DialogKind::Download, _) => (app.model_switch.pending_download.iter())
            .map(|download| StyledText::plain(format!("The other model needs {download}.")))
            .collect(),
        (DialogKind::Flag, _) if app.document.supports_flags() => {
            let text = "Save writes the comment into the file, where the client can read it.";
            vec![StyledText::new(text, options.theme[StyleRole::Muted])]
        }
        (DialogKind::QaView, _) => findings::format_qa_view_caveats(options, app),
        (DialogKind::Spelling, _) if dialog.choices.is_empty() => {
            let text = format!("Finding suggestions{}", options.glyphs.ellipsis);
            vec![StyledText::new(text, options.theme[StyleRole::Muted])]
        }
        (DialogKind::Quit, _) => describe_unsaved_work(options, app),
        _ => Vec::new(),
    }
}

fn describe_unsaved_work(options: RenderOptions, app: &App) -> Vec<StyledText> {
    let mut paragraphs = Vec::new();
    let conflict_indices = app.conflict_indices();
    if !conflict_indices.is_empty() {
        let mut numbers: Vec<String> = (conflict_indices.iter().take(MAX_LISTED_CONFLICTS))
            .map(|index| (index + 1).to_string())
            .collect();
        if conflict_indices.len() > MAX_LISTED_CONFLICTS {
            numbers.push(options.glyphs.ellipsis.to_owned());
        }
        let message = format!(
            "{}: segment {}. The file does not hold your text there.",
            format_count(conflict_indices.len(), "unresolved conflict"),
            numbers.join(", ")
        );
        paragraphs.push(StyledText::new(message, options.theme[StyleRole::Error]));
    }
    let unsaved_count = app.session.unsaved_indices().len();
    if unsaved_count > 0 {
        let unsaved = format_count(unsaved_count, "changed segment");
        paragraphs.push(StyledText::plain(format!(
            "Not saved to the file: {unsaved}."
        )));
    }
    if let Some(open_count) = app.qa.open_count.filter(|&count| count > 0) {
        let text = app.describe_open_finding_count(open_count);
        paragraphs.push(StyledText::new(text, options.theme[StyleRole::Warning]));
    }
    paragraphs.extend(files::describe_other_files(app));
    paragraphs.push(match &app.status_line.store_error {
        Some(error) => StyledText::new(
            format!("Work that the file does not hold will be lost: {error}"),
            options.theme[StyleRole::Error],
        ),
        None => StyledText::plain("Your work is kept, and returns when you open the file again."),
    });
    paragraphs
}

fn draw_choice(
    canvas: &mut Canvas,
    mut row: Rect,
    app: &App,
    dialog: &Dialog,
    choice: &DialogChoice,
) {
    let (options, muted) = (canvas.options, canvas.style(StyleRole::Muted));
    let label = match choice {
        DialogChoice::Action(action) => {
            return form::draw_palette_row(canvas, row, &app.keymap, *action);
        }
        DialogChoice::ConcordanceHit(hit) => {
            let highlight_matches = |text, spans| {
                format_excerpt(options, text, spans, |hit| {
                    StyledText::new(hit, options.theme[StyleRole::Accent])
                })
            };
            row = canvas.draw_line_right_aligned(
                row,
                &StyledText::new(format!("  {}", hit.entry.origin), muted),
            );
            let half = row.width / 2;
            canvas.draw_line(
                take_columns(&mut row, half.saturating_sub(2)),
                &highlight_matches(&hit.entry.source, &hit.source),
            );
            take_columns(&mut row, 2);
            canvas.draw_line(row, &highlight_matches(&hit.entry.target, &hit.target));
            return;
        }
        DialogChoice::ReplacePreview(index, match_spans) => {
            canvas.draw_text(take_columns(&mut row, 8), &(index + 1).to_string(), muted);
            let format_replacement = |hit: &str| {
                super::diff::format_diff(options, hit, dialog.field_text(1), Style::new())
            };
            canvas.draw_line(
                row,
                &format_excerpt(
                    options,
                    &app.session.segments()[*index].text,
                    match_spans,
                    format_replacement,
                ),
            );
            return;
        }
        DialogChoice::ConfidentEdit(edit) => return draw_confident_edit(canvas, row, app, edit),
        DialogChoice::QaItem(item) => return findings::draw_qa_view_row(canvas, row, app, item),
        DialogChoice::Spelling(spelling) => spelling,
        DialogChoice::File(index) => return files::draw_picker_row(canvas, row, app, *index),
        DialogChoice::Filter(filter) => filter.name(),
        DialogChoice::SetFlag => "Keep the flag, with this comment",
        DialogChoice::RemoveFlag => "Remove the flag",
        DialogChoice::KeepTheirs => "Keep the file's",
        DialogChoice::TakeMine => "Take yours",
        DialogChoice::DeclineDownload => "Not now",
        DialogChoice::ApproveDownload => "Download it",
        DialogChoice::ResolveConflicts => "Resolve the conflicts",
        DialogChoice::SaveAndQuit if app.file_list.find_unsaved().is_some() => {
            "Save all files and quit"
        }
        DialogChoice::SaveAndQuit => "Save and quit",
        DialogChoice::QuitWithoutSaving => "Quit without saving",
        DialogChoice::KeepEditing => "Keep editing",
    };
    canvas.draw_text(row, label, Style::new());
}

fn draw_confident_edit(canvas: &mut Canvas, mut row: Rect, app: &App, edit: &ConfidentEdit) {
    let (options, suggestion) = (canvas.options, &edit.suggestion);
    let (verb, status_text, role) = match suggestion.review_reason {
        Some(reason) => ("skip", reason.to_string(), StyleRole::Warning),
        None => ("apply", suggestion.origin.to_string(), StyleRole::Success),
    };
    canvas.draw_text(take_columns(&mut row, 7), verb, options.theme[role]);
    row = canvas.draw_line_right_aligned(
        row,
        &StyledText::new(format!("  {status_text}"), options.theme[role]),
    );
    let (text, span) = (&app.current_segment().text, edit.span);
    // The change starts the row, so that a narrow screen cuts only the context after it.
    let change = StyledText::new(span.slice(text), options.theme[StyleRole::Removed])
        .append(
            format!("{}[", options.glyphs.arrow),
            options.theme[StyleRole::Muted],
        )
        .append(&suggestion.text, options.theme[StyleRole::Added])
        .append("] ", options.theme[StyleRole::Muted])
        .append(
            text[span.end..].trim_start(),
            options.theme[StyleRole::Muted],
        );
    canvas.draw_line(row, &change);
}

/// The target as accepting the dialog would leave it, compared with the working text.
fn preview_accepted_text(options: RenderOptions, app: &App, dialog: &Dialog) -> StyledText {
    let text = &app.current_segment().text;
    let mut rewrite = TextRewriter::new(text, app.suggestions.tokenization);
    for edit in dialog
        .choices
        .iter()
        .rev()
        .filter_map(DialogChoice::as_applied_edit)
    {
        rewrite.replace_span(edit.span, &edit.suggestion.text);
    }
    super::diff::format_diff(options, text, &rewrite.text, Style::new())
}

/// `text` from shortly before its first match, with each match styled by `format_match`.
pub(super) fn format_excerpt(
    options: RenderOptions,
    text: &str,
    match_spans: &[Span],
    format_match: impl Fn(&str) -> StyledText,
) -> StyledText {
    let first_match_start = match_spans.first().map_or(0, |hit| hit.start);
    let token_starts = postedit_editor::split_words_and_spaces(text)
        .into_iter()
        .map(|token| token.start);
    let mut offset = token_starts
        .take_while(|start| start + LEADING_CONTEXT_BYTES <= first_match_start)
        .last()
        .unwrap_or(0);
    let mut parts = vec![StyledText::new(
        if offset > 0 {
            options.glyphs.ellipsis
        } else {
            ""
        },
        options.theme[StyleRole::Muted],
    )];
    for hit in match_spans.iter().take(MAX_MATCHES_PER_ROW) {
        parts.extend([
            StyledText::plain(&text[offset..hit.start]),
            format_match(hit.slice(text)),
        ]);
        offset = hit.end;
    }
    StyledText::join(
        parts
            .into_iter()
            .chain([StyledText::plain(&text[offset..])]),
        "",
        Style::new(),
    )
}
