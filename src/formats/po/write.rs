//! Turns revisions into splices that leave a catalogue which `msgfmt -c` accepts.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::PoFormat;
use super::catalog::{Catalog, TEMPLATE_PLURAL_RULE};
use super::parse::{ESCAPES, Msgstr, PoComment, PoEntry};
use crate::TranslationState;
use crate::file_format::{FileFormat, RevisionSet, Splice};
use crate::flag_note::{format_flag_note, parse_flag_note};

/// The width that gettext's own tools wrap at.
const LINE_WIDTH: usize = 79;

pub fn build_splices(catalog: &Catalog, changes: &RevisionSet, line_ending: &str) -> Vec<Splice> {
    let mut splices = Vec::new();
    let mut needs_plural_rule = false;
    let mut first_index = 0;
    for entry in &catalog.messages {
        let indices = first_index..first_index + catalog.count_segments(entry);
        first_index = indices.end;
        splices.extend(replace_flag_comments(
            entry,
            indices.clone(),
            changes,
            line_ending,
        ));
        if !changes.contains_any(indices.clone()) {
            continue;
        }
        let get_target = |index| match changes.get(index) {
            Some(revision) => revision.target.as_str(),
            None => changes.segments[index].target.as_str(),
        };
        let mut targets: Vec<&str> = indices.clone().map(get_target).collect();
        while targets.len() > catalog.count_required_forms(entry) && targets.last() == Some(&"") {
            targets.pop();
        }
        let is_translated = targets.iter().any(|target| !target.is_empty());
        // An empty form in an entry that is in use makes `ngettext` return an empty string.
        let is_incomplete = is_translated && targets.contains(&"");
        let is_rejected = indices.clone().any(|index| {
            let segment = &changes.segments[index];
            PoFormat
                .check_confirmable(segment, get_target(index))
                .is_err()
        });
        let was_fuzzy = entry.has_flag("fuzzy");
        let get_state = |index| {
            let state = changes.get(index).and_then(|revision| revision.state);
            state.unwrap_or(TranslationState::from_target(get_target(index), !was_fuzzy))
        };
        // The forms of an entry share one flag, which any draft among them sets.
        let states: Vec<TranslationState> = indices.map(get_state).collect();
        let is_draft = states.contains(&TranslationState::Draft)
            || (was_fuzzy && !states.contains(&TranslationState::Confirmed));
        if is_incomplete || is_rejected || (is_draft && !was_fuzzy) {
            splices.extend(entry.add_fuzzy(line_ending));
        } else if was_fuzzy && !is_draft {
            splices.extend(entry.remove_fuzzy());
        }
        splices.extend(replace_forms(entry, &targets, line_ending));
        needs_plural_rule |= entry.plural.is_some() && is_translated && !is_draft;
    }
    if needs_plural_rule
        && let Some(header) = &catalog.header
        && let Some(value) = catalog.inferred_plural_forms
    {
        splices.push(set_plural_forms(&header.forms[0], value, line_ending));
    }
    splices
}

/// Rewrites the translator comments that hold the changed flags of the segments at `indices`.
fn replace_flag_comments(
    entry: &PoEntry,
    indices: Range<usize>,
    changes: &RevisionSet,
    line_ending: &str,
) -> Vec<Splice> {
    let mut splices = Vec::new();
    // gettext puts translator comments before all others.
    let is_translator_comment = |it: &&PoComment| it.text == "#" || it.text.starts_with("# ");
    let next_comment = entry.comments.iter().find(|it| !is_translator_comment(it));
    let offset = next_comment.map_or(entry.start, |comment| comment.line_range.start);
    for (index, flag_comment) in changes.flags.range(indices.clone()) {
        let form_index = index - indices.start;
        for comment in entry.comments.iter().filter(is_translator_comment) {
            if parse_flag_note(&comment.text[1..], indices.len())
                .is_some_and(|it| it.0 == form_index)
            {
                splices.push(Splice::new(comment.line_range.clone(), ""));
            }
        }
        for line in flag_comment.iter().flat_map(|comment| comment.split('\n')) {
            let note = format_flag_note(line, form_index, indices.len());
            splices.push(Splice::insert(offset, format!("# {note}{line_ending}")));
        }
    }
    splices
}

/// Rewrites the forms that differ from `targets`, and adds or removes forms at the end.
fn replace_forms(entry: &PoEntry, targets: &[&str], line_ending: &str) -> Vec<Splice> {
    let max_width = if entry.has_flag("no-wrap") {
        usize::MAX
    } else {
        LINE_WIDTH
    };
    let mut splices = Vec::new();
    let mut end = 0;
    for (form, target) in entry.forms.iter().zip(targets) {
        if form.text != *target {
            let keyword_width = form.value_range.start - form.start;
            let strings = format_strings(target, keyword_width, max_width, line_ending);
            splices.push(Splice::new(form.value_range.clone(), strings));
        }
        end = form.value_range.end;
    }
    let mut added_forms = String::new();
    for (index, target) in targets.iter().enumerate().skip(entry.forms.len()) {
        let keyword = format!("msgstr[{index}] ");
        let strings = format_strings(target, keyword.len(), max_width, line_ending);
        added_forms.extend([line_ending, &keyword, &strings]);
    }
    if let Some(last) = entry
        .forms
        .last()
        .filter(|_| entry.forms.len() != targets.len())
    {
        splices.push(Splice::new(end..last.value_range.end, added_forms));
    }
    splices
}

fn set_plural_forms(header: &Msgstr, value: &str, line_ending: &str) -> Splice {
    if header.text.contains(TEMPLATE_PLURAL_RULE) {
        let text = header.text.replace(TEMPLATE_PLURAL_RULE, value);
        return Splice::new(
            header.value_range.clone(),
            format_strings(&text, 0, usize::MAX, line_ending),
        );
    }
    let is_line_complete = header.text.is_empty() || header.text.ends_with('\n');
    let separator = if is_line_complete { "" } else { "\\n" };
    let line = format!("{line_ending}\"{separator}Plural-Forms: {value}\\n\"");
    Splice::insert(header.value_range.end, line)
}

/// Lays `text` out as gettext does: on the keyword's line if it fits, else wrapped below it.
fn format_strings(text: &str, keyword_width: usize, max_width: usize, line_ending: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for paragraph in text.split_inclusive('\n') {
        let (mut line, mut line_width) = (String::new(), 0);
        for word in escape(paragraph).split_inclusive(' ') {
            if !line.is_empty() && line_width + word.width() + 2 > max_width {
                lines.push(std::mem::take(&mut line));
                line_width = 0;
            }
            line.push_str(word);
            line_width += word.width();
        }
        lines.push(line);
    }
    if !matches!(&lines[..], [only] if keyword_width + only.width() + 2 <= max_width) {
        lines.insert(0, String::new());
    }
    let quoted: Vec<_> = lines.iter().map(|line| format!("\"{line}\"")).collect();
    quoted.join(line_ending)
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match ESCAPES.iter().find(|(byte, _)| char::from(*byte) == c) {
            Some(&(_, letter)) => escaped.extend(['\\', letter]),
            None => escaped.push(c),
        }
    }
    escaped
}
