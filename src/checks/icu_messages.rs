//! An ICU message must stay valid, and keep the arguments and cases of its source. Plural
//! categories may differ, since each language has its own.

use std::collections::{HashMap, HashSet};

use postedit_formats::get_plural_form;
use postedit_text::inline::icu::{
    ArgumentKind, Branch, ComplexArgument, IcuMessage, SyntaxErrorKind, parse_message,
};
use postedit_text::{Language, Span};

use super::{CheckInput, CheckKind, Finding};

/// The merged properties of the arguments with one name and kind. A nested argument occurs once in
/// each branch of its parent, and the number of branches differs between languages.
struct ArgumentGroup<'a> {
    first: &'a ComplexArgument<'a>,
    selectors: HashSet<&'a str>,
    /// True if every `other` branch prints the argument's value.
    prints_value: bool,
}

type ArgumentGroups<'a> = HashMap<(&'a str, ArgumentKind), ArgumentGroup<'a>>;

pub(super) fn check_message(input: &CheckInput) -> Option<Finding> {
    let target = input.parser.parse_icu_message(input.target)?;
    let source = parse_message(input.source);
    check_syntax(input, &source, &target).or_else(|| compare_arguments(input, &source, &target))
}

/// An error that the source also has belongs to its dialect, or comes from segmentation.
fn check_syntax(input: &CheckInput, source: &IcuMessage, target: &IcuMessage) -> Option<Finding> {
    let mut inherited: HashSet<SyntaxErrorKind> =
        source.errors.iter().map(|error| error.kind).collect();
    inherited.remove(&SyntaxErrorKind::TooDeep);
    let mut errors = target.errors.iter();
    let error = errors.find(|error| !inherited.contains(&error.kind))?;
    let label = error.span.slice(input.target);
    let message = format!("invalid ICU message at “{label:.40}”: {}", error.kind);
    Some(Finding::new(CheckKind::Placeholders, message).with_target_spans([error.span]))
}

fn compare_arguments(
    input: &CheckInput,
    source: &IcuMessage,
    target: &IcuMessage,
) -> Option<Finding> {
    let (source_groups, target_groups) = (group_arguments(source), group_arguments(target));
    let (mut missing, mut extra) = (Vec::new(), Vec::new());
    let [source_names, target_names] = [source, target].map(|message| {
        let names = message
            .simple_arguments
            .iter()
            .map(|argument| argument.name);
        names.collect::<HashSet<_>>()
    });
    for argument in &source.complex_arguments {
        match target_groups.get(&(argument.name, argument.kind)) {
            Some(group) => missing.extend(find_unmatched_branches(argument, group)),
            // A language without plurals may write `{n}` in place of the whole argument.
            None if argument.kind.is_plural()
                && target_names.contains(argument.name)
                && target.complex_arguments.is_empty()
                && !argument.branches.iter().any(is_exact_case) => {}
            None => missing.push(argument.header),
        }
    }
    for argument in &target.complex_arguments {
        match source_groups.get(&(argument.name, argument.kind)) {
            Some(group) if argument.kind == ArgumentKind::Select => {
                extra.extend(find_unmatched_branches(argument, group));
            }
            Some(_) => {}
            // A translation may need a plural or a gender that its source does without.
            None if missing.is_empty() && source_names.contains(argument.name) => {}
            None => extra.push(argument.header),
        }
    }
    Finding::from_mismatch(CheckKind::Placeholders, input, missing, extra).or_else(|| {
        target.complex_arguments.iter().find_map(|argument| {
            check_plural(
                argument,
                source_groups.get(&(argument.name, argument.kind))?,
                input.pair.map(|pair| &pair.target),
            )
        })
    })
}

fn check_plural(
    argument: &ComplexArgument,
    source: &ArgumentGroup,
    language: Option<&Language>,
) -> Option<Finding> {
    if argument.offset != source.first.offset {
        let (expected, actual) = (source.first.offset, argument.offset);
        let message = format!("the source has offset:{expected}, but the target offset:{actual}");
        let finding =
            Finding::new(CheckKind::Placeholders, message).with_source_spans([source.first.header]);
        return Some(finding.with_target_spans([argument.header]));
    }
    let branch = argument.branches.iter().find(|branch| {
        argument.kind == ArgumentKind::Plural
            && source.prints_value
            && !branch.prints_value
            && !get_plural_form(branch.selector, language).may_omit_count
    })?;
    let message = format!("the `{}` branch lacks the count, #", branch.selector);
    Some(Finding::new(CheckKind::Placeholders, message).with_target_spans([branch.span]))
}

fn group_arguments<'a>(message: &'a IcuMessage) -> ArgumentGroups<'a> {
    let mut groups = ArgumentGroups::new();
    for argument in &message.complex_arguments {
        let entry = groups.entry((argument.name, argument.kind));
        let group = entry.or_insert_with(|| ArgumentGroup {
            first: argument,
            selectors: HashSet::new(),
            prints_value: true,
        });
        for branch in &argument.branches {
            group.selectors.insert(branch.selector);
            group.prints_value &= branch.selector != "other" || branch.prints_value;
        }
    }
    groups
}

/// The branches of `argument` that every translation needs, and that `other_side` lacks.
fn find_unmatched_branches(argument: &ComplexArgument, other_side: &ArgumentGroup) -> Vec<Span> {
    let is_unmatched = |branch: &&Branch| {
        (argument.kind == ArgumentKind::Select || is_exact_case(branch))
            && !other_side.selectors.contains(branch.selector)
    };
    let unmatched = argument.branches.iter().filter(is_unmatched);
    unmatched.map(|branch| branch.span).collect()
}

/// `=0` has a message of its own. `=1` is often only the English singular.
fn is_exact_case(branch: &Branch) -> bool {
    branch.selector.starts_with('=') && branch.selector != "=1"
}
