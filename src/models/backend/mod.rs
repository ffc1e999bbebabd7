//! The only module that uses libtorch directly: device selection, and kernels that burn lacks.

#![allow(
    deprecated,
    reason = "burn-tch is deprecated upstream, and is the backend this project runs on"
)]

mod cache;
mod device;
mod kernels;
mod storage;
mod threads;

pub(crate) use device::release_freed_memory;
pub use device::{
    ComputeContext, DeviceChoice, LIBTORCH_DIRECTORY, Precision, catch_panics, libtorch_version,
};
pub(crate) use kernels::{
    FrozenLayerNorm, FrozenLinear, attend_unpadded, create_tensor_from_bytes,
};
