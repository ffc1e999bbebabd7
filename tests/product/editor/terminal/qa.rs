//! Spelling, the project file and flags, from the keyboard to the disk.

use super::*;

const FIX_KEY: &str = "\x1b.";
const ADD_WORD_KEY: &str = "\x1bh";
const IGNORE_KEY: &str = "\x1bi";
const FLAG_KEY: &str = "\x1bq";

#[test]
fn resolved_findings_and_flags_persist() {
    let home = TempHome::new();
    write_config(&home, "de_DE.aff", "SET UTF-8\nTRY saeiu\n");
    write_config(&home, "de_DE.dic", "2\nHaus\nmit\n");
    home.write_file(
        "de.po",
        "msgid \"House with 12 huts\"\nmsgstr \"Hauss mit 21 Hüttchen\"\n",
    );
    let arguments = "de.po --pair en-de --no-model";
    let mut pty = Pty::spawn(&home.command(arguments));
    pty.wait_for("3!")
        .send(SAVE_KEY)
        .wait_for("3 open QA findings");
    pty.send(FIX_KEY).wait_until("a suggestion", |screen| {
        screen.contents().contains("Spelling: Hauss") && screen.contents().contains("Haus ")
    });
    pty.send("\r")
        .send(ADD_WORD_KEY)
        .send(IGNORE_KEY)
        .send(FLAG_KEY)
        .send("Which huts?\r");
    pty.send(SAVE_KEY).wait_for("No open QA findings");
    assert!(pty.send(QUIT_KEY).wait_for_exit().success());

    let saved = read_file(&home, "de.po");
    assert!(
        saved.contains("\"Haus mit 21") && saved.contains("Which huts?"),
        "{saved}"
    );
    assert!(!saved.contains("fuzzy"), "{saved}");
    assert!(read_file(&home, "postedit.toml").contains("Hüttchen"));
    let mut pty = Pty::spawn(&home.command(arguments));
    pty.wait_for("Which huts?")
        .send(SAVE_KEY)
        .wait_for("Saved 0 segments. No open QA findings");
}
