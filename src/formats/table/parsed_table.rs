//! Detects a table's dialect and header, and converts its rows to segments.

use anyhow::{Context, Result, bail, ensure};
use postedit_text::LanguagePair;

use super::TableFormat;
use super::columns::{ColumnMapping, HeaderRow};
use super::header_cell::{ColumnRole, HeaderCell};
use super::rows::{CsvDialect, CsvField, CsvRow};
use super::values::{attach_machine_translation, parse_boolean, parse_max_length};
use crate::Segment;
use crate::export::unescape_formula;
use crate::file_format::FileText;
use crate::input::ReferenceUnit;
use crate::review::{WORD_HEADER, WORKBOOK_HEADER};

/// The maximum number of title rows above the header.
const MAX_TITLE_ROWS: usize = 20;
/// The maximum number of a cell's characters that a message quotes.
const MAX_QUOTED_CHARS: usize = 30;
/// The first columns of an exported table. Under any other header, an apostrophe is text.
const EXPORT_HEADER: [&str; 4] = ["id", "source", "target", "state"];

pub struct ParsedTable<'a> {
    text: &'a str,
    pub dialect: CsvDialect,
    pub columns: ColumnMapping,
    header: Option<CsvRow<'a>>,
    /// An "Approved" column in which some row says yes, so that an empty cell means no.
    approval_column: Option<usize>,
    /// The data rows, below the header.
    pub rows: Vec<CsvRow<'a>>,
}

impl<'a> ParsedTable<'a> {
    /// The delimiter is the one that is declared, or shows a header, or splits every row in two.
    pub(super) fn parse(table: &TableFormat, file: &FileText<'a>) -> Result<Self> {
        let dialects = match CsvDialect::from_separator_line(file.text) {
            Some(dialect) => vec![dialect],
            None => table
                .delimiters
                .iter()
                .copied()
                .map(CsvDialect::new)
                .collect(),
        };
        for &dialect in &dialects {
            if let Some((dialect, index, header)) = find_header(file.text, dialect, file.pair) {
                let columns = header.select_columns(file.pair)?;
                let mut parsed = Self::new(file.text, dialect, Some(index), columns)?;
                parsed.ignore_flag_columns(header, file.pair)?;
                return Ok(parsed);
            }
        }
        ensure!(
            !table.requires_header,
            "it is not a tab-separated table with a header; for a table, add the headers source \
             and target or rename it to .tsv; for line-parallel text, give --source and --target"
        );
        let parse_headerless = |&dialect: &CsvDialect| {
            let parsed = Self::new(file.text, dialect, None, ColumnMapping::headerless()).ok()?;
            let has_two_fields =
                |row: &CsvRow| row.len() >= 2 && parsed.check_field_count(row).is_ok();
            parsed.rows.iter().all(has_two_fields).then_some(parsed)
        };
        let mut candidates: Vec<Self> = dialects.iter().filter_map(parse_headerless).collect();
        // Segment text often contains commas but not tabs, so a tab identifies the delimiter.
        let has_tab_delimiter = |parsed: &Self| parsed.dialect.delimiter == '\t';
        if dialects.len() > 1
            && (file.text.contains('\t') || candidates.iter().any(has_tab_delimiter))
        {
            candidates.retain(has_tab_delimiter);
        }
        let is_partial_header = |row: &CsvRow| HeaderRow::parse(row, file.pair).is_partial(row);
        match candidates.pop() {
            Some(parsed)
                if candidates.is_empty() && !parsed.rows.first().is_some_and(is_partial_header) =>
            {
                Ok(parsed)
            }
            _ => bail!(
                "no header names both its source and its target column; call them source and \
                 target, or by the language codes of --pair"
            ),
        }
    }

    fn new(
        text: &'a str,
        mut dialect: CsvDialect,
        header_index: Option<usize>,
        columns: ColumnMapping,
    ) -> Result<Self> {
        let mut rows: Result<Vec<CsvRow>> = dialect.parse_rows(text).collect();
        let is_quoted = |rows: &[CsvRow]| {
            let is_export = header_index
                .and_then(|index| rows.get(index))
                .is_some_and(|it| starts_with_names(it, &EXPORT_HEADER));
            is_export || has_consistent_quoting(rows)
        };
        if dialect.delimiter == '\t' && !rows.as_deref().is_ok_and(is_quoted) {
            dialect.has_quoting = false;
            rows = dialect.parse_rows(text).collect();
        }
        let mut rows = rows?;
        let header_row_count = header_index.map_or(0, |index| rows.len().min(index + 1));
        let header = rows.drain(..header_row_count).next_back();
        Ok(Self {
            text,
            dialect,
            ..Self::from_rows(header, rows, columns)
        })
    }

    /// A table whose cells come from no delimited text.
    pub fn from_rows(
        header: Option<CsvRow<'a>>,
        rows: Vec<CsvRow<'a>>,
        columns: ColumnMapping,
    ) -> Self {
        let is_approval_column = |&&(column, role): &&(usize, ColumnRole)| {
            let mut cells = rows.iter().filter_map(|row| row.get(column));
            role == ColumnRole::Approved
                && cells.any(|cell| parse_boolean(&cell.text) == Some(true))
        };
        let approval_column = columns
            .annotations
            .iter()
            .find(is_approval_column)
            .map(|it| it.0);
        Self {
            approval_column,
            text: "",
            dialect: CsvDialect::new('\t'),
            columns,
            header,
            rows,
        }
    }

    /// Selects the columns again, without the MT and post-edit columns that hold only yes and no.
    pub fn ignore_flag_columns(
        &mut self,
        mut header: HeaderRow,
        pair: Option<&LanguagePair>,
    ) -> Result<()> {
        if !self.starts_with_columns(&WORKBOOK_HEADER) {
            header.remove_flag_columns(&self.rows, self.columns.source);
            self.columns = header.select_columns(pair)?;
        }
        Ok(())
    }

    /// Whether `row` is a copy of the header, as at the top of a page.
    pub fn repeats_header(&self, row: &CsvRow) -> bool {
        let is_copy = |header: &CsvRow| {
            header
                .iter()
                .map(|it| &it.text)
                .eq(row.iter().map(|it| &it.text))
        };
        self.header.as_ref().is_some_and(is_copy)
    }

    fn starts_with_columns(&self, expected_names: &[&str]) -> bool {
        self.header
            .as_ref()
            .is_some_and(|header| starts_with_names(header, expected_names))
    }

    /// Whether cells that resemble formulas have a leading apostrophe, as in an exported table.
    pub fn escapes_formulas(&self) -> bool {
        self.starts_with_columns(&EXPORT_HEADER)
    }

    /// Describes how the first row was read, where it could be a header as well as a segment.
    pub fn describe_header_assumption(&self) -> Option<String> {
        let row = self.header.as_ref().or(self.rows.first())?;
        let [source, target] = [self.columns.source, self.columns.target]
            .map(|column| row.get(column).map(truncate_cell).unwrap_or_default());
        if self.header.is_none() {
            return Some(format!(
                "no header was recognized, so the first row ({source:?}, {target:?}) is a \
                 segment; if it is a header, rename its columns to source and target"
            ));
        }
        let may_be_post_edit = |field: &&CsvField| match HeaderCell::parse(&field.text, None) {
            Some(cell) => cell.role == ColumnRole::Revised,
            None if self.columns.is_target_machine_translation => !field.is_blank(),
            None => field
                .text
                .to_lowercase()
                .replace(['-', ' ', '_'], "")
                .starts_with("postedited"),
        };
        let mut later_columns = row.iter().skip(self.columns.target + 1);
        if let Some(field) = later_columns.find(may_be_post_edit) {
            return Some(format!(
                "edits go into column {target:?}; if they belong in column {:?}, rename that to post-edit",
                truncate_cell(field)
            ));
        }
        self.columns.has_localized_header.then(|| {
            format!("reading column {source:?} as the source and {target:?} as the target")
        })
    }

    pub fn read_segments(&self) -> Result<Vec<Segment>> {
        self.read_units().map(|unit| Ok(unit?.segment)).collect()
    }

    /// Each row below the header, or the reason why it is unreadable.
    pub fn read_units(&self) -> impl Iterator<Item = Result<ReferenceUnit>> {
        let (mut line, mut offset) = (1, 0);
        self.rows.iter().zip(1..).map(move |(row, row_number)| {
            let start = row[0].range.start;
            line += self.text[offset..start].matches('\n').count();
            offset = start;
            self.check_field_count(row)
                .and_then(|()| self.read_unit(row, row_number, line))
                .with_context(|| format!("line {line}"))
        })
    }

    pub fn read_unit(&self, row: &CsvRow, row_number: usize, line: usize) -> Result<ReferenceUnit> {
        let (columns, is_escaped) = (&self.columns, self.escapes_formulas());
        let text = |column: usize| {
            let text = row.get(column).map_or("", |field| &field.text);
            if is_escaped {
                unescape_formula(text)
            } else {
                text
            }
        };
        let get_non_blank =
            |column: usize| Some(text(column).trim()).filter(|text| !text.is_empty());
        let id = columns
            .id
            .and_then(get_non_blank)
            .map_or_else(|| row_number.to_string(), str::to_owned);
        let mut segment =
            Segment::new(id, text(columns.source).into(), text(columns.target).into());
        segment.context = columns.context.and_then(get_non_blank).map(str::to_owned);
        segment.max_length = parse_max_length(columns.max_length.map_or("", text))?;
        let machine_translation = columns
            .machine_translation
            .map(|column| text(column).into());
        let mut unit = ReferenceUnit {
            segment: attach_machine_translation(segment, machine_translation),
            line,
            ..ReferenceUnit::default()
        };
        if columns.is_target_machine_translation {
            unit.statuses.push("draft".into());
        }
        let annotations = columns.annotations.iter();
        for &(column, role) in annotations.take_while(|(column, _)| *column < row.len()) {
            let Some(value) = get_non_blank(column) else {
                if self.approval_column == Some(column) {
                    unit.statuses.push("draft".into());
                }
                continue;
            };
            let without_parenthetical = value.split('(').next().filter(|text| !text.is_empty());
            match (role, without_parenthetical.and_then(parse_boolean)) {
                (ColumnRole::Note, _) => unit.segment.notes.push(value.into()),
                (ColumnRole::Fuzzy, Some(true)) | (ColumnRole::Approved, Some(false)) => {
                    unit.statuses.push("draft".into());
                }
                (ColumnRole::Forbidden, Some(true)) | (ColumnRole::Allowed, Some(false)) => {
                    unit.statuses.push("forbidden".into());
                }
                (ColumnRole::Forbidden, None) => unit.forbidden_targets.push(value.into()),
                (ColumnRole::Status, _)
                | (ColumnRole::Fuzzy | ColumnRole::Approved | ColumnRole::Allowed, None) => {
                    unit.statuses.push(value.into())
                }
                _ => {}
            }
        }
        Ok(unit)
    }

    fn check_field_count(&self, row: &CsvRow) -> Result<()> {
        let width = self.header.as_ref().map_or(2, Vec::len);
        ensure!(
            row.iter().skip(width).all(CsvField::is_blank),
            "it has {} fields but the header has {width}; put quotes around a text that holds {:?}",
            row.len(),
            self.dialect.delimiter,
        );
        Ok(())
    }
}

fn starts_with_names(row: &CsvRow, expected_names: &[&str]) -> bool {
    let names = row.iter().take(expected_names.len()).map(|it| &*it.text);
    names.eq(expected_names.iter().copied())
}

fn truncate_cell(field: &CsvField) -> String {
    field.text.trim().chars().take(MAX_QUOTED_CHARS).collect()
}

/// Returns the header's dialect, its row index and its parsed cells.
pub fn find_header(
    text: &str,
    mut dialect: CsvDialect,
    pair: Option<&LanguagePair>,
) -> Option<(CsvDialect, usize, HeaderRow)> {
    let rows = dialect.parse_rows(text).map_while(Result::ok);
    let (index, row, header) = find_header_row(rows, pair)?;
    dialect.is_padded = row[1..]
        .iter()
        .all(|field| !field.is_quoted && field.text.starts_with(' '));
    Some((dialect, index, header))
}

/// Returns the index, the fields and the parsed cells of the header among the non-blank `rows`.
pub fn find_header_row<'a>(
    rows: impl Iterator<Item = CsvRow<'a>>,
    pair: Option<&LanguagePair>,
) -> Option<(usize, CsvRow<'a>, HeaderRow)> {
    let mut max_non_blank_count = 0;
    for (index, row) in rows.take(MAX_TITLE_ROWS + 1).enumerate() {
        // Below a row with as many non-blank cells, "Original, Translation" is a data row.
        let non_blank_count = row.iter().filter(|field| !field.is_blank()).count();
        let has_cell = |name| row.iter().any(|field| field.is_named(name));
        if non_blank_count > max_non_blank_count || (has_cell("source") && has_cell("target")) {
            // In an exported table, "ID" is not Indonesian and "MT" is not Maltese.
            let is_export = [&EXPORT_HEADER[..], &WORKBOOK_HEADER, &WORD_HEADER]
                .iter()
                .any(|names| starts_with_names(&row, names));
            let header = HeaderRow::parse(&row, pair.filter(|_| !is_export));
            if header.is_complete() {
                return Some((index, row, header));
            }
        }
        max_non_blank_count = max_non_blank_count.max(non_blank_count);
    }
    None
}

/// Spreadsheets quote every field that holds a quotation mark. Other programs write tab-separated
/// text unquoted, where an opening quotation mark must not start a multi-row field.
fn has_consistent_quoting(rows: &[CsvRow]) -> bool {
    let contradicts_quoting = |field: &CsvField| {
        if field.is_quoted {
            field.text.contains('\t') && field.text.contains('\n')
        } else {
            field.text.contains('"')
        }
    };
    !rows.iter().flatten().any(contradicts_quoting)
}
