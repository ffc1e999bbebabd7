//! Groups sequences of similar length into batches, and concatenates them without padding.

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::IndexingUpdateOp;

use super::backend::{ComputeContext, catch_panics};
use super::subword_tokenizer::TokenSequence;

/// Indices into `lengths`, shortest first, in batches of at most `token_budget` tokens. A longer
/// sequence forms its own batch.
pub fn batch_by_length(lengths: &[usize], token_budget: usize) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..lengths.len()).collect();
    order.sort_by_key(|&index| lengths[index]);
    let mut batches: Vec<Vec<usize>> = Vec::new();
    for index in order {
        // Attention and the alignment maps pad to the longest sequence, so padding counts.
        match batches.last_mut() {
            Some(batch) if (batch.len() + 1) * lengths[index] <= token_budget => batch.push(index),
            _ => batches.push(vec![index]),
        }
    }
    batches
}

/// Applies `run` to batches of `items`, and returns the results in the order of `items`.
pub fn map_in_batches<T: Sync, R: Send>(
    items: &[T],
    length: impl Fn(&T) -> usize,
    compute: &ComputeContext,
    run: impl Fn(&[&T]) -> Result<Vec<R>> + Sync,
) -> Result<Vec<R>> {
    let lengths: Vec<usize> = items.iter().map(length).collect();
    let mut batches = batch_by_length(&lengths, compute.token_budget());
    // Longest first, to balance the load of the worker threads.
    batches.reverse();
    let results = compute.map_in_parallel(&batches, |batch| {
        run_with_oom_retry(
            &batch.iter().map(|&index| &items[index]).collect::<Vec<_>>(),
            &run,
        )
    })?;
    let mut results: Vec<_> = batches
        .into_iter()
        .flatten()
        .zip(results.into_iter().flatten())
        .collect();
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Splits `batch` in half recursively when the GPU runs out of memory.
fn run_with_oom_retry<T, R>(batch: &[T], run: &impl Fn(&[T]) -> Result<Vec<R>>) -> Result<Vec<R>> {
    match catch_panics(|| run(batch)) {
        Err(error) if batch.len() > 1 && error.to_string().contains("out of memory") => {
            let (front, back) = batch.split_at(batch.len() / 2);
            let mut results = run_with_oom_retry(front, run)?;
            results.extend(run_with_oom_retry(back, run)?);
            Ok(results)
        }
        result => result,
    }
}

pub fn create_index_tensor(
    values: impl IntoIterator<Item = usize>,
    device: &Device,
) -> Tensor<1, Int> {
    let values: Vec<i64> = values.into_iter().map(|value| value as i64).collect();
    let length = values.len();
    Tensor::from_data(TensorData::new(values, [length]), device)
}

pub fn create_float_tensor<const D: usize>(
    values: Vec<f32>,
    shape: [usize; D],
    device: &Device,
) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub fn to_vec<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter::<f32>().collect()
}

/// Mean-pools token vectors into one vector for each of the sequences' `word_ranges`.
pub struct WordPooling {
    word_indices: Tensor<1, Int>,
    token_counts: Tensor<2>,
}

impl WordPooling {
    pub fn new(sequences: &[&TokenSequence], device: &Device) -> Self {
        let sizes: Vec<usize> = sequences
            .iter()
            .flat_map(|sequence| &sequence.word_ranges)
            .map(|unit| unit.len())
            .collect();
        let word_indices = sizes
            .iter()
            .enumerate()
            .flat_map(|(unit, &size)| std::iter::repeat_n(unit, size));
        Self {
            word_indices: create_index_tensor(word_indices, device),
            token_counts: create_float_tensor(
                sizes.iter().map(|&size| size as f32).collect(),
                [sizes.len(), 1],
                device,
            ),
        }
    }

    pub fn mean(&self, tokens: Tensor<2>) -> Tensor<2> {
        let sums = Tensor::zeros(
            [self.token_counts.dims()[0], tokens.dims()[1]],
            &self.token_counts.device(),
        );
        sums.select_assign(0, self.word_indices.clone(), tokens, IndexingUpdateOp::Add)
            / self.token_counts.clone()
    }

    /// Maps `[words, width]` to `[tokens, width]` by repeating each word's row.
    pub fn broadcast_to_tokens(&self, word_vectors: Tensor<2>) -> Tensor<2> {
        word_vectors.select(0, self.word_indices.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batch_is_halved_on_out_of_memory_and_other_errors_are_not_retried() {
        let run = |max_batch_size: usize, message: &'static str| {
            let run = |batch: &[u8]| {
                assert!(batch.len() <= max_batch_size, "{message}");
                Ok(batch.to_vec())
            };
            run_with_oom_retry(&[1, 2, 3, 4, 5], &run).ok()
        };
        assert_eq!(run(2, "CUDA out of memory."), Some(vec![1, 2, 3, 4, 5]));
        assert_eq!(run(0, "CUDA out of memory."), None);
        assert_eq!(run(2, "no kernel image"), None);
    }

    #[test]
    fn token_budget_counts_padding_and_oversized_sequence_forms_own_batch() {
        assert_eq!(
            batch_by_length(&[50, 3, 10, 4, 9], 20),
            [vec![1, 3], vec![4, 2], vec![0]]
        );
    }
}
