//! Keyboard layouts, and keys while the terminal is too small.

use super::{
    JOB_JSONL, QUIT_KEY, SAVE_KEY, create_home_with_job, open_editor, read_file, write_config,
};
use crate::pty::Pty;

#[test]
fn russian_layout_can_undo_save_and_quit() {
    for [undo, save, quit] in [
        ["\x1b[1103;5u", "\x1b[1099;5u", "\x1b[1081;5u"],
        [
            "\x1b[1103::122;69u",
            "\x1b[1099::115;69u",
            "\x1b[1081::113;69u",
        ],
    ] {
        let home = create_home_with_job();
        let mut pty = open_editor(&home);
        pty.send("Дом\x1b[F!").wait_for("ДомHaus!");
        pty.send(undo).send(save).wait_for("Saved 1 segment");
        assert!(pty.send(quit).wait_for_exit().success());
        assert_eq!(
            read_file(&home, "job.jsonl"),
            JOB_JSONL.replace("Haus", "ДомHaus")
        );
    }
}

#[test]
fn shifted_symbols_run_their_actions_and_altgr_characters_type() {
    let home = create_home_with_job();
    let mut pty = open_editor(&home);
    // Alt+> on a German keyboard, Alt+< on a US one, then Alt+C on a Russian one without the protocol.
    pty.send("\x1b[60:62;4u@€").wait_for("@€Zwei");
    pty.send("\x1b[44;4u\x1bс")
        .send(SAVE_KEY)
        .wait_for("Saved 2 segments");
    let expected = JOB_JSONL
        .replace("Zwei", "@€Zwei")
        .replace("Haus", "One house");
    assert_eq!(read_file(&home, "job.jsonl"), expected);
}

#[test]
fn setting_disables_kitty_protocol() {
    let home = create_home_with_job();
    let count_switches = |mut pty: Pty| {
        assert!(pty.send(QUIT_KEY).wait_for_exit().success());
        let output = String::from_utf8_lossy(&pty.raw_output);
        ["\x1b[>5u", "\x1b[<u"].map(|sequence| output.matches(sequence).count())
    };
    assert_eq!(count_switches(open_editor(&home)), [1, 1]);
    write_config(&home, "settings.toml", "kitty_keyboard = false");
    assert_eq!(count_switches(open_editor(&home)), [0, 0]);
}

#[test]
fn too_small_terminal_ignores_input_but_quits_and_keeps_work() {
    let home = create_home_with_job();
    let mut pty = open_editor(&home);
    pty.send("Ein ").wait_for("Ein Haus").resize(40, 8);
    pty.wait_for("Ctrl+Q quits");
    // Text, a paste, the mouse wheel and Save.
    pty.send("x\x1b[200~y\x1b[201~\x1b[<65;1;1M").send(SAVE_KEY);
    assert!(pty.send(QUIT_KEY).wait_for_exit().success());
    pty.assert_restored();
    assert_eq!(read_file(&home, "job.jsonl"), JOB_JSONL);

    let mut pty = Pty::spawn(&home.command("job.jsonl --no-model"));
    pty.wait_for("Resumed").send(SAVE_KEY).wait_for("Saved");
    assert_eq!(
        read_file(&home, "job.jsonl"),
        JOB_JSONL.replace("Haus", "Ein Haus")
    );
}
