//! One segment of a label file, in which any annotation layer may be missing.

use std::collections::BTreeSet;

use postedit_qe::{BinaryTags, GapTag, RefinedTags, SourceTag, TargetTag};
use postedit_text::{Sentence, Tokenization};
use serde::{Deserialize, Serialize};

use crate::{Alignment, Annotation, AnnotationItem, AnnotationStatus, Label, LabelOrigin, Labels};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelEntry {
    pub item: AnnotationItem,
    /// Layers absent from the file. `item` holds defaults for them, which are never written or
    /// compared.
    pub missing_layers: BTreeSet<AnnotationLayer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AnnotationLayer {
    Source,
    Target,
    Gaps,
    /// Whether a BAD source word is REP or INS.
    RefinedSource,
    /// Whether a BAD target word is REP or DEL.
    RefinedTarget,
    Links,
    /// The review status. Records written by `check` and `label` have none.
    Status,
}

/// The combined provenance of all labels in a record or a WMT split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProvenanceSummary {
    /// An annotator set or confirmed every label.
    Annotated,
    Predicted,
    Derived,
    Blank,
    Unstated,
    Mixed,
}

impl ProvenanceSummary {
    pub fn combine(kinds: impl IntoIterator<Item = Self>) -> Self {
        let merge = |one, other| if one == other { one } else { Self::Mixed };
        kinds.into_iter().reduce(merge).unwrap_or(Self::Blank)
    }

    /// The origin of a label that has no `origin` field.
    pub fn default_origin(self) -> LabelOrigin {
        match self {
            Self::Predicted => LabelOrigin::Model,
            Self::Derived => LabelOrigin::PostEdit,
            Self::Blank => LabelOrigin::Blank,
            Self::Annotated | Self::Unstated | Self::Mixed => LabelOrigin::Unspecified,
        }
    }
}

impl From<AnnotationItem> for LabelEntry {
    fn from(item: AnnotationItem) -> Self {
        let missing_layers = BTreeSet::new();
        Self {
            item,
            missing_layers,
        }
    }
}

impl LabelEntry {
    /// Annotates `item` with `labels`, whose lengths must match its word counts. OK/BAD tags are
    /// refined using the alignment.
    pub fn new(mut item: AnnotationItem, labels: &Labels, origin: LabelOrigin) -> Self {
        let refined = labels.refined.clone().unwrap_or_default();
        let source = resolve_bad_tags(&labels.source, &refined.source, &SourceTag::Ok);
        let target = resolve_bad_tags(&labels.target, &refined.target, &TargetTag::Ok);
        let gaps = resolve_bad_tags(&labels.gaps, &refined.gaps, &GapTag::Ok);
        let has_links = labels.alignment.is_some();
        if source.is_none() && target.is_none() && gaps.is_none() && !has_links {
            return item.into();
        }
        let (source_count, target_count) = (item.pair.source.len(), item.pair.target.len());
        let is_source_missing = source.is_none() && source_count > 0;
        let is_target_missing = target.is_none() && target_count > 0;
        let missing_layers = [
            (AnnotationLayer::Source, is_source_missing),
            (AnnotationLayer::Target, is_target_missing),
            (AnnotationLayer::Gaps, gaps.is_none()),
            (
                AnnotationLayer::RefinedSource,
                is_source_missing || (refined.source.len() < source_count && !has_links),
            ),
            (
                AnnotationLayer::RefinedTarget,
                is_target_missing || (refined.target.len() < target_count && !has_links),
            ),
            (AnnotationLayer::Links, !has_links),
            (AnnotationLayer::Status, true),
        ];
        let missing_layers = missing_layers.into_iter().filter(|layer| layer.1);

        let all_ok = BinaryTags::filled(false, source_count, target_count);
        let bad = BinaryTags {
            source: source.clone().unwrap_or(all_ok.source),
            target: target.clone().unwrap_or(all_ok.target),
            gaps: gaps.clone().unwrap_or(all_ok.gaps),
        };
        let alignment = labels.alignment.clone().unwrap_or_default();
        let mut tags = RefinedTags::new(&bad, &alignment.links);
        tags.source.splice(..refined.source.len(), refined.source);
        tags.target.splice(..refined.target.len(), refined.target);
        tags.gaps.splice(..refined.gaps.len(), refined.gaps);

        let mut annotation = Annotation::new(&tags, &alignment.links, &alignment.gap_links, origin);
        annotation.links.iter_mut().for_each(|link| link.p = None);
        annotation
            .gap_links
            .iter_mut()
            .for_each(|link| link.p = None);
        finalize_labels(
            &mut annotation.source,
            source,
            SourceTag::Ok,
            Some(SourceTag::Rep),
        );
        finalize_labels(
            &mut annotation.target,
            target,
            TargetTag::Ok,
            Some(TargetTag::Rep),
        );
        finalize_labels(&mut annotation.gaps, gaps, GapTag::Ok, None);
        item.annotation = Some(annotation);
        let missing_layers = missing_layers.map(|layer| layer.0).collect();
        Self {
            item,
            missing_layers,
        }
    }

    pub fn has_layer(&self, layer: AnnotationLayer) -> bool {
        self.item.annotation.is_some() && !self.missing_layers.contains(&layer)
    }

    /// Whether the labels are final: the status is `Done`, or the record has no status.
    pub fn is_final(&self) -> bool {
        self.is_done()
            || (self.item.annotation.is_some() && !self.has_layer(AnnotationLayer::Status))
    }

    pub fn is_done(&self) -> bool {
        let status = self.item.annotation.as_ref().map(|labels| labels.status);
        status == Some(AnnotationStatus::Done)
    }

    pub fn provenance_summary(&self) -> ProvenanceSummary {
        let Some(annotation) = &self.item.annotation else {
            return ProvenanceSummary::Blank;
        };
        if annotation.is_reviewed() {
            return ProvenanceSummary::Annotated;
        }
        let kinds = annotation.provenances().filter_map(|provenance| {
            Some(match provenance.origin {
                _ if provenance.is_reviewed() => ProvenanceSummary::Mixed,
                LabelOrigin::Blank => return None,
                LabelOrigin::Model => ProvenanceSummary::Predicted,
                LabelOrigin::PostEdit => ProvenanceSummary::Derived,
                LabelOrigin::Unspecified => ProvenanceSummary::Unstated,
                LabelOrigin::Propagated | LabelOrigin::Manual => ProvenanceSummary::Mixed,
            })
        });
        ProvenanceSummary::combine(kinds)
    }

    pub fn has_post_edit(&self) -> bool {
        (self.item.other_fields.get("post_edit")).is_some_and(|text| text.is_string())
    }

    pub fn post_edit(&self) -> Option<Sentence> {
        let text = self.item.other_fields.get("post_edit")?.as_str()?;
        // Records do not store their tokenization, so infer it from the word spans.
        let is_whitespace_tokenized =
            |side: &Sentence| side.words().eq(side.text().split_whitespace());
        let pair = &self.item.pair;
        Some(
            if is_whitespace_tokenized(&pair.source) && is_whitespace_tokenized(&pair.target) {
                Sentence::new(text, Tokenization::Whitespace)
            } else {
                Sentence::new(text, Tokenization::Raw)
            },
        )
    }

    /// The layers that are present. If the status is `Done`, OK/BAD tags are derived from the
    /// refined tags.
    pub fn labels(&self) -> Labels {
        fn tags_or_empty<T>(tags: Vec<T>, is_known: bool) -> Vec<T> {
            if is_known { tags } else { Vec::new() }
        }
        let Some(annotation) = &self.item.annotation else {
            return Labels::default();
        };
        let (mut bad, tags) = (annotation.binary_tags(), annotation.tags());
        if !self.is_done() {
            undo_refinement(&mut bad.source, &annotation.source);
            undo_refinement(&mut bad.target, &annotation.target);
        }
        // In any other record, `hter` is a model prediction.
        let has_gold_hter = self.has_post_edit()
            || (!self.is_done()
                && matches!(
                    self.provenance_summary(),
                    ProvenanceSummary::Unstated | ProvenanceSummary::Predicted
                ));
        let hter = self.item.other_fields.get("hter").filter(|_| has_gold_hter);
        Labels {
            source: self
                .has_layer(AnnotationLayer::Source)
                .then_some(bad.source),
            target: self
                .has_layer(AnnotationLayer::Target)
                .then_some(bad.target),
            gaps: self.has_layer(AnnotationLayer::Gaps).then_some(bad.gaps),
            hter: hter.and_then(|hter| Some(hter.as_f64()? as f32)),
            refined: Some(RefinedTags {
                source: tags_or_empty(tags.source, self.has_layer(AnnotationLayer::RefinedSource)),
                target: tags_or_empty(tags.target, self.has_layer(AnnotationLayer::RefinedTarget)),
                gaps: tags_or_empty(tags.gaps, self.has_layer(AnnotationLayer::Gaps)),
            }),
            alignment: self.has_layer(AnnotationLayer::Links).then(|| Alignment {
                links: annotation.to_links(),
                gap_links: annotation.to_gap_links(),
            }),
        }
    }
}

/// Returns `bad` if present, and otherwise the OK/BAD tags derived from `refined`.
fn resolve_bad_tags<T: PartialEq>(
    bad: &Option<Vec<bool>>,
    refined: &[T],
    ok: &T,
) -> Option<Vec<bool>> {
    let reduced = || refined.iter().map(|tag| tag != ok).collect();
    bad.clone().or_else(|| (!refined.is_empty()).then(reduced))
}

/// Sets `ok_before_refinement` on OK words that were refined to `rep`. If `bad` is `None`, resets
/// all `labels` to blank.
fn finalize_labels<T: Copy + PartialEq>(
    labels: &mut [Label<T>],
    bad: Option<Vec<bool>>,
    ok: T,
    rep: Option<T>,
) {
    for (index, label) in labels.iter_mut().enumerate() {
        match &bad {
            Some(bad) => label.ok_before_refinement = !bad[index] && Some(label.tag) == rep,
            None => *label = Label::new(ok, LabelOrigin::Blank),
        }
    }
}

fn undo_refinement<T>(bad: &mut [bool], labels: &[Label<T>]) {
    (bad.iter_mut().zip(labels)).for_each(|(bad, label)| *bad &= !label.ok_before_refinement);
}
