//! Selects the device and the dtype.

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{fmt, fs};

use anyhow::{Result, anyhow, ensure};
use burn::prelude::*;
use burn::tensor::DType;
use postedit_kernels::{Instructions, count_available_threads, map_on_thread_pool};

use super::threads;

/// The directory of the linked libtorch, recorded at build time.
pub const LIBTORCH_DIRECTORY: &str = env!("POSTEDIT_LIBTORCH_LIB");

/// libtorch has no version function, so this reads its `version.h`.
pub fn libtorch_version() -> String {
    let header =
        Path::new(LIBTORCH_DIRECTORY).join("../include/torch/csrc/api/include/torch/version.h");
    let header = fs::read_to_string(header).unwrap_or_default();
    header
        .split('"')
        .nth(1)
        .unwrap_or("of unknown version")
        .to_owned()
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DeviceChoice {
    /// CUDA where there is one.
    #[default]
    Auto,
    Cpu,
    Cuda(usize),
}

impl FromStr for DeviceChoice {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            _ => {
                let index = name
                    .strip_prefix("cuda:")
                    .and_then(|index| index.parse().ok());
                index
                    .map(Self::Cuda)
                    .ok_or("write auto, cpu, cuda or cuda:N")
            }
        }
    }
}

/// The dtype of the encoder's matmuls.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Precision {
    /// The fastest that the device supports.
    #[default]
    Auto,
    /// Requires a CPU with AVX2.
    Int8,
    Bf16,
    F32,
}

/// A device, and the dtype of its matmuls.
#[derive(Clone, Debug)]
pub struct ComputeContext {
    device: Device,
    gpu_index: Option<usize>,
    thread_count: usize,
    /// The dtype of activations, and of weights unless they are quantized to int8.
    dtype: DType,
    int8_instructions: Option<Instructions>,
    /// Caches packed int8 weights between runs.
    cache_directory: Option<PathBuf>,
}

impl ComputeContext {
    pub fn new(choice: DeviceChoice, precision: Precision) -> Result<Self> {
        raise_malloc_thresholds();
        let thread_count = threads::init_thread_pool();
        let gpu_count = if tch::Cuda::is_available() {
            tch::Cuda::device_count() as usize
        } else {
            0
        };
        let gpu = match choice {
            DeviceChoice::Auto => (0..gpu_count).find(|&index| probe_gpu(index).is_ok()),
            DeviceChoice::Cpu => None,
            DeviceChoice::Cuda(index) => {
                ensure!(
                    gpu_count > 0,
                    "CUDA was asked for, but there is no NVIDIA driver, or the libtorch in \
                     {LIBTORCH_DIRECTORY} is the CPU build. Use --device cpu, or build again with \
                     scripts/cargo once the driver is installed"
                );
                ensure!(
                    index < gpu_count,
                    "there is no cuda:{index}: this machine has {gpu_count} GPUs, counted from 0"
                );
                probe_gpu(index)?;
                Some(index)
            }
        };
        let int8 = Instructions::detect().filter(|_| gpu.is_none());
        ensure!(
            int8.is_some() || precision != Precision::Int8,
            "int8 needs a CPU with AVX2, and --device cpu"
        );
        let uses_bf16 =
            precision == Precision::Bf16 || (precision == Precision::Auto && gpu.is_some());
        let int8 = int8.filter(|_| matches!(precision, Precision::Auto | Precision::Int8));
        // The int8 kernels use the rayon pool instead of libtorch's threads.
        if int8.is_some() {
            threads::disable_intra_op_parallelism();
        }
        Ok(Self {
            device: gpu.map_or_else(Device::libtorch, Device::libtorch_cuda),
            gpu_index: gpu,
            thread_count,
            dtype: if uses_bf16 { DType::BF16 } else { DType::F32 },
            int8_instructions: int8,
            cache_directory: None,
        })
    }

    pub fn with_cache_directory(self, directory: PathBuf) -> Self {
        Self {
            cache_directory: Some(directory),
            ..self
        }
    }

    pub(super) fn cache_directory(&self) -> Option<&Path> {
        self.cache_directory.as_deref()
    }

    pub(crate) fn with_f32_activations(&self) -> Self {
        Self {
            dtype: DType::F32,
            ..self.clone()
        }
    }

    pub(crate) fn with_f32_precision(&self) -> Self {
        Self {
            int8_instructions: None,
            ..self.with_f32_activations()
        }
    }

    pub(super) fn int8_instructions(&self) -> Option<Instructions> {
        self.int8_instructions
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn dtype(&self) -> DType {
        self.dtype
    }

    /// The maximum tokens per inference batch. A CPU saturates early, and small batches fit its
    /// caches.
    pub fn token_budget(&self) -> usize {
        if self.gpu_index.is_some() {
            16_384
        } else {
            768
        }
    }

    /// Applies `process` to each job, and returns the results in order. With at least two jobs per
    /// thread, it uses inter-op parallelism, since threads that share one matmul mostly wait.
    pub(crate) fn map_in_parallel<J: Sync, R: Send>(
        &self,
        jobs: &[J],
        process: impl Fn(&J) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let thread_count = count_available_threads();
        if self.gpu_index.is_some() || thread_count == 1 || jobs.len() < 2 * thread_count {
            return catch_panics(|| jobs.iter().map(process).collect());
        }
        let libtorch_thread_count = tch::get_num_threads();
        let results = map_on_thread_pool(jobs, threads::disable_intra_op_parallelism, |job| {
            catch_panics(|| process(job))
        });
        // The pool's threads also changed the default that new threads start with.
        tch::set_num_threads(libtorch_thread_count);
        results.into_iter().collect()
    }

    pub fn dtype_name(&self) -> &'static str {
        if self.int8_instructions.is_some() {
            "int8"
        } else {
            self.dtype.name()
        }
    }
}

impl fmt::Display for ComputeContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.gpu_index {
            Some(index) => write!(f, "cuda:{index}"),
            None => write!(f, "cpu, {} threads", self.thread_count),
        }
    }
}

/// A listed GPU may still be out of memory, or unsupported by this libtorch.
fn probe_gpu(index: usize) -> Result<()> {
    let ones = tch::Tensor::f_ones([8, 8], (tch::Kind::BFloat16, tch::Device::Cuda(index)));
    let product = ones.and_then(|ones| ones.f_matmul(&ones)?.f_double_value(&[0, 0]));
    product.map(drop).map_err(|error| {
        let cause = error.to_string();
        anyhow!(
            "cuda:{index} cannot be used ({}): use --device cpu",
            cause.lines().next().unwrap_or_default()
        )
    })
}

/// glibc returns large blocks to the kernel at once, so every new tensor would cause page faults.
fn raise_malloc_thresholds() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: mallopt takes the allocator's own lock and only sets limits.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 30);
    }
}

/// Returns free heap memory to the OS. Loading frees far more than inference reuses.
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: malloc_trim takes the allocator's own locks and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Converts a panic to an error. libtorch's errors are panics, with a C++ trace after the first
/// line.
pub fn catch_panics<T>(job: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|payload| {
        let message = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref().copied());
        let message = message.unwrap_or_default();
        Err(anyhow!(
            "the model failed: {}",
            message.split("\\n").next().unwrap_or(message)
        ))
    })
}
