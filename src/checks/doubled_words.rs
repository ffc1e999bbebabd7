//! QA check: a word must not occur twice in a row, unless the target's grammar allows it.

use postedit_text::Span;

use super::{CheckInput, CheckKind, Finding, MAX_FINDINGS_PER_CHECK};

/// Languages in which reduplication is productive, or acronyms are spelled out letter by letter.
const REDUPLICATING_LANGUAGES: &str =
    "af ar az bn fa fil gu hi id kn ko ml mr ms ne pa sw ta te th tl tr ur vi yo zh ja";
/// The words that each language may double.
const GRAMMATICAL_DOUBLES: [(&str, &str); 12] = [
    ("cs", "je se"),
    ("da", "det for om til"),
    ("de", "sie"),
    ("en", "had that"),
    ("fr", "nous vous en faire"),
    ("it", "piano via man"),
    ("nb", "det for om til"),
    ("nl", "dat die het je ze zijn in op voor aan"),
    ("pt", "se para como"),
    ("ro", "mai a ai"),
    ("ru", "что"),
    ("sv", "det om för var på till i"),
];
const GERMAN_RELATIVE_PRONOUNS: &str = "der die das den dem";

pub(super) fn check_doubled_words(input: &CheckInput) -> Vec<Finding> {
    let (text, code) = (&input.masked_target, input.target_code());
    if is_listed(REDUPLICATING_LANGUAGES, code) {
        return Vec::new();
    }
    let create_finding = |[first, second]: [Span; 2]| {
        let message = format!("“{}” is doubled", second.slice(text));
        Finding::new(CheckKind::DoubledWord, message)
            .with_target_spans([first.cover(second)])
            .with_fix(Span::new(first.end, second.end), "")
    };
    let findings: Vec<Finding> = find_doubles(text)
        .filter(|&[first, _]| !is_grammatical(text, first, code))
        .take(MAX_FINDINGS_PER_CHECK)
        .map(create_finding)
        .collect();
    // A source such as "very, very" justifies a doubled word.
    let source_has_double = || find_doubles(&input.masked_source.replace(',', " ")).count() > 0;
    if findings.is_empty() || source_has_double() {
        return Vec::new();
    }
    findings
}

/// Pairs of equal words with only spaces between them. The first may be capitalized.
fn find_doubles(text: &str) -> impl Iterator<Item = [Span; 2]> {
    let is_separator = |c: char| c.is_whitespace() || ".,;:!?()\"“”„«»".contains(c);
    let words = text.split(is_separator).filter(|word| !word.is_empty());
    let spans = words.filter_map(|word| text.substr_range(word));
    let spans = spans.map(|range| Span::new(range.start, range.end));
    let pairs = spans.clone().zip(spans.skip(1)).map(<[Span; 2]>::from);
    pairs.filter(|[first, second]| {
        let between = &text[first.end..second.start];
        let (first, second) = (first.slice(text), second.slice(text));
        first.len() == second.len()
            && between.chars().all(|c| matches!(c, ' ' | '\u{A0}'))
            && first.chars().all(char::is_alphabetic)
            && (first == second || first.to_lowercase() == second)
    })
}

fn is_grammatical(text: &str, first: Span, code: &str) -> bool {
    let word = first.slice(text).to_lowercase();
    let mut preceding_words = text[..first.start].split_whitespace().rev();
    let mut doubles = GRAMMATICAL_DOUBLES.iter();
    if doubles.any(|&(language, words)| language == code && is_listed(words, &word)) {
        return true;
    }
    // Within a sentence, a capital marks a name or a German noun: "die Fragen fragen".
    let is_capitalized = first.slice(text).starts_with(char::is_uppercase);
    let is_second_lowercase = text[first.end..].trim_start().starts_with(&word);
    if is_capitalized && is_second_lowercase {
        let previous = preceding_words.next();
        return previous.is_some_and(|it| !it.ends_with(['.', '!', '?', ':']));
    }
    // A relative pronoun precedes an article, after a comma and an optional preposition.
    matches!(code, "de" | "")
        && is_listed(GERMAN_RELATIVE_PRONOUNS, &word)
        && preceding_words.take(2).any(|it| it.ends_with(','))
}

fn is_listed(list: &str, item: &str) -> bool {
    list.split(' ').any(|listed| listed == item)
}
