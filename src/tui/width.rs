//! The number of terminal columns that text occupies.

use std::sync::LazyLock;

use regex::Regex;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Marks, such as the Bengali and Tamil vowel sign AA, that have width 0 in unicode-width and 1 in `wcwidth`.
static ZERO_WIDTH_SPACING_MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\p{Mc}&&\p{Grapheme_Extend}]").expect("a valid pattern"));
static EMOJI: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\p{Extended_Pictographic}").expect("a valid pattern"));

/// The columns reserved for `text`, which must hold no control characters.
pub fn count_columns(text: &str) -> usize {
    if text.chars().nth(1).is_none() {
        text.width()
    } else {
        text.graphemes(true).map(count_grapheme_columns).sum()
    }
}

/// Some terminals measure a whole grapheme, and others add up its code points. Outside emoji, the
/// larger result is reserved, so that the next cell overwrites no part of a letter.
fn count_grapheme_columns(grapheme: &str) -> usize {
    if grapheme.chars().nth(1).is_none() || EMOJI.is_match(grapheme) {
        return grapheme.width();
    }
    let code_point_sum: usize = grapheme.chars().filter_map(UnicodeWidthChar::width).sum();
    let spacing_mark_count = ZERO_WIDTH_SPACING_MARK.find_iter(grapheme).count();
    grapheme.width().max(code_point_sum + spacing_mark_count)
}

/// Whether a terminal may draw `grapheme` as several cells, or with another width than ours.
pub fn has_uncertain_width(grapheme: &str) -> bool {
    let mut characters = grapheme.chars();
    // Older terminals do not know the width of recent emoji.
    characters.next() >= Some('\u{1f000}') || characters.next().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_cover_every_spacing_character() {
        for (text, expected) in [
            ("e\u{301}", 1),
            ("猫", 2),
            ("ﾊﾟ", 2),
            ("कि", 2),
            ("বাংলা", 5),
            ("பா", 2),
            ("ស្ត", 2),
            ("لا", 2),
            ("❤\u{fe0f}", 2),
            ("👩\u{200d}💻", 2),
        ] {
            assert_eq!(count_columns(text), expected, "{text}");
        }
    }
}
