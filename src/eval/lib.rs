//! Evaluation metrics, threshold calibration and ensemble fitting.

pub mod adaptation;
pub mod calibrate;
mod compare;
mod correct_text;
#[macro_use]
mod counts;
pub mod documents;
mod edit_classifier;
pub mod ensemble;
pub mod eos_token;
mod error_spans;
mod folds;
mod gold_links;
mod objective;
mod paragraphs;
mod projection;
mod report;
mod ridge;
mod scoring;
pub mod suggestions;

pub use compare::{compare_labels, measure_deletions, measure_exact_match};
pub use correct_text::{InjectionConfig, measure_false_positives, measure_injected_error_recall};
pub use edit_classifier::fit_edit_classifier;
pub use error_spans::measure_error_spans;
pub use folds::Folds;
pub use gold_links::GoldLinks;
pub use objective::{TagMetric, TagObjective};
pub use paragraphs::measure_paragraphs;
pub use postedit_annotation::metrics::{Bootstrap, MetricReport, MetricValue};
pub use projection::project_scores;
pub use report::{add_scored_segment_counts, fingerprint};
pub use scoring::{OperatingPoint, ScoredSegment, score_pairs};

#[cfg(test)]
mod tests;
