//! Finds the thresholds with the best annotation F1, and then the two regressions for MQM.

use anyhow::{Result, ensure};
use postedit_annotation::metrics::SufficientStatistics;
use postedit_qe::mqm::{
    DocumentRater, MqmRegressions, SpanAnnotator, compute_closed_form_mqm,
    compute_sentence_features,
};
use postedit_qe::{Sensitivity, Thresholds, sigmoid};
use rayon::prelude::*;

use super::overlap::AnnotationOverlap;
use super::{ScoredDocument, compare_documents, rate_segments};
use crate::ridge::{RegressionSample, Ridge};
use crate::{Folds, MetricReport};

/// Rounds of coordinate search over the three thresholds.
const SEARCH_ROUNDS: usize = 2;

/// Fits on all documents, and reports k-fold estimates.
pub fn fit_rater(
    report: &mut MetricReport,
    documents: &[ScoredDocument],
    folds: Folds,
) -> Result<DocumentRater> {
    let is_assessed = |one: &&ScoredDocument| one.segments.iter().any(|one| one.scores.is_some());
    let documents: Vec<_> = documents.iter().filter(is_assessed).collect();
    folds.check_item_count(documents.len(), "documents")?;
    ensure!(
        documents.iter().any(|one| !one.gold.annotations.is_empty()),
        "the documents have no annotations to fit on"
    );
    let fit =
        |documents: &[&ScoredDocument]| fit_regressions(fit_annotator(documents), documents, folds);
    let predicted = folds.cross_validate(
        &documents,
        |train| fit(&train.iter().map(|one| **one).collect::<Vec<_>>()),
        |rater, document| document.predict(rater),
    );
    compare_documents(report, documents.iter().map(|one| &one.gold).zip(predicted));
    Ok(fit(&documents))
}

fn annotation_f1(annotator: SpanAnnotator, documents: &[&ScoredDocument]) -> f64 {
    let rater = DocumentRater::from(annotator);
    let overlap = |one: &&ScoredDocument| {
        AnnotationOverlap::new(
            &one.gold.annotations,
            &rate_segments(&rater, &one.segments).annotations,
        )
    };
    AnnotationOverlap::total(&documents.iter().map(overlap).collect::<Vec<_>>()).f1()
}

fn fit_annotator(documents: &[&ScoredDocument]) -> SpanAnnotator {
    // `max_by` breaks ties in favor of the last candidate, which has the highest threshold.
    let best = |candidates: Vec<SpanAnnotator>| {
        let f1_scores: Vec<_> = candidates
            .par_iter()
            .map(|&one| annotation_f1(one, documents))
            .collect();
        let best = candidates
            .iter()
            .zip(f1_scores)
            .max_by(|a, b| a.1.total_cmp(&b.1));
        *best.expect("there are candidates").0
    };
    let parameters: [fn(&mut SpanAnnotator) -> &mut f32; 3] = [
        |annotator| &mut annotator.thresholds.target,
        |annotator| &mut annotator.thresholds.gap,
        |annotator| &mut annotator.major_threshold,
    ];
    let grid = (-20..=12).map(|quarter| sigmoid(quarter as f32 / 4.0));
    let tuned = [Sensitivity::Focused, Sensitivity::Thorough].map(|sensitivity| {
        let start = SpanAnnotator {
            major_threshold: 0.0,
            ..SpanAnnotator::new(sensitivity, Thresholds::default())
        };
        let schedule = parameters
            .iter()
            .cycle()
            .take(SEARCH_ROUNDS * parameters.len());
        schedule.fold(start, |current, parameter| {
            let with_value = |value| {
                let mut changed = current;
                *parameter(&mut changed) = value;
                changed
            };
            best(
                [current]
                    .into_iter()
                    .chain(grid.clone().map(with_value))
                    .collect(),
            )
        })
    });
    best(tuned.into())
}

fn fit_regressions(
    annotator: SpanAnnotator,
    documents: &[&ScoredDocument],
    folds: Folds,
) -> DocumentRater {
    let ridge = |samples: Vec<RegressionSample>| {
        Ridge::fit(&samples.iter().collect::<Vec<_>>(), folds).regression
    };
    let rater = |sentence, document| DocumentRater {
        annotator,
        regressions: Some(MqmRegressions { sentence, document }),
    };
    let sentence = ridge(
        documents
            .iter()
            .flat_map(|one| sentence_samples(one))
            .collect(),
    );
    let sentence_rater = rater(sentence.clone(), Default::default());
    let to_sample = |document: &&ScoredDocument| RegressionSample {
        features: rate_segments(&sentence_rater, &document.segments).features(),
        target: document.gold.mqm,
    };
    rater(sentence, ridge(documents.iter().map(to_sample).collect()))
}

fn sentence_samples(document: &ScoredDocument) -> Vec<RegressionSample> {
    let annotations = document.gold.annotations_by_segment();
    let sentences = document.segments.iter().zip(annotations);
    let samples = sentences.filter_map(|(segment, annotations)| {
        Some(RegressionSample {
            features: compute_sentence_features(segment.scores.as_ref()?),
            target: compute_closed_form_mqm(annotations, segment.pair.target.len()),
        })
    });
    samples.collect()
}

#[cfg(test)]
mod tests {
    use postedit_datasets::documents::{AnnotatedDocument, CorpusDocument};
    use postedit_qe::mqm::{CharSpan, ErrorAnnotation, Severity};
    use postedit_qe::{ErrorProbabilities, Scores};
    use postedit_text::{SentencePair, Tokenization};

    use super::*;
    use crate::{Bootstrap, ScoredSegment};

    /// Twenty one-letter words. Only the `thorough` probabilities of errors are raised, to 0.2.
    fn create_document(error_count: usize) -> ScoredDocument {
        let pair = SentencePair::new("s", &"w ".repeat(20), Tokenization::Whitespace);
        let mut scores = Scores::default();
        scores.error_probabilities.focused = ErrorProbabilities::filled(0.01, 1, 20);
        scores.error_probabilities.thorough = ErrorProbabilities::filled(0.05, 1, 20);
        scores.major_probabilities = Some(ErrorProbabilities::filled(0.1, 1, 20));
        let annotate = |error: usize| {
            scores.error_probabilities.thorough.target[2 * error] = 0.2;
            let (segment, start, length) = (0, 4 * error, 1);
            ErrorAnnotation {
                spans: vec![CharSpan {
                    segment_index: segment,
                    start,
                    length,
                }],
                severity: Severity::Major,
            }
        };
        let annotations: Vec<_> = (0..error_count).map(annotate).collect();
        let mut text = CorpusDocument::default();
        text.segments.push(Default::default());
        ScoredDocument {
            gold: AnnotatedDocument {
                text,
                word_count: 20,
                mqm: compute_closed_form_mqm(&annotations, 20),
                annotations,
            },
            segments: vec![ScoredSegment {
                pair,
                scores: Some(scores),
            }],
        }
    }

    #[test]
    fn fit_recovers_sensitivity_thresholds_and_regression() {
        let documents: Vec<_> = (0..9).map(|index| create_document(index % 4)).collect();
        let mut report = MetricReport::new(Bootstrap::NONE);
        let rater = fit_rater(&mut report, &documents, Folds::new(3)).unwrap();
        assert_eq!(rater.annotator.sensitivity, Sensitivity::Thorough);
        assert_eq!(report.value("annotation_f1"), Some(1.0));
        assert!(report.value("mqm_mae").unwrap() < 0.5, "{report}");
        assert!(rater.regressions.unwrap().has_valid_dimensions());
    }
}
