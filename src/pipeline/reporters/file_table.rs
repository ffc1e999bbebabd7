//! The table by file, worst first, that `check` and `report` print.

use std::cmp::Ordering;
use std::fmt;

use postedit_text::{Severity, escape_for_terminal};
use serde::Serialize;

use crate::analysis::WordCountAnalysis;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct SeverityCounts {
    pub major: usize,
    pub minor: usize,
}

impl Extend<Severity> for SeverityCounts {
    fn extend<T: IntoIterator<Item = Severity>>(&mut self, severities: T) {
        for severity in severities {
            match severity {
                Severity::Minor => self.minor += 1,
                Severity::Major | Severity::Critical => self.major += 1,
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct FileRow {
    pub file: String,
    pub severity_counts: SeverityCounts,
    pub hter: Option<f64>,
    pub segment_count: usize,
    pub analysis: WordCountAnalysis,
}

impl FileRow {
    /// Orders by descending major count, minor count and HTER.
    pub fn compare_worst_first(&self, other: &Self) -> Ordering {
        let get_hter = |row: &Self| row.hter.unwrap_or(0.0);
        (other.severity_counts.cmp(&self.severity_counts))
            .then(get_hter(other).total_cmp(&get_hter(self)))
    }

    fn format_cells(&self) -> Vec<String> {
        let (counts, words) = (self.severity_counts, self.analysis);
        let totals = [
            self.segment_count,
            words.total,
            words.locked,
            words.repeated,
        ];
        let volumes = totals.into_iter().chain(words.bands).chain([words.new]);
        let mut cells = vec![counts.major.to_string(), counts.minor.to_string()];
        cells.push(self.hter.map_or("-".into(), |hter| format!("{hter:.2}")));
        cells.extend(volumes.map(|count| count.to_string()));
        cells.push(self.file.clone());
        cells
    }
}

#[derive(Clone, Debug)]
pub struct FileTable(pub Vec<FileRow>);

impl FileTable {
    /// The header, the files' rows and the total. The last cell of each is the file's name.
    pub(super) fn format_rows(&self) -> Vec<Vec<String>> {
        let titles = [
            "Major", "Minor", "HTER", "Segments", "Words", "Locked", "Repeated",
        ];
        let mut header = titles.map(String::from).to_vec();
        header.extend(WordCountAnalysis::BAND_NAMES.map(|name| format!("{name}%")));
        header.extend(["New".into(), "File".into()]);
        let mut total = FileRow {
            file: "Total".into(),
            ..FileRow::default()
        };
        for row in &self.0 {
            total.severity_counts.major += row.severity_counts.major;
            total.severity_counts.minor += row.severity_counts.minor;
            total.segment_count += row.segment_count;
            total.analysis += row.analysis;
        }
        let mut rows: Vec<&FileRow> = self.0.iter().collect();
        rows.sort_by(|left, right| left.compare_worst_first(right));
        let rows = rows.into_iter().chain([&total]).map(FileRow::format_cells);
        [header].into_iter().chain(rows).collect()
    }
}

impl fmt::Display for FileTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.format_rows();
        let measure_column = |column: usize| rows.iter().map(|row| row[column].len()).max();
        let widths: Vec<usize> = (0..rows[0].len() - 1).filter_map(measure_column).collect();
        for row in &rows {
            for (cell, width) in row.iter().zip(&widths) {
                write!(f, "{cell:>width$}  ")?;
            }
            writeln!(f, "{}", escape_for_terminal(&row[widths.len()]))?;
        }
        Ok(())
    }
}
