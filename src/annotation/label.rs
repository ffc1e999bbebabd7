//! Labels of tokens and links, with their provenance.

use std::fmt;

use postedit_qe::{Operation, Severity};
use postedit_text::{Gap, SentencePair, SourceWord, TargetWord};
use serde::{Deserialize, Serialize};

/// Identifies a human annotator.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AnnotatorName(pub String);

impl fmt::Display for AnnotatorName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The origin of a label's value. Confirming the label does not change it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LabelOrigin {
    /// The OK that a blank segment starts with.
    #[default]
    Blank,
    Model,
    /// Derived from a post-edit.
    PostEdit,
    /// Read from a file that records no origin.
    #[serde(rename = "unstated")]
    Unspecified,
    /// Propagated from a change to another label.
    #[serde(rename = "rule")]
    Propagated,
    #[serde(rename = "person")]
    Manual,
}

/// Records that an annotator set or confirmed a label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SignOff {
    #[serde(rename = "by")]
    pub annotator: AnnotatorName,
    /// Cumulative annotation time of the segment at that point.
    pub seconds: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LabelProvenance {
    pub origin: LabelOrigin,
    /// `None` if the label is unreviewed.
    #[serde(rename = "review", default, skip_serializing_if = "Option::is_none")]
    pub sign_off: Option<SignOff>,
}

impl LabelProvenance {
    pub fn from_manual_edit(sign_off: &SignOff) -> Self {
        Self {
            origin: LabelOrigin::Manual,
            sign_off: Some(sign_off.clone()),
        }
    }

    pub fn is_reviewed(&self) -> bool {
        self.sign_off.is_some()
    }
}

impl From<LabelOrigin> for LabelProvenance {
    fn from(origin: LabelOrigin) -> Self {
        Self {
            origin,
            sign_off: None,
        }
    }
}

/// The tag of a word or gap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label<Tag> {
    pub tag: Tag,
    /// Only a tag other than OK has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// The model's probability of BAD. Later tag changes keep it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p: Option<f32>,
    /// Refinement changed the tag from OK to REP, so a file's `bad` is false. A tag change resets
    /// it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ok_before_refinement: bool,
    pub provenance: LabelProvenance,
}

impl<Tag> Label<Tag> {
    pub fn new(tag: Tag, origin: LabelOrigin) -> Self {
        Self {
            tag,
            severity: None,
            p: None,
            ok_before_refinement: false,
            provenance: origin.into(),
        }
    }

    pub(super) fn with_tag<Other>(self, tag: Other) -> Label<Other> {
        Label {
            tag,
            severity: self.severity,
            p: self.p,
            ok_before_refinement: self.ok_before_refinement,
            provenance: self.provenance,
        }
    }
}

/// A link from a source word to a target word or a gap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkLabel<To> {
    pub source: SourceWord,
    pub to: To,
    /// The model's probability, if it proposed the link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p: Option<f32>,
    pub provenance: LabelProvenance,
}

impl<To: Copy> LinkLabel<To> {
    pub fn new(source: SourceWord, to: To, provenance: impl Into<LabelProvenance>) -> Self {
        Self {
            source,
            to,
            p: None,
            provenance: provenance.into(),
        }
    }

    pub fn ends(&self) -> (SourceWord, To) {
        (self.source, self.to)
    }
}

/// The index of a source word, a target word or a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TokenPosition {
    Source(SourceWord),
    Target(TargetWord),
    Gap(Gap),
}

impl TokenPosition {
    /// The interleaved index alternates gaps and target words: gap 0, word 0, gap 1 and so on.
    pub fn from_interleaved_index(interleaved_index: usize) -> Self {
        match interleaved_index % 2 {
            0 => Self::Gap(Gap(interleaved_index / 2)),
            _ => Self::Target(TargetWord(interleaved_index / 2)),
        }
    }

    pub fn interleaved_index(self) -> Option<usize> {
        match self {
            Self::Source(_) => None,
            Self::Target(TargetWord(word)) => Some(2 * word + 1),
            Self::Gap(Gap(gap)) => Some(2 * gap),
        }
    }

    pub fn source_word(self) -> Option<SourceWord> {
        match self {
            Self::Source(word) => Some(word),
            _ => None,
        }
    }

    pub fn is_gap(self) -> bool {
        matches!(self, Self::Gap(_))
    }

    /// Whether `op` is a valid tag for this kind of position.
    pub fn allows_tag(self, op: Operation) -> bool {
        match self {
            Self::Source(_) => op != Operation::Del,
            Self::Target(_) => op != Operation::Ins,
            Self::Gap(_) => op == Operation::Ins,
        }
    }

    /// The quoted word or, for a gap, a description by the preceding word.
    pub fn describe(self, pair: &SentencePair) -> String {
        match self {
            Self::Source(word) => format!("\"{}\"", pair.source.word(word.0)),
            Self::Target(word) => format!("\"{}\"", pair.target.word(word.0)),
            Self::Gap(Gap(0)) => "the first gap".into(),
            Self::Gap(Gap(gap)) => format!("the gap after \"{}\"", pair.target.word(gap - 1)),
        }
    }
}

/// The two ends of a link or a gap link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AlignmentEdge {
    Word(SourceWord, TargetWord),
    Gap(SourceWord, Gap),
}

impl AlignmentEdge {
    /// `None` unless one of the two is in the source and the other in the target.
    pub fn between(one: TokenPosition, other: TokenPosition) -> Option<Self> {
        match (one.min(other), one.max(other)) {
            (TokenPosition::Source(source), TokenPosition::Target(word)) => {
                Some(Self::Word(source, word))
            }
            (TokenPosition::Source(source), TokenPosition::Gap(gap)) => {
                Some(Self::Gap(source, gap))
            }
            _ => None,
        }
    }

    /// The source's end comes first.
    pub fn ends(self) -> [TokenPosition; 2] {
        match self {
            Self::Word(source, word) => {
                [TokenPosition::Source(source), TokenPosition::Target(word)]
            }
            Self::Gap(source, gap) => [TokenPosition::Source(source), TokenPosition::Gap(gap)],
        }
    }

    pub fn other_end(self, end: TokenPosition) -> Option<TokenPosition> {
        let [source, target] = self.ends();
        (end == source)
            .then_some(target)
            .or((end == target).then_some(source))
    }
}
