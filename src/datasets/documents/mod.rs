//! The WMT19 document-level corpus: one directory of segments and MQM annotations per document.

mod predictions;
mod tags;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use postedit_formats::{read_lines, read_parallel_lines, read_text};
use postedit_qe::mqm::{self, CharSpan, ErrorAnnotation, Severity};
use postedit_text::escape_for_terminal;

pub use self::predictions::{DocumentPrediction, prediction_paths, read_predictions};

const SOURCE_FILE: &str = "source.segments";
const TARGET_FILE: &str = "mt.segments";
const HEADER_FIELD: &str = "segment_id";
const SCORE_DESCRIPTION: &str = "a score, such as 72.5";

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct CorpusDocument {
    pub name: String,
    /// Each segment's source and translation.
    pub segments: Vec<[String; 2]>,
    /// The denominator of the MQM score, from the optional `total_words` file.
    #[serde(rename = "words")]
    pub word_count: Option<usize>,
    #[serde(skip)]
    directory: PathBuf,
}

/// A document with its gold annotations and MQM score.
#[derive(Clone, Debug, serde::Serialize)]
pub struct AnnotatedDocument {
    pub text: CorpusDocument,
    #[serde(rename = "words")]
    pub word_count: usize,
    pub annotations: Vec<ErrorAnnotation>,
    pub mqm: f64,
}

/// Reads the document in `directory`, or else those in its subdirectories, sorted by name.
pub fn read_documents(directory: &Path) -> Result<Vec<CorpusDocument>> {
    if is_document(directory) {
        return Ok(vec![CorpusDocument::read(directory)?]);
    }
    let entries = fs::read_dir(directory).with_context(|| directory.display().to_string())?;
    let mut directories: Vec<_> = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<_>>()?;
    directories.retain(|directory| is_document(directory));
    directories.sort();
    ensure!(
        !directories.is_empty(),
        "{} contains no document: expected a directory with {SOURCE_FILE} and {TARGET_FILE}",
        directory.display()
    );
    directories
        .iter()
        .map(|directory| CorpusDocument::read(directory))
        .collect()
}

/// Whether [`read_documents`] finds a document in `directory`.
pub fn contains_documents(directory: &Path) -> bool {
    let mut entries = fs::read_dir(directory).into_iter().flatten().flatten();
    is_document(directory) || entries.any(|entry| is_document(&entry.path()))
}

fn is_document(directory: &Path) -> bool {
    [SOURCE_FILE, TARGET_FILE]
        .iter()
        .any(|file| directory.join(file).exists())
}

/// Reads the documents in `directory` with their gold annotations.
pub fn read_annotated_documents(directory: &Path) -> Result<Vec<AnnotatedDocument>> {
    read_documents(directory)?
        .into_iter()
        .map(CorpusDocument::load_annotations)
        .collect()
}

impl CorpusDocument {
    fn read(directory: &Path) -> Result<Self> {
        let absolute_path = std::path::absolute(directory)?;
        let name = absolute_path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        Ok(Self {
            name: escape_for_terminal(&name).to_string(),
            segments: read_parallel_lines([
                &directory.join(SOURCE_FILE),
                &directory.join(TARGET_FILE),
            ])?,
            word_count: read_number(&directory.join("total_words"), "a number of words")?,
            directory: directory.to_owned(),
        })
    }

    fn target_lengths(&self) -> Vec<usize> {
        let targets = self.segments.iter().map(|[_, target]| target);
        targets.map(|target| target.chars().count()).collect()
    }

    /// Loads the gold annotations. Without a `document_mqm` file, the score is computed from them.
    pub fn load_annotations(self) -> Result<AnnotatedDocument> {
        let word_count = (self.word_count)
            .with_context(|| format!("{} has no total_words", self.directory.display()))?;
        let annotations = read_annotations(
            &self.directory.join("annotations.tsv"),
            &self.target_lengths(),
        )?;
        let stored_mqm = read_number(&self.directory.join("document_mqm"), SCORE_DESCRIPTION)?;
        Ok(AnnotatedDocument {
            mqm: stored_mqm
                .unwrap_or_else(|| mqm::compute_closed_form_mqm(&annotations, word_count)),
            text: self,
            word_count,
            annotations,
        })
    }
}

fn parse_number<T: FromStr>(field: &str, description: &str) -> Result<T> {
    let field = field.trim();
    let is_finite = field.parse().is_ok_and(f64::is_finite);
    (field.parse().ok().filter(|_| is_finite))
        .with_context(|| format!("{field:?} is not {description}"))
}

fn read_number<T: FromStr>(path: &Path, description: &str) -> Result<Option<T>> {
    let read =
        || parse_number(&read_text(path)?, description).with_context(|| path.display().to_string());
    path.exists().then(read).transpose()
}

/// Calls `callback` with the fields of each TSV row that is neither blank nor a header.
fn for_each_row(path: &Path, mut callback: impl FnMut(&[&str]) -> Result<()>) -> Result<()> {
    for (line, line_number) in read_lines(path)?.iter().zip(1..) {
        let fields: Vec<_> = line
            .split('\t')
            .map(|field| field.trim().trim_matches('"'))
            .collect();
        let header = (fields.iter()).position(|field| field.eq_ignore_ascii_case(HEADER_FIELD));
        match header {
            _ if line.trim().is_empty() => Ok(()),
            Some(first) => check_column_order(&fields, first),
            None => callback(&fields),
        }
        .with_context(|| format!("{}, line {line_number}", path.display()))?;
    }
    Ok(())
}

/// Columns are read by position, so swapped start and length columns would go undetected.
fn check_column_order(header: &[&str], first: usize) -> Result<()> {
    let is_at_index = |(word, expected_index): (&str, usize)| {
        let found = header
            .iter()
            .position(|name| name.to_lowercase().contains(word));
        found.is_none_or(|found| found == expected_index)
    };
    ensure!(
        first <= 1
            && ["start", "length"]
                .into_iter()
                .zip(first + 1..)
                .all(is_at_index),
        "the columns must be segments, starts, lengths and severity, in that order"
    );
    Ok(())
}

/// Reads one document's `annotations.tsv`. `lengths` are the target lengths in code points.
pub fn read_annotations(path: &Path, lengths: &[usize]) -> Result<Vec<ErrorAnnotation>> {
    let mut annotations = Vec::new();
    for_each_row(path, |fields| {
        parse_annotation(fields, lengths).map(|annotation| annotations.push(annotation))
    })?;
    Ok(annotations)
}

fn parse_annotation(fields: &[&str], lengths: &[usize]) -> Result<ErrorAnnotation> {
    let [span_columns @ .., severity] = fields
        .first_chunk::<4>()
        .context("an annotation needs segments, starts, lengths and a severity, between tabs")?;
    let [segments, starts, span_lengths] = span_columns.map(|field| {
        field
            .split_whitespace()
            .map(|field| {
                parse_number(
                    field,
                    "a segment, start or length: those are whole numbers from 0",
                )
            })
            .collect::<Result<Vec<usize>>>()
    });
    let (segments, starts, span_lengths) = (segments?, starts?, span_lengths?);
    ensure!(
        !segments.is_empty()
            && segments.len() == starts.len()
            && starts.len() == span_lengths.len(),
        "each span needs a segment, a start and a length"
    );
    let span = |((segment, start), length): ((usize, usize), usize)| {
        ensure!(
            (lengths.get(segment))
                .is_some_and(|&segment_length| start.saturating_add(length) <= segment_length),
            "segment {segment} has no {length} characters from {start}; both count from 0"
        );
        Ok(CharSpan {
            segment_index: segment,
            start,
            length,
        })
    };
    let matches_name = |candidate: &Severity| candidate.name().eq_ignore_ascii_case(severity);
    Ok(ErrorAnnotation {
        spans: (segments.into_iter().zip(starts).zip(span_lengths).map(span))
            .collect::<Result<_>>()?,
        severity: (Severity::ALL.into_iter().find(matches_name))
            .with_context(|| format!("{severity:?} is not minor, major or critical"))?,
    })
}
