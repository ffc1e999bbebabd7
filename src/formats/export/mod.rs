//! Exports segments to a new JSON Lines, TMX or TSV file.

mod tmx;

use std::borrow::Cow;
use std::io::{self, Write};

use anyhow::Result;
use postedit_text::inline::{TextPart, split_at_stand_ins};
use serde::Serialize;

pub use self::tmx::write_tmx;
use super::{Segment, TranslationState};

#[derive(Serialize)]
struct SegmentRecord<'a> {
    id: &'a str,
    source: &'a str,
    target: &'a str,
    state: TranslationState,
    locked: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    max_length: Option<usize>,
}

pub fn write_jsonl(segments: &[Segment], out: &mut impl Write) -> Result<()> {
    segments.iter().try_for_each(|segment| {
        let record = SegmentRecord {
            id: &segment.id,
            source: &segment.source,
            target: &segment.target,
            state: segment.state,
            locked: segment.locked,
            context: segment.context.as_deref(),
            notes: &segment.notes,
            max_length: segment.max_length,
        };
        write_json_line(&record, out)
    })
}

/// Writes `value` as one line. Also escapes the C1 controls, which terminals would interpret.
pub fn write_json_line(value: &impl Serialize, out: &mut impl Write) -> Result<()> {
    let json = serde_json::to_string(value)?;
    let needs_escape = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    for part in json.split_inclusive(needs_escape) {
        match part.char_indices().next_back() {
            Some((end, c)) if needs_escape(c) => {
                write!(out, "{}\\u{:04x}", &part[..end], c as u32)?
            }
            _ => out.write_all(part.as_bytes())?,
        }
    }
    Ok(writeln!(out)?)
}

/// Writes TSV for spreadsheets, with their quoting convention.
pub fn write_tsv(segments: &[Segment], out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "id\tsource\ttarget\tstate")?;
    for segment in segments {
        let [id, source, target] =
            [&segment.id, &segment.source, &segment.target].map(|text| format_cell(text));
        writeln!(out, "{id}\t{source}\t{target}\t{}", segment.state.name())?;
    }
    Ok(())
}

fn format_cell(text: &str) -> String {
    let characters = split_at_stand_ins(text)
        .flat_map(|(TextPart::Text(part) | TextPart::Tag(part))| part.chars());
    let is_control = |c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r');
    let mut text: String = characters
        .map(|c| {
            if is_control(c) {
                char::REPLACEMENT_CHARACTER
            } else {
                c
            }
        })
        .collect();
    text = escape_formula(&text).into_owned();
    if text.contains(['\t', '\n', '\r', '"']) {
        text = format!("\"{}\"", text.replace('"', "\"\""));
    }
    text
}

/// Prefixes an apostrophe to a cell that a spreadsheet would evaluate as a formula. A cell that
/// already looks escaped gets one too, so that [`unescape_formula`] is the exact inverse.
pub fn escape_formula(text: &str) -> Cow<'_, str> {
    if is_formula(text) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

pub fn unescape_formula(cell: &str) -> &str {
    let text = cell.strip_prefix('\'').filter(|text| is_formula(text));
    text.unwrap_or(cell)
}

fn is_formula(text: &str) -> bool {
    text.trim_start_matches(|c: char| c == '\'' || c.is_whitespace())
        .starts_with(['=', '+', '-', '@'])
}
