//! Finds the stored job of a file by its path and its content. Every command goes through here.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use postedit_formats::fingerprint_file;
use postedit_formats::signature::DocumentSignature;

use super::database::{self, JobHeader};
use super::directory::{DatabaseName, JobDirectory};
use super::job::FileId;
use super::{Job, StoreError, legacy};
use crate::edit_session::SegmentState;

/// Limit on the directory entries that are searched for a job's own file.
const MAX_SEARCHED_ENTRIES: usize = 20_000;

/// One database of a stored job: the editing of one language pair, or one person's labels.
pub(super) struct JobDatabase {
    pub directory: JobDirectory,
    pub path: PathBuf,
    pub header: JobHeader,
}

/// What is now at the path that a stored job records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileStatus {
    Present,
    /// Another job's file.
    Replaced,
    Gone,
}

/// Returns the database `name` of the stored job that `job`'s file continues.
///
/// At the recorded path, any version of the job's content continues it. At another path, the
/// recorded one must no longer hold the job, so that a copy takes nothing from its original.
pub(super) fn find_job(
    data_directory: &Path,
    job: &Job,
    name: &DatabaseName,
) -> Result<Option<JobDatabase>, StoreError> {
    if let Some(id) = &job.id {
        let databases =
            JobDatabase::read_all(&JobDirectory::from_id(data_directory, id)).into_iter();
        let databases: Vec<_> = databases.collect::<Result<_, _>>()?;
        return Ok((databases.into_iter()).find(|database| database.has_name(name, job)));
    }
    let (same_path, other_paths): (Vec<_>, Vec<_>) = (JobDirectory::list_all(data_directory)?
        .into_iter())
    .partition(|directory| directory.is_for_file(&job.file));
    let (mut candidates, mut read_error) = (Vec::new(), None);
    for directory in &same_path {
        for path in directory.list_databases(name.kind()) {
            match JobDatabase::read_if_continued(directory, &path, job, name) {
                Ok(database) => candidates.extend(database),
                Err(error) if name.matches_path(&path) => read_error = Some(error),
                Err(_) => {}
            }
        }
    }
    if let Some(error) = read_error.filter(|_| candidates.is_empty()) {
        return Err(error);
    }
    if !candidates.iter().any(|it| it.has_file_id_of(job)) {
        // An unreadable job is reported when it is listed. It must not block other files.
        let others = other_paths.iter().flat_map(JobDatabase::read_all).flatten();
        candidates.extend(
            others.filter(|it| it.belongs_to(job).unwrap_or(false) && it.has_name(name, job)),
        );
    }
    if candidates.len() > 1 {
        candidates.sort_by_cached_key(|database| database.compute_rank(job, name));
    }
    Ok(candidates.pop())
}

/// Returns the directory for a new database `name`: the one in which `job`'s file already has
/// other databases, or else an unused one.
pub(super) fn select_directory(
    data_directory: &Path,
    job: &Job,
    name: &DatabaseName,
) -> Result<JobDirectory, StoreError> {
    let can_share = |directory: &JobDirectory| {
        let mut databases = JobDatabase::read_all(directory).into_iter().flatten();
        !directory.path().join(&name.current).exists()
            && databases
                .any(|it| it.has_same_fingerprint(job) || it.is_continued_by(job).unwrap_or(false))
    };
    let shared = (JobDirectory::list_all(data_directory)?.into_iter())
        .find(|directory| directory.is_for_file(&job.file) && can_share(directory));
    let mut numbered =
        (0..).map(|number| JobDirectory::from_file(data_directory, &job.file, number));
    Ok(shared
        .or_else(|| numbered.find(|directory| JobDatabase::read_all(directory).is_empty()))
        .expect("only finitely many directories are in use"))
}

impl JobDatabase {
    /// `None` if the database does not exist or has no header.
    fn read(directory: &JobDirectory, path: &Path) -> Result<Option<Self>, StoreError> {
        database::read_snapshot(path, |mut header, _| {
            // The directory's record follows moves that its other databases have seen. After their
            // Save As, this database's own file still exists.
            if !header.job.file.exists() {
                header.job.file = directory.read_file_path().unwrap_or(header.job.file);
            }
            header.job.id = Some(directory.id());
            Ok(Self {
                directory: directory.clone(),
                path: path.to_owned(),
                header,
            })
        })
    }

    fn read_if_continued(
        directory: &JobDirectory,
        path: &Path,
        job: &Job,
        name: &DatabaseName,
    ) -> Result<Option<Self>, StoreError> {
        match Self::read(directory, path)? {
            Some(it) if it.has_name(name, job) && it.belongs_to(job)? => Ok(Some(it)),
            _ => Ok(None),
        }
    }

    pub fn read_all(directory: &JobDirectory) -> Vec<Result<Self, StoreError>> {
        let paths = directory
            .list_edit_databases()
            .into_iter()
            .chain(directory.list_label_databases());
        paths
            .filter_map(|path| Self::read(directory, &path).transpose())
            .collect()
    }

    /// The number of segments with edits or labels that are only in the store.
    pub fn count_unsaved(&self) -> Result<usize, StoreError> {
        let count = database::read_snapshot(&self.path, |_, stored| {
            if self.is_for_labels() {
                return Ok(stored.read_annotation_metadata()?.unexported_keys.len());
            }
            let segments = stored.read_segments()?.into_values();
            Ok(segments.filter(SegmentState::has_unsaved_changes).count()
                + stored.read_orphans()?.len())
        });
        Ok(count?.unwrap_or(0))
    }

    pub fn is_for_labels(&self) -> bool {
        DatabaseName::from_path(&self.path).is_for_labels()
    }

    /// The name under which [`find_job`] finds it.
    pub fn name(&self) -> DatabaseName {
        let recorded = self.header.identity.as_ref().map(|it| Path::new(&it.name));
        DatabaseName::from_path(recorded.unwrap_or(&self.path))
    }

    pub fn has_file_id_of(&self, job: &Job) -> bool {
        job.file_id.is_some() && job.file_id == self.header.job.file_id
    }

    pub fn has_same_fingerprint(&self, job: &Job) -> bool {
        job.fingerprint.is_some() && job.fingerprint == self.header.job.fingerprint
    }

    pub fn read_file_status(&self) -> FileStatus {
        let stored = &self.header.job;
        if matches!(stored.file.try_exists(), Ok(false)) {
            return FileStatus::Gone;
        }
        if stored.fingerprint.is_some() && fingerprint_file(&stored.file) == stored.fingerprint {
            return FileStatus::Present;
        }
        let current = stored.read_from_path(&stored.file);
        let is_present = if current.signature.is_some() {
            self.is_continued_by(&current).unwrap_or(true)
        } else {
            stored.file_id.is_none() || self.has_file_id_of(&current)
        };
        if is_present {
            FileStatus::Present
        } else {
            FileStatus::Replaced
        }
    }

    /// Whether it is the database `name`, perhaps under an earlier spelling of `job.selected_pair`.
    fn has_name(&self, name: &DatabaseName, job: &Job) -> bool {
        let own_name = self.name().current;
        if name.is_for_labels() || self.is_for_labels() {
            return own_name == name.current || own_name == name.legacy;
        }
        let Some((stored, selected_pair)) = self
            .header
            .job
            .selected_pair
            .as_ref()
            .zip(job.selected_pair.as_ref())
        else {
            return true;
        };
        if stored.to_primary() != selected_pair.to_primary() {
            false
        } else if self.header.identity.is_none() {
            legacy::is_variant_of_store(self, job, selected_pair)
        } else {
            stored == selected_pair
                || (job.open_document(Some(stored)))
                    .is_ok_and(|document| document.selected_languages() == Some(selected_pair))
        }
    }

    /// Whether `job`'s file is a version at the recorded path, or was moved from there.
    fn belongs_to(&self, job: &Job) -> Result<bool, StoreError> {
        if self.header.job.file == job.file {
            self.is_continued_by(job)
        } else {
            Ok(self.was_moved_to(job))
        }
    }

    /// Whether `job`'s content is a version of the stored one, in the same languages.
    fn is_continued_by(&self, job: &Job) -> Result<bool, StoreError> {
        let Some(signature) = &job.signature else {
            return Ok(true);
        };
        if self.header.identity.is_none() {
            return legacy::is_continued_by(self, signature);
        }
        let projects = self.header.job.project.as_ref().zip(job.project.as_ref());
        let is_other_client = projects.is_some_and(|(stored, project)| stored != project)
            && !self.has_sources_of(job);
        Ok(!is_other_client
            && self.has_languages_of(job)
            && signature.is_version_of(&self.read_signature()?))
    }

    /// The languages of an unchanged file differ only if the user has corrected `--pair`.
    fn has_languages_of(&self, job: &Job) -> bool {
        let pairs = self.header.job.pair.as_ref().zip(job.pair.as_ref());
        self.has_same_fingerprint(job)
            || pairs.is_none_or(|(stored, pair)| stored.is_compatible_with(pair))
    }

    fn has_sources_of(&self, job: &Job) -> bool {
        job.sources_hash.is_some() && job.sources_hash == self.header.job.sources_hash
    }

    fn was_moved_to(&self, job: &Job) -> bool {
        let Some(signature) = &job.signature else {
            return self.has_file_id_of(job) && self.read_file_status() != FileStatus::Present;
        };
        let is_same_file = if self.header.identity.is_none() {
            self.has_languages_of(job) && legacy::is_unchanged_in(self, signature)
        } else if self.has_file_id_of(job) {
            self.is_continued_by(job).unwrap_or(false)
        } else {
            // Between file systems, a move is a copy and a deletion.
            let projects = self.header.job.project.as_ref().zip(job.project.as_ref());
            projects.is_none_or(|(stored, named)| stored == named)
                && self.has_sources_of(job)
                && self.has_languages_of(job)
                && (self.has_same_fingerprint(job)
                    || (self.read_signature())
                        .is_ok_and(|stored| signature.has_same_content(&stored)))
        };
        is_same_file
            && self.read_file_status() != FileStatus::Present
            && (self.has_file_id_of(job) || !self.is_renamed_near(job))
    }

    /// Whether the stored job's own file has another path, below its old directory or `job`'s.
    pub fn is_renamed_near(&self, job: &Job) -> bool {
        let stored = &self.header.job;
        let roots = [&stored.file, &job.file]
            .into_iter()
            .filter_map(|file| file.parent());
        let mut directories: VecDeque<PathBuf> = roots.map(Path::to_owned).collect();
        let mut remaining_count = MAX_SEARCHED_ENTRIES * usize::from(stored.file_id.is_some());
        while remaining_count > 0
            && let Some(directory) = directories.pop_front()
        {
            let entries = fs::read_dir(directory).into_iter().flatten().flatten();
            for entry in entries.take(remaining_count) {
                remaining_count -= 1;
                let path = entry.path();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    directories.push_back(path);
                } else if path != stored.file && FileId::read(&path) == stored.file_id {
                    return true;
                }
            }
        }
        false
    }

    fn read_signature(&self) -> Result<DocumentSignature, StoreError> {
        let signature =
            database::read_snapshot(&self.path, |_, snapshot| snapshot.read_signature())?;
        Ok(signature.flatten().unwrap_or_default())
    }

    /// Among several matching databases, the one with the greatest rank is used.
    fn compute_rank(&self, job: &Job, name: &DatabaseName) -> impl Ord + use<> {
        let has_user_data = database::read_snapshot(&self.path, |_, snapshot| {
            Ok(self.is_for_labels()
                || snapshot
                    .read_segments()?
                    .values()
                    .any(|it| it.has_user_data()))
        });
        let is_same_path = self.header.job.file == job.file;
        (
            is_same_path && self.has_file_id_of(job),
            has_user_data.is_ok_and(|has_user_data| has_user_data == Some(true)),
            self.has_file_id_of(job),
            is_same_path,
            self.name().current == name.current,
            self.has_sources_of(job),
            fs::metadata(&self.path).and_then(|it| it.modified()).ok(),
        )
    }
}
