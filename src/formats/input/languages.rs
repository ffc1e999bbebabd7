//! Checks `--pair` against the languages that a file declares.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use postedit_text::{Language, LanguagePair};

use crate::file_format::ParsedDocument;

/// A file is readable but has no text in a requested language.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct MissingLanguage(pub String);

/// The languages of a document that was opened with `requested`: of the requested and the declared
/// tags, the more specific. Refines each segment's languages likewise. A contradiction is an error.
pub(crate) fn resolve_languages(
    contents: &mut ParsedDocument,
    requested: Option<&LanguagePair>,
) -> Result<Option<LanguagePair>> {
    let Some(requested) = requested else {
        return Ok(contents.languages.clone());
    };
    let declared = contents
        .segments
        .iter_mut()
        .map(|segment| &mut segment.languages);
    let declared: Vec<_> = declared.filter(|pair| pair.is_some()).collect();
    if !declared.is_empty() {
        return reconcile_pair(requested, declared).map(Some);
    }
    let [source, target] = contents.declared_languages();
    if let (Some(source), Some(target)) = (source.cloned(), target.cloned()) {
        return reconcile_pair(requested, vec![&mut Some(LanguagePair { source, target })])
            .map(Some);
    }
    let resolve_side = |name, tag: &Language, declared: Option<&Language>| {
        let declared = declared
            .filter(|language| language.is_known())
            .unwrap_or(tag);
        ensure!(
            tag.is_compatible_with(declared),
            "it declares the {name} language {declared}, but --pair is {requested}; correct --pair \
             or the file"
        );
        Ok(tag.refine_with(declared))
    };
    Ok(Some(LanguagePair {
        source: resolve_side("source", &requested.source, source)?,
        target: resolve_side("target", &requested.target, target)?,
    }))
}

/// Finds the one pair among `declared` that `requested` denotes, and replaces each of its
/// occurrences with the more specific tags, which it returns. Other pairs are left as they are.
pub fn reconcile_pair(
    requested: &LanguagePair,
    declared: Vec<&mut Option<LanguagePair>>,
) -> Result<LanguagePair> {
    let distinct: BTreeSet<LanguagePair> = declared
        .iter()
        .filter_map(|pair| (**pair).clone())
        .collect();
    // A placeholder such as `und` or `xx` declares nothing.
    let fill_unknown = |pair: &LanguagePair| {
        let select = |tag: &Language, fallback: &Language| {
            if tag.is_known() { tag } else { fallback }.clone()
        };
        LanguagePair {
            source: select(&pair.source, &requested.source),
            target: select(&pair.target, &requested.target),
        }
    };
    let is_match = |pair: &&LanguagePair| {
        *pair == requested
            || (!distinct.contains(requested) && fill_unknown(pair).is_compatible_with(requested))
    };
    let matches: Vec<&LanguagePair> = distinct.iter().filter(is_match).collect();
    let selected = match matches[..] {
        [] if distinct.is_empty() => return Ok(requested.clone()),
        [] => bail!(
            "it declares {}, but --pair is {requested}; omit --pair, or correct it or the file",
            join_pairs(&distinct)
        ),
        [selected] => selected,
        _ => bail!(
            "{requested} matches several of its language pairs ({}); select one with --pair",
            join_pairs(matches)
        ),
    };
    let resolved = requested.refine_with(&fill_unknown(selected));
    for pair in declared
        .into_iter()
        .flatten()
        .filter(|pair| *pair == selected)
    {
        pair.clone_from(&resolved);
    }
    Ok(resolved)
}

pub fn join_pairs<'a>(pairs: impl IntoIterator<Item = &'a LanguagePair>) -> String {
    let names: Vec<String> = pairs.into_iter().map(LanguagePair::to_string).collect();
    names.join(", ")
}

impl ParsedDocument {
    /// The source and target languages that the file states, without any that its reader assumed.
    pub(crate) fn declared_languages(&self) -> [Option<&Language>; 2] {
        match (
            &self.declared_source,
            &self.declared_target,
            &self.languages,
        ) {
            (None, None, Some(pair)) => [Some(&pair.source), Some(&pair.target)],
            (source, target, _) => [source.as_ref(), target.as_ref()],
        }
    }
}
