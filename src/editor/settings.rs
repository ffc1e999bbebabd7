//! The settings of `settings.toml`: the defaults, with the user's overrides merged over them.

use anyhow::Result;
use postedit_checks::CheckSet;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ThemeChoice {
    Auto,
    Dark,
    Light,
    Mono,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GlyphChoice {
    Unicode,
    Ascii,
}

/// Which component reorders right-to-left text for display.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BidiMode {
    Editor,
    Terminal,
}

macro_rules! settings {
    ($($name:ident: $kind:ty,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
        pub struct Settings { $(pub $name: $kind,)* }

        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Overrides { $($name: Option<$kind>,)* }

        impl Settings {
            pub fn merged(self, toml: &str) -> Result<Self> {
                let own: Overrides = toml::from_str(toml)?;
                Ok(Self { $($name: own.$name.unwrap_or(self.$name),)* })
            }
        }
    };
}

settings! {
    theme: ThemeChoice,
    glyphs: GlyphChoice,
    bidi: BidiMode,
    mouse: bool,
    kitty_keyboard: bool,
    marks: bool,
    rescore_after_ms: u16,
    disabled_checks: CheckSet,
}

impl Default for Settings {
    fn default() -> Self {
        toml::from_str(include_str!("../../config/settings.toml")).expect("the defaults are valid")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merge_overrides_only_listed_settings() {
        let expected = Settings {
            glyphs: GlyphChoice::Ascii,
            ..Settings::default()
        };
        assert_eq!(
            Settings::default().merged("glyphs = \"ascii\"").unwrap(),
            expected
        );
    }

    #[test]
    fn parse_error_reports_line_number() {
        for toml in [
            "\nmuose = false",
            "\ntheme = \"pink\"",
            "\nrescore_after_ms = -1",
        ] {
            let error = Settings::default().merged(toml).unwrap_err().to_string();
            assert!(error.contains("line 2"), "{error}");
        }
    }
}
