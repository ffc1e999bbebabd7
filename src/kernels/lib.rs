//! x86-64 SIMD kernels on slices: int8 matmul and attention.
//!
//! libtorch has no int8 matmul for AVX2, and its VNNI matmul repacks the weights at every call.

mod attention;
mod math;
mod matmul;
#[cfg(target_arch = "x86_64")]
mod microkernels;
mod packed;
mod parallel;
mod quantization;
#[cfg(test)]
mod tests;

pub use self::attention::{HEAD_SIZE, attend};
pub use self::matmul::Activation;
pub use self::packed::{BLOCK_SIZE, PackedWeights};
pub use self::parallel::{count_available_threads, init_thread_pool, map_on_thread_pool};

/// An instruction set and its weight layout. Only `list_supported` constructs one, so a value
/// proves CPU support. The `Debug` output is part of the weight cache's key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instructions {
    layout: AccumulatorLayout,
    set: InstructionSet,
}

/// The accumulator width in bits that weights are quantized and packed for.
#[derive(Clone, Copy, Debug, PartialEq)]
enum AccumulatorLayout {
    Sums32,
    Sums16,
}

/// The target features that the kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
enum InstructionSet {
    Vnni,
    Avx512,
    Avx2,
}

impl Instructions {
    /// The fastest supported instruction set. Honors oneDNN's ISA limit, so that one variable
    /// controls both libtorch and these kernels.
    pub fn detect() -> Option<Self> {
        let cap = ["ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA"].map(std::env::var);
        let is_capped = (cap.iter().flatten()).any(|cap| cap.eq_ignore_ascii_case("AVX2"));
        Self::list_supported()
            .find(|instructions| instructions.set == InstructionSet::Avx2 || !is_capped)
    }

    /// Fastest first.
    fn list_supported() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let sets = {
            let avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
            let avx512 = is_x86_feature_detected!("avx512bw");
            let vnni = avx512 && is_x86_feature_detected!("avx512vnni");
            [
                vnni.then_some(InstructionSet::Vnni),
                avx512.then_some(InstructionSet::Avx512),
                avx2.then_some(InstructionSet::Avx2),
            ]
        };
        #[cfg(not(target_arch = "x86_64"))]
        let sets = [None];
        sets.into_iter().flatten().map(|set| Self {
            layout: match set {
                InstructionSet::Vnni => AccumulatorLayout::Sums32,
                InstructionSet::Avx512 | InstructionSet::Avx2 => AccumulatorLayout::Sums16,
            },
            set,
        })
    }

    /// Runs `kernel`, compiled for this instruction set.
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
            fn with_vnni<R>(kernel: impl FnOnce() -> R) -> R {
                kernel()
            }
            #[target_feature(enable = "avx512f,avx512bw")]
            fn with_avx512<R>(kernel: impl FnOnce() -> R) -> R {
                kernel()
            }
            #[target_feature(enable = "avx2,fma")]
            fn with_avx2<R>(kernel: impl FnOnce() -> R) -> R {
                kernel()
            }
            // SAFETY: `list_supported` detected these features.
            match self.set {
                InstructionSet::Vnni => unsafe { with_vnni(kernel) },
                InstructionSet::Avx512 => unsafe { with_avx512(kernel) },
                InstructionSet::Avx2 => unsafe { with_avx2(kernel) },
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        kernel()
    }
}
