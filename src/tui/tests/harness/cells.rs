//! Helpers that read an in-memory screen buffer, and create key and mouse input for it.

use crossterm::event::{KeyModifiers, MouseEvent, MouseEventKind};
use postedit_editor::{BindableAction, Key, KeySymbol, Keymap};
use postedit_tui::TerminalInput;
use ratatui::buffer::{Buffer, Cell, CellWidth};
use ratatui::layout::Position;

/// Keys as `keys.toml` writes them, or text in quotes, with `_` for a space: `tab enter "weiße"`.
pub fn parse_key_script(script: &str) -> Vec<Key> {
    let create_key = |character| Key::from(KeySymbol::Char(character));
    let parse_step = |step: &str| match step
        .strip_prefix('"')
        .and_then(|text| text.strip_suffix('"'))
    {
        Some(text) => text.replace('_', " ").chars().map(create_key).collect(),
        None => vec![step.parse().unwrap()],
    };
    script.split_whitespace().flat_map(parse_step).collect()
}

/// A mouse event on the first cell of the first occurrence of `text`, at or below the first row
/// that contains `anchor`.
#[track_caller]
pub fn create_mouse_input(
    buffer: &Buffer,
    kind: MouseEventKind,
    anchor: &str,
    text: &str,
) -> TerminalInput {
    let rows = read_rows(buffer);
    let mut below = (rows.iter().zip(0..)).skip_while(|(row, _)| !row.contains(anchor));
    let found = below
        .find_map(|(row_text, row)| Some((row_text[..row_text.find(text)?].cell_width(), row)));
    let Some((column, row)) = found else {
        panic!("no {text:?} in:\n{}", rows.join("\n"));
    };
    TerminalInput::Mouse(MouseEvent {
        kind,
        column,
        row,
        modifiers: KeyModifiers::NONE,
    })
}

/// Assertions for a test harness that renders into an in-memory buffer.
pub trait ScreenAssertions {
    fn buffer(&self) -> &Buffer;

    fn rows(&self) -> Vec<String> {
        read_rows(self.buffer())
    }

    fn screen_text(&self) -> String {
        self.rows().join("\n")
    }

    #[track_caller]
    fn assert_shows(&mut self, text: &str) -> &mut Self {
        let screen_text = self.screen_text();
        assert!(screen_text.contains(text), "no {text:?} in:\n{screen_text}");
        self
    }

    #[track_caller]
    fn assert_hides(&mut self, text: &str) -> &mut Self {
        let screen_text = self.screen_text();
        assert!(
            !screen_text.contains(text),
            "{text:?} is in:\n{screen_text}"
        );
        self
    }
}

pub fn read_rows(buffer: &Buffer) -> Vec<String> {
    let read_row = |y| {
        iter_visible_cells(buffer, y)
            .map(Cell::symbol)
            .collect::<String>()
    };
    (0..buffer.area.height)
        .map(|y| read_row(y).trim_end().to_owned())
        .collect()
}

/// The cells of a row, without those that wide characters cover.
fn iter_visible_cells(buffer: &Buffer, y: u16) -> impl Iterator<Item = &Cell> {
    let next =
        move |&x: &u16| Some(x + buffer[(x, y)].cell_width()).filter(|&x| x < buffer.area.width);
    std::iter::successors(Some(0), next).map(move |x| &buffer[(x, y)])
}

/// Formats the screen's text, then a map of the same cells with one letter per style, and a legend.
pub fn format_snapshot(buffer: &Buffer, cursor: Option<Position>) -> String {
    let describe_style = |cell: &Cell| format!("{} on {}, {:?}", cell.fg, cell.bg, cell.modifier);
    let mut styles = vec![describe_style(&Cell::EMPTY)];
    let get_style_letter = |index: usize| {
        " abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
            .chars()
            .nth(index)
            .unwrap()
    };
    let mut map = String::new();
    for y in 0..buffer.area.height {
        let mut row = String::new();
        for cell in iter_visible_cells(buffer, y) {
            let index = styles
                .iter()
                .position(|style| *style == describe_style(cell))
                .unwrap_or_else(|| {
                    styles.push(describe_style(cell));
                    styles.len() - 1
                });
            row.extend(std::iter::repeat_n(
                get_style_letter(index),
                cell.cell_width().into(),
            ));
        }
        map += &format!("{}\n", row.trim_end());
    }
    let legend = styles
        .iter()
        .enumerate()
        .skip(1)
        .map(|(index, style)| format!("{}: {style}\n", get_style_letter(index)));
    format!(
        "{}\n\ncursor: {:?}\n\n{map}\n{}",
        read_rows(buffer).join("\n"),
        cursor,
        legend.collect::<String>()
    )
}

/// `heading` is the Markdown that starts each group's section.
#[track_caller]
pub fn assert_manual_lists_keys<A: BindableAction>(heading: &str) {
    let (keymap, manual) = (
        Keymap::<A>::default(),
        include_str!("../../../../docs/keys.md"),
    );
    for (group, actions) in A::by_group() {
        let mut section = format!(
            "{heading} {}\n\n| Keys | Action | Name |\n|---|---|---|\n",
            group.title()
        );
        for &action in actions {
            let keys: Vec<String> = keymap
                .keys(action)
                .iter()
                .map(|key| format!("`{key}`"))
                .collect();
            section += &format!(
                "| {} | {} | `{}` |\n",
                keys.join(", "),
                action.description(),
                action.name()
            );
        }
        assert!(
            manual.contains(&format!("{section}\n")),
            "docs/keys.md should have:\n\n{section}"
        );
    }
}
