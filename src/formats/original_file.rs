//! The bytes that a document was read from, as text or as an archive, with their format.

use anyhow::Result;
use postedit_text::LanguagePair;

use super::Segment;
use super::archive::Archive;
use super::encoding::{Charset, DecodedText};
use super::file_format::{
    ArchiveFormat, FileFormat, FileText, Format, InvalidTarget, OutputConversion, ParsedDocument,
    RevisionSet,
};

pub struct OriginalFile {
    content: Content,
    /// The value of `--pair`.
    pair: Option<LanguagePair>,
    /// The value of `--encoding`.
    encoding: Option<Charset>,
}

enum Content {
    Text(&'static dyn FileFormat, DecodedText),
    Archive(&'static dyn ArchiveFormat, Archive),
}

impl OriginalFile {
    pub fn new(
        format: Format,
        bytes: Vec<u8>,
        pair: Option<&LanguagePair>,
        encoding: Option<&Charset>,
    ) -> Result<Self> {
        let content = match format {
            Format::Text(format) => {
                let charset = format.declared_charset(&bytes);
                let decoded = DecodedText::with_encoding(bytes, charset.as_deref(), encoding)?;
                Content::Text(format, decoded)
            }
            Format::Archive(format) => Content::Archive(format, Archive::new(bytes)?),
        };
        Ok(Self {
            content,
            pair: pair.cloned(),
            encoding: encoding.cloned(),
        })
    }

    /// Another file with the same format, `--pair` and `--encoding`.
    pub fn with_bytes(&self, bytes: Vec<u8>) -> Result<Self> {
        let format = match self.content {
            Content::Text(format, _) => Format::Text(format),
            Content::Archive(format, _) => Format::Archive(format),
        };
        Self::new(format, bytes, self.pair(), self.encoding.as_ref())
    }

    pub fn pair(&self) -> Option<&LanguagePair> {
        self.pair.as_ref()
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.content {
            Content::Text(_, decoded) => decoded.bytes(),
            Content::Archive(_, archive) => archive.bytes(),
        }
    }

    /// `None` for an archive.
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Text(_, decoded) => Some(&decoded.text),
            Content::Archive(..) => None,
        }
    }

    pub fn parse(&self) -> Result<ParsedDocument> {
        match &self.content {
            Content::Text(format, decoded) => {
                let mut contents = format.read(&FileText::new(decoded, self.pair()))?;
                if self.encoding.is_some() && format.declared_charset(decoded.bytes()).is_none() {
                    contents.warning = decoded.describe_mojibake().or(contents.warning);
                }
                Ok(contents)
            }
            Content::Archive(format, archive) => format.read(archive, self.pair()),
        }
    }

    pub fn check_target(&self, segment: &Segment, target: &str) -> Result<(), InvalidTarget> {
        match &self.content {
            Content::Text(format, decoded) => {
                format.check_target(&FileText::new(decoded, self.pair()), segment, target)
            }
            Content::Archive(format, _) => format.check_target(segment, target),
        }
    }

    pub fn check_confirmable(&self, segment: &Segment, target: &str) -> Result<(), InvalidTarget> {
        match &self.content {
            Content::Text(format, _) => format.check_confirmable(segment, target),
            Content::Archive(format, _) => format.check_confirmable(segment, target),
        }
    }

    pub fn apply_changes(&self, changes: &RevisionSet) -> Result<Vec<u8>> {
        if changes.is_empty() {
            return Ok(self.bytes().to_vec());
        }
        match &self.content {
            Content::Text(format, decoded) => {
                let file = FileText::new(decoded, self.pair());
                decoded.apply_splices(format.build_splices(&file, changes)?)
            }
            Content::Archive(format, archive) => format.write(archive, self.pair(), changes),
        }
    }

    pub fn find_conversion(&self, output_extension: &str) -> Option<OutputConversion> {
        match &self.content {
            Content::Text(..) => None,
            Content::Archive(format, _) => format.find_conversion(output_extension),
        }
    }
}
