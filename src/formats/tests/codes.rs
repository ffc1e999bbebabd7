//! Inline codes in XLIFF: pairs, editing hints, protected text and Trados locked content.

use postedit_text::code::{CodeIndex, find_violations};

use super::TranslationState::{Confirmed, Draft};
use super::xliff::{create_xliff1, create_xliff1_unit};
use super::*;

fn open_xliff2_source(source: &str) -> Document {
    let segment = format!("<segment><source>{source}</source></segment>");
    open_document("a.xlf", &create_xliff2("", &segment))
}

fn create_trados(content: &str) -> String {
    create_xliff1(content).replace(
        "<xliff ",
        r#"<xliff xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" "#,
    )
}

fn list_display_texts(document: &Document) -> Vec<&str> {
    let codes = document.segments()[0].codes.iter();
    codes
        .map(|code| code.display_text.as_deref().unwrap_or_default())
        .collect()
}

#[test]
fn every_kind_of_pair_is_saved_only_complete_and_in_order() {
    for (source, start, end) in [
        (r#"<bpt id="1"/>a<ept id="1"/>"#, "bpt1", "ept1"),
        (
            r#"<bpt id="2" rid="1"/>a<ept id="5" rid="1"/>"#,
            "bpt2",
            "ept5",
        ),
        (r#"<bx id="1" rid="r"/>a<ex id="2" rid="r"/>"#, "bx1", "ex2"),
        (r#"<sc id="1"/>a<ec startRef="1"/>"#, "sc1", "ec1"),
        (r#"<sm id="1"/>a<em startRef="1"/>"#, "sm1", "em1"),
        (
            r#"<x id="START_LINK_1"/>a<x id="CLOSE_LINK"/>"#,
            "x:START_LINK_1",
            "x:CLOSE_LINK",
        ),
    ] {
        let document = open_document(
            "a.xlf",
            &create_xliff1_unit(&format!("<source>{source}</source>")),
        );
        let [start, end] = [start, end].map(|name| format!("«<{name}/>»"));
        assert_eq!(
            document.check_target(0, &encode_tags(&format!("{start}b{end}"))),
            Ok(())
        );
        assert_rejected(&document, 0, &format!("{start}b"), "lacks the other tag");
        assert_rejected(&document, 0, &format!("b{end}"), "lacks the other tag");
        assert_rejected(
            &document,
            0,
            &format!("{end}b{start}"),
            "before its start tag",
        );
    }
}

#[test]
fn a_delivered_target_with_a_broken_pair_cannot_be_confirmed() {
    let text = create_xliff1_unit(
        r#"<source><bpt id="1"/>a<ept id="1"/></source><target><bpt id="1"/>b</target>"#,
    );
    let document = open_document("a.xlf", &text);
    assert!(
        document
            .render(&[create_revision(0, "«<bpt1/>»b", Confirmed)])
            .is_err()
    );
}

#[test]
fn half_of_a_pair_that_spans_segments_is_required_unless_isolated() {
    let segments = r#"<segment><source><sc id="1"/>A<sc id="2" isolated="yes"/></source></segment>
        <segment><source>B<ec startRef="1"/></source></segment>"#;
    let document = open_document("a.xlf", &create_xliff2("", segments));
    assert_eq!(document.check_target(0, &encode_tags("«<sc1/>»a")), Ok(()));
    assert_rejected(&document, 0, "a«<sc2/>»", "<sc1/> is required");
    assert_rejected(&document, 1, "b", "<ec1/> is required");
}

#[test]
fn a_code_that_was_moved_to_another_segments_target_is_not_required() {
    let segments = r#"<segment><source><sc id="1"/>A<ec startRef="1"/><ph id="2" canDelete="no"/></source><target><sc id="1"/>a</target></segment>
        <segment><source>B</source><target>b<ec startRef="1"/><ph id="2" canDelete="no"/></target></segment>"#;
    let document = open_document("a.xlf", &create_xliff2("", segments));
    assert_eq!(document.check_target(0, &encode_tags("«<sc1/>»c")), Ok(()));
    assert_rejected(&document, 1, "d«<ec1/>»", "<ph2/> is required");
}

#[test]
fn editing_hint_violations_are_rejected() {
    let hints = r#"canDelete="no" canCopy="no" canReorder"#;
    let document = open_xliff2_source(&format!(
        r#"<ph id="1" {hints}="firstNo"/>:<ph id="2" {hints}="no"/>"#
    ));
    assert_rejected(&document, 0, "«<ph1/>»", "<ph2/> is required");
    assert_rejected(
        &document,
        0,
        "«<ph1/>»«<ph1/>»«<ph2/>»",
        "must not be copied",
    );
    assert_rejected(&document, 0, "«<ph2/>»«<ph1/>»", "must keep the order");
    let document = open_document(
        "a.xlf",
        &create_xliff1_unit(r#"<source><x id="1" clone="no"/></source>"#),
    );
    assert_rejected(&document, 0, "«<x1/>»«<x1/>»", "must not be copied");
}

#[test]
fn a_copy_in_xliff_2_gets_its_own_id_and_reads_back_as_its_base() {
    let document = open_xliff2_source(r#"<sc id="1"/>A<ec startRef="1"/><ph id="2" dataRef="d"/>"#);
    let target = "«<sc1/>»a«<ec1/>»«<ph2/>»".repeat(2);
    let written = render_to_string(&document, &[create_revision(0, &target, Draft)]);
    let copies = r#"<sc id="1.copy2" copyOf="1"/>a<ec startRef="1.copy2"/><ph id="2.copy2" dataRef="d"/></target>"#;
    assert!(written.contains(copies), "{written}");
    assert_eq!(
        open_document("a.xlf", &written).segments()[0].target,
        encode_tags(&target)
    );
}

#[test]
fn display_text_comes_from_attributes_data_or_content() {
    let source = r#"<x id="1" equiv-text="{{ city }}"/><ph id="2">&lt;hr></ph><bpt id="3" ctype="italic">{}</bpt><x id="4"/>"#;
    let document = open_document(
        "a.xlf",
        &create_xliff1_unit(&format!("<source>{source}</source>")),
    );
    assert_eq!(
        list_display_texts(&document),
        ["{{ city }}", "<hr>", "italic", ""]
    );

    let content = r#"<originalData><data id="d">%s</data></originalData><segment><source><pc id="1" dispStart="[" dispEnd="]"><ph id="2" dataRef="d"/></pc><cp hex="001B"/></source></segment>"#;
    let document = open_document("a.xlf", &create_xliff2("", content));
    assert_eq!(list_display_texts(&document), ["[", "]", "%s", "U+001B"]);

    let header = r#"<header><sdl:tag-defs><sdl:tag id="7"><sdl:bpt>&lt;cf></sdl:bpt><sdl:ept>&lt;/cf></sdl:ept></sdl:tag></sdl:tag-defs></header><body>"#;
    let text = create_trados(r#"<trans-unit id="u"><source><g id="7">a</g></source></trans-unit>"#);
    let document = open_document("a.sdlxliff", &text.replace("<body>", header));
    assert_eq!(list_display_texts(&document), ["<cf>", "</cf>"]);
}

#[test]
fn a_pair_without_markup_shows_its_kind_on_both_tags() {
    for (source, kind) in [
        (
            r#"<bpt id="1" ctype="bold">{}</bpt>a<ept id="1">{}</ept>"#,
            "bold",
        ),
        (r#"<g id="1" ctype="link">a</g>"#, "link"),
        (r#"<mrk mtype="protected">a</mrk>"#, "protected"),
    ] {
        let document = open_document(
            "a.xlf",
            &create_xliff1_unit(&format!("<source>{source}</source>")),
        );
        assert_eq!(list_display_texts(&document), [kind, &format!("/{kind}")]);
    }
}

#[test]
fn protected_text_may_stay_as_delivered_but_not_be_changed() {
    let text = create_xliff1_unit(
        r#"<source>Run <mrk mtype="protected">Setup</mrk></source><target><mrk mtype="protected">Aufbau</mrk> starten</target>"#,
    );
    let document = open_document("a.xlf", &text);
    let segment = &document.segments()[0];
    assert_eq!(
        find_violations(&segment.source, &segment.target, &segment.codes).len(),
        1
    );
    for content in ["Setup", "Aufbau"] {
        let target = encode_tags(&format!("«<mrk#1>»{content}«</mrk#1>» ausführen"));
        assert_eq!(document.check_target(0, &target), Ok(()));
    }
    assert_rejected(
        &document,
        0,
        "«<mrk#1>»Start«</mrk#1>»",
        "\"Start\" differs",
    );
    assert_rejected(
        &document,
        0,
        "starten",
        "lacks the protected text \"Setup\"",
    );
}

#[test]
fn translate_annotations_override_the_unit_across_segments() {
    let segments = r#"<segment><source>ls -l <mrk id="1" translate="yes">lists files</mrk></source></segment>
        <segment><source>cd</source></segment>
        <ignorable><source><sm id="2" translate="yes"/></source></ignorable>
        <segment><source>Done.</source></segment>
        <ignorable><source><em startRef="2"/></source></ignorable>
        <segment><source>exit</source></segment>"#;
    let document = open_document("a.xlf", &create_xliff2(r#" translate="no""#, segments));
    assert_eq!(
        map_segments(&document, |segment| segment.locked),
        [false, true, false, true]
    );
    assert_eq!(
        document.check_target(0, &encode_tags("ls -l «<mrk1>»listar«</mrk1>»")),
        Ok(())
    );
    assert_rejected(
        &document,
        0,
        "ls -a «<mrk1>»listar«</mrk1>»",
        "\"ls -a\" differs",
    );
}

fn create_locked_content(target: &str) -> String {
    let lock_units = [("s1", "ACME"), ("s2", "v2"), ("t2", "v2")].map(|(id, text)| {
        format!(
            r#"<trans-unit id="lockTU_{id}" translate="no"><source>{text}</source></trans-unit>"#
        )
    });
    let seg_source = r#"<mrk mtype="seg" mid="1"><x id="locked3" xid="lockTU_s1"/> <x id="locked4" xid="lockTU_s2"/> is out</mrk>"#;
    create_trados(&format!(
        r#"{}<trans-unit id="u"><source/><seg-source>{seg_source}</seg-source><target><mrk mtype="seg" mid="1">{target}</mrk></target></trans-unit>"#,
        lock_units.concat()
    ))
}

#[test]
fn locked_content_is_matched_by_its_text_and_each_reference_has_its_own_unit() {
    let own_reference = r#"<x id="locked9" xid="lockTU_t2"/>"#;
    let document = open_document("a.sdlxliff", &create_locked_content(own_reference));
    let segment = &document.segments()[0];
    assert_eq!(segment.target, encode_tags("«<x:locked4/>»"));
    assert_eq!(list_display_texts(&document), ["ACME", "v2"]);
    let upgraded =
        CodeIndex::new(&segment.codes).upgrade_legacy_text(&encode_tags("«<x:locked9/>»"));
    assert_eq!(upgraded, segment.target);

    let target = "«<x:locked4/>» von «<x:locked3/>» «<x:locked4/>»";
    let written = render_to_string(&document, &[create_revision(0, target, Draft)]);
    assert!(
        written.contains(&format!(r#"{own_reference} von <x id="locked10" "#)),
        "{written}"
    );
    let references: Vec<_> = written.split("xid=").skip(1).collect();
    assert_eq!(references.len(), 5);
    for reference in references {
        let id = reference.split('"').nth(1).unwrap();
        assert_eq!(written.matches(&format!(r#" xid="{id}""#)).count(), 1);
        assert_eq!(written.matches(&format!(r#" id="{id}""#)).count(), 1);
    }
    assert_eq!(
        open_document("a.sdlxliff", &written).segments()[0].target,
        encode_tags(target)
    );
}

#[test]
fn locked_content_between_segments_is_cloned_into_a_new_target() {
    let text = create_locked_content("")
        .replace(r#"<target><mrk mtype="seg" mid="1"></mrk></target>"#, "")
        .replace(
            "</seg-source>",
            r#"<x id="locked5" xid="lockTU_t2"/></seg-source>"#,
        );
    let written = render_to_string(
        &open_document("a.sdlxliff", &text),
        &[create_revision(0, "da", Draft)],
    );
    assert!(
        written.contains(r#"da</mrk><x id="locked6" xid="lockTU_"#),
        "{written}"
    );
    assert_eq!(written.matches("<source>v2</source>").count(), 3);
}

#[test]
fn trados_markers_are_optional_and_feedback_deletions_are_not_text() {
    let text = create_trados(
        r#"<trans-unit id="u"><source><mrk mtype="x-sdl-location"/><mrk mtype="x-sdl-comment">Ten</mrk></source>
        <target><mrk mtype="x-sdl-feedback-deleted">Elf</mrk>Zehn</target></trans-unit>"#,
    );
    let document = open_document("a.sdlxliff", &text);
    let segment = &document.segments()[0];
    assert_eq!(segment.target, encode_tags("«<mrk#3/>»Zehn"));
    assert!(
        segment
            .codes
            .iter()
            .all(|code| code.is_optional && code.display_text.is_none())
    );
    let legacy_text = encode_tags("«<mrk#3>»Elf«</mrk#3>»Zehn");
    assert_eq!(
        CodeIndex::new(&segment.codes).upgrade_legacy_text(&legacy_text),
        segment.target
    );
}
