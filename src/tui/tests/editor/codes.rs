//! Inline codes, protected text and ICU syntax under the editor's keys.

use postedit_editor::Event;
use postedit_formats::Document;

use crate::tests::harness::cells::ScreenAssertions;
use crate::tests::harness::editor::{TestEditor, create_config, create_xliff};

const RESTRICTED_CODE: &str = r#"<ph id="1" disp="user name" canDelete="no" canCopy="no"/>"#;
const PLURAL_SEGMENT: &str =
    "{n, plural, one {hour} other {hours}} => {n, plural, one {Stunde} other {Stundn}}";

fn open_xliff1(source: &str, target: &str) -> TestEditor {
    TestEditor::new_scored(create_config(create_xliff(&format!(
        r#"<trans-unit id="1"><source>{source}</source><target>{target}</target></trans-unit>"#
    ))))
}

fn open_with_restricted_code() -> TestEditor {
    let file = format!(
        r#"<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de">
        <file id="f"><unit id="u"><segment><source>Hello {RESTRICTED_CODE}</source>
        <target>Hallo {RESTRICTED_CODE}</target></segment></unit></file></xliff>"#
    );
    TestEditor::new_scored(create_config(
        Document::from_bytes("job.xlf", file, None).unwrap(),
    ))
}

#[test]
fn display_text_shows_in_the_text_at_the_caret_and_in_the_details() {
    let description = "user name; must not be deleted; must not be copied";
    let mut editor = open_with_restricted_code();
    editor
        .assert_shows("Hello [user name]")
        .assert_shows("Hallo [user name]");
    editor
        .assert_hides(description)
        .press_keys("f2")
        .assert_shows(description);
    editor
        .press_keys("esc end")
        .assert_shows("<ph1/> user name");
}

#[test]
fn end_code_without_display_text_shows_that_of_its_start_code() {
    let pair = r#"<bx id="1" rid="a" equiv-text="link"/>here<ex id="2" rid="a"/>"#;
    open_xliff1(pair, "").assert_shows("[link]here[/link]");
}

#[test]
fn non_deletable_code_survives_deletion_but_can_be_moved() {
    open_with_restricted_code()
        .press_keys("end backspace")
        .assert_text("Hallo ⟦<ph1/>⟧|")
        .assert_shows("The file forbids deleting <ph1/>")
        .press_keys(r#"ctrl+a "Hi_""#)
        .assert_text("Hi |⟦<ph1/>⟧")
        .press_keys("shift+right ctrl+x home ctrl+v")
        .assert_text("⟦<ph1/>⟧|Hi ");
}

#[test]
fn non_copyable_code_is_not_duplicated() {
    open_with_restricted_code()
        .press_keys("ctrl+a ctrl+c end ctrl+v")
        .assert_text("Hallo ⟦<ph1/>⟧Hallo |")
        .assert_shows("were left out")
        .press_keys("ctrl+t")
        .assert_shows("No tag or placeholder is missing");
}

#[test]
fn missing_pair_encloses_the_selection() {
    let bold = r#"<bpt id="1">&lt;b&gt;</bpt>red<ept id="1">&lt;/b&gt;</ept> car"#;
    open_xliff1(bold, "rotes Auto")
        .press_keys("shift+ctrl+right ctrl+t")
        .assert_text("⟦<bpt1/>⟧rotes⟦<ept1/>⟧| Auto");
    TestEditor::from_lines(&["<em>red</em> car => rotes Auto"])
        .press_keys("shift+ctrl+right ctrl+t")
        .assert_text("<em>rotes</em>| Auto");
}

#[test]
fn end_code_is_not_inserted_before_its_start() {
    open_xliff1(r#"<g id="1">red</g> car"#, "ein Auto")
        .press_keys("ctrl+right right ctrl+t home ctrl+t")
        .assert_shows("</g1> belongs after <g1>")
        .press_keys("end ctrl+t")
        .assert_text("ein ⟦<g1>⟧Auto⟦</g1>⟧|");
}

#[test]
fn protected_text_is_not_highlighted_editable_or_replaced() {
    let protected = r#"<mrk mtype="protected">schwarze</mrk>"#;
    let mut editor = open_xliff1(&format!("{protected} cats"), &format!("{protected} Katzen"));
    let original = editor
        .assert_edits(&[])
        .app()
        .current_segment()
        .text
        .clone();
    for keys in [
        "home delete",
        r#"home right right "x""#,
        "home right delete",
        "home right right alt+w",
    ] {
        editor
            .press_keys(keys)
            .assert_shows("The file protects this text");
    }
    editor
        .press_keys(r#"ctrl+r "schwarze" tab "weiße" enter"#)
        .assert_targets(&[&original]);

    let mut editor = open_xliff1(&format!("{protected} cats"), "");
    editor
        .press_keys(r#"ctrl+t "_Katzen""#)
        .assert_targets(&[&original]);
}

#[test]
fn icu_branch_is_editable_and_its_syntax_is_not() {
    TestEditor::from_lines(&[PLURAL_SEGMENT])
        .press_keys("end backspace")
        .assert_shows("is ICU syntax")
        .press_keys(r#"ctrl+f "Stundn" enter right left "e""#)
        .assert_text("{n, plural, one {Stunde} other {Stunde|n}}")
        .press_keys(r#"ctrl+r "other" tab "andere" enter"#)
        .assert_targets(&["{n, plural, one {Stunde} other {Stunden}}"]);
}

#[test]
fn whole_icu_branch_can_be_deleted() {
    let mut editor = TestEditor::from_lines(&[PLURAL_SEGMENT]);
    let text = editor.app().current_segment().text.clone();
    for (marker, select) in [("one", false), (" other", true)] {
        let offset = text.find(marker).unwrap();
        editor.send_event(Event::SetCursor { offset, select });
    }
    editor.press_keys("delete");
    assert!(!editor.app().current_segment().text.contains("one"));
    assert!(
        editor
            .app()
            .current_segment()
            .text
            .ends_with("other {Stundn}}")
    );
}

#[test]
fn declared_dialect_determines_placeholder_boundaries() {
    for (flag, expected) in [("c-format", "a |"), ("no-c-format", "a %|")] {
        let po = format!("#, {flag}\nmsgid \"a %d\"\nmsgstr \"a %d\"\n");
        TestEditor::new_scored(create_config(
            Document::from_bytes("de.po", po, None).unwrap(),
        ))
        .press_keys("end backspace")
        .assert_text(expected);
    }
}
