//! Label files: JSON Lines with the records of `check` and their provenance, and the WMT layout.

mod entry;
mod read;
#[cfg(test)]
mod tests;
mod word_offsets;
mod write;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use postedit_formats::{DocumentInput, LineReader, SaveError, WriteMode, write_atomically};
use postedit_text::Tokenization;

pub use self::entry::{AnnotationLayer, LabelEntry, ProvenanceSummary};
pub(super) use self::read::read_records;
pub use self::write::write_entries;
use super::wmt;
use crate::AnnotationItem;

/// Whether `path` is a JSON Lines file or a WMT split. Does not check that it contains labels.
pub fn is_label_file(path: &Path) -> bool {
    find_wmt_prefix(path).is_some() || DocumentInput::is_json_lines(path)
}

fn find_wmt_prefix(path: &Path) -> Option<PathBuf> {
    match DocumentInput::from_wmt_layout(path)? {
        DocumentInput::Parallel { source, target } if target.extension()? != "pe" => {
            Some(source.with_extension(""))
        }
        _ => None,
    }
}

/// `fallback` tokenizes records that have no word list. A `path` of `-` is standard input.
pub fn read_entries(path: &Path, fallback: Tokenization) -> Result<Vec<LabelEntry>> {
    match find_wmt_prefix(path) {
        Some(prefix) => wmt::read_entries(&prefix),
        None if path == Path::new("-") => read_records(LineReader::from_stdin(), fallback),
        None => read_records(LineReader::open(path)?, fallback),
    }
}

/// Missing labels are returned as blank labels.
pub fn read_items(path: &Path, fallback: Tokenization) -> Result<Vec<AnnotationItem>> {
    let entries = read_entries(path, fallback)?;
    Ok(entries.into_iter().map(|entry| entry.item).collect())
}

fn to_entries(items: &[AnnotationItem]) -> Vec<LabelEntry> {
    items.iter().cloned().map(LabelEntry::from).collect()
}

pub fn write_jsonl(items: &[AnnotationItem], out: &mut impl Write) -> Result<()> {
    write_entries(&to_entries(items), out)
}

pub fn save_jsonl(items: &[AnnotationItem], path: &Path, overwrite: bool) -> Result<()> {
    save_entries(&to_entries(items), path, overwrite)
}

/// Writes one line per finished segment and returns that count. `PREFIX.records.jsonl` holds the
/// other segments too.
pub fn save_wmt(items: &[AnnotationItem], prefix: &Path, overwrite: bool) -> Result<usize> {
    wmt::write_entries(&to_entries(items), prefix, overwrite)
}

/// Writes `path` atomically.
pub fn save_entries(entries: &[LabelEntry], path: &Path, overwrite: bool) -> Result<()> {
    let mut bytes = Vec::new();
    write_entries(entries, &mut bytes)?;
    match write_atomically(path, &bytes, WriteMode::from_overwrite(overwrite)) {
        Err(error @ SaveError::Exists(_)) => bail!("{error}: replace it with --force"),
        saved => Ok(saved?),
    }
}
