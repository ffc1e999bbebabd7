//! The prompts for quitting, Save As and model downloads.

use std::path::PathBuf;

use postedit_editor::{ActiveModel, Effect, Event};
use postedit_formats::{Document, DocumentInput};
use postedit_qe::ModelCard;

use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{
    THREE_EDIT_SEGMENT, TestEditor, create_config, create_document,
};

#[test]
fn unresolved_conflicts_show_in_the_header_and_the_quit_dialog() {
    let mut editor = TestEditor::from_lines(&["One => Eins", "Two => Zwei"]);
    let redelivered = create_document(&["One => Eins", "Two => Beide"]);
    editor
        .press_keys(r#"pagedown "x" pageup"#)
        .send_event(Event::Reloaded(Box::new(redelivered)));
    assert!(editor.rows()[0].ends_with("1 conflict"));
    editor
        .press_keys("ctrl+q")
        .assert_shows("1 unresolved conflict")
        .assert_shows("segment 2.");
    assert_eq!(editor.effects, []);
    editor
        .press_keys("enter")
        .assert_shows("Conflict in segment 2");
    assert!(editor.press_keys("enter").rows()[0].ends_with("saved"));
    assert!(editor.press_keys("ctrl+z").rows()[0].ends_with("1 conflict"));
}

#[test]
fn save_as_starts_from_the_current_path() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("job.tsv");
    std::fs::write(&path, "source\ttarget\nOne\tEins\n").unwrap();
    let input = DocumentInput::File(path);
    let mut editor = TestEditor::new_scored(create_config(Document::open(&input, None).unwrap()));
    editor.press_keys(r#"f12 "-2" enter"#);
    let expected_path: PathBuf = directory.path().join("job-2.tsv");
    assert_eq!(editor.effects, [Effect::SaveAs(expected_path)]);
}

#[test]
fn other_model_is_not_requested_until_its_download_is_approved() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    let download = Some("acme/encoder (700 MB)".to_owned());
    editor
        .screen
        .app
        .add_secondary_model(ModelCard::default(), download);
    editor
        .press_keys("alt+p")
        .assert_shows("needs acme/encoder (700 MB)");
    assert_eq!(
        editor.press_keys("enter").app().model_switch.active_model,
        ActiveModel::Primary
    );
    assert!(editor.score_requests.is_empty());
    editor.press_keys("alt+p down enter");
    assert_eq!(
        editor.app().model_switch.active_model,
        ActiveModel::Secondary
    );
    editor.press_keys("alt+p alt+p").assert_hides("700 MB");
}
