//! A dictionary-free tokenizer for matching text in any script.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::{Span, inline, is_unspaced};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    /// One character of a script that is written without spaces.
    Character,
    Punctuation,
    Inline,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub span: Span,
    pub kind: TokenKind,
}

impl Token<'_> {
    pub fn is_lexical(&self) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Character)
    }
}

pub fn tokenize(text: &str) -> Vec<Token<'_>> {
    let mut inline_units = inline::find_units(text).into_iter().peekable();
    let mut spans: Vec<(Span, TokenKind)> = Vec::new();
    for (start, c) in text.char_indices() {
        let end = start + c.len_utf8();
        if spans.last().is_some_and(|(last, _)| start < last.end) {
            continue;
        }
        if let Some(unit) = inline_units.next_if(|unit| unit.span.start == start) {
            spans.push((unit.span, TokenKind::Inline));
            continue;
        }
        let kind = match c {
            _ if c.is_whitespace() => continue,
            _ if !c.is_alphanumeric() => TokenKind::Punctuation,
            _ if is_unspaced(c) => TokenKind::Character,
            _ => TokenKind::Word,
        };
        let is_attached = !c.is_ascii() && (is_combining_mark(c) || is_invisible(c));
        match spans.last_mut().filter(|(last, _)| last.end == start) {
            Some((last, TokenKind::Word)) if kind == TokenKind::Word || is_attached => {
                last.end = end
            }
            Some((last, TokenKind::Character)) if is_attached => last.end = end,
            _ => spans.push((Span::new(start, end), kind)),
        }
    }
    let create_token = |(span, kind): (Span, TokenKind)| Token {
        text: span.slice(text),
        span,
        kind,
    };
    spans.into_iter().map(create_token).collect()
}

/// The tokens that are neither punctuation nor inline units.
pub fn tokenize_words(text: &str) -> Vec<Token<'_>> {
    let mut tokens = tokenize(text);
    tokens.retain(Token::is_lexical);
    tokens
}

/// Normalizes case, width and composition (NFKC), and removes invisible characters.
pub fn fold_text(text: &str) -> Cow<'_, str> {
    if !text.is_ascii() {
        let visible = text.nfkc().filter(|&c| !is_invisible(c));
        visible.collect::<String>().to_lowercase().into()
    } else if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        text.to_ascii_lowercase().into()
    } else {
        text.into()
    }
}

/// A soft hyphen or a joiner.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{AD}' | '\u{200C}' | '\u{200D}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_characters_and_inline_units_are_tokens() {
        let texts: Vec<_> = tokenize("l'e\u{301}te\u{301} %1$d猫PC<b>ข้า")
            .iter()
            .map(|t| t.text)
            .collect();
        assert_eq!(
            texts,
            [
                "l",
                "'",
                "e\u{301}te\u{301}",
                "%1$d",
                "猫",
                "PC",
                "<b>",
                "ข้",
                "า"
            ]
        );
    }

    #[test]
    fn folding_ignores_case_width_and_composition() {
        assert_eq!(fold_text("E\u{301}T\u{AD}É ＰＣ"), "été pc");
    }
}
