//! The QA checks' names and default severities, and sets of checks.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow};
use postedit_text::Severity;
use serde::{Deserialize, Serialize, Serializer};

macro_rules! check_kinds {
    ($($variant:ident: $name:literal, $severity:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
        #[serde(try_from = "String")]
        pub enum CheckKind { $($variant,)* }

        impl CheckKind {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Public as `rule` in JSON, and in `disabled_checks`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub(crate) fn default_severity(self) -> Severity {
                match self { $(Self::$variant => Severity::$severity,)* }
            }
        }
    };
}

check_kinds! {
    Numbers: "numbers", Major;
    Units: "units", Major;
    Tags: "tags", Major;
    Placeholders: "placeholders", Major;
    Urls: "urls", Major;
    Untranslated: "untranslated", Major;
    Language: "language", Major;
    Length: "length", Major;
    Glossary: "glossary", Minor;
    Spelling: "spelling", Minor;
    Whitespace: "whitespace", Minor;
    DoubleSpace: "double-space", Minor;
    PunctuationSpacing: "punctuation-spacing", Minor;
    EndPunctuation: "end-punctuation", Minor;
    Brackets: "brackets", Minor;
    DoubledWord: "doubled-word", Minor;
    Accelerator: "accelerator", Minor;
    Repetition: "repetition", Minor;
    SharedTarget: "shared-target", Minor;
}

impl fmt::Display for CheckKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for CheckKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut kinds = Self::ALL.iter().copied();
        kinds.find(|kind| kind.name() == name).ok_or_else(|| {
            let names: Vec<&str> = Self::ALL.iter().map(|kind| kind.name()).collect();
            let names = names.join(", ");
            anyhow!("unknown QA check {name:?}; expected one of {names}")
        })
    }
}

impl TryFrom<String> for CheckKind {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl Serialize for CheckKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A bit set of checks. It deserializes from a list of their names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Vec<CheckKind>")]
pub struct CheckSet(u64);

impl CheckSet {
    pub fn contains(self, kind: CheckKind) -> bool {
        self.0 & (1 << kind as u32) != 0
    }

    pub fn with(self, kind: CheckKind) -> Self {
        Self(self.0 | (1 << kind as u32))
    }
}

impl From<Vec<CheckKind>> for CheckSet {
    fn from(kinds: Vec<CheckKind>) -> Self {
        kinds.into_iter().fold(Self::default(), Self::with)
    }
}
