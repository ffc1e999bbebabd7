//! Runs those of the three models that a bundle contains: the tagger, then batches of span queries.

use std::{mem, slice};

use anyhow::{Result, bail};
use postedit_models::{Bundle, LoadContext};
use postedit_qe::{
    ErrorProbabilities, EstimationTask, Estimator, IncrementalEstimator, ModelCard, Scores,
    SkipReason, StepOutcome,
};
use postedit_text::SentencePair;

use super::spans::{AlignerConfig, AnswerKind, GapLinkerConfig, QuerySet, SpanModel};
use super::tagger::{LoadedTagger, TaggerConfig};

pub struct PipelineEstimator {
    card: ModelCard,
    tagger: Option<LoadedTagger>,
    /// The aligner and the gap linker.
    span_models: Vec<SpanModel>,
}

impl PipelineEstimator {
    pub fn load(
        bundle: &Bundle,
        parts: &[Bundle],
        context: &LoadContext,
    ) -> Result<Box<dyn Estimator>> {
        let (mut tagger, mut span_models) = (None, Vec::new());
        for part in parts {
            let architecture = &part.manifest.architecture;
            if let Some(config) = architecture.downcast_ref::<TaggerConfig>() {
                tagger = Some(LoadedTagger::load(config, part, context)?);
            } else if let Some(AlignerConfig(config)) = architecture.downcast_ref() {
                span_models.push(SpanModel::load(config, AnswerKind::Words, part, context)?);
            } else if let Some(GapLinkerConfig(config)) = architecture.downcast_ref() {
                span_models.push(SpanModel::load(config, AnswerKind::Gap, part, context)?);
            } else {
                bail!(
                    "the part {} of {} is no tagger, aligner or gap linker",
                    part.name,
                    bundle.name
                );
            }
        }
        Ok(Box::new(Self {
            card: bundle.card(),
            tagger,
            span_models,
        }))
    }

    fn predict_tags(&self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        if let Some(reason) = pairs.iter().find_map(SkipReason::from_pair) {
            bail!("the model was given a segment that it cannot assess: {reason}");
        }
        let build_zero_scores = |pair: &SentencePair| {
            let probabilities =
                ErrorProbabilities::filled(0.0, pair.source.len(), pair.target.len());
            Scores::without_links(probabilities, 0.0)
        };
        match &self.tagger {
            Some(tagger) => tagger.predict_tags(pairs),
            None => Ok(pairs.iter().map(build_zero_scores).collect()),
        }
    }

    fn create_query_sets(&self, pair: &SentencePair) -> Result<Vec<QuerySet<'_>>> {
        self.span_models
            .iter()
            .map(|it| it.create_query_set(pair))
            .collect()
    }
}

impl Estimator for PipelineEstimator {
    fn card(&self) -> &ModelCard {
        &self.card
    }

    fn estimate(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        let mut all_scores = self.predict_tags(pairs)?;
        for (pair, scores) in pairs.iter().zip(&mut all_scores) {
            for mut query_set in self.create_query_sets(pair)? {
                query_set.run_remaining()?;
                query_set.write_scores(scores);
            }
        }
        Ok(all_scores)
    }

    fn as_incremental(&self) -> Option<&dyn IncrementalEstimator> {
        (!self.span_models.is_empty()).then_some(self)
    }
}

impl IncrementalEstimator for PipelineEstimator {
    fn start_task(&self, pair: &SentencePair) -> Box<dyn EstimationTask + '_> {
        Box::new(PipelineEstimation {
            estimator: self,
            pending_pair: Some(pair.clone()),
            scores: Scores::default(),
            query_sets: Vec::new(),
        })
    }
}

struct PipelineEstimation<'a> {
    estimator: &'a PipelineEstimator,
    /// `Some` until the first step has tagged it.
    pending_pair: Option<SentencePair>,
    scores: Scores,
    query_sets: Vec<QuerySet<'a>>,
}

impl EstimationTask for PipelineEstimation<'_> {
    fn run_step(&mut self) -> Result<StepOutcome> {
        if let Some(pair) = self.pending_pair.take() {
            self.scores = self
                .estimator
                .predict_tags(slice::from_ref(&pair))?
                .remove(0);
            self.query_sets = self.estimator.create_query_sets(&pair)?;
            return Ok(StepOutcome::PartialScores(self.scores.clone()));
        }
        if let Some(query_set) = self.query_sets.iter_mut().find(|it| !it.is_complete()) {
            query_set.run_half_batch()?;
            return Ok(StepOutcome::Pending);
        }
        for query_set in self.query_sets.drain(..) {
            query_set.write_scores(&mut self.scores);
        }
        Ok(StepOutcome::Done(mem::take(&mut self.scores)))
    }
}
