//! Reads TBX: the 2008 `martif` kind, TBX 3 in both of its styles, and TBX-Min.

use anyhow::{Result, bail, ensure};
use postedit_formats::input::MissingLanguage;
use postedit_formats::table::parse_boolean;
use postedit_formats::xml;
use postedit_text::{Language, LanguagePair, join_tags};
use roxmltree::Node;

use super::Term;
use super::status::{ApprovalStatus, is_prohibition_note, normalize_name};
use crate::bilingual;

/// The terms in `text` for each of `pairs`, with the index of that pair.
pub(super) fn read_tbx(text: &str, pairs: &[LanguagePair]) -> Result<Vec<(usize, Vec<Term>)>> {
    let tree = xml::parse(text)?;
    bilingual::read_for_pairs(pairs, |pair| collect_terms(tree.root_element(), pair))
}

fn collect_terms(root: Node, pair: Option<&LanguagePair>) -> Result<Vec<Term>> {
    let sections: Vec<Node> = root
        .descendants()
        .filter(|node| is_section(*node))
        .collect();
    let mut languages: Vec<Language> = Vec::new();
    for language in sections
        .iter()
        .filter_map(|section| read_language(*section))
    {
        if !languages.contains(&language) {
            languages.push(language);
        }
    }
    ensure!(
        !languages.is_empty(),
        "it is not TBX: there is no langSet or langSec with a language"
    );
    let tags = join_tags(&languages);
    let root_language = read_language(root)
        .and_then(|root_language| root_language.select_variant(&languages).ok().flatten());
    let pair = match (pair, &languages[..], root_language) {
        (Some(pair), ..) => pair.clone(),
        (None, [a, b], Some(root_language)) => LanguagePair {
            source: root_language.clone(),
            target: if root_language == a { b } else { a }.clone(),
        },
        _ => bail!("it has terms in {tags}: choose two with --pair"),
    };
    let targets = select_variants(&pair.target, &languages)?;
    let mut sources = select_variants(&pair.source, &languages)?;
    if sources.is_empty() {
        // Fall back to a source language that differs only in region, if it is unique.
        let is_usable = |language: &&Language| {
            language.has_language_and_script_of(&pair.source) && !targets.contains(language)
        };
        let usable = languages.iter().filter(is_usable);
        sources.extend(pair.source.to_primary().select_variant(usable)?.cloned());
    }

    let entries = sections.chunk_by(|a, b| a.parent() == b.parent());
    let terms: Vec<Term> = entries
        .flat_map(|entry| {
            collect_entry_terms(
                &find_sections(entry, &sources),
                &find_sections(entry, &targets),
            )
        })
        .collect();
    ensure!(
        !terms.is_empty(),
        MissingLanguage(format!(
            "it has no terms for {pair}; its languages are {tags}"
        ))
    );
    Ok(terms)
}

/// The variant of `available` that `requested` selects, then the tag without a region, which serves
/// the entries that lack that variant.
fn select_variants(requested: &Language, available: &[Language]) -> Result<Vec<Language>> {
    let usable = available
        .iter()
        .filter(|language| language.is_same_variant_as(requested));
    let selected = requested.select_variant(usable.clone())?;
    let general = usable.filter(|language| **language == requested.to_primary());
    Ok(selected.into_iter().chain(general).cloned().collect())
}

/// The sections of `entry` in the first of `variants` that it has.
fn find_sections<'a, 'input>(
    entry: &[Node<'a, 'input>],
    variants: &[Language],
) -> Vec<Node<'a, 'input>> {
    let in_variant = |variant: &Language| -> Vec<Node> {
        let is_match = |section: &Node| read_language(*section).as_ref() == Some(variant);
        entry.iter().copied().filter(is_match).collect()
    };
    let mut groups = variants.iter().map(in_variant);
    groups
        .find(|sections| !sections.is_empty())
        .unwrap_or_default()
}

/// One term for each synonym in the source language.
fn collect_entry_terms(sources: &[Node], targets: &[Node]) -> Vec<Term> {
    let Some(entry) = targets.first().and_then(Node::parent) else {
        return Vec::new();
    };
    let entry_fields = || entry.children().filter(|part| !is_section(*part));
    let entry_status = find_status(entry_fields());
    let mut translations = Vec::new();
    let mut shared_parts: Vec<Node> = entry_fields().chain(sources.iter().copied()).collect();
    for section in targets {
        let (groups, fields): (Vec<Node>, Vec<Node>) = section
            .children()
            .partition(|part| find_term_elements(*part).next().is_some());
        shared_parts.extend(&fields);
        let inherited = find_status(fields.into_iter())
            .into_iter()
            .chain(entry_status);
        let inherited = ApprovalStatus::combine(inherited.collect());
        for group in groups {
            let statuses = find_status([group].into_iter())
                .into_iter()
                .chain(inherited);
            let status =
                ApprovalStatus::combine(statuses.collect()).unwrap_or(ApprovalStatus::Approved);
            translations.extend(
                find_term_elements(group).map(|term| (status, read_normalized_text(term), group)),
            );
        }
    }
    translations.sort_by_key(|(status, ..)| *status);
    let mut template = Term {
        notes: collect_notes(&shared_parts),
        ..Term::default()
    };
    for (status, translation, group) in translations {
        template.add_translation(&translation, status, collect_notes(&[group]));
    }
    if template.targets.is_empty() && template.forbidden.is_empty() {
        return Vec::new();
    }
    let synonyms = sources.iter().copied().flat_map(find_term_elements);
    let to_term = |source: Node| Term {
        source: read_normalized_text(source),
        ..template.clone()
    };
    synonyms.map(to_term).collect()
}

fn find_term_elements<'a, 'input>(
    parent: Node<'a, 'input>,
) -> impl Iterator<Item = Node<'a, 'input>> {
    let nodes = parent.descendants();
    nodes.filter(|node| node.tag_name().name() == "term" && !read_normalized_text(*node).is_empty())
}

/// The combined status of all fields within `parts`.
fn find_status<'a, 'input: 'a>(
    parts: impl Iterator<Item = Node<'a, 'input>>,
) -> Option<ApprovalStatus> {
    let fields = parts.flat_map(|part| part.descendants());
    ApprovalStatus::combine(fields.filter_map(read_status).collect())
}

fn read_status(field: Node) -> Option<ApprovalStatus> {
    let category = read_category(field)?;
    if ApprovalStatus::parse(&category) == Some(ApprovalStatus::Forbidden) {
        // A flag, such as `<termNote type="forbidden">true</termNote>`.
        return parse_boolean(&read_normalized_text(field))?.then_some(ApprovalStatus::Forbidden);
    }
    if category == "usagenote" {
        return is_prohibition_note(&read_normalized_text(field))
            .then_some(ApprovalStatus::Forbidden);
    }
    let can_be_status = is_status_category(&category) || category == "usage";
    can_be_status.then(|| ApprovalStatus::parse(&read_normalized_text(field)))?
}

fn collect_notes(parts: &[Node]) -> Vec<String> {
    let fields = parts.iter().flat_map(Node::descendants);
    fields.filter_map(read_note).collect()
}

/// A definition, a note, or a status that is not known and therefore left to the user.
fn read_note(field: Node) -> Option<String> {
    const NOTE_SUFFIXES: [&str; 7] = [
        "definition",
        "note",
        "notes",
        "comment",
        "comments",
        "remark",
        "usage",
    ];
    let category = read_category(field)?;
    let is_status = is_status_category(&category);
    let is_note = field.tag_name().name() == "note"
        || NOTE_SUFFIXES
            .iter()
            .any(|suffix| category.ends_with(suffix));
    if !(is_status || is_note) || read_status(field).is_some() {
        return None;
    }
    let value = Some(read_normalized_text(field)).filter(|value| !value.is_empty())?;
    Some(if is_status {
        format!("status: {value}")
    } else {
        value
    })
}

fn is_status_category(category: &str) -> bool {
    category.contains("status")
        || matches!(category, "normativeauthorization" | "statut" | "estado")
}

/// A data category is the element's `type` in one style, and its name in the other.
fn read_category(field: Node) -> Option<String> {
    let name = field.attribute("type").unwrap_or(field.tag_name().name());
    field.is_element().then(|| normalize_name(name))
}

fn is_section(node: Node) -> bool {
    matches!(
        node.tag_name().name(),
        "langSet" | "LangSet" | "langSec" | "langGroup"
    )
}

fn read_language(node: Node) -> Option<Language> {
    Language::from_tag(xml::get_language_tag(node)?)
}

fn read_normalized_text(node: Node) -> String {
    xml::get_text_content(node)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}
