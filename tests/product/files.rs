//! `export`, `apply`, and what `check` does before it needs a model.

use std::fs;
use std::process::{Command, Stdio};

use postedit_formats::{Document, DocumentInput};
use postedit_session::edit_session::{CursorPosition, EditCommand, EditSession, UndoGrouping};
use postedit_session::store::{Job, Store};
use postedit_text::Change;
use serde_json::{Value, json};

use crate::home::TempHome;

const XLIFF: &str = include_str!("../files/groceries.xlf");

fn parse_records(lines: &str) -> Vec<Value> {
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn read_file(home: &TempHome, name: &str) -> String {
    fs::read_to_string(home.path().join(name)).unwrap()
}

#[test]
fn export_and_apply_round_trip() {
    let home = TempHome::new();
    home.write_file("a.xlf", XLIFF);
    let exported = home.run_expecting_success("export a.xlf --format jsonl");
    let bread = json!({"id": "bread", "source": "Bread", "target": "", "state": "untranslated", "locked": false});
    assert_eq!(parse_records(&exported)[1], bread);

    home.write_file("edits.jsonl", exported.replace("Käse", "Quark"));
    home.run_expecting_success("apply a.xlf --edits edits.jsonl -o b.xlf");
    assert_eq!(read_file(&home, "b.xlf"), XLIFF.replace("Käse", "Quark"));
    assert_eq!(read_file(&home, "a.xlf"), XLIFF);
}

#[test]
fn apply_replaces_a_file_only_under_force() {
    let home = TempHome::new();
    home.write_file("en", "one\ntwo\n");
    home.write_file("de", "eins\nzwo\n");
    home.write_file("edits.jsonl", r#"{"id": 2, "target": "zwei"}"#);
    home.write_file("out", "precious");
    let command_line = "apply --source en --target de --edits edits.jsonl -o out";
    assert!(
        home.run_expecting_failure(command_line, 1)
            .contains("out already exists; replace it with --force")
    );
    assert_eq!(read_file(&home, "out"), "precious");
    home.run_expecting_success(&format!("{command_line} --force"));
    assert_eq!(read_file(&home, "out"), "eins\nzwei\n");
}

#[test]
fn invalid_edit_prevents_output() {
    let home = TempHome::new();
    home.write_file("a.xlf", XLIFF);
    for (edit, expected_message) in [
        (
            r#"{"id": "milk", "target": "Milch"}"#,
            "edits.jsonl: line 2: a.xlf has no segment \"milk\"",
        ),
        (
            r#"{"id": "bread", "target": "Laib"}"#,
            "an earlier line gives \"bread\" another target",
        ),
        (
            r#"{"id": "cheese", "target": "\u001b"}"#,
            "segment 3 (id \"cheese\") cannot be saved",
        ),
    ] {
        home.write_file(
            "edits.jsonl",
            format!("{}\n{edit}", json!({"id": "bread", "target": "Brot"})),
        );
        let message = home.run_expecting_failure("apply a.xlf --edits edits.jsonl -o b.xlf", 1);
        assert!(message.contains(expected_message), "{message}");
        assert!(!home.path().join("b.xlf").exists());
    }
}

#[test]
fn full_disk_leaves_original_file_intact() {
    let home = TempHome::new();
    home.write_file("a.xlf", XLIFF);
    home.write_file("edits.jsonl", r#"{"id": "bread", "target": "Brot"}"#);
    let script =
        r#"trap '' XFSZ; ulimit -f 0; exec "$0" apply a.xlf --edits edits.jsonl -o a.xlf --force"#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_postedit")]);
    let output = shell.current_dir(home.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.starts_with(b"postedit: cannot write a.xlf"));
    assert_eq!(read_file(&home, "a.xlf"), XLIFF);
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 2);
}

#[test]
fn unsaved_work_is_exported_only_on_request() {
    let home = TempHome::new();
    let path = home.write_file("a.xlf", XLIFF);
    let document = Document::open(&DocumentInput::File(path.clone()), None).unwrap();
    let mut session = EditSession::new(document.segments(), document.supports_states());
    let (store, _) = Store::open(
        &home.data_directory(),
        &Job::new(&path).unwrap(),
        &mut session,
        |_| {},
    )
    .unwrap();
    let commands = [(1, EditCommand::Type(Change::between("", "Brot")))];
    session.apply_commands(
        commands,
        CursorPosition::at_segment_start(1),
        UndoGrouping::NewStep,
    );
    store.record_changes(&mut session);
    store.flush().unwrap();
    assert_eq!(
        parse_records(&home.run_expecting_success("export a.xlf"))[1]["target"],
        ""
    );
    assert_eq!(
        parse_records(&home.run_expecting_success("export a.xlf --unsaved"))[1]["target"],
        "Brot"
    );
}

#[test]
fn usage_error_exits_2_and_invalid_file_exits_1() {
    let home = TempHome::new();
    home.write_file("a.tsv", "cat\tKatze\n");
    home.write_file("a.po", "\u{1b}[2J");
    assert!(
        home.run_expecting_failure("export a.tsv --format tmx", 2)
            .contains("--pair")
    );
    assert!(home.run_expecting_failure("check", 2).contains("--source"));
    assert!(
        !home
            .run_expecting_failure("check a.po", 1)
            .contains('\u{1b}')
    );
}

#[test]
fn export_exits_successfully_on_broken_pipe() {
    let home = TempHome::new();
    home.write_file("a.tsv", format!("en\tde\n{}", "cat\tKatze\n".repeat(5000)));
    let mut command = home.command("export a.tsv");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn an_unknown_language_code_is_a_usage_error_in_every_command() {
    let home = TempHome::new();
    for command in [
        "export a.tsv",
        "check a.tsv",
        "eval --gold a",
        "adapt a.tsv",
    ] {
        let message = home.run_expecting_failure(&format!("{command} --pair en-zz"), 2);
        assert!(message.contains("\"zz\" is not an ISO 639"), "{message}");
    }
}

#[test]
fn a_pair_may_refine_the_declared_languages_but_not_contradict_them() {
    let home = TempHome::new();
    let declare_languages = |attributes: &str| {
        let unit = "<trans-unit id='1'><source>Tea</source><target state='final'>Chá</target></trans-unit>";
        home.write_file(
            "a.xlf",
            format!("<xliff version='1.2'><file {attributes}><body>{unit}</body></file></xliff>"),
        );
    };
    declare_languages("source-language='en' target-language='pt-BR'");
    for pair in ["en-pt_PT", "pt-en", "fr-pt"] {
        let message = home.run_expecting_failure(&format!("export a.xlf --pair {pair}"), 1);
        assert!(
            message.contains("en-pt_BR") && message.contains(pair),
            "{message}"
        );
    }
    let tmx = home.run_expecting_success("export a.xlf --pair en_GB-pt --format tmx");
    assert!(
        tmx.contains("\"en-GB\"") && tmx.contains("\"pt-BR\""),
        "{tmx}"
    );

    declare_languages("source-language='en'");
    home.run_expecting_success("export a.xlf --pair en-pt");
    assert!(
        home.run_expecting_failure("export a.xlf --pair es-pt", 1)
            .contains("source language en")
    );

    // A gettext catalog declares only its target language.
    home.write_file(
        "a.po",
        "msgid \"\"\nmsgstr \"Language: pt\\n\"\n\nmsgid \"Tee\"\nmsgstr \"Chá\"\n",
    );
    home.run_expecting_success("export a.po --pair de-pt");
    assert!(
        home.run_expecting_failure("export a.po --pair de-es", 1)
            .contains("target language pt")
    );
}
