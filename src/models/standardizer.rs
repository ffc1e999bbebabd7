//! Standardizes features to zero mean and unit variance, since XLM-R has a few outlier features.

use burn::module::Param;
use burn::prelude::*;

/// Statistics estimated before training. They receive no gradients.
#[derive(Module, Debug)]
pub struct Standardizer {
    mean: Param<Tensor<2>>,
    inverse_spread: Param<Tensor<2>>,
}

impl Standardizer {
    pub fn identity(feature_count: usize, device: &Device) -> Self {
        Self::new(
            Tensor::zeros([1, feature_count], device),
            Tensor::ones([1, feature_count], device),
        )
    }

    /// Estimates the statistics from `sample` (`[words, hidden]`), for a network about to be
    /// trained.
    pub fn from_sample(sample: Tensor<2>) -> Self {
        let (variance, mean) = sample.var_mean_bias(0);
        Self::new(mean.autodiff(), (variance + 1e-4).sqrt().recip().autodiff())
    }

    fn new(mean: Tensor<2>, inverse_spread: Tensor<2>) -> Self {
        Self {
            mean: Param::from_tensor(mean),
            inverse_spread: Param::from_tensor(inverse_spread),
        }
    }

    pub fn forward(&self, word_vectors: Tensor<2>) -> Tensor<2> {
        (word_vectors - self.mean.val().without_autodiff())
            * self.inverse_spread.val().without_autodiff()
    }
}
