//! Precision, recall and error rate of an alignment.

use std::collections::BTreeSet;

use postedit_qe::Link;

use super::SufficientStatistics;
use crate::Alignment;

/// Links as pairs of indices.
pub type LinkSet = BTreeSet<(usize, usize)>;

#[derive(Clone, Copy, Debug, Default)]
pub struct LinkCounts {
    predicted: f64,
    sure: f64,
    predicted_sure: f64,
    predicted_possible: f64,
}

impl SufficientStatistics for LinkCounts {
    fn add(&mut self, other: &Self) {
        self.predicted += other.predicted;
        self.sure += other.sure;
        self.predicted_sure += other.predicted_sure;
        self.predicted_possible += other.predicted_possible;
    }
}

impl LinkCounts {
    /// A `possible` link may be predicted, but need not be.
    pub fn new(sure: &LinkSet, possible: &LinkSet, predicted: &LinkSet) -> Self {
        let predicted_possible = predicted
            .iter()
            .filter(|link| sure.contains(link) || possible.contains(link));
        Self {
            predicted: predicted.len() as f64,
            sure: sure.len() as f64,
            predicted_sure: sure.intersection(predicted).count() as f64,
            predicted_possible: predicted_possible.count() as f64,
        }
    }

    pub fn precision(self) -> f64 {
        self.predicted_possible / self.predicted
    }

    pub fn recall(self) -> f64 {
        self.predicted_sure / self.sure
    }

    pub fn f1(self) -> f64 {
        if self.predicted_possible == 0.0 && self.predicted + self.sure > 0.0 {
            return 0.0;
        }
        2.0 * self.precision() * self.recall() / (self.precision() + self.recall())
    }

    /// Och and Ney's alignment error rate.
    pub fn aer(self) -> f64 {
        1.0 - (self.predicted_sure + self.predicted_possible) / (self.predicted + self.sure)
    }
}

/// The links above the threshold.
pub fn collect_links(links: &[Link]) -> LinkSet {
    let accepted = links.iter().filter(|link| link.is_above_threshold());
    accepted
        .map(|link| (link.source.0, link.target.0))
        .collect()
}

pub fn collect_gap_links(alignment: &Alignment) -> LinkSet {
    let links = alignment.gap_links.iter();
    links.map(|link| (link.source.0, link.gap.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn possible_link_is_neither_false_positive_nor_false_negative() {
        let (sure, possible) = ([(0, 0), (1, 1)].into(), [(2, 2), (3, 3)].into());
        let counts = LinkCounts::new(&sure, &possible, &[(0, 0), (2, 2), (2, 3)].into());
        assert!((counts.aer() - (1.0 - 3.0 / 5.0)).abs() < 1e-6);
        assert!((counts.f1() - 4.0 / 7.0).abs() < 1e-6);
    }
}
