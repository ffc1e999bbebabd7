//! Powell's conjugate direction method, applied directly to a metric of OK/BAD decisions.
//!
//! The metric is a step function, on which the line searches of the optimization crates stall. So
//! the line search is exact, as in Och's MERT: each word's decision flips at one step size.

use crate::counts::ConfusionMatrix;

const MAX_ROUNDS: usize = 30;
const MIN_GAIN: f64 = 1e-5;
/// Minimum width of a metric plateau. A narrower one is noise or floating-point error.
const MIN_PLATEAU_WIDTH: f64 = 1e-4;
/// Maximum step size along a direction, from weights that sum to 1.
const MAX_STEP: f64 = 10.0;

/// Words or gaps, each with its gold tag and every member's probability.
pub struct PredictionMatrix {
    pub member_count: usize,
    pub is_bad: Vec<bool>,
    /// Row-major, with shape `[words, member_count]`.
    pub probabilities: Vec<f32>,
}

/// Predicts BAD if the weighted sum of probabilities is at least `threshold`. Also represents a
/// search direction in parameter space.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearClassifier {
    pub weights: Vec<f64>,
    pub threshold: f64,
}

impl LinearClassifier {
    fn margin(&self, probabilities: &[f32]) -> f64 {
        let terms = self.weights.iter().zip(probabilities);
        terms.map(|(weight, &p)| weight * f64::from(p)).sum::<f64>() - self.threshold
    }

    fn add_scaled(&self, step: f64, direction: &Self) -> Self {
        let weights = self.weights.iter().zip(&direction.weights);
        Self {
            weights: weights
                .map(|(weight, slope)| weight + step * slope)
                .collect(),
            threshold: self.threshold + step * direction.threshold,
        }
    }

    /// Rescales the weights to sum to 1, without changing any decision.
    fn normalize(self) -> Self {
        let sum: f64 = self.weights.iter().sum();
        Self {
            weights: self
                .weights
                .iter()
                .map(|weight| weight.max(0.0) / sum)
                .collect(),
            threshold: self.threshold / sum,
        }
    }

    /// The range of step sizes along `direction` that keeps all weights non-negative and the
    /// normalized threshold in `0..=1`.
    fn step_bounds(&self, direction: &Self) -> (f64, f64) {
        let constraints = |classifier: &Self| {
            let headroom = classifier.weights.iter().sum::<f64>() - classifier.threshold;
            [&classifier.weights[..], &[classifier.threshold, headroom]].concat()
        };
        let (mut low, mut high) = (-MAX_STEP, MAX_STEP);
        for (value, slope) in constraints(self).into_iter().zip(constraints(direction)) {
            if slope > 0.0 {
                low = low.max(-value / slope);
            } else if slope < 0.0 {
                high = high.min(-value / slope);
            }
        }
        (low, high)
    }
}

impl PredictionMatrix {
    fn rows(&self) -> impl Iterator<Item = (bool, &[f32])> {
        (self.is_bad.iter().copied()).zip(self.probabilities.chunks(self.member_count))
    }

    pub fn confusion(&self, classifier: &LinearClassifier) -> ConfusionMatrix {
        let mut counts = ConfusionMatrix::default();
        for (is_bad, probabilities) in self.rows() {
            *counts.cell_mut(is_bad, classifier.margin(probabilities) >= 0.0) += 1.0;
        }
        counts
    }
}

pub struct PowellSearch<'a> {
    pub matrix: &'a PredictionMatrix,
    pub metric: &'a dyn Fn(ConfusionMatrix) -> f64,
}

#[derive(Clone)]
struct SearchPoint {
    classifier: LinearClassifier,
    value: f64,
}

impl PowellSearch<'_> {
    /// Optimizes from uniform weights and from the best member, so the result is no worse than
    /// either.
    pub fn find_best_classifier(&self) -> LinearClassifier {
        let member_count = self.matrix.member_count;
        let one_hot = |member| {
            (0..member_count)
                .map(|index| f64::from(index == member))
                .collect::<Vec<_>>()
        };
        let single_members: Vec<_> = (0..member_count)
            .map(|member| self.fit_threshold(one_hot(member)))
            .collect();
        let best = |points: Vec<SearchPoint>| {
            let best = points
                .into_iter()
                .max_by(|a, b| a.value.total_cmp(&b.value));
            best.expect("there is a member")
        };
        if member_count == 1 {
            return best(single_members).classifier;
        }
        // A member's direction includes its own threshold, which keeps the BAD rate stable.
        let mut directions: Vec<_> = single_members
            .iter()
            .map(|point| point.classifier.clone())
            .collect();
        directions.push(self.threshold_direction());
        let uniform = self.fit_threshold(vec![1.0 / member_count as f64; member_count]);
        let optima =
            [best(single_members), uniform].map(|start| self.optimize(start, directions.clone()));
        best(optima.into()).classifier
    }

    fn threshold_direction(&self) -> LinearClassifier {
        LinearClassifier {
            weights: vec![0.0; self.matrix.member_count],
            threshold: -1.0,
        }
    }

    fn evaluate(&self, classifier: LinearClassifier) -> SearchPoint {
        let value = (self.metric)(self.matrix.confusion(&classifier));
        SearchPoint { classifier, value }
    }

    fn fit_threshold(&self, weights: Vec<f64>) -> SearchPoint {
        // `NEG_INFINITY` forces a step, since many words may lie exactly on the initial threshold.
        let (threshold, value) = (0.5, f64::NEG_INFINITY);
        let classifier = LinearClassifier { weights, threshold };
        self.line_search(
            SearchPoint { classifier, value },
            &self.threshold_direction(),
        )
    }

    /// After each round, its total displacement replaces the direction with the largest gain.
    fn optimize(
        &self,
        mut point: SearchPoint,
        mut directions: Vec<LinearClassifier>,
    ) -> SearchPoint {
        let axes = directions.clone();
        for _ in 0..MAX_ROUNDS {
            let (start, mut steepest) = (point.clone(), (0, 0.0));
            for (index, direction) in directions.iter().enumerate() {
                let before = point.value;
                point = self.line_search(point, direction);
                if point.value - before > steepest.1 {
                    steepest = (index, point.value - before);
                }
            }
            if point.value - start.value >= MIN_GAIN {
                let moved = point.classifier.add_scaled(-1.0, &start.classifier);
                point = self.line_search(point, &moved);
                directions[steepest.0] = moved;
            } else if directions == axes {
                break;
            } else {
                // The directions may no longer span the parameter space.
                directions.clone_from(&axes);
            }
        }
        point
    }

    /// Moves to the midpoint of the metric's highest plateau along `direction`, if that improves on
    /// `point`.
    fn line_search(&self, point: SearchPoint, direction: &LinearClassifier) -> SearchPoint {
        let (low, high) = point.classifier.step_bounds(direction);
        let (mut counts, mut crossings) = (ConfusionMatrix::default(), Vec::new());
        for (is_bad, probabilities) in self.matrix.rows() {
            let (margin, slope) = (
                point.classifier.margin(probabilities),
                direction.margin(probabilities),
            );
            let crossing = -margin / slope;
            let is_predicted_bad = if low < crossing && crossing < high {
                crossings.push((crossing, is_bad, slope < 0.0));
                slope < 0.0
            } else {
                margin + low.midpoint(high) * slope >= 0.0
            };
            *counts.cell_mut(is_bad, is_predicted_bad) += 1.0;
        }
        crossings.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        crossings.push((high, false, false));
        let (mut from, mut best) = (low, (point.value, None));
        for (to, is_bad, was_predicted_bad) in crossings {
            if to - from >= MIN_PLATEAU_WIDTH && (self.metric)(counts) > best.0 {
                best = ((self.metric)(counts), Some(from.midpoint(to)));
            }
            *counts.cell_mut(is_bad, was_predicted_bad) -= 1.0;
            *counts.cell_mut(is_bad, !was_predicted_bad) += 1.0;
            from = to;
        }
        let moved = best
            .1
            .map(|step| self.evaluate(point.classifier.add_scaled(step, direction).normalize()));
        moved
            .filter(|moved| moved.value > point.value)
            .unwrap_or(point)
    }
}
