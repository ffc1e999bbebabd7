//! Reads a reviewed table back, and converts the text of its cells to targets.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use postedit_text::LanguagePair;
use postedit_text::inline::{TAG_CLOSE, TAG_OPEN, TextPart, split_at_stand_ins};
use regex::Regex;

use super::{EMPTY_FLAG_COMMENT, get_comment, is_unprintable, to_display_text};
use crate::Segment;
use crate::archive::Archive;
use crate::encoding::{DecodedText, read_bytes};
use crate::file_format::FileText;
use crate::input::lowercase_extension;
use crate::office::OfficeFormat;
use crate::table::{TableFormat, has_header};

/// One row of a reviewed table.
pub struct ReviewTableRow {
    /// Such as `line 3` or `sheet "Review", row 3`.
    pub position: String,
    row: Segment,
}

/// The rows of the Word, Excel, TSV or CSV file at `path`. `None` if it is none of those.
pub fn read_review_table_rows(
    path: &Path,
    pair: Option<&LanguagePair>,
) -> Result<Option<Vec<ReviewTableRow>>> {
    let extension = lowercase_extension(path);
    let read_rows = || {
        if let Some(format) = OfficeFormat::from_extension(&extension) {
            let contents = format.read_tables(&Archive::new(read_bytes(path)?)?, pair)?;
            let rows = contents.units.into_iter().map(|it| ReviewTableRow {
                position: format!(
                    "{}, row {}",
                    contents.descriptions[it.grid_index], it.unit.line
                ),
                row: it.unit.segment,
            });
            return Ok(Some(rows.collect()));
        }
        let Some(format) = TableFormat::from_extension(&extension) else {
            return Ok(None);
        };
        let decoded = DecodedText::new(read_bytes(path)?, None)?;
        if format.requires_header && !has_header(&decoded.text) {
            return Ok(None);
        }
        let (reference, _) = format.read_reference(&FileText::new(&decoded, pair))?;
        ensure!(reference.errors.is_empty(), "{}", reference.errors[0]);
        let rows = reference.units.into_iter().map(|unit| ReviewTableRow {
            position: format!("line {}", unit.line),
            row: unit.segment,
        });
        Ok(Some(rows.collect()))
    };
    read_rows().with_context(|| path.display().to_string())
}

impl ReviewTableRow {
    pub fn id(&self) -> &str {
        &self.row.id
    }

    /// The id under which a review table lists `segment`.
    pub fn format_id(segment: &Segment) -> String {
        to_display_text(&segment.id).trim().to_owned()
    }

    /// The row's comments, other than those that `segment` already has.
    pub fn list_new_comments(&self, segment: &Segment) -> Vec<&str> {
        let flag_comment = get_comment(segment).map(to_display_text);
        let is_new = |comment: &&String| {
            Some(*comment) != flag_comment.as_ref()
                && *comment != EMPTY_FLAG_COMMENT
                && !segment.notes.contains(comment)
        };
        self.row
            .notes
            .iter()
            .filter(is_new)
            .map(String::as_str)
            .collect()
    }

    /// The target that the row gives `segment`. Fails if the row has another source.
    pub fn resolve_target(&self, segment: &Segment) -> Result<String> {
        let [row_source, source] =
            [&self.row.source, &segment.source].map(|it| to_display_text(it));
        ensure!(
            row_source.split_whitespace().eq(source.split_whitespace()),
            "its source is {row_source:?}, but that of segment {:?} is {source:?}; restore the \
             row's source and id or, if the file has changed, export it again",
            segment.id
        );
        let is_emptied = self.row.shows_machine_translation && !segment.shows_machine_translation;
        let text = to_display_text(if is_emptied { "" } else { &self.row.target });
        let old_text = to_display_text(&segment.target);
        if text == old_text || (is_emptied && old_text.trim().is_empty()) {
            return Ok(segment.target.clone());
        }
        ensure!(
            !self.row.locked,
            "its target cell is a formula or a merged cell; replace it with plain text"
        );
        let parts = [&segment.source, &segment.target]
            .into_iter()
            .flat_map(|it| split_at_stand_ins(it));
        let (mut labels, mut plain_text) = (BTreeSet::new(), String::new());
        for part in parts {
            match part {
                TextPart::Tag(label) => drop(labels.insert(label)),
                TextPart::Text(text) => plain_text.extend([text, "\n"]),
            }
        }
        ensure!(
            !text.contains('\u{FFFD}') || !plain_text.contains(is_unprintable),
            "the segment has a control character, which the table shows as U+FFFD; change this \
             target in the editor"
        );
        let text = if segment.target.contains("\r\n") {
            text.replace('\n', "\r\n")
        } else {
            text
        };
        restore_codes(&text, &labels, &plain_text)
    }
}

/// Turns each of `labels` in `text` into a stand-in. `plain_text` is the segment's other text.
fn restore_codes(text: &str, labels: &BTreeSet<&str>, plain_text: &str) -> Result<String> {
    if labels.is_empty() {
        return Ok(text.to_owned());
    }
    // In reverse order, a label precedes its prefixes.
    let patterns: Vec<String> = labels.iter().rev().map(|it| regex::escape(it)).collect();
    let label = Regex::new(&patterns.join("|")).context("the segment has too many inline codes")?;
    ensure!(
        !label.is_match(plain_text),
        "the segment has text that looks like one of its tags, which a table cannot distinguish; \
         change this target in the editor"
    );
    Ok(label
        .replace_all(text, format!("{TAG_OPEN}${{0}}{TAG_CLOSE}"))
        .into_owned())
}
