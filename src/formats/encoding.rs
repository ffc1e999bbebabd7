//! Decoding and encoding of files. The charset comes from a BOM, a declaration or
//! `--encoding`, and is never guessed.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::file_format::Splice;

/// The largest file that is held in memory.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// Decodes a file that declares no charset, as UTF-8 unless its BOM specifies another encoding.
pub fn read_text(path: &Path) -> Result<String> {
    read_text_with_charset(path, |_| None)
}

pub(super) fn read_text_with_charset(
    path: &Path,
    declared: fn(&[u8]) -> Option<String>,
) -> Result<String> {
    let read = || {
        let bytes = read_bytes(path)?;
        let label = declared(&bytes);
        DecodedText::new(bytes, label.as_deref())
    };
    let decoded = read().with_context(|| path.display().to_string())?;
    Ok(decoded.text)
}

pub(super) fn open_file(path: &Path) -> Result<File> {
    ensure!(
        !path.is_dir(),
        "it is a directory; name one of the files in it"
    );
    Ok(File::open(path)?)
}

pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let file = open_file(path)?;
    let size = file.metadata()?.len();
    read_all(file, size)
}

/// `size` is the expected byte count, or 0 if it is unknown, as for a pipe.
pub(super) fn read_all(reader: impl Read, size: u64) -> Result<Vec<u8>> {
    let too_large = "it is larger than the limit of 1 GiB; split it";
    ensure!(size <= MAX_FILE_BYTES, too_large);
    let mut bytes = Vec::with_capacity(size as usize);
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, too_large);
    Ok(bytes)
}

/// Rejects UTF-16 without a BOM, which would decode as UTF-8 with a NUL between characters.
pub(super) fn reject_utf16_without_bom(start: &[u8]) -> Result<()> {
    ensure!(
        Encoding::for_bom(start).is_some() || !start.iter().take(2).any(|&byte| byte == 0),
        "it starts with a NUL byte, as UTF-16 without a byte order mark does; save it as UTF-8"
    );
    Ok(())
}

#[derive(Debug, thiserror::Error)]
#[error(
    "line {line} is not valid {charset}; save the file as UTF-8 (in Excel: Save As, CSV UTF-8)"
)]
struct DecodeError {
    line: usize,
    charset: String,
}

pub(super) fn create_decode_error(line: usize, charset: &str) -> anyhow::Error {
    let charset = charset.to_owned();
    DecodeError { line, charset }.into()
}

/// Names `--encoding` in the decode error of a job's file that declares no charset.
pub(super) fn suggest_encoding(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(DecodeError { charset, .. }) if charset == UTF_8.name() => anyhow!(
            "{error:#}, or name its charset with --encoding, such as --encoding windows-1252 for \
             Excel's plain CSV in Western Europe and the Americas"
        ),
        _ => error,
    }
}

#[derive(Clone, Debug)]
pub struct Charset {
    encoding: &'static Encoding,
    /// The label that the file declares, in upper case.
    name: String,
}

impl FromStr for Charset {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        Self::from_label(label).map_err(|_| {
            "expected a charset name such as windows-1252, windows-1251, shift_jis or gbk".into()
        })
    }
}

impl Charset {
    /// A decoder for which a BOM takes precedence over this charset.
    pub(super) fn create_decoder(&self) -> Decoder {
        self.encoding.new_decoder()
    }

    fn from_label(label: &str) -> Result<Self> {
        let encoding = Encoding::for_label_no_replacement(label.as_bytes())
            .with_context(|| format!("it declares the unknown charset {label:?}"))?;
        Ok(Self {
            encoding,
            name: label.to_ascii_uppercase(),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    fn is_unicode(&self) -> bool {
        [UTF_8, UTF_16LE, UTF_16BE].contains(&self.encoding)
    }

    fn is_ascii(&self) -> bool {
        self.name.contains("ASCII") || self.name.starts_with("ANSI_X3")
    }

    /// Whether `c` round-trips under a strict reading of the declared charset. `encoding_rs`
    /// follows browsers, which widen ASCII, ISO 8859-1 and others to Windows code pages.
    pub fn can_encode(&self, c: char) -> bool {
        if c.is_ascii() || self.is_unicode() {
            return true;
        }
        let mut buffer = [0; 4];
        let text = &*c.encode_utf8(&mut buffer);
        let (bytes, _, unmappable) = self.encoding.encode(text);
        let is_named = |parts: &[&str]| parts.iter().any(|part| self.name.contains(part));
        let is_extension = if is_named(&["8859", "LATIN", "TIS"]) {
            bytes[0] < 0xA0
        } else {
            is_named(&["2312", "EUC-KR"]) && bytes.iter().any(|&byte| byte < 0xA1)
        };
        let round_trip_text = self.encoding.decode_without_bom_handling(&bytes).0;
        !(self.is_ascii() || unmappable || is_extension) && round_trip_text == text
    }

    fn encode<'a>(&self, text: &'a str) -> Cow<'a, [u8]> {
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            self.encoding.encode(text).0
        }
    }

    fn decode(&self, bytes: &[u8]) -> Result<String> {
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let capacity = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        let mut text = String::with_capacity(capacity.context("it is too large")?);
        let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
        let non_ascii_offset = self.is_ascii().then(|| text.find(|c: char| !c.is_ascii()));
        let valid_length = match (non_ascii_offset.flatten(), result) {
            (None, DecoderResult::InputEmpty) => return Ok(text),
            (offset, _) => offset.unwrap_or(text.len()),
        };
        Err(create_decode_error(
            line_number_at(&text, valid_length),
            &self.name,
        ))
    }
}

/// The 1-based number of the line that contains the byte `offset`.
pub(super) fn line_number_at(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}

/// A file's original bytes and their decoded text.
pub(super) struct DecodedText {
    bytes: Vec<u8>,
    bom_length: usize,
    pub charset: Charset,
    pub text: String,
    pub line_ending: &'static str,
}

impl DecodedText {
    /// A BOM overrides the `declared` charset. With neither, the bytes must be UTF-8.
    pub fn new(bytes: Vec<u8>, declared: Option<&str>) -> Result<Self> {
        ensure!(
            !bytes.starts_with(b"PK\x03\x04"),
            "it is a ZIP archive, not text; unzip it or, if it is a workbook, rename it to .xlsx"
        );
        let (label, bom_length) = match Encoding::for_bom(&bytes) {
            Some((encoding, length)) => (encoding.name(), length),
            None => (declared.unwrap_or("UTF-8"), 0),
        };
        let charset = Charset::from_label(label)?;
        if bom_length == 0 && [UTF_16LE, UTF_16BE].contains(&charset.encoding) {
            bail!("it declares {label} but has no byte order mark; correct the declaration");
        }
        reject_utf16_without_bom(&bytes)?;
        Self::decode(bytes, bom_length, charset)
    }

    /// Decodes a job's file, for which `requested`, the value of `--encoding`, replaces the default.
    pub fn with_encoding(
        bytes: Vec<u8>,
        declared: Option<&str>,
        requested: Option<&Charset>,
    ) -> Result<Self> {
        if declared.is_some() || Encoding::for_bom(&bytes).is_some() {
            return Self::new(bytes, declared);
        }
        match requested {
            Some(charset) => Self::decode(bytes, 0, charset.clone()),
            None => Self::new(bytes, None).map_err(suggest_encoding),
        }
    }

    /// A warning if the bytes are UTF-8 text that `--encoding` has probably turned into mojibake.
    pub fn describe_mojibake(&self) -> Option<String> {
        let is_utf8 = || !self.bytes.is_ascii() && str::from_utf8(&self.bytes).is_ok();
        (!self.charset.is_unicode() && is_utf8()).then(|| {
            let name = self.charset.name();
            format!("it is read as {name} but is also valid UTF-8; if characters look wrong, omit --encoding")
        })
    }

    fn decode(bytes: Vec<u8>, bom_length: usize, charset: Charset) -> Result<Self> {
        let text = charset.decode(&bytes[bom_length..])?;
        let is_crlf = text
            .find('\n')
            .is_some_and(|end| text[..end].ends_with('\r'));
        Ok(Self {
            line_ending: if is_crlf { "\r\n" } else { "\n" },
            bytes,
            bom_length,
            charset,
            text,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The original bytes with `splices` applied. The bytes between them are copied, not
    /// re-encoded, since some charsets have two encodings of one character.
    pub fn apply_splices(&self, mut splices: Vec<Splice>) -> Result<Vec<u8>> {
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        let (bom, mut rest) = self.bytes.split_at(self.bom_length);
        let mut bytes = Vec::with_capacity(self.bytes.len());
        bytes.extend(bom);
        let mut consume_bytes = |text: &str| rest.split_off(..self.charset.encode(text).len());
        let charset_error = || {
            let name = self.charset.name();
            anyhow!("this {name} file cannot be changed safely; convert it to UTF-8")
        };
        let mut expected = (!self.charset.is_unicode()).then(String::new);
        let mut copied_end = 0;
        for splice in &splices {
            let kept = &self.text[copied_end..splice.range.start];
            bytes.extend(consume_bytes(kept).ok_or_else(charset_error)?);
            consume_bytes(&self.text[splice.range.clone()]).ok_or_else(charset_error)?;
            bytes.extend(&*self.charset.encode(&splice.text));
            if let Some(expected) = &mut expected {
                expected.extend([kept, &splice.text]);
            }
            copied_end = splice.range.end;
        }
        bytes.extend(rest);
        if let Some(expected) = expected.map(|start| start + &self.text[copied_end..])
            && self.charset.decode(&bytes).ok() != Some(expected)
        {
            return Err(charset_error());
        }
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn can_encode_follows_declared_charset_strictly() {
        let can_encode = |name, c| Charset::from_label(name).unwrap().can_encode(c);
        assert!(can_encode("windows-1252", '€') && can_encode("ISO-8859-15", '€'));
        assert!(can_encode("ISO-8859-1", 'é') && !can_encode("ISO-8859-1", '€'));
        assert!(!can_encode("us-ascii", 'é'));
        assert!(can_encode("Shift_JIS", '猫') && !can_encode("Shift_JIS", '¥'));
    }

    #[test]
    fn splice_preserves_non_canonical_encoding_of_other_characters() {
        let decoded = DecodedText::new(b"\x87\x90 a".to_vec(), Some("Shift_JIS")).unwrap();
        assert_eq!(decoded.text, "≒ a");
        let spliced = decoded.apply_splices(vec![Splice::new(4..5, "b")]).unwrap();
        assert_eq!(spliced, b"\x87\x90 b");
    }

    #[test]
    fn decode_error_reports_line_number() {
        for declared in [None, Some("us-ascii")] {
            let error = DecodedText::new(b"a\nb\xE9".to_vec(), declared)
                .err()
                .unwrap();
            assert!(error.to_string().starts_with("line 2 is not valid"));
        }
    }
}
