//! The focused segment's notes, context, flag and errors.

use postedit_editor::{BindableAction, Keymap, MessageLevel, StatusMessage};
use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::canvas::{Canvas, RenderOptions, StyledText, inset, saturate_to_u16};
use crate::theme::StyleRole;

pub fn get_message_style(options: RenderOptions, tone: MessageLevel) -> Style {
    match tone {
        MessageLevel::Info => Style::new(),
        MessageLevel::Success => options.theme[StyleRole::Success],
        MessageLevel::Warning => options.theme[StyleRole::Warning],
        MessageLevel::Error => options.theme[StyleRole::Error],
    }
}

/// Each line of each note, as a paragraph.
pub fn format_messages(options: RenderOptions, notes: &[StatusMessage]) -> Vec<StyledText> {
    let mut paragraphs = Vec::new();
    for note in notes {
        let label_style =
            options.theme[StyleRole::Accent].patch(get_message_style(options, note.level));
        let mut lines = note.text.lines();
        let label = StyledText::new(&note.label, label_style);
        paragraphs.push(label.append(
            format!("  {}", lines.next().unwrap_or_default()),
            Style::new(),
        ));
        paragraphs.extend(lines.map(StyledText::plain));
    }
    paragraphs
}

pub struct MessagesPanel {
    paragraphs: Vec<StyledText>,
    pub height: u16,
}

impl MessagesPanel {
    pub fn new(options: RenderOptions, area: Rect, notes: &[StatusMessage]) -> Self {
        let paragraphs = format_messages(options, notes);
        let lines = paragraphs.iter().map(|styled| {
            options
                .layout_text(&styled.text, inset(area, 2).width)
                .height()
        });
        let height = if paragraphs.is_empty() {
            0
        } else {
            saturate_to_u16(1 + lines.sum::<usize>())
        };
        Self { paragraphs, height }
    }

    /// `details_action` opens the dialog that shows the notes in full.
    pub fn draw<A: BindableAction>(
        &self,
        canvas: &mut Canvas,
        area: Rect,
        keymap: &Keymap<A>,
        details_action: A,
    ) {
        let overflow_hint = (area.height < self.height)
            .then(|| format!("{} shows all", keymap.key_label(details_action)));
        canvas.add_click_region(area, details_action.into());
        let mut content_area = canvas.draw_panel(
            area,
            "Notes",
            StyledText::new(
                overflow_hint.unwrap_or_default(),
                canvas.style(StyleRole::Muted),
            ),
        );
        for paragraph in &self.paragraphs {
            content_area = canvas.draw_paragraph(content_area, paragraph, 0);
        }
    }
}
