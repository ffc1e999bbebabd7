//! The traits that file formats implement. Formats are stateless: writing re-parses the text.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use postedit_text::code::Violation;
use postedit_text::{Language, LanguagePair};

use super::archive::Archive;
use super::encoding::{Charset, DecodedText};
use super::{SaveError, Segment, SegmentRevision, TranslationState};

#[derive(Clone, Copy)]
pub(super) enum Format {
    Text(&'static dyn FileFormat),
    Archive(&'static dyn ArchiveFormat),
}

/// A format that is one text file.
pub(super) trait FileFormat: Send + Sync {
    /// The charset label that the file declares.
    fn declared_charset(&self, _bytes: &[u8]) -> Option<String> {
        None
    }

    fn read(&self, file: &FileText) -> Result<ParsedDocument>;

    /// Checks that `target` can be stored as the target of `segment`.
    fn check_target(
        &self,
        file: &FileText,
        segment: &Segment,
        target: &str,
    ) -> Result<(), InvalidTarget>;

    /// Checks the additional constraints on a confirmed target.
    fn check_confirmable(&self, _segment: &Segment, _target: &str) -> Result<(), InvalidTarget> {
        Ok(())
    }

    /// Every target in `changes` has passed [`FileFormat::check_target`].
    fn build_splices(&self, file: &FileText, changes: &RevisionSet) -> Result<Vec<Splice>>;
}

/// Converts the bytes of a revised file to those of a related format.
pub(super) type OutputConversion = fn(Vec<u8>) -> Result<Vec<u8>>;

/// A format that is a ZIP archive. The checks are those of [`FileFormat`].
pub(super) trait ArchiveFormat: Send + Sync {
    fn read(&self, archive: &Archive, pair: Option<&LanguagePair>) -> Result<ParsedDocument>;

    fn check_target(&self, segment: &Segment, target: &str) -> Result<(), InvalidTarget>;

    fn check_confirmable(&self, _segment: &Segment, _target: &str) -> Result<(), InvalidTarget> {
        Ok(())
    }

    /// The bytes of `archive` with `changes` spliced into its entries.
    fn write(
        &self,
        archive: &Archive,
        pair: Option<&LanguagePair>,
        changes: &RevisionSet,
    ) -> Result<Vec<u8>>;

    /// The conversion that an output file with this lower-case extension needs, if any.
    fn find_conversion(&self, _output_extension: &str) -> Option<OutputConversion> {
        None
    }
}

pub(super) struct FileText<'a> {
    pub text: &'a str,
    pub charset: &'a Charset,
    /// The line ending of the file's first line, used for inserted lines.
    pub line_ending: &'static str,
    /// The value of `--pair`.
    pub pair: Option<&'a LanguagePair>,
}

impl<'a> FileText<'a> {
    pub fn new(decoded: &'a DecodedText, pair: Option<&'a LanguagePair>) -> Self {
        Self {
            text: &decoded.text,
            charset: &decoded.charset,
            line_ending: decoded.line_ending,
            pair,
        }
    }

    /// For the formats that have no escape for NUL or for a character outside their charset.
    pub fn check_characters(&self, target: &str) -> Result<(), InvalidTarget> {
        if target.contains('\0') {
            return Err(InvalidTarget::Character('\0'));
        }
        match target.chars().find(|&c| !self.charset.can_encode(c)) {
            Some(character) => Err(InvalidTarget::Charset {
                character,
                charset: self.charset.name().to_owned(),
            }),
            None => Ok(()),
        }
    }
}

#[derive(Default)]
pub(super) struct ParsedDocument {
    pub segments: Vec<Segment>,
    pub languages: Option<LanguagePair>,
    /// The source language, in a file that declares no target language.
    pub declared_source: Option<Language>,
    /// The target language, in a file that declares no source language.
    pub declared_target: Option<Language>,
    /// Whether other languages could have been read from the same file.
    pub is_multilingual: bool,
    pub supports_states: bool,
    pub supports_flags: bool,
    /// A message for the user about what the parser assumed or skipped.
    pub warning: Option<String>,
}

/// The original segments, and the revisions that differ from them, by segment index.
pub(super) struct RevisionSet<'a> {
    pub segments: &'a [Segment],
    pub revisions: BTreeMap<usize, &'a SegmentRevision>,
    /// The flag comments that differ from the file's. `None` removes a flag.
    pub flags: BTreeMap<usize, Option<String>>,
}

impl RevisionSet<'_> {
    pub fn is_empty(&self) -> bool {
        self.revisions.is_empty() && self.flags.is_empty()
    }

    /// The changes to the segments at `indices`, renumbered from 0.
    pub fn slice(&self, indices: Range<usize>) -> Self {
        let revisions = self.revisions.range(indices.clone());
        let flags = self.flags.range(indices.clone());
        Self {
            revisions: revisions
                .map(|(index, it)| (index - indices.start, *it))
                .collect(),
            flags: flags
                .map(|(index, it)| (index - indices.start, it.clone()))
                .collect(),
            segments: &self.segments[indices],
        }
    }

    pub fn get(&self, index: usize) -> Option<&SegmentRevision> {
        self.revisions.get(&index).copied()
    }

    /// The revised target at `index`, if it differs from the original.
    pub fn changed_target(&self, index: usize) -> Option<&str> {
        let target = &self.get(index)?.target;
        (*target != self.segments[index].target).then_some(target)
    }

    pub fn create_save_error(&self, index: usize, cause: InvalidTarget) -> SaveError {
        let id = self.segments[index].id.clone();
        SaveError::Segment { index, id, cause }
    }

    pub fn contains_any(&self, indices: Range<usize>) -> bool {
        self.revisions.range(indices).next().is_some()
    }

    /// The state to write at `index`, in a format with per-segment states.
    pub fn state(&self, index: usize) -> TranslationState {
        match self.get(index) {
            Some(revision) => revision
                .state
                .unwrap_or(TranslationState::from_target(&revision.target, false)),
            None => self.segments[index].state,
        }
    }
}

/// Replaces the byte `range` of the file's decoded text with `text`.
pub(super) struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn new(range: Range<usize>, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { range, text }
    }

    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::new(offset..offset, text)
    }
}

/// The byte range of `part`, which must be a subslice of `text`.
pub(super) fn substring_range(text: &str, part: &str) -> Range<usize> {
    text.substr_range(part).expect("a slice of the text").into()
}

/// Why a target cannot be written to a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidTarget {
    #[error("the segment is locked")]
    Locked,
    #[error("the file's charset, {charset}, cannot hold {character:?} (U+{:04X})", *character as u32)]
    Charset { character: char, charset: String },
    #[error("this kind of file cannot hold the character U+{:04X}", *.0 as u32)]
    Character(char),
    #[error("this file has one segment a line, so a target cannot hold a line break")]
    LineBreak,
    #[error("this file does not quote its fields, so a target cannot hold a tab or a line break")]
    Unquoted,
    #[error("an Excel cell holds at most {0} characters")]
    CellLength(usize),
    #[error("the tag {0} is in neither the source nor the original target")]
    UnknownTag(String),
    #[error("{0}")]
    Code(Violation),
    #[error("gettext needs the target to {0} with a line break exactly when the source does")]
    EdgeLineBreak(&'static str),
    #[error("gettext would reject the target: {0}")]
    Gettext(String),
}
