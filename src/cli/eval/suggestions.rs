//! The parts of `eval` that run the suggestion model.

use std::path::Path;

use anyhow::{Result, ensure};
use postedit_annotation::wmt;
use postedit_datasets::wets;
use postedit_eval::suggestions::{PostEditSimulation, WrongLanguageDetector, measure_exact_match};
use postedit_eval::{MetricReport, OperatingPoint, ScoredSegment, fingerprint};
use postedit_pipeline::suggestions::{ConfidenceThreshold, CorrectionIndex, SuggestionResources};
use postedit_qe::Suggester;
use postedit_resources::glossary::Glossary;
use postedit_text::{Sentence, Tokenization};

use super::Args;
use crate::evaluation::ProgressSuggester;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum SimulationMode {
    /// Takes a wording only where it comes closer to the post-edit
    Editor,
    /// Accepts all confident edits without looking
    Blind,
    Both,
}

impl Args {
    pub(super) fn evaluate_wets(&self, report: &mut MetricReport, prefix: &Path) -> Result<()> {
        let items = wets::read_examples(prefix)?;
        report.add_signature_field("wets", fingerprint(&items));
        self.run_with_suggester(report, Tokenization::Raw, |report, context, model| {
            measure_exact_match(report, context, model, &items, self.limit())
        })?;
        ensure!(
            !report.metrics().is_empty(),
            "{} has no short items",
            prefix.display()
        );
        Ok(())
    }

    pub(super) fn simulate(
        &self,
        report: &mut MetricReport,
        operating_point: OperatingPoint,
        segments: &[ScoredSegment],
        split: &wmt::WmtSplit,
        post_edits: &[Sentence],
    ) -> Result<()> {
        let Some(mode) = self.simulate else {
            return Ok(());
        };
        let mut confidence_thresholds: Vec<ConfidenceThreshold> = self
            .confidence
            .iter()
            .copied()
            .map(ConfidenceThreshold)
            .collect();
        confidence_thresholds.extend(
            confidence_thresholds
                .is_empty()
                .then(ConfidenceThreshold::default),
        );
        let lowest_threshold = confidence_thresholds
            .iter()
            .copied()
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let min_confidence = lowest_threshold.filter(|_| mode == SimulationMode::Blind);
        self.run_with_suggester(
            report,
            Tokenization::Whitespace,
            |report, context, model| {
                let simulation = PostEditSimulation::new(
                    context,
                    model,
                    operating_point,
                    segments.iter().zip(post_edits),
                    min_confidence,
                )?;
                if mode != SimulationMode::Blind {
                    simulation.measure_oracle_editor(report);
                    simulation.measure_wrong_language(
                        report,
                        &WrongLanguageDetector::new(split.pairs.iter(), post_edits.iter()),
                    );
                }
                if mode != SimulationMode::Editor {
                    for &confidence_threshold in &confidence_thresholds {
                        let name = if confidence_thresholds.len() == 1 {
                            "blind".into()
                        } else {
                            format!("blind@{confidence_threshold}")
                        };
                        report.add_signature_field("confidence", confidence_threshold);
                        simulation.measure_accept_all(report, &name, confidence_threshold);
                    }
                }
                Ok(())
            },
        )
    }

    fn run_with_suggester(
        &self,
        report: &mut MetricReport,
        tokenization: Tokenization,
        evaluate: impl FnOnce(&mut MetricReport, SuggestionResources, &dyn Suggester) -> Result<()>,
    ) -> Result<()> {
        let directory_pair = self
            .gold
            .as_deref()
            .or(self.wets.as_deref())
            .and_then(wmt::infer_languages);
        let context = SuggestionResources {
            languages: self.pair.as_ref().or(directory_pair.as_ref()),
            tokenization,
            glossary: &Glossary::default(),
            corrections: &CorrectionIndex::default(),
            second_opinion: None,
        };
        let card = self.model.create_loader().open_suggestion_bundle()?.card();
        report.add_signature_field("wordings", format!("{}@{:.8}", card.name, card.fingerprint));
        evaluate(
            report,
            context,
            &ProgressSuggester::load(&self.model.create_loader())?,
        )
    }
}
