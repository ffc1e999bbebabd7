//! Scores annotations and MQM against annotated documents, and fits a rater on them.

mod fit;
mod overlap;

use anyhow::Result;
use postedit_annotation::metrics::Metric;
use postedit_datasets::documents::{AnnotatedDocument, DocumentPrediction};
use postedit_pipeline::Scorer;
use postedit_qe::mqm::{DocumentRater, DocumentRating, compute_closed_form_mqm};
use postedit_text::{SentencePair, Tokenization};

pub use self::fit::fit_rater;
use self::overlap::AnnotationOverlap;
use super::counts::Moments;
use super::{MetricReport, ScoredSegment, score_pairs};

const SCORE_METRICS: [Metric<Moments>; 2] = [
    ("pearson", Moments::pearson),
    ("mae", Moments::mean_absolute_error),
];

/// An annotated document, with a model's scores for its segments.
pub struct ScoredDocument {
    pub gold: AnnotatedDocument,
    pub segments: Vec<ScoredSegment>,
}

pub fn score_documents(
    report: &mut MetricReport,
    model: &mut Scorer,
    gold: Vec<AnnotatedDocument>,
) -> Result<Vec<ScoredDocument>> {
    let pair =
        |[source, target]: &[String; 2]| SentencePair::new(source, target, Tokenization::Raw);
    let pairs = gold
        .iter()
        .flat_map(|document| &document.text.segments)
        .map(pair);
    let scored = score_pairs(model, pairs.collect())?;
    super::add_scored_segment_counts(report, &scored);
    let mut scored = scored.into_iter();
    let to_scored_document = |gold: AnnotatedDocument| ScoredDocument {
        segments: scored.by_ref().take(gold.text.segments.len()).collect(),
        gold,
    };
    Ok(gold.into_iter().map(to_scored_document).collect())
}

pub fn rate_segments(rater: &DocumentRater, segments: &[ScoredSegment]) -> DocumentRating {
    let mut rating = DocumentRating::default();
    for (index, ScoredSegment { pair, scores }) in segments.iter().enumerate() {
        if let Some(scores) = scores {
            rater.add_segment(&mut rating, index, &pair.target, scores);
        }
    }
    rating
}

impl ScoredDocument {
    pub fn predict(&self, rater: &DocumentRater) -> DocumentPrediction {
        let rating = rate_segments(rater, &self.segments);
        DocumentPrediction {
            mqm: rater.predict_mqm(&rating),
            annotations: Some(rating.annotations),
        }
    }
}

/// Reports each metric for which the predictions have the required fields.
pub fn compare_documents<'a>(
    report: &mut MetricReport,
    documents: impl Iterator<Item = (&'a AnnotatedDocument, DocumentPrediction)>,
) {
    let (mut overlaps, mut scores, mut closed_forms) = (Vec::new(), Vec::new(), Vec::new());
    for (gold, predicted) in documents {
        scores.extend(predicted.mqm.map(|mqm| Moments::new(gold.mqm, mqm)));
        if let Some(annotations) = &predicted.annotations {
            overlaps.push(AnnotationOverlap::new(&gold.annotations, annotations));
            closed_forms.push(Moments::new(
                gold.mqm,
                compute_closed_form_mqm(annotations, gold.word_count),
            ));
        }
    }
    let metrics: [Metric<AnnotationOverlap>; 3] = [
        ("f1", AnnotationOverlap::f1),
        ("precision", AnnotationOverlap::precision),
        ("recall", AnnotationOverlap::recall),
    ];
    report.add_metrics("annotation", &overlaps, &metrics);
    report.add_metrics("mqm", &scores, &SCORE_METRICS);
    report.add_metrics("closed_form", &closed_forms, &SCORE_METRICS);
}
