//! `postedit eval --documents`: compares predicted annotations and MQM scores with gold ones.

use std::path::Path;

use anyhow::Result;
use postedit_datasets::documents::{read_annotated_documents, read_predictions};
use postedit_eval::{MetricReport, documents, fingerprint};
use postedit_qe::mqm::SpanAnnotator;

use super::Args;
use crate::scale_file::read_mqm_scale;

impl Args {
    pub(super) fn evaluate_documents(
        &self,
        report: &mut MetricReport,
        directory: &Path,
    ) -> Result<()> {
        let mut gold = read_annotated_documents(directory)?;
        let texts: Vec<_> = gold.iter().map(|document| &document.text).collect();
        let file_predictions =
            (self.predicted.as_ref()).map(|prefix| read_predictions(prefix, &texts));
        let file_predictions = file_predictions.transpose()?;
        gold.truncate(self.limit());
        report.add_signature_field("gold", fingerprint(&gold));
        report.add_count("documents", gold.len());
        if let Some(file_predictions) = file_predictions {
            report.add_signature_field("predicted", fingerprint(&&file_predictions[..gold.len()]));
            documents::compare_documents(report, gold.iter().zip(file_predictions));
            return Ok(());
        }
        let mut model = self
            .evaluation
            .cache
            .load_scorer(&self.model.create_loader())?;
        report.add_model_signature(model.card());
        let rater = match &self.scale {
            Some(path) => read_mqm_scale(path, model.card())
                .inspect(|rater| report.add_signature_field("scale", fingerprint(rater)))?,
            None => {
                let operating_point = self.select_operating_point(report, &model);
                SpanAnnotator::new(operating_point.sensitivity, operating_point.thresholds).into()
            }
        };
        let scored_documents = documents::score_documents(report, &mut model, gold)?;
        let predicted = scored_documents
            .iter()
            .map(|document| (&document.gold, document.predict(&rater)));
        documents::compare_documents(report, predicted);
        Ok(())
    }
}
