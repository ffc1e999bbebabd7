//! The output formats of `check`.

mod alignment_graph;
mod file_table;
mod highlight;
mod html;
mod summary;
mod text;

use std::io::Write;

use anyhow::Result;
use postedit_formats::export::write_json_line;
use postedit_text::LanguagePair;

pub use self::file_table::{FileRow, FileTable, SeverityCounts};
pub use self::html::HtmlReporter;
pub use self::summary::Summary;
pub use self::text::TextReporter;
use crate::record::SegmentRecord;
use crate::{CheckedSegment, SegmentPredictor};

/// One output format. It receives the segments in order.
pub trait Reporter {
    /// Precedes each file's segments, if the command has several input files.
    fn start_file(
        &mut self,
        _name: &str,
        _pair: Option<&LanguagePair>,
        _out: &mut dyn Write,
    ) -> Result<()> {
        Ok(())
    }

    fn write_segment(&mut self, checked: &CheckedSegment, out: &mut dyn Write) -> Result<()>;

    fn write_table(&mut self, _table: &FileTable, _out: &mut dyn Write) -> Result<()> {
        Ok(())
    }

    fn finish(self: Box<Self>, _summary: &Summary, _out: &mut dyn Write) -> Result<()> {
        Ok(())
    }
}

#[derive(Default)]
pub struct JsonLinesReporter {
    file: Option<String>,
}

impl Reporter for JsonLinesReporter {
    fn start_file(
        &mut self,
        name: &str,
        _: Option<&LanguagePair>,
        _: &mut dyn Write,
    ) -> Result<()> {
        self.file = Some(name.to_owned());
        Ok(())
    }

    fn write_segment(&mut self, checked: &CheckedSegment, mut out: &mut dyn Write) -> Result<()> {
        let mut record = SegmentRecord::from_checked(checked);
        record.file = self.file.as_deref();
        write_json_line(&record, &mut out)
    }
}

/// The input name and settings that a report displays.
pub struct ReportHeader {
    /// For several files, their common directory.
    pub file: String,
    pub pair: Option<LanguagePair>,
    model_settings: String,
}

impl ReportHeader {
    pub fn new(
        file: String,
        pair: Option<LanguagePair>,
        predictor: Option<&SegmentPredictor>,
    ) -> Self {
        let model_settings = predictor.map_or("QA checks only".into(), |predictor| {
            let (model, sensitivity) = (&predictor.card().name, predictor.sensitivity);
            let threshold = predictor.select_thresholds(pair.as_ref()).target;
            format!("model {model}, {sensitivity}, threshold {threshold:.2}")
        });
        Self {
            file,
            pair,
            model_settings,
        }
    }

    /// "en-de, model default, focused, threshold 0.30"
    fn format_settings(&self) -> String {
        let pair = self.pair.as_ref().map(|pair| format!("{pair}, "));
        pair.unwrap_or_default() + &self.model_settings
    }
}
