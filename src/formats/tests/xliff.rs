use super::TranslationState::{Confirmed, Draft, Untranslated};
use super::*;

const XLIFF_1: &str = include_str!("../../../tests/files/groceries.xlf");
const XLIFF_2: &str = include_str!("../../../tests/files/groceries.xliff");
const TRADOS: &str = include_str!("../../../tests/files/groceries.sdlxliff");
const MEMOQ: &str = include_str!("../../../tests/files/groceries.mqxliff");
const PHRASE: &str = include_str!("../../../tests/files/groceries.mxliff");

pub(super) fn create_xliff1(units: &str) -> String {
    format!(
        r#"<xliff version="1.2"><file source-language="en" target-language="de"><body>{units}</body></file></xliff>"#
    )
}

pub(super) fn create_xliff1_unit(content: &str) -> String {
    create_xliff1(&format!(r#"<trans-unit id="u">{content}</trans-unit>"#))
}

#[test]
fn prefixes_declaration_newlines_and_attribute_order_are_preserved() {
    let edits = [
        create_revision(0, "Gewürze", Draft),
        create_revision(1, "Brot", Confirmed),
        create_revision(2, "<b>", Draft),
    ];
    let new_target = "Bread</x:source>\n        <x:target xml:space=\"preserve\" state=\"translated\">Brot</x:target>";
    let replacements = [
        ("approved='yes'", "approved='no'"),
        (
            "'final'>Salz &amp; Pfeffer",
            "'needs-review-translation'>Gewürze",
        ),
        ("Bread</x:source>", new_target),
        ("[Käse]", "[<b>]"),
    ];
    assert_splices("a.xlf", XLIFF_1, &edits, &replacements);
}

#[test]
fn states_and_languages_are_read_in_every_dialect() {
    for text in [XLIFF_1, XLIFF_2, TRADOS, MEMOQ, PHRASE] {
        let document = open_document("a.xlf", text);
        assert_eq!(
            map_segments(&document, |segment| segment.state),
            [Confirmed, Untranslated, Draft]
        );
        assert_eq!(
            document.languages().unwrap().to_primary().to_string(),
            "en-de"
        );
    }
}

#[test]
fn trados_edit_is_written_inside_marker_and_preserves_match_attributes() {
    let edits = [
        create_revision(0, "Gewürze", Confirmed),
        create_revision(1, "Brot", Draft),
    ];
    let replacements = [
        ("Salz &amp; Pfeffer", "Gewürze"),
        (
            r#"conf="ApprovedSignOff" origin="tm" percent="100""#,
            r#"conf="Translated" origin="tm" percent="100""#,
        ),
        (r#"mid="2_x0020_a" />"#, r#"mid="2_x0020_a" >Brot</mrk>"#),
        (r#"id="2 a"/>"#, r#"id="2 a" conf="Draft"/>"#),
    ];
    assert_splices("a.sdlxliff", TRADOS, &edits, &replacements);
}

#[test]
fn memoq_phrase_and_xliff2_write_native_states() {
    let confirm = [create_revision(2, "Käse", Confirmed)];
    assert_splices(
        "a.mqxliff",
        MEMOQ,
        &confirm,
        &[("MachineTranslated", "ManuallyConfirmed")],
    );
    assert_splices(
        "a.mxliff",
        PHRASE,
        &confirm,
        &[(r#"confirmed="1""#, r#"confirmed="2""#)],
    );
    let unconfirm = [create_revision(0, "Salz & Pfeffer", Draft)];
    assert_splices(
        "a.xlf",
        XLIFF_2,
        &unconfirm,
        &[(r#""final" subState="shop:checked""#, r#""initial""#)],
    );
}

#[test]
fn locked_segment_rejects_edits_and_state_changes_in_every_dialect() {
    for text in [
        XLIFF_1.replace("approved='yes'", "translate='no'"),
        XLIFF_2.replace(r#"id="spices""#, r#"id="spices" translate="no""#),
        TRADOS.replace("percent=", r#"locked="true" percent="#),
        MEMOQ.replace(r#"id="1""#, r#"id="1" mq:locked="locked""#),
        PHRASE.replacen("false", "true", 1),
    ] {
        let document = open_document("a.xlf", &text);
        assert_eq!(
            map_segments(&document, |segment| segment.locked),
            [true, false, false]
        );
        assert_eq!(
            document.check_target(0, "Gewürze"),
            Err(InvalidTarget::Locked)
        );
        assert!(
            document
                .render(&[create_revision(0, "Salz & Pfeffer", Draft)])
                .is_err()
        );
    }
}

#[test]
fn machine_translation_is_a_draft_until_it_is_confirmed() {
    let text = create_xliff1_unit(
        r#"<source>a</source><target state="translated" state-qualifier="mt-suggestion">b</target>"#,
    );
    assert_eq!(open_document("a.xlf", &text).segments()[0].state, Draft);
    let qualifier = r#" state-qualifier="mt-suggestion""#;
    assert_splices(
        "a.xlf",
        &text,
        &[create_revision(0, "b", Confirmed)],
        &[(qualifier, "")],
    );
}

#[test]
fn moved_tags_preserve_target_markup() {
    let source = r#"<g id="1">Red</g> <ph id="2">&lt;img alt="car"></ph><x id="END"/>"#;
    let target = r#"<g ctype='bold' id="1">Rot</g> <ph id="2">&lt;img alt="Auto"></ph><x id="9"/><!--ask-->"#;
    let text = create_xliff1_unit(&format!(
        "<source>{source}</source><target>{target}</target>"
    ));
    let expected = [
        "«<g1>»Red«</g1>» «<ph2/>»«<x:END/>»",
        "«<g1>»Rot«</g1>» «<ph2/>»«<x9/>»",
    ]
    .map(encode_tags);
    assert_eq!(
        list_text_pairs(&open_document("a.xlf", &text)),
        [(&*expected[0], &*expected[1])]
    );

    let edit = create_revision(0, "«<x9/>»«<ph2/>» <x9/> «<g1>»rot«</g1>»«<x:END/>»", Draft);
    let written = r#"<x id="9"/><ph id="2">&lt;img alt="Auto"></ph> &lt;x9/&gt; <g ctype='bold' id="1">rot</g><x id="END"/><!--ask-->"#;
    assert_splices("a.xlf", &text, &[edit], &[(target, written)]);
}

#[test]
fn different_tags_with_same_id_remain_distinct() {
    let source = r#"<x id="N" equiv-text="a"/><x id="N" equiv-text="b"/>"#;
    let text = create_xliff1_unit(&format!("<source>{source}</source><target/>"));
    let swapped = r#"<target><x id="N" equiv-text="b"/><x id="N" equiv-text="a"/></target>"#;
    assert_splices(
        "a.xlf",
        &text,
        &[create_revision(0, "«<x#1/>»«<x:N/>»", Draft)],
        &[("<target/>", swapped)],
    );
}

#[test]
fn target_that_would_produce_malformed_xml_is_rejected() {
    let document = open_document(
        "a.xlf",
        &create_xliff1_unit(r#"<source><g id="1">a</g><g id="2">b</g></source>"#),
    );
    for (target, cause) in [
        ("«<g1>»a", "<g1> lacks the other tag"),
        ("«<g1>»«<g2>»«</g1>»«</g2>»", "</g1> crosses another pair"),
        ("«<g3>»«</g3>»", "<g3> is in neither"),
        ("«<g1>", "U+FFFE"),
        ("a\u{1}", "U+0001"),
    ] {
        assert_rejected(&document, 0, target, cause);
    }
}

const SEGMENTED: &str = r#"<source>A. B.</source><seg-source><g id="1"><mrk mtype="seg" mid="1">A.</mrk> <mrk mtype="seg" mid="2">B.</mrk></g></seg-source>"#;

#[test]
fn missing_target_or_marker_is_created_from_seg_source() {
    let whole = r#"</seg-source><target><g id="1"><mrk mtype="seg" mid="1"></mrk> <mrk mtype="seg" mid="2">Y.</mrk></g></target>"#;
    assert_splices(
        "a.xlf",
        &create_xliff1_unit(SEGMENTED),
        &[create_revision(1, "Y.", Draft)],
        &[("</seg-source>", whole)],
    );

    let text = create_xliff1_unit(&format!(
        r#"{SEGMENTED}<target><mrk mtype="seg" mid="2">Y.</mrk></target>"#
    ));
    let first = r#"<target><mrk mtype="seg" mid="1">X.</mrk> "#;
    assert_splices(
        "a.xlf",
        &text,
        &[create_revision(0, "X.", Draft)],
        &[("<target>", first)],
    );
}

#[test]
fn a_unit_is_confirmed_only_when_all_its_segments_are() {
    let target = r#"<target state="needs-l10n"><mrk mtype="seg" mid="1">X.</mrk><mrk mtype="seg" mid="2">Y.</mrk></target>"#;
    let text = create_xliff1_unit(&format!("{SEGMENTED}{target}"));
    let both = [
        create_revision(0, "X.", Confirmed),
        create_revision(1, "Y.", Confirmed),
    ];
    assert_splices("a.xlf", &text, &both[..1], &[]);
    assert_splices("a.xlf", &text, &both, &[("needs-l10n", "translated")]);
}

#[test]
fn notes_context_limits_and_alternatives_are_read() {
    let text = create_xliff1(
        r#"<group maxwidth="12" size-unit="char"><note>Menu</note><trans-unit id="1" resname="file.open">
        <source>Open</source><note> A verb </note><alt-trans><target>Öffnen<x id="7"/></target></alt-trans>
        </trans-unit></group><trans-unit id="1" maxwidth="300"><source>Pixels</source></trans-unit>"#,
    );
    let document = open_document("a.xlf", &text);
    let [first, second] = document.segments() else {
        panic!("there are two segments");
    };
    assert_eq!(first.notes, ["Menu", "A verb"]);
    assert_eq!(
        (first.context.as_deref(), first.max_length),
        (Some("file.open"), Some(12))
    );
    assert_eq!(first.alternatives, ["Öffnen"]);
    assert_eq!((&*second.id, second.max_length), ("1#2", None));
}

#[test]
fn trados_comments_are_notes_and_tracked_deletions_are_not_text() {
    let definitions = r#"<doc-info xmlns="http://sdl.com/FileTypes/SdlXliff/1.0"><cmt-defs><cmt-def id="c"><Comments><Comment>Which kind?</Comment></Comments></cmt-def></cmt-defs></doc-info><file "#;
    let marked = r#"<mrk mtype="x-sdl-deleted">Quark</mrk><mrk mtype="x-sdl-comment" sdl:cid="c">Käse</mrk>"#;
    let document = open_document(
        "a.sdlxliff",
        &TRADOS
            .replace("<file ", definitions)
            .replace("Käse", marked),
    );
    assert_eq!(document.segments()[2].notes, ["Which kind?"]);
    assert_eq!(
        document.segments()[2].target,
        encode_tags("«<mrk#1/>»«<mrk#2>»Käse«</mrk#2>»")
    );
}

#[test]
fn memoq_tracked_deletions_are_not_text() {
    let tracked = r#"<mrk mtype="x-mq-tc" mq:tctype="del">Quark</mrk>Käse"#;
    let document = open_document("a.mqxliff", &MEMOQ.replace("Käse", tracked));
    assert_eq!(document.segments()[2].target, encode_tags("«<mrk#1/>»Käse"));
}

#[test]
fn xliff_2_reads_notes_limits_and_matches() {
    let text = r##"<xliff version="2.0" srcLang="en" xmlns:slr="urn:oasis:names:tc:xliff:sizerestriction:2.0" xmlns:mtc="m">
        <file id="f"><slr:profiles generalProfile="xliff:codepoints"/><unit id="u" slr:sizeRestriction="2,9">
        <mtc:matches><mtc:match ref="#s"><source>Go</source><target>Los</target></mtc:match></mtc:matches>
        <notes><note>Button</note></notes><segment id="s"><source>Go</source></segment></unit></file></xliff>"##;
    let document = Document::from_bytes("a.xlf", text, Some(&"en-de".parse().unwrap())).unwrap();
    let segment = &document.segments()[0];
    assert_eq!((&*segment.id, segment.max_length), ("u/s", Some(9)));
    assert_eq!(
        (&*segment.notes[0], &*segment.alternatives[0]),
        ("Button", "Los")
    );
    assert!(
        render_to_string(&document, &[create_revision(0, "Los", Draft)])
            .contains(r#"trgLang="de""#)
    );
}

#[test]
fn a_character_outside_the_charset_becomes_a_reference() {
    let text = format!(
        "<?xml version='1.0' encoding='ISO-8859-1'?>{}",
        create_xliff1_unit("<source>a</source><target/>")
    );
    let bytes = open_document("a.xlf", &text)
        .render(&[create_revision(0, "é€", Draft)])
        .unwrap();
    assert!(bytes.windows(9).any(|window| window == b"\xE9&#x20AC;"));
}

#[test]
fn malformed_xml_error_reports_line_and_column() {
    assert!(
        get_open_error("a.xlf", "<xliff>\n  <file></body>")
            .starts_with("a.xlf: line 2, column 9: not well-formed")
    );
    assert!(
        get_open_error("a.xlf", "<xliff>\n  <file>")
            .starts_with("a.xlf: line 2, column 9: not well-formed")
    );
    assert!(
        get_open_error(
            "a.xlf",
            create_xliff1(&("<group>".repeat(300) + &"</group>".repeat(300)))
        )
        .contains("limit of 256")
    );
}

#[test]
fn only_short_internal_entities_are_expanded() {
    let create_with_doctype = |declarations: &str| {
        format!(
            "<!DOCTYPE xliff [{declarations}]>{}",
            create_xliff1_unit("<source>&e;</source>")
        )
    };
    assert_eq!(
        open_document("a.xlf", &create_with_doctype("<!ENTITY e 'caf&#233;'>")).segments()[0]
            .source,
        "café"
    );
    assert!(
        get_open_error(
            "a.xlf",
            create_with_doctype("<!ENTITY d 'a'><!ENTITY e '&d;&d;'>")
        )
        .contains("entity e is not plain text")
    );

    let external_file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&external_file, "secret").unwrap();
    let external = create_with_doctype(&format!(
        "<!ENTITY e SYSTEM 'file://{}'>",
        external_file.path().display()
    ));
    assert!(get_open_error("a.xlf", external).contains("external entities are never read"));
}
