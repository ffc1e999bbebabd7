//! Review tables, and reading them back.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::archives::*;
use super::*;
use crate::review::{ReviewTableRow, read_review_table_rows, write_docx, write_xlsx};

const EXTENSIONS: [&str; 3] = ["docx", "xlsx", "tsv"];

fn create_segment(source: &str, machine_translation: &str, target: &str) -> Segment {
    Segment {
        machine_translation: Some(encode_tags(machine_translation)),
        ..Segment::new("007".into(), encode_tags(source), encode_tags(target))
    }
}

/// Exports `segment` as a table, and reads its row back.
fn read_back(segment: &Segment, extension: &str) -> ReviewTableRow {
    let segments = std::slice::from_ref(segment);
    let mut bytes = Vec::new();
    match extension {
        "docx" => bytes = write_docx("a.xlf", segments, None).unwrap(),
        "xlsx" => bytes = write_xlsx(segments).unwrap(),
        _ => crate::export::write_tsv(segments, &mut bytes).unwrap(),
    }
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("review").with_extension(extension);
    fs::write(&path, bytes).unwrap();
    // Both codes are also column names.
    let pair = "mt-id".parse().unwrap();
    read_review_table_rows(&path, Some(&pair))
        .unwrap()
        .unwrap()
        .remove(0)
}

/// The target that `segment` gets from a table in which the reviewer has typed `cell`.
fn resolve_cell(segment: &Segment, cell: &str, extension: &str) -> anyhow::Result<String> {
    let reviewed = Segment {
        target: cell.into(),
        ..segment.clone()
    };
    read_back(&reviewed, extension).resolve_target(segment)
}

#[test]
fn word_table_tracks_whole_words_and_holds_flags_as_comments() {
    let segment = Segment {
        flag_comment: Some("Which <valve>?".into()),
        ..create_segment(
            "The valve is open.",
            "Das Ventil war geschlossen.",
            "Das Ventil ist offen.",
        )
    };
    let bytes = write_docx("a.xlf", &[segment], None).unwrap();
    let text = read_entry_text(&bytes, WORD_PART);
    let tree = crate::xml::parse(&text).unwrap();
    let list_texts = |name| -> Vec<String> {
        let elements = tree.descendants().filter(|node| node.has_tag_name(name));
        elements.map(crate::xml::get_text_content).collect()
    };
    assert_eq!(
        [list_texts("del"), list_texts("ins")],
        [["war geschlossen"], ["ist offen"]]
    );
    let document = Document::from_bytes("a.docx", bytes, None).unwrap();
    assert_eq!(document.segments()[0].notes, ["Which <valve>?"]);
}

#[test]
fn labels_become_codes_again() {
    let segment = create_segment("«<g1>»Go«</g1>» <b>", "", "«<g1>»Los«</g1>»");
    for extension in EXTENSIONS {
        let target = resolve_cell(&segment, "<b> <g1>Start</g1>", extension).unwrap();
        assert_eq!(target, encode_tags("<b> «<g1>»Start«</g1>»"));
    }
}

#[test]
fn ambiguous_cell_is_rejected() {
    for (segment, cell, expected) in [
        (
            create_segment("«<x1/>» is <x1/>", "", "a"),
            "<x1/>",
            "looks like one of its tags",
        ),
        (
            create_segment("a", "", "b\u{1F}"),
            "c\u{FFFD}",
            "control character",
        ),
    ] {
        let message = resolve_cell(&segment, cell, "xlsx")
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn row_with_another_source_is_rejected() {
    for extension in EXTENSIONS {
        let row = read_back(&create_segment("Open", "", "Auf"), extension);
        let error = row
            .resolve_target(&create_segment("Closed", "", "Zu"))
            .unwrap_err();
        assert!(error.to_string().starts_with("its source is \"Open\""));
    }
}

#[test]
fn post_edit_column_is_read_even_if_empty_or_boolean() {
    let segment = create_segment("Yes, please", "Ja, bitte", "Gern");
    for cell in ["Ja", ""] {
        assert_eq!(resolve_cell(&segment, cell, "xlsx").unwrap(), cell);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn unedited_table_changes_nothing(
        texts in prop::collection::vec(r#"([a ä猫ש😀="'<&\t\r\n\x1b\x{AD}]|«<x1/>»|_x0041_){0,8}"#, 3),
    ) {
        let segment = create_segment(&format!("a{}", texts[0]), &texts[1], &texts[2]);
        for extension in EXTENSIONS {
            let row = read_back(&segment, extension);
            prop_assert_eq!(row.id(), "007");
            prop_assert_eq!(&row.resolve_target(&segment).unwrap(), &segment.target);
        }
    }
}
