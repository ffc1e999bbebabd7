//! What agreement and model evaluation share: additive counts, link metrics and the report.

mod links;
mod report;

pub use links::{LinkCounts, LinkSet, collect_gap_links, collect_links};
pub use report::{Bootstrap, Metric, MetricReport, MetricValue};

/// One segment's sufficient statistics. A metric is a function of their sum over a corpus.
pub trait SufficientStatistics: Copy + Default {
    fn add(&mut self, other: &Self);

    fn total<'a>(items: impl IntoIterator<Item = &'a Self>) -> Self
    where
        Self: 'a,
    {
        let mut total = Self::default();
        items.into_iter().for_each(|counts| total.add(counts));
        total
    }
}
