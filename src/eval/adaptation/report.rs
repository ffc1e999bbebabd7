//! Compares held-out metrics before and after fine-tuning.

use std::collections::BTreeMap;
use std::fmt;

use postedit_annotation::Labels;
use postedit_annotation::metrics::SufficientStatistics;
use postedit_qe::{BySensitivity, Calibration, Sensitivity, Thresholds};
use postedit_text::LanguagePair;
use serde_json::{Value, json};

use crate::calibrate::{CalibrationSet, recalibrate};
use crate::counts::ConfusionMatrix;
use crate::{Bootstrap, MetricReport, MetricValue, OperatingPoint, measure_false_positives};

const BOOTSTRAP: Bootstrap = Bootstrap {
    resamples: 1000,
    seed: 1,
};
/// The metrics in the table. One that is undefined in any column is omitted.
const DISPLAYED_METRICS: [&str; 7] = [
    "target_mcc",
    "source_mcc",
    "gap_mcc",
    "hter_pearson",
    "link_f1",
    "gap_link_f1",
    "edits_per_100_words",
];

pub struct AdaptationReport {
    train_count: usize,
    held_out_count: usize,
    /// The base model, the recalibrated base model, and the fine-tuned model.
    columns: [(&'static str, MetricReport); 3],
    /// Target MCC gain over the base model, with the better of its two sets of thresholds.
    gain: MetricValue,
    /// Calibration of the fine-tuned model.
    pub calibration: Calibration,
}

/// One segment's target-word confusion matrices, before and after fine-tuning.
#[derive(Clone, Copy, Default)]
struct PairedConfusion([ConfusionMatrix; 2]);

impl SufficientStatistics for PairedConfusion {
    fn add(&mut self, other: &Self) {
        (self.0.iter_mut().zip(&other.0)).for_each(|(sum, addend)| sum.add(addend));
    }
}

impl AdaptationReport {
    pub fn new(
        previous: &Calibration,
        languages: Option<&LanguagePair>,
        train_count: usize,
        before: &CalibrationSet,
        after: &CalibrationSet,
    ) -> Self {
        let previous_thresholds = BySensitivity {
            focused: previous.thresholds(languages, Sensitivity::Focused),
            thorough: previous.thresholds(languages, Sensitivity::Thorough),
        };
        let new_thresholds = recalibrate(previous_thresholds, after);
        let (baseline, baseline_counts) = evaluate_thresholds(before, previous_thresholds);
        // Recalibrate the base model too: thresholds fitted on these segments would otherwise bias
        // the comparison toward the fine-tuned model.
        let (recalibrated, recalibrated_counts) =
            evaluate_thresholds(before, recalibrate(previous_thresholds, before));
        let (adapted, adapted_counts) = evaluate_thresholds(after, new_thresholds);
        let mcc = |counts: &Vec<ConfusionMatrix>| ConfusionMatrix::total(counts).mcc();
        let best = if mcc(&baseline_counts) > mcc(&recalibrated_counts) {
            baseline_counts
        } else {
            recalibrated_counts
        };
        let paired = best
            .into_iter()
            .zip(adapted_counts)
            .map(|counts| PairedConfusion(counts.into()));
        let mut report = MetricReport::new(BOOTSTRAP);
        report.add_metrics(
            "target_mcc",
            &paired.collect::<Vec<_>>(),
            &[("gain", |PairedConfusion([before, after])| {
                after.mcc() - before.mcc()
            })],
        );
        let mut calibration = previous.clone();
        (calibration.pairs).extend(languages.map(|pair| (pair.to_primary(), new_thresholds)));
        // Text with no language pair is assumed to match the adaptation data.
        calibration.fallback = new_thresholds;
        Self {
            train_count,
            held_out_count: after.dev.len(),
            columns: [
                ("before", baseline),
                ("recalibrated", recalibrated),
                ("after", adapted),
            ],
            gain: report.metrics()[0].clone(),
            calibration,
        }
    }

    pub fn is_better(&self) -> bool {
        self.gain.value > 0.0
    }

    /// The held-out metrics for the fine-tuned model's manifest.
    pub fn manifest_scores(&self) -> BTreeMap<String, f64> {
        let metric_values = self.columns[2].1.metrics().iter();
        (metric_values.filter(|metric_value| metric_value.value.is_finite()))
            .map(|metric_value| {
                (
                    format!("held_out.{}", metric_value.name),
                    metric_value.value,
                )
            })
            .collect()
    }

    pub fn to_json(&self) -> Value {
        let mut object = json!({
            "trained": self.train_count, "held_out": self.held_out_count,
            "target_mcc_gain": self.gain.value, "target_mcc_gain_interval": self.gain.interval,
        });
        for (name, report) in &self.columns {
            object[name] = report.to_json();
        }
        object
    }
}

/// Evaluates `thorough` against the gold labels and `focused` on the post-edits. Also returns each
/// segment's target-word confusion matrix.
fn evaluate_thresholds(
    calibration_set: &CalibrationSet,
    thresholds: BySensitivity<Thresholds>,
) -> (MetricReport, Vec<ConfusionMatrix>) {
    let operating_point = |sensitivity| OperatingPoint {
        sensitivity,
        thresholds: *thresholds.get(sensitivity),
    };
    let (thorough, mut report) = (
        operating_point(Sensitivity::Thorough),
        MetricReport::new(BOOTSTRAP),
    );
    thorough.add_to_signature(&mut report);
    let predicted = thorough.evaluate(&mut report, &calibration_set.gold, &calibration_set.dev);
    measure_false_positives(
        &mut report,
        operating_point(Sensitivity::Focused),
        &calibration_set.correct,
    );
    let count = |(gold, predicted): (&Labels, &Labels)| {
        let [gold, predicted] = [gold, predicted].map(|it| it.target.as_deref().unwrap_or(&[]));
        ConfusionMatrix::from_tags(true, gold, predicted)
    };
    let counts = calibration_set
        .gold
        .iter()
        .zip(&predicted)
        .map(count)
        .collect();
    (report, counts)
}

impl fmt::Display for AdaptationReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (train_count, total_count) = (self.train_count, self.train_count + self.held_out_count);
        writeln!(
            f,
            "Trained on {train_count} of {total_count} segments, and judged on the rest.\n"
        )?;
        write!(f, "{:19}", "")?;
        (self.columns.iter()).try_for_each(|(name, _)| write!(f, " {name:>13}"))?;
        for name in DISPLAYED_METRICS {
            let values = self
                .columns
                .each_ref()
                .map(|(_, report)| report.value(name));
            if values.iter().all(|it| it.is_some_and(f64::is_finite)) {
                write!(f, "\n{name:19}")?;
                (values.iter().flatten()).try_for_each(|value| write!(f, " {value:13.3}"))?;
            }
        }
        write!(
            f,
            "\n\nTraining changed target MCC by {:+.3}",
            self.gain.value
        )?;
        match self.gain.interval {
            Some([low, high]) if low <= 0.0 && high >= 0.0 => writeln!(
                f,
                " ({low:+.3} to {high:+.3}), which may be chance with so few segments."
            ),
            Some([low, high]) => writeln!(f, " ({low:+.3} to {high:+.3})."),
            None => writeln!(f, "."),
        }
    }
}
