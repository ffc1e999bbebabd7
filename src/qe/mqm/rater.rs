//! Derives a document's error annotations and MQM score from its segments' scores.

use postedit_text::{Gap, Sentence, Span};
use serde::{Deserialize, Serialize};

use super::{CharSpan, ErrorAnnotation, Severity};
use crate::decode::EditConfig;
use crate::{BinaryTags, LinearRegression, Prediction, Scores, Sensitivity, Thresholds};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpanAnnotator {
    pub sensitivity: Sensitivity,
    pub thresholds: Thresholds,
    /// Minimum `p_error * p_major` for a major annotation.
    #[serde(rename = "major_from")]
    pub major_threshold: f32,
}

impl SpanAnnotator {
    /// Uses the default severity threshold.
    pub fn new(sensitivity: Sensitivity, thresholds: Thresholds) -> Self {
        Self {
            sensitivity,
            thresholds,
            major_threshold: EditConfig::default().major_threshold,
        }
    }

    fn predict_tags(self, scores: &Scores) -> BinaryTags {
        self.thresholds
            .binarize(scores.error_probabilities.get(self.sensitivity))
    }

    /// Emits one annotation per run of BAD words, and one per BAD gap.
    pub fn annotate(
        self,
        segment_index: usize,
        target: &Sentence,
        scores: &Scores,
    ) -> Vec<ErrorAnnotation> {
        let (bad, error_probabilities, major) = (
            self.predict_tags(scores),
            scores.tagger_probabilities(),
            &scores.major_probabilities,
        );
        let is_major = |side: usize, index: usize| {
            (major.as_ref()).is_none_or(|major| {
                error_probabilities.as_slices()[side][index] * major.as_slices()[side][index]
                    >= self.major_threshold
            })
        };
        let find_bad_indices = |tags: &[bool]| {
            (0..tags.len())
                .filter(|&index| tags[index])
                .collect::<Vec<_>>()
        };
        let (words, gaps, spans) = (
            find_bad_indices(&bad.target),
            find_bad_indices(&bad.gaps),
            target.spans(),
        );
        let runs = words.chunk_by(|a, b| a + 1 == *b).map(|run| {
            let span = spans[run[0]].cover(spans[run[run.len() - 1]]);
            (span, run.iter().any(|&word| is_major(1, word)))
        });
        let gaps = (gaps.into_iter()).map(|gap| (target.gap_span(Gap(gap)), is_major(2, gap)));
        let mut found: Vec<_> = runs.chain(gaps).collect();
        found.sort_unstable();
        let count_chars = |span: Span| span.slice(target.text()).chars().count();
        let (mut byte, mut start) = (0, 0);
        let annotation = |(span, is_major): (Span, bool)| {
            (byte, start) = (span.start, start + count_chars(Span::new(byte, span.start)));
            let length = count_chars(span);
            ErrorAnnotation {
                spans: vec![CharSpan {
                    segment_index,
                    start,
                    length,
                }],
                severity: if is_major {
                    Severity::Major
                } else {
                    Severity::Minor
                },
            }
        };
        found.into_iter().map(annotation).collect()
    }
}

/// Features for sentence MQM: predicted HTER, and the mean probabilities at both sensitivities.
pub fn compute_sentence_features(scores: &Scores) -> Vec<f64> {
    let get_features =
        |sensitivity| Prediction::from_scores(scores, sensitivity).sentence_features();
    [
        &get_features(Sensitivity::Thorough)[..],
        &get_features(Sensitivity::Focused)[1..],
    ]
    .concat()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MqmRegressions {
    /// Over [`compute_sentence_features`].
    pub sentence: LinearRegression,
    /// Over [`Rating::features`].
    pub document: LinearRegression,
}

impl MqmRegressions {
    pub fn has_valid_dimensions(&self) -> bool {
        self.sentence.weights.len() == compute_sentence_features(&Scores::default()).len()
            && self.document.weights.len() == DocumentRating::default().features().len()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DocumentRater {
    pub annotator: SpanAnnotator,
    /// `None` until they are fitted on annotated documents.
    pub regressions: Option<MqmRegressions>,
}

impl From<SpanAnnotator> for DocumentRater {
    fn from(annotator: SpanAnnotator) -> Self {
        let regressions = None;
        Self {
            annotator,
            regressions,
        }
    }
}

/// Statistics accumulated over the scored segments of one document.
#[derive(Clone, Debug, Default)]
pub struct DocumentRating {
    pub annotations: Vec<ErrorAnnotation>,
    pub segment_count: usize,
    pub word_count: usize,
    sentence_mqm_sum: f64,
    bad_word_count: usize,
    bad_gap_count: usize,
}

impl DocumentRating {
    /// The mean sentence MQM, and the percentage of BAD among words, among gaps and among both.
    pub fn features(&self) -> Vec<f64> {
        let percent = |part: usize, total: usize| 100.0 * part as f64 / total.max(1) as f64;
        let gaps = self.word_count + self.segment_count;
        vec![
            self.sentence_mqm_sum / self.segment_count.max(1) as f64,
            percent(self.bad_word_count, self.word_count),
            percent(self.bad_gap_count, gaps),
            percent(
                self.bad_word_count + self.bad_gap_count,
                self.word_count + gaps,
            ),
        ]
    }
}

impl DocumentRater {
    pub fn add_segment(
        &self,
        rating: &mut DocumentRating,
        segment_index: usize,
        target: &Sentence,
        scores: &Scores,
    ) {
        let count = |tags: &[bool]| tags.iter().filter(|&&is_bad| is_bad).count();
        let bad = self.annotator.predict_tags(scores);
        (rating.annotations).extend(self.annotator.annotate(segment_index, target, scores));
        rating.segment_count += 1;
        rating.word_count += target.len();
        rating.bad_word_count += count(&bad.target);
        rating.bad_gap_count += count(&bad.gaps);
        if let Some(MqmRegressions { sentence, .. }) = &self.regressions {
            rating.sentence_mqm_sum += sentence
                .predict(&compute_sentence_features(scores))
                .clamp(0.0, 100.0);
        }
    }

    /// MQM by regression. `None` if no regressions are fitted or no segment was scored.
    pub fn predict_mqm(&self, rating: &DocumentRating) -> Option<f64> {
        let regressions = self
            .regressions
            .as_ref()
            .filter(|_| rating.segment_count > 0)?;
        Some((regressions.document.predict(&rating.features())).clamp(0.0, 100.0))
    }
}
