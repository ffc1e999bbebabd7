//! Job workflow: confirming, search, filters, translation memory, conflicts, saving and quitting.

use std::sync::Arc;

use postedit_editor::{Action, BindableAction, EditorConfig, Effect, Event, Keymap};
use postedit_formats::Document;
use postedit_resources::glossary::{Glossary, Term};

use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{
    THREE_EDIT_SEGMENT, TestEditor, create_config, create_document, create_xliff,
};

const SEGMENTS: [&str; 3] = [
    "One house. => Ein Haus.",
    "Two houses. => Zwei Häuser.",
    THREE_EDIT_SEGMENT,
];

const REPEATED_UNITS: &str = r#"
    <trans-unit id="ok" maxwidth="8" size-unit="char"><source>Save</source><target>Sichern</target><note>On a button</note></trans-unit>
    <trans-unit id="locked" translate="no"><source>Save</source><target>Alt</target></trans-unit>
    <trans-unit id="done" approved="yes"><source>Save</source><target state="final">Fertig</target></trans-unit>
    <trans-unit id="new"><source>Save</source></trans-unit>"#;

#[test]
fn confirm_advances_focus_and_editing_unconfirms() {
    let mut editor = TestEditor::from_lines(&SEGMENTS);
    editor
        .press_keys("ctrl+n")
        .assert_focused_segment(2)
        .assert_shows("1/3 confirmed");
    editor.press_keys("ctrl+u ctrl+u").assert_focused_segment(2);
    editor
        .press_keys(r#"pageup "x""#)
        .assert_shows("0/3 confirmed")
        .press_keys("ctrl+z")
        .assert_shows("1/3 confirmed");
}

#[test]
fn next_with_issues_finds_edits_and_qa_findings() {
    let mut editor = TestEditor::from_lines(&[
        SEGMENTS[0],
        SEGMENTS[1],
        THREE_EDIT_SEGMENT,
        "Page 12 => Seite 21",
    ]);
    editor
        .press_keys("ctrl+e")
        .assert_focused_segment(3)
        .assert_text("Ich mag |schwarze Katzen ja.");
    editor
        .press_keys("ctrl+e")
        .assert_focused_segment(4)
        .assert_shows("numbers");
    editor
        .press_keys("ctrl+n")
        .assert_shows("Confirmed 4, but it fails a check");
}

#[test]
fn long_scan_runs_in_batches_and_any_key_cancels_it() {
    let mut lines = vec![SEGMENTS[0]; 1_200];
    lines.push("Page 12 => Seite 21");
    let mut editor = TestEditor::new_unscored(create_config(create_document(&lines)));
    editor
        .press_keys("ctrl+e")
        .assert_focused_segment(1)
        .assert_shows("Any key stops");
    assert!(editor.app().deadline().is_some());
    editor
        .press_keys("esc")
        .advance_clock(0)
        .assert_focused_segment(1)
        .assert_hides("Any key stops");
    editor
        .press_keys("ctrl+e")
        .advance_clock(0)
        .assert_focused_segment(1_201);
    editor
        .press_keys("alt+l pagedown enter")
        .assert_shows("Any key stops");
    editor.advance_clock(0).assert_hides("Any key stops");
    assert_eq!(editor.app().segment_list.segments, [1_200]);
}

#[test]
fn save_failure_in_focused_segment_preserves_cursor() {
    let failure = Event::SaveFailed {
        reason: "no such character".into(),
        segment: Some(0),
    };
    let mut editor = TestEditor::from_lines(&SEGMENTS);
    editor
        .press_keys("end")
        .send_event(failure)
        .assert_text("Ein Haus.|");
}

#[test]
fn repetitions_are_filled_but_never_locked_or_confirmed_ones() {
    let mut editor = TestEditor::new_scored(create_config(create_xliff(REPEATED_UNITS)));
    editor
        .press_keys("ctrl+n")
        .assert_targets(&["Sichern", "Alt", "Fertig", "Sichern"])
        .assert_shows("filled 1 repetition");
    editor
        .press_keys("ctrl+z")
        .assert_targets(&["Sichern", "Alt", "Fertig", ""]);
}

#[test]
fn repetition_with_other_context_or_typed_text_is_not_filled() {
    let po = "msgctxt \"verb\"\nmsgid \"Open\"\nmsgstr \"Öffnen\"\n\nmsgctxt \"state\"\nmsgid \"Open\"\nmsgstr \"\"\n";
    let mut editor = TestEditor::new_scored(create_config(
        Document::from_bytes("de.po", po, None).unwrap(),
    ));
    editor
        .assert_shows("Context  verb")
        .press_keys("alt+n ctrl+n")
        .assert_targets(&["Öffnen", ""]);
    TestEditor::from_lines(&["Hi => Hallo", "Hi => "])
        .press_keys(r#"pagedown "Moin" pageup ctrl+n"#)
        .assert_targets(&["Hallo", "Moin"]);
}

#[test]
fn notes_and_limits_are_shown_and_locked_segments_cannot_change() {
    let mut editor = TestEditor::new_scored(create_config(create_xliff(REPEATED_UNITS)));
    editor
        .assert_shows("On a button")
        .assert_shows("7/8 characters")
        .press_keys(r#""Ab""#)
        .assert_shows("but the limit is 8");
    for keys in [
        r#""x""#,
        "delete",
        "alt+c",
        r#"ctrl+r "Alt" tab "Neu" enter"#,
        "ctrl+n",
    ] {
        editor
            .press_keys(r#"ctrl+g "locked" enter"#)
            .press_keys(keys)
            .assert_targets(&["AbSichern", "Alt", "Fertig", ""]);
    }
}

#[test]
fn untranslated_segment_cannot_be_confirmed() {
    let mut editor = TestEditor::new_scored(create_config(create_xliff(REPEATED_UNITS)));
    editor
        .press_keys("alt+>")
        .assert_shows("untranslated")
        .press_keys("ctrl+n")
        .assert_shows("no translation to confirm");
    editor
        .press_keys("alt+c")
        .assert_text("Save|")
        .press_keys(r#"ctrl+a "Sichern" ctrl+n"#)
        .assert_shows("2/4 confirmed");
}

#[test]
fn segment_list_filters_by_state_edit_or_text_and_sorts_by_effort() {
    let get_listed_indices = |editor: &mut TestEditor| editor.app().segment_list.segments.clone();
    let mut editor = TestEditor::from_lines(&SEGMENTS);
    assert_eq!(
        get_listed_indices(editor.press_keys("ctrl+n alt+l down enter")),
        [1, 2]
    );
    assert_eq!(
        get_listed_indices(editor.press_keys("ctrl+n")),
        [1, 2],
        "confirming must not remove the segment from the filtered list"
    );
    assert_eq!(
        get_listed_indices(
            editor
                .press_keys(r#"alt+l "HOUSE" enter"#)
                .assert_shows("No segment passes")
        ),
        [1, 2]
    );
    assert_eq!(
        get_listed_indices(
            editor
                .press_keys(r#"alt+l "house" enter"#)
                .assert_focused_segment(1)
        ),
        [0, 1]
    );
    assert_eq!(
        get_listed_indices(
            editor
                .press_keys("alt+l pagedown up enter")
                .assert_shows("with a DEL")
        ),
        [2]
    );
    assert_eq!(
        get_listed_indices(
            editor
                .press_keys("alt+l enter alt+e")
                .assert_focused_segment(3)
        ),
        [2, 0, 1]
    );
}

#[test]
fn a_flag_keeps_its_note_until_it_is_removed() {
    let mut editor = TestEditor::from_lines(&SEGMENTS);
    editor
        .press_keys(r#"alt+q "Ask_the_client" enter"#)
        .assert_shows("Flag  Ask the client")
        .assert_shows("⚑");
    editor
        .press_keys("alt+q down enter")
        .assert_hides("Ask the client");
}

#[test]
fn find_searches_targets_and_sources_and_wraps_around() {
    let mut editor = TestEditor::from_lines(&[
        "A tree => Ein Baum, ein Ast",
        "Nothing => Nichts",
        "Einstein => Er",
    ]);
    editor
        .press_keys(r#"ctrl+f "ein" enter"#)
        .assert_text("[Ein] Baum, ein Ast");
    editor
        .press_keys("f3")
        .assert_text("Ein Baum, [ein] Ast")
        .press_keys("f3")
        .assert_focused_segment(3)
        .press_keys("f3")
        .assert_focused_segment(1);
}

#[test]
fn replace_is_previewed_skips_inline_units_and_is_one_undo_step() {
    let before = ["name und name", "{name} bleibt", "Der name"];
    let mut editor =
        TestEditor::from_lines(&["a => name und name", "b => {name} bleibt", "c => Der name"]);
    editor
        .press_keys(r#"ctrl+r "name" tab "Titel""#)
        .assert_shows("2 segments")
        .assert_shows("Der nameTitel")
        .assert_targets(&before);
    editor
        .press_keys("enter")
        .assert_targets(&["Titel und Titel", "{name} bleibt", "Der Titel"])
        .assert_shows("3 times");
    editor.press_keys("ctrl+z").assert_targets(&before);
}

#[test]
fn diff_shows_changes_and_restore_original_reverts_them() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor
        .press_keys(r#"tab enter "weiße" ctrl+o"#)
        .assert_shows("Ich mag schwarzeweiße Katzen");
    editor
        .press_keys("alt+z")
        .assert_targets(&["Ich mag schwarze Katzen ja."]);
}

#[test]
fn confirmed_segment_appears_in_matches_and_concordance() {
    let mut editor = TestEditor::from_lines(&[
        "Close the red door now => Rote Tür jetzt zu",
        "Close the blue door now => ",
    ]);
    editor
        .press_keys("ctrl+n")
        .assert_shows("80%")
        .press_keys("alt+1")
        .assert_text("Rote Tür jetzt zu|");
    editor
        .press_keys(r#"ctrl+k "red_door""#)
        .assert_shows("1 hit")
        .press_keys("esc");
    editor
        .press_keys("pageup alt+n pagedown")
        .assert_hides("80%");
}

#[test]
fn a_glossary_term_is_checked_and_inserted_with_its_spaces() {
    let mut glossary = Glossary::default();
    glossary.add(Term {
        source: "shore".into(),
        targets: vec!["Ufer".into()],
        ..Term::default()
    });
    let mut editor = TestEditor::new_scored(EditorConfig {
        glossary: Arc::new(glossary),
        ..create_config(create_document(&["At the shore. => Am."]))
    });
    editor
        .assert_shows("glossary")
        .press_keys("end left alt+1")
        .assert_text("Am Ufer|.")
        .assert_hides("glossary");
}

#[test]
fn conflict_shows_both_texts_and_resolves_to_either() {
    for (keys, expected) in [("enter", "Ein Heim."), ("down enter", "So: Ein Haus.")] {
        let mut editor = TestEditor::from_lines(&SEGMENTS);
        let changed = create_document(&["New. => Neu.", "One house. => Ein Heim."]);
        editor
            .press_keys(r#""So:_""#)
            .send_event(Event::Reloaded(Box::new(changed)))
            .assert_shows("Alt+K resolves 1");
        editor
            .press_keys("alt+k")
            .assert_focused_segment(2)
            .assert_shows("The file  Ein Heim.")
            .assert_shows("Yours     So: Ein Haus.");
        editor
            .press_keys(keys)
            .assert_targets(&["Neu.", expected])
            .assert_hides("Conflict");
    }
}

#[test]
fn quit_with_unsaved_changes_prompts_and_failed_save_cancels_quit() {
    assert_eq!(
        TestEditor::from_lines(&SEGMENTS)
            .press_keys("ctrl+q")
            .effects,
        [Effect::Quit]
    );
    let mut editor = TestEditor::from_lines(&SEGMENTS);
    editor
        .press_keys(r#""x" ctrl+c"#)
        .assert_shows("Not saved to the file: 1 changed segment")
        .press_keys("enter");
    editor.send_event(Event::SaveFailed {
        reason: "the disk is full".into(),
        segment: Some(1),
    });
    assert_eq!(
        editor
            .assert_shows("Not saved: the disk is full")
            .assert_focused_segment(2)
            .effects,
        [Effect::Save]
    );
    editor
        .press_keys("ctrl+s")
        .send_event(Event::Saved(None))
        .assert_shows("Saved 1 segment");
    assert_eq!(
        editor.effects,
        [Effect::Save, Effect::Save],
        "a later save does not quit"
    );
}

#[test]
fn store_error_is_shown_until_recovery() {
    let mut editor = TestEditor::from_lines(&SEGMENTS);
    editor.send_event(Event::StoreError(Some("the disk is full".into())));
    editor
        .press_keys("pagedown")
        .assert_shows("Work is not being stored  the disk is full");
    editor
        .press_keys("ctrl+q")
        .assert_shows("will be lost")
        .press_keys("esc")
        .send_event(Event::StoreError(None))
        .assert_hides("disk is full");
}

#[test]
fn editing_time_caps_idle_intervals() {
    let mut editor = TestEditor::from_lines(&SEGMENTS);
    editor
        .press_keys(r#""a""#)
        .advance_clock(2_000)
        .press_keys(r#""b""#)
        .advance_clock(3_600_000)
        .press_keys("pagedown");
    let effort = editor.app().session.segments()[0].effort;
    assert_eq!((effort.time.as_secs(), effort.keystroke_count), (62, 2));
}

#[test]
fn every_action_is_in_the_palette_and_hints_follow_the_keymap() {
    let keymap = Keymap::default()
        .with_overrides("confirm = [\"f12\"]\ntoggle-marks = []")
        .unwrap();
    let mut editor = TestEditor::new_scored(EditorConfig {
        keymap,
        ..create_config(create_document(&SEGMENTS))
    });
    assert_eq!(
        editor
            .press_keys("ctrl+p")
            .app()
            .dialog
            .as_ref()
            .unwrap()
            .choices
            .len(),
        Action::ALL.len()
    );
    editor
        .press_keys(r#""marks_off" enter"#)
        .assert_shows("Marks are off")
        .assert_shows("F12 confirm");
}

#[test]
fn the_manual_lists_the_default_keys() {
    crate::tests::harness::cells::assert_manual_lists_keys::<Action>("##");
}
