//! A QA check's result, its fix, and the key by which it is ignored.

use std::fmt;
use std::hash::Hasher;

use anyhow::{Context, Error, Result};
use fnv::FnvHasher;
use postedit_text::{Severity, Span, inline};
use serde::Deserialize;

use super::{CheckInput, CheckKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: CheckKind,
    pub severity: Severity,
    /// Quotes the client's text, so it must be escaped before it is printed.
    pub message: String,
    pub source: Vec<Span>,
    pub target: Vec<Span>,
    /// Set only if the correction is unambiguous.
    pub fix: Option<Fix>,
}

/// A replacement of `span` in the target. An empty `span` is an insertion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub span: Span,
    pub replacement: String,
}

/// Identifies a finding across runs, files and edits to other parts of its target. It holds no text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct FindingKey {
    kind: CheckKind,
    hash: u64,
}

impl fmt::Display for FindingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{:016x}", self.kind, self.hash)
    }
}

impl TryFrom<String> for FindingKey {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let (name, hash) = text
            .split_once(':')
            .and_then(|(name, digits)| Some((name, u64::from_str_radix(digits, 16).ok()?)))
            .with_context(|| format!("invalid finding key {text:?}; expected CHECK:HEX_DIGITS"))?;
        let kind = name.parse()?;
        Ok(Self { kind, hash })
    }
}

impl Finding {
    pub(crate) fn new(kind: CheckKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            severity: kind.default_severity(),
            message: message.into(),
            source: Vec::new(),
            target: Vec::new(),
            fix: None,
        }
    }

    /// Hashes `source`, the offsets of the source spans and the text of the target spans. Project
    /// files store the result, so the algorithm must not change.
    pub fn compute_key(&self, source: &str, target: &str) -> FindingKey {
        // Never occurs in UTF-8.
        const SEPARATOR: u8 = 0xFF;
        let mut hasher = FnvHasher::default();
        hasher.write(source.as_bytes());
        for offset in self.source.iter().flat_map(|span| [span.start, span.end]) {
            hasher.write(&(offset as u64).to_le_bytes());
        }
        for span in &self.target {
            hasher.write_u8(SEPARATOR);
            hasher.write(span.slice(target).as_bytes());
        }
        FindingKey {
            kind: self.kind,
            hash: hasher.finish(),
        }
    }

    pub(crate) fn with_fix(self, span: Span, replacement: impl Into<String>) -> Self {
        let replacement = replacement.into();
        Self {
            fix: Some(Fix { span, replacement }),
            ..self
        }
    }

    pub(crate) fn with_source_spans(mut self, spans: impl IntoIterator<Item = Span>) -> Self {
        self.source.extend(spans);
        self
    }

    pub(crate) fn with_target_spans(mut self, spans: impl IntoIterator<Item = Span>) -> Self {
        self.target.extend(spans);
        self
    }

    /// A finding for the `missing` source spans and `extra` target spans, or `None` if both are
    /// empty.
    pub(crate) fn from_mismatch(
        kind: CheckKind,
        input: &CheckInput,
        missing: Vec<Span>,
        extra: Vec<Span>,
    ) -> Option<Self> {
        let (missing_labels, extra_labels) = (
            join_labels(&missing, input.source),
            join_labels(&extra, input.target),
        );
        let message = match (missing.is_empty(), extra.is_empty()) {
            (true, true) => return None,
            (false, true) => format!("the target lacks {missing_labels}"),
            (true, false) => format!("the source does not have {extra_labels}"),
            (false, false) => {
                format!("the source has {missing_labels}, but the target {extra_labels}")
            }
        };
        Some(
            Self::new(kind, message)
                .with_source_spans(missing)
                .with_target_spans(extra),
        )
    }
}

pub(crate) fn join_labels(spans: &[Span], text: &str) -> String {
    const MAX_LISTED: usize = 5;
    let label = |span: &Span| {
        span.slice(text)
            .trim_matches([inline::TAG_OPEN, inline::TAG_CLOSE])
    };
    let labels: Vec<&str> = spans.iter().take(MAX_LISTED).map(label).collect();
    let listed = labels.join(", ");
    match spans.len().saturating_sub(MAX_LISTED) {
        0 => listed,
        omitted_count => format!("{listed} and {omitted_count} more"),
    }
}
