//! Multi-head self-attention over sequences that are concatenated without padding.

use burn::prelude::*;
use burn::tensor::DType;
use burn::tensor::activation::softmax;

use super::backend::{ComputeContext, attend_unpadded};
use super::batching::{create_float_tensor, create_index_tensor};

/// Additive mask for excluded logits. It is finite in every dtype.
pub const MASKED_LOGIT: f32 = -1e4;

pub struct Attention {
    sequence_count: usize,
    max_length: usize,
    head_count: usize,
    /// The sequence lengths, while attention is unmasked and `padding` has not been built.
    unpadded_lengths: Option<Vec<usize>>,
    /// Absent when all sequences are equally long.
    padding: Option<Padding>,
    /// Additive attention mask.
    bias: Option<Tensor<4>>,
    /// Each layer's keys and values from earlier forward passes.
    kv_cache: Option<Vec<[Tensor<4>; 2]>>,
}

struct Padding {
    pad_indices: Tensor<1, Int>,
    unpad_indices: Tensor<1, Int>,
}

impl Padding {
    fn new(lengths: &[usize], max_length: usize, device: &Device) -> Option<Self> {
        lengths.iter().any(|&length| length < max_length).then(|| {
            let (mut pad_indices, mut unpad_indices) = (Vec::new(), Vec::new());
            for &length in lengths {
                let (token_offset, padded_offset) = (unpad_indices.len(), pad_indices.len());
                pad_indices
                    .extend((0..max_length).map(|index| token_offset + index.min(length - 1)));
                unpad_indices.extend(padded_offset..padded_offset + length);
            }
            Self {
                pad_indices: create_index_tensor(pad_indices, device),
                unpad_indices: create_index_tensor(unpad_indices, device),
            }
        })
    }
}

/// An additive mask of shape `[sequence_count, 1, rows, columns]`.
fn build_attention_bias(
    [sequence_count, rows, columns]: [usize; 3],
    can_attend: impl Fn(usize, usize, usize) -> bool,
    device: &Device,
) -> Tensor<4> {
    let bias = |index: usize| {
        if can_attend(
            index / columns / rows,
            index / columns % rows,
            index % columns,
        ) {
            0.0
        } else {
            MASKED_LOGIT
        }
    };
    create_float_tensor(
        (0..sequence_count * rows * columns).map(bias).collect(),
        [sequence_count, 1, rows, columns],
        device,
    )
}

impl Attention {
    /// Each token attends to every token of its own sequence.
    pub fn new(lengths: &[usize], head_count: usize) -> Self {
        Self {
            sequence_count: lengths.len(),
            max_length: lengths.iter().copied().max().unwrap_or(0),
            head_count,
            unpadded_lengths: Some(lengths.to_vec()),
            padding: None,
            bias: None,
            kv_cache: None,
        }
    }

    /// `can_attend` takes a sequence index, a query index and a key index.
    pub fn with_mask(
        lengths: &[usize],
        head_count: usize,
        can_attend: impl Fn(usize, usize, usize) -> bool,
        device: &Device,
    ) -> Self {
        let unmasked = Self::new(lengths, head_count);
        let can_attend = |sequence: usize, query_index: usize, key_index| {
            key_index < lengths[sequence]
                && can_attend(sequence, query_index.min(lengths[sequence] - 1), key_index)
        };
        Self {
            bias: Some(build_attention_bias(
                [lengths.len(), unmasked.max_length, unmasked.max_length],
                can_attend,
                device,
            )),
            padding: Padding::new(lengths, unmasked.max_length, device),
            unpadded_lengths: None,
            ..unmasked
        }
    }

    /// For incremental decoding of one sequence, through [`Self::with_next_tokens`].
    pub fn with_kv_cache(head_count: usize) -> Self {
        Self {
            sequence_count: 1,
            max_length: 0,
            head_count,
            unpadded_lengths: None,
            padding: None,
            bias: None,
            kv_cache: Some(Vec::new()),
        }
    }

    /// Prepares a pass over `token_count` new tokens. `can_attend` takes a query index among the
    /// new tokens and a key index in the whole sequence.
    pub fn with_next_tokens(
        self,
        token_count: usize,
        can_attend: impl Fn(usize, usize) -> bool,
        device: &Device,
    ) -> Self {
        let first_layer = self.kv_cache.iter().flatten().next();
        let cached_length = first_layer.map_or(0, |[keys, _]| keys.dims()[2]);
        Self {
            max_length: token_count,
            bias: Some(build_attention_bias(
                [1, token_count, cached_length + token_count],
                |_, query_index, key_index| can_attend(query_index, key_index),
                device,
            )),
            ..self
        }
    }

    /// `[tokens, 3 * hidden]` in, `[tokens, hidden]` out.
    ///
    /// burn's own `attention` is not used: on this backend its mask means the opposite with and
    /// without autodiff, and on a CPU it is no faster.
    pub fn forward(
        &mut self,
        layer: usize,
        mut query_key_value: Tensor<2>,
        compute: &ComputeContext,
    ) -> Tensor<2> {
        if let Some(lengths) = &self.unpadded_lengths
            && let Some(attended) =
                attend_unpadded(&query_key_value, lengths, self.head_count, compute)
        {
            return attended;
        }
        if let Some(lengths) = self.unpadded_lengths.take() {
            let (shape, device) = ([self.sequence_count, 1, self.max_length], compute.device());
            let is_real = |sequence: usize, _, key_index| key_index < lengths[sequence];
            self.padding = Padding::new(&lengths, self.max_length, device);
            self.bias =
                (self.padding.is_some()).then(|| build_attention_bias(shape, is_real, device));
        }
        let hidden = query_key_value.dims()[1] / 3;
        let (dtype, head_size) = (query_key_value.dtype(), hidden / self.head_count);
        if let Some(padding) = &self.padding {
            query_key_value = query_key_value.select(0, padding.pad_indices.clone());
        }
        let [query, mut key, mut value] = [0, 1, 2].map(|part| {
            let part = query_key_value.clone().narrow(1, part * hidden, hidden);
            part.reshape([
                self.sequence_count,
                self.max_length,
                self.head_count,
                head_size,
            ])
            .swap_dims(1, 2)
        });
        if let Some(kv_cache) = &mut self.kv_cache {
            if let Some([keys, values]) = kv_cache.get(layer).cloned() {
                (key, value) = (
                    Tensor::cat(vec![keys, key], 2),
                    Tensor::cat(vec![values, value], 2),
                );
                kv_cache[layer] = [key.clone(), value.clone()];
            } else {
                kv_cache.push([key.clone(), value.clone()]);
            }
        }
        let mut scores =
            query.matmul(key.swap_dims(2, 3)).cast(DType::F32) / (head_size as f32).sqrt();
        if let Some(bias) = &self.bias {
            scores = scores + bias.clone();
        }
        let attended = softmax(scores, 3).cast(dtype).matmul(value);
        let attended = attended
            .swap_dims(1, 2)
            .reshape([self.sequence_count * self.max_length, hidden]);
        match &self.padding {
            Some(padding) => attended.select(0, padding.unpad_indices.clone()),
            None => attended,
        }
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use burn::tensor::Tolerance;

    use super::*;
    use crate::{DeviceChoice, Precision};

    #[test]
    fn simd_attention_matches_burn_attention() {
        let (lengths, head_count) = ([1, 16, 37, 3], 2);
        let attended = |precision| {
            let compute = ComputeContext::new(DeviceChoice::Cpu, precision).unwrap();
            let values = (0..57 * 384)
                .map(|index| 3.0 * (index as f32).powf(1.1).sin())
                .collect();
            let features = create_float_tensor(values, [57, 384], compute.device());
            let uses_simd = attend_unpadded(&features, &lengths, head_count, &compute).is_some();
            assert_eq!(uses_simd, precision == Precision::Int8);
            Attention::new(&lengths, head_count)
                .forward(0, features, &compute)
                .into_data()
        };
        attended(Precision::Int8)
            .assert_approx_eq::<f32>(&attended(Precision::F32), Tolerance::absolute(1e-3));
    }
}
