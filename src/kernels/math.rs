//! Approximations of `exp` and GELU that the compiler can vectorize.

/// `1.5 * 2^23`: adding it to a small float leaves the rounded integer in the low mantissa bits.
pub const ROUNDING_BIAS: f32 = 12_582_912.0;

/// The relative error is at most 5e-6.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    use std::f32::consts::{LN_2, LOG2_E};
    let x = x.clamp(-80.0, 80.0);
    let rounded = x.mul_add(LOG2_E, ROUNDING_BIAS);
    let remainder = (rounded - ROUNDING_BIAS).mul_add(-LN_2, x);
    let mut series = 1.0f32 / 120.0;
    for term in [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(remainder, term);
    }
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// The tanh approximation. Its error is at most 0.0005, far below that of int8 quantization.
#[inline(always)]
pub fn gelu(x: f32) -> f32 {
    x / (1.0 + exp(x * (x * x).mul_add(-0.071_354_82, -1.595_769)))
}
