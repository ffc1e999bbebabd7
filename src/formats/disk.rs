//! Atomic file writes: a crash or a full disk leaves the existing file intact.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::InvalidTarget;
use super::encoding::read_bytes;

const TEMPORARY_PREFIX: &str = ".postedit-";
const TEMPORARY_SUFFIX_LENGTH: usize = 6;

/// How [`write_atomically`] treats an existing file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteMode {
    /// Fails with [`SaveError::Exists`].
    CreateNew,
    /// For a user's file: follows symbolic links, keeps the owner and permissions, and fails with
    /// [`SaveError::ReadOnly`].
    Overwrite,
    /// For the program's own files: replaces the directory entry, so the last of concurrent writers
    /// wins. The umask applies to `permissions`.
    Replace { permissions: u32 },
}

impl WriteMode {
    /// The mode for an output path, given the command's `--force` flag.
    pub fn from_overwrite(overwrite: bool) -> Self {
        if overwrite {
            Self::Overwrite
        } else {
            Self::CreateNew
        }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct SaveOutcome {
    /// The path of the backup, if this save wrote one.
    pub backup: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("segment {} (id {id:?}) cannot be saved: {cause}", index + 1)]
    Segment {
        index: usize,
        id: String,
        cause: InvalidTarget,
    },
    #[error("{} has changed on disk since it was opened, and was not overwritten", .0.display())]
    ChangedOnDisk(PathBuf),
    #[error("{} is read-only; make it writable, and save again", .0.display())]
    ReadOnly(PathBuf),
    #[error("{} already exists", .0.display())]
    Exists(PathBuf),
    #[error("{} is the source file, which is never overwritten; name another file", .0.display())]
    SourceFile(PathBuf),
    #[error("this text came from no file, so there is none to save")]
    NoFile,
    #[error(transparent)]
    Other(#[from] anyhow::Error),
}

impl SaveError {
    fn from_write_error(path: &Path, error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::AlreadyExists => Self::Exists(path.to_owned()),
            _ => anyhow::anyhow!("cannot write {}: {error}", path.display()).into(),
        }
    }
}

pub(super) fn fingerprint_bytes(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The fingerprint of a regular file. `None` if there is none at `path`, or it cannot be read.
pub fn fingerprint_file(path: &Path) -> Option<String> {
    let bytes = path.is_file().then(|| read_bytes(path))?;
    Some(fingerprint_bytes(&bytes.ok()?))
}

/// Whether both paths resolve to the same inode, through symbolic or hard links.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    let [first, second] = [first, second].map(|path| fs::metadata(path).ok());
    (first.zip(second)).is_some_and(|(a, b)| (a.dev(), a.ino()) == (b.dev(), b.ino()))
}

/// Removes the temporary files that interrupted saves left in the directory of `path`.
/// A save in progress locks its temporary file, which is therefore skipped.
pub fn remove_stale_temporary_files(path: &Path) {
    // A random suffix is rarely a word, such as that of a user's `.postedit-backup`.
    let is_random = |suffix: &str| {
        suffix.len() == TEMPORARY_SUFFIX_LENGTH
            && suffix.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && !suffix.bytes().all(|byte| byte.is_ascii_lowercase())
    };
    let canonical_path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    for entry in fs::read_dir(parent_directory(&canonical_path))
        .into_iter()
        .flatten()
        .flatten()
    {
        let name = entry.file_name();
        let suffix = name
            .to_str()
            .and_then(|it| it.strip_prefix(TEMPORARY_PREFIX));
        if suffix.is_some_and(is_random)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && File::open(entry.path()).is_ok_and(|file| file.try_lock_shared().is_ok())
        {
            // The directory may be read-only, which must not stop the command.
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Atomically replaces the file that `path` resolves to, after writing `backup` to its path.
pub(super) fn replace_file(
    path: &Path,
    bytes: &[u8],
    backup: Option<(PathBuf, &[u8])>,
) -> Result<SaveOutcome, SaveError> {
    let to_save_error = |error| SaveError::from_write_error(path, error);
    let canonical_path = fs::canonicalize(path).map_err(to_save_error)?;
    let metadata = fs::metadata(&canonical_path).map_err(to_save_error)?;
    if !metadata.is_file() {
        return Err(to_save_error(io::Error::other("it is not a regular file")));
    }
    // `rename` checks only the directory's permissions, so the file's are checked here.
    let is_denied = |error: io::Error| error.kind() == ErrorKind::PermissionDenied;
    let opened = File::options().write(true).open(&canonical_path);
    if metadata.permissions().readonly() || opened.is_err_and(is_denied) {
        return Err(SaveError::ReadOnly(path.to_owned()));
    }
    let staged = write_temporary_file_with_metadata(&canonical_path, bytes, &metadata)
        .map_err(to_save_error)?;
    if let Some((backup_path, original)) = &backup {
        let staged = write_temporary_file_with_metadata(&canonical_path, original, &metadata)
            .map_err(to_save_error)?;
        let persisted = staged.persist(backup_path);
        persisted.map_err(|error| SaveError::from_write_error(backup_path, error.error))?;
    }
    staged
        .persist(&canonical_path)
        .map_err(|error| to_save_error(error.error))?;
    sync_parent_directory(&canonical_path);
    let backup = backup.map(|(backup_path, _)| backup_path);
    Ok(SaveOutcome { backup })
}

/// Creates `path`, which must not exist. Group and other permissions are limited to `template`'s.
pub(super) fn create_file(
    path: &Path,
    bytes: &[u8],
    template: Option<&Path>,
) -> Result<(), SaveError> {
    let template = template.and_then(|template| fs::metadata(template).ok());
    let mode = template.map_or(0o666, |template| template.mode() & 0o666 | 0o600);
    let to_save_error = |error| SaveError::from_write_error(path, error);
    let staged = write_temporary_file(path, bytes, mode).map_err(to_save_error)?;
    let created = staged.persist_noclobber(path);
    created.map_err(|error| to_save_error(error.error))?;
    sync_parent_directory(path);
    Ok(())
}

/// Writes and fsyncs `bytes` to a temporary file, then renames it to `path`. The parent directory
/// must exist.
pub fn write_atomically(path: &Path, bytes: &[u8], mode: WriteMode) -> Result<(), SaveError> {
    match mode {
        WriteMode::Overwrite if path.exists() => replace_file(path, bytes, None).map(drop),
        WriteMode::CreateNew | WriteMode::Overwrite => create_file(path, bytes, None),
        WriteMode::Replace { permissions } => write_temporary_file(path, bytes, permissions)
            .and_then(|staged| Ok(staged.persist(path)?))
            .map(|_| sync_parent_directory(path))
            .map_err(|error| SaveError::from_write_error(path, error)),
    }
}

fn write_temporary_file_with_metadata(
    path: &Path,
    bytes: &[u8],
    metadata: &Metadata,
) -> io::Result<NamedTempFile> {
    let staged = write_temporary_file(path, bytes, 0o600)?;
    // Only root can change the owner, and some file systems have neither owners nor modes.
    let _ = fchown(&staged, None, Some(metadata.gid()));
    let _ = fchown(&staged, Some(metadata.uid()), None);
    let _ = staged.as_file().set_permissions(metadata.permissions());
    Ok(staged)
}

/// Writes and fsyncs a temporary file in the directory of `path`. Dropping it removes the file.
fn write_temporary_file(path: &Path, bytes: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let staged = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .rand_bytes(TEMPORARY_SUFFIX_LENGTH)
        .permissions(fs::Permissions::from_mode(mode))
        .tempfile_in(parent_directory(path))?;
    // Where locks are unsupported, `remove_stale_temporary_files` cannot take one either.
    let _ = staged.as_file().lock();
    staged.as_file().write_all(bytes)?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

fn parent_directory(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

/// Makes a rename to `path` durable, on file systems that support fsync on a directory.
fn sync_parent_directory(path: &Path) {
    let _ = File::open(parent_directory(path)).and_then(|directory| directory.sync_all());
}
