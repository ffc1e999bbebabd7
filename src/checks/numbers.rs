//! QA check: numbers must keep their value, in any locale's notation.

use std::collections::HashSet;
use std::sync::LazyLock;

use postedit_text::{Language, Span};
use regex::Regex;

use super::conversions::UnitConversions;
use super::number_words::SpelledOutNumbers;
use super::numeral::{Decimal, Numeral, find_numerals};
use super::{CheckInput, CheckKind, Finding};

/// Maximum number of numerals compared for a unit conversion, since the comparison is pairwise.
const MAX_CONVERSION_CANDIDATES: usize = 50;

pub(super) fn check_numbers(input: &CheckInput) -> Option<Finding> {
    let source = NumberIndex::new(&input.masked_source, input.pair.map(|pair| &pair.source));
    let target = NumberIndex::new(&input.masked_target, input.pair.map(|pair| &pair.target));
    let (missing, extra) = (
        source.find_unmatched(&target),
        target.find_unmatched(&source),
    );
    // If each side has an unmatched number, one was most likely changed into the other.
    let is_changed = !missing.is_empty() && !extra.is_empty();
    let spans = |unmatched_numbers: Vec<UnmatchedNumber>| -> Vec<Span> {
        let reported = unmatched_numbers
            .into_iter()
            .filter(|unmatched| is_changed || !unmatched.may_be_spelled_out);
        reported.map(|unmatched| unmatched.span).collect()
    };
    Finding::from_mismatch(CheckKind::Numbers, input, spans(missing), spans(extra))
}

/// The spans of the numbers in `text` that have no equivalent in `other`.
pub fn find_unmatched_numbers(
    (text, language): (&str, Option<&Language>),
    (other, other_language): (&str, Option<&Language>),
) -> Vec<Span> {
    let unmatched_numbers =
        NumberIndex::new(text, language).find_unmatched(&NumberIndex::new(other, other_language));
    unmatched_numbers
        .into_iter()
        .map(|unmatched| unmatched.span)
        .collect()
}

/// The spans of the numbers in `source` and in `target` that have an equivalent in the other.
pub fn find_matched_numbers(source: &str, target: &str) -> [Vec<Span>; 2] {
    let [source, target] = [source, target].map(|text| NumberIndex::new(text, None));
    [(&source, &target), (&target, &source)].map(|(side, other)| {
        let unmatched = side.find_unmatched(other).into_iter();
        let unmatched: HashSet<Span> = unmatched.map(|number| number.span).collect();
        let spans = side.numerals.iter().map(|numeral| numeral.span);
        spans.filter(|span| !unmatched.contains(span)).collect()
    })
}

/// A number with no detected equivalent on the other side.
struct UnmatchedNumber {
    span: Span,
    may_be_spelled_out: bool,
}

struct NumberIndex<'a> {
    text: &'a str,
    language: Option<&'a Language>,
    has_time: bool,
    has_century: bool,
    numerals: Vec<Numeral>,
    values: HashSet<Decimal>,
    base_values: HashSet<Decimal>,
    values_without_scale_word: HashSet<Decimal>,
    parts: HashSet<Decimal>,
    independent_parts: HashSet<Decimal>,
}

impl<'a> NumberIndex<'a> {
    fn new(text: &'a str, language: Option<&'a Language>) -> Self {
        let numerals = find_numerals(text, language);
        let independent = numerals
            .iter()
            .filter(|numeral| numeral.has_independent_parts);
        let unscaled = numerals.iter().filter(|numeral| !numeral.is_scaled);
        Self {
            text,
            language,
            has_time: !numerals.is_empty() && contains_time(text),
            has_century: !numerals.is_empty() && text.contains("century"),
            values: numerals
                .iter()
                .flat_map(|numeral| numeral.values.clone())
                .collect(),
            base_values: numerals
                .iter()
                .flat_map(|numeral| numeral.unscaled_values.clone())
                .collect(),
            values_without_scale_word: unscaled
                .flat_map(|numeral| numeral.unscaled_values.clone())
                .collect(),
            parts: numerals
                .iter()
                .flat_map(|numeral| numeral.parts.clone())
                .collect(),
            independent_parts: independent
                .flat_map(|numeral| numeral.parts.clone())
                .collect(),
            numerals,
        }
    }

    fn find_unmatched(&self, other: &Self) -> Vec<UnmatchedNumber> {
        let is_missing = |numeral: &&Numeral| {
            !other.contains(numeral) && !self.has_equivalent_time_or_year(numeral, other)
        };
        let mut missing: Vec<&Numeral> = self.numerals.iter().filter(is_missing).collect();
        if missing.is_empty() {
            return Vec::new();
        }
        let (own_conversions, other_conversions) = (
            UnitConversions::from_text(self.text),
            UnitConversions::from_text(other.text),
        );
        let amounts = other
            .numerals
            .iter()
            .take(MAX_CONVERSION_CANDIDATES)
            .flat_map(|numeral| &numeral.values);
        let amounts: Vec<f64> = amounts.map(Decimal::to_f64).collect();
        let is_converted = |own_amount: f64| {
            (amounts.is_empty() && other_conversions.is_conversion_of_implicit_amount(own_amount))
                || amounts.iter().any(|&other_amount| {
                    own_conversions.is_conversion(own_amount, other_amount)
                        || other_conversions.is_conversion(other_amount, own_amount)
                })
        };
        missing.retain(|numeral| !numeral.values.iter().map(Decimal::to_f64).any(is_converted));
        let words = SpelledOutNumbers::new(other.text, other.language);
        let not_spelled_out = missing
            .into_iter()
            .filter(|numeral| !numeral.values.iter().any(|v| words.contains(v)));
        let unmatched = |numeral: &Numeral| UnmatchedNumber {
            span: numeral.span,
            may_be_spelled_out: numeral.values.iter().any(|value| words.may_contain(value))
                // A decade, as in "1930s".
                || (numeral.span.slice(self.text).ends_with('0') && self.text[numeral.span.end..].starts_with('s')),
        };
        not_spelled_out.map(unmatched).collect()
    }

    /// Dates and times change their separators, so they match by `parts`. Two decimals do not: 3.5
    /// is not 5.3.
    fn contains(&self, numeral: &Numeral) -> bool {
        let parts = if numeral.has_independent_parts {
            &self.parts
        } else {
            &self.independent_parts
        };
        // A scale word may be unknown here, or be shared, as in "5 to 7 million".
        let comparable_values = if numeral.is_scaled {
            &self.values_without_scale_word
        } else {
            &self.base_values
        };
        numeral
            .values
            .iter()
            .any(|value| self.values.contains(value))
            || numeral
                .unscaled_values
                .iter()
                .any(|value| comparable_values.contains(value))
            || (!numeral.is_scaled && numeral.parts.iter().all(|part| parts.contains(part)))
    }

    /// Whether `other` has `numeral` as a 12- or 24-hour time, as a two- or four-digit year, or
    /// as a century.
    fn has_equivalent_time_or_year(&self, numeral: &Numeral, other: &Self) -> bool {
        let Some(number) = numeral.parts[0].to_integer() else {
            return false;
        };
        let other_contains = |number: u64| other.parts.contains(&Decimal::from_integer(number));
        let minutes_match = || {
            numeral.parts[1..].iter().all(|part| {
                part.to_integer()
                    .is_some_and(|minutes| minutes == 0 || other_contains(minutes))
            })
        };
        match number {
            // The Nordic languages call the 19th century "the 1800s".
            11..=21 if self.has_century && other_contains((number - 1) * 100) => true,
            1000..=2000 if other.has_century && number % 100 == 0 => {
                other_contains(number / 100 + 1)
            }
            0..=24 if (self.has_time || other.has_time) && minutes_match() => {
                number == 0
                    || other_contains(number)
                    || other_contains(number + 12)
                    || (number >= 12 && other_contains(number - 12))
            }
            10..100 => {
                numeral.parts.len() == 1
                    && (other_contains(1900 + number) || other_contains(2000 + number))
            }
            1910..2100 => {
                numeral.parts.len() == 1 && number % 100 >= 10 && other_contains(number % 100)
            }
            _ => false,
        }
    }
}

fn contains_time(text: &str) -> bool {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i)[0-9] ?(?:[ap]\.?m(?-u:\b)|o.clock)|[0-9]:[0-9]{2}";
        Regex::new(pattern).expect("the pattern is valid")
    });
    TIME.is_match(text)
}
