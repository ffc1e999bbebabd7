//! Word tables.

use super::archives::*;
use super::*;

/// A table of `rows`, whose cells are separated by `|`. A cell that starts with `<` is XML.
fn build_table(rows: &[&str]) -> String {
    let build_cell = |text: &str| match text {
        _ if text.starts_with("<trPr>") => text.to_owned(),
        _ if text.starts_with('<') => format!("<tc>{text}</tc>"),
        _ => format!("<tc><p><r><t>{text}</t></r></p></tc>"),
    };
    let build_row = |row: &&str| {
        format!(
            "<tr>{}</tr>",
            row.split('|').map(build_cell).collect::<String>()
        )
    };
    format!(
        "<tbl>{}</tbl>",
        rows.iter().map(build_row).collect::<String>()
    )
}

fn create_file(body: &str) -> Vec<u8> {
    create_word_file(
        format!(r#"<document xmlns="urn:w"><body>{body}</body></document>"#).as_bytes(),
    )
}

fn open_rows(rows: &[&str]) -> Document {
    Document::from_bytes("a.docx", create_file(&build_table(rows)), None).unwrap()
}

#[track_caller]
fn assert_cell_edit(cell: &str, [old_target, new_target]: [&str; 2], replacement: (&str, &str)) {
    let document = open_rows(&["source|target", &format!("a|{cell}")]);
    assert_eq!(document.segments()[0].target, old_target);
    assert_entry_splice(
        &document,
        &[create_revision(0, new_target, None)],
        WORD_PART,
        replacement,
    );
}

#[test]
fn edit_keeps_formatting_links_and_tracked_changes() {
    let cell = r#"<p><pPr><tabs><tab/></tabs></pPr><del><r><delText>Die</delText></r></del><ins><r><t xml:space="preserve">Den </t></r></ins><hyperlink><r><rPr><b/></rPr><t>roten</t></r></hyperlink><r><tab/><t>Knopf</t></r></p>"#;
    let expected = r#"<t xml:space="preserve">blauen</t>"#;
    assert_cell_edit(
        cell,
        ["Den roten\tKnopf", "Den blauen\tKnopf"],
        ("<t>roten</t>", expected),
    );
}

#[test]
fn paragraphs_stay_until_their_line_break_is_removed() {
    let cell = "<p><r><t>Eins</t></r></p><p><pPr><jc/></pPr><r><t>Zwei</t></r></p>";
    let expected = r#"<t xml:space="preserve">Eins </t>"#;
    assert_cell_edit(
        cell,
        ["Eins\nZwei", "Eins \nZwei"],
        ("<t>Eins</t>", expected),
    );
    let expected = r#"<p><r><t xml:space="preserve">Eins </t></r><r><t>Zwei</t></r></p>"#;
    assert_cell_edit(cell, ["Eins\nZwei", "Eins Zwei"], (cell, expected));
}

#[test]
fn text_in_an_empty_cell_takes_the_format_of_the_paragraph_mark() {
    let expected = r#"</pPr><r><rPr><i/></rPr><t xml:space="preserve">a</t><br/><t xml:space="preserve">b</t></r>"#;
    assert_cell_edit(
        "<p><pPr><rPr><ins/><i/></rPr></pPr></p>",
        ["", "a\nb"],
        ("</pPr>", expected),
    );
}

#[test]
fn merged_and_deleted_cells_do_not_shift_columns() {
    let document = open_rows(&[
        r#"ID|<tcPr><gridSpan val="2"/></tcPr><p><r><t>Source</t></r></p>|Target"#,
        r#"1|<tcPr><gridSpan val="3"/></tcPr><p><r><t>Heading</t></r></p>"#,
        r#"2|Upper|<tcPr><gridSpan val="2"/><vMerge val="restart"/></tcPr><p><r><t>Oben</t></r></p>"#,
        r#"3|Lower|<tcPr><gridSpan val="2"/><vMerge/></tcPr><p/>"#,
        "<trPr><del/></trPr>|4|Deleted|Gelöscht",
        "ID|Source|Target",
        r#"<trPr><gridBefore val="1"/></trPr>|<tcPr><gridSpan val="2"/></tcPr><p><r><t>Late</t></r></p>|Spät"#,
    ]);
    assert_eq!(
        map_segments(&document, |it| (&*it.source, &*it.target, it.locked)),
        [
            ("Upper", "Oben", false),
            ("Lower", "", true),
            ("Late", "Spät", false)
        ]
    );
}

#[test]
fn nested_table_is_read() {
    let inner_table = build_table(&["en|de", "Go|Los"]);
    assert_eq!(
        list_text_pairs(&open_rows(&[&format!("{inner_table}<p/>")])),
        [("Go", "Los")]
    );
}

#[test]
fn monolingual_document_error_says_what_to_do() {
    let prose = "<p><r><t>Check the valve before each use.</t></r></p>";
    for body in [
        prose.to_owned(),
        prose.to_owned() + &build_table(&["Weight|3 kg"]),
    ] {
        let message = get_open_error("a.docx", create_file(&body));
        assert!(message.contains("convert it to XLIFF"), "{message}");
    }
}
