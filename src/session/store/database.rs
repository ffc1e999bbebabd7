//! The SQLite database of one session: schema, connections, reads and writes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use postedit_formats::signature::DocumentSignature;
use postedit_text::LanguagePair;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::directory::create_private_open_options;
use super::error::DatabaseError;
use super::job::FileId;
use super::{Job, StoreError};
use crate::edit_session::{SegmentState, SessionRecord};

/// Increment whenever the tables, or the JSON in them, change.
pub const SCHEMA_VERSION: i64 = 2;

const CREATE_TABLES_SQL: &str = "
    CREATE TABLE job (key INTEGER PRIMARY KEY, file BLOB NOT NULL, json TEXT NOT NULL);
    CREATE TABLE bookmark (key INTEGER PRIMARY KEY, json TEXT NOT NULL);
    CREATE TABLE segments (key INTEGER PRIMARY KEY, json TEXT NOT NULL);
    CREATE TABLE steps (key INTEGER PRIMARY KEY, json TEXT NOT NULL);
    CREATE TABLE orphans (key INTEGER PRIMARY KEY, json TEXT NOT NULL);";

/// Added in version 2, and created when the first header is written.
const CREATE_OUTLINE_TABLE_SQL: &str =
    "CREATE TABLE IF NOT EXISTS outline (key INTEGER PRIMARY KEY, hashes BLOB NOT NULL)";

/// The row of the `job` table.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct JobHeader {
    /// Its outline is written with the header, but read only by [`DatabaseSnapshot::read_outline`].
    pub job: Job,
    /// `None` in a store of version 1.
    pub identity: Option<DatabaseIdentity>,
    /// Present only in a store of version 1.
    pub longest_source: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct DatabaseIdentity {
    /// The name under which the database is looked up. Its file keeps the first one that it had.
    pub name: String,
    /// The fingerprint of the client's file after the last save.
    pub saved_fingerprint: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct JobHeaderJson {
    project: Option<String>,
    pair: Option<LanguagePair>,
    #[serde(rename = "choice")]
    selected_pair: Option<LanguagePair>,
    #[serde(rename = "landmark", default, skip_serializing)]
    longest_source: String,
    identity: Option<DatabaseIdentity>,
    source_file: Option<OsString>,
    sources_hash: Option<u64>,
    fingerprint: Option<String>,
    file_id: Option<FileId>,
}

/// Opens a database for writing, with `tables` if it is new.
pub(super) fn open_or_create(path: &Path, tables: &str) -> Result<Connection, DatabaseError> {
    // SQLite would let the umask decide; its side files take this file's mode. An existing file is
    // not opened here, because closing it would drop the locks of this process's connections.
    match create_private_open_options().create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error.into()),
        _ => {}
    }
    let (mut connection, version) = connect(path)?;
    if version == 0 {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        transaction.execute_batch(tables)?;
        transaction.pragma_update(None, "user_version", SCHEMA_VERSION)?;
        transaction.commit()?;
    }
    // After the tables, so that they are in the file itself. On a full disk, closing a connection
    // skips the checkpoint of its write-ahead log without an error.
    connection.pragma_update(None, "journal_mode", "WAL")?;
    Ok(connection)
}

fn connect(path: &Path) -> Result<(Connection, i64), DatabaseError> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    // Otherwise a client's text could be written to the system's temporary directory.
    connection.pragma_update(None, "temp_store", "MEMORY")?;
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        version @ 0..=SCHEMA_VERSION => Ok((connection, version)),
        newer => Err(DatabaseError::NewerVersion(newer)),
    }
}

fn connect_to_existing(path: &Path) -> Result<Connection, DatabaseError> {
    // SQLite would treat an empty file as a new database, and delete its write-ahead log.
    if fs::metadata(path)?.len() == 0 {
        return Err(DatabaseError::Corrupt("the file is empty"));
    }
    match connect(path)? {
        (_, 0) => Err(DatabaseError::Corrupt("it has no tables")),
        (connection, _) => Ok(connection),
    }
}

pub(super) fn open_for_writing(path: &Path) -> Result<Connection, DatabaseError> {
    if !path.try_exists()? {
        // The file appears with its tables, so an empty one is never the result of a crash.
        let staged = path.with_added_extension("new");
        let connection = open_or_create(&staged, CREATE_TABLES_SQL)?;
        connection.close().map_err(|(_, error)| error)?;
        fs::rename(staged, path)?;
    }
    let connection = connect_to_existing(path)?;
    connection.pragma_update(None, "synchronous", "FULL")?;
    // On macOS a plain sync stops at the disk's cache.
    connection.pragma_update(None, "fullfsync", true)?;
    Ok(connection)
}

/// A record of a session that is persisted as a series of deltas.
pub(super) trait JournalRecord: Default + Send + 'static {
    /// Merges `later` into this record. Equivalent to writing the two in sequence.
    fn merge(&mut self, later: Self);

    fn write_rows(&self, connection: &Connection) -> Result<(), DatabaseError>;
}

/// Writes `header` and `record` atomically.
pub(super) fn write_transaction(
    connection: &mut Connection,
    header: Option<&JobHeader>,
    record: &impl JournalRecord,
) -> Result<(), DatabaseError> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if let Some(JobHeader { job, identity, .. }) = header {
        let json = serde_json::to_string(&JobHeaderJson {
            project: job.project.clone(),
            pair: job.pair.clone(),
            selected_pair: job.selected_pair.clone(),
            longest_source: String::new(),
            identity: identity.clone(),
            source_file: job.source_file.clone().map(PathBuf::into_os_string),
            sources_hash: job.sources_hash,
            fingerprint: job.fingerprint.clone(),
            file_id: job.file_id,
        })?;
        let file = job.file.as_os_str().as_bytes();
        transaction.execute("REPLACE INTO job VALUES (0, ?, ?)", (file, json))?;
        transaction.execute_batch(CREATE_OUTLINE_TABLE_SQL)?;
        let hashes = job.signature.as_deref().map(DocumentSignature::to_bytes);
        transaction.execute(
            "REPLACE INTO outline VALUES (0, ?)",
            [hashes.unwrap_or_default()],
        )?;
        transaction.pragma_update(None, "user_version", SCHEMA_VERSION)?;
    }
    record.write_rows(&transaction)?;
    Ok(transaction.commit()?)
}

impl JournalRecord for SessionRecord {
    fn merge(&mut self, later: Self) {
        SessionRecord::merge(self, later);
    }

    fn write_rows(&self, connection: &Connection) -> Result<(), DatabaseError> {
        if let Some(orphans) = &self.orphans {
            connection
                .execute_batch("DELETE FROM segments; DELETE FROM steps; DELETE FROM orphans")?;
            upsert_rows(connection, "orphans", orphans.iter().enumerate())?;
        }
        upsert_rows(connection, "bookmark", [(0, &self.metadata)])?;
        upsert_rows(
            connection,
            "segments",
            self.segments
                .iter()
                .map(|(&index, segment_state)| (index, segment_state)),
        )?;
        upsert_steps(connection, &self.steps, &self.metadata.step_range)
    }
}

/// Also deletes the steps whose numbers are outside `retained_range`.
pub(super) fn upsert_steps<T: Serialize>(
    connection: &Connection,
    steps: &BTreeMap<usize, T>,
    retained_range: &Range<usize>,
) -> Result<(), DatabaseError> {
    upsert_rows(
        connection,
        "steps",
        steps.iter().map(|(&number, step)| (number, step)),
    )?;
    connection.execute(
        "DELETE FROM steps WHERE key < ?",
        [retained_range.start as i64],
    )?;
    connection.execute(
        "DELETE FROM steps WHERE key >= ?",
        [retained_range.end as i64],
    )?;
    Ok(())
}

pub(super) fn upsert_rows<T: Serialize>(
    connection: &Connection,
    table: &str,
    rows: impl IntoIterator<Item = (usize, T)>,
) -> Result<(), DatabaseError> {
    let mut statement = connection.prepare(&format!("REPLACE INTO {table} VALUES (?, ?)"))?;
    for (key, value) in rows {
        statement.execute((key as i64, serde_json::to_string(&value)?))?;
    }
    Ok(())
}

/// A read transaction, isolated from concurrent writes.
pub(super) struct DatabaseSnapshot<'a>(&'a Connection);

/// Returns `None` if the database does not exist or has no header.
pub(super) fn read_snapshot<T>(
    path: &Path,
    read: impl FnOnce(JobHeader, DatabaseSnapshot) -> Result<T, DatabaseError>,
) -> Result<Option<T>, StoreError> {
    let try_read = || {
        if !path.try_exists()? {
            return Ok(None);
        }
        let mut connection = connect_to_existing(path)?;
        let transaction = connection.transaction()?;
        let Some(header_json) = DatabaseSnapshot(&transaction)
            .read_rows::<JobHeaderJson>("job")?
            .remove(&0)
        else {
            return Ok(None);
        };
        let file: Vec<u8> = transaction.query_row("SELECT file FROM job", [], |row| row.get(0))?;
        let job = Job {
            file: OsString::from_vec(file).into(),
            project: header_json.project,
            pair: header_json.pair,
            selected_pair: header_json.selected_pair,
            source_file: header_json.source_file.map(PathBuf::from),
            sources_hash: header_json.sources_hash,
            fingerprint: header_json.fingerprint,
            file_id: header_json.file_id,
            ..Job::default()
        };
        let header = JobHeader {
            job,
            identity: header_json.identity,
            longest_source: header_json.longest_source,
        };
        read(header, DatabaseSnapshot(&transaction)).map(Some)
    };
    try_read().map_err(|error| error.with_path(path))
}

impl DatabaseSnapshot<'_> {
    pub fn read_record(&self) -> Result<SessionRecord, DatabaseError> {
        Ok(SessionRecord {
            metadata: self.read_rows("bookmark")?.remove(&0).unwrap_or_default(),
            segments: self.read_segments()?,
            steps: self.read_rows("steps")?,
            orphans: Some(self.read_orphans()?),
            signature: self.read_signature()?,
            is_file_newer: false,
        })
    }

    /// `None` in a store of version 1.
    pub fn read_signature(&self) -> Result<Option<DocumentSignature>, DatabaseError> {
        if !self.0.table_exists(None, "outline")? {
            return Ok(None);
        }
        let query = "SELECT hashes FROM outline";
        let hashes: Vec<u8> = self.0.query_row(query, [], |row| row.get(0))?;
        let signature = DocumentSignature::from_bytes(&hashes);
        signature
            .map(Some)
            .ok_or(DatabaseError::Corrupt("its outline is malformed"))
    }

    pub fn read_segments(&self) -> Result<BTreeMap<usize, SegmentState>, DatabaseError> {
        self.read_rows("segments")
    }

    pub fn read_orphans(&self) -> Result<Vec<SegmentState>, DatabaseError> {
        Ok(self.read_rows("orphans")?.into_values().collect())
    }

    pub fn read_rows<T: DeserializeOwned>(
        &self,
        table: &str,
    ) -> Result<BTreeMap<usize, T>, DatabaseError> {
        let mut statement = self.0.prepare(&format!("SELECT key, json FROM {table}"))?;
        let rows = statement.query_and_then([], |row| {
            let (key, json): (i64, String) = row.try_into()?;
            Ok((key as usize, serde_json::from_str(&json)?))
        })?;
        rows.collect()
    }
}
