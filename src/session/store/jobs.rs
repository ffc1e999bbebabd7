//! Lists, reads and deletes stored jobs. Reading works while an editor has the job open.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use postedit_formats::fingerprint_file;
use postedit_text::LanguagePair;

use super::directory::{DatabaseName, JobDirectory};
use super::lookup::{FileStatus, JobDatabase, find_job};
use super::{Job, StoreError, database, legacy};
use crate::edit_session::{SegmentState, SessionRecord};

/// How many characters of a directory's name are shown as its job's id.
const SHORT_ID_LENGTH: usize = 8;

/// The full record of `job`, if it is stored.
pub fn find_record(data_directory: &Path, job: &Job) -> Result<Option<SessionRecord>, StoreError> {
    match find_job(data_directory, job, &DatabaseName::from_job(job))? {
        Some(found) => read_record(job, &found.path),
        None => Ok(None),
    }
}

/// Reads the full record of `job` from the database at `path`.
pub(super) fn read_record(job: &Job, path: &Path) -> Result<Option<SessionRecord>, StoreError> {
    let is_file_newer = legacy::is_modified_after(job, path);
    database::read_snapshot(path, |_, stored| {
        Ok(SessionRecord {
            is_file_newer,
            ..stored.read_record()?
        })
    })
}

/// The confirmed segments of the other jobs in `job`'s project that have compatible languages.
/// [`SegmentState::languages`] defaults to the pair of the segment's job.
pub fn list_confirmed_project_segments(
    data_directory: &Path,
    job: &Job,
) -> Result<Vec<(Arc<Job>, SegmentState)>, StoreError> {
    let mut confirmed = Vec::new();
    if job.project.is_none() {
        return Ok(confirmed);
    }
    let own_directory =
        find_job(data_directory, job, &DatabaseName::from_job(job))?.map(|it| it.directory);
    let mut directories = JobDirectory::list_all(data_directory)?;
    directories.retain(|directory| Some(directory) != own_directory.as_ref());
    // An unreadable job is reported when it is opened or listed; it must not block others.
    for other in directories.iter().flat_map(JobDatabase::read_all).flatten() {
        if other.is_for_labels() || other.header.job.project != job.project {
            continue;
        }
        let mut other_job = other.header.job;
        if other.header.identity.is_none() {
            let Ok(pair) = legacy::read_full_language_pair(&other_job) else {
                continue;
            };
            other_job.pair = pair;
        }
        let other_job = Arc::new(other_job);
        let segments = database::read_snapshot(&other.path, |_, stored| stored.read_segments());
        // Comparing scripts is slow, and neighboring segments usually have the same pair.
        let mut last_result: Option<(Option<LanguagePair>, bool)> = None;
        for mut segment in segments.ok().flatten().unwrap_or_default().into_values() {
            segment.languages = segment.languages.or_else(|| other_job.pair.clone());
            last_result.take_if(|(pair, _)| *pair != segment.languages);
            let (_, is_usable) = last_result.get_or_insert_with(|| {
                let pair = segment.languages.as_ref();
                (pair.cloned(), pair.is_none_or(|pair| job.can_use(pair)))
            });
            if *is_usable && segment.status.confirmed {
                confirmed.push((other_job.clone(), segment));
            }
        }
    }
    Ok(confirmed)
}

impl Job {
    /// Whether translations in `other` serve one of this job's language pairs.
    fn can_use(&self, other: &LanguagePair) -> bool {
        let mut pairs = self.language_pairs().peekable();
        pairs.peek().is_none()
            || pairs.any(|pair| {
                pair.is_compatible_with(other)
                    && pair.source.has_script_of(&other.source)
                    && pair.target.has_script_of(&other.target)
            })
    }
}

/// All that is stored for one of a client's files, readable or not.
pub struct StoredJob {
    directory: JobDirectory,
    /// One for each edited language pair, and one for each annotator.
    databases: Result<Vec<JobDatabase>, StoreError>,
    name: Box<Path>,
}

impl StoredJob {
    /// Sorted by [`Self::name`].
    pub fn list_all(data_directory: &Path) -> Result<Vec<Self>, StoreError> {
        let mut jobs: Vec<Self> = JobDirectory::list_all(data_directory)?
            .into_iter()
            .map(Self::read)
            .collect();
        jobs.sort_by(|a, b| a.name().cmp(b.name()));
        Ok(jobs)
    }

    /// The jobs that the existing file `job` continues, also if it was moved there.
    pub fn find_by_content(data_directory: &Path, job: &Job) -> Result<Vec<Self>, StoreError> {
        let mut job = job.clone();
        job.fingerprint = fingerprint_file(&job.file);
        let is_continued = |database: &JobDatabase| {
            if database.header.job.file == job.file {
                return database.read_file_status() == FileStatus::Present;
            }
            let find = || {
                find_job(
                    data_directory,
                    &database.header.job.read_from_path(&job.file),
                    &database.name(),
                )
            };
            (database.has_file_id_of(&job) || database.has_same_fingerprint(&job))
                && matches!(find(), Ok(Some(found)) if found.path == database.path)
        };
        let mut jobs = Self::list_all(data_directory)?;
        jobs.retain(|stored| stored.databases.iter().flatten().any(is_continued));
        Ok(jobs)
    }

    /// The jobs that `name` denotes as their id, their recorded path or their directory.
    pub fn find_by_name(data_directory: &Path, name: &Path) -> Result<Vec<Self>, StoreError> {
        let path = Job::new(name).ok().map(|job| job.file);
        let is_named = |directory: &JobDirectory| {
            let is_id = |id: &str| id.len() >= SHORT_ID_LENGTH && directory.id().starts_with(id);
            name.to_str().is_some_and(is_id)
                || path.as_ref().is_some_and(|path| {
                    directory.is_for_file(path)
                        || directory.path().canonicalize().is_ok_and(|it| it == *path)
                })
        };
        let directories = JobDirectory::list_all(data_directory)?
            .into_iter()
            .filter(is_named);
        Ok(directories.map(Self::read).collect())
    }

    fn read(directory: JobDirectory) -> Self {
        let databases: Result<Vec<_>, _> = JobDatabase::read_all(&directory).into_iter().collect();
        let recorded = databases.iter().flatten().next();
        let name = (recorded.map(|database| database.header.job.file.clone()))
            .or_else(|| directory.read_file_path())
            .unwrap_or_else(|| directory.path().to_owned());
        Self {
            directory,
            databases,
            name: name.into(),
        }
    }

    /// The value for [`Job::id`].
    pub fn id(&self) -> String {
        self.directory.id()
    }

    pub fn short_id(&self) -> String {
        self.id().chars().take(SHORT_ID_LENGTH).collect()
    }

    /// The client's file or, if that is unknown, the job's directory.
    pub fn name(&self) -> &Path {
        &self.name
    }

    pub fn projects(&self) -> BTreeSet<&str> {
        let databases = self.databases.iter().flatten();
        databases
            .filter_map(|database| database.header.job.project.as_deref())
            .collect()
    }

    pub fn read_file_status(&self) -> FileStatus {
        let statuses = self.databases.iter().flatten();
        let status = statuses.map(JobDatabase::read_file_status).min();
        status.unwrap_or_else(|| match self.name().try_exists() {
            Ok(false) => FileStatus::Gone,
            _ => FileStatus::Present,
        })
    }

    /// Whether its file is at the recorded path, or has been renamed within that path's directory tree.
    pub fn has_file(&self) -> bool {
        self.read_file_status() == FileStatus::Present
            || (self.databases.iter().flatten()).any(|it| it.is_renamed_near(&it.header.job))
    }

    /// Whether Save As has left some of its languages or labels with another file.
    pub fn has_several_files(&self) -> bool {
        (self.databases.iter().flatten()).any(|it| *it.header.job.file != *self.name)
    }

    /// How many segments have a text, a confirmation, a flag or labels that are only in the store.
    pub fn count_unsaved(&self) -> Result<usize, StoreError> {
        let databases = self.databases.as_ref().map_err(StoreError::clone)?;
        databases.iter().map(JobDatabase::count_unsaved).sum()
    }

    /// The editor's records, one for each selected pair that is compatible with `pair`.
    pub fn read_records(
        &self,
        pair: Option<&LanguagePair>,
    ) -> Result<Vec<SessionRecord>, StoreError> {
        let is_selected = |database: &&JobDatabase| {
            let pairs = pair.zip(database.header.job.selected_pair.as_ref());
            !database.is_for_labels() && pairs.is_none_or(|(pair, it)| pair.is_compatible_with(it))
        };
        let databases = self.databases.as_ref().map_err(StoreError::clone)?;
        (databases.iter().filter(is_selected))
            .filter_map(|it| {
                database::read_snapshot(&it.path, |_, stored| stored.read_record()).transpose()
            })
            .collect()
    }

    /// Deletes the job's directory. Fails if an editor has it open.
    pub fn delete(&self) -> Result<(), StoreError> {
        self.directory.remove(self.name())
    }
}
