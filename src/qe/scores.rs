//! A model's output probabilities for one sentence pair.

use postedit_text::{Gap, SourceWord, TargetWord};
use serde::{Deserialize, Serialize};

use super::{BySensitivity, ScoredSentence};
use crate::decode::EditConfig;

/// A link is accepted if the mean of its two directional probabilities exceeds this.
pub const LINK_THRESHOLD: f32 = 0.4;

/// One value for each source word, each target word and each gap.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sides<T> {
    pub source: Vec<T>,
    pub target: Vec<T>,
    pub gaps: Vec<T>,
}

impl<T: Clone> Sides<T> {
    pub fn as_slices(&self) -> [&[T]; 3] {
        [&self.source, &self.target, &self.gaps]
    }

    pub fn filled(value: T, source_word_count: usize, target_word_count: usize) -> Self {
        Self {
            source: vec![value.clone(); source_word_count],
            target: vec![value.clone(); target_word_count],
            gaps: vec![value; target_word_count + 1],
        }
    }
}

/// The probability that a word is BAD, or that something is missing in a gap.
pub type ErrorProbabilities = Sides<f32>;

/// The original OK/BAD tags: `true` is BAD.
pub type BinaryTags = Sides<bool>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub source: SourceWord,
    pub target: TargetWord,
    pub p: f32,
}

impl Link {
    pub fn is_above_threshold(&self) -> bool {
        self.p > LINK_THRESHOLD
    }
}

/// The missing translation of `source` belongs in `gap`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GapLink {
    pub source: SourceWord,
    pub gap: Gap,
    pub p: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    #[serde(rename = "risks")]
    pub error_probabilities: BySensitivity<ErrorProbabilities>,
    /// Candidate links, including some below [`LINK_THRESHOLD`].
    pub links: Vec<Link>,
    /// The most probable gap of each source word, without a threshold.
    pub gap_links: Vec<GapLink>,
    pub hter: f32,
    /// `P(major | error)` for each word and gap.
    #[serde(rename = "major")]
    pub major_probabilities: Option<Sides<f32>>,
    /// For each target word, the probability that deleting it improves the translation. If `None`,
    /// Wei et al.'s rule alone determines DEL.
    #[serde(rename = "needless")]
    pub deletion_probabilities: Option<Vec<f32>>,
    /// The model predicts no links, so BAD tags are not refined into REP, INS or DEL.
    #[serde(default)]
    pub lacks_links: bool,
    /// This field and those below are set by decoding, and are not cached.
    #[serde(skip)]
    pub edit_config: EditConfig,
    /// The `focused` probabilities before the edit classifier changed them.
    #[serde(skip)]
    pub unclassified_probabilities: Option<ErrorProbabilities>,
    /// Empty unless the segment was scored as several sentences.
    #[serde(skip)]
    pub sentences: Vec<ScoredSentence>,
}

impl Scores {
    /// The tagger's own `focused` probabilities, on which severities and deletions are decided.
    pub(crate) fn tagger_probabilities(&self) -> &ErrorProbabilities {
        (self.unclassified_probabilities.as_ref()).unwrap_or(&self.error_probabilities.focused)
    }

    /// For a model that predicts only tags. Both sensitivities use `probabilities`.
    pub fn without_links(probabilities: ErrorProbabilities, hter: f32) -> Self {
        Self {
            error_probabilities: BySensitivity {
                focused: probabilities.clone(),
                thorough: probabilities,
            },
            hter,
            lacks_links: true,
            ..Self::default()
        }
    }
}
