//! The training task for tags, alignment and HTER.

use anyhow::Result;
use burn::prelude::*;

use super::dataset::TrainingExample;
use super::loss::compute_tagging_loss;
use super::trainer::TrainingTask;
use crate::encoder::Encoder;
use crate::heads::PaddedBatch;
use crate::network::{ModelConfig, TaggerNetwork};
use crate::subword_tokenizer::SubwordTokenizer;
use crate::windows::{self, Window};

/// The number of examples from which the standardizers are estimated.
const STANDARDIZATION_SAMPLE_SIZE: usize = 64;

pub struct TaggingTask<'a> {
    config: &'a ModelConfig,
    encoder: &'a Encoder,
    samples: Vec<&'a TrainingExample>,
    windows: Vec<Window>,
}

impl<'a> TaggingTask<'a> {
    /// Skips examples that do not fit into one window.
    pub fn new(
        samples: &'a [TrainingExample],
        config: &'a ModelConfig,
        tokenizer: &SubwordTokenizer,
        encoder: &'a Encoder,
    ) -> Result<Self> {
        let mut kept = Vec::new();
        for sample in samples {
            let windows = windows::split_pair(
                &sample.example.pair,
                tokenizer,
                encoder.encoder_config().max_sequence_length(),
            )?;
            if let Ok([window]) = <[_; 1]>::try_from(windows) {
                kept.push((sample, window));
            }
        }
        let (samples, windows) = kept.into_iter().unzip();
        Ok(Self {
            config,
            encoder,
            samples,
            windows,
        })
    }
}

impl TrainingTask for TaggingTask<'_> {
    type Network = TaggerNetwork;

    fn sequence_lengths(&self) -> Vec<usize> {
        self.windows
            .iter()
            .map(|window| window.sequence.ids.len())
            .collect()
    }

    fn create_network(&self, seed: u64, device: &Device) -> TaggerNetwork {
        TaggerNetwork::new(self.config, self.encoder.encoder_config(), seed, device)
    }

    fn prepare_network(&self, initial_network: TaggerNetwork) -> Result<TaggerNetwork> {
        initial_network.fit_standardizers(
            self.config,
            self.encoder,
            &self
                .windows
                .iter()
                .take(STANDARDIZATION_SAMPLE_SIZE)
                .collect::<Vec<_>>(),
        )
    }

    fn compute_loss(&self, network: &TaggerNetwork, batch: &[usize]) -> Result<Tensor<1>> {
        let (samples, windows): (Vec<_>, Vec<_>) = batch
            .iter()
            .map(|&index| (self.samples[index], &self.windows[index]))
            .unzip();
        let padded_batch = PaddedBatch::new(&windows, self.encoder.device());
        Ok(compute_tagging_loss(
            network.forward(self.config, self.encoder, &windows, &padded_batch)?,
            &padded_batch,
            &samples,
        ))
    }
}
