//! QA checks: brackets and quotation marks must be paired, if those of the source are.

use postedit_text::Span;

use super::{CheckInput, CheckKind, Finding, join_labels};

/// The opening and the closing characters of each kind of bracket.
const BRACKETS: [(&str, &str); 3] = [("(（", ")）"), ("[［【", "]］】"), ("{｛", "}｝")];
/// Which of them opens a quotation depends on the language, so only their count is checked.
const QUOTATION_MARKS: &str = "\"“”„‟«»「」『』《》＂";

pub(super) fn check_brackets(input: &CheckInput) -> Option<Finding> {
    let mut spans = Vec::new();
    for (opening, closing) in BRACKETS {
        if opening.starts_with('{') && input.has_icu_syntax_error {
            continue;
        }
        let unpaired = find_unpaired(&input.masked_target, opening, closing);
        if !unpaired.is_empty() && find_unpaired(&input.masked_source, opening, closing).is_empty()
        {
            spans.extend(unpaired);
        }
    }
    spans.sort();
    (!spans.is_empty()).then(|| {
        let message = format!("unpaired bracket {}", join_labels(&spans, input.target));
        Finding::new(CheckKind::Brackets, message).with_target_spans(spans)
    })
}

fn find_unpaired(text: &str, opening: &str, closing: &str) -> Vec<Span> {
    let (mut unclosed, mut unopened) = (Vec::new(), Vec::new());
    for span in find_characters(text, |c| opening.contains(c) || closing.contains(c)) {
        if opening.contains(span.slice(text)) {
            unclosed.push(span);
        } else if unclosed.pop().is_none() && !is_list_label(&text[..span.start]) {
            unopened.push(span);
        }
    }
    [unclosed, unopened].concat()
}

/// Whether `before` ends with the label of a list item, as in "a)" or "1)".
fn is_list_label(before: &str) -> bool {
    let mut characters = before.chars().rev();
    characters.next().is_some_and(char::is_alphanumeric)
        && characters.next().is_none_or(char::is_whitespace)
}

pub(super) fn check_quotation_marks(input: &CheckInput) -> Option<Finding> {
    let find_marks = |text: &str| -> Vec<Span> {
        let marks = find_characters(text, |c| QUOTATION_MARKS.contains(c));
        marks.collect()
    };
    let (text, mut marks) = (&input.masked_target, find_marks(&input.masked_target));
    // Hebrew acronyms are typed with a quotation mark before their last letter.
    if matches!(input.target_code(), "he" | "iw" | "yi") {
        marks.retain(|span| {
            let mut after = text[span.end..].chars().map(char::is_alphabetic);
            !(text[..span.start].ends_with(char::is_alphabetic)
                && after.next() == Some(true)
                && after.next() != Some(true))
        });
    }
    // Russian closes nested guillemets with a single mark.
    let is_nested = matches!(input.target_code(), "ru" | "uk" | "be")
        && text.matches('«').count() > text.matches('»').count()
        && text.contains('»');
    let is_odd = |marks: &[Span]| marks.len() % 2 == 1;
    if !is_odd(&marks) || is_nested {
        return None;
    }
    // A quotation may span several segments, and the source may mark it differently or not at all.
    let source_marks = find_marks(&input.masked_source);
    let is_at_edge = |span: &Span| {
        let sides = [&text[..span.start], &text[span.end..]];
        sides.iter().any(|it| !it.contains(char::is_alphanumeric))
    };
    let continues_quotation = is_odd(&source_marks)
        || has_unpaired_single_quote(&input.masked_source)
        || (source_marks.is_empty() && marks.len() == 1 && is_at_edge(&marks[0]));
    (!continues_quotation).then(|| {
        Finding::new(CheckKind::Brackets, "unpaired quotation mark").with_target_spans(marks)
    })
}

/// Apostrophes inside a word are not counted.
fn has_unpaired_single_quote(text: &str) -> bool {
    let quotes = find_characters(text, |c| matches!(c, '\'' | '‘' | '’')).filter(|span| {
        !(text[..span.start].ends_with(char::is_alphanumeric)
            && text[span.end..].starts_with(char::is_alphanumeric))
    });
    quotes.count() % 2 == 1
}

fn find_characters(text: &str, predicate: impl Fn(char) -> bool) -> impl Iterator<Item = Span> {
    let matches = text.match_indices(move |c: char| !c.is_ascii_alphabetic() && predicate(c));
    matches.map(|(start, found)| Span::new(start, start + found.len()))
}
