//! Parses localized numerals: digits of any script, locale separators and scale words.

use std::sync::LazyLock;

use postedit_text::{Language, Span};
use regex::Regex;

use super::number_words;

/// Languages whose decimal separator is a point.
const DECIMAL_POINT_LANGUAGES: &str =
    "bn en ga gu he hi ja km kn ko ml mr ms mt ne si sw ta te th tl ur zh";
/// Languages whose decimal separator is a comma. Those with both, such as Spanish and Vietnamese, are
/// not listed.
const DECIMAL_COMMA_LANGUAGES: &str =
    "be bg ca cs da de el et fi fr hr hu id is it lt lv nb nl nn no pl pt ro ru sk sl sr sv tr uk";
/// Decimal-comma languages whose thousands separator is a point. The others use a space.
const GROUPING_POINT_LANGUAGES: &str = "ca da de el hr id is it nl pt ro sl sr tr vi";

/// The exact value `digits * 10^exponent`. `digits` has no leading or trailing zeros.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Decimal {
    digits: String,
    exponent: i32,
}

impl Decimal {
    fn new(integer_part: &str, fraction: &str) -> Self {
        let all_digits = [integer_part, fraction].concat();
        let trimmed = all_digits.trim_end_matches('0');
        let exponent = if trimmed.is_empty() {
            0
        } else {
            integer_part.len() as i32 - trimmed.len() as i32
        };
        Self {
            digits: trimmed.trim_start_matches('0').to_owned(),
            exponent,
        }
    }

    pub fn from_integer(integer: u64) -> Self {
        Self::new(&integer.to_string(), "")
    }

    fn scale_by(&self, exponent: i32) -> Self {
        Self {
            digits: self.digits.clone(),
            exponent: self.exponent + exponent,
        }
    }

    pub fn to_f64(&self) -> f64 {
        self.digits.parse().unwrap_or(0.0) * 10_f64.powi(self.exponent)
    }

    pub fn to_integer(&self) -> Option<u64> {
        let digits = if self.digits.is_empty() {
            0
        } else {
            self.digits.parse().ok()?
        };
        10_u64
            .checked_pow(self.exponent.try_into().ok()?)?
            .checked_mul(digits)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Numeral {
    pub span: Span,
    /// Its possible values as a single number. Empty for a date or a version.
    pub values: Vec<Decimal>,
    /// `values` before multiplication by the scale word.
    pub unscaled_values: Vec<Decimal>,
    /// The runs of digits between its separators.
    pub parts: Vec<Decimal>,
    /// Whether `parts` may be separate numbers, as in a date.
    pub has_independent_parts: bool,
    /// Whether a word such as "million" follows it.
    pub is_scaled: bool,
}

pub(super) fn find_numerals(text: &str, language: Option<&Language>) -> Vec<Numeral> {
    static NUMERAL: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\d+(?:[.,'’٫٬．]\d+|[ \u{A0}\u{202F}\u{2009}]\d{3}(?-u:\b))*";
        Regex::new(pattern).expect("the pattern is valid")
    });
    if !text.contains(char::is_numeric) {
        return Vec::new();
    }
    let numeral = |found: regex::Match| {
        let literal: String = found.as_str().chars().map(normalize_to_ascii).collect();
        let unscaled = parse_numeral(&literal, language);
        let scales = number_words::parse_scale_exponents(&text[found.end()..]);
        let apply_scales = |value: &Decimal| -> Vec<Decimal> {
            scales
                .iter()
                .map(|&exponent| value.scale_by(exponent))
                .collect()
        };
        let parts = literal.split(|c: char| !c.is_ascii_digit());
        Numeral {
            span: found.range().into(),
            values: unscaled.iter().flat_map(apply_scales).collect(),
            parts: parts.map(|part| Decimal::new(part, "")).collect(),
            has_independent_parts: unscaled.is_empty() || !literal.contains(['.', ',', '\'']),
            is_scaled: !scales.contains(&0),
            unscaled_values: unscaled,
        }
    };
    let mut numerals: Vec<Numeral> = NUMERAL.find_iter(text).map(numeral).collect();
    add_compound_values(&mut numerals, text);
    numerals
}

/// Gives each numeral of a compound such as 1億2500万 the compound's sum as a further value.
fn add_compound_values(numerals: &mut [Numeral], text: &str) {
    let is_compound = |left: &Numeral, right: &Numeral| {
        let between = text[left.span.end..right.span.start].trim_end();
        matches!(between, "億" | "亿" | "억" | "万" | "萬" | "만")
    };
    for compound in numerals.chunk_by_mut(is_compound).filter(|it| it.len() > 1) {
        let sum = compound.iter().try_fold(0_u64, |sum, numeral| {
            sum.checked_add(numeral.values.last()?.to_integer()?)
        });
        for numeral in compound {
            numeral.values.extend(sum.map(Decimal::from_integer));
        }
    }
}

pub fn find_numeral_spans(text: &str) -> Vec<Span> {
    let numerals = find_numerals(text, None).into_iter();
    numerals.map(|numeral| numeral.span).collect()
}

/// Converts the separators of `literal` from the convention of `from` to that of `to`. `None` for a
/// date or a version, or if either convention is unknown.
pub fn localize_numeral(literal: &str, from: &Language, to: &Language) -> Option<String> {
    let separators = |language| {
        if is_listed(DECIMAL_POINT_LANGUAGES, language) {
            Some(('.', ','))
        } else if is_listed(GROUPING_POINT_LANGUAGES, language) {
            Some((',', '.'))
        } else {
            is_listed(DECIMAL_COMMA_LANGUAGES, language).then_some((',', '\u{A0}'))
        }
    };
    let ((old_decimal, _), (decimal, grouping)) = (separators(from)?, separators(to)?);
    let literal: String = literal.chars().map(normalize_to_ascii).collect();
    parse_with_separator(&literal, old_decimal)?;
    let localize = |character: char| match character {
        '0'..='9' => character,
        _ if character == old_decimal => decimal,
        _ => grouping,
    };
    Some(literal.chars().map(localize).collect())
}

fn is_listed(list: &str, language: &Language) -> bool {
    list.split(' ').any(|code| code == language.code())
}

fn normalize_to_ascii(c: char) -> char {
    match c {
        _ if c.is_ascii() => c,
        '٫' | '．' => '.',
        '’' | '٬' => '\'',
        _ if c.is_whitespace() => ' ',
        // Each script's digits are consecutive code points, starting at zero.
        _ => {
            let digit_offset = ('\0'..c).rev().take_while(|c| c.is_numeric()).count();
            char::from(b'0' + (digit_offset % 10) as u8)
        }
    }
}

fn parse_numeral(literal: &str, language: Option<&Language>) -> Vec<Decimal> {
    let (point_value, comma_value) = (
        parse_with_separator(literal, '.'),
        parse_with_separator(literal, ','),
    );
    let is_in = |list: &str| language.is_some_and(|language| is_listed(list, language));
    match (point_value, comma_value) {
        (Some(value), Some(_)) if is_in(DECIMAL_POINT_LANGUAGES) => vec![value],
        (Some(_), Some(value)) if is_in(DECIMAL_COMMA_LANGUAGES) => vec![value],
        (point_value, comma_value) => point_value.into_iter().chain(comma_value).collect(),
    }
}

/// Parses `literal` with `decimal` as the decimal separator and all others as group separators.
fn parse_with_separator(literal: &str, decimal: char) -> Option<Decimal> {
    let (integer_part, fraction) = literal.split_once(decimal).unwrap_or((literal, ""));
    let groups: Vec<&str> = integer_part.split(|c: char| !c.is_ascii_digit()).collect();
    let is_grouped = match groups[..] {
        // India groups by two before the last three.
        [first, ref middle @ .., last] => {
            let middle_fits = middle.iter().all(|group| matches!(group.len(), 2 | 3));
            first.len() <= 3 && !first.starts_with('0') && middle_fits && last.len() == 3
        }
        _ => true,
    };
    let is_number = is_grouped && fraction.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| Decimal::new(&groups.concat(), fraction))
}
