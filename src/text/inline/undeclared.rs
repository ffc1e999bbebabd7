//! Heuristic placeholder detection, for text whose file declares no dialect.

use std::sync::LazyLock;

use regex::Regex;

use super::compile_pattern;
use crate::Span;

/// printf and its relatives in Python, Java, Go, Ruby, Objective-C, Qt and KDE.
const PERCENT_PATTERN: &str = r"(?x)
    %%
    | %\#@ [A-Za-z0-9_]+ @
    | % (?: [0-9]+\$ )? , [0-9]* (?: \.[0-9]+ )? [df] (?-u:\b)
    | % (?: [0-9]+\$ | \[ [0-9]+ \] | \( [A-Za-z0-9_.\ -]+ \) | < [a-z_][a-z0-9_]* > )?
      [-+0\#']{0,2} (?: [0-9]+ | \* (?: [0-9]+\$ )? )? (?: \. (?: [0-9]+ | \* (?: [0-9]+\$ )? ) )?
      (?: (?: hh | ll | [hlLzjt] )? [sSdiufFeEgGxXocpr@] | <PRI [A-Za-z0-9]+ > )
    | % L? [1-9n]";

pub fn find_percent_directives(text: &str) -> Vec<Span> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile_pattern(PERCENT_PATTERN));
    if !text.contains('%') {
        return Vec::new();
    }
    let mut spans: Vec<Span> = Vec::new();
    for span in find_matches(&PATTERN, text) {
        let follows_unit = spans.last().is_some_and(|last| last.end == span.start);
        if follows_unit || !is_prose_percent(text, span) {
            spans.push(span);
        }
    }
    spans
}

/// `{0}`, `{name}`, `{{name}}`, `${name}`, `%{name}` and Fluent's `{ $name }`.
pub fn find_brace_placeholders(text: &str) -> Vec<Span> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        compile_pattern(
            r"(?x)
            %? \$? \{\{\{? [^{}\x{FFFE}]+ \}\}\}?
            | \{ \ \$ [A-Za-z] [A-Za-z0-9_-]* \ \}
            | [%$]? \{ [\p{L}0-9_.$\[\]-]*
              (?: [:!] [^{}\s\x{FFFE}]* | ,\ ?(?:number|date|time|-?[0-9]) [^{}\x{FFFE}]* )? \}",
        )
    });
    if !text.contains('{') {
        return Vec::new();
    }
    find_matches(&PATTERN, text).collect()
}

/// Symfony's `%name%`, and `$NAME$` of browser extensions.
pub fn find_delimited_names(text: &str) -> Vec<Span> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        compile_pattern(r"%[A-Za-z_][A-Za-z0-9_.]*[A-Za-z0-9]%|\$[A-Za-z_][A-Za-z0-9_]+\$")
    });
    static DIRECTIVE: LazyLock<Regex> =
        LazyLock::new(|| compile_pattern(&format!("^(?:{PERCENT_PATTERN})")));
    if !text.contains(['%', '$']) {
        return Vec::new();
    }
    let is_name = |span: &Span| {
        if span.slice(text).starts_with('$') {
            return true;
        }
        let closing_index = span.end - 1;
        let find_directive = |start: usize| DIRECTIVE.find(&text[start..]);
        // `%ld%%` and `%dx%d` are printf directives, and `%C3%A9` is an escape in a URL.
        find_directive(span.start).is_none_or(|found| found.len() < span.len() - 1)
            && find_directive(closing_index).is_none_or(|found| found.as_str() == "%%")
            && !(is_url_escape(text, span.start) && is_url_escape(text, closing_index))
            && !text[..span.start].ends_with(|c: char| c.is_ascii_digit())
    };
    find_matches(&PATTERN, text).filter(is_name).collect()
}

/// Laravel's `:name` at the start of a word. A second colon makes it an emoji code or a
/// reStructuredText role.
pub fn find_colon_names(text: &str) -> Vec<Span> {
    let is_name = |span: &Span| {
        let previous = text[..span.start].chars().next_back();
        let starts_word = previous.is_none_or(|c| c.is_whitespace() || "([>\"'“„«‘".contains(c));
        starts_word && !text[span.end..].starts_with(':')
    };
    find_colon_words(text).filter(is_name).collect()
}

/// Every colon with the identifier after it, whatever surrounds them.
pub fn find_colon_words(text: &str) -> impl Iterator<Item = Span> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile_pattern(":[A-Za-z][A-Za-z0-9_]+"));
    find_matches(&PATTERN, text)
}

pub fn find_matches(pattern: &Regex, text: &str) -> impl Iterator<Item = Span> {
    pattern.find_iter(text).map(|found| found.range().into())
}

/// Whether two hexadecimal digits follow the `%` at `percent_index`.
fn is_url_escape(text: &str, percent_index: usize) -> bool {
    let digits = text.as_bytes().get(percent_index + 1..percent_index + 3);
    digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
}

/// Whether what looks like a conversion is a percentage ("100%ig", Turkish "%50") or an escape in
/// a URL ("a%20file", "%C3%A9").
fn is_prose_percent(text: &str, span: Span) -> bool {
    let (before, unit, after) = (&text[..span.start], span.slice(text), &text[span.end..]);
    if unit == "%%" || unit.contains(['$', '(', '{', '@']) {
        return false;
    }
    let follows_number = before.ends_with(|c: char| c.is_ascii_digit());
    let precedes_alphanumeric = after.starts_with(|c: char| c.is_ascii_alphanumeric());
    // In `100%<br>so`, the markup only looks like Ruby's `%<name>s`.
    if unit.starts_with("%<") && !unit.ends_with('>') {
        return follows_number || precedes_alphanumeric;
    }
    if unit.ends_with(|c: char| c.is_ascii_digit()) {
        return follows_number || precedes_alphanumeric || after.starts_with(['\'', '’']);
    }
    // The word is searched only so far back, so that a text without spaces takes linear time.
    let mut word = before
        .chars()
        .rev()
        .take(200)
        .take_while(|c| !c.is_whitespace());
    let is_hex_pair = is_url_escape(text, span.start);
    let is_in_url =
        is_hex_pair && (precedes_alphanumeric || unit.len() == 3) && word.any(|c| c == '/');
    (follows_number && (precedes_alphanumeric || unit.starts_with("%-") || unit.starts_with("%'")))
        || is_in_url
}
