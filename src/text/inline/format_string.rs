//! Checks that a translation takes the same arguments as its source, as `msgfmt --check-format`
//! does. For the rarer dialects it is stricter than `msgfmt`.

use std::collections::{BTreeMap, BTreeSet};

use super::dialect::{FormatStringGrammar, OmissionPolicy, find_grammar};
use crate::Span;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("{0} starts no valid placeholder")]
    InvalidDirective(String),
    #[error("{0} does not match the source's placeholder for that argument")]
    UnknownArgument(String),
    #[error("the placeholder {0} is missing")]
    MissingArgument(String),
    #[error("either all placeholders must be numbered, or none")]
    MixedNumbering,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Argument<'a> {
    Number(usize),
    Name(&'a str),
}

#[derive(Default)]
struct FormatString<'a> {
    /// For each argument, the types with which it is used, each with its first directive.
    arguments: BTreeMap<Argument<'a>, BTreeMap<String, &'a str>>,
    /// The number of arguments that are consumed in order.
    sequential_count: usize,
    has_numbered_argument: bool,
    /// Characters that should start a directive, but do not.
    invalid: Vec<Span>,
}

/// Checks `target` against `source` in each of `dialects` that has a grammar. With
/// `may_omit_count`, the target may omit what the dialect lets a rare plural form omit.
pub fn check_format_string(
    dialects: &[String],
    source: &str,
    target: &str,
    may_omit_count: bool,
) -> Result<(), FormatError> {
    for grammar in dialects.iter().filter_map(|name| find_grammar(name)) {
        let expected = FormatString::parse(grammar, source);
        let actual = FormatString::parse(grammar, target);
        // A source that is not a valid format string is never formatted.
        if expected
            .invalid
            .iter()
            .any(|span| span.slice(source) != "}")
        {
            continue;
        }
        let is_stray = |span: &&Span| span.slice(target) != "}";
        let surplus_brace = actual.invalid.get(expected.invalid.len());
        if let Some(span) = actual.invalid.iter().find(is_stray).or(surplus_brace) {
            let context = target[span.start..].chars().take(4).collect::<String>();
            return Err(FormatError::InvalidDirective(format!("{context:?}")));
        }
        if actual.invalid.len() < expected.invalid.len() {
            return Err(FormatError::MissingArgument("}".to_owned()));
        }
        if actual.is_mixed() && !expected.is_mixed() && !grammar.allows_mixing {
            return Err(FormatError::MixedNumbering);
        }
        let omission = if may_omit_count {
            grammar.omission
        } else {
            OmissionPolicy::Never
        };
        actual.check_arguments(&expected, omission)?;
    }
    Ok(())
}

impl<'a> FormatString<'a> {
    fn parse(grammar: &FormatStringGrammar, text: &'a str) -> Self {
        let mut parsed = Self::default();
        for captures in grammar.match_directives(text) {
            let get_group = |name| captures.name(name).map(|group| group.as_str());
            let directive = captures.get_match().as_str();
            if let Some(invalid) = captures.name("invalid") {
                parsed.invalid.push(invalid.range().into());
                continue;
            }
            // `*` and `*2$` take the width or the precision from an argument.
            for after_star in get_group("options").unwrap_or_default().split('*').skip(1) {
                let number = after_star.split_once('$').and_then(|it| it.0.parse().ok());
                let argument = number.map(Argument::Number);
                parsed.add_argument(grammar, argument, "d", directive);
            }
            if get_group("literal").is_none() && directive != "%%" {
                let number = get_group("number").and_then(|digits| digits.parse().ok());
                let name = get_group("name").or(get_group("braced_name"));
                let argument = number.map(Argument::Number).or(name.map(Argument::Name));
                let conversion = get_group("type").unwrap_or_default();
                parsed.add_argument(grammar, argument, conversion, directive);
            }
        }
        parsed
    }

    /// `argument` is `None` if the directive consumes the next argument in order.
    fn add_argument(
        &mut self,
        grammar: &FormatStringGrammar,
        argument: Option<Argument<'a>>,
        conversion: &str,
        directive: &'a str,
    ) {
        if let Some(Argument::Number(number)) = argument {
            self.has_numbered_argument = true;
            if grammar.continues_numbering {
                self.sequential_count = number;
            }
        }
        let argument = argument.unwrap_or_else(|| {
            self.sequential_count += 1;
            Argument::Number(self.sequential_count - usize::from(grammar.is_zero_based))
        });
        let normalize = |character: char| {
            let mut groups = grammar.equivalent_types.split(' ');
            let group = groups.find(|group| group.contains(character));
            group.and_then(|it| it.chars().next()).unwrap_or(character)
        };
        let types = self.arguments.entry(argument).or_default();
        types
            .entry(conversion.chars().map(normalize).collect())
            .or_insert(directive);
    }

    fn is_mixed(&self) -> bool {
        self.has_numbered_argument && self.sequential_count > 0
    }

    fn check_arguments(&self, source: &Self, omission: OmissionPolicy) -> Result<(), FormatError> {
        let mut omitted = BTreeSet::new();
        for (argument, types) in &self.arguments {
            let source_types = source.arguments.get(argument);
            for (conversion, directive) in types {
                // gettext 0.21 rejects `{}` in place of `{0}`.
                let lost_number = directive.starts_with('{')
                    && self.sequential_count > 0
                    && source.sequential_count == 0;
                if lost_number || !source_types.is_some_and(|it| it.contains_key(conversion)) {
                    return Err(FormatError::UnknownArgument((*directive).to_owned()));
                }
            }
        }
        for (argument, types) in &source.arguments {
            let target_types = self.arguments.get(argument);
            for (conversion, directive) in types {
                if target_types.is_some_and(|it| it.contains_key(conversion)) {
                    continue;
                }
                omitted.insert(argument);
                let is_allowed = match omission {
                    OmissionPolicy::Any => true,
                    OmissionPolicy::Trailing => self.arguments.range(argument..).next().is_none(),
                    OmissionPolicy::Named => matches!(argument, Argument::Name(_)),
                    OmissionPolicy::One => omitted.len() == 1,
                    OmissionPolicy::Never => false,
                };
                if !is_allowed || target_types.is_some() {
                    return Err(FormatError::MissingArgument((*directive).to_owned()));
                }
            }
        }
        Ok(())
    }
}
