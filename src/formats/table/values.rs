//! The optional fields that table rows and JSON Lines records have in common.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::file_format::RevisionSet;
use crate::{Segment, TranslationState};

/// Parses the spellings that spreadsheets write, in several UI languages. Empty is `false`.
pub fn parse_boolean(text: &str) -> Option<bool> {
    match &*text.trim().to_lowercase() {
        "true" | "yes" | "y" | "1" | "x" | "✓" | "wahr" | "ja" | "vrai" | "oui" | "verdadero"
        | "sí" => Some(true),
        "" | "-" | "false" | "no" | "n" | "0" | "falsch" | "nein" | "faux" | "non" | "falso" => {
            Some(false)
        }
        _ => None,
    }
}

/// Parses `40`, `40.0` or `40 characters`. `None` if `text` is empty or says that there is no limit.
pub fn parse_max_length(text: &str) -> Result<Option<usize>> {
    // Three digits after a separator are a digit group: `1.000` must not be read as 1.
    static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:max\.?:?\s*|<=\s*|≤\s*)?([0-9]+(?:[.,][0-9]{1,2})?(?:e\+?[0-9]+)?)\s*(?:chars?|characters?)?$")
            .expect("the pattern is valid")
    });
    let value = text.trim().nfkc().collect::<String>().to_lowercase();
    if matches!(
        &*value,
        "" | "-" | "-1" | "n/a" | "nan" | "none" | "unlimited" | "no limit" | "na" | "–" | "—"
    ) {
        return Ok(None);
    }
    let number = LIMIT
        .captures(&value)
        .and_then(|parts| parts[1].replace(',', ".").parse::<f64>().ok());
    let limit = number
        .filter(|number| number.fract() == 0.0)
        .map(|number| number as usize);
    let message = || format!("the maximum length {text:?} is not a whole number, such as 40");
    limit.map(Some).with_context(message)
}

/// Sets the original MT of `segment`, which becomes its draft if the post-edit is blank.
pub fn attach_machine_translation(mut segment: Segment, text: Option<String>) -> Segment {
    segment.machine_translation = text.filter(|text| !text.trim().is_empty());
    if let Some(text) = &segment.machine_translation
        && segment.target.trim().is_empty()
    {
        segment.target.clone_from(text);
        segment.state = TranslationState::Draft;
        segment.shows_machine_translation = true;
    }
    segment
}

/// The text for the target field at `index`: a changed target, or an MT that was confirmed unedited.
pub fn get_target_to_write<'a>(changes: &'a RevisionSet, index: usize) -> Option<&'a str> {
    let segment = &changes.segments[index];
    let confirms_mt =
        segment.shows_machine_translation && changes.state(index) == TranslationState::Confirmed;
    let confirmed_mt = confirms_mt.then_some(segment.target.as_str());
    changes.changed_target(index).or(confirmed_mt)
}
