//! Reads glossaries that have one term in each row.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use postedit_formats::Segment;
use postedit_formats::input::{ReferenceFile, ReferenceUnit};
use postedit_text::LanguagePair;

use super::Term;
use super::status::{ApprovalStatus, is_prohibition_note};
use crate::bilingual;

/// Reads the CSV or TSV file at `path` for `pair`, which is one of the job's `pairs`.
pub(super) fn read_table(
    path: &Path,
    pair: Option<&LanguagePair>,
    pairs: &[LanguagePair],
) -> Result<Vec<Term>> {
    collect_terms(ReferenceFile::read(path, pair)?, pair, pairs)
}

/// Source, target and a comment, between tabs, with no header and no quoting.
pub(super) fn read_omegat(text: &str, pairs: &[LanguagePair]) -> Result<Vec<Term>> {
    let parse_line = |line: &str| {
        let mut fields = line.split('\t').map(|field| field.trim().to_owned());
        let mut segment = Segment::new(String::new(), fields.next()?, fields.next()?);
        segment.notes = fields.filter(|note| !note.is_empty()).collect();
        (!segment.source.starts_with('#')).then(|| ReferenceUnit {
            segment,
            ..ReferenceUnit::default()
        })
    };
    let reference = ReferenceFile {
        units: text.lines().filter_map(parse_line).collect(),
        ..ReferenceFile::default()
    };
    ensure!(
        !reference.units.is_empty(),
        "no line has a term, a tab and a translation"
    );
    collect_terms(reference, None, pairs)
}

fn collect_terms(
    reference: ReferenceFile,
    pair: Option<&LanguagePair>,
    pairs: &[LanguagePair],
) -> Result<Vec<Term>> {
    bilingual::check_target_declared(&reference, pairs)?;
    // A skipped row could be the one that forbids a translation.
    if let Some(error) = reference.errors.first() {
        bail!("{error}");
    }
    let mut terms: Vec<(ApprovalStatus, Term)> = reference
        .units
        .into_iter()
        .map(parse_term)
        .collect::<Result<_>>()?;
    terms.retain(|(_, term)| {
        !term.source.is_empty() && term.targets.len() + term.forbidden.len() > 0
    });
    ensure!(
        !terms.is_empty(),
        bilingual::describe_empty_file("approved or forbidden terms", pair)
    );
    terms.sort_by_key(|(status, _)| *status);
    Ok(terms.into_iter().map(|(_, term)| term).collect())
}

fn parse_term(unit: ReferenceUnit) -> Result<(ApprovalStatus, Term)> {
    let parse_status = |text: &String| {
        ApprovalStatus::parse(text).with_context(|| {
            format!(
                "line {}: the status {text:?} is unknown; use preferred, allowed, forbidden or draft",
                unit.line
            )
        })
    };
    let mut statuses: Vec<ApprovalStatus> = unit
        .statuses
        .iter()
        .map(parse_status)
        .collect::<Result<_>>()?;
    let segment = unit.segment;
    let mut forbidden = Vec::new();
    for cell in &unit.forbidden_targets {
        if ApprovalStatus::parse(cell) == Some(ApprovalStatus::Forbidden) {
            statuses.push(ApprovalStatus::Forbidden);
        } else {
            let translations = cell.split([';', ',', '|', '\n']).map(str::trim);
            forbidden.extend(
                translations
                    .filter(|text| !text.is_empty())
                    .map(str::to_owned),
            );
        }
    }
    statuses.extend(
        segment
            .notes
            .iter()
            .any(|note| is_prohibition_note(note))
            .then_some(ApprovalStatus::Forbidden),
    );
    statuses.extend(
        segment
            .shows_machine_translation
            .then_some(ApprovalStatus::Unconfirmed),
    );
    let status = ApprovalStatus::combine(statuses).unwrap_or(ApprovalStatus::Approved);
    let mut term = Term {
        source: segment.source.trim().to_owned(),
        targets: Vec::new(),
        forbidden,
        notes: Vec::new(),
    };
    term.add_translation(segment.target.trim(), status, segment.notes);
    Ok((status, term))
}
