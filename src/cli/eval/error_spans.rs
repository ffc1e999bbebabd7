//! `postedit eval --mqm`: compares a model's edits with the error spans of MQM raters.

use std::path::Path;

use anyhow::Result;
use postedit_datasets::mqm;
use postedit_eval::{self as eval, MetricReport, fingerprint};

use super::Args;
use crate::evaluation::draw_sample;

impl Args {
    pub(super) fn evaluate_error_spans(
        &self,
        report: &mut MetricReport,
        path: &Path,
    ) -> Result<()> {
        let rated = draw_sample(
            mqm::read_error_spans(path)?,
            self.limit(),
            self.evaluation.bootstrap.seed,
        );
        report.add_signature_field("mqm", fingerprint(&rated));
        let pairs = rated.iter().map(|segment| segment.pair.clone()).collect();
        let (scored, model) = self.score_pairs(&self.model.create_loader(), report, pairs)?;
        let operating_point = self.select_operating_point(report, &model);
        eval::measure_error_spans(report, operating_point, &rated, &scored);
        Ok(())
    }
}
