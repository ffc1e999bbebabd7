//! Splits delimited text into fields with byte ranges. The `csv` crate gives only row positions.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{Result, anyhow};

use crate::encoding::line_number_at;

#[derive(Default)]
pub struct CsvField<'a> {
    pub text: Cow<'a, str>,
    /// Includes the quotes.
    pub range: Range<usize>,
    pub is_quoted: bool,
}

pub type CsvRow<'a> = Vec<CsvField<'a>>;

#[derive(Clone, Copy)]
pub struct CsvDialect {
    pub delimiter: char,
    /// Without quoting, a quotation mark is a character like any other.
    pub has_quoting: bool,
    /// Whether a space after a delimiter is layout, as in `source, target`.
    pub is_padded: bool,
    /// The offset of the first row, which follows the `sep=` line if there is one.
    pub start_offset: usize,
}

impl CsvDialect {
    pub fn new(delimiter: char) -> Self {
        Self {
            delimiter,
            has_quoting: true,
            is_padded: false,
            start_offset: 0,
        }
    }

    /// The dialect that Excel's first line `sep=;` declares. Other programs may quote or pad it.
    pub fn from_separator_line(text: &str) -> Option<Self> {
        let line = text.split(['\n', '\r']).next()?;
        let (key, value) = line.trim_start_matches('"').split_once('=')?;
        let delimiter = value.chars().next()?;
        let is_declaration = key.eq_ignore_ascii_case("sep")
            && !delimiter.is_alphanumeric()
            && delimiter != '"'
            && value.trim_matches([delimiter, '"', ' ']).is_empty();
        is_declaration.then(|| Self {
            start_offset: line.len(),
            ..Self::new(delimiter)
        })
    }

    /// The rows that are not blank.
    pub fn parse_rows(self, text: &str) -> impl Iterator<Item = Result<CsvRow<'_>>> {
        let mut offset = self.start_offset;
        let rows = std::iter::from_fn(move || {
            let row = (offset < text.len()).then(|| self.parse_row(text, &mut offset))?;
            if row.is_err() {
                offset = text.len();
            }
            Some(row)
        });
        rows.filter(|row| {
            !row.as_ref()
                .is_ok_and(|row| row.iter().all(CsvField::is_blank))
        })
    }

    fn parse_row<'a>(self, text: &'a str, offset: &mut usize) -> Result<CsvRow<'a>> {
        let mut row = Vec::new();
        loop {
            let field = self.parse_field(text, *offset)?;
            let rest = &text[field.range.end..];
            let separator_length = if rest.starts_with("\r\n") {
                2
            } else {
                rest.chars().next().map_or(1, char::len_utf8)
            };
            *offset = field.range.end + separator_length;
            row.push(field);
            if !rest.starts_with(self.delimiter) {
                return Ok(row);
            }
            *offset += usize::from(self.is_padded && text[*offset..].starts_with(' '));
        }
    }

    fn parse_field(self, text: &str, start: usize) -> Result<CsvField<'_>> {
        let rest = &text[start..];
        let terminators = [self.delimiter, '\n', '\r'];
        let Some(body) = rest.strip_prefix('"').filter(|_| self.has_quoting) else {
            let length = rest.find(terminators).unwrap_or(rest.len());
            return Ok(CsvField {
                text: rest[..length].into(),
                range: start..start + length,
                is_quoted: false,
            });
        };
        let create_error = |cause| anyhow!("line {}: {cause}", line_number_at(text, start));
        let mut length = 0;
        loop {
            let quote = body[length..].find('"');
            length += quote.ok_or_else(|| create_error("a quoted field is never closed"))?;
            match &body[length + 1..] {
                after if after.starts_with('"') => length += 2,
                after if after.is_empty() || after.starts_with(terminators) => break,
                _ => {
                    return Err(create_error(
                        "text follows a closing quote; inside quotes, write \" as \"\"",
                    ));
                }
            }
        }
        let body = &body[..length];
        let is_plain = !body.contains(['"', '\r']);
        Ok(CsvField {
            text: if is_plain {
                body.into()
            } else {
                body.replace("\"\"", "\"").replace("\r\n", "\n").into()
            },
            range: start..start + length + 2,
            is_quoted: true,
        })
    }
}

impl CsvField<'_> {
    pub fn is_named(&self, name: &str) -> bool {
        self.text.trim().eq_ignore_ascii_case(name)
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}
