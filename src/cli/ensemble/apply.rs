//! `postedit ensemble --apply`: combines the members' predictions for another text.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use postedit_annotation::{Labels, wmt};
use postedit_models::ModelTask;
use postedit_qe::{EnsembleWeights, Prediction, Sensitivity, SkipReason, Thresholds};

use super::Args;
use super::member::Member;
use crate::model::find_bundle;

impl Args {
    pub(super) fn apply(
        &self,
        name: &str,
        members: &[Member],
        text: &Path,
        out: &Path,
    ) -> Result<()> {
        let bundle = find_bundle(name, ModelTask::Tagging)?;
        let (weights, split) = (bundle.ensemble_weights()?, wmt::WmtSplit::open(text)?);
        ensure!(
            members.len() == weights.members.len(),
            "the ensemble {} needs its {} members, in this order: {}",
            bundle.name,
            weights.members.len(),
            weights.members.join(", ")
        );
        let predictions = self.collect_predictions(members, &split)?;
        let mut combined = Vec::new();
        for (pair, predictions) in split.pairs.iter().zip(&predictions) {
            combined.push(match SkipReason::from_pair(pair) {
                Some(_) => Prediction::default(),
                None => check_member_outputs(weights, members, predictions)
                    .map(|()| weights.combine(predictions))?,
            });
        }
        let sample = combined
            .iter()
            .find(|prediction| **prediction != Prediction::default());
        let sample =
            sample.with_context(|| format!("{} has no segments to assess", text.display()))?;
        let (calibration, pair) = (
            &bundle.manifest.calibration,
            self.resolve_language_pair(text),
        );
        let thresholds = calibration.thresholds(pair.as_ref(), Sensitivity::Thorough);
        let mut writer =
            wmt::SplitWriter::create_for_predictions(out, bundle.name.clone(), sample, self.force)?;
        for (pair, prediction) in split.pairs.iter().zip(&combined) {
            writer.write_segment(pair, None, &apply_thresholds(prediction, thresholds))?;
            writer.write_probabilities(prediction)?;
        }
        writer.finish()
    }
}

/// A missing output would count as 0 and silently bias the weighted sum.
fn check_member_outputs(
    weights: &EnsembleWeights,
    members: &[Member],
    predictions: &[Prediction],
) -> Result<()> {
    let output_names = ["sentence scores", "source words", "target words", "gaps"];
    for (index, (member, prediction)) in members.iter().zip(predictions).enumerate() {
        let [source, target, gaps] = prediction.sides().map(|side| side.is_some());
        let available = [prediction.hter.is_some(), source, target, gaps];
        for ((output_name, is_available), is_required) in output_names
            .iter()
            .zip(available)
            .zip(weights.required_features(index))
        {
            ensure!(
                is_available || !is_required,
                "{} has nothing for {output_name}, which the ensemble takes from {}",
                member.name,
                weights.members[index]
            );
        }
    }
    Ok(())
}

fn apply_thresholds(prediction: &Prediction, thresholds: Thresholds) -> Labels {
    let binarize = |probabilities: &Option<Vec<f32>>, threshold: f32| {
        Some(
            probabilities
                .as_ref()?
                .iter()
                .map(|&p| p >= threshold)
                .collect(),
        )
    };
    Labels {
        source: binarize(&prediction.source, thresholds.source),
        target: binarize(&prediction.target, thresholds.target),
        gaps: binarize(&prediction.gaps, thresholds.gap),
        hter: prediction.hter,
        ..Labels::default()
    }
}
