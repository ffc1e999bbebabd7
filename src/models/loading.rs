//! Loads a bundle's network, encoder and tokenizer for inference.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::{panic, thread};

use anyhow::{Context, Result};
use burn::prelude::*;

use super::backend::{ComputeContext, catch_panics, release_freed_memory};
use super::bundle::Bundle;
use super::checkpoint::{EncoderConfig, EncoderFamily};
use super::encoder::{AdapterMode, Encoder};
use super::hub::CheckpointFiles;
use super::lora::LayerAdapter;
use super::subword_tokenizer::SubwordTokenizer;
use super::weights;

pub struct LoadedModel<N> {
    pub tokenizer: Arc<SubwordTokenizer>,
    /// With the network's adapters merged in.
    pub encoder: Encoder,
    pub network: N,
}

pub fn load_model<N: Module>(
    bundle: &Bundle,
    layer_count: usize,
    base: &CheckpointFiles<PathBuf>,
    compute: &ComputeContext,
    initial: impl FnOnce(&EncoderConfig, &Device) -> N,
    take_adapters: fn(&mut N) -> Vec<LayerAdapter>,
) -> Result<LoadedModel<N>> {
    let name = &bundle.name;
    let encoder_config = EncoderConfig::read(base)?;
    thread::scope(|scope| {
        // The tokenizer takes as long to load as the weights.
        let tokenizer = scope.spawn(|| load_shared_tokenizer(base, encoder_config.family));
        let (network, encoder) = catch_panics(|| {
            let initial = initial(&encoder_config, compute.device());
            let mut network =
                weights::from_bytes(initial, bundle.weights()?).with_context(|| {
                    format!("the weights of the model {name} do not fit its manifest")
                })?;
            let adapters = take_adapters(&mut network);
            let encoder =
                Encoder::load(base, layer_count, AdapterMode::Merged(&adapters), compute)?;
            Ok((network, encoder))
        })?;
        let tokenizer = tokenizer
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        release_freed_memory();
        Ok(LoadedModel {
            tokenizer,
            encoder,
            network,
        })
    })
}

/// Models with the same base model share its tokenizer, which is large and slow to load.
fn load_shared_tokenizer(
    base: &CheckpointFiles<PathBuf>,
    family: EncoderFamily,
) -> Result<Arc<SubwordTokenizer>> {
    static LATEST: Mutex<(PathBuf, Weak<SubwordTokenizer>)> =
        Mutex::new((PathBuf::new(), Weak::new()));
    let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(tokenizer) = latest.1.upgrade().filter(|_| latest.0 == base.tokenizer) {
        return Ok(tokenizer);
    }
    let tokenizer = Arc::new(SubwordTokenizer::load(base, family)?);
    *latest = (base.tokenizer.clone(), Arc::downgrade(&tokenizer));
    Ok(tokenizer)
}
