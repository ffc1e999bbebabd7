//! Inline tags and placeholders: atomic units of a text, which are moved and deleted only whole.

mod dialect;
pub mod format_string;
pub mod icu;
#[cfg(test)]
mod tests;
mod undeclared;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use self::dialect::{FormatStringGrammar, SyntaxFamily};
use super::Span;

/// These two enclose the stand-in for an XML element. XML forbids both, so no text in such a
/// file can be mistaken for a stand-in.
pub const TAG_OPEN: char = '\u{FFFE}';
pub const TAG_CLOSE: char = '\u{FFFF}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlineKind {
    /// The stand-in for an XLIFF or TMX element. It is not a word.
    Tag,
    /// Markup written in the text, such as `<b>`. It is not a word.
    Markup,
    /// `%s`, `%1$d` or `{name}`. It is one word, for which no model may predict an edit.
    Placeholder,
    /// Syntax of an ICU message: `{n, plural,`, `one {`, `}`. It is not a word.
    MessageSyntax,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlineUnit {
    pub span: Span,
    pub kind: InlineKind,
}

impl InlineUnit {
    /// The display text: a stand-in without its delimiters, any other unit verbatim.
    pub fn label(self, text: &str) -> &str {
        self.span.slice(text).trim_matches([TAG_OPEN, TAG_CLOSE])
    }
}

/// Finds inline units by the placeholder syntaxes of one segment.
#[derive(Clone, Debug)]
pub struct InlineParser {
    /// The declared dialects that have a grammar.
    grammars: Vec<&'static FormatStringGrammar>,
    /// The syntaxes that are recognised heuristically.
    families: Vec<SyntaxFamily>,
    /// The source's `:name` placeholders. In a translation they need no space before them.
    colon_names: HashSet<String>,
    /// True if every text is parsed as an ICU message, even one without a valid header.
    is_icu: bool,
}

impl Default for InlineParser {
    fn default() -> Self {
        Self {
            grammars: Vec::new(),
            families: SyntaxFamily::ALL.to_vec(),
            colon_names: HashSet::new(),
            is_icu: false,
        }
    }
}

impl InlineParser {
    /// The parser for `source` and its translations. `dialects` is the segment's
    /// `placeholder_dialects`; an unknown name there leaves the heuristics enabled.
    pub fn new(source: &str, dialects: Option<&[String]>) -> Self {
        let mut parser = Self::default();
        let names = dialects.unwrap_or_default().iter().map(String::as_str);
        let (excluded, declared): (Vec<_>, Vec<_>) =
            names.partition(|name| name.starts_with("no-"));
        parser.is_icu = declared.iter().any(|name| dialect::is_icu(name));
        let others = declared.iter().filter(|name| !dialect::is_icu(name));
        let grammars: Vec<_> = others.map(|name| dialect::find_grammar(name)).collect();
        if !declared.is_empty() && grammars.iter().all(Option::is_some) {
            parser.families.clear();
        }
        parser.grammars = grammars.into_iter().flatten().collect();
        for name in excluded {
            let family = dialect::find_family(&name["no-".len()..]);
            parser.families.retain(|&other| Some(other) != family);
        }
        if parser.families.contains(&SyntaxFamily::Colon) {
            let spans = undeclared::find_colon_names(source).into_iter();
            parser.colon_names = spans.map(|span| span.slice(source).to_owned()).collect();
        }
        // In a translation, `:word` is more often a misplaced colon than an added placeholder.
        if parser.colon_names.is_empty() {
            parser
                .families
                .retain(|&family| family != SyntaxFamily::Colon);
        }
        parser.is_icu = parser.is_icu_message(source);
        parser
    }

    fn is_icu_message(&self, text: &str) -> bool {
        self.is_icu
            || (self.families.contains(&SyntaxFamily::Icu) && icu::has_complex_argument(text))
    }

    /// Parses `text` if it, or the segment's source, is an ICU message.
    pub fn parse_icu_message<'a>(&self, text: &'a str) -> Option<icu::IcuMessage<'a>> {
        self.is_icu_message(text).then(|| icu::parse_message(text))
    }

    /// Every inline unit in `text`, in order.
    pub fn find_units(&self, text: &str) -> Vec<InlineUnit> {
        remove_overlaps(self.find_candidates(text))
    }

    /// Every placeholder in `text`, in order, including those in the attributes of markup.
    pub fn find_placeholders(&self, text: &str) -> Vec<InlineUnit> {
        let mut units = self.find_candidates(text);
        units.retain(|unit| unit.kind != InlineKind::Markup);
        units = remove_overlaps(units);
        units.retain(|unit| unit.kind == InlineKind::Placeholder);
        units
    }

    /// The matches of every enabled syntax. They may overlap, but none overlaps ICU syntax.
    fn find_candidates(&self, text: &str) -> Vec<InlineUnit> {
        let message = self.parse_icu_message(text);
        let is_icu = message.is_some();
        let message = message.unwrap_or_default();
        let mut units = Vec::new();
        let mut add_unit = |span, kind| units.push(InlineUnit { span, kind });
        for argument in &message.simple_arguments {
            add_unit(argument.span, InlineKind::Placeholder);
        }
        let mut start = 0;
        for &syntax in message.syntax.iter().chain([&Span::empty_at(text.len())]) {
            let part = &text[start..syntax.start];
            let shift = |span: Span| Span::new(start + span.start, start + span.end);
            for unit in find_markup(part) {
                add_unit(shift(unit.span), unit.kind);
            }
            let declared = self.grammars.iter().map(|it| it.find_units(part));
            let inferred = self.families.iter().map(|it| it.find_units(part));
            let known_names = undeclared::find_colon_words(part)
                .filter(|span| self.colon_names.contains(span.slice(part)));
            for span in declared.chain(inferred).flatten().chain(known_names) {
                // The ICU parser has already decided which braces are quoted.
                if !(is_icu && span.slice(part).contains('{')) {
                    add_unit(shift(span), InlineKind::Placeholder);
                }
            }
            if !syntax.is_empty() {
                add_unit(syntax, InlineKind::MessageSyntax);
            }
            start = syntax.end;
        }
        units
    }
}

/// Every inline unit in `text`, in order, for a caller that does not have the text's segment.
pub fn find_units(text: &str) -> Vec<InlineUnit> {
    InlineParser::default().find_units(text)
}

/// The stand-ins and the markup in `text`, in order, including any inside a placeholder.
pub fn find_markup(text: &str) -> Vec<InlineUnit> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        compile_pattern(
            r#"(?x)
            \x{FFFE} [^\x{FFFE}\x{FFFF}]* \x{FFFF}
            # HTML and XML. Without an attribute that has a value, "a <b and c> d" is prose.
            | </ [A-Za-z] [A-Za-z0-9_:.-]* \ ? >
            | < [A-Za-z] [A-Za-z0-9_:-]* (?:
                (?: \s+ [A-Za-z_:@-]+ )* \s+ [A-Za-z0-9_:@.-]+ \ ? = \ ?
                (?: "[^"\x{FFFE}]*" | '[^'\x{FFFE}]*' | [^<>"'\x{FFFE}] )+
              )? \ ? /?>
            # The numbered tags of i18next, and the paired ones of Phrase.
            | </? [0-9]{1,2} /?> | \{ [0-9biu^_]{1,3} > | < [0-9biu^_]{1,3} \}
            "#,
        )
    });
    if !text.contains([TAG_OPEN, '<', '{']) {
        return Vec::new();
    }
    let create_unit = |span: Span| {
        let kind = if span.slice(text).starts_with(TAG_OPEN) {
            InlineKind::Tag
        } else {
            InlineKind::Markup
        };
        InlineUnit { span, kind }
    };
    let spans = undeclared::find_matches(&PATTERN, text);
    spans.map(create_unit).collect()
}

/// Sorts `units` and, of any that overlap, keeps the leftmost and then the longest.
fn remove_overlaps(mut units: Vec<InlineUnit>) -> Vec<InlineUnit> {
    units.sort_by_key(|unit| (unit.span.start, Reverse(unit.span.end)));
    units.dedup_by(|unit, previous| unit.span.start < previous.span.end);
    units
}

fn compile_pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A part of a text: a stand-in's label, or all that lies between two stand-ins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextPart<'a> {
    Text(&'a str),
    Tag(&'a str),
}

/// Splits `text` at its stand-ins. An unmatched delimiter counts as text.
pub fn split_at_stand_ins(mut text: &str) -> impl Iterator<Item = TextPart<'_>> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let rest = &text[first.len_utf8()..];
        let next = if first == TAG_OPEN {
            rest.find([TAG_OPEN, TAG_CLOSE])
        } else {
            rest.find(TAG_OPEN)
        };
        let (inner, after) = rest.split_at(next.unwrap_or(rest.len()));
        let (part, after) = match after.strip_prefix(TAG_CLOSE) {
            Some(after) => (TextPart::Tag(inner), after),
            None => (TextPart::Text(&text[..text.len() - after.len()]), after),
        };
        text = after;
        Some(part)
    })
}
