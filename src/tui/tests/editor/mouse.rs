//! Click, drag and wheel handling in each panel.

use crossterm::event::MouseButton::Left;
use crossterm::event::MouseEventKind::{Down, Drag, ScrollDown};

use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{THREE_EDIT_SEGMENT, TestEditor};

#[test]
fn click_moves_cursor_and_drag_selects() {
    let mut editor = TestEditor::from_lines(&["source => 我喜欢 große Hunde"]);
    editor
        .send_mouse(Down(Left), "Target", "欢")
        .assert_text("我喜|欢 große Hunde");
    editor
        .send_mouse(Drag(Left), "Target", "Hunde")
        .assert_text("我喜[欢 große ]Hunde");
}

#[test]
fn click_on_source_word_moves_to_aligned_target_word() {
    TestEditor::from_lines(&[THREE_EDIT_SEGMENT])
        .send_mouse(Down(Left), "Source", "cats")
        .assert_text("Ich mag schwarze |Katzen ja.");
}

#[test]
fn edits_and_hints_can_be_clicked() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor
        .send_mouse(Down(Left), "Edits", "D3")
        .send_mouse(Down(Left), "commands", "Enter delete");
    editor.assert_text("Ich mag schwarze Katzen|.");
}

#[test]
fn segment_list_handles_click_and_wheel() {
    let mut editor = TestEditor::from_lines(&["one => eins", "two => zwei", "three => drei"]);
    editor
        .send_mouse(Down(Left), "Segments", "zwei")
        .assert_focused_segment(2)
        .send_mouse(ScrollDown, "Segments", "eins")
        .assert_focused_segment(3);
}

#[test]
fn click_on_plot_sets_threshold() {
    let mut editor = TestEditor::from_lines(&["plan => Plan"]);
    editor
        .assert_edits(&[])
        .send_mouse(Down(Left), "target ─", "───∘");
    editor.assert_edits(&["REP Plan"]);
}

#[test]
fn click_selects_dialog_choice_and_outside_click_closes_dialog() {
    let mut editor = TestEditor::from_lines(&[THREE_EDIT_SEGMENT]);
    editor
        .press_keys("ctrl+p")
        .send_mouse(Down(Left), "Commands", "Marks on or off")
        .assert_shows("Marks are off");
    editor
        .press_keys("ctrl+g")
        .send_mouse(Down(Left), "Edits", "Marks are off")
        .assert_hides("Number or id");
}
