//! Decides whether a target can be written into an XML file.

use std::collections::HashSet;

use postedit_text::code::{CodeIndex, ViolationKind, find_violations};
use postedit_text::inline::{TextPart, split_at_stand_ins};

use crate::Segment;
use crate::file_format::InvalidTarget;
use crate::xml::mask::is_restricted_control;
use crate::xml::splice::is_xml_character;

/// Whether `target` makes valid XML out of the segment's own codes.
pub fn check_target(
    is_xml_1_1: bool,
    segment: &Segment,
    target: &str,
) -> Result<(), InvalidTarget> {
    let codes = CodeIndex::new(&segment.codes);
    // A file that already refers to a control character is no less valid for keeping it.
    let own_characters = segment.source.chars().chain(segment.target.chars());
    let own_controls: HashSet<char> = own_characters
        .filter(|&c| is_restricted_control(c))
        .collect();
    let is_storable = |c: char| {
        is_xml_character(c) || own_controls.contains(&c) || (is_restricted_control(c) && is_xml_1_1)
    };
    for piece in split_at_stand_ins(target) {
        match piece {
            TextPart::Text(text) => {
                if let Some(c) = text.chars().find(|&c| !is_storable(c)) {
                    return Err(InvalidTarget::Character(c));
                }
            }
            TextPart::Tag(label) if codes.get(label).is_none() => {
                return Err(InvalidTarget::UnknownTag(label.to_owned()));
            }
            TextPart::Tag(_) => {}
        }
    }
    check_codes(segment, target)
}

/// Fails on the first violation that the format forbids. Protected text may stay as it was
/// delivered, since the client may have localized it on purpose.
pub fn check_codes(segment: &Segment, target: &str) -> Result<(), InvalidTarget> {
    let mut violations = find_violations(&segment.source, target, &segment.codes);
    violations.retain(|violation| violation.kind != ViolationKind::Overlapping);
    if violations.is_empty() {
        return Ok(());
    }
    let is_about_text = |kind| {
        use ViolationKind::{ProtectedTextChanged, ProtectedTextDeleted};
        matches!(kind, ProtectedTextChanged | ProtectedTextDeleted)
    };
    let delivered: HashSet<_> = find_violations(&segment.source, &segment.target, &segment.codes)
        .into_iter()
        .filter(|violation| is_about_text(violation.kind))
        .map(|violation| (violation.kind, violation.subject))
        .collect();
    violations
        .into_iter()
        .find(|violation| !delivered.contains(&(violation.kind, violation.subject.clone())))
        .map_or(Ok(()), |violation| Err(InvalidTarget::Code(violation)))
}
