//! QA check: a label's keyboard accelerator, as in `&Open` or `_Open`, must occur once in the target.

use postedit_text::Span;

use super::{CheckInput, CheckKind, Finding};

/// A longer text is assumed not to be the label of a control.
const MAX_LABEL_WORDS: usize = 12;

pub(super) fn check_accelerator(input: &CheckInput) -> Option<Finding> {
    let Some(in_source) = find_accelerator(&input.masked_source) else {
        let added = find_accelerator(&input.masked_target)
            .filter(|span| span.slice(input.target) == "&" && !input.source.contains('&'))?;
        let message = "the target has an accelerator, but the source has none";
        return Some(Finding::new(CheckKind::Accelerator, message).with_target_spans([added]));
    };
    let marker = in_source.slice(input.source);
    let in_target: Vec<Span> = find_markers(&input.masked_target, marker).collect();
    let message = match in_target.len() {
        0 => format!("the target lacks the accelerator marker {marker}"),
        1 => return None,
        count => format!("the target has {count} accelerators, but the source has one"),
    };
    let finding = Finding::new(CheckKind::Accelerator, message).with_source_spans([in_source]);
    Some(finding.with_target_spans(in_target))
}

/// The span of the marker, if `text` is a label with exactly one accelerator.
pub(super) fn find_accelerator(text: &str) -> Option<Span> {
    ["&", "_"].into_iter().find_map(|marker| {
        let mut markers = find_markers(text, marker);
        let span = markers.next().filter(|_| markers.next().is_none())?;
        let (before, after) = (&text[..span.start], &text[span.end..]);
        let word_start = before.rsplit(|c: char| !c.is_alphanumeric()).next()?;
        // "R&D" is an abbreviation; "file_name" and "_emphasis_" are not labels either.
        let is_abbreviation = !word_start.is_empty() && !after.starts_with(char::is_lowercase);
        let is_identifier = marker == "_"
            && (text.matches('_').count() > 1
                || word_start.starts_with(char::is_lowercase)
                || !text.trim_start_matches('_').starts_with(char::is_uppercase));
        let is_label = text.split_whitespace().nth(MAX_LABEL_WORDS).is_none();
        (is_label && !is_abbreviation && !is_identifier).then_some(span)
    })
}

/// Each `marker` that precedes a letter or a digit. A doubled marker is a literal character.
fn find_markers(text: &str, marker: &str) -> impl Iterator<Item = Span> {
    let spans = (text.match_indices(marker)).map(|(start, it)| Span::new(start, start + it.len()));
    spans.filter(move |span| {
        text[span.end..].starts_with(char::is_alphanumeric) && !text[..span.start].ends_with(marker)
    })
}
