//! A bounded, linear undo history, shared by edit sessions and annotation sessions.

use std::collections::BTreeMap;
use std::ops::Range;

/// Retains the newest `CAPACITY` steps. Step numbers are stable for the lifetime of a job, so that
/// the store can update single rows.
#[derive(Clone, Debug)]
pub struct History<T, const CAPACITY: usize> {
    /// By step number. A damaged store may leave gaps in `step_range`.
    steps: BTreeMap<usize, T>,
    step_range: Range<usize>,
    next_step_number: usize,
}

impl<T, const CAPACITY: usize> Default for History<T, CAPACITY> {
    fn default() -> Self {
        Self::from_numbered_steps(BTreeMap::new(), 0..0, 0)
    }
}

impl<T, const CAPACITY: usize> History<T, CAPACITY> {
    pub fn from_numbered_steps(
        steps: BTreeMap<usize, T>,
        step_range: Range<usize>,
        next_step_number: usize,
    ) -> Self {
        Self {
            steps,
            step_range,
            next_step_number,
        }
    }

    /// Numbers `steps` consecutively. The first `applied_count` of them can be undone.
    pub fn from_steps(
        first_step_number: usize,
        steps: impl IntoIterator<Item = T>,
        applied_count: usize,
    ) -> Self {
        let steps: BTreeMap<usize, T> = (first_step_number..).zip(steps).collect();
        let step_range = first_step_number..first_step_number + steps.len();
        let next_step_number = first_step_number + applied_count.min(steps.len());
        Self::from_numbered_steps(steps, step_range, next_step_number)
    }

    /// Numbers of the retained steps.
    pub fn step_range(&self) -> Range<usize> {
        self.step_range.clone()
    }

    /// Number of the first step that is not applied.
    pub fn next_step_number(&self) -> usize {
        self.next_step_number
    }

    /// How many of the retained steps are applied.
    pub fn applied_count(&self) -> usize {
        self.next_step_number - self.step_range.start
    }

    pub fn get(&self, step_number: usize) -> Option<&T> {
        self.steps.get(&step_number)
    }

    pub fn get_mut(&mut self, step_number: usize) -> Option<&mut T> {
        self.steps.get_mut(&step_number)
    }

    /// The newest step and its number, unless it was undone.
    pub fn last_applied_mut(&mut self) -> Option<(usize, &mut T)> {
        let (&step_number, step) = self.steps.iter_mut().next_back()?;
        (step_number < self.next_step_number).then_some((step_number, step))
    }

    /// Discards the undone steps, appends `step` as applied, and returns its number.
    pub fn push(&mut self, step: T) -> usize {
        let step_number = self.next_step_number;
        self.steps.split_off(&step_number);
        self.steps.insert(step_number, step);
        self.next_step_number += 1;
        let first_step_number = self
            .next_step_number
            .saturating_sub(CAPACITY)
            .max(self.step_range.start);
        self.step_range = first_step_number..self.next_step_number;
        self.steps = self.steps.split_off(&first_step_number);
        step_number
    }

    /// The applied steps with their numbers, newest first.
    pub fn iter_undoable(&self) -> impl Iterator<Item = (usize, &T)> {
        self.steps
            .range(..self.next_step_number)
            .rev()
            .map(|(&step_number, step)| (step_number, step))
    }

    /// The undone steps with their numbers, oldest first.
    pub fn iter_redoable(&self) -> impl Iterator<Item = (usize, &T)> {
        self.steps
            .range(self.next_step_number..)
            .map(|(&step_number, step)| (step_number, step))
    }

    /// Marks the step `step_number` and all later ones as not applied.
    pub fn mark_undone(&mut self, step_number: usize) {
        self.next_step_number = step_number;
    }

    /// Marks the step `step_number` and all earlier ones as applied.
    pub fn mark_redone(&mut self, step_number: usize) {
        self.next_step_number = step_number + 1;
    }

    /// Keeps the steps for which `should_keep` returns `true`, and renumbers them consecutively.
    pub fn retain_steps(&mut self, mut should_keep: impl FnMut(&mut T) -> bool) {
        self.steps.retain(|_, step| should_keep(step));
        let applied_count = self.iter_undoable().count();
        let steps = std::mem::take(&mut self.steps).into_values();
        *self = Self::from_steps(self.step_range.start, steps, applied_count);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn push_discards_undone_steps_and_the_oldest_beyond_capacity() {
        let mut history = History::<char, 2>::from_steps(5, ['a', 'b'], 1);
        assert_eq!([history.push('c'), history.push('d')], [6, 7]);
        assert_eq!(history.step_range(), 6..8);
        assert!(history.iter_undoable().eq([(7, &'d'), (6, &'c')]));
        assert_eq!(history.iter_redoable().count(), 0);
    }

    #[test]
    fn retain_steps_renumbers_and_keeps_the_undo_position() {
        let mut history = History::<char, 9>::from_steps(5, ['a', 'b', 'c'], 2);
        history.retain_steps(|step| *step != 'a');
        assert!(history.iter_undoable().eq([(5, &'b')]));
        assert!(history.iter_redoable().eq([(6, &'c')]));
        assert!(history.last_applied_mut().is_none());
    }
}
