//! Flags in formats that store them, and in those that do not.

use postedit_editor::Event;
use postedit_formats::Document;

use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{TestEditor, create_config, create_xliff};

const UNITS: &str = r#"
    <trans-unit id="1"><source>House</source><target>Haus</target></trans-unit>
    <trans-unit id="2" translate="no"><source>Tree</source><target>Baum</target></trans-unit>"#;

fn list_flags(editor: &TestEditor) -> Vec<Option<&str>> {
    let segments = editor.app().session.segments().iter();
    segments.map(|it| it.flag_comment.as_deref()).collect()
}

/// Reads the bytes that Save writes as a new document.
fn save_copy(editor: &mut TestEditor) -> Document {
    let app = editor.app();
    let bytes = app.document.render(&app.collect_revisions()).unwrap();
    editor.send_event(Event::Saved(None));
    Document::from_bytes("job.xlf", bytes, None).unwrap()
}

#[test]
fn flags_are_unsaved_until_written_and_return_with_the_file() {
    let mut editor = TestEditor::new_scored(create_config(create_xliff(UNITS)));
    editor
        .press_keys(r#"alt+q "Which?_" enter pagedown alt+q enter"#)
        .assert_shows("2 unsaved");
    let saved = save_copy(&mut editor);
    editor.assert_hides("unsaved");

    let mut editor = TestEditor::new_scored(create_config(saved));
    assert_eq!(list_flags(&editor), [Some("Which?"), Some("")]);
    editor
        .assert_hides("unsaved")
        .press_keys("alt+q down enter")
        .assert_shows("1 unsaved");
    assert_eq!(save_copy(&mut editor).segments()[0].flag_comment, None);
}

#[test]
fn reload_keeps_an_unsaved_flag_and_takes_the_others_from_the_file() {
    let mut reviewer = TestEditor::new_scored(create_config(create_xliff(UNITS)));
    reviewer.press_keys(r#"alt+q "Theirs" enter pagedown alt+q "New" enter"#);
    let mut editor = TestEditor::new_scored(create_config(create_xliff(UNITS)));
    editor
        .press_keys(r#"alt+q "Mine" enter pagedown end"#)
        .send_event(Event::Reloaded(Box::new(save_copy(&mut reviewer))));
    assert_eq!(list_flags(&editor), [Some("Mine"), Some("New")]);
    editor.assert_shows("1 unsaved");
}

#[test]
fn flag_is_not_a_revision_in_a_format_without_flags() {
    let mut editor = TestEditor::from_lines(&["House => Haus"]);
    editor
        .press_keys(r#"alt+q "Which?" enter"#)
        .assert_hides("unsaved");
    assert_eq!(editor.app().collect_revisions().len(), 0);
}
