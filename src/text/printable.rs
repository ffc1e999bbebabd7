//! Escapes untrusted text so that printing it cannot inject terminal control sequences.

use std::borrow::Cow;

use super::inline::{TAG_CLOSE, TAG_OPEN};

/// Returns `text` on one line, with control and bidi characters escaped and the delimiters of
/// stand-ins removed.
pub fn escape_for_terminal(text: &str) -> Cow<'_, str> {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if !text.contains(|c| is_unsafe(c) || c == TAG_OPEN || c == TAG_CLOSE) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars().filter(|&c| c != TAG_OPEN && c != TAG_CLOSE) {
        if is_unsafe(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_and_bidi_characters_are_escaped() {
        let text = "\u{1b}[2J猫\n\u{9b}\u{202E}\u{FFFE}<g1>\u{FFFF}";
        assert_eq!(
            escape_for_terminal(text),
            r"\u{1b}[2J猫\n\u{9b}\u{202e}<g1>"
        );
    }
}
