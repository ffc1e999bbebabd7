//! Which stored job a file continues after it is moved, copied, replaced or delivered again.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::home::TempHome;
use crate::pty::Pty;

pub const SAVE: &str = "\x13";
pub const QUIT: &str = "\x11";
pub const CONFIRM: &str = "\x0e";
pub const UNDO: &str = "\x1a";
const SAVE_AS: &str = "\x1b[24~";

const DISCLAIMER: &str = "All rights are reserved by the publisher\tAlle Rechte vorbehalten\n";

fn build_table(rows: &str) -> String {
    format!("source\ttarget\n{rows}{DISCLAIMER}")
}

/// A home with `job.tsv`.
fn create_home() -> TempHome {
    let home = TempHome::new();
    home.write_file(
        "job.tsv",
        build_table("Merger\tFusion\nPrice\tPreis\nBoard\tVorstand\n"),
    );
    home
}

fn write_other_clients_file(home: &TempHome) {
    home.write_file("job.tsv", build_table("Soup\tSuppe\nSalt\tSalz\n"));
}

pub fn open_editor(home: &TempHome, arguments: &str) -> Pty {
    let mut editor = Pty::spawn(&home.command(&format!("edit {arguments} --no-model")));
    editor.wait_for(" confirmed");
    editor
}

/// Sends SIGHUP, as a closed terminal does: the session is stored and the file is not saved.
pub fn hang_up(editor: &mut Pty) {
    editor.send_signal(libc::SIGHUP);
    editor.wait_for_exit();
}

fn type_without_saving(home: &TempHome, arguments: &str, text: &str) {
    hang_up(open_editor(home, arguments).send(text).wait_for(text));
}

pub fn export_targets(home: &TempHome, arguments: &str) -> Vec<String> {
    let output = home.run_expecting_success(&format!("export {arguments} --unsaved"));
    let records = output.lines().map(serde_json::from_str::<Value>);
    (records.map(|record| record.unwrap()["target"].as_str().unwrap().to_owned())).collect()
}

pub fn read_file(home: &TempHome, name: &str) -> String {
    fs::read_to_string(home.path().join(name)).unwrap()
}

fn rename_file(home: &TempHome, old_name: &str, new_name: &str) {
    fs::rename(home.path().join(old_name), home.path().join(new_name)).unwrap();
}

fn list_files(home: &TempHome) -> Vec<String> {
    let entries = fs::read_dir(home.path()).unwrap().flatten();
    let files = entries.filter(|entry| entry.path().is_file());
    let mut names: Vec<_> = files
        .map(|it| it.file_name().display().to_string())
        .collect();
    names.sort();
    names
}

#[test]
fn session_follows_moved_file_but_not_copy() {
    let home = create_home();
    type_without_saving(&home, "job.tsv", "Mega");
    home.write_file("copy.tsv", read_file(&home, "job.tsv"));
    assert_eq!(export_targets(&home, "copy.tsv")[0], "Fusion");

    rename_file(&home, "job.tsv", "renamed.tsv");
    assert_eq!(export_targets(&home, "copy.tsv")[0], "Fusion");
    assert_eq!(export_targets(&home, "renamed.tsv")[0], "MegaFusion");
    hang_up(open_editor(&home, "renamed.tsv").wait_for("MegaFusion"));
    assert!(
        home.run_expecting_success("forget --list")
            .ends_with("renamed.tsv (1 unsaved segment)\n")
    );

    // A move between file systems is a copy and a deletion.
    home.write_file("other.tsv", read_file(&home, "renamed.tsv"));
    fs::remove_file(home.path().join("renamed.tsv")).unwrap();
    assert_eq!(export_targets(&home, "other.tsv")[0], "MegaFusion");
    home.run_expecting_success("forget other.tsv");
    assert_eq!(home.run_expecting_success("forget --list"), "");
}

#[test]
fn a_redelivery_keeps_the_work_even_if_the_old_file_was_moved_aside() {
    let home = create_home();
    type_without_saving(&home, "job.tsv", "Mega");
    rename_file(&home, "job.tsv", "old.tsv");
    home.write_file(
        "job.tsv",
        build_table("New\tNeu\nMerger\tFusion\nPrice\tPreis\n"),
    );
    assert_eq!(export_targets(&home, "old.tsv")[0], "Fusion");
    assert_eq!(export_targets(&home, "job.tsv")[..2], ["Neu", "MegaFusion"]);
}

#[test]
fn replacement_file_starts_new_job_and_old_job_remains_accessible() {
    let home = create_home();
    let original = read_file(&home, "job.tsv");
    type_without_saving(&home, "job.tsv --project acme", "Mega");
    write_other_clients_file(&home);
    assert!(
        !home
            .run_expecting_success("report job.tsv")
            .contains("Fusion")
    );
    assert!(
        home.run_expecting_failure("forget job.tsv", 1)
            .contains("kept")
    );
    hang_up(open_editor(&home, "job.tsv").wait_for("This is a new job"));

    let list = home.run_expecting_success("forget --list");
    let (old, new): (Vec<_>, Vec<_>) = list.lines().partition(|line| line.contains("acme"));
    assert_eq!((old.len(), new.len()), (1, 1), "{list}");
    let id = &old[0].split_once("(job ").unwrap().1[..8];
    assert!(
        home.run_expecting_success(&format!("report --job {id}"))
            .contains("MegaFusion")
    );

    home.run_expecting_success("forget job.tsv");
    home.write_file("job.tsv", original);
    assert_eq!(export_targets(&home, "job.tsv")[0], "MegaFusion");
}

#[test]
fn a_job_whose_file_is_gone_is_reported_and_can_be_attached_to_another_file() {
    let home = create_home();
    type_without_saving(&home, "job.tsv", "Mega");
    fs::remove_file(home.path().join("job.tsv")).unwrap();
    assert!(
        home.run_expecting_success("report job.tsv")
            .contains("MegaFusion")
    );
    home.write_file("second.tsv", build_table("Merger\tFusion\nDate\tDatum\n"));
    assert_eq!(export_targets(&home, "second.tsv")[0], "Fusion");
    hang_up(&mut open_editor(&home, "second.tsv --job job.tsv"));
    assert_eq!(export_targets(&home, "second.tsv")[0], "MegaFusion");
}

#[test]
fn save_follows_a_file_that_was_moved_while_open() {
    let home = create_home();
    let mut editor = open_editor(&home, "job.tsv");
    fs::create_dir(home.path().join("sub")).unwrap();
    rename_file(&home, "job.tsv", "sub/moved.tsv");
    write_other_clients_file(&home);
    editor
        .send(&format!("Mega{SAVE}"))
        .wait_for("The file is now");
    assert!(editor.send(QUIT).wait_for_exit().success());
    assert!(read_file(&home, "sub/moved.tsv").contains("MegaFusion"));
    assert!(!read_file(&home, "job.tsv").contains("Fusion"));
    assert!(
        home.run_expecting_success("forget --list")
            .ends_with("sub/moved.tsv\n")
    );
}

#[test]
fn save_as_preserves_edits_when_another_job_overwrites_open_file() {
    let home = create_home();
    let mut editor = open_editor(&home, "job.tsv");
    write_other_clients_file(&home);
    editor
        .send(&format!("Mega{SAVE}"))
        .wait_for("now holds another job");
    home.write_file("taken.tsv", "unrelated");
    for (name, expected) in [
        ("taken.tsv", "already exists"),
        ("mine.csv", "must end in .tsv"),
        ("mine.tsv", "The file is now mine.tsv"),
    ] {
        editor.send(SAVE_AS).wait_for("Path");
        editor
            .send(&format!("\x1b[F{}{name}\r", "\x7f".repeat(20)))
            .wait_for(expected);
    }
    editor.send(&format!("Giga{SAVE}"));
    editor.wait_until("a save", |_| {
        read_file(&home, "mine.tsv").contains("MegaGigaFusion")
    });
    assert!(editor.send(QUIT).wait_for_exit().success());
    assert_eq!(list_files(&home), ["job.tsv", "mine.tsv", "taken.tsv"]);
    assert_eq!(read_file(&home, "taken.tsv"), "unrelated");
    assert!(!read_file(&home, "job.tsv").contains("Fusion"));
    open_editor(&home, "mine.tsv")
        .send(UNDO)
        .wait_for("1 unsaved");
}

#[test]
fn changed_source_file_blocks_save_and_conflict_blocks_quit() {
    let home = TempHome::new();
    home.write_file("en.txt", "Feed the cat daily\nDogs\n");
    home.write_file("de.txt", "Katze füttern\nHunde\n");
    let mut editor = open_editor(&home, "--source en.txt --target de.txt");
    home.write_file("en.txt", "Feed the cat daily\nDogs\nCows\n");
    editor.send(&format!("Die {SAVE}")).wait_for("has 3 lines");
    home.write_file("en.txt", "Feed the cat weekly\nDogs\n");
    editor.send(SAVE).wait_for("Yours was: Die Katze");
    assert_eq!(read_file(&home, "de.txt"), "Katze füttern\nHunde\n");
    editor.send(QUIT).wait_for("Keep editing");
}

#[test]
fn there_is_one_backup_of_the_latest_delivery_and_no_stale_temporary_file() {
    let home = create_home();
    let edit_and_save = || {
        let mut editor = open_editor(&home, "job.tsv");
        editor.send(&format!("x{SAVE}")).wait_for("Saved");
        hang_up(&mut editor);
    };
    let delivered = read_file(&home, "job.tsv");
    home.write_file(".postedit-a1B2c3", "left by a killed save");
    home.write_file(".postedit-backup", "a file of the user's");
    (0..3).for_each(|_| edit_and_save());
    assert_eq!(read_file(&home, "job.tsv.orig"), delivered);

    let redelivered = delivered.replace("Preis", "Kurs");
    home.write_file("job.tsv", &redelivered);
    edit_and_save();
    assert_eq!(read_file(&home, "job.tsv.orig"), redelivered);
    assert_eq!(
        list_files(&home),
        [".postedit-backup", "job.tsv", "job.tsv.orig"]
    );
}

#[test]
fn forget_all_keeps_unsaved_confirmations() {
    let home = create_home();
    hang_up(
        open_editor(&home, "job.tsv")
            .send(&format!("{CONFIRM}x"))
            .wait_for("xPreis")
            .send(UNDO)
            .wait_until("the undo", |it| !it.contents().contains("xPreis")),
    );
    assert!(
        home.run_expecting_failure("forget --all", 1)
            .contains("1 unsaved segment")
    );
    hang_up(open_editor(&home, "job.tsv").send(SAVE).wait_for("Saved"));
    assert!(
        home.run_expecting_success("forget --all")
            .starts_with("forgot")
    );
}

#[test]
fn labels_follow_a_renamed_batch() {
    let home = TempHome::new();
    home.write_file(
        "batch.jsonl",
        r#"{"id": "a", "source": "cats", "target": "Hunde"}"#,
    );
    let annotate = |name: &str| {
        Pty::spawn(&home.command(&format!("annotate {name} --start blank --annotator ann")))
    };
    hang_up(
        annotate("batch.jsonl")
            .wait_for("0/1 done")
            .send("r \r")
            .wait_for("1/1 done"),
    );
    rename_file(&home, "batch.jsonl", "renamed.jsonl");
    annotate("renamed.jsonl").wait_for("1/1 done");
}

#[test]
fn apply_refuses_a_shifted_source_and_never_writes_over_the_source_file() {
    let home = TempHome::new();
    let source = home.write_file("en.txt", "Cats\nDogs\n");
    home.write_file("de.txt", "Katzen\nHunde\n");
    let input = "--source en.txt --target de.txt";
    home.write_file(
        "edits.jsonl",
        home.run_expecting_success(&format!("export {input}")),
    );
    symlink(&source, home.path().join("soft.txt")).unwrap();
    fs::hard_link(&source, home.path().join("hard.txt")).unwrap();
    for output in ["en.txt", "soft.txt", "hard.txt", "edits.jsonl"] {
        let command = format!("apply {input} --edits edits.jsonl --force -o {output}");
        assert!(
            home.run_expecting_failure(&command, 1)
                .contains("never overwritten")
        );
    }
    assert_eq!(read_file(&home, "en.txt"), "Cats\nDogs\n");

    home.write_file("en.txt", "Cows\nCats\nDogs\n");
    home.write_file("de.txt", "Kühe\nKatzen\nHunde\n");
    let message = home.run_expecting_failure(&format!("apply {input} --edits edits.jsonl -o -"), 1);
    assert!(
        message.contains(r#"line 1: its source is "Cats""#),
        "{message}"
    );
}

#[test]
fn another_project_with_other_sources_starts_a_new_job() {
    let home = create_home();
    type_without_saving(&home, "job.tsv --project acme", "Mega");
    home.write_file(
        "job.tsv",
        build_table("Merger\tFusion\nPrice\tPreis\nSoup\tSuppe\n"),
    );
    hang_up(open_editor(&home, "job.tsv --project globex").wait_for("This is a new job"));
}

#[test]
fn forget_gone_keeps_job_of_renamed_file() {
    let home = create_home();
    hang_up(
        open_editor(&home, "job.tsv")
            .send(&format!("x{SAVE}"))
            .wait_for("Saved"),
    );
    rename_file(&home, "job.tsv", "renamed.tsv");
    assert_eq!(home.run_expecting_success("forget --gone"), "");
    fs::remove_file(home.path().join("renamed.tsv")).unwrap();
    assert!(
        home.run_expecting_success("forget --gone")
            .starts_with("forgot")
    );
}

#[test]
fn save_as_leaves_the_work_on_other_languages_with_the_old_file() {
    let home = TempHome::new();
    home.write_file("ui.csv", "en,de,fr\nBasket,Korb,Panier\n");
    type_without_saving(&home, "ui.csv --pair en-fr", "Mon");
    let mut editor = open_editor(&home, "ui.csv --pair en-de");
    editor.send(&format!("Mein{SAVE_AS}")).wait_for("Path");
    editor
        .send(&format!("\x1b[F{}de.csv\r", "\x7f".repeat(20)))
        .wait_for("The file is now");
    hang_up(&mut editor);
    for _ in 0..2 {
        assert_eq!(export_targets(&home, "ui.csv --pair en-fr"), ["MonPanier"]);
        assert_eq!(export_targets(&home, "de.csv --pair en-fr"), ["Panier"]);
        hang_up(open_editor(&home, "ui.csv --pair en-fr").wait_for("MonPanier"));
    }
    assert!(
        home.run_expecting_failure("forget de.csv", 1)
            .contains("kept")
    );
    open_editor(&home, "de.csv --pair en-de")
        .send(UNDO)
        .wait_for("1 unsaved");
}

#[test]
fn the_backup_survives_saved_confirmations_and_follows_a_conflicting_delivery() {
    let home = TempHome::new();
    let build_file = |first: &str, second: &str| {
        let build_record = |id, source, target| {
            format!(
                r#"{{"id": "{id}", "source": "{source}", "target": "{target}", "state": "draft"}}"#
            )
        };
        [
            build_record("a", "Cats", first),
            build_record("b", "Dogs", second),
        ]
        .join("\n")
    };
    let press_and_save = |keys: &str| {
        hang_up(
            open_editor(&home, "job.jsonl")
                .send(&format!("{keys}{SAVE}"))
                .wait_for("Saved"),
        );
    };
    let delivered = build_file("Katzen", "Hunde");
    home.write_file("job.jsonl", &delivered);
    press_and_save(CONFIRM);
    home.write_file(
        "job.jsonl",
        read_file(&home, "job.jsonl").replace("Hunde", "Hund"),
    );
    press_and_save("x");
    assert_eq!(read_file(&home, "job.jsonl.orig"), delivered);

    let redelivered = build_file("Katzen", "Rüden");
    home.write_file("job.jsonl", &redelivered);
    press_and_save("y");
    assert_eq!(read_file(&home, "job.jsonl.orig"), redelivered);
}
