//! XLIFF 2.x. Each `segment` has its own source, target and state.

use anyhow::{Context, Result};
use postedit_text::Language;
use roxmltree::Node;

use super::alternatives::add_candidates;
use super::flags::FlagChanges;
use super::message::{find_placeholder_dialects, get_plural_form};
use super::{is_untranslatable, list_metadata_elements, list_units, parse_language_pair};
use crate::file_format::{FileText, ParsedDocument, RevisionSet, Splice};
use crate::flag_note::extract_flags;
use crate::xml::{
    self, CodeDefinitions, ElementBuilder, InlineTags, TargetWriter, UnitScope, attribute,
};
use crate::{Segment, TranslationState};

const SIZE_RESTRICTION: &str = "urn:oasis:names:tc:xliff:sizerestriction:2.0";

const MISSING_TARGET_LANGUAGE: &str =
    "it has no trgLang, which XLIFF 2 requires beside a target: name the languages with --pair";

pub fn read(file: &FileText, root: Node) -> Result<ParsedDocument> {
    let (source_tag, target_tag) = (attribute(root, "srcLang"), find_target_tag(root));
    let language = target_tag.and_then(Language::from_tag);
    let language = language.as_ref().or(file.pair.map(|pair| &pair.target));
    let mut segments = Vec::new();
    for unit in list_units(root, "unit", "id") {
        let lists = list_metadata_elements(unit.node).filter(|node| node.has_tag_name("notes"));
        let notes = lists.flat_map(|list| xml::children(list, "note"));
        let mut notes: Vec<_> = notes.filter_map(xml::read_note).collect();
        let mut flag_comments =
            extract_flags(&mut notes, xml::children(unit.node, "segment").count());
        let lists = unit
            .node
            .children()
            .filter(|node| node.has_tag_name("matches"));
        let matches: Vec<_> = lists
            .flat_map(|list| xml::children(list, "match"))
            .collect();
        let definitions = CodeDefinitions::from_xliff2_unit(unit.node);
        let [sources, targets] = ["source", "target"].map(|side| list_sides(unit.node, side));
        let scope = UnitScope::new(sources, targets, is_untranslatable(unit.node));
        let plural_index = find_plural_switch_index(unit.node);
        for (node, number) in xml::children(unit.node, "segment").zip(1usize..) {
            let source_node = xml::required_child(node, "source")?;
            let target_node = xml::child(node, "target");
            let (source, target, mut tags) =
                InlineTags::read(source_node, target_node, &definitions);
            let cases = get_plural_case(node).zip(plural_index);
            let plural_category =
                cases.and_then(|(cases, index)| cases.split_whitespace().nth(index));
            let is_confirmed = attribute(node, "state").is_some_and(|state| state != "initial");
            let context = attribute(unit.node, "name")
                .into_iter()
                .chain(get_plural_case(node));
            let context = context.collect::<Vec<_>>().join(", ");
            let mut segment = Segment {
                codes: tags.to_codes(&scope, !target.is_empty()),
                is_explicit_draft: attribute(node, "state") == Some("initial")
                    && !target.is_empty(),
                is_indented: xml::is_indented(source_node)
                    || target_node.is_some_and(xml::is_indented),
                id: match attribute(node, "id") {
                    Some(id) => format!("{}/{id}", unit.id),
                    None if number == 1 => unit.id.clone(),
                    None => format!("{}/{number}", unit.id),
                },
                source,
                state: TranslationState::from_target(&target, is_confirmed),
                target,
                locked: scope.is_locked(source_node),
                context: Some(context).filter(|context| !context.is_empty()),
                notes: notes.clone(),
                flag_comment: flag_comments[number - 1].take(),
                max_length: read_max_length(unit.node, unit.file),
                placeholder_dialects: find_placeholder_dialects(unit.node, &notes),
                plural_form: plural_category.map(|category| get_plural_form(category, language)),
                ..Segment::default()
            };
            let candidates = matches
                .iter()
                .filter(|&&candidate| refers_to(candidate, node));
            add_candidates(&mut segment, candidates.copied(), &mut tags, language);
            segments.push(segment);
        }
    }
    Ok(ParsedDocument {
        segments,
        languages: parse_language_pair(source_tag, target_tag),
        declared_source: source_tag
            .filter(|_| target_tag.is_none())
            .and_then(Language::from_tag),
        supports_states: true,
        supports_flags: true,
        warning: language
            .is_none()
            .then(|| MISSING_TARGET_LANGUAGE.to_owned()),
        ..ParsedDocument::default()
    })
}

pub fn build_splices(file: &FileText, root: Node, changes: &RevisionSet) -> Result<Vec<Splice>> {
    let (mut splices, mut writer) = (Vec::new(), TargetWriter::new(file));
    // Only Trados locked content makes the writer consult definitions.
    let definitions = CodeDefinitions::default();
    let mut has_new_target = false;
    let units = list_units(root, "unit", "id");
    let mut indices = 0..0;
    for unit in units.iter().map(|unit| unit.node) {
        indices = indices.end..indices.end + xml::children(unit, "segment").count();
        let notes = xml::child(unit, "notes");
        if let Some(flags) = FlagChanges::new(file, unit, notes, indices.clone(), changes) {
            splices.extend(flags.build_xliff2_splices(unit));
        }
    }
    let segments = units
        .iter()
        .flat_map(|unit| xml::children(unit.node, "segment"));
    for (index, node) in segments.enumerate() {
        if changes.get(index).is_none() {
            continue;
        }
        if let Some(text) = changes.changed_target(index) {
            let (source, target) = (
                xml::required_child(node, "source")?,
                xml::child(node, "target"),
            );
            let content = writer.write_content(source, target, &definitions, text);
            let must_preserve = xml::needs_preservation(source, target, [text]);
            if must_preserve {
                // XLIFF 2 validators require the same `xml:space` on both sides.
                let sides = target
                    .into_iter()
                    .chain((!xml::is_indented(source)).then_some(source));
                splices.extend(sides.filter_map(xml::preserve_whitespace));
            }
            has_new_target = true;
            splices.push(match target {
                Some(target) => xml::set_content(target, &content),
                None => xml::insert_after(
                    source,
                    &ElementBuilder::new_target(source, must_preserve).build(&content),
                ),
            });
        }
        let state = match changes.state(index) {
            TranslationState::Confirmed => "translated",
            TranslationState::Draft | TranslationState::Untranslated => "initial",
        };
        if attribute(node, "state").unwrap_or("initial") != state {
            splices.push(xml::set_attribute(node, "state", state));
            // A sub-state refines the old state, so the standard requires its removal.
            splices.extend(xml::remove_attribute(node, "subState"));
        }
    }
    if attribute(root, "trgLang").is_none() {
        let tag = find_target_tag(root).or(file.pair.map(|pair| pair.target.tag()));
        if has_new_target || tag.is_some() {
            let tag = tag.context(MISSING_TARGET_LANGUAGE)?;
            splices.push(xml::set_attribute(root, "trgLang", &xml::escape(tag)));
        }
    }
    Ok(splices)
}

/// `trgLang`, or else the `xml:lang` of a segment's target.
fn find_target_tag<'a>(root: Node<'a, 'a>) -> Option<&'a str> {
    attribute(root, "trgLang").or_else(|| {
        let units = list_units(root, "unit", "id").into_iter();
        let mut targets = units.flat_map(|unit| list_sides(unit.node, "target"));
        targets.find_map(xml::get_language_tag)
    })
}

/// The `source` or `target` elements of the unit's segments and ignorables.
fn list_sides<'a>(unit: Node<'a, 'a>, side: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    unit.children()
        .filter(|node| matches!(node.tag_name().name(), "segment" | "ignorable"))
        .filter_map(move |node| xml::child(node, side))
}

/// The index of the `plural:` selector in the unit's `pgs:switch`, which is also the index of its
/// category in each `pgs:case`.
fn find_plural_switch_index(unit: Node) -> Option<usize> {
    let switch = unit
        .attributes()
        .find(|attribute| attribute.name() == "switch")?;
    let mut selectors = switch.value().split_whitespace();
    selectors.position(|selector| selector.starts_with("plural:"))
}

/// Whether a match's `ref`, such as `#m1` or `#t=m2`, names the segment or a marker in it.
fn refers_to(candidate: Node, segment: Node) -> bool {
    let id = attribute(candidate, "ref").and_then(|path| path.rsplit(['#', '/', '=']).next());
    id.is_some()
        && segment
            .descendants()
            .any(|node| attribute(node, "id") == id)
}

/// The case that the plural, gender and select module gives a segment.
fn get_plural_case<'a>(segment: Node<'a, 'a>) -> Option<&'a str> {
    let case = segment
        .attributes()
        .find(|attribute| attribute.name() == "case");
    case.map(|case| case.value())
}

/// From `MAX` or `MIN,MAX`, in a file that counts code points.
fn read_max_length(unit: Node, file: Node) -> Option<usize> {
    let range = unit.attribute((SIZE_RESTRICTION, "sizeRestriction"))?;
    let mut preamble = file
        .children()
        .take_while(|node| !node.has_tag_name("unit") && !node.has_tag_name("group"));
    let profiles = preamble.find(|node| node.has_tag_name((SIZE_RESTRICTION, "profiles")))?;
    let counts_characters = attribute(profiles, "generalProfile") == Some("xliff:codepoints");
    range
        .rsplit(',')
        .next()?
        .trim()
        .parse()
        .ok()
        .filter(|_| counts_characters)
}
