//! The format-string dialects that gettext's `*-format` flags name, and their grammars.

use std::sync::{LazyLock, OnceLock};

use regex::{CaptureMatches, Regex};

use super::{TAG_CLOSE, TAG_OPEN, compile_pattern, undeclared};
use crate::Span;

/// A group of similar syntaxes that is recognised heuristically.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxFamily {
    Percent,
    Brace,
    DelimitedName,
    Colon,
    Icu,
}

impl SyntaxFamily {
    pub const ALL: [Self; 5] = [
        Self::Percent,
        Self::Brace,
        Self::DelimitedName,
        Self::Colon,
        Self::Icu,
    ];

    pub fn find_units(self, text: &str) -> Vec<Span> {
        match self {
            Self::Percent => undeclared::find_percent_directives(text),
            Self::Brace => undeclared::find_brace_placeholders(text),
            Self::DelimitedName => undeclared::find_delimited_names(text),
            Self::Colon => undeclared::find_colon_names(text),
            // An ICU message is parsed as a whole, before the other syntaxes.
            Self::Icu => Vec::new(),
        }
    }
}

/// Which of its source's arguments a plural form that serves few numbers may omit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OmissionPolicy {
    #[default]
    Any,
    /// Only the last ones: argument numbers may not have gaps.
    Trailing,
    /// Only named arguments.
    Named,
    One,
    Never,
}

#[derive(Debug, Default)]
pub struct FormatStringGrammar {
    /// gettext's names, separated by spaces.
    names: &'static str,
    family: Option<SyntaxFamily>,
    /// Matches one directive. Its groups, all optional: `number`, `name` or `braced_name` selects
    /// the argument, `options` may hold `*`, `type` must agree between source and target, `literal`
    /// marks a directive without an argument, and `invalid` a character that starts no directive.
    pattern: String,
    regex: OnceLock<Regex>,
    /// Groups of conversion characters that take the same argument type, separated by spaces.
    pub equivalent_types: &'static str,
    /// True if arguments are numbered from 0, not from 1.
    pub is_zero_based: bool,
    /// True if one string may both number arguments and consume them in order.
    pub allows_mixing: bool,
    /// True if the argument consumed after `%2$s` is the third, not the first unused one.
    pub continues_numbering: bool,
    pub omission: OmissionPolicy,
}

impl FormatStringGrammar {
    fn new(names: &'static str, family: Option<SyntaxFamily>, pattern: &str) -> Self {
        Self {
            names,
            family,
            pattern: format!("(?x){pattern}"),
            ..Self::default()
        }
    }

    /// A dialect in which `%%` is a percent sign, and `%` otherwise starts a `directive`.
    fn new_printf(names: &'static str, directive: &str) -> Self {
        let pattern = format!("%% | % (?: {directive} ) | (?<invalid> % )");
        Self::new(names, Some(SyntaxFamily::Percent), &pattern)
    }

    pub fn match_directives<'a>(&self, text: &'a str) -> CaptureMatches<'_, 'a> {
        let regex = self.regex.get_or_init(|| compile_pattern(&self.pattern));
        regex.captures_iter(text)
    }

    /// The directives to edit as units. Escaped braces and quoted text are left as text, and so
    /// is `% s`: it is nearly always a percent sign that the user has yet to double.
    pub fn find_units(&self, text: &str) -> Vec<Span> {
        let is_unit = |captures: &regex::Captures| {
            let directive = &captures[0];
            captures.name("invalid").is_none()
                && (captures.name("literal").is_none() || directive.starts_with(['%', '~']))
                && !directive.starts_with("% ")
                && !directive.contains([TAG_OPEN, TAG_CLOSE])
        };
        let directives = self.match_directives(text).filter(is_unit);
        directives.map(|it| it.get_match().range().into()).collect()
    }
}

/// Whether the editor parses the dialect as an ICU message. Java's MessageFormat is its ancestor.
pub fn is_icu(name: &str) -> bool {
    matches!(name, "icu-message" | "java")
}

/// The heuristic syntax that `no-NAME-format` rules out.
pub fn find_family(name: &str) -> Option<SyntaxFamily> {
    match name {
        "icu-message" => Some(SyntaxFamily::Icu),
        "laravel" => Some(SyntaxFamily::Colon),
        _ => find_grammar(name)?.family,
    }
}

pub fn find_grammar(name: &str) -> Option<&'static FormatStringGrammar> {
    static GRAMMARS: LazyLock<Vec<FormatStringGrammar>> = LazyLock::new(|| {
        let mut grammars = build_printf_grammars();
        grammars.extend(build_other_grammars());
        grammars
    });
    let has_name =
        |grammar: &&FormatStringGrammar| grammar.names.split(' ').any(|other| other == name);
    GRAMMARS.iter().find(has_name)
}

const ARGUMENT_NUMBER_PATTERN: &str = r"(?: (?<number> [1-9][0-9]{0,8} ) \$ )?";

fn build_printf_grammars() -> Vec<FormatStringGrammar> {
    let size = r"(?: \* (?: [1-9][0-9]{0,8} \$ )? | [0-9]+ )?";
    let c = format!(
        r"{ARGUMENT_NUMBER_PATTERN} (?<options> [-+\ \#0'I]* {size} (?: \. {size} )? )
        (?: (?<literal> [%m] ) | (?<type> [hlLqjzZt]{{0,2}} [diouxXeEfFgGaAcCsSpn@]
          | <PRI [diouxX] (?: (?: LEAST | FAST )? (?: 8 | 16 | 32 | 64 ) | MAX | PTR ) > ) )"
    );
    let python = r"(?: \( (?<name> [^()]* ) \) )?
        (?<options> [-+\ \#0]* (?: \* | [0-9]+ )? (?: \. (?: \* | [0-9]* ) )? ) [hlL]?
        (?: (?<literal> % ) | (?<type> [diouxXeEfFgGcrsa] ) )";
    let php = format!(
        r"{ARGUMENT_NUMBER_PATTERN} (?: [-\ 0] | '. )* [0-9]* (?: \. [0-9]+ )? l? (?<type> \+? [bcdeEfFgGosuxX] )"
    );
    let javascript = format!(
        r"{ARGUMENT_NUMBER_PATTERN} [-+\ 0I]* [0-9]* (?: \. [0-9]* )? (?: (?<literal> % ) | (?<type> [bcdfjosxX] ) )"
    );
    // In the other dialects the options count as part of the type, so a target must keep them.
    let options = r"[-+\ \#0,(]* [0-9*]* (?: \. [0-9*]* )?";
    let conversion = format!(r"(?<type> {options} [hlLqw]{{0,2}} [A-Za-z] )");
    let java = format!(
        r"(?<literal> n ) | {ARGUMENT_NUMBER_PATTERN} (?<type> <? {options} (?: [tT] [A-Za-z] | [A-Za-z] ) )"
    );
    let ruby = format!(
        r"\{{ (?<braced_name> \w+ ) \}} | (?: < (?<name> \w+ ) > | {ARGUMENT_NUMBER_PATTERN} ) {conversion}"
    );
    let gcc = format!(
        r"(?<literal> [<>'] ) | (?<name> m ) | {ARGUMENT_NUMBER_PATTERN} (?<type> q? {options} [lwq]{{0,2}} [A-Za-z@{{}}] )"
    );
    let boost = format!(
        r"(?<number> [1-9][0-9]{{0,8}} ) % | (?<type> [0-9$]* {options} [hl]{{0,2}} [A-Za-z] | \| [^|]* \| )"
    );
    let pascal = format!(r"(?: (?<number> [0-9]{{1,9}} ) : )? {conversion}");
    let numbered = format!("{ARGUMENT_NUMBER_PATTERN} {conversion}");
    vec![
        FormatStringGrammar {
            equivalent_types: "di ouxX eEfFgGaA",
            omission: OmissionPolicy::Trailing,
            ..FormatStringGrammar::new_printf("c objc", &c)
        },
        FormatStringGrammar {
            equivalent_types: "diouxX eEfgG rs",
            omission: OmissionPolicy::Named,
            ..FormatStringGrammar::new_printf("python", python)
        },
        FormatStringGrammar {
            equivalent_types: "bdouxX ef",
            allows_mixing: true,
            ..FormatStringGrammar::new_printf("php", &php)
        },
        FormatStringGrammar {
            equivalent_types: "bdoxX",
            ..FormatStringGrammar::new_printf("javascript", &javascript)
        },
        FormatStringGrammar {
            allows_mixing: true,
            ..FormatStringGrammar::new_printf("java-printf", &java)
        },
        FormatStringGrammar {
            omission: OmissionPolicy::Named,
            ..FormatStringGrammar::new_printf("ruby", &ruby)
        },
        FormatStringGrammar {
            omission: OmissionPolicy::Never,
            ..FormatStringGrammar::new_printf("lua", &conversion)
        },
        FormatStringGrammar {
            is_zero_based: true,
            ..FormatStringGrammar::new_printf("object-pascal", &pascal)
        },
        FormatStringGrammar {
            omission: OmissionPolicy::Trailing,
            ..FormatStringGrammar::new_printf("gfc-internal", &numbered)
        },
        FormatStringGrammar {
            allows_mixing: true,
            continues_numbering: true,
            ..FormatStringGrammar::new_printf("elisp librep", &numbered)
        },
        FormatStringGrammar {
            omission: OmissionPolicy::Never,
            ..FormatStringGrammar::new_printf("gcc-internal", &gcc)
        },
        FormatStringGrammar::new_printf("awk tcl perl sh-printf", &numbered),
        FormatStringGrammar::new_printf("boost", &boost),
        FormatStringGrammar::new_printf("smalltalk ycp", "(?<number> [1-9] )"),
    ]
}

fn build_other_grammars() -> Vec<FormatStringGrammar> {
    let (percent, brace) = (Some(SyntaxFamily::Percent), Some(SyntaxFamily::Brace));
    let python = r"(?<literal> \{\{ | \}\} )
        | \{ (?: (?<number> [0-9]{1,9} ) | (?<name> [A-Za-z_][A-Za-z0-9_]* ) )?
          (?<type> (?: [.\[!:] (?: [^{}] | \{ [^{}]* \} )* )? ) \}
        | (?<invalid> [{}] )";
    let csharp = r"(?<literal> \{\{ | \}\} )
        | \{ (?<number> [0-9]{1,9} ) (?: , -? [0-9]+ )? (?: : [^{}]* )? \} | (?<invalid> [{}] )";
    // Only the header of a `choice` is a directive, so its closing brace matches `invalid`.
    let java = r"(?<literal> '[^']*'? )
        | \{ (?<number> [0-9]{1,9} )
          (?<type> (?: , (?: number | date | time ) (?: , [^{}]* )? )? \} | ,choice, )
        | (?<invalid> [{}] )";
    let shell = r"\$ (?: (?<name> [A-Za-z_][A-Za-z0-9_]* )
        | \{ (?<braced_name> [A-Za-z_][A-Za-z0-9_]* ) \} ) | (?<invalid> \$ )";
    let lisp = r"~ (?: (?<literal> [0-9]* [%&~|\n] | : @? [pP] )
        | (?<type> (?: [-+0-9,vV\#] | '. )* [:@]* [^\s] ) ) | (?<invalid> ~ )";
    vec![
        FormatStringGrammar {
            is_zero_based: true,
            ..FormatStringGrammar::new("python-brace c++ rust", brace, python)
        },
        FormatStringGrammar {
            is_zero_based: true,
            ..FormatStringGrammar::new("csharp c-sharp", brace, csharp)
        },
        FormatStringGrammar {
            is_zero_based: true,
            ..FormatStringGrammar::new("java", brace, java)
        },
        FormatStringGrammar::new(
            "perl-brace",
            brace,
            r"\{ (?<name> [A-Za-z_][A-Za-z0-9_]* ) \}",
        ),
        FormatStringGrammar::new("sh", None, shell),
        FormatStringGrammar {
            omission: OmissionPolicy::Never,
            ..FormatStringGrammar::new("qt", percent, "% (?<type> L? ) (?<number> [0-9]{1,2} )")
        },
        FormatStringGrammar::new("qt-plural", percent, "% L? (?<name> n )"),
        FormatStringGrammar {
            omission: OmissionPolicy::One,
            ..FormatStringGrammar::new("kde kde-kuit", percent, "% (?<number> [1-9][0-9]{0,8} )")
        },
        FormatStringGrammar {
            omission: OmissionPolicy::Never,
            ..FormatStringGrammar::new("lisp scheme", None, lisp)
        },
    ]
}
