//! The real binary in a pseudo-terminal. Its segments start blank or from a file, so it needs no model.

use std::fs;

use serde_json::Value;

use crate::home::TempHome;
use crate::pty::Pty;

const EXPORT_KEY: &str = "\x13";
const QUIT_KEY: &str = "\x11";
const BATCH: &str = "{\"id\": \"a\", \"source\": \"white cats\", \"target\": \"schwarze Katzen\"}\n\
    {\"id\": \"b\", \"source\": \"dogs\", \"target\": \"Hunde ja\"}\n";

fn create_home() -> TempHome {
    let home = TempHome::new();
    home.write_file("batch.jsonl", BATCH);
    home
}

fn spawn_and_wait(home: &TempHome, arguments: &str) -> Pty {
    let mut pty = Pty::spawn(&home.command(arguments));
    pty.wait_for("Segments");
    pty
}

fn spawn_annotator(home: &TempHome, name: &str) -> Pty {
    spawn_and_wait(
        home,
        &format!("annotate batch.jsonl --start blank --annotator {name}"),
    )
}

fn export_and_quit(pty: &mut Pty) {
    assert!(
        pty.send(EXPORT_KEY)
            .wait_for("Exported to")
            .send(QUIT_KEY)
            .wait_for_exit()
            .success()
    );
    pty.assert_restored();
}

fn read_records(home: &TempHome, name: &str) -> Vec<Value> {
    let text = fs::read_to_string(home.path().join(name)).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn export_records_provenance_and_round_trips() {
    let home = create_home();
    export_and_quit(spawn_annotator(&home, "ann").send("r ss\r"));
    let exported = read_records(&home, "batch.ann.jsonl");
    let word = &exported[0]["target_words"][0];
    assert_eq!(
        [
            &word["tag"],
            &word["severity"],
            &word["origin"],
            &word["by"]
        ],
        ["REP", "major", "person", "ann"]
    );
    assert_eq!(exported[0]["status"], "done");
    assert_eq!(
        exported[1]["assessed"], false,
        "an unvisited segment must be unassessed, not OK"
    );
    assert_eq!(
        fs::read_to_string(home.path().join("batch.jsonl")).unwrap(),
        BATCH
    );

    let mut pty = spawn_and_wait(
        &home,
        "annotate batch.ann.jsonl --start blank --annotator ben --out again.jsonl",
    );
    export_and_quit(pty.wait_for("set by ann"));
    assert_eq!(read_records(&home, "again.jsonl"), exported);
}

#[test]
fn labels_and_undo_history_persist_per_annotator_after_sighup() {
    let home = create_home();
    let mut pty = spawn_annotator(&home, "ann");
    pty.send("d\r")
        .wait_for("1/2 done")
        .send_signal(libc::SIGHUP);
    assert!(pty.wait_for_exit().signal().is_some());
    pty.assert_restored();

    assert!(
        spawn_annotator(&home, "ben")
            .wait_for("0/2 done")
            .send(QUIT_KEY)
            .wait_for_exit()
            .success()
    );
    let mut pty = spawn_and_wait(&home, "annotate batch.jsonl --annotator ann");
    pty.wait_for("Resumed, with 1 segment")
        .wait_for("2 of 2")
        .wait_for("No labels yet");
    pty.send("u")
        .wait_for("0/2 done")
        .wait_for("DEL delete")
        .send("u")
        .wait_for("No labels yet");
}

#[test]
fn stored_labels_survive_sigkill() {
    let home = create_home();
    let mut pty = spawn_annotator(&home, "ann");
    pty.send("d\r\r").wait_for("2/2 done");
    // `forget --list` reads what is on disk, so this waits for the write.
    let is_stored = || {
        home.run_expecting_success("forget --list")
            .contains("2 unsaved segments")
    };
    assert!((0..1_000).any(|_| is_stored()));
    pty.send_signal(libc::SIGKILL);
    pty.wait_for_exit();
    export_and_quit(spawn_annotator(&home, "ann").wait_for("2/2 done"));
    assert_eq!(
        read_records(&home, "batch.ann.jsonl")[0]["target_words"][0]["tag"],
        "DEL"
    );
}

#[test]
fn labels_of_changed_segment_are_restored_when_its_text_reverts() {
    let home = create_home();
    export_and_quit(spawn_annotator(&home, "ann").send("d\r"));
    home.write_file("batch.jsonl", BATCH.replace("schwarze ", ""));
    let mut pty = spawn_annotator(&home, "ann");
    pty.wait_for("1 segment is set aside")
        .wait_for("0/2 done")
        .send("u")
        .wait_for("Nothing to undo");
    assert!(pty.send(QUIT_KEY).wait_for_exit().success());
    home.write_file("batch.jsonl", BATCH);
    spawn_annotator(&home, "ann").wait_for("1/2 done");
}

#[test]
fn export_overwrites_only_its_own_file_without_force() {
    let home = create_home();
    let mut pty = spawn_annotator(&home, "ann");
    pty.send(EXPORT_KEY)
        .wait_for("0 done")
        .send("\r")
        .send(EXPORT_KEY)
        .wait_for("1 done");
    let foreign_path = home.write_file("batch.ann.jsonl", "someone else's");
    pty.send("\r")
        .send(EXPORT_KEY)
        .wait_for("Not exported: batch.ann.jsonl exists");
    assert!(
        pty.send(QUIT_KEY)
            .wait_for("Quit without")
            .send("\x1b[B\r")
            .wait_for_exit()
            .success()
    );

    let mut refused = Pty::spawn(&home.command("annotate batch.jsonl --annotator ann"));
    assert_eq!(refused.wait_for("--force").wait_for_exit().exit_code(), 1);
    assert_eq!(fs::read_to_string(foreign_path).unwrap(), "someone else's");
    export_and_quit(&mut spawn_annotator(&home, "ann --force"));
    assert_eq!(read_records(&home, "batch.ann.jsonl")[1]["status"], "done");
}

#[test]
fn forget_deletes_unexported_labels_only_when_file_is_named() {
    let home = create_home();
    let mut pty = spawn_annotator(&home, "ann");
    assert!(
        pty.send("d")
            .send(QUIT_KEY)
            .wait_for("Quit without")
            .send("\x1b[B\r")
            .wait_for_exit()
            .success()
    );
    assert!(
        home.run_expecting_failure("forget --all", 1)
            .contains("1 unsaved segment")
    );
    home.run_expecting_success("forget batch.jsonl");
    assert_eq!(
        fs::read_dir(home.data_directory().join("jobs"))
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn adjudication_resumes_and_writes_every_segment() {
    let home = create_home();
    export_and_quit(spawn_annotator(&home, "ann").send("\r\r"));
    export_and_quit(spawn_annotator(&home, "ben").send("\r\x1b[Cd\r"));
    let arguments =
        "adjudicate batch.ann.jsonl batch.ben.jsonl --annotator lead --out merged.jsonl";
    let mut pty = spawn_and_wait(&home, arguments);
    pty.wait_for("1 of 1 in dispute")
        .wait_for("DEL ja")
        .send("2")
        .wait_for("1/1 settled")
        .send_signal(libc::SIGTERM);
    pty.wait_for_exit();
    export_and_quit(spawn_and_wait(&home, arguments).wait_for("1/1 settled"));
    let merged = read_records(&home, "merged.jsonl");
    let word = &merged[1]["target_words"][1];
    assert_eq!(
        [&merged[0]["status"], &word["tag"], &word["by"]],
        ["done", "DEL", "lead"]
    );
}

#[test]
fn undisputed_files_merge_without_terminal_and_ignore_unfinished_segments() {
    let home = create_home();
    export_and_quit(spawn_annotator(&home, "ann").send("d\rd"));
    export_and_quit(spawn_annotator(&home, "ben").send("k\r"));
    let arguments =
        "adjudicate batch.ann.jsonl batch.ben.jsonl --annotator lead --out merged.jsonl";
    home.run_expecting_success(arguments);
    let merged = read_records(&home, "merged.jsonl");
    assert_eq!(
        [&merged[0]["annotator"], &merged[1]["annotator"]],
        ["ann", "ben"]
    );
    assert!(
        home.run_expecting_failure(arguments, 1)
            .contains("merged.jsonl exists")
    );
}

#[test]
fn adjudication_refuses_labels_that_are_not_refined() {
    let home = create_home();
    let record = r#"{"id": "a", "source": "dogs", "target": "ja", "target_words": [{"text": "ja", "bad": true}]}"#;
    home.write_file("tags.jsonl", record);
    let error = home.run_expecting_failure(
        "adjudicate tags.jsonl tags.jsonl --annotator lead --out merged.jsonl",
        1,
    );
    assert!(
        error.contains(r#"tags.jsonl, segment "a": adjudication needs refined tags"#),
        "{error}"
    );
}

#[test]
fn invalid_arguments_report_cause_and_exit_status() {
    let home = create_home();
    home.write_file("empty.jsonl", "");
    for (arguments, status, cause) in [
        ("batch.jsonl", 2, "--annotator"),
        ("batch.jsonl --annotator ../ann", 2, "letters and digits"),
        ("batch.jsonl --annotator ann --blind 101", 2, "101"),
        ("batch.jsonl --annotator ann --out labels.txt", 2, ".jsonl"),
        (
            "batch.jsonl --annotator ann --out no/labels.jsonl",
            1,
            "folder does not exist",
        ),
        ("batch.jsonl --annotator ann", 2, "needs a terminal"),
        ("- --annotator ann", 2, "name a file"),
        ("empty.jsonl --annotator ann", 1, "empty.jsonl"),
    ] {
        let error = home.run_expecting_failure(&format!("annotate {arguments}"), status);
        assert!(error.contains(cause), "{arguments}: {error}");
    }
}

#[test]
fn russian_layout_labels_and_exports() {
    let home = create_home();
    let mut pty = spawn_annotator(&home, "ann");
    // The keys R, Space, Enter and Ctrl+S.
    pty.send("к \r\x1b[1099::115;5u").wait_for("Exported to");
    assert_eq!(
        read_records(&home, "batch.ann.jsonl")[0]["target_words"][0]["tag"],
        "REP"
    );
}

#[test]
fn too_small_terminal_ignores_keys_but_quits_and_keeps_labels() {
    let home = create_home();
    let mut pty = spawn_annotator(&home, "ann");
    pty.send("r \r\x1b[5~")
        .send(EXPORT_KEY)
        .wait_for("Exported to");
    let expected = read_records(&home, "batch.ann.jsonl");
    pty.resize(40, 8);
    pty.wait_for("Ctrl+Q quits").send("o\rd\r");
    assert!(pty.send(QUIT_KEY).wait_for_exit().success());

    export_and_quit(&mut spawn_annotator(&home, "ann"));
    assert_eq!(read_records(&home, "batch.ann.jsonl"), expected);
}
