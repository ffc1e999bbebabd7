//! The transformer encoder of BERT and XLM-R. Its own weights are always frozen.
//!
//! Sequences are concatenated into one `[tokens, hidden]` matrix, so no matmul is spent on padding.
//! The residual stream stays in f32; only matmuls use the device's dtype.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use burn::prelude::*;
use burn::tensor::activation::gelu;

use super::attention::Attention;
use super::backend::{ComputeContext, FrozenLayerNorm, FrozenLinear};
use super::batching::create_index_tensor;
use super::checkpoint::{Checkpoint, EncoderConfig};
use super::hub::CheckpointFiles;
use super::lora::{LayerAdapter, LoraAdapter};
use super::subword_tokenizer::TokenSequence;

/// How LoRA adapters are applied to the top layers.
#[derive(Clone, Copy)]
pub enum AdapterMode<'a> {
    /// These adapters, one for each top layer, are merged into the weights.
    Merged(&'a [LayerAdapter]),
    /// This many top layers run with unmerged adapters, and backpropagate gradients.
    Trainable(usize),
}

pub struct Encoder {
    checkpoint: Checkpoint,
    encoder_config: EncoderConfig,
    compute: ComputeContext,
    position_embeddings: Tensor<2>,
    token_type_embeddings: Tensor<2>,
    embedding_norm: FrozenLayerNorm,
    layers: Vec<EncoderLayer>,
}

struct EncoderLayer {
    query_key_value: FrozenLinear,
    attention_output: FrozenLinear,
    attention_norm: FrozenLayerNorm,
    intermediate: FrozenLinear,
    output: FrozenLinear,
    output_norm: FrozenLayerNorm,
}

/// The hidden states (`[tokens, hidden]`) and attention state between two encoder layers.
pub struct EncoderState {
    pub hidden: Tensor<2>,
    pub attention: Attention,
    next_layer_index: usize,
}

#[derive(Clone, Copy)]
pub struct InputToken {
    pub id: u32,
    /// Zero-based.
    pub position: usize,
    /// The token type id. Always `false` for models without segment embeddings.
    pub is_second_segment: bool,
}

impl Encoder {
    /// Loads the lowest `layer_count` layers.
    pub fn load(
        files: &CheckpointFiles<PathBuf>,
        layer_count: usize,
        adapter_mode: AdapterMode,
        compute: &ComputeContext,
    ) -> Result<Self> {
        let encoder_config = EncoderConfig::read(files)?;
        let available_layer_count = encoder_config.num_hidden_layers;
        ensure!(
            layer_count <= available_layer_count,
            "{} has {available_layer_count} layers, not {layer_count}",
            files.weights.display()
        );
        let checkpoint = Checkpoint::open(files)?;
        let loader = LayerLoader {
            checkpoint: &checkpoint,
            encoder_config: &encoder_config,
            compute,
        };
        let layer = |&index: &usize| match adapter_mode {
            AdapterMode::Merged(adapters) => {
                let adapter = adapters
                    .len()
                    .checked_sub(layer_count - index)
                    .map(|adapter_index| &adapters[adapter_index]);
                loader.load_layer(index, adapter, false)
            }
            AdapterMode::Trainable(count) => {
                loader.load_layer(index, None, layer_count - index <= count)
            }
        };
        Ok(Self {
            position_embeddings: checkpoint
                .read_tensor("embeddings.position_embeddings.weight", compute.device())?,
            token_type_embeddings: checkpoint
                .read_tensor("embeddings.token_type_embeddings.weight", compute.device())?,
            embedding_norm: loader.load_layer_norm("embeddings")?,
            layers: compute.map_in_parallel(&(0..layer_count).collect::<Vec<_>>(), layer)?,
            compute: compute.clone(),
            encoder_config,
            checkpoint,
        })
    }

    pub fn encoder_config(&self) -> &EncoderConfig {
        &self.encoder_config
    }

    pub fn compute(&self) -> &ComputeContext {
        &self.compute
    }

    pub fn device(&self) -> &Device {
        self.compute.device()
    }

    pub fn embed(&self, sequences: &[&TokenSequence]) -> Result<EncoderState> {
        let (mut tokens, mut lengths) = (Vec::new(), Vec::new());
        for TokenSequence {
            ids,
            second_segment_start: second_start,
            ..
        } in sequences
        {
            lengths.push(ids.len());
            tokens.extend(ids.iter().enumerate().map(|(position, &id)| InputToken {
                id,
                position,
                is_second_segment: second_start.is_some_and(|start| position >= start),
            }));
        }
        let head_count = self.encoder_config.num_attention_heads;
        self.embed_tokens(&tokens, Attention::new(&lengths, head_count))
    }

    pub fn embed_tokens(
        &self,
        tokens: &[InputToken],
        attention: Attention,
    ) -> Result<EncoderState> {
        let device = self.device();
        let ids = Vec::from_iter(BTreeSet::from_iter(tokens.iter().map(|token| token.id)));
        let rows = tokens
            .iter()
            .map(|token| ids.partition_point(|&id| id < token.id));
        let position_offset = self.encoder_config.position_offset();
        let positions = create_index_tensor(
            tokens.iter().map(|token| position_offset + token.position),
            device,
        );
        let types = create_index_tensor(
            tokens.iter().map(|token| token.is_second_segment.into()),
            device,
        );
        let sum = (self.checkpoint)
            .read_rows("embeddings.word_embeddings.weight", &ids, device)?
            .select(0, create_index_tensor(rows, device))
            + self.position_embeddings.clone().select(0, positions)
            + self.token_type_embeddings.clone().select(0, types);
        Ok(EncoderState {
            hidden: self.embedding_norm.forward(sum),
            attention,
            next_layer_index: 0,
        })
    }

    /// Runs the next layer, adding the output of `adapter` to each linear layer.
    pub fn run_next_layer(&self, state: &mut EncoderState, adapter: Option<&LayerAdapter>) {
        let layer = &self.layers[state.next_layer_index];
        let project =
            |linear: &FrozenLinear, part: fn(&LayerAdapter) -> &LoraAdapter, x: Tensor<2>| {
                match adapter {
                    Some(adapter) => linear.forward(x.clone()) + part(adapter).forward(x),
                    None => linear.forward(x),
                }
            };
        let cast_input = |x: &Tensor<2>| x.clone().cast(self.compute.dtype());
        let residual = |x: Tensor<2>, update: Tensor<2>| update.cast(x.dtype()) + x;

        let x = state.hidden.clone();
        let query_key_value = project(
            &layer.query_key_value,
            |a| &a.query_key_value,
            cast_input(&x),
        );
        let attended =
            state
                .attention
                .forward(state.next_layer_index, query_key_value, &self.compute);
        let update = project(&layer.attention_output, |a| &a.attention_output, attended);
        let x = layer.attention_norm.forward(residual(x, update));
        let intermediate = match adapter {
            Some(_) => gelu(project(&layer.intermediate, |a| &a.expand, cast_input(&x))),
            None => layer.intermediate.forward_with_gelu(cast_input(&x)),
        };
        let update = project(&layer.output, |a| &a.contract, intermediate);
        state.hidden = layer.output_norm.forward(residual(x, update));
        state.next_layer_index += 1;
    }

    /// The hidden states of the last loaded layer: `[tokens, hidden]`.
    pub fn forward(&self, sequences: &[&TokenSequence]) -> Result<Tensor<2>> {
        let mut state = self.embed(sequences)?;
        self.layers
            .iter()
            .for_each(|_| self.run_next_layer(&mut state, None));
        Ok(state.hidden)
    }
}

struct LayerLoader<'a> {
    checkpoint: &'a Checkpoint,
    encoder_config: &'a EncoderConfig,
    compute: &'a ComputeContext,
}

impl LayerLoader<'_> {
    fn load_layer(
        &self,
        index: usize,
        adapter: Option<&LayerAdapter>,
        needs_backward: bool,
    ) -> Result<EncoderLayer> {
        let device = self.compute.device();
        let prefix = format!("encoder.layer.{index}");
        let linear = |parts: &[&str], lora: fn(&LayerAdapter) -> &LoraAdapter| {
            let names = |kind: &str| {
                parts
                    .iter()
                    .map(|part| format!("{prefix}.{part}.{kind}"))
                    .collect::<Vec<_>>()
            };
            let lora = adapter.map(lora);
            let identity = || {
                format!(
                    "{} {:?} {:?}",
                    self.checkpoint.identity(),
                    names("weight"),
                    lora.map(LoraAdapter::compute_sha256)
                )
            };
            FrozenLinear::load_cached(identity, needs_backward, self.compute, || {
                let mut weight = self
                    .checkpoint
                    .read_concatenated(&names("weight"), device)?;
                if let Some(lora) = lora {
                    weight = weight + lora.compute_weight_delta();
                }
                Ok((
                    weight,
                    self.checkpoint.read_concatenated(&names("bias"), device)?,
                ))
            })
        };
        let attention = [
            "attention.self.query",
            "attention.self.key",
            "attention.self.value",
        ];
        Ok(EncoderLayer {
            query_key_value: linear(&attention, |a| &a.query_key_value)?,
            attention_output: linear(&["attention.output.dense"], |a| &a.attention_output)?,
            attention_norm: self.load_layer_norm(&format!("{prefix}.attention.output"))?,
            intermediate: linear(&["intermediate.dense"], |a| &a.expand)?,
            output: linear(&["output.dense"], |a| &a.contract)?,
            output_norm: self.load_layer_norm(&format!("{prefix}.output"))?,
        })
    }

    fn load_layer_norm(&self, prefix: &str) -> Result<FrozenLayerNorm> {
        let read = |kind: &str| {
            self.checkpoint
                .read_tensor(&format!("{prefix}.LayerNorm.{kind}"), self.compute.device())
        };
        Ok(FrozenLayerNorm::new(
            read("weight")?,
            read("bias")?,
            self.encoder_config.layer_norm_eps,
        ))
    }
}
