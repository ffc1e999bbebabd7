//! Selects the path of a job's single backup: a copy of the delivered file, in the same directory.

use std::fs;
use std::path::{Path, PathBuf};

/// What the store knows about the bytes that a save is about to replace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileProvenance {
    /// No earlier save is known.
    #[default]
    Unknown,
    /// The bytes were written by an earlier save, so they need no backup.
    Saved,
    /// A new delivery has replaced the file since the last save.
    Redelivered,
}

/// Returns where to write the backup of the file at `path`, or `None` if none is needed.
///
/// That is `NAME.orig`, or `NAME.orig.2` and so on where an earlier name is taken by a file for
/// which `is_same_job` is false. The job's own backup is replaced only by a new delivery.
pub(super) fn select_backup_path(
    path: &Path,
    provenance: FileProvenance,
    is_same_job: impl Fn(&Path) -> bool,
) -> Option<PathBuf> {
    if provenance == FileProvenance::Saved {
        return None;
    }
    let base_path = path.with_added_extension("orig");
    let (mut candidate, mut number) = (base_path.clone(), 1);
    while let Ok(metadata) = fs::symlink_metadata(&candidate) {
        if metadata.is_file() && is_same_job(&candidate) {
            return (provenance == FileProvenance::Redelivered).then_some(candidate);
        }
        number += 1;
        candidate = base_path.with_added_extension(number.to_string());
    }
    Some(candidate)
}
