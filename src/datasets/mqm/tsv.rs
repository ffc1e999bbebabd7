//! Google's MQM tables: one row per error, with its span marked `<v>…</v>`.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{RatingRow, SpannedText};
use postedit_formats::read_lines;

pub fn read_rows(path: &Path) -> Result<Vec<RatingRow>> {
    let mut rows = Vec::new();
    for (index, line) in read_lines(path)?.iter().enumerate() {
        let location = || format!("{}, line {}", path.display(), index + 1);
        if line.trim().is_empty() {
            continue;
        }
        let columns: Vec<&str> = line.split('\t').collect();
        let [
            system,
            document,
            segment_id,
            _,
            rater,
            source,
            target,
            category,
            severity,
            ..,
        ] = columns[..]
        else {
            bail!(
                "{}: {} columns, where an MQM table has 9",
                location(),
                columns.len()
            );
        };
        // Skip the header and the rater quality-control rows.
        if ["severity", "hotw-test"].contains(&severity.trim().to_lowercase().as_str()) {
            continue;
        }
        let severity = super::parse_severity(severity).with_context(location)?;
        let is_ignored_category =
            category.starts_with("Source") || category.ends_with("Creative Reinterpretation");
        rows.push(RatingRow {
            segment_key: format!("{system}\t{document}\t{segment_id}"),
            rater: rater.to_owned(),
            source: parse_span_markup(source),
            target: parse_span_markup(target),
            severity: severity.filter(|_| !is_ignored_category),
        });
    }
    Ok(rows)
}

fn parse_span_markup(text: &str) -> SpannedText {
    let strip_tags = |text: &str| text.replace("<v>", "").replace("</v>", "");
    let Some((before, rest)) = text.split_once("<v>") else {
        return SpannedText::without_span(&strip_tags(text));
    };
    let (error_text, after) = rest.split_once("</v>").unwrap_or((rest, ""));
    SpannedText::new(
        &strip_tags(before),
        &strip_tags(error_text),
        &strip_tags(after),
    )
}
