//! Imperial-to-metric conversions, which the number check accepts.

use postedit_text::tokens::{fold_text, tokenize_words};

/// The English names of each unit, and its conversion factors to metric units.
const IMPERIAL_UNITS: [(&str, &[f64]); 10] = [
    ("mile miles mph", &[1.609]),
    ("yard yards yd", &[0.9144]),
    ("foot feet ft", &[0.3048, 30.48]),
    ("inch inches", &[2.54, 25.4]),
    ("pound pounds lb lbs", &[0.4536, 453.6]),
    ("ounce ounces oz", &[28.35]),
    ("stone", &[6.35]),
    ("gallon gallons", &[3.785, 4.546]),
    ("acre acres", &[0.4047, 4047.0]),
    ("degree degrees fahrenheit f", &[FAHRENHEIT_FACTOR]),
];
const FAHRENHEIT_FACTOR: f64 = 5.0 / 9.0;
/// Allows for rounding of converted values.
const RELATIVE_TOLERANCE: f64 = 0.1;

/// The conversion factors of the units that a text names.
pub(super) struct UnitConversions(Vec<f64>);

impl UnitConversions {
    pub fn from_text(text: &str) -> Self {
        let words: Vec<_> = tokenize_words(text)
            .iter()
            .map(|word| fold_text(word.text))
            .collect();
        let is_named = |name: &str| {
            words.iter().any(|word| {
                word.trim_start_matches(char::is_numeric) == name
                    // "In the 80s" is a range of temperatures.
                    || (name == "fahrenheit" && word.len() == 3 && word.ends_with("0s"))
            })
        };
        let named = IMPERIAL_UNITS
            .iter()
            .filter(|(names, _)| names.split(' ').any(is_named));
        Self(named.flat_map(|(_, factors)| *factors).copied().collect())
    }

    /// Whether `metric` converts an amount without a numeral: "a mile" or "half an inch".
    pub fn is_conversion_of_implicit_amount(&self, metric: f64) -> bool {
        let is_close = |amount| self.is_conversion(amount, metric);
        is_close(1.0) || is_close(0.5)
    }

    pub fn is_conversion(&self, imperial: f64, metric: f64) -> bool {
        let is_close = |exact: f64| {
            (metric - exact).abs() <= RELATIVE_TOLERANCE * exact.abs()
                || (exact > 2.0 && [exact.floor(), exact.ceil()].contains(&metric))
        };
        // Degrees may be a difference, or an absolute temperature with an offset of 32.
        let is_temperature = self.0.contains(&FAHRENHEIT_FACTOR)
            && is_close(((imperial - 32.0) * FAHRENHEIT_FACTOR).abs());
        is_temperature || self.0.iter().any(|factor| is_close(imperial * factor))
    }
}
