//! A directory opened as one project.

use super::*;

const PICKER_KEY: &str = "\x1bj";
const CONFIRM_KEY: &str = "\x0e";

fn create_home_with_project() -> TempHome {
    let home = TempHome::new();
    fs::create_dir_all(home.path().join("job/web")).unwrap();
    home.write_file("job/a-broken.xlf", "<xliff version=\"1.2\"><file");
    home.write_file("job/app.csv", "en,de\nOpen the red door,Tür auf\n");
    home.write_file("job/web/shop.csv", "en,de\nOpen the blue door,Blau\n");
    home
}

fn open_project(home: &TempHome) -> Pty {
    let mut pty = Pty::spawn(&home.command("job --no-model"));
    pty.wait_for("3 files")
        .wait_for("unreadable")
        .wait_for("/2 confirmed");
    pty
}

#[test]
fn switching_keeps_work_and_undo_and_quit_saves_every_file() {
    let home = create_home_with_project();
    let mut pty = open_project(&home);
    pty.send("\rRote ").send(CONFIRM_KEY).send(PICKER_KEY);
    pty.send("shop\r")
        .wait_for("file 3/3")
        .wait_for("Rote Tür auf");
    pty.send("Sehr ")
        .send(PICKER_KEY)
        .send("broken\r")
        .wait_for("Not opened");
    pty.send(PICKER_KEY).send("app\r").wait_for("Resumed");
    pty.send(UNDO_KEY).wait_for("0/1 confirmed");
    assert!(!read_file(&home, "job/web/shop.csv").contains("Sehr"));

    pty.send(QUIT_KEY)
        .wait_for("web/shop.csv: 1 unsaved")
        .wait_for("Save all files");
    assert!(pty.send("\r").wait_for_exit().success());
    assert!(read_file(&home, "job/app.csv").contains(",Rote Tür auf"));
    assert!(read_file(&home, "job/web/shop.csv").contains(",Sehr Blau"));
}

#[test]
fn unsaved_work_of_an_earlier_run_is_listed_and_a_locked_job_is_not_opened() {
    let home = create_home_with_project();
    let mut other = Pty::spawn(&home.command("job/web/shop.csv --no-model"));
    other
        .wait_for("F1 help")
        .send("Sehr ")
        .wait_for("Sehr Blau");
    let mut pty = open_project(&home);
    pty.send("shop\r")
        .wait_for("Not opened")
        .wait_for("file 2/3");
    for pty in [&mut other, &mut pty] {
        pty.send_signal(libc::SIGTERM);
        pty.wait_for_exit();
    }
    open_project(&home).wait_for("1 unsaved");
}

#[test]
fn options_for_one_file_are_rejected() {
    let error = create_home_with_project().run_expecting_failure("job --job x --no-model", 2);
    assert!(error.contains("apply to one file"), "{error}");
}
