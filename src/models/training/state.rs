//! The network and optimizer state of a run, and the checkpoint file from which it resumes.

use std::collections::HashMap;
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use burn::module::{ModuleVisitor, Param};
use burn::optim::{AdamWConfig, GradientsParams, ModuleOptimizer};
use burn::prelude::*;
use burn::tensor::Bytes;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::batching::to_vec;
use crate::bundle::write_file;
use crate::weights::{self, StorageDtype};

const MAX_GRADIENT_NORM: f32 = 1.0;

pub struct TrainingState<N> {
    pub network: N,
    /// The number of completed steps.
    pub step: usize,
    optimizer: ModuleOptimizer,
}

impl<N: Module> TrainingState<N> {
    pub fn new(network: N) -> Self {
        let optimizer = AdamWConfig::new()
            .with_beta_2(0.99)
            .with_epsilon(1e-8)
            .with_weight_decay(0.01)
            .init();
        Self {
            network,
            step: 0,
            optimizer,
        }
    }

    pub fn apply_step(mut self, loss: Tensor<1>, learning_rate: f64) -> Result<Self> {
        let mut clipper = GradientClipper {
            gradients: GradientsParams::from_grads(loss.backward(), &self.network),
            phase: ClipPhase::Measure(Vec::new()),
        };
        self.network.visit(&mut clipper);
        let norm = clipper.norm();
        ensure!(
            norm.is_finite(),
            "training diverged at step {}: lower learning_rate",
            self.step + 1
        );
        if norm > MAX_GRADIENT_NORM {
            clipper.phase = ClipPhase::Scale(MAX_GRADIENT_NORM / norm);
            self.network.visit(&mut clipper);
        }
        self.network = self
            .optimizer
            .step(learning_rate, self.network, clipper.gradients);
        self.step += 1;
        Ok(self)
    }

    /// `run_id` is a hash of the recipe, the data and the initial weights.
    pub fn save(&self, path: &Path, run_id: &str) -> Result<()> {
        let (network, optimizer) = (
            weights::to_bytes(&self.network, StorageDtype::F32)?,
            self.optimizer.into_bytes()?,
        );
        let parts = [("network", &network[..]), ("optimiser", &optimizer[..])];
        let views = parts
            .map(|(name, bytes)| Ok((name, TensorView::new(Dtype::U8, vec![bytes.len()], bytes)?)));
        let metadata = HashMap::from([
            ("run".to_owned(), run_id.to_owned()),
            ("step".to_owned(), self.step.to_string()),
        ]);
        write_file(
            path,
            &safetensors::serialize(
                views.into_iter().collect::<Result<Vec<_>>>()?,
                Some(metadata),
            )?,
        )
    }

    /// The state saved at `path`, or this one if there is none.
    pub fn resume_from(self, path: &Path, run_id: &str) -> Result<Self> {
        let resume = || {
            let bytes = match fs::read(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(self),
                bytes => bytes?,
            };
            let metadata = SafeTensors::read_metadata(&bytes)?
                .1
                .metadata()
                .clone()
                .unwrap_or_default();
            ensure!(
                metadata.get("run").is_some_and(|saved| saved == run_id),
                "it is from another recipe, other data or another starting model"
            );
            let file = SafeTensors::deserialize(&bytes)?;
            Ok(Self {
                step: metadata
                    .get("step")
                    .context("the metadata has no `step` key")?
                    .parse()?,
                network: weights::from_bytes(self.network, file.tensor("network")?.data())?,
                optimizer: self.optimizer.from_bytes(Bytes::from_bytes_vec(
                    file.tensor("optimiser")?.data().to_vec(),
                ))?,
            })
        };
        resume().with_context(|| {
            format!(
                "cannot resume from {} (delete it to start afresh)",
                path.display()
            )
        })
    }
}

/// Clips by the global gradient norm, whereas burn clips each tensor separately.
struct GradientClipper {
    gradients: GradientsParams,
    phase: ClipPhase,
}

enum ClipPhase {
    /// Collects each tensor's sum of squares.
    Measure(Vec<Tensor<1>>),
    Scale(f32),
}

impl GradientClipper {
    fn norm(&self) -> f32 {
        match &self.phase {
            ClipPhase::Measure(squares) => to_vec(Tensor::cat(squares.clone(), 0))
                .iter()
                .sum::<f32>()
                .sqrt(),
            ClipPhase::Scale(_) => MAX_GRADIENT_NORM,
        }
    }
}

impl ModuleVisitor for GradientClipper {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        let Some(gradient) = self.gradients.get::<D>(param.id) else {
            return;
        };
        match &mut self.phase {
            ClipPhase::Measure(squares) => squares.push(gradient.square().sum()),
            ClipPhase::Scale(factor) => self.gradients.register(param.id, gradient * *factor),
        }
    }
}
