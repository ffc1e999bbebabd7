//! Tests of the store on real directories.

mod isolation;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use postedit_qe::{Scores, Sensitivity};
use postedit_text::{SentencePair, Tokenization};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rusqlite::Connection;
use tempfile::TempDir;

use super::writer::DatabaseWriter;
use super::*;
use crate::edit_session::tests::{
    apply_random_command, confirm_segment, create_session, list_texts, replace_text,
};
use crate::edit_session::{Effort, ThresholdSettings};

const LINES: [&str; 3] = ["the white cat=der Kater", "dog=Hunt", "cow=Kuh"];

struct Fixture(TempDir);

impl Fixture {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn data_directory(&self) -> PathBuf {
        self.0.path().join("data")
    }

    fn create_job(&self, name: &str, project: Option<&str>) -> Job {
        let mut job = Job::new(&self.0.path().join(name)).unwrap();
        job.project = project.map(str::to_owned);
        job
    }

    fn try_open(&self, job: &Job, lines: &[&str]) -> Result<(Store, EditSession), StoreError> {
        let mut session = create_session(lines);
        let (store, _) = Store::open(&self.data_directory(), job, &mut session, |_| {})?;
        Ok((store, session))
    }

    /// Opens the file `a`, calls `edit` on its session, and closes it.
    fn run_session(&self, lines: &[&str], edit: impl FnOnce(&mut EditSession)) -> EditSession {
        self.run_job_session(&self.create_job("a", None), lines, edit)
    }

    fn run_job_session(
        &self,
        job: &Job,
        lines: &[&str],
        edit: impl FnOnce(&mut EditSession),
    ) -> EditSession {
        let (store, mut session) = self.try_open(job, lines).unwrap();
        edit(&mut session);
        store.record_changes(&mut session);
        session
    }

    fn database_path(&self) -> PathBuf {
        let job = self.create_job("a", None);
        JobDirectory::from_file(&self.data_directory(), job.file(), 0)
            .path()
            .join("work.sqlite")
    }

    fn find_stored(&self, job: &Job) -> StoredJob {
        let mut jobs = StoredJob::find_by_name(&self.data_directory(), job.file()).unwrap();
        assert_eq!(jobs.len(), 1);
        jobs.remove(0)
    }

    fn contains_text(&self, text: &str) -> bool {
        let mut files = list_recursively(&self.data_directory())
            .into_iter()
            .flat_map(fs::read);
        files.any(|bytes| {
            bytes
                .windows(text.len())
                .any(|part| part == text.as_bytes())
        })
    }
}

fn list_recursively(path: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(path).into_iter().flatten();
    let descendants = entries.flat_map(|entry| list_recursively(&entry.unwrap().path()));
    descendants.chain([path.to_owned()]).collect()
}

fn create_pair(target: &str) -> SentencePair {
    SentencePair::new("the cat", target, Tokenization::Whitespace)
}

#[test]
fn reopening_restores_the_session_regardless_of_flush_timing() {
    let fixture = Fixture::new();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut previous_session = create_session(&LINES);
    for _ in 0..8 {
        let (store, mut session) = fixture
            .try_open(&fixture.create_job("a", None), &LINES)
            .unwrap();
        assert_eq!(session.to_full_record(), previous_session.to_full_record());
        for step in 0..40 {
            apply_random_command(&mut session, &mut rng);
            store.record_changes(&mut session);
            if step % 15 == 0 {
                store.flush().unwrap();
            }
        }
        previous_session = session;
    }
}

#[test]
fn flags_effort_and_threshold_settings_are_persisted() {
    let fixture = Fixture::new();
    let previous_session = fixture.run_session(&LINES, |session| {
        session.set_flag(1, Some("Which breed?".to_owned()));
        let effort = Effort {
            keystroke_count: 7,
            ..Effort::default()
        };
        session.add_effort(1, effort);
        session.set_threshold_settings(ThresholdSettings {
            threshold: Some(0.3),
            sensitivity: Some(Sensitivity::Thorough),
        });
    });
    let resumed = fixture.run_session(&LINES, |_| {});
    assert_eq!(
        (resumed.segments(), resumed.threshold_settings()),
        (
            previous_session.segments(),
            previous_session.threshold_settings()
        )
    );
}

#[test]
fn original_mt_and_undo_history_persist_after_a_save() {
    let fixture = Fixture::new();
    fixture.run_session(&["dog=Hunt"], |session| {
        replace_text(session, 0, "Hund");
        session.mark_saved();
    });
    let mut session = fixture.run_session(&["dog=Hund"], |_| {});
    assert_eq!(
        (
            &*session.segments()[0].original,
            session.unsaved_indices().len()
        ),
        ("Hunt", 0)
    );
    session.try_undo().unwrap();
    assert_eq!(
        (list_texts(&session), session.unsaved_indices().len()),
        (vec!["Hunt"], 1)
    );
}

#[test]
fn conflicts_and_orphans_are_stored_too() {
    let fixture = Fixture::new();
    fixture.run_session(&LINES, |session| {
        replace_text(session, 0, "die Katze");
        replace_text(session, 1, "Hund");
    });
    let found = fixture.run_session(&["dog=Köter", "cow=Kuh"], |_| {});
    let reopened = fixture.run_session(&["dog=Köter", "cow=Kuh"], |_| {});
    assert_eq!(reopened.to_full_record(), found.to_full_record());
    assert_eq!(
        reopened.segments()[0]
            .status
            .conflict
            .as_ref()
            .unwrap()
            .user_text,
        "Hund"
    );
    assert_eq!(reopened.orphans()[0].text, "die Katze");
}

#[test]
fn second_instance_can_read_but_not_lock_through_a_symlink() {
    let fixture = Fixture::new();
    fs::write(fixture.0.path().join("a"), "").unwrap();
    symlink("a", fixture.0.path().join("link")).unwrap();
    let link = fixture.create_job("link", None);
    let (store, mut session) = fixture
        .try_open(&fixture.create_job("a", None), &LINES)
        .unwrap();
    replace_text(&mut session, 1, "Hund");
    store.record_changes(&mut session);
    store.flush().unwrap();

    assert!(matches!(
        fixture.try_open(&link, &LINES),
        Err(StoreError::InUse(_))
    ));
    let deletion = fixture.find_stored(&link).delete();
    assert!(matches!(deletion, Err(StoreError::InUse(_))));
    assert_eq!(
        find_record(&fixture.data_directory(), &link).unwrap(),
        Some(session.to_full_record())
    );
    drop(store);
    assert!(fixture.try_open(&link, &LINES).is_ok());
}

#[test]
fn newer_or_corrupt_store_is_rejected_and_not_modified() {
    let fixture = Fixture::new();
    let get_open_error = || {
        let before = fs::read(fixture.database_path()).unwrap();
        let error = fixture
            .try_open(&fixture.create_job("a", None), &LINES)
            .err()
            .unwrap();
        assert_eq!(fs::read(fixture.database_path()).unwrap(), before);
        error.to_string()
    };
    fixture.run_session(&LINES, |session| replace_text(session, 1, "Hund"));
    let connection = Connection::open(fixture.database_path()).unwrap();
    connection
        .pragma_update(None, "user_version", SCHEMA_VERSION + 1)
        .unwrap();
    drop(connection);
    assert!(get_open_error().contains("newer postedit"));
    fs::write(fixture.database_path(), [b'x'; 4096]).unwrap();
    assert!(get_open_error().contains("is damaged"));
    fs::write(fixture.database_path(), []).unwrap();
    assert!(get_open_error().contains("is damaged (the file is empty)"));
}

#[test]
fn undo_over_a_corrupt_step_is_an_error_that_changes_nothing() {
    for corruption in [
        "json_set(json, '$.revisions[0].changes[0].inserted', 'zzz')",
        "json_set(json, '$.revisions[0].changes[0].start', 999)",
        "json_set(json, '$.revisions[0].segment', 999)",
        "json_set(json, '$.revisions[0].before.typed', json('[{\"start\":9,\"end\":99}]'))",
    ] {
        let fixture = Fixture::new();
        fixture.run_session(&LINES, |session| replace_text(session, 1, "Hund"));
        let statement = format!("UPDATE steps SET json = {corruption}");
        let connection = Connection::open(fixture.database_path()).unwrap();
        assert_eq!(connection.execute(&statement, []).unwrap(), 1);
        let mut session = fixture.run_session(&LINES, |_| {});
        assert!(session.try_undo().is_err(), "{corruption}");
        assert_eq!(list_texts(&session)[1], "Hund");
    }
}

/// Writes while `pragma` holds, which SQLite must refuse with `cause`, and then without it.
fn assert_recovers_from(pragma: &'static str, cause: &str) {
    let fixture = Fixture::new();
    let job = fixture.create_job("a", None);
    let mut session = fixture.run_session(&LINES, |_| {});
    let is_broken = Arc::new(AtomicBool::new(true));
    let (sender, messages) = mpsc::channel();
    let (status_sender, write_status) = mpsc::channel();
    let (path, broken) = (fixture.database_path(), is_broken.clone());
    let writer = DatabaseWriter {
        directory: JobDirectory::from_file(&fixture.data_directory(), job.file(), 0),
        path: path.clone(),
        connect: move || {
            let connection = database::open_for_writing(&path)?;
            if broken.load(Ordering::SeqCst) {
                connection.execute_batch(pragma)?;
            }
            Ok(connection)
        },
        on_status: move |write_status| status_sender.send(write_status).unwrap(),
    };
    let header = JobHeader {
        job: job.clone().with_signature(session.to_signature()),
        identity: Some(DatabaseIdentity::default()),
        longest_source: String::new(),
    };
    replace_text(&mut session, 0, &"Katze ".repeat(5000));
    let initial_record = session.take_record().unwrap();
    thread::spawn(move || writer.run(header, initial_record, messages));

    assert!(
        matches!(write_status.recv().unwrap(), WriteStatus::Failing(reason) if reason.ends_with(cause))
    );
    assert!(
        find_record(&fixture.data_directory(), &job)
            .unwrap()
            .unwrap()
            .segments
            .is_empty()
    );
    is_broken.store(false, Ordering::SeqCst);
    assert_eq!(write_status.recv().unwrap(), WriteStatus::Recovered);
    assert_eq!(
        find_record(&fixture.data_directory(), &job).unwrap(),
        Some(session.to_full_record())
    );
    drop(sender);
}

#[test]
fn writer_retries_while_the_disk_is_full() {
    assert_recovers_from("PRAGMA max_page_count = 1", "the disk is full");
}

#[test]
fn writer_retries_while_the_store_is_read_only() {
    assert_recovers_from("PRAGMA query_only = true", "it is read-only");
}

#[test]
fn flush_fails_after_the_database_is_deleted() {
    let fixture = Fixture::new();
    let (store, mut session) = fixture
        .try_open(&fixture.create_job("a", None), &LINES)
        .unwrap();
    store.flush().unwrap();
    fs::remove_file(fixture.database_path()).unwrap();
    replace_text(&mut session, 1, "Hund");
    store.record_changes(&mut session);
    for _ in 0..2 {
        assert!(store.flush().unwrap_err().to_string().contains("deleted"));
    }
}

#[test]
fn only_the_user_can_read_the_store() {
    let fixture = Fixture::new();
    let (store, _) = fixture
        .try_open(&fixture.create_job("a", None), &LINES)
        .unwrap();
    let mut cache = store.create_score_cache();
    cache.put("model", &create_pair("Katze"), &Scores::default());
    store.flush().unwrap();
    let paths = list_recursively(&fixture.data_directory());
    assert!(paths.iter().any(|path| path.ends_with("work.sqlite-wal")));
    for path in paths {
        let mode = fs::metadata(&path).unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{path:?}");
    }
}

#[test]
fn deleting_a_job_removes_all_its_data_and_keeps_other_jobs() {
    let fixture = Fixture::new();
    let secret = fixture.create_job("merger-plans", Some("Acme Holdings"));
    fixture.run_job_session(&secret, &["top secret=geheim"], |session| {
        replace_text(session, 0, "vertraulich")
    });
    fixture.run_session(&LINES, |session| replace_text(session, 1, "Dackel"));
    let traces = [
        "merger-plans",
        "Acme Holdings",
        "top secret",
        "geheim",
        "vertraulich",
    ];
    assert!(traces.iter().all(|trace| fixture.contains_text(trace)));

    fixture.find_stored(&secret).delete().unwrap();
    assert!(!traces.iter().any(|trace| fixture.contains_text(trace)));
    assert_eq!(
        StoredJob::list_all(&fixture.data_directory())
            .unwrap()
            .len(),
        1
    );
    assert!(fixture.contains_text("Dackel"));
}

#[test]
fn scores_are_cached_by_model_and_text_up_to_a_limit() {
    let fixture = Fixture::new();
    let path = fixture.0.path().join("scores");
    let scores = Scores {
        hter: 0.3,
        ..Scores::default()
    };
    fs::write(&path, [b'x'; 4096]).unwrap();
    let mut cache = ScoreCache::new(path.clone(), 2);
    assert_eq!(cache.get("model", &create_pair("a")), None);
    for target in ["a", "b", "c"] {
        cache.put("model", &create_pair(target), &scores);
    }
    let mut reopened = ScoreCache::new(path, 2);
    assert_eq!(reopened.get("model", &create_pair("b")), Some(scores));
    assert_eq!(reopened.get("other model", &create_pair("b")), None);
    assert_eq!(reopened.get("model", &create_pair("a")), None);
}
