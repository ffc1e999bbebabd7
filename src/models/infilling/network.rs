//! The infilling model's trainable parameters and forward pass.

use burn::module::{Initializer, Param};
use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;

use super::prompt::{PromptToken, TokenRole};
use crate::attention::Attention;
use crate::batching::create_index_tensor;
use crate::checkpoint::EncoderConfig;
use crate::encoder::{Encoder, EncoderState, InputToken};
use crate::lora::LayerAdapter;
use crate::network::ModelConfig;
use crate::weights;

/// Lets the zero-initialized role embeddings reach the magnitude of a token vector in a short run.
const ROLE_SCALE: f32 = 3.0;

#[derive(Module, Debug)]
pub struct InfillingNetwork {
    /// Empty once they are merged into the encoder.
    pub adapters: Vec<LayerAdapter>,
    /// Role embeddings, added to the input of the first LoRA layer.
    roles: Param<Tensor<2>>,
    /// The end-of-answer classifier. The base model has no token for an empty mask.
    end: Linear,
}

impl InfillingNetwork {
    pub fn new(
        config: &ModelConfig,
        encoder_config: &EncoderConfig,
        seed: u64,
        device: &Device,
    ) -> Self {
        let hidden = encoder_config.hidden_size;
        weights::init_with_seed(seed, device, || Self {
            adapters: config.create_adapters(encoder_config, device),
            roles: Initializer::Zeros.init([TokenRole::COUNT, hidden], device),
            end: LinearConfig::new(hidden, 1)
                .with_initializer(Initializer::Zeros)
                .init(device),
        })
    }

    /// Runs `tokens` through every encoder layer.
    pub fn encode<'a>(
        &self,
        config: &ModelConfig,
        encoder: &Encoder,
        tokens: impl Iterator<Item = &'a PromptToken> + Clone,
        attention: Attention,
    ) -> anyhow::Result<EncoderState> {
        let token = |prompt_token: &PromptToken| InputToken {
            id: prompt_token.id,
            position: prompt_token.position,
            is_second_segment: false,
        };
        let mut state =
            encoder.embed_tokens(&tokens.clone().map(token).collect::<Vec<_>>(), attention)?;
        let roles = create_index_tensor(
            tokens.map(|prompt_token| prompt_token.role as usize),
            encoder.device(),
        );
        let roles = self.roles.val().select(0, roles) * ROLE_SCALE;
        config.run_encoder_layers(encoder, &mut state, &self.adapters, roles, |_, _| {});
        Ok(state)
    }

    /// The logit that the answer ends at each query: `[queries, 1]`.
    pub fn compute_end_logits(&self, features: Tensor<2>) -> Tensor<2> {
        self.end.forward(features)
    }
}
