//! WMT19's two files of predictions for documents: annotations, and MQM scores.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use postedit_qe::mqm::{CharSpan, ErrorAnnotation};

use super::{CorpusDocument, SCORE_DESCRIPTION, for_each_row, parse_annotation, parse_number};

/// A system's predictions for one document.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct DocumentPrediction {
    pub annotations: Option<Vec<ErrorAnnotation>>,
    pub mqm: Option<f64>,
}

/// The paths of the annotation file and the score file.
pub fn prediction_paths(prefix: &Path) -> [PathBuf; 2] {
    ["tsv", "mqm"].map(|extension| prefix.with_added_extension(extension))
}

/// Reads whichever of the two files exist.
pub fn read_predictions(
    prefix: &Path,
    texts: &[&CorpusDocument],
) -> Result<Vec<DocumentPrediction>> {
    let [annotations, scores] = prediction_paths(prefix);
    ensure!(
        annotations.exists() || scores.exists(),
        "neither {} nor {} exists",
        annotations.display(),
        scores.display()
    );
    let index_by_name: HashMap<_, _> = texts
        .iter()
        .map(|text| text.name.as_str())
        .zip(0usize..)
        .collect();
    let find_index = |name: &str| {
        (index_by_name.get(name).copied()).with_context(|| format!("there is no document {name:?}"))
    };
    let mut predictions = vec![DocumentPrediction::default(); texts.len()];
    if annotations.exists() {
        let lengths: Vec<_> = texts.iter().map(|text| text.target_lengths()).collect();
        predictions
            .iter_mut()
            .for_each(|prediction| prediction.annotations = Some(Vec::new()));
        for_each_row(&annotations, |fields| {
            let index = find_index(fields[0])?;
            let parsed = parse_annotation(&fields[1..], &lengths[index])?;
            predictions[index]
                .annotations
                .get_or_insert_default()
                .push(parsed);
            Ok(())
        })?;
    }
    if scores.exists() {
        for_each_row(&scores, |fields| {
            let score = fields
                .get(1)
                .context("a tab and a score must follow the name")?;
            let score = parse_number(score, SCORE_DESCRIPTION)?;
            let previous = predictions[find_index(fields[0])?].mqm.replace(score);
            ensure!(previous.is_none(), "{:?} has a score already", fields[0]);
            Ok(())
        })?;
        for (text, prediction) in texts.iter().zip(&predictions) {
            ensure!(
                prediction.mqm.is_some(),
                "{} has no score for {}",
                scores.display(),
                text.name
            );
        }
    }
    Ok(predictions)
}

impl DocumentPrediction {
    /// The document's lines for each of [`prediction_paths`].
    pub fn format_lines(&self, name: &str) -> [String; 2] {
        let line = |annotation: &ErrorAnnotation| {
            let column = |get_field: fn(&CharSpan) -> usize| {
                annotation
                    .spans
                    .iter()
                    .map(|span| get_field(span).to_string())
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            let columns = [
                column(|span| span.segment_index),
                column(|span| span.start),
                column(|span| span.length),
            ];
            format!("{name}\t{}\t{}\n", columns.join("\t"), annotation.severity)
        };
        [
            self.annotations.iter().flatten().map(line).collect(),
            (self.mqm.iter())
                .map(|mqm| format!("{name}\t{mqm:.6}\n"))
                .collect(),
        ]
    }
}
