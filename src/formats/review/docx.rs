//! Writes a Word table whose targets are tracked changes against the MT, with flags as comments.

use anyhow::Result;
use postedit_text::inline::{TextPart, split_at_stand_ins};
use postedit_text::{Language, LanguagePair};
use unicode_bidi::{Direction, get_base_direction};

use super::{
    OfficePart, WORD_HEADER, create_office_file, get_comment, get_original, get_state_label,
    to_display_text,
};
use crate::Segment;
use crate::office::docx::build_run_content;
use crate::word_diff::{Hunk, diff_words};
use crate::xml::escape;

const NAMESPACE: &str = r#"xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main""#;
const AUTHOR: &str = r#"w:author="Post-editor""#;
/// In twentieths of a point, for an A4 landscape page.
const COLUMN_WIDTHS: [usize; 4] = [1700, 5800, 5800, 1500];
const PAGE_SETUP: &str = r#"<w:sectPr><w:pgSz w:w="16838" w:h="11906" w:orient="landscape"/><w:pgMar w:top="1019" w:right="1019" w:bottom="1019" w:left="1019" w:header="500" w:footer="500" w:gutter="0"/></w:sectPr>"#;
const STYLES: &str = r#"<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri" w:cs="Arial"/><w:sz w:val="21"/><w:szCs w:val="21"/></w:rPr></w:rPrDefault><w:pPrDefault><w:pPr><w:spacing w:before="50" w:after="50"/></w:pPr></w:pPrDefault></w:docDefaults><w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/></w:style>"#;
const SETTINGS: &str = r#"<w:trackRevisions/><w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>"#;
const BOLD: &str = "<w:b/>";
const GRAY: &str = r#"<w:noProof/><w:color w:val="666666"/>"#;
const CODE_COLOR: &str = r#"<w:noProof/><w:color w:val="7030A0"/>"#;

/// A document that has tracking turned on. Each segment's `machine_translation` is the text before
/// the tracked changes, and its `flag_comment` becomes a comment.
pub fn write_docx(
    title: &str,
    segments: &[Segment],
    pair: Option<&LanguagePair>,
) -> Result<Vec<u8>> {
    let mut writer = TableWriter::default();
    let header = WORD_HEADER.map(|name| build_label(name, BOLD));
    let mut rows = build_row(
        "<w:tblHeader/>",
        r#"<w:shd w:val="clear" w:color="auto" w:fill="E7E6E6"/>"#,
        header,
    );
    for segment in segments {
        rows += &writer.build_segment_row(segment, segment.languages.as_ref().or(pair));
    }
    let borders = ["top", "left", "bottom", "right", "insideH", "insideV"]
        .map(|side| format!(r#"<w:{side} w:val="single" w:sz="4" w:space="0" w:color="BFBFBF"/>"#))
        .concat();
    let grid = COLUMN_WIDTHS
        .map(|width| format!(r#"<w:gridCol w:w="{width}"/>"#))
        .concat();
    let table_width: usize = COLUMN_WIDTHS.iter().sum();
    let languages = pair.map(|pair| format!(" ({} → {})", pair.source, pair.target));
    let heading = build_label(&format!("{title}{}", languages.unwrap_or_default()), BOLD);
    let instructions = build_label("Edit only the Target column, and keep its tags.", GRAY);
    let body = format!(
        r#"<w:body>{heading}{instructions}<w:tbl><w:tblPr><w:tblW w:w="{table_width}" w:type="dxa"/><w:tblBorders>{borders}</w:tblBorders><w:tblLayout w:type="fixed"/><w:tblCellMar><w:left w:w="100" w:type="dxa"/><w:right w:w="100" w:type="dxa"/></w:tblCellMar></w:tblPr><w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl><w:p/>{PAGE_SETUP}</w:body>"#
    );
    let create_part = |name, relationship, content_type, root: &str, content: &str| OfficePart {
        name,
        relationship,
        content_type,
        xml: format!("<w:{root} {NAMESPACE}>{content}</w:{root}>"),
    };
    create_office_file(
        "word",
        create_part(
            "document.xml",
            "officeDocument",
            "wordprocessingml.document.main",
            "document",
            &body,
        ),
        &[
            create_part(
                "styles.xml",
                "styles",
                "wordprocessingml.styles",
                "styles",
                STYLES,
            ),
            create_part(
                "settings.xml",
                "settings",
                "wordprocessingml.settings",
                "settings",
                SETTINGS,
            ),
            create_part(
                "comments.xml",
                "comments",
                "wordprocessingml.comments",
                "comments",
                &writer.comments,
            ),
        ],
    )
}

#[derive(Default)]
struct TableWriter {
    /// The last id of a tracked change or a comment.
    last_id: usize,
    /// The XML of the comments.
    comments: String,
}

impl TableWriter {
    fn allocate_id(&mut self) -> usize {
        self.last_id += 1;
        self.last_id
    }

    fn build_segment_row(&mut self, segment: &Segment, pair: Option<&LanguagePair>) -> String {
        let source_style = TextStyle::new(&segment.source, pair.map(|pair| &pair.source));
        let target_style = TextStyle::new(&segment.target, pair.map(|pair| &pair.target));
        let mut target =
            self.build_tracked_runs(get_original(segment), &segment.target, &target_style);
        if let Some(comment) = get_comment(segment) {
            let (id, paragraph) = (self.allocate_id(), build_label(comment, ""));
            self.comments += &format!(r#"<w:comment w:id="{id}" {AUTHOR}>{paragraph}</w:comment>"#);
            target = format!(
                r#"<w:commentRangeStart w:id="{id}"/>{target}<w:commentRangeEnd w:id="{id}"/><w:r><w:commentReference w:id="{id}"/></w:r>"#
            );
        }
        let cells = [
            build_label(&segment.id, GRAY),
            source_style.build_paragraph(&source_style.build_runs(&segment.source, "t")),
            target_style.build_paragraph(&target),
            build_label(get_state_label(segment), GRAY),
        ];
        build_row("", "", cells)
    }

    fn build_tracked_runs(&mut self, old: &str, new: &str, style: &TextStyle) -> String {
        let mut hunks = diff_words(old, new);
        // One change over several words is easier to review than one for each word.
        hunks.dedup_by(|next: &mut Hunk, previous| {
            let is_adjacent = old[previous.old.end..next.old.start].trim().is_empty();
            if is_adjacent {
                (previous.old.end, previous.new.end) = (next.old.end, next.new.end);
            }
            is_adjacent
        });
        let (mut xml, mut copied_end) = (String::new(), 0);
        for hunk in hunks {
            xml += &style.build_runs(&new[copied_end..hunk.new.start], "t");
            copied_end = hunk.new.end;
            for (element, text_element, text) in [
                ("del", "delText", &old[hunk.old]),
                ("ins", "t", &new[hunk.new]),
            ] {
                if !text.is_empty() {
                    let (id, runs) = (self.allocate_id(), style.build_runs(text, text_element));
                    xml += &format!(r#"<w:{element} w:id="{id}" {AUTHOR}>{runs}</w:{element}>"#);
                }
            }
        }
        xml + &style.build_runs(&new[copied_end..], "t")
    }
}

/// The direction and the proofing language of a cell.
struct TextStyle {
    is_right_to_left: bool,
    /// A `lang` element, or nothing.
    language: String,
}

impl TextStyle {
    fn new(text: &str, language: Option<&Language>) -> Self {
        // Word keeps a language for each class of scripts.
        let attribute = match language.map(Language::code) {
            Some("ar" | "ckb" | "dv" | "fa" | "he" | "iw" | "ps" | "ug" | "ur" | "yi") => "bidi",
            Some("ja" | "ko" | "zh") => "eastAsia",
            _ => "val",
        };
        let element =
            language.map(|it| format!(r#"<w:lang w:{attribute}="{}"/>"#, escape(it.tag())));
        Self {
            is_right_to_left: attribute == "bidi" || get_base_direction(text) == Direction::Rtl,
            language: element.unwrap_or_default(),
        }
    }

    fn build_paragraph(&self, runs: &str) -> String {
        let direction = if self.is_right_to_left {
            "<w:bidi/>"
        } else {
            ""
        };
        format!(
            "<w:p><w:pPr>{direction}<w:rPr>{}</w:rPr></w:pPr>{runs}</w:p>",
            self.language
        )
    }

    fn build_runs(&self, text: &str, text_element: &str) -> String {
        let runs = split_at_stand_ins(text).map(|part| match part {
            TextPart::Tag(label) => build_run(label, CODE_COLOR, text_element),
            TextPart::Text(text) => {
                let is_right_to_left =
                    self.is_right_to_left && get_base_direction(text) != Direction::Ltr;
                let direction = if is_right_to_left { "<w:rtl/>" } else { "" };
                build_run(text, &[direction, &self.language].concat(), text_element)
            }
        });
        runs.collect()
    }
}

fn build_run(text: &str, format: &str, text_element: &str) -> String {
    let content = build_run_content(&to_display_text(text), "w:", text_element, escape);
    format!("<w:r><w:rPr>{format}</w:rPr>{content}</w:r>")
}

fn build_label(text: &str, format: &str) -> String {
    format!("<w:p>{}</w:p>", build_run(text, format, "t"))
}

fn build_row(row_properties: &str, cell_properties: &str, paragraphs: [String; 4]) -> String {
    let cells = COLUMN_WIDTHS.iter().zip(paragraphs).map(|(width, paragraph)| {
        format!(r#"<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{cell_properties}</w:tcPr>{paragraph}</w:tc>"#)
    });
    format!(
        "<w:tr><w:trPr>{row_properties}</w:trPr>{}</w:tr>",
        cells.collect::<String>()
    )
}
