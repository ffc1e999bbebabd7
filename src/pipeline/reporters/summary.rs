//! Totals of a `check` run, and the `--fail-above` and `--fail-on` tests.

use std::fmt;

use anyhow::{Error, Result, anyhow, ensure};
use postedit_checks::CheckKind;
use postedit_qe::Operation;
use postedit_text::Severity;

use super::{FileRow, SeverityCounts};
use crate::analysis::WordCountAnalysis;
use crate::{CheckedSegment, UnassessedReason};

const MAX_LISTED_FAILURES: usize = 5;

#[derive(Debug, Default)]
pub struct Summary {
    pub segment_count: usize,
    pub flagged_count: usize,
    pub unassessed_count: usize,
    pub finding_count: usize,
    pub lacks_links: bool,
    pub has_model: bool,
    severity_counts: SeverityCounts,
    edit_counts: [usize; Operation::ALL.len()],
    /// Sum of `hter * target words` over the assessed segments.
    weighted_hter_sum: f64,
    word_count: usize,
    gates: Vec<Gate>,
    /// The current file's name and a colon, if the command has several input files.
    location_prefix: String,
}

/// A flag that makes the command fail, and the segments that fail it.
#[derive(Debug)]
struct Gate {
    limit: Limit,
    failure_count: usize,
    first_failures: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
enum Limit {
    MaxHter(f32),
    FailingSeverity(Severity),
}

impl Summary {
    pub fn new(max_hter: Option<f32>, failing_severity: Option<Severity>, has_model: bool) -> Self {
        let limits = [
            max_hter.map(Limit::MaxHter),
            failing_severity.map(Limit::FailingSeverity),
        ];
        let create_gate = |limit| Gate {
            limit,
            failure_count: 0,
            first_failures: Vec::new(),
        };
        Self {
            has_model,
            gates: limits.into_iter().flatten().map(create_gate).collect(),
            ..Self::default()
        }
    }

    pub fn start_file(&mut self, name: &str) {
        self.location_prefix = format!("{name}:");
    }

    pub fn add(&mut self, checked: &CheckedSegment) {
        self.segment_count += 1;
        self.finding_count += checked.findings.len();
        let severities = checked.list_open_issues().map(|(_, severity)| severity);
        self.severity_counts.extend(severities);
        match &checked.prediction {
            Ok(prediction) => {
                let edits = &prediction.assessment.edits;
                self.lacks_links |= prediction.assessment.lacks_links;
                self.flagged_count += usize::from(!edits.is_empty());
                edits
                    .iter()
                    .for_each(|edit| self.edit_counts[edit.op as usize] += 1);
                self.weighted_hter_sum +=
                    f64::from(prediction.hter) * checked.pair.target.len() as f64;
                self.word_count += checked.pair.target.len();
            }
            Err(UnassessedReason::Skipped(_)) => self.unassessed_count += 1,
            Err(UnassessedReason::NoModel) => {}
        }
        for gate in &mut self.gates {
            let Some(cause) = gate.limit.describe_failure(checked) else {
                continue;
            };
            gate.failure_count += 1;
            if gate.failure_count <= MAX_LISTED_FAILURES {
                let failure = format!("{}{} ({cause})", self.location_prefix, checked.number);
                gate.first_failures.push(failure);
            }
        }
    }

    pub fn to_row(&self, file: String, analysis: WordCountAnalysis) -> FileRow {
        FileRow {
            file,
            severity_counts: self.severity_counts,
            hter: self.hter(),
            segment_count: self.segment_count,
            analysis,
        }
    }

    pub fn edit_count(&self, op: Operation) -> usize {
        self.edit_counts[op as usize]
    }

    /// The mean over the assessed segments, weighted by their target words.
    pub fn hter(&self) -> Option<f64> {
        (self.word_count > 0).then(|| self.weighted_hter_sum / self.word_count as f64)
    }

    /// Fails if `--fail-above` or `--fail-on` is not met.
    pub fn check_limits(&self) -> Result<()> {
        for Gate {
            limit,
            failure_count,
            first_failures,
        } in &self.gates
        {
            ensure!(self.segment_count > 0, "{limit} has no segments to judge");
            let ellipsis = if *failure_count > first_failures.len() {
                ", …"
            } else {
                ""
            };
            ensure!(
                *failure_count == 0,
                "{limit} is not met by {failure_count} of {}: {}{ellipsis}",
                format_count(self.segment_count, "segment"),
                first_failures.join(", "),
            );
        }
        Ok(())
    }

    /// A broken pipe normally exits with status 0, which an incomplete run with a limit must not.
    pub fn wrap_output_error(&self, error: Error) -> Error {
        match self.gates.first() {
            Some(Gate { limit, .. }) => {
                anyhow!("{limit} has no verdict, since the output failed: {error:#}")
            }
            None => error,
        }
    }
}

impl Limit {
    fn describe_failure(self, checked: &CheckedSegment) -> Option<String> {
        let mut issues = checked.list_open_issues();
        let max_hter = match self {
            Self::MaxHter(max_hter) => max_hter,
            Self::FailingSeverity(minimum) => {
                let (name, severity) = issues.find(|&(_, severity)| severity >= minimum)?;
                return Some(format!("{name}, {severity}"));
            }
        };
        // The model gives a fluent target in another language a low HTER.
        let is_wrong_language = checked
            .findings
            .iter()
            .any(|it| it.kind == CheckKind::Language);
        let is_blank = checked.pair.source.is_empty() && checked.pair.target.is_empty();
        match &checked.prediction {
            _ if checked.segment.locked || is_blank => None,
            _ if is_wrong_language => Some("wrong language".into()),
            Ok(prediction) if prediction.hter <= max_hter => None,
            Ok(prediction) => Some(format!("HTER {:.2}", prediction.hter)),
            Err(reason) => Some(reason.to_string()),
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MaxHter(max_hter) => write!(f, "--fail-above {max_hter}"),
            Self::FailingSeverity(severity) => write!(f, "--fail-on {severity}"),
        }
    }
}

fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let segments = format_count(self.segment_count, "segment");
        let findings = format_count(self.finding_count, "rule finding");
        if !self.has_model {
            return write!(f, "{segments}, {findings}");
        }
        let [rep, ins, del, bad] = Operation::ALL.map(|op| self.edit_count(op));
        let edits = if self.lacks_links {
            format!("{bad} BAD; the model has no links")
        } else {
            format!("{rep} REP, {ins} INS, {del} DEL")
        };
        write!(
            f,
            "{segments}, {} with marks ({edits}), {findings}",
            self.flagged_count,
        )?;
        if self.unassessed_count > 0 {
            write!(f, ", {} not assessed", self.unassessed_count)?;
        }
        match self.hter() {
            Some(hter) => write!(f, "; predicted HTER {hter:.2}"),
            None => Ok(()),
        }
    }
}
