//! QA check: the target must have the source's placeholders, in a valid order.

use std::collections::HashSet;

use postedit_formats::Segment;
use postedit_text::Span;
use postedit_text::inline::InlineParser;

use super::{CheckInput, CheckKind, Finding, icu_messages};

struct Placeholder {
    span: Span,
    /// Equal for placeholders that print the same argument in the same way.
    key: String,
}

pub(super) fn check_placeholders(input: &CheckInput, segment: &Segment) -> Option<Finding> {
    icu_messages::check_message(input)
        .or_else(|| compare_placeholders(input, segment))
        .or_else(|| check_declared_format(input, segment))
}

fn compare_placeholders(input: &CheckInput, segment: &Segment) -> Option<Finding> {
    let [source, target] =
        [input.source, input.target].map(|text| list_placeholders(&input.parser, text));
    let form = segment.plural_form.as_ref();
    let may_omit_count = form.is_some_and(|form| form.may_omit_count);
    let plural_source = form.and_then(|form| form.plural_source.as_deref());
    let in_plural_source = list_placeholders(&input.parser, plural_source.unwrap_or_default());

    let mut missing = find_absent(&source, &collect_keys(&target));
    let mut allowed_keys = collect_keys(&source);
    allowed_keys.extend(collect_keys(&in_plural_source));
    // A target may print the number that its source only selects a branch by.
    let count_keys = list_plural_keys(&input.parser, input.source);
    allowed_keys.extend(count_keys.iter().map(String::as_str));
    let mut extra = find_absent(&target, &allowed_keys);
    // A plural form may say "one file" or "both files", and another add the count to "a file".
    if may_omit_count && extra.is_empty() && is_count(&missing, input.source) {
        missing.clear();
    } else if form.is_some()
        && plural_source.is_none()
        && missing.is_empty()
        && is_count(&extra, input.target)
    {
        extra.clear();
    }

    let is_reordered =
        collect_labels(&missing, input.source) == collect_labels(&extra, input.target);
    if let Some(mut finding) =
        Finding::from_mismatch(CheckKind::Placeholders, input, missing, extra)
    {
        if is_reordered {
            finding.message =
                "placeholders are filled in order: keep it, or number them as in %2$s".into();
        }
        return Some(finding);
    }
    // Russian uses the form for 1 also for 21, so it needs a count that `msgid` may lack.
    let plural_source = plural_source.filter(|_| !may_omit_count)?;
    let absent = find_absent(&in_plural_source, &collect_keys(&target));
    let label = absent.first()?.slice(plural_source);
    let message = format!("this plural form serves many numbers, but lacks {label}");
    Some(Finding::new(CheckKind::Placeholders, message))
}

/// Finds what comparing placeholders cannot, such as a `%` that must be doubled.
fn check_declared_format(input: &CheckInput, segment: &Segment) -> Option<Finding> {
    let error = segment.check_format_string(input.target).err()?;
    Some(Finding::new(CheckKind::Placeholders, error.to_string()))
}

/// Sequential directives get an explicit argument number, so the first `%s` equals `%1$s`.
fn list_placeholders(parser: &InlineParser, text: &str) -> Vec<Placeholder> {
    let message = parser.parse_icu_message(text);
    let mut placeholders = Vec::new();
    let has_branches = message
        .as_ref()
        .is_some_and(|it| !it.complex_arguments.is_empty());
    let mut position = 0;
    for unit in parser.find_placeholders(text) {
        let label = unit.label(text).replace(' ', "");
        let is_icu_argument = message.is_some() && label.starts_with(['{', '#']);
        let key = match label.strip_prefix('%') {
            _ if is_icu_argument || label == "%%" => continue,
            // Only one branch is printed, and the number of branches differs between languages.
            Some(_) if has_branches => label.clone(),
            Some(format) if is_sequential(format) => {
                // Each `*` consumes an argument before the value does.
                let number_part = |part: &str| {
                    if !part.ends_with('*') {
                        return part.to_owned();
                    }
                    position += 1;
                    format!("{part}{position}$")
                };
                let format: String = format.split_inclusive('*').map(number_part).collect();
                position += 1;
                format!("%{position}${format}")
            }
            None if label == "{}" => {
                position += 1;
                format!("{{{}}}", position - 1)
            }
            // Browser extensions ignore the letter case of `$NAME$`.
            None if label.ends_with('$') => label.to_ascii_lowercase(),
            _ => label,
        };
        let span = unit.span;
        placeholders.push(Placeholder { span, key });
    }
    for argument in message.unwrap_or_default().simple_arguments {
        let format: String = argument.format.split_whitespace().collect();
        let format = if format == "number" { "" } else { &format };
        let (span, key) = (argument.span, format_icu_key(argument.name, format));
        placeholders.push(Placeholder { span, key });
    }
    placeholders
}

/// Whether the directive `%FORMAT` consumes the next argument.
fn is_sequential(format: &str) -> bool {
    let has_ruby_name = format.starts_with('<') && !format.ends_with('>');
    !format.contains(['$', '(', '{', '['])
        && !format.ends_with(|c: char| c.is_ascii_digit() || matches!(c, '%' | 'n' | 'm'))
        && !has_ruby_name
}

fn format_icu_key(name: &str, format: &str) -> String {
    format!(
        "{{{name}{}{format}}}",
        if format.is_empty() { "" } else { "," }
    )
}

fn list_plural_keys(parser: &InlineParser, text: &str) -> Vec<String> {
    let message = parser.parse_icu_message(text).unwrap_or_default();
    let arguments = message.complex_arguments.into_iter();
    let plurals = arguments.filter(|argument| argument.kind.is_plural());
    plurals.map(|it| format_icu_key(it.name, "")).collect()
}

fn collect_keys(placeholders: &[Placeholder]) -> HashSet<&str> {
    placeholders.iter().map(|it| it.key.as_str()).collect()
}

fn collect_labels<'a>(spans: &[Span], text: &'a str) -> HashSet<&'a str> {
    spans.iter().map(|span| span.slice(text)).collect()
}

/// A named placeholder may be used more or less often, so only its absence counts.
fn find_absent(placeholders: &[Placeholder], keys: &HashSet<&str>) -> Vec<Span> {
    let absent = placeholders.iter().filter(|it| !keys.contains(&*it.key));
    absent.map(|it| it.span).collect()
}

/// Whether `spans` is a single placeholder that can stand for a plural's number.
fn is_count(spans: &[Span], text: &str) -> bool {
    let [span] = spans else {
        return false;
    };
    let label = span.slice(text).to_ascii_lowercase();
    let has_counting_name = ["count", "num"].iter().any(|name| label.contains(name));
    let is_integer = label.starts_with('%') && label.ends_with(['d', 'i', 'u', '>']);
    has_counting_name || is_integer || ["%n", "%ln", "%1", "{n}", "{0}"].contains(&&*label)
}
