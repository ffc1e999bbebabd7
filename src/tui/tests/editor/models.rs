//! Partial responses (tags before alignment), and the demo's switch between two models.

use std::sync::Arc;

use postedit_editor::Event;
use postedit_pipeline::{ModelStatus, WorkerResponse};
use postedit_qe::{ModelCard, Scores};

use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{
    THREE_EDIT_SEGMENT, TestEditor, create_config, create_document,
};
use crate::tests::harness::mock_model;

const EXPECTED_EDITS: [&str; 3] = ["REP schwarze", "INS ^j", "DEL ja"];

#[test]
fn partial_response_shows_bad_edits_until_alignment_arrives() {
    let mut editor =
        TestEditor::new_unscored(create_config(create_document(&[THREE_EDIT_SEGMENT])));
    editor.send_event(Event::Model(WorkerResponse::EstimatorStatus(
        ModelStatus::Ready,
    )));
    let request = editor.score_requests[0].clone();
    let mut tags = mock_model::analyze_request(&request);
    let mut probabilities = tags.scores.unwrap().error_probabilities.focused;
    probabilities.gaps.fill(0.0);
    tags.scores = Ok(Scores::without_links(probabilities, 0.5));
    editor.send_event(Event::Model(WorkerResponse::PartialScores(
        request.key,
        Arc::new(tags),
    )));
    editor.assert_edits(&["BAD schwarze", "BAD ja"]);
    editor.assert_shows("finding links");
    assert_eq!(editor.score_requests, [request]);
    editor.rescore().assert_edits(&EXPECTED_EDITS);
    editor.assert_hides("finding links");
}

#[test]
fn primary_and_secondary_models_keep_separate_scores() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor.press_keys("alt+p").assert_edits(&EXPECTED_EDITS);
    editor.screen.app.add_secondary_model(
        ModelCard {
            name: "rival".into(),
            fingerprint: "other".into(),
            ..ModelCard::default()
        },
        None,
    );
    editor.press_keys("alt+p").assert_edits(&[]);
    editor.assert_shows("model rival");

    // The secondary model responds after the user has switched back.
    let request = editor.score_requests[0].clone();
    let mut analysis = mock_model::analyze_request(&request);
    let probabilities = &mut analysis
        .scores
        .as_mut()
        .unwrap()
        .error_probabilities
        .focused;
    probabilities.gaps.fill(0.0);
    probabilities.source.fill(0.0);
    editor.press_keys("alt+p").assert_edits(&EXPECTED_EDITS);
    editor.send_event(Event::SecondaryModel(WorkerResponse::FinalScores(
        request.key,
        Arc::new(analysis),
    )));
    editor.assert_edits(&EXPECTED_EDITS);
    editor
        .press_keys("alt+p")
        .assert_edits(&["REP schwarze", "DEL ja"]);
    assert!(editor.score_requests.is_empty());
}
