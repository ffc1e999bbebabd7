//! Labels with their provenance, label files, inter-annotator agreement and adjudication.

pub mod agreement;
pub mod batch;
mod blind;
mod contradiction;
mod dispute;
mod label;
pub mod label_file;
pub mod metrics;
mod positions;
mod propagation;
mod segment_labels;
#[cfg(test)]
mod tests;
pub mod wmt;

pub use blind::is_blind;
pub use contradiction::{Contradiction, ContradictionKind};
pub use dispute::{Dispute, Submission, merge_submissions};
pub use label::{
    AlignmentEdge, AnnotatorName, Label, LabelOrigin, LabelProvenance, LinkLabel, SignOff,
    TokenPosition,
};
use postedit_qe::{
    Assessment, BinaryTags, ErrorProbabilities, GapLink, GapTag, Link, RefinedTags, SourceTag,
    TargetTag,
};
use postedit_text::{Gap, LanguagePair, SentencePair, TargetWord};
pub use segment_labels::{Alignment, Labels};
use serde::{Deserialize, Serialize};

/// One segment of a batch. Its tokenization is fixed, since labels index the tokens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AnnotationItem {
    pub id: String,
    pub pair: SentencePair,
    /// `None` until a model, a file or an annotator provides labels.
    pub annotation: Option<Annotation>,
    pub languages: Option<LanguagePair>,
    /// The annotator starts from blank labels and sees no model labels.
    pub blind: bool,
    /// Unrecognized JSON fields of the record, which are written back unchanged.
    pub other_fields: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AnnotationStatus {
    #[default]
    Open,
    /// A person has confirmed every label.
    Done,
    Skipped,
}

/// The labels of one segment. Links are in order of their ends, each pair once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Annotation {
    pub source: Vec<Label<SourceTag>>,
    pub target: Vec<Label<TargetTag>>,
    pub gaps: Vec<Label<GapTag>>,
    pub links: Vec<LinkLabel<TargetWord>>,
    pub gap_links: Vec<LinkLabel<Gap>>,
    pub status: AnnotationStatus,
    /// The most recent annotator.
    pub annotator: Option<AnnotatorName>,
    /// Total annotation time.
    pub seconds: f32,
    pub comment: String,
}

impl Annotation {
    /// Every tag OK, and no links.
    pub fn blank(pair: &SentencePair) -> Self {
        let all_ok = BinaryTags::filled(false, pair.source.len(), pair.target.len());
        Self::new(
            &RefinedTags::new(&all_ok, &[]),
            &[],
            &[],
            LabelOrigin::Blank,
        )
    }

    /// Unreviewed labels that all have `origin`.
    pub fn new(
        tags: &RefinedTags,
        links: &[Link],
        gap_links: &[GapLink],
        origin: LabelOrigin,
    ) -> Self {
        fn create_labels<Tag: Copy>(tags: &[Tag], origin: LabelOrigin) -> Vec<Label<Tag>> {
            tags.iter().map(|&tag| Label::new(tag, origin)).collect()
        }
        let p = |p| (origin == LabelOrigin::Model).then_some(p);
        let link = |link: &Link| LinkLabel {
            p: p(link.p),
            ..LinkLabel::new(link.source, link.target, origin)
        };
        let gap_link = |link: &GapLink| LinkLabel {
            p: p(link.p),
            ..LinkLabel::new(link.source, link.gap, origin)
        };
        let mut annotation = Self {
            source: create_labels(&tags.source, origin),
            target: create_labels(&tags.target, origin),
            gaps: create_labels(&tags.gaps, origin),
            links: links.iter().map(link).collect(),
            gap_links: gap_links.iter().map(gap_link).collect(),
            ..Self::default()
        };
        annotation.sort_links();
        annotation
    }

    /// A model's labels, with its probabilities.
    pub fn from_assessment(assessment: &Assessment, probabilities: &ErrorProbabilities) -> Self {
        fn set_probabilities<Tag: PartialEq>(
            labels: &mut [Label<Tag>],
            ok: &Tag,
            probabilities: &[f32],
            bad: &[bool],
        ) {
            for ((label, &p), &bad) in labels.iter_mut().zip(probabilities).zip(bad) {
                label.p = Some(p);
                label.ok_before_refinement = !bad && label.tag != *ok;
            }
        }
        let Assessment {
            binary_tags: bad,
            tags,
            ..
        } = assessment;
        let mut annotation = Self::new(
            tags,
            &assessment.links,
            &assessment.gap_links,
            LabelOrigin::Model,
        );
        set_probabilities(
            &mut annotation.source,
            &SourceTag::Ok,
            &probabilities.source,
            &bad.source,
        );
        set_probabilities(
            &mut annotation.target,
            &TargetTag::Ok,
            &probabilities.target,
            &bad.target,
        );
        set_probabilities(
            &mut annotation.gaps,
            &GapTag::Ok,
            &probabilities.gaps,
            &bad.gaps,
        );
        for edit in &assessment.edits {
            for position in annotation.list_edit_positions(edit) {
                let severity = edit.severity;
                annotation.set_label(
                    position,
                    Label {
                        severity,
                        ..annotation.label(position)
                    },
                );
            }
        }
        annotation
    }

    /// Restores the order of the links, after a reader has filled them in.
    pub fn sort_links(&mut self) {
        fn sort<To: Copy + Ord>(links: &mut Vec<LinkLabel<To>>) {
            links.sort_by_key(LinkLabel::ends);
            links.dedup_by_key(|link| link.ends());
        }
        sort(&mut self.links);
        sort(&mut self.gap_links);
    }

    pub fn tags(&self) -> RefinedTags {
        RefinedTags {
            source: self.source.iter().map(|label| label.tag).collect(),
            target: self.target.iter().map(|label| label.tag).collect(),
            gaps: self.gaps.iter().map(|label| label.tag).collect(),
        }
    }

    /// The OK/BAD tags that the refined ones reduce to.
    pub fn binary_tags(&self) -> BinaryTags {
        fn binarize<Tag: PartialEq>(labels: &[Label<Tag>], ok: &Tag) -> Vec<bool> {
            labels.iter().map(|label| label.tag != *ok).collect()
        }
        BinaryTags {
            source: binarize(&self.source, &SourceTag::Ok),
            target: binarize(&self.target, &TargetTag::Ok),
            gaps: binarize(&self.gaps, &GapTag::Ok),
        }
    }

    /// The links as labels: each has probability 1.
    pub fn to_links(&self) -> Vec<Link> {
        let ends = self.links.iter().map(LinkLabel::ends);
        ends.map(|(source, target)| Link {
            source,
            target,
            p: 1.0,
        })
        .collect()
    }

    pub fn to_gap_links(&self) -> Vec<GapLink> {
        let ends = self.gap_links.iter().map(LinkLabel::ends);
        ends.map(|(source, gap)| GapLink {
            source,
            gap,
            p: 1.0,
        })
        .collect()
    }

    /// The provenance of every tag and every link.
    pub fn provenances(&self) -> impl Iterator<Item = &LabelProvenance> {
        (self.source.iter().map(|label| &label.provenance))
            .chain(self.target.iter().map(|label| &label.provenance))
            .chain(self.gaps.iter().map(|label| &label.provenance))
            .chain(self.links.iter().map(|link| &link.provenance))
            .chain(self.gap_links.iter().map(|link| &link.provenance))
    }

    /// Whether an annotator has edited, reviewed or skipped it.
    pub fn is_touched(&self) -> bool {
        self.annotator.is_some()
            || self.status != AnnotationStatus::Open
            || self.provenances().any(LabelProvenance::is_reviewed)
    }

    /// Whether the labels are final: the status is `Done`, or they come from a file that records no
    /// status.
    pub fn is_final(&self) -> bool {
        let is_final = |provenance: &LabelProvenance| {
            provenance.is_reviewed() || provenance.origin == LabelOrigin::Unspecified
        };
        match self.status {
            AnnotationStatus::Done => true,
            AnnotationStatus::Open => self.annotator.is_none() && self.provenances().all(is_final),
            AnnotationStatus::Skipped => false,
        }
    }

    /// Whether an annotator has set or confirmed every label.
    pub fn is_reviewed(&self) -> bool {
        self.provenances().all(LabelProvenance::is_reviewed)
    }
}
