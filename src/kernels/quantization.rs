//! Quantizes rows of inputs or weights to int8.
//!
//! XLM-R has a few outlier features, which would dominate a row's quantization scale. So both
//! operands are first rotated by a Hadamard matrix. That spreads each outlier over `BLOCK_SIZE`
//! features, needs no calibration data, and only scales the result by `BLOCK_SIZE`.
//!
//! AVX2 multiplies bytes into 16-bit lanes, and widening a lane costs as much as the multiplication.
//! So each lane sums 16 products before it is widened. Rows are scaled so that no such sum can
//! overflow: it is at most the product of the two norms of those 16 features.

use std::hint::black_box;

use super::math::ROUNDING_BIAS;
use super::packed::{BLOCK_SIZE, GROUP_SIZE};
use super::{AccumulatorLayout, Instructions};

/// Rounding adds at most 2 to a lane's norm, and `(197 + 2) * (162 + 2)` fits in an `i16`.
const MAX_INPUT_NORM: f32 = 197.0;
const MAX_WEIGHT_NORM: f32 = 162.0;
/// `vpmaddubsw` adds two products with saturation, which `255 * (127 + 1)` just avoids.
const MAX_WEIGHT_PAIR_SUM: f32 = 126.9;

#[derive(Clone, Copy)]
pub enum Operand {
    Inputs,
    Weights,
}

/// A Hadamard-rotated row and its quantization scale.
pub struct RotatedRow {
    features: Vec<f32>,
    squares: Vec<[f32; 4]>,
    pub scale: f32,
}

impl RotatedRow {
    pub fn new(width: usize) -> Self {
        assert!(width.is_multiple_of(BLOCK_SIZE));
        Self {
            features: vec![0.0; width],
            squares: vec![[0.0; 4]; width / GROUP_SIZE],
            scale: 0.0,
        }
    }

    #[inline(always)]
    pub fn rotate_from(&mut self, row: &[f32], operand: Operand, instructions: Instructions) {
        self.features.copy_from_slice(row);
        apply_hadamard(&mut self.features);
        let (row, squares) = (&self.features[..], &mut self.squares[..]);
        let min_scale = match (instructions.layout, operand) {
            (AccumulatorLayout::Sums32, _) => 0.0,
            (AccumulatorLayout::Sums16, Operand::Inputs) => {
                find_max_accumulator_norm(row, squares) / MAX_INPUT_NORM
            }
            (AccumulatorLayout::Sums16, Operand::Weights) => (find_max_pair_sum(row)
                / MAX_WEIGHT_PAIR_SUM)
                .max(find_max_accumulator_norm(row, squares) / MAX_WEIGHT_NORM),
        };
        self.scale = (find_max_abs(row.iter().copied()) / 127.0).max(min_scale);
    }

    /// Quantizes one feature group to -127..=127, plus `zero_point`.
    #[inline(always)]
    pub fn quantize_group(&self, span: usize, zero_point: u8) -> [u8; GROUP_SIZE] {
        let (inverse_scale, rounding_bias) =
            (self.scale.recip(), ROUNDING_BIAS + f32::from(zero_point));
        let mut bytes = [0; GROUP_SIZE];
        for (byte, x) in bytes
            .iter_mut()
            .zip(&self.features.as_chunks::<GROUP_SIZE>().0[span])
        {
            *byte = x.mul_add(inverse_scale, rounding_bias).to_bits() as u8;
        }
        bytes
    }
}

/// The result is always positive. Comparing bits vectorizes, whereas comparing floats does not.
#[inline(always)]
fn find_max_abs(values: impl Iterator<Item = f32>) -> f32 {
    let mut max_bits = f32::MIN_POSITIVE.sqrt().to_bits();
    for x in values {
        max_bits = max_bits.max(x.abs().to_bits());
    }
    f32::from_bits(max_bits)
}

/// A group's feature pairs alternate between an output's two 16-bit lanes. `squares` is scratch
/// space.
#[inline(always)]
fn find_max_accumulator_norm(row: &[f32], squares: &mut [[f32; 4]]) -> f32 {
    for (squares, span) in squares.iter_mut().zip(row.as_chunks::<GROUP_SIZE>().0) {
        let mut sums = [0.0f32; 4];
        // `black_box` stops the compiler from gathering one feature from each of eight groups.
        for quad in black_box(span).as_chunks::<4>().0 {
            for (sum, x) in sums.iter_mut().zip(quad) {
                *sum = x.mul_add(*x, *sum);
            }
        }
        *squares = sums;
    }
    find_max_pair_sum(squares.as_flattened()).sqrt()
}

#[inline(always)]
fn find_max_pair_sum(row: &[f32]) -> f32 {
    find_max_abs(row.as_chunks().0.iter().map(|[a, b]| a + b))
}

/// Mixes each feature with those a multiple of `row.len() / BLOCK_SIZE` away, so that every pass
/// works on whole vectors. Each of the three passes does two of the six levels.
#[inline(always)]
fn apply_hadamard(row: &mut [f32]) {
    for quarter in [4, 16, BLOCK_SIZE].map(|parts| row.len() / parts) {
        for group in row.chunks_exact_mut(4 * quarter) {
            let (front, back) = group.split_at_mut(2 * quarter);
            let ((a, b), (c, d)) = (front.split_at_mut(quarter), back.split_at_mut(quarter));
            apply_radix4_butterfly(a, b, c, d);
        }
    }
}

#[inline(always)]
fn apply_radix4_butterfly(a: &mut [f32], b: &mut [f32], c: &mut [f32], d: &mut [f32]) {
    for (((a, b), c), d) in a.iter_mut().zip(b).zip(c).zip(d) {
        let (sums, differences) = ([*a + *b, *c + *d], [*a - *b, *c - *d]);
        (*a, *c) = (sums[0] + sums[1], sums[0] - sums[1]);
        (*b, *d) = (
            differences[0] + differences[1],
            differences[0] - differences[1],
        );
    }
}
