//! Finds a model's thresholds for each language pair, at both sensitivities.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use postedit_annotation::Labels;
use postedit_annotation::metrics::SufficientStatistics;
use postedit_pipeline::Scorer;
use postedit_qe::decode::EditClassifier;
use postedit_qe::{BySensitivity, Calibration, Sensitivity, Thresholds, sigmoid};
use postedit_text::{LanguagePair, SentencePair};

use super::correct_text::{count_edits_per_word, select_counted_side};
use super::counts::{ConfusionMatrix, Ratio};
use super::scoring::TagSide;
use super::{OperatingPoint, ScoredSegment, TagMetric, TagObjective, score_pairs};

/// Maximum edits per 100 words of correct text at the `focused` sensitivity.
pub const FOCUSED_MAX_EDITS_PER_100_WORDS: f64 = 2.5;

/// The threshold grid spans `-MAX_LOGIT..=MAX_LOGIT` in increments of `LOGIT_STEP`.
const MAX_LOGIT: f32 = 7.0;
const LOGIT_STEP: f32 = 0.05;

/// Thresholds whose metric is within this tolerance of the maximum are candidates for the optimum.
const METRIC_TOLERANCE: f64 = 0.02;
/// Standard deviation, in logits, of the Gaussian kernel that smooths the noisy metric curve.
const SMOOTHING_SIGMA: f32 = 0.4;

/// Lower bound on the `focused` word thresholds, even if lower ones would meet the edit budget.
const MIN_FOCUSED_THRESHOLD: f32 = 0.1;

/// A model's scores for one language pair. Either `dev` or `correct` may be empty.
#[derive(Default)]
pub struct CalibrationSet {
    pub dev: Vec<ScoredSegment>,
    /// The labels of `dev`.
    pub gold: Vec<Labels>,
    pub correct: Vec<ScoredSegment>,
}

impl CalibrationSet {
    pub fn score(
        model: &mut Scorer,
        dev: &[SentencePair],
        gold: &[Labels],
        correct: &[SentencePair],
    ) -> Result<Self> {
        let mut scored = score_pairs(model, [dev, correct].concat())?;
        Ok(Self {
            correct: scored.split_off(dev.len()),
            dev: scored,
            gold: gold.to_vec(),
        })
    }

    /// Replaces the classifier with which the correct text was decoded.
    pub fn apply_classifier(&mut self, classifier: &EditClassifier) {
        for ScoredSegment { pair, scores } in &mut self.correct {
            scores
                .iter_mut()
                .for_each(|scores| classifier.apply(pair, scores));
        }
    }
}

/// Fits thresholds on a user's segments. A threshold without data keeps its `current` value.
pub fn recalibrate(
    current: BySensitivity<Thresholds>,
    calibration_set: &CalibrationSet,
) -> BySensitivity<Thresholds> {
    let best = |side| fit_side_threshold(&[calibration_set], side, TagObjective::default());
    BySensitivity {
        focused: fit_thresholds_to_budget(
            &calibration_set.correct,
            FOCUSED_MAX_EDITS_PER_100_WORDS,
        )
        .unwrap_or(current.focused),
        thorough: Thresholds {
            source: best(TagSide::Source).unwrap_or(current.thorough.source),
            target: best(TagSide::Target).unwrap_or(current.thorough.target),
            gap: best(TagSide::Gaps).unwrap_or(current.thorough.gap),
        },
    }
}

/// Language pairs absent from `calibration_sets` keep their `previous` thresholds. `budget` is in
/// edits per 100 words.
pub fn calibrate(
    previous: &Calibration,
    calibration_sets: &BTreeMap<LanguagePair, CalibrationSet>,
    budget: f64,
    objective: TagObjective,
) -> Result<Calibration> {
    let mut calibration = previous.clone();
    // Refit the fallback only on all known pairs: a subset generalizes worse to other languages.
    let covers_all = previous
        .pairs
        .keys()
        .all(|pair| calibration_sets.contains_key(pair));
    if covers_all
        && let Some(pooled) =
            fit_thresholds(&calibration_sets.values().collect::<Vec<_>>(), objective)
    {
        calibration.fallback.thorough = pooled;
    }
    for (pair, calibration_set) in calibration_sets {
        let current = *calibration.pairs.get(pair).unwrap_or(&calibration.fallback);
        let focused = if calibration_set
            .correct
            .iter()
            .any(|segment| segment.scores.is_some())
        {
            fit_thresholds_to_budget(&calibration_set.correct, budget).with_context(|| {
                format!("{pair}: no threshold keeps to {budget} edits per 100 words; is the text correct?")
            })?
        } else {
            current.focused
        };
        let thorough = fit_thresholds(&[calibration_set], objective).unwrap_or(current.thorough);
        calibration
            .pairs
            .insert(pair.clone(), BySensitivity { focused, thorough });
    }
    // The median, not the maximum: one pair with noisy post-edits would suppress edits for all
    // uncalibrated pairs.
    let mut focused: Vec<_> = calibration
        .pairs
        .values()
        .map(|pair| pair.focused)
        .collect();
    focused.sort_by(|a, b| a.target.total_cmp(&b.target));
    if let Some(&median) = focused.get(focused.len() / 2) {
        calibration.fallback.focused = median;
    }
    Ok(calibration)
}

fn threshold_grid() -> Vec<f32> {
    let steps = (MAX_LOGIT / LOGIT_STEP).round() as i32;
    (-steps..=steps)
        .map(|step| sigmoid(step as f32 * LOGIT_STEP))
        .collect()
}

/// Returns `None` unless every side has both OK and BAD gold tags.
fn fit_thresholds(
    calibration_sets: &[&CalibrationSet],
    objective: TagObjective,
) -> Option<Thresholds> {
    let best = |side| fit_side_threshold(calibration_sets, side, objective);
    Some(Thresholds {
        source: best(TagSide::Source)?,
        target: best(TagSide::Target)?,
        gap: best(TagSide::Gaps)?,
    })
}

/// Where target words and gaps are pooled, they share one threshold.
fn fit_side_threshold(
    calibration_sets: &[&CalibrationSet],
    side: TagSide,
    objective: TagObjective,
) -> Option<f32> {
    let sides = match side {
        TagSide::Target | TagSide::Gaps if objective.pooled => vec![TagSide::Target, TagSide::Gaps],
        _ => vec![side],
    };
    let side_samples = |side: TagSide| {
        (calibration_sets.iter())
            .flat_map(move |set| side.zip_with_gold(&set.gold, &set.dev, Sensitivity::Thorough))
    };
    let segments = sides.into_iter().flat_map(side_samples);
    find_smoothed_optimum(
        segments.flat_map(|(gold, probabilities)| {
            gold.iter().copied().zip(probabilities.iter().copied())
        }),
        objective.metric,
    )
}

fn find_smoothed_optimum(
    words: impl Iterator<Item = (bool, f32)>,
    metric: TagMetric,
) -> Option<f32> {
    let (mut bad, mut ok) = (Vec::new(), Vec::new());
    words.for_each(|(is_bad, p)| if is_bad { bad.push(p) } else { ok.push(p) });
    if bad.is_empty() || ok.is_empty() {
        return None;
    }
    bad.sort_by(f32::total_cmp);
    ok.sort_by(f32::total_cmp);
    let metric_value = |&threshold: &f32| {
        let count_below =
            |probabilities: &[f32]| probabilities.partition_point(|&p| p < threshold) as f64;
        let counts = ConfusionMatrix {
            true_positives: bad.len() as f64 - count_below(&bad),
            false_positives: ok.len() as f64 - count_below(&ok),
            false_negatives: count_below(&bad),
            true_negatives: count_below(&ok),
        };
        metric.compute(counts)
    };
    let grid = threshold_grid();
    let curve: Vec<f64> = grid.iter().map(metric_value).collect();
    let peak = curve.iter().copied().reduce(f64::max)?;
    let smoothed = |index: usize| {
        let weighted = curve.iter().enumerate().map(|(other, metric_value)| {
            let distance = index.abs_diff(other) as f32 * LOGIT_STEP / SMOOTHING_SIGMA;
            metric_value * f64::from(-distance * distance / 2.0).exp()
        });
        weighted.sum::<f64>()
    };
    let near_optimal = (0..curve.len()).filter(|&index| curve[index] >= peak - METRIC_TOLERANCE);
    let best = near_optimal.max_by(|&a, &b| smoothed(a).total_cmp(&smoothed(b)))?;
    Some(grid[best])
}

/// The lowest thresholds that meet `budget`. Searches downward, since very low thresholds merge all
/// words into a few long edits and meet it trivially.
fn fit_thresholds_to_budget(correct: &[ScoredSegment], budget: f64) -> Option<Thresholds> {
    let meets_budget = |&thresholds: &Thresholds| {
        let operating_point = OperatingPoint {
            sensitivity: Sensitivity::Focused,
            thresholds,
        };
        100.0
            * edit_rate_upper_bound(&count_edits_per_word(
                operating_point,
                correct,
                select_counted_side,
            ))
            <= budget
    };
    let thresholds = threshold_grid().into_iter().rev().step_by(2);
    let thresholds = thresholds
        .take_while(|&threshold| threshold >= MIN_FOCUSED_THRESHOLD)
        .map(Thresholds::from_word_threshold);
    thresholds.take_while(meets_budget).last()
}

/// The edit rate plus two standard errors, with segments as the sampling units.
fn edit_rate_upper_bound(segments: &[Ratio]) -> f64 {
    let total = Ratio::total(segments);
    let residual =
        |segment: &Ratio| (segment.numerator - total.value() * segment.denominator).powi(2);
    total.value() + 2.0 * segments.iter().map(residual).sum::<f64>().sqrt() / total.denominator
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit_threshold(groups: &[(bool, f32, usize)]) -> f32 {
        let words = (groups.iter()).flat_map(|&(is_bad, p, count)| vec![(is_bad, p); count]);
        find_smoothed_optimum(words, TagObjective::default().metric).unwrap()
    }

    #[test]
    fn smoothing_avoids_peak_at_edge_of_plateau() {
        let threshold = fit_threshold(&[(false, 0.1, 500), (false, 0.85, 2), (true, 0.9, 500)]);
        assert!((0.3..0.7).contains(&threshold), "{threshold}");
    }

    #[test]
    fn significant_narrow_optimum_is_selected() {
        let threshold = fit_threshold(&[(false, 0.48, 500), (true, 0.52, 100), (true, 0.99, 100)]);
        assert!(0.48 < threshold && threshold <= 0.52, "{threshold}");
    }
}
