//! Excel workbooks.

use super::archives::*;
use super::*;
use crate::input::ReferenceFile;

/// A sheet of `rows`, whose cells are separated by `|`. A cell that starts with `<` is XML.
fn build_sheet(rows: &[&str], other_elements: &str) -> String {
    let build_cell = |text: &str| match text {
        _ if text.starts_with('<') => text.to_owned(),
        _ => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let build_row = |row: &&str| {
        format!(
            "<row>{}</row>",
            row.split('|').map(build_cell).collect::<String>()
        )
    };
    let rows: String = rows.iter().map(build_row).collect();
    format!("<worksheet><sheetData>{rows}</sheetData>{other_elements}</worksheet>")
}

fn open_sheet(rows: &[&str], other_elements: &str, shared_strings: &str) -> Document {
    let sheet = build_sheet(rows, other_elements);
    let bytes = create_workbook(&[(r#"name="S""#, sheet)], shared_strings);
    Document::from_bytes("a.xlsx", bytes, None).unwrap()
}

#[test]
fn reads_each_visible_sheet_that_has_a_header() {
    let sheets = [
        (r#"name="Read me""#, &["Deliver by Monday"][..]),
        (
            r#"name="UI""#,
            &[
                "Shop",
                "",
                "Price|en|de|Max length",
                "3|Pay|Zahlen|<c><v>9</v></c>",
            ],
        ),
        (r#"name="Old" state="hidden""#, &["en|de", "Go|Los"]),
        (
            r#"name="Mail""#,
            &["ID|Source|MT|Post-edit", "greeting|Hello|Hallo"],
        ),
    ];
    let bytes = create_workbook(
        &sheets.map(|(name, rows)| (name, build_sheet(rows, ""))),
        "",
    );
    let document = Document::from_bytes("a.xlsx", bytes, None).unwrap();
    assert_eq!(
        list_text_pairs(&document),
        [("Pay", "Zahlen"), ("Hello", "Hallo")]
    );
    let fields = map_segments(&document, |it| (&*it.id, it.max_length));
    assert_eq!(fields, [("UI/1", Some(9)), ("Mail/greeting", None)]);
    let warning = document.warning().unwrap();
    assert!(
        warning.contains("\"Read me\"") && warning.contains("\"Old\""),
        "{warning}"
    );
    let confirmation = create_revision(1, "Hallo", TranslationState::Confirmed);
    let cell = r#"<c r="D2" t="inlineStr"><is><t xml:space="preserve">Hallo</t></is></c>"#;
    let expected = format!("{cell}</row></sheetData>");
    assert_entry_splice(
        &document,
        &[confirmation],
        "xl/sheets/3.xml",
        ("</row></sheetData>", &expected),
    );
}

#[test]
fn pair_selects_among_sheets_in_different_languages() {
    let sheets = [
        (r#"name="DE""#, ["en|de", "Go|Los"]),
        (r#"name="FR""#, ["en|fr", "Go|Allez"]),
    ];
    let bytes = create_workbook(
        &sheets.map(|(name, rows)| (name, build_sheet(&rows, ""))),
        "",
    );
    assert!(get_open_error("a.xlsx", bytes.clone()).contains("--pair"));
    let document = Document::from_bytes("a.xlsx", bytes, Some(&"en-fr".parse().unwrap())).unwrap();
    assert_eq!(list_text_pairs(&document), [("Go", "Allez")]);
}

#[test]
fn formula_like_target_replaces_only_its_cell_and_stays_text() {
    let cell = r#"<c r="B2" s="7" t="s"><v>0</v></c>"#;
    let rows = [
        "source|target",
        &format!("Sum|{cell}"),
        r#"Total|<c t="s"><v>0</v></c>"#,
    ];
    let document = open_sheet(&rows, "", "<si><t>Summe</t></si>");
    let expected = r#"<c r="B2" s="7" t="inlineStr"><is><t xml:space="preserve">=1+_x005F_x0031_</t></is></c>"#;
    let revision = create_revision(0, "=1+_x0031_", None);
    assert_entry_splice(&document, &[revision], FIRST_SHEET_PART, (cell, expected));
    assert_rejected(&document, 0, &"😀".repeat(16_384), "at most 32767");
}

#[test]
fn rich_text_keeps_its_runs_and_omits_phonetic_guides() {
    let string = r#"<si><r><t>Den </t></r><r><rPr><b/></rPr><t>roten</t></r><r><t>_x000D_
Knopf</t></r><rPh><t>x</t></rPh></si>"#;
    let document = open_sheet(
        &["source|target", r#"Red|<c t="s"><v>0</v></c>"#],
        "",
        string,
    );
    assert_eq!(document.segments()[0].target, "Den roten\nKnopf");
    let bytes = document
        .render(&[create_revision(0, "Den blauen\nKnopf", None)])
        .unwrap();
    let expected = r#"<r><rPr><b></b></rPr><t xml:space="preserve">blauen</t></r>"#;
    assert!(read_entry_text(&bytes, FIRST_SHEET_PART).contains(expected));
}

#[test]
fn formulas_merged_cells_and_numbers_are_locked() {
    let rows = [
        "source|target",
        "Heading",
        r#"Copy|<c t="str"><f>A3</f><v>Copy</v></c>"#,
        "Upper|Oben",
        "Lower",
        "<c><v>1.1000000000000001</v></c>",
    ];
    let merges = r#"<mergeCells><mergeCell ref="B4:B5"/><mergeCell ref="A2:B2"/></mergeCells>"#;
    let document = open_sheet(&rows, merges, "");
    assert_eq!(
        map_segments(&document, |it| (&*it.source, it.locked)),
        [
            ("Copy", true),
            ("Upper", false),
            ("Lower", true),
            ("1.1", true)
        ]
    );
}

#[test]
fn new_cell_gets_the_style_of_its_column() {
    let columns = r#"<cols><col min="2" max="3" style="4"/></cols>"#;
    let document = open_sheet(&["source|target", "Go"], columns, "");
    let bytes = document.render(&[create_revision(0, "Los", None)]).unwrap();
    assert!(read_entry_text(&bytes, FIRST_SHEET_PART).contains(r#"<c r="B2" s="4" "#));
}

#[test]
fn only_two_columns_need_no_header() {
    let document = open_sheet(&["|Go on|Weiter"], "", "");
    assert_eq!(list_text_pairs(&document), [("Go on", "Weiter")]);
    assert!(
        document
            .warning()
            .unwrap()
            .contains("no header was recognized")
    );
    let bytes = create_workbook(&[(r#"name="S""#, build_sheet(&["a|b|c"], ""))], "");
    assert!(get_open_error("a.xlsx", bytes).contains("no visible sheet has a header"));
}

#[test]
fn error_names_the_sheet_and_the_row() {
    let sheet = build_sheet(&["source|target|max length", "a|b|short"], "");
    let message = get_open_error("a.xlsx", create_workbook(&[(r#"name="UI""#, sheet)], ""));
    assert!(
        message.starts_with("a.xlsx: sheet \"UI\", row 2: "),
        "{message}"
    );
}

#[test]
fn workbook_is_a_reference_file_with_statuses() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("terms.xlsx");
    let sheet = build_sheet(&["en|de|status", "button|Knopf|forbidden"], "");
    std::fs::write(&path, create_workbook(&[(r#"name="S""#, sheet)], "")).unwrap();
    let reference = ReferenceFile::read(&path, Some(&"en-de".parse().unwrap())).unwrap();
    assert_eq!(reference.units[0].statuses, ["forbidden"]);
}
