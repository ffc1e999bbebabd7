//! The real binary in a pseudo-terminal.

#[cfg(feature = "embedded-model")]
mod downloads;
mod job_control;
mod keyboard;
mod project;
mod qa;
mod repainting;

use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use flate2::write::GzEncoder;
use postedit_editor::App;
use postedit_pipeline::worker;
use postedit_text::Tokenization;
use postedit_tui::{self as tui, EditorScreen, EditorServices, EventChannel};

use super::{build_command_with_model, shows_edit};
use crate::harness::editor::create_config;
use crate::home::TempHome;
use crate::pty::Pty;

const SAVE_KEY: &str = "\x13";
const QUIT_KEY: &str = "\x11";
const UNDO_KEY: &str = "\x1a";
const JOB_JSONL: &str = "{\"source\": \"One house\", \"target\": \"Haus\"}\n{\"source\": \"Two\", \"target\": \"Zwei\"}\n";

fn create_home_with_job() -> TempHome {
    let home = TempHome::new();
    home.write_file("job.jsonl", JOB_JSONL);
    home
}

fn open_editor(home: &TempHome) -> Pty {
    let mut pty = Pty::spawn(&home.command("job.jsonl --no-model"));
    pty.wait_for("F1 help");
    pty
}

fn read_file(home: &TempHome, name: &str) -> String {
    fs::read_to_string(home.path().join(name)).unwrap()
}

fn write_config(home: &TempHome, name: &str, contents: &str) {
    let directory = if cfg!(target_os = "macos") {
        "Library/Application Support/postedit"
    } else {
        ".config/postedit"
    };
    fs::create_dir_all(home.path().join(directory)).unwrap();
    home.write_file(&format!("{directory}/{name}"), contents);
}

#[test]
fn save_follows_symlink_preserves_permissions_and_writes_backup() {
    let home = TempHome::new();
    home.write_file("en.txt", "One house\r\nTwo\r\n");
    let real = home.write_file("real.txt", "Haus\r\nZwei\r\n");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, home.path().join("de.txt")).unwrap();

    let mut pty = Pty::spawn(&home.command("--source en.txt --target de.txt --no-model"));
    pty.wait_for("there is no model")
        .send("Ein ")
        .send(SAVE_KEY)
        .wait_for("The original is kept as real.txt.orig");
    assert!(pty.send(QUIT_KEY).wait_for_exit().success());
    pty.assert_restored();
    assert_eq!(read_file(&home, "real.txt"), "Ein Haus\r\nZwei\r\n");
    assert_eq!(read_file(&home, "real.txt.orig"), "Haus\r\nZwei\r\n");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(home.path().join("de.txt").is_symlink());
}

#[test]
fn signal_restores_terminal_and_session_resumes_with_undo_history() {
    for signal in [libc::SIGTERM, libc::SIGHUP, libc::SIGINT] {
        let home = create_home_with_job();
        let mut pty = open_editor(&home);
        pty.send("Ein ").wait_for("Ein Haus").send_signal(signal);
        assert!(pty.wait_for_exit().signal().is_some());
        pty.assert_restored();
        assert_eq!(
            read_file(&home, "job.jsonl"),
            JOB_JSONL,
            "only Save writes the file"
        );

        let mut pty = Pty::spawn(&home.command("job.jsonl --no-model"));
        pty.wait_for("Resumed")
            .send("altes ")
            .wait_for("Ein altes Haus");
        pty.send(UNDO_KEY)
            .send(UNDO_KEY)
            .wait_until("the MT", |screen| !screen.contents().contains("Ein"));
    }
}

#[test]
fn sigabrt_restores_terminal() {
    let home = create_home_with_job();
    let mut pty = open_editor(&home);
    pty.send_signal(libc::SIGABRT);
    assert!(pty.wait_for_exit().signal().is_some());
    pty.assert_restored();
}

#[test]
fn quit_with_unsaved_changes_prompts_and_saves() {
    let home = create_home_with_job();
    let mut pty = open_editor(&home);
    assert!(
        pty.send("\x1b[200~Ein\n\x1b[201~ ")
            .send(QUIT_KEY)
            .wait_for("Save and quit")
            .send("\r")
            .wait_for_exit()
            .success()
    );
    assert_eq!(
        read_file(&home, "job.jsonl"),
        JOB_JSONL.replace("Haus", "Ein Haus")
    );
}

#[test]
fn externally_modified_file_is_merged_not_overwritten() {
    let home = create_home_with_job();
    let mut pty = open_editor(&home);
    pty.send("Ein ").wait_for("Ein Haus");
    home.write_file("job.jsonl", JOB_JSONL.replace("Zwei", "Zwo"));
    pty.send(SAVE_KEY)
        .wait_for("another program changed the file")
        .send(SAVE_KEY)
        .wait_for("Saved 1 segment");
    assert_eq!(
        read_file(&home, "job.jsonl"),
        JOB_JSONL.replace("Zwei", "Zwo").replace("Haus", "Ein Haus")
    );
}

#[test]
fn control_characters_in_segments_are_escaped() {
    let home = TempHome::new();
    let text = r"a\u001b]0;title\u0007\u001b[?1049l\u009b2J\u0090b";
    home.write_file(
        "job.jsonl",
        format!(r#"{{"id": "{text}", "source": "{text}", "target": "{text} 7"}}"#),
    );
    let mut pty = open_editor(&home);
    pty.wait_for("a^[]0;title^G^[[?1049l")
        .send("\x1bOQ")
        .wait_for("Segment id");
    assert!(pty.screen().alternate_screen());
    assert!(!String::from_utf8_lossy(&pty.raw_output).contains(['\x07', '\u{9b}', '\u{90}']));
}

#[test]
fn editor_bidi_mode_disables_terminal_reordering() {
    let home = TempHome::new();
    home.write_file("job.jsonl", r#"{"source": "Hello", "target": "שלום"}"#);
    let disables_terminal_bidi =
        |pty: &Pty| String::from_utf8_lossy(&pty.raw_output).contains("\x1b[8l");
    assert!(disables_terminal_bidi(open_editor(&home).wait_for("םולש")));
    write_config(&home, "settings.toml", "bidi = 'terminal'");
    assert!(!disables_terminal_bidi(open_editor(&home).wait_for("שלום")));
}

#[test]
fn half_width_kana_and_decomposed_hangul_leave_the_cursor_at_the_caret() {
    let home = TempHome::new();
    home.write_file(
        "job.jsonl",
        r#"{"source": "x", "target": "ｶﾞｷﾞ\u1112\u1161\u11ab!"}"#,
    );
    let mut pty = open_editor(&home);
    pty.wait_for("ｶﾞｷﾞ한!")
        .send("\x1b[C\x1b[C\x1b[C")
        .wait_until("the cursor on the !", |screen| {
            let (row, column) = screen.cursor_position();
            !screen.hide_cursor()
                && screen
                    .cell(row, column)
                    .is_some_and(|cell| cell.contents() == "!")
        });
}

#[test]
fn screen_handles_resize_and_no_color() {
    let home = create_home_with_job();
    let mut pty = Pty::spawn(home.command("job.jsonl --no-model").env("NO_COLOR", "1"));
    pty.wait_for("┬─ Target").resize(80, 24);
    pty.wait_for("\n─ Target");
    assert!(!String::from_utf8_lossy(&pty.raw_output).contains("38;5;"));
}

#[test]
fn user_keymap_applies_and_parse_error_reports_file_and_line() {
    let home = create_home_with_job();
    write_config(&home, "keys.toml", "\u{feff}quit = ['ctrl+d']\r\n");
    assert!(open_editor(&home).send("\x04").wait_for_exit().success());
    write_config(&home, "keys.toml", "quit = ['ctrl+d']\nsvae = []");
    let error = home.run_expecting_failure("job.jsonl", 1);
    assert!(
        error.contains("keys.toml") && error.contains("line 2"),
        "{error}"
    );
}

#[test]
fn invalid_input_is_rejected_before_terminal_setup() {
    let home = create_home_with_job();
    home.write_file("empty.jsonl", "");
    assert!(
        home.run_expecting_failure("job.jsonl --no-model", 2)
            .contains("needs a terminal")
    );
    assert!(
        home.run_expecting_failure("edit -", 2)
            .contains("name a file")
    );
    assert!(
        home.run_expecting_failure("empty.jsonl", 1)
            .contains("no segments")
    );
    assert!(
        home.run_expecting_failure("job.jsonl --model nowhere", 1)
            .contains("no model nowhere")
    );
    assert!(
        home.run_expecting_failure("demo --corpus .", 1)
            .contains("en-zh-dev.tar.gz")
    );
}

#[test]
fn demo_reads_paper_sentences_from_corpus_clone() {
    let home = TempHome::new();
    let directory = home.path().join("clone/data/post-editing/dev");
    fs::create_dir_all(&directory).unwrap();
    for pair in ["en-de", "en-zh"] {
        let file = fs::File::create(directory.join(format!("{pair}-dev.tar.gz"))).unwrap();
        let mut archive = tar::Builder::new(GzEncoder::new(file, Default::default()));
        for name in ["dev.src", "dev.mt"] {
            let lines: String = (1..=200)
                .map(|line| format!("{pair}   {name} {line}\n"))
                .collect();
            archive
                .append_path_with_name(home.write_file(name, lines), format!("{pair}-dev/{name}"))
                .unwrap();
        }
    }
    let mut pty = Pty::spawn(&home.command("demo --corpus clone --base-model nowhere"));
    for text in [
        "1 of 4",
        "en-zh dev.src 47",
        "en-zh dev.mt 22",
        "en-de dev.mt 39",
        "en-zh dev.src 106",
    ] {
        pty.wait_for(text);
    }
}

/// Re-executes itself in a pseudo-terminal, as an editor whose worker and main threads panic.
#[test]
fn worker_panic_is_shown_and_editor_panic_restores_terminal() {
    const CHILD_PROCESS_VARIABLE: &str = "POSTEDIT_TEST_IS_INSIDE";
    if env::var_os(CHILD_PROCESS_VARIABLE).is_some() {
        let document = postedit_formats::Document::open(
            &postedit_formats::DocumentInput::File("job.jsonl".into()),
            None,
        );
        let load: worker::ModelLoader = Box::new(|_| panic!("libtorch gave up"));
        let services = EditorServices {
            secondary_model: None,
            channel: EventChannel::default(),
            model: Some(worker::WorkerConfig {
                load_estimator: load,
                load_suggester: Box::new(|_| panic!("unexpected suggestion request")),
                lookup: Default::default(),
                tokenization: Tokenization::Raw,
            }),
            file: tui::FileServices {
                reopen_document: Box::new(|_| panic!("a bug in the editor")),
                ..Default::default()
            },
            project: None,
        };
        let app = App::new(create_config(document.unwrap()), Instant::now());
        tui::run(EditorScreen::new(app, Default::default()), services).unwrap();
        return;
    }
    let home = create_home_with_job();
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(["worker_panic_is_shown", "--nocapture"])
        .env(CHILD_PROCESS_VARIABLE, "1")
        .current_dir(home.path());
    let mut pty = Pty::spawn(&command);
    pty.wait_for("there is no model: libtorch gave up");
    assert!(!String::from_utf8_lossy(&pty.raw_output).contains("panicked"));
    home.write_file("job.jsonl", "");
    assert!(!pty.send(SAVE_KEY).wait_for_exit().success());
    pty.assert_restored();
    assert!(pty.screen().contents().contains("a bug in the editor"));
}

#[test]
#[cfg(feature = "embedded-model")]
fn shipped_model_predicts_edits_and_scores_are_cached() {
    let home = TempHome::new();
    home.write_file("job.jsonl", r#"{"source": "The dog sleeps in the garden.", "target": "Der Kühlschrank schläft im Garten."}"#);
    let mut pty = Pty::spawn(&build_command_with_model(
        &home,
        "job.jsonl --pair en-de --sensitivity thorough",
    ));
    pty.wait_for("REP replace")
        .wait_for("for dog")
        .send(QUIT_KEY)
        .wait_for_exit();

    let mut pty = Pty::spawn(&home.command("job.jsonl --base-model nowhere"));
    pty.wait_for("no model").wait_for("REP replace");
    pty.send("\t\rHund").send(SAVE_KEY).wait_for("Saved");
    assert!(read_file(&home, "job.jsonl").contains("Hund schläft im Garten."));
}

#[test]
#[cfg(feature = "embedded-model")]
fn demo_shows_predicted_edits_and_stores_nothing() {
    let home = TempHome::new();
    let mut pty = Pty::spawn(&build_command_with_model(&home, "demo"));
    pty.wait_for("Figure 1")
        .wait_until("a highlighted edit", shows_edit)
        .send("x");
    assert!(pty.send(QUIT_KEY).wait_for_exit().success());
    pty.assert_restored();
    assert!(!home.data_directory().exists());
}
