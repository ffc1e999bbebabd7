//! Header recognition, column selection and the round trip of edits.

use postedit_text::AmbiguousLanguage;

use super::header_cell::HeaderCell;
use crate::{Document, Segment, SegmentRevision, TranslationState, export};

fn open_table(name: &str, text: &str, pair: &str) -> anyhow::Result<Document> {
    Document::from_bytes(name, text, pair.parse().ok().as_ref())
}

fn read_first_segment(text: &str, pair: &str) -> Segment {
    let document =
        open_table("a.csv", text, pair).unwrap_or_else(|error| panic!("{text}: {error:#}"));
    document.segments()[0].clone()
}

fn read_error(name: &str, text: &str, pair: &str) -> String {
    format!("{:#}", open_table(name, text, pair).err().expect(text))
}

fn render_first_segment(
    document: &Document,
    target: &str,
    state: Option<TranslationState>,
) -> String {
    let revision = SegmentRevision {
        flag_comment: None,
        index: 0,
        target: target.into(),
        state,
    };
    String::from_utf8(document.render(&[revision]).unwrap()).unwrap()
}

#[test]
fn header_cells_parse_to_full_language_tags() {
    for (text, expected) in [
        ("zh_TW", Some("zh-TW")),
        ("ZH-hant-HK", Some("zh-Hant-HK")),
        ("Chinese (Traditional)", Some("zh-Hant")),
        ("Simplified Chinese", Some("zh-Hans")),
        ("Chinese (Traditional, Hong Kong SAR)", Some("zh-Hant-HK")),
        ("繁體中文", Some("zh-Hant")),
        ("Portuguese (Brazil)", Some("pt-BR")),
        ("European Portuguese", Some("pt-PT")),
        ("Português - Portugal", Some("pt-PT")),
        ("Spanish (Latin America)", Some("es-419")),
        ("Spanish (Traditional Sort)", Some("es")),
        ("es-PE", Some("es-PE")),
        ("es (PE)", Some("es")),
        ("UK English", Some("en-GB")),
        ("English (UK)", Some("en-GB")),
        ("German (de-AT)", Some("de-AT")),
        ("de-DE", Some("de-DE")),
        ("French (CA)", Some("fr-CA")),
        ("Serbian (Latin)", Some("sr-Latn")),
        ("id_ID", Some("id-ID")),
        ("Target (fr_CH)", Some("fr-CH")),
        ("Term [nl]", Some("nl")),
        ("Target (type it here)", None),
        ("Source language", None),
        ("ID", None),
        ("No", None),
    ] {
        let language = HeaderCell::parse(text, None).and_then(|cell| cell.language);
        assert_eq!(language.as_ref().map(|tag| tag.tag()), expected, "{text}");
    }
}

#[test]
fn the_pair_selects_a_variant_column_and_only_that_cell_changes() {
    for (header, pair) in [
        ("en,zh-CN,zh-TW", "en-zh_TW"),
        ("en_US,zh,zh_TW", "en:zh-Hant"),
        (
            "English,Chinese (Simplified),Chinese (Traditional)",
            "en-zh_TW",
        ),
        (
            "Source,Portuguese (Brazil),Portuguese (Portugal)",
            "en-pt_PT",
        ),
        ("Source,Target (es-ES),Target (es-MX)", "en-es_MX"),
        ("English,Spanish,Spanish (LATAM)", "en-es_MX"),
        ("English,Spanish (ES),Spanish (LA)", "en-es_419"),
        ("English,French,French (Quebec)", "en-fr_CA"),
        ("en,pt,pt-rBR", "en-pt_BR"),
        ("en,de,id", "en-id"),
        ("en,de,mt", "en-mt"),
        ("en-US,fr,en-GB", "en_US-en_GB"),
    ] {
        let document = open_table("a.csv", &format!("{header}\na,b,c\n"), pair).unwrap();
        assert_eq!(
            render_first_segment(&document, "x", None),
            format!("{header}\na,b,x\n")
        );
    }
}

#[test]
fn an_ambiguous_or_missing_variant_is_an_error_that_lists_the_variants() {
    let text = "en,pt-BR,pt-PT\na,b,c\n";
    let error = open_table("a.csv", text, "en-pt").err().unwrap();
    assert!(error.is::<AmbiguousLanguage>());
    for pair in ["en-pt", "en-pt_AO", ""] {
        assert!(
            read_error("a.csv", text, pair).contains("pt-BR, pt-PT"),
            "{pair}"
        );
    }
    for (text, pair, expected) in [
        ("en,zh\na,b\n", "en-zh_TW", "no column for zh-TW"),
        (
            "Source (en),Target (de)\na,b\n",
            "fr-ja",
            "no column for fr",
        ),
        (
            "English,French,French (Acadia)\na,b,c\n",
            "en-fr_CA",
            "variant of column 3",
        ),
        ("id,en,de\n1,a,b\n", "en-id", "no column for id"),
        ("en,de,de\na,b,c\n", "en-de", "columns 2 (\"de\") and 3"),
    ] {
        let message = read_error("a.csv", text, pair);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_post_edit_is_edited_and_the_mt_is_never_overwritten() {
    for header in [
        "Source,MT,Post-edit",
        "Source,MT,Target",
        "Source,Target,PostEdit",
        "src,mt,pe",
        "Source,Google MT,Post-edit",
        "Source,MT suggestion,Target",
        "Source text,Raw MT output,Final",
        "Source,Target (MT),Target (PE)",
        "English,Machine translation,German",
        "en,de (MT),de (post-edited)",
        "Source,Translation,Revised translation",
    ] {
        let edited = read_first_segment(&format!("{header}\na,raw,good\n"), "");
        assert_eq!(edited.target, "good", "{header}");
        assert_eq!(
            edited.machine_translation.as_deref(),
            Some("raw"),
            "{header}"
        );
        for row in ["a,raw,", "a,raw"] {
            let text = format!("{header}\n{row}\n");
            let document = open_table("a.csv", &text, "en-de").unwrap();
            let segment = &document.segments()[0];
            assert_eq!(
                (&*segment.target, segment.state),
                ("raw", TranslationState::Draft)
            );
            assert_eq!(render_first_segment(&document, "raw", None), text);
            for (target, state) in [("raw", Some(TranslationState::Confirmed)), ("new", None)] {
                let expected = format!("{header}\na,raw,{target}\n");
                assert_eq!(render_first_segment(&document, target, state), expected);
            }
        }
    }
}

#[test]
fn other_columns_are_not_mistaken_for_the_translation() {
    for header in [
        "Source,Target,Edited",
        "Source,Target,Post-edit time",
        "Source,Target,Target (characters)",
        "Source,Target,French",
        "Source,MT,Reference",
    ] {
        let segment = read_first_segment(&format!("{header}\na,b,c\n"), "");
        assert_eq!(
            (&*segment.target, segment.machine_translation),
            ("b", None),
            "{header}"
        );
    }
}

#[test]
fn a_column_of_flags_is_never_a_translation() {
    for header in [
        "Source,Target,Post-edited",
        "Source,MT,Reviewed",
        "Source,Target,MT",
    ] {
        let segment = read_first_segment(&format!("{header}\nKeep cool,Kühl lagern,yes\n"), "");
        assert_eq!(
            (&*segment.target, segment.machine_translation),
            ("Kühl lagern", None),
            "{header}"
        );
    }
    assert_eq!(
        read_first_segment("Source,MT,PE\nSure,Sicher,Ja\n", "").target,
        "Ja"
    );
}

#[test]
fn possible_post_edit_column_produces_warning() {
    for name in ["Final", "Post-edited by vendor"] {
        let document = open_table("a.csv", &format!("Source,Target,{name}\na,b,c\n"), "").unwrap();
        assert!(document.warning().unwrap().contains(name));
    }
}

#[test]
fn a_separator_line_is_not_a_segment() {
    for text in [
        "sep=;\na, b;c\n",
        "\"SEP=;\"\r\na, b;c",
        "sep=¦\nsource¦target\na, b¦c\n",
    ] {
        let segment = read_first_segment(text, "");
        assert_eq!(
            (&*segment.source, &*segment.target),
            ("a, b", "c"),
            "{text}"
        );
    }
}

#[test]
fn a_first_row_that_may_be_a_header_is_never_read_silently() {
    for header in ["key,fr", "ID,Japanese", "key,value", "Term,Definition"] {
        let message = read_error("a.csv", &format!("{header}\na,b\n"), "");
        assert!(message.contains("no header names both"), "{message}");
    }
    for (header, segment_count) in [
        ("Lähde,Kohde", 2),
        ("English,Englisch", 2),
        ("原文,译文", 1),
    ] {
        let document = open_table("a.csv", &format!("{header}\na,b\n"), "").unwrap();
        assert_eq!(document.segments().len(), segment_count, "{header}");
        assert!(
            document
                .warning()
                .unwrap()
                .contains(header.split(',').next().unwrap())
        );
    }
}

#[test]
fn optional_columns_are_parsed_or_rejected() {
    let header = "source,target,developer_comments,Client notes,maxLength";
    let segment = read_first_segment(&format!("{header}\na,b,Button,Short,12.0\n"), "");
    assert_eq!(segment.notes, ["Button", "Short"]);
    assert_eq!(segment.max_length, Some(12));
    for (limit, expected) in [
        ("1.2E+01", Some(12)),
        ("１２ chars", Some(12)),
        ("NaN", None),
        ("max. 12", Some(12)),
        ("No limit", None),
    ] {
        let segment = read_first_segment(&format!("{header}\na,b,,,{limit}\n"), "");
        assert_eq!(segment.max_length, expected, "{limit}");
    }
    for limit in ["two lines", "1.000", "7.5"] {
        let message = read_error("a.csv", &format!("{header}\n\na,b,,,{limit}\n"), "");
        assert!(message.contains("line 3: the maximum length"), "{message}");
    }
}

#[test]
fn formula_escapes_round_trip_only_in_an_exported_table() {
    let segment = Segment::new("1".into(), "+ Add".into(), "'=' fehlt".into());
    let mut bytes = Vec::new();
    export::write_tsv(std::slice::from_ref(&segment), &mut bytes).unwrap();
    let document = Document::from_bytes("a.tsv", bytes, None).unwrap();
    let reread = &document.segments()[0];
    assert_eq!(
        (&reread.source, &reread.target),
        (&segment.source, &segment.target)
    );
    assert!(render_first_segment(&document, "@Anna", None).contains("\t'+ Add\t'@Anna\t"));
    assert_eq!(
        read_first_segment("source,target\na,'=' fehlt\n", "").target,
        "'=' fehlt"
    );
}

#[test]
fn a_text_file_is_a_table_only_under_a_header() {
    let utf16 = "\u{FEFF}English\tFrench\r\nTea\tThé\r\n".encode_utf16();
    let bytes: Vec<u8> = utf16.flat_map(u16::to_le_bytes).collect();
    let document = Document::from_bytes("a.txt", bytes, None).unwrap();
    assert_eq!(document.segments()[0].target, "Thé");
    assert!(read_error("a.txt", "Tea\tThé\n", "").contains("rename it to .tsv"));
}

#[test]
fn an_unrecognized_column_after_the_mt_is_reported() {
    let read_warning = |header: &str| {
        let document = open_table("a.csv", &format!("{header}\na,b,c\n"), "").unwrap();
        document.warning().map(str::to_owned)
    };
    assert!(
        read_warning("Source,MT,Lektorat")
            .unwrap()
            .contains("\"Lektorat\"")
    );
    assert_eq!(read_warning("Source,MT,Comment"), None);
}

#[test]
fn an_edit_never_turns_literal_quotation_marks_into_field_quotes() {
    let document = open_table("a.tsv", "\"Go\"\t„Los\"\n", "").unwrap();
    let revision = SegmentRevision {
        flag_comment: None,
        index: 0,
        target: "„Los“".into(),
        state: None,
    };
    let message = document.render(&[revision]).unwrap_err().to_string();
    assert!(message.contains("would be read differently"), "{message}");
}
