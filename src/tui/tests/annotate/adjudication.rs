//! Adjudication: resolving disagreements between annotators.

use postedit_annotation::{
    AnnotationStatus, AnnotatorName, LabelOrigin, Submission, merge_submissions,
};
use postedit_editor::annotate::AnnotatorConfig;
use postedit_session::annotation_session::AnnotationSession;

use crate::tests::harness::annotator::{
    AnnotatorHarness, CATS, CATS_TAGS, PLAN, create_config, create_items,
};
use crate::tests::harness::cells::ScreenAssertions;

const BATCH: [&str; 3] = [CATS, PLAN, PLAN];

/// The two annotators have two disputes in segment 1, and one about a link in segment 3.
pub fn start_adjudication() -> AnnotatorHarness {
    let scripts = [
        ("ann", "enter enter enter"),
        ("ben", "tab o tab tab o enter enter right x enter"),
    ];
    let harnesses = scripts.map(|(name, keys)| {
        let mut harness = AnnotatorHarness::with_predictions(&BATCH);
        harness.screen.state.annotator = AnnotatorName(name.into());
        harness.press_keys(keys);
        (name, harness)
    });
    let collect_versions = |number| {
        let create_version = |(name, harness): &(&str, AnnotatorHarness)| Submission {
            annotator_name: (*name).into(),
            annotation: harness.labels(number).unwrap().clone(),
        };
        harnesses.iter().map(create_version).collect()
    };
    let versions: Vec<Vec<Submission>> = (1..=BATCH.len()).map(collect_versions).collect();
    let mut merged = create_items(&BATCH);
    for (item, segment_versions) in merged.iter_mut().zip(&versions) {
        item.annotation = merge_submissions(segment_versions);
    }
    let config = AnnotatorConfig {
        annotator: AnnotatorName("lead".into()),
        submissions: versions.clone(),
        ..create_config(AnnotationSession::for_adjudication(merged, &versions))
    };
    AnnotatorHarness::new(config, "")
}

#[test]
fn tab_steps_through_the_disputes_only() {
    let mut harness = start_adjudication();
    harness
        .assert_shows("1 of 2 in dispute")
        .assert_cursor_on("schwarze")
        .press_keys("tab")
        .assert_cursor_on("ja");
    harness
        .press_keys("tab")
        .assert_segment(3)
        .assert_shows("have → haben")
        .assert_shows("no link");
    harness
        .press_keys("tab")
        .assert_segment(3)
        .press_keys("shift+tab")
        .assert_segment(1)
        .assert_cursor_on("ja");
}

#[test]
fn resolving_disputes_attributes_only_disputed_labels_to_adjudicator() {
    let mut harness = start_adjudication();
    assert!(!harness.labels(1).unwrap().is_reviewed());
    harness
        .press_keys("2")
        .assert_tags("and:INS dogs:INS ^4:INS ja:DEL")
        .press_keys("enter")
        .assert_segment(3);
    harness
        .press_keys("2")
        .assert_shows("2/2 settled")
        .assert_links("We=Wir approved=genehmigt the=den plan=Plan .=.");

    let merged = harness.labels(1).unwrap();
    let get_provenance = |word: usize| {
        let provenance = merged.target[word].provenance.clone();
        (provenance.origin, provenance.sign_off.unwrap().annotator.0)
    };
    assert_eq!(get_provenance(0), (LabelOrigin::Model, "ann".into()));
    assert_eq!(get_provenance(2), (LabelOrigin::Manual, "lead".into()));
    assert_eq!(merged.status, AnnotationStatus::Done);
}

#[test]
fn dispute_can_be_resolved_with_manual_labels() {
    let mut harness = start_adjudication();
    harness
        .press_keys("1 r esc enter")
        .assert_segment(3)
        .press_keys("pageup");
    harness.assert_tags("white:REP and:INS dogs:INS schwarze:REP ^4:INS ja:REP");
}

#[test]
fn undo_returns_to_the_dispute() {
    let mut harness = start_adjudication();
    harness
        .press_keys("1 2")
        .assert_segment(3)
        .press_keys("u")
        .assert_segment(1)
        .assert_cursor_on("ja")
        .assert_tags(CATS_TAGS);
    harness
        .assert_shows("Dispute · 2 of 2 ─")
        .press_keys("3")
        .assert_shows("There are 2 versions");
}
