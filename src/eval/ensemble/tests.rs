use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::Bootstrap;
use crate::TagMetric;

/// Each member predicts the gold target tags mixed with independent noise, weighted by its element
/// of `noises`.
fn create_segments(noises: &[f32]) -> Vec<EnsembleSegment> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let segment = |_| {
        let tags: Vec<_> = (0..10).map(|_| rng.random_bool(0.3)).collect();
        let member = |&noise: &f32| {
            let add_noise =
                |&is_bad: &bool| (1.0 - noise) * f32::from(is_bad) + noise * rng.random::<f32>();
            let target: Vec<_> = tags.iter().map(add_noise).collect();
            Prediction {
                hter: Some(target.iter().sum::<f32>() / 10.0),
                target: Some(target),
                ..Prediction::default()
            }
        };
        EnsembleSegment {
            members: noises.iter().map(member).collect(),
            gold: Labels {
                hter: Some(tags.iter().filter(|&&is_bad| is_bad).count() as f32 / 10.0),
                target: Some(tags),
                ..Labels::default()
            },
        }
    };
    (0..100).map(segment).collect()
}

fn fit_with_report(
    segments: &[EnsembleSegment],
    metric: TagMetric,
    pooled: bool,
) -> Result<(FittedEnsemble, MetricReport)> {
    let names: Vec<_> = (0..segments[0].members.len())
        .map(|member| member.to_string())
        .collect();
    let (folds, mut report) = (Folds::new(4), MetricReport::new(Bootstrap::NONE));
    let fitted = fit_ensemble(
        &mut report,
        &names,
        segments,
        EnsembleFitConfig {
            objective: TagObjective { metric, pooled },
            folds,
        },
    )?;
    fitted.weights.validate()?;
    Ok((fitted, report))
}

#[test]
fn ensemble_of_independent_members_beats_best_member_out_of_fold() {
    let segments = create_segments(&[0.7, 0.7, 0.7, 1.0]);
    for metric in [TagMetric::Mcc, TagMetric::F1Mult] {
        let (fitted, report) = fit_with_report(&segments, metric, false).unwrap();
        let gain = report.value(&format!("target_{}_gain", metric.name()));
        assert!(gain.unwrap() > 0.1, "{report}");
        assert!(
            report.value("hter_pearson_gain").unwrap() > 0.05,
            "{report}"
        );
        let weights = &fitted.weights.word_weights.target;
        assert!(
            weights[..3].iter().all(|&weight| weight > 2.0 * weights[3]),
            "{weights:?}"
        );
    }
}

#[test]
fn random_members_have_near_zero_out_of_fold_mcc() {
    let (_, report) = fit_with_report(&create_segments(&[1.0; 6]), TagMetric::Mcc, false).unwrap();
    assert!(report.value("target_mcc").unwrap().abs() < 0.08, "{report}");
}

#[test]
fn ensemble_preserves_decisions_of_perfect_member() {
    let segments = create_segments(&[1.0, 0.45, 0.9]);
    let (fitted, _) = fit_with_report(&segments, TagMetric::Mcc, false).unwrap();
    let threshold = fitted.thresholds(Thresholds::default()).target;
    for EnsembleSegment { gold, members } in &segments {
        let probabilities = fitted.weights.combine(members).target.unwrap();
        assert_eq!(
            Some(probabilities.iter().map(|&p| p >= threshold).collect()),
            gold.target
        );
    }
}

#[test]
fn member_has_zero_weight_on_sides_it_does_not_predict() {
    let mut segments = create_segments(&[0.6, 0.6]);
    for EnsembleSegment { gold, members } in &mut segments {
        gold.gaps = gold.target.clone();
        members[1].gaps = members[1].target.take();
    }
    let (fitted, report) = fit_with_report(&segments, TagMetric::F1Mult, true).unwrap();
    let weights = fitted.weights.word_weights;
    assert_eq!(weights.as_slices(), [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]);
    assert!(report.value("pooled_f1_mult").unwrap() > 0.5);
    assert_eq!(report.value("pooled_f1_mult_gain"), None);
}

#[test]
fn weights_are_uniform_without_gold_labels() {
    let mut segments = create_segments(&[0.2, 0.9]);
    for EnsembleSegment { gold, members } in &mut segments {
        gold.hter = None;
        members
            .iter_mut()
            .for_each(|member| member.source = Some(vec![0.5]));
        (members[0].hter, members[1].hter) = (Some(0.25), Some(0.75));
    }
    let (fitted, _) = fit_with_report(&segments, TagMetric::Mcc, false).unwrap();
    assert_eq!(fitted.weights.word_weights.source, [0.5, 0.5]);
    assert_eq!(fitted.weights.combine(&segments[0].members).hter, Some(0.5));
}

#[test]
fn too_few_segments_are_rejected() {
    let error = fit_with_report(&create_segments(&[0.5, 0.5])[..7], TagMetric::Mcc, false).err();
    assert!(error.unwrap().to_string().contains("4 folds need 8"));
}
