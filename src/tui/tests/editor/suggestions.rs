//! Listing, applying and overriding suggestions, and recurring corrections.

use std::sync::Arc;

use crossterm::event::{MouseButton, MouseEventKind};
use postedit_editor::{EditorConfig, Event};
use postedit_pipeline::suggestions::CorrectionIndex;
use postedit_pipeline::{ModelStatus, WorkerResponse};
use postedit_qe::Candidate;
use postedit_resources::glossary::{Glossary, Term};
use postedit_session::edit_session::SegmentState;

use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{
    THREE_EDIT_SEGMENT, TestEditor, create_config, create_document, create_xliff,
};

const GLOSSARY_SEGMENT: &str = "We like the shore. => Wir mag den Bank.";

fn create_editor_with_glossary(line: &str) -> TestEditor {
    let mut glossary = Glossary::default();
    for (source, target) in [("We", "Wir alle"), ("shore", "Ufer")] {
        let (source, targets) = (source.into(), vec![target.into()]);
        glossary.add(Term {
            source,
            targets,
            ..Term::default()
        });
    }
    TestEditor::new_scored(EditorConfig {
        glossary: Arc::new(glossary),
        ..create_config(create_document(&[line]))
    })
}

#[test]
fn accept_applies_top_suggestion_shown_in_list_and_inline() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor
        .press_keys("tab")
        .assert_shows("finding wordings")
        .serve_suggestions();
    editor.assert_shows("Enter weiße (model)   Alt+2 helle (model)   Alt+3 (deletion)");
    editor.assert_shows("Ich mag schwarze→[weiße] Katzen");
    editor
        .press_keys("enter")
        .assert_text("Ich mag weiße| Katzen ja.");
    editor
        .press_keys("tab")
        .assert_shows("Katzen [^]→[und Hunde] ja.");
    editor
        .press_keys("enter tab enter")
        .assert_text("Ich mag weiße Katzen und Hunde|.");
    editor.rescore().assert_edits(&[]);
    assert_eq!(editor.app().current_segment().effort.accepted_count, 3);
    editor
        .press_keys("ctrl+z ctrl+z")
        .assert_targets(&["Ich mag weiße Katzen ja."]);
}

#[test]
fn digit_or_click_applies_other_suggestion_and_typing_overrides() {
    let open_at_first_edit = || {
        let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
        editor.serve_suggestions().press_keys("tab");
        editor
    };
    open_at_first_edit()
        .press_keys("alt+2")
        .assert_text("Ich mag helle| Katzen ja.");
    open_at_first_edit()
        .press_keys("alt+3")
        .assert_text("Ich mag |Katzen ja.");
    open_at_first_edit()
        .press_keys("alt+4")
        .assert_shows("no such wording");
    open_at_first_edit()
        .press_keys(r#""graue""#)
        .assert_text("Ich mag graue| Katzen ja.");
    open_at_first_edit()
        .press_keys("delete")
        .assert_text("Ich mag |Katzen ja.");
    open_at_first_edit()
        .press_keys(r#"right "x""#)
        .assert_text("Ich mag sx|chwarze Katzen ja.");
    open_at_first_edit()
        .send_mouse(MouseEventKind::Down(MouseButton::Left), "Edits", "helle")
        .assert_text("Ich mag helle| Katzen ja.");
}

#[test]
fn suggestions_are_prefetched_except_for_deletions() {
    let mut editor = TestEditor::new_unscored(create_config(create_document(&[
        THREE_EDIT_SEGMENT,
        GLOSSARY_SEGMENT,
    ])));
    assert!(editor.suggestion_requests.is_empty());
    let summarize_requests = |editor: &TestEditor| {
        let requests = editor.suggestion_requests.iter();
        requests
            .map(|request| {
                (
                    request.infill_request.target_range.clone(),
                    request.is_urgent,
                )
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(
        summarize_requests(editor.rescore()),
        [(2..3, true), (4..4, true), (3..4, false)]
    );
    assert_eq!(
        summarize_requests(editor.press_keys("tab tab")),
        [(4..4, true), (2..3, false), (3..4, false)]
    );
    assert!(editor.press_keys("f4").suggestion_requests.is_empty());
}

#[test]
fn suggestions_persist_across_rescoring_and_are_pinned_while_focused() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor.serve_suggestions().press_keys("tab enter").rescore();
    editor.press_keys("tab").assert_shows("Enter und Hunde");
    editor.serve_suggestions_with(|_| {
        vec![Candidate {
            text: "samt Hunden".into(),
            p: 0.9,
        }]
    });
    editor.assert_shows("Enter und Hunde");
    editor
        .press_keys("tab shift+tab")
        .assert_shows("Enter samt Hunden");
}

#[test]
fn only_certain_suggestions_are_listed_while_response_is_pending() {
    let mut editor = TestEditor::from_lines(&["3.5 km => 3.5 km"]);
    editor
        .press_keys("alt+w")
        .assert_hides("3,5")
        .serve_suggestions()
        .assert_shows("Enter 3,5 (source)");
    create_editor_with_glossary(GLOSSARY_SEGMENT)
        .press_keys("tab")
        .assert_shows("Enter Ufer (glossary)   finding wordings");
}

#[test]
fn unavailable_model_shows_reason_and_glossary_suggestions() {
    let mut editor = create_editor_with_glossary(GLOSSARY_SEGMENT);
    let failure = ModelStatus::Unavailable("no weights".into());
    editor.send_event(Event::Model(WorkerResponse::SuggesterStatus(failure)));
    editor
        .press_keys("tab")
        .assert_shows("Enter Ufer (glossary)")
        .assert_shows("No wording model: no weights");
    assert!(editor.suggestion_requests.is_empty());
    editor.press_keys("enter").assert_text("Wir mag den Ufer|.");
}

#[test]
fn digit_keys_apply_terms_until_edit_is_selected() {
    let mut editor = create_editor_with_glossary(GLOSSARY_SEGMENT);
    editor
        .serve_suggestions()
        .press_keys("end left left left left left alt+1")
        .assert_text("Wir mag den Wir alle| Bank.");
    editor
        .press_keys("ctrl+z home tab alt+2")
        .assert_text("Wir mag den Küste|.");
}

#[test]
fn alternatives_are_available_for_words_without_edit() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor
        .press_keys("alt+f right right shift+right alt+w")
        .assert_text("Ich [mag] schwarze Katzen ja.");
    editor
        .press_keys("enter")
        .assert_shows("There is no wording to take.");
    editor
        .serve_suggestions()
        .assert_shows("Instead of mag")
        .assert_shows("mag→[liebe]");
    editor
        .press_keys("enter")
        .assert_text("Ich liebe| schwarze Katzen ja.");
    editor
        .press_keys("home alt+w")
        .serve_suggestions()
        .assert_shows("No wording to offer");
    editor.press_keys("esc").assert_hides("Instead of");
}

#[test]
fn confident_edits_wait_for_suggestions_and_apply_as_one_undo_step() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT, GLOSSARY_SEGMENT]);
    let original = ["Ich mag schwarze Katzen ja.", "Wir mag den Bank."];
    editor
        .press_keys("alt+y")
        .assert_shows("Waiting for the wordings")
        .assert_targets(&original);
    editor
        .serve_suggestions()
        .assert_shows("Accept 2 of 2 confident edits")
        .assert_shows("apply  schwarze→[weiße]")
        .assert_targets(&original);
    editor.press_keys("esc").assert_targets(&original);
    editor
        .press_keys("alt+y enter")
        .assert_shows("Accepted 2 confident edits");
    editor
        .assert_text("Ich mag weiße| Katzen und Hunde ja.")
        .assert_edits(&["DEL ja"]);
    editor.press_keys("ctrl+z").assert_targets(&original);
    editor
        .press_keys("pagedown alt+y")
        .assert_shows("No edit here is confident.");

    TestEditor::from_lines(&[THREE_EDIT_SEGMENT])
        .press_keys("alt+y right")
        .serve_suggestions()
        .assert_targets(&original[..1]);
}

#[test]
fn chinese_punctuation_suggestion_removes_spaces() {
    let mut editor = TestEditor::new_scored(EditorConfig {
        pair: "en-zh".parse().ok(),
        ..create_config(create_document(&["I, cats => 我, 猫"]))
    });
    editor
        .press_keys("right alt+w")
        .assert_shows("(punctuation)");
    editor.press_keys("enter").assert_text("我，|猫");
}

#[test]
fn correction_is_suggested_for_recurrences_until_undo() {
    let mut editor = TestEditor::from_lines(&[
        "I like cats. => Ich mag Katzen.",
        "We have cats. => Wir haben Katzen.",
    ]);
    editor
        .press_keys(r#"end left ctrl+w "Kater" pagedown"#)
        .assert_edits(&["REP Katzen"]);
    editor
        .press_keys("tab")
        .assert_shows("Enter Kater (correction)");
    editor.press_keys("enter").assert_text("Wir haben Kater|.");
    editor
        .press_keys("ctrl+z ctrl+z pagedown")
        .assert_edits(&[]);
}

#[test]
fn project_corrections_are_suggested() {
    let earlier = SegmentState {
        source: "white mice".into(),
        original: "schwarze Mäuse".into(),
        text: "schneeweiße Mäuse".into(),
        ..SegmentState::default()
    };
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor.send_event(Event::Corrections(CorrectionIndex::from_project([
        earlier.as_edited_segment()
    ])));
    editor
        .serve_suggestions()
        .press_keys("tab")
        .assert_shows("Enter schneeweiße (correction)   Alt+2 weiße (model)");
}

#[test]
fn locked_segment_has_no_suggestions() {
    let unit = r#"<trans-unit id="1" translate="no"><source>white cats</source><target>schwarze Katzen</target></trans-unit>"#;
    let mut editor = TestEditor::new_scored(create_config(create_xliff(unit)));
    assert!(editor.suggestion_requests.is_empty());
    for keys in ["enter", "alt+y", "alt+w"] {
        editor
            .press_keys(keys)
            .assert_shows("This segment is locked.");
    }
}

#[test]
fn five_suggestions_fit_minimum_screen_size() {
    let texts = ["weiße", "helle", "blasse", "bleiche", "schneeweiße"];
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor.serve_suggestions_with(|_| {
        texts
            .map(|text| Candidate {
                text: text.into(),
                p: 0.1,
            })
            .into()
    });
    editor
        .resize(80, 24)
        .press_keys("tab")
        .assert_shows("R1  REP schwarze")
        .assert_shows("Alt+5 schneeweiße (model)");
}
