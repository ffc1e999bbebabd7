//! The JSON Lines record of one segment, which `check`, `label` and label files all write. Field
//! names and their order are a public interface; offsets count code points.

use std::fmt::Display;

use postedit_checks::Finding;
use postedit_qe::{Edit, GapTag, Operation, Severity, SourceTag, TargetTag};
use postedit_text::{Gap, Sentence, SentencePair, SourceWord, Span, TargetWord};
use serde::Serialize;

use crate::suggestion_service::SuggestionRecord;
use crate::{CheckedSegment, SegmentPrediction};

/// A field that is `None` is omitted. Label files add the fields of `Header` to the record, and
/// those of `Provenance` to each label and link.
#[derive(Serialize)]
pub struct SegmentRecord<'a, Header = (), Provenance = ()> {
    /// Set if the command has several input files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<&'a str>,
    id: &'a str,
    source: &'a str,
    target: &'a str,
    pub assessed: bool,
    #[serde(flatten)]
    header: Header,
    #[serde(skip_serializing_if = "Option::is_none")]
    threshold: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hter: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_penalty: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_words: Option<Vec<WordRecord<'a, Provenance>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_words: Option<Vec<WordRecord<'a, Provenance>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gaps: Option<Vec<LabelRecord<Provenance>>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    lacks_links: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<Vec<LinkRecord<Provenance>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap_links: Option<Vec<LinkRecord<Provenance>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edits: Option<Vec<EditRecord>>,
    /// Why the segment is not assessed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    findings: Option<Vec<FindingRecord<'a>>>,
}

#[derive(Serialize)]
pub struct WordRecord<'a, Provenance> {
    text: &'a str,
    #[serde(flatten)]
    span: SpanRecord,
    #[serde(flatten)]
    label: Option<LabelRecord<Provenance>>,
}

/// The label of a word or a gap.
#[derive(Serialize)]
pub struct LabelRecord<Provenance> {
    pub p: f32,
    /// The OK/BAD tag before refinement. A gap has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bad: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<TagRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    #[serde(flatten)]
    pub provenance: Provenance,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum TagRecord {
    /// From a model that predicts no alignment.
    Bad,
    #[serde(untagged)]
    Source(SourceTag),
    #[serde(untagged)]
    Target(TargetTag),
    #[serde(untagged)]
    Gap(GapTag),
}

#[derive(Serialize)]
struct SpanRecord {
    start: usize,
    end: usize,
}

#[derive(Serialize)]
pub struct LinkRecord<Provenance> {
    pub source: SourceWord,
    #[serde(flatten)]
    pub end: LinkEnd,
    pub p: f32,
    #[serde(flatten)]
    pub provenance: Provenance,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LinkEnd {
    Target(TargetWord),
    Gap(Gap),
}

#[derive(Serialize)]
pub struct EditRecord {
    op: Operation,
    source: Vec<SourceWord>,
    target: Vec<TargetWord>,
    gap: Option<Gap>,
    p: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    severity: Option<Severity>,
    suggestions: Vec<String>,
    #[serde(rename = "wordings", skip_serializing_if = "Option::is_none")]
    suggestion_records: Option<Vec<SuggestionRecord>>,
    /// Replaces `severity` in label files, which have that field last.
    #[serde(rename = "severity", skip_serializing_if = "Option::is_none")]
    annotated_severity: Option<Severity>,
}

#[derive(Serialize)]
struct FindingRecord<'a> {
    rule: &'static str,
    severity: Severity,
    message: &'a str,
    source: Vec<SpanRecord>,
    target: Vec<SpanRecord>,
    key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<FixRecord<'a>>,
}

#[derive(Serialize)]
struct FixRecord<'a> {
    #[serde(flatten)]
    span: SpanRecord,
    replacement: &'a str,
}

impl<'a, Header, Provenance> SegmentRecord<'a, Header, Provenance> {
    /// An unassessed record without any optional field.
    pub fn new(id: &'a str, pair: &'a SentencePair, header: Header) -> Self {
        Self {
            file: None,
            id,
            source: pair.source.text(),
            target: pair.target.text(),
            assessed: false,
            header,
            threshold: None,
            hter: None,
            expected_penalty: None,
            source_words: None,
            target_words: None,
            gaps: None,
            lacks_links: false,
            links: None,
            gap_links: None,
            edits: None,
            reason: None,
            findings: None,
        }
    }
}

impl<'a> SegmentRecord<'a> {
    pub fn assessed(id: &'a str, pair: &'a SentencePair, prediction: &SegmentPrediction) -> Self {
        let (assessment, probabilities) = (&prediction.assessment, &prediction.probabilities);
        let (bad, tags) = (&assessment.binary_tags, &assessment.tags);
        let lacks_links = assessment.lacks_links;
        let create_label = |((&p, &bad), tag): ((&f32, &bool), TagRecord)| LabelRecord {
            p,
            bad: (!matches!(tag, TagRecord::Gap(_))).then_some(bad),
            tag: Some(if bad && lacks_links {
                TagRecord::Bad
            } else {
                tag
            }),
            severity: None,
            provenance: (),
        };
        let source = (probabilities.source.iter().zip(&bad.source))
            .zip(tags.source.iter().copied().map(TagRecord::Source));
        let target = (probabilities.target.iter().zip(&bad.target))
            .zip(tags.target.iter().copied().map(TagRecord::Target));
        let gaps = (probabilities.gaps.iter().zip(&bad.gaps))
            .zip(tags.gaps.iter().copied().map(TagRecord::Gap));
        let create_link = |source, end, p| LinkRecord {
            source,
            end,
            p,
            provenance: (),
        };
        let links = (assessment.links.iter())
            .map(|link| create_link(link.source, LinkEnd::Target(link.target), link.p));
        let gap_links = (assessment.gap_links.iter())
            .map(|link| create_link(link.source, LinkEnd::Gap(link.gap), link.p));
        Self {
            assessed: true,
            threshold: Some(prediction.threshold),
            hter: Some(prediction.hter),
            expected_penalty: Some(assessment.expected_penalty()),
            source_words: Some(build_word_records(&pair.source, source.map(create_label))),
            target_words: Some(build_word_records(&pair.target, target.map(create_label))),
            gaps: Some(gaps.map(create_label).collect()),
            lacks_links,
            links: Some(links.collect()),
            gap_links: Some(gap_links.collect()),
            edits: Some(assessment.edits.iter().map(EditRecord::from_edit).collect()),
            ..Self::new(id, pair, ())
        }
    }

    pub fn unassessed(id: &'a str, pair: &'a SentencePair, reason: impl Display) -> Self {
        Self {
            reason: Some(reason.to_string()),
            ..Self::new(id, pair, ())
        }
    }

    /// Removes the fields derived from the alignment, without which every BAD word would be a DEL.
    pub fn remove_alignment_fields(&mut self) {
        (self.source_words, self.edits) = (None, None);
        (self.links, self.gap_links) = (None, None);
        let words = self.target_words.iter_mut().flatten();
        for label in words.flat_map(|word| &mut word.label) {
            label.tag = None;
        }
    }

    pub(crate) fn from_checked(checked: &'a CheckedSegment) -> Self {
        let (id, pair) = (&checked.segment.id, &checked.pair);
        let mut record = match &checked.prediction {
            Ok(prediction) => Self::assessed(id, pair, prediction),
            Err(reason) => Self::unassessed(id, pair, *reason),
        };
        for (edit, suggestions) in record.edits.iter_mut().flatten().zip(&checked.suggestions) {
            let texts = suggestions.iter().map(|suggestion| suggestion.text.clone());
            edit.suggestions = texts.collect();
            edit.suggestion_records = Some(suggestions.clone());
        }
        let finding = |finding: &'a Finding| FindingRecord {
            rule: finding.kind.name(),
            severity: finding.severity,
            message: &finding.message,
            source: build_span_records(record.source, &finding.source),
            target: build_span_records(record.target, &finding.target),
            key: finding
                .compute_key(record.source, record.target)
                .to_string(),
            fix: finding.fix.as_ref().map(|fix| FixRecord {
                span: build_span_records(record.target, &[fix.span]).remove(0),
                replacement: &fix.replacement,
            }),
        };
        record.findings = Some(checked.findings.iter().map(finding).collect());
        record
    }
}

impl EditRecord {
    fn from_edit(edit: &Edit) -> Self {
        Self {
            op: edit.op,
            source: edit.source.clone(),
            target: edit.target.clone(),
            gap: edit.gap,
            p: edit.p,
            severity: edit.severity,
            suggestions: Vec::new(),
            suggestion_records: None,
            annotated_severity: None,
        }
    }

    /// An edit of a label file, with the `severity` of its labels.
    pub fn from_annotated_edit(edit: &Edit, severity: Option<Severity>) -> Self {
        Self {
            severity: None,
            annotated_severity: severity,
            ..Self::from_edit(edit)
        }
    }
}

/// `labels` has one element for each word of `sentence`, or none.
pub fn build_word_records<Provenance>(
    sentence: &Sentence,
    labels: impl IntoIterator<Item = LabelRecord<Provenance>>,
) -> Vec<WordRecord<'_, Provenance>> {
    let mut labels = labels.into_iter();
    let spans = build_span_records(sentence.text(), sentence.spans());
    let create_word = |(text, span)| WordRecord {
        text,
        span,
        label: labels.next(),
    };
    sentence.words().zip(spans).map(create_word).collect()
}

fn build_span_records(text: &str, spans: &[Span]) -> Vec<SpanRecord> {
    let starts: Vec<usize> = text.char_indices().map(|(start, _)| start).collect();
    let to_char_offset = |offset| starts.partition_point(|&start| start < offset);
    let span_record = |span: &Span| SpanRecord {
        start: to_char_offset(span.start),
        end: to_char_offset(span.end),
    };
    spans.iter().map(span_record).collect()
}
