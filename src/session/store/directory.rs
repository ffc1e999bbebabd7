//! One private directory (mode 0700) per job. No job data is stored elsewhere.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use postedit_formats::{WriteMode, write_atomically};
use postedit_text::LanguagePair;
use sha2::{Digest, Sha256};

use super::error::DatabaseError;
use super::{Job, StoreError};

/// An editor that just received SIGHUP may still be writing its last change.
const LOCK_TIMEOUT: Duration = Duration::from_millis(500);

/// The file in a job's directory that holds the path of the client's file.
const PATH_FILE_NAME: &str = "path";

/// The file name of one of a job's databases.
pub(super) struct DatabaseName {
    pub current: String,
    /// The name that a store of version 1 gave it.
    pub legacy: String,
}

impl DatabaseName {
    /// The editor's database for `job.selected_pair`.
    pub fn from_job(job: &Job) -> Self {
        let format_name = |selected_pair: Option<LanguagePair>| match selected_pair {
            Some(pair) => format!("work-{pair}.sqlite"),
            None => "work.sqlite".to_owned(),
        };
        Self {
            current: format_name(job.selected_pair.clone()),
            legacy: format_name(job.selected_pair.as_ref().map(LanguagePair::to_primary)),
        }
    }

    pub fn from_label_owners(owner: &str, legacy_owner: &str) -> Self {
        let [current, legacy] =
            [owner, legacy_owner].map(|it| format!("labels-{}.sqlite", hash_to_hex(it.as_bytes())));
        Self { current, legacy }
    }

    pub fn from_path(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self {
            current: name.to_string(),
            legacy: name.into_owned(),
        }
    }

    pub fn is_for_labels(&self) -> bool {
        self.current.starts_with("labels")
    }

    pub fn kind(&self) -> &'static str {
        if self.is_for_labels() {
            "labels"
        } else {
            "work"
        }
    }

    pub fn matches_path(&self, path: &Path) -> bool {
        path.ends_with(&self.current) || path.ends_with(&self.legacy)
    }
}

fn hash_to_hex(name: &[u8]) -> String {
    hex::encode(&Sha256::digest(name)[..16])
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct JobDirectory(PathBuf);

impl JobDirectory {
    /// The name for the `number`th job, from 0, that starts at the path `file`.
    pub fn from_file(data_directory: &Path, file: &Path, number: usize) -> Self {
        let mut name = file.as_os_str().as_bytes().to_vec();
        if number > 0 {
            name.extend(format!("\0{number}").bytes());
        }
        Self::from_id(data_directory, &hash_to_hex(&name))
    }

    pub fn from_id(data_directory: &Path, id: &str) -> Self {
        Self(data_directory.join("jobs").join(id))
    }

    pub fn id(&self) -> String {
        self.0.file_name().unwrap_or_default().display().to_string()
    }

    /// The client's file. `None` in a store of version 1.
    pub fn read_file_path(&self) -> Option<PathBuf> {
        let bytes = fs::read(self.0.join(PATH_FILE_NAME)).ok()?;
        (!bytes.is_empty()).then(|| OsString::from_vec(bytes).into())
    }

    /// Records the client's file outside the databases, so that it is known if they are damaged.
    pub fn write_file_path(&self, file: &Path) -> io::Result<()> {
        if self.read_file_path().as_deref() != Some(file) {
            let (path, mode) = (
                self.0.join(PATH_FILE_NAME),
                WriteMode::Replace { permissions: 0o600 },
            );
            write_atomically(&path, file.as_os_str().as_bytes(), mode).map_err(io::Error::other)?;
        }
        Ok(())
    }

    /// Whether `file` is the recorded path of this directory's job.
    pub fn is_for_file(&self, file: &Path) -> bool {
        match self.read_file_path() {
            Some(recorded) => recorded == file,
            None => self.0.ends_with(hash_to_hex(file.as_os_str().as_bytes())),
        }
    }

    pub fn list_all(data_directory: &Path) -> Result<Vec<Self>, StoreError> {
        let jobs = data_directory.join("jobs");
        let list = || -> io::Result<Vec<Self>> {
            let directories = fs::read_dir(&jobs)?.map(|entry| Ok(Self(entry?.path())));
            directories.collect()
        };
        match list() {
            Ok(directories) => Ok(directories.into_iter().filter(Self::exists).collect()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(DatabaseError::from(error).with_path(&jobs)),
        }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn exists(&self) -> bool {
        self.0.is_dir()
    }

    /// One database per selected language pair.
    pub fn list_edit_databases(&self) -> Vec<PathBuf> {
        self.list_databases("work")
    }

    /// One database per label owner.
    pub fn list_label_databases(&self) -> Vec<PathBuf> {
        self.list_databases("labels")
    }

    pub fn list_databases(&self, kind: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let is_match = |name: &str| name.starts_with(kind) && name.ends_with(".sqlite");
        let matching_entries =
            entries.filter(|entry| entry.file_name().to_str().is_some_and(is_match));
        matching_entries.map(|entry| entry.path()).collect()
    }

    pub fn score_cache_path(&self) -> PathBuf {
        self.0.join("scores.sqlite")
    }

    /// Creates the directory if it is missing, and locks it. The OS releases the lock when the
    /// returned file is closed, however the process ends. `name` identifies the job in errors.
    pub fn lock(&self, name: &Path) -> Result<File, StoreError> {
        let start_time = Instant::now();
        loop {
            match self.try_lock() {
                Ok(Some(lock)) => return Ok(lock),
                Ok(None) if start_time.elapsed() < LOCK_TIMEOUT => thread::sleep(LOCK_TIMEOUT / 20),
                Ok(None) => return Err(StoreError::InUse(name.to_owned())),
                Err(error) => return Err(DatabaseError::from(error).with_path(&self.0)),
            }
        }
    }

    fn try_lock(&self) -> io::Result<Option<File>> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.0)?;
        // A directory restored from a backup may have lost its mode.
        if fs::metadata(&self.0)?.permissions().mode() & 0o077 != 0 {
            fs::set_permissions(&self.0, Permissions::from_mode(0o700))?;
        }
        let path = self.0.join("lock");
        let lock = create_private_open_options().create(true).open(&path)?;
        match lock.try_lock() {
            // The job may have been deleted between opening and locking.
            Ok(()) => Ok(path.exists().then_some(lock)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn remove(&self, name: &Path) -> Result<(), StoreError> {
        let _lock = self.lock(name)?;
        fs::remove_dir_all(&self.0).map_err(|error| DatabaseError::from(error).with_path(&self.0))
    }
}

pub(super) fn create_private_open_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).mode(0o600);
    options
}
