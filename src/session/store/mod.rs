//! Crash-safe persistence of sessions in the user's data directory.

mod database;
mod directory;
mod error;
mod job;
mod jobs;
mod labels;
mod legacy;
mod lookup;
mod score_cache;
#[cfg(test)]
mod tests;
mod writer;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

pub use database::SCHEMA_VERSION;
use database::{DatabaseIdentity, JobHeader};
use directory::{DatabaseName, JobDirectory};
pub use error::StoreError;
pub use job::Job;
pub use jobs::{StoredJob, find_record, list_confirmed_project_segments};
pub use labels::LabelStore;
pub use lookup::FileStatus;
use postedit_formats::{Document, FileProvenance};
pub use score_cache::ScoreCache;
pub use writer::WriteStatus;
use writer::WriterMessage;

use crate::edit_session::{EditSession, RebaseSummary, SessionRecord};

/// Score cache entries for intermediate texts, in addition to two per segment.
const EXTRA_SCORE_CACHE_CAPACITY: usize = 10_000;

/// One job, open for writing. Dropping it attempts to write the pending records.
pub struct Store<R = SessionRecord> {
    database: LockedDatabase,
    writer: Option<(Sender<WriterMessage<R>>, JoinHandle<()>)>,
}

/// A database, new or not, whose job no other process may write.
struct LockedDatabase {
    job: Job,
    identity: DatabaseIdentity,
    directory: JobDirectory,
    path: PathBuf,
    is_new: bool,
    _lock: File,
}

impl LockedDatabase {
    /// Finds or allocates the database `name` of `job`, which inherits the stored project and pair.
    fn acquire(
        data_directory: &Path,
        mut job: Job,
        name: DatabaseName,
    ) -> Result<Self, StoreError> {
        let found = lookup::find_job(data_directory, &job, &name)?;
        let is_new = found.is_none();
        let (directory, path, stored_header) = match found {
            Some(found) => (found.directory, found.path, found.header),
            None => {
                let directory = lookup::select_directory(data_directory, &job, &name)?;
                let path = directory.path().join(&name.current);
                (directory, path, JobHeader::default())
            }
        };
        job.id = Some(directory.id());
        job.project = job.project.or(stored_header.job.project);
        job.pair = job.pair.or(stored_header.job.pair);
        Ok(Self {
            _lock: directory.lock(job.file())?,
            identity: DatabaseIdentity {
                name: name.current,
                ..stored_header.identity.unwrap_or_default()
            },
            job,
            directory,
            path,
            is_new,
        })
    }

    fn to_header(&self) -> JobHeader {
        JobHeader {
            job: self.job.clone(),
            identity: Some(self.identity.clone()),
            ..JobHeader::default()
        }
    }

    fn spawn_writer<R: database::JournalRecord>(
        self,
        initial_record: R,
        on_write_status: impl Fn(WriteStatus) + Send + 'static,
    ) -> Store<R> {
        let (directory, header) = (self.directory.clone(), self.to_header());
        Store {
            writer: Some(writer::spawn(
                directory,
                &self.path,
                header,
                initial_record,
                on_write_status,
            )),
            database: self,
        }
    }
}

impl Store {
    /// Locks the job and rebases its stored record onto `session`, which must be newly created from
    /// the file. `on_write_status` is called on the writer thread.
    pub fn open(
        data_directory: &Path,
        job: &Job,
        session: &mut EditSession,
        on_write_status: impl Fn(WriteStatus) + Send + 'static,
    ) -> Result<(Self, RebaseSummary), StoreError> {
        let (name, signature) = (DatabaseName::from_job(job), session.to_signature());
        let locked =
            LockedDatabase::acquire(data_directory, job.clone().with_signature(signature), name)?;
        let (mut summary, mut initial_record) =
            (RebaseSummary::default(), session.to_full_record());
        if let Some(record) = jobs::read_record(&locked.job, &locked.path)? {
            summary = session.resume(record);
            initial_record = session
                .take_record()
                .unwrap_or_else(|| session.to_metadata_record());
        }
        Ok((
            locked.spawn_writer(initial_record, on_write_status),
            summary,
        ))
    }

    /// The job, with the project and languages that it had before unless new ones were given.
    pub fn job(&self) -> &Job {
        &self.database.job
    }

    /// Whether the job had no database before it was opened.
    pub fn is_new(&self) -> bool {
        self.database.is_new
    }

    /// Sends the pending changes of `session` to the writer thread. Never blocks.
    pub fn record_changes(&self, session: &mut EditSession) {
        if let Some(record) = session.take_record() {
            self.send(WriterMessage::Record(record, None));
        }
    }

    /// Like [`Self::record_changes`], after `document` was saved (`is_saved`), reloaded or moved.
    pub fn record_document(
        &mut self,
        document: &Document,
        session: &mut EditSession,
        is_saved: bool,
    ) -> io::Result<()> {
        let database = &mut self.database;
        if let Some(moved) = Job::from_input(document.input())? {
            let job = &mut database.job;
            (job.file, job.source_file, job.file_id) =
                (moved.file, moved.source_file, moved.file_id);
        }
        database.job.fingerprint = Some(document.fingerprint().to_owned());
        database.job = database.job.clone().with_signature(session.to_signature());
        if is_saved {
            (database.identity.saved_fingerprint).clone_from(&database.job.fingerprint);
        }
        let header = Box::new(database.to_header());
        let record = session
            .take_record()
            .unwrap_or_else(|| session.to_metadata_record());
        self.send(WriterMessage::Record(record, Some(header)));
        Ok(())
    }

    /// Whether the job's file, as last read or saved, is a delivery.
    pub fn infer_provenance(&self, session: &EditSession) -> FileProvenance {
        let LockedDatabase { job, identity, .. } = &self.database;
        let saved = identity.saved_fingerprint.as_ref();
        if session.has_saved_edits() || (saved.is_some() && saved == job.fingerprint.as_ref()) {
            FileProvenance::Saved
        } else if saved.is_some() && job.selected_pair.is_none() {
            // A multilingual file also changes when another of its languages is saved.
            FileProvenance::Redelivered
        } else {
            FileProvenance::Unknown
        }
    }
}

impl<R> Store<R> {
    /// Blocks until all sent records are on disk, or one more write attempt has failed.
    pub fn flush(&self) -> Result<(), StoreError> {
        let (sender, receiver) = mpsc::channel();
        self.send(WriterMessage::Flush(sender));
        receiver.recv().unwrap_or_else(|_| {
            Err(StoreError::Unusable {
                path: self.database.path.clone(),
                cause: "the writer thread has terminated".to_owned(),
            })
        })
    }

    pub fn create_score_cache(&self) -> ScoreCache {
        let LockedDatabase { job, directory, .. } = &self.database;
        let segment_count = job
            .signature
            .as_ref()
            .map_or(0, |signature| signature.0.len());
        ScoreCache::new(
            directory.score_cache_path(),
            2 * segment_count + EXTRA_SCORE_CACHE_CAPACITY,
        )
    }

    fn send(&self, message: WriterMessage<R>) {
        if let Some((sender, _)) = &self.writer {
            // `flush` reports a terminated writer thread.
            let _ = sender.send(message);
        }
    }
}

impl<R> Drop for Store<R> {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.writer.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
