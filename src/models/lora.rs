//! LoRA: trainable low-rank updates to the top layers of a frozen encoder.

use burn::module::{Initializer, Param};
use burn::prelude::*;
use sha2::{Digest, Sha256};

use super::checkpoint::EncoderConfig;

/// LoRA's `alpha / rank`.
const LORA_SCALE: f32 = 2.0;

/// Adds `LORA_SCALE * x · down · up` to the output of a frozen linear layer.
#[derive(Module, Debug)]
pub struct LoraAdapter {
    down: Param<Tensor<2>>,
    up: Param<Tensor<2>>,
}

impl LoraAdapter {
    fn new(input_size: usize, output_size: usize, rank: usize, device: &Device) -> Self {
        let bound = (input_size as f64).sqrt().recip();
        Self {
            down: Initializer::Uniform {
                min: -bound,
                max: bound,
            }
            .init([input_size, rank], device),
            up: Initializer::Zeros.init([rank, output_size], device),
        }
    }

    /// Used in training, where two low-rank matmuls cost less than rebuilding the weight.
    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        let dtype = x.dtype();
        x.matmul(self.down.val().cast(dtype))
            .matmul((self.up.val() * LORA_SCALE).cast(dtype))
    }

    pub fn compute_sha256(&self) -> String {
        let [down, up] = [&self.down, &self.up].map(|matrix| matrix.val().into_data());
        hex::encode(
            Sha256::new()
                .chain_update(down.as_bytes())
                .chain_update(up.as_bytes())
                .finalize(),
        )
    }

    /// The update to merge into a weight of shape `[output_size, input_size]` for inference.
    pub fn compute_weight_delta(&self) -> Tensor<2> {
        (self.up.val() * LORA_SCALE)
            .transpose()
            .matmul(self.down.val().transpose())
    }
}

#[derive(Module, Debug)]
pub struct LayerAdapter {
    pub query_key_value: LoraAdapter,
    pub attention_output: LoraAdapter,
    pub expand: LoraAdapter,
    pub contract: LoraAdapter,
}

impl LayerAdapter {
    pub fn new(encoder_config: &EncoderConfig, rank: usize, device: &Device) -> Self {
        let (hidden_size, intermediate_size) =
            (encoder_config.hidden_size, encoder_config.intermediate_size);
        Self {
            query_key_value: LoraAdapter::new(hidden_size, 3 * hidden_size, rank, device),
            attention_output: LoraAdapter::new(hidden_size, hidden_size, rank, device),
            expand: LoraAdapter::new(hidden_size, intermediate_size, rank, device),
            contract: LoraAdapter::new(intermediate_size, hidden_size, rank, device),
        }
    }
}
