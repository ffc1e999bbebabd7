//! The estimator that predicts tags, alignment and HTER in one encoder pass.

use std::mem;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use postedit_qe::{Estimator, ModelCard, Scores};
use postedit_text::SentencePair;

use super::backend::ComputeContext;
use super::bundle::Bundle;
use super::encoder::Encoder;
use super::heads::PaddedBatch;
use super::hub::CheckpointFiles;
use super::loading::{self, LoadedModel};
use super::network::{ModelConfig, ModelTask, TaggerNetwork};
use super::subword_tokenizer::SubwordTokenizer;
use super::windows::{self, Window};

pub struct OnePassEstimator {
    card: ModelCard,
    config: ModelConfig,
    tokenizer: Arc<SubwordTokenizer>,
    encoder: Encoder,
    network: TaggerNetwork,
}

impl OnePassEstimator {
    pub fn load(
        bundle: &Bundle,
        base: &CheckpointFiles<PathBuf>,
        compute: &ComputeContext,
    ) -> Result<Self> {
        let config = bundle.get_config(ModelTask::Tagging)?;
        let LoadedModel {
            tokenizer,
            encoder,
            network,
        } = loading::load_model(
            bundle,
            config.layer_count,
            base,
            compute,
            |encoder_config, device| TaggerNetwork::new(config, encoder_config, 0, device),
            |network| mem::take(&mut network.adapters),
        )?;
        Ok(Self {
            card: bundle.card(),
            config: config.clone(),
            tokenizer,
            encoder,
            network,
        })
    }

    fn score_windows(&self, windows: &[&Window]) -> Result<Vec<Scores>> {
        let padded_batch = PaddedBatch::new(windows, self.encoder.device());
        Ok(self
            .network
            .forward(&self.config, &self.encoder, windows, &padded_batch)?
            .into_scores(windows))
    }
}

impl Estimator for OnePassEstimator {
    fn card(&self) -> &ModelCard {
        &self.card
    }

    fn estimate(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        windows::score_pairs(pairs, &self.tokenizer, &self.encoder, |batch| {
            self.score_windows(batch)
        })
    }
}
