//! JSON Lines: one object per line, with `source`, `target` and arbitrary other fields.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::file_format::{
    FileFormat, FileText, InvalidTarget, ParsedDocument, RevisionSet, Splice, substring_range,
};
use super::input::{ReferenceUnit, SegmentStream};
use super::lines::reject_cr_line_endings;
use super::table::{
    attach_machine_translation, get_target_to_write, parse_boolean, parse_max_length,
};
use super::{LineReader, Segment, TranslationState};

const MT_KEYS: [&str; 2] = ["mt", "machine_translation"];
const POST_EDIT_KEYS: [&str; 4] = ["post_edit", "postedit", "post-edit", "pe"];

pub(super) struct JsonLinesFormat;

impl FileFormat for JsonLinesFormat {
    fn read(&self, file: &FileText) -> Result<ParsedDocument> {
        reject_cr_line_endings(file.text)?;
        let mut contents = ParsedDocument {
            supports_states: true,
            ..ParsedDocument::default()
        };
        for (index, (line, number)) in list_record_lines(file.text).enumerate() {
            let location = || format!("line {number}");
            let record = JsonRecord::parse(line).with_context(location)?;
            contents.supports_states &= record.state().is_some();
            let segment = record.to_segment(index).with_context(location)?;
            contents.segments.push(segment);
        }
        Ok(contents)
    }

    fn check_target(
        &self,
        file: &FileText,
        _: &Segment,
        target: &str,
    ) -> Result<(), InvalidTarget> {
        // JSON has an escape for NUL.
        file.check_characters(&target.replace('\0', ""))
    }

    fn build_splices(&self, file: &FileText, changes: &RevisionSet) -> Result<Vec<Splice>> {
        let mut splices = Vec::new();
        for (index, (line, _)) in list_record_lines(file.text).enumerate() {
            if changes.get(index).is_none() {
                continue;
            }
            let record = JsonRecord::parse(line)?;
            let find_value_range = |key| Some(substring_range(file.text, record.get_raw(key)?));
            if let Some(target) = get_target_to_write(changes, index) {
                let target = serde_json::to_string(target)?;
                splices.push(
                    match (
                        find_value_range(record.target_keys().0),
                        find_value_range("source"),
                    ) {
                        (Some(range), _) => Splice::new(range, target),
                        (None, source) => {
                            let end = source.expect("read() requires \"source\"").end;
                            Splice::insert(end, format!(", \"target\": {target}"))
                        }
                    },
                );
            }
            if let Some(range) = record.state().and(find_value_range("state")) {
                let state = serde_json::to_string(&changes.state(index))?;
                splices.push(Splice::new(range, state));
            }
        }
        Ok(splices)
    }
}

/// Each record, or the reason why it is unreadable.
pub(super) fn read_units(text: &str) -> Vec<Result<ReferenceUnit>> {
    let read_unit = |index, text: &str, line| {
        let record = JsonRecord::parse(text)?;
        anyhow::Ok(ReferenceUnit {
            segment: record.to_segment(index)?,
            line,
            statuses: record.get_display_text("state").into_iter().collect(),
            ..ReferenceUnit::default()
        })
    };
    let units = list_record_lines(text)
        .enumerate()
        .map(|(index, (text, line))| {
            read_unit(index, text, line).with_context(|| format!("line {line}"))
        });
    units.collect()
}

pub(super) fn stream_segments(lines: LineReader) -> SegmentStream {
    let name = lines.name().to_owned();
    let lines = lines.zip(1usize..);
    let records = lines.filter(|(line, _)| !line.as_deref().is_ok_and(is_blank));
    Box::new(records.enumerate().map(move |(index, (line, number))| {
        let line = line?;
        let segment = JsonRecord::parse(&line).and_then(|record| record.to_segment(index));
        segment.with_context(|| format!("{name}: line {number}"))
    }))
}

/// The lines that hold a record, with their numbers.
fn list_record_lines(text: &str) -> impl Iterator<Item = (&str, usize)> {
    text.lines().zip(1..).filter(|(line, _)| !is_blank(line))
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

/// The raw JSON values of one line, by key, so that each can be spliced separately.
pub struct JsonRecord<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> JsonRecord<'a> {
    pub fn parse(line: &'a str) -> Result<Self> {
        // Concatenated files keep their byte order marks.
        let line = line.trim_start_matches('\u{FEFF}');
        if !line.trim_start().starts_with('{') {
            bail!("it is not a JSON object; JSON Lines has one whole object on each line");
        }
        serde_json::from_str(line).map(Self).map_err(|error| {
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            let column = error.column();
            anyhow!("column {column}: {cause}; JSON Lines has one whole object on each line")
        })
    }

    fn get_raw(&self, key: &str) -> Option<&'a str> {
        let find_case_insensitive = || {
            self.0
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(key))
        };
        let (_, value) = self.0.get_key_value(key).or_else(find_case_insensitive)?;
        Some(value.get())
    }

    /// `None` if the field is absent or is not a `T`, as when the file uses `key` for other data.
    fn get_optional<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.get_raw(key)?).ok()
    }

    /// `None` if the field is absent or null.
    pub fn get_string(&self, key: &str) -> Result<Option<String>> {
        let value = serde_json::from_str(self.get_raw(key).unwrap_or("null"));
        value.map_err(|_| anyhow!("{key:?} is not a string of valid Unicode"))
    }

    /// `None` if the field is absent or null.
    pub fn get_usize(&self, key: &str) -> Result<Option<usize>> {
        let value = serde_json::from_str(self.get_raw(key).unwrap_or("null"));
        value.map_err(|_| anyhow!("{key:?} is not a whole number, 0 or more"))
    }

    /// Accepts a JSON number or string.
    pub fn id(&self) -> Result<Option<String>> {
        match self.get_optional::<serde_json::Number>("id") {
            Some(_) => Ok(self.get_raw("id").map(str::to_owned)),
            None => self.get_string("id"),
        }
    }

    /// The value of `key` as text: a string's content, or any other value's JSON. `None` if the
    /// field is absent or null.
    fn get_display_text(&self, key: &str) -> Option<String> {
        self.get_raw(key).and_then(decode_text)
    }

    /// `None` if the field is absent or holds a state of another program.
    fn state(&self) -> Option<TranslationState> {
        let name = self.get_display_text("state")?.trim().to_lowercase();
        serde_json::from_value(name.into()).ok()
    }

    /// The field that is edited, and the one that holds the original MT.
    fn target_keys(&self) -> (&'static str, &'static str) {
        let is_text = |key: &&str| self.get_raw(key).is_some() && self.get_string(key).is_ok();
        let machine_translation = MT_KEYS.into_iter().find(is_text);
        match POST_EDIT_KEYS.into_iter().find(is_text) {
            Some(post_edit) => (post_edit, machine_translation.unwrap_or("target")),
            None => ("target", machine_translation.unwrap_or(MT_KEYS[0])),
        }
    }

    fn to_segment(&self, index: usize) -> Result<Segment> {
        let Some(source) = self.get_string("source")? else {
            let keys: Vec<_> = self.0.keys().take(10).collect();
            bail!("it has no \"source\"; its fields are {keys:?}");
        };
        let (target_key, mt_key) = self.target_keys();
        if let (None, Some(name)) = (self.get_raw(target_key), self.find_misnamed_target_key()) {
            bail!("it has {name:?} but no \"target\"; rename the field");
        }
        let target = self.get_string(target_key)?.unwrap_or_default();
        let segment = Segment {
            id: self.id()?.unwrap_or_else(|| (index + 1).to_string()),
            source,
            state: TranslationState::from_target(
                &target,
                self.state() == Some(TranslationState::Confirmed),
            ),
            target,
            locked: self.is_locked()?,
            context: self.get_display_text("context"),
            notes: self.notes(),
            max_length: parse_max_length(&self.get_display_text("max_length").unwrap_or_default())?,
            ..Segment::default()
        };
        Ok(attach_machine_translation(
            segment,
            self.get_optional(mt_key),
        ))
    }

    fn is_locked(&self) -> Result<bool> {
        let value = self.get_display_text("locked").unwrap_or_default();
        parse_boolean(&value).with_context(|| format!("\"locked\" is {value}, not true or false"))
    }

    /// One note or an array of them, and a `state` that is not one of [`State`].
    fn notes(&self) -> Vec<String> {
        let raw = self.get_raw("notes").unwrap_or("[]");
        let values = match serde_json::from_str::<Vec<&RawValue>>(raw) {
            Ok(values) => values.into_iter().map(RawValue::get).collect(),
            Err(_) => vec![raw],
        };
        let unknown_state = self
            .get_display_text("state")
            .filter(|_| self.state().is_none());
        let notes = values.into_iter().filter_map(decode_text);
        notes
            .chain(unknown_state.map(|state| format!("state: {state}")))
            .filter(|note| !note.trim().is_empty())
            .collect()
    }

    /// Without this check, a record with such a key would be read as untranslated.
    fn find_misnamed_target_key(&self) -> Option<&'static str> {
        let names = ["mt", "tgt", "trg", "translation", "hypothesis"];
        names.into_iter().find(|name| self.get_raw(name).is_some())
    }
}

fn decode_text(json: &str) -> Option<String> {
    serde_json::from_str(json).unwrap_or_else(|_| Some(json.to_owned()))
}
