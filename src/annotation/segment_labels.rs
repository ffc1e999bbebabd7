//! The gold or predicted labels of one segment: what files, metrics and agreement exchange.

use std::collections::BTreeSet;

use postedit_qe::{Assessment, BinaryTags, GapLink, Link, RefinedTags};
use postedit_text::{Gap, SourceWord, TargetWord};
use serde::{Deserialize, Serialize};

/// Every layer is optional. In `source`, `target` and `gaps`, `true` is BAD.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Labels {
    pub source: Option<Vec<bool>>,
    pub target: Option<Vec<bool>>,
    pub gaps: Option<Vec<bool>>,
    pub hter: Option<f32>,
    pub refined: Option<RefinedTags>,
    pub alignment: Option<Alignment>,
}

impl Labels {
    /// `tags` are refined only if there is an `alignment`.
    pub fn new(tags: &BinaryTags, alignment: Option<Alignment>, hter: Option<f32>) -> Self {
        let refine = |alignment: &Alignment| RefinedTags::new(tags, &alignment.links);
        Self {
            hter,
            refined: alignment.as_ref().map(refine),
            alignment,
            ..Self::from(tags)
        }
    }

    pub fn from_assessment(assessment: &Assessment, hter: f32) -> Self {
        let has_links = !assessment.lacks_links;
        Self {
            hter: Some(hter),
            refined: has_links.then(|| assessment.tags.clone()),
            alignment: has_links.then(|| Alignment {
                links: assessment.links.clone(),
                gap_links: assessment.gap_links.clone(),
            }),
            ..Self::from(&assessment.binary_tags)
        }
    }
}

impl From<&BinaryTags> for Labels {
    fn from(tags: &BinaryTags) -> Self {
        Self {
            source: Some(tags.source.clone()),
            target: Some(tags.target.clone()),
            gaps: Some(tags.gaps.clone()),
            ..Self::default()
        }
    }
}

/// Extended word alignment and gap links. As labels, all have probability 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Alignment {
    pub links: Vec<Link>,
    pub gap_links: Vec<GapLink>,
}

impl Alignment {
    /// Builds links of probability 1 from `(source, target)` and `(source, gap)` index pairs.
    pub fn from_indices(
        links: impl IntoIterator<Item = (usize, usize)>,
        gap_links: impl IntoIterator<Item = (usize, usize)>,
    ) -> Self {
        let link = |(source, target)| Link {
            source: SourceWord(source),
            target: TargetWord(target),
            p: 1.0,
        };
        let gap_link = |(source, gap)| GapLink {
            source: SourceWord(source),
            gap: Gap(gap),
            p: 1.0,
        };
        Self {
            links: links
                .into_iter()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(link)
                .collect(),
            gap_links: gap_links
                .into_iter()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(gap_link)
                .collect(),
        }
    }
}
