//! Styles by role, for dark, light and colourless terminals.

use std::collections::BTreeMap;
use std::ops::Index;

use anyhow::Result;
use postedit_editor::ConfidenceLevel;
use postedit_qe::Operation;
use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StyleRole {
    Muted,
    #[serde(rename = "rule")]
    Border,
    Title,
    Accent,
    Bar,
    CurrentRow,
    Selection,
    Linked,
    Inline,
    Finding,
    #[serde(rename = "good")]
    Success,
    Warning,
    Error,
    Removed,
    Added,
    RepWeak,
    Rep,
    RepStrong,
    RepFocus,
    InsWeak,
    Ins,
    InsStrong,
    InsFocus,
    DelWeak,
    Del,
    DelStrong,
    DelFocus,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
struct ParsedStyle(Style);

impl TryFrom<String> for ParsedStyle {
    type Error = String;

    fn try_from(specification: String) -> Result<Self, String> {
        let parse_color = |word: &str| {
            let format_error = |_| format!("{word:?} is neither a colour nor a style such as bold");
            word.parse::<Color>().map_err(format_error)
        };
        let mut style = Style::new();
        let mut words = specification.split_whitespace();
        while let Some(word) = words.next() {
            style = match Modifier::from_name(&word.to_uppercase().replace('-', "_")) {
                Some(modifier) => style.add_modifier(modifier),
                None if word == "on" => style.bg(parse_color(words.next().unwrap_or_default())?),
                None => style.fg(parse_color(word)?),
            };
        }
        Ok(Self(style))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Theme(BTreeMap<StyleRole, ParsedStyle>);

impl Index<StyleRole> for Theme {
    type Output = Style;

    fn index(&self, role: StyleRole) -> &Style {
        &self.0[&role].0
    }
}

impl Theme {
    /// The style of the words that an edit covers.
    pub fn highlight_style(
        &self,
        op: Operation,
        grade: ConfidenceLevel,
        is_focused: bool,
    ) -> Style {
        use StyleRole::*;
        let [weak, medium, strong, focus] = match op {
            Operation::Rep | Operation::Bad => [RepWeak, Rep, RepStrong, RepFocus],
            Operation::Ins => [InsWeak, Ins, InsStrong, InsFocus],
            Operation::Del => [DelWeak, Del, DelStrong, DelFocus],
        };
        self[match grade {
            _ if is_focused => focus,
            ConfidenceLevel::Low => weak,
            ConfidenceLevel::Medium => medium,
            ConfidenceLevel::High => strong,
        }]
    }

    /// The style of an edit's labels, edges and bars: its highlight without strikethrough.
    pub fn label_style(&self, op: Operation, grade: ConfidenceLevel) -> Style {
        self.highlight_style(op, grade, false)
            .remove_modifier(Modifier::CROSSED_OUT)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Themes {
    #[serde(default)]
    pub dark: Theme,
    #[serde(default)]
    pub light: Theme,
    #[serde(default)]
    pub mono: Theme,
}

impl Default for Themes {
    fn default() -> Self {
        let parse_theme = |toml| toml::from_str(toml).expect("the default themes are valid");
        Self {
            dark: parse_theme(include_str!("../../config/themes/dark.toml")),
            light: parse_theme(include_str!("../../config/themes/light.toml")),
            mono: parse_theme(include_str!("../../config/themes/mono.toml")),
        }
    }
}

impl Themes {
    pub fn with_overrides(mut self, toml: &str) -> Result<Self> {
        let overrides: Self = toml::from_str(toml)?;
        self.dark.0.extend(overrides.dark.0);
        self.light.0.extend(overrides.light.0);
        self.mono.0.extend(overrides.mono.0);
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_theme_has_every_role_and_mono_has_no_colour() {
        let Themes { dark, light, mono } = Themes::default();
        for theme in [&dark, &light, &mono] {
            assert_eq!(theme.0.len(), StyleRole::DelFocus as usize + 1);
        }
        assert!(
            mono.0
                .values()
                .all(|ParsedStyle(style)| style.fg.or(style.bg).is_none())
        );
    }

    #[test]
    fn user_styles_override_only_the_named_roles() {
        let themes = Themes::default()
            .with_overrides("[light]\nrep = \"bold red on #ffeecc\"")
            .unwrap();
        let expected = Style::new().bold().red().bg(Color::Rgb(255, 238, 204));
        assert_eq!(themes.light[StyleRole::Rep], expected);
        assert_eq!(
            themes.light[StyleRole::Ins],
            Themes::default().light[StyleRole::Ins]
        );
    }

    #[test]
    fn parse_error_reports_line_number() {
        for toml in [
            "[dark]\nrep = \"blod\"",
            "[dark]\nrepp = \"red\"",
            "\n[drak]",
        ] {
            let error = Themes::default()
                .with_overrides(toml)
                .unwrap_err()
                .to_string();
            assert!(error.contains("line 2"), "{error}");
        }
    }
}
