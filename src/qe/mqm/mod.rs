//! Document-level quality as WMT19 defines it: annotated character spans, and an MQM score.

mod rater;
#[cfg(test)]
mod tests;

use serde::Serialize;

pub use self::rater::{
    DocumentRater, DocumentRating, MqmRegressions, SpanAnnotator, compute_sentence_features,
};
pub use crate::Severity;

/// A span of one segment's translation, in code points. Indices are zero-based.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct CharSpan {
    #[serde(rename = "segment")]
    pub segment_index: usize,
    pub start: usize,
    pub length: usize,
}

/// One error, which may cover several spans.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ErrorAnnotation {
    pub spans: Vec<CharSpan>,
    pub severity: Severity,
}

/// MQM in closed form, from 0 to 100.
pub fn compute_closed_form_mqm<'a>(
    annotations: impl IntoIterator<Item = &'a ErrorAnnotation>,
    word_count: usize,
) -> f64 {
    let penalties = annotations
        .into_iter()
        .map(|annotation| annotation.severity.mqm_penalty());
    (100.0 * (1.0 - penalties.sum::<f64>() / word_count.max(1) as f64)).max(0.0)
}
