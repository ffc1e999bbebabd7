//! Self-attention over concatenated sequences, without padding or copying them.

use std::mem::MaybeUninit;

use super::Instructions;
use super::math::exp;
use super::parallel;

/// The attention head size of every BERT and XLM-R model.
pub const HEAD_SIZE: usize = 64;
/// A block of this many queries and columns fills the registers.
const BLOCK_QUERIES: usize = 4;
const BLOCK_COLUMNS: usize = 16;

type Strip = [f32; BLOCK_COLUMNS];

/// `query_key_value` is `[tokens, 3 * hidden]`, and `attended` is `[tokens, hidden]`.
pub fn attend(
    query_key_value: &[f32],
    lengths: &[usize],
    attended: &mut [MaybeUninit<f32>],
    instructions: Instructions,
) {
    let hidden = attended.len() / lengths.iter().sum::<usize>();
    let heads = hidden / HEAD_SIZE;
    let (mut jobs, mut rest) = (Vec::new(), query_key_value);
    let mut rows = attended.chunks_mut(hidden);
    for &length in lengths {
        let sequence;
        (sequence, rest) = rest.split_at(length * 3 * hidden);
        let first = jobs.len();
        jobs.extend(
            (0..heads).map(|head| (&sequence[head * HEAD_SIZE..], Vec::with_capacity(length))),
        );
        for row in rows.by_ref().take(length) {
            for ((_, outputs), output) in jobs[first..].iter_mut().zip(row.chunks_mut(HEAD_SIZE)) {
                outputs.push(output);
            }
        }
    }
    parallel::for_each_parallel(jobs.into_iter(), |(features, mut outputs)| {
        instructions.run(
            #[inline(always)]
            || attend_head(features, hidden, &mut outputs),
        );
    });
}

/// `features` starts at the head's first query.
#[inline(always)]
fn attend_head(features: &[f32], hidden: usize, outputs: &mut [&mut [MaybeUninit<f32>]]) {
    let (length, strips) = (outputs.len(), outputs.len().div_ceil(BLOCK_COLUMNS));
    let [query, key, value] = [0, 1, 2]
        .map(|part| move |token: usize| &features[(3 * token + part) * hidden..][..HEAD_SIZE]);
    let mut keys = vec![[0.0; BLOCK_COLUMNS]; strips * HEAD_SIZE];
    let mut values = vec![[0.0; BLOCK_COLUMNS]; HEAD_SIZE / BLOCK_COLUMNS * length];
    for token in 0..length {
        for (strip, &x) in keys[token / BLOCK_COLUMNS * HEAD_SIZE..]
            .iter_mut()
            .zip(key(token))
        {
            strip[token % BLOCK_COLUMNS] = x / (HEAD_SIZE as f32).sqrt();
        }
        for (part, strip) in value(token).as_chunks().0.iter().enumerate() {
            values[part * length + token] = *strip;
        }
    }
    let mut scores = [(); BLOCK_QUERIES].map(|()| vec![[0.0; BLOCK_COLUMNS]; strips]);
    for (block, outputs) in outputs.chunks_mut(BLOCK_QUERIES).enumerate() {
        let queries =
            std::array::from_fn(|index| query((block * BLOCK_QUERIES + index).min(length - 1)));
        for (strip, keys) in keys.chunks(HEAD_SIZE).enumerate() {
            for (scores, sums) in scores.iter_mut().zip(multiply_block(queries, keys)) {
                scores[strip] = sums;
            }
        }
        let mut totals = [0.0; BLOCK_QUERIES];
        for (total, scores) in totals.iter_mut().zip(&mut scores) {
            scores.as_flattened_mut()[length..].fill(f32::MIN);
            *total = compute_unnormalized_softmax(scores);
        }
        let weights = scores.each_ref().map(|scores| scores.as_flattened());
        for (part, values) in values.chunks(length).enumerate() {
            for ((output, sums), total) in outputs
                .iter_mut()
                .zip(multiply_block(weights, values))
                .zip(totals)
            {
                let inverse_total = total.recip();
                for (output, sum) in output.as_chunks_mut::<BLOCK_COLUMNS>().0[part]
                    .iter_mut()
                    .zip(sums)
                {
                    output.write(sum * inverse_total);
                }
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn multiply_block(left: [&[f32]; BLOCK_QUERIES], right: &[Strip]) -> [Strip; BLOCK_QUERIES] {
    use std::arch::x86_64::{__m256, _mm256_fmadd_ps, _mm256_set1_ps, _mm256_setzero_ps};

    use bytemuck::must_cast;

    let left = left.map(|row| &row[..right.len()]);
    // SAFETY: every `InstructionSet` includes AVX and FMA.
    unsafe {
        let mut sums = [[_mm256_setzero_ps(); 2]; BLOCK_QUERIES];
        for (index, strip) in right.iter().enumerate() {
            let [low, high] = must_cast::<Strip, [__m256; 2]>(*strip);
            for query in 0..BLOCK_QUERIES {
                let (x, sums) = (_mm256_set1_ps(left[query][index]), &mut sums[query]);
                *sums = [
                    _mm256_fmadd_ps(x, low, sums[0]),
                    _mm256_fmadd_ps(x, high, sums[1]),
                ];
            }
        }
        must_cast(sums)
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn multiply_block(_: [&[f32]; BLOCK_QUERIES], _: &[Strip]) -> [Strip; BLOCK_QUERIES] {
    unreachable!("the SIMD kernels require x86-64");
}

/// Replaces `scores` by `exp(score - max)` and returns their sum, the softmax denominator.
#[inline(always)]
fn compute_unnormalized_softmax(scores: &mut [Strip]) -> f32 {
    let max_of = |a: f32, b: f32| if a > b { a } else { b };
    let mut maximum = scores[0];
    for strip in &*scores {
        for (maximum, &x) in maximum.iter_mut().zip(strip) {
            *maximum = max_of(*maximum, x);
        }
    }
    let (maximum, mut totals) = (
        maximum.into_iter().fold(f32::MIN, max_of),
        [0.0; BLOCK_COLUMNS],
    );
    for strip in scores {
        for (total, x) in totals.iter_mut().zip(strip) {
            *x = exp(*x - maximum);
            *total += *x;
        }
    }
    totals.iter().sum()
}
