//! A linear layer's int8 weights, packed contiguously in the order that the kernels read them.

use std::io;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use memmap2::{Mmap, MmapMut};

use super::quantization::{Operand, RotatedRow};
use super::{AccumulatorLayout, Instructions};

/// Both dimensions of a weight matrix must be multiples of this.
pub const BLOCK_SIZE: usize = 64;
/// The number of outputs in a panel, and (`GROUP_SIZE`) of input features in a group.
pub const PANEL_OUTPUTS: usize = 16;
pub const GROUP_SIZE: usize = 32;
/// Added to quantized inputs, since the instructions need one unsigned operand.
pub const ZERO_POINT: u8 = 128;

/// The weights of one panel for one group of input features.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct WeightBlock {
    /// The initial accumulator value, which cancels `ZERO_POINT`. Without VNNI it is two 16-bit
    /// lanes, whose intermediate sums may wrap. With VNNI, a panel's first block holds the total.
    pub compensation: [i32; PANEL_OUTPUTS],
    pub weights: [[[i8; 4]; PANEL_OUTPUTS]; GROUP_SIZE / 4],
}

/// Dequantization scales and biases for one panel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Epilogue {
    pub scales: [f32; PANEL_OUTPUTS],
    pub biases: [f32; PANEL_OUTPUTS],
}

/// `x · weightᵀ + bias`.
pub struct PackedWeights {
    /// The weight blocks, panel by panel, then one epilogue per panel.
    bytes: Mmap,
    pub(super) instructions: Instructions,
    pub input_size: usize,
    pub output_size: usize,
}

impl PackedWeights {
    /// Part of the cache key: increment it whenever the packed bytes change.
    pub const VERSION: u32 = 1;

    /// `weight` is `[output_size, input_size]`.
    pub fn new(weight: &[f32], bias: &[f32], instructions: Instructions) -> io::Result<Self> {
        let (output_size, input_size) = (bias.len(), weight.len() / bias.len());
        assert!(input_size.is_multiple_of(BLOCK_SIZE) && output_size.is_multiple_of(BLOCK_SIZE));
        let [weight_bytes, epilogue_bytes] = compute_section_sizes(input_size, output_size);
        let mut bytes = MmapMut::map_anon(weight_bytes + epilogue_bytes)?;
        let (blocks, epilogues) = bytes.split_at_mut(weight_bytes);
        let blocks: &mut [WeightBlock] = cast_slice_mut(blocks);
        let epilogues: &mut [Epilogue] = cast_slice_mut(epilogues);
        let mut rotated = RotatedRow::new(input_size);
        instructions.run(
            #[inline(always)]
            || {
                for (output, row) in weight.chunks(input_size).enumerate() {
                    let (panel, column) = (output / PANEL_OUTPUTS, output % PANEL_OUTPUTS);
                    rotated.rotate_from(row, Operand::Weights, instructions);
                    let group_count = input_size / GROUP_SIZE;
                    pack_row(
                        &rotated,
                        &mut blocks[panel * group_count..][..group_count],
                        column,
                        instructions,
                    );
                    epilogues[panel].scales[column] = rotated.scale / BLOCK_SIZE as f32;
                    epilogues[panel].biases[column] = bias[output];
                }
            },
        );
        Ok(Self {
            bytes: bytes.make_read_only()?,
            instructions,
            input_size,
            output_size,
        })
    }

    /// `bytes` must have been packed with the same `input_size` and `instructions`.
    pub fn from_bytes(bytes: Mmap, input_size: usize, instructions: Instructions) -> Option<Self> {
        let block_bytes: usize = compute_section_sizes(input_size, BLOCK_SIZE).iter().sum();
        let is_valid = bytes.len().is_multiple_of(block_bytes)
            && bytes.as_ptr().cast::<WeightBlock>().is_aligned();
        is_valid.then(|| Self {
            output_size: bytes.len() / block_bytes * BLOCK_SIZE,
            bytes,
            instructions,
            input_size,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn split_sections(&self) -> (&[WeightBlock], &[Epilogue]) {
        let (blocks, epilogues) = self
            .bytes
            .split_at(compute_section_sizes(self.input_size, self.output_size)[0]);
        (cast_slice(blocks), cast_slice(epilogues))
    }
}

/// The total byte sizes of the weight blocks and of the epilogues.
fn compute_section_sizes(input_size: usize, output_size: usize) -> [usize; 2] {
    [
        input_size / GROUP_SIZE * size_of::<WeightBlock>(),
        size_of::<Epilogue>(),
    ]
    .map(|panel| panel * (output_size / PANEL_OUTPUTS))
}

#[inline(always)]
fn pack_row(
    row: &RotatedRow,
    panel: &mut [WeightBlock],
    column: usize,
    instructions: Instructions,
) {
    for group in 0..panel.len() {
        let mut compensations = [0; 2];
        let quantized = row.quantize_group(group, 0);
        for (step, quad) in panel[group]
            .weights
            .iter_mut()
            .zip(quantized.as_chunks::<4>().0)
        {
            step[column] = quad.map(u8::cast_signed);
            for (index, &weight) in step[column].iter().enumerate() {
                compensations[index / 2] -= i32::from(ZERO_POINT) * i32::from(weight);
            }
        }
        match instructions.layout {
            AccumulatorLayout::Sums16 => {
                panel[group].compensation[column] =
                    compensations[0] & 0xffff | compensations[1] << 16
            }
            AccumulatorLayout::Sums32 => {
                panel[0].compensation[column] += compensations[0] + compensations[1]
            }
        }
    }
}
