//! Several files as one project: the picker, switching, and quitting.

use std::mem;
use std::time::Instant;

use postedit_editor::{App, Effect, Event, FileProgress};
use postedit_pipeline::ModelStatus;

use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{
    THREE_EDIT_SEGMENT, TestEditor, create_config, create_document,
};

fn create_progress(confirmed_count: usize, unsaved_count: usize) -> Result<FileProgress, String> {
    Ok(FileProgress {
        segment_count: 40,
        confirmed_count,
        remaining_count: 40 - confirmed_count,
        unsaved_count,
        conflict_count: 0,
    })
}

/// The picker is open. Only `web/shop.xlf` has unsaved changes.
fn create_editor() -> TestEditor {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    let names = ["job.jsonl", "manual.po", "terms.csv", "web/shop.xlf"];
    editor
        .screen
        .app
        .set_file_list(names.map(String::from).into(), 0);
    editor
        .send_event(Event::FileProgress(1, create_progress(40, 0)))
        .send_event(Event::FileProgress(
            2,
            Err("terms.csv has no segments to edit".into()),
        ))
        .send_event(Event::FileProgress(3, create_progress(12, 3)));
    editor
}

fn create_app(lines: &[&str]) -> App {
    App::new(create_config(create_document(lines)), Instant::now())
}

#[test]
fn snapshots_at_two_sizes() {
    let mut editor = create_editor();
    insta::assert_snapshot!("picker_120x36", editor.resize(120, 36).screen_text());
    editor.resize(80, 24).press_keys("down down");
    insta::assert_snapshot!("picker_80x24", editor.screen_text());
    editor.press_keys(r#"esc "x" ctrl+q"#);
    insta::assert_snapshot!("quit_80x24", editor.screen_text());
}

#[test]
fn switching_keeps_scores_clipboard_and_progress() {
    let mut editor = create_editor();
    editor.press_keys(r#"enter ctrl+n ctrl+a ctrl+c alt+j "SHOP" enter"#);
    assert_eq!(editor.effects, [Effect::OpenFile(3)]);
    let next = create_app(&[THREE_EDIT_SEGMENT, "New => "]);
    editor.screen.app.switch_to_file(3, next);
    editor
        .advance_clock(0)
        .assert_shows("file 4/4")
        .assert_edits(&["REP schwarze", "INS ^j", "DEL ja"])
        .press_keys("pagedown ctrl+v")
        .assert_text("Ich mag schwarze Katzen ja.|")
        .send_event(Event::FileProgress(0, create_progress(0, 0)))
        .press_keys("alt+j")
        .assert_shows("4 files: 41/43 confirmed");
    assert_eq!(editor.app().scoring.status, ModelStatus::Ready);
}

#[test]
fn quit_saves_each_file_in_turn_and_stops_at_a_failure() {
    let mut editor = create_editor();
    editor
        .press_keys("esc ctrl+q")
        .assert_shows("web/shop.xlf: 3 unsaved")
        .press_keys("enter")
        .send_event(Event::OpenFailed("it is locked".into()))
        .assert_shows("Not opened: it is locked")
        .send_event(Event::Saved(None));
    assert_eq!(mem::take(&mut editor.effects), [Effect::OpenFile(3)]);

    editor
        .press_keys(r#""x" ctrl+q enter"#)
        .send_event(Event::Saved(None));
    assert_eq!(
        mem::take(&mut editor.effects),
        [Effect::Save, Effect::OpenFile(3)]
    );
    let mut next = create_app(&["House => Haus"]);
    next.handle(Event::Paste("Ein ".into()), Instant::now());
    editor.screen.app.switch_to_file(3, next);
    editor.advance_clock(0).send_event(Event::Saved(None));
    assert_eq!(editor.effects, [Effect::Save, Effect::Quit]);
}
