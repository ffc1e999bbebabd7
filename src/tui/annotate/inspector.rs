//! Inspector for the label at the cursor: its tag, provenance and links.

use postedit_annotation::{Label, LabelOrigin, TokenPosition};
use postedit_editor::ConfidenceLevel;
use postedit_editor::annotate::{AnnotatorState, Command};
use postedit_qe::Operation;
use postedit_text::SentencePair;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::lists::{format_duration, format_severity};
use crate::canvas::{Canvas, RenderOptions, StyledText, take_rows};
use crate::panels::footer::{KeyHints, draw_hints};
use crate::theme::StyleRole;

pub const HEIGHT: u16 = 5;

pub fn draw(canvas: &mut Canvas, area: Rect, state: &AnnotatorState) {
    let (options, segment_view, position) =
        (canvas.options, &state.segment_view, state.cursor.position());
    let (label, muted) = (
        segment_view.labels.label(position),
        options.theme[StyleRole::Muted],
    );
    let kind = match position {
        TokenPosition::Source(_) => "source word",
        TokenPosition::Target(_) => "target word",
        TokenPosition::Gap(_) => "gap",
    };
    let mut area = canvas.draw_panel(area, "Label", StyledText::new(kind, muted));
    let row = take_rows(&mut area, 1);
    let severity = label
        .severity
        .map(|severity| format_severity(options, severity));
    let row = canvas.draw_line_right_aligned(row, &severity.unwrap_or_default());
    let words = format!("  {}", format_position(&segment_view.pair, position));
    canvas.draw_line(
        row,
        &format_tag(options, label.tag).append(words, Style::new()),
    );

    let linked_words = segment_view
        .labels
        .linked_positions(position)
        .map(|linked_position| {
            StyledText::plain(format_position(&segment_view.pair, linked_position))
        });
    let links = match StyledText::join(linked_words, ", ", muted) {
        empty if empty.text.is_empty() => StyledText::new("no links", muted),
        joined => StyledText::join([StyledText::new("linked to", muted), joined], " ", muted),
    };
    canvas.draw_line(take_rows(&mut area, 1), &links);
    canvas.draw_text(take_rows(&mut area, 1), &format_provenance(&label), muted);
    let hints = KeyHints {
        keymap: &state.keymap,
        prompt: None,
        left: &[
            (Command::Unlink, "unlink"),
            (Command::CycleSeverity, "severity"),
            (Command::Comment, "comment"),
            (Command::LinkGap, "gap"),
        ],
        right: &[],
    };
    draw_hints(canvas, area.rows().next_back().unwrap_or_default(), &hints);
}

pub fn format_tag(options: RenderOptions, tag: Option<Operation>) -> StyledText {
    match tag {
        Some(op) => StyledText::new(
            op.to_string(),
            options.theme.label_style(op, ConfidenceLevel::High),
        ),
        None => StyledText::new("OK", options.theme[StyleRole::Success]),
    }
}

/// The word at `position`. A gap is formatted as the preceding word and `[^]`.
pub fn format_position(pair: &SentencePair, position: TokenPosition) -> String {
    match position {
        TokenPosition::Source(word) => pair.source.word(word.0).into(),
        TokenPosition::Target(word) => pair.target.word(word.0).into(),
        TokenPosition::Gap(gap) if gap.0 == 0 => "[^]".into(),
        TokenPosition::Gap(gap) => format!("{} [^]", pair.target.word(gap.0 - 1)),
    }
}

fn format_provenance(label: &Label<Option<Operation>>) -> String {
    let origin = match (label.provenance.origin, label.p) {
        (LabelOrigin::Blank, _) => "blank".into(),
        (LabelOrigin::Model, Some(p)) => format!("model ({p:.2})"),
        (LabelOrigin::Model, None) => "model".into(),
        (LabelOrigin::PostEdit, _) => "from a post-edit".into(),
        (LabelOrigin::Unspecified, _) => "from the file".into(),
        (LabelOrigin::Propagated, _) => "by rule".into(),
        (LabelOrigin::Manual, _) => "set".to_owned(),
    };
    match &label.provenance.sign_off {
        Some(review_info) if label.provenance.origin == LabelOrigin::Manual => {
            format!(
                "set by {} after {}",
                review_info.annotator,
                format_duration(review_info.seconds)
            )
        }
        Some(review_info) => format!("{origin}, confirmed by {}", review_info.annotator),
        None => format!("{origin}, not reviewed"),
    }
}
