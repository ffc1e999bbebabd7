//! Free typing: graphemes, inline units, selection, paste, undo, and where the cursor is.

use postedit_editor::{Action, BindableAction, Event, Keymap};
use postedit_text::inline::{self, InlineKind, TAG_CLOSE, TAG_OPEN};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::TerminalInput;
use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{THREE_EDIT_SEGMENT, TestEditor, create_config, create_xliff};

const TAGGED_UNIT: &str = r#"<trans-unit id="1"><source>Open <g id="1">%s</g> now</source><target>Jetzt öffnen</target></trans-unit>"#;

#[track_caller]
fn assert_typing(target: &str, keys: &str, expected: &str) {
    TestEditor::from_lines(&[&format!("source => {target}")])
        .press_keys(keys)
        .assert_text(expected);
}

#[test]
fn cursor_moves_and_deletes_by_grapheme() {
    assert_typing("e\u{301}x", "right", "e\u{301}|x");
    assert_typing("a👩‍👩‍👧", "end backspace", "a|");
    assert_typing("\u{1112}\u{1161}\u{11ab}b", "delete", "|b");
    assert_typing(
        "one two, three",
        "ctrl+right ctrl+right ctrl+w",
        "one |, three",
    );
}

#[test]
fn letters_and_digits_always_type() {
    assert_typing("", r#""qjx12?""#, "qjx12?|");
}

#[test]
fn placeholders_and_markup_are_single_units() {
    assert_typing("a %1$d b", "right right right", "a %1$d| b");
    assert_typing("a {name}", "end backspace", "a |");
    assert_typing("<b>a", "shift+right", "[<b>]a");
}

#[test]
fn transient_placeholder_match_does_not_block_typing() {
    assert_typing("sicher", r#""%_""#, "% |sicher");
}

#[test]
fn insert_tag_inserts_next_missing_tag() {
    let mut editor = TestEditor::new_scored(create_config(create_xliff(TAGGED_UNIT)));
    editor
        .assert_shows("Ctrl+T tag")
        .press_keys(r#"ctrl+right right ctrl+t ctrl+t ctrl+t "_""#);
    editor
        .assert_text("Jetzt ⟦<g1>⟧%s⟦</g1>⟧ |öffnen")
        .press_keys("ctrl+t")
        .assert_shows("No tag or placeholder is missing");
    editor
        .press_keys("left backspace")
        .assert_text("Jetzt ⟦<g1>⟧%s| öffnen")
        .assert_shows("Cannot be saved");
    editor.press_keys("ctrl+n").assert_shows("Not confirmed");
}

#[test]
fn selections_are_cut_copied_and_typed_over() {
    assert_typing("one two", "shift+ctrl+right ctrl+x end ctrl+v", " twoone|");
    assert_typing("one two", r#"alt+v right right "x""#, "x|e two");
    assert_typing("one", "ctrl+a ctrl+c right ctrl+v", "oneone|");
}

#[test]
fn undo_and_redo_group_typing_by_word() {
    assert_typing("", r#""one_two" ctrl+z"#, "one |");
    assert_typing("", r#""one_two" ctrl+z ctrl+z ctrl+y"#, "one |");
    assert_typing("abc", r#"ctrl+a "xy" ctrl+z"#, "abc|");
}

#[test]
fn paste_is_one_undo_step_and_strips_control_characters() {
    let mut editor = TestEditor::from_lines(&["source => "]);
    editor
        .send_input(TerminalInput::Paste(
            "eins\r\nzwei\x1b\x11\u{fffe}\n".into(),
        ))
        .assert_text("eins zwei|");
    editor.press_keys("ctrl+z").assert_text("|");
    TestEditor::from_lines(&["a\nb => "])
        .send_input(TerminalInput::Paste("eins\rzwei".into()))
        .assert_text("eins\nzwei|");
}

#[test]
fn up_and_down_follow_the_wrapped_rows_and_then_the_segments() {
    let mut editor = TestEditor::from_lines(&["a => first row\nx\nthird row", "b => next"]);
    editor
        .press_keys("ctrl+right down")
        .assert_text("first row\nx|\nthird row");
    editor
        .press_keys("down")
        .assert_text("first row\nx\nthird| row")
        .press_keys("down")
        .assert_focused_segment(2)
        .press_keys("up")
        .assert_focused_segment(1);
}

#[test]
fn terminal_cursor_is_at_caret_for_ime() {
    for (target, keys, next) in [
        ("我喜欢狗", "right right", "欢"),
        ("\u{1112}\u{1161}\u{11ab}x", "right", "x"),
        ("ｶﾞｷﾞx", "right right", "x"),
        ("אבג", "right", "ב"),
        (&format!("{}x", "long ".repeat(400)), "end left", "x"),
    ] {
        let mut editor = TestEditor::from_lines(&[&format!("source => {target}")]);
        let cursor = editor.press_keys(keys).cursor.unwrap();
        assert_eq!(editor.buffer[cursor].symbol(), next, "{target}");
    }
}

#[test]
fn random_keys_and_resizes_preserve_tags_and_undo_restores_file() {
    let units = format!(
        r#"{TAGGED_UNIT}<trans-unit id="2" translate="no"><source>Locked</source><target>Zu ja</target></trans-unit>
        <trans-unit id="3"><source>{}</source><target>我喜欢 schwarze <x id="9"/>猫吗 אב e&#x301;&#10;halt {{n}} wohl.</target></trans-unit>
        <trans-unit id="4"><source>Untranslated</source></trans-unit>"#,
        THREE_EDIT_SEGMENT.split(" => ").next().unwrap()
    );
    let keymap = Keymap::default();
    let texts = [
        r#""a""#,
        r#""_""#,
        r#""猫""#,
        r#""%""#,
        "\"\u{301}\"",
        "shift+left",
        "tab",
        "enter",
        "esc",
        "esc",
    ];
    for seed in 0..4 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut editor = TestEditor::new_scored(create_config(create_xliff(&units)));
        for _ in 0..300 {
            match rng.random_range(0..20) {
                0 => editor.rescore(),
                1 => editor.resize(rng.random_range(40..130), rng.random_range(10..36)),
                2..10 => editor.press_keys(texts.choose(&mut rng).unwrap()),
                _ => editor.send_event(Event::Key(
                    keymap.keys(*Action::ALL.choose(&mut rng).unwrap())[0],
                )),
            };
            let text = &editor.app().current_segment().text;
            let tags = inline::find_units(text)
                .iter()
                .filter(|unit| unit.kind == InlineKind::Tag)
                .count();
            assert_eq!(
                text.matches([TAG_OPEN, TAG_CLOSE]).count(),
                2 * tags,
                "seed {seed} split a tag"
            );
        }
        editor.press_keys("esc");
        while editor
            .press_keys("ctrl+z")
            .app()
            .status_line
            .notice
            .as_ref()
            .is_none_or(|notice| notice.text != "Nothing to undo.")
        {}
        // Flags are not undo steps.
        let app = &mut editor.screen.app;
        (0..app.session.segments().len()).for_each(|index| app.session.set_flag(index, None));
        assert!(app.collect_revisions().is_empty(), "seed {seed}");
    }
}
