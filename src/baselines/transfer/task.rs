//! Trains the predictor-estimator: masked language modeling first, if the recipe has
//! `[[pretraining]]` pairs, and then tags and HTER.

use anyhow::Result;
use burn::prelude::*;
use postedit_datasets::Example;
use postedit_models::standardizer::Standardizer;
use postedit_models::training::{
    StepCallback, TrainingPhase, TrainingRun, TrainingSchedule, TrainingTask,
};
use postedit_models::weights;
use postedit_models::windows::Window;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::masked_lm::MaskedLmDataset;
use super::{Predictor, TransferConfig, TransferNetwork};

/// Number of examples from which the standardizer's statistics are estimated.
const STANDARDIZER_SAMPLE_SIZE: usize = 64;

pub fn train(config: &TransferConfig, training: &TrainingRun, on_step: StepCallback) -> Result<()> {
    let (dataset, trainer) = (training.build_dataset()?, training.create_trainer()?);
    let backbone = trainer.load_backbone(
        config.encoder.layer_count,
        config.encoder.adapted_layer_count,
    )?;
    let (tokenizer, encoder) = (&backbone.tokenizer, &backbone.encoder);
    let mut rng = ChaCha8Rng::seed_from_u64(trainer.schedule.seed);
    let masked_lm = (!dataset.parallel.is_empty()).then(|| {
        MaskedLmDataset::new(
            &dataset.parallel,
            config.encoder.layer_count,
            &backbone,
            &mut rng,
        )
    });
    let examples = dataset
        .examples
        .iter()
        .map(|training_example| &training_example.example);
    let task = TransferTask {
        predictor: Predictor {
            config,
            tokenizer,
            encoder,
        },
        examples: training.select_single_window_examples(
            examples,
            tokenizer,
            encoder.encoder_config().max_sequence_length(),
        )?,
        masked_lm: masked_lm.transpose()?,
    };
    trainer.run(&dataset.hashes, &task, on_step)
}

struct TransferTask<'a> {
    predictor: Predictor<'a>,
    examples: Vec<(&'a Example, Window)>,
    /// Its example indices follow those of `examples`.
    masked_lm: Option<MaskedLmDataset>,
}

impl TrainingTask for TransferTask<'_> {
    type Network = TransferNetwork;

    fn sequence_lengths(&self) -> Vec<usize> {
        let tagged = self
            .examples
            .iter()
            .map(|(_, window)| window.sequence.ids.len());
        tagged
            .chain(self.masked_lm.iter().flat_map(MaskedLmDataset::lengths))
            .collect()
    }

    fn phases(&self, schedule: TrainingSchedule) -> Vec<TrainingPhase> {
        let tagged = self.examples.len();
        let pretraining = TrainingPhase {
            name: "pre-training on masked subwords",
            examples: tagged..self.sequence_lengths().len(),
            schedule: TrainingSchedule {
                epochs: 1,
                ..schedule
            },
        };
        let tuning = TrainingPhase {
            name: "training on tags",
            examples: 0..tagged,
            schedule,
        };
        vec![pretraining, tuning]
    }

    fn create_network(&self, seed: u64, device: &Device) -> TransferNetwork {
        let Predictor {
            config, encoder, ..
        } = self.predictor;
        TransferNetwork::new(config, encoder.encoder_config(), seed, device)
    }

    fn prepare_network(&self, mut network: TransferNetwork) -> Result<TransferNetwork> {
        let sample = self
            .examples
            .iter()
            .take(STANDARDIZER_SAMPLE_SIZE)
            .map(|(_, window)| window);
        let words = self.predictor.encode_words(&[], &Vec::from_iter(sample))?;
        network.standardiser = Standardizer::from_sample(Tensor::cat(words.into(), 0));
        Ok(weights::materialize_parameters(network))
    }

    fn compute_loss(&self, network: &TransferNetwork, batch: &[usize]) -> Result<Tensor<1>> {
        let tagged = self.examples.len();
        if let Some(masked_lm) = self.masked_lm.as_ref().filter(|_| batch[0] >= tagged) {
            let batch: Vec<_> = batch.iter().map(|index| index - tagged).collect();
            return masked_lm.compute_loss(self.predictor, &network.adapters, &batch);
        }
        let exercises = batch.iter().map(|&index| &self.examples[index]);
        let (examples, windows): (Vec<_>, Vec<_>) =
            exercises.map(|(it, window)| (*it, window)).unzip();
        let (logits, _) = network.forward(self.predictor, &windows)?;
        Ok(logits.compute_loss(&examples))
    }
}
