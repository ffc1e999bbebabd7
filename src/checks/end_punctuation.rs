//! QA check: the target must end with the kind of punctuation that the source ends with.

use postedit_text::Span;

use super::{CheckInput, CheckKind, Finding};

/// Characters that may follow a sentence's final punctuation. A tab is a masked inline unit.
const CLOSING_CHARACTERS: &str = "\"'“”‘’«»‹›」』》)）]*_\u{200B}\u{200E}\u{200F}\u{202C}";
/// Languages that end a sentence without a period.
const LANGUAGES_WITHOUT_PERIOD: [&str; 3] = ["th", "lo", "dz"];
/// A word up to this length before a period may be an abbreviation.
const MAX_ABBREVIATION_LENGTH: usize = 4;
/// A longer source without punctuation, such as a headline, may be translated as a sentence.
const MAX_LABEL_WORDS: usize = 5;
const QUOTES: [char; 5] = ['"', '\'', '”', '’', '»'];
/// Latin, Greek and Cyrillic letters are at or below this code point.
const LAST_CYRILLIC_CHARACTER: char = '\u{52F}';

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Period,
    Question,
    Exclamation,
    Colon,
    Ellipsis,
    /// A letter or a digit.
    Word,
    /// Any other character, about which nothing is reported.
    Other,
}

impl Ending {
    fn description(self) -> &'static str {
        match self {
            Self::Period => "a period",
            Self::Question => "a question mark",
            Self::Exclamation => "an exclamation mark",
            Self::Colon => "a colon",
            Self::Ellipsis => "an ellipsis",
            Self::Word | Self::Other => "no punctuation",
        }
    }
}

pub(super) fn check_end_punctuation(input: &CheckInput) -> Option<Finding> {
    use Ending::{Colon, Ellipsis, Exclamation, Other, Period, Question, Word};
    let source_code = input.pair.map_or("", |pair| pair.source.code());
    let (source, target) = (&input.masked_source, &input.masked_target);
    let (expected, in_source) = find_ending(source, source_code)?;
    let (actual, in_target) = find_ending(target, input.target_code())?;
    let omits_period = |code| LANGUAGES_WITHOUT_PERIOD.contains(&code);
    let (source_tail, target_tail) = (
        &input.source[in_source.end..],
        &input.target[in_target.end..],
    );
    // A final placeholder may stand for any text, and word order may move it.
    if source_tail.contains(['%', '{', '$']) {
        return None;
    }
    let is_sentence = source.split_whitespace().nth(MAX_LABEL_WORDS).is_some();
    let is_allowed = match (expected, actual) {
        _ if expected == actual => true,
        (Other, _) | (_, Other) | (Period, Exclamation | Colon) | (Exclamation, Period) => true,
        // Conventions differ for punctuation that ends a quotation.
        (Period | Exclamation, Word) if source_tail.contains(QUOTES) => true,
        (Period, Word) => {
            omits_period(input.target_code())
                || is_abbreviation(source, in_source)
                || target_tail.contains(['」', '』'])
        }
        (Word, Period) => {
            is_sentence || omits_period(source_code) || is_abbreviation(target, in_target)
        }
        // Japanese marks a question with a particle.
        (Question, Period) => target[..in_target.start].ends_with('か'),
        (Period, Question) => source[..in_source.start].ends_with('か'),
        (Question, Word) => omits_period(input.target_code()),
        (Word, Colon) => !target_tail.trim().is_empty(),
        _ => false,
    };
    if is_allowed {
        return None;
    }
    let message = format!(
        "the source ends with {}, the target with {}",
        expected.description(),
        actual.description()
    );
    let finding = Finding::new(CheckKind::EndPunctuation, message)
        .with_source_spans([in_source])
        .with_target_spans([in_target]);
    // The mark is copied only where both languages write it alike, and nothing follows it.
    let mark = in_source.slice(source);
    let is_copyable = actual == Word
        && matches!(expected, Period | Ellipsis | Colon)
        && (mark.is_ascii() || mark == "…")
        && !(expected == Colon && input.target_code() == "fr")
        && source_tail.trim().is_empty()
        && target_tail.trim().is_empty()
        && (in_target.slice(target).chars())
            .all(|c| c.is_alphabetic() && c <= LAST_CYRILLIC_CHARACTER);
    Some(if is_copyable {
        finding.with_fix(Span::empty_at(in_target.end), mark)
    } else {
        finding
    })
}

/// Classifies the last character of `text` that is neither whitespace nor a closing character.
fn find_ending(text: &str, code: &str) -> Option<(Ending, Span)> {
    let is_trailing = |c: char| c.is_whitespace() || CLOSING_CHARACTERS.contains(c);
    // CJK labels append their accelerator, as in "打开…(&O)".
    let text = text.trim_end();
    let label = (text.rsplit_once("(&").or_else(|| text.rsplit_once("(_")))
        .filter(|(_, tail)| tail.len() == "O)".len());
    let body = label.map_or(text, |(label, _)| label);
    let body = body.trim_end_matches(is_trailing);
    if body.ends_with("...") {
        return Some((Ending::Ellipsis, Span::new(body.len() - 3, body.len())));
    }
    let (start, last) = body.char_indices().next_back()?;
    let ending = match last {
        '.' | '。' | '．' | '｡' | '।' | '۔' | '።' | '։' | '។' | '။' => Ending::Period,
        '?' | '？' | '؟' | '\u{37E}' | '፧' => Ending::Question,
        ';' if code == "el" => Ending::Question,
        '!' | '！' => Ending::Exclamation,
        ':' | '：' => Ending::Colon,
        '…' | '⋯' => Ending::Ellipsis,
        _ if last.is_alphanumeric() => Ending::Word,
        _ => Ending::Other,
    };
    // Armenian puts its question mark inside a word, and its period is often typed as a colon.
    (code != "hy").then_some((ending, Span::new(start, body.len())))
}

/// Whether the `period` may belong to an abbreviation or an ordinal number.
fn is_abbreviation(text: &str, period: Span) -> bool {
    let mut words = text[..period.start].split_whitespace().rev();
    let word = words.next().unwrap_or_default();
    let is_short = word.chars().count() <= MAX_ABBREVIATION_LENGTH;
    period.slice(text) == "."
        && (word.contains('.')
            || word.chars().count() == 1
            || ["etc", "usw", "Inc", "Ltd", "Co", "Jr"].contains(&word)
            || (is_short && words.next().is_none()))
}
