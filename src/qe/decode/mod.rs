//! Every rule between a model's raw outputs and its edits.
//!
//! [`decode_scores`] applies the rules that do not depend on thresholds, once per sentence.
//! [`Assessment::new`] applies the rest, whenever a threshold changes.

mod accepted_numbers;
mod config;
mod edit_classifier;
mod edits;
mod refine;
mod unaligned_span_repair;
mod unpaired_sentences;

use postedit_text::SentencePair;

pub use self::accepted_numbers::AcceptedNumbers;
pub use self::config::{DecodeConfig, EditConfig, SentenceConfig, SpanRepairConfig};
pub use self::edit_classifier::{
    EDIT_FEATURE_COUNT, EditClassifier, EditFeatures, list_candidate_edits,
};
pub use self::edits::{Assessment, Edit, Operation};
pub use self::refine::{GapTag, RefinedTags, SourceTag, TargetTag, find_runs};
use crate::Scores;

/// Corrects the links and probabilities of the raw `scores` of `pair`, and attaches `config.edits`.
pub fn decode_scores(
    pair: &SentencePair,
    mut scores: Scores,
    numbers: &AcceptedNumbers,
    config: &DecodeConfig,
) -> Scores {
    scores.edit_config = config.edits;
    let probabilities = &scores.error_probabilities.focused;
    if let Some(config) = &config.span_repair {
        unaligned_span_repair::link_unaligned_spans(&mut scores.links, probabilities, config);
    }
    if config.trusts_number_check {
        accepted_numbers::clear_accepted_numbers(pair, &mut scores, numbers);
    }
    if let Some(config) = &config.sentences {
        unpaired_sentences::mark_unpaired_sentences(pair, &mut scores, config);
    }
    if let Some(classifier) = &config.classifier {
        classifier.apply(pair, &mut scores);
    }
    scores
}

#[cfg(test)]
fn create_links(indices: &[(usize, usize)]) -> Vec<crate::Link> {
    let create_link = |&(source, target): &(usize, usize)| crate::Link {
        source: postedit_text::SourceWord(source),
        target: postedit_text::TargetWord(target),
        p: 1.0,
    };
    indices.iter().map(create_link).collect()
}

#[cfg(test)]
mod tests {
    use postedit_text::Tokenization;

    use super::*;
    use crate::{ErrorProbabilities, Sensitivity, Severity, Sides, Thresholds};

    #[test]
    fn the_config_selects_the_rules_and_their_constants() {
        let pair = SentencePair::new("4180", "4180", Tokenization::Whitespace);
        let scores = Scores {
            links: create_links(&[(0, 0)]),
            lacks_links: false,
            major_probabilities: Some(Sides::filled(0.5, 1, 1)),
            ..Scores::without_links(
                ErrorProbabilities {
                    gaps: vec![0.0; 2],
                    ..Sides::filled(0.9, 1, 1)
                },
                0.0,
            )
        };
        let list_severities = |config: &DecodeConfig| -> Vec<_> {
            let numbers = AcceptedNumbers {
                source: pair.source.spans().to_vec(),
                target: pair.target.spans().to_vec(),
            };
            let scores = decode_scores(&pair, scores.clone(), &numbers, config);
            let assessment =
                Assessment::new(&pair, &scores, Sensitivity::Focused, Thresholds::default());
            assessment
                .edits
                .iter()
                .filter_map(|edit| edit.severity)
                .collect()
        };
        assert_eq!(list_severities(&DecodeConfig::for_one_pass()), []);
        assert_eq!(list_severities(&DecodeConfig::default()), [Severity::Major]);
        let json = r#"{"edits": {"major_threshold": 0.6}}"#;
        assert_eq!(
            list_severities(&serde_json::from_str(json).unwrap()),
            [Severity::Minor]
        );
    }
}
