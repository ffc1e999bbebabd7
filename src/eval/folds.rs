//! k-fold cross-validation. Item `i` lies in fold `i mod k`.

use anyhow::{Result, ensure};
use rayon::prelude::*;

#[derive(Clone, Copy, Debug)]
pub struct Folds {
    count: u16,
}

impl Folds {
    /// `count` must be at least 2.
    pub fn new(count: u16) -> Self {
        Self { count }
    }

    pub fn count(self) -> usize {
        self.count.into()
    }

    pub fn check_item_count(self, item_count: usize, unit: &str) -> Result<()> {
        let (folds, min_count) = (self.count, 2 * self.count());
        ensure!(
            item_count >= min_count,
            "there are {item_count} {unit} to fit on, and {folds} folds need {min_count}"
        );
        Ok(())
    }

    /// Yields `(train, test)` items for each fold.
    pub(super) fn split<T>(self, items: &[T]) -> impl Iterator<Item = (Vec<&T>, Vec<&T>)> {
        (0..self.count().min(items.len())).map(move |fold| {
            let part = |is_test: bool| {
                let indices =
                    (0..items.len()).filter(|index| (index % self.count() == fold) == is_test);
                indices.map(|index| &items[index]).collect()
            };
            (part(false), part(true))
        })
    }

    /// Returns the out-of-fold result of `apply` for each item.
    pub(super) fn cross_validate<T: Sync, M: Send, R>(
        self,
        items: &[T],
        fit: impl Fn(&[&T]) -> M + Sync,
        apply: impl Fn(&M, &T) -> R,
    ) -> Vec<R> {
        let folds: Vec<_> = self.split(items).collect();
        let models: Vec<M> = folds.par_iter().map(|(train, _)| fit(train)).collect();
        let test = models.iter().cycle().zip(items);
        test.map(|(model, item)| apply(model, item)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_item_is_in_its_own_training_fold() {
        let items: Vec<_> = (0..10).collect();
        let fit = |train: &[&i32]| train.iter().map(|item| **item).collect::<Vec<_>>();
        let apply = |train: &Vec<i32>, item: &i32| (train.contains(item), train.len() >= 6);
        assert_eq!(
            Folds::new(3).cross_validate(&items, fit, apply),
            [(false, true); 10]
        );
    }
}
