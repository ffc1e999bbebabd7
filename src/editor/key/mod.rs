//! A key with its modifiers, as `keys.toml` writes it and as the screen shows it.

mod layout;

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KeySymbol {
    Char(char),
    Function(u8),
    Enter,
    Tab,
    Esc,
    Backspace,
    Delete,
    Insert,
    Left,
    Right,
    Up,
    Down,
    Home,
    End,
    PageUp,
    PageDown,
}

const KEY_NAMES: [(&str, KeySymbol); 15] = [
    ("Space", KeySymbol::Char(' ')),
    ("Enter", KeySymbol::Enter),
    ("Tab", KeySymbol::Tab),
    ("Esc", KeySymbol::Esc),
    ("Backspace", KeySymbol::Backspace),
    ("Delete", KeySymbol::Delete),
    ("Insert", KeySymbol::Insert),
    ("Left", KeySymbol::Left),
    ("Right", KeySymbol::Right),
    ("Up", KeySymbol::Up),
    ("Down", KeySymbol::Down),
    ("Home", KeySymbol::Home),
    ("End", KeySymbol::End),
    ("PageUp", KeySymbol::PageUp),
    ("PageDown", KeySymbol::PageDown),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Key {
    pub code: KeySymbol,
    pub ctrl: bool,
    pub alt: bool,
    pub shift: bool,
    /// The physical key's character in the US layout, if it differs and the terminal reports it.
    pub base_layout_key: Option<char>,
}

impl Key {
    /// The character that this key inserts, or `None` if it is not a text key.
    pub fn typed_char(self) -> Option<char> {
        match self.code {
            KeySymbol::Char(character) if !self.ctrl && !self.alt => Some(character),
            _ => None,
        }
    }

    /// If Shift is held, replaces an unshifted character with `shifted_key`, or with the most likely
    /// one if the terminal reported none.
    pub fn apply_shift(self, shifted_key: Option<char>) -> Self {
        match self.code {
            KeySymbol::Char(character) if self.shift => Self {
                code: KeySymbol::Char(
                    shifted_key.unwrap_or_else(|| layout::infer_shifted(character)),
                ),
                ..self
            },
            _ => self,
        }
    }

    /// The key whose binding applies when this one has none, such as Ctrl+S for Ctrl+ы.
    pub(super) fn to_us_layout(self) -> Option<Self> {
        let KeySymbol::Char(character) = self.code else {
            return None;
        };
        let equivalent = layout::find_us_equivalent(character, self.base_layout_key, self.shift)?;
        Some(Self {
            code: KeySymbol::Char(equivalent),
            ..self
        })
    }

    /// The form stored in the keymap. It ignores Caps Lock, and Shift on characters, because
    /// whether a symbol such as `<` needs Shift depends on the layout.
    pub(super) fn to_canonical(self) -> Self {
        match self.code {
            KeySymbol::Char(character) => Self {
                code: KeySymbol::Char(layout::to_lowercase(character)),
                shift: false,
                base_layout_key: None,
                ..self
            },
            _ => self,
        }
    }
}

/// The key without modifiers.
impl From<KeySymbol> for Key {
    fn from(code: KeySymbol) -> Self {
        Self {
            code,
            ctrl: false,
            alt: false,
            shift: false,
            base_layout_key: None,
        }
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lowered = text.to_lowercase();
        let mut rest = lowered.as_str();
        let (mut ctrl, mut alt, mut shift) = (false, false, false);
        while let Some((modifier, after)) = rest.split_once('+') {
            match modifier {
                "ctrl" => ctrl = true,
                "alt" => alt = true,
                "shift" => shift = true,
                _ => break,
            }
            rest = after;
        }
        let named = KEY_NAMES
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(rest));
        let function = rest
            .strip_prefix('f')
            .and_then(|number| number.parse().ok());
        let code = (named.map(|&(_, code)| code))
            .or(function
                .filter(|number| (1..=24).contains(number))
                .map(KeySymbol::Function))
            .or(rest.parse().ok().map(KeySymbol::Char))
            .ok_or_else(|| format!("{text:?} is not a key; write one as \"ctrl+s\" or \"f5\""))?;
        Ok(Self {
            ctrl,
            alt,
            shift,
            ..code.into()
        })
    }
}

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self::to_canonical)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (is_pressed, name) in [
            (self.ctrl, "Ctrl+"),
            (self.alt, "Alt+"),
            (self.shift, "Shift+"),
        ] {
            if is_pressed {
                f.write_str(name)?;
            }
        }
        match (
            KEY_NAMES.iter().find(|(_, code)| *code == self.code),
            self.code,
        ) {
            (Some((name, _)), _) => f.write_str(name),
            (None, KeySymbol::Function(number)) => write!(f, "F{number}"),
            (None, KeySymbol::Char(character)) => write!(f, "{}", character.to_ascii_uppercase()),
            (None, code) => write!(f, "{code:?}"),
        }
    }
}
