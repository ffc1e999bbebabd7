//! Platt scaling: a logistic map from margins to probabilities, fitted on held-out segments.

use postedit_qe::sigmoid;
use serde::{Deserialize, Serialize};

const NEWTON_STEPS: usize = 30;
/// Keeps the fit finite if the margins separate OK from BAD perfectly.
const L2_PENALTY: f32 = 0.05;
const MIN_SLOPE: f32 = 0.1;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct PlattScaler {
    slope: f32,
    intercept: f32,
}

impl PlattScaler {
    pub fn fit(margins: &[(f32, bool)]) -> Self {
        let (mut slope, mut intercept) = (0.0, 0.0);
        for _ in 0..NEWTON_STEPS {
            let (mut slope_gradient, mut intercept_gradient) =
                (L2_PENALTY * slope, L2_PENALTY * intercept);
            let (mut slope_hessian, mut mixed_hessian, mut intercept_hessian) =
                (L2_PENALTY, 0.0, L2_PENALTY);
            for &(margin, is_bad) in margins {
                let p = sigmoid(slope * margin + intercept);
                let (error, curvature) = (p - f32::from(is_bad), p * (1.0 - p));
                slope_gradient += error * margin;
                intercept_gradient += error;
                slope_hessian += curvature * margin * margin;
                mixed_hessian += curvature * margin;
                intercept_hessian += curvature;
            }
            let determinant = slope_hessian * intercept_hessian - mixed_hessian * mixed_hessian;
            slope -= (intercept_hessian * slope_gradient - mixed_hessian * intercept_gradient)
                / determinant;
            intercept -=
                (slope_hessian * intercept_gradient - mixed_hessian * slope_gradient) / determinant;
        }
        let slope = slope.max(MIN_SLOPE);
        Self { slope, intercept }
    }

    pub fn probability(self, margin: f32) -> f32 {
        sigmoid(self.slope * margin + self.intercept)
    }
}
