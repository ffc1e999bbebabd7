//! Simulates accepting suggestions, and measures the change in TER to the real post-edit.

use anyhow::Result;
use postedit_annotation::metrics::SufficientStatistics;
use postedit_pipeline::suggestions::{
    ConfidenceThreshold, EditSpan, Suggestion, SuggestionResources, TextRewriter,
    generate_suggestions_batch,
};
use postedit_qe::{Edit, Suggester};
use postedit_text::ter::Ter;
use postedit_text::{Sentence, SentencePair, Tokenization};

use super::wrong_language::{self, WrongLanguageDetector};
use crate::counts::Ratio;
use crate::{MetricReport, OperatingPoint, ScoredSegment};

/// Each segment's predicted edits with their suggestions.
pub struct PostEditSimulation<'a> {
    cases: Vec<SimulatedSegment<'a>>,
    tokenization: Tokenization,
}

struct SimulatedSegment<'a> {
    pair: &'a SentencePair,
    post_edit: &'a Sentence,
    edits: Vec<EditSuggestions>,
}

struct EditSuggestions {
    edit: Edit,
    spans: Vec<EditSpan>,
    /// One list per element of `spans`.
    suggestions: Vec<Vec<Suggestion>>,
}

/// TER edit counts to the post-edit, and counts of changed, improved and degraded segments.
#[derive(Clone, Copy, Debug, Default)]
struct SimulationCounts {
    reference_words: f64,
    edits_before: f64,
    edits_after: f64,
    segments: f64,
    changed: f64,
    improved: f64,
    degraded: f64,
}

add_fields!(SimulationCounts: reference_words, edits_before, edits_after, segments, changed, improved, degraded);

impl<'a> PostEditSimulation<'a> {
    /// If `confidence_filter` is set, `suggester` is called only for the edits that it admits.
    pub fn new(
        job: SuggestionResources,
        suggester: &dyn Suggester,
        operating_point: OperatingPoint,
        segments: impl Iterator<Item = (&'a ScoredSegment, &'a Sentence)>,
        confidence_filter: Option<ConfidenceThreshold>,
    ) -> Result<Self> {
        let case = |(segment, post_edit): (&'a ScoredSegment, _)| {
            let (pair, scores) = (&segment.pair, segment.scores.as_ref()?);
            let edit_suggestions = |edit| EditSuggestions {
                spans: EditSpan::from_edit(pair, scores, &edit),
                suggestions: Vec::new(),
                edit,
            };
            let is_admitted = |edit_suggestions: &EditSuggestions| {
                confidence_filter.is_none_or(|confidence| {
                    confidence.is_eligible(&edit_suggestions.edit, edit_suggestions.spans.len())
                })
            };
            let edits = operating_point.assess(segment)?.edits.into_iter();
            let edits = edits.map(edit_suggestions).filter(is_admitted).collect();
            Some(SimulatedSegment {
                pair,
                post_edit,
                edits,
            })
        };
        let mut cases: Vec<SimulatedSegment> = segments.filter_map(case).collect();
        let spans = cases
            .iter()
            .flat_map(|case| case.spans().map(|span| (case.pair, span)));
        let mut results =
            generate_suggestions_batch(job, suggester, &spans.collect::<Vec<_>>())?.into_iter();
        for edit_suggestions in cases.iter_mut().flat_map(|case| &mut case.edits) {
            edit_suggestions.suggestions = results
                .by_ref()
                .take(edit_suggestions.spans.len())
                .collect();
        }
        let tokenization = job.tokenization;
        Ok(Self {
            cases,
            tokenization,
        })
    }

    /// Simulates an oracle editor, who accepts the suggestion that reduces TER most, if any does.
    pub fn measure_oracle_editor(&self, report: &mut MetricReport) {
        let (mut outcomes, mut accepted, mut first_accepted) = (Vec::new(), Vec::new(), Vec::new());
        for case in &self.cases {
            let mut text = TextRewriter::new(case.pair.target.text(), self.tokenization);
            let mut distance = self.ter_edits(case, &text.text);
            let span_suggestions = case.edits.iter().flat_map(|edit_suggestions| {
                edit_suggestions
                    .spans
                    .iter()
                    .zip(&edit_suggestions.suggestions)
            });
            let (span_suggestions, mut ranks) =
                (sort_by_descending_span(span_suggestions), Vec::new());
            for (span, suggestions) in &span_suggestions {
                let candidate = suggestions.iter().enumerate().map(|(rank, suggestion)| {
                    let mut candidate = text.clone();
                    candidate.replace_span(span.span, &suggestion.text);
                    (self.ter_edits(case, &candidate.text), rank, candidate)
                });
                let best = candidate.min_by_key(|&(distance, ..)| distance);
                if let Some((new_distance, rank, candidate)) = best.filter(|best| best.0 < distance)
                {
                    (distance, text) = (new_distance, candidate);
                    ranks.push(rank);
                }
            }
            outcomes.push(self.count_outcome(case, &text.text));
            accepted.push(Ratio::new(ranks.len(), span_suggestions.len()));
            first_accepted.push(Ratio::new(
                ranks.iter().filter(|&&rank| rank == 0).count(),
                span_suggestions.len(),
            ));
        }
        report.add_count(
            "editor_places",
            Ratio::total(&accepted).denominator as usize,
        );
        report.add_metrics(
            "editor",
            &outcomes,
            &[("ter_removed", |total| {
                1.0 - total.edits_after / total.edits_before
            })],
        );
        report.add_metrics("editor", &accepted, &[("taken", Ratio::value)]);
        report.add_metrics("editor", &first_accepted, &[("first_taken", Ratio::value)]);
    }

    /// Simulates "Accept all confident edits" in every segment. Metric names are prefixed with
    /// `name`.
    pub fn measure_accept_all(
        &self,
        report: &mut MetricReport,
        name: &str,
        confidence: ConfidenceThreshold,
    ) {
        let outcome = |case: &SimulatedSegment| {
            let chosen = case.edits.iter().filter_map(
                |EditSuggestions {
                     edit,
                     spans,
                     suggestions,
                 }| {
                    let first_accepted =
                        confidence.select_for_bulk_accept(edit, &suggestions[0])?;
                    confidence
                        .is_eligible(edit, spans.len())
                        .then_some((&spans[0], first_accepted))
                },
            );
            let mut text = TextRewriter::new(case.pair.target.text(), self.tokenization);
            for (span, suggestion) in sort_by_descending_span(chosen) {
                text.replace_span(span.span, &suggestion.text);
            }
            self.count_outcome(case, &text.text)
        };
        report.add_metrics(
            name,
            &self.cases.iter().map(outcome).collect::<Vec<_>>(),
            &[
                ("ter_before", |total| {
                    total.edits_before / total.reference_words
                }),
                ("ter_change", |total| {
                    (total.edits_after - total.edits_before) / total.reference_words
                }),
                ("changed", |total| total.changed / total.segments),
                ("helped", |total| total.improved / total.segments),
                ("harmed", |total| total.degraded / total.segments),
                ("helped_per_harmed", |total| total.improved / total.degraded),
            ],
        );
    }

    pub fn measure_wrong_language(
        &self,
        report: &mut MetricReport,
        detector: &WrongLanguageDetector,
    ) {
        let to_ratio = |case: &SimulatedSegment| {
            let span_suggestions = case
                .edits
                .iter()
                .flat_map(|edit_suggestions| &edit_suggestions.suggestions)
                .flatten();
            detector.wrong_language_ratio(case.pair, span_suggestions)
        };
        wrong_language::report_ratios(report, &self.cases.iter().map(to_ratio).collect::<Vec<_>>());
    }

    fn ter_edits(&self, case: &SimulatedSegment, text: &str) -> usize {
        Ter::new(&Sentence::new(text, self.tokenization), case.post_edit).edit_count()
    }

    fn count_outcome(&self, case: &SimulatedSegment, text: &str) -> SimulationCounts {
        let original = case.pair.target.text();
        let (before, after) = (self.ter_edits(case, original), self.ter_edits(case, text));
        SimulationCounts {
            reference_words: case.post_edit.len() as f64,
            edits_before: before as f64,
            edits_after: after as f64,
            segments: 1.0,
            changed: (text != original).into(),
            improved: (after < before).into(),
            degraded: (after > before).into(),
        }
    }
}

impl SimulatedSegment<'_> {
    fn spans(&self) -> impl Iterator<Item = &EditSpan> {
        self.edits
            .iter()
            .flat_map(|edit_suggestions| &edit_suggestions.spans)
    }
}

fn sort_by_descending_span<'a, T>(
    spans: impl Iterator<Item = (&'a EditSpan, T)>,
) -> Vec<(&'a EditSpan, T)> {
    let mut spans: Vec<_> = spans.collect();
    spans.sort_by_key(|(span, _)| std::cmp::Reverse(span.span));
    spans
}
