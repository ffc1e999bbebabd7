#![cfg(target_arch = "x86_64")]

use std::mem::MaybeUninit;

use super::matmul::OutputPartition;
use super::packed::PANEL_OUTPUTS;
use super::*;

const INPUT_SIZE: usize = 256;

fn generate_values(count: usize, step: f64) -> Vec<f32> {
    (0..count)
        .map(|index| ((index * index) as f64 * step).sin() as f32)
        .collect()
}

fn compute_reference(x: &[f32], weight: &[f32], bias: &[f32]) -> Vec<f32> {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let row = |x| {
        weight
            .chunks(INPUT_SIZE)
            .zip(bias)
            .map(move |(row, bias)| dot(x, row) + bias)
    };
    x.chunks(INPUT_SIZE).flat_map(row).collect()
}

fn compute_relative_error(actual: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(actual.len(), expected.len());
    let squares = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2));
    (squares.sum::<f32>() / expected.iter().map(|x| x * x).sum::<f32>()).sqrt()
}

/// Runs `write` on `count` outputs. One that it skips stays NaN.
fn collect_outputs(count: usize, write: impl FnOnce(&mut [MaybeUninit<f32>])) -> Vec<f32> {
    let mut outputs = vec![MaybeUninit::new(f32::NAN); count];
    write(&mut outputs);
    // SAFETY: every element was initialized above.
    unsafe { outputs.assume_init_ref() }.to_vec()
}

/// One result for each instruction set that this CPU supports.
fn multiply_with_each_instruction_set(
    x: &[f32],
    weight: &[f32],
    bias: &[f32],
    activation: Activation,
) -> Vec<Vec<f32>> {
    let product = |instructions| {
        let packed = PackedWeights::new(weight, bias, instructions).unwrap();
        collect_outputs(x.len() / INPUT_SIZE * bias.len(), |y| {
            packed.multiply(x, y, activation)
        })
    };
    let all: Vec<_> = Instructions::list_supported().map(product).collect();
    assert!(!all.is_empty());
    all
}

#[test]
fn matmul_matches_reference_for_any_row_count() {
    let (weight, bias) = (
        generate_values(192 * INPUT_SIZE, 0.11),
        generate_values(192, 0.7),
    );
    for rows in [1, 5, 13, 1100] {
        let x = generate_values(rows * INPUT_SIZE, 0.37);
        let expected = compute_reference(&x, &weight, &bias);
        for y in multiply_with_each_instruction_set(&x, &weight, &bias, Activation::None) {
            assert!(
                compute_relative_error(&y, &expected) < 0.02,
                "{rows}: {}",
                compute_relative_error(&y, &expected)
            );
        }
    }
}

#[test]
fn instruction_sets_with_same_layout_give_identical_results() {
    let (x, weight, bias) = (
        generate_values(13 * INPUT_SIZE, 0.37),
        generate_values(192 * INPUT_SIZE, 0.11),
        generate_values(192, 0.7),
    );
    let all = Instructions::list_supported().zip(multiply_with_each_instruction_set(
        &x,
        &weight,
        &bias,
        Activation::Gelu,
    ));
    let mut results_16_bit =
        all.filter(|(supported, _)| supported.layout == AccumulatorLayout::Sums16);
    let (_, first) = results_16_bit.next().unwrap();
    assert!(results_16_bit.all(|(_, other)| other == first));
}

#[test]
fn fused_gelu_matches_reference() {
    let bias = [-30.0, -1.0, 0.5, 30.0].repeat(16);
    for y in multiply_with_each_instruction_set(
        &[0.0; INPUT_SIZE],
        &generate_values(64 * INPUT_SIZE, 0.11),
        &bias,
        Activation::Gelu,
    ) {
        for (y, expected) in y.iter().zip([0.0, -0.158_655, 0.345_731, 30.0]) {
            assert!((y - expected).abs() < 5e-4, "{y} against {expected}");
        }
    }
}

#[test]
fn rotation_reduces_quantization_error_from_outlier_feature() {
    let (mut x, mut weight, bias) = (
        generate_values(20 * INPUT_SIZE, 0.37),
        generate_values(64 * INPUT_SIZE, 0.11),
        [0.0; 64],
    );
    x.chunks_mut(INPUT_SIZE).for_each(|row| row[7] = 60.0);
    weight.chunks_mut(INPUT_SIZE).for_each(|row| row[7] = 0.0);
    let step = 60.0 / 127.0;
    let rounded: Vec<f32> = x.iter().map(|x| (x / step).round() * step).collect();
    let (unrotated, expected) = (
        compute_reference(&rounded, &weight, &bias),
        compute_reference(&x, &weight, &bias),
    );
    for y in multiply_with_each_instruction_set(&x, &weight, &bias, Activation::None) {
        assert!(
            compute_relative_error(&y, &expected)
                < compute_relative_error(&unrotated, &expected) / 2.0
        );
    }
}

#[test]
fn i16_accumulators_do_not_overflow_when_inputs_equal_weights() {
    let (mut weight, bias) = (generate_values(64 * INPUT_SIZE, 0.11), [0.0; 64]);
    // A row with one nonzero feature per Hadamard group is constant after rotation: the worst case.
    weight[..INPUT_SIZE].fill(0.0);
    weight[..4].fill(1.0);
    let same = &weight[..7 * INPUT_SIZE];
    let x: Vec<f32> = same
        .iter()
        .copied()
        .chain(same.iter().map(|x| -x))
        .collect();
    let expected = compute_reference(&x, &weight, &bias);
    for y in multiply_with_each_instruction_set(&x, &weight, &bias, Activation::None) {
        assert!(
            compute_relative_error(&y, &expected) < 0.02 && (y[0] - 4.0).abs() < 0.1,
            "{}",
            y[0]
        );
    }
}

#[test]
fn emulated_vnni_matmul_matches_reference() {
    let (x, weight, bias) = (
        generate_values(7 * INPUT_SIZE, 0.37),
        generate_values(128 * INPUT_SIZE, 0.11),
        generate_values(128, 0.7),
    );
    let instructions = Instructions {
        layout: AccumulatorLayout::Sums32,
        set: InstructionSet::Avx2,
    };
    assert!(Instructions::list_supported().any(|supported| supported.set == InstructionSet::Avx2));
    let packed = PackedWeights::new(&weight, &bias, instructions).unwrap();
    let dot = |mut sums: [i32; PANEL_OUTPUTS], quad: i32, weights: &[[i8; 4]; PANEL_OUTPUTS]| {
        for (sum, weights) in sums.iter_mut().zip(weights) {
            for (x, &weight) in quad.to_ne_bytes().into_iter().zip(weights) {
                *sum += i32::from(x) * i32::from(weight);
            }
        }
        sums
    };
    let y = collect_outputs(7 * 128, |y| {
        let part = OutputPartition {
            first_output: 0,
            rows: y.chunks_mut(128).collect(),
            activation: Activation::None,
        };
        packed.compute_partition_with(
            &packed.quantize_inputs(&x),
            part,
            |_, _| (),
            |tile, panels, ()| microkernels::multiply_tile_with(tile, panels, || (), dot),
        );
    });
    assert!(compute_relative_error(&y, &compute_reference(&x, &weight, &bias)) < 0.02);
}

#[test]
fn attention_matches_reference_within_each_sequence() {
    let (lengths, hidden) = ([3, 21], 2 * HEAD_SIZE);
    let features = generate_values(24 * 3 * hidden, 0.37);
    let mut expected = Vec::new();
    for tokens in [0..3, 3..24] {
        for token in tokens.clone() {
            for head_offset in [0, HEAD_SIZE] {
                let [query, key, value] = [0, 1, 2].map(|part| {
                    let features = &features[part * hidden + head_offset..];
                    move |token: usize| &features[3 * token * hidden..][..HEAD_SIZE]
                });
                let compute_weight = |other| {
                    let products = query(token).iter().zip(key(other)).map(|(a, b)| a * b);
                    (products.sum::<f32>() / (HEAD_SIZE as f32).sqrt()).exp()
                };
                let weights: Vec<f32> = tokens.clone().map(compute_weight).collect();
                expected.extend((0..HEAD_SIZE).map(|column| {
                    let terms = tokens.clone().zip(&weights);
                    let terms = terms.map(|(other, weight)| weight * value(other)[column]);
                    terms.sum::<f32>() / weights.iter().sum::<f32>()
                }));
            }
        }
    }
    for instructions in Instructions::list_supported() {
        let actual = collect_outputs(expected.len(), |attended| {
            attend(&features, &lengths, attended, instructions)
        });
        assert!(compute_relative_error(&actual, &expected) < 1e-4);
    }
}
