//! Writes a workbook with the source, MT, post-edit, state and comment of each segment.

use anyhow::{Context, Result, ensure};
use unicode_width::UnicodeWidthStr;

use super::{
    OFFICE_RELATIONSHIPS, OfficePart, WORKBOOK_HEADER, create_office_file, get_comment,
    get_original, get_state_label, to_display_text,
};
use crate::Segment;
use crate::office::xlsx::{check_cell_length, escape_cell_text, format_cell_reference};
use crate::xml::escape;

const NAMESPACE: &str = r#"xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main""#;
/// Excel's limit, less the header.
const MAX_SEGMENT_COUNT: usize = 1_048_575;
/// In characters.
const COLUMN_WIDTHS: [usize; 6] = [14, 45, 45, 45, 13, 32];
/// In points.
const LINE_HEIGHT: usize = 15;
const MAX_ROW_HEIGHT: usize = 409;
const POST_EDIT_COLUMN: usize = 3;

/// An index into `cellXfs`.
#[derive(Clone, Copy)]
enum CellStyle {
    Text = 1,
    Header,
    /// A post-edit that differs from the MT.
    Edited,
}

/// Each segment's `machine_translation` and `flag_comment` fill the MT and comment columns.
pub fn write_xlsx(segments: &[Segment]) -> Result<Vec<u8>> {
    ensure!(
        segments.len() <= MAX_SEGMENT_COUNT,
        "a sheet holds at most {MAX_SEGMENT_COUNT} segments, and there are {}",
        segments.len()
    );
    let mut rows = build_row(1, WORKBOOK_HEADER, |_| CellStyle::Header)?;
    for (segment, row_number) in segments.iter().zip(2..) {
        let original = get_original(segment);
        let (state, comment) = (
            get_state_label(segment),
            get_comment(segment).unwrap_or_default(),
        );
        let texts = [
            &*segment.id,
            &segment.source,
            original,
            &segment.target,
            state,
            comment,
        ];
        let select_style = |column| match column {
            POST_EDIT_COLUMN if original != segment.target => CellStyle::Edited,
            _ => CellStyle::Text,
        };
        let row = build_row(row_number, texts, select_style);
        rows += &row.with_context(|| format!("segment {:?}", segment.id))?;
    }
    let columns = COLUMN_WIDTHS.iter().zip(1..).map(|(width, number)| {
        format!(r#"<col min="{number}" max="{number}" width="{width}" customWidth="1"/>"#)
    });
    let columns: String = columns.collect();
    let last_cell = format_cell_reference(WORKBOOK_HEADER.len() - 1, segments.len() + 1);
    let sheet = OfficePart {
        name: "worksheets/sheet1.xml",
        relationship: "worksheet",
        content_type: "spreadsheetml.worksheet",
        xml: format!(
            r#"<worksheet {NAMESPACE}><sheetPr><pageSetUpPr fitToPage="1"/></sheetPr><sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>{columns}</cols><sheetData>{rows}</sheetData><autoFilter ref="A1:{last_cell}"/><pageSetup orientation="landscape" fitToHeight="0"/></worksheet>"#
        ),
    };
    let styles = OfficePart {
        name: "styles.xml",
        relationship: "styles",
        content_type: "spreadsheetml.styles",
        xml: build_styles(),
    };
    let workbook = OfficePart {
        name: "workbook.xml",
        relationship: "officeDocument",
        content_type: "spreadsheetml.sheet.main",
        xml: format!(
            r#"<workbook {NAMESPACE} xmlns:r="{OFFICE_RELATIONSHIPS}"><bookViews><workbookView/></bookViews><sheets><sheet name="Review" sheetId="1" r:id="rId1"/></sheets></workbook>"#
        ),
    };
    create_office_file("xl", workbook, &[sheet, styles])
}

fn build_row(
    number: usize,
    texts: [&str; 6],
    select_style: impl Fn(usize) -> CellStyle,
) -> Result<String> {
    let (mut cells, mut line_count) = (String::new(), 1);
    for (column, text) in texts.map(to_display_text).iter().enumerate() {
        check_cell_length(text)?;
        let count_wrapped_lines = |line: &str| line.width() / COLUMN_WIDTHS[column] + 1;
        line_count = line_count.max(text.split('\n').map(count_wrapped_lines).sum());
        let (reference, style) = (
            format_cell_reference(column, number),
            select_style(column) as u8,
        );
        let text = escape(&escape_cell_text(text));
        cells += &format!(
            r#"<c r="{reference}" s="{style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>"#
        );
    }
    // LibreOffice does not fit a row to its wrapped text when it opens the file.
    let height = MAX_ROW_HEIGHT.min(line_count * LINE_HEIGHT);
    Ok(format!(r#"<row r="{number}" ht="{height}">{cells}</row>"#))
}

/// Every [`CellStyle`] has the number format 49 (Text), so that what a reviewer types does not
/// become a number, a date or a formula.
fn build_styles() -> String {
    let fonts = ["", "<b/>"]
        .map(|weight| format!(r#"<font>{weight}<sz val="11"/><name val="Calibri"/></font>"#))
        .concat();
    let fills = ["FFE7E6E6", "FFFFF2CC"]
        .map(|color| format!(r#"<fill><patternFill patternType="solid"><fgColor rgb="{color}"/></patternFill></fill>"#))
        .concat();
    let formats = [(0, 0), (1, 2), (0, 3)].map(|(font, fill)| {
        format!(r#"<xf numFmtId="49" fontId="{font}" fillId="{fill}" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1" applyFill="1" applyAlignment="1"><alignment vertical="top" wrapText="1"/></xf>"#)
    });
    let formats = formats.concat();
    // Excel reserves the first two fills.
    format!(
        r#"<styleSheet {NAMESPACE}><fonts count="2">{fonts}</fonts><fills count="4"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>{fills}</fills><borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders><cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="4"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>{formats}</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"#
    )
}
