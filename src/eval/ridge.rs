//! Ridge regression, with the L2 penalty selected by cross-validation.

use linfa_linalg::cholesky::SolveC;
use ndarray::{Array1, Array2, Axis};
use postedit_qe::LinearRegression;

use super::folds::Folds;

/// The candidate penalties are `10^(n / 2)` for each `n` in this range.
const PENALTY_HALF_EXPONENTS: std::ops::RangeInclusive<i32> = -4..=10;

#[derive(Clone, Debug)]
pub struct RegressionSample {
    pub features: Vec<f64>,
    pub target: f64,
}

pub struct Ridge {
    pub regression: LinearRegression,
    /// The L2 penalty on the weights of standardized features, relative to the sum of squared
    /// errors.
    pub penalty: f64,
}

impl Ridge {
    /// Selects the penalty with the lowest cross-validated squared error, and refits on all
    /// `samples`.
    pub fn fit(samples: &[&RegressionSample], folds: Folds) -> Self {
        let penalties: Vec<_> = PENALTY_HALF_EXPONENTS
            .map(|half| 10f64.powf(f64::from(half) / 2.0))
            .collect();
        let mut errors = vec![0.0; penalties.len()];
        for (train, test) in folds.split(samples).filter(|(train, _)| !train.is_empty()) {
            let equations = NormalEquations::new(&train.into_iter().copied().collect::<Vec<_>>());
            for (&penalty, error) in penalties.iter().zip(&mut errors) {
                let regression = equations.solve(penalty);
                let residual = |sample: &&&RegressionSample| {
                    regression.predict(&sample.features) - sample.target
                };
                *error += test
                    .iter()
                    .map(|sample| residual(sample).powi(2))
                    .sum::<f64>();
            }
        }
        let candidates = penalties.iter().zip(&errors);
        let (&penalty, _) =
            (candidates.min_by(|a, b| a.1.total_cmp(b.1))).expect("the penalty grid is not empty");
        Self {
            regression: NormalEquations::new(samples).solve(penalty),
            penalty,
        }
    }
}

/// Over standardised features and centred outcomes, so that the intercept is not penalised.
struct NormalEquations {
    means: Array1<f64>,
    std_devs: Array1<f64>,
    target_mean: f64,
    gram_matrix: Array2<f64>,
    feature_target_products: Array2<f64>,
}

impl NormalEquations {
    fn new(samples: &[&RegressionSample]) -> Self {
        let shape = (samples.len(), samples[0].features.len());
        let features = Array2::from_shape_fn(shape, |(row, column)| samples[row].features[column]);
        let targets = Array1::from_iter(samples.iter().map(|sample| sample.target));
        let means = features.sum_axis(Axis(0)) / shape.0 as f64;
        // An infinite standard deviation gives a constant feature zero weight.
        let std_devs = (features.std_axis(Axis(0), 0.0)).mapv(|std_dev| {
            if std_dev > 1e-9 {
                std_dev
            } else {
                f64::INFINITY
            }
        });
        let features = (features - &means) / &std_devs;
        let target_mean = targets.sum() / shape.0 as f64;
        Self {
            gram_matrix: features.t().dot(&features),
            feature_target_products: (features.t().dot(&(targets - target_mean)))
                .insert_axis(Axis(1)),
            means,
            std_devs,
            target_mean,
        }
    }

    fn solve(&self, penalty: f64) -> LinearRegression {
        let mut penalized = self.gram_matrix.clone();
        penalized.diag_mut().mapv_inplace(|sum| sum + penalty);
        let solution = penalized.solvec(&self.feature_target_products);
        let solution = solution.expect("the penalty makes the matrix positive definite");
        let weights = &solution.column(0) / &self.std_devs;
        LinearRegression {
            intercept: self.target_mean - weights.dot(&self.means),
            weights: weights.to_vec(),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn fit_synthetic(target: impl Fn(&[f64], f64) -> f64) -> Ridge {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let sample = |_| {
            let features = vec![rng.random(), 100.0 * rng.random::<f64>(), 7.0];
            let target = target(&features, rng.random());
            RegressionSample { features, target }
        };
        let samples: Vec<_> = (0..100).map(sample).collect();
        Ridge::fit(&samples.iter().collect::<Vec<_>>(), Folds::new(5))
    }

    #[test]
    fn recovers_linear_weights_regardless_of_feature_scale() {
        let LinearRegression { intercept, weights } =
            fit_synthetic(|x, _| 1.0 + 2.0 * x[0] - 0.03 * x[1]).regression;
        let actual = [intercept, weights[0], weights[1], weights[2]];
        for (actual, expected) in actual.into_iter().zip([1.0, 2.0, -0.03, 0.0]) {
            assert!(
                (actual - expected).abs() < 1e-3,
                "{actual} is not {expected}"
            );
        }
    }

    #[test]
    fn noise_selects_larger_penalty_than_signal() {
        let (signal, noise) = (fit_synthetic(|x, _| x[0]), fit_synthetic(|_, noise| noise));
        assert!(noise.penalty > 1000.0 * signal.penalty);
    }

    #[test]
    fn shrinkage_matches_closed_form() {
        // With one standardized feature and two samples, the weight is 2 / (2 + penalty).
        let samples = [-1.0, 1.0].map(|x| RegressionSample {
            features: vec![x],
            target: x,
        });
        let shrunk = NormalEquations::new(&samples.iter().collect::<Vec<_>>()).solve(6.0);
        assert!((shrunk.weights[0] - 0.25).abs() < 1e-12);
    }
}
