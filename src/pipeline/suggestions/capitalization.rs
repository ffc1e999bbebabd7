//! Capitalization of suggestions: uppercase at a sentence start, and elsewhere only for nouns and
//! names.

use postedit_text::{Change, Span, inline, spacing};

use super::SuggestionContext;

/// German and English words that are never nouns or names. "Sie" and "Ihr" may be polite forms.
const LOWERCASE_WORDS: &str = "der die das den dem des ein eine einen einem einer eines er es wir ich man \
    dies diese dieser dieses diesen diesem sein seine seinen seinem seiner kein keine alle viele einige \
    in im an am auf aus bei beim bis durch für gegen mit nach ohne seit über um unter von vom vor während \
    wegen zu zum zur und oder aber als auch da dann dass doch nicht noch nur obwohl so wenn wie weil \
    ist sind war waren hat haben hatte wird werden wurde wurden \
    the this these that those he she it we they you his her its our their at by for from of on to with \
    and but or if when is are was were";

const OPENING_PUNCTUATION: &str = "\"'„“‚‘«»([¿¡";

/// Capitalizes `words` at a sentence start, and uppercases them if the segment is all caps.
pub(super) fn match_context_case(context: SuggestionContext, words: &str) -> String {
    let plain_target = spacing::strip_markup(context.target);
    let uppercase_count = plain_target
        .chars()
        .filter(|character| character.is_uppercase())
        .count();
    let is_all_caps = |text: &str| !text.contains(char::is_lowercase);
    if uppercase_count > 3
        && is_all_caps(&plain_target)
        && is_all_caps(&spacing::strip_markup(context.source))
    {
        return words.to_uppercase();
    }
    let is_first = find_first_letter(context.text_before()).is_none();
    let has_capital =
        |text| find_first_letter(text).is_some_and(|(_, letter)| letter.is_uppercase());
    let needs_capital = has_capital(&context.target[context.edit_span.span.start..])
        || (is_first && has_capital(context.source));
    if starts_sentence(context.text_before()) && needs_capital {
        capitalize(words)
    } else {
        words.to_owned()
    }
}

/// Inside a sentence, lowercases the first of `words` if it is in `LOWERCASE_WORDS`.
pub(super) fn lowercase_mid_sentence(context: SuggestionContext, words: &str) -> String {
    // After a colon or a quotation mark, a sentence may or may not start.
    let before = context.text_before().trim_end();
    let is_inside = before.ends_with(|last: char| last.is_alphanumeric() || last == ',');
    let is_name = find_first_word(context.replaced_text()).starts_with(char::is_uppercase);
    if is_inside && !is_name && starts_with_lowercase_word(words) {
        uncapitalize(words)
    } else {
        words.to_owned()
    }
}

/// The case change for the word after `span`, if replacing `span` with `words` makes it start, or
/// no longer start, its sentence.
pub(super) fn adjust_next_word_case(text: &str, span: Span, words: &str) -> Option<Change> {
    let (offset, letter) = find_first_letter(&text[span.end..])?;
    let (between, rest) = text[span.end..].split_at(offset);
    if !starts_sentence(&text[..span.start]) || between.contains(['.', '!', '?']) {
        return None;
    }
    let old = find_first_letter(span.slice(text));
    let new: String = match (old, find_first_letter(words)) {
        (Some((_, old)), None) if old.is_uppercase() && capitalize(rest) != rest => {
            letter.to_uppercase().collect()
        }
        (None, Some(_)) if starts_with_lowercase_word(rest) => letter.to_lowercase().collect(),
        _ => return None,
    };
    let start = span.end + offset;
    Some(Change::replace(
        text,
        Span::new(start, start + letter.len_utf8()),
        new,
    ))
}

pub(super) fn starts_sentence(before: &str) -> bool {
    let before = spacing::strip_markup(before);
    let before = before.trim_end_matches(|character: char| {
        character.is_whitespace() || OPENING_PUNCTUATION.contains(character)
    });
    // A short word with a dot is more likely an ordinal or an abbreviation.
    let ends_with_word = |text: &str| {
        let word = text.trim_end().rsplit([' ', '.']).next();
        word.is_some_and(|word| word.chars().count() > 3)
    };
    before.is_empty()
        || before.ends_with(['!', '?'])
        || before.strip_suffix('.').is_some_and(ends_with_word)
}

/// Uppercases the first letter, except in a mixed-case word such as "iPhone".
fn capitalize(words: &str) -> String {
    match find_first_letter(words) {
        Some((offset, letter))
            if letter.is_lowercase()
                && !find_first_word(&words[offset..]).contains(char::is_uppercase) =>
        {
            let rest = &words[offset + letter.len_utf8()..];
            format!("{}{}{rest}", &words[..offset], letter.to_uppercase())
        }
        _ => words.to_owned(),
    }
}

pub(super) fn uncapitalize(words: &str) -> String {
    let mut letters = words.chars();
    let first = letters.next().into_iter().flat_map(char::to_lowercase);
    first.chain(letters).collect()
}

fn starts_with_lowercase_word(words: &str) -> bool {
    let word = uncapitalize(find_first_word(words));
    LOWERCASE_WORDS
        .split_whitespace()
        .any(|listed| listed == word)
}

fn find_first_word(text: &str) -> &str {
    let ends_word = |character: char| !character.is_alphanumeric() && character != '-';
    text.split(ends_word).next().unwrap_or_default()
}

/// The first letter or digit outside tags. A placeholder counts as a word without capitals.
fn find_first_letter(text: &str) -> Option<(usize, char)> {
    let mut units = inline::find_units(text).into_iter().peekable();
    text.char_indices().find(|&(offset, character)| {
        units.next_if(|unit| unit.span.end <= offset);
        match units.peek().filter(|unit| unit.span.contains(offset)) {
            Some(unit) => unit.kind == inline::InlineKind::Placeholder,
            None => character.is_alphanumeric(),
        }
    })
}
