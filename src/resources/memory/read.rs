//! Loads a translation memory from files.

use std::mem;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use postedit_formats::input::{MissingLanguage, ReferenceFile, ReferenceUnit};
use postedit_text::LanguagePair;

use super::{EntryOrigin, MemoryEntry, TranslationMemory};
use crate::bilingual;
use crate::glossary::status::ApprovalStatus;

impl EntryOrigin {
    pub fn from_path(path: &Path) -> Self {
        Self::File(
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
        )
    }
}

impl TranslationMemory {
    /// Reads TMX files, or any other bilingual files, for each of the job's language `pairs`. A
    /// rejected file and a skipped unit are reported by [`Self::take_warnings`].
    pub fn from_files<'a>(
        paths: &[PathBuf],
        pairs: impl IntoIterator<Item = &'a LanguagePair>,
    ) -> Self {
        let pairs = bilingual::collect_distinct(pairs);
        let mut memory = Self::default();
        for path in paths {
            if let Err(error) = memory.add_file(path, &pairs) {
                memory.add_warning(format!("Memory {} was not read: {error:#}", path.display()));
            }
        }
        memory
    }

    pub fn add_warning(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// The warnings since the last call, joined into one message for the status line.
    pub fn take_warnings(&mut self) -> Option<String> {
        let warnings = mem::take(&mut self.warnings);
        (!warnings.is_empty()).then(|| warnings.join(". "))
    }

    fn add_file(&mut self, path: &Path, pairs: &[LanguagePair]) -> Result<()> {
        let references =
            bilingual::read_for_pairs(pairs, |pair| read_finished_units(path, pair, pairs))?;
        let origin = EntryOrigin::from_path(path);
        let mut errors = Vec::new();
        for (pair_index, reference) in references {
            for ReferenceUnit { segment, .. } in reference.units {
                let entry = MemoryEntry {
                    source: segment.source,
                    target: segment.target,
                    origin: origin.clone(),
                };
                self.add_for_pair(entry, pairs.get(pair_index));
            }
            if reference.errors.len() > errors.len() {
                errors = reference.errors;
            }
        }
        if let [first, others @ ..] = &errors[..] {
            let suffix = match others.len() {
                0 => String::new(),
                count => format!(" (and {count} more)"),
            };
            self.add_warning(format!("Memory {origin} was read in part: {first}{suffix}"));
        }
        Ok(())
    }
}

/// Fails if the file has no finished translation for `pair`, which indicates a wrong file.
fn read_finished_units(
    path: &Path,
    pair: Option<&LanguagePair>,
    pairs: &[LanguagePair],
) -> Result<ReferenceFile> {
    let mut reference = ReferenceFile::read(path, pair)?;
    bilingual::check_target_declared(&reference, pairs)?;
    reference.units.retain(|unit| {
        let is_approved = |text: &String| {
            let status = ApprovalStatus::parse(text);
            if status.is_none() {
                reference.errors.push(format!(
                    "line {}: the status {text:?} is unknown",
                    unit.line
                ));
            }
            status.is_some_and(|status| status <= ApprovalStatus::Approved)
        };
        let segment = &unit.segment;
        let is_control = |c: char| c.is_ascii_control() && !c.is_ascii_whitespace();
        if segment.target.contains(is_control) {
            reference
                .errors
                .push(format!("unit {:?} has a control character", segment.id));
            return false;
        }
        let is_complete = !segment.source.trim().is_empty() && !segment.target.trim().is_empty();
        is_complete && !segment.shows_machine_translation && unit.statuses.iter().all(is_approved)
    });
    if reference.units.is_empty() {
        let MissingLanguage(message) =
            bilingual::describe_empty_file("finished translations", pair);
        let cause = reference.errors.first().map(|error| format!(" ({error})"));
        bail!(MissingLanguage(message + &cause.unwrap_or_default()));
    }
    Ok(reference)
}
