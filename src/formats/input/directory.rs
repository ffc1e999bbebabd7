//! Expands paths and directories into the bilingual files that they contain.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};

use super::{detect_format, lowercase_extension};
use crate::table::has_header;

const MAX_DIRECTORY_DEPTH: usize = 64;
/// The number of leading bytes that identify a file with a general-purpose extension.
const PREFIX_BYTES: u64 = 8192;

/// The files among `paths`, and the bilingual files below each directory among them, sorted by
/// name. A file is listed once. Symbolic links to directories are followed only in `paths`.
pub fn list_bilingual_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(list_directory(path).with_context(|| path.display().to_string())?);
        } else {
            files.push(path.clone());
        }
    }
    let mut real_paths = HashSet::new();
    files.retain(|path| real_paths.insert(fs::canonicalize(path).unwrap_or_else(|_| path.clone())));
    Ok(files)
}

fn list_directory(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(directory).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden_or_backup(entry)) {
        let entry = entry?;
        ensure!(
            entry.depth() <= MAX_DIRECTORY_DEPTH,
            "its directories are nested deeper than the limit of {MAX_DIRECTORY_DEPTH}"
        );
        if entry.path().is_file() && is_bilingual_file(entry.path()) {
            files.push(entry.into_path());
        }
    }
    ensure!(
        !files.is_empty(),
        "the directory contains no bilingual file (XLIFF, PO, TMX, a table or a package)"
    );
    Ok(files)
}

/// `~$` starts the lock files of Microsoft Office. Most backups have an unsupported extension.
fn is_hidden_or_backup(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let mut inner_extensions = name
        .rsplit('.')
        .skip(1)
        .take(1)
        .filter(|it| !name.starts_with(it));
    name.starts_with('.')
        || name.starts_with("~$")
        || name == "__MACOSX"
        || inner_extensions.any(|extension| matches!(extension, "orig" | "bak"))
}

/// An unreadable file counts, so that opening it reports the cause.
fn is_bilingual_file(path: &Path) -> bool {
    let is_bilingual_prefix: fn(&str) -> bool = match lowercase_extension(path).as_str() {
        "xml" => |text| {
            ["<xliff", ":xliff ", "<tmx"]
                .iter()
                .any(|it| text.contains(it))
        },
        "json" => |text| {
            text.lines()
                .next()
                .is_some_and(|it| it.contains("\"source\""))
        },
        "txt" | "utf8" => has_header,
        _ => return detect_format(path).is_ok(),
    };
    let mut prefix = Vec::new();
    let read = File::open(path).and_then(|file| file.take(PREFIX_BYTES).read_to_end(&mut prefix));
    read.is_err() || is_bilingual_prefix(&encoding_rs::UTF_8.decode(&prefix).0)
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    #[test]
    fn lists_bilingual_files_recursively_in_order() {
        let directory = TempDir::new().unwrap();
        let listed = [
            ("a/deep/z.po", ""),
            ("a/strings.xml", "<xliff version=\"1.2\"/>"),
            ("b.XLF", ""),
            ("table.txt", "source\ttarget\n"),
        ];
        let skipped = [
            (".git/x.po", ""),
            (".hidden.csv", ""),
            ("b.XLF.orig", ""),
            ("b.bak.xlf", ""),
            ("~$book.xlsx", ""),
            ("logo.png", ""),
            ("notes.txt", "Deliver by Monday.\n"),
            ("package.json", "{\n\"source\": 1}"),
            ("pom.xml", "<project/>"),
        ];
        for (name, text) in listed.iter().chain(&skipped) {
            let path = directory.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        std::os::unix::fs::symlink(directory.path(), directory.path().join("loop")).unwrap();
        let paths = [directory.path().to_owned(), directory.path().join("b.XLF")];
        let expected = listed.map(|(name, _)| directory.path().join(name));
        assert_eq!(list_bilingual_files(&paths).unwrap(), expected);
    }

    #[test]
    fn directory_without_bilingual_files_is_an_error() {
        let directory = TempDir::new().unwrap();
        let error = list_bilingual_files(&[directory.path().to_owned()]).unwrap_err();
        assert!(format!("{error:#}").contains("contains no bilingual file"));
    }
}
