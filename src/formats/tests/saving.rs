use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::*;
use crate::{DocumentInput, WriteMode, write_atomically};

const ORIGINAL: &str = "cat\tHund\n";

fn create_job_file() -> (TempDir, PathBuf) {
    let directory = TempDir::new().unwrap();
    let path = directory.path().canonicalize().unwrap().join("job.tsv");
    fs::write(&path, ORIGINAL).unwrap();
    (directory, path)
}

fn open_file(path: &Path) -> Document {
    Document::open(&DocumentInput::File(path.into()), None).unwrap()
}

fn read_file(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

fn read_mode(path: impl AsRef<Path>) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

fn count_files(directory: &TempDir) -> usize {
    fs::read_dir(directory).unwrap().count()
}

#[test]
fn save_through_symlink_preserves_link_and_permissions() {
    let (directory, path) = create_job_file();
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    let link = directory.path().join("link.tsv");
    symlink(&path, &link).unwrap();
    let saved = open_file(&link)
        .save(&[create_revision(0, "Katze", None)])
        .unwrap();
    assert!(link.is_symlink());
    assert_eq!(
        (read_file(&path), read_mode(&path)),
        ("cat\tKatze\n".into(), 0o640)
    );
    assert_eq!(
        (read_mode(saved.backup.unwrap()), count_files(&directory)),
        (0o640, 3)
    );
}

#[test]
fn first_save_writes_backup_that_later_saves_preserve() {
    let (_directory, path) = create_job_file();
    let mut document = open_file(&path);
    assert_eq!(document.save(&[]).unwrap().backup, None);
    let first = document
        .save(&[create_revision(0, "Katze", None)])
        .unwrap()
        .backup
        .unwrap();
    assert_eq!(
        document
            .save(&[create_revision(0, "Kater", None)])
            .unwrap()
            .backup,
        None
    );
    let second = open_file(&path).save(&[create_revision(0, "Mieze", None)]);
    assert_eq!(second.unwrap().backup, None);

    fs::write(&path, "cow\tPferd\n").unwrap();
    let other_job = open_file(&path).save(&[create_revision(0, "Kuh", None)]);
    let other_job = other_job.unwrap().backup.unwrap();
    assert!(first.ends_with("job.tsv.orig") && other_job.ends_with("job.tsv.orig.2"));
    assert_eq!(
        [read_file(first), read_file(other_job)],
        [ORIGINAL, "cow\tPferd\n"]
    );
}

#[test]
fn a_locked_temporary_file_is_not_stale() {
    let (directory, path) = create_job_file();
    let staged = fs::File::create(directory.path().join(".postedit-Zx81aB")).unwrap();
    staged.lock().unwrap();
    crate::remove_stale_temporary_files(&path);
    assert_eq!(count_files(&directory), 2);
    staged.unlock().unwrap();
    crate::remove_stale_temporary_files(&path);
    assert_eq!(count_files(&directory), 1);
}

#[test]
fn line_numbers_and_repeated_ids_are_positional() {
    let units =
        ["1", "a", "a"].map(|id| format!("<trans-unit id='{id}'><source>s</source></trans-unit>"));
    let xliff = format!(
        "<xliff version='1.2'><file><body>{}</body></file></xliff>",
        units.concat()
    );
    for (name, text, expected) in [
        ("job.tsv", "<b>a</b>\tx\nb c\ty\nc d\tz\n", [true; 3]),
        ("job.xlf", &xliff, [false, true, true]),
    ] {
        let segments = Document::from_bytes(name, text, None)
            .unwrap()
            .into_segments();
        let flags: Vec<_> = segments.iter().map(|it| it.has_positional_id).collect();
        assert_eq!(flags, expected, "{name}");
    }
}

#[test]
fn undoing_everything_after_a_save_restores_the_original_bytes() {
    let (_directory, path) = create_job_file();
    let mut document = open_file(&path);
    document.save(&[create_revision(0, "Katze", None)]).unwrap();
    document.save(&[]).unwrap();
    assert_eq!(read_file(&path), ORIGINAL);
}

#[test]
fn a_file_that_changed_on_disk_is_not_overwritten() {
    let (_directory, path) = create_job_file();
    let mut document = open_file(&path);
    fs::write(&path, "cat\tMaus\n").unwrap();
    let result = document.save(&[create_revision(0, "Katze", None)]);
    assert!(matches!(result, Err(SaveError::ChangedOnDisk(_))));
    assert_eq!(read_file(&path), "cat\tMaus\n");
}

#[test]
fn read_only_file_is_rejected_without_leaving_temporary_files() {
    let (directory, path) = create_job_file();
    fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
    let result = open_file(&path).save(&[create_revision(0, "Katze", None)]);
    assert!(matches!(result, Err(SaveError::ReadOnly(_))));
    assert_eq!(
        (read_file(&path), count_files(&directory)),
        (ORIGINAL.into(), 1)
    );
}

#[test]
fn save_copy_inherits_permissions_and_requires_overwrite_flag() {
    let (directory, path) = create_job_file();
    fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
    let (document, output_path) = (open_file(&path), directory.path().join("out.tsv"));
    document.save_copy(&[], &output_path, false).unwrap();
    let edit = [create_revision(0, "Katze", None)];
    assert!(matches!(
        document.save_copy(&edit, &output_path, false),
        Err(SaveError::Exists(_))
    ));
    assert_eq!(
        (read_file(&output_path), read_mode(&output_path)),
        (ORIGINAL.into(), 0o600)
    );
    document.save_copy(&edit, &output_path, true).unwrap();
    assert_eq!(
        (read_file(&output_path), count_files(&directory)),
        ("cat\tKatze\n".into(), 2)
    );
}

#[test]
fn write_mode_determines_whether_symlink_is_followed_or_replaced() {
    let directory = TempDir::new().unwrap();
    let [file, link] = ["file", "link"].map(|name| directory.path().join(name));
    let read_both = || [&file, &link].map(|path| fs::read_to_string(path).unwrap());
    write_atomically(&file, b"1", WriteMode::CreateNew).unwrap();
    symlink(&file, &link).unwrap();

    let result = write_atomically(&file, b"2", WriteMode::CreateNew);
    assert!(matches!(result, Err(SaveError::Exists(_))));
    write_atomically(&link, b"3", WriteMode::Overwrite).unwrap();
    assert_eq!(read_both(), ["3", "3"]);
    write_atomically(&link, b"4", WriteMode::Replace { permissions: 0o600 }).unwrap();
    assert_eq!(read_both(), ["3", "4"]);
    assert_eq!(
        fs::metadata(&link).unwrap().permissions().mode() & 0o777,
        0o600
    );
}
