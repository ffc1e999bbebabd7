//! Persists annotation sessions in the job's directory, with the same schema as edit sessions.

use std::path::Path;

use postedit_annotation::AnnotationItem;
use postedit_formats::fingerprint_file;
use postedit_formats::signature::{DocumentSignature, SegmentKey};
use rusqlite::Connection;

use super::database::{self, DatabaseSnapshot, JournalRecord};
use super::directory::DatabaseName;
use super::error::DatabaseError;
use super::writer::WriterMessage;
use super::{Job, LockedDatabase, Store, StoreError, WriteStatus};
use crate::annotation_session::{
    AnnotationMetadata, AnnotationRecord, AnnotationSession, ContentHash,
};

pub type LabelStore = Store<AnnotationRecord>;

impl Store<AnnotationRecord> {
    /// Locks the job and restores its stored labels into `session`. Each `owner` has a separate
    /// database, which a store of version 1 names after `legacy_owner`. Also returns the number of
    /// stored segments that are not in the batch.
    pub fn open_labels(
        data_directory: &Path,
        job: &Job,
        [owner, legacy_owner]: [&str; 2],
        session: &mut AnnotationSession,
        on_write_status: impl Fn(WriteStatus) + Send + 'static,
    ) -> Result<(Self, usize), StoreError> {
        let signature = DocumentSignature(session.items().iter().map(compute_key).collect());
        let mut job = job.clone().with_signature(signature);
        job.fingerprint = fingerprint_file(&job.file);
        let name = DatabaseName::from_label_owners(owner, legacy_owner);
        let locked = LockedDatabase::acquire(data_directory, job, name)?;
        let stored =
            database::read_snapshot(&locked.path, |_, stored| stored.read_annotation_record())?
                .unwrap_or_default();
        let initial_record = AnnotationRecord {
            metadata: stored.metadata.clone(),
            ..AnnotationRecord::default()
        };
        let unmatched_count = session.resume(stored);
        Ok((
            locked.spawn_writer(initial_record, on_write_status),
            unmatched_count,
        ))
    }

    /// Sends the pending changes to the writer thread. Never blocks.
    pub fn record_labels(&self, session: &mut AnnotationSession) {
        if let Some(record) = session.take_record() {
            self.send(WriterMessage::Record(record, None));
        }
    }
}

fn compute_key(item: &AnnotationItem) -> SegmentKey {
    let (source, target) = (item.pair.source.text(), item.pair.target.text());
    SegmentKey::new(&item.id, source, None, target)
}

impl DatabaseSnapshot<'_> {
    pub(super) fn read_label_keys(&self) -> Result<Vec<SegmentKey>, DatabaseError> {
        Ok(self
            .read_rows("segments")?
            .values()
            .map(compute_key)
            .collect())
    }

    fn read_annotation_record(&self) -> Result<AnnotationRecord, DatabaseError> {
        let segments = self.read_rows("segments")?.into_iter();
        Ok(AnnotationRecord {
            metadata: self.read_annotation_metadata()?,
            segments: segments
                .map(|(key, item)| (ContentHash(key as i64), item))
                .collect(),
            steps: self.read_rows("steps")?,
        })
    }

    pub(super) fn read_annotation_metadata(&self) -> Result<AnnotationMetadata, DatabaseError> {
        Ok(self.read_rows("bookmark")?.remove(&0).unwrap_or_default())
    }
}

impl JournalRecord for AnnotationRecord {
    fn merge(&mut self, later: Self) {
        self.metadata = later.metadata;
        self.segments.extend(later.segments);
        self.steps.extend(later.steps);
    }

    fn write_rows(&self, connection: &Connection) -> Result<(), DatabaseError> {
        let segments = self
            .segments
            .iter()
            .map(|(key, item)| (key.0 as usize, item));
        database::upsert_rows(connection, "bookmark", [(0, &self.metadata)])?;
        database::upsert_rows(connection, "segments", segments)?;
        database::upsert_steps(connection, &self.steps, &self.metadata.step_range)
    }
}
