//! Builders of archives for the other tests, and the limits on archives.

use super::*;
use crate::archive::{Archive, MAX_ENTRY_COUNT, create_archive};

pub const WORD_PART: &str = "word/document.xml";
pub const FIRST_SHEET_PART: &str = "xl/sheets/0.xml";

pub fn build_relationships(targets: &[(&str, String)]) -> Vec<u8> {
    let elements = targets.iter().zip(0..).map(|((kind, target), id)| {
        format!(r#"<Relationship Id="r{id}" Type="urn:test/{kind}" Target="{target}"/>"#)
    });
    format!(
        "<Relationships>{}</Relationships>",
        elements.collect::<String>()
    )
    .into()
}

/// Each sheet is the attributes of its `sheet` element, and its part.
pub fn create_workbook(sheets: &[(&str, impl AsRef<[u8]>)], shared_strings: &str) -> Vec<u8> {
    let (mut entries, mut targets, mut elements) = (Vec::new(), Vec::new(), String::new());
    for ((attributes, part), index) in sheets.iter().zip(0..) {
        elements += &format!(r#"<sheet {attributes} r:id="r{index}"/>"#);
        targets.push(("worksheet", format!("sheets/{index}.xml")));
        entries.push((format!("xl/sheets/{index}.xml"), part.as_ref().to_vec()));
    }
    targets.push(("sharedStrings", "/xl/strings.xml".into()));
    let workbook = format!(r#"<workbook xmlns:r="urn:r"><sheets>{elements}</sheets></workbook>"#);
    let other_entries = [
        (
            "_rels/.rels",
            build_relationships(&[("officeDocument", "xl/workbook.xml".into())]),
        ),
        ("xl/workbook.xml", workbook.into()),
        ("xl/_rels/workbook.xml.rels", build_relationships(&targets)),
        (
            "xl/strings.xml",
            format!("<sst>{shared_strings}</sst>").into(),
        ),
    ];
    entries.extend(other_entries.map(|(name, bytes)| (name.to_owned(), bytes)));
    create_archive(&entries).unwrap()
}

pub fn create_word_file(document: &[u8]) -> Vec<u8> {
    let relationships = build_relationships(&[("officeDocument", WORD_PART.into())]);
    create_archive(&[("_rels/.rels", &*relationships), (WORD_PART, document)]).unwrap()
}

pub fn list_entries(bytes: &[u8]) -> Vec<(String, Vec<u8>)> {
    let archive = Archive::new(bytes.to_vec()).unwrap();
    let entries = archive.names().iter().enumerate();
    entries
        .map(|(index, name)| (name.clone(), archive.read_entry(index).unwrap()))
        .collect()
}

pub fn read_entry_text(bytes: &[u8], name: &str) -> String {
    Archive::new(bytes.to_vec())
        .unwrap()
        .read_xml(name)
        .unwrap()
        .decoded
        .text
}

/// Asserts that `revisions` make exactly the `replacement` in the entry `part_name`.
#[track_caller]
pub fn assert_entry_splice(
    document: &Document,
    revisions: &[SegmentRevision],
    part_name: &str,
    (old, new): (&str, &str),
) {
    let original = document.render(&[]).unwrap();
    let revised = document.render(revisions).unwrap();
    let text = read_entry_text(&original, part_name);
    assert_eq!(text.matches(old).count(), 1, "{old}");
    assert_eq!(read_entry_text(&revised, part_name), text.replace(old, new));
    let [mut original, mut revised] = [original, revised].map(|it| list_entries(&it));
    original.retain(|(name, _)| name != part_name);
    revised.retain(|(name, _)| name != part_name);
    assert_eq!(original, revised);
}

#[test]
fn declared_size_is_limited_and_enforced() {
    let original = create_archive(&[("a.mqxliff", "<xliff/>".repeat(100))]).unwrap();
    let central_header = original
        .windows(4)
        .position(|it| it == b"PK\x01\x02")
        .unwrap();
    for (size, expected) in [
        (2u32 << 30, "limit of 1 GiB"),
        (300 << 20, "limit of 256 MiB"),
        (10, "a.mqxliff"),
    ] {
        let mut bytes = original.clone();
        bytes[central_header + 24..][..4].copy_from_slice(&size.to_le_bytes());
        let message = get_open_error("a.mqxlz", bytes);
        assert!(
            message.contains(expected) && !message.contains("XML"),
            "{message}"
        );
    }
}

#[test]
fn entry_count_is_limited() {
    let mut writer = rawzip::ZipArchiveWriter::new(Vec::new());
    for index in 0..=MAX_ENTRY_COUNT {
        writer.new_dir(format!("{index}/")).create().unwrap();
    }
    let message = get_open_error("a.sdlppx", writer.finish().unwrap());
    assert!(
        message.contains("more entries than the limit of 10000"),
        "{message}"
    );
}

#[test]
fn unreadable_container_error_names_the_cause() {
    assert!(get_open_error("a.xlsx", b"\xD0\xCF\x11\xE0").contains("password-protected"));
    assert!(get_open_error("a.xlsx", "source,target").contains("not a complete ZIP archive"));
    assert!(get_open_error("a.xlsx", create_word_file(b"<document/>")).contains("not an Excel"));
}
