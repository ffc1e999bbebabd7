//! TMX: each `tu` is one segment, seen in two of its languages.

mod languages;

use anyhow::{Context, Result, bail};
use roxmltree::Node;

use self::languages::LanguageSelection;
use super::Segment;
use super::file_format::{FileText, ParsedDocument, RevisionSet, Splice};
use super::segment::hash_content_id;
use super::xml::{
    self, CodeDefinitions, ElementBuilder, InlineTags, MaskedText, TargetWriter, UnitScope,
    attribute,
};

/// The `prop` type that marks an unconfirmed unit in our own export, and its value.
pub(super) const STATE_PROPERTY: &str = "x-postedit-state";
pub(super) const DRAFT_STATE: &str = "draft";

pub(super) fn read(file: &FileText, masked: &MaskedText, root: Node) -> Result<ParsedDocument> {
    let Some(selection) = LanguageSelection::new(root, file.pair)? else {
        if let Some(unit) = list_units(root).next() {
            let line = xml::get_line_number(unit);
            bail!("line {line}: no <tu> has a <tuv> with an xml:lang attribute");
        }
        return Ok(ParsedDocument::default());
    };
    let (units, skipped) = select_units(root, &selection, masked);
    let skipped_warning = skipped.first().map(|&(node, cause)| {
        let (line, count) = (xml::get_line_number(node), skipped.len());
        let noun = if count == 1 { "unit" } else { "units" };
        format!("skipped {count} {noun}; line {line}: {cause}")
    });
    if let Some(warning) = skipped_warning.as_ref().filter(|_| units.is_empty()) {
        bail!("it has no readable unit: {warning}");
    }
    let (definitions, scope) = (CodeDefinitions::default(), UnitScope::default());
    let create_segment = |unit: TranslationUnit| {
        let (source, target, tags) = InlineTags::read(unit.source, unit.target, &definitions);
        let id =
            attribute(unit.node, "tuid").map_or_else(|| hash_content_id(&[&source]), str::to_owned);
        let variants = [Some(unit.source), unit.target].into_iter().flatten();
        let parents = [unit.node]
            .into_iter()
            .chain(variants.filter_map(|seg| seg.parent()));
        let notes = parents.flat_map(|parent| xml::children(parent, "note"));
        Segment {
            locked: selection.target.is_none(),
            notes: notes.filter_map(xml::read_note).collect(),
            codes: tags.to_codes(&scope, !target.is_empty()),
            is_explicit_draft: is_marked_as_draft(unit.node),
            ..Segment::new(id, source, target)
        }
    };
    let warnings = [selection.describe_selection(file.pair), skipped_warning];
    Ok(ParsedDocument {
        segments: units.into_iter().map(create_segment).collect(),
        languages: selection.to_pair(),
        is_multilingual: true,
        warning: warnings.into_iter().flatten().reduce(|a, b| a + "; " + &b),
        ..ParsedDocument::default()
    })
}

pub(super) fn build_splices(
    file: &FileText,
    masked: &MaskedText,
    root: Node,
    changes: &RevisionSet,
) -> Result<Vec<Splice>> {
    let selection = LanguageSelection::new(root, file.pair)?.context("it has no segments")?;
    let (mut writer, definitions) = (TargetWriter::new(file), CodeDefinitions::default());
    let build_splice = |(index, unit): (usize, TranslationUnit)| {
        let text = changes.changed_target(index)?;
        let content = writer.write_content(unit.source, unit.target, &definitions, text);
        if let Some(seg) = unit.target {
            return Some(xml::set_content(seg, &content));
        }
        let source_variant = unit.source.parent()?;
        let key = attribute(source_variant, "lang").map_or("xml:lang", |_| "lang");
        let seg = ElementBuilder::from_sibling(unit.source, "seg").build(&content);
        let tag = selection.target.as_ref().map(|target| &*target.spelling);
        let variant = ElementBuilder::from_sibling(source_variant, "tuv").with_attribute(key, tag);
        let last = xml::children(unit.node, "tuv").last()?;
        Some(xml::insert_after(last, &variant.build(&seg)))
    };
    let (units, _) = select_units(root, &selection, masked);
    Ok(units
        .into_iter()
        .enumerate()
        .filter_map(build_splice)
        .collect())
}

/// A `tu`, and the `seg` of each selected language.
struct TranslationUnit<'a> {
    node: Node<'a, 'a>,
    source: Node<'a, 'a>,
    target: Option<Node<'a, 'a>>,
}

/// The units that have the source language, and those that are skipped, each with the cause.
fn select_units<'a>(
    root: Node<'a, 'a>,
    selection: &LanguageSelection,
    masked: &MaskedText,
) -> (Vec<TranslationUnit<'a>>, Vec<(Node<'a, 'a>, &'static str)>) {
    let (mut units, mut skipped) = (Vec::new(), Vec::new());
    for node in list_units(root) {
        let Some(source) = selection.source.find_variant(node) else {
            if selection.has_other_source_variant(node) {
                skipped.push((node, "its source is in another variant of the language"));
            }
            continue;
        };
        let target = selection.target.as_ref();
        let target = target.and_then(|target| target.find_variant(node));
        let target_seg = target.map(|variant| xml::child(variant, "seg"));
        match (xml::child(source, "seg"), target_seg) {
            (None, _) | (_, Some(None)) => skipped.push((node, "a <tuv> has no <seg>")),
            _ if masked.has_forbidden_character(node.range()) => {
                skipped.push((node, "it has a character that XML forbids"));
            }
            (Some(source), target) => units.push(TranslationUnit {
                node,
                source,
                target: target.flatten(),
            }),
        }
    }
    (units, skipped)
}

fn list_units<'a>(root: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    xml::children(root, "body").flat_map(|body| xml::children(body, "tu"))
}

fn is_marked_as_draft(unit: Node) -> bool {
    xml::children(unit, "prop").any(|property| {
        matches!(
            attribute(property, "type").zip(property.text()),
            Some((STATE_PROPERTY, DRAFT_STATE))
                // Trados.
                | Some(("x-ConfirmationLevel", "Draft" | "RejectedTranslation" | "RejectedSignOff"))
        )
    })
}
