//! Snapshots of whole screens. Under the text is a map of the same cells, with a letter per style.

use postedit_editor::{Action, BindableAction, ClickTarget, EditorConfig, Event};
use postedit_qe::Candidate;
use ratatui::buffer::Cell;
use ratatui::style::Color;

use crate::TerminalInput;
use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{
    THREE_EDIT_SEGMENT, TestEditor, create_config, create_document,
};

const SEGMENTS: [&str; 5] = [
    "The meeting is over. => Die Sitzung ist beendet.",
    THREE_EDIT_SEGMENT,
    "We have approved the plan on Tuesday. => Wir haben am Montag den Plan halt genehmigt.",
    "I like cats and dogs, 3 of each. => 我喜欢猫吗，各 4 只。",
    "Not yet translated => ",
];

fn create_editor(settings: &str) -> TestEditor {
    let config = create_config(create_document(&SEGMENTS));
    let mut editor = TestEditor::new_scored(EditorConfig {
        settings: config.settings.merged(settings).unwrap(),
        ..config
    });
    editor.press_keys("ctrl+n tab").serve_suggestions();
    editor
}

fn render_snapshot(editor: &TestEditor) -> String {
    crate::tests::harness::cells::format_snapshot(&editor.buffer, editor.cursor)
}

#[test]
fn dark() {
    insta::assert_snapshot!(render_snapshot(&create_editor("")));
}

#[test]
fn light_and_smallest_with_chinese() {
    insta::assert_snapshot!(render_snapshot(
        create_editor("theme = 'light'")
            .resize(80, 24)
            .press_keys("pagedown pagedown tab")
            .serve_suggestions_with(|_| vec![Candidate {
                text: "和狗".into(),
                p: 0.6
            }])
    ));
}

#[test]
fn ladder() {
    insta::assert_snapshot!(render_snapshot(
        create_editor("")
            .press_keys("pagedown f6 tab ctrl+l")
            .serve_suggestions()
            .resize(100, 24)
    ));
}

#[test]
fn ascii_without_colour() {
    insta::assert_snapshot!(render_snapshot(
        create_editor("theme = 'mono'\nglyphs = 'ascii'").resize(80, 24)
    ));
}

#[test]
fn help() {
    insta::assert_snapshot!(
        create_editor("")
            .resize(80, 24)
            .press_keys("f1")
            .screen_text()
    );
}

#[test]
fn ascii_and_mono_settings_apply_to_every_screen() {
    for &action in Action::ALL {
        let config = create_config(create_document(&SEGMENTS[..3]));
        let settings = config
            .settings
            .merged("theme = 'mono'\nglyphs = 'ascii'")
            .unwrap();
        let mut editor = TestEditor::new_scored(EditorConfig { settings, ..config });
        editor
            .resize(80, 24)
            .press_keys("pagedown tab")
            .send_event(Event::Click(ClickTarget::Action(action)));
        let is_plain =
            |cell: &Cell| cell.symbol().is_ascii() && [cell.fg, cell.bg] == [Color::Reset; 2];
        assert!(
            editor.buffer.content().iter().all(is_plain),
            "{action:?}:\n{}",
            editor.screen_text()
        );
    }
}

#[test]
fn cursor_and_panels_stay_visible_with_long_segment_at_any_size() {
    let long = format!(
        "{} => {}Ende",
        "I like cats. ".repeat(40),
        "Ich mag ja Katzen. ".repeat(40)
    );
    let mut editor = TestEditor::from_lines(&[&long, THREE_EDIT_SEGMENT]);
    editor.press_keys("end ctrl+left");
    for (width, height) in [(80, 24), (99, 25), (100, 24), (250, 70)] {
        for title in ["Segments", "Source", "Target", "Edits", "Threshold"] {
            editor.resize(width, height).assert_shows(title);
        }
        assert_eq!(editor.buffer[editor.cursor.unwrap()].symbol(), "E");
    }
    editor.resize(20, 5).assert_shows("too");
}

#[test]
fn background_color_response_selects_theme_and_is_not_inserted() {
    let mut editor = create_editor("");
    for key in
        crate::tests::harness::cells::parse_key_script(r#"alt+] "11;rgb:ffff/fafa/f0f0" alt+\"#)
    {
        editor.send_input(TerminalInput::Key(key));
    }
    assert_eq!(
        render_snapshot(&editor),
        render_snapshot(&create_editor("theme = 'light'"))
    );
}
