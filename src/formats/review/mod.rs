//! Review tables: written as Word or Excel files for a reviewer, and read back as edits.

mod docx;
mod edits;
mod xlsx;

use anyhow::Result;
use postedit_text::inline::{TextPart, split_at_stand_ins};

pub use self::docx::write_docx;
pub use self::edits::{ReviewTableRow, read_review_table_rows};
pub use self::xlsx::write_xlsx;
use super::Segment;
use super::archive::create_archive;
use super::xml::is_xml_character;

pub(super) const WORD_HEADER: [&str; 4] = ["ID", "Source", "Target", "State"];
pub(super) const WORKBOOK_HEADER: [&str; 6] =
    ["ID", "Source", "MT", "Post-edit", "State", "Comment"];
const XML_DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";
const OFFICE_RELATIONSHIPS: &str =
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
/// Stands for the comment of a flag that has none.
const EMPTY_FLAG_COMMENT: &str = "Flagged";

/// One part of a new Office file.
struct OfficePart {
    /// Relative to the directory of the main part.
    name: &'static str,
    /// The last path segment of its relationship type.
    relationship: &'static str,
    /// What follows `officedocument.` in its content type.
    content_type: &'static str,
    xml: String,
}

/// Packs the `main` part and its `related` parts, which have the ids `rId1`, `rId2` and so on.
fn create_office_file(
    directory: &str,
    main: OfficePart,
    related: &[OfficePart],
) -> Result<Vec<u8>> {
    let build_relationships = |parts: &[OfficePart], base: &str| {
        let elements = parts.iter().zip(1..).map(|(part, number)| {
            let OfficePart { name, relationship, .. } = part;
            format!(r#"<Relationship Id="rId{number}" Type="{OFFICE_RELATIONSHIPS}/{relationship}" Target="{base}{name}"/>"#)
        });
        let elements: String = elements.collect();
        format!(
            r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{elements}</Relationships>"#
        )
    };
    let parts = || std::iter::once(&main).chain(related);
    let overrides = parts().map(|OfficePart { name, content_type, .. }| {
        format!(r#"<Override PartName="/{directory}/{name}" ContentType="application/vnd.openxmlformats-officedocument.{content_type}+xml"/>"#)
    });
    let content_types = format!(
        r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>{}</Types>"#,
        overrides.collect::<String>()
    );
    let root_relationships =
        build_relationships(std::slice::from_ref(&main), &format!("{directory}/"));
    let mut entries = vec![
        ("[Content_Types].xml".to_owned(), content_types),
        ("_rels/.rels".to_owned(), root_relationships),
        (
            format!("{directory}/_rels/{}.rels", main.name),
            build_relationships(related, ""),
        ),
    ];
    entries.extend(parts().map(|part| (format!("{directory}/{}", part.name), part.xml.clone())));
    for (_, xml) in &mut entries {
        xml.insert_str(0, XML_DECLARATION);
    }
    create_archive(&entries)
}

/// The text that tracked changes start from.
fn get_original(segment: &Segment) -> &str {
    segment
        .machine_translation
        .as_ref()
        .unwrap_or(&segment.target)
}

fn get_state_label(segment: &Segment) -> &'static str {
    if segment.locked {
        "locked"
    } else {
        segment.state.name()
    }
}

fn get_comment(segment: &Segment) -> Option<&str> {
    let comment = segment.flag_comment.as_deref()?.trim();
    Some(if comment.is_empty() {
        EMPTY_FLAG_COMMENT
    } else {
        comment
    })
}

/// Whether a review table shows `c` as U+FFFD.
fn is_unprintable(c: char) -> bool {
    !is_xml_character(c) || (c.is_control() && !matches!(c, '\t' | '\n' | '\r'))
}

/// `text` as a review table shows it: inline codes as their labels, and line breaks as LF.
fn to_display_text(text: &str) -> String {
    let parts = split_at_stand_ins(text).map(|(TextPart::Text(part) | TextPart::Tag(part))| part);
    let text = parts.collect::<String>().replace("\r\n", "\n");
    text.replace('\r', "\n").replace(is_unprintable, "\u{FFFD}")
}
