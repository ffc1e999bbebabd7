//! Persistent score cache, keyed by model and text. Any error is treated as a cache miss.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use postedit_qe::Scores;
use postedit_text::SentencePair;
use rusqlite::{Connection, OptionalExtension};
use sha2::{Digest, Sha256};

use super::database;
use super::error::DatabaseError;

const CREATE_TABLES_SQL: &str =
    "CREATE TABLE scores (age INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, json TEXT NOT NULL)";

/// Does blocking I/O on the calling thread, so use it on the model worker. Clones share one
/// database.
#[derive(Clone)]
pub struct ScoreCache(Arc<Mutex<CacheDatabase>>);

struct CacheDatabase {
    path: PathBuf,
    capacity: usize,
    connection: Option<Connection>,
}

impl ScoreCache {
    /// Evicts the oldest entries beyond `capacity`.
    pub fn new(path: PathBuf, capacity: usize) -> Self {
        Self(Arc::new(Mutex::new(CacheDatabase {
            path,
            capacity,
            connection: None,
        })))
    }

    /// Makes this cache and its clones use the file of `other`.
    pub fn redirect_to(&self, other: &Self) {
        let other = other.lock_database();
        let (path, capacity) = (other.path.clone(), other.capacity);
        drop(other);
        *self.lock_database() = CacheDatabase {
            path,
            capacity,
            connection: None,
        };
    }

    fn lock_database(&self) -> MutexGuard<'_, CacheDatabase> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&mut self, fingerprint: &str, pair: &SentencePair) -> Option<Scores> {
        let found = self.lock_database().run_query(|connection| {
            let query = "SELECT json FROM scores WHERE key = ?";
            let json =
                connection.query_row(query, [compute_key(fingerprint, pair)?], |row| row.get(0));
            Ok(json.optional()?)
        });
        let json: String = found??;
        serde_json::from_str(&json).ok()
    }

    pub fn put(&mut self, fingerprint: &str, pair: &SentencePair, scores: &Scores) {
        let mut database = self.lock_database();
        let capacity = database.capacity as i64;
        database.run_query(|connection| {
            let row = (
                compute_key(fingerprint, pair)?,
                serde_json::to_string(scores)?,
            );
            connection.execute("REPLACE INTO scores (key, json) VALUES (?, ?)", row)?;
            let max_evicted_rowid = connection.last_insert_rowid() - capacity;
            Ok(connection.execute("DELETE FROM scores WHERE age <= ?", [max_evicted_rowid])?)
        });
    }
}

impl CacheDatabase {
    fn run_query<T>(
        &mut self,
        query: impl FnOnce(&Connection) -> Result<T, DatabaseError>,
    ) -> Option<T> {
        let connection = self.connection.take().map_or_else(|| self.connect(), Ok);
        match connection.and_then(|connection| Ok((query(&connection)?, connection))) {
            Ok((result, connection)) => {
                self.connection = Some(connection);
                Some(result)
            }
            Err(error) => {
                if error.is_corruption() {
                    let _ = fs::remove_file(&self.path);
                }
                None
            }
        }
    }

    fn connect(&self) -> Result<Connection, DatabaseError> {
        let connection = database::open_or_create(&self.path, CREATE_TABLES_SQL)?;
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(connection)
    }
}

/// The pair includes its word boundaries, on which the scores' indices depend.
fn compute_key(fingerprint: &str, pair: &SentencePair) -> Result<Vec<u8>, DatabaseError> {
    Ok(Sha256::digest(serde_json::to_vec(&(fingerprint, pair))?).to_vec())
}
