//! Maps the columns of a header row to segment fields.

use anyhow::{Result, bail, ensure};
use postedit_text::{Language, LanguagePair, join_tags};

use super::header_cell::{ColumnRole, HeaderCell, PARTIAL_MATCH_RANK};
use super::keywords::LOCALIZED_RANK;
use super::rows::CsvRow;
use super::values::parse_boolean;
use crate::input::MissingLanguage;

#[derive(Default)]
pub struct ColumnMapping {
    pub source: usize,
    /// The column that is edited.
    pub target: usize,
    /// The original MT, if it is in another column than `target`.
    pub machine_translation: Option<usize>,
    /// Whether the table has an MT column and no other translation.
    pub is_target_machine_translation: bool,
    pub id: Option<usize>,
    pub context: Option<usize>,
    pub max_length: Option<usize>,
    /// The notes and statuses that apply to `source` and `target`, in column order.
    pub annotations: Vec<(usize, ColumnRole)>,
    pub source_language: Option<Language>,
    pub target_language: Option<Language>,
    /// Whether `source` or `target` was recognized by a name that is not English.
    pub has_localized_header: bool,
}

impl ColumnMapping {
    /// Column 0 is the source and column 1 the target.
    pub fn headerless() -> Self {
        Self {
            target: 1,
            ..Self::default()
        }
    }

    pub fn languages(&self) -> Option<LanguagePair> {
        Some(LanguagePair {
            source: self.source_language.clone()?,
            target: self.target_language.clone()?,
        })
    }
}

struct HeaderColumn {
    index: usize,
    name: String,
    cell: HeaderCell,
}

impl HeaderColumn {
    fn language(&self) -> Option<&Language> {
        self.cell.language.as_ref()
    }

    /// Whether the header cell is a language and nothing else, so that it can be either side.
    fn is_language(&self) -> bool {
        self.cell.role == ColumnRole::Text && self.language().is_some()
    }

    fn can_be_target(&self) -> bool {
        let roles = [
            ColumnRole::Target,
            ColumnRole::MachineTranslation,
            ColumnRole::PostEdit,
        ];
        self.is_language() || roles.contains(&self.cell.role)
    }
}

/// The recognized cells of a row that may be a header.
pub struct HeaderRow(Vec<HeaderColumn>);

impl HeaderRow {
    pub fn parse(row: &CsvRow, pair: Option<&LanguagePair>) -> Self {
        let parse_column = |index: usize| {
            let name = row[index].text.trim();
            let cell = match match_requested_code(row, index, pair) {
                Some(language) => HeaderCell::from_language(language),
                None => HeaderCell::parse(name, pair)?,
            };
            let name = name.to_owned();
            Some(HeaderColumn { index, name, cell })
        };
        let mut columns: Vec<HeaderColumn> = (0..row.len()).filter_map(parse_column).collect();
        // Among several language codes, a lower-case `mt` is Maltese.
        let is_code = |column: &&HeaderColumn| column.is_language() && column.name.len() == 2;
        if columns.iter().filter(is_code).count() > 1
            && let Some(column) = columns.iter_mut().find(|column| column.name == "mt")
            && let Some(maltese) = Language::from_tag("mt")
        {
            column.cell = HeaderCell::from_language(maltese);
        }
        Self(columns)
    }

    /// Whether the row names a source and a target. "English, Englisch" is data.
    pub fn is_complete(&self) -> bool {
        self.source_candidates().first().is_some_and(|source| {
            self.0.iter().any(|target| {
                let is_synonym = source.is_language()
                    && target.is_language()
                    && source.language() == target.language();
                target.can_be_target() && !is_synonym
            })
        })
    }

    /// Whether the two-column `row` is a header that lacks a side, as `key,de` and `id,source` do.
    pub fn is_partial(&self, row: &CsvRow) -> bool {
        let names_side = row
            .iter()
            .any(|field| field.is_named("source") || field.is_named("target"));
        let has_two_roles = matches!(&self.0[..], [first, second]
            if first.cell.role != second.cell.role);
        names_side || has_two_roles
    }

    /// Removes the MT and post-edit columns that hold yes-or-no flags instead of text.
    pub fn remove_flag_columns(&mut self, rows: &[CsvRow], source_index: usize) {
        let is_boolean_column = |index: usize| {
            let non_blank_rows = rows
                .iter()
                .filter(|row| row.get(index).is_some_and(|cell| !cell.is_blank()));
            let is_boolean = |row: &CsvRow, index: usize| {
                row.get(index)
                    .is_none_or(|cell| parse_boolean(&cell.text).is_some())
            };
            // "Ja" may be the translation of one word, but not of a phrase or of several words.
            let other_sources = non_blank_rows
                .clone()
                .filter(|row| !is_boolean(row, source_index));
            let word_count: usize = other_sources
                .map(|row| row[source_index].text.split_whitespace().count())
                .take(2)
                .sum();
            non_blank_rows.clone().all(|row| is_boolean(row, index)) && word_count > 1
        };
        let stages = ColumnRole::MachineTranslation..=ColumnRole::PostEdit;
        let is_flag = |column: &HeaderColumn| {
            stages.contains(&column.cell.role) && is_boolean_column(column.index)
        };
        if self.0.iter().any(|column| {
            column.can_be_target() && column.index != source_index && !is_flag(column)
        }) {
            self.0.retain(|column| !is_flag(column));
        }
    }

    /// Selects the columns for `pair`. Without it, the header must be unambiguous.
    pub fn select_columns(&self, pair: Option<&LanguagePair>) -> Result<ColumnMapping> {
        let mut sources = self.source_candidates();
        match pair {
            Some(pair) => self.retain_language(&mut sources, &pair.source, pair)?,
            None if sources.iter().all(|column| column.is_language()) => sources.truncate(1),
            None => self.ensure_one_language(&sources)?,
        }
        let source = select_best(&sources, |_| true)?.expect("a complete header has a source");

        let is_candidate =
            |column: &&HeaderColumn| column.index != source.index && column.can_be_target();
        let mut targets: Vec<&HeaderColumn> = self.0.iter().filter(is_candidate).collect();
        // Beside "Source" and "Target", a column named for a language is only a reference.
        let is_plain_target = |column: &&HeaderColumn| {
            column.cell.role == ColumnRole::Target && column.language().is_none()
        };
        if !source.is_language() && targets.iter().any(is_plain_target) {
            targets.retain(|column| !column.is_language());
        }
        match pair {
            Some(pair) => self.retain_language(&mut targets, &pair.target, pair)?,
            None => self.ensure_one_language(&targets)?,
        }
        let (target, machine_translation) = self.select_target(&targets)?;
        let target_language = targets.iter().find_map(|column| column.language());
        let languages = [source.language(), target_language];
        let find_first = |role| {
            let columns = self.0.iter().filter(|column| {
                column.cell.role == role
                    && column
                        .language()
                        .is_none_or(|language| languages.contains(&Some(language)))
            });
            columns
                .min_by_key(|column| column.cell.rank)
                .map(|column| column.index)
        };
        Ok(ColumnMapping {
            source: source.index,
            target: target.index,
            machine_translation: machine_translation.map(|column| column.index),
            is_target_machine_translation: target.cell.role == ColumnRole::MachineTranslation,
            id: find_first(ColumnRole::Id),
            context: find_first(ColumnRole::Context),
            max_length: find_first(ColumnRole::MaxLength),
            annotations: self.select_annotations(source.language(), target_language),
            source_language: source.language().cloned(),
            target_language: target_language.cloned(),
            has_localized_header: [source, target]
                .iter()
                .any(|column| column.cell.rank == LOCALIZED_RANK),
        })
    }

    fn source_candidates(&self) -> Vec<&HeaderColumn> {
        let with_role = |role| -> Vec<&HeaderColumn> {
            let columns = self.0.iter().filter(|column| column.cell.role == role);
            columns
                .filter(|column| role != ColumnRole::Text || column.is_language())
                .collect()
        };
        let mut groups = [ColumnRole::Source, ColumnRole::Term, ColumnRole::Text]
            .into_iter()
            .map(with_role);
        groups
            .find(|columns| !columns.is_empty())
            .unwrap_or_default()
    }

    /// The last stage of the translation, and the MT if that is another column.
    fn select_target<'a>(
        &'a self,
        targets: &[&'a HeaderColumn],
    ) -> Result<(&'a HeaderColumn, Option<&'a HeaderColumn>)> {
        let select_role = |role| select_best(targets, |column| column.cell.role == role);
        let machine_translation = select_role(ColumnRole::MachineTranslation)?;
        let translation = match select_role(ColumnRole::Target)? {
            None => select_role(ColumnRole::Text)?,
            column => column,
        };
        let mut post_edit = select_role(ColumnRole::PostEdit)?;
        if post_edit.or(translation).is_none() {
            let columns: Vec<&HeaderColumn> = self.0.iter().collect();
            post_edit = select_best(&columns, |column| column.cell.role == ColumnRole::Revised)?;
        }
        let mut stages = [machine_translation, translation, post_edit]
            .into_iter()
            .flatten();
        match (stages.next_back(), stages.next()) {
            (Some(target), original) => Ok((target, original)),
            (None, _) => bail!("it has no target column"),
        }
    }

    /// A status applies if it is the target's or the whole row's; a note also if it is the source's.
    fn select_annotations(
        &self,
        source: Option<&Language>,
        target: Option<&Language>,
    ) -> Vec<(usize, ColumnRole)> {
        let roles = [
            ColumnRole::Note,
            ColumnRole::Status,
            ColumnRole::Forbidden,
            ColumnRole::Approved,
            ColumnRole::Allowed,
            ColumnRole::Fuzzy,
        ];
        // In `en, status, de, status`, each status belongs to the language before it.
        let last_language = self
            .0
            .iter()
            .rposition(HeaderColumn::is_language)
            .unwrap_or(0);
        let interleaved_roles = roles.map(|role| {
            let is_unqualified =
                |column: &&HeaderColumn| column.cell.role == role && column.language().is_none();
            let is_repeated = self.0.iter().filter(is_unqualified).count() > 1;
            let inner_columns = self.0[..last_language]
                .iter()
                .skip_while(|column| !column.is_language());
            (is_repeated && inner_columns.filter(is_unqualified).count() > 0).then_some(role)
        });
        let mut preceding_language = None;
        let mut annotations = Vec::new();
        for column in &self.0 {
            let role = column.cell.role;
            if column.is_language() {
                preceding_language = column.language();
            }
            let inherited = preceding_language.filter(|_| interleaved_roles.contains(&Some(role)));
            let applies = column.language().or(inherited).is_none_or(|language| {
                let is_compatible = |side: &Language| side.is_compatible_with(language);
                let is_source = source == Some(language) && target != source;
                if is_source {
                    role == ColumnRole::Note
                } else {
                    target.is_none_or(is_compatible)
                }
            });
            if roles.contains(&role) && applies {
                annotations.push((column.index, role));
            }
        }
        annotations
    }

    /// Keeps the `columns` that are in the variant that `requested` selects, or name no language.
    fn retain_language(
        &self,
        columns: &mut Vec<&HeaderColumn>,
        requested: &Language,
        pair: &LanguagePair,
    ) -> Result<()> {
        let available = columns.iter().copied().filter_map(HeaderColumn::language);
        let selected = requested.select_variant(available)?;
        let names_language = columns.iter().any(|column| column.language().is_some());
        ensure!(
            selected.is_some() || !names_language,
            MissingLanguage(format!(
                "it has no column for {requested} in {pair}; its columns are for {}",
                self.list_languages()
            ))
        );
        columns.retain(|column| column.language().is_none() || column.language() == selected);
        // Beside "French", "French (Acadia)" may be the variant that was requested.
        let is_partial = |column: &&&HeaderColumn| {
            column.is_language() && column.cell.rank >= PARTIAL_MATCH_RANK
        };
        if let Some(column) = columns.iter().find(is_partial)
            && selected != Some(requested)
            && columns.iter().filter(|column| column.is_language()).count() > 1
        {
            bail!(
                "it has several columns for {}, and the variant of column {} ({:?}) is unknown; \
                 name the right one {requested}",
                requested.code(),
                column.index + 1,
                column.name
            );
        }
        Ok(())
    }

    fn ensure_one_language(&self, columns: &[&HeaderColumn]) -> Result<()> {
        let mut languages = columns.iter().filter_map(|column| column.language());
        let first = languages.next();
        ensure!(
            languages.all(|language| Some(language) == first),
            "it has columns for several languages ({}); choose two of them with --pair",
            self.list_languages()
        );
        Ok(())
    }

    fn list_languages(&self) -> String {
        let mut languages: Vec<Language> = self
            .0
            .iter()
            .filter_map(HeaderColumn::language)
            .cloned()
            .collect();
        languages.sort();
        languages.dedup();
        join_tags(&languages)
    }
}

/// The language of a cell that is just a code of `pair`, even if that is also a word. A first
/// column `id` or `no` numbers the rows, unless it is the only column for the source language.
fn match_requested_code(
    row: &CsvRow,
    index: usize,
    pair: Option<&LanguagePair>,
) -> Option<Language> {
    let pair = pair?;
    let language = [&pair.source, &pair.target]
        .into_iter()
        .find(|language| row[index].is_named(language.code()))?;
    let code = language.code();
    let is_row_number = index == 0
        && matches!(code, "id" | "no")
        && (code != pair.source.code() || row[1..].iter().any(|field| field.is_named(code)));
    (!is_row_number).then(|| language.to_primary())
}

/// The best-ranked of the `columns` that satisfy `predicate`. A tie is an error.
fn select_best<'a>(
    columns: &[&'a HeaderColumn],
    predicate: impl Fn(&HeaderColumn) -> bool,
) -> Result<Option<&'a HeaderColumn>> {
    let mut matching: Vec<&HeaderColumn> = columns
        .iter()
        .copied()
        .filter(|column| predicate(column))
        .collect();
    matching.sort_by_key(|column| column.cell.rank);
    if let [first, second, ..] = matching[..]
        && first.cell.rank == second.cell.rank
    {
        bail!(
            "columns {} ({:?}) and {} ({:?}) have equivalent headers; rename the one that should \
             not be read",
            first.index + 1,
            first.name,
            second.index + 1,
            second.name
        );
    }
    Ok(matching.first().copied())
}
