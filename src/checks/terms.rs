//! QA check: glossary terms must have an allowed translation, and no forbidden one.

use std::fmt::Debug;

use postedit_text::{LanguagePair, Severity, Span};

use super::{CheckInput, CheckKind, Finding};

/// The terminology that the check enforces.
pub trait Termbase: Debug + Send + Sync {
    /// Returns one usage for each distinct term in `query.masked_source`.
    fn find_usages(&self, query: &TermQuery) -> Vec<TermUsage<'_>>;

    /// Whether `folded_word` is a word of any allowed translation for `pair`.
    fn has_target_word(&self, pair: Option<&LanguagePair>, folded_word: &str) -> bool;
}

/// In the masked texts, tabs replace everything but prose. Byte offsets are preserved.
pub struct TermQuery<'a> {
    pub masked_source: &'a str,
    pub masked_target: &'a str,
    pub target: &'a str,
    pub pair: Option<&'a LanguagePair>,
}

/// How one term occurs in a segment.
pub struct TermUsage<'a> {
    pub term: &'a str,
    pub allowed_translations: &'a [String],
    /// Sorted, and not empty.
    pub source_spans: Vec<Span>,
    /// The forbidden translations in the target.
    pub forbidden_spans: Vec<Span>,
    /// Whether the target has an allowed translation, or the term requires none.
    pub is_translated: bool,
}

pub(super) fn check_terms(input: &CheckInput, termbase: &dyn Termbase) -> Vec<Finding> {
    let usages = termbase.find_usages(&TermQuery {
        masked_source: &input.masked_source,
        masked_target: &input.masked_target,
        target: input.target,
        pair: input.pair,
    });
    let create_finding = |usage: TermUsage| {
        let message = match usage.forbidden_spans.first() {
            Some(span) => format!(
                "“{}” is forbidden for “{}”",
                span.slice(input.target),
                usage.term
            ),
            None if usage.is_translated => return None,
            None => format!(
                "the glossary has {} for “{}”",
                list_translations(usage.allowed_translations),
                usage.term
            ),
        };
        let mut finding = Finding::new(CheckKind::Glossary, message);
        if !usage.forbidden_spans.is_empty() {
            finding.severity = Severity::Major;
        }
        Some(
            finding
                .with_source_spans(usage.source_spans)
                .with_target_spans(usage.forbidden_spans),
        )
    };
    let mut findings: Vec<Finding> = usages.into_iter().filter_map(create_finding).collect();
    findings.sort_by_key(|finding| finding.source[0]);
    findings
}

fn list_translations(translations: &[String]) -> String {
    const MAX_LISTED: usize = 5;
    let (listed, others) = translations.split_at(translations.len().min(MAX_LISTED));
    let listed = listed.join("” or “");
    match others.len() {
        0 => format!("“{listed}”"),
        count => format!("“{listed}” or {count} more"),
    }
}
