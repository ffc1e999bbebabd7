//! Parser for ICU MessageFormat. It recovers from errors, so that a message that is being edited
//! keeps the units that are still valid, and its invalid parts stay editable as text.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{TAG_CLOSE, TAG_OPEN, compile_pattern};
use crate::Span;

/// Maximum number of nested `plural` and `select` arguments.
pub const MAX_NESTING_DEPTH: usize = 32;
const PLURAL_CATEGORIES: [&str; 6] = ["zero", "one", "two", "few", "many", "other"];

/// The start of an argument with branches. The second alternative is a header whose keyword or
/// commas were translated; the selector and brace after it tell it from prose.
const HEADER_PATTERN: &str = r"(?x)
    \{ \s* (?<name> [\w.-]+ ) \s* , \s* (?<keyword> plural | selectordinal | select | choice ) \s* ,
    | (?<invalid> \{ \s* [\w.-]+ \s* [,，、،] \s* \w+ \s* [,，、،] ) [\w\s:=]+ \{";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArgumentKind {
    Plural,
    SelectOrdinal,
    Select,
    /// Java's `choice`. Its whole body is parsed as one branch.
    Choice,
    /// The header is invalid.
    Unknown,
}

/// An argument with branches, such as `{n, plural, one {…} other {…}}`.
#[derive(Clone, Debug)]
pub struct ComplexArgument<'a> {
    /// From the opening brace to the second comma.
    pub header: Span,
    pub name: &'a str,
    pub kind: ArgumentKind,
    /// The value of `offset:`, or 0.
    pub offset: u64,
    pub branches: Vec<Branch<'a>>,
}

#[derive(Clone, Debug)]
pub struct Branch<'a> {
    pub selector: &'a str,
    /// The selector and the opening brace.
    pub span: Span,
    /// Whether the branch prints the value of its argument, as `#` or by name.
    pub prints_value: bool,
}

/// `{name}`, `{name, number, integer}` or `#`.
#[derive(Clone, Debug)]
pub struct SimpleArgument<'a> {
    pub span: Span,
    /// For `#`, the name of the enclosing plural argument.
    pub name: &'a str,
    /// The type and style, such as `date, short`. Empty if there is none.
    pub format: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum SyntaxErrorKind {
    #[error("expected plural, select or selectordinal between ASCII commas")]
    InvalidHeader,
    #[error("expected a selector and {{")]
    MissingSelector,
    #[error("a plural selector must be zero, one, two, few, many, other or =N")]
    InvalidSelector,
    #[error("the selector is repeated")]
    DuplicateSelector,
    #[error("the argument has no `other` branch")]
    MissingOther,
    #[error("the argument has no closing }}")]
    Unclosed,
    #[error("the brace belongs to no argument")]
    StrayBrace,
    #[error("the apostrophe quotes the rest of the message; write '' or ’")]
    UnclosedQuote,
    #[error("arguments are nested more than {MAX_NESTING_DEPTH} levels deep")]
    TooDeep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub span: Span,
    pub kind: SyntaxErrorKind,
}

/// A parsed message. Each list is in the order in which the parser met its items.
#[derive(Clone, Debug, Default)]
pub struct IcuMessage<'a> {
    /// Valid headers, offsets, selectors and closing braces.
    pub syntax: Vec<Span>,
    pub simple_arguments: Vec<SimpleArgument<'a>>,
    pub complex_arguments: Vec<ComplexArgument<'a>>,
    pub errors: Vec<SyntaxError>,
}

/// Whether `text` has the header of an argument with branches.
pub fn has_complex_argument(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile_pattern(HEADER_PATTERN));
    text.contains('{') && PATTERN.is_match(text)
}

/// Parses `text` in time linear in its length.
pub fn parse_message(text: &str) -> IcuMessage<'_> {
    let mut parser = MessageParser {
        text,
        offset: 0,
        stack: Vec::new(),
        message: IcuMessage::default(),
    };
    while let Some((index, delimiter)) = parser.find_delimiter(&['{', '}', '\'', '#']) {
        parser.offset = index + 1;
        match delimiter {
            '{' => parser.parse_argument(index),
            '}' => parser.close_branch(index),
            '#' => parser.parse_number_sign(index),
            _ => parser.skip_quoted_text(index),
        }
    }
    while let Some(frame) = parser.stack.pop() {
        let header = parser.message.complex_arguments[frame.argument_index].header;
        parser.add_error(header, SyntaxErrorKind::Unclosed);
    }
    parser.message
}

impl ArgumentKind {
    pub fn is_plural(self) -> bool {
        matches!(self, Self::Plural | Self::SelectOrdinal)
    }
}

/// A complex argument that is still open.
struct ArgumentFrame<'a> {
    argument_index: usize,
    selectors: HashSet<&'a str>,
    /// Stray opening braces in the current branch, whose closing braces do not end it.
    stray_brace_count: usize,
}

struct MessageParser<'a> {
    text: &'a str,
    offset: usize,
    stack: Vec<ArgumentFrame<'a>>,
    message: IcuMessage<'a>,
}

impl<'a> MessageParser<'a> {
    /// The next of `delimiters` at or after `self.offset` that is outside a stand-in.
    fn find_delimiter(&self, delimiters: &[char]) -> Option<(usize, char)> {
        let mut index = self.offset;
        loop {
            index += self.text[index..].find(|c| c == TAG_OPEN || delimiters.contains(&c))?;
            let character = self.text[index..].chars().next()?;
            if character != TAG_OPEN {
                return Some((index, character));
            }
            index += TAG_OPEN.len_utf8();
            let rest = &self.text[index..];
            let label_length = rest.find([TAG_OPEN, TAG_CLOSE]);
            index += label_length
                .filter(|&length| rest[length..].starts_with(TAG_CLOSE))
                .unwrap_or_default();
        }
    }

    fn add_error(&mut self, span: Span, kind: SyntaxErrorKind) {
        self.message.errors.push(SyntaxError { span, kind });
    }

    fn find_enclosing_plural(&self) -> Option<&'a str> {
        let arguments = &self.message.complex_arguments;
        let enclosing = self.stack.iter().map(|f| &arguments[f.argument_index]);
        enclosing
            .rev()
            .find(|argument| argument.kind.is_plural())
            .map(|argument| argument.name)
    }

    /// An apostrophe starts quoted text only before a character that is syntax at that position.
    fn skip_quoted_text(&mut self, start: usize) {
        match self.text[self.offset..].chars().next() {
            Some('\'') => return self.offset += 1,
            Some('{' | '}') => {}
            Some('#') if self.find_enclosing_plural().is_some() => {}
            _ => return,
        }
        while let Some((index, _)) = self.find_delimiter(&['\'']) {
            self.offset = index + 1;
            if !self.text[self.offset..].starts_with('\'') {
                return;
            }
            self.offset += 1;
        }
        self.offset = self.text.len();
        self.add_error(Span::new(start, start + 2), SyntaxErrorKind::UnclosedQuote);
    }

    fn parse_number_sign(&mut self, index: usize) {
        if let Some(name) = self.find_enclosing_plural() {
            self.add_simple_argument(Span::new(index, index + 1), name, "");
        }
    }

    fn add_simple_argument(&mut self, span: Span, name: &'a str, format: &'a str) {
        for frame in &self.stack {
            let argument = &mut self.message.complex_arguments[frame.argument_index];
            if let Some(branch) = argument.branches.last_mut() {
                branch.prints_value |= argument.name == name;
            }
        }
        let argument = SimpleArgument { span, name, format };
        self.message.simple_arguments.push(argument);
        self.offset = span.end;
    }

    fn parse_argument(&mut self, start: usize) {
        static COMPLEX: LazyLock<Regex> =
            LazyLock::new(|| compile_pattern(&format!("^(?:{HEADER_PATTERN})")));
        // The second alternative is an Angular interpolation.
        static SIMPLE: LazyLock<Regex> = LazyLock::new(|| {
            compile_pattern(
                r"(?x) ^ \{ \s* (?<name> [\w.-]+ ) \s* (?: , \s* (?<format>
                    (?: number | date | time | spellout | ordinal | duration | list ) \s*
                    (?: , [^{}\x{FFFE}]* )? ) )? \}
                | ^ \{\{ (?<expression> [^{}\x{FFFE}]+ ) \}\}",
            )
        });
        let rest = &self.text[start..];
        if let Some(captures) = SIMPLE.captures(rest) {
            let get_group = |name| captures.name(name).map(|group| group.as_str().trim());
            let name = get_group("name").or(get_group("expression"));
            let span = Span::new(start, start + captures.get_match().end());
            let format = get_group("format").unwrap_or_default();
            self.add_simple_argument(span, name.unwrap_or_default(), format);
        } else if let Some(captures) = COMPLEX.captures(rest) {
            let kind = match captures.name("keyword").map(|group| group.as_str()) {
                Some("plural") => ArgumentKind::Plural,
                Some("selectordinal") => ArgumentKind::SelectOrdinal,
                Some("select") => ArgumentKind::Select,
                Some(_) => ArgumentKind::Choice,
                None => ArgumentKind::Unknown,
            };
            let header = captures.name("invalid").unwrap_or(captures.get_match());
            self.open_argument(ComplexArgument {
                header: Span::new(start, start + header.end()),
                name: captures.name("name").map_or("", |group| group.as_str()),
                kind,
                offset: 0,
                branches: Vec::new(),
            });
        } else {
            self.add_error(Span::new(start, start + 1), SyntaxErrorKind::StrayBrace);
            if let Some(frame) = self.stack.last_mut() {
                frame.stray_brace_count += 1;
            }
        }
    }

    fn open_argument(&mut self, mut argument: ComplexArgument<'a>) {
        static OFFSET: LazyLock<Regex> =
            LazyLock::new(|| compile_pattern(r"^\s*(offset:\s*([0-9]{1,9}))"));
        let (header, kind) = (argument.header, argument.kind);
        if self.stack.len() == MAX_NESTING_DEPTH {
            self.offset = self.text.len();
            return self.add_error(header, SyntaxErrorKind::TooDeep);
        }
        self.offset = header.end;
        if kind == ArgumentKind::Unknown {
            self.add_error(header, SyntaxErrorKind::InvalidHeader);
        } else {
            self.message.syntax.push(header);
        }
        if kind.is_plural()
            && let Some(captures) = OFFSET.captures(&self.text[self.offset..])
        {
            let (whole, [offset, value]) = captures.extract();
            argument.offset = value.parse().expect("nine digits fit in u64");
            self.offset += whole.len();
            let span = Span::new(self.offset - offset.len(), self.offset);
            self.message.syntax.push(span);
        }
        self.stack.push(ArgumentFrame {
            argument_index: self.message.complex_arguments.len(),
            selectors: HashSet::new(),
            stray_brace_count: 0,
        });
        self.message.complex_arguments.push(argument);
        if kind != ArgumentKind::Choice {
            self.parse_until_branch();
        }
    }

    fn close_branch(&mut self, index: usize) {
        let brace = Span::new(index, index + 1);
        let Some(frame) = self.stack.last_mut() else {
            return self.add_error(brace, SyntaxErrorKind::StrayBrace);
        };
        if frame.stray_brace_count > 0 {
            frame.stray_brace_count -= 1;
            return;
        }
        self.message.syntax.push(brace);
        if self.message.complex_arguments[frame.argument_index].kind == ArgumentKind::Choice {
            self.stack.pop();
        } else {
            self.parse_until_branch();
        }
    }

    /// Parses from a header or the end of a branch to the next branch or the end of the argument.
    fn parse_until_branch(&mut self) {
        while let Some((index, brace)) = self.find_delimiter(&['{', '}']) {
            let before_brace = self.text[self.offset..index].trim_start();
            let span = Span::new(index - before_brace.len(), index + 1);
            self.offset = index + 1;
            if brace == '{' {
                return self.open_branch(span);
            }
            if before_brace.is_empty() {
                return self.close_argument(span);
            }
            // The text is taken for a branch whose selector was deleted.
            self.add_error(span, SyntaxErrorKind::MissingSelector);
            self.message.syntax.push(Span::new(index, index + 1));
        }
    }

    /// `span` covers the text between the previous branch and the opening brace, inclusive.
    fn open_branch(&mut self, span: Span) {
        let words = self.text[span.start..span.end - 1].trim_end();
        let is_separator = |c: char| c.is_whitespace() || c == TAG_OPEN || c == TAG_CLOSE;
        let selector = words.rsplit(is_separator).next().unwrap_or_default();
        if selector.len() < words.len() || selector.is_empty() {
            self.add_error(span, SyntaxErrorKind::MissingSelector);
        }
        let span = Span::new(span.start + words.len() - selector.len(), span.end);
        let frame = self.stack.last_mut().expect("an argument is open");
        let is_duplicate = !frame.selectors.insert(selector);
        let argument = &mut self.message.complex_arguments[frame.argument_index];
        argument.branches.push(Branch {
            selector,
            span,
            prints_value: false,
        });
        if argument.kind == ArgumentKind::Unknown || selector.is_empty() {
            return;
        }
        if argument.kind.is_plural() && !is_plural_selector(selector) {
            self.add_error(span, SyntaxErrorKind::InvalidSelector);
        } else if is_duplicate {
            self.add_error(span, SyntaxErrorKind::DuplicateSelector);
        } else {
            self.message.syntax.push(span);
        }
    }

    fn close_argument(&mut self, brace: Span) {
        // One unit for `}}`: no text may be inserted between the two.
        match self.message.syntax.last_mut() {
            Some(last) if last.end == brace.start && last.slice(self.text) == "}" => {
                last.end = brace.end;
            }
            _ => self.message.syntax.push(brace),
        }
        let frame = self.stack.pop().expect("an argument is open");
        if !frame.selectors.contains("other") {
            let header = self.message.complex_arguments[frame.argument_index].header;
            self.add_error(header, SyntaxErrorKind::MissingOther);
        }
    }
}

fn is_plural_selector(selector: &str) -> bool {
    match selector.strip_prefix('=') {
        Some(number) => number.parse().is_ok_and(f64::is_finite),
        None => PLURAL_CATEGORIES.contains(&selector),
    }
}
