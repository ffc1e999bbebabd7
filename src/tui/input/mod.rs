//! Decodes terminal input, and extracts the response to the OSC 11 background colour query.

mod decoder;
mod reader;
mod sequences;
#[cfg(test)]
mod tests;

use crossterm::event::MouseEvent;
use postedit_editor::{Key, KeySymbol};

pub use self::reader::InputReader;

#[derive(Clone, Debug, PartialEq)]
pub enum TerminalInput {
    Key(Key),
    Mouse(MouseEvent),
    Paste(String),
}

/// Parses the response `ESC ] 11;rgb:RRRR/GGGG/BBBB ESC \`, which arrives asynchronously as keys.
/// Parsing it from the key stream means that the first frame does not block on it, and that a late
/// response is not typed into the text.
#[derive(Default)]
pub struct BackgroundColorParser {
    received: Option<String>,
    pub is_light: bool,
}

impl BackgroundColorParser {
    /// Returns whether `key` was consumed as part of the response.
    pub fn consume_key(&mut self, key: Key) -> bool {
        const RESPONSE_PREFIX: &str = "11;rgb";
        match (self.received.take(), key.typed_char()) {
            (None, _) if key.alt && key.code == KeySymbol::Char(']') => {
                self.received = Some(String::new())
            }
            (Some(received), Some(next)) => {
                let is_valid = match RESPONSE_PREFIX.chars().nth(received.len()) {
                    Some(expected) => next == expected,
                    None => next.is_ascii_hexdigit() || ":/".contains(next),
                };
                self.received = is_valid.then(|| format!("{received}{next}"));
                return is_valid;
            }
            // The terminator is ESC \ or BEL, which read as Alt+\ and Ctrl+G.
            (Some(response), None) if response.starts_with(RESPONSE_PREFIX) => {
                self.is_light = parse_luma(&response).is_some_and(|luma| luma > 0.5);
            }
            _ => return false,
        }
        true
    }
}

fn parse_luma(response: &str) -> Option<f32> {
    let channels = response.split_once(':')?.1.split('/');
    let weight_channel = |(hex, weight): (&str, f32)| {
        let max_value = 16f32.powi(hex.len() as i32) - 1.0;
        Some(weight * f32::from(u16::from_str_radix(hex, 16).ok()?) / max_value)
    };
    channels
        .zip([0.299, 0.587, 0.114])
        .map(weight_channel)
        .sum()
}
