use postedit_text::code::CodeIndex;

use super::*;
use crate::export;

const THREE_LANGUAGES: &str = r#"<tmx version="1.4"><header srclang="*all*"/><body>
<tu><tuv lang="en"><seg><bpt i="1">{b}</bpt>Yes<ept i="1">{/b}</ept></seg></tuv><tuv lang="de"><seg>Ja</seg></tuv><tuv lang="fr"><seg>Oui</seg></tuv></tu>
<tu><tuv lang="de"><seg>Nein</seg></tuv><tuv lang="en"><seg>No</seg></tuv></tu>
</body></tmx>"#;

fn open_three_languages(pair: &str) -> anyhow::Result<Document> {
    open_with_pair("a.tmx", THREE_LANGUAGES, pair)
}

#[test]
fn pair_selects_languages_and_direction() {
    assert_eq!(
        list_text_pairs(&open_three_languages("de-fr").unwrap()),
        [("Ja", "Oui"), ("Nein", "")]
    );
    assert_eq!(
        list_text_pairs(&open_three_languages("fr-de").unwrap()),
        [("Oui", "Ja")]
    );
    assert!(
        format!("{:#}", open_three_languages("ja-de").err().unwrap())
            .ends_with("it has en, de, fr")
    );
}

#[test]
fn most_frequent_languages_are_selected_and_reported_without_pair() {
    let document = open_document("a.tmx", THREE_LANGUAGES);
    assert_eq!(
        document.segments()[0].source,
        encode_tags("«<bpt1/>»Yes«<ept1/>»")
    );
    assert!(document.warning().unwrap().contains("reading en to de"));
}

#[test]
fn added_tuv_uses_existing_language_attribute_style() {
    let text = render_to_string(
        &open_three_languages("de-fr").unwrap(),
        &[create_revision(1, "Non", None)],
    );
    let added = r#"No</seg></tuv><tuv lang="fr"><seg>Non</seg></tuv>"#;
    assert_eq!(text, THREE_LANGUAGES.replace("No</seg></tuv>", added));
}

#[test]
fn export_is_well_formed_with_special_characters() {
    let segments = [Segment::new(
        "\"><".into(),
        "a\u{1}\u{FFFF} <b> & c\r".into(),
        encode_tags("«<x1/>»d"),
    )];
    let mut bytes = Vec::new();
    export::write_tmx(&segments, &"en-de".parse().unwrap(), &mut bytes).unwrap();
    let document = Document::from_bytes("a.tmx", bytes, None).unwrap();
    assert_eq!(
        list_text_pairs(&document),
        [("a\u{FFFD}\u{FFFD} <b> & c\r", &*encode_tags("«<ph1/>»d"))]
    );
    assert_eq!(document.segments()[0].id, "\"><");
}

/// Each unit is a list of languages and `seg` contents.
fn create_tmx(source_language: &str, units: &[&[(&str, &str)]]) -> String {
    let format_unit = |variants: &&[(&str, &str)]| {
        let variants = variants
            .iter()
            .map(|(tag, seg)| format!(r#"<tuv xml:lang="{tag}"><seg>{seg}</seg></tuv>"#));
        format!("<tu>{}</tu>\n", variants.collect::<String>())
    };
    let body: String = units.iter().map(format_unit).collect();
    format!("<tmx><header srclang=\"{source_language}\"/><body>\n{body}</body></tmx>")
}

fn create_spanish_tmx() -> String {
    create_tmx(
        "en",
        &[
            &[("en", "Car"), ("es-ES", "Coche"), ("es-MX", "Carro")],
            &[("EN", "Juice"), ("es_es", "Zumo")],
        ],
    )
}

#[test]
fn a_variant_never_falls_back_to_another() {
    let text = create_spanish_tmx();
    let spain = open_with_pair("a.tmx", &text, "en-es_ES").unwrap();
    assert_eq!(
        list_text_pairs(&spain),
        [("Car", "Coche"), ("Juice", "Zumo")]
    );
    let mexico = open_with_pair("a.tmx", &text, "en-es_MX").unwrap();
    assert_eq!(list_text_pairs(&mexico), [("Car", "Carro"), ("Juice", "")]);
    let added = r#"Zumo</seg></tuv><tuv xml:lang="es-MX"><seg>Jugo</seg></tuv>"#;
    assert_eq!(
        render_to_string(&mexico, &[create_revision(1, "Jugo", None)]),
        text.replace("Zumo</seg></tuv>", added)
    );
    let argentina = open_with_pair("a.tmx", &text, "en-es_AR").unwrap();
    assert_eq!(list_text_pairs(&argentina), [("Car", ""), ("Juice", "")]);
    let between = open_with_pair("a.tmx", &text, "es-es_MX").unwrap();
    assert_eq!(
        list_text_pairs(&between),
        [("Coche", "Carro"), ("Zumo", "")]
    );
}

#[test]
fn an_ambiguous_variant_is_an_error_that_lists_them() {
    let text = create_spanish_tmx();
    assert!(get_open_error("a.tmx", &*text).contains("(es-ES, es-MX)"));
    for pair in ["en-es", "es-en"] {
        let error = open_with_pair("a.tmx", &text, pair).err().unwrap();
        assert!(format!("{error:#}").contains("(es-ES, es-MX)"), "{pair}");
    }
}

#[test]
fn primary_tag_selects_exact_match_and_reports_regional_variant() {
    let text = create_spanish_tmx().replace("es-MX", "es");
    let document = open_with_pair("a.tmx", &text, "en-es").unwrap();
    assert_eq!(
        list_text_pairs(&document),
        [("Car", "Carro"), ("Juice", "")]
    );
    assert!(document.warning().unwrap().contains("es-ES"));
}

#[test]
fn units_declare_the_source_where_the_header_does_not() {
    let text = create_tmx("*all*", &[&[("sv", "Hej"), ("en", "Hello")]]);
    let undeclared = open_document("a.tmx", &text);
    assert!(undeclared.warning().unwrap().contains("reading sv to en"));
    let declared = open_document("a.tmx", &text.replace("<tu>", r#"<tu srclang="en">"#));
    assert_eq!(list_text_pairs(&declared), [("Hello", "Hej")]);
    assert_eq!(declared.warning(), None);
    let other_region = open_document(
        "a.tmx",
        &text
            .replace("*all*", "en-US")
            .replace("\"en\"", "\"en-NZ\""),
    );
    assert_eq!(list_text_pairs(&other_region), [("Hello", "Hej")]);
}

#[test]
fn only_the_invalid_unit_is_skipped() {
    let text = create_tmx(
        "en",
        &[
            &[("en", "No"), ("sv", "Nej")],
            &[("en", "Yes"), ("sv", "Ja")],
        ],
    );
    for invalid in [
        "<seg>N&#x1E;ej</seg>",
        "<seg>N\u{B}ej</seg>",
        "<seg>&#xD83D;&#0;</seg>",
        "Nej",
    ] {
        let text = text.replace("<seg>Nej</seg>", invalid);
        let document = open_document("a.tmx", &text);
        assert_eq!(list_text_pairs(&document), [("Yes", "Ja")]);
        assert!(
            document
                .warning()
                .unwrap()
                .starts_with("skipped 1 unit; line 2")
        );
        assert_splices(
            "a.tmx",
            &text,
            &[create_revision(0, "Jo", None)],
            &[("Ja", "Jo")],
        );
    }
    let without_segs = text.replace("<seg>", "").replace("</seg>", "");
    assert!(get_open_error("a.tmx", without_segs).contains("line 2: a <tuv> has no <seg>"));
}

const LINK_THEN_UNDERLINE: &str = r#"<bpt i="1" x="1">[a]</bpt>A<ept i="1">[/a]</ept><bpt i="2" x="2">[u]</bpt>B<ept i="2">[/u]</ept>"#;

#[test]
fn codes_are_matched_by_x_and_keep_a_unique_i() {
    let underline = r#"<bpt i="1" x="2">[u]</bpt>b<ept i="1">[/u]</ept>"#;
    let text = create_tmx("en", &[&[("en", LINK_THEN_UNDERLINE), ("sv", underline)]]);
    let document = open_document("a.tmx", &text);
    let segment = &document.segments()[0];
    assert_eq!(segment.target, encode_tags("«<bpt2/>»b«<ept2/>»"));
    let upgraded =
        CodeIndex::new(&segment.codes).upgrade_legacy_text(&encode_tags("«<bpt1/>»b«<ept1/>»"));
    assert_eq!(upgraded, segment.target);

    let target = "«<bpt1/>»a«<ept1/>»«<bpt2/>»b«<ept2/>»«<bpt2/>»c«<ept2/>»";
    let written = render_to_string(&document, &[create_revision(0, target, None)]);
    let expected = format!(
        r#"<bpt i="2" x="1">[a]</bpt>a<ept i="2">[/a]</ept>{underline}<bpt i="3" x="2">[u]</bpt>c<ept i="3">[/u]</ept>"#
    );
    assert_eq!(written, text.replace(underline, &expected));
    assert_eq!(
        open_document("a.tmx", &written).segments()[0].target,
        encode_tags(target)
    );
}

fn export_tmx(document: &Document) -> String {
    let mut bytes = Vec::new();
    let pair = document.languages().unwrap();
    export::write_tmx(document.segments(), pair, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn an_export_has_native_codes_matched_by_x() {
    let data =
        r#"<originalData><data id="s">&lt;u></data><data id="e">&lt;/u></data></originalData>"#;
    let (line_break, pair) = (
        r#"<ph id="9" subType="xlf:lb"/>"#,
        r#"<pc id="1" dataRefStart="s" dataRefEnd="e">"#,
    );
    let segment = format!(
        r#"<segment state="final"><source>{pair}A</pc>{line_break}<sc id="2" isolated="yes"/></source><target>{line_break}{pair}<mrk id="m">a</mrk></pc></target></segment>"#
    );
    let exported = export_tmx(&open_document(
        "a.xlf",
        &create_xliff2("", &[data, &segment].concat()),
    ));
    let (start, end) = (
        r#"<bpt i="1" x="1">&lt;u&gt;</bpt>"#,
        r#"<ept i="1">&lt;/u&gt;</ept>"#,
    );
    let line_break = r#"<ph x="2" type="xlf:lb"></ph>"#;
    let source = format!(r#"<seg>{start}A{end}{line_break}<it pos="begin" x="3"></it></seg>"#);
    assert!(exported.contains(&source), "{exported}");
    assert!(
        exported.contains(&format!("<seg>{line_break}{start}a{end}</seg>")),
        "{exported}"
    );
}

#[test]
fn an_export_has_each_files_languages_and_marks_drafts() {
    let text = r#"<xliff version="1.2">
<file original="a" source-language="en-AU" target-language="sr-Latn"><body><trans-unit id="1"><source>Yes</source><target state="final">Da</target></trans-unit></body></file>
<file original="b" source-language="en-AU" target-language="fr-CA"><body><trans-unit id="1"><source>Yes</source><target>
    Bien
    sûr
  </target></trans-unit></body></file></xliff>"#;
    let document = open_document("a.xlf", text);
    assert!(
        document
            .warning()
            .unwrap()
            .contains("en_AU-fr_CA, en_AU-sr_Latn")
    );
    let exported = export_tmx(&document);
    for (pair, expected, is_draft) in [
        ("en_AU-sr_Latn", [("Yes", "Da"), ("Yes", "")], false),
        ("en_AU-fr_CA", [("Yes", ""), ("Yes", "Bien sûr")], true),
    ] {
        let memory = open_with_pair("a.tmx", &exported, pair).unwrap();
        assert_eq!(list_text_pairs(&memory), expected);
        assert_eq!(memory.selected_languages().unwrap().to_string(), pair);
        assert_eq!(
            memory.segments()[usize::from(is_draft)].is_explicit_draft,
            is_draft
        );
    }
}
