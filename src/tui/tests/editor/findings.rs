//! QA findings in the focused segment: fixing, spelling, the word list and ignoring.

use std::fs;

use postedit_checks::{Dictionaries, ProjectEntry};
use postedit_editor::{EditorConfig, Effect, Event};
use postedit_formats::{Document, TranslationState};
use postedit_text::Language;

use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{
    THREE_EDIT_SEGMENT, TestEditor, create_config, create_document,
};

pub fn load_dictionaries() -> Dictionaries {
    let directory = tempfile::tempdir().unwrap();
    let words = "ein ist rot Haus Seite Ich mag schwarze Katzen ja das".replace(' ', "\n");
    fs::write(directory.path().join("de_DE.aff"), "SET UTF-8\n").unwrap();
    fs::write(directory.path().join("de_DE.dic"), format!("10\n{words}\n")).unwrap();
    Dictionaries::load(directory.path(), [&Language::from_tag("de").unwrap()])
}

fn create_editor(lines: &[&str]) -> TestEditor {
    let mut editor = TestEditor::from_lines(lines);
    editor.send_event(Event::Dictionaries(load_dictionaries()));
    editor
}

fn create_po_editor(source: &str, target: &str) -> TestEditor {
    let po = format!("msgid \"{source}\"\nmsgstr \"{target}\"\n");
    TestEditor::new_scored(create_config(
        Document::from_bytes("de.po", po, None).unwrap(),
    ))
}

#[track_caller]
fn assert_checks(editor: &TestEditor, expected: &[&str]) {
    let findings = editor.app().qa.findings.iter();
    let names: Vec<&str> = findings.map(|finding| finding.kind.name()).collect();
    assert_eq!(names, expected);
}

#[test]
fn findings_are_listed_by_severity_and_a_fix_is_one_undo_step() {
    let mut editor = create_editor(&["A page 12 => Ein  Seite 21"]);
    assert_checks(&editor, &["numbers", "double-space"]);
    editor
        .assert_shows("! major numbers")
        .assert_shows("! minor double-space")
        .press_keys("end alt+.")
        .assert_text("Ein Seite 21|")
        .press_keys("alt+.")
        .assert_shows("no certain fix")
        .press_keys("ctrl+z")
        .assert_text("Ein  Seite 21|");
}

#[test]
fn fix_keeps_confirmation_and_updates_translation_memory() {
    let mut editor = create_po_editor("A house", "Ein  Haus");
    editor.press_keys("alt+.");
    let revision = &editor.app().collect_revisions()[0];
    assert_eq!(revision.target, "Ein Haus");
    assert_eq!(revision.state, Some(TranslationState::Confirmed));
    assert_eq!(
        editor.memory.find_matches("A house", None)[0].entry.target,
        "Ein Haus"
    );
}

#[test]
fn word_is_not_reported_until_typing_leaves_it() {
    let mut editor = create_editor(&["A house => Ein"]);
    assert_checks(editor.press_keys(r#"end "_Hau""#).advance_clock(5_000), &[]);
    assert_checks(editor.press_keys(r#""ss" backspace "x""#), &[]);
    assert_checks(editor.press_keys(r#""_ist""#), &["spelling"]);
    assert_checks(editor.press_keys("home"), &["spelling"]);
}

#[test]
fn spelling_suggestion_replaces_the_word_and_stale_response_is_dropped() {
    let mut editor = create_editor(&["A house => Ein"]);
    editor
        .press_keys(r#"end "_Hauss" alt+. enter"#)
        .assert_shows("Finding suggestions");
    let language = Language::from_tag("de").unwrap();
    assert_eq!(
        editor.effects,
        [Effect::RequestSpellings(language, "Hauss".into())]
    );
    let create_response =
        |word: &str| Event::Spellings(word.into(), vec!["Hass".into(), "Haus".into()]);
    editor
        .send_event(create_response("Other"))
        .assert_hides("Hass")
        .send_event(create_response("Hauss"))
        .press_keys("down enter")
        .assert_text("Ein Haus|")
        .press_keys("ctrl+z alt+.")
        .send_event(Event::Spellings("Hauss".into(), Vec::new()))
        .assert_shows("no suggestion")
        .assert_text("Ein [Hauss]");
}

#[test]
fn added_word_passes_in_every_segment() {
    let mut editor = create_editor(&["A hut => Ein Hüttchen", "The hut => Das Hüttchen"]);
    editor
        .assert_shows("1!")
        .press_keys("alt+h")
        .assert_hides("1!");
    let entry = ProjectEntry::Word("Hüttchen".into());
    assert_eq!(editor.effects, [Effect::AppendProjectEntry(entry)]);
}

#[test]
fn ambiguous_ignore_selects_first_and_ignored_finding_survives_other_changes() {
    let mut editor = create_editor(&["A page 12 => Ein Seitte 21"]);
    editor
        .press_keys("alt+i")
        .assert_shows("again applies to the selected");
    assert_eq!(editor.effects, []);
    editor.press_keys("alt+g").assert_text("Ein [Seitte] 21");
    assert_checks(editor.press_keys("alt+g alt+i"), &["spelling"]);
    assert!(matches!(
        editor.effects[..],
        [Effect::AppendProjectEntry(ProjectEntry::IgnoredFinding(_))]
    ));
    assert_checks(editor.press_keys(r#"home "Das_""#), &["spelling"]);
}

#[test]
fn settings_disable_single_segment_and_cross_segment_checks() {
    let lines = ["A house => Ein  Haus", "A house => Das Haus"];
    assert_checks(&create_editor(&lines), &["double-space", "repetition"]);
    let config = create_config(create_document(&lines));
    let overrides = "disabled_checks = ['double-space', 'repetition']";
    let settings = config.settings.merged(overrides).unwrap();
    assert_checks(
        &TestEditor::new_scored(EditorConfig { settings, ..config }),
        &[],
    );
}

#[test]
fn only_the_users_confirmation_hides_edits_and_findings_remain() {
    let (source, target) = THREE_EDIT_SEGMENT.split_once(" => ").unwrap();
    let edits = ["REP schwarze", "INS ^j", "DEL ja"];
    let mut editor = create_po_editor(source, &target.replace("mag ", "mag  "));
    editor.assert_shows("1/1 confirmed").assert_edits(&edits);
    editor
        .press_keys("ctrl+n")
        .assert_edits(&[])
        .assert_shows("You confirmed this segment");
    assert_checks(&editor, &["double-space"]);
    assert_eq!(editor.app().collect_revisions().len(), 0);
    editor.press_keys("ctrl+z").assert_edits(&edits);
    editor
        .press_keys("ctrl+n alt+r")
        .assert_edits(&edits)
        .assert_shows("1/1 confirmed");
    editor
        .press_keys(r#"ctrl+n home "So_""#)
        .assert_edits(&edits);
}
