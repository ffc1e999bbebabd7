//! The annotator's header (progress) and footer (key hints for the current state).

use postedit_annotation::AnnotationStatus;
use postedit_editor::annotate::{AnnotatorDialogKind, AnnotatorState, AnnotatorView, Command};
use postedit_editor::{Action, DialogSpec, TextSide};
use ratatui::layout::Rect;

use crate::canvas::Canvas;
use crate::panels::footer::{self, DIALOG_HINTS, KeyHints, PAGE_HINTS};
use crate::panels::header;
use crate::theme::StyleRole;

pub fn draw_header(canvas: &mut Canvas, screen: Rect, state: &AnnotatorState) {
    let done_label = if state.is_adjudicating() {
        "settled"
    } else {
        "done"
    };
    let mut details = vec![format!(
        "{}/{} {done_label}",
        state.count_with_status(AnnotationStatus::Done),
        state.segment_indices.len()
    )];
    let skipped_count = state.count_with_status(AnnotationStatus::Skipped);
    details.extend((skipped_count > 0).then(|| format!("{skipped_count} skipped")));
    let save_status = match state.session.unexported_count() {
        _ if state.status_line.store_error.is_some() => (StyleRole::Error, "not stored".into()),
        0 => (StyleRole::Success, "nothing to export".into()),
        unexported_count => (StyleRole::Warning, format!("{unexported_count} to export")),
    };
    let status = [(StyleRole::Muted, state.annotator.to_string()), save_status];
    header::draw_bar(
        canvas,
        screen,
        &state.batch_name,
        state.current_item().languages.as_ref(),
        &details,
        status,
    );
}

pub fn draw_footer(canvas: &mut Canvas, screen: Rect, state: &AnnotatorState) {
    if let Some(dialog) = &state.dialog {
        let export_hints = [
            (Action::Accept, "choose"),
            (Action::Save, "export anyway"),
            (Action::Cancel, "cancel"),
        ];
        let hints = KeyHints {
            keymap: &state.dialog_keymap,
            prompt: None,
            left: match dialog.kind {
                AnnotatorDialogKind::Export => &export_hints,
                purpose if purpose.is_text_page() => &PAGE_HINTS,
                _ => &DIALOG_HINTS,
            },
            right: &[],
        };
        return footer::draw_bar(canvas, screen, state.status_line.notice.as_ref(), &hints);
    }
    let prompt = state
        .pending_link
        .as_ref()
        .map(|_| match state.cursor.side {
            _ if state.is_choosing_gap() => "Where is it missing?",
            TextSide::Source => "Link to which source word?",
            TextSide::Target => "Link to which target word?",
        });
    let hints = KeyHints {
        keymap: &state.keymap,
        prompt,
        left: &collect_hints(state),
        right: &[(Command::Help, "help")],
    };
    footer::draw_bar(canvas, screen, state.status_line.notice.as_ref(), &hints);
}

fn collect_hints(state: &AnnotatorState) -> Vec<(Command, &'static str)> {
    use Command::*;
    if let Some(linking) = &state.pending_link {
        let mut linked_positions = state
            .segment_view
            .labels
            .linked_positions(linking.anchors[0]);
        let is_linked = linked_positions.any(|position| position == state.cursor.position());
        return vec![
            (Link, if is_linked { "unlink" } else { "link" }),
            (Cancel, "cancel"),
            (Select, "select more"),
        ];
    }
    let mut hints = if state.is_adjudicating() {
        vec![(Done, "keep as shown"), (NextEdit, "next dispute")]
    } else {
        vec![(Done, "done")]
    };
    hints.extend(match state.view {
        AnnotatorView::EditList => None,
        AnnotatorView::AlignmentGraph => Some((ToggleAlignmentGraph, "back")),
        AnnotatorView::Matrix => Some((ToggleMatrix, "back")),
    });
    hints.extend([
        (Link, "link"),
        (TagOk, "OK"),
        (TagRep, "REP"),
        (TagIns, "INS"),
        (TagDel, "DEL"),
    ]);
    let has_edits = !state.segment_view.projection.edits.is_empty() && !state.is_adjudicating();
    hints.extend(has_edits.then_some((NextEdit, "next mark")));
    hints.extend((state.view == AnnotatorView::EditList).then_some((ToggleMatrix, "matrix")));
    hints.extend([
        (Skip, "skip"),
        (Undo, "undo"),
        (Export, "export"),
        (Palette, "commands"),
    ]);
    hints
}
