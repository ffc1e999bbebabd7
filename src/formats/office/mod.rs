//! Bilingual tables in Office Open XML files (ECMA-376): Excel workbooks and Word documents.

pub mod docx;
pub mod relationships;
mod runs;
pub mod xlsx;

use anyhow::{Result, ensure};
use postedit_text::LanguagePair;
use roxmltree::Node;

use super::Segment;
use super::archive::Archive;
use super::file_format::{ArchiveFormat, InvalidTarget, ParsedDocument, RevisionSet};
use super::table::{GridContents, get_target_to_write, has_revised_texts};
use super::xml::is_xml_character;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OfficeFormat {
    Workbook,
    WordDocument,
}

impl OfficeFormat {
    pub fn from_extension(extension: &str) -> Option<&'static Self> {
        match extension {
            "xlsx" | "xlsm" => Some(&Self::Workbook),
            "docx" => Some(&Self::WordDocument),
            _ => None,
        }
    }

    pub fn read_tables(
        self,
        archive: &Archive,
        pair: Option<&LanguagePair>,
    ) -> Result<GridContents> {
        match self {
            Self::Workbook => xlsx::read_tables(archive, pair),
            Self::WordDocument => docx::read_tables(archive, pair),
        }
    }
}

impl ArchiveFormat for OfficeFormat {
    fn read(&self, archive: &Archive, pair: Option<&LanguagePair>) -> Result<ParsedDocument> {
        Ok(self.read_tables(archive, pair)?.into_document())
    }

    fn check_target(&self, segment: &Segment, target: &str) -> Result<(), InvalidTarget> {
        // A workbook has an escape for any character, so a target keeps those that it had.
        let is_storable = |c: char| {
            (is_xml_character(c) && c != '\r')
                || (*self == Self::Workbook && segment.target.contains(c))
        };
        if let Some(character) = target.chars().find(|&c| !is_storable(c)) {
            return Err(InvalidTarget::Character(character));
        }
        match self {
            Self::Workbook => xlsx::check_cell_length(target),
            Self::WordDocument => Ok(()),
        }
    }

    fn write(
        &self,
        archive: &Archive,
        pair: Option<&LanguagePair>,
        changes: &RevisionSet,
    ) -> Result<Vec<u8>> {
        let indices = changes.revisions.keys();
        let targets: Vec<(usize, &str)> = indices
            .filter_map(|&index| Some((index, get_target_to_write(changes, index)?)))
            .collect();
        if targets.is_empty() {
            return Ok(archive.bytes().to_vec());
        }
        let entries = match self {
            Self::Workbook => xlsx::write_targets(archive, pair, &targets)?,
            Self::WordDocument => docx::write_targets(archive, pair, &targets)?,
        };
        let bytes = archive.rewrite(&entries)?;
        let revised = self.read(&Archive::new(bytes.clone())?, pair);
        ensure!(
            revised.is_ok_and(|revised| has_revised_texts(&revised.segments, changes)),
            "with these changes, the table would be read differently; give it a header row with \
             source and target"
        );
        Ok(bytes)
    }
}

/// The attribute `name` in any namespace: transitional and strict files differ only in those.
fn get_local_attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    let attribute = node.attributes().find(|it| it.name() == name);
    attribute.map(|it| it.value())
}
