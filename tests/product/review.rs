//! Review tables from the editor's stored work, and `apply` with the reviewed table.

use std::fs;

use postedit_formats::{Document, SegmentRevision};
use postedit_session::edit_session::{CursorPosition, EditCommand, EditSession, UndoGrouping};
use postedit_session::store::{Job, Store};
use postedit_text::Change;

use crate::home::TempHome;

const XLIFF: &str = include_str!("../files/groceries.xlf");

fn open_file(home: &TempHome, name: &str) -> Document {
    Document::from_bytes(name, fs::read(home.path().join(name)).unwrap(), None).unwrap()
}

/// Changes the third target of the table `name`, as a reviewer would.
fn edit_table(home: &TempHome, name: &str, target: &str) {
    let revision = SegmentRevision {
        index: 2,
        target: target.into(),
        state: None,
        flag_comment: None,
    };
    home.write_file(name, open_file(home, name).render(&[revision]).unwrap());
}

#[test]
fn reviewed_table_is_applied_only_to_its_own_file() {
    for name in ["review.docx", "review.xlsx", "review.tsv"] {
        let home = TempHome::new();
        home.write_file("a.xlf", XLIFF);
        home.run_expecting_success(&format!("export a.xlf -o {name}"));
        edit_table(&home, name, "=Quark");
        let command_line = format!("apply a.xlf --edits {name} -o -");
        assert_eq!(
            home.run_expecting_success(&command_line),
            XLIFF.replace("Käse", "=Quark")
        );

        home.write_file("a.xlf", XLIFF.replace("Cheese", "Curd"));
        let message = home.run_expecting_failure(&command_line, 1);
        assert!(
            message.contains(name) && message.contains(" 4: its source is \"Cheese\""),
            "{message}"
        );
    }
}

#[test]
fn review_has_the_stored_mt_and_flags() {
    let home = TempHome::new();
    let path = home.write_file("a.xlf", XLIFF);
    let mut session = EditSession::new(open_file(&home, "a.xlf").segments(), true);
    let job = Job::new(&path).unwrap();
    let (store, _) = Store::open(&home.data_directory(), &job, &mut session, |_| {}).unwrap();
    let commands = [(2, EditCommand::Type(Change::between("Käse", "Quark")))];
    session.apply_commands(
        commands,
        CursorPosition::at_segment_start(2),
        UndoGrouping::NewStep,
    );
    session.set_flag(2, Some("Which kind?".into()));
    store.record_changes(&mut session);
    store.flush().unwrap();

    let output = home.command("export a.xlf --format docx").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("--unsaved adds them"));
    home.run_expecting_success("export a.xlf --unsaved -o review.xlsx");
    let segment = open_file(&home, "review.xlsx").into_segments().remove(2);
    assert_eq!(segment.machine_translation.as_deref(), Some("Käse"));
    assert_eq!(
        (&*segment.target, &segment.notes[..]),
        ("Quark", &["Which kind?".to_owned()][..])
    );
}

#[test]
fn export_replaces_a_file_only_under_force_and_never_its_input() {
    let home = TempHome::new();
    home.write_file("a.xlf", XLIFF);
    home.write_file("a.tsv", "precious");
    assert!(
        home.run_expecting_failure("export a.xlf -o a.tsv", 1)
            .contains("--force")
    );
    home.run_expecting_success("export a.xlf -o a.tsv --force");
    assert_eq!(open_file(&home, "a.tsv").segments().len(), 3);
    home.command("export a.xlf -o a.xlf --force")
        .output()
        .unwrap();
    assert_eq!(
        fs::read_to_string(home.path().join("a.xlf")).unwrap(),
        XLIFF
    );
}

#[test]
fn encoding_flag_reads_and_writes_windows_1252() {
    let home = TempHome::new();
    home.write_file("a.csv", b"source;target\nCheese;K\xE4se\n");
    assert!(
        home.run_expecting_failure("export a.csv", 1)
            .contains("--encoding windows-1252")
    );
    home.run_expecting_failure("export a.csv --encoding ansi", 2);
    home.write_file("edits.jsonl", r#"{"id": 1, "target": "Süß"}"#);
    home.run_expecting_success("apply a.csv --encoding windows-1252 --edits edits.jsonl -o b.csv");
    assert_eq!(
        fs::read(home.path().join("b.csv")).unwrap(),
        b"source;target\nCheese;S\xFC\xDF\n"
    );
}
