//! Finds the smallest change of a segment's threshold that adds or removes an edit.

use super::{Edit, ErrorProbabilities, Thresholds, logit, sigmoid};

/// Thresholds are kept this far from 0 and 1, where log-odds are infinite.
const EPSILON: f32 = 1e-6;

/// Bounds the search in a very long segment, where low thresholds only merge edits.
const MAX_CANDIDATE_THRESHOLDS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepDirection {
    MoreEdits,
    FewerEdits,
}

/// The nearest threshold for target words at which `edits_at` gives more edits, or fewer. Failing
/// that, the nearest at which an edit grows or shrinks. `None` when no threshold changes anything.
pub fn find_next_threshold(
    direction: StepDirection,
    probabilities: &ErrorProbabilities,
    current: Thresholds,
    edits_at: impl Fn(f32) -> Vec<Edit>,
) -> Option<f32> {
    let current_edits = edits_at(current.target);
    let mut first_change = None;
    for threshold in list_candidate_thresholds(direction, probabilities, current)
        .into_iter()
        .take(MAX_CANDIDATE_THRESHOLDS)
    {
        let edits = edits_at(threshold);
        match direction {
            StepDirection::MoreEdits if edits.len() > current_edits.len() => {
                return Some(threshold);
            }
            StepDirection::FewerEdits if edits.len() < current_edits.len() => {
                return Some(threshold);
            }
            _ if edits != current_edits => first_change = first_change.or(Some(threshold)),
            _ => {}
        }
    }
    first_change
}

/// One threshold beyond each probability, nearest first. Each is the log-odds midpoint to the next
/// probability, so that rounding cannot flip a tag.
fn list_candidate_thresholds(
    direction: StepDirection,
    probabilities: &ErrorProbabilities,
    current: Thresholds,
) -> Vec<f32> {
    let sides = [
        (&probabilities.source, current.source),
        (&probabilities.target, current.target),
        (&probabilities.gaps, current.gap),
    ];
    let mut distances: Vec<f32> = Vec::new();
    for (probabilities, threshold) in sides {
        let crossable = probabilities
            .iter()
            .filter(|&&p| (p >= threshold) == (direction == StepDirection::FewerEdits));
        distances.extend(
            crossable.map(|p| {
                (logit(clamp_probability(*p)) - logit(clamp_probability(threshold))).abs()
            }),
        );
    }
    distances.sort_by(f32::total_cmp);
    distances.dedup();
    distances.extend(distances.last().map(|farthest| farthest + 1.0));
    let sign = if direction == StepDirection::MoreEdits {
        -1.0
    } else {
        1.0
    };
    let shift_threshold =
        |distance: f32| clamp_probability(sigmoid(logit(current.target) + sign * distance));
    distances
        .windows(2)
        .map(|pair| shift_threshold(pair[0].midpoint(pair[1])))
        .collect()
}

fn clamp_probability(p: f32) -> f32 {
    p.clamp(EPSILON, 1.0 - EPSILON)
}

#[cfg(test)]
mod tests {
    use postedit_text::{SentencePair, Tokenization};

    use super::*;
    use crate::{Assessment, BySensitivity, Scores, Sensitivity};

    /// The number of edits after each step, until no further threshold exists.
    fn count_edits_per_step(
        direction: StepDirection,
        target: [f32; 5],
        gap: f32,
        initial_threshold: f32,
    ) -> Vec<usize> {
        let pair = SentencePair::new("x", "a b c d e", Tokenization::Whitespace);
        let mut probabilities = ErrorProbabilities::filled(0.0, 1, 5);
        probabilities.target = target.to_vec();
        probabilities.gaps[5] = gap;
        let by_sensitivity = BySensitivity {
            focused: probabilities.clone(),
            ..Default::default()
        };
        let scores = Scores {
            error_probabilities: by_sensitivity,
            ..Scores::default()
        };
        let base = Thresholds {
            source: 0.5,
            target: 0.5,
            gap: 0.1,
        };
        let edits_at = |threshold| {
            Assessment::new(
                &pair,
                &scores,
                Sensitivity::Focused,
                base.with_target(threshold),
            )
            .edits
        };
        let next = |&threshold: &f32| {
            find_next_threshold(
                direction,
                &probabilities,
                base.with_target(threshold),
                edits_at,
            )
        };
        let thresholds = std::iter::successors(Some(initial_threshold), next).skip(1);
        thresholds
            .map(|threshold| edits_at(threshold).len())
            .collect()
    }

    #[test]
    fn each_step_adds_one_word_or_gap_edit() {
        assert_eq!(
            count_edits_per_step(
                StepDirection::MoreEdits,
                [0.4, 0.0, 0.134, 0.0, 0.01],
                0.03,
                0.5
            ),
            [1, 2, 3, 4]
        );
    }

    #[test]
    fn each_step_removes_one_edit_until_none_remain() {
        assert_eq!(
            count_edits_per_step(
                StepDirection::FewerEdits,
                [0.9, 0.6, 0.0, 0.7, 0.0],
                0.0,
                0.5
            ),
            [1, 0]
        );
    }

    #[test]
    fn step_extends_an_edit_if_none_can_be_added() {
        assert_eq!(
            count_edits_per_step(
                StepDirection::MoreEdits,
                [0.9, 0.2, 0.0, 0.0, 0.0],
                0.0,
                0.5
            ),
            [1]
        );
    }
}
