//! Per-segment sufficient statistics. Every metric is a function of their sum, and is NaN where it
//! is undefined.

use postedit_annotation::metrics::SufficientStatistics;

macro_rules! add_fields {
    ($name:ident: $($field:ident),+) => {
        impl SufficientStatistics for $name {
            fn add(&mut self, other: &Self) {
                $(self.$field += other.$field;)+
            }
        }
    };
}

/// A binary confusion matrix. The positive class is BAD, or one refined tag.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ConfusionMatrix {
    pub true_positives: f64,
    pub false_positives: f64,
    pub false_negatives: f64,
    pub true_negatives: f64,
}

add_fields!(ConfusionMatrix: true_positives, false_positives, false_negatives, true_negatives);

impl ConfusionMatrix {
    pub fn from_tags<T: PartialEq>(tag: T, gold: &[T], predicted: &[T]) -> Self {
        let mut counts = Self::default();
        for (gold, predicted) in gold.iter().zip(predicted) {
            *counts.cell_mut(*gold == tag, *predicted == tag) += 1.0;
        }
        counts
    }

    pub fn cell_mut(&mut self, gold: bool, predicted: bool) -> &mut f64 {
        match (gold, predicted) {
            (true, true) => &mut self.true_positives,
            (false, true) => &mut self.false_positives,
            (true, false) => &mut self.false_negatives,
            (false, false) => &mut self.true_negatives,
        }
    }

    /// Matthews correlation. 0 if the gold or predicted tags are constant, as in WMT's scorer.
    pub fn mcc(self) -> f64 {
        let (tp, fp, fn_, tn) = (
            self.true_positives,
            self.false_positives,
            self.false_negatives,
            self.true_negatives,
        );
        let marginal_product = (tp + fp) * (tp + fn_) * (tn + fp) * (tn + fn_);
        (tp * tn - fp * fn_) / marginal_product.max(1.0).sqrt()
    }

    pub fn f1(self) -> f64 {
        2.0 * self.true_positives
            / (2.0 * self.true_positives + self.false_positives + self.false_negatives)
    }

    /// The product of the F1 of BAD and the F1 of OK.
    pub fn f1_mult(self) -> f64 {
        let ok_as_positive = Self {
            true_positives: self.true_negatives,
            ..self
        };
        self.f1() * ok_as_positive.f1()
    }

    pub fn precision(self) -> f64 {
        self.true_positives / (self.true_positives + self.false_positives)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Ratio {
    pub numerator: f64,
    pub denominator: f64,
}

add_fields!(Ratio: numerator, denominator);

impl Ratio {
    pub fn new(numerator: usize, denominator: usize) -> Self {
        Self {
            numerator: numerator as f64,
            denominator: denominator as f64,
        }
    }

    pub fn from_bool(value: bool) -> Self {
        Self::new(value.into(), 1)
    }

    pub fn value(self) -> f64 {
        self.numerator / self.denominator
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    n: f64,
    x: f64,
    y: f64,
    xx: f64,
    yy: f64,
    xy: f64,
    absolute_error: f64,
}

add_fields!(Moments: n, x, y, xx, yy, xy, absolute_error);

impl Moments {
    pub fn new(x: f64, y: f64) -> Self {
        Self {
            n: 1.0,
            x,
            y,
            xx: x * x,
            yy: y * y,
            xy: x * y,
            absolute_error: (x - y).abs(),
        }
    }

    pub fn pearson(self) -> f64 {
        let variance = |sum: f64, squares: f64| self.n * squares - sum * sum;
        let variances = [variance(self.x, self.xx), variance(self.y, self.yy)];
        // Floating-point error gives even a constant a small nonzero variance.
        if variances
            .iter()
            .any(|&variance| variance < 1e-12 * self.n * self.n)
        {
            return f64::NAN;
        }
        (self.n * self.xy - self.x * self.y) / (variances[0] * variances[1]).sqrt()
    }

    pub fn mean_absolute_error(self) -> f64 {
        self.absolute_error / self.n
    }
}

const BIN_COUNT: usize = 10;

/// For each of `BIN_COUNT` probability bins, the expected minus the observed number of BAD tags.
#[derive(Clone, Copy, Debug, Default)]
pub struct CalibrationBins {
    residuals: [f64; BIN_COUNT],
    sample_count: f64,
}

impl SufficientStatistics for CalibrationBins {
    fn add(&mut self, other: &Self) {
        self.residuals
            .iter_mut()
            .zip(other.residuals)
            .for_each(|(sum, residual)| *sum += residual);
        self.sample_count += other.sample_count;
    }
}

impl CalibrationBins {
    pub fn new(gold: &[bool], probabilities: &[f32]) -> Self {
        let mut counts = Self::default();
        for (&is_bad, &p) in gold.iter().zip(probabilities) {
            let bin = ((p * BIN_COUNT as f32) as usize).min(BIN_COUNT - 1);
            counts.residuals[bin] += f64::from(p) - f64::from(u8::from(is_bad));
            counts.sample_count += 1.0;
        }
        counts
    }

    pub fn expected_calibration_error(self) -> f64 {
        self.residuals
            .iter()
            .map(|residual| residual.abs())
            .sum::<f64>()
            / self.sample_count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(actual: f64, expected: f64) {
        assert!(
            (actual - expected).abs() < 1e-6,
            "{actual} is not {expected}"
        );
    }

    #[test]
    fn tag_metrics_match_a_worked_example() {
        let counts =
            ConfusionMatrix::from_tags(1, &[1, 1, 1, 0, 0, 0, 0, 0], &[1, 1, 0, 1, 1, 0, 0, 0]);
        assert_near(counts.mcc(), 4.0 / 240f64.sqrt());
        assert_near(counts.precision(), 0.5);
        assert_near(counts.f1_mult(), 4.0 / 7.0 * 6.0 / 9.0);
        assert_near(ConfusionMatrix::from_tags(1, &[1, 0], &[0, 0]).mcc(), 0.0);
    }

    #[test]
    fn pearson_of_constant_is_nan() {
        let moments =
            |ys: [f64; 3]| Moments::total(&[0, 1, 2].map(|x| Moments::new(x as f64, ys[x])));
        assert_near(moments([1.0, 3.0, 2.0]).pearson(), 0.5);
        assert!(moments([0.1; 3]).pearson().is_nan());
    }

    #[test]
    fn calibration_errors_cancel_only_within_a_bin() {
        let error = |gold, probabilities| {
            CalibrationBins::new(gold, probabilities).expected_calibration_error()
        };
        assert_near(error(&[true, false], &[0.5, 0.5]), 0.0);
        assert_near(error(&[true, false], &[0.0, 1.0]), 1.0);
    }
}
