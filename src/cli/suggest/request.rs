//! One record of the input: a segment, and the span of its target to replace.

use anyhow::{Context, Result, ensure};
use postedit_formats::JsonRecord;
use postedit_text::Span;
use serde_json::{Map, Value};

pub struct SpanRequest {
    pub source: String,
    pub target: String,
    /// In bytes.
    pub span: Span,
    /// All fields of the input record, which the response echoes.
    pub fields: Map<String, Value>,
    pub byte_count: usize,
}

impl SpanRequest {
    pub fn parse(line: &str) -> Result<Self> {
        let record = JsonRecord::parse(line)?;
        let describe_missing_key =
            |key| format!("it has no {key:?}; a record needs source, target, start and end");
        let get_text = |key| {
            record
                .get_string(key)?
                .with_context(|| describe_missing_key(key))
        };
        let (source, target) = (get_text("source")?, get_text("target")?);
        let get_offset = |key| {
            record
                .get_usize(key)?
                .with_context(|| describe_missing_key(key))
        };
        let (start, end, length) = (
            get_offset("start")?,
            get_offset("end")?,
            target.chars().count(),
        );
        ensure!(
            start <= end,
            "\"start\" is {start}, which is after \"end\", {end}"
        );
        ensure!(
            end <= length,
            "\"end\" is {end}, but the target has {length} code points"
        );
        let byte = |char_offset| {
            target
                .char_indices()
                .nth(char_offset)
                .map_or(target.len(), |(byte, _)| byte)
        };
        Ok(Self {
            span: Span::new(byte(start), byte(end)),
            source,
            target,
            fields: serde_json::from_str(line.trim_start_matches('\u{FEFF}'))?,
            byte_count: line.len(),
        })
    }

    /// Returns the replacement for `self.span` that is equivalent to replacing `words` with
    /// `suggestion`. Tags at the span's ends are kept. `None` if the span splits a word whose
    /// remainder `suggestion` changes.
    pub fn fit_suggestion(&self, words: Span, suggestion: &str) -> Option<String> {
        let new_target = [
            &self.target[..words.start],
            suggestion,
            &self.target[words.end..],
        ]
        .concat();
        let inner = new_target
            .strip_prefix(&self.target[..self.span.start])?
            .strip_suffix(&self.target[self.span.end..])?;
        let cuts_word = self.span.cover(words) != self.span;
        (!cuts_word || inner == inner.trim()).then(|| inner.trim().to_owned())
    }
}
