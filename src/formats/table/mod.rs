//! CSV and TSV, and the column detection that all tables share. Each row is one segment.

mod columns;
mod grid;
mod header_cell;
mod keywords;
mod parsed_table;
mod rows;
#[cfg(test)]
mod tests;
mod values;

use anyhow::{Result, bail, ensure};
use postedit_text::Language;

pub(super) use self::grid::{Grid, GridContents, GridRow, GridUnit};
use self::parsed_table::ParsedTable;
pub use self::values::parse_boolean;
pub(super) use self::values::{attach_machine_translation, get_target_to_write, parse_max_length};
use super::Segment;
use super::export::escape_formula;
use super::file_format::{
    FileFormat, FileText, InvalidTarget, ParsedDocument, RevisionSet, Splice,
};
use super::input::ReferenceFile;

pub(super) struct TableFormat {
    /// The candidate delimiters for this extension, the most likely first.
    delimiters: &'static [char],
    /// Whether a file with this extension is read as a table only if it has a header.
    pub requires_header: bool,
}

impl TableFormat {
    pub fn from_extension(extension: &str) -> Option<&'static Self> {
        match extension {
            "csv" => Some(&Self {
                delimiters: &[',', ';', '\t', '|'],
                requires_header: false,
            }),
            "tsv" | "tab" => Some(&Self {
                delimiters: &['\t', ',', ';'],
                requires_header: false,
            }),
            // Excel's "Unicode Text" and "Text (Tab delimited)".
            "txt" | "utf8" => Some(&Self {
                delimiters: &['\t'],
                requires_header: true,
            }),
            _ => None,
        }
    }

    /// The rows with their statuses, and the source and target languages that the header names. A
    /// malformed row does not reject the others.
    pub fn read_reference(
        &self,
        file: &FileText,
    ) -> Result<(ReferenceFile, [Option<Language>; 2])> {
        let table = ParsedTable::parse(self, file)?;
        let columns = &table.columns;
        let reference =
            ReferenceFile::from_results(table.read_units(), columns.target_language.is_some());
        Ok((
            reference,
            [
                columns.source_language.clone(),
                columns.target_language.clone(),
            ],
        ))
    }

    /// Re-parses the spliced text: new targets can change the detected dialect and header.
    fn is_round_trip_safe(
        &self,
        file: &FileText,
        splices: &[Splice],
        changes: &RevisionSet,
    ) -> bool {
        let (mut text, mut copied_end) = (String::with_capacity(file.text.len()), 0);
        for build_splice in splices {
            text.extend([
                &file.text[copied_end..build_splice.range.start],
                &build_splice.text,
            ]);
            copied_end = build_splice.range.end;
        }
        text += &file.text[copied_end..];
        let revised_file = FileText {
            text: &text,
            ..*file
        };
        self.read(&revised_file)
            .is_ok_and(|revised| has_revised_texts(&revised.segments, changes))
    }
}

/// Whether `segments`, which were read from a revised table, have the texts that `changes` specify.
pub(super) fn has_revised_texts(segments: &[Segment], changes: &RevisionSet) -> bool {
    // A row that has become blank is no longer a segment.
    let to_non_blank_pair = |segment: &Segment, target: &str| {
        let fallback = segment.machine_translation.as_deref();
        let target = fallback
            .filter(|_| target.trim().is_empty())
            .unwrap_or(target);
        let pair = [&segment.source, target].map(|text| text.replace('\r', ""));
        pair.iter()
            .any(|text| !text.trim().is_empty())
            .then_some(pair)
    };
    let expected = changes
        .segments
        .iter()
        .enumerate()
        .filter_map(|(index, segment)| {
            to_non_blank_pair(
                segment,
                changes.changed_target(index).unwrap_or(&segment.target),
            )
        });
    expected.eq(segments
        .iter()
        .filter_map(|segment| to_non_blank_pair(segment, &segment.target)))
}

/// Whether tab-separated `text` has a header that names a source and a target column.
pub fn has_header(text: &str) -> bool {
    parsed_table::find_header(text, rows::CsvDialect::new('\t'), None).is_some()
}

impl FileFormat for TableFormat {
    fn read(&self, file: &FileText) -> Result<ParsedDocument> {
        let table = ParsedTable::parse(self, file)?;
        let columns = &table.columns;
        Ok(ParsedDocument {
            segments: table.read_segments()?,
            languages: columns.languages(),
            declared_source: columns.source_language.clone(),
            declared_target: columns.target_language.clone(),
            is_multilingual: true,
            warning: table.describe_header_assumption(),
            ..ParsedDocument::default()
        })
    }

    fn check_target(
        &self,
        file: &FileText,
        _: &Segment,
        target: &str,
    ) -> Result<(), InvalidTarget> {
        file.check_characters(target)
    }

    fn build_splices(&self, file: &FileText, changes: &RevisionSet) -> Result<Vec<Splice>> {
        let table = ParsedTable::parse(self, file)?;
        let (delimiter, column) = (table.dialect.delimiter, table.columns.target);
        let targets = || {
            changes
                .revisions
                .keys()
                .filter_map(|&index| Some((index, get_target_to_write(changes, index)?)))
        };
        let breaks_row = |text: &str| text.contains([delimiter, '\n', '\r']);
        // Tab-separated text for other programs stays free of quoting for as long as it can.
        let has_quotes = table.rows.iter().flatten().any(|field| field.is_quoted);
        let uses_quotes = table.dialect.has_quoting
            && (delimiter != '\t'
                || has_quotes
                || targets().any(|(_, text)| breaks_row(text) || text.starts_with('"')));
        let build_splice = |(index, text): (usize, &str)| {
            let (row, field) = (&table.rows[index], table.rows[index].get(column));
            let text = &*if table.escapes_formulas() {
                escape_formula(text)
            } else {
                text.into()
            };
            let is_quoted = field.or(row.last()).is_some_and(|field| field.is_quoted);
            let text = if uses_quotes
                && (is_quoted
                    || breaks_row(text)
                    || text.contains('"')
                    || (table.dialect.is_padded && text.starts_with(' ')))
            {
                format!("\"{}\"", text.replace('"', "\"\""))
            } else if breaks_row(text) {
                return Err(changes
                    .create_save_error(index, InvalidTarget::Unquoted)
                    .into());
            } else {
                text.to_owned()
            };
            Ok(match field {
                Some(field) => Splice::new(field.range.clone(), text),
                None => {
                    let padding = delimiter.to_string().repeat(column + 1 - row.len());
                    Splice::insert(row[row.len() - 1].range.end, padding + &text)
                }
            })
        };
        let splices = targets().map(build_splice).collect::<Result<Vec<_>>>()?;
        if !self.is_round_trip_safe(file, &splices, changes) {
            ensure!(
                table.dialect.has_quoting,
                "with these changes, this unquoted table would be read differently, as when its \
                 remaining quotation marks enclose whole fields; keep a straight quotation mark in \
                 a changed target, or convert the table to CSV with the headers source and target"
            );
            bail!(
                "with these changes, the table's columns could no longer be told apart; take any tab \
                 out of the changed targets, or give the table a header with source and target"
            );
        }
        Ok(splices)
    }
}
