//! One worksheet: its cells, and splices that replace a cell with an inline string.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use roxmltree::Node;

use super::strings::{RichString, unescape_cell_text};
use crate::encoding::Charset;
use crate::file_format::Splice;
use crate::table::{Grid, GridRow, GridUnit};
use crate::xml::{self, ElementBuilder, attribute};

/// Excel's last column is XFD.
const MAX_COLUMN_COUNT: usize = 16_384;

pub struct Sheet<'a> {
    name: &'a str,
    root: Node<'a, 'a>,
    charset: &'a Charset,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    node: Node<'a, 'a>,
    number: usize,
    /// In column order.
    cells: Vec<Cell<'a>>,
}

struct Cell<'a> {
    node: Node<'a, 'a>,
    column: usize,
    value: CellValue<'a>,
}

enum CellValue<'a> {
    String(Cow<'a, RichString<'a>>),
    /// Also a date or a percentage, which a number format displays.
    Number(String),
    /// A Boolean, an error, or the text that a formula returned.
    Other(String),
}

/// The 1-based row numbers and the 0-based columns of a reference such as `B2:C5`.
struct CellRange {
    rows: RangeInclusive<usize>,
    columns: RangeInclusive<usize>,
}

impl<'a> Sheet<'a> {
    pub fn parse(
        name: &'a str,
        root: Node<'a, 'a>,
        charset: &'a Charset,
        shared_strings: &'a [RichString<'a>],
    ) -> Result<Self> {
        let mut rows: Vec<Row> = Vec::new();
        for node in xml::children(root, "sheetData").flat_map(|it| xml::children(it, "row")) {
            let declared_number = attribute(node, "r").and_then(|it| it.parse::<u32>().ok());
            let next_number = rows.last().map_or(1, |row| row.number + 1);
            let number = declared_number.map_or(next_number, |number| number as usize);
            let cells =
                parse_cells(node, shared_strings).with_context(|| format!("row {number}"))?;
            rows.push(Row {
                node,
                number,
                cells,
            });
        }
        Ok(Self {
            name,
            root,
            charset,
            rows,
        })
    }

    pub fn to_grid(&self) -> Grid<'_> {
        let rows = self.rows.iter().map(|row| GridRow {
            number: row.number,
            cells: row
                .cells
                .iter()
                .map(|it| (it.column, it.text().into()))
                .collect(),
        });
        Grid {
            name: self.name.to_owned(),
            description: format!("sheet {:?}", self.name),
            rows: rows.collect(),
        }
    }

    /// Removes the headings that are merged across both sides, and locks the other `units` whose
    /// target cell must not be replaced by text.
    pub fn apply_cell_restrictions(&self, units: &mut Vec<GridUnit>) {
        let Some(column) = units.first().map(|unit| unit.target_column) else {
            return;
        };
        let merges = xml::children(self.root, "mergeCells").flat_map(|it| it.children());
        let merges = list_ranges_in_column(merges, column);
        let cells = self.rows.iter().flat_map(|row| &row.cells);
        let formulas = cells.filter_map(|cell| xml::child(cell.node, "f"));
        let arrays =
            formulas.filter(|it| matches!(attribute(*it, "t"), Some("array" | "dataTable")));
        let arrays = list_ranges_in_column(arrays, column);
        units.retain_mut(|unit| {
            let row = &self.rows[unit.row_index];
            let merge = find_range_at_row(&merges, row.number);
            let [source, target] = [unit.source_column, column].map(|it| row.find_cell(it).ok());
            let is_number = |cell: &Cell| matches!(cell.value, CellValue::Number(_));
            if merge
                .is_some_and(|it| (*it.rows.start(), *it.columns.start()) != (row.number, column))
            {
                unit.lock("The target cell is merged into another.");
            } else if target.is_some_and(|cell| xml::child(cell.node, "f").is_some())
                || find_range_at_row(&arrays, row.number).is_some()
            {
                unit.lock("The target cell holds a formula.");
            } else if source.is_some_and(is_number)
                && target.is_none_or(|cell| is_number(cell) || cell.text().is_empty())
            {
                unit.lock("The source cell holds a number or a date, shown without its format.");
            }
            !merge.is_some_and(|merge| merge.columns.contains(&unit.source_column))
        });
    }

    /// An inline string is never evaluated, and leaves the cells that share the old string alone.
    pub fn set_text(&self, row_index: usize, column: usize, text: &str) -> Splice {
        let row = &self.rows[row_index];
        let cell = row.find_cell(column);
        let (style, old_string) = match cell {
            Ok(cell) => (attribute(cell.node, "s"), cell.string()),
            Err(_) => (self.find_default_style(row.node, column), None),
        };
        let plain_string = RichString::default();
        let content =
            old_string
                .unwrap_or(&plain_string)
                .build_inline_string(text, row.node, self.charset);
        let element = ElementBuilder::from_sibling(row.node, "c")
            .with_attribute("r", Some(&format_cell_reference(column, row.number)))
            .with_attribute("s", style)
            .with_attribute("t", Some("inlineStr"))
            .build(&content);
        match cell {
            Ok(cell) => Splice::new(cell.node.range(), element),
            Err(0) => xml::insert_before(row.cells[0].node, &element),
            Err(index) => xml::insert_after(row.cells[index - 1].node, &element),
        }
    }

    /// The style that Excel shows in a cell that does not exist: the row's, or else the column's.
    fn find_default_style(&self, row: Node<'a, 'a>, column: usize) -> Option<&'a str> {
        if matches!(attribute(row, "customFormat"), Some("1" | "true")) {
            return attribute(row, "s");
        }
        let covers_column = |node: &Node| {
            let parse_bound = |name| attribute(*node, name).and_then(|it| it.parse().ok());
            (parse_bound("min")..=parse_bound("max")).contains(&Some(column + 1))
        };
        let mut columns = xml::children(self.root, "cols").flat_map(|it| it.children());
        attribute(columns.find(covers_column)?, "style")
    }
}

impl<'a> Row<'a> {
    /// The cell in `column`, or else the index at which it would be inserted.
    fn find_cell(&self, column: usize) -> Result<&Cell<'a>, usize> {
        let index = self
            .cells
            .binary_search_by_key(&column, |cell| cell.column)?;
        Ok(&self.cells[index])
    }
}

impl<'a> Cell<'a> {
    fn text(&self) -> &str {
        match &self.value {
            CellValue::String(string) => &string.text,
            CellValue::Number(text) | CellValue::Other(text) => text,
        }
    }

    fn string(&self) -> Option<&RichString<'a>> {
        match &self.value {
            CellValue::String(string) => Some(string),
            _ => None,
        }
    }
}

fn parse_cells<'a>(
    row: Node<'a, 'a>,
    shared_strings: &'a [RichString<'a>],
) -> Result<Vec<Cell<'a>>> {
    let mut cells: Vec<Cell> = Vec::new();
    for node in xml::children(row, "c") {
        let next_column = cells.last().map_or(0, |cell| cell.column + 1);
        let column = match attribute(node, "r") {
            Some(reference) => {
                let position = parse_cell_reference(reference);
                position
                    .with_context(|| format!("{reference:?} is not a cell reference"))?
                    .0
            }
            None => next_column,
        };
        ensure!(
            (next_column..MAX_COLUMN_COUNT).contains(&column),
            "its cells are not in column order from A to XFD"
        );
        let value = parse_value(node, shared_strings)?;
        cells.push(Cell {
            node,
            column,
            value,
        });
    }
    Ok(cells)
}

fn parse_value<'a>(
    cell: Node<'a, 'a>,
    shared_strings: &'a [RichString<'a>],
) -> Result<CellValue<'a>> {
    if let Some(node) = xml::child(cell, "is") {
        return Ok(CellValue::String(Cow::Owned(RichString::new(node))));
    }
    let value = xml::child(cell, "v")
        .map(xml::get_text_content)
        .unwrap_or_default();
    Ok(match (attribute(cell, "t").unwrap_or("n"), value.trim()) {
        ("str" | "inlineStr", _) | (_, "") => CellValue::Other(unescape_cell_text(&value)),
        ("s", index) => {
            let string = index
                .parse()
                .ok()
                .and_then(|it: usize| shared_strings.get(it));
            let message = || format!("the shared string {index:?} does not exist");
            CellValue::String(Cow::Borrowed(string.with_context(message)?))
        }
        ("b", "0" | "false") => CellValue::Other("FALSE".into()),
        ("b", _) => CellValue::Other("TRUE".into()),
        // Excel stores 1.1 as 1.1000000000000001.
        ("n" | "d", number) => CellValue::Number(
            number
                .parse::<f64>()
                .map_or(number.into(), |it| it.to_string()),
        ),
        _ => CellValue::Other(value),
    })
}

/// The `ref` ranges of `elements` that include `column`, sorted by their first row.
fn list_ranges_in_column<'a>(
    elements: impl Iterator<Item = Node<'a, 'a>>,
    column: usize,
) -> Vec<CellRange> {
    let parse_range = |node| {
        let reference = attribute(node, "ref")?;
        let (first, last) = reference.split_once(':').unwrap_or((reference, reference));
        let (first, last) = (parse_cell_reference(first)?, parse_cell_reference(last)?);
        Some(CellRange {
            rows: first.1..=last.1,
            columns: first.0..=last.0,
        })
    };
    let ranges = elements.filter_map(parse_range);
    let mut ranges: Vec<_> = ranges.filter(|it| it.columns.contains(&column)).collect();
    ranges.sort_by_key(|range| *range.rows.start());
    ranges
}

fn find_range_at_row(ranges: &[CellRange], row_number: usize) -> Option<&CellRange> {
    let end = ranges.partition_point(|range| *range.rows.start() <= row_number);
    ranges[..end]
        .last()
        .filter(|it| it.rows.contains(&row_number))
}

/// The 0-based column and the row number of a reference such as `AB12`.
fn parse_cell_reference(reference: &str) -> Option<(usize, usize)> {
    let (letters, digits) = reference.split_at(reference.find(|c: char| !c.is_ascii_alphabetic())?);
    let add_letter =
        |number, letter: u8| number * 26 + usize::from(letter.to_ascii_uppercase() - b'@');
    let column_number = (1..=3)
        .contains(&letters.len())
        .then(|| letters.bytes().fold(0, add_letter))?;
    Some((column_number - 1, digits.parse().ok()?))
}

/// The reference, such as `AB12`, of the 0-based `column` in the row `row_number`.
pub fn format_cell_reference(column: usize, row_number: usize) -> String {
    let (mut reference, mut remainder) = (row_number.to_string(), column + 1);
    while remainder > 0 {
        reference.insert(0, char::from(b'A' + ((remainder - 1) % 26) as u8));
        remainder = (remainder - 1) / 26;
    }
    reference
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cell_references_round_trip() {
        for (column, reference) in [(0, "A7"), (25, "Z7"), (26, "AA7"), (16_383, "XFD7")] {
            assert_eq!(format_cell_reference(column, 7), reference);
            assert_eq!(parse_cell_reference(reference), Some((column, 7)));
        }
    }
}
