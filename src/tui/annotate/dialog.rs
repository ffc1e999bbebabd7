//! Titles, paragraphs and choice labels of the annotator's dialogs.

use postedit_editor::annotate::{
    AnnotatorChoice, AnnotatorDialog, AnnotatorDialogKind, AnnotatorState,
};
use postedit_editor::format_count;
use postedit_qe::Operation;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::inspector::format_tag;
use crate::canvas::{Canvas, RenderOptions, StyledText, take_columns};
use crate::panels::form::{self, DialogFrame};
use crate::panels::{help, notes};
use crate::theme::StyleRole;

pub fn draw(canvas: &mut Canvas, screen: Rect, state: &AnnotatorState, dialog: &AnnotatorDialog) {
    let (options, segment_number) = (canvas.options, state.focus() + 1);
    let is_contradiction =
        |choice: &&AnnotatorChoice| matches!(choice, AnnotatorChoice::Contradiction(..));
    let contradiction_summary = format_count(
        dialog.choices.iter().filter(is_contradiction).count(),
        "contradiction",
    );
    let (title, width, paragraphs) = match dialog.kind {
        AnnotatorDialogKind::Palette => ("Commands".into(), 76, Vec::new()),
        AnnotatorDialogKind::Help => ("Help".into(), 76, format_help_page(options, state)),
        AnnotatorDialogKind::Details => (
            format!("Segment {segment_number}"),
            110,
            format_details(options, state),
        ),
        AnnotatorDialogKind::GoTo => ("Go to".into(), 52, Vec::new()),
        AnnotatorDialogKind::Comment => (
            format!("Comment on segment {segment_number}"),
            76,
            Vec::new(),
        ),
        AnnotatorDialogKind::Contradictions => (contradiction_summary, 90, Vec::new()),
        AnnotatorDialogKind::Export => (
            format!("Before you export: {contradiction_summary}"),
            90,
            Vec::new(),
        ),
        AnnotatorDialogKind::Quit => ("Quit".into(), 76, format_quit_prompt(options, state)),
    };
    let frame = DialogFrame {
        title,
        width,
        paragraphs,
        preview: Vec::new(),
        dims_background: true,
    };
    form::draw(canvas, screen, dialog, &frame, |canvas, row, &choice| {
        draw_choice(canvas, row, state, choice)
    });
}

fn draw_choice(
    canvas: &mut Canvas,
    mut row: Rect,
    state: &AnnotatorState,
    choice: AnnotatorChoice,
) {
    let label = match choice {
        AnnotatorChoice::Command(command) => {
            return form::draw_palette_row(canvas, row, &state.keymap, command);
        }
        AnnotatorChoice::Contradiction(index, contradiction) => {
            canvas.draw_text(
                take_columns(&mut row, 7),
                &(index + 1).to_string(),
                canvas.style(StyleRole::Muted),
            );
            &contradiction.describe(&state.session.items()[index].pair)
        }
        AnnotatorChoice::ExportAnyway => "Export anyway",
        AnnotatorChoice::ExportAndQuit => "Export and quit",
        AnnotatorChoice::QuitWithoutExport => "Quit without exporting",
        AnnotatorChoice::KeepWorking => "Keep working",
    };
    canvas.draw_text(row, label, Style::new());
}

fn format_details(options: RenderOptions, state: &AnnotatorState) -> Vec<StyledText> {
    let id = StyledText::new("Id", options.theme[StyleRole::Accent])
        .append(format!("  {}", state.current_item().id), Style::new());
    [
        vec![id],
        notes::format_messages(options, &state.collect_messages()),
    ]
    .concat()
}

fn format_quit_prompt(options: RenderOptions, state: &AnnotatorState) -> Vec<StyledText> {
    let changed_summary = format_count(state.session.unexported_count(), "changed segment");
    let storage_message = match &state.status_line.store_error {
        Some(error) => StyledText::new(
            format!("Labels that are not exported will be lost: {error}"),
            options.theme[StyleRole::Error],
        ),
        None => {
            StyledText::plain("Your work is kept, and returns when you run the same command again.")
        }
    };
    vec![
        StyledText::plain(format!(
            "Not exported to {}: {changed_summary}.",
            state.output_name
        )),
        storage_message,
    ]
}

fn format_help_page(options: RenderOptions, state: &AnnotatorState) -> Vec<StyledText> {
    let format_heading = |title| StyledText::new(title, options.theme[StyleRole::Accent]);
    let format_tag_legend = |op, text| format_tag(options, Some(op)).append(text, Style::new());
    let glyphs = options.glyphs;
    let status_legend = [
        (glyphs.confirmed, "done"),
        (glyphs.edited, "begun"),
        (glyphs.skipped, "skipped"),
        (glyphs.flagged, "has a comment"),
    ];
    let status_legend = status_legend.map(|(glyph, name)| {
        StyledText::new(glyph, options.theme[StyleRole::Title])
            .append(format!(" {name}"), Style::new())
    });
    let mut paragraphs = vec![
        format_heading("The rules"),
        StyledText::plain("Link each word to its translation, even if that is wrong."),
        format_tag_legend(
            Operation::Rep,
            "  a wrong translation: both ends of its links",
        ),
        format_tag_legend(Operation::Del, "  a target word to remove: it has no link"),
        format_tag_legend(
            Operation::Ins,
            "  a source word left out, linked to the gap [^] where it belongs",
        ),
        StyledText::new("!    ", options.theme[StyleRole::Warning])
            .append("tags and links contradict each other", Style::new()),
        StyledText::join(status_legend, "  ", Style::new()),
        StyledText::default(),
        format_heading("The mouse"),
        StyledText::plain("Drag along a text to select, and to the other to link or unlink."),
        StyledText::plain("A right click marks a word or gap, or makes it OK again."),
    ];
    paragraphs.extend(help::format_key_bindings(options, &state.keymap));
    paragraphs
}
