//! Reads tables whose cells are already split: the sheets of a workbook, or a Word file's tables.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use postedit_text::LanguagePair;

use super::columns::{ColumnMapping, HeaderRow};
use super::parsed_table::{ParsedTable, find_header_row};
use super::rows::{CsvField, CsvRow};
use crate::archive::MAX_PART_BYTES;
use crate::file_format::ParsedDocument;
use crate::input::{MissingLanguage, ReferenceUnit, join_pairs};

/// The limit on the number of rows times the width of the header.
const MAX_CELL_COUNT: usize = 20_000_000;

pub struct Grid<'a> {
    /// The prefix of its segment ids, in a file with several bilingual grids.
    pub name: String,
    /// How messages refer to it, such as `sheet "UI"` or `table 2`.
    pub description: String,
    pub rows: Vec<GridRow<'a>>,
}

pub struct GridRow<'a> {
    /// The 1-based number that the user sees.
    pub number: usize,
    /// The 0-based column and the text of each cell that exists.
    pub cells: Vec<(usize, Cow<'a, str>)>,
}

/// A segment, and the position of its cells.
pub struct GridUnit {
    pub unit: ReferenceUnit,
    pub grid_index: usize,
    pub row_index: usize,
    pub source_column: usize,
    pub target_column: usize,
}

#[derive(Default)]
pub struct GridContents {
    pub units: Vec<GridUnit>,
    /// The languages and the warning. It has no segments.
    pub metadata: ParsedDocument,
    /// The [`Grid::description`] of each grid.
    pub descriptions: Vec<String>,
}

/// A bilingual grid, and the index in [`Grid::rows`] of each of its data rows.
struct GridTable<'a> {
    grid_index: usize,
    table: ParsedTable<'a>,
    row_indices: Vec<usize>,
}

impl GridUnit {
    pub fn lock(&mut self, reason: &str) {
        self.unit.segment.locked = true;
        self.unit.segment.notes.push(reason.to_owned());
    }
}

impl GridContents {
    /// Reads every grid that has a header for `pair`. If none has a header and
    /// `allows_headerless`, a sole grid of two columns is read. `None` if no grid is bilingual.
    pub fn read(
        grids: &[Grid],
        pair: Option<&LanguagePair>,
        allows_headerless: bool,
    ) -> Result<Option<Self>> {
        let cells = grids
            .iter()
            .flat_map(|it| &it.rows)
            .flat_map(|it| &it.cells);
        ensure!(
            cells.map(|(_, text)| text.len()).sum::<usize>() <= MAX_PART_BYTES,
            "its cells hold more text than the limit of 256 MiB"
        );
        let (mut tables, mut skipped, mut language_error) = (Vec::new(), Vec::new(), None);
        for (grid_index, grid) in grids.iter().enumerate() {
            match grid
                .parse_with_header(grid_index, pair)
                .context(grid.description.clone())
            {
                Ok(Some(table)) => tables.push(table),
                Ok(None) if grid.list_non_blank_rows().next().is_none() => {}
                Ok(None) => skipped.push(grid_index),
                Err(error) if error.is::<MissingLanguage>() => language_error = Some(error),
                Err(error) => return Err(error),
            }
        }
        if tables.is_empty() {
            if let Some(error) = language_error {
                return Err(error);
            }
            let sole_index = skipped
                .pop()
                .filter(|_| allows_headerless && skipped.is_empty());
            let Some(index) = sole_index else {
                return Ok(None);
            };
            let Some(table) = grids[index].parse_headerless(index, pair)? else {
                return Ok(None);
            };
            tables.push(table);
        }
        let mut contents = Self::from_tables(grids, &tables)?;
        if !skipped.is_empty() {
            let names: Vec<_> = skipped.iter().map(|&it| &*grids[it].description).collect();
            contents.add_warning(format!(
                "skipped {}, where no header names a source and a target column",
                names.join(", ")
            ));
        }
        Ok(Some(contents))
    }

    fn from_tables(grids: &[Grid], tables: &[GridTable]) -> Result<Self> {
        let mut mappings = tables.iter().map(|it| &it.table.columns);
        let pairs: BTreeSet<_> = mappings.clone().filter_map(|it| it.languages()).collect();
        let targets: BTreeSet<_> = mappings
            .clone()
            .flat_map(|it| &it.target_language)
            .collect();
        if pairs.len() > 1 || targets.len() > 1 {
            bail!(
                "its tables differ in languages ({}); select a pair with --pair",
                if pairs.len() > 1 {
                    join_pairs(&pairs)
                } else {
                    postedit_text::join_tags(&targets.into_iter().cloned().collect::<Vec<_>>())
                }
            );
        }
        let mut contents = Self {
            units: Vec::new(),
            metadata: ParsedDocument {
                languages: pairs.first().cloned(),
                declared_source: mappings.find_map(|it| it.source_language.clone()),
                declared_target: targets.first().copied().cloned(),
                is_multilingual: true,
                warning: tables
                    .iter()
                    .find_map(|it| it.table.describe_header_assumption()),
                ..ParsedDocument::default()
            },
            descriptions: grids.iter().map(|it| it.description.clone()).collect(),
        };
        for table in tables {
            contents.add_units(&grids[table.grid_index], table, tables.len() > 1)?;
        }
        Ok(contents)
    }

    fn add_units(&mut self, grid: &Grid, parsed: &GridTable, prefixes_ids: bool) -> Result<()> {
        let table = &parsed.table;
        for ((row, &row_index), ordinal) in table.rows.iter().zip(&parsed.row_indices).zip(1..) {
            let number = grid.rows[row_index].number;
            let unit = table.read_unit(row, ordinal, number);
            let mut unit = unit.with_context(|| format!("{}, row {number}", grid.description))?;
            let segment = &mut unit.segment;
            let is_blank = segment.source.trim().is_empty() && segment.target.trim().is_empty();
            if is_blank || table.repeats_header(row) {
                continue;
            }
            segment.has_positional_id = table.columns.id.is_none();
            if prefixes_ids {
                segment.id = format!("{}/{}", grid.name, segment.id);
            }
            self.units.push(GridUnit {
                unit,
                grid_index: parsed.grid_index,
                row_index,
                source_column: table.columns.source,
                target_column: table.columns.target,
            });
        }
        Ok(())
    }

    pub fn add_warning(&mut self, warning: String) {
        self.metadata.warning = Some(match self.metadata.warning.take() {
            Some(earlier) => format!("{earlier}; {warning}"),
            None => warning,
        });
    }

    pub fn into_document(self) -> ParsedDocument {
        ParsedDocument {
            segments: self.units.into_iter().map(|it| it.unit.segment).collect(),
            ..self.metadata
        }
    }
}

impl Grid<'_> {
    fn list_non_blank_rows(&self) -> impl Iterator<Item = (usize, &GridRow<'_>)> {
        let rows = self.rows.iter().enumerate();
        rows.filter(|(_, row)| row.list_non_blank_columns().next().is_some())
    }

    /// The non-blank rows after the first `skipped_count`, with `width` fields each.
    fn collect_rows(
        &self,
        skipped_count: usize,
        width: usize,
    ) -> Result<(Vec<usize>, Vec<CsvRow<'_>>)> {
        ensure!(
            self.rows.len().saturating_mul(width) <= MAX_CELL_COUNT,
            "its {} rows of {width} columns exceed the limit of {MAX_CELL_COUNT} cells",
            self.rows.len()
        );
        let rows = self.list_non_blank_rows().skip(skipped_count);
        Ok(rows
            .map(|(index, row)| (index, row.to_fields(width)))
            .unzip())
    }

    fn parse_with_header(
        &self,
        grid_index: usize,
        pair: Option<&LanguagePair>,
    ) -> Result<Option<GridTable<'_>>> {
        let candidates = self.list_non_blank_rows().map(|(_, row)| {
            row.to_fields(row.list_non_blank_columns().max().unwrap_or_default() + 1)
        });
        let Some((index, fields, header)) = find_header_row(candidates, pair) else {
            return Ok(None);
        };
        let (row_indices, rows) = self.collect_rows(index + 1, fields.len())?;
        let columns = header.select_columns(pair)?;
        let mut table = ParsedTable::from_rows(Some(fields), rows, columns);
        table.ignore_flag_columns(header, pair)?;
        Ok(Some(GridTable {
            grid_index,
            table,
            row_indices,
        }))
    }

    fn parse_headerless(
        &self,
        grid_index: usize,
        pair: Option<&LanguagePair>,
    ) -> Result<Option<GridTable<'_>>> {
        let columns = self.rows.iter().flat_map(GridRow::list_non_blank_columns);
        let columns: Vec<usize> = columns.collect::<BTreeSet<_>>().into_iter().collect();
        let [source, target] = columns[..] else {
            return Ok(None);
        };
        let (row_indices, rows) = self.collect_rows(0, target + 1)?;
        if HeaderRow::parse(&rows[0], pair).is_partial(&rows[0]) {
            return Ok(None);
        }
        let columns = ColumnMapping {
            source,
            target,
            ..ColumnMapping::default()
        };
        Ok(Some(GridTable {
            grid_index,
            table: ParsedTable::from_rows(None, rows, columns),
            row_indices,
        }))
    }
}

impl GridRow<'_> {
    fn list_non_blank_columns(&self) -> impl Iterator<Item = usize> {
        let cells = self.cells.iter().filter(|it| !it.1.trim().is_empty());
        cells.map(|(column, _)| *column)
    }

    fn to_fields(&self, width: usize) -> CsvRow<'_> {
        let mut fields: CsvRow = (0..width).map(|_| CsvField::default()).collect();
        for (column, text) in self.cells.iter().filter(|it| it.0 < width) {
            fields[*column].text = Cow::Borrowed(text);
        }
        fields
    }
}
