//! Splits the terminal's byte stream into keys, mouse events and pastes.
//!
//! crossterm's parser is not used because it discards the kitty protocol's base layout key, without
//! which Ctrl+S cannot be recognised on a Bulgarian, Serbian or Thai keyboard.

use std::time::Duration;

use postedit_editor::{Key, KeySymbol};

use super::TerminalInput;
use super::sequences::{decode_character, decode_csi, decode_mouse, decode_ss3};

const ESC: u8 = 0x1b;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

/// A CSI sequence with more parameter bytes than this is discarded.
const MAX_PARAMETER_LENGTH: usize = 128;

/// How long `ESC O` and `ESC [` may wait for a third byte before they mean Alt+O and Alt+[.
const INTRODUCER_TIMEOUT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct InputDecoder {
    /// The start of an incomplete sequence.
    pending: Vec<u8>,
    /// The bytes since the start of a bracketed paste that has not ended.
    paste: Option<Vec<u8>>,
}

impl InputDecoder {
    pub fn decode(&mut self, bytes: &[u8]) -> Vec<TerminalInput> {
        let mut inputs = Vec::new();
        for &byte in bytes {
            if let Some(paste) = &mut self.paste {
                paste.push(byte);
                if let Some(text) = paste.strip_suffix(PASTE_END) {
                    inputs.push(TerminalInput::Paste(
                        String::from_utf8_lossy(text).into_owned(),
                    ));
                    self.paste = None;
                }
                continue;
            }
            self.pending.push(byte);
            if self.pending == PASTE_START {
                self.pending.clear();
                self.paste = Some(Vec::new());
            }
            while let Some((length, input)) = decode_prefix(&self.pending) {
                self.pending.drain(..length);
                inputs.extend(input);
            }
        }
        inputs
    }

    /// How long to wait for more bytes before calling [`Self::flush`]. `None` is no limit.
    pub fn timeout(&self) -> Option<Duration> {
        match self.pending[..] {
            [ESC] => Some(Duration::ZERO),
            [ESC, b'O' | b'['] => Some(INTRODUCER_TIMEOUT),
            _ => None,
        }
    }

    /// Decodes pending bytes that are both a whole key and the start of a longer sequence.
    pub fn flush(&mut self) -> Option<TerminalInput> {
        let key = match self.pending[..] {
            [ESC] => KeySymbol::Esc.into(),
            [ESC, byte @ (b'O' | b'[')] => add_alt(decode_character(byte.into())),
            _ => return None,
        };
        self.pending.clear();
        Some(TerminalInput::Key(key))
    }
}

/// The length of the first sequence in `bytes` and its meaning, or `None` if it is incomplete.
fn decode_prefix(bytes: &[u8]) -> Option<(usize, Option<TerminalInput>)> {
    let (length, key) = match *bytes {
        [] | [ESC] | [ESC, b'O'] | [ESC, b'[', b'['] => return None,
        [ESC, ESC, ..] => (1, Some(KeySymbol::Esc.into())),
        [ESC, b'O', byte, ..] => (3, decode_ss3(byte).map(Key::from)),
        // The Linux console's F1 to F5.
        [ESC, b'[', b'[', byte @ b'A'..=b'E', ..] => {
            (4, Some(KeySymbol::Function(byte - b'A' + 1).into()))
        }
        // The X10 mouse encoding, from terminals that lack the SGR one.
        [ESC, b'[', b'M', ref rest @ ..] => {
            let [button, column, row] = rest
                .first_chunk()?
                .map(|byte| byte.saturating_sub(32).into());
            let is_release = button & 0b110_0011 == 3;
            let button = if is_release { 0 } else { button };
            return Some((6, decode_mouse([button, column, row], is_release)));
        }
        [ESC, b'[', ref rest @ ..] => return decode_csi_prefix(rest),
        [ESC, ref rest @ ..] => {
            let (length, key) = decode_utf8_prefix(rest)?;
            (1 + length, key.map(add_alt))
        }
        _ => decode_utf8_prefix(bytes)?,
    };
    Some((length, key.map(TerminalInput::Key)))
}

/// `bytes` follow `ESC [`, whose two bytes the returned length includes.
fn decode_csi_prefix(bytes: &[u8]) -> Option<(usize, Option<TerminalInput>)> {
    let Some(end) = bytes.iter().position(|byte| !(b'0'..=b'?').contains(byte)) else {
        return (bytes.len() > MAX_PARAMETER_LENGTH).then_some((2 + bytes.len(), None));
    };
    if !bytes[end].is_ascii_graphic() {
        // The sequence was cut off, and this byte starts the next one.
        return Some((2 + end, None));
    }
    let parameters = str::from_utf8(&bytes[..end]).unwrap_or_default();
    Some((3 + end, decode_csi(parameters, bytes[end])))
}

/// Invalid UTF-8 gives no key.
fn decode_utf8_prefix(bytes: &[u8]) -> Option<(usize, Option<Key>)> {
    if let Some(character) = bytes.utf8_chunks().next()?.valid().chars().next() {
        return Some((character.len_utf8(), Some(decode_character(character))));
    }
    Some((str::from_utf8(bytes).err()?.error_len()?, None))
}

fn add_alt(key: Key) -> Key {
    Key { alt: true, ..key }
}
