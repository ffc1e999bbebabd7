//! The `Plural-Forms` header: its C expression, and which numbers each form serves.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};

/// No language has more than six forms.
pub const MAX_FORM_COUNT: usize = 20;
const MAX_EXPRESSION_BYTES: usize = 2048;
const MAX_EXPRESSION_DEPTH: usize = 64;
/// `msgfmt` evaluates the expression for 0 to this number.
const MAX_NUMBER: usize = 1000;
/// `msgfmt` requires the count in a form that serves at least this many of those numbers.
const FREQUENT_FORM_THRESHOLD: usize = 5;

/// What gettext applies to a catalogue that declares no rule.
pub const DEFAULT_PLURAL_RULE: &str = "nplurals=2; plural=(n != 1);";

/// Rules of the languages that do not follow [`DEFAULT_PLURAL_RULE`], by tag or primary subtag.
const LANGUAGE_RULES: [(&str, &str); 11] = [
    ("id ja km ko lo ms my th vi zh", "nplurals=1; plural=0;"),
    ("fr pt-BR", "nplurals=2; plural=(n > 1);"),
    (
        "cs sk",
        "nplurals=3; plural=(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2);",
    ),
    (
        "lv",
        "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n!=0 ? 1 : 2);",
    ),
    ("ga", "nplurals=3; plural=(n==1 ? 0 : n==2 ? 1 : 2);"),
    (
        "ro",
        "nplurals=3; plural=(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2);",
    ),
    (
        "lt",
        "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2);",
    ),
    (
        "pl",
        "nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);",
    ),
    (
        "be bs hr ru sr uk",
        "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : \
         n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);",
    ),
    (
        "sl",
        "nplurals=4; plural=(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3);",
    ),
    (
        "ar",
        "nplurals=6; plural=(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : \
         n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5);",
    ),
];

/// The usual `Plural-Forms` value for `language_tag`, if it is not [`DEFAULT_PLURAL_RULE`].
pub fn find_language_rule(language_tag: &str) -> Option<&'static str> {
    let primary = language_tag.split('-').next().unwrap_or_default();
    let has_language = |tags: &str| {
        tags.split(' ')
            .any(|it| it == language_tag || it == primary)
    };
    let found = LANGUAGE_RULES.iter().find(|(tags, _)| has_language(tags));
    found.map(|&(_, rule)| rule)
}

#[derive(Clone, Debug)]
pub struct PluralRule {
    /// For each form, the numbers up to [`MAX_NUMBER`] that it serves, in ascending order.
    numbers_by_form: Vec<Vec<usize>>,
}

impl PluralRule {
    /// Parses a value such as `nplurals=2; plural=(n != 1);`.
    pub fn parse(value: &str) -> Result<Self> {
        let get_attribute = |name: &str| {
            let (_, rest) = value.split_once(name)?;
            rest.split([';', '\n']).next()
        };
        let form_count = get_attribute("nplurals=").context("it has no nplurals=")?;
        let form_count: usize = (form_count.trim().parse().ok())
            .filter(|count| (1..=MAX_FORM_COUNT).contains(count))
            .with_context(|| format!("nplurals must be a number from 1 to {MAX_FORM_COUNT}"))?;
        let expression = get_attribute("plural=").context("it has no plural=")?;
        ensure!(
            expression.len() <= MAX_EXPRESSION_BYTES,
            "the expression is longer than {MAX_EXPRESSION_BYTES} bytes"
        );
        let mut numbers_by_form = vec![Vec::new(); form_count];
        for number in 0..=MAX_NUMBER {
            let form = evaluate_expression(expression, number as u64)?;
            let numbers = usize::try_from(form)
                .ok()
                .and_then(|index| numbers_by_form.get_mut(index))
                .with_context(|| {
                    format!("the expression is {form} for n={number}, but nplurals={form_count}")
                })?;
            numbers.push(number);
        }
        Ok(Self { numbers_by_form })
    }

    pub fn form_count(&self) -> usize {
        self.numbers_by_form.len()
    }

    /// Whether the form at `index` translates `msgid`. A form that serves every number does not.
    pub fn is_singular(&self, index: usize) -> bool {
        self.form_count() > 1 && self.get_numbers(index).binary_search(&1).is_ok()
    }

    /// Whether `msgfmt` lets the form omit the count. `range` is the entry's `range:` flag.
    pub fn may_omit_count(&self, index: usize, range: Option<&RangeInclusive<usize>>) -> bool {
        let numbers = self.get_numbers(index);
        let serves_one_number = range.is_some_and(|range| {
            let mut served = numbers.iter().filter(|number| range.contains(number));
            *range.end() <= MAX_NUMBER && served.nth(1).is_none()
        });
        self.form_count() > 1 && (numbers.len() < FREQUENT_FORM_THRESHOLD || serves_one_number)
    }

    fn get_numbers(&self, index: usize) -> &[usize] {
        self.numbers_by_form.get(index).map_or(&[], Vec::as_slice)
    }
}

fn evaluate_expression(expression: &str, number: u64) -> Result<u64> {
    let mut evaluator = ExpressionEvaluator {
        rest: expression,
        number,
    };
    let value = evaluator.evaluate_conditional(0)?;
    let rest = evaluator.rest.trim();
    ensure!(rest.is_empty(), "expected an operator before {rest:.20?}");
    value.with_context(|| format!("the expression divides by zero for n={number}"))
}

/// `None` is the result of a division by zero, which is harmless in an operand that C skips.
type EvaluatedValue = Option<u64>;

/// The binary operators, from the lowest precedence to the highest.
const OPERATORS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// A recursive-descent parser that evaluates as it parses, in unsigned arithmetic like gettext.
struct ExpressionEvaluator<'a> {
    rest: &'a str,
    number: u64,
}

impl ExpressionEvaluator<'_> {
    fn consume_token(&mut self, token: &str) -> bool {
        let after = self.rest.trim_ascii_start().strip_prefix(token);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn evaluate_conditional(&mut self, depth: usize) -> Result<EvaluatedValue> {
        let condition = self.evaluate_binary(0, depth)?;
        if !self.consume_token("?") {
            return Ok(condition);
        }
        let if_true = self.evaluate_conditional(depth + 1)?;
        ensure!(self.consume_token(":"), "a ? has no :");
        let if_false = self.evaluate_conditional(depth + 1)?;
        Ok(condition.and_then(|value| if value != 0 { if_true } else { if_false }))
    }

    fn evaluate_binary(&mut self, precedence: usize, depth: usize) -> Result<EvaluatedValue> {
        let Some(operators) = OPERATORS.get(precedence) else {
            return self.evaluate_operand(depth);
        };
        let mut left = self.evaluate_binary(precedence + 1, depth)?;
        while let Some(operator) = operators.iter().find(|it| self.consume_token(it)) {
            let right = self.evaluate_binary(precedence + 1, depth)?;
            left = left.and_then(|left| apply_operator(operator, left, right));
        }
        Ok(left)
    }

    fn evaluate_operand(&mut self, depth: usize) -> Result<EvaluatedValue> {
        ensure!(
            depth <= MAX_EXPRESSION_DEPTH,
            "the expression is nested more than {MAX_EXPRESSION_DEPTH} levels deep"
        );
        if self.consume_token("n") {
            return Ok(Some(self.number));
        }
        if self.consume_token("!") {
            let operand = self.evaluate_operand(depth + 1)?;
            return Ok(operand.map(|value| u64::from(value == 0)));
        }
        if self.consume_token("(") {
            let value = self.evaluate_conditional(depth + 1)?;
            ensure!(self.consume_token(")"), "a ( has no )");
            return Ok(value);
        }
        let text = self.rest.trim_ascii_start();
        self.rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        match text[..text.len() - self.rest.len()].parse() {
            Ok(value) => Ok(Some(value)),
            Err(_) => bail!("expected n, a number or ( before {text:.20?}"),
        }
    }
}

fn apply_operator(operator: &str, left: u64, right: EvaluatedValue) -> EvaluatedValue {
    Some(match operator {
        "||" => u64::from(left != 0 || right? != 0),
        "&&" => u64::from(left != 0 && right? != 0),
        "==" => u64::from(left == right?),
        "!=" => u64::from(left != right?),
        "<=" => u64::from(left <= right?),
        ">=" => u64::from(left >= right?),
        "<" => u64::from(left < right?),
        ">" => u64::from(left > right?),
        "+" => left.wrapping_add(right?),
        "-" => left.wrapping_sub(right?),
        "*" => left.wrapping_mul(right?),
        "/" => left.checked_div(right?)?,
        _ => left.checked_rem(right?)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_follow_c_precedence_and_short_circuiting() {
        for (expression, expected) in [
            ("2 + 3 * n", 23),
            ("n - 2 - 1", 4),
            ("n / 2 % 2", 1),
            ("1 || 0 && 0", 1),
            ("n < 9 == 1", 1),
            ("!n + !!n", 1),
            ("n == 1 ? 4 : n >= 7 ? 5 : 6", 5),
            ("0 - 1 > n", 1),
            ("n != 7 && 1 / 0", 0),
            ("n ? 3 : 1 % 0", 3),
        ] {
            let actual = evaluate_expression(expression, 7).unwrap();
            assert_eq!(actual, expected, "{expression}");
        }
    }

    #[test]
    fn invalid_rules_name_the_cause() {
        let nested = format!("nplurals=1; plural={}0{};", "(".repeat(65), ")".repeat(65));
        let long = format!("nplurals=1; plural=0{};", "+0".repeat(1024));
        for (value, expected) in [
            ("nplurals=0; plural=0;", "from 1 to 20"),
            ("nplurals=4000000000; plural=0;", "from 1 to 20"),
            ("nplurals=2;", "no plural="),
            ("nplurals=2; plural=n;", "is 2 for n=2, but nplurals=2"),
            ("nplurals=2; plural=1/n;", "divides by zero for n=0"),
            ("nplurals=2; plural=(n>1;", "a ( has no )"),
            ("nplurals=2; plural=n=1;", "expected an operator"),
            (&nested, "more than 64 levels"),
            (&long, "longer than 2048 bytes"),
        ] {
            let error = PluralRule::parse(value).unwrap_err().to_string();
            assert!(error.contains(expected), "{value}: {error}");
        }
    }

    #[test]
    fn every_language_rule_uses_all_its_forms() {
        for (tags, value) in LANGUAGE_RULES {
            let rule = PluralRule::parse(value).unwrap();
            assert!(!rule.numbers_by_form.contains(&Vec::new()), "{tags}");
        }
    }
}
