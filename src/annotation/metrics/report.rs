//! Metric values with bootstrap confidence intervals, and a sacreBLEU-style signature.

use std::fmt;

use postedit_qe::ModelCard;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Map, Value, json};

use super::SufficientStatistics;

/// Parameters of the bootstrap over segments, for 95% confidence intervals.
#[derive(Clone, Copy, Debug)]
pub struct Bootstrap {
    /// 0 gives no intervals.
    pub resamples: usize,
    pub seed: u64,
}

impl Bootstrap {
    pub const NONE: Self = Self {
        resamples: 0,
        seed: 0,
    };

    fn resample_totals<C: SufficientStatistics>(self, segments: &[C]) -> Vec<C> {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        let mut sample = || &segments[rng.random_range(0..segments.len())];
        (0..self.resamples)
            .map(|_| C::total(segments.iter().map(|_| sample())))
            .collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct MetricValue {
    pub name: String,
    /// NaN if the metric is undefined.
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

/// A metric's name, and its function of the summed counts.
pub type Metric<C> = (&'static str, fn(C) -> f64);

#[derive(Clone, Debug)]
pub struct MetricReport {
    bootstrap: Bootstrap,
    settings: Vec<String>,
    counts: Vec<(String, usize)>,
    metrics: Vec<MetricValue>,
}

impl MetricReport {
    pub fn new(bootstrap: Bootstrap) -> Self {
        Self {
            bootstrap,
            settings: Vec::new(),
            counts: Vec::new(),
            metrics: Vec::new(),
        }
    }

    /// Adds `setting:value` to the signature.
    pub fn add_signature_field(&mut self, setting: &str, value: impl fmt::Display) {
        self.settings.push(format!("{setting}:{value}"));
    }

    pub fn add_model_signature(&mut self, model: &ModelCard) {
        self.add_signature_field("model", format!("{}@{:.8}", model.name, model.fingerprint));
    }

    /// Adds the segment counts. Unassessed segments are excluded from all metrics.
    pub fn add_segment_counts(&mut self, total: usize, unassessed: usize) {
        self.add_count("segments", total);
        self.add_count("unassessed", unassessed);
    }

    pub fn add_count(&mut self, name: &str, count: usize) {
        self.counts.push((name.to_owned(), count));
    }

    /// Adds `SUBJECT_METRIC` for each metric, unless there are no segments.
    pub fn add_metrics<C: SufficientStatistics>(
        &mut self,
        subject: &str,
        segments: &[C],
        metrics: &[Metric<C>],
    ) {
        if segments.is_empty() {
            return;
        }
        let resampled = self.bootstrap.resample_totals(segments);
        for (name, metric) in metrics {
            self.push_metric(format!("{subject}_{name}"), segments, &resampled, metric);
        }
    }

    pub fn add_metric<C: SufficientStatistics>(
        &mut self,
        name: &str,
        segments: &[C],
        metric: impl Fn(C) -> f64,
    ) {
        let resampled = self.bootstrap.resample_totals(segments);
        self.push_metric(name.to_owned(), segments, &resampled, metric);
    }

    fn push_metric<C: SufficientStatistics>(
        &mut self,
        name: String,
        segments: &[C],
        resampled: &[C],
        metric: impl Fn(C) -> f64,
    ) {
        let values = resampled.iter().map(|&total| metric(total));
        let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
        values.sort_by(f64::total_cmp);
        let tail = values.len() / 40;
        self.metrics.push(MetricValue {
            name,
            value: metric(C::total(segments)),
            interval: (!values.is_empty()).then(|| [values[tail], values[values.len() - 1 - tail]]),
        });
    }

    /// The finite metric values by name, for a model manifest.
    pub fn finite_values(&self) -> impl Iterator<Item = (&str, f64)> {
        let finite = self
            .metrics
            .iter()
            .filter(|metric| metric.value.is_finite());
        finite.map(|metric_value| (metric_value.name.as_str(), metric_value.value))
    }

    pub fn metrics(&self) -> &[MetricValue] {
        &self.metrics
    }

    pub fn value(&self, name: &str) -> Option<f64> {
        let metric_value = self
            .metrics
            .iter()
            .find(|metric_value| metric_value.name == name)?;
        Some(metric_value.value)
    }

    fn signature(&self) -> String {
        let Bootstrap { resamples, seed } = self.bootstrap;
        let suffix = format!(
            "resamples:{resamples}|seed:{seed}|version:{}",
            env!("CARGO_PKG_VERSION")
        );
        [&self.settings[..], &[suffix]].concat().join("|")
    }

    pub fn to_json(&self) -> Value {
        let (mut object, mut intervals) = (Map::new(), Map::new());
        for (name, count) in &self.counts {
            object.insert(name.clone(), json!(count));
        }
        for MetricValue {
            name,
            value,
            interval,
        } in &self.metrics
        {
            object.insert(name.clone(), json!(value));
            intervals.extend(interval.map(|interval| (name.clone(), json!(interval))));
        }
        object.insert("intervals".into(), intervals.into());
        object.insert("signature".into(), self.signature().into());
        object.into()
    }
}

impl fmt::Display for MetricReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.metrics.iter().map(|metric_value| &metric_value.name);
        let names = names.chain(self.counts.iter().map(|(name, _)| name));
        let width = names.map(String::len).max().unwrap_or(0);
        for (name, count) in &self.counts {
            writeln!(f, "{name:width$} {count:>8}")?;
        }
        for MetricValue {
            name,
            value,
            interval,
        } in &self.metrics
        {
            write!(f, "{name:width$} ")?;
            match interval {
                _ if !value.is_finite() => writeln!(f, "{:>8}", "-")?,
                Some([low, high]) => writeln!(f, "{value:8.4}   {low:.4} to {high:.4}")?,
                None => writeln!(f, "{value:8.4}")?,
            }
        }
        writeln!(f, "{}", self.signature())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::{LinkCounts, LinkSet};

    #[test]
    fn intervals_are_deterministic_and_match_binomial_width() {
        // Every other segment's only link is predicted.
        let (gold, empty) = (LinkSet::from([(0, 0)]), LinkSet::new());
        let segments = [&gold, &empty]
            .map(|predicted| LinkCounts::new(&gold, &empty, predicted))
            .repeat(200);
        let interval = |seed| {
            let mut report = MetricReport::new(Bootstrap {
                resamples: 400,
                seed,
            });
            report.add_metrics("link", &segments, &[("recall", LinkCounts::recall)]);
            report.metrics()[0].interval.unwrap()
        };
        let [low, high] = interval(1);
        assert!(
            (low - 0.451).abs() < 0.01 && (high - 0.549).abs() < 0.01,
            "{low} {high}"
        );
        assert_eq!(interval(1), [low, high]);
    }
}
