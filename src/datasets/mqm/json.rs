//! Amazon's medical MQM ratings: a directory with one JSON file per system.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use postedit_formats::read_text;
use serde::Deserialize;

use super::{RatingRow, SpannedText, parse_severity};

#[derive(Deserialize)]
struct JsonRating {
    source: String,
    target: String,
    #[serde(rename = "DOC_ID")]
    document: String,
    #[serde(rename = "SEG_ID")]
    segment_id: String,
    #[serde(rename = "Annotator_ID")]
    rater: String,
    source_errors: Vec<JsonErrorSpan>,
    target_errors: Vec<JsonErrorSpan>,
}

#[derive(Deserialize)]
struct JsonErrorSpan {
    #[serde(rename = "startIndex")]
    first_character: usize,
    #[serde(rename = "endIndex")]
    last_character: usize,
    severity: String,
}

impl JsonErrorSpan {
    fn to_spanned_text(&self, text: &str) -> SpannedText {
        let byte_offset = |character| {
            text.char_indices()
                .nth(character)
                .map_or(text.len(), |(offset, _)| offset)
        };
        let (rest, after) = text.split_at(byte_offset(self.last_character.saturating_add(1)));
        let (before, error_text) = rest.split_at(byte_offset(self.first_character).min(rest.len()));
        SpannedText::new(before, error_text, after)
    }
}

pub fn read_rows(directory: &Path) -> Result<Vec<RatingRow>> {
    let entries = fs::read_dir(directory)?.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<Result<Vec<_>>>()?;
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "json")
    });
    files.sort();
    let mut rows = Vec::new();
    for file in files {
        let ratings: Vec<JsonRating> = serde_json::from_str(&read_text(&file)?)
            .with_context(|| format!("{} is not a list of MQM ratings", file.display()))?;
        for rating in ratings {
            let severity = |error: &JsonErrorSpan| {
                parse_severity(&error.severity).with_context(|| {
                    format!(
                        "{}, segment {} of {}",
                        file.display(),
                        rating.segment_id,
                        rating.document
                    )
                })
            };
            let JsonRating { source, target, .. } = &rating;
            let mut add = |source, target, severity| {
                rows.push(RatingRow {
                    segment_key: format!(
                        "{}\t{}\t{}",
                        file.display(),
                        rating.document,
                        rating.segment_id
                    ),
                    rater: rating.rater.clone(),
                    source,
                    target,
                    severity,
                });
            };
            add(
                SpannedText::without_span(source),
                SpannedText::without_span(target),
                None,
            );
            for error in &rating.source_errors {
                add(
                    error.to_spanned_text(source),
                    SpannedText::without_span(target),
                    severity(error)?,
                );
            }
            for error in &rating.target_errors {
                add(
                    SpannedText::without_span(source),
                    error.to_spanned_text(target),
                    severity(error)?,
                );
            }
        }
    }
    Ok(rows)
}
