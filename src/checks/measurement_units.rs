//! QA check: a number that is unchanged must keep its unit of measurement.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use postedit_text::Span;
use regex::Regex;

use super::{CheckInput, CheckKind, Finding, compile_pattern};

/// Each line has the spellings of one unit. Symbols are case-sensitive.
const UNIT_TABLE: &str = include_str!("measurement_units.txt");

struct Quantity {
    /// The number's digits, without separators.
    digits: String,
    /// The unit's line in `UNIT_TABLE`.
    unit_index: usize,
    span: Span,
}

pub(super) fn check_units(input: &CheckInput) -> Option<Finding> {
    let source = find_quantities(&input.masked_source);
    if source.is_empty() {
        return None;
    }
    let target = find_quantities(&input.masked_target);
    let (missing, extra) = (
        find_unmatched(&source, &target),
        find_unmatched(&target, &source),
    );
    // A unit that is not in the table matches any other, so both sides must have a known one.
    let select_changed = |quantities: &[&Quantity], others: &[&Quantity]| {
        let numbers: HashSet<&str> = others.iter().map(|it| it.digits.as_str()).collect();
        let changed = quantities.iter().filter(|it| numbers.contains(&*it.digits));
        changed.map(|quantity| quantity.span).collect()
    };
    Finding::from_mismatch(
        CheckKind::Units,
        input,
        select_changed(&missing, &extra),
        select_changed(&extra, &missing),
    )
}

fn find_unmatched<'a>(quantities: &'a [Quantity], others: &[Quantity]) -> Vec<&'a Quantity> {
    let others: HashSet<_> = others
        .iter()
        .map(|it| (&it.digits, it.unit_index))
        .collect();
    let is_unmatched = |it: &&Quantity| !others.contains(&(&it.digits, it.unit_index));
    quantities.iter().filter(is_unmatched).collect()
}

fn find_quantities(text: &str) -> Vec<Quantity> {
    static QUANTITY: LazyLock<Regex> = LazyLock::new(|| {
        compile_pattern(
            r"([0-9]+(?:[.,][0-9]+)*)([- \u{A0}\u{202F}]?)(%|°?[\pL\pM]+[²³]?(?:/\pL+)?)",
        )
    });
    static UNIT_INDICES: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
        let lines = UNIT_TABLE.lines().enumerate();
        let spellings = lines.flat_map(|(index, line)| line.split(' ').map(move |it| (it, index)));
        spellings.collect()
    });
    let parse_quantity = |captures: regex::Captures| {
        let (_, [number, separator, unit]) = captures.extract();
        // "5m" may be five million, and "1990s" is a decade.
        if separator.is_empty() && matches!(unit, "m" | "s" | "h") {
            return None;
        }
        // Names, unlike symbols, are capitalized in German and in titles.
        let is_name = unit.chars().count() > 3;
        let unit_index = *(UNIT_INDICES.get(unit))
            .or_else(|| UNIT_INDICES.get(&*unit.to_lowercase()).filter(|_| is_name))?;
        Some(Quantity {
            digits: number.replace(['.', ','], ""),
            unit_index,
            span: captures.get_match().range().into(),
        })
    };
    QUANTITY
        .captures_iter(text)
        .filter_map(parse_quantity)
        .collect()
}
