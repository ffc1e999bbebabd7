//! Finds the matches that Replace changes.

use std::cell::LazyCell;
use std::sync::LazyLock;

use postedit_checks::find_addresses;
use postedit_formats::Segment;
use postedit_text::{Sentence, Span, Tokenization, is_unspaced};
use regex::Regex;
use unicode_normalization::char::is_combining_mark;

use super::App;
use super::caret::find_overlapping;
use super::codes::find_protected_text;
use super::search::filter_valid_matches;

impl App {
    /// The unlocked segments in the focused segment's target language that contain `needle`, each
    /// with its matches.
    pub(super) fn find_replace_matches(
        &self,
        needle: &str,
    ) -> impl Iterator<Item = (usize, Vec<Span>)> {
        let get_language = |index| self.language_pair(index).map(|pair| &pair.target);
        let language = get_language(self.focus());
        let segments = self.session.segments().iter().enumerate();
        segments
            .filter(move |(index, segment_state)| {
                !segment_state.locked && get_language(*index) == language
            })
            .map(move |(index, segment_state)| {
                let segment = &self.document.segments()[index];
                let matches = find_replaceable(
                    segment,
                    &segment_state.text,
                    needle,
                    self.search.replaces_substrings,
                );
                (index, matches)
            })
            .filter(|(_, matches)| !matches.is_empty())
    }
}

/// The case-sensitive matches of `needle` in `text`, outside protected text. Those that overlap an
/// address or a code are skipped, unless `needle` itself contains one.
fn find_replaceable(
    segment: &Segment,
    text: &str,
    needle: &str,
    matches_substrings: bool,
) -> Vec<Span> {
    if needle.is_empty() || !text.contains(needle) {
        return Vec::new();
    }
    let matches = text.match_indices(needle);
    let mut matches = filter_valid_matches(
        segment,
        text,
        matches.map(|(start, _)| Span::new(start, start + needle.len())),
    );
    let protected_spans = find_protected_text(segment, text);
    matches.retain(|&span| {
        find_overlapping(&protected_spans, span, |protected| *protected).is_empty()
    });
    if find_literals(needle).next().is_none() {
        let mut is_literal = vec![false; text.len()];
        find_literals(text).for_each(|span| is_literal[span.range()].fill(true));
        matches.retain(|span| !is_literal[span.range()].contains(&true));
    }
    if !matches_substrings {
        let sentence = LazyCell::new(|| Sentence::new(text, Tokenization::Raw));
        let is_boundary = |offset| is_word_boundary(text, offset, || sentence.spans());
        matches.retain(|span| is_boundary(span.start) && is_boundary(span.end));
    }
    matches
}

/// URLs, e-mail addresses, paths, file names and identifiers. They may overlap.
fn find_literals(text: &str) -> impl Iterator<Item = Span> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        // `WORD` excludes the scripts without spaces, whose prose directly adjoins a literal.
        let pattern = r"(?x)
            # Absolute and relative paths, command-line options, variables, hashtags and mentions.
            (?: ^ | [^WORD/.\-] ) (?<prefixed> (?: (?: ~ | \.\.? )? / | -- | [$\#@] ) [\pL&&WORD] [WORD_./\-]* )
            # Windows paths, and identifiers with underscores.
            | [WORD:]* (?: \\+ [WORD_.\-]+ )+
            | [WORD]+ (?: _+ [WORD]+ )+
            # File names, host names and members, with a path before or after them.
            | [WORD] [WORD_./\-]* \. [a-z] [a-z0-9]+ (?: / [WORD_./\-]* )?
            # Part numbers, such as AB-12.
            | [\pL&&WORD] [WORD]* (?: [\-/:\#] [0-9] [WORD]* )+
            # Character references, and Markdown's code spans.
            | & [A-Za-z]+ ;
            | ` [^`\n]+ `";
        let word_class = r"[\p{Latin}\p{Cyrillic}\p{Greek}0-9]";
        Regex::new(&pattern.replace("WORD", word_class)).expect("the pattern is valid")
    });
    let literals = LITERAL.captures_iter(text).map(|captures| {
        let literal = captures.name("prefixed").unwrap_or(captures.get_match());
        literal.range().into()
    });
    find_addresses(text).into_iter().chain(literals)
}

/// `get_words` segments `text`. It is called only between two characters of a script without
/// spaces, since it may load a dictionary.
fn is_word_boundary<'a>(text: &str, offset: usize, get_words: impl Fn() -> &'a [Span]) -> bool {
    let (mut before, mut after) = (text[..offset].chars().rev(), text[offset..].chars());
    let (Some(left), Some(right)) = (before.next(), after.next()) else {
        return true;
    };
    if is_unspaced(left) && is_unspaced(right) {
        let words = get_words();
        let next_word = words.get(words.partition_point(|word| word.end <= offset));
        return next_word.is_none_or(|word| word.start >= offset);
    }
    let is_in_word = |character: char| {
        (character.is_alphanumeric() || is_combining_mark(character) || character == '\u{AD}')
            && !is_unspaced(character)
    };
    let is_inside_number = |digit: char, separator: char, next: Option<char>| {
        digit.is_numeric() && ".,:".contains(separator) && next.is_some_and(char::is_numeric)
    };
    !((is_in_word(left) && is_in_word(right))
        || is_inside_number(left, right, after.next())
        || is_inside_number(right, left, before.next()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected matches are between bars in `marked_text`.
    #[track_caller]
    fn assert_matches(needle: &str, matches_substrings: bool, marked_text: &str) {
        let mut text = marked_text.replace('|', "");
        for span in find_replaceable(&Segment::default(), &text, needle, matches_substrings)
            .iter()
            .rev()
        {
            text.insert(span.end, '|');
            text.insert(span.start, '|');
        }
        assert_eq!(text, marked_text);
    }

    #[test]
    fn default_matches_whole_words_only() {
        assert_matches("Bild", false, "|Bild|, Bildung, „|Bild|“ und |Bild|-Text.");
        assert_matches(
            "Bild",
            false,
            "<b>|Bild|</b> Ton/|Bild| |Bild|/Ton _|Bild| &|Bild|",
        );
        assert_matches("Bild", false, "Bild\u{AD}schirm, Bild2, ein |Bild|.");
        assert_matches("кот", false, "|кот| и котлета");
        assert_matches("5", false, "|5|, 15, 5,5 und 1.5 oder |5|.");
        assert_matches(" ,", false, "gut| ,|aber");
        assert_matches("Bild", true, "|Bild|ung");
    }

    #[test]
    fn scripts_without_spaces_are_segmented() {
        assert_matches("京都", false, "|京都|と東京都庁");
        assert_matches("学生", false, "|学生|喜欢大学生活");
        assert_matches("PDF", false, "打开|PDF|文件");
        assert_matches("文件", false, "打开|文件|report.txt");
    }

    #[test]
    fn addresses_and_codes_are_skipped_in_both_modes() {
        for literal in [
            "https://example.org/Bild/a",
            "example.org/Bild",
            "Bild@example.org",
            "/Bild/a",
            "(./Bild)",
            "daten/Bild.png",
            r"C:\Daten\Bild",
            "Bild_breite",
            "Bild-12",
            "--Bild",
            "$Bild",
            "#Bild",
            "{Bild}",
            "`neues Bild`",
            r#"<img alt="Bild"/>"#,
        ] {
            for matches_substrings in [false, true] {
                assert_matches(
                    "Bild",
                    matches_substrings,
                    &format!("|Bild| {literal} |Bild|."),
                );
            }
        }
    }

    #[test]
    fn needle_that_is_an_address_matches_inside_addresses() {
        assert_matches("example.org", false, "https://|example.org|/a");
    }
}
