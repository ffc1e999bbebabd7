//! QA check: URLs and email addresses must be unchanged.

use std::collections::HashSet;
use std::sync::LazyLock;

use postedit_text::Span;
use regex::Regex;

use super::{CheckInput, CheckKind, Finding};

/// The spans of the web and email addresses in `text`.
pub fn find(text: &str) -> Vec<Span> {
    // Scripts without spaces begin right after an address, so their letters end it.
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?x)
            (?: (?i-u: https? | ftps? ) :// | (?-u:\b) www\. ) [!\#-&(-;=?-_a-z~À-ɏЀ-ӿ]+
            | [A-Za-z0-9._+-]+ @ [A-Za-z0-9-]+ (?: \.[A-Za-z0-9-]+ )* \.[A-Za-z]{2,}"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    if !(text.contains('@') || text.contains("://") || text.contains("www.")) {
        return Vec::new();
    }
    let span = |found: regex::Match| {
        let unmatched_bracket = if found.as_str().contains('(') {
            ' '
        } else {
            ')'
        };
        let address = found.as_str().trim_end_matches([
            '.',
            ',',
            ';',
            ':',
            '!',
            '?',
            ']',
            '*',
            unmatched_bracket,
        ]);
        Span::new(found.start(), found.start() + address.len())
    };
    ADDRESS.find_iter(text).map(span).collect()
}

pub(super) fn check_addresses(input: &CheckInput) -> Option<Finding> {
    let missing = find_unmatched_addresses(input.source, input.target);
    let extra = find_unmatched_addresses(input.target, input.source);
    Finding::from_mismatch(CheckKind::Urls, input, missing, extra)
}

fn find_unmatched_addresses(text: &str, other: &str) -> Vec<Span> {
    // A closing slash or bracket may belong to the sentence.
    let trim_address = |address: &str| address.trim_end_matches(['/', ')']).to_owned();
    let other_addresses: HashSet<String> = find(other)
        .iter()
        .map(|span| trim_address(span.slice(other)))
        .collect();
    let mut spans = find(text);
    spans.retain(|span| !other_addresses.contains(&trim_address(span.slice(text))));
    spans
}
