//! An ensemble as a model. Its members are the bundle's parts.

use anyhow::{Context, Result};
use postedit_qe::{EnsembleWeights, Estimator, ModelCard, Scores};
use postedit_text::SentencePair;

use super::architecture::{Architecture, LoadContext, LoadableSystem};
use super::bundle::Bundle;
use super::registry::ENSEMBLE_SYSTEM;

impl Bundle {
    /// Each of `models` is named after its member. A member given as prediction files has no model.
    pub fn from_ensemble(weights: EnsembleWeights, models: Vec<Self>) -> Result<Self> {
        Self::new(
            None,
            Architecture::without_training(ENSEMBLE_SYSTEM, weights),
            Vec::new(),
            Vec::new(),
        )
        .with_parts(models)
    }

    pub fn ensemble_weights(&self) -> Result<&EnsembleWeights> {
        (self.manifest.architecture.downcast_ref())
            .with_context(|| format!("the model {} is not an ensemble", self.name))
    }
}

impl LoadableSystem for EnsembleWeights {
    fn validate(&self) -> Result<()> {
        EnsembleWeights::validate(self)
    }

    fn load(&self, bundle: &Bundle, context: &LoadContext) -> Result<Box<dyn Estimator>> {
        let part = |name: &String| {
            bundle.part(name).ok().with_context(|| {
                format!(
                    "{name}, a member of the ensemble {}, came from files and cannot be run: \
                     combine the members' files for this text with `postedit ensemble --apply`",
                    bundle.name
                )
            })
        };
        let parts: Vec<_> = self.members.iter().map(part).collect::<Result<_>>()?;
        let members = parts.iter().map(|part| part.load_estimator(context));
        Ok(Box::new(EnsembleEstimator {
            card: bundle.compute_card(context.second_opinion)?,
            weights: self.clone(),
            members: members.collect::<Result<_>>()?,
        }))
    }
}

struct EnsembleEstimator {
    card: ModelCard,
    weights: EnsembleWeights,
    members: Vec<Box<dyn Estimator>>,
}

impl Estimator for EnsembleEstimator {
    fn card(&self) -> &ModelCard {
        &self.card
    }

    fn estimate(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        let members = self
            .members
            .iter_mut()
            .map(|member| member.estimate_decoded(pairs));
        let members: Vec<_> = members.collect::<Result<_>>()?;
        let combine_scores = |index| {
            self.weights.combine_scores(
                &members
                    .iter()
                    .map(|member_scores| &member_scores[index])
                    .collect::<Vec<_>>(),
            )
        };
        Ok((0..pairs.len()).map(combine_scores).collect())
    }
}
