//! Correcting labels by mouse.

use crossterm::event::MouseButton::{Left, Right};
use crossterm::event::MouseEventKind::{Down, Drag, Up};
use postedit_annotation::{AlignmentEdge, TokenPosition};
use postedit_editor::ClickTarget;
use postedit_editor::annotate::AnnotatorEvent;
use postedit_text::{SourceWord, TargetWord};

use crate::tests::harness::annotator::{AnnotatorHarness, CATS, CATS_LINKS, CATS_TAGS, PLAN};
use crate::tests::harness::cells::ScreenAssertions;

/// Presses on the first of `words` in the text panes, drags over the rest, and releases on the
/// last.
#[track_caller]
fn drag_over_words<'a>(
    harness: &'a mut AnnotatorHarness,
    words: &[&str],
) -> &'a mut AnnotatorHarness {
    harness.send_mouse(Down(Left), "Source", words[0]);
    for word in &words[1..] {
        harness.send_mouse(Drag(Left), "Source", word);
    }
    harness.send_mouse(Up(Left), "Source", words[words.len() - 1])
}

#[test]
fn drag_within_pane_selects_and_hints_are_clickable() {
    let mut harness = AnnotatorHarness::with_predictions(&[PLAN]);
    drag_over_words(&mut harness, &["den", "genehmigt", "Plan"]).send_mouse(
        Down(Left),
        "Enter done",
        "R REP",
    );
    harness.assert_tags("the:REP plan:REP den:REP Plan:REP");
}

#[test]
fn drag_across_panes_toggles_links_of_dragged_words_only() {
    let mut harness = AnnotatorHarness::without_labels(&[PLAN]);
    drag_over_words(&mut harness, &["approved", "plan", "Wir", "genehmigt"])
        .assert_links("approved=genehmigt");
    drag_over_words(&mut harness, &["genehmigt", "approved"]).assert_links("");
    drag_over_words(&mut harness, &["have", "approved"]);
    drag_over_words(&mut harness, &["have", "haben"]).assert_links("have=haben approved=haben");
}

#[test]
fn drag_onto_space_links_to_gap() {
    let mut harness = AnnotatorHarness::without_labels(&[PLAN]);
    drag_over_words(&mut harness, &["the", " Plan"])
        .assert_links("the=^3")
        .assert_tags("the:INS ^3:INS");
}

#[test]
fn drag_released_outside_panes_changes_nothing() {
    let mut harness = AnnotatorHarness::with_predictions(&[CATS]);
    harness
        .send_mouse(Down(Left), "Source", "cats")
        .send_mouse(Drag(Left), "Source", "mag");
    harness
        .send_mouse(Up(Left), "batch", "batch")
        .assert_links(CATS_LINKS)
        .assert_tags(CATS_TAGS);
}

#[test]
fn right_click_toggles_tag_implied_by_links() {
    let mut harness = AnnotatorHarness::with_predictions(&[CATS]);
    for word in ["schwarze", "[^]", "ja", "mag", "ja", "dogs"] {
        harness.send_mouse(Down(Right), "Source", word);
    }
    harness
        .assert_shows("Where is it missing?")
        .send_mouse(Down(Left), "Source", "Ich");
    harness.assert_tags("like:REP dogs:INS ^0:INS mag:REP ja:DEL");
}

#[test]
fn a_click_in_the_matrix_toggles_that_link() {
    let mut harness = AnnotatorHarness::with_predictions(&[PLAN]);
    harness
        .press_keys("m")
        .send_mouse(Down(Left), "approved", "●")
        .send_mouse(Down(Left), "approved", "·");
    harness.assert_links("We=Wir have=haben approved=Wir the=den plan=Plan .=.");
}

#[test]
fn stale_click_from_previous_segment_is_ignored() {
    let mut harness = AnnotatorHarness::without_labels(&[PLAN, "Yes => Ja"]);
    let (source, word) = (SourceWord(5), TargetWord(5));
    harness
        .press_keys("pagedown")
        .send_event(AnnotatorEvent::Click(ClickTarget::AlignmentEdge(
            AlignmentEdge::Word(source, word),
        )));
    harness
        .send_event(AnnotatorEvent::Click(ClickTarget::Token(
            TokenPosition::Target(word),
        )))
        .assert_cursor_on("Ja")
        .assert_links("");
}
