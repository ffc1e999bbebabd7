//! Bulk changes: accepting confident edits, filling repetitions, and replacing.

use postedit_editor::{EditorConfig, Event};
use postedit_formats::Document;
use postedit_pipeline::suggestions::CorrectionIndex;
use postedit_qe::Candidate;
use postedit_session::edit_session::SegmentState;

use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{
    THREE_EDIT_SEGMENT, TestEditor, create_config, create_document,
};

const REPEATED_SEGMENT: &str = "Print => Druck";

/// Two `file` elements with the same unit, in German and in Dutch.
fn create_multilingual_config(source: &str, target: &str) -> EditorConfig {
    let files = ["de", "nl"].map(|language| {
        format!(
            r#"<file original="{language}" datatype="plaintext" source-language="en" target-language="{language}"><body>
            <trans-unit id="1"><source>{source}</source><target>{target}</target></trans-unit></body></file>"#
        )
    });
    let xliff = format!(r#"<xliff version="1.2">{}</xliff>"#, files.concat());
    create_config(Document::from_bytes("job.xlf", xliff, None).unwrap())
}

#[test]
fn confident_deletion_number_or_negation_is_listed_but_skipped() {
    for (text, reason) in [
        ("", "deletes words"),
        ("zwei", "changes a number"),
        ("keine", "changes a negation"),
    ] {
        let mut editor =
            TestEditor::from_lines(&["I like white cats. => Ich mag schwarze Katzen."]);
        editor.serve_suggestions_with(|_| {
            let text = text.to_owned();
            vec![Candidate { text, p: 0.99 }]
        });
        editor
            .press_keys("alt+y")
            .assert_shows("Accept 0 of 1 confident edit")
            .assert_shows(reason)
            .press_keys("enter")
            .assert_shows("Nothing was changed")
            .assert_targets(&["Ich mag schwarze Katzen."]);
    }
}

#[test]
fn confident_edit_preview_ignores_later_corrections() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor
        .serve_suggestions()
        .press_keys("alt+y")
        .assert_shows("[weiße]");
    editor.send_event(Event::Corrections(CorrectionIndex::from_project([
        SegmentState {
            source: "white mice".into(),
            original: "schwarze Mäuse".into(),
            text: "helle Mäuse".into(),
            ..Default::default()
        }
        .as_edited_segment(),
    ])));
    editor
        .press_keys("enter")
        .assert_targets(&["Ich mag weiße Katzen und Hunde ja."]);
}

#[test]
fn corrected_function_word_produces_no_edit_in_other_segments() {
    TestEditor::from_lines(&["It can => Es kann", "He can => Er kann"])
        .press_keys(r#"end ctrl+w "dürfte" pagedown"#)
        .assert_edits(&[]);
}

#[test]
fn repetition_is_filled_only_if_empty_or_same_mt() {
    TestEditor::from_lines(&[
        REPEATED_SEGMENT,
        REPEATED_SEGMENT,
        "Print => Ausgabe",
        "Print => ",
    ])
    .press_keys(r#"end "en" ctrl+n"#)
    .assert_targets(&["Drucken", "Drucken", "Ausgabe", "Drucken"]);
}

#[test]
fn repetition_that_was_changed_without_typing_is_not_filled() {
    // Alt+C changes the text without typing, and Alt+R clears the record of typed spans.
    for (keys, corrected) in [("alt+c", "Print"), (r#""Aus" alt+r"#, "AusDruck")] {
        TestEditor::from_lines(&[REPEATED_SEGMENT, REPEATED_SEGMENT])
            .press_keys(&format!("pagedown {keys} pageup ctrl+n"))
            .assert_targets(&["Druck", corrected]);
    }
}

#[test]
fn segments_of_another_target_language_are_not_filled_or_replaced() {
    for keys in [
        r#"end "er" ctrl+n"#,
        r#"ctrl+r "Print" tab "Printer" enter"#,
    ] {
        TestEditor::new_scored(create_multilingual_config("Printing device", "Print"))
            .press_keys(keys)
            .assert_targets(&["Printer", "Print"]);
    }
}

#[test]
fn replace_matches_inside_words_only_on_request() {
    let original = "Bild und Bildung, siehe https://example.org/Bild";
    let mut editor = TestEditor::new_scored(create_config(create_document(&[&format!(
        "x => {original}"
    )])));
    editor
        .press_keys(r#"ctrl+r "Bild" tab "Foto" alt+w"#)
        .assert_shows("Replace also inside words")
        .press_keys("enter")
        .assert_targets(&["Foto und Fotoung, siehe https://example.org/Bild"]);
    editor
        .press_keys(r#"ctrl+z ctrl+r "Bild" tab "Foto" enter"#)
        .assert_targets(&["Foto und Bildung, siehe https://example.org/Bild"]);
}

#[test]
fn undo_reports_changed_unfocused_segment() {
    TestEditor::from_lines(&["a => eins", "b => zwei"])
        .press_keys(r#"ctrl+r "zwei" tab "drei" enter ctrl+z"#)
        .assert_shows("Undone in segment 2.");
}

#[test]
fn header_and_matches_follow_the_languages_of_the_segment() {
    TestEditor::new_scored(create_multilingual_config("Printing device", "Drucker"))
        .assert_shows("en → de")
        .press_keys("ctrl+n")
        .assert_shows("en → nl")
        .assert_hides("100%");
}
