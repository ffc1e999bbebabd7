//! Snapshots of whole screens, and invariants of every screen.

use postedit_editor::BindableAction;
use postedit_editor::annotate::{AnnotatorEvent, Command};
use postedit_session::annotation_session::AnnotationSession;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratatui::buffer::Cell;
use ratatui::style::Color;

use super::adjudication::start_adjudication;
use crate::tests::harness::annotator::{AnnotatorHarness, CATS, PLAN, create_config, create_items};
use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::cells::format_snapshot;

const BATCH: [&str; 4] = [
    PLAN,
    CATS,
    "I like cats and dogs. => 我喜欢猫吗。",
    "Not yet translated => ",
];

fn create_edited_harness(lines: &[&str], settings: &str) -> AnnotatorHarness {
    let mut harness = AnnotatorHarness::new(
        create_config(AnnotationSession::new(create_items(lines))),
        settings,
    );
    harness
        .respond_to_requests()
        .advance_clock(12)
        .press_keys("enter tab s s esc right d");
    harness
}

#[test]
fn with_a_contradiction() {
    insta::assert_snapshot!(format_snapshot(
        &create_edited_harness(&BATCH, "").buffer,
        None
    ));
}

#[test]
fn smallest_while_placing_a_word_in_chinese() {
    let mut harness = create_edited_harness(&BATCH, "theme = 'light'");
    harness
        .resize(80, 24)
        .press_keys("pagedown up end left g left");
    insta::assert_snapshot!(format_snapshot(&harness.buffer, None));
}

#[test]
fn matrix() {
    insta::assert_snapshot!(format_snapshot(
        &create_edited_harness(&BATCH, "")
            .resize(80, 24)
            .press_keys("m")
            .buffer,
        None
    ));
}

#[test]
fn ladder() {
    insta::assert_snapshot!(
        create_edited_harness(&BATCH, "")
            .resize(100, 24)
            .press_keys("l")
            .screen_text()
    );
}

#[test]
fn dispute() {
    insta::assert_snapshot!(start_adjudication().resize(100, 24).screen_text());
}

#[test]
fn every_screen_respects_ascii_and_mono_settings() {
    for &command in Command::ALL {
        let mut harness = create_edited_harness(&BATCH[..2], "theme = 'mono'\nglyphs = 'ascii'");
        harness
            .resize(80, 24)
            .send_event(AnnotatorEvent::Click(command.into()));
        let is_plain =
            |cell: &Cell| cell.symbol().is_ascii() && [cell.fg, cell.bg] == [Color::Reset; 2];
        assert!(
            harness.buffer.content().iter().all(is_plain),
            "{command:?}:\n{}",
            harness.screen_text()
        );
    }
}

#[test]
fn cursor_stays_visible_in_long_segment_in_every_view() {
    let long_segment = format!(
        "{}End => {}Ende",
        "I like cats. ".repeat(40),
        "Ich mag Katzen. ".repeat(40)
    );
    for view in ["esc", "l"] {
        let mut harness = AnnotatorHarness::with_predictions(&[&long_segment]);
        harness.resize(80, 24).press_keys(view).press_keys("end");
        assert!(
            harness.screen_text().matches("Ende").count() >= 2,
            "{}",
            harness.screen_text()
        );
    }
    let mut harness = AnnotatorHarness::with_predictions(&[&long_segment]);
    harness
        .resize(80, 24)
        .press_keys("m end down end")
        .assert_shows(" End ")
        .assert_shows("of 161 columns");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_commands_on_any_screen_can_all_be_undone(
        commands in prop::collection::vec(prop::sample::select(Command::ALL), 0..60),
        (width, height) in (50..130u16, 14..40u16),
        is_adjudicating: bool,
    ) {
        let edge_cases = [CATS, " => Ohne Quelle", BATCH[3], " => ", "a\u{1b}[2J b => אב גד 猫"];
        let mut harness = if is_adjudicating { start_adjudication() } else { AnnotatorHarness::with_predictions(&edge_cases) };
        let collect_labels = |harness: &AnnotatorHarness| harness.state().session.items().iter().map(|item| item.annotation.clone()).collect::<Vec<_>>();
        let before = collect_labels(harness.resize(width, height));
        for &command in &commands {
            harness.send_event(AnnotatorEvent::Click(command.into()));
            if harness.state().dialog.is_some() {
                harness.press_keys("esc");
            }
        }
        while harness.screen.state.session.undo_or_redo(false).is_some() {}
        prop_assert_eq!(collect_labels(&harness), before);
    }
}
