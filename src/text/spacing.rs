//! Adjusts the surrounding whitespace when words are deleted, replaced or inserted.

use super::inline::{self, InlineKind};
use super::{Change, Span, Tokenization};

/// The braces are those of an ICU branch: a placeholder starts and ends with the opposite ones.
const OPENING_PUNCTUATION: &str = "([{¿¡„‚";
const CLOSING_PUNCTUATION: &str = ".,;:!?)]}…।؟،";
/// Whether a quote opens or closes depends on the language, so the adjacent characters decide.
const QUOTES: &str = "\"'“”‘’«»‹›";

/// Deletes `words` and the adjacent whitespace that becomes redundant.
pub fn delete_words(text: &str, words: Span) -> Change {
    let space_before = Span::new(text[..words.start].trim_end().len(), words.start);
    let space_after = Span::new(words.end, text.len() - text[words.end..].trim_start().len());
    let (before, after) = (space_before.slice(text), space_after.slice(text));
    let (left, right) = (
        strip_markup(&text[..space_before.start]),
        strip_markup(&text[space_after.end..]),
    );
    let is_ascii_in_unspaced_text = left.ends_with(is_unspaced)
        && right.starts_with(is_unspaced)
        && words.slice(text).is_ascii();
    let separator = if space_before.start == 0 || before.contains('\n') {
        before
    } else if space_after.end == text.len() || after.contains('\n') {
        after
    } else if !before.is_empty() && !after.is_empty() {
        if is_ascii_in_unspaced_text { "" } else { after }
    } else if !needs_space(&left, &right) {
        ""
    } else {
        [before, after, " "]
            .into_iter()
            .find(|space| !space.is_empty())
            .unwrap_or_default()
    };
    Change::replace(text, space_before.cover(space_after), separator)
}

/// Inserts `words` at byte `offset`, adding spaces where needed. Also returns the end offset of
/// `words` in the new text.
pub fn insert_words(text: &str, offset: usize, words: &str) -> (Change, usize) {
    let offset = if words.starts_with(|first| CLOSING_PUNCTUATION.contains(first)) {
        text[..offset].trim_end_matches(' ').len()
    } else {
        offset
    };
    let (left, right) = (strip_markup(&text[..offset]), strip_markup(&text[offset..]));
    let space = |is_needed| if is_needed { " " } else { "" };
    let before = space(needs_space(&left, words));
    let prefix = format!("{left}{before}{words}");
    // Chinese that is already split by spaces stays split.
    let is_split =
        left.ends_with(' ') && words.ends_with(is_unspaced) && right.starts_with(is_unspaced);
    let after = space(is_split || needs_space(&prefix, &right));
    let change = Change::replace(
        text,
        Span::empty_at(offset),
        format!("{before}{words}{after}"),
    );
    (change, offset + before.len() + words.len())
}

/// Replaces `span` with `words`, either of which may be empty, and adjusts the spaces on both
/// sides. Also returns the end offset of `words` in the new text.
pub fn replace_words(
    text: &str,
    span: Span,
    words: &str,
    tokenization: Tokenization,
) -> (Change, usize) {
    let is_raw = tokenization == Tokenization::Raw;
    if is_raw && words.is_empty() {
        let change = delete_words(text, span);
        let end = change.new_span().end;
        return (change, end);
    }
    if is_raw && span.is_empty() && !words.contains(is_unspaced) {
        return insert_words(text, span.start, words);
    }
    let (left, right) = (
        text[..span.start].trim_end_matches(' '),
        text[span.end..].trim_start_matches(' '),
    );
    let padded_span = Span::new(left.len(), text.len() - right.len());
    let (before, after) = (
        &text[padded_span.start..span.start],
        &text[span.end..padded_span.end],
    );
    let (before, after) = if is_raw {
        let (left, right, old) = (strip_markup(left), strip_markup(right), span.slice(text));
        let (old_prefix, new_prefix) = (format!("{left}{before}{old}"), format!("{left} {words}"));
        (
            select_separator(before, [&left, old], [&left, words]),
            select_separator(after, [&old_prefix, &right], [&new_prefix, &right]),
        )
    } else {
        let ensure_space = |space, is_edge| match (space, is_edge) {
            ("", false) => " ",
            _ => space,
        };
        let is_last = words.is_empty() && right.is_empty();
        (
            if is_last {
                ""
            } else {
                ensure_space(before, left.is_empty())
            },
            if words.is_empty() {
                ""
            } else {
                ensure_space(after, right.is_empty())
            },
        )
    };
    // Unchanged spaces are excluded from the change.
    let start = if text[padded_span.start..span.start] == *before {
        span.start
    } else {
        padded_span.start
    };
    let end = if text[span.end..padded_span.end] == *after {
        span.end
    } else {
        padded_span.end
    };
    let before = if start == span.start && padded_span.start < start {
        ""
    } else {
        before
    };
    let after = if end == span.end && end < padded_span.end {
        ""
    } else {
        after
    };
    let change = Change::replace(text, Span::new(start, end), [before, words, after].concat());
    (change, start + before.len() + words.len())
}

/// The separator for `left` and `right`, given that `space` separated the two `old` texts.
fn select_separator<'a>(space: &'a str, old: [&str; 2], [left, right]: [&str; 2]) -> &'a str {
    let is_unspaced_join =
        |[left, right]: [&str; 2]| left.ends_with(is_unspaced) && right.starts_with(is_unspaced);
    let is_attached = |[left, right]: [&str; 2]| {
        left.ends_with(|last| is_full_width_punctuation(last) || OPENING_PUNCTUATION.contains(last))
            || right.starts_with(|first| {
                is_full_width_punctuation(first) || CLOSING_PUNCTUATION.contains(first)
            })
    };
    let new = [left, right];
    if left.is_empty() || right.is_empty() || left.ends_with('\n') {
        space
    } else if space.is_empty() {
        let needs_new_space = needs_space(left, right) && !needs_space(old[0], old[1]);
        if needs_new_space { " " } else { "" }
    } else if (is_attached(new) && !is_attached(old))
        || (is_unspaced_join(new) && !is_unspaced_join(old))
    {
        ""
    } else {
        space
    }
}

/// Returns `text` without stand-ins and markup.
pub fn strip_markup(text: &str) -> String {
    let (mut visible, mut copied_end) = (String::new(), 0);
    for unit in inline::find_units(text) {
        if matches!(unit.kind, InlineKind::Tag | InlineKind::Markup) {
            visible.push_str(&text[copied_end..unit.span.start]);
            copied_end = unit.span.end;
        }
    }
    visible + &text[copied_end..]
}

fn needs_space(left: &str, right: &str) -> bool {
    let (mut backwards, mut forwards) = (left.chars().rev(), right.chars());
    let (Some(last), Some(first)) = (backwards.next(), forwards.next()) else {
        return false;
    };
    let opens = OPENING_PUNCTUATION.contains(last)
        || (QUOTES.contains(last) && backwards.next().is_none_or(char::is_whitespace));
    let closes = CLOSING_PUNCTUATION.contains(first)
        || (QUOTES.contains(first) && !forwards.next().is_some_and(char::is_alphanumeric));
    !opens
        && !closes
        && ![last, first]
            .into_iter()
            .any(|character| character.is_whitespace() || is_unspaced(character))
}

/// The letters of scripts that are written without spaces, and full-width punctuation.
fn is_unspaced(character: char) -> bool {
    super::is_unspaced(character)
        || matches!(character, '\u{3000}'..='\u{30FF}' | '\u{FF00}'..='\u{FF65}')
}

/// The glyphs of full-width punctuation include their own spacing.
fn is_full_width_punctuation(character: char) -> bool {
    is_unspaced(character) && !character.is_alphanumeric()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In `annotated`, two `|` delimit the span to delete.
    fn check_delete(annotated: &str, expected: &str) {
        let span = Span::new(
            annotated.find('|').unwrap(),
            annotated.rfind('|').unwrap() - 1,
        );
        let mut text = annotated.replace('|', "");
        delete_words(&text, span).apply(&mut text);
        assert_eq!(text, expected, "{annotated}");
    }

    /// `|` is the cursor, in both `annotated` and `expected`.
    fn check_insert(annotated: &str, words: &str, expected: &str) {
        let mut text = annotated.replace('|', "");
        let (change, cursor) = insert_words(&text, annotated.find('|').unwrap(), words);
        change.apply(&mut text);
        text.insert(cursor, '|');
        assert_eq!(text, expected);
    }

    fn check_replace(tokenization: Tokenization, annotated: &str, words: &str, expected: &str) {
        let span = Span::new(
            annotated.find('|').unwrap(),
            annotated.rfind('|').unwrap() - 1,
        );
        let mut text = annotated.replace('|', "");
        let (change, end) = replace_words(&text, span, words, tokenization);
        change.apply(&mut text);
        assert_eq!(text, expected, "{annotated}");
        assert!(text[..end].ends_with(words), "{annotated}");
    }

    #[test]
    fn replacement_adjusts_spaces_on_both_sides() {
        let check = |annotated, words, expected| {
            check_replace(Tokenization::Raw, annotated, words, expected)
        };
        check("ein |altes| Haus", "neues", "ein neues Haus");
        check("gut|,| aber", "und", "gut und aber");
        check("gut |und| billig", ", aber", "gut, aber billig");
        check("ein <b>|altes|</b> Haus", "neues", "ein <b>neues</b> Haus");
        check(
            "Katzen ||schlafen",
            "und Hunde",
            "Katzen und Hunde schlafen",
        );
        check("oui |!|", "?", "oui ?");
        check("赛季|,| 这名", "，", "赛季，这名");
        check("使用 |Foo| 软件", "办公", "使用办公软件");
        check("获得 31 |张|通行证", "次", "获得 31 次通行证");
        check("黑猫||吗", "和狗", "黑猫和狗吗");
    }

    #[test]
    fn whitespace_tokenization_keeps_words_separated() {
        let check = |annotated, words, expected| {
            check_replace(Tokenization::Whitespace, annotated, words, expected)
        };
        check("赛季 |,| 这名", "，", "赛季 ， 这名");
        check("gut ||aber", ",", "gut , aber");
        check("gut||", ".", "gut .");
        check("使用 |Foo| 软件", "", "使用 软件");
        check("|Ja| gut", "", "gut");
        check("gut |ja|", "", "gut");
    }

    #[test]
    fn deletion_removes_redundant_spaces() {
        check_delete("ein |sehr| altes Haus", "ein altes Haus");
        check_delete("|Ja| das geht", "das geht");
        check_delete("das geht |auch|", "das geht");
        check_delete("das geht |auch|.", "das geht.");
        check_delete("gut|,| aber", "gut aber");
        check_delete("ein (|sehr| altes) Haus", "ein (altes) Haus");
        check_delete("er sagte \"|so| ja\" dazu", "er sagte \"ja\" dazu");
        check_delete("oui |bien|\u{a0}!", "oui\u{a0}!");
        check_delete("eins\n|zwei| drei", "eins\ndrei");
        check_delete(" |a| b ", " b ");
        check_delete("ein <b>|sehr| altes</b> Haus", "ein <b>altes</b> Haus");
        check_delete(
            "{n, plural, other {|alle| Tage}}",
            "{n, plural, other {Tage}}",
        );
        check_delete(
            "{n, plural, other {# Tage |lang|}}",
            "{n, plural, other {# Tage}}",
        );
        check_delete("黑猫|吗|。", "黑猫。");
        check_delete("使用 |Foo| 软件", "使用软件");
        check_delete("黑 猫 |吗| 。", "黑 猫 。");
    }

    #[test]
    fn insertion_adds_required_spaces() {
        check_insert("Katzen |schlafen", "u", "Katzen u| schlafen");
        check_insert("Sie haben ihn|.", "a", "Sie haben ihn a|.");
        check_insert("|Katzen", "W", "W| Katzen");
        check_insert(
            "{n, plural, other {#|}}",
            "Tage",
            "{n, plural, other {# Tage|}}",
        );
        check_insert("gut |aber", ",", "gut,| aber");
        check_insert("黑猫|吗", "和", "黑猫和|吗");
        check_insert("黑 猫 |吗", "和", "黑 猫 和| 吗");
    }
}
