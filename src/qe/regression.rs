//! A fitted linear function.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinearRegression {
    pub intercept: f64,
    pub weights: Vec<f64>,
}

impl LinearRegression {
    pub fn predict(&self, features: &[f64]) -> f64 {
        let terms = self.weights.iter().zip(features);
        self.intercept + terms.map(|(weight, x)| weight * x).sum::<f64>()
    }
}
