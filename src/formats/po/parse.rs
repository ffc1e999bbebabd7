//! Parses gettext entries, keeping the byte range of everything that a save may change.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

use super::plural::MAX_FORM_COUNT;
use crate::encoding::line_number_at;

#[derive(Default)]
pub struct PoEntry<'a> {
    pub comments: Vec<PoComment<'a>>,
    /// The byte offset of the first keyword.
    pub start: usize,
    pub context: Option<String>,
    pub singular: String,
    pub plural: Option<String>,
    pub forms: Vec<Msgstr>,
}

pub struct PoComment<'a> {
    /// From the `#`, without the line ending.
    pub text: &'a str,
    /// Includes the line ending.
    pub line_range: Range<usize>,
}

/// A `msgstr`.
pub struct Msgstr {
    pub text: String,
    /// The byte offset of the keyword.
    pub start: usize,
    /// From the first quote to the last.
    pub value_range: Range<usize>,
}

/// Parses the header and the active entries. Obsolete entries (`#~`) are skipped.
pub fn parse_entries(text: &str) -> Result<Vec<PoEntry<'_>>> {
    let mut parser = PoParser { text, offset: 0 };
    let mut entries = Vec::new();
    loop {
        match parser.parse_entry() {
            Ok(Some(entry)) => entries.push(entry),
            Ok(None) => return Ok(entries),
            Err(error) => {
                return Err(error.context(format!("line {}", line_number_at(text, parser.offset))));
            }
        }
    }
}

struct PoParser<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> PoParser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// Consumes whitespace and `token` if `token` is next, and returns whether it was.
    fn consume_token(&mut self, token: &str) -> bool {
        let after = self.rest().trim_start().strip_prefix(token);
        if let Some(after) = after {
            self.offset = self.text.len() - after.len();
        }
        after.is_some()
    }

    fn skip_whitespace(&mut self) {
        self.offset = self.text.len() - self.rest().trim_start().len();
    }

    fn expect_token(&mut self, token: &str) -> Result<()> {
        self.skip_whitespace();
        let found = || {
            self.rest()
                .lines()
                .next()
                .unwrap_or_default()
                .chars()
                .take(30)
        };
        let found = (!self.rest().starts_with(token)).then(|| found().collect::<String>());
        match found {
            None => self.offset += token.len(),
            Some(found) if found.is_empty() => bail!("expected {token}, but the file ends"),
            Some(found) => bail!("expected {token}, but found `{found}`"),
        }
        Ok(())
    }

    fn parse_entry(&mut self) -> Result<Option<PoEntry<'a>>> {
        let mut entry = PoEntry {
            comments: self.parse_comments(),
            ..PoEntry::default()
        };
        if self.rest().is_empty() {
            return Ok(None);
        }
        if self.consume_token("domain") {
            self.parse_strings()?;
            entry.comments = self.parse_comments();
        }
        entry.start = self.offset;
        entry.context = self.parse_optional_field("msgctxt")?;
        self.expect_token("msgid")?;
        entry.singular = self.parse_strings()?;
        entry.plural = self.parse_optional_field("msgid_plural")?;
        loop {
            ensure!(
                entry.forms.len() < MAX_FORM_COUNT,
                "an entry has more than {MAX_FORM_COUNT} plural forms"
            );
            entry
                .forms
                .push(self.parse_msgstr(entry.plural.as_ref().map(|_| entry.forms.len()))?);
            if entry.plural.is_none() || !self.rest().trim_start().starts_with("msgstr") {
                return Ok(Some(entry));
            }
        }
    }

    fn parse_comments(&mut self) -> Vec<PoComment<'a>> {
        let mut comments = Vec::new();
        self.skip_whitespace();
        while self.rest().starts_with('#') {
            let text = self.rest().split_inclusive('\n').next().unwrap_or_default();
            let line = self.offset..self.offset + text.len();
            self.offset = line.end;
            if text.starts_with("#~") {
                comments.clear();
            } else {
                let text = text.trim_end();
                comments.push(PoComment {
                    text,
                    line_range: line,
                });
            }
            self.skip_whitespace();
        }
        comments
    }

    fn parse_optional_field(&mut self, keyword: &str) -> Result<Option<String>> {
        self.consume_token(keyword)
            .then(|| self.parse_strings())
            .transpose()
    }

    fn parse_msgstr(&mut self, index: Option<usize>) -> Result<Msgstr> {
        self.skip_whitespace();
        let start = self.offset;
        self.expect_token("msgstr")?;
        if let Some(index) = index {
            for token in ["[", &index.to_string(), "]"] {
                self.expect_token(token)?;
            }
        }
        self.skip_whitespace();
        let first_quote = self.offset;
        Ok(Msgstr {
            text: self.parse_strings()?,
            start,
            value_range: first_quote..self.offset,
        })
    }

    /// Parses one or more quoted strings and concatenates them.
    fn parse_strings(&mut self) -> Result<String> {
        let mut bytes = Vec::new();
        self.expect_token("\"")?;
        loop {
            let rest = self.rest();
            let literal_length = rest.find(['"', '\\', '\n']).unwrap_or(rest.len());
            bytes.extend(&rest.as_bytes()[..literal_length]);
            self.offset += literal_length;
            match rest.as_bytes().get(literal_length) {
                Some(b'\\') => bytes.extend(self.parse_escape()?),
                Some(b'"') => {
                    self.offset += 1;
                    if !self.consume_token("\"") {
                        return String::from_utf8(bytes)
                            .ok()
                            .context("its escapes are not UTF-8");
                    }
                }
                _ => bail!("a string has no closing quote"),
            }
        }
    }

    /// Parses a backslash escape into its byte. `None` for a line continuation.
    fn parse_escape(&mut self) -> Result<Option<u8>> {
        let rest = &self.rest()[1..];
        if let Some(end) = ["\n", "\r\n"].iter().find(|end| rest.starts_with(**end)) {
            self.offset += 1 + end.len();
            return Ok(None);
        }
        if let Some(&(byte, _)) = ESCAPES.iter().find(|(_, letter)| rest.starts_with(*letter)) {
            self.offset += 2;
            return Ok(Some(byte));
        }
        let (digits, radix, max_digit_count) = rest
            .strip_prefix('x')
            .map_or((rest, 8, 3), |hex| (hex, 16, 2));
        let length = digits
            .chars()
            .take(max_digit_count)
            .take_while(|c| c.is_digit(radix))
            .count();
        let letter = rest.chars().next().unwrap_or_default();
        ensure!(
            length > 0,
            "\\{letter} is not an escape; write a backslash as \\\\"
        );
        let byte =
            u8::from_str_radix(&digits[..length], radix).context("an escape exceeds a byte")?;
        self.offset = self.text.len() - digits[length..].len();
        Ok(Some(byte))
    }
}

/// Each byte that is written as a backslash and a letter.
pub const ESCAPES: [(u8, char); 9] = [
    (b'\n', 'n'),
    (b'"', '"'),
    (b'\\', '\\'),
    (b'\t', 't'),
    (b'\r', 'r'),
    (7, 'a'),
    (8, 'b'),
    (11, 'v'),
    (12, 'f'),
];
