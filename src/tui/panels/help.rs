//! The help page: a legend for the highlights, and every action with its keys.

use postedit_editor::{App, BindableAction, ConfidenceLevel, Keymap};
use postedit_qe::Operation;
use ratatui::style::Style;

use crate::canvas::{RenderOptions, StyledText};
use crate::theme::StyleRole;

const DESCRIPTION_WIDTH: usize = 38;

pub fn format_help_page(options: RenderOptions, app: &App) -> Vec<StyledText> {
    let (glyphs, plain) = (options.glyphs, Style::new());
    let format_heading = |title| StyledText::new(title, options.theme[StyleRole::Accent]);
    let format_tag_legend = |label, op, text| {
        StyledText::new(label, options.theme.label_style(op, ConfidenceLevel::High))
            .append(text, plain)
    };
    let grades = [
        (ConfidenceLevel::Low, " possible  "),
        (ConfidenceLevel::Medium, " likely  "),
        (ConfidenceLevel::High, " very likely"),
    ];
    let grades = grades
        .into_iter()
        .fold(StyledText::default(), |line, (grade, name)| {
            line.append(
                glyphs.underline(grade).repeat(3),
                options.theme.label_style(Operation::Rep, grade),
            )
            .append(name, plain)
        });
    let status_legend = [
        (glyphs.confirmed, "confirmed"),
        (glyphs.edited, "edited"),
        (glyphs.untranslated, "untranslated"),
        (glyphs.locked, "locked"),
        (glyphs.flagged, "flagged"),
    ];
    let status_legend = status_legend.map(|(glyph, name)| {
        StyledText::new(glyph, options.theme[StyleRole::Title]).append(format!(" {name}"), plain)
    });
    let mut paragraphs = vec![
        format_heading("Reading the screen"),
        format_tag_legend("R  REP  ", Operation::Rep, "replace these words"),
        format_tag_legend(
            "I  INS  ",
            Operation::Ins,
            "insert at [^], or somewhere near [?]",
        ),
        format_tag_legend("D  DEL  ", Operation::Del, "delete these words"),
        format_tag_legend(
            "B  BAD  ",
            Operation::Bad,
            "wrong, says a model without links",
        ),
        StyledText::new("!       ", options.theme[StyleRole::Warning])
            .append("a QA check fails", plain),
        grades,
        StyledText::join(status_legend, "  ", plain),
        StyledText::plain("Risk is the share of words that the model expects to be changed."),
    ];
    paragraphs.extend(format_key_bindings(options, &app.keymap));
    paragraphs
}

pub fn format_key_bindings<A: BindableAction>(
    options: RenderOptions,
    keymap: &Keymap<A>,
) -> Vec<StyledText> {
    let (muted, plain, mut paragraphs) =
        (options.theme[StyleRole::Muted], Style::new(), Vec::new());
    for (group, actions) in A::by_group() {
        let heading = StyledText::new(group.title(), options.theme[StyleRole::Accent]);
        paragraphs.extend([StyledText::default(), heading]);
        for &action in actions {
            let keys = keymap
                .keys(action)
                .iter()
                .take(2)
                .enumerate()
                .map(|(index, key)| {
                    StyledText::new(
                        key.to_string(),
                        if index == 0 {
                            options.theme[StyleRole::Title]
                        } else {
                            muted
                        },
                    )
                });
            let description =
                StyledText::plain(format!("{:DESCRIPTION_WIDTH$}", action.description()));
            paragraphs.push(StyledText::join(
                [description].into_iter().chain(keys),
                "  ",
                plain,
            ));
        }
    }
    paragraphs
}
