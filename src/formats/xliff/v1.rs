//! XLIFF 1.0 to 1.2. A `trans-unit` is one segment, or one for each `<mrk mtype="seg">`.

use std::collections::HashMap;

use anyhow::Result;
use postedit_text::Language;
use roxmltree::Node;

use super::alternatives::add_candidates;
use super::flags::FlagChanges;
use super::languages::{assign_languages, complete_pairs, find_language_tags};
use super::message::{find_placeholder_dialects, find_plural_category, get_plural_form};
use super::metadata::{SdlComments, read_context_and_notes, read_max_length, read_sdl_comments};
use super::status::{SDL_NAMESPACE, SdlSegment, UnitStatus};
use super::{NamedUnit, list_units};
use crate::file_format::{FileText, ParsedDocument, RevisionSet, Splice};
use crate::flag_note::extract_flags;
use crate::xml::{
    self, CodeDefinitions, ElementBuilder, InlineTags, TargetWriter, UnitScope, attribute,
};
use crate::{Segment, TranslationState};

pub fn read(file: &FileText, root: Node) -> Result<ParsedDocument> {
    let comments = read_sdl_comments(root);
    let mut contents = ParsedDocument {
        supports_states: true,
        supports_flags: true,
        ..ParsedDocument::default()
    };
    let mut file_tags = Vec::new();
    for file_units in list_units(root, "trans-unit", "original").chunk_by(|a, b| a.file == b.file) {
        let file_element = file_units[0].file;
        let [source, target] = find_language_tags(file_element, file_units);
        let context = FileContext {
            definitions: CodeDefinitions::from_xliff1_file(file_element),
            comments: &comments,
            target_language: target.and_then(Language::from_tag),
        };
        let first = contents.segments.len();
        for named_unit in file_units {
            TransUnit::new(named_unit.node)?.read(named_unit, &context, &mut contents.segments);
        }
        let indices = first..contents.segments.len();
        file_tags.push(([source, target], indices));
        contents.declared_source = contents
            .declared_source
            .or(source.and_then(Language::from_tag));
    }
    assign_languages(&mut contents, &complete_pairs(&file_tags), file.pair);
    Ok(contents)
}

pub fn build_splices(file: &FileText, root: Node, changes: &RevisionSet) -> Result<Vec<Splice>> {
    let (mut splices, mut writer) = (Vec::new(), TargetWriter::new(file));
    let mut first = 0;
    for file_units in list_units(root, "trans-unit", "original").chunk_by(|a, b| a.file == b.file) {
        let definitions = CodeDefinitions::from_xliff1_file(file_units[0].file);
        for named_unit in file_units {
            let unit = TransUnit::new(named_unit.node)?;
            let indices = first..first + unit.parts.len();
            if changes.contains_any(indices.clone()) {
                let state = unit.write_states(changes, first, &mut splices);
                let targets: Vec<_> = indices
                    .clone()
                    .map(|index| changes.changed_target(index))
                    .collect();
                unit.write_targets(&mut writer, &definitions, &targets, state, &mut splices);
            }
            let node = named_unit.node;
            if let Some(flags) = FlagChanges::new(file, node, Some(node), indices, changes) {
                splices.extend(flags.build_xliff1_splices(node));
            }
            first += unit.parts.len();
        }
    }
    splices.extend(writer.into_splices());
    Ok(splices)
}

/// What the units of one `file` element share.
struct FileContext<'c, 'a> {
    definitions: CodeDefinitions<'a>,
    comments: &'c SdlComments<'a>,
    target_language: Option<Language>,
}

struct TransUnit<'a> {
    status: UnitStatus<'a>,
    source: Node<'a, 'a>,
    /// The `seg-source`, if the parts are its markers.
    seg_source: Option<Node<'a, 'a>>,
    parts: Vec<UnitSegment<'a>>,
    /// Trados treats all whitespace as text, without `xml:space`.
    is_trados: bool,
}

struct UnitSegment<'a> {
    source: Node<'a, 'a>,
    target: Option<Node<'a, 'a>>,
    sdl: Option<SdlSegment<'a>>,
}

impl<'a> TransUnit<'a> {
    fn new(unit: Node<'a, 'a>) -> Result<Self> {
        let source = xml::required_child(unit, "source")?;
        let target = xml::child(unit, "target");
        let seg_source = xml::child(unit, "seg-source");
        let (source_markers, target_markers) = (
            list_segment_markers(seg_source),
            list_segment_markers(target),
        );
        let is_segmented = !source_markers.is_empty()
            && (!target_markers.is_empty() || !target.is_some_and(has_text));
        let is_trados = unit
            .document()
            .root_element()
            .lookup_prefix(SDL_NAMESPACE)
            .is_some();
        // Trados keeps a document's structure in units of their own, and never shows them.
        let is_structure = || is_trados && (super::is_untranslatable(unit) || !has_text(source));
        let parts = if is_segmented {
            pair_segment_markers(unit, source_markers, target_markers)
        } else if source_markers.is_empty() && is_structure() {
            Vec::new()
        } else {
            let sdl = list_sdl_segments(unit).next();
            vec![UnitSegment {
                source,
                target,
                sdl,
            }]
        };
        Ok(Self {
            status: UnitStatus { unit, target },
            source,
            seg_source: seg_source.filter(|_| is_segmented),
            parts,
            is_trados,
        })
    }

    fn read(
        &self,
        named_unit: &NamedUnit,
        file: &FileContext<'_, 'a>,
        segments: &mut Vec<Segment>,
    ) {
        let unit = self.status.unit;
        let (is_locked, is_confirmed) = (self.status.is_locked(), self.status.is_confirmed());
        let (context, mut notes) = read_context_and_notes(unit);
        let flag_comments = extract_flags(&mut notes, self.parts.len());
        let alt_trans_nodes: Vec<_> = xml::children(unit, "alt-trans").collect();
        let scope = UnitScope::new(
            [self.seg_source.unwrap_or(self.source)],
            self.status.target,
            false,
        );
        let language = file.target_language.as_ref();
        let plural_category = find_plural_category(unit, language);
        for (part, flag_comment) in self.parts.iter().zip(flag_comments) {
            let (source, target, mut tags) =
                InlineTags::read(part.source, part.target, &file.definitions);
            let mid = self.seg_source.and(attribute(part.source, "mid"));
            let is_for_part = |candidate: &&Node| match attribute(**candidate, "mid") {
                Some(other) => mid == Some(other),
                None => self.parts.len() == 1,
            };
            let is_confirmed = part.sdl.map_or(is_confirmed, SdlSegment::is_confirmed);
            let comments = part.list_comments(file.comments);
            let declares_state = part.sdl.is_some() || self.status.declares_state();
            let mut sides = [Some(part.source), part.target].into_iter().flatten();
            let mut segment = Segment {
                codes: tags.to_codes(&scope, !target.is_empty()),
                is_explicit_draft: declares_state && !is_confirmed && !target.is_empty(),
                is_indented: !self.is_trados && sides.any(xml::is_indented),
                id: mid.map_or_else(
                    || named_unit.id.clone(),
                    |mid| format!("{}/{mid}", named_unit.id),
                ),
                source,
                state: TranslationState::from_target(&target, is_confirmed),
                target,
                locked: is_locked || part.sdl.is_some_and(SdlSegment::is_locked),
                context: context.clone(),
                notes: notes.iter().chain(comments).cloned().collect(),
                flag_comment,
                max_length: read_max_length(unit),
                placeholder_dialects: find_placeholder_dialects(unit, &notes),
                plural_form: plural_category.map(|category| get_plural_form(category, language)),
                ..Segment::default()
            };
            let candidates = alt_trans_nodes.iter().filter(is_for_part).copied();
            add_candidates(&mut segment, candidates, &mut tags, language);
            segments.push(segment);
        }
    }

    /// Returns the state that the unit as a whole gets, if any.
    fn write_states(
        &self,
        changes: &RevisionSet,
        first: usize,
        splices: &mut Vec<Splice>,
    ) -> Option<TranslationState> {
        let indices = first..first + self.parts.len();
        let changed = indices
            .clone()
            .filter(|&index| changes.get(index).is_some());
        splices.extend(changed.filter_map(|index| {
            self.parts[index - first]
                .sdl?
                .set_state(changes.state(index))
        }));
        if self.parts.iter().all(|part| part.sdl.is_some()) {
            return None;
        }
        let has_explicit_state = |index| {
            changes
                .get(index)
                .is_some_and(|change| change.state.is_some())
        };
        if self.parts.len() > 1 && !indices.clone().any(has_explicit_state) {
            return None;
        }
        // A blank between sentences is often a segment that nobody translates.
        let affects_unit_state = |&index: &usize| {
            self.parts.len() == 1 || !changes.segments[index].source.trim().is_empty()
        };
        let states = indices
            .filter(affects_unit_state)
            .map(|index| changes.state(index));
        let state = states.reduce(|a, b| if a == b { a } else { TranslationState::Draft })?;
        self.status.set_state(state, splices);
        Some(state)
    }

    /// `targets` has an entry for each part.
    fn write_targets(
        &self,
        writer: &mut TargetWriter,
        definitions: &CodeDefinitions<'a>,
        targets: &[Option<&str>],
        state: Option<TranslationState>,
        splices: &mut Vec<Splice>,
    ) {
        let write_content = |(part, text): (&UnitSegment<'a>, &Option<&str>)| {
            Some(writer.write_content(part.source, part.target, definitions, (*text)?))
        };
        let contents: Vec<_> = self.parts.iter().zip(targets).map(write_content).collect();
        if contents.iter().all(Option::is_none) {
            return;
        }
        let source = self.seg_source.unwrap_or(self.source);
        let must_preserve = !self.is_trados
            && xml::needs_preservation(
                source,
                self.status.target,
                targets.iter().flatten().copied(),
            );
        let target = self.status.target.filter(|_| must_preserve);
        splices.extend(target.and_then(xml::preserve_whitespace));
        let target_xml = match self.seg_source {
            Some(_) if self.parts.iter().any(|part| part.target.is_some()) => {
                return self.write_markers(contents, splices);
            }
            Some(seg_source) => {
                self.build_segmented_target(writer, definitions, seg_source, contents)
            }
            None => contents.into_iter().flatten().collect(),
        };
        splices.push(match self.status.target {
            Some(target) => xml::set_content(target, &target_xml),
            None => {
                let state = state.and_then(|state| self.status.target_state(state));
                let target = ElementBuilder::new_target(self.source, must_preserve)
                    .with_attribute("state", state);
                let last = xml::child(self.status.unit, "seg-source").unwrap_or(self.source);
                xml::insert_after(last, &target.build(&target_xml))
            }
        });
    }

    /// Sets the content of the target's markers. A missing one is inserted next to an existing one.
    fn write_markers(&self, contents: Vec<Option<String>>, splices: &mut Vec<Splice>) {
        let first = self.parts.iter().find_map(|part| part.target);
        let mut offset = first.map_or(0, |marker| marker.range().start);
        let mut is_after_marker = false;
        for (part, content) in self.parts.iter().zip(contents) {
            if let Some(marker) = part.target {
                splices.extend(content.map(|content| xml::set_content(marker, &content)));
                (offset, is_after_marker) = (marker.range().end, true);
            } else if let Some(content) = content {
                let marker = part.build_marker(&content);
                let text = if is_after_marker {
                    [get_whitespace(part.source.prev_sibling()), &marker].concat()
                } else {
                    [&marker, get_whitespace(part.source.next_sibling())].concat()
                };
                splices.push(Splice::insert(offset, text));
            }
        }
    }

    /// A copy of the content of `seg_source`, with `contents` in its segment markers.
    fn build_segmented_target(
        &self,
        writer: &mut TargetWriter,
        definitions: &CodeDefinitions,
        seg_source: Node,
        contents: Vec<Option<String>>,
    ) -> String {
        let mut splices = Vec::new();
        for (part, content) in self.parts.iter().zip(contents) {
            let marker = part.build_marker(&content.unwrap_or_default());
            splices.push(Splice::new(part.source.range(), marker));
        }
        for node in seg_source.descendants() {
            if !node.ancestors().any(is_segment_marker) {
                splices.extend(writer.clone_lock_unit(node, definitions));
            }
        }
        let inner = xml::inner_range(seg_source).expect("seg_source contains markers");
        xml::apply_splices(seg_source.document().input_text(), inner, splices)
    }
}

impl UnitSegment<'_> {
    fn build_marker(&self, content: &str) -> String {
        ElementBuilder::from_sibling(self.source, "mrk")
            .with_attribute("mtype", Some("seg"))
            .with_attribute("mid", attribute(self.source, "mid"))
            .build(content)
    }

    fn list_comments<'c>(&self, comments: &'c SdlComments) -> impl Iterator<Item = &'c String> {
        let sides = [Some(self.source), self.target].into_iter().flatten();
        let nodes = sides
            .filter(|_| !comments.is_empty())
            .flat_map(|side| side.descendants());
        let ids = nodes.filter_map(|node| node.attribute((SDL_NAMESPACE, "cid")));
        ids.filter_map(|id| comments.get(id)).flatten()
    }
}

fn pair_segment_markers<'a>(
    unit: Node<'a, 'a>,
    sources: Vec<Node<'a, 'a>>,
    targets: Vec<Node<'a, 'a>>,
) -> Vec<UnitSegment<'a>> {
    let mut by_mid: HashMap<_, Vec<_>> = HashMap::new();
    for marker in targets.into_iter().rev() {
        by_mid
            .entry(attribute(marker, "mid"))
            .or_default()
            .push(marker);
    }
    let mut entries: HashMap<_, _> = list_sdl_segments(unit)
        .map(|entry| (attribute(entry.0, "id").map(str::to_owned), entry))
        .collect();
    let create_part = |source| {
        let mid = attribute(source, "mid");
        // Trados calls half of a split segment "1 a", and its marker "1_x0020_a".
        let id = mid.map(|mid| mid.replace("_x0020_", " "));
        UnitSegment {
            source,
            target: by_mid.get_mut(&mid).and_then(Vec::pop),
            sdl: entries.remove(&id),
        }
    };
    sources.into_iter().map(create_part).collect()
}

/// The outermost segment markers in an element.
fn list_segment_markers<'a>(parent: Option<Node<'a, 'a>>) -> Vec<Node<'a, 'a>> {
    let mut markers: Vec<Node> = Vec::new();
    for node in parent.iter().flat_map(Node::descendants) {
        if is_segment_marker(node)
            && markers
                .last()
                .is_none_or(|last| last.range().end <= node.range().start)
        {
            markers.push(node);
        }
    }
    markers
}

fn is_segment_marker(node: Node) -> bool {
    node.has_tag_name("mrk") && attribute(node, "mtype") == Some("seg")
}

fn has_text(node: Node) -> bool {
    let mut texts = node.descendants().filter(Node::is_text);
    texts.any(|text| !text.text().unwrap_or_default().trim().is_empty())
}

/// The raw text of `node` if it is only whitespace, or else an empty string.
fn get_whitespace<'a>(node: Option<Node<'a, 'a>>) -> &'a str {
    let text = node.map(|node| &node.document().input_text()[node.range()]);
    text.filter(|text| text.trim_ascii().is_empty())
        .unwrap_or_default()
}

fn list_sdl_segments<'a>(unit: Node<'a, 'a>) -> impl Iterator<Item = SdlSegment<'a>> {
    let lists = unit
        .children()
        .filter(|node| node.has_tag_name((SDL_NAMESPACE, "seg-defs")));
    lists
        .flat_map(|list| xml::children(list, "seg"))
        .map(SdlSegment)
}
