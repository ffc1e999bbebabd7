//! Accepting and dismissing edits, their projection through changes, and the threshold.

use postedit_editor::{EditorConfig, Event};
use postedit_pipeline::{ModelStatus, WorkerResponse};
use postedit_qe::Scores;

use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{
    THREE_EDIT_SEGMENT, TestEditor, create_config, create_document, create_xliff,
};
use crate::tests::harness::mock_model;

const LOW_PROBABILITY_SEGMENT: &str =
    "We have approved the plan on Tuesday. => Wir haben den Plan am Montag genehmigt.";

#[test]
fn accept_handles_rep_ins_and_del() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor.assert_edits(&["REP schwarze", "INS ^j", "DEL ja"]);
    editor
        .press_keys("tab enter")
        .assert_text("Ich mag [schwarze] Katzen ja.");
    editor
        .press_keys(r#""weiße" tab enter"#)
        .assert_text("Ich mag weiße Katzen |ja.");
    editor
        .press_keys(r#""und_Hunde""#)
        .assert_text("Ich mag weiße Katzen und Hunde| ja.");
    editor
        .press_keys("tab enter")
        .assert_text("Ich mag weiße Katzen und Hunde|.");
    editor.assert_edits(&[]).rescore().assert_edits(&[]);
    assert_eq!(editor.app().current_segment().effort.accepted_count, 3);
}

#[test]
fn model_without_alignment_shows_caveat_and_only_bad_edits() {
    let mut editor =
        TestEditor::new_unscored(create_config(create_document(&[THREE_EDIT_SEGMENT])));
    editor.send_event(Event::Model(WorkerResponse::EstimatorStatus(
        ModelStatus::Ready,
    )));
    editor.rescore_with(|request| {
        let mut analysis = mock_model::analyze_request(request);
        let remove_links =
            |scores: Scores| Scores::without_links(scores.error_probabilities.focused, scores.hter);
        analysis.scores = analysis.scores.map(remove_links);
        analysis
    });
    editor
        .assert_shows("model has no links")
        .assert_shows("B1  BAD")
        .assert_shows("B2  BAD")
        .assert_shows("B3  BAD");
    editor
        .assert_hides("REP")
        .assert_hides("INS")
        .assert_hides("DEL");
    editor
        .press_keys(r#"tab "weiße" tab enter "und_Hunde""#)
        .assert_text("Ich mag weiße Katzen und Hunde| ja.");
    editor
        .press_keys("tab enter")
        .assert_text("Ich mag weiße Katzen und Hunde [ja].");
}

#[test]
fn chinese_insertion_adds_no_spaces() {
    TestEditor::from_lines(&["I like white cats and dogs. => 我喜欢猫吗。"])
        .press_keys(r#"tab enter "和狗" enter"#)
        .assert_text("我喜欢猫和狗|。");
}

#[test]
fn accept_without_focused_edit_moves_to_next_edit() {
    TestEditor::from_lines(&[THREE_EDIT_SEGMENT])
        .press_keys("enter")
        .assert_text("Ich mag |schwarze Katzen ja.")
        .press_keys("shift+tab")
        .assert_text("Ich mag schwarze Katzen |ja.");
}

#[test]
fn delete_removes_words_of_accepted_rep() {
    TestEditor::from_lines(&[THREE_EDIT_SEGMENT])
        .press_keys("tab enter delete")
        .assert_text("Ich mag |Katzen ja.");
}

#[test]
fn dismissal_persists_across_changes_and_rescoring_until_undo() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor
        .press_keys("tab ctrl+d")
        .assert_edits(&["INS ^j", "DEL ja"]);
    editor
        .press_keys(r#"home "Oh,_""#)
        .rescore()
        .assert_edits(&["INS ^j", "DEL ja"]);
    editor
        .press_keys("ctrl+z ctrl+z")
        .assert_edits(&["REP schwarze", "INS ^j", "DEL ja"]);
}

#[test]
fn typed_words_are_highlighted_only_on_request() {
    let mut editor = TestEditor::from_lines(&["We go. => Wir gehen."]);
    editor
        .press_keys(r#"end left "_halt""#)
        .rescore()
        .assert_edits(&[]);
    editor.press_keys("alt+r").assert_edits(&["DEL halt"]);
}

#[test]
fn edits_track_changes_and_rescoring_is_debounced() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor
        .press_keys(r#""Also:_""#)
        .assert_edits(&["REP schwarze", "INS ^j", "DEL ja"]);
    assert!(editor.advance_clock(399).score_requests.is_empty());
    assert_eq!(
        editor.advance_clock(1).score_requests[0].target,
        "Also: Ich mag schwarze Katzen ja."
    );
}

#[test]
fn stale_response_is_not_applied_to_changed_text() {
    let mut editor = TestEditor::new_unscored(create_config(create_document(&[
        THREE_EDIT_SEGMENT,
        LOW_PROBABILITY_SEGMENT,
    ])));
    let [first, other] = editor.score_requests.clone().try_into().unwrap();
    editor
        .press_keys("alt+d delete alt+d delete")
        .advance_clock(1_000);
    let second = editor.score_requests[0].clone();
    editor
        .send_analysis(&other, mock_model::analyze_request(&other))
        .assert_edits(&[]);
    editor
        .send_analysis(&second, mock_model::analyze_request(&second))
        .send_analysis(&first, mock_model::analyze_request(&first));
    editor
        .assert_text("|schwarze Katzen ja.")
        .assert_edits(&["REP schwarze", "INS ^j", "DEL ja"]);

    editor
        .press_keys("ctrl+z")
        .assert_edits(&["REP schwarze", "INS ^j", "DEL ja"]);
    assert!(
        editor.score_requests.is_empty(),
        "the stale response must be reused for the text that undo restored"
    );
}

#[test]
fn score_requests_start_at_focus_and_are_bounded() {
    let lines: Vec<String> = (1..=500)
        .map(|number| format!("{number} => {number}"))
        .collect();
    let lines: Vec<&str> = lines.iter().map(String::as_str).collect();
    let mut editor = TestEditor::new_unscored(create_config(create_document(&lines)));
    let requests = &editor.press_keys(r#"ctrl+g "200" enter"#).score_requests;
    let summary: Vec<_> = requests[..3]
        .iter()
        .map(|request| (&*request.source, request.is_urgent))
        .collect();
    assert_eq!(summary, [("200", true), ("201", false), ("202", false)]);
    assert!(requests.len() < 100 && requests.iter().any(|request| request.source == "199"));
}

#[test]
fn accepted_deletion_preserves_inline_tags() {
    let unit = r#"<trans-unit id="1"><source>We <x id="1"/>go.</source><target>Wir gehen halt <x id="1"/>wohl.</target></trans-unit>"#;
    let mut editor = TestEditor::new_scored(create_config(create_xliff(unit)));
    editor
        .assert_edits(&["DEL halt+wohl"])
        .press_keys("tab enter");
    assert_eq!(editor.app().find_missing_inline_unit(), None);
    editor.assert_hides("halt").assert_hides("wohl");
}

#[test]
fn threshold_step_adds_or_removes_one_edit_without_inference() {
    let mut editor = TestEditor::from_lines(&[LOW_PROBABILITY_SEGMENT, THREE_EDIT_SEGMENT]);
    editor.assert_edits(&[]).assert_shows("next Montag 0.30");
    editor
        .press_keys("f6")
        .assert_edits(&["REP Montag"])
        .press_keys("f6")
        .assert_edits(&["REP Plan", "REP Montag"]);
    editor
        .press_keys("f5")
        .assert_edits(&["REP Montag"])
        .assert_shows("here");
    editor
        .press_keys("pagedown")
        .assert_shows("Threshold · 0.50 · focused");
    editor.press_keys("pageup f8").assert_edits(&[]);
    assert!(editor.score_requests.is_empty());
}

#[test]
fn typed_threshold_is_validated_and_applies_to_file() {
    let mut editor = TestEditor::from_lines(&[LOW_PROBABILITY_SEGMENT, THREE_EDIT_SEGMENT]);
    editor
        .press_keys(r#"f7 "7" enter"#)
        .assert_shows("between 0 and 1, such as");
    editor
        .press_keys(r#"backspace "0,9" enter alt+a pagedown"#)
        .assert_edits(&["REP schwarze"])
        .assert_shows("0.90 file");
    editor
        .press_keys("f8")
        .assert_edits(&["REP schwarze", "INS ^j", "DEL ja"]);
}

#[test]
fn switch_sensitivity_toggles_focused_and_thorough() {
    TestEditor::from_lines(&[LOW_PROBABILITY_SEGMENT])
        .press_keys("f9")
        .assert_edits(&["REP Montag"])
        .assert_shows("thorough")
        .press_keys("f9")
        .assert_edits(&[]);
}

#[test]
fn disabling_highlights_hides_edits_and_stops_scoring() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor
        .press_keys(r#"f4 "x""#)
        .advance_clock(1_000)
        .assert_edits(&[])
        .assert_shows("Marks are off")
        .assert_hides("Threshold");
    assert!(editor.score_requests.is_empty());
}

#[test]
fn segment_without_edits_shows_reason() {
    TestEditor::from_lines(&[LOW_PROBABILITY_SEGMENT]).assert_shows("Nothing to mark");
    TestEditor::from_lines(&["Hello => "]).assert_shows("Not assessed: the target has no words");
    let mut editor =
        TestEditor::new_unscored(create_config(create_document(&[THREE_EDIT_SEGMENT])));
    editor.send_event(Event::Model(WorkerResponse::EstimatorStatus(
        ModelStatus::Loading("downloading: 40%".into()),
    )));
    editor.assert_shows("No marks yet: downloading: 40%");
    editor.send_event(Event::Model(WorkerResponse::EstimatorStatus(
        ModelStatus::Unavailable("no network".into()),
    )));
    editor
        .assert_shows("no model: no network")
        .press_keys(r#""So_""#)
        .assert_text("So |Ich mag schwarze Katzen ja.");
}

#[test]
fn uncalibrated_language_pair_shows_caveat() {
    TestEditor::from_lines(&[THREE_EDIT_SEGMENT]).assert_hides("never measured");
    let pair = "fr-ja".parse().ok();
    TestEditor::new_scored(EditorConfig {
        pair,
        ..create_config(create_document(&[THREE_EDIT_SEGMENT]))
    })
    .assert_shows("model never measured on fr-ja");
}
