//! Injects synthetic errors into correct translations. The result stays fluent, so that detecting
//! the error requires the source.

mod contrast;
mod draft;
mod negation;
mod phrases;
mod statistics;
mod word_dropout;
mod words;

use std::collections::HashSet;
use std::fmt;

use postedit_qe::{BinaryTags, Link, Operation};
use postedit_text::{LanguagePair, SentencePair};
use rand::Rng;
use serde::{Deserialize, Serialize};

use self::draft::ExampleDraft;
use self::statistics::CorpusStatistics;
use super::{Alignment, Example, ExampleSource};

/// A source, its correct translation, and their word alignment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlignedReference {
    pub pair: SentencePair,
    pub links: Vec<Link>,
}

impl AlignedReference {
    pub fn to_clean_example(&self) -> Example {
        Example {
            pair: self.pair.clone(),
            origin: ExampleSource::Clean,
            tags: BinaryTags::filled(false, self.pair.source.len(), self.pair.target.len()),
            hter: Some(0.0),
            alignment: Some(Alignment::from_indices(self.link_indices(), [])),
            major: None,
            deletable: Some(vec![false; self.pair.target.len()]),
        }
    }

    /// The links as `(source, target)` word indices.
    fn link_indices(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        self.links.iter().map(|link| (link.source.0, link.target.0))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InjectedErrorKind {
    Omission,
    Addition,
    WrongWord,
    Contrast,
    Number,
    Name,
    Negation,
    Untranslated,
}

impl InjectedErrorKind {
    pub const ALL: [Self; 8] = [
        Self::Omission,
        Self::Addition,
        Self::WrongWord,
        Self::Contrast,
        Self::Number,
        Self::Name,
        Self::Negation,
        Self::Untranslated,
    ];
}

impl fmt::Display for InjectedErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One injected error, located by the BAD tags of `example`.
#[derive(Clone, Debug, PartialEq)]
pub struct InjectedError {
    pub example: Example,
    pub kind: InjectedErrorKind,
    /// The operation that corrects the error.
    pub op: Operation,
}

/// Attempts per error. One fails if the mutated text is tokenized into unintended words.
const MAX_ATTEMPTS: usize = 3;

pub struct ErrorInjector {
    languages: LanguagePair,
    source_statistics: CorpusStatistics,
    target_statistics: CorpusStatistics,
    /// Lowercase `(source, target)` word pairs that are aligned anywhere in the corpus.
    translations: HashSet<(String, String)>,
    names: Vec<String>,
}

impl ErrorInjector {
    /// Injected words are sampled from `references`.
    pub fn new(references: &[AlignedReference], languages: &LanguagePair) -> Self {
        let mut injector = Self {
            languages: languages.clone(),
            source_statistics: CorpusStatistics::new(
                references.iter().map(|reference| &reference.pair.source),
            ),
            target_statistics: CorpusStatistics::new(
                references.iter().map(|reference| &reference.pair.target),
            ),
            translations: HashSet::new(),
            names: Vec::new(),
        };
        for reference in references {
            for (source, target) in reference.link_indices() {
                let source = reference.pair.source.word(source);
                let target = reference.pair.target.word(target);
                injector
                    .translations
                    .insert((source.to_lowercase(), target.to_lowercase()));
                if injector.is_name(source, target) {
                    injector.names.push(target.to_owned());
                }
            }
        }
        injector.names.sort();
        injector.names.dedup();
        injector
    }

    /// Returns `None` if `reference` has no position for an error of this `kind`, e.g. no number.
    pub fn inject_error(
        &self,
        reference: &AlignedReference,
        kind: InjectedErrorKind,
        rng: &mut impl Rng,
    ) -> Option<InjectedError> {
        (0..MAX_ATTEMPTS).find_map(|_| {
            let (draft, op) = self.create_draft(reference, kind, rng)?;
            Some(InjectedError {
                example: draft.build_example()?,
                kind,
                op,
            })
        })
    }

    /// Injects `first`, and each of `others` that can be positioned far enough from the earlier
    /// errors.
    pub fn inject_errors(
        &self,
        reference: &AlignedReference,
        first: InjectedErrorKind,
        others: &[InjectedErrorKind],
        rng: &mut impl Rng,
    ) -> Option<Example> {
        let mut combined =
            (0..MAX_ATTEMPTS).find_map(|_| Some(self.create_draft(reference, first, rng)?.0))?;
        for &kind in others {
            let try_merge = |_| {
                combined
                    .clone()
                    .merge(&self.create_draft(reference, kind, rng)?.0)
            };
            if let Some(merged) = (0..MAX_ATTEMPTS).find_map(try_merge) {
                combined = merged;
            }
        }
        combined.build_example()
    }

    fn create_draft<'a>(
        &self,
        reference: &'a AlignedReference,
        kind: InjectedErrorKind,
        rng: &mut impl Rng,
    ) -> Option<(ExampleDraft<'a>, Operation)> {
        let mut draft = ExampleDraft::new(reference);
        let op = match kind {
            InjectedErrorKind::Omission => self.inject_omission(&mut draft, rng),
            InjectedErrorKind::Addition => self.inject_addition(&mut draft, rng),
            InjectedErrorKind::WrongWord => self.inject_wrong_word(&mut draft, rng),
            InjectedErrorKind::Contrast => self.inject_contrast(&mut draft, rng),
            InjectedErrorKind::Number => words::inject_wrong_number(&mut draft, rng),
            InjectedErrorKind::Name => self.inject_wrong_name(&mut draft, rng),
            InjectedErrorKind::Negation => self.inject_negation(&mut draft, rng),
            InjectedErrorKind::Untranslated => self.inject_untranslated(&mut draft, rng),
        }?;
        Some((draft, op))
    }
}

#[cfg(test)]
mod tests;
