//! Tables, JSON Lines and line-parallel text.

use std::fs;

use super::*;
use crate::{DocumentInput, export};

#[test]
fn table_dialects_parse_to_same_segments() {
    for text in [
        "source,target\n\"a, b\",x\nc,y\n",
        "sep=;\nTARGET ; Source Text\nx;a, b\n;\n\ny;c",
        "Spring catalogue,,\n\nid,en-US,de_DE\n1,\"a, b\",x\n2,c,y\n",
        "Exported,Monday\nsource,target\n\"a, b\",x\nc,y\n",
        "id, source, target\n1, \"a, b\", x\n2, c, y\n",
        "English\tGerman\ra, b\tx\rc\ty\r",
        "\"a, b\",x\nc,y\n",
        "a, b\tx\nc\ty\n",
    ] {
        assert_eq!(
            list_text_pairs(&open_document("a.csv", text)),
            [("a, b", "x"), ("c", "y")],
            "{text:?}"
        );
    }
}

#[test]
fn ambiguous_or_malformed_table_error_reports_cause() {
    for (text, cause) in [
        ("en,de,fr\na,b,c\n", "choose two of them with --pair"),
        ("one,two,three\na,b,c\n", "no header names both"),
        ("id,source\n1,a\n", "no header names both"),
        ("a,b;c\nd,e;f\n", "no header names both"),
        ("source,target\na, b,c\n", "line 2: it has 3 fields"),
        (
            "source,target\na,\"b\nc,d\n",
            "line 2: a quoted field is never closed",
        ),
    ] {
        assert!(get_open_error("a.csv", text).contains(cause), "{text:?}");
    }
}

#[test]
fn pair_selects_language_columns() {
    let read = |pair: &str| {
        Document::from_bytes("a.csv", "en,de,fr\na,b,c\n", Some(&pair.parse().unwrap()))
    };
    assert_eq!(list_text_pairs(&read("fr-en").unwrap()), [("c", "a")]);
    assert!(read("en-ja").is_err());
}

#[test]
fn header_like_data_row_does_not_skip_preceding_rows() {
    assert_eq!(
        open_document("a.tsv", "File\tDatei\nOriginal\tTranslation\n")
            .segments()
            .len(),
        2
    );
}

#[test]
fn quotation_marks_in_plain_tsv_are_text() {
    let text = "\"Come in\t„Herein\nand sit.\"\tund Platz nehmen.“\n";
    assert_eq!(
        list_text_pairs(&open_document("a.tsv", text))[0],
        ("\"Come in", "„Herein")
    );
    assert_splices(
        "a.tsv",
        text,
        &[create_revision(0, "\"Rein", None)],
        &[("„Herein", "\"Rein")],
    );
    let result = open_document("a.tsv", text).render(&[create_revision(0, "a\tb", None)]);
    assert!(matches!(
        result,
        Err(SaveError::Segment {
            cause: InvalidTarget::Unquoted,
            ..
        })
    ));
}

#[test]
fn edit_that_changes_table_parsing_is_rejected() {
    for (name, text, target) in [
        ("a.csv", "a,b\nc,d;e\n", "x;y"),
        ("a.csv", "a,b\nc,d\n", "x\ty"),
        ("a.tsv", "source\ttarget\na\tb\n", "x\ty\nz"),
    ] {
        let result = open_document(name, text).render(&[create_revision(0, target, None)]);
        let message = result.expect_err(text).to_string();
        assert!(message.contains("told apart"), "{message}");
    }
}

#[test]
fn tsv_export_escapes_formulas() {
    let segment = Segment::new("1".into(), "=SUM(A1)".into(), "a\t\"b\"".into());
    let mut bytes = Vec::new();
    export::write_tsv(&[segment], &mut bytes).unwrap();
    assert!(str::from_utf8(&bytes).unwrap().contains("\t'=SUM(A1)"));
    let document = Document::from_bytes("a.tsv", bytes, None).unwrap();
    assert_eq!(list_text_pairs(&document), [("=SUM(A1)", "a\t\"b\"")]);
}

#[test]
fn json_lines_keeps_every_other_byte_of_a_record() {
    let text = include_str!("../../../tests/files/groceries.jsonl");
    let replacements = [(
        "\"Käse\", \"state\": \"draft\"",
        "\"Quark\\n\", \"state\": \"confirmed\"",
    )];
    assert_splices(
        "a.jsonl",
        text,
        &[create_revision(2, "Quark\n", TranslationState::Confirmed)],
        &replacements,
    );
}

#[test]
fn invalid_record_error_reports_line_number() {
    for (line, cause) in [
        (r#"{"source": "a", "target": "b""#, "line 3: column 29: EOF"),
        (r#"{"src": "a"}"#, "line 3: it has no \"source\""),
        (
            r#"{"source": "a", "mt": "b"}"#,
            "line 3: it has \"mt\" but no \"target\"",
        ),
        (
            r#"{"source": "a", "target": ["b"]}"#,
            "line 3: \"target\" is not a string",
        ),
    ] {
        let message = get_open_error("a.jsonl", format!("{{\"source\": \"a\"}}\n\n{line}\n"));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn line_count_mismatch_reports_both_counts() {
    let directory = tempfile::tempdir().unwrap();
    let (source, target) = (directory.path().join("en"), directory.path().join("de"));
    fs::write(&source, "a\nb\nc\n").unwrap();
    fs::write(&target, "x\n").unwrap();
    let input = DocumentInput::Parallel { source, target };
    for error in [
        Document::open(&input, None).err(),
        input.stream_segments().err(),
    ] {
        let message = error.unwrap().to_string();
        assert!(
            message.contains("en has 3 lines but") && message.contains("de has 1 line;"),
            "{message}"
        );
    }
}

#[test]
fn optional_json_fields_are_coerced() {
    let line = r#"{"source": "a", "target": "b", "max_length": "8", "notes": "Short", "context": 7, "locked": "true", "state": "Confirmed"}
        {"source": "a", "target": "b", "max_length": 9.0, "notes": [{"by": "Jo"}, null], "locked": 0, "state": "hold"}"#;
    let document = open_document("a.jsonl", line);
    let [first, second] = document.segments() else {
        panic!("expected two segments");
    };
    assert_eq!((first.max_length, second.max_length), (Some(8), Some(9)));
    assert_eq!((first.locked, second.locked), (true, false));
    assert_eq!(
        (first.state, second.state),
        (TranslationState::Confirmed, TranslationState::Draft)
    );
    assert_eq!(first.context.as_deref(), Some("7"));
    assert_eq!(first.notes, ["Short"]);
    assert_eq!(second.notes, [r#"{"by": "Jo"}"#, "state: hold"]);
    for (field, cause) in [
        (r#""max_length": 8.5"#, "line 1: the maximum length \"8.5\""),
        (r#""locked": "maybe""#, "line 1: \"locked\" is maybe"),
    ] {
        let message = get_open_error("a.jsonl", format!("{{\"source\": \"a\", {field}}}"));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_json_record_with_mt_and_post_edit_keeps_its_mt() {
    for (mt_key, target_key) in [("mt", "target"), ("mt", "pe"), ("target", "post_edit")] {
        let text = format!(r#"{{"source": "a", "{mt_key}": "raw", "{target_key}": null}}"#);
        let segment = open_document("a.jsonl", &text).segments()[0].clone();
        assert_eq!(segment.machine_translation.as_deref(), Some("raw"));
        assert_eq!(
            (&*segment.target, segment.state),
            ("raw", TranslationState::Draft)
        );
        for (target, state) in [
            ("raw", TranslationState::Confirmed),
            ("new", TranslationState::Draft),
        ] {
            let replacement = ("null", &*format!("{target:?}"));
            assert_splices(
                "a.jsonl",
                &text,
                &[create_revision(0, target, state)],
                &[replacement],
            );
        }
    }
}

#[test]
fn unsupported_format_error_explains_conversion() {
    for (name, expected) in [
        ("job.WSXZ", "unzip it and open the .sdlxliff"),
        ("job.ods", "save it as .xlsx"),
        ("job.rtf", "save it as .docx"),
        ("renamed.csv", "it is a ZIP archive"),
    ] {
        let message = get_open_error(name, b"PK\x03\x04");
        assert!(message.contains(expected), "{message}");
    }
    let directory = tempfile::tempdir().unwrap();
    let error = Document::open(&DocumentInput::File(directory.path().into()), None).err();
    assert!(format!("{:#}", error.unwrap()).contains("name one of the files in it"));
}
