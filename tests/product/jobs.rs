//! `report`, `forget` and `completions`.

mod identity;
mod migration;

use std::fs;
use std::time::Duration;

use postedit_formats::{Document, DocumentInput};
use postedit_session::edit_session::{
    CursorPosition, EditCommand, EditSession, Effort, UndoGrouping,
};
use postedit_session::store::{Job, Store};
use postedit_text::Change;
use serde_json::{Value, json};

use crate::home::TempHome;

const TABLE: &str = "source,target\nThe white cat sleeps.,Die schwarze Katze schläft\nNo dogs,Keine Hunde\nNo cows,Keine Kühe\n";

/// Opens a job's store as the editor does, and applies `edit`.
fn open_job(
    home: &TempHome,
    name: &str,
    project: Option<&str>,
    edit: impl FnOnce(&mut EditSession),
) -> Store {
    let path = home.write_file(name, TABLE);
    let document = Document::open(&DocumentInput::File(path.clone()), None).unwrap();
    let mut session = EditSession::new(document.segments(), document.supports_states());
    let mut job = Job::new(&path).unwrap();
    job.project = project.map(str::to_owned);
    let (store, _) = Store::open(&home.data_directory(), &job, &mut session, |_| {}).unwrap();
    edit(&mut session);
    store.record_changes(&mut session);
    store.flush().unwrap();
    store
}

fn apply_sample_edits(session: &mut EditSession) {
    let change = Change::between(&session.segments()[0].text, "Die weiße Katze schläft");
    let commands = [
        (0, EditCommand::Type(change)),
        (0, EditCommand::Confirm(true)),
    ];
    session.apply_commands(
        commands,
        CursorPosition::at_segment_start(1),
        UndoGrouping::NewStep,
    );
    let effort = Effort {
        time: Duration::from_secs(72),
        keystroke_count: 9,
        accepted_count: 1,
        dismissed_count: 2,
    };
    session.add_effort(0, effort);
    session.set_flag(1, Some("Ask \u{1b}[31mthem".to_owned()));
}

#[test]
fn report_reads_metrics_while_editor_is_open() {
    let home = TempHome::new();
    let _editor = open_job(&home, "a.csv", None, apply_sample_edits);
    let report: Value =
        serde_json::from_str(&home.run_expecting_success("report a.csv --format json")).unwrap();
    let metric_names = [
        "hter",
        "seconds",
        "keystrokes",
        "marks_accepted",
        "marks_dismissed",
    ];
    assert_eq!(
        json!(metric_names.map(|name| &report[name])),
        json!([0.25, 72.0, 9, 1, 2])
    );
    assert_eq!(
        json!([report["words"]["total"], report["words"]["confirmed"]]),
        json!([8, 4])
    );

    let text = home.run_expecting_success("report a.csv");
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        text.contains("Time 0:01:12 Words an hour 200 Keystrokes 9 HTER 0.250"),
        "{text}"
    );
    assert!(
        text.ends_with(r"source No dogs note Ask \u{1b}[31mthem"),
        "{text}"
    );
}

#[test]
fn report_shows_orphaned_edits() {
    let home = TempHome::new();
    open_job(&home, "a.csv", None, apply_sample_edits);
    home.write_file(
        "a.csv",
        "source,target\nNo dogs,Keine Hunde\nNo cows,Keine Kühe\n",
    );
    assert!(
        home.run_expecting_success("report a.csv")
            .contains("Die weiße Katze schläft")
    );
}

#[test]
fn report_on_a_new_file_counts_words_and_stores_nothing() {
    let home = TempHome::new();
    home.write_file("a.csv", TABLE);
    assert!(
        home.run_expecting_success("report a.csv --format json")
            .contains(r#""words":{"total":8,"#)
    );
    assert!(!home.data_directory().exists());
}

#[test]
fn a_job_is_listed_and_forgotten_by_name_even_if_its_file_is_gone() {
    let home = TempHome::new();
    let editor = open_job(&home, "a.csv", Some("acme"), apply_sample_edits);
    assert!(
        home.run_expecting_failure("forget a.csv", 1)
            .contains("open in another postedit")
    );
    drop(editor);
    fs::remove_file(home.path().join("a.csv")).unwrap();
    let list = home.run_expecting_success("forget --list");
    assert!(
        list.ends_with("a.csv (project acme, its file is gone, 2 unsaved segments)\n"),
        "{list}"
    );

    home.run_expecting_success("forget a.csv");
    assert_eq!(
        fs::read_dir(home.data_directory().join("jobs"))
            .unwrap()
            .count(),
        0
    );
    assert!(
        home.run_expecting_failure("forget a.csv", 1)
            .contains("nothing is stored for a.csv")
    );
    home.run_expecting_failure("forget", 2);
}

#[test]
fn bulk_forget_keeps_unsaved_jobs_and_other_projects() {
    let home = TempHome::new();
    open_job(&home, "saved.csv", Some("acme"), |_| {});
    open_job(&home, "unsaved.csv", Some("acme"), apply_sample_edits);
    open_job(&home, "other.csv", None, |_| {});
    let count_jobs = || home.run_expecting_success("forget --list").lines().count();
    assert!(
        home.run_expecting_failure("forget --project acme", 1)
            .contains("unsaved.csv")
    );
    assert_eq!(count_jobs(), 2);
    home.run_expecting_success("forget --project acme --force");
    home.run_expecting_success("forget --gone");
    assert_eq!(count_jobs(), 1);
    home.run_expecting_success("forget --all");
    assert_eq!(count_jobs(), 0);
}

#[test]
fn completions_include_commands_and_options() {
    let home = TempHome::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = home.run_expecting_success(&format!("completions {shell}"));
        assert!(
            script.contains("forget") && script.contains("gone"),
            "{shell}"
        );
    }
    home.run_expecting_failure("completions cmd", 2);
}
