//! The working text against the original MT, word by word.

use std::ops::Range;

use postedit_editor::{App, split_words_and_spaces};
use ratatui::layout::Rect;
use ratatui::style::Style;
use similar::{Algorithm, DiffTag};

use crate::canvas::{Canvas, RenderOptions, StyledText, inset, saturate_to_u16};
use crate::theme::StyleRole;

/// The maximum number of tokens per text that are compared at once, which keeps the cost linear.
const WINDOW_LENGTH: usize = 400;
/// A run of this many equal tokens is taken as a true match, not as a coincidence.
const MIN_ANCHOR_LENGTH: usize = 5;

/// The tag, the range of old tokens and the range of new tokens.
type Hunk = (DiffTag, Range<usize>, Range<usize>);

/// Diffs one window at a time. The result is always correct, and is the shortest unless the texts
/// differ in several places and one difference exceeds a window.
fn diff_in_windows(old: &[&str], new: &[&str]) -> Vec<Hunk> {
    let count_equal = |pairs: &mut dyn Iterator<Item = (&&str, &&str)>| {
        pairs.take_while(|(left, right)| left == right).count()
    };
    let prefix_length = count_equal(&mut old.iter().zip(new));
    let (old_rest, new_rest) = (&old[prefix_length..], &new[prefix_length..]);
    let suffix_length = count_equal(&mut old_rest.iter().rev().zip(new_rest.iter().rev()));
    let (old_end, new_end) = (old.len() - suffix_length, new.len() - suffix_length);

    let mut hunks = vec![(DiffTag::Equal, 0..prefix_length, 0..prefix_length)];
    let (mut old_start, mut new_start) = (prefix_length, prefix_length);
    while (old_start, new_start) != (old_end, new_end) {
        let old_window = &old[old_start..old_end.min(old_start + WINDOW_LENGTH)];
        let new_window = &new[new_start..new_end.min(new_start + WINDOW_LENGTH)];
        let mut operations = similar::capture_diff_slices(Algorithm::Myers, old_window, new_window);
        // What follows the last anchor may match the next window, so it is compared again. An
        // anchor must lie in the second half, so that each window advances far enough.
        let last_anchor = operations.iter().rposition(|operation| {
            operation.tag() == DiffTag::Equal
                && operation.old_range().len() >= MIN_ANCHOR_LENGTH
                && operation.old_range().end.max(operation.new_range().end) > WINDOW_LENGTH / 2
        });
        if let Some(index) = last_anchor {
            operations.truncate(index + 1);
        }
        for operation in operations {
            let old_range = old_start..old_start + operation.old_range().len();
            let new_range = new_start..new_start + operation.new_range().len();
            (old_start, new_start) = (old_range.end, new_range.end);
            hunks.push((operation.tag(), old_range, new_range));
        }
    }
    hunks.push((DiffTag::Equal, old_end..old.len(), new_end..new.len()));
    hunks
}

/// An inline word diff from `old` to `new`. A theme without colours gets `[-..-]` and `[+..+]`.
pub fn format_diff(
    options: RenderOptions,
    old: &str,
    new: &str,
    unchanged_style: Style,
) -> StyledText {
    fn split_tokens(text: &str) -> Vec<&str> {
        split_words_and_spaces(text)
            .into_iter()
            .map(|token| token.slice(text))
            .collect()
    }
    let (old, new) = (split_tokens(old), split_tokens(new));
    let append_change = |styled: StyledText, words: &[&str], role, [open, close]: [&str; 2]| {
        let (words, style) = (words.concat(), options.theme[role]);
        match style.fg.or(style.bg) {
            None if !words.is_empty() => styled.append(format!("{open}{words}{close}"), style),
            _ => styled.append(words, style),
        }
    };
    let mut styled = StyledText::default();
    for (tag, old_range, new_range) in diff_in_windows(&old, &new) {
        if tag == DiffTag::Equal {
            styled = styled.append(new[new_range].concat(), unchanged_style);
        } else {
            styled = append_change(styled, &old[old_range], StyleRole::Removed, ["[-", "-]"]);
            styled = append_change(styled, &new[new_range], StyleRole::Added, ["[+", "+]"]);
        }
    }
    styled
}

pub struct DiffPanel {
    changes: StyledText,
    pub height: u16,
}

impl DiffPanel {
    pub fn new(options: RenderOptions, area: Rect, app: &App) -> Self {
        let changes = format_diff(
            options,
            &app.current_segment().original,
            &app.current_segment().text,
            Style::new(),
        );
        let height = saturate_to_u16(
            1 + options
                .layout_text(&changes.text, inset(area, 2).width)
                .height(),
        );
        Self { changes, height }
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect, app: &App) {
        let detail = if app.current_segment().is_edited() {
            "against the original MT"
        } else {
            "none"
        };
        let area = canvas.draw_panel(
            area,
            "Changes",
            StyledText::new(detail, canvas.style(StyleRole::Muted)),
        );
        let cursor = app.cursor().min(self.changes.text.len());
        let (row, _) = canvas
            .options
            .layout_text(&self.changes.text, area.width)
            .locate(cursor);
        let first_row = crate::canvas::compute_scroll_offset(
            row,
            usize::from(self.height) - 1,
            area.height.into(),
        );
        canvas.draw_paragraph(area, &self.changes, first_row);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn diff_across_windows_reports_only_changed_tokens() {
        let words: Vec<String> = (0..5 * WINDOW_LENGTH)
            .map(|index| index.to_string())
            .collect();
        let old: Vec<&str> = words.iter().map(String::as_str).collect();
        let mut new = old.clone();
        new.drain(1500..1520);
        new.splice(390..390, ["inserted"; 50]);
        new[3] = "replaced";
        let hunks = diff_in_windows(&old, &new);
        let changed: Vec<_> = (hunks.into_iter())
            .filter(|(tag, ..)| *tag != DiffTag::Equal)
            .map(|(_, old_range, new_range)| (old_range, new_range))
            .collect();
        assert_eq!(
            changed,
            [(3..4, 3..4), (390..390, 390..440), (1500..1520, 1550..1550)]
        );
    }
}
