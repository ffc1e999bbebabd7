//! `postedit eval --correct` and `--translations`: counts a model's edits on correct translations.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use postedit_eval::{self as eval, InjectionConfig, MetricReport, fingerprint};
use postedit_formats::{Document, DocumentInput};
use postedit_text::{SentencePair, Tokenization};

use super::Args;
use crate::UsageError;
use crate::evaluation::{draw_sample, read_raw_pairs};

impl Args {
    pub(super) fn evaluate_parallel_text(
        &self,
        report: &mut MetricReport,
        source: &Path,
        target: &Path,
    ) -> Result<()> {
        self.evaluate_correct_pairs(report, read_raw_pairs(source, target, self.limit())?)
    }

    /// Takes each distinct translation once, unless its file marks it as a draft.
    pub(super) fn evaluate_bilingual_files(
        &self,
        report: &mut MetricReport,
        paths: &[PathBuf],
    ) -> Result<()> {
        let mut pairs = Vec::new();
        for path in paths {
            let document = Document::open(&DocumentInput::File(path.clone()), self.pair.as_ref())?;
            let translated = (document.segments().iter())
                .filter(|segment| !segment.target.is_empty() && !segment.is_explicit_draft);
            pairs.extend(translated.map(|segment| {
                SentencePair::new(&segment.source, &segment.target, Tokenization::Raw)
            }));
        }
        let mut distinct_pairs = HashSet::new();
        pairs.retain(|pair| distinct_pairs.insert(pair.clone()));
        self.evaluate_correct_pairs(
            report,
            draw_sample(pairs, self.limit(), self.evaluation.bootstrap.seed),
        )
    }

    fn evaluate_correct_pairs(
        &self,
        report: &mut MetricReport,
        pairs: Vec<SentencePair>,
    ) -> Result<()> {
        let build_missing_pair_error =
            || UsageError("--plant needs the languages: add --pair, such as --pair en-de".into());
        let injection_config = self.plant.map(|max_per_kind| {
            anyhow::Ok(InjectionConfig {
                languages: self.pair.as_ref().ok_or_else(build_missing_pair_error)?,
                max_per_kind,
                seed: self.evaluation.bootstrap.seed,
            })
        });
        let injection_config = injection_config.transpose()?;
        report.add_signature_field("correct", fingerprint(&pairs));
        let (segments, mut scorer) =
            self.score_pairs(&self.model.create_loader(), report, pairs)?;
        let operating_point = self.select_operating_point(report, &scorer);
        eval::measure_false_positives(report, operating_point, &segments);
        if let Some(config) = injection_config {
            eval::measure_injected_error_recall(
                report,
                operating_point,
                &segments,
                &config,
                &mut scorer,
            )?;
        }
        if let Some(sentence_count) = self.paragraphs {
            eval::measure_paragraphs(
                report,
                operating_point,
                &segments,
                sentence_count.into(),
                &mut scorer,
            )?;
        }
        Ok(())
    }
}
