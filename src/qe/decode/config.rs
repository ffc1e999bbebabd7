//! The constants of the decoding rules, as the `decode` object of a bundle's manifest holds them.

use serde::{Deserialize, Serialize};

use super::EditClassifier;

/// A rule whose field is `None` is not applied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DecodeConfig {
    /// If `None`, segments are scored whole.
    pub sentences: Option<SentenceConfig>,
    pub span_repair: Option<SpanRepairConfig>,
    /// A number that the number check accepts is not an error at `focused`.
    pub trusts_number_check: bool,
    /// Fitted by `calibrate --mqm`.
    pub classifier: Option<EditClassifier>,
    pub edits: EditConfig,
}

impl DecodeConfig {
    /// The values for a one-pass bundle whose manifest has no `decode` object.
    pub fn for_one_pass() -> Self {
        Self {
            span_repair: Some(SpanRepairConfig::default()),
            sentences: Some(SentenceConfig::default()),
            trusts_number_check: true,
            classifier: None,
            edits: EditConfig::default(),
        }
    }
}

/// Decides which sentences have no counterpart. Word counts exclude punctuation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SentenceConfig {
    /// A shorter sentence may have no link by chance.
    pub min_unpaired_words: usize,
    pub max_unpaired_linked_share: f32,
    /// The share of linked words in the other sentences, below which links are no evidence.
    pub min_paired_linked_share: f32,
}

impl Default for SentenceConfig {
    fn default() -> Self {
        Self {
            min_unpaired_words: 3,
            max_unpaired_linked_share: 0.25,
            min_paired_linked_share: 0.5,
        }
    }
}

/// Links an unaligned source span to an unaligned target span at the same position.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpanRepairConfig {
    /// One word of either span must reach this: approximately the `focused` threshold.
    pub bad_threshold: f32,
    /// Every word must reach this. The tagger often flags only the source or only the target.
    pub candidate_threshold: f32,
    /// Longer spans are more often an omission next to an addition.
    pub max_span_words: usize,
    /// The probability of the added links.
    pub link_probability: f32,
}

impl Default for SpanRepairConfig {
    fn default() -> Self {
        Self {
            bad_threshold: 0.35,
            candidate_threshold: 0.2,
            max_span_words: 3,
            link_probability: 0.5,
        }
    }
}

/// The constants that turn tags into edits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EditConfig {
    /// Minimum `p_delete * p_error` for a DEL.
    pub deletion_threshold: f32,
    /// Minimum `p_error * p_major` for a major edit. Tuned for agreement with MQM raters.
    pub major_threshold: f32,
    /// Minimum probability at which an INS gap takes its most probable source word.
    pub min_gap_link_probability: f32,
}

impl Default for EditConfig {
    fn default() -> Self {
        Self {
            deletion_threshold: 0.35,
            major_threshold: 0.4,
            min_gap_link_probability: 0.1,
        }
    }
}
