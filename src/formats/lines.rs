//! Reads text line by line, in constant memory.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::{Decoder, DecoderResult, UTF_8};

use super::encoding::{Charset, create_decode_error, open_file, reject_utf16_without_bom};

pub(super) const STDIN_NAME: &str = "standard input";
const MAX_LINE_BYTES: usize = 16 << 20;

/// Yields lines without their line endings. Decodes UTF-8 unless a BOM specifies another encoding.
pub struct LineReader {
    name: String,
    reader: BufReader<Box<dyn Read + Send>>,
    decoder: Decoder,
    text: String,
    /// The byte offset of the next line in `text`.
    line_start: usize,
    decode_state: DecodeState,
    line_count: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum DecodeState {
    Unread,
    Reading,
    Malformed,
    Ended,
}

impl LineReader {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = open_file(path).with_context(|| name.clone())?;
        Ok(Self::new(name, file))
    }

    /// Decodes `charset`, if there is one, instead of UTF-8. Call it before reading.
    pub fn with_encoding(mut self, charset: Option<&Charset>) -> Self {
        if let Some(charset) = charset {
            (self.decoder, self.decode_state) = (charset.create_decoder(), DecodeState::Reading);
        }
        self
    }

    pub fn from_stdin() -> Self {
        Self::new(STDIN_NAME.into(), io::stdin())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    fn new(name: String, reader: impl Read + Send + 'static) -> Self {
        Self {
            name,
            reader: BufReader::new(Box::new(reader)),
            decoder: UTF_8.new_decoder(),
            text: String::new(),
            line_start: 0,
            decode_state: DecodeState::Unread,
            line_count: 0,
        }
    }

    fn next_line(&mut self) -> Result<Option<String>> {
        let number = self.line_count + 1;
        let mut searched_length = 0;
        let length = loop {
            let rest = &self.text[self.line_start..];
            if let Some(end) = rest[searched_length..].find('\n') {
                break searched_length + end + 1;
            }
            searched_length = rest.len();
            ensure!(
                searched_length <= MAX_LINE_BYTES,
                "line {number} is longer than the limit of 16 MiB"
            );
            match self.decode_state {
                DecodeState::Malformed => {
                    return Err(create_decode_error(number, self.decoder.encoding().name()));
                }
                DecodeState::Ended if rest.is_empty() => return Ok(None),
                DecodeState::Ended => break searched_length,
                DecodeState::Unread | DecodeState::Reading => self.decode_next_chunk()?,
            }
        };
        let line = &self.text[self.line_start..][..length];
        if number == 1 {
            reject_cr_line_endings(line)?;
        }
        self.line_start += length;
        self.line_count = number;
        Ok(line.lines().next().map(str::to_owned))
    }

    fn decode_next_chunk(&mut self) -> Result<()> {
        self.text.drain(..std::mem::take(&mut self.line_start));
        let bytes = self.reader.fill_buf()?;
        if self.decode_state == DecodeState::Unread && bytes.len() > 1 {
            reject_utf16_without_bom(bytes)?;
        }
        let is_last = bytes.is_empty();
        let capacity = self.decoder.max_utf8_buffer_length(bytes.len());
        self.text.reserve(capacity.expect("the buffer is small"));
        let (result, read) =
            self.decoder
                .decode_to_string_without_replacement(bytes, &mut self.text, is_last);
        self.reader.consume(read);
        self.decode_state = match result {
            DecoderResult::Malformed(..) => DecodeState::Malformed,
            _ if is_last => DecodeState::Ended,
            _ => DecodeState::Reading,
        };
        Ok(())
    }
}

impl Iterator for LineReader {
    type Item = Result<String>;

    fn next(&mut self) -> Option<Self::Item> {
        let line = self.next_line();
        if line.is_err() {
            (self.decode_state, self.line_start) = (DecodeState::Ended, self.text.len());
        }
        line.with_context(|| self.name.clone()).transpose()
    }
}

/// Rejects `text` with CR-only line endings, which would be read as a single line.
pub(super) fn reject_cr_line_endings(text: &str) -> Result<()> {
    ensure!(
        text.contains('\n') || !text.contains('\r'),
        "its lines end in a bare carriage return; save it with LF or CRLF line ends"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    fn create_reader(bytes: Vec<u8>) -> LineReader {
        LineReader::new("file".into(), Cursor::new(bytes))
    }

    #[test]
    fn reads_utf16_lines_longer_than_buffer() {
        let long = "猫😀".repeat(5000);
        let text = format!("\u{FEFF}{long}\r\n\r\nlast");
        let bytes = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let read: Vec<String> = create_reader(bytes).map(Result::unwrap).collect();
        assert_eq!(read, [&long, "", "last"]);
    }

    #[test]
    fn yields_lines_before_decode_error() {
        let mut lines = create_reader(b"one\ntw\xF6\nthree\n".to_vec());
        assert_eq!(lines.next().unwrap().unwrap(), "one");
        let error = format!("{:#}", lines.next().unwrap().unwrap_err());
        assert!(error.starts_with("file: line 2 is not valid UTF-8"));
        assert!(lines.next().is_none());
    }
}
