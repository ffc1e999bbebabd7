//! The writer thread, which keeps disk I/O off the input thread.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rusqlite::Connection;

use super::StoreError;
use super::database::{self, JobHeader, JournalRecord};
use super::directory::JobDirectory;
use super::error::DatabaseError;

/// Records are merged for this long before a write, so that a burst of typing costs one fsync.
const WRITE_DELAY: Duration = Duration::from_millis(100);
const RETRY_INTERVAL: Duration = Duration::from_millis(500);

/// Sent when writing starts to fail, fails for another reason, or works again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WriteStatus {
    /// Holds the error message. The records stay in memory, and the writer retries.
    Failing(String),
    Recovered,
}

pub(super) enum WriterMessage<R> {
    /// Has a header if the file has changed. Both are written in one transaction.
    Record(R, Option<Box<JobHeader>>),
    Flush(Sender<Result<(), StoreError>>),
}

pub(super) struct DatabaseWriter<Connect, OnStatus> {
    pub directory: JobDirectory,
    pub path: PathBuf,
    pub connect: Connect,
    pub on_status: OnStatus,
}

pub(super) fn spawn<R: JournalRecord>(
    directory: JobDirectory,
    path: &Path,
    header: JobHeader,
    initial_record: R,
    on_status: impl Fn(WriteStatus) + Send + 'static,
) -> (Sender<WriterMessage<R>>, JoinHandle<()>) {
    let path = path.to_owned();
    let writer = DatabaseWriter {
        directory,
        path: path.clone(),
        connect: move || database::open_for_writing(&path),
        on_status,
    };
    let (sender, messages) = mpsc::channel();
    (
        sender,
        thread::spawn(move || writer.run(header, initial_record, messages)),
    )
}

/// What is not on disk yet.
struct PendingWrite<R> {
    header: Option<JobHeader>,
    record: Option<R>,
    is_first_write: bool,
}

impl<Connect, OnStatus> DatabaseWriter<Connect, OnStatus>
where
    Connect: Fn() -> Result<Connection, DatabaseError>,
    OnStatus: Fn(WriteStatus),
{
    /// Writes `header` and `initial_record` immediately, then runs until the sender is dropped.
    pub fn run<R: JournalRecord>(
        self,
        header: JobHeader,
        initial_record: R,
        messages: Receiver<WriterMessage<R>>,
    ) {
        let mut pending = PendingWrite {
            header: Some(header),
            record: Some(initial_record),
            is_first_write: true,
        };
        let mut connection = None;
        let mut status = WriteStatus::Recovered;
        let mut deadline = Some(Instant::now());
        loop {
            let message =
                match deadline.map(|deadline| deadline.checked_duration_since(Instant::now())) {
                    None => messages.recv().map_err(RecvTimeoutError::from),
                    Some(Some(timeout)) => messages.recv_timeout(timeout),
                    Some(None) => Err(RecvTimeoutError::Timeout),
                };
            if let Ok(WriterMessage::Record(record, header)) = message {
                pending.header = header.map(|header| *header).or(pending.header);
                pending.record.get_or_insert_default().merge(record);
                deadline.get_or_insert_with(|| Instant::now() + WRITE_DELAY);
                continue;
            }

            let result = self.write_pending(&mut pending, &mut connection);
            let result = result.map_err(|error| error.with_path(&self.path));
            deadline = result.is_err().then(|| Instant::now() + RETRY_INTERVAL);
            let new_status = match &result {
                Ok(()) => WriteStatus::Recovered,
                Err(error) => WriteStatus::Failing(error.to_string()),
            };
            if new_status != status {
                status = new_status;
                (self.on_status)(status.clone());
            }
            match message {
                Ok(WriterMessage::Flush(result_sender)) => drop(result_sender.send(result)),
                Err(RecvTimeoutError::Disconnected) => return,
                _ => {}
            }
        }
    }

    /// A failure drops the connection: one that opened read-only would never recover.
    fn write_pending(
        &self,
        pending: &mut PendingWrite<impl JournalRecord>,
        cached_connection: &mut Option<Connection>,
    ) -> Result<(), DatabaseError> {
        let Some(record) = &pending.record else {
            return Ok(());
        };
        // SQLite would keep writing to the unlinked file, or create one without the earlier
        // records.
        if !pending.is_first_write && !self.path.try_exists()? {
            return Err(DatabaseError::Deleted);
        }
        if let Some(header) = &pending.header {
            self.directory.write_file_path(header.job.file())?;
        }
        let mut connection = cached_connection.take().map_or_else(&self.connect, Ok)?;
        database::write_transaction(&mut connection, pending.header.as_ref(), record)?;
        *cached_connection = Some(connection);
        (pending.header, pending.record) = (None, None);
        pending.is_first_write = false;
        Ok(())
    }
}
