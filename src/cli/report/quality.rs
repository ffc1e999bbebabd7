//! The document-level section of a report: error annotations and MQM scores.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use postedit_datasets::documents::read_annotations;
use postedit_eval::{self as eval, documents};
use postedit_formats::Document;
use postedit_qe::Sensitivity;
use postedit_qe::mqm::{
    CharSpan, ErrorAnnotation, Severity, SpanAnnotator, compute_closed_form_mqm,
};
use postedit_session::edit_session::EditSession;
use postedit_text::{Sentence, SentencePair, Tokenization, escape_for_terminal};
use serde::Serialize;

use crate::cache::CacheArgs;
use crate::model::ModelArgs;
use crate::scale_file::read_mqm_scale;

#[derive(clap::Args)]
pub struct QualityArgs {
    /// Also run the model on the text as it now stands, and give its annotations and MQM
    #[arg(long)]
    mqm: bool,

    /// The thresholds and the regression that `postedit scale` fitted
    #[arg(long, value_name = "FILE", requires = "mqm")]
    scale: Option<PathBuf>,

    /// Give the MQM of these annotations of the file, in the layout of WMT19's annotations.tsv
    #[arg(long, value_name = "FILE", conflicts_with = "mqm")]
    annotations: Option<PathBuf>,

    #[command(flatten)]
    cache: CacheArgs,

    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Serialize)]
pub struct QualityReport {
    /// `None` if the annotations come from `--annotations`.
    model: Option<String>,
    target_words: usize,
    unassessed: usize,
    mqm_closed_form: Option<f64>,
    mqm_regression: Option<f64>,
    annotations: Vec<QuotedAnnotation>,
}

#[derive(Serialize)]
struct QuotedAnnotation {
    /// Id of the segment that contains the first span.
    id: String,
    texts: Vec<String>,
    #[serde(flatten)]
    annotation: ErrorAnnotation,
}

impl QualityArgs {
    pub fn is_requested(&self) -> bool {
        self.mqm || self.annotations.is_some()
    }

    pub fn build_report(
        &self,
        document: &Document,
        session: &EditSession,
        tokenization: Tokenization,
    ) -> Result<Option<QualityReport>> {
        if let Some(path) = &self.annotations {
            let targets = document
                .segments()
                .iter()
                .map(|entry| entry.target.as_str());
            let targets = Vec::from_iter(targets);
            let lengths: Vec<_> = targets.iter().map(|text| text.chars().count()).collect();
            let word_count = targets
                .iter()
                .map(|&text| Sentence::new(text, tokenization).len());
            let annotations = read_annotations(path, &lengths)?;
            return Ok(Some(QualityReport::new(
                annotations,
                word_count.sum(),
                session,
                &targets,
            )));
        }
        if !self.mqm {
            return Ok(None);
        }
        let (card, sensitivity) = (
            self.model.create_loader().read_card()?,
            Sensitivity::default(),
        );
        let thresholds = card
            .calibration
            .thresholds(document.languages(), sensitivity);
        let rater = match &self.scale {
            Some(path) => read_mqm_scale(path, &card)?,
            None => SpanAnnotator::new(sensitivity, thresholds).into(),
        };
        let segments = session.segments().iter();
        let targets: Vec<_> = segments.clone().map(|entry| entry.text.as_str()).collect();
        let pairs =
            segments.map(|entry| SentencePair::new(&entry.source, &entry.text, tokenization));
        let mut model = self.cache.load_scorer(&self.model.create_loader())?;
        let rating =
            documents::rate_segments(&rater, &eval::score_pairs(&mut model, pairs.collect())?);
        Ok(Some(QualityReport {
            model: Some(card.name),
            unassessed: targets.len() - rating.segment_count,
            mqm_regression: rater.predict_mqm(&rating),
            ..QualityReport::new(rating.annotations, rating.word_count, session, &targets)
        }))
    }
}

impl QualityReport {
    fn new(
        annotations: Vec<ErrorAnnotation>,
        word_count: usize,
        session: &EditSession,
        targets: &[&str],
    ) -> Self {
        let text = |span: &CharSpan| {
            let characters = targets[span.segment_index].chars();
            characters.skip(span.start).take(span.length).collect()
        };
        let quote_annotation = |annotation: ErrorAnnotation| QuotedAnnotation {
            id: session.segments()[annotation.spans[0].segment_index]
                .id
                .clone(),
            texts: annotation.spans.iter().map(text).collect(),
            annotation,
        };
        Self {
            model: None,
            target_words: word_count,
            unassessed: 0,
            mqm_closed_form: (word_count > 0)
                .then(|| compute_closed_form_mqm(&annotations, word_count)),
            mqm_regression: None,
            annotations: annotations.into_iter().map(quote_annotation).collect(),
        }
    }
}

impl fmt::Display for QualityReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.model {
            Some(model) => writeln!(
                f,
                "\nQuality, as the model {} predicts it",
                escape_for_terminal(model)
            )?,
            None => writeln!(f, "\nQuality, from the given annotations")?,
        }
        let format_score = |mqm: Option<f64>| mqm.map_or("-".to_owned(), |mqm| format!("{mqm:.1}"));
        writeln!(
            f,
            "{:16}{:>9}",
            "MQM, closed form",
            format_score(self.mqm_closed_form)
        )?;
        if self.model.is_some() {
            let hint = self.mqm_regression.map_or("  (needs --scale)", |_| "");
            writeln!(
                f,
                "{:16}{:>9}{hint}",
                "MQM, regression",
                format_score(self.mqm_regression)
            )?;
            writeln!(f, "{:16}{:>9}", "Not assessed", self.unassessed)?;
        }
        writeln!(f, "{:16}{:>9}", "Target words", self.target_words)?;
        for severity in Severity::ALL {
            let matching = self
                .annotations
                .iter()
                .filter(|entry| entry.annotation.severity == severity);
            writeln!(
                f,
                "{:16}{:>9}",
                format!("Errors, {severity}"),
                matching.count()
            )?;
        }
        for (
            index,
            QuotedAnnotation {
                id,
                texts,
                annotation,
            },
        ) in self.annotations.iter().enumerate()
        {
            let description = if texts.iter().all(|text| text.trim().is_empty()) {
                format!(
                    "something is missing at character {}",
                    annotation.spans[0].start
                )
            } else {
                format!("“{}”", escape_for_terminal(&texts.join(" … ")))
            };
            let separator = if index == 0 { "\n" } else { "" };
            writeln!(
                f,
                "{separator}{:8}  {}  {description}",
                annotation.severity,
                escape_for_terminal(id)
            )?;
        }
        Ok(())
    }
}
