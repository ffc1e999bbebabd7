//! Trados packages and compressed memoQ files: ZIP archives whose XLIFF entries form one document.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use postedit_text::{Language, LanguagePair};

use super::Segment;
use super::archive::{Archive, EntryChanges, XmlPart};
use super::file_format::{
    ArchiveFormat, FileFormat, FileText, InvalidTarget, OutputConversion, ParsedDocument,
    RevisionSet,
};
use super::input::{join_pairs, lowercase_extension};
use super::xml::{self, XmlFormat};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PackageFormat {
    /// `.sdlppx`
    TradosProject,
    /// `.sdlrpx`
    TradosReturn,
    /// `.mqxlz`
    Memoq,
}

impl PackageFormat {
    /// The XLIFF entries in the selected target language, by name.
    fn read_parts(
        self,
        archive: &Archive,
        pair: Option<&LanguagePair>,
    ) -> Result<Vec<(XmlPart, ParsedDocument)>> {
        let extension = match self {
            Self::TradosProject | Self::TradosReturn => "sdlxliff",
            Self::Memoq => "mqxliff",
        };
        let names = archive.names().iter();
        let names = names.filter(|it| has_extension(it, extension) && !it.starts_with("__MACOSX/"));
        let mut parts = Vec::new();
        for name in names.collect::<BTreeSet<_>>() {
            let part = archive.read_xml(name)?;
            let contents = XmlFormat.read(&FileText::new(&part.decoded, pair));
            let contents = contents.with_context(|| name.clone())?;
            // Trados also packs a copy of each file in the directory of the source language.
            let directory = name.split_once('/').and_then(|it| Language::from_tag(it.0));
            let is_source_copy =
                directory.is_some() && directory.as_ref() == contents.declared_languages()[0];
            if !is_source_copy && !contents.segments.is_empty() {
                parts.push((part, contents));
            }
        }
        ensure!(
            !parts.is_empty(),
            "it has no .{extension} file with segments in a target language; ask for a package \
             whose files are prepared for translation"
        );
        let get_target = |contents: &ParsedDocument| Some(contents.languages.clone()?.target);
        let targets: BTreeSet<_> = parts.iter().filter_map(|it| get_target(&it.1)).collect();
        if targets.len() > 1 {
            let pairs: BTreeSet<_> = parts.iter().flat_map(|it| &it.1.languages).collect();
            let message = format!(
                "it has several language pairs ({}); select one of them with --pair",
                join_pairs(pairs)
            );
            let selected = pair
                .map(|it| it.target.select_variant(&targets))
                .transpose()?;
            let selected = selected.flatten().context(message)?;
            parts.retain(|(_, contents)| get_target(contents).as_ref() == Some(selected));
        }
        Ok(parts)
    }
}

impl ArchiveFormat for PackageFormat {
    fn read(&self, archive: &Archive, pair: Option<&LanguagePair>) -> Result<ParsedDocument> {
        let parts = self.read_parts(archive, pair)?;
        let has_several_parts = parts.len() > 1;
        let mut document = ParsedDocument {
            is_multilingual: *self != Self::Memoq,
            supports_states: true,
            supports_flags: true,
            ..ParsedDocument::default()
        };
        for (part, contents) in parts {
            let name = part.name.split_once('/').map_or(&*part.name, |it| it.1);
            for mut segment in contents.segments {
                if has_several_parts {
                    segment.id = format!("{name}/{}", segment.id);
                }
                document.segments.push(segment);
            }
            document.languages = document.languages.or(contents.languages);
            document.declared_source = document.declared_source.or(contents.declared_source);
            document.warning = document.warning.or(contents.warning);
        }
        document
            .declared_source
            .take_if(|_| document.languages.is_some());
        if *self == Self::TradosProject {
            let hint = "to write the return package, give Save As or `apply -o` a name that ends in .sdlrpx";
            document.warning.get_or_insert_with(|| hint.to_owned());
        }
        Ok(document)
    }

    fn check_target(&self, segment: &Segment, target: &str) -> Result<(), InvalidTarget> {
        // Trados and memoQ write XML 1.0.
        xml::check_inline_target(false, segment, target)
    }

    fn check_confirmable(&self, segment: &Segment, target: &str) -> Result<(), InvalidTarget> {
        XmlFormat.check_confirmable(segment, target)
    }

    fn write(
        &self,
        archive: &Archive,
        pair: Option<&LanguagePair>,
        changes: &RevisionSet,
    ) -> Result<Vec<u8>> {
        let (mut entries, mut indices) = (EntryChanges::new(), 0..0);
        for (part, contents) in self.read_parts(archive, pair)? {
            indices = indices.end..indices.end + contents.segments.len();
            let part_changes = changes.slice(indices.clone());
            if !part_changes.is_empty() {
                let file = FileText::new(&part.decoded, pair);
                let splices = XmlFormat.build_splices(&file, &part_changes)?;
                entries.extend([part.apply_splices(splices)?]);
            }
        }
        archive.rewrite(&entries)
    }

    fn find_conversion(&self, output_extension: &str) -> Option<OutputConversion> {
        (*self == Self::TradosProject && output_extension == "sdlrpx")
            .then_some(create_return_package)
    }
}

/// Keeps the bilingual files and the project file, which becomes that of a return package.
/// Memories, termbases, reports and reference files are not sent back.
fn create_return_package(project_package: Vec<u8>) -> Result<Vec<u8>> {
    let archive = Archive::new(project_package)?;
    let mut entries = EntryChanges::new();
    for (index, name) in archive.names().iter().enumerate() {
        if has_extension(name, "sdlproj") {
            let part = archive.read_xml(name)?;
            let tree = part.parse()?;
            let splice = xml::set_attribute(tree.root_element(), "PackageType", "ReturnPackage");
            entries.extend([part.apply_splices(vec![splice])?]);
        } else if !has_extension(name, "sdlxliff") {
            entries.insert(index, None);
        }
    }
    archive.rewrite(&entries)
}

fn has_extension(name: &str, extension: &str) -> bool {
    lowercase_extension(Path::new(name)) == extension
}
