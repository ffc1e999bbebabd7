//! Highlighted text for a terminal. Without color, brackets carry the same information.

use std::io::Write;

use anyhow::Result;
use postedit_qe::Operation;
use postedit_text::{LanguagePair, escape_for_terminal};

use super::highlight::{self, EditLabel, LabeledSentence, TextRun};
use super::summary::Summary;
use super::{FileTable, ReportHeader, Reporter};
use crate::CheckedSegment;
use crate::UnassessedReason::NoModel;

// SGR codes from the terminal's own palette, which suits both light and dark backgrounds.
const BOLD: &str = "1";
const DIM: &str = "2";
const FINDING_COLOR: &str = "35";

fn select_color(op: Operation) -> &'static str {
    match op {
        Operation::Rep | Operation::Bad => "1;33",
        Operation::Ins => "1;36",
        Operation::Del => "1;31",
    }
}

pub struct TextReporter {
    pub header: ReportHeader,
    pub has_color: bool,
}

impl TextReporter {
    fn apply_style(&self, style: &str, text: &str) -> String {
        if self.has_color {
            format!("\x1b[{style}m{}\x1b[0m", escape_for_terminal(text))
        } else {
            escape_for_terminal(text).into_owned()
        }
    }

    fn render_highlight(&self, text: &str, label: EditLabel) -> String {
        if !self.has_color {
            return format!("[{label}:{}]", escape_for_terminal(text));
        }
        let superscript = |digit: char| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit.to_digit(10)? as usize);
        let number: String = label.to_string().chars().filter_map(superscript).collect();
        let underlined = format!("4;{}", select_color(label.op));
        self.apply_style(&underlined, text) + &self.apply_style(select_color(label.op), &number)
    }

    fn render_sentence(&self, side: &LabeledSentence) -> String {
        let run = |run| match run {
            TextRun::Plain(text) => escape_for_terminal(text).into_owned(),
            TextRun::Highlighted(text, label) => self.render_highlight(text, label),
            TextRun::Caret(label) => self.render_highlight("^", label),
        };
        side.split_runs().into_iter().map(run).collect()
    }
}

impl Reporter for TextReporter {
    fn start_file(
        &mut self,
        name: &str,
        _: Option<&LanguagePair>,
        out: &mut dyn Write,
    ) -> Result<()> {
        let heading = self.apply_style(BOLD, &format!("==> {name} <=="));
        Ok(writeln!(out, "{heading}\n")?)
    }

    fn write_table(&mut self, table: &FileTable, out: &mut dyn Write) -> Result<()> {
        Ok(writeln!(out, "{table}")?)
    }

    fn write_segment(&mut self, checked: &CheckedSegment, out: &mut dyn Write) -> Result<()> {
        let hter_summary = match &checked.prediction {
            Ok(prediction) => format!("  HTER {:.2}", prediction.hter),
            Err(NoModel) if checked.findings.is_empty() => return Ok(()),
            Err(NoModel) => String::new(),
            Err(reason) => format!("  not assessed: {reason}"),
        };
        write!(
            out,
            "{}{hter_summary}",
            self.apply_style(BOLD, &checked.number.to_string())
        )?;
        for part in highlight::build_caption(checked) {
            write!(out, "  {}", self.apply_style(DIM, &part))?;
        }
        writeln!(out)?;
        for (name, side) in ["source", "target"]
            .into_iter()
            .zip(highlight::label_sentences(checked))
        {
            writeln!(
                out,
                "  {}  {}",
                self.apply_style(DIM, name),
                self.render_sentence(&side)
            )?;
        }
        for (label, edit) in highlight::label_edits(checked) {
            let name = self.apply_style(select_color(edit.op), &format!("{label:<3} {}", edit.op));
            let description = highlight::describe_edit(checked, edit);
            writeln!(
                out,
                "  {name} {:.2}  {}",
                edit.p,
                escape_for_terminal(&description)
            )?;
            if let Some(suggestions) = highlight::format_suggestions(checked, label) {
                writeln!(
                    out,
                    "{:16}{} {}",
                    "",
                    self.apply_style(DIM, "write"),
                    escape_for_terminal(&suggestions)
                )?;
            }
        }
        for finding in &checked.findings {
            let name = self.apply_style(FINDING_COLOR, &format!("rule    {}:", finding.kind));
            let (message, severity) = (escape_for_terminal(&finding.message), finding.severity);
            writeln!(out, "  {name} {message} ({severity})")?;
        }
        Ok(writeln!(out)?)
    }

    fn finish(self: Box<Self>, summary: &Summary, out: &mut dyn Write) -> Result<()> {
        let footer = format!("{}: {}", self.header.file, self.header.format_settings());
        writeln!(out, "{}", self.apply_style(BOLD, &summary.to_string()))?;
        Ok(writeln!(out, "{}", self.apply_style(DIM, &footer))?)
    }
}
