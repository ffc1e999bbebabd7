//! Selects a source and a target among the language tags of a TMX file.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use postedit_text::{AmbiguousLanguage, Language, LanguagePair};
use roxmltree::Node;

use super::list_units;
use crate::xml::{self, attribute};

/// One language of the file.
#[derive(Clone)]
pub struct FileLanguage {
    /// As the file first spells it.
    pub spelling: String,
    /// Every spelling in the file, such as `EN-US` and `en_US`.
    spellings: HashSet<String>,
    /// `None` if the tag is not valid BCP 47.
    language: Option<Language>,
    variant_count: usize,
}

impl FileLanguage {
    fn new(spelling: &str) -> Self {
        Self {
            spelling: spelling.to_owned(),
            spellings: HashSet::new(),
            language: Language::from_tag(spelling),
            variant_count: 0,
        }
    }

    /// The `tuv` of `unit` in exactly this language.
    pub fn find_variant<'a>(&self, unit: Node<'a, 'a>) -> Option<Node<'a, 'a>> {
        xml::children(unit, "tuv").find(|&node| {
            xml::get_language_tag(node).is_some_and(|tag| self.spellings.contains(tag))
        })
    }

    fn has_primary_subtag_of(&self, other: &Self) -> bool {
        let languages = self.language.as_ref().zip(other.language.as_ref());
        languages.is_some_and(|(own, other)| own.code() == other.code())
    }
}

pub struct LanguageSelection {
    pub source: FileLanguage,
    pub target: Option<FileLanguage>,
    /// The most frequent first.
    all: Vec<FileLanguage>,
    /// False if neither the user nor the file names the source language.
    is_source_declared: bool,
}

impl LanguageSelection {
    /// `None` for a file with no language tags.
    pub fn new(root: Node, pair: Option<&LanguagePair>) -> Result<Option<Self>> {
        let all = count_languages(list_units(root).flat_map(list_tags));
        let Some(most_frequent) = all.first() else {
            return Ok(None);
        };
        let (source, is_source_declared) = if let Some(pair) = pair {
            let is_candidate = |entry: &&FileLanguage| {
                pair.source == pair.target || entry.language.as_ref() != Some(&pair.target)
            };
            let source = select_language(&pair.source, all.iter().filter(is_candidate))?;
            let source = source.with_context(|| {
                let (requested, available) = (&pair.source, join_spellings(&all));
                format!("it lacks the source language {requested}; it has {available}")
            })?;
            (source, true)
        } else {
            let source = find_declared_source(root, &all)?;
            (source.unwrap_or(most_frequent), source.is_some())
        };
        let others: Vec<_> = all
            .iter()
            .filter(|entry| entry.spelling != source.spelling)
            .collect();
        let target = match pair {
            Some(pair) => {
                let is_new = Some(&pair.target) != source.language.as_ref();
                let existing = select_language(&pair.target, others)?.cloned();
                existing.or_else(|| is_new.then(|| FileLanguage::new(pair.target.tag())))
            }
            None => select_default_target(source, &others)?.cloned(),
        };
        Ok(Some(Self {
            source: source.clone(),
            target,
            all,
            is_source_declared,
        }))
    }

    pub fn to_pair(&self) -> Option<LanguagePair> {
        Some(LanguagePair {
            source: self.source.language.clone()?,
            target: self.target.as_ref()?.language.clone()?,
        })
    }

    /// Whether `unit` has the source's language in a variant that is neither source nor target.
    pub fn has_other_source_variant(&self, unit: Node) -> bool {
        let target_spelling = self.target.as_ref().map(|target| &target.spelling);
        self.all.iter().any(|entry| {
            entry.has_primary_subtag_of(&self.source)
                && Some(&entry.spelling) != target_spelling
                && entry.find_variant(unit).is_some()
        })
    }

    /// A warning about the selection, unless it was the only possible one or the requested one.
    pub fn describe_selection(&self, pair: Option<&LanguagePair>) -> Option<String> {
        let (all, source) = (join_spellings(&self.all), &self.source.spelling);
        let Some(target) = &self.target else {
            return Some(format!(
                "it has only {all}; name a target language with --pair"
            ));
        };
        let spelling = &target.spelling;
        if target.variant_count == 0 {
            return Some(format!("it has no {spelling}, only {all}"));
        }
        // `de` beside `de-DE` may or may not be one variant, so the other one is not read.
        let has_similar_target = self.all.iter().any(|entry| {
            let languages = entry.language.as_ref().zip(target.language.as_ref());
            ![source, spelling].contains(&&entry.spelling)
                && languages.is_some_and(|(other, own)| other.is_compatible_with(own))
        });
        let is_inferred = pair.is_none() && (self.all.len() > 2 || !self.is_source_declared);
        (is_inferred || has_similar_target).then(|| {
            format!("it has {all}; reading {source} to {spelling} (--pair chooses others)")
        })
    }
}

fn select_language<'l>(
    requested: &Language,
    available: impl IntoIterator<Item = &'l FileLanguage>,
) -> Result<Option<&'l FileLanguage>, AmbiguousLanguage> {
    let entries = available.into_iter();
    let by_language: HashMap<_, _> = entries
        .filter_map(|entry| Some((entry.language.as_ref()?, entry)))
        .collect();
    let selected = requested.select_variant(by_language.keys().copied())?;
    Ok(selected.map(|language| by_language[language]))
}

/// The most frequent other language, provided that the file has only one variant of it.
fn select_default_target<'l>(
    source: &FileLanguage,
    others: &[&'l FileLanguage],
) -> Result<Option<&'l FileLanguage>, AmbiguousLanguage> {
    let foreign = others
        .iter()
        .find(|entry| !entry.has_primary_subtag_of(source));
    let Some(&target) = foreign.or(others.first()) else {
        return Ok(None);
    };
    let mut variants: Vec<_> = others
        .iter()
        .filter(|entry| entry.has_primary_subtag_of(target))
        .filter_map(|entry| entry.language.clone())
        .collect();
    variants.sort();
    if variants.len() > 1 {
        let requested = variants[0].to_primary();
        return Err(AmbiguousLanguage {
            requested,
            variants,
        });
    }
    Ok(Some(target))
}

/// The language that the header's `srclang` names, or its only variant in the file. Where there is
/// none, as under `*all*`, the one that most units declare.
fn find_declared_source<'l>(
    root: Node,
    all: &'l [FileLanguage],
) -> Result<Option<&'l FileLanguage>, AmbiguousLanguage> {
    let header = xml::child(root, "header").and_then(|header| attribute(header, "srclang"));
    let in_header = header.and_then(Language::from_tag);
    let primary = in_header.as_ref().map(Language::to_primary);
    let unit_tags = list_units(root).filter_map(|unit| attribute(unit, "srclang"));
    let in_units = count_languages(unit_tags).into_iter();
    let in_units = in_units.filter_map(|entry| entry.language);
    in_header
        .into_iter()
        .chain(primary)
        .chain(in_units)
        .find_map(|language| select_language(&language, all).transpose())
        .transpose()
}

fn list_tags<'a>(unit: Node<'a, 'a>) -> impl Iterator<Item = &'a str> {
    xml::children(unit, "tuv").filter_map(xml::get_language_tag)
}

/// Groups `tags` by language, the most frequent first.
fn count_languages<'a>(tags: impl Iterator<Item = &'a str>) -> Vec<FileLanguage> {
    let mut entries: Vec<FileLanguage> = Vec::new();
    let (mut by_spelling, mut by_canonical_tag) = (HashMap::new(), HashMap::new());
    for tag in tags {
        let index = *by_spelling.entry(tag).or_insert_with(|| {
            let entry = FileLanguage::new(tag);
            let canonical_tag = entry.language.as_ref().map_or(tag, Language::tag);
            let index = *by_canonical_tag
                .entry(canonical_tag.to_lowercase())
                .or_insert(entries.len());
            if index == entries.len() {
                entries.push(entry);
            }
            entries[index].spellings.insert(tag.to_owned());
            index
        });
        entries[index].variant_count += 1;
    }
    entries.sort_by_key(|entry| Reverse(entry.variant_count));
    entries
}

fn join_spellings(languages: &[FileLanguage]) -> String {
    let spellings: Vec<_> = languages.iter().map(|entry| &*entry.spelling).collect();
    spellings.join(", ")
}
