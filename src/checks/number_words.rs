//! Recognizes spelled-out numbers, so that translating "three" as "3" is not a finding.

use std::collections::HashSet;

use postedit_text::Language;
use postedit_text::tokens::{fold_text, tokenize_words};

use super::numeral::Decimal;

/// Prefixes of the words for 2 to 12, by language. A larger number is assumed to be spelled out if
/// [`is_commonly_spelled_out`] holds.
const NUMBER_WORD_PREFIXES: [(&str, &str); 8] = [
    (
        "en",
        "two|second|both|twice|doubl|pair|coupl|half|ii|feb three|third|tripl|iii|mar \
            four|quarter|iv|apr five|fifth|may six|jun seven|week|jul eight|aug nine|ninth|sep \
            ten|teen|decade|oct eleven|nov twel|dozen|noon|midday|midnight|dec",
    ),
    (
        "de",
        "zwei|beid|doppel|paar|halb|feb drei|dritt|mär vier|apr fünf|mai sechs|jun \
            sieb|woche|jul acht|aug neun|sep zehn|jahrzehnt|okt elf|nov zwölf|dutzend|mitt|dez",
    ),
    (
        "fr",
        "deux|second|doubl|demi|fév trois|tiers|tripl|mars quatr|quart|avr cinq|mai six|juin \
            sept|semaine|juil huit|août neu|sept dix|décenn|oct onz|nov douz|midi|minuit|déc",
    ),
    (
        "es",
        "dos|segund|amb|dobl|feb tres|terc|tripl|mar cuatr|cuart|abr cinc|quint|may seis|sext|jun \
            siete|sépt|jul och|oct|ago nueve|noven|sep diez|déc|oct once|nov doce|medi|dic",
    ),
    (
        "it",
        "due|second|entramb|dopp|feb tre|terz|tripl|mar quattr|quart|apr cinq|quint|mag \
            sei|sest|giu sett|lug ott|ago nov|non|set diec|dec|ott undic|nov dodic|mezz|dic",
    ),
    (
        "pt",
        "dois|duas|segund|amb|dupl|fev três|terc|tripl|mar quatr|quart|abr cinc|quint|mai \
            seis|sext|jun sete|sét|jul oit|ago nov|non|set dez|déc|out onze|nov doze|mei|dez",
    ),
    (
        "nl",
        "twee|beide|dubbel|feb drie|derde|maart vier|apr vijf|mei zes|jun zeven|jul acht|aug \
            negen|sep tien|okt elf|nov twaalf|midd|dec",
    ),
    (
        "ru",
        "дв|втор|об|вдв|пар|фев тр|втр|мар чет|апр пят|ма шест|июн сем|сед|недел|июл \
            вос|авг девят|сен десят|окт одиннадцат|ноя двенадцат|пол|дек",
    ),
];

/// Prefixes of scale words, and their possible base-10 exponents.
const SCALE_WORD_PREFIXES: [(&str, &[i32]); 11] = [
    (
        "milliard miliard miljard mrd bn bilh млрд миллиард 十亿",
        &[9],
    ),
    (
        "million milion milh millón millon miljo mio mln млн миллион 百万 百萬 백만",
        &[6],
    ),
    ("trillion трлн триллион 万亿 萬億", &[12]),
    ("billion billón billon", &[9, 12]),
    ("千万 千萬 천만", &[7]),
    ("亿 億 억", &[8]),
    ("万 萬", &[4]),
    (
        "thousand tausend duizend tusen tisíc tys tuhat ribu nghìn тыс тис هزار ألف हज़ार हजार",
        &[3],
    ),
    // These are also units, or begin other words.
    ("만", &[0, 4]),
    ("k 千 천 mil", &[0, 3]),
    ("m mn md b 兆 조", &[0, 6, 9, 12]),
];

/// The possible base-10 exponents of the word at the start of `text`; `[0]` if it is no scale word.
pub(super) fn parse_scale_exponents(text: &str) -> &'static [i32] {
    // Chinese puts "more than" between the numeral and the scale word.
    let text = text.trim_start().trim_start_matches(['多', '余', '-']);
    let word = fold_text(
        text.split(|c: char| !c.is_alphabetic())
            .next()
            .unwrap_or_default(),
    );
    let matches_prefix = |prefix: &str| {
        if prefix.len() == 1 {
            word == prefix
        } else {
            word.starts_with(prefix)
        }
    };
    let scale = SCALE_WORD_PREFIXES
        .iter()
        .find(|(prefixes, _)| prefixes.split(' ').any(matches_prefix));
    scale.map_or(&[0], |(_, exponents)| exponents)
}

/// The numbers that a text may spell out.
pub(super) struct SpelledOutNumbers {
    values: HashSet<Decimal>,
    /// Whether the words for 2 to 12 are known for the text's language.
    is_language_supported: bool,
}

impl SpelledOutNumbers {
    pub fn new(text: &str, language: Option<&Language>) -> Self {
        let code = language.map_or("", Language::code);
        let table = NUMBER_WORD_PREFIXES
            .iter()
            .find(|(known, _)| *known == code);
        let words: Vec<_> = tokenize_words(text)
            .iter()
            .map(|word| fold_text(word.text))
            .collect();
        let is_present = |prefix: &str| words.iter().any(|word| word.starts_with(prefix));
        let numbered = (2..).zip(table.iter().flat_map(|(_, prefixes)| prefixes.split(' ')));
        let matched = numbered.filter(|(_, prefixes)| prefixes.split('|').any(is_present));
        let han = text
            .split(|c| parse_han_digit(c).is_none())
            .filter_map(parse_han_number);
        Self {
            values: matched
                .map(|(number, _)| number)
                .chain(han)
                .map(Decimal::from_integer)
                .collect(),
            is_language_supported: table.is_some() || code == "zh",
        }
    }

    pub fn contains(&self, value: &Decimal) -> bool {
        self.values.contains(value)
    }

    /// Whether the text could spell out `value` in words that are not in the tables.
    pub fn may_contain(&self, value: &Decimal) -> bool {
        value.to_integer().is_some_and(|number| match number {
            2..=12 => !self.is_language_supported,
            _ => is_commonly_spelled_out(number),
        })
    }
}

/// Whether `number` is at most 20, or has one significant digit.
fn is_commonly_spelled_out(number: u64) -> bool {
    number <= 20 || number.to_string().trim_end_matches('0').len() == 1
}

fn parse_han_digit(c: char) -> Option<u64> {
    match c {
        '〇' | '零' => Some(0),
        '两' | '兩' | '双' | '半' => Some(2),
        '十' => Some(10),
        '百' => Some(100),
        '千' => Some(1000),
        '万' | '萬' => Some(10_000),
        '亿' | '億' => Some(100_000_000),
        _ => (1..)
            .zip("一二三四五六七八九".chars())
            .find(|(_, digit)| *digit == c)
            .map(|(n, _)| n),
    }
}

/// Reads both 二千零二十四 and 二〇二四.
fn parse_han_number(run: &str) -> Option<u64> {
    if run.is_empty() || run.chars().count() > 12 {
        return None;
    }
    let (mut total, mut section, mut digits) = (0_u64, 0_u64, 0_u64);
    for value in run.chars().filter_map(parse_han_digit) {
        match value {
            0..10 => digits = 10 * digits + value,
            10..10_000 => section += std::mem::take(&mut digits).max(1) * value,
            _ => {
                total = total.checked_add((section + digits).max(1).checked_mul(value)?)?;
                (section, digits) = (0, 0);
            }
        }
    }
    total.checked_add(section + digits)
}
