//! Parses JSON Lines label records: from `write_entries`, `check` or `label`, or hand-written with
//! fewer fields.

use anyhow::{Context, Result, ensure};
use postedit_formats::{JsonRecord, LineReader, make_ids_unique};
use postedit_qe::{RefinedTags, Severity};
use postedit_text::{Gap, SentencePair, SourceWord, TargetWord, Tokenization};
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::word_offsets::{self, WordOffsets};
use super::{AnnotationLayer, LabelEntry, ProvenanceSummary};
use crate::wmt::{FORMAT_VERSION, parse_refined};
use crate::{
    Alignment, Annotation, AnnotationItem, AnnotationStatus, AnnotatorName, Label, LabelOrigin,
    LabelProvenance, Labels, LinkLabel, SignOff,
};

pub fn read_records(lines: LineReader, fallback: Tokenization) -> Result<Vec<LabelEntry>> {
    let name = lines.name().to_owned();
    let mut entries = Vec::new();
    for (line, line_number) in lines.zip(1usize..) {
        let line = line?;
        if !line.trim().is_empty() {
            let entry = parse_entry(&line, entries.len(), fallback);
            entries.push(entry.with_context(|| format!("{name}, line {line_number}"))?);
        }
    }
    make_ids_unique(entries.iter_mut().map(|entry| &mut entry.item.id).collect());
    Ok(entries)
}

/// Deserializes an enum variant name case-insensitively.
struct CaseInsensitive<T>(T);

impl<'a, T: DeserializeOwned> Deserialize<'a> for CaseInsensitive<T> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?.trim().to_lowercase();
        T::deserialize(name.into_deserializer()).map(Self)
    }
}

#[derive(Deserialize)]
struct ProvenanceInput {
    origin: Option<CaseInsensitive<LabelOrigin>>,
    by: Option<AnnotatorName>,
    seconds: Option<f32>,
}

/// The JSON label of a word or a gap.
#[derive(Deserialize)]
struct LabelInput {
    #[serde(flatten)]
    offsets: WordOffsets,
    p: Option<f32>,
    bad: Option<bool>,
    tag: Option<String>,
    severity: Option<CaseInsensitive<Severity>>,
    #[serde(flatten)]
    provenance: ProvenanceInput,
}

#[derive(Deserialize)]
struct LinkInput {
    source: usize,
    #[serde(rename = "target", alias = "gap")]
    to: usize,
    p: Option<f32>,
    #[serde(flatten)]
    provenance: ProvenanceInput,
}

/// A record's unparsed fields. Those not removed are preserved in `AnnotationItem::other_fields`.
struct RecordFields(Map<String, Value>);

impl RecordFields {
    fn remove(&mut self, key: &str) -> Option<Value> {
        let name = self.0.keys().find(|name| name.eq_ignore_ascii_case(key));
        let name = name?.clone();
        self.0.shift_remove(&name).filter(|value| !value.is_null())
    }

    fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let value = self.remove(key).map(serde_json::from_value).transpose();
        value.with_context(|| format!("{key:?}"))
    }

    /// Removes `key` only if it deserializes as `T`: a user's field may have the same name.
    fn take_if_valid<T: DeserializeOwned>(&mut self, key: &str) -> Option<T> {
        let value = T::deserialize(self.0.get(key)?).ok()?;
        self.0.shift_remove(key);
        Some(value)
    }
}

fn parse_entry(line: &str, index: usize, fallback: Tokenization) -> Result<LabelEntry> {
    let id = JsonRecord::parse(line)?.id()?;
    let mut fields = RecordFields(serde_json::from_str(line.trim_start_matches('\u{FEFF}'))?);
    fields.remove("id");
    if fields.0.contains_key("labels") {
        let version = fields.take_if_valid("version").unwrap_or(FORMAT_VERSION);
        ensure!(
            version <= FORMAT_VERSION,
            "labels of version {version} need a newer postedit"
        );
    }
    let mut take_labels =
        |key| anyhow::Ok(fields.take::<Vec<LabelInput>>(key)?.unwrap_or_default());
    let (mut source, mut target) = (take_labels("source_words")?, take_labels("target_words")?);
    let mut gaps = take_labels("gaps")?;
    if fields.take_if_valid("lacks_links") == Some(true) {
        fields.remove("links");
        fields.remove("gap_links");
        for record in source.iter_mut().chain(&mut target).chain(&mut gaps) {
            record.bad = record.tag.take().map(|tag| !tag.eq_ignore_ascii_case("OK"));
        }
    }
    let pair = parse_pair(&mut fields, &source, &target, fallback)?;
    let (source_count, target_count) = (pair.source.len(), pair.target.len());
    ensure!(
        gaps.is_empty() || gaps.len() == target_count + 1,
        "\"gaps\" has {}, but {target_count} target words have {} gaps",
        gaps.len(),
        target_count + 1
    );
    let links = take_links(&mut fields, "links", source_count, target_count)?;
    let gap_links = take_links(&mut fields, "gap_links", source_count, target_count + 1)?;

    let (source_bad, source_tags) = parse_tags(&source).context("\"source_words\"")?;
    let (target_bad, target_tags) = parse_tags(&target).context("\"target_words\"")?;
    let (gaps_bad, gap_tags) = parse_tags(&gaps).context("\"gaps\"")?;
    let labels = Labels {
        source: source_bad,
        target: target_bad,
        gaps: gaps_bad,
        hter: None,
        refined: Some(RefinedTags {
            source: source_tags,
            target: target_tags,
            gaps: gap_tags,
        }),
        alignment: (links.is_some() || gap_links.is_some())
            .then(|| Alignment::from_indices(link_indices(&links), link_indices(&gap_links))),
    };
    // Among records without `labels`, only those written by `check` have a `threshold`.
    let origin = match fields.take_if_valid::<CaseInsensitive<ProvenanceSummary>>("labels") {
        Some(CaseInsensitive(kind)) => kind.default_origin(),
        None if fields.0.contains_key("threshold") => LabelOrigin::Model,
        None => LabelOrigin::Unspecified,
    };
    let item = AnnotationItem {
        id: id.unwrap_or_else(|| (index + 1).to_string()),
        pair,
        languages: fields.take_if_valid("pair"),
        blind: fields.take_if_valid("blind").unwrap_or_default(),
        ..AnnotationItem::default()
    };
    let mut entry = match fields.take_if_valid("assessed") {
        Some(false) => {
            fields.remove("reason");
            item.into()
        }
        _ => LabelEntry::new(item, &labels, origin),
    };
    if let Some(annotation) = &mut entry.item.annotation {
        apply_label_metadata(&mut annotation.source, source);
        apply_label_metadata(&mut annotation.target, target);
        apply_label_metadata(&mut annotation.gaps, gaps);
        annotation.links = to_link_labels(links, TargetWord, origin);
        annotation.gap_links = to_link_labels(gap_links, Gap, origin);
        annotation.sort_links();
        annotation.annotator = fields.take("annotator")?;
        annotation.seconds = fields.take("seconds")?.unwrap_or_default();
        annotation.comment = fields.take("comment")?.unwrap_or_default();
        match fields.take::<CaseInsensitive<AnnotationStatus>>("status")? {
            Some(CaseInsensitive(status)) => {
                annotation.status = status;
                entry.missing_layers.remove(&AnnotationLayer::Status);
                // `edits` is derived from the labels.
                fields.remove("edits");
            }
            None => apply_edit_severities(annotation, fields.0.get("edits")),
        }
    }
    entry.item.other_fields = fields.0;
    Ok(entry)
}

fn parse_pair(
    fields: &mut RecordFields,
    source: &[LabelInput],
    target: &[LabelInput],
    fallback: Tokenization,
) -> Result<SentencePair> {
    let texts: [Option<String>; 2] = [fields.take("source")?, fields.take("target")?];
    ensure!(
        texts.iter().all(Option::is_some) || !target.is_empty(),
        "a record needs \"source\" and \"target\"; its other fields are {:?}",
        fields.0.keys().take(10).collect::<Vec<_>>()
    );
    let sentence = |text, words: &[LabelInput]| {
        let offsets: Vec<_> = words.iter().map(|word| &word.offsets).collect();
        word_offsets::build_sentence(text, &offsets, fallback)
    };
    let [source_text, target_text] = texts;
    Ok(SentencePair {
        source: sentence(source_text, source).context("\"source_words\"")?,
        target: sentence(target_text, target).context("\"target_words\"")?,
    })
}

fn take_links(
    fields: &mut RecordFields,
    key: &str,
    source_count: usize,
    target_count: usize,
) -> Result<Option<Vec<LinkInput>>> {
    let links: Option<Vec<LinkInput>> = fields.take(key)?;
    for LinkInput { source, to, .. } in links.iter().flatten() {
        ensure!(
            *source < source_count && *to < target_count,
            "{key:?}: the link {source}-{to} points past the end of a sentence; indices count from 0"
        );
    }
    Ok(links)
}

fn link_indices(links: &Option<Vec<LinkInput>>) -> impl Iterator<Item = (usize, usize)> {
    links.iter().flatten().map(|link| (link.source, link.to))
}

/// Returns one side's OK/BAD tags and refined tags, each only if every element of `records` has
/// one.
fn parse_tags<T: DeserializeOwned>(records: &[LabelInput]) -> Result<(Option<Vec<bool>>, Vec<T>)> {
    let tags: Vec<&String> = records.iter().flat_map(|record| &record.tag).collect();
    let bad: Vec<bool> = records.iter().filter_map(|record| record.bad).collect();
    let count = if tags.is_empty() {
        bad.len()
    } else {
        tags.len()
    };
    ensure!(
        count == 0 || count == records.len(),
        "only {count} of the {} have a \"tag\"",
        records.len()
    );
    let refined = tags.into_iter().map(|tag| parse_refined(tag));
    let bad = Some(bad).filter(|bad| !bad.is_empty() && bad.len() == records.len());
    Ok((bad, refined.collect::<Result<_>>()?))
}

impl ProvenanceInput {
    fn into_provenance(self, fallback: LabelOrigin) -> LabelProvenance {
        let seconds = self.seconds.unwrap_or_default();
        LabelProvenance {
            origin: self.origin.map_or(fallback, |origin| origin.0),
            sign_off: self.by.map(|by| SignOff {
                annotator: by,
                seconds,
            }),
        }
    }
}

/// Discards 0 and 1, which are written for labels that no model predicted.
fn model_probability(p: Option<f32>) -> Option<f32> {
    p.filter(|&p| 0.0 < p && p < 1.0)
}

fn apply_label_metadata<T>(labels: &mut [Label<T>], records: Vec<LabelInput>) {
    for (label, record) in labels.iter_mut().zip(records) {
        label.p = model_probability(record.p);
        label.severity = record.severity.map(|severity| severity.0);
        label.provenance = record.provenance.into_provenance(label.provenance.origin);
    }
}

fn to_link_labels<To>(
    links: Option<Vec<LinkInput>>,
    to: fn(usize) -> To,
    origin: LabelOrigin,
) -> Vec<LinkLabel<To>> {
    let label = |link: LinkInput| LinkLabel {
        source: SourceWord(link.source),
        to: to(link.to),
        p: model_probability(link.p),
        provenance: link.provenance.into_provenance(origin),
    };
    links.into_iter().flatten().map(label).collect()
}

/// Copies each edit's severity to its BAD words and gap. `check` writes severities only on `edits`.
fn apply_edit_severities(annotation: &mut Annotation, edits: Option<&Value>) {
    #[derive(Deserialize)]
    struct EditInput {
        source: Vec<usize>,
        target: Vec<usize>,
        gap: Option<usize>,
        severity: Option<Severity>,
    }
    fn apply_severity<T>(
        labels: &mut [Label<T>],
        bad: &[bool],
        indices: &[usize],
        edit: &EditInput,
    ) {
        for &index in indices
            .iter()
            .filter(|&&position| bad.get(position) == Some(&true))
        {
            labels[index].severity = labels[index].severity.or(edit.severity);
        }
    }
    let edits = edits.and_then(|edits| Vec::<EditInput>::deserialize(edits).ok());
    let bad = annotation.binary_tags();
    for edit in &edits.unwrap_or_default() {
        apply_severity(&mut annotation.source, &bad.source, &edit.source, edit);
        apply_severity(&mut annotation.target, &bad.target, &edit.target, edit);
        apply_severity(&mut annotation.gaps, &bad.gaps, edit.gap.as_slice(), edit);
    }
}
