//! Excel workbooks. Each visible sheet with a bilingual header is a table.

mod sheet;
mod strings;

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, ensure};
use postedit_text::LanguagePair;

use self::sheet::Sheet;
pub use self::sheet::format_cell_reference;
use self::strings::RichString;
pub use self::strings::{check_cell_length, escape_cell_text};
use super::relationships::{Relationship, read_main_part, read_related_part, read_relationships};
use crate::archive::{Archive, EntryChanges, XmlPart};
use crate::file_format::Splice;
use crate::table::GridContents;
use crate::xml::{self, attribute};

pub fn read_tables(archive: &Archive, pair: Option<&LanguagePair>) -> Result<GridContents> {
    Workbook::read(archive)?.with_tables(pair, |_, contents| Ok(contents))
}

/// `targets` are the new texts by segment index.
pub fn write_targets(
    archive: &Archive,
    pair: Option<&LanguagePair>,
    targets: &[(usize, &str)],
) -> Result<EntryChanges> {
    let workbook = Workbook::read(archive)?;
    workbook.with_tables(pair, |sheets, contents| {
        let mut splices: BTreeMap<usize, Vec<Splice>> = BTreeMap::new();
        for &(index, text) in targets {
            let unit = &contents.units[index];
            let splice = sheets[unit.grid_index].set_text(unit.row_index, unit.target_column, text);
            splices.entry(unit.grid_index).or_default().push(splice);
        }
        let apply_splices =
            |(index, splices): (usize, _)| workbook.sheets[index].1.apply_splices(splices);
        splices.into_iter().map(apply_splices).collect()
    })
}

struct Workbook {
    /// The name and the part of each visible worksheet.
    sheets: Vec<(String, XmlPart)>,
    hidden_sheet_names: Vec<String>,
    shared_strings: Option<XmlPart>,
}

impl Workbook {
    fn read(archive: &Archive) -> Result<Self> {
        let part = read_main_part(archive)?;
        let tree = part.parse()?;
        let list = xml::child(tree.root_element(), "sheets")
            .context("it has no sheets, so it is not an Excel workbook")?;
        let relationships = read_relationships(archive, &part.name)?;
        let mut workbook = Self {
            sheets: Vec::new(),
            hidden_sheet_names: Vec::new(),
            shared_strings: read_related_part(archive, &relationships, "sharedStrings")?,
        };
        let mut part_indices = HashSet::new();
        for node in xml::children(list, "sheet") {
            let name = attribute(node, "name").unwrap_or_default().to_owned();
            let id = super::get_local_attribute(node, "id");
            let is_for_sheet = |it: &&Relationship| Some(&*it.id) == id;
            let relationship = relationships.iter().find(is_for_sheet);
            let relationship =
                relationship.with_context(|| format!("sheet {name:?} has no part"))?;
            if attribute(node, "state").is_some_and(|state| state != "visible") {
                workbook.hidden_sheet_names.push(format!("{name:?}"));
            } else if relationship.kind == "worksheet" {
                let part = archive.read_xml(&relationship.target)?;
                ensure!(
                    part_indices.insert(part.index),
                    "two sheets share {}",
                    part.name
                );
                workbook.sheets.push((name, part));
            }
        }
        Ok(workbook)
    }

    /// Calls `process` with the parsed sheets, which borrow from local XML trees.
    fn with_tables<T>(
        &self,
        pair: Option<&LanguagePair>,
        process: impl FnOnce(&[Sheet], GridContents) -> Result<T>,
    ) -> Result<T> {
        let string_tree = self
            .shared_strings
            .as_ref()
            .map(XmlPart::parse)
            .transpose()?;
        let items = string_tree
            .iter()
            .flat_map(|it| xml::children(it.root_element(), "si"));
        let shared_strings: Vec<RichString> = items.map(RichString::new).collect();
        let trees = self.sheets.iter().map(|(_, part)| part.parse());
        let trees = trees.collect::<Result<Vec<_>>>()?;
        let mut sheets = Vec::new();
        for ((name, part), tree) in self.sheets.iter().zip(&trees) {
            let sheet = Sheet::parse(
                name,
                tree.root_element(),
                &part.decoded.charset,
                &shared_strings,
            );
            sheets.push(sheet.with_context(|| format!("sheet {name:?}"))?);
        }
        let grids: Vec<_> = sheets.iter().map(Sheet::to_grid).collect();
        let mut contents = GridContents::read(&grids, pair, true)?.context(
            "no visible sheet has a header that names both its source and its target column; call \
             them source and target, or by the language codes of --pair",
        )?;
        let mut units_by_sheet: Vec<Vec<_>> = sheets.iter().map(|_| Vec::new()).collect();
        for unit in contents.units.drain(..) {
            units_by_sheet[unit.grid_index].push(unit);
        }
        for (sheet, mut units) in sheets.iter().zip(units_by_sheet) {
            sheet.apply_cell_restrictions(&mut units);
            contents.units.extend(units);
        }
        if !self.hidden_sheet_names.is_empty() {
            let names = self.hidden_sheet_names.join(", ");
            contents.add_warning(format!("hidden sheets are not read: {names}"));
        }
        process(&sheets, contents)
    }
}
