//! What an XLIFF unit declares besides its codes: whitespace, candidates, plurals and languages.

use super::TranslationState::Draft;
use super::xliff::{create_xliff1, create_xliff1_unit};
use super::*;

#[test]
fn a_target_with_a_line_break_declares_its_whitespace() {
    for (content, old, new) in [
        (
            "<source>a</source><target>b</target>",
            "<target>b",
            "<target xml:space=\"preserve\">c\nd",
        ),
        (
            "<source>a</source><target/>",
            "<target/>",
            "<target xml:space=\"preserve\">c\nd</target>",
        ),
        (
            "<source>a</source>",
            "</source>",
            "</source><target xml:space=\"preserve\">c\nd</target>",
        ),
        (
            "<source>a</source><target xml:space='default'>b</target>",
            "'default'>b",
            "'preserve'>c\nd",
        ),
    ] {
        assert_splices(
            "a.xlf",
            &create_xliff1_unit(content),
            &[create_revision(0, "c\nd", Draft)],
            &[(old, new)],
        );
    }
    let text = create_xliff2(
        "",
        "<segment><source>a</source><target>b</target></segment>",
    );
    let replacements = [
        ("<source>", "<source xml:space=\"preserve\">"),
        ("<target>b", "<target xml:space=\"preserve\">c\nd"),
    ];
    assert_splices(
        "a.xlf",
        &text,
        &[create_revision(0, "c\nd", Draft)],
        &replacements,
    );
}

#[test]
fn indentation_is_layout_unless_it_is_preserved() {
    let text = create_xliff1_unit("<source>a</source><target>\n  ein\n  Hut\n</target>");
    let document = open_document("a.xlf", &text);
    let segment = &document.segments()[0];
    let spans = segment.find_indentation(&segment.target);
    let layout_length: usize = spans.iter().map(|span| span.len()).sum();
    assert_eq!(segment.target.len() - layout_length, "ein Hut".len());
    let edit = create_revision(0, "\n  ein\n  Helm\n", Draft);
    assert_splices("a.xlf", &text, &[edit], &[("Hut", "Helm")]);

    let preserved = text.replace(r#"id="u""#, r#"id="u" xml:space="preserve""#);
    assert!(!open_document("a.xlf", &preserved).segments()[0].is_indented);
}

#[test]
fn control_character_references_are_read_and_written_back() {
    let text = create_xliff1_unit(
        r#"<source>a<![CDATA[&#1;]]></source><target>b&#30;c<ph id="1">&#x2;</ph></target>"#,
    );
    for (declaration, allows_new_controls) in [("<?xml version='1.1'?>", true), ("", false)] {
        let text = [declaration, &text].concat();
        let document = open_document("a.xlf", &text);
        assert_eq!(
            list_text_pairs(&document),
            [("a&#1;", &*encode_tags("b\u{1E}c«<ph1/>»"))]
        );
        let edit = create_revision(0, "d\u{1E}«<ph1/>»", Draft);
        assert_splices("a.xlf", &text, &[edit], &[("b&#30;c", "d&#x1E;")]);
        assert_eq!(
            document.check_target(0, "\u{7}").is_ok(),
            allows_new_controls
        );
    }
    assert!(
        get_open_error("a.xlf", create_xliff1_unit("\n<source>&#0;</source>"))
            .contains("line 2, column 9")
    );
}

#[test]
fn only_candidates_for_the_same_source_and_language_are_alternatives() {
    let text = create_xliff1_unit(
        r#"<source>Turn left</source>
        <alt-trans><source>Turn  left</source><target xml:lang="de-AT">Links abbiegen</target></alt-trans>
        <alt-trans origin="MT" match-quality="40"><target>Nach links</target></alt-trans>
        <alt-trans match-quality="70%"><source>Turn right</source><target>Rechts abbiegen</target></alt-trans>
        <alt-trans match-quality="0.55"><target>Wenden</target></alt-trans>
        <alt-trans alttranstype="rejected"><target>Drehe links</target></alt-trans>
        <alt-trans><target xml:lang="sv">Sväng vänster</target></alt-trans>"#,
    );
    let document = open_document("a.xlf", &text);
    let segment = &document.segments()[0];
    assert_eq!(segment.alternatives, ["Links abbiegen", "Nach links"]);
    let matches: Vec<_> = segment
        .fuzzy_matches
        .iter()
        .map(|found| (&*found.source, &*found.target, found.percent))
        .collect();
    assert_eq!(
        matches,
        [
            ("Turn right", "Rechts abbiegen", Some(70)),
            ("", "Wenden", Some(55))
        ]
    );

    let content = r##"<matches><match ref="#s" reference="yes"><source>Yes</source><target>Ja</target></match></matches>
        <segment id="s"><source>Yes</source></segment>"##;
    let document = open_document("a.xlf", &create_xliff2("", content));
    assert!(document.segments()[0].alternatives.is_empty());
}

#[test]
fn a_plural_form_may_omit_the_count_only_if_it_serves_one_number() {
    let format_unit =
        |id: &str| format!(r#"<trans-unit id="{id}"><source>%d</source></trans-unit>"#);
    let apple = [
        "a|==|plural.one",
        "/b:dict/n:dict/one:dict/:string",
        "a|==|plural.other",
        "plural.one",
    ];
    let gettext = ["c[0]", "c[1]"].map(format_unit).concat();
    let text = create_xliff1(&format!(
        r#"{}<group restype="x-gettext-plurals">{gettext}</group>"#,
        apple.map(format_unit).concat()
    ));
    let read_forms = |text: &str| {
        map_segments(&open_document("a.xlf", text), |segment| {
            Some(segment.plural_form.as_ref()?.may_omit_count)
        })
    };
    for (language, in_singular) in [("\"de\"", Some(true)), ("\"uk\"", Some(false))] {
        let expected = [
            in_singular,
            in_singular,
            Some(false),
            None,
            in_singular,
            Some(false),
        ];
        assert_eq!(read_forms(&text.replace("\"de\"", language)), expected);
    }
    let text = create_xliff2(
        r#" xmlns:pgs="p" pgs:switch="gender:g plural:n""#,
        r#"<segment pgs:case="other 0"><source>a</source></segment><segment pgs:case="other other"><source>b</source></segment>"#,
    );
    assert_eq!(read_forms(&text), [Some(true), Some(false)]);
}

#[test]
fn format_flags_declare_the_placeholder_dialect() {
    let text = create_xliff1(
        "<trans-unit id='1' weblate-flags='max-length:9, qt-format'><source>a</source></trans-unit>
        <trans-unit id='2'><source>b</source><note>Toolbar\n#, fuzzy, c-format</note></trans-unit>
        <trans-unit id='3'><source>c</source><note>Use the short date-format</note></trans-unit>",
    );
    let dialects = map_segments(&open_document("a.xlf", &text), |segment| {
        Some(segment.placeholder_dialects.as_ref()?.join(" "))
    });
    assert_eq!(dialects, [Some("qt".into()), Some("c".into()), None]);
}

#[test]
fn a_new_target_in_xliff_2_needs_the_whole_target_language() {
    let text = create_xliff2("", "<segment><source>Lift</source></segment>")
        .replace(r#" trgLang="sv""#, "");
    assert_rejected(&open_document("a.xlf", &text), 0, "Ascenseur", "--pair");
    let document = open_with_pair("a.xlf", &text, "en-fr_CA").unwrap();
    assert!(
        render_to_string(&document, &[create_revision(0, "Ascenseur", Draft)])
            .contains(r#"trgLang="fr-CA""#)
    );
}

#[test]
fn a_draft_is_explicit_only_where_the_file_has_a_state() {
    for (attributes, expected) in [
        ("", false),
        (" state='new'", true),
        (" state='final'", false),
    ] {
        let text = create_xliff1_unit(&format!("<source>a</source><target{attributes}>b</target>"));
        assert_eq!(
            open_document("a.xlf", &text).segments()[0].is_explicit_draft,
            expected
        );
    }
}

#[test]
fn a_file_keeps_its_source_language_and_a_rejected_target_is_a_draft() {
    let document = open_document(
        "a.xlf",
        r#"<xliff version="1.2">
        <file original="a" source-language="en" target-language="nl"><body><trans-unit id="1">
        <source>Bread</source><target state="translated" state-qualifier="rejected-spelling">Brot</target>
        </trans-unit></body></file>
        <file original="b" source-language="it"><body><trans-unit id="1"><source>Pane</source></trans-unit></body></file>
        </xliff>"#,
    );
    let [rejected, italian] = document.segments() else {
        panic!("expected two segments")
    };
    assert_eq!(rejected.state, TranslationState::Draft);
    assert_eq!(italian.languages, "it-nl".parse().ok());
}
