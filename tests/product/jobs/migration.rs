//! Opens the version 1 store in `tests/fixtures/store-v1`, which `generate.sh` there made.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use postedit_formats::{Document, DocumentInput};
use postedit_session::store::{self, Job};
use rusqlite::Connection;
use sha2::{Digest, Sha256};

use super::identity::{SAVE, UNDO, export_targets, hang_up, open_editor, read_file};
use crate::home::TempHome;
use crate::pty::Pty;

/// Copies the fixture into a new home. With `is_moved`, the store keeps its recorded paths, at
/// which there is no file. Otherwise it gets the paths of the copies.
fn install_fixture(is_moved: bool) -> TempHome {
    let home = TempHome::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/store-v1");
    let list = |directory: &Path| {
        fs::read_dir(directory)
            .unwrap()
            .map(|it| it.unwrap().path())
    };
    for file in list(&fixture.join("files")) {
        fs::copy(&file, home.path().join(file.file_name().unwrap())).unwrap();
    }
    for database in list(&fixture.join("jobs")).flat_map(|directory| list(&directory)) {
        let staged = home.write_file("staged.sqlite", fs::read(&database).unwrap());
        let connection = Connection::open(&staged).unwrap();
        let mut file: Vec<u8> =
            (connection.query_row("SELECT file FROM job", [], |row| row.get(0))).unwrap();
        if !is_moved {
            let name = Path::new(OsStr::from_bytes(&file)).file_name().unwrap();
            let copy = home.path().join(name).canonicalize().unwrap();
            file = copy.as_os_str().as_bytes().to_vec();
            connection
                .execute("UPDATE job SET file = ?", [&file])
                .unwrap();
        }
        drop(connection);
        let hash = Sha256::digest(&file);
        let id: String = hash[..16].iter().map(|it| format!("{it:02x}")).collect();
        let directory = home.data_directory().join("jobs").join(id);
        fs::create_dir_all(&directory).unwrap();
        fs::rename(staged, directory.join(database.file_name().unwrap())).unwrap();
    }
    home
}

#[test]
fn texts_flags_project_and_undo_are_restored_also_after_a_move() {
    for is_moved in [false, true] {
        let home = install_fixture(is_moved);
        // The first run upgrades the store.
        hang_up(open_editor(&home, "manual.xlf").wait_for("1 segment not yet saved"));
        assert_eq!(
            export_targets(&home, "manual.xlf"),
            ["RoteTaste", "Halt", "NotHalt"]
        );
        assert!(
            home.run_expecting_success("report manual.xlf")
                .contains("emergency?")
        );
        assert!(
            home.run_expecting_success("forget --list --project acme")
                .contains("manual.xlf")
        );

        let mut editor = open_editor(&home, "manual.xlf");
        editor.send(&(UNDO.repeat(9) + SAVE)).wait_for("Saved");
        assert_eq!(
            export_targets(&home, "manual.xlf"),
            ["Taste", "Halt", "Halt"]
        );
        assert!(!read_file(&home, "manual.xlf.orig").contains("Rote"));
        assert!(!home.path().join("manual.xlf.orig.2").exists());
    }
}

#[test]
fn work_under_a_primary_subtag_goes_only_to_the_variant_that_was_edited() {
    let home = install_fixture(false);
    for _ in 0..2 {
        for (pair, expected) in [("en-zh_CN", ["", "软件"]), ("en-zh_TW", ["滑鼠", "軟體"])] {
            let arguments = format!("variants.csv --pair {pair}");
            hang_up(&mut open_editor(&home, &arguments));
            assert_eq!(export_targets(&home, &arguments), expected);
        }
    }
}

#[test]
fn work_on_the_mt_column_goes_to_the_post_edit_column() {
    let home = install_fixture(false);
    open_editor(&home, "columns.csv")
        .send(SAVE)
        .wait_for("Saved");
    let expected = "Source,MT,Post-edit\nBread,Brot,GrauBrot\nMilk,Milch,Vollmilch\n";
    assert_eq!(read_file(&home, "columns.csv"), expected);
}

#[test]
fn placeholder_migration_preserves_text_and_undo() {
    let home = install_fixture(false);
    let delivered = read_file(&home, "codes.tmx");
    let mut editor = open_editor(&home, "codes.tmx");
    editor.send(SAVE).wait_for("Saved 2 segments");
    assert_eq!(
        read_file(&home, "codes.tmx"),
        delivered.replace("<seg>Auf", "<seg>NunAuf")
    );
    editor.send(&(UNDO.repeat(2) + SAVE));
    editor.wait_until("a save", |_| read_file(&home, "codes.tmx") == delivered);
}

#[test]
fn project_memory_uses_the_whole_tags_that_the_file_declares() {
    let home = install_fixture(false);
    for (pair, expected_count) in [("en-de", 1), ("en-de_CH", 1), ("en-de_AT", 0)] {
        let input =
            DocumentInput::File(home.write_file("next.tsv", "source\ttarget\nKey\tTaste\n"));
        let document = Document::open(&input, pair.parse().ok().as_ref()).unwrap();
        let mut job = Job::from_document(&document).unwrap().unwrap();
        job.project = Some("acme".to_owned());
        let confirmed =
            store::list_confirmed_project_segments(&home.data_directory(), &job).unwrap();
        assert_eq!(confirmed.len(), expected_count, "{pair}");
    }
}

#[test]
fn labels_and_their_undo_are_restored_also_after_a_move() {
    for is_moved in [false, true] {
        let home = install_fixture(is_moved);
        let mut annotator = Pty::spawn(&home.command("annotate batch.jsonl --annotator ann"));
        annotator
            .wait_for("1/2 done")
            .send(UNDO)
            .wait_for("0/2 done");
    }
}

#[test]
fn work_follows_a_renamed_file_whose_name_is_reused() {
    let home = install_fixture(false);
    home.write_file("renamed.xlf", read_file(&home, "manual.xlf"));
    let other_file = read_file(&home, "manual.xlf")
        .replace("Red button", "Soup")
        .replace("Stop", "Salt");
    home.write_file(
        "manual.xlf",
        other_file.replace("Taste", "Suppe").replace("Halt", "Salz"),
    );
    assert_eq!(export_targets(&home, "renamed.xlf")[2], "NotHalt");
}
