//! Editing constraints for inline codes, protected text and ICU syntax.

use std::collections::{HashMap, HashSet};

use postedit_checks::find_missing_inline_unit;
use postedit_formats::Segment;
use postedit_session::edit_session::{EditCommand, UndoGrouping};
use postedit_text::code::{CodeIndex, CodeRole, InlineCode, find_stand_ins};
use postedit_text::inline::{InlineKind, InlineParser, InlineUnit};
use postedit_text::{Change, Span};

use super::caret::find_overlapping;
use super::{Action, App};

pub(super) const PROTECTED_TEXT_MESSAGE: &str = "The file protects this text from changes.";

pub fn create_inline_parser(segment: &Segment) -> InlineParser {
    InlineParser::new(&segment.source, segment.placeholder_dialects.as_deref())
}

/// The spans of `text` that must not be translated, with their markers, in order. A span that the
/// source does not have is omitted, so that the user can repair it.
pub(super) fn find_protected_text(segment: &Segment, text: &str) -> Vec<Span> {
    let codes = CodeIndex::new(&segment.codes);
    let mut spans = codes.find_protected_spans(text);
    if spans.is_empty() {
        return spans;
    }
    let source_spans = codes.find_protected_spans(&segment.source).into_iter();
    let source_texts: HashSet<&str> = source_spans
        .map(|span| span.slice(&segment.source))
        .collect();
    spans.retain(|span| source_texts.contains(span.slice(text)));
    let markers: Vec<Span> = find_stand_ins(text).map(|(span, _)| span).collect();
    for span in &mut spans {
        let widened = Span::new(span.start.saturating_sub(1), span.end + 1);
        let adjacent = find_overlapping(&markers, widened, |marker| *marker);
        *span = adjacent.iter().copied().fold(*span, Span::cover);
    }
    spans
}

fn count_stand_ins(text: &str) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for (_, label) in find_stand_ins(text) {
        *counts.entry(label).or_default() += 1;
    }
    counts
}

impl App {
    /// The focused segment as parsed from the file.
    pub fn file_segment(&self) -> &Segment {
        &self.document.segments()[self.focus()]
    }

    pub(super) fn create_parser(&self) -> InlineParser {
        create_inline_parser(self.file_segment())
    }

    /// Fails with a message for the user if replacing `span` with `typed` would alter protected
    /// text or break a valid ICU message.
    pub(super) fn check_edit(&self, span: Span, typed: &str) -> Result<(), String> {
        let (segment, text) = (self.file_segment(), &self.current_segment().text);
        let protected_spans = find_protected_text(segment, text);
        let overlapping = find_overlapping(&protected_spans, span, |protected| *protected);
        if (overlapping.iter()).any(|&protected| span.cover(protected) != span) {
            return Err(PROTECTED_TEXT_MESSAGE.into());
        }
        if span.is_empty() || span.len() == text.len() {
            return Ok(());
        }
        let parser = self.create_parser();
        let units = parser.find_units(text);
        let Some(syntax) = find_overlapping(&units, span, |unit| unit.span)
            .iter()
            .find(|unit| {
                unit.kind == InlineKind::MessageSyntax && segment.source.contains(unit.label(text))
            })
        else {
            return Ok(());
        };
        let is_valid = |text: &str| {
            (parser.parse_icu_message(text)).is_some_and(|message| message.errors.is_empty())
        };
        if is_valid(text) && !is_valid(&[&text[..span.start], typed, &text[span.end..]].concat()) {
            return Err(format!(
                "\"{}\" is ICU syntax. To remove a branch, select all of it.",
                syntax.label(text).trim()
            ));
        }
        Ok(())
    }

    /// The protected text and the non-deletable codes inside `span`, joined in order.
    pub(super) fn collect_required_content(&self, span: Span) -> String {
        let (segment, text) = (self.file_segment(), &self.current_segment().text);
        let mut required = find_protected_text(segment, text);
        let (source_counts, mut counts) = (count_stand_ins(&segment.source), count_stand_ins(text));
        for (code_span, code) in CodeIndex::new(&segment.codes).find_occurrences(text) {
            if code.can_delete || !span.overlaps(code_span) {
                continue;
            }
            // A surplus copy may be deleted.
            match counts.get_mut(&*code.label) {
                Some(count) if *count > *source_counts.get(&*code.label).unwrap_or(&0) => {
                    *count -= 1
                }
                _ => required.push(code_span),
            }
        }
        required.retain(|part| span.overlaps(*part));
        required.sort();
        required.dedup_by(|next, kept| {
            let is_nested = next.start < kept.end;
            if is_nested {
                *kept = kept.cover(*next);
            }
            is_nested
        });
        required.into_iter().map(|part| part.slice(text)).collect()
    }

    /// The change that replaces `span` with `typed`, followed by what must not be deleted.
    /// `None`, with a notice, if the edit is refused.
    pub(super) fn plan_edit(&mut self, span: Span, typed: &str) -> Option<Change> {
        if let Err(message) = self.check_edit(span, typed) {
            self.status_line.show_warning(message);
            return None;
        }
        let required = self.collect_required_content(span);
        // If `typed` already contains the required content, it needs no second copy.
        let kept = if typed.contains(&required) {
            ""
        } else {
            &required
        };
        if !kept.is_empty() {
            let cut_key = self.keymap.key_label(Action::Cut);
            self.status_line.show_warning(format!(
                "The file forbids deleting {}. Select it and press {cut_key} to move it.",
                find_stand_ins(kept).next().map_or(kept, |(_, label)| label)
            ));
        }
        let change = Change::replace(&self.current_segment().text, span, [typed, kept].concat());
        (kept.is_empty() || !change.is_noop()).then_some(change)
    }

    /// `inserted` without the stand-ins that may not replace `span`: those of another segment, and
    /// surplus copies of a code that must not be copied.
    pub(super) fn remove_forbidden_tags(&self, inserted: &str, span: Span) -> String {
        let (segment, segment_state) = (self.file_segment(), self.current_segment());
        let codes = CodeIndex::new(&segment.codes);
        let [source_counts, original_counts] =
            [&segment_state.source, &segment_state.original].map(|text| count_stand_ins(text));
        let remaining_text = [
            &segment_state.text[..span.start],
            &segment_state.text[span.end..],
        ]
        .concat();
        let mut counts = count_stand_ins(&remaining_text);
        let (mut filtered, mut copied_end) = (String::new(), 0);
        for (tag_span, label) in find_stand_ins(inserted) {
            let count = counts.entry(label).or_default();
            *count += 1;
            let limit = source_counts.get(label).or(original_counts.get(label));
            let can_copy = codes.get(label).is_none_or(|code| code.can_copy);
            if !limit.is_some_and(|limit| can_copy || *count <= *limit) {
                filtered.push_str(&inserted[copied_end..tag_span.start]);
                copied_end = tag_span.end;
            }
        }
        filtered + &inserted[copied_end..]
    }

    /// The first inline unit of the source that the target lacks.
    pub fn find_missing_inline_unit(&self) -> Option<InlineUnit> {
        find_missing_inline_unit(self.file_segment(), &self.current_segment().text)
    }

    /// Inserts the first missing unit at the caret. A missing pair encloses the selection.
    pub(super) fn insert_missing_tag(&mut self) {
        let Some(unit) = self.find_missing_inline_unit() else {
            return self
                .status_line
                .show_info("No tag or placeholder is missing.");
        };
        let (segment_state, selection) = (self.current_segment(), self.selection());
        let mut inserted = unit.span.slice(&segment_state.source).to_owned();
        if let Some(end_tag) = self.find_missing_end_tag(unit) {
            if !selection.is_empty() {
                return self.enclose_selection(&inserted, &end_tag);
            }
            let protected_spans = find_protected_text(self.file_segment(), &segment_state.source);
            if let Some(span) = (protected_spans.iter()).find(|span| span.start == unit.span.start)
            {
                inserted = span.slice(&segment_state.source).to_owned();
            }
        }
        if let Err(message) = self.check_pair_order(unit) {
            return self.status_line.show_warning(message);
        }
        // Only a placeholder replaces selected words.
        if unit.kind != InlineKind::Placeholder {
            (
                self.selection_state.anchor,
                self.selection_state.selected_edit,
            ) = (None, None);
        }
        self.type_as_undo_step(&inserted);
    }

    fn enclose_selection(&mut self, start_tag: &str, end_tag: &str) {
        let (text, selection) = (&self.current_segment().text, self.selection());
        if let Err(message) = self.check_edit(selection, selection.slice(text)) {
            return self.status_line.show_warning(message);
        }
        let commands =
            [(selection.end, end_tag), (selection.start, start_tag)].map(|(offset, tag)| {
                EditCommand::Type(Change::replace(text, Span::empty_at(offset), tag))
            });
        let cursor = selection.end + start_tag.len() + end_tag.len();
        self.execute_in_current_segment(commands.into(), cursor, UndoGrouping::NewStep);
    }

    fn find_source_code(&self, unit: InlineUnit) -> Option<&InlineCode> {
        let segment = self.file_segment();
        let label = (unit.kind == InlineKind::Tag).then(|| unit.label(&segment.source))?;
        segment.codes.iter().find(|code| code.label == label)
    }

    /// The tag that closes the source's `unit`, if the target lacks that too.
    fn find_missing_end_tag(&self, unit: InlineUnit) -> Option<String> {
        let segment_state = self.current_segment();
        let end_tag = match (unit.kind, self.find_source_code(unit)) {
            (InlineKind::Markup, _) => {
                let tag = unit.label(&segment_state.source).strip_prefix('<')?;
                format!("</{}>", tag.split([' ', '\n', '>']).next()?)
            }
            (
                _,
                Some(InlineCode {
                    role: CodeRole::Start { partner },
                    ..
                }),
            ) => InlineCode::from_label(partner).to_stand_in(),
            _ => return None,
        };
        let is_missing = segment_state.text.matches(&end_tag).count()
            < segment_state.source.matches(&end_tag).count();
        is_missing.then_some(end_tag)
    }

    /// Fails if inserting the source's `unit` at the caret would put an end code before its start.
    fn check_pair_order(&self, unit: InlineUnit) -> Result<(), String> {
        let Some(code) = self.find_source_code(unit) else {
            return Ok(());
        };
        let mut stand_ins = find_stand_ins(&self.current_segment().text);
        let Some((span, partner)) = stand_ins.find(|(_, label)| code.partner() == Some(label))
        else {
            return Ok(());
        };
        let side = match code.role {
            CodeRole::Start { .. } if span.end <= self.cursor() => "before",
            CodeRole::End { .. } if span.start >= self.cursor() => "after",
            _ => return Ok(()),
        };
        Err(format!(
            "{} belongs {side} {partner}. Move the caret there.",
            code.label
        ))
    }

    /// The code that starts at the caret, or else the one that ends there.
    pub fn find_code_at_cursor(&self) -> Option<&InlineCode> {
        let (codes, cursor) = (CodeIndex::new(&self.file_segment().codes), self.cursor());
        let occurrences = codes
            .find_occurrences(&self.current_segment().text)
            .into_iter();
        let mut adjacent =
            occurrences.filter(|(span, _)| span.start == cursor || span.end == cursor);
        adjacent.next_back().map(|(_, code)| code)
    }
}

/// What `code` stands for and what the file forbids, or `None` if the file says neither.
pub fn describe_code(code: &InlineCode) -> Option<String> {
    let native_content = (code.native_content.as_deref())
        .filter(|content| Some(*content) != code.display_text.as_deref());
    let parts = [
        code.display_text.as_deref(),
        native_content,
        (!code.can_delete).then_some("must not be deleted"),
        (!code.can_copy).then_some("must not be copied"),
    ];
    let parts: Vec<&str> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}
