//! BCP 47 language tags, language pairs, and selection among the variants that a file holds.

use std::fmt;
use std::str::FromStr;

use icu_locale::subtags::{Region, Script, language};
use icu_locale::{Locale, LocaleCanonicalizer, LocaleExpander};
use serde::{Deserialize, Serialize};

/// A whole BCP 47 tag in canonical case. `zh-TW`, `zh-CN` and `zh` are three different values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Language(String);

/// Several variants in a file match the requested language.
#[derive(Debug, thiserror::Error)]
#[error("{requested} matches several language variants ({}): select one with --pair, as in en-pt_BR", join_tags(.variants))]
pub struct AmbiguousLanguage {
    pub requested: Language,
    pub variants: Vec<Language>,
}

impl Language {
    /// Parses a BCP 47 tag or a POSIX locale name such as `sr_RS.UTF-8@latin`, in any letter case.
    pub fn from_tag(tag: &str) -> Option<Self> {
        let (name, modifier) = tag.trim().split_once('@').unwrap_or((tag.trim(), ""));
        let mut locale: Locale = name.split('.').next()?.replace('_', "-").parse().ok()?;
        let script = match modifier.to_ascii_lowercase().as_str() {
            "latin" => "Latn",
            "cyrillic" => "Cyrl",
            "devanagari" => "Deva",
            _ => modifier,
        };
        if let Ok(script) = script.parse()
            && !modifier.eq_ignore_ascii_case("euro")
        {
            locale.id.script = Some(script);
        } else if let Ok(variant) = modifier.parse() {
            locale.id.variants = icu_locale::subtags::Variants::from_variant(variant);
        }
        Some(Self(locale.to_string()))
    }

    /// The whole tag, such as `zh-Hant-TW`.
    pub fn tag(&self) -> &str {
        &self.0
    }

    /// The primary subtag, such as `zh`. Thresholds and per-language word lists are keyed by it.
    pub fn code(&self) -> &str {
        self.0.split('-').next().unwrap_or_default()
    }

    /// This language without its script, region and variant subtags.
    pub fn to_primary(&self) -> Self {
        Self(self.code().to_owned())
    }

    /// Whether CLDR knows the primary subtag, or ISO 639 reserves it for private use.
    pub fn is_known(&self) -> bool {
        let is_private_use = self.code().len() == 3 && ("qaa"..="qtz").contains(&self.code());
        is_private_use || self.to_primary().likely_script().is_some()
    }

    /// Whether the two tags can denote the same variant: neither has a subtag that contradicts
    /// the other. `zh-TW` is compatible with `zh` and `zh-Hant`, but not with `zh-Hans` or `zh-HK`.
    pub fn is_compatible_with(&self, other: &Self) -> bool {
        if self == other {
            return true;
        }
        let (left, right) = (self.to_locale(), other.to_locale());
        if left.id.language != right.id.language {
            return false;
        }
        let regions = left.id.region.zip(right.id.region);
        self.is_primary()
            || other.is_primary()
            || (self.has_script_of(other)
                && regions.is_none_or(|(left, right)| {
                    contains_region(left, right) || contains_region(right, left)
                })
                && left.id.variants == right.id.variants
                && left.extensions == right.extensions)
    }

    /// Whether both are written in the same script, stated or implied: `zh-TW` implies `Hant`.
    pub fn has_script_of(&self, other: &Self) -> bool {
        self.likely_script() == other.likely_script()
    }

    /// Selects the variant in `available` that this tag denotes: the equal tag, or else the only
    /// compatible one. A bare `zh` in `available` is Simplified, so `zh-TW` does not select it.
    pub fn select_variant<'a>(
        &self,
        available: impl IntoIterator<Item = &'a Self>,
    ) -> Result<Option<&'a Self>, AmbiguousLanguage> {
        let mut variants: Vec<&Self> = available.into_iter().collect();
        variants.sort();
        variants.dedup();
        if let Some(equal) = variants.iter().find(|variant| **variant == self) {
            return Ok(Some(equal));
        }
        variants.retain(|variant| {
            self.is_compatible_with(variant) && (self.is_primary() || self.has_script_of(variant))
        });
        if !self.is_primary() && variants.iter().any(|variant| !variant.is_primary()) {
            variants.retain(|variant| !variant.is_primary());
        }
        if variants.len() > 1 {
            return Err(AmbiguousLanguage {
                requested: self.clone(),
                variants: variants.into_iter().cloned().collect(),
            });
        }
        Ok(variants.pop())
    }

    /// Whether the two differ at most in their region or variant, as `en-US` and `en-GB` do.
    pub fn has_language_and_script_of(&self, other: &Self) -> bool {
        self.to_primary().is_compatible_with(other) && self.has_script_of(other)
    }

    /// Whether text in one can stand in for the other: they are compatible and have the same script.
    /// A bare `zh` is Simplified, so it is not the same variant as `zh-TW`.
    pub fn is_same_variant_as(&self, other: &Self) -> bool {
        self.is_compatible_with(other) && self.has_script_of(other)
    }

    /// The more specific of two compatible tags, or `self` if both are as specific.
    pub fn refine_with(&self, other: &Self) -> Self {
        let specificity = |tag: &Self| (tag.to_locale().id.region.is_some(), !tag.is_primary());
        if specificity(other) > specificity(self) {
            other.clone()
        } else {
            self.clone()
        }
    }

    fn is_primary(&self) -> bool {
        !self.0.contains('-')
    }

    /// Replaces aliases, so that `iw` equals `he` and `deu` equals `de`.
    fn to_locale(&self) -> Locale {
        let mut locale: Locale = self.0.parse().expect("from_tag stores only valid tags");
        LocaleCanonicalizer::new_extended().canonicalize(&mut locale);
        // Localization tools use the macrolanguage `no` for Bokmål.
        if locale.id.language == language!("no") {
            locale.id.language = language!("nb");
        }
        locale
    }

    fn likely_script(&self) -> Option<Script> {
        let mut identifier = self.to_locale().id;
        LocaleExpander::new_extended().maximize(&mut identifier);
        identifier.script
    }
}

/// Whether `inner` is `outer`, or a country of Latin America where `outer` is its UN M.49 code.
fn contains_region(outer: Region, inner: Region) -> bool {
    const LATIN_AMERICA: &str = "AR BO BR CL CO CR CU DO EC GT HN MX NI PA PE PR PY SV UY VE";
    outer == inner
        || (outer.as_str() == "419" && LATIN_AMERICA.split(' ').any(|it| it == inner.as_str()))
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Formats `languages` as a comma-separated list for an error message.
pub fn join_tags(languages: &[Language]) -> String {
    let tags: Vec<&str> = languages.iter().map(Language::tag).collect();
    tags.join(", ")
}

/// Written `en-de` or `en_US-es_MX`. `en-US:es-MX` is parsed too.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct LanguagePair {
    pub source: Language,
    pub target: Language,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not a language pair: write two language tags, as in en-de, en-es_MX or en-US:es-MX"
)]
pub struct InvalidLanguagePair(String);

impl LanguagePair {
    /// Both languages without script, region and variant subtags.
    pub fn to_primary(&self) -> Self {
        Self {
            source: self.source.to_primary(),
            target: self.target.to_primary(),
        }
    }

    pub fn is_compatible_with(&self, other: &Self) -> bool {
        self.source.is_compatible_with(&other.source)
            && self.target.is_compatible_with(&other.target)
    }

    /// See [`Language::refine_with`].
    pub fn refine_with(&self, other: &Self) -> Self {
        Self {
            source: self.source.refine_with(&other.source),
            target: self.target.refine_with(&other.target),
        }
    }

    /// The index in `pairs` of the equal pair, or else of the first compatible one.
    pub fn find_in(&self, pairs: &[Self]) -> Option<usize> {
        let equal = pairs.iter().position(|pair| pair == self);
        equal.or_else(|| pairs.iter().position(|pair| pair.is_compatible_with(self)))
    }
}

impl FromStr for LanguagePair {
    type Err = InvalidLanguagePair;

    fn from_str(name: &str) -> Result<Self, InvalidLanguagePair> {
        let separator = if name.contains(':') { ':' } else { '-' };
        let languages: Vec<_> = name.split(separator).map(Language::from_tag).collect();
        match <[_; 2]>::try_from(languages) {
            Ok([Some(source), Some(target)]) => Ok(Self { source, target }),
            _ => Err(InvalidLanguagePair(name.to_owned())),
        }
    }
}

impl TryFrom<String> for LanguagePair {
    type Error = InvalidLanguagePair;

    fn try_from(name: String) -> Result<Self, InvalidLanguagePair> {
        name.parse()
    }
}

impl From<LanguagePair> for String {
    fn from(pair: LanguagePair) -> Self {
        pair.to_string()
    }
}

impl fmt::Display for LanguagePair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [source, target] = [&self.source, &self.target].map(|side| side.0.replace('-', "_"));
        write!(f, "{source}-{target}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_tag(tag: &str) -> Language {
        Language::from_tag(tag).unwrap()
    }

    fn select_tag(requested: &str, available: &[&str]) -> Result<Option<String>, String> {
        let available: Vec<_> = available.iter().map(|tag| parse_tag(tag)).collect();
        let selected = parse_tag(requested).select_variant(&available);
        selected
            .map(|language| language.map(Language::to_string))
            .map_err(|error| error.to_string())
    }

    #[test]
    fn tags_and_posix_locale_names_are_canonicalized() {
        for (name, expected) in [
            ("DE", "de"),
            ("zh_tw", "zh-TW"),
            ("ZH-hant-hk", "zh-Hant-HK"),
            ("es-419", "es-419"),
            ("de_DE.UTF-8@euro", "de-DE"),
            ("sr_RS@latin", "sr-Latn-RS"),
            ("ca@valencia", "ca-valencia"),
        ] {
            assert_eq!(parse_tag(name).tag(), expected);
        }
    }

    #[test]
    fn both_pair_spellings_keep_subtags_and_round_trip() {
        for name in ["EN_us-es_mx", "en-US:es-MX"] {
            let pair: LanguagePair = name.parse().unwrap();
            assert_eq!(pair.to_string(), "en_US-es_MX");
            assert_eq!(pair.to_string().parse::<LanguagePair>().unwrap(), pair);
            assert_eq!(pair.to_primary().to_string(), "en-es");
        }
    }

    #[test]
    fn a_pair_is_exactly_two_tags() {
        for name in ["en", "en-US-de", "english-german", "en-", "en:de:fr"] {
            assert!(name.parse::<LanguagePair>().is_err(), "{name}");
        }
    }

    #[test]
    fn selection_never_crosses_a_region_or_a_script() {
        for (requested, available, expected) in [
            ("zh-TW", &["zh-CN", "zh-TW"][..], Some("zh-TW")),
            ("zh-Hant", &["zh-CN", "zh-TW"], Some("zh-TW")),
            ("zh-TW", &["zh-CN", "zh", "zh-Hans"], None),
            ("pt-PT", &["pt-BR"], None),
            ("de-AT", &["de", "de-CH"], Some("de")),
            ("pt", &["pt-BR", "pt-BR", "en"], Some("pt-BR")),
            ("pt", &["pt-BR", "pt"], Some("pt")),
            ("sr-Latn", &["sr"], None),
            ("es-MX", &["es", "es-419", "es-ES"], Some("es-419")),
            ("es-MX", &["es-AR"], None),
            ("he", &["iw-IL", "en"], Some("iw-IL")),
            ("nb-NO", &["no", "nn"], Some("no")),
            ("de-DE", &["deu", "eng"], Some("deu")),
        ] {
            let expected = expected.map(str::to_owned);
            assert_eq!(select_tag(requested, available), Ok(expected));
        }
    }

    #[test]
    fn an_ambiguous_selection_lists_the_variants() {
        let error = select_tag("pt", &["pt-PT", "en", "pt-BR"]).unwrap_err();
        assert!(error.contains("(pt-BR, pt-PT)"), "{error}");
    }

    #[test]
    fn unassigned_codes_are_not_known() {
        for (tag, expected) in [("de", true), ("gsw", true), ("qab", true), ("xx", false)] {
            assert_eq!(parse_tag(tag).is_known(), expected, "{tag}");
        }
    }
}
