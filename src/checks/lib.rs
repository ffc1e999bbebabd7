//! QA checks that need no model. They are fast enough to run on every key press.

mod accelerators;
mod addresses;
mod brackets;
mod checker;
mod conversions;
mod dictionaries;
mod doubled_words;
mod end_punctuation;
mod finding;
mod icu_messages;
mod inline_units;
mod kind;
mod language;
mod layout;
mod measurement_units;
mod number_words;
mod numbers;
mod numeral;
mod placeholders;
mod project;
mod repetitions;
mod shared_targets;
mod spacing;
mod spelling;
mod terms;
#[cfg(test)]
mod tests;
mod untranslated;

use std::sync::LazyLock;

pub use addresses::find as find_addresses;
pub use checker::{Checker, StreamingChecker};
pub use dictionaries::{Dictionaries, DictionaryCatalog};
use finding::join_labels;
pub use finding::{Finding, FindingKey, Fix};
pub use inline_units::find_missing_inline_unit;
pub use kind::{CheckKind, CheckSet};
pub use numbers::{find_matched_numbers, find_unmatched_numbers};
pub use numeral::{find_numeral_spans, localize_numeral};
use postedit_text::LanguagePair;
use postedit_text::inline::InlineParser;
pub use project::{ProjectConfig, ProjectEntry, ProjectFile};
use regex::Regex;
pub use repetitions::RepetitionIndex;
pub use shared_targets::SharedTargetIndex;
pub use terms::{TermQuery, TermUsage, Termbase};

/// Limit for the checks that report each occurrence separately, in one segment.
const MAX_FINDINGS_PER_CHECK: usize = 100;

/// The input of each QA check.
struct CheckInput<'a> {
    source: &'a str,
    target: &'a str,
    /// `source` and `target` with inline units, addresses and HTML references replaced by tabs.
    /// Byte offsets are preserved.
    masked_source: String,
    masked_target: String,
    pair: Option<&'a LanguagePair>,
    parser: InlineParser,
    /// If true, `masked_target` may still contain braces and keywords.
    has_icu_syntax_error: bool,
}

impl CheckInput<'_> {
    /// The primary subtag of the target's language, or `""` if it is unknown.
    fn target_code(&self) -> &str {
        self.pair.map_or("", |pair| pair.target.code())
    }
}

fn compile_pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

fn mask_non_prose(text: &str, parser: &InlineParser) -> String {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| compile_pattern("&#?[0-9A-Za-z]+;"));
    let units = parser.find_units(text).into_iter().map(|unit| unit.span);
    let mut bytes = text.as_bytes().to_vec();
    let references = REFERENCE.find_iter(text).map(|found| found.range().into());
    for span in units.chain(addresses::find(text)).chain(references) {
        bytes[span.range()].fill(b'\t');
    }
    String::from_utf8(bytes).expect("masked spans lie on character boundaries")
}
