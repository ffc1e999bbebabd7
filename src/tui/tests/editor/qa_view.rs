//! The QA view, and the count of open findings after Save.

use postedit_editor::Event;

use super::findings::load_dictionaries;
use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{
    THREE_EDIT_SEGMENT, TestEditor, create_config, create_document,
};

const SEGMENTS: [&str; 5] = [
    "A house => Ein Haus",
    "Page 12 => Seite 21",
    THREE_EDIT_SEGMENT,
    "The house is red => Das Hauss ist  rot",
    "Not yet translated => ",
];

fn create_editor() -> TestEditor {
    let mut editor = TestEditor::from_lines(&SEGMENTS);
    editor.send_event(Event::Dictionaries(load_dictionaries()));
    editor
}

/// Only the first and the last of its 1,202 segments have a finding.
fn create_large_editor() -> TestEditor {
    let mut lines = vec![SEGMENTS[0]; 1_202];
    (lines[0], lines[1_201]) = (SEGMENTS[1], "Page 13 => Seite 31");
    TestEditor::new_unscored(create_config(create_document(&lines)))
}

fn finish_background_work(editor: &mut TestEditor) -> &mut TestEditor {
    while editor.app().deadline().is_some() {
        editor.advance_clock(100);
    }
    editor
}

#[test]
fn snapshots_at_two_sizes() {
    let mut editor = create_editor();
    editor.resize(80, 24).press_keys("alt+u down");
    insta::assert_snapshot!("view_80x24", editor.screen_text());
    insta::assert_snapshot!("view_120x36", editor.resize(120, 36).screen_text());
    editor.press_keys(r#""spelling" enter"#).resize(80, 24);
    insta::assert_snapshot!("selected_finding_80x24", editor.screen_text());
}

#[test]
fn rows_jump_to_findings_and_edits_and_the_view_reopens_there() {
    let mut editor = create_editor();
    editor
        .press_keys("alt+u")
        .assert_shows("4 findings, 2 major edits")
        .press_keys("enter")
        .assert_text("Seite |21")
        .press_keys("alt+u down down enter")
        .assert_text("Ich mag schwarze Katzen |ja.")
        .press_keys("ctrl+n alt+u")
        .assert_shows("4 findings, 0 major edits")
        .press_keys("enter")
        .assert_focused_segment(4);
}

#[test]
fn findings_are_resolved_inside_the_view() {
    let mut editor = create_editor();
    editor
        .press_keys("alt+u alt+i")
        .assert_shows("3 findings")
        .press_keys("alt+i")
        .assert_shows("not a QA finding")
        .press_keys("down down alt+. alt+h")
        .assert_shows("1 finding,");
    assert_eq!(editor.app().session.segments()[3].text, "Das Hauss ist rot");
    assert_eq!(editor.effects.len(), 2);
}

#[test]
fn view_fills_in_batches_and_accepts_keys_meanwhile() {
    let mut editor = create_large_editor();
    editor
        .press_keys("alt+u")
        .assert_shows("1 finding, 0 major edits in ")
        .assert_shows("1202 unscored segments")
        .press_keys("down")
        .assert_shows("of 1202 segments");
    finish_background_work(&mut editor)
        .press_keys("down enter")
        .assert_focused_segment(1_202);
    editor.press_keys("alt+u alt+i esc");
    assert_eq!(
        editor.effects,
        [],
        "the first row was not the one to resume at"
    );
    assert_eq!(editor.app().scan_progress(), None);
}

#[test]
fn save_and_quit_report_open_findings() {
    let mut editor = create_editor();
    editor
        .press_keys(r#"end "_Tipfehler" ctrl+q"#)
        .assert_shows("5 open QA findings")
        .press_keys("ctrl+s")
        .send_event(Event::Saved(None))
        .assert_shows("Saved 1 segment. 5 open QA findings: see Alt+U.");
}

#[test]
fn count_after_save_continues_during_editing_and_includes_the_changes() {
    let mut editor = create_large_editor();
    editor
        .send_event(Event::Saved(None))
        .assert_shows("Saved 0 segments")
        .assert_hides("open QA")
        .press_keys(r#"end backspace backspace "12""#);
    finish_background_work(&mut editor).assert_shows("1 open QA finding:");
}

#[test]
fn count_and_open_view_wait_for_dictionaries() {
    let mut editor = TestEditor::from_lines(&SEGMENTS);
    editor.screen.app.qa.is_loading_dictionaries = true;
    editor
        .send_event(Event::Saved(None))
        .assert_hides("open QA")
        .press_keys("alt+u")
        .assert_shows("dictionaries are loading")
        .assert_shows("3 findings")
        .send_event(Event::Dictionaries(load_dictionaries()))
        .assert_shows("4 findings")
        .assert_shows("4 open QA findings");
}
