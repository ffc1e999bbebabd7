//! The translation candidates in a unit: XLIFF 1's `alt-trans` and XLIFF 2's `mtc:match`.

use postedit_text::Language;
use postedit_text::code::to_plain_text;
use roxmltree::Node;

use crate::Segment;
use crate::segment::FuzzyMatch;
use crate::xml::{self, InlineTags, attribute};

/// Adds each usable candidate to `segment`, as an alternative or as a fuzzy match.
pub fn add_candidates<'a>(
    segment: &mut Segment,
    candidates: impl Iterator<Item = Node<'a, 'a>>,
    tags: &mut InlineTags<'_, 'a>,
    target_language: Option<&Language>,
) {
    let is_in_language = |target: &Node| {
        let language = xml::get_language_tag(*target).and_then(Language::from_tag);
        let languages = language.as_ref().zip(target_language);
        languages.is_none_or(|(found, expected)| found.is_compatible_with(expected))
    };
    for candidate in candidates.filter(|&candidate| is_usable_candidate(candidate)) {
        let find_children = |name| {
            let children = candidate.children();
            children.filter(move |node| node.tag_name().name() == name)
        };
        let source = find_children("source").find_map(|node| tags.read_alternative(node));
        let percent = parse_percent(candidate);
        let is_exact = match &source {
            Some(source) => to_plain_text(source) == to_plain_text(&segment.source),
            None => is_machine_translation(candidate) || percent.is_none_or(|value| value >= 100),
        };
        let targets = find_children("target").filter(is_in_language);
        for target in targets.filter_map(|node| tags.read_alternative(node)) {
            if is_exact {
                segment.alternatives.push(target);
            } else {
                segment.fuzzy_matches.push(FuzzyMatch {
                    source: source.clone().unwrap_or_default(),
                    target,
                    percent,
                });
            }
        }
    }
}

/// False for a rejected or superseded translation, and for one given only for reference.
fn is_usable_candidate(candidate: Node) -> bool {
    let kind = attribute(candidate, "alttranstype");
    !matches!(kind, Some("rejected" | "reference" | "previous-version"))
        && attribute(candidate, "reference") != Some("yes")
}

/// The score of an MT candidate is a confidence, and says nothing about its source.
fn is_machine_translation(candidate: Node) -> bool {
    let origin = attribute(candidate, "origin").unwrap_or_default();
    let origin = origin.to_ascii_lowercase();
    let mut words = origin.split(|c: char| !c.is_alphanumeric());
    words.any(|word| matches!(word, "mt" | "machine"))
}

/// Parses `62`, `62%` or Phrase's `0.62`. Tools write zero for "no score".
fn parse_percent(candidate: Node) -> Option<u8> {
    let names = ["match-quality", "similarity"];
    let score = names.iter().find_map(|name| attribute(candidate, name))?;
    let value: f32 = score.trim().trim_end_matches('%').parse().ok()?;
    let is_fraction = value < 2.0 && score.contains('.') && !score.contains('%');
    let percent = if is_fraction { value * 100.0 } else { value };
    Some(percent.round() as u8).filter(|&percent| percent > 0)
}
