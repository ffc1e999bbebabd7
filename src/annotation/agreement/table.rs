//! Contingency tables of tags, and the agreement coefficients computed from them.

use crate::metrics::SufficientStatistics;

/// OK, REP, and INS or DEL. Gaps use two of them.
pub const TAG_COUNT: usize = 3;

/// A tag's row or column in a table.
pub type TagIndex = usize;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ContingencyTable(pub [[f64; TAG_COUNT]; TAG_COUNT]);

impl SufficientStatistics for ContingencyTable {
    fn add(&mut self, other: &Self) {
        let cells = self.0.as_flattened_mut().iter_mut();
        (cells.zip(other.0.as_flattened())).for_each(|(cell, addend)| *cell += addend);
    }
}

impl ContingencyTable {
    /// The confusion matrix of two annotators' tags.
    pub fn confusion(rows: &[TagIndex], columns: &[TagIndex]) -> Self {
        let mut table = Self::default();
        for (&row, &column) in rows.iter().zip(columns) {
            table.0[row][column] += 1.0;
        }
        table
    }

    /// Krippendorff's coincidence matrix over all `annotators` of one segment.
    pub fn from_coincidences(annotators: &[Vec<TagIndex>]) -> Self {
        let mut table = Self::default();
        for (one, rows) in annotators.iter().enumerate() {
            for (_, columns) in annotators.iter().enumerate().filter(|other| other.0 != one) {
                table.add(&Self::confusion(rows, columns));
            }
        }
        let other_annotator_count = annotators.len().saturating_sub(1).max(1) as f64;
        Self(
            table
                .0
                .map(|row| row.map(|cell| cell / other_annotator_count)),
        )
    }

    pub fn sum(self) -> f64 {
        self.0.as_flattened().iter().sum()
    }

    /// Observed agreement: the fraction of positions with equal tags.
    pub fn observed_agreement(self) -> f64 {
        (0..TAG_COUNT).map(|tag| self.0[tag][tag]).sum::<f64>() / self.sum()
    }

    /// Cohen's kappa of a confusion matrix. NaN if both annotators use the same single tag.
    pub fn kappa(self) -> f64 {
        1.0 - (1.0 - self.observed_agreement()) / self.expected_disagreement()
    }

    /// Krippendorff's alpha for nominal data, from a coincidence matrix.
    pub fn alpha(self) -> f64 {
        let without_replacement = self.sum() / (self.sum() - 1.0);
        1.0 - (1.0 - self.observed_agreement())
            / (self.expected_disagreement() * without_replacement)
    }

    fn expected_disagreement(self) -> f64 {
        let marginal = |cells: [f64; TAG_COUNT]| cells.iter().sum::<f64>() / self.sum();
        let chance_agreement =
            |tag: TagIndex| marginal(self.0[tag]) * marginal(self.0.map(|row| row[tag]));
        1.0 - (0..TAG_COUNT).map(chance_agreement).sum::<f64>()
    }
}
