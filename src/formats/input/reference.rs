//! Reads a bilingual file that is consulted but never edited: a translation memory or a glossary.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use postedit_text::{Language, LanguagePair, join_tags};

use super::languages::{MissingLanguage, join_pairs};
use super::recovery::remove_malformed_units;
use super::{DocumentInput, XML_EXTENSIONS, detect_format, lowercase_extension};
use crate::archive::Archive;
use crate::encoding::{DecodedText, read_bytes};
use crate::file_format::{ArchiveFormat, FileFormat, FileText, Format, ParsedDocument};
use crate::office::OfficeFormat;
use crate::table::TableFormat;
use crate::{Segment, TranslationState, jsonl};

#[derive(Debug, Default)]
pub struct ReferenceUnit {
    pub segment: Segment,
    /// The line that the unit starts on, in a table or in JSON Lines.
    pub line: usize,
    /// The values of its status fields, as the file spells them.
    pub statuses: Vec<String>,
    /// The values of columns that list forbidden translations.
    pub forbidden_targets: Vec<String>,
}

#[derive(Debug, Default)]
pub struct ReferenceFile {
    pub units: Vec<ReferenceUnit>,
    /// The position and cause of each unit that was skipped as unreadable.
    pub errors: Vec<String>,
    pub declares_target_language: bool,
}

impl ReferenceFile {
    /// The units of `path` for `pair`. A source that differs only in region is accepted if the file
    /// has no other; a target must be the same variant.
    pub fn read(path: &Path, pair: Option<&LanguagePair>) -> Result<Self> {
        let bytes = read_bytes(path)?;
        let format = match detect_format(path)? {
            Format::Text(format) => format,
            Format::Archive(format) => {
                let archive = Archive::new(bytes)?;
                return read_in_any_source_region(pair, |selection| {
                    Self::parse_archive(path, format, &archive, selection, pair)
                });
            }
        };
        let charset = format.declared_charset(&bytes);
        let decoded = DecodedText::new(bytes, charset.as_deref())?;
        let read_text = |text: &str| {
            read_in_any_source_region(pair, |selection| {
                let file = FileText {
                    text,
                    ..FileText::new(&decoded, selection)
                };
                Self::parse(path, format, &file, pair)
            })
        };
        match read_text(&decoded.text) {
            Err(error) if XML_EXTENSIONS.contains(&&*lowercase_extension(path)) => {
                let (repaired, errors) = remove_malformed_units(&decoded.text);
                if errors.is_empty() {
                    return Err(error);
                }
                let mut reference = read_text(&repaired)?;
                reference.errors.extend(errors);
                Ok(reference)
            }
            result => result,
        }
    }

    pub(crate) fn from_results(
        results: impl IntoIterator<Item = Result<ReferenceUnit>>,
        declares_target_language: bool,
    ) -> Self {
        let mut reference = Self {
            declares_target_language,
            ..Self::default()
        };
        for result in results {
            match result {
                Ok(unit) => reference.units.push(unit),
                Err(error) => reference.errors.push(format!("{error:#}")),
            }
        }
        reference
    }

    /// `file.pair` selects among the file's languages, and the result must match `job_pair`.
    fn parse(
        path: &Path,
        format: &dyn FileFormat,
        file: &FileText,
        job_pair: Option<&LanguagePair>,
    ) -> Result<Self> {
        if DocumentInput::is_json_lines(path) {
            return Ok(Self::from_results(jsonl::read_units(file.text), false));
        }
        if let Some(table) = TableFormat::from_extension(&lowercase_extension(path)) {
            let (reference, [source, target]) = table.read_reference(file)?;
            check_languages(source.as_ref(), target.as_ref(), job_pair)?;
            return Ok(reference);
        }
        let is_xml = XML_EXTENSIONS.contains(&&*lowercase_extension(path));
        Self::from_document(format.read(file)?, is_xml, job_pair)
    }

    fn parse_archive(
        path: &Path,
        format: &dyn ArchiveFormat,
        archive: &Archive,
        selection: Option<&LanguagePair>,
        job_pair: Option<&LanguagePair>,
    ) -> Result<Self> {
        let Some(office) = OfficeFormat::from_extension(&lowercase_extension(path)) else {
            let mut contents = format.read(archive, selection)?;
            contents.warning = None;
            return Self::from_document(contents, true, job_pair);
        };
        let tables = office.read_tables(archive, selection)?;
        let [source, target] = tables.metadata.declared_languages();
        check_languages(source, target, job_pair)?;
        let units = tables.units.into_iter().map(|it| Ok(it.unit));
        Ok(Self::from_results(units, target.is_some()))
    }

    fn from_document(
        mut contents: ParsedDocument,
        is_xml: bool,
        job_pair: Option<&LanguagePair>,
    ) -> Result<Self> {
        // A TMX file's warning says that its languages were assumed, or that units were skipped.
        let mut warning = contents.warning.take().filter(|_| contents.is_multilingual);
        if let Some(assumption) = warning.take_if(|warning| warning.contains("--pair")) {
            ensure!(job_pair.is_some(), assumption);
        }
        // In an XLIFF file without any state, as Xcode writes it, every target is finished.
        let has_state = |segment: &Segment| {
            segment.state == TranslationState::Confirmed || segment.is_explicit_draft
        };
        let requires_confirmation =
            contents.supports_states && (!is_xml || contents.segments.iter().any(has_state));
        let declares_target_language = retain_pair(&mut contents, job_pair)?;
        let units = contents.segments.into_iter().map(|segment| {
            let is_draft = segment.is_explicit_draft
                || (requires_confirmation && segment.state != TranslationState::Confirmed);
            ReferenceUnit {
                segment,
                statuses: is_draft.then(|| "draft".into()).into_iter().collect(),
                ..ReferenceUnit::default()
            }
        });
        Ok(Self {
            units: units.collect(),
            errors: warning.into_iter().collect(),
            declares_target_language,
        })
    }
}

/// Calls `read` with `pair` and, if that fails, again without the region of its source.
fn read_in_any_source_region(
    pair: Option<&LanguagePair>,
    read: impl Fn(Option<&LanguagePair>) -> Result<ReferenceFile>,
) -> Result<ReferenceFile> {
    let any_source_region = pair.map(|pair| LanguagePair {
        source: pair.source.to_primary(),
        target: pair.target.clone(),
    });
    match read(pair) {
        Err(error) if any_source_region.as_ref() != pair => {
            read(any_source_region.as_ref()).map_err(|_| error)
        }
        result => result,
    }
}

/// Removes the segments that are not in `job_pair`. Returns whether the target language is declared.
fn retain_pair(contents: &mut ParsedDocument, job_pair: Option<&LanguagePair>) -> Result<bool> {
    let segments = contents.segments.iter();
    let declared: BTreeSet<LanguagePair> = segments
        .filter_map(|segment| segment.languages.clone())
        .collect();
    if declared.is_empty() {
        let [source, target] = contents.declared_languages();
        check_languages(source, target, job_pair)?;
        return Ok(target.is_some());
    }
    let Some(job_pair) = job_pair else {
        let names = join_pairs(&declared);
        ensure!(
            declared.len() == 1,
            "it has several language pairs ({names}); select one with --pair"
        );
        return Ok(true);
    };
    let is_usable = |pair: &&LanguagePair| {
        check_languages(Some(&pair.source), Some(&pair.target), Some(job_pair)).is_ok()
    };
    let usable: Vec<&LanguagePair> = declared.iter().filter(is_usable).collect();
    let Some(target) = job_pair
        .target
        .select_variant(usable.iter().map(|pair| &pair.target))?
    else {
        let names = join_pairs(&declared);
        bail!(MissingLanguage(format!(
            "it is {names}, but the job is {job_pair}"
        )));
    };
    contents.segments.retain(|segment| {
        let pair = segment.languages.as_ref();
        pair.is_some_and(|pair| pair.target == *target && usable.contains(&pair))
    });
    Ok(true)
}

fn check_languages(
    source: Option<&Language>,
    target: Option<&Language>,
    job_pair: Option<&LanguagePair>,
) -> Result<()> {
    let Some(job_pair) = job_pair else {
        return Ok(());
    };
    let matches_source = |source: &Language| source.has_language_and_script_of(&job_pair.source);
    let matches_target = |target: &Language| target.is_same_variant_as(&job_pair.target);
    if source.is_none_or(matches_source) && target.is_none_or(matches_target) {
        return Ok(());
    }
    let declared: Vec<Language> = [source, target].into_iter().flatten().cloned().collect();
    let names = join_tags(&declared).replace(", ", " to ");
    bail!(MissingLanguage(format!(
        "it is {names}, but the job is {job_pair}"
    )))
}
