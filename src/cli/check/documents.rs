//! Writes WMT19's two document-level prediction files: annotations and MQM scores.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use postedit_datasets::documents::{CorpusDocument, DocumentPrediction, prediction_paths};
use postedit_formats::{Segment, WriteMode, write_atomically};
use postedit_pipeline::CheckedSegment;
use postedit_pipeline::reporters::{Reporter, Summary};
use postedit_qe::mqm::{DocumentRater, DocumentRating, compute_closed_form_mqm};

use crate::value_parsers::check_output_path;

/// One document's length in the concatenated segment stream.
pub struct DocumentExtent {
    name: String,
    segment_count: usize,
    word_count: Option<usize>,
}

impl DocumentExtent {
    /// A document that covers the entire stream.
    pub fn unbounded(name: &str) -> Self {
        Self {
            name: postedit_text::escape_for_terminal(name).to_string(),
            segment_count: usize::MAX,
            word_count: None,
        }
    }
}

/// Concatenates the documents' segments, with ids such as `NAME/0`.
pub fn concatenate_documents(texts: Vec<CorpusDocument>) -> (Vec<Segment>, Vec<DocumentExtent>) {
    let (mut segments, mut extents) = (Vec::new(), Vec::new());
    for text in texts {
        let (name, word_count, segment_count) = (text.name, text.word_count, text.segments.len());
        for (index, [source, target]) in text.segments.into_iter().enumerate() {
            segments.push(Segment::new(format!("{name}/{index}"), source, target));
        }
        extents.extend((segment_count > 0).then_some(DocumentExtent {
            name,
            segment_count,
            word_count,
        }));
    }
    (segments, extents)
}

pub struct DocumentReporter {
    rater: DocumentRater,
    /// A stack: the current document is last.
    extents: Vec<DocumentExtent>,
    rating: DocumentRating,
    segment_index: usize,
    paths: [PathBuf; 2],
    contents: [String; 2],
    overwrite: bool,
}

impl DocumentReporter {
    pub fn create(
        prefix: &Path,
        mut extents: Vec<DocumentExtent>,
        rater: DocumentRater,
        overwrite: bool,
    ) -> Result<Self> {
        let paths = prediction_paths(prefix);
        (paths.iter()).try_for_each(|path| check_output_path(path, overwrite))?;
        extents.reverse();
        Ok(Self {
            rater,
            extents,
            rating: DocumentRating::default(),
            segment_index: 0,
            paths,
            contents: Default::default(),
            overwrite,
        })
    }

    /// A document with no assessed segment gets no MQM score, rather than 100.
    fn end_document(&mut self) {
        let Some(DocumentExtent {
            name, word_count, ..
        }) = self.extents.pop()
        else {
            return;
        };
        let rating = std::mem::take(&mut self.rating);
        let closed_form_mqm =
            compute_closed_form_mqm(&rating.annotations, word_count.unwrap_or(rating.word_count));
        let predicted = DocumentPrediction {
            mqm: (self.rater.predict_mqm(&rating))
                .or((rating.segment_count > 0).then_some(closed_form_mqm)),
            annotations: Some(rating.annotations),
        };
        for (content, lines) in self.contents.iter_mut().zip(predicted.format_lines(&name)) {
            content.push_str(&lines);
        }
        self.segment_index = 0;
    }
}

impl Reporter for DocumentReporter {
    fn write_segment(&mut self, checked: &CheckedSegment, _: &mut dyn Write) -> Result<()> {
        if let Ok(prediction) = &checked.prediction {
            (self.rater).add_segment(
                &mut self.rating,
                self.segment_index,
                &checked.pair.target,
                &prediction.scores,
            );
        }
        self.segment_index += 1;
        if self
            .extents
            .last()
            .is_some_and(|last| last.segment_count == self.segment_index)
        {
            self.end_document();
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, _: &Summary, _: &mut dyn Write) -> Result<()> {
        self.end_document();
        for (path, content) in self.paths.iter().zip(&self.contents) {
            write_atomically(
                path,
                content.as_bytes(),
                WriteMode::from_overwrite(self.overwrite),
            )?;
        }
        Ok(())
    }
}
