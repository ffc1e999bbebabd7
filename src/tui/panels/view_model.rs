//! The view model of the focused segment, shared by the editor and the annotator.

use postedit_editor::{App, ProjectedEdit, ProjectedEdits, TextSide, describe_code};
use postedit_formats::Segment;
use postedit_text::Span;
use postedit_text::inline::{self, TextPart};
use ratatui::style::Style;

use super::highlight_spans;
use crate::canvas::{RenderOptions, StyledText};
use crate::text_layout::{self, TextCell};
use crate::theme::StyleRole;

pub struct SegmentViewModel<'a> {
    /// Counted from 1.
    pub segment_number: usize,
    /// The segment in its file, which declares its codes. Annotation has none.
    pub segment: Option<&'a Segment>,
    pub source: PaneState<'a>,
    pub target: PaneState<'a>,
    pub projected_edits: &'a ProjectedEdits,
    /// The index of the edit that key commands apply to.
    pub focused_edit: Option<usize>,
    pub shows_edits: bool,
    /// A byte offset in the target, and the suggestion previewed there (empty for a deletion).
    pub preview: Option<(usize, &'a str)>,
    /// True in the editor, where the target accepts typing and all edits come from the model.
    pub is_editable: bool,
}

/// The text and highlights of the source pane or the target pane.
#[derive(Default)]
pub struct PaneState<'a> {
    pub text: &'a str,
    /// The byte offset that must stay visible.
    pub cursor: usize,
    /// An empty span is the caret of the INS there.
    pub selected: Vec<Span>,
    /// The spans aligned with the word at the cursor, which is in the other pane.
    pub linked: Vec<Span>,
    /// The spans of QA findings, or of disagreements between annotators.
    pub flagged: Vec<Span>,
    /// Status labels drawn after the panel's title.
    pub status_labels: Vec<(StyleRole, String)>,
}

impl<'a> SegmentViewModel<'a> {
    pub fn from_editor(app: &'a App) -> Self {
        let (segment_state, findings) = (app.current_segment(), &app.qa.findings);
        let word = app.projection.word_index_at(app.cursor()).into_iter();
        let linked: Vec<Span> = word
            .flat_map(|word| app.projection.source_spans(word))
            .collect();
        let proportional_offset =
            app.cursor() * segment_state.source.len() / segment_state.text.len().max(1);
        Self {
            segment_number: app.focus() + 1,
            segment: Some(app.file_segment()),
            source: PaneState {
                text: &segment_state.source,
                cursor: linked
                    .first()
                    .map_or(proportional_offset, |word| word.start),
                linked,
                flagged: findings
                    .iter()
                    .flat_map(|finding| finding.source.clone())
                    .collect(),
                ..PaneState::default()
            },
            target: PaneState {
                text: &segment_state.text,
                cursor: app.cursor(),
                selected: std::iter::once(app.selection())
                    .filter(|span| !span.is_empty())
                    .collect(),
                linked: Vec::new(),
                flagged: findings
                    .iter()
                    .flat_map(|finding| finding.target.clone())
                    .collect(),
                status_labels: collect_status_labels(app),
            },
            projected_edits: &app.projection,
            focused_edit: app.focused_edit_index(),
            shows_edits: app.can_show_edits(),
            preview: app
                .inline_preview()
                .map(|(offset, suggestion)| (offset, suggestion.text.as_str())),
            is_editable: true,
        }
    }

    pub fn pane(&self, side: TextSide) -> &PaneState<'a> {
        match side {
            TextSide::Source => &self.source,
            TextSide::Target => &self.target,
        }
    }

    pub fn create_cells(&self, options: RenderOptions, side: TextSide) -> Vec<TextCell<'a>> {
        let text = self.pane(side).text;
        match self.segment {
            Some(segment) => text_layout::create_segment_cells(text, segment, options.glyphs),
            None => text_layout::create_text_cells(text, options.glyphs),
        }
    }

    pub fn get_edit(&self, index: Option<usize>) -> Option<&'a ProjectedEdit> {
        index.map(|index| &self.projected_edits.edits[index])
    }

    /// The highlight of the edit at `edit_index`, or the default style for `None`.
    pub fn get_word_style(&self, options: RenderOptions, edit_index: Option<usize>) -> Style {
        let get_highlight = |edit| options.highlight_style(edit, edit_index == self.focused_edit);
        self.get_edit(edit_index)
            .map_or(Style::new(), get_highlight)
    }
}

impl PaneState<'_> {
    /// Whether the INS caret at the empty span `caret_span` is selected.
    pub fn is_caret_selected(&self, caret_span: Span) -> bool {
        (self.selected.iter()).any(|&span| span == caret_span || span.overlaps(caret_span))
    }

    /// The text in `part`, drawn in `style` except where it is selected.
    pub fn format_excerpt(&self, options: RenderOptions, part: Span, style: Style) -> StyledText {
        let selected = self.selected.iter().filter(|span| span.overlaps(part));
        let clip_to_part = |span: &Span| {
            let [start, end] =
                [span.start, span.end].map(|offset| offset.clamp(part.start, part.end));
            (
                Span::new(start - part.start, end - part.start),
                options.theme[StyleRole::Selection],
            )
        };
        highlight_spans(part.slice(self.text), selected.map(clip_to_part), style)
    }
}

fn collect_status_labels(app: &App) -> Vec<(StyleRole, String)> {
    let segment_state = app.current_segment();
    let status = if segment_state.locked {
        Some((StyleRole::Warning, "locked"))
    } else if segment_state.status.confirmed {
        Some((StyleRole::Success, "confirmed"))
    } else if segment_state.text.is_empty() {
        Some((StyleRole::Warning, "untranslated"))
    } else {
        segment_state
            .is_edited()
            .then_some((StyleRole::Muted, "edited"))
    };
    let count_characters = |piece| match piece {
        TextPart::Text(text) => text.chars().count(),
        TextPart::Tag(_) => 0,
    };
    let limit = app.document.segments()[app.focus()]
        .max_length
        .map(|limit| {
            let indentation = app.file_segment().find_indentation(&segment_state.text);
            let character_count = inline::split_at_stand_ins(&segment_state.text)
                .map(count_characters)
                .sum::<usize>()
                - indentation.into_iter().map(Span::len).sum::<usize>();
            let role = if character_count > limit {
                StyleRole::Error
            } else {
                StyleRole::Muted
            };
            (role, format!("{character_count}/{limit} characters"))
        });
    let status = status.map(|(role, status)| (role, status.to_owned()));
    let code = app.find_code_at_cursor().and_then(|code| {
        Some((
            StyleRole::Muted,
            format!("{} {}", code.label, describe_code(code)?),
        ))
    });
    status.into_iter().chain(limit).chain(code).collect()
}
