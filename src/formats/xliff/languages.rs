//! The languages of XLIFF 1, which each `file` element declares for itself.

use std::collections::BTreeSet;
use std::ops::Range;

use postedit_text::LanguagePair;
use roxmltree::Node;

use super::{NamedUnit, parse_language_pair};
use crate::file_format::ParsedDocument;
use crate::xml::{self, attribute};

/// A `file` element's source and target language, or else those that its units give.
pub(super) fn find_language_tags<'a>(
    file: Node<'a, 'a>,
    units: &[NamedUnit<'a>],
) -> [Option<&'a str>; 2] {
    [("source-language", "source"), ("target-language", "target")].map(|(name, side)| {
        let mut sides = units.iter().filter_map(|unit| xml::child(unit.node, side));
        let declared = attribute(file, name).filter(|tag| !tag.is_empty());
        declared.or_else(|| sides.find_map(xml::get_language_tag))
    })
}

/// The pair of each `file` element. A side that one omits comes from the first that declares both.
pub(super) fn complete_pairs(
    file_tags: &[([Option<&str>; 2], Range<usize>)],
) -> Vec<(LanguagePair, Range<usize>)> {
    let mut tags = file_tags.iter().map(|(tags, _)| *tags);
    let [default_source, default_target] = tags
        .find(|[source, target]| parse_language_pair(*source, *target).is_some())
        .unwrap_or_default();
    let complete = |([source, target], indices): &([Option<&str>; 2], Range<usize>)| {
        let pair = parse_language_pair(source.or(default_source), target.or(default_target))?;
        Some((pair, indices.clone()))
    };
    file_tags.iter().filter_map(complete).collect()
}

/// `file_pairs` has the languages of each `file` element, and the indices of its segments.
pub(super) fn assign_languages(
    contents: &mut ParsedDocument,
    file_pairs: &[(LanguagePair, Range<usize>)],
    requested: Option<&LanguagePair>,
) {
    let pairs: BTreeSet<_> = file_pairs.iter().map(|(pair, _)| pair).collect();
    let mut candidates = file_pairs.iter().map(|(pair, _)| pair);
    let first = candidates.clone().next();
    let equal = requested.filter(|pair| pairs.contains(pair));
    let compatible =
        requested.and_then(|requested| candidates.find(|pair| pair.is_compatible_with(requested)));
    contents.languages = equal.or(compatible).or(first).cloned();
    contents.declared_source.take_if(|_| first.is_some());
    if pairs.len() > 1 {
        for (pair, indices) in file_pairs {
            for segment in &mut contents.segments[indices.clone()] {
                segment.languages = Some(pair.clone());
            }
        }
        let names: Vec<_> = pairs.iter().map(ToString::to_string).collect();
        let names = names.join(", ");
        contents.warning = Some(format!("its <file> elements differ in languages: {names}"));
    }
}
