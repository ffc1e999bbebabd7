//! Correcting labels by keyboard.

use postedit_annotation::{AnnotationStatus, LabelOrigin};
use postedit_editor::Keymap;
use postedit_editor::annotate::{AnnotatorConfig, AnnotatorEffect, AnnotatorEvent, Command};
use postedit_pipeline::{ModelStatus, WorkerResponse};
use postedit_qe::Severity;
use postedit_session::annotation_session::{AnnotationSession, BlindingConfig, InitialLabels};

use crate::tests::harness::annotator::{
    AnnotatorHarness, CATS, CATS_LINKS, CATS_TAGS, PLAN, create_config, create_items,
};
use crate::tests::harness::cells::ScreenAssertions;

#[test]
fn false_positive_is_cleared_with_two_keys() {
    let mut harness = AnnotatorHarness::with_predictions(&[CATS]);
    harness.assert_tags(CATS_TAGS).assert_links(CATS_LINKS);
    harness
        .press_keys("tab o")
        .assert_tags("and:INS dogs:INS ^4:INS ja:DEL");
    harness
        .press_keys("tab o")
        .assert_tags("ja:DEL")
        .press_keys("tab o")
        .assert_tags("");
    harness.assert_links("I=Ich like=mag white=schwarze cats=Katzen .=.");
}

#[test]
fn rep_tag_propagates_to_linked_words() {
    AnnotatorHarness::with_predictions(&[PLAN])
        .press_keys("right right shift+right r")
        .assert_tags("the:REP plan:REP den:REP Plan:REP");
}

#[test]
fn gap_before_or_after_word_can_be_tagged_and_becomes_cursor_stop() {
    let mut harness = AnnotatorHarness::with_predictions(&[PLAN]);
    harness
        .press_keys("i")
        .assert_cursor_on("^0")
        .press_keys("end a")
        .assert_tags("^0:INS ^6:INS");
    harness
        .press_keys("home")
        .assert_cursor_on("^0")
        .press_keys("o right right")
        .assert_cursor_on("haben")
        .assert_tags("^6:INS");
}

#[test]
fn omitted_word_prompts_for_gap_and_preselects_most_likely() {
    let mut harness =
        AnnotatorHarness::with_predictions(&["We have really approved it => Wir haben genehmigt"]);
    harness
        .press_keys("right up right i")
        .assert_shows("Where is it missing?")
        .assert_cursor_on("^2");
    harness
        .press_keys("space")
        .assert_cursor_on("really")
        .assert_tags("really:INS ^2:INS");
    harness
        .press_keys("end i left enter")
        .assert_tags("really:INS it:INS ^2:INS")
        .assert_hides("contradiction");
    assert_eq!(
        harness.labels(1).unwrap().status,
        AnnotationStatus::Open,
        "Enter must only link the word to its gap"
    );
}

#[test]
fn many_to_many_links_are_toggled_by_the_same_keys() {
    let mut harness = AnnotatorHarness::without_labels(&[PLAN]);
    harness
        .press_keys("up space space right shift+right space")
        .assert_cursor_on("haben");
    harness
        .press_keys("v right space")
        .assert_links("We=Wir have=haben have=den approved=haben approved=den");
    harness
        .press_keys("space right")
        .assert_shows("Space unlink")
        .press_keys("space");
    harness.assert_links("We=Wir have=haben approved=haben approved=den");
    harness
        .press_keys("right x")
        .assert_links("We=Wir have=haben");
}

#[test]
fn linking_selections_is_rejected_above_400_links() {
    let mut harness =
        AnnotatorHarness::without_labels(&[&format!("{0}=> {0}", "Wort ".repeat(21))]);
    harness
        .press_keys("v end space v end space")
        .assert_shows("over 400 links")
        .assert_links("");
}

#[test]
fn adding_or_removing_link_updates_tags() {
    let mut harness = AnnotatorHarness::with_predictions(&[CATS]);
    harness
        .press_keys("end left space")
        .assert_cursor_on("dogs")
        .press_keys("space");
    harness.assert_tags("white:REP and:INS dogs:REP schwarze:REP ^4:INS ja:REP");
    harness
        .press_keys("home right right x")
        .assert_tags("white:INS and:INS dogs:REP schwarze:DEL ^4:INS ja:REP");
}

#[test]
fn contradiction_is_shown_immediately_and_done_requires_confirmation() {
    let mut harness = AnnotatorHarness::with_predictions(&[PLAN, CATS]);
    harness
        .press_keys("d")
        .assert_shows(r#""Wir" is DEL, but linked to "We""#);
    harness
        .press_keys("enter")
        .assert_segment(1)
        .assert_shows("1 contradiction. Enter again");
    harness
        .press_keys("right enter")
        .assert_segment(1)
        .press_keys("enter")
        .assert_segment(2);
}

#[test]
fn export_lists_contradictions_and_navigates_to_them() {
    let mut harness = AnnotatorHarness::with_predictions(&[PLAN, CATS]);
    harness
        .press_keys("right d pagedown ctrl+s")
        .assert_shows("Before you export: 1 contradiction");
    harness
        .press_keys("enter")
        .assert_segment(1)
        .assert_cursor_on("haben");
    assert_eq!(harness.effects, []);
    harness
        .press_keys("ctrl+s ctrl+s x ctrl+s")
        .assert_hides("contradiction");
    assert_eq!(
        harness.effects,
        [AnnotatorEffect::Export, AnnotatorEffect::Export]
    );
}

#[test]
fn model_labels_stay_unreviewed_until_segment_is_done() {
    let mut harness = AnnotatorHarness::with_predictions(&[CATS, PLAN, CATS]);
    harness
        .advance_clock(4)
        .press_keys("r")
        .assert_shows("set by ann after 4s")
        .press_keys("right")
        .assert_shows("not reviewed");
    let count_reviewed = |harness: &AnnotatorHarness, number| {
        let provenances = harness.labels(number).unwrap().provenances();
        provenances
            .filter(|provenance| provenance.is_reviewed())
            .count()
    };
    assert_eq!(count_reviewed(&harness, 1), 1);
    harness
        .advance_clock(3)
        .press_keys("enter")
        .assert_segment(2)
        .advance_clock(600)
        .press_keys("k")
        .assert_segment(3);

    let done = harness.labels(1).unwrap();
    assert!(done.is_reviewed());
    let get_provenance = |word: usize| {
        let provenance = done.target[word].provenance.clone();
        (provenance.origin, provenance.sign_off.unwrap().seconds)
    };
    assert_eq!(
        [get_provenance(0), get_provenance(1)],
        [(LabelOrigin::Manual, 4.0), (LabelOrigin::Model, 7.0)]
    );
    let skipped = harness.labels(2).unwrap();
    assert_eq!(
        (skipped.status, skipped.seconds),
        (AnnotationStatus::Skipped, 60.0),
        "idle time is capped at 60 s"
    );
    assert_eq!(
        [count_reviewed(&harness, 2), count_reviewed(&harness, 3)],
        [0, 0]
    );
    assert_eq!(harness.labels(3).unwrap().annotator, None);
}

#[test]
fn label_change_reopens_done_segment_but_comment_does_not() {
    let mut harness = AnnotatorHarness::with_predictions(&[PLAN]);
    harness
        .press_keys("enter")
        .assert_shows("No segment is left open");
    harness
        .press_keys("c \"odd_word_order\" enter")
        .assert_shows("Comment  odd word order")
        .assert_shows("1/1 done");
    harness
        .assert_tags("")
        .press_keys("r")
        .assert_shows("0/1 done");
}

#[test]
fn pasted_text_never_runs_as_commands() {
    let mut harness = AnnotatorHarness::with_predictions(&[PLAN]);
    harness
        .send_event(AnnotatorEvent::Paste("rdx".into()))
        .assert_tags("");
    harness
        .press_keys("c")
        .send_event(AnnotatorEvent::Paste("a\x1b[2J\nb".into()))
        .press_keys("enter");
    assert_eq!(harness.labels(1).unwrap().comment, "a [2J b");
}

#[test]
fn severity_applies_to_whole_edit_and_is_cleared_with_it() {
    let mut harness = AnnotatorHarness::with_predictions(&[CATS]);
    let get_severities = |harness: &AnnotatorHarness| {
        let labels = harness.labels(1).unwrap();
        [labels.source[2].severity, labels.target[2].severity]
    };
    assert_eq!(
        get_severities(harness.press_keys("right right s s").assert_shows("major")),
        [Some(Severity::Major); 2]
    );
    assert_eq!(get_severities(harness.press_keys("o r")), [None; 2]);
}

#[test]
fn undo_crosses_segments_and_keeps_elapsed_time() {
    let mut harness = AnnotatorHarness::with_predictions(&[CATS, PLAN]);
    let predicted = harness.labels(1).unwrap().target.clone();
    harness
        .press_keys("tab o")
        .advance_clock(5)
        .press_keys("enter r u")
        .assert_segment(2)
        .assert_tags("");
    harness
        .press_keys("u")
        .assert_segment(1)
        .assert_shows("0/2 done")
        .press_keys("u")
        .assert_tags(CATS_TAGS);
    let labels = harness.labels(1).unwrap();
    assert_eq!((&labels.target, labels.seconds), (&predicted, 5.0));
    harness
        .press_keys("u")
        .assert_shows("Nothing to undo")
        .press_keys("y y y")
        .assert_segment(2)
        .assert_tags("We:REP Wir:REP");
    harness.press_keys("u d y").assert_shows("Nothing to redo");
}

#[test]
fn the_matrix_toggles_the_cell_at_the_cursor() {
    let mut harness = AnnotatorHarness::without_labels(&[PLAN]);
    harness.press_keys("m space down right right space right down space");
    harness
        .assert_links("We=Wir have=haben approved=^2")
        .assert_tags("approved:INS ^2:INS");
    harness
        .press_keys("space up left space")
        .assert_links("We=Wir");
}

#[test]
fn down_key_moves_to_next_word_in_alignment_graph() {
    AnnotatorHarness::with_predictions(&[CATS])
        .press_keys("l down down")
        .assert_cursor_on("schwarze")
        .press_keys("left down")
        .assert_cursor_on("cats");
}

#[test]
fn blind_segment_hides_prelabels_and_starts_unlabeled() {
    let mut batch = create_items(&[CATS, CATS]);
    batch[0].annotation = AnnotatorHarness::with_predictions(&[CATS])
        .labels(1)
        .cloned();
    batch[0]
        .other_fields
        .insert("post_edit".into(), "Ich mag weiße Katzen".into());
    AnnotatorHarness::new(create_config(AnnotationSession::new(batch.clone())), "")
        .assert_shows("weiße")
        .assert_tags(CATS_TAGS);

    let mut labeling = AnnotationSession::new(batch);
    labeling.apply_initial_labels(
        None,
        Some(BlindingConfig {
            fraction: 1.0,
            seed: 1,
        }),
    );
    let mut harness = AnnotatorHarness::new(create_config(labeling), "");
    harness
        .assert_tags("")
        .assert_links("")
        .assert_shows("blind")
        .assert_hides("weiße");
    assert!(harness.requests.is_empty() && harness.labels(1).is_none());
}

#[test]
fn changing_start_mode_replaces_prelabels_but_keeps_manual_labels() {
    let mut first = AnnotatorHarness::with_predictions(&[CATS, CATS]);
    let mut labeling =
        AnnotationSession::new(first.press_keys("tab o").state().session.items().to_vec());
    labeling.apply_initial_labels(Some(InitialLabels::Blank), None);
    let second = AnnotatorHarness::new(create_config(labeling), "");
    assert_eq!(
        [second.labels(1), second.labels(2)],
        [first.labels(1), None]
    );
}

#[test]
fn late_model_response_does_not_overwrite_manual_labels() {
    let mut harness = AnnotatorHarness::new(
        create_config(AnnotationSession::new(create_items(&[CATS, CATS]))),
        "",
    );
    let requests = harness.requests.clone();
    harness
        .press_keys("d")
        .assert_shows("on their way")
        .assert_tags("")
        .press_keys("alt+z d");
    harness.requests = requests;
    let late_request = harness.requests.remove(0);
    let analysis = crate::tests::harness::mock_model::analyze_request(&late_request).into();
    harness
        .send_event(AnnotatorEvent::Model(WorkerResponse::FinalScores(
            late_request.key,
            analysis,
        )))
        .respond_to_requests();
    harness
        .assert_tags("Ich:DEL")
        .press_keys("pagedown")
        .assert_tags(CATS_TAGS);
}

#[test]
fn unavailable_model_starts_segments_blank_and_shows_reason() {
    let mut harness = AnnotatorHarness::new(
        create_config(AnnotationSession::new(create_items(&[CATS]))),
        "",
    );
    harness.send_event(AnnotatorEvent::Model(WorkerResponse::EstimatorStatus(
        ModelStatus::Unavailable("no network".into()),
    )));
    harness
        .assert_shows("No labels from the model  no network")
        .press_keys("d")
        .assert_tags("Ich:DEL");
}

#[test]
fn empty_target_links_all_omissions_to_its_only_gap() {
    let mut harness = AnnotatorHarness::with_predictions(&["Good morning => "]);
    harness
        .assert_shows("the target has no words")
        .press_keys("up shift+right i space");
    harness
        .assert_tags("Good:INS morning:INS ^0:INS")
        .assert_links("Good=^0 morning=^0");
}

#[test]
fn user_letter_bindings_apply_and_update_hints() {
    let keymap = Keymap::default().with_overrides("rep = [\"e\"]").unwrap();
    let mut harness = AnnotatorHarness::new(
        AnnotatorConfig {
            keymap,
            ..create_config(AnnotationSession::new(create_items(&[PLAN])))
        },
        "",
    );
    harness
        .respond_to_requests()
        .assert_shows("E REP")
        .press_keys("r")
        .assert_tags("")
        .press_keys("e")
        .assert_tags("We:REP Wir:REP");
}

#[test]
fn the_manual_lists_the_default_keys() {
    crate::tests::harness::cells::assert_manual_lists_keys::<Command>("###");
}
