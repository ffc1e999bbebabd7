//! Tiled int8 matmul of input rows with packed weights.

use std::mem::MaybeUninit;

use super::math::gelu;
use super::packed::{
    BLOCK_SIZE, GROUP_SIZE, PANEL_OUTPUTS, PackedWeights, WeightBlock, ZERO_POINT,
};
use super::parallel;
use super::quantization::{Operand, RotatedRow};

/// The rows in a tile.
pub const TILE_ROWS: usize = 5;
/// The size of a band of quantized inputs, which stays in a core's private cache while the weights
/// are streamed.
const BAND_BYTES: usize = 256 << 10;
/// Several partitions per thread balance the load when a thread starts late.
const PARTITIONS_PER_THREAD: usize = 4;
/// Quantizing fewer tiles takes less time than waking another thread.
const TILES_PER_QUANTIZATION_JOB: usize = 24;

/// One feature group of a tile's rows.
pub type InputBlock = [[u8; GROUP_SIZE]; TILE_ROWS];
pub type Accumulators<const PANELS: usize> = [[[i32; PANEL_OUTPUTS]; PANELS]; TILE_ROWS];

/// The activation function fused into the matmul.
#[derive(Clone, Copy, PartialEq)]
pub enum Activation {
    None,
    Gelu,
}

pub(super) struct QuantizedInputs {
    /// Ordered by tile, then by feature group. The last tile is zero-padded.
    tiles: Vec<InputBlock>,
    scales: Vec<f32>,
}

/// A range of output columns, across all rows.
pub(super) struct OutputPartition<'a> {
    pub first_output: usize,
    pub rows: Vec<&'a mut [MaybeUninit<f32>]>,
    pub activation: Activation,
}

impl PackedWeights {
    /// `x` is `[rows, inputs]`, and `y` is `[rows, outputs]`. Every element of `y` is written.
    pub fn multiply(&self, x: &[f32], y: &mut [MaybeUninit<f32>], activation: Activation) {
        assert_eq!(x.len() * self.output_size, y.len() * self.input_size);
        let inputs = self.quantize_inputs(x);
        let partitions = match parallel::count_available_threads() {
            1 => 1,
            threads => threads * PARTITIONS_PER_THREAD,
        };
        let width = self
            .output_size
            .div_ceil(partitions)
            .next_multiple_of(BLOCK_SIZE);
        let partition = |first_output| OutputPartition {
            first_output,
            rows: Vec::new(),
            activation,
        };
        let mut partitions: Vec<_> = (0..self.output_size)
            .step_by(width)
            .map(partition)
            .collect();
        for row in y.chunks_mut(self.output_size) {
            for (partition, outputs) in partitions.iter_mut().zip(row.chunks_mut(width)) {
                partition.rows.push(outputs);
            }
        }
        parallel::for_each_parallel(partitions.into_iter(), |partition| {
            self.compute_partition(&inputs, partition)
        });
    }

    pub(super) fn quantize_inputs(&self, x: &[f32]) -> QuantizedInputs {
        let (group_count, rows) = (self.input_size / GROUP_SIZE, x.len() / self.input_size);
        let mut inputs = QuantizedInputs {
            tiles: vec![
                [[ZERO_POINT; GROUP_SIZE]; TILE_ROWS];
                rows.div_ceil(TILE_ROWS) * group_count
            ],
            scales: vec![0.0; rows],
        };
        let jobs = (x.chunks(TILES_PER_QUANTIZATION_JOB * TILE_ROWS * self.input_size))
            .zip(
                inputs
                    .tiles
                    .chunks_mut(TILES_PER_QUANTIZATION_JOB * group_count),
            )
            .zip(
                inputs
                    .scales
                    .chunks_mut(TILES_PER_QUANTIZATION_JOB * TILE_ROWS),
            );
        parallel::for_each_parallel(jobs, |((x, tiles), scales)| {
            let mut rotated = RotatedRow::new(self.input_size);
            self.instructions.run(
                #[inline(always)]
                || {
                    for (row, features) in x.chunks(self.input_size).enumerate() {
                        rotated.rotate_from(features, Operand::Inputs, self.instructions);
                        scales[row] = rotated.scale;
                        for (group, rows) in tiles[row / TILE_ROWS * group_count..][..group_count]
                            .iter_mut()
                            .enumerate()
                        {
                            rows[row % TILE_ROWS] = rotated.quantize_group(group, ZERO_POINT);
                        }
                    }
                },
            );
        });
        inputs
    }

    #[cfg(target_arch = "x86_64")]
    fn compute_partition(&self, inputs: &QuantizedInputs, partition: OutputPartition) {
        use super::InstructionSet;
        use super::microkernels::{
            Prefetcher, multiply_tile_avx2, multiply_tile_avx512, multiply_tile_vnni,
        };
        // SAFETY: the CPU has these instructions.
        match self.instructions.set {
            InstructionSet::Avx2 => self.compute_partition_with(
                inputs,
                partition,
                Prefetcher::new,
                #[inline(always)]
                |tile, panels, prefetcher| unsafe { multiply_tile_avx2(tile, panels, prefetcher) },
            ),
            InstructionSet::Avx512 => self.compute_partition_with(
                inputs,
                partition,
                Prefetcher::new,
                #[inline(always)]
                |tile, panels, prefetcher| unsafe {
                    multiply_tile_avx512(tile, panels, prefetcher)
                },
            ),
            InstructionSet::Vnni => self.compute_partition_with(
                inputs,
                partition,
                Prefetcher::new,
                #[inline(always)]
                |tile, panels, prefetcher| unsafe { multiply_tile_vnni(tile, panels, prefetcher) },
            ),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn compute_partition(&self, _: &QuantizedInputs, _: OutputPartition) {
        unreachable!("the SIMD kernels require x86-64");
    }

    /// `create_prefetcher` takes the current panels and the number of input blocks to multiply by
    /// them.
    pub(super) fn compute_partition_with<const PANELS: usize, A>(
        &self,
        inputs: &QuantizedInputs,
        mut partition: OutputPartition,
        create_prefetcher: impl Fn(&[WeightBlock], usize) -> A,
        microkernel: impl Fn(&[InputBlock], &[WeightBlock], &mut A) -> Accumulators<PANELS>,
    ) {
        let (group_count, (blocks, epilogues)) =
            (self.input_size / GROUP_SIZE, self.split_sections());
        let tiles = inputs.tiles.len() / group_count;
        let band = tiles
            .div_ceil(size_of_val(&inputs.tiles[..]).div_ceil(BAND_BYTES).max(1))
            .max(1);
        self.instructions.run(
            #[inline(always)]
            || {
                for first_tile in (0..tiles).step_by(band) {
                    let band = first_tile..tiles.min(first_tile + band);
                    for column in (0..partition.rows[0].len()).step_by(PANELS * PANEL_OUTPUTS) {
                        let panel = (partition.first_output + column) / PANEL_OUTPUTS;
                        let panels = &blocks[panel * group_count..][..PANELS * group_count];
                        let mut prefetcher = create_prefetcher(panels, band.len() * group_count);
                        for tile in band.clone() {
                            for row in partition.rows[tile * TILE_ROWS..].iter().take(TILE_ROWS) {
                                row[column..]
                                    .iter()
                                    .step_by(PANEL_OUTPUTS)
                                    .take(PANELS)
                                    .for_each(prefetch_output);
                            }
                            let sums = microkernel(
                                &inputs.tiles[tile * group_count..][..group_count],
                                panels,
                                &mut prefetcher,
                            );
                            let rows = partition.rows[tile * TILE_ROWS..]
                                .iter_mut()
                                .zip(&inputs.scales[tile * TILE_ROWS..]);
                            for (sums, (row, scale)) in sums.iter().zip(rows) {
                                let outputs = row[column..].as_chunks_mut::<PANEL_OUTPUTS>().0;
                                for ((sums, epilogue), outputs) in
                                    sums.iter().zip(&epilogues[panel..]).zip(outputs)
                                {
                                    let mut y = [0.0; PANEL_OUTPUTS];
                                    for index in 0..PANEL_OUTPUTS {
                                        y[index] = (sums[index] as f32 * scale).mul_add(
                                            epilogue.scales[index],
                                            epilogue.biases[index],
                                        );
                                    }
                                    if partition.activation == Activation::Gelu {
                                        for y in &mut y {
                                            *y = gelu(*y);
                                        }
                                    }
                                    outputs.write_copy_of_slice(&y);
                                }
                            }
                        }
                    }
                }
            },
        );
    }
}

/// A tile's output rows are far apart in memory, and a cache miss on a write stalls the next tile.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn prefetch_output(output: &MaybeUninit<f32>) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has this instruction.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(output).cast());
    }
}
