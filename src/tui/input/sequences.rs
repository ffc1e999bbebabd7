//! The meaning of each complete input sequence, in xterm's encodings and the kitty keyboard
//! protocol (<https://sw.kovidgoyal.net/kitty/keyboard-protocol/>).

use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use postedit_editor::{Key, KeySymbol};

use super::TerminalInput;

const SHIFT: u32 = 1;
const ALT: u32 = 2;
const CTRL: u32 = 4;
/// Caps Lock and Num Lock, which change no command.
const LOCKS: u32 = 64 | 128;
const RELEASE_EVENT: u32 = 3;

/// The kitty protocol numbers keys that are no characters in this Private Use Area.
const FUNCTIONAL_KEYS: std::ops::RangeInclusive<u32> = 57344..=63743;
const FIRST_KEYPAD_KEY: u32 = 57399;
#[rustfmt::skip]
const KEYPAD: [KeySymbol; 28] = {
    use KeySymbol::*;
    [
        Char('0'), Char('1'), Char('2'), Char('3'), Char('4'), Char('5'), Char('6'), Char('7'),
        Char('8'), Char('9'), Char('.'), Char('/'), Char('*'), Char('-'), Char('+'), Enter,
        Char('='), Char(','), Left, Right, Up, Down, PageUp, PageDown, Home, End, Insert, Delete,
    ]
};

/// A character outside any escape sequence.
pub fn decode_character(character: char) -> Key {
    let with_ctrl = |byte: u8| Key {
        ctrl: true,
        ..KeySymbol::Char(byte.into()).into()
    };
    match character {
        '\r' => KeySymbol::Enter.into(),
        '\t' => KeySymbol::Tab.into(),
        '\x7f' => KeySymbol::Backspace.into(),
        '\0' => with_ctrl(b' '),
        '\x01'..='\x1a' => with_ctrl(character as u8 - 0x01 + b'a'),
        '\x1c'..='\x1f' => with_ctrl(character as u8 - 0x1c + b'4'),
        _ => Key {
            shift: character.is_uppercase(),
            ..KeySymbol::Char(character).into()
        },
    }
}

/// The key that ends in `final_byte` after `ESC O`, or after `ESC [` and modifiers.
pub fn decode_ss3(final_byte: u8) -> Option<KeySymbol> {
    Some(match final_byte {
        b'A' => KeySymbol::Up,
        b'B' => KeySymbol::Down,
        b'C' => KeySymbol::Right,
        b'D' => KeySymbol::Left,
        b'F' => KeySymbol::End,
        b'H' => KeySymbol::Home,
        b'P'..=b'S' => KeySymbol::Function(final_byte - b'P' + 1),
        _ => return None,
    })
}

pub fn decode_csi(parameters: &str, final_byte: u8) -> Option<TerminalInput> {
    let get_number = |field_index, subfield_index| -> Option<u32> {
        let field = parameters
            .trim_start_matches('<')
            .split(';')
            .nth(field_index)?;
        field.split(':').nth(subfield_index)?.parse().ok()
    };
    if parameters.starts_with('<') && matches!(final_byte, b'M' | b'm') {
        let get_field = |index| get_number(index, 0)?.try_into().ok();
        return decode_mouse(
            [get_field(0)?, get_field(1)?, get_field(2)?],
            final_byte == b'm',
        );
    }
    let modifiers = get_number(1, 0).unwrap_or(1).saturating_sub(1) & !LOCKS;
    let is_report = parameters.starts_with(['<', '=', '>', '?']);
    // Super, Hyper and Meta cannot be bound, and a key with them must not type text.
    if is_report || modifiers > (SHIFT | ALT | CTRL) || get_number(1, 1) == Some(RELEASE_EVENT) {
        return None;
    }
    let with_modifiers = |code: KeySymbol| Key {
        shift: modifiers & SHIFT != 0,
        alt: modifiers & ALT != 0,
        ctrl: modifiers & CTRL != 0,
        ..code.into()
    };
    Some(TerminalInput::Key(match (final_byte, get_number(0, 0)) {
        (b'u', Some(number)) if FUNCTIONAL_KEYS.contains(&number) => {
            with_modifiers(decode_functional_key(number)?)
        }
        (b'u', Some(number)) => {
            let [shifted_key, base_layout_key] =
                [1, 2].map(|index| get_number(0, index).and_then(to_printable));
            Key {
                base_layout_key,
                ..with_modifiers(decode_code_point(number)?).apply_shift(shifted_key)
            }
        }
        // xterm's modifyOtherKeys, whose character is already shifted.
        (b'~', Some(27)) => with_modifiers(decode_code_point(get_number(2, 0)?)?),
        (b'~', Some(number)) => with_modifiers(decode_tilde_key(number.try_into().ok()?)?),
        (b'Z', _) => Key {
            shift: true,
            ..with_modifiers(KeySymbol::Tab)
        },
        _ => with_modifiers(decode_ss3(final_byte)?),
    }))
}

fn decode_code_point(number: u32) -> Option<KeySymbol> {
    Some(match number {
        0x09 => KeySymbol::Tab,
        0x0d => KeySymbol::Enter,
        0x1b => KeySymbol::Esc,
        0x08 | 0x7f => KeySymbol::Backspace,
        _ => KeySymbol::Char(to_printable(number)?),
    })
}

fn to_printable(number: u32) -> Option<char> {
    char::from_u32(number).filter(|character| !character.is_control())
}

fn decode_functional_key(number: u32) -> Option<KeySymbol> {
    match number {
        57376..=57387 => Some(KeySymbol::Function((number - 57376) as u8 + 13)),
        _ => KEYPAD
            .get(number.checked_sub(FIRST_KEYPAD_KEY)? as usize)
            .copied(),
    }
}

fn decode_tilde_key(number: u8) -> Option<KeySymbol> {
    Some(match number {
        1 | 7 => KeySymbol::Home,
        2 => KeySymbol::Insert,
        3 => KeySymbol::Delete,
        4 | 8 => KeySymbol::End,
        5 => KeySymbol::PageUp,
        6 => KeySymbol::PageDown,
        11..=15 => KeySymbol::Function(number - 10),
        17..=21 => KeySymbol::Function(number - 11),
        23..=26 => KeySymbol::Function(number - 12),
        28..=29 => KeySymbol::Function(number - 13),
        31..=34 => KeySymbol::Function(number - 14),
        _ => return None,
    })
}

/// `column` and `row` count from 1. Modifier keys are dropped, since no mouse action has any.
pub fn decode_mouse(
    [button_code, column, row]: [u16; 3],
    is_release: bool,
) -> Option<TerminalInput> {
    const MODIFIER_BITS: u16 = 0b1_1100;
    let buttons = [MouseButton::Left, MouseButton::Middle, MouseButton::Right];
    let kind = match usize::from(button_code & !MODIFIER_BITS) {
        code @ 0..=2 if is_release => MouseEventKind::Up(buttons[code]),
        code @ 0..=2 => MouseEventKind::Down(buttons[code]),
        code @ 32..=34 => MouseEventKind::Drag(buttons[code - 32]),
        64 => MouseEventKind::ScrollUp,
        65 => MouseEventKind::ScrollDown,
        _ => return None,
    };
    Some(TerminalInput::Mouse(MouseEvent {
        kind,
        column: column.checked_sub(1)?,
        row: row.checked_sub(1)?,
        modifiers: KeyModifiers::NONE,
    }))
}
