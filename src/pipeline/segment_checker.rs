//! Runs the model and the QA checks on segments, one bounded chunk at a time.

use anyhow::Result;
use postedit_checks::{Checker, Finding, StreamingChecker};
use postedit_formats::{Segment, TranslationState};
use postedit_qe::{
    Assessment, Edit, ErrorProbabilities, ModelCard, Scores, Sensitivity, SkipReason, Thresholds,
};
use postedit_text::{LanguagePair, SentencePair, Severity, Tokenization};

use crate::Scorer;
use crate::suggestion_service::{SuggestionRecord, SuggestionService};
use crate::suggestions::EditSpan;

/// The model's output for one segment, decoded at the selected thresholds.
pub struct SegmentPrediction {
    pub assessment: Assessment,
    pub probabilities: ErrorProbabilities,
    pub hter: f32,
    /// The decoded scores for every sensitivity.
    pub scores: Scores,
    /// The target-word threshold.
    pub threshold: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnassessedReason {
    #[error(transparent)]
    Skipped(SkipReason),
    #[error("no model was run")]
    NoModel,
}

pub struct CheckedSegment {
    /// 1-based.
    pub number: usize,
    pub segment: Segment,
    pub pair: SentencePair,
    pub prediction: Result<SegmentPrediction, UnassessedReason>,
    pub findings: Vec<Finding>,
    /// One list per edit; empty without `--suggest`.
    pub suggestions: Vec<Vec<SuggestionRecord>>,
}

impl CheckedSegment {
    pub fn edits(&self) -> &[Edit] {
        self.prediction
            .as_ref()
            .map_or(&[], |prediction| &prediction.assessment.edits)
    }

    /// The name and severity of each finding and edit that is open in the editor: none in a locked
    /// segment, and no edit in a confirmed one. An edit without a predicted severity is major.
    pub fn list_open_issues(&self) -> impl Iterator<Item = (&'static str, Severity)> {
        let is_confirmed = self.segment.state == TranslationState::Confirmed;
        let findings = self.findings.iter().map(|it| (it.kind.name(), it.severity));
        let edits = self.edits().iter().filter(move |_| !is_confirmed);
        let edits = edits.map(|edit| ("edit", edit.severity.unwrap_or(Severity::Major)));
        findings.chain(edits).filter(|_| !self.segment.locked)
    }
}

/// Scores segments, and decodes the scores at the thresholds of their languages.
pub struct SegmentPredictor<'a> {
    scorer: Scorer<'a>,
    pub(crate) sensitivity: Sensitivity,
    /// Overrides the calibrated threshold for target words.
    threshold: Option<f32>,
}

impl<'a> SegmentPredictor<'a> {
    pub fn new(scorer: Scorer<'a>, sensitivity: Sensitivity, threshold: Option<f32>) -> Self {
        Self {
            scorer,
            sensitivity,
            threshold,
        }
    }

    pub fn card(&self) -> &ModelCard {
        self.scorer.card()
    }

    pub fn select_thresholds(&self, languages: Option<&LanguagePair>) -> Thresholds {
        let calibrated = (self.card().calibration).thresholds(languages, self.sensitivity);
        calibrated.with_target(self.threshold.unwrap_or(calibrated.target))
    }

    /// Sets each `prediction`. `file_languages` apply to a segment without its own.
    fn predict(
        &mut self,
        segments: &mut [CheckedSegment],
        file_languages: Option<&LanguagePair>,
    ) -> Result<()> {
        let results = self.scorer.score(segments.iter().map(|it| &it.pair))?;
        for (checked, result) in segments.iter_mut().zip(results) {
            let languages = checked.segment.languages.as_ref().or(file_languages);
            checked.prediction = result
                .map(|scores| self.decode_prediction(languages, &checked.pair, scores))
                .map_err(UnassessedReason::Skipped);
        }
        Ok(())
    }

    fn decode_prediction(
        &self,
        languages: Option<&LanguagePair>,
        pair: &SentencePair,
        scores: Scores,
    ) -> SegmentPrediction {
        let thresholds = self.select_thresholds(languages);
        SegmentPrediction {
            assessment: Assessment::new(pair, &scores, self.sensitivity, thresholds),
            probabilities: scores.error_probabilities.get(self.sensitivity).clone(),
            hter: scores.hter,
            scores,
            threshold: thresholds.target,
        }
    }
}

/// Checks the segments of one file.
pub struct SegmentChecker<'a, 'model> {
    predictor: Option<&'a mut SegmentPredictor<'model>>,
    languages: Option<LanguagePair>,
    tokenization: Tokenization,
    qa_checker: StreamingChecker,
    suggestion_service: Option<SuggestionService<'a>>,
    checked_count: usize,
}

impl<'a, 'model> SegmentChecker<'a, 'model> {
    /// Without a `predictor`, only the QA checks run.
    pub fn new(
        predictor: Option<&'a mut SegmentPredictor<'model>>,
        languages: Option<LanguagePair>,
        tokenization: Tokenization,
        qa_checker: Checker,
        suggestion_service: Option<SuggestionService<'a>>,
    ) -> Self {
        Self {
            // Only a model needs words, and whitespace tokenization is the cheaper one.
            tokenization: (predictor.as_ref()).map_or(Tokenization::Whitespace, |_| tokenization),
            predictor,
            languages,
            qa_checker: StreamingChecker::new(qa_checker),
            suggestion_service,
            checked_count: 0,
        }
    }

    pub fn check(&mut self, chunk: Vec<Segment>) -> Result<Vec<CheckedSegment>> {
        let check_segment = |segment: Segment| {
            self.checked_count += 1;
            CheckedSegment {
                number: self.checked_count,
                pair: SentencePair::new(&segment.source, &segment.target, self.tokenization),
                prediction: Err(UnassessedReason::NoModel),
                findings: self.qa_checker.check_next(&segment),
                segment,
                suggestions: Vec::new(),
            }
        };
        let mut checked: Vec<_> = chunk.into_iter().map(check_segment).collect();
        if let Some(predictor) = &mut self.predictor {
            predictor.predict(&mut checked, self.languages.as_ref())?;
        }
        if let Some(suggestion_service) = &self.suggestion_service {
            for group in checked.chunk_by_mut(|a, b| a.segment.languages == b.segment.languages) {
                add_suggestions(suggestion_service, group)?;
            }
        }
        Ok(checked)
    }
}

/// A discontiguous edit gets suggestions for its first span. `segments` share one language pair.
fn add_suggestions(
    suggestion_service: &SuggestionService,
    segments: &mut [CheckedSegment],
) -> Result<()> {
    let mut edit_spans = Vec::new();
    for CheckedSegment {
        pair, prediction, ..
    } in &*segments
    {
        let Ok(prediction) = prediction else { continue };
        for edit in &prediction.assessment.edits {
            edit_spans.push((
                pair,
                EditSpan::from_edit(pair, &prediction.scores, edit).swap_remove(0),
            ));
        }
    }
    let edit_spans: Vec<_> = edit_spans
        .iter()
        .map(|(pair, edit_span)| (*pair, edit_span))
        .collect();
    let languages = segments[0].segment.languages.as_ref();
    let mut suggestions = suggestion_service
        .suggest_for_languages(languages, &edit_spans)?
        .into_iter();
    for checked in segments {
        checked.suggestions = suggestions.by_ref().take(checked.edits().len()).collect();
    }
    Ok(())
}
