//! The text of the XLIFF note or PO comment that holds a segment's flag, such as
//! `Flag (postedit): Which valve?`. In a unit with several segments, it also names the segment.

use std::sync::LazyLock;

use regex::Regex;

/// `comment` as it is read back: lines are trimmed, and other control characters are spaces.
pub fn normalize_comment(comment: &str) -> String {
    let is_unwritable = |c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    let lines = comment.lines();
    let lines = lines.map(|line| line.replace(is_unwritable, " ").trim().to_owned());
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// The note for the segment at `segment_index` among the `segment_count` segments of its unit.
pub fn format_flag_note(comment: &str, segment_index: usize, segment_count: usize) -> String {
    let label = match segment_count {
        1 => "Flag (postedit)".to_owned(),
        _ => format!("Flag (postedit, segment {})", segment_index + 1),
    };
    if comment.is_empty() {
        label
    } else {
        format!("{label}: {comment}")
    }
}

/// The segment index and the comment, if `note` is a flag on one of `segment_count` segments.
pub fn parse_flag_note(note: &str, segment_count: usize) -> Option<(usize, &str)> {
    static FLAG_NOTE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)\AFlag \(postedit(?:, segment ([0-9]+))?\)(?::(.*))?\z")
            .expect("the pattern is valid")
    });
    let groups = FLAG_NOTE.captures(note.trim())?;
    let number = groups.get(1).map_or("1", |number| number.as_str());
    let index = number.parse::<usize>().ok()?.checked_sub(1)?;
    let comment = groups.get(2).map_or("", |comment| comment.as_str().trim());
    (index < segment_count).then_some((index, comment))
}

/// Removes the flags from `notes`, and returns the comment of each of `segment_count` segments.
/// Several notes on one segment are the lines of its comment.
pub fn extract_flags(notes: &mut Vec<String>, segment_count: usize) -> Vec<Option<String>> {
    let mut comments: Vec<Option<String>> = vec![None; segment_count];
    notes.retain(|note| {
        let Some((index, line)) = parse_flag_note(note, segment_count) else {
            return true;
        };
        match &mut comments[index] {
            Some(comment) => comment.extend(["\n", line]),
            comment => *comment = Some(line.to_owned()),
        }
        false
    });
    let normalize = |comment: Option<String>| comment.as_deref().map(normalize_comment);
    comments.into_iter().map(normalize).collect()
}
