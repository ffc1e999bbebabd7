//! Indices and masks that pad a batch's words into rectangular tensors.
//!
//! A window of `m` source and `n` target words has `m` rows and `n + 1` columns. Column `j` is
//! both target word `j` and the gap before it, so the last one is only a gap.

use burn::prelude::*;

use crate::batching::{WordPooling, create_float_tensor, create_index_tensor};
use crate::surface_features::{SURFACE_FEATURE_COUNT, SurfaceFeatures};
use crate::windows::Window;

/// The number of source-by-target feature maps computed from spelling and position alone.
pub const SURFACE_MAP_COUNT: usize = 2;

pub struct PaddedBatch {
    pub window_count: usize,

    pub column_count: usize,
    pub pooling: WordPooling,
    /// `[words, SURFACE_FEATURE_COUNT]`.
    pub surface_features: Tensor<2>,
    /// `[windows, SURFACE_MAP_COUNT, rows, columns]`.
    pub surface_maps: Tensor<4>,
    /// 1 for a real source word: `[windows, rows, 1]`.
    pub source_mask: Tensor<3>,
    /// 1 for a real target word: `[windows, columns, 1]`.
    pub target_mask: Tensor<3>,
    /// 1 for a real gap: `[windows, columns, 1]`.
    pub gap_mask: Tensor<3>,
    cls_indices: Tensor<1, Int>,
    source_indices: Tensor<1, Int>,
    target_indices: Tensor<1, Int>,
    previous_target_indices: Tensor<1, Int>,
}

impl PaddedBatch {
    pub fn new(windows: &[&Window], device: &Device) -> Self {
        let row_count = windows
            .iter()
            .map(|window| window.source.len())
            .max()
            .unwrap_or(0);
        let column_count = windows
            .iter()
            .map(|window| window.target.len())
            .max()
            .unwrap_or(0)
            + 1;
        let (mut cls_indices, mut source, mut target) = (Vec::new(), Vec::new(), Vec::new());
        let mut surface_features: Vec<SurfaceFeatures> = Vec::new();
        for window in windows {
            cls_indices.push(surface_features.len());
            surface_features.push([0.0; SURFACE_FEATURE_COUNT]);
            for (words, slots, units) in [
                (&window.source, row_count, &mut source),
                (&window.target, column_count, &mut target),
            ] {
                // Padding positions repeat the index of the side's separator token.
                units.extend(
                    (0..slots).map(|position| surface_features.len() + position.min(words.len())),
                );
                surface_features.extend(
                    words
                        .iter()
                        .map(|word| word.features)
                        .chain([[0.0; SURFACE_FEATURE_COUNT]]),
                );
            }
        }
        let mask = |slots: usize, count: fn(&Window) -> usize| {
            let real = windows.iter().flat_map(|window| {
                (0..slots).map(move |position| f32::from(position < count(window)))
            });
            create_float_tensor(real.collect(), [windows.len(), slots, 1], device)
        };
        let sequences: Vec<_> = windows.iter().map(|window| &window.sequence).collect();
        let maps = windows
            .iter()
            .flat_map(|window| compute_surface_maps(window, row_count, column_count))
            .collect();
        Self {
            window_count: windows.len(),
            column_count,
            pooling: WordPooling::new(&sequences, device),
            surface_features: create_float_tensor(
                surface_features.as_flattened().to_vec(),
                [surface_features.len(), SURFACE_FEATURE_COUNT],
                device,
            ),
            surface_maps: create_float_tensor(
                maps,
                [windows.len(), SURFACE_MAP_COUNT, row_count, column_count],
                device,
            ),
            source_mask: mask(row_count, |window| window.source.len()),
            target_mask: mask(column_count, |window| window.target.len()),
            gap_mask: mask(column_count, |window| window.target.len() + 1),
            cls_indices: create_index_tensor(cls_indices, device),
            source_indices: create_index_tensor(source, device),
            previous_target_indices: create_index_tensor(
                target.iter().map(|unit| unit - 1),
                device,
            ),
            target_indices: create_index_tensor(target, device),
        }
    }

    /// From `[words, width]` to `[windows, 1, width]`.
    pub fn gather_cls(&self, units: &Tensor<2>) -> Tensor<3> {
        self.gather(units, &self.cls_indices)
    }

    /// From `[words, width]` to `[windows, rows, width]`.
    pub fn gather_source(&self, units: &Tensor<2>) -> Tensor<3> {
        self.gather(units, &self.source_indices)
    }

    /// From `[words, width]` to `[windows, columns, width]`: the word or separator after each gap.
    pub fn gather_target(&self, units: &Tensor<2>) -> Tensor<3> {
        self.gather(units, &self.target_indices)
    }

    /// The word or separator before each gap: `[windows, columns, width]`.
    pub fn gather_previous_target(&self, units: &Tensor<2>) -> Tensor<3> {
        self.gather(units, &self.previous_target_indices)
    }

    /// 1 for each unpadded (source word, target word) pair: `[windows, rows, columns]`.
    pub fn link_mask(&self) -> Tensor<3> {
        self.source_mask.clone() * self.target_mask.clone().transpose()
    }

    /// 1 for each unpadded (source word, gap) pair: `[windows, rows, columns]`.
    pub fn gap_link_mask(&self) -> Tensor<3> {
        self.source_mask.clone() * self.gap_mask.clone().transpose()
    }

    fn gather(&self, units: &Tensor<2>, slots: &Tensor<1, Int>) -> Tensor<3> {
        let shape = [
            self.window_count,
            slots.dims()[0] / self.window_count,
            units.dims()[1],
        ];
        units.clone().select(0, slots.clone()).reshape(shape)
    }
}

/// Two maps: equality of `form_id`, and proximity to the diagonal.
fn compute_surface_maps(window: &Window, row_count: usize, column_count: usize) -> Vec<f32> {
    let mut maps = vec![0.0; SURFACE_MAP_COUNT * row_count * column_count];
    let relative_position = |index: usize, count: usize| (index as f32 + 0.5) / count as f32;
    for (row, source) in window.source.iter().enumerate() {
        for (column, target) in window.target.iter().enumerate() {
            let distance = (relative_position(row, window.source.len())
                - relative_position(column, window.target.len()))
            .abs();
            maps[row * column_count + column] = f32::from(source.form_id == target.form_id);
            maps[(row_count + row) * column_count + column] = (-4.0 * distance).exp();
        }
    }
    maps
}
