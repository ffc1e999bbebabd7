//! A logistic regression for the probability that an edit is on a real error.
//!
//! It shifts the log-odds of a candidate edit's words, until the edit has the predicted
//! probability. Edits thus remain a function of word probabilities and thresholds.

use postedit_text::SentencePair;
use serde::{Deserialize, Serialize};

use super::{Assessment, Edit, Operation};
use crate::{Scores, Sensitivity, Sides, Thresholds, logit, sigmoid};

/// The word threshold at which candidates are formed: below every `focused` threshold, and high
/// enough to keep neighboring errors apart.
const CANDIDATE_THRESHOLD: f32 = 0.2;
/// Features are computed from probabilities clamped to this distance from 0 and 1.
const MIN_FEATURE_PROBABILITY: f32 = 0.01;

pub const EDIT_FEATURE_COUNT: usize = 11;
pub type EditFeatures = [f32; EDIT_FEATURE_COUNT];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EditClassifier {
    pub intercept: f32,
    /// In the order of `extract_features`.
    pub weights: EditFeatures,
}

impl EditClassifier {
    /// Recomputes the `focused` probabilities of `scores` from the tagger's.
    pub fn apply(&self, pair: &SentencePair, scores: &mut Scores) {
        let mut probabilities = scores.tagger_probabilities().clone();
        for (edit, features) in list_candidate_edits(pair, scores) {
            let terms = self.weights.iter().zip(features);
            let log_odds = self.intercept + terms.map(|(weight, x)| weight * x).sum::<f32>();
            let shift = log_odds - logit(edit.p.min(1.0 - f32::EPSILON));
            let shift_probability =
                |p: &mut f32| *p = sigmoid(logit(p.min(edit.p).min(1.0 - f32::EPSILON)) + shift);
            for word in &edit.source {
                shift_probability(&mut probabilities.source[word.0]);
            }
            for word in &edit.target {
                shift_probability(&mut probabilities.target[word.0]);
            }
            if let Some(gap) = edit.gap {
                shift_probability(&mut probabilities.gaps[gap.0]);
            }
        }
        let previous = std::mem::replace(&mut scores.error_probabilities.focused, probabilities);
        scores.unclassified_probabilities.get_or_insert(previous);
    }
}

/// The edits that the classifier scores, with their features. An earlier
/// [`EditClassifier::apply`] has no effect on them.
pub fn list_candidate_edits(pair: &SentencePair, scores: &Scores) -> Vec<(Edit, EditFeatures)> {
    let mut scores = scores.clone();
    if let Some(probabilities) = scores.unclassified_probabilities.take() {
        scores.error_probabilities.focused = probabilities;
    }
    let thresholds = Thresholds::from_word_threshold(CANDIDATE_THRESHOLD);
    let edits = Assessment::new(pair, &scores, Sensitivity::Focused, thresholds).edits;
    let add_features = |edit| {
        let features = extract_features(pair, &scores, &edit);
        (edit, features)
    };
    edits.into_iter().map(add_features).collect()
}

fn extract_features(pair: &SentencePair, scores: &Scores, edit: &Edit) -> EditFeatures {
    let to_log_odds =
        |p: f32| logit(p.clamp(MIN_FEATURE_PROBABILITY, 1.0 - MIN_FEATURE_PROBABILITY));
    let find_source_maximum = |sides: &Sides<f32>| {
        let values = edit.source.iter().map(|word| sides.source[word.0]);
        to_log_odds(values.fold(0.0, f32::max))
    };
    let find_target_maximum = |sides: &Sides<f32>| {
        let values = edit.target.iter().map(|word| sides.target[word.0]);
        let gap_value = edit.gap.map_or(0.0, |gap| sides.gaps[gap.0]);
        to_log_odds(values.fold(gap_value, f32::max))
    };
    let source_words = edit.source.iter().map(|word| pair.source.word(word.0));
    let target_words = edit.target.iter().map(|word| pair.target.word(word.0));
    let mut words = source_words.clone().chain(target_words.clone());
    let is_punctuation = !words.any(|word| word.contains(char::is_alphanumeric));
    let is_copied = edit.op == Operation::Rep && source_words.eq(target_words);
    let target_index = edit.gap.map_or_else(|| edit.target[0].0, |gap| gap.0);
    let sentence = scores.find_sentence(target_index);
    let probabilities = &scores.error_probabilities;
    [
        to_log_odds(edit.p),
        find_target_maximum(&probabilities.focused),
        find_source_maximum(&probabilities.focused),
        find_target_maximum(&probabilities.thorough),
        (scores.major_probabilities.as_ref()).map_or(0.0, find_target_maximum),
        to_log_odds(sentence.hter),
        (sentence.words.target.len() as f32).ln(),
        (edit.op == Operation::Ins).into(),
        edit.source.is_empty().into(),
        is_punctuation.into(),
        is_copied.into(),
    ]
}

#[cfg(test)]
mod tests {
    use postedit_text::Tokenization;

    use super::*;
    use crate::ErrorProbabilities;

    #[test]
    fn an_edit_gets_the_predicted_probability_however_often_it_is_applied() {
        let pair = SentencePair::new("x", "a b c d", Tokenization::Whitespace);
        let mut probabilities = ErrorProbabilities::filled(0.0, 1, 4);
        probabilities.target = vec![0.5, 0.8, 0.1, 0.0];
        let mut scores = Scores::without_links(probabilities, 0.0);
        // Divides the odds of an edit by four.
        let mut classifier = EditClassifier {
            intercept: -4.0_f32.ln(),
            weights: [0.0; EDIT_FEATURE_COUNT],
        };
        classifier.weights[0] = 1.0;
        for _ in 0..2 {
            classifier.apply(&pair, &mut scores);
            let actual = &scores.error_probabilities.focused.target;
            for (actual, expected) in actual.iter().zip([0.2, 0.5, 0.1, 0.0]) {
                assert!((actual - expected).abs() < 1e-5, "{actual} != {expected}");
            }
        }
    }
}
