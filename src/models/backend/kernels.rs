//! Frozen layers as single libtorch calls. They backpropagate to their input, and compute no
//! parameter gradients.

use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind, unary};
use burn::prelude::*;
use burn::tensor::activation::gelu;
use burn_tch::{LibTorch, TchTensor};
use postedit_kernels::{Activation, BLOCK_SIZE, HEAD_SIZE, PackedWeights, attend};
use tch::Kind;

use super::ComputeContext;
use super::cache::CacheEntry;
use super::storage::{as_f32_slice, create_f32_tensor_in_place, create_matrix_uninit};
use crate::batching::to_vec;

/// A tensor of f32 whose little-endian bytes `fill` writes in place. Going through burn's
/// `TensorData` would copy each weight twice more.
pub fn create_tensor_from_bytes<const D: usize>(
    shape: &[usize],
    device: &Device,
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Tensor<D>> {
    let sizes: Vec<i64> = shape.iter().map(|&size| size as i64).collect();
    let tensor = create_f32_tensor_in_place(&sizes, fill)?;
    Ok(Tensor::from_primitive::<LibTorch>(TchTensor::new(tensor)).to_device(device))
}

pub struct FrozenLinear {
    forward: LinearWeights,
    /// The transposed weights, if the layer backpropagates.
    backward: Option<Arc<LinearWeights>>,
}

/// `x · weightᵀ + bias`.
enum LinearWeights {
    Float {
        weight: TchTensor,
        bias: Option<TchTensor>,
    },
    Int8(PackedWeights),
}

impl LinearWeights {
    fn new(weight: Tensor<2>, bias: Option<Tensor<1>>, compute: &ComputeContext) -> Self {
        if let Some(instructions) = compute.int8_instructions()
            && weight
                .dims()
                .iter()
                .all(|size| size.is_multiple_of(BLOCK_SIZE))
        {
            let bias = bias.map_or_else(|| vec![0.0; weight.dims()[0]], to_vec);
            let weight = into_tch_tensor(weight).tensor.contiguous();
            let packed = PackedWeights::new(as_f32_slice(&weight), &bias, instructions);
            return Self::Int8(packed.expect("cannot allocate the packed weights"));
        }
        let dtype = compute.dtype();
        Self::Float {
            weight: into_tch_tensor(weight.cast(dtype)),
            bias: bias.map(|bias| into_tch_tensor(bias.cast(dtype))),
        }
    }

    fn apply(&self, x: &tch::Tensor) -> tch::Tensor {
        match self {
            Self::Float { weight, bias } => {
                x.linear(&weight.tensor, bias.as_ref().map(as_tch_tensor))
            }
            Self::Int8(packed) => matmul_int8(packed, x, Activation::None),
        }
    }
}

fn matmul_int8(packed: &PackedWeights, x: &tch::Tensor, activation: Activation) -> tch::Tensor {
    let (x, shape) = (x.contiguous(), x.size());
    assert_eq!(shape[1], packed.input_size as i64);
    let features = as_f32_slice(&x);
    // SAFETY: `multiply` writes every output.
    unsafe {
        create_matrix_uninit(shape[0], packed.output_size as i64, |y| {
            packed.multiply(features, y, activation)
        })
    }
}

impl FrozenLinear {
    /// `weight` is `[outputs, inputs]`.
    pub fn new(
        weight: Tensor<2>,
        bias: Tensor<1>,
        needs_backward: bool,
        compute: &ComputeContext,
    ) -> Self {
        let backward = needs_backward.then(|| {
            Arc::new(LinearWeights::new(
                weight.clone().transpose(),
                None,
                compute,
            ))
        });
        Self {
            forward: LinearWeights::new(weight, Some(bias), compute),
            backward,
        }
    }

    /// As [`Self::new`], but skips `read` if the packed weights are cached. `identity` returns the
    /// cache key, which must cover every input to the weights.
    pub fn load_cached(
        identity: impl FnOnce() -> String,
        needs_backward: bool,
        compute: &ComputeContext,
        read: impl FnOnce() -> Result<(Tensor<2>, Tensor<1>)>,
    ) -> Result<Self> {
        let cache_settings = compute
            .cache_directory()
            .zip(compute.int8_instructions())
            .filter(|_| !needs_backward);
        let entry = cache_settings
            .map(|(directory, instructions)| CacheEntry::new(directory, &identity(), instructions));
        if let Some(packed) = entry.as_ref().and_then(CacheEntry::read) {
            return Ok(Self {
                forward: LinearWeights::Int8(packed),
                backward: None,
            });
        }
        let (weight, bias) = read()?;
        let linear = Self::new(weight, bias, needs_backward, compute);
        if let (Some(entry), LinearWeights::Int8(packed)) = (entry, &linear.forward) {
            // A failed cache write only slows the next start.
            let _ = entry.write(packed);
        }
        Ok(linear)
    }

    pub fn forward_with_gelu(&self, x: Tensor<2>) -> Tensor<2> {
        match &self.forward {
            LinearWeights::Int8(packed) if !x.is_autodiff() => from_libtorch(matmul_int8(
                packed,
                &into_tch_tensor(x).tensor,
                Activation::Gelu,
            )),
            _ => gelu(self.forward(x)),
        }
    }

    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        let backward = self.backward.clone();
        let backward_fn = move |gradient: &tch::Tensor| {
            backward
                .as_ref()
                .expect("backward pass through a layer loaded without needs_backward")
                .apply(gradient)
        };
        apply_custom_op(x, |x| (self.forward.apply(&x.tensor), backward_fn))
    }
}

pub struct FrozenLayerNorm {
    scale: TchTensor,
    shift: TchTensor,
    epsilon: f64,
}

impl FrozenLayerNorm {
    pub fn new(scale: Tensor<1>, shift: Tensor<1>, epsilon: f64) -> Self {
        Self {
            scale: into_tch_tensor(scale),
            shift: into_tch_tensor(shift),
            epsilon,
        }
    }

    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        apply_custom_op(x, |x| {
            let (scale, shift) = (&self.scale.tensor, &self.shift.tensor);
            let (y, mean, inverse_std) =
                x.tensor
                    .native_layer_norm(scale.size(), Some(scale), Some(shift), self.epsilon);
            let saved = [
                x,
                self.scale.clone(),
                TchTensor::new(mean),
                TchTensor::new(inverse_std),
            ];
            let backward_fn = move |gradient: &tch::Tensor| {
                let [x, scale, mean, inverse_std] = saved.each_ref().map(as_tch_tensor);
                let row_mean = |rows: &tch::Tensor| rows.mean_dim(1, true, Kind::Float);
                let (mut normalized, mut gradient) = (x - mean, gradient * scale);
                normalized *= inverse_std;
                normalized *= row_mean(&(&gradient * &normalized));
                gradient -= row_mean(&gradient);
                gradient -= normalized;
                gradient *= inverse_std;
                gradient
            };
            (y, backward_fn)
        })
    }
}

/// SIMD self-attention within each sequence. Returns `None` under autodiff, without int8
/// instructions, or for a head size other than `HEAD_SIZE`.
pub fn attend_unpadded(
    query_key_value: &Tensor<2>,
    lengths: &[usize],
    head_count: usize,
    compute: &ComputeContext,
) -> Option<Tensor<2>> {
    let [tokens, width] = query_key_value.dims();
    let is_supported = !query_key_value.is_autodiff() && width == 3 * head_count * HEAD_SIZE;
    let instructions = compute.int8_instructions().filter(|_| is_supported)?;
    let features = into_tch_tensor(query_key_value.clone()).tensor.contiguous();
    let features = as_f32_slice(&features);
    assert_eq!(tokens, lengths.iter().sum::<usize>());
    // SAFETY: `attend` writes every head of every token in `lengths`.
    Some(from_libtorch(unsafe {
        create_matrix_uninit(tokens as i64, width as i64 / 3, |attended| {
            attend(features, lengths, attended, instructions)
        })
    }))
}

fn from_libtorch(tensor: tch::Tensor) -> Tensor<2> {
    Tensor::from_primitive::<LibTorch>(TchTensor::new(tensor))
}

fn into_tch_tensor<const D: usize>(tensor: Tensor<D>) -> TchTensor {
    tensor
        .try_into_primitive::<LibTorch>()
        .expect("a libtorch tensor outside autodiff")
}

fn as_tch_tensor(tensor: &TchTensor) -> &tch::Tensor {
    &tensor.tensor
}

/// Runs `forward`, which returns the output and a function from the output gradient to the input
/// gradient.
fn apply_custom_op<F>(
    x: Tensor<2>,
    forward: impl FnOnce(TchTensor) -> (tch::Tensor, F),
) -> Tensor<2>
where
    F: Fn(&tch::Tensor) -> tch::Tensor + Send + Sync + 'static,
{
    if !x.is_autodiff() {
        return from_libtorch(forward(into_tch_tensor(x)).0);
    }
    let (x, node) = x
        .try_into_primitive::<Autodiff<LibTorch>>()
        .expect("a libtorch tensor")
        .into_parts();
    let (y, backward_fn) = forward(x);
    let y = match CustomOp
        .prepare::<NoCheckpointing>([node])
        .compute_bound()
        .stateful()
    {
        OpsKind::Tracked(step) => step.finish(BackwardFn(Arc::new(backward_fn)), TchTensor::new(y)),
        OpsKind::UnTracked(step) => step.finish(TchTensor::new(y)),
    };
    Tensor::from_primitive::<Autodiff<LibTorch>>(y)
}

#[derive(Debug)]
struct CustomOp;

#[derive(Clone)]
struct BackwardFn(Arc<dyn Fn(&tch::Tensor) -> tch::Tensor + Send + Sync>);

impl fmt::Debug for BackwardFn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("BackwardFn")
    }
}

impl Backward<LibTorch, 1> for CustomOp {
    type State = BackwardFn;

    fn backward(self, ops: Ops<BackwardFn, 1>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let backward_fn = |gradient: TchTensor| TchTensor::new((ops.state.0)(&gradient.tensor));
        unary::<LibTorch, _>(ops.parents, ops.node, gradients, backward_fn);
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Tolerance;

    use super::super::{DeviceChoice, Precision};
    use super::*;

    #[test]
    fn custom_op_gradients_match_autodiff_reference() {
        let compute = ComputeContext::new(DeviceChoice::Cpu, Precision::F32).unwrap();
        let device = compute.device();
        let weight = Tensor::<2>::from_floats(
            [[1.0, -2.0, 0.5], [0.3, 0.1, 2.0], [-1.0, 0.0, 0.7]],
            device,
        );
        let (scale, shift) = (
            Tensor::<1>::from_floats([0.5, 2.0, -1.0], device),
            Tensor::<1>::ones([3], device),
        );
        let gradient = |network: &dyn Fn(Tensor<2>) -> Tensor<2>| {
            let x = Tensor::<2>::from_floats([[0.2, -0.4, 1.0], [3.0, 1.0, 0.0]], device)
                .autodiff()
                .require_grad();
            x.grad(&network(x.clone()).square().sum().backward())
                .unwrap()
                .into_data()
        };
        let linear = FrozenLinear::new(weight.clone(), shift.clone(), true, &compute);
        let norm = FrozenLayerNorm::new(scale.clone(), shift.clone(), 1e-5);
        let expected = gradient(&|x| {
            let y = x.matmul(weight.clone().transpose()) + shift.clone().unsqueeze();
            burn::tensor::module::layer_norm(y, scale.clone(), Some(shift.clone()), 1e-5)
        });
        gradient(&|x| norm.forward(linear.forward(x)))
            .assert_approx_eq::<f32>(&expected, Tolerance::absolute(1e-4));
    }
}
