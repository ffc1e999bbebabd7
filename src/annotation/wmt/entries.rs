//! Reads and writes label entries in the WMT layout. The line-parallel files hold only final
//! labels. `PREFIX.records.jsonl` holds the full records: provenance, raw text and unfinished
//! segments.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use postedit_formats::LineReader;
use postedit_qe::{GapTag, SourceTag, TargetTag};
use postedit_text::{SentencePair, Tokenization};
use serde_json::json;

use super::read::{PARSERS, read_metadata};
use super::write::join_tokens;
use super::{SplitFile, SplitWriter, WmtSplit, infer_languages};
use crate::label_file::{self, AnnotationLayer, LabelEntry, ProvenanceSummary};
use crate::{AnnotationItem, Label, LabelOrigin, Labels, LinkLabel};

/// Returns the number of segments written to the line-parallel files.
pub fn write_entries(entries: &[LabelEntry], prefix: &Path, overwrite: bool) -> Result<usize> {
    let rows: Vec<&LabelEntry> = entries.iter().filter(|entry| entry.is_final()).collect();
    ensure!(
        !rows.is_empty(),
        "no segment is done, and the WMT layout holds only those that are; JSON Lines holds all"
    );
    let labels: Vec<Labels> = rows.iter().map(|row| row.labels()).collect();
    let all_have_layers = |layers: &[AnnotationLayer]| {
        (rows.iter()).all(|row| layers.iter().all(|&layer| row.has_layer(layer)))
    };
    let optional = [
        (SplitFile::Tags, all_have_layers(&[AnnotationLayer::Target])),
        (
            SplitFile::SourceTags,
            all_have_layers(&[AnnotationLayer::Source]),
        ),
        (
            SplitFile::RefinedTags,
            all_have_layers(&[AnnotationLayer::RefinedTarget, AnnotationLayer::Gaps]),
        ),
        (
            SplitFile::RefinedSourceTags,
            all_have_layers(&[AnnotationLayer::RefinedSource]),
        ),
        (SplitFile::Links, all_have_layers(&[AnnotationLayer::Links])),
        (
            SplitFile::GapLinks,
            all_have_layers(&[AnnotationLayer::Links]),
        ),
        (SplitFile::Hter, labels.iter().all(|row| row.hter.is_some())),
        (
            SplitFile::PostEdit,
            rows.iter().all(|row| row.has_post_edit()),
        ),
    ];
    let mut parts = vec![
        SplitFile::Metadata,
        SplitFile::Records,
        SplitFile::Source,
        SplitFile::Target,
    ];
    parts.extend(optional.iter().filter(|part| part.1).map(|part| part.0));
    let metadata = json!({"labels": ProvenanceSummary::combine(rows.iter().map(|row| row.provenance_summary()))});
    let replaced = optional.map(|part| part.0);
    let mut writer = SplitWriter::with_parts(prefix, metadata, parts, &replaced, overwrite)?;
    for (row, labels) in rows.iter().zip(&labels) {
        writer.write_segment(&row.item.pair, row.post_edit().as_ref(), labels)?;
    }
    label_file::write_entries(entries, writer.file_mut(SplitFile::Records))?;
    writer.finish()?;
    Ok(rows.len())
}

pub fn read_entries(prefix: &Path) -> Result<Vec<LabelEntry>> {
    let split = WmtSplit::open(prefix)?;
    let labels = if PARSERS.iter().any(|(part, _)| part.path(prefix).exists()) {
        split.read_labels(prefix)?
    } else {
        vec![Labels::default(); split.pairs.len()]
    };
    for (labels, line) in labels.iter().zip(1..) {
        check_tag_consistency(labels, prefix, line)?;
    }
    if SplitFile::Records.path(prefix).exists() {
        return merge_with_records(prefix, &split.pairs, &labels);
    }
    let metadata = read_metadata(&SplitFile::Metadata.path(prefix))?;
    let kind = metadata.and_then(|metadata| metadata.labels);
    let origin = kind.map_or(LabelOrigin::Unspecified, ProvenanceSummary::default_origin);
    let (post_edits, languages) = (
        split.read_post_edits()?.unwrap_or_default(),
        infer_languages(prefix),
    );
    let entry = |(index, (pair, labels)): (usize, (SentencePair, &Labels))| {
        let mut item = AnnotationItem {
            id: (index + 1).to_string(),
            pair,
            languages: languages.clone(),
            ..AnnotationItem::default()
        };
        if let Some(hter) = labels.hter {
            let hter = hter.to_string().parse::<f64>().ok();
            item.other_fields.insert("hter".into(), json!(hter));
        }
        if let Some(post_edit) = post_edits.get(index) {
            (item.other_fields).insert("post_edit".into(), json!(post_edit.text()));
        }
        LabelEntry::new(item, labels, origin)
    };
    let rows = split.pairs.into_iter().zip(&labels);
    Ok(rows.enumerate().map(entry).collect())
}

/// Checks that the refined tags reduce to the OK/BAD tags. An edit to only one of the two files
/// would otherwise be ignored silently.
fn check_tag_consistency(labels: &Labels, prefix: &Path, line: usize) -> Result<()> {
    // Refinement may make an OK word REP.
    fn is_consistent<T: PartialEq>(
        bad: &Option<Vec<bool>>,
        tags: &[T],
        ok: T,
        rep: Option<T>,
    ) -> bool {
        let mut pairs = bad.iter().flatten().zip(tags);
        pairs.all(|(&bad, tag)| bad == (*tag != ok) || Some(tag) == rep.as_ref())
    }
    let Some(tags) = &labels.refined else {
        return Ok(());
    };
    let mismatch_message = |refined: SplitFile, binary: SplitFile| {
        format!(
            "{}, line {line}: these tags do not reduce to those of {}; correct both, or delete one",
            refined.path(prefix).display(),
            binary.path(prefix).display()
        )
    };
    let (source, target) = (&labels.source, &labels.target);
    ensure!(
        is_consistent(source, &tags.source, SourceTag::Ok, Some(SourceTag::Rep)),
        mismatch_message(SplitFile::RefinedSourceTags, SplitFile::SourceTags)
    );
    ensure!(
        is_consistent(target, &tags.target, TargetTag::Ok, Some(TargetTag::Rep))
            && is_consistent(&labels.gaps, &tags.gaps, GapTag::Ok, None),
        mismatch_message(SplitFile::RefinedTags, SplitFile::Tags)
    );
    Ok(())
}

fn merge_with_records(
    prefix: &Path,
    pairs: &[SentencePair],
    labels: &[Labels],
) -> Result<Vec<LabelEntry>> {
    let path = SplitFile::Records.path(prefix);
    let mut entries = label_file::read_records(LineReader::open(&path)?, Tokenization::Whitespace)?;
    let rows: Vec<&mut LabelEntry> = entries.iter_mut().filter(|row| row.is_final()).collect();
    let (source, records) = (SplitFile::Source.path(prefix), path.display());
    let hint = "delete that file to read the layout without its provenance";
    ensure!(
        rows.len() == pairs.len(),
        "{} has {} lines, but {records} has {} records with final labels; {hint}",
        source.display(),
        pairs.len(),
        rows.len()
    );
    let words = |pair: &SentencePair| [join_tokens(&pair.source), join_tokens(&pair.target)];
    for (((row, pair), labels), line) in rows.into_iter().zip(pairs).zip(labels).zip(1..) {
        let location = || format!("{}, line {line}", prefix.display());
        ensure!(
            words(&row.item.pair) == words(pair),
            "{}: the words are not those in {records}; {hint}",
            location()
        );
        apply_line_edits(row, labels).with_context(location)?;
    }
    Ok(entries)
}

/// Applies manual edits of the line-parallel files to `entry`. A changed label gets
/// `LabelOrigin::Unspecified` and no reviewer.
fn apply_line_edits(entry: &mut LabelEntry, lines: &Labels) -> Result<()> {
    fn merge_tags<T: Clone + PartialEq>(
        stored: &mut [Label<T>],
        parsed: &[Label<T>],
        [stored_bad, parsed_bad]: [&Option<Vec<bool>>; 2],
        is_refined: bool,
    ) {
        let is_bad = |side: &Option<Vec<bool>>, index: usize| side.as_ref().map(|bad| bad[index]);
        for (index, (stored, parsed)) in stored.iter_mut().zip(parsed).enumerate() {
            let is_flipped =
                parsed_bad.is_some() && is_bad(stored_bad, index) != is_bad(parsed_bad, index);
            if is_flipped || (is_refined && stored.tag != parsed.tag) {
                *stored = parsed.clone();
            }
        }
    }
    fn merge_links<To: Copy + PartialEq>(
        stored: &mut Vec<LinkLabel<To>>,
        parsed: &[LinkLabel<To>],
    ) {
        let prefer_stored = |link: &LinkLabel<To>| {
            let same = stored.iter().find(|old| old.ends() == link.ends());
            same.unwrap_or(link).clone()
        };
        *stored = parsed.iter().map(prefer_stored).collect();
    }
    let (written, item) = (entry.labels(), entry.item.clone());
    let before = item.annotation.clone();
    let parsed = LabelEntry::new(item, lines, LabelOrigin::Unspecified);
    let annotation = entry.item.annotation.as_mut();
    let (stored, new) = annotation
        .zip(parsed.item.annotation.as_ref())
        .context("the record has no labels")?;
    let has_layer = |layer| parsed.has_layer(layer);
    let (source, target) = (
        [&written.source, &lines.source],
        [&written.target, &lines.target],
    );
    merge_tags(
        &mut stored.source,
        &new.source,
        source,
        has_layer(AnnotationLayer::RefinedSource),
    );
    merge_tags(
        &mut stored.target,
        &new.target,
        target,
        has_layer(AnnotationLayer::RefinedTarget),
    );
    merge_tags(
        &mut stored.gaps,
        &new.gaps,
        [&None, &None],
        has_layer(AnnotationLayer::Gaps),
    );
    if has_layer(AnnotationLayer::Links) {
        merge_links(&mut stored.links, &new.links);
        merge_links(&mut stored.gap_links, &new.gap_links);
    }
    if entry.item.annotation != before {
        entry.item.other_fields.shift_remove("edits");
        (entry.missing_layers)
            .retain(|&layer| layer == AnnotationLayer::Status || !has_layer(layer));
    }
    Ok(())
}
