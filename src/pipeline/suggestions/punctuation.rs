//! Localizes punctuation: full-width forms in Chinese and Japanese, and quotation marks.

use postedit_text::spacing;
use unicode_script::{Script, UnicodeScript};

use super::{
    HIGH_PROBABILITY, LOW_PROBABILITY, MEDIUM_PROBABILITY, Suggestion, SuggestionContext,
    SuggestionOrigin,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum PunctuationStyle {
    Chinese,
    Japanese,
    German,
}

impl PunctuationStyle {
    /// Selects the style by target language, or by the target's script if the language is unknown.
    fn detect(context: SuggestionContext) -> Option<Self> {
        let has_script = |script| {
            context
                .target
                .contains(|character: char| character.script() == script)
        };
        match context.target_language().map(|language| language.code()) {
            Some("zh") => Some(Self::Chinese),
            Some("ja") => Some(Self::Japanese),
            Some("de") => Some(Self::German),
            None if has_script(Script::Hiragana) || has_script(Script::Katakana) => {
                Some(Self::Japanese)
            }
            None if has_script(Script::Han) && !has_script(Script::Hangul) => {
                let count_script = |script| {
                    context
                        .target
                        .chars()
                        .filter(|character| character.script() == script)
                        .count()
                };
                // One Han character is weighted as eight Latin letters.
                (8 * count_script(Script::Han) > count_script(Script::Latin))
                    .then_some(Self::Chinese)
            }
            _ => None,
        }
    }

    fn quotes(self) -> [char; 2] {
        match self {
            Self::Chinese => ['“', '”'],
            Self::Japanese => ['「', '」'],
            Self::German => ['„', '“'],
        }
    }

    /// Converts the punctuation of `words`, with `before` and `after` as context.
    fn apply(self, before: &str, words: &str, after: &str) -> String {
        let words = match self {
            Self::German => words.to_owned(),
            _ => words.replace("...", "……"),
        };
        let [opening, closing] = self.quotes();
        let is_quote = |character: &char| ['"', opening, closing].contains(character);
        let mut is_quoted = spacing::strip_markup(before)
            .chars()
            .filter(is_quote)
            .count()
            % 2
            == 1;
        let mut styled = String::new();
        for (offset, character) in words.char_indices() {
            let last = words[..offset]
                .chars()
                .next_back()
                .or(before.chars().next_back());
            let next = words[offset + character.len_utf8()..]
                .chars()
                .chain(after.chars())
                .next();
            let is_latin = |character: Option<char>| {
                character.is_some_and(|character| character.is_ascii_alphanumeric())
            };
            // 3.5, 1,000, 10:30, example.org and initials keep ASCII punctuation.
            let is_initial = character == '.'
                && next.is_some()
                && last.is_some_and(|last| last.is_ascii_uppercase());
            let is_inside_word = (is_latin(last) && is_latin(next)) || is_initial;
            styled.push(match character {
                '"' if is_quoted => closing,
                '"' => opening,
                _ if self == Self::German || is_inside_word => character,
                ',' if self == Self::Japanese => '、',
                ',' => '，',
                '.' => '。',
                ';' => '；',
                ':' => '：',
                '?' => '？',
                '!' => '！',
                '(' => '（',
                ')' => '）',
                _ => character,
            });
            is_quoted ^= is_quote(&character);
        }
        styled
    }
}

/// Suggests the replaced text with the target language's punctuation.
pub(super) fn suggest_punctuation(context: SuggestionContext) -> Option<Suggestion> {
    let (style, replaced) = (PunctuationStyle::detect(context)?, context.replaced_text());
    // A bracket or quote is half of a pair, so changing it alone is not high-confidence.
    let probability = match replaced {
        _ if replaced.contains(char::is_alphanumeric) => LOW_PROBABILITY,
        _ if replaced.contains(['"', '(', ')']) => MEDIUM_PROBABILITY,
        _ => HIGH_PROBABILITY,
    };
    let styled = style.apply(context.text_before(), replaced, context.text_after());
    (styled != replaced)
        .then(|| Suggestion::new(styled, SuggestionOrigin::Punctuation, probability))
}

/// The model generates only half-width punctuation, in every language.
pub(super) fn convert_to_full_width(context: SuggestionContext, words: &str) -> String {
    match PunctuationStyle::detect(context) {
        Some(style @ (PunctuationStyle::Chinese | PunctuationStyle::Japanese)) => {
            style.apply(context.text_before(), words, context.text_after())
        }
        _ => words.to_owned(),
    }
}

pub(super) fn is_full_width(character: char) -> bool {
    "，。、；：？！（）「」《》".contains(character)
}
