//! Slices over the storage of CPU tensors.

use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::slice;

use tch::{Kind, Tensor};

const CPU_F32: (Kind, tch::Device) = (Kind::Float, tch::Device::Cpu);

/// The start of a contiguous f32 CPU tensor. It dangles for an empty one, whose pointer is null.
fn get_data_pointer(tensor: &Tensor) -> *mut f32 {
    assert!((tensor.kind(), tensor.device()) == CPU_F32 && tensor.is_contiguous());
    let pointer = NonNull::new(tensor.data_ptr().cast());
    assert!(pointer.is_some() || tensor.numel() == 0);
    pointer.unwrap_or(NonNull::dangling()).as_ptr()
}

pub fn as_f32_slice(tensor: &Tensor) -> &[f32] {
    // SAFETY: dtype, layout and device are checked, and the borrow keeps the tensor alive.
    unsafe { slice::from_raw_parts(get_data_pointer(tensor), tensor.numel()) }
}

/// Creates an f32 tensor of `shape`, whose zeroed bytes `fill` overwrites in place.
pub fn create_f32_tensor_in_place(
    shape: &[i64],
    fill: impl FnOnce(&mut [u8]) -> anyhow::Result<()>,
) -> anyhow::Result<Tensor> {
    let tensor = Tensor::f_zeros(shape, CPU_F32)?;
    let byte_count = tensor.numel() * size_of::<f32>();
    // SAFETY: the tensor is new and initialized, and any bit pattern is an f32.
    fill(unsafe { slice::from_raw_parts_mut(get_data_pointer(&tensor).cast(), byte_count) })?;
    Ok(tensor)
}

/// Creates a `[row_count, column_count]` matrix without zeroing it first. `initialize` is not called
/// for an empty matrix.
///
/// # Safety
///
/// `initialize` must write every element.
pub unsafe fn create_matrix_uninit(
    row_count: i64,
    column_count: i64,
    initialize: impl FnOnce(&mut [MaybeUninit<f32>]),
) -> Tensor {
    let tensor = Tensor::empty([row_count, column_count], CPU_F32);
    if tensor.numel() > 0 {
        // SAFETY: the tensor is new, so nothing else refers to its storage.
        initialize(unsafe {
            slice::from_raw_parts_mut(get_data_pointer(&tensor).cast(), tensor.numel())
        });
    }
    tensor
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ComputeContext, DeviceChoice, Precision};

    #[test]
    fn empty_tensors_give_empty_slices() {
        ComputeContext::new(DeviceChoice::Cpu, Precision::F32).unwrap();
        let tensor = create_f32_tensor_in_place(&[0, 4], |bytes| {
            assert!(bytes.is_empty());
            Ok(())
        });
        assert!(as_f32_slice(&tensor.unwrap()).is_empty());
    }
}
