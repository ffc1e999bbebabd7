//! The Unicode and ASCII glyph sets: borders, icons and substitutes for invisible characters.

use postedit_editor::{ConfidenceLevel, GlyphChoice};

pub struct Glyphs {
    pub horizontal: &'static str,
    pub vertical: &'static str,
    pub heavy_vertical: &'static str,
    /// Indexed by the sum of [`UP`], [`DOWN`], [`LEFT`] and [`RIGHT`].
    box_lines: [&'static str; 16],
    heavy_box_lines: [&'static str; 16],
    /// Underlines for weak, medium and strong highlights, indexed by `ConfidenceLevel`.
    underlines: [&'static str; 3],
    pub pointer: &'static str,
    pub arrow: &'static str,
    pub separator: &'static str,
    pub ellipsis: &'static str,
    pub confirmed: &'static str,
    pub edited: &'static str,
    pub untranslated: &'static str,
    pub locked: &'static str,
    pub skipped: &'static str,
    pub flagged: &'static str,
    pub bar_filled: &'static str,
    pub bar_empty: &'static str,
    pub hollow_dot: &'static str,
    pub filled_dot: &'static str,
    /// A cell of the link matrix that has no link.
    pub no_link: &'static str,
    pub unlinked: &'static str,
    pub line_break: &'static str,
    pub tab: &'static str,
    /// The substitute for an unprintable or zero-width grapheme.
    pub invisible: &'static str,
}

pub const UP: u8 = 1;
pub const DOWN: u8 = 2;
pub const LEFT: u8 = 4;
pub const RIGHT: u8 = 8;

const UNICODE: Glyphs = Glyphs {
    horizontal: "─",
    vertical: "│",
    heavy_vertical: "┃",
    box_lines: [
        " ", "│", "│", "│", "─", "╯", "╮", "┤", "─", "╰", "╭", "├", "─", "┴", "┬", "┼",
    ],
    heavy_box_lines: [
        " ", "┃", "┃", "┃", "━", "┛", "┓", "┫", "━", "┗", "┏", "┣", "━", "┻", "┳", "╋",
    ],
    underlines: ["╌", "─", "━"],
    pointer: "▸",
    arrow: "→",
    separator: " · ",
    ellipsis: "…",
    confirmed: "✓",
    edited: "•",
    untranslated: "○",
    locked: "⊘",
    skipped: "»",
    flagged: "⚑",
    bar_filled: "━",
    bar_empty: "─",
    hollow_dot: "∘",
    filled_dot: "●",
    no_link: "·",
    unlinked: "×",
    line_break: "↵",
    tab: "⇥",
    invisible: "¤",
};

const ASCII: Glyphs = Glyphs {
    horizontal: "-",
    vertical: "|",
    heavy_vertical: "#",
    box_lines: [
        " ", "|", "|", "|", "-", "'", ".", "+", "-", "'", ".", "+", "-", "+", "+", "+",
    ],
    heavy_box_lines: [
        " ", "#", "#", "#", "=", "#", "#", "#", "=", "#", "#", "#", "=", "#", "#", "#",
    ],
    underlines: [".", "-", "="],
    pointer: ">",
    arrow: ">",
    separator: " | ",
    ellipsis: "~",
    confirmed: "+",
    edited: "*",
    untranslated: "o",
    locked: "L",
    skipped: "-",
    flagged: "?",
    bar_filled: "#",
    bar_empty: ".",
    hollow_dot: "o",
    filled_dot: "@",
    no_link: ".",
    unlinked: "x",
    line_break: "$",
    tab: ">",
    invisible: "?",
};

impl Glyphs {
    pub fn from_choice(choice: GlyphChoice) -> &'static Self {
        match choice {
            GlyphChoice::Unicode => &UNICODE,
            GlyphChoice::Ascii => &ASCII,
        }
    }

    pub fn box_line(&self, directions: u8, is_heavy: bool) -> &'static str {
        (if is_heavy {
            self.heavy_box_lines
        } else {
            self.box_lines
        })[usize::from(directions)]
    }

    pub fn underline(&self, grade: ConfidenceLevel) -> &'static str {
        self.underlines[grade as usize]
    }
}
