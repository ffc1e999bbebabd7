//! Serializes label records: the fields of `check`, plus each label's provenance.

use std::io::Write;

use anyhow::Result;
use postedit_formats::export::write_json_line;
use postedit_pipeline::record::{
    EditRecord, LabelRecord, LinkEnd, LinkRecord, SegmentRecord, TagRecord, build_word_records,
};
use postedit_qe::SkipReason;
use postedit_text::{LanguagePair, SentencePair};
use serde::Serialize;
use serde_json::{Map, Value};

use super::{AnnotationLayer, LabelEntry, ProvenanceSummary};
use crate::wmt::FORMAT_VERSION;
use crate::{
    Annotation, AnnotationStatus, AnnotatorName, Label, LabelOrigin, LabelProvenance, LinkLabel,
};

pub fn write_entries(entries: &[LabelEntry], out: &mut impl Write) -> Result<()> {
    (entries.iter()).try_for_each(|entry| write_json_line(&serialize_entry(entry)?, out))
}

#[derive(Serialize)]
struct EntryRecord<'a> {
    #[serde(flatten)]
    segment: SegmentRecord<'a, HeaderRecord<'a>, ProvenanceRecord<'a>>,
    #[serde(flatten)]
    review: Option<ReviewRecord<'a>>,
}

#[derive(Serialize)]
struct HeaderRecord<'a> {
    labels: ProvenanceSummary,
    version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pair: Option<&'a LanguagePair>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    blind: bool,
}

#[derive(Serialize)]
struct ReviewRecord<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<AnnotationStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    annotator: Option<&'a AnnotatorName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<f32>,
    #[serde(skip_serializing_if = "str::is_empty")]
    comment: &'a str,
}

/// `by` is absent if no annotator reviewed the label.
#[derive(Serialize)]
struct ProvenanceRecord<'a> {
    origin: LabelOrigin,
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<&'a AnnotatorName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<f32>,
}

impl<'a> From<&'a LabelProvenance> for ProvenanceRecord<'a> {
    fn from(LabelProvenance { origin, sign_off }: &'a LabelProvenance) -> Self {
        Self {
            origin: *origin,
            by: sign_off.as_ref().map(|sign_off| &sign_off.annotator),
            seconds: sign_off.as_ref().map(|sign_off| sign_off.seconds),
        }
    }
}

/// The record of `entry`, followed by the unrecognized fields that it was read with.
fn serialize_entry(entry: &LabelEntry) -> Result<Map<String, Value>> {
    // Round-trips through a string, so that an `f32` prints as 0.3, not 0.30000001192092896.
    let mut fields: Map<_, _> =
        serde_json::from_str(&serde_json::to_string(&build_record(entry))?)?;
    for (key, value) in &entry.item.other_fields {
        fields.entry(key).or_insert_with(|| value.clone());
    }
    Ok(fields)
}

fn build_record(entry: &LabelEntry) -> EntryRecord<'_> {
    let (item, pair) = (&entry.item, &entry.item.pair);
    let header = HeaderRecord {
        labels: entry.provenance_summary(),
        version: FORMAT_VERSION,
        pair: item.languages.as_ref(),
        blind: item.blind,
    };
    let mut segment = SegmentRecord::new(&item.id, pair, header);
    let [source, target, gaps] = (item.annotation.as_ref())
        .map(|annotation| build_label_layers(entry, annotation))
        .unwrap_or_default();
    // Words are written even without tags, to preserve the tokenization.
    segment.source_words = Some(build_word_records(
        &pair.source,
        source.into_iter().flatten(),
    ));
    segment.target_words = Some(build_word_records(
        &pair.target,
        target.into_iter().flatten(),
    ));
    segment.gaps = gaps;
    let Some(annotation) = &item.annotation else {
        segment.reason = Some(describe_unassessed_reason(pair));
        return EntryRecord {
            segment,
            review: None,
        };
    };
    segment.assessed = true;
    if entry.has_layer(AnnotationLayer::Links) {
        segment.links = Some(build_link_records(&annotation.links, LinkEnd::Target));
        segment.gap_links = Some(build_link_records(&annotation.gap_links, LinkEnd::Gap));
    }
    let has_status = entry.has_layer(AnnotationLayer::Status);
    if has_status {
        let create_edit =
            |edit| EditRecord::from_annotated_edit(&edit, annotation.get_edit_severity(&edit));
        segment.edits = Some(annotation.edits().into_iter().map(create_edit).collect());
    }
    let review = Some(ReviewRecord {
        status: has_status.then_some(annotation.status),
        annotator: annotation.annotator.as_ref(),
        seconds: Some(annotation.seconds).filter(|&seconds| seconds > 0.0),
        comment: &annotation.comment,
    });
    EntryRecord { segment, review }
}

fn describe_unassessed_reason(pair: &SentencePair) -> String {
    SkipReason::from_pair(pair).map_or("it has no labels yet".into(), |reason| reason.to_string())
}

type LabelRecords<'a> = Vec<LabelRecord<ProvenanceRecord<'a>>>;

/// The labels of source words, target words and gaps. A layer that `entry` lacks is `None`.
fn build_label_layers<'a>(
    entry: &LabelEntry,
    annotation: &'a Annotation,
) -> [Option<LabelRecords<'a>>; 3] {
    use AnnotationLayer::{Gaps, RefinedSource, RefinedTarget, Source, Target};
    let (bad, has_layer) = (annotation.binary_tags(), |layer| entry.has_layer(layer));
    [
        has_layer(Source).then(|| {
            build_label_records(
                &annotation.source,
                &bad.source,
                TagRecord::Source,
                has_layer(RefinedSource),
            )
        }),
        has_layer(Target).then(|| {
            build_label_records(
                &annotation.target,
                &bad.target,
                TagRecord::Target,
                has_layer(RefinedTarget),
            )
        }),
        has_layer(Gaps)
            .then(|| build_label_records(&annotation.gaps, &bad.gaps, TagRecord::Gap, true)),
    ]
}

fn build_label_records<'a, Tag: Copy>(
    labels: &'a [Label<Tag>],
    bad: &[bool],
    to_tag_record: fn(Tag) -> TagRecord,
    is_refined: bool,
) -> LabelRecords<'a> {
    let create_record = |(label, &bad): (&'a Label<Tag>, &bool)| {
        let (bad, tag) = (bad && !label.ok_before_refinement, to_tag_record(label.tag));
        LabelRecord {
            p: label.p.unwrap_or(bad.into()),
            bad: (!matches!(tag, TagRecord::Gap(_))).then_some(bad),
            tag: is_refined.then_some(tag),
            severity: label.severity,
            provenance: (&label.provenance).into(),
        }
    };
    labels.iter().zip(bad).map(create_record).collect()
}

fn build_link_records<'a, To: Copy>(
    links: &'a [LinkLabel<To>],
    to_link_end: fn(To) -> LinkEnd,
) -> Vec<LinkRecord<ProvenanceRecord<'a>>> {
    let create_record = |link: &'a LinkLabel<To>| LinkRecord {
        source: link.source,
        end: to_link_end(link.to),
        p: link.p.unwrap_or(1.0),
        provenance: (&link.provenance).into(),
    };
    links.iter().map(create_record).collect()
}
