//! Word documents. Each table with a bilingual header is read as if its tracked changes were accepted.

mod cell;

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use postedit_text::LanguagePair;
use roxmltree::Node;

use self::cell::CellText;
pub use self::cell::build_run_content;
use super::get_local_attribute;
use super::relationships::{read_main_part, read_related_part, read_relationships};
use crate::archive::{Archive, EntryChanges, XmlPart};
use crate::table::{Grid, GridContents, GridRow, GridUnit};
use crate::xml;

/// Word's own limit.
const MAX_COLUMN_COUNT: usize = 63;
const NO_BILINGUAL_TABLE: &str = "it has no bilingual table. If it has a table of sources and \
    translations, give that a header row with source and target. If it is in one language, ask the \
    client for the bilingual file, or convert it to XLIFF with a CAT tool and open that";

pub fn read_tables(archive: &Archive, pair: Option<&LanguagePair>) -> Result<GridContents> {
    let part = read_main_part(archive)?;
    let tree = part.parse()?;
    let (tables, mut contents) = parse_tables(tree.root_element(), pair)?;
    let mut comments = read_comments(archive, &part)?;
    for unit in &mut contents.units {
        let nodes = tables[unit.grid_index][unit.row_index].node.descendants();
        let references = nodes.filter(|node| node.has_tag_name("commentReference"));
        let ids = references.filter_map(|node| get_local_attribute(node, "id"));
        let notes = &mut unit.unit.segment.notes;
        notes.extend(ids.filter_map(|id| comments.remove(id)));
    }
    Ok(contents)
}

/// `targets` are the new texts by segment index.
pub fn write_targets(
    archive: &Archive,
    pair: Option<&LanguagePair>,
    targets: &[(usize, &str)],
) -> Result<EntryChanges> {
    let part = read_main_part(archive)?;
    let tree = part.parse()?;
    let (tables, contents) = parse_tables(tree.root_element(), pair)?;
    let mut splices = Vec::new();
    for &(index, text) in targets {
        let unit = &contents.units[index];
        let cell = tables[unit.grid_index][unit.row_index].find_cell(unit.target_column);
        let cell = cell.expect("a segment without a target cell is locked");
        splices.extend(cell.text.build_splices(text, &part.decoded.charset));
    }
    Ok([part.apply_splices(splices)?].into())
}

struct Row<'a> {
    node: Node<'a, 'a>,
    cells: Vec<Cell<'a>>,
}

struct Cell<'a> {
    /// The index of its first column.
    column: usize,
    /// The index after its last column.
    end_column: usize,
    /// Whether it continues a merged cell, so that Word does not show its content.
    is_continuation: bool,
    text: CellText<'a>,
}

fn parse_tables<'a>(
    root: Node<'a, 'a>,
    pair: Option<&LanguagePair>,
) -> Result<(Vec<Vec<Row<'a>>>, GridContents)> {
    let body = xml::child(root, "body").context("it has no body, so it is not a Word document")?;
    let (mut tables, mut pending) = (Vec::new(), list_blocks(body, "tbl"));
    pending.reverse();
    while let Some(table) = pending.pop() {
        let rows = list_blocks(table, "tr");
        let cells = rows.iter().flat_map(|&row| list_blocks(row, "tc"));
        pending.extend(cells.flat_map(|cell| list_blocks(cell, "tbl")).rev());
        let mut rows = rows
            .into_iter()
            .map(Row::parse)
            .collect::<Result<Vec<_>>>()?;
        align_columns(&mut rows);
        tables.push(rows);
    }
    let grids: Vec<Grid> = tables
        .iter()
        .zip(1..)
        .map(|(it, number)| build_grid(it, number))
        .collect();
    // A two-column table amid prose is the content of a monolingual document.
    let table_cells = tables.iter().flatten().flat_map(|row| &row.cells);
    let table_length: usize = table_cells.map(|cell| cell.text.as_str().len()).sum();
    let allows_headerless = CellText::parse(body).as_str().trim().len() * 4 < table_length;
    let mut contents =
        GridContents::read(&grids, pair, allows_headerless)?.context(NO_BILINGUAL_TABLE)?;
    contents
        .units
        .retain_mut(|unit| tables[unit.grid_index][unit.row_index].apply_cell_restrictions(unit));
    Ok((tables, contents))
}

fn build_grid<'a>(rows: &'a [Row], number: usize) -> Grid<'a> {
    let rows = rows.iter().zip(1..).map(|(row, number)| {
        let cells = row.cells.iter().filter(|cell| !cell.is_continuation);
        GridRow {
            number,
            cells: cells
                .map(|it| (it.column, it.text.as_str().into()))
                .collect(),
        }
    });
    Grid {
        name: number.to_string(),
        description: format!("table {number}"),
        rows: rows.collect(),
    }
}

impl<'a> Row<'a> {
    /// The columns of its cells are those of the table's layout grid. A deleted row has no cells.
    fn parse(node: Node<'a, 'a>) -> Result<Self> {
        let parse_count = |property: Option<Node>| {
            let count = get_local_attribute(property?, "val")?.parse::<u8>();
            count.ok().map(usize::from)
        };
        let is_deleted = find_property(node, "trPr", "del").is_some();
        let mut column = parse_count(find_property(node, "trPr", "gridBefore")).unwrap_or(0);
        let mut cells = Vec::new();
        for cell in list_blocks(node, "tc").into_iter().filter(|_| !is_deleted) {
            let span = parse_count(find_property(cell, "tcPr", "gridSpan")).unwrap_or(1);
            let merges = ["vMerge", "hMerge"].map(|name| find_property(cell, "tcPr", name));
            let is_continuation = |merge| get_local_attribute(merge, "val") != Some("restart");
            let end_column = column + span.max(1);
            cells.push(Cell {
                column,
                end_column,
                is_continuation: merges.into_iter().flatten().any(is_continuation),
                text: CellText::parse(cell),
            });
            column = end_column;
        }
        ensure!(
            cells.len() <= MAX_COLUMN_COUNT,
            "a table row has more cells than the limit of {MAX_COLUMN_COUNT}"
        );
        Ok(Self { node, cells })
    }

    fn find_cell(&self, column: usize) -> Option<&Cell<'a>> {
        self.cells.iter().find(|cell| cell.column == column)
    }

    /// Locks `unit` if it has no target cell of its own. Returns false for a heading whose cell
    /// spans both sides.
    fn apply_cell_restrictions(&self, unit: &mut GridUnit) -> bool {
        let target = self.find_cell(unit.target_column);
        if target.is_none_or(|cell| cell.is_continuation || !cell.text.has_paragraph()) {
            unit.lock("The target cell is missing, or merged into another.");
        }
        let columns = [unit.source_column, unit.target_column];
        let spans_both = |cell: &Cell| {
            columns
                .iter()
                .all(|it| (cell.column..cell.end_column).contains(it))
        };
        !self.cells.iter().any(spans_both)
    }
}

/// Renumbers the columns by the first row with the most cells. Word adds a layout column wherever
/// the borders of two rows differ slightly, so rows with that many cells are matched by index.
fn align_columns(rows: &mut [Row]) {
    let widest = rows.iter().rev().max_by_key(|row| row.cells.len());
    let starts: Vec<usize> = widest
        .iter()
        .flat_map(|it| &it.cells)
        .map(|it| it.column)
        .collect();
    for row in rows {
        let is_complete = row.cells.len() == starts.len();
        let mut next_column = 0;
        for (index, cell) in row.cells.iter_mut().enumerate() {
            let [first, end] = [cell.column, cell.end_column]
                .map(|column| starts.partition_point(|&start| start < column));
            (cell.column, cell.end_column) = if is_complete {
                (index, index + 1)
            } else {
                (first.max(next_column), end.max(first.max(next_column) + 1))
            };
            next_column = cell.end_column;
        }
    }
}

/// The text of each comment, by id.
fn read_comments(archive: &Archive, document: &XmlPart) -> Result<HashMap<String, String>> {
    let relationships = read_relationships(archive, &document.name)?;
    let Some(part) = read_related_part(archive, &relationships, "comments")? else {
        return Ok(HashMap::new());
    };
    let tree = part.parse()?;
    let comments = xml::children(tree.root_element(), "comment").filter_map(|node| {
        let text = CellText::parse(node).as_str().trim().to_owned();
        Some((get_local_attribute(node, "id")?.to_owned(), text))
    });
    Ok(comments.filter(|(_, text)| !text.is_empty()).collect())
}

/// The children of `parent` called `name`, including those inside content controls.
fn list_blocks<'a>(parent: Node<'a, 'a>, name: &str) -> Vec<Node<'a, 'a>> {
    let mut blocks = Vec::new();
    for node in parent.children() {
        match node.tag_name().name() {
            "sdt" | "sdtContent" | "customXml" => blocks.extend(list_blocks(node, name)),
            other if other == name => blocks.push(node),
            _ => {}
        }
    }
    blocks
}

fn find_property<'a>(
    node: Node<'a, 'a>,
    list: &'static str,
    name: &'static str,
) -> Option<Node<'a, 'a>> {
    xml::child(xml::child(node, list)?, name)
}
