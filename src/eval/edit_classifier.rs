//! Fits the edit classifier on MQM ratings, by L2-regularized logistic regression.

use anyhow::{Result, ensure};
use linfa_linalg::cholesky::SolveC;
use ndarray::{Array1, Array2, Axis};
use postedit_datasets::mqm::RatedSegment;
use postedit_qe::decode::{EDIT_FEATURE_COUNT, EditClassifier, EditFeatures, list_candidate_edits};

use super::ScoredSegment;
use super::error_spans::matches_any_error;

/// The minimum number of candidate edits on errors, and of those on correct words.
const MIN_CLASS_SIZE: usize = 50;
/// The weight of the squared distance from the tagger's own probability.
const L2_PENALTY: f64 = 10.0;
const NEWTON_ITERATION_COUNT: usize = 20;

/// `scored` is parallel to `rated`.
pub fn fit_edit_classifier(
    rated: &[RatedSegment],
    scored: &[ScoredSegment],
) -> Result<EditClassifier> {
    let mut samples = Vec::new();
    for (rating, segment) in rated.iter().zip(scored) {
        let candidates =
            (segment.scores.iter()).flat_map(|scores| list_candidate_edits(&segment.pair, scores));
        samples.extend(
            candidates.map(|(edit, features)| (features, matches_any_error(&edit, rating))),
        );
    }
    let error_count = samples.iter().filter(|(_, is_error)| *is_error).count();
    ensure!(
        error_count.min(samples.len() - error_count) >= MIN_CLASS_SIZE,
        "the MQM ratings have {error_count} of {} candidate edits on errors; fitting needs \
         {MIN_CLASS_SIZE} on errors and {MIN_CLASS_SIZE} elsewhere",
        samples.len()
    );
    fit_logistic_regression(&samples)
}

fn fit_logistic_regression(samples: &[(EditFeatures, bool)]) -> Result<EditClassifier> {
    // The last column is the intercept's.
    let shape = (samples.len(), EDIT_FEATURE_COUNT + 1);
    let features = Array2::from_shape_fn(shape, |(row, column)| {
        samples[row].0.get(column).copied().map_or(1.0, f64::from)
    });
    let labels = Array1::from_iter(samples.iter().map(|&(_, is_error)| f64::from(is_error)));
    // The first feature is the tagger's log-odds, so the prior mean is the identity.
    let prior = Array1::from_shape_fn(shape.1, |column| f64::from(column == 0));
    let mut weights = Array1::zeros(shape.1);
    for _ in 0..NEWTON_ITERATION_COUNT {
        let predictions = features
            .dot(&weights)
            .mapv(|x: f64| 1.0 / (1.0 + (-x).exp()));
        let gradient =
            features.t().dot(&(&predictions - &labels)) + (&weights - &prior) * L2_PENALTY;
        let variances = predictions.mapv(|p| p * (1.0 - p)).insert_axis(Axis(1));
        let mut hessian =
            features.t().dot(&(&features * &variances)) + Array2::<f64>::eye(shape.1) * L2_PENALTY;
        weights -= &hessian.solvec(&gradient.insert_axis(Axis(1)))?.column(0);
    }
    Ok(EditClassifier {
        intercept: weights[EDIT_FEATURE_COUNT] as f32,
        weights: std::array::from_fn(|index| weights[index] as f32),
    })
}

#[cfg(test)]
mod tests {
    use postedit_qe::sigmoid;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn the_generating_weights_are_recovered() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut create_sample = |_| {
            let features: EditFeatures = std::array::from_fn(|_| rng.random_range(-2.0..2.0));
            let probability = sigmoid(0.5 * features[0] - features[3] - 0.7);
            (features, rng.random_bool(probability.into()))
        };
        let samples: Vec<_> = (0..3000).map(&mut create_sample).collect();
        let EditClassifier { intercept, weights } = fit_logistic_regression(&samples).unwrap();
        for (actual, expected) in [
            (intercept, -0.7),
            (weights[0], 0.5),
            (weights[3], -1.0),
            (weights[5], 0.0),
        ] {
            assert!((actual - expected).abs() < 0.12, "{actual} != {expected}");
        }
    }

    #[test]
    fn too_few_edits_are_an_error() {
        let message = fit_edit_classifier(&[], &[]).unwrap_err().to_string();
        assert!(message.contains("0 of 0 candidate edits"), "{message}");
    }
}
