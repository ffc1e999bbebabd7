//! The report for several files: each one's open findings and word analysis, worst first.

use anyhow::Result;
use postedit_checks::StreamingChecker;
use postedit_formats::Segment;
use postedit_formats::export::write_json_line;
use postedit_pipeline::analysis::{WordCountAnalysis, WordCountAnalyzer};
use postedit_pipeline::reporters::{FileRow, FileTable, SeverityCounts};
use postedit_session::report::JobReport;
use serde::Serialize;

use super::{Args, Format, open_session};
use crate::file_set::{CheckerFactory, FileSet, ReadFailures, print_warning};

#[derive(Serialize)]
struct FileRecord<'a> {
    file: &'a str,
    findings: SeverityCounts,
    analysis: WordCountAnalysis,
    #[serde(flatten)]
    report: &'a JobReport,
}

pub(super) fn render_reports(
    args: &Args,
    files: &FileSet,
    failures: &mut ReadFailures,
) -> Result<Vec<u8>> {
    let mut reports = build_reports(args, files, failures)?;
    reports.sort_by(|(left, _), (right, _)| left.compare_worst_first(right));
    if let Format::Text = args.format {
        let table = FileTable(reports.into_iter().map(|(row, _)| row).collect());
        return Ok(table.to_string().into_bytes());
    }
    let mut out = Vec::new();
    for (row, report) in &reports {
        let record = FileRecord {
            file: &row.file,
            findings: row.severity_counts,
            analysis: row.analysis,
            report,
        };
        write_json_line(&record, &mut out)?;
    }
    Ok(out)
}

/// The findings are those of the working text, saved or not.
fn build_reports(
    args: &Args,
    files: &FileSet,
    failures: &mut ReadFailures,
) -> Result<Vec<(FileRow, JobReport)>> {
    let mut factory = CheckerFactory::from_user_config()?;
    let mut analyzer = WordCountAnalyzer::new(&args.resources.memory, print_warning);
    let mut reports = Vec::new();
    for input in &files.inputs {
        let (document, session) = match open_session(input, false) {
            Ok(opened) => opened,
            Err(error) => {
                failures.report(error)?;
                continue;
            }
        };
        let (pairs, tokenization) = (document.language_pairs(), input.tokenization());
        let glossary = factory.load_glossary(&args.resources, &pairs)?;
        let mut checker = StreamingChecker::new(factory.create_checker(input, &pairs, glossary)?);
        let report = JobReport::new(&session, tokenization);
        let mut row = FileRow {
            file: input.resolve_input()?.name(),
            hter: report.hter,
            segment_count: document.segments().len(),
            ..FileRow::default()
        };
        for (segment, state) in document.segments().iter().zip(session.segments()) {
            row.analysis += analyzer.analyze_next(segment, pairs.first(), tokenization);
            let findings = checker.check_next(&Segment {
                target: state.text.clone(),
                ..segment.clone()
            });
            if !segment.locked {
                (row.severity_counts).extend(findings.iter().map(|finding| finding.severity));
            }
        }
        reports.push((row, report));
    }
    Ok(reports)
}
