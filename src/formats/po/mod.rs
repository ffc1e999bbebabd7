//! gettext PO. Each `msgstr` is one segment, and `fuzzy` is what makes it a draft.

mod catalog;
mod flags;
mod parse;
mod plural;
mod write;

use std::sync::LazyLock;

use anyhow::Result;
use postedit_text::inline::format_string::{FormatError, check_format_string};
use postedit_text::{Language, LanguagePair};
use regex::bytes::Regex;

use self::catalog::Catalog;
use super::Segment;
use super::file_format::{
    FileFormat, FileText, InvalidTarget, ParsedDocument, RevisionSet, Splice,
};
use super::lines::reject_cr_line_endings;

pub(super) struct PoFormat;

impl FileFormat for PoFormat {
    fn declared_charset(&self, bytes: &[u8]) -> Option<String> {
        static HEADER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?im-u)^[^#\n]*Content-Type:\s*text/plain;[\s"]*charset=([\w.:-]+)"#)
                .expect("the pattern is valid")
        });
        let label = HEADER.captures(bytes)?.get(1)?.as_bytes();
        // A template has this placeholder.
        (label != b"CHARSET").then(|| String::from_utf8_lossy(label).into_owned())
    }

    fn read(&self, file: &FileText) -> Result<ParsedDocument> {
        reject_cr_line_endings(file.text)?;
        let catalog = Catalog::parse(file.text, file.pair.map(|pair| &pair.target))?;
        let messages = catalog.messages.iter();
        let declared_source = catalog.parse_language("X-Source-Language");
        let target = catalog.parse_language("Language");
        // gettext sources are English unless the header says otherwise.
        let source = declared_source.clone().or_else(|| Language::from_tag("en"));
        let languages = source.zip(target.clone());
        Ok(ParsedDocument {
            segments: messages.flat_map(|it| catalog.build_segments(it)).collect(),
            languages: languages.map(|(source, target)| LanguagePair { source, target }),
            declared_target: target.filter(|_| declared_source.is_none()),
            supports_states: true,
            supports_flags: true,
            warning: catalog.warning,
            ..ParsedDocument::default()
        })
    }

    fn check_target(
        &self,
        file: &FileText,
        _: &Segment,
        target: &str,
    ) -> Result<(), InvalidTarget> {
        // In a compiled catalogue U+0004 separates `msgctxt` from `msgid`.
        if target.contains('\u{4}') {
            return Err(InvalidTarget::Character('\u{4}'));
        }
        file.check_characters(target)
    }

    /// `msgfmt -c` rejects a whole catalog for one invalid entry, unless the entry is fuzzy.
    fn check_confirmable(&self, segment: &Segment, target: &str) -> Result<(), InvalidTarget> {
        if target.is_empty() {
            return Ok(());
        }
        let form = segment.plural_form.as_ref();
        if form.is_some_and(|form| form.is_unused) {
            let cause = "Plural-Forms declares fewer forms, so this one must be empty";
            return Err(InvalidTarget::Gettext(cause.to_owned()));
        }
        let plural_source = form.and_then(|form| form.plural_source.as_ref());
        for source in plural_source.into_iter().chain([&segment.source]) {
            if target.starts_with('\n') != source.starts_with('\n') {
                return Err(InvalidTarget::EdgeLineBreak("start"));
            }
            if target.ends_with('\n') != source.ends_with('\n') {
                return Err(InvalidTarget::EdgeLineBreak("end"));
            }
        }
        let checked = segment.check_format_string(target);
        checked.map_err(|error| InvalidTarget::Gettext(error.to_string()))
    }

    fn build_splices(&self, file: &FileText, changes: &RevisionSet) -> Result<Vec<Splice>> {
        let catalog = Catalog::parse(file.text, file.pair.map(|pair| &pair.target))?;
        for (&index, comment) in &changes.flags {
            let checked = file.check_characters(comment.as_deref().unwrap_or_default());
            checked.map_err(|cause| changes.create_save_error(index, cause))?;
        }
        Ok(write::build_splices(&catalog, changes, file.line_ending))
    }
}

impl Segment {
    /// Checks `target` as a format string of each dialect that the segment declares.
    pub fn check_format_string(&self, target: &str) -> Result<(), FormatError> {
        let dialects = self.placeholder_dialects.as_deref().unwrap_or_default();
        let form = self.plural_form.as_ref();
        let plural_source = form.and_then(|form| form.plural_source.as_ref());
        let may_omit_count = form.is_some_and(|form| form.may_omit_count);
        let source = plural_source.unwrap_or(&self.source);
        check_format_string(dialects, source, target, may_omit_count)
    }
}
