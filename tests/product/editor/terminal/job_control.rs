//! Stopping and continuing the editor.

use std::process::Command;

use super::{QUIT_KEY, create_home_with_job, open_editor};
use crate::home::TempHome;
use crate::pty::Pty;

/// Starts the editor as a job of an interactive shell, and types into it.
fn open_in_shell(home: &TempHome) -> Pty {
    let editor = home.command("");
    let mut shell = Command::new("bash");
    shell.args(["--norc", "-b", "-i"]).current_dir(home.path());
    for (name, value) in editor.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    let mut pty = Pty::spawn(shell.env("EDITOR_BINARY", editor.get_program()));
    pty.send("\"$EDITOR_BINARY\" job.jsonl --no-model\r");
    pty.wait_for("F1 help").send("Ein ").wait_for("Ein Haus");
    pty
}

fn wait_for_stop_count(pty: &mut Pty, count: usize) {
    pty.wait_until("the shell's report", |screen| {
        screen.contents().matches("Stopped").count() >= count
    });
}

#[test]
fn sigtstp_restores_terminal_and_sigcont_resumes_editing() {
    let home = create_home_with_job();
    let mut pty = open_editor(&home);
    for (text, expected) in [("a", "aHaus"), ("b", "abHaus")] {
        pty.send_signal(libc::SIGTSTP);
        pty.wait_until_stopped();
        pty.wait_until("the main screen", |screen| {
            !screen.alternate_screen() && !screen.hide_cursor()
        });
        pty.assert_restored();
        pty.send_signal(libc::SIGCONT);
        pty.wait_for("F1 help").send(text).wait_for(expected);
        assert!(pty.screen().alternate_screen() && pty.screen().bracketed_paste());
    }
    assert!(
        pty.send(QUIT_KEY)
            .wait_for("Save and quit")
            .send("\r")
            .wait_for_exit()
            .success()
    );
    pty.assert_restored();
    let output = String::from_utf8_lossy(&pty.raw_output);
    assert_eq!(
        output.matches("\x1b[>5u").count(),
        output.matches("\x1b[<u").count()
    );
}

#[test]
fn fg_resumes_editing_even_after_bg() {
    let home = create_home_with_job();
    let mut pty = open_in_shell(&home);
    pty.signal_foreground_job(libc::SIGTSTP);
    wait_for_stop_count(&mut pty, 1);
    wait_for_stop_count(pty.send("bg\r"), 2);
    assert!(!pty.screen().alternate_screen());
    pty.send("fg\r").wait_for("Ein Haus");
    pty.send("altes\x1b[F!").wait_for("Ein altesHaus!");
}

#[test]
fn fg_resumes_editing_after_sigstop() {
    let home = create_home_with_job();
    let mut pty = open_in_shell(&home);
    pty.signal_foreground_job(libc::SIGSTOP);
    wait_for_stop_count(&mut pty, 1);
    pty.send("clear; fg\r").wait_until("a new frame", |screen| {
        let contents = screen.contents();
        contents.contains("Ein Haus") && !contents.contains("Stopped")
    });
    pty.send("altes\x1b[F!").wait_for("Ein altesHaus!");
}

#[test]
fn kill_ends_a_stopped_editor_and_keeps_work() {
    let home = create_home_with_job();
    let mut pty = open_in_shell(&home);
    pty.signal_foreground_job(libc::SIGTSTP);
    wait_for_stop_count(&mut pty, 1);
    pty.send("kill %1\r").wait_for("Terminated");
    Pty::spawn(&home.command("job.jsonl --no-model")).wait_for("Ein Haus");
}
