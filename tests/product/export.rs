//! What `export` selects: confirmed segments for TMX, and stored work for the same job.

use crate::home::TempHome;
use crate::pty::Pty;

const CONFIRM: &str = "\x0e";
const SAVE: &str = "\x13";
const QUIT: &str = "\x11";

#[test]
fn tmx_holds_drafts_only_on_request() {
    let home = TempHome::new();
    home.write_file("a.xlf", include_str!("../files/groceries.xlf"));
    let output = home.command("export a.xlf --format tmx").output().unwrap();
    let [tmx, message] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(tmx.contains("Pfeffer") && !tmx.contains("Käse"), "{tmx}");
    assert!(message.contains("left out 1 of 2"), "{message}");
    let tmx = home.run_expecting_success("export a.xlf --format tmx --include-drafts");
    assert_eq!(tmx.matches("<tu ").count(), 2);
    assert_eq!(tmx.matches(">draft</prop>").count(), 1);
}

#[test]
fn a_confirmation_in_a_table_reaches_the_tmx_while_the_file_has_that_text() {
    let home = TempHome::new();
    home.write_file("a.csv", "en,sv\nMilk,mjölk\nEggs,Ägg\n");
    let mut pty = Pty::spawn(&home.command("a.csv --no-model"));
    pty.wait_for("F1 help")
        .send("Färsk ")
        .send(CONFIRM)
        .send(SAVE);
    pty.wait_for("Saved 1 segment").send(QUIT);
    assert!(pty.wait_for_exit().success());
    let tmx = home.run_expecting_success("export a.csv --format tmx");
    assert!(tmx.contains("Färsk mjölk") && !tmx.contains("Ägg"), "{tmx}");

    home.write_file("a.csv", "en,sv\nMilk,Grädde\nEggs,Ägg\n");
    assert!(
        !home
            .run_expecting_success("export a.csv --format tmx")
            .contains("<tu ")
    );
}
