//! Register-blocked microkernels that compute the exact integer sums of one tile.

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::{must_cast, must_cast_ref};

use super::matmul::{Accumulators, InputBlock, TILE_ROWS};
use super::packed::{GROUP_SIZE, PANEL_OUTPUTS, WeightBlock};

/// Prefetches the next panels from main memory while the current ones are multiplied.
pub struct Prefetcher {
    next: *const i8,
    cache_lines_per_group: usize,
}

impl Prefetcher {
    /// Spreads the prefetch of the memory after `panels` over `group_count` calls.
    pub fn new(panels: &[WeightBlock], group_count: usize) -> Self {
        Self {
            next: panels.as_ptr_range().end.cast(),
            cache_lines_per_group: size_of_val(panels).div_ceil(64 * group_count),
        }
    }

    #[inline]
    #[target_feature(enable = "sse")]
    fn prefetch(&mut self) {
        for _ in 0..self.cache_lines_per_group {
            _mm_prefetch::<_MM_HINT_T1>(self.next);
            self.next = self.next.wrapping_add(64);
        }
    }
}

#[inline(always)]
fn load_quad(row: &[u8; GROUP_SIZE], step: usize) -> i32 {
    i32::from_ne_bytes(row.as_chunks().0[step])
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn multiply_tile_avx2(
    tile: &[InputBlock],
    panel: &[WeightBlock],
    prefetcher: &mut Prefetcher,
) -> Accumulators<1> {
    let mut totals = [[_mm256_setzero_si256(); 2]; TILE_ROWS];
    for (rows, block) in tile.iter().zip(panel) {
        prefetcher.prefetch();
        let [compensation, steps @ ..]: &[[__m256i; 2]; 1 + GROUP_SIZE / 4] = must_cast_ref(block);
        let mut sums = [*compensation; TILE_ROWS];
        for (step, weights) in steps.iter().enumerate() {
            for (sums, row) in sums.iter_mut().zip(rows) {
                multiply_add_avx2(sums, _mm256_set1_epi32(load_quad(row, step)), weights);
            }
        }
        for (total, sums) in totals
            .as_flattened_mut()
            .iter_mut()
            .zip(sums.as_flattened())
        {
            *total = _mm256_add_epi32(*total, _mm256_madd_epi16(*sums, _mm256_set1_epi16(1)));
        }
    }
    must_cast(totals)
}

/// In assembly, since the compiler would regroup the additions until it ran out of registers.
#[inline]
#[target_feature(enable = "avx2")]
fn multiply_add_avx2([low, high]: &mut [__m256i; 2], quad: __m256i, weights: &[__m256i; 2]) {
    // SAFETY: it touches only these registers.
    unsafe {
        asm!(
            "vpmaddubsw {products}, {quad}, {low_weights}",
            "vpmaddubsw {quad}, {quad}, {high_weights}",
            "vpaddw {low}, {low}, {products}",
            "vpaddw {high}, {high}, {quad}",
            products = out(ymm_reg) _,
            quad = inout(ymm_reg) quad => _,
            low = inout(ymm_reg) *low,
            high = inout(ymm_reg) *high,
            low_weights = in(ymm_reg) weights[0],
            high_weights = in(ymm_reg) weights[1],
            options(nomem, nostack, preserves_flags),
        );
    }
}

/// The same sums as [`multiply_tile_avx2`] from the same weights, for two panels at once.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
pub fn multiply_tile_avx512(
    tile: &[InputBlock],
    panels: &[WeightBlock],
    prefetcher: &mut Prefetcher,
) -> Accumulators<2> {
    let (first, second) = panels.split_at(tile.len());
    let mut totals = [[_mm512_setzero_si512(); 2]; TILE_ROWS];
    for ((rows, first), second) in tile.iter().zip(first).zip(second) {
        prefetcher.prefetch();
        let [first, second]: [&[__m512i; 1 + GROUP_SIZE / 4]; 2] =
            [must_cast_ref(first), must_cast_ref(second)];
        let mut sums = [[first[0], second[0]]; TILE_ROWS];
        for step in 0..GROUP_SIZE / 4 {
            let weights = [first[1 + step], second[1 + step]];
            for (sums, row) in sums.iter_mut().zip(rows) {
                multiply_add_avx512(sums, _mm512_set1_epi32(load_quad(row, step)), weights);
            }
        }
        for (total, sums) in (totals.as_flattened_mut().iter_mut()).zip(sums.as_flattened()) {
            *total = _mm512_add_epi32(*total, _mm512_madd_epi16(*sums, _mm512_set1_epi16(1)));
        }
    }
    must_cast(totals)
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn multiply_add_avx512(sums: &mut [__m512i; 2], quad: __m512i, weights: [__m512i; 2]) {
    for (sums, weights) in sums.iter_mut().zip(weights) {
        // SAFETY: it touches only these registers.
        unsafe {
            asm!(
                "vpmaddubsw {products}, {quad}, {weights}",
                "vpaddw {sums}, {sums}, {products}",
                products = out(zmm_reg) _,
                quad = in(zmm_reg) quad,
                sums = inout(zmm_reg) *sums,
                weights = in(zmm_reg) weights,
                options(nomem, nostack, preserves_flags),
            );
        }
    }
}

#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
pub fn multiply_tile_vnni(
    tile: &[InputBlock],
    panels: &[WeightBlock],
    prefetcher: &mut Prefetcher,
) -> Accumulators<4> {
    let dot = |sums, quad, weights: &_| {
        let (sums, weights) = (
            must_cast::<[i32; PANEL_OUTPUTS], __m512i>(sums),
            must_cast::<[[i8; 4]; PANEL_OUTPUTS], __m512i>(*weights),
        );
        must_cast::<__m512i, [i32; PANEL_OUTPUTS]>(_mm512_dpbusd_epi32(
            sums,
            _mm512_set1_epi32(quad),
            weights,
        ))
    };
    multiply_tile_with(tile, panels, || prefetcher.prefetch(), dot)
}

/// `dot` adds to each sum the products of four unsigned bytes with its four weights. It is a
/// parameter so that a CPU without VNNI can test the rest.
#[inline(always)]
pub fn multiply_tile_with(
    tile: &[InputBlock],
    panels: &[WeightBlock],
    mut prefetch: impl FnMut(),
    dot: impl Fn([i32; PANEL_OUTPUTS], i32, &[[i8; 4]; PANEL_OUTPUTS]) -> [i32; PANEL_OUTPUTS],
) -> Accumulators<4> {
    let panels = [0, 1, 2, 3].map(|index| &panels[index * tile.len()..][..tile.len()]);
    let mut totals = [panels.map(|panel| panel[0].compensation); TILE_ROWS];
    for (group, rows) in tile.iter().enumerate() {
        prefetch();
        for step in 0..GROUP_SIZE / 4 {
            for (totals, row) in totals.iter_mut().zip(rows) {
                for (total, panel) in totals.iter_mut().zip(panels) {
                    *total = dot(*total, load_quad(row, step), &panel[group].weights[step]);
                }
            }
        }
    }
    totals
}
