//! Writes a self-contained HTML report without scripts.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use postedit_formats::xml;
use postedit_qe::Operation;
use postedit_text::inline::{TextPart, split_at_stand_ins};
use postedit_text::{LanguagePair, escape_for_terminal};

use super::highlight::{self, EditLabel, LabeledSentence, TextRun};
use super::summary::Summary;
use super::{FileTable, ReportHeader, Reporter, alignment_graph};
use crate::CheckedSegment;
use crate::UnassessedReason::NoModel;

const STYLE: &str = include_str!("page.css");

pub struct HtmlReporter {
    heading: ReportHeader,
    is_header_written: bool,
    /// Makes the anchors of several files distinct.
    section_count: usize,
}

pub fn escape_html(text: &str) -> String {
    xml::escape(&escape_for_terminal(text))
}

pub fn format_css_class(op: Operation) -> String {
    op.to_string().to_lowercase()
}

impl HtmlReporter {
    pub fn new(heading: ReportHeader) -> Self {
        Self {
            heading,
            is_header_written: false,
            section_count: 0,
        }
    }

    fn write_header(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if std::mem::replace(&mut self.is_header_written, true) {
            return Ok(());
        }
        let (file, settings) = (
            escape_html(self.heading.file_name()),
            escape_html(&self.heading.format_settings()),
        );
        writeln!(
            out,
            r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{file} · postedit</title>
<style>
{STYLE}</style>
</head>
<body>
<header><h1>{file}</h1><p>{settings}</p></header>
<input type="checkbox" id="only"><label for="only">Hide segments with nothing to do</label>
<main>"#
        )
    }

    fn write_sides(
        &self,
        checked: &CheckedSegment,
        sides: &[LabeledSentence; 2],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let pair = (checked.segment.languages.as_ref()).or(self.heading.pair.as_ref());
        let languages = pair.map_or(["", ""], |pair| [pair.source.tag(), pair.target.tag()]);
        write!(out, r#"<div class="pair">"#)?;
        for (side, language) in sides.iter().zip(languages) {
            let text: String = side.split_runs().into_iter().map(render_run).collect();
            write!(out, r#"<p lang="{language}" dir="auto">{text}</p>"#)?;
        }
        writeln!(out, "</div>")
    }
}

impl ReportHeader {
    /// Omits the directory, since reports are shared with others.
    fn file_name(&self) -> &str {
        self.file.rsplit('/').next().unwrap_or_default()
    }

    /// The name of an input file, relative to the inputs' common directory.
    fn strip_directory(&self, name: &str) -> String {
        match Path::new(name).strip_prefix(&self.file) {
            Ok(path) if !path.as_os_str().is_empty() => path.display().to_string(),
            Ok(_) => self.file_name().to_owned(),
            Err(_) => name.to_owned(),
        }
    }
}

fn render_run(run: TextRun) -> String {
    let render_highlight = |content: String, label: EditLabel| {
        let EditLabel { op, p, .. } = label;
        let (class, number) = (format_css_class(op), label.format_number());
        format!(
            r#"<mark class="{class}" style="--p:{p:.2}" title="{op} {p:.2}" data-edit="{number}">{content}</mark>"#
        )
    };
    match run {
        TextRun::Plain(text) => render_inline_tags(text),
        TextRun::Highlighted(text, label) => {
            render_highlight(format!("<span>{}</span>", render_inline_tags(text)), label)
        }
        TextRun::Caret(label) => render_highlight("<b>^</b>".into(), label),
    }
}

fn render_inline_tags(text: &str) -> String {
    let piece = |piece| match piece {
        TextPart::Text(text) => text
            .split('\n')
            .map(escape_html)
            .collect::<Vec<_>>()
            .join("<br>"),
        TextPart::Tag(tag) => format!("<code>{}</code>", escape_html(tag)),
    };
    split_at_stand_ins(text).map(piece).collect()
}

fn render_issue_list(checked: &CheckedSegment) -> String {
    let edits = highlight::label_edits(checked).map(|(label, edit)| {
        let (op, class, description) = (edit.op, format_css_class(edit.op), escape_html(&highlight::describe_edit(checked, edit)));
        let suggestions = highlight::format_suggestions(checked, label).map(|suggestions| format!("<br>write {}", escape_html(&suggestions)));
        let description = description + &suggestions.unwrap_or_default();
        let (number, p) = (label.number, edit.p);
        format!(r#"<li class="{class}"><b>{number} {op}</b><span>{description}</span><small>{p:.2}</small></li>"#)
    });
    let findings = checked.findings.iter().map(|finding| {
        let (rule, message) = (finding.kind, escape_html(&finding.message));
        format!(
            r#"<li class="rule"><b>{rule}</b><span>{message}</span><small>{}</small></li>"#,
            finding.severity
        )
    });
    edits.chain(findings).collect()
}

impl Reporter for HtmlReporter {
    fn start_file(
        &mut self,
        name: &str,
        pair: Option<&LanguagePair>,
        out: &mut dyn Write,
    ) -> Result<()> {
        self.write_header(out)?;
        self.heading.pair = pair.cloned();
        let name = escape_html(&self.heading.strip_directory(name));
        Ok(writeln!(out, r#"<h1 class="file">{name}</h1>"#)?)
    }

    /// The style sheet moves the table above the segments.
    fn write_table(&mut self, table: &FileTable, out: &mut dyn Write) -> Result<()> {
        self.write_header(out)?;
        let mut table = table.clone();
        for row in &mut table.0 {
            row.file = self.heading.strip_directory(&row.file);
        }
        writeln!(out, r#"<div class="files"><table>"#)?;
        for (index, cells) in table.format_rows().iter().enumerate() {
            let tag = if index == 0 { "th" } else { "td" };
            let render_cell = |cell: &String| format!("<{tag}>{}</{tag}>", escape_html(cell));
            let cells: String = cells.iter().map(render_cell).collect();
            writeln!(out, "<tr>{cells}</tr>")?;
        }
        Ok(writeln!(out, "</table></div>")?)
    }

    fn write_segment(&mut self, checked: &CheckedSegment, out: &mut dyn Write) -> Result<()> {
        self.write_header(out)?;
        let (number, issue_list) = (checked.number, render_issue_list(checked));
        let caption = escape_html(&highlight::build_caption(checked).join(" · "));
        let hter_summary = match checked
            .prediction
            .as_ref()
            .map(|prediction| prediction.hter)
        {
            Ok(hter) => format!(r#"<i style="--p:{hter:.2}"></i>HTER {hter:.2}"#),
            Err(NoModel) => String::new(),
            Err(reason) => format!("<em>not assessed: {reason}</em>"),
        };
        self.section_count += 1;
        let anchor = self.section_count;
        let class = if issue_list.is_empty() && matches!(checked.prediction, Ok(_) | Err(NoModel)) {
            "clean"
        } else {
            "open"
        };
        writeln!(
            out,
            r##"<section id="s{anchor}" class="{class}"><h2><a href="#s{anchor}">{number}</a><span>{caption}</span><small>{hter_summary}</small></h2>"##
        )?;
        let sides = highlight::label_sentences(checked);
        self.write_sides(checked, &sides, out)?;
        if !issue_list.is_empty() {
            writeln!(out, "<ul>{issue_list}</ul>")?;
        }
        if let Ok(prediction) = &checked.prediction
            && !prediction.assessment.lacks_links
        {
            let open = if prediction.assessment.edits.is_empty() {
                ""
            } else {
                " open"
            };
            let graph = alignment_graph::render_svg(&sides, &prediction.assessment);
            writeln!(
                out,
                "<details{open}><summary>Links</summary><div>{graph}</div></details>"
            )?;
        }
        Ok(writeln!(out, "</section>")?)
    }

    /// The totals are written last; the style sheet moves them to the top.
    fn finish(mut self: Box<Self>, summary: &Summary, out: &mut dyn Write) -> Result<()> {
        self.write_header(out)?;
        let count = |class: &'static str, name, count: usize| (class, name, count.to_string());
        let mut totals = vec![
            count("", "segments", summary.segment_count),
            count("", "with marks", summary.flagged_count),
        ];
        let [rep, ins, del, bad] = Operation::ALL.map(|op| summary.edit_count(op));
        if summary.lacks_links {
            totals.push(count("bad", "BAD: the model has no links", bad));
        } else {
            totals.push(count("rep", "REP: replace", rep));
            totals.push(count("ins", "INS: insert", ins));
            totals.push(count("del", "DEL: delete", del));
        }
        totals.extend([
            count("rule", "rule findings", summary.finding_count),
            count("", "not assessed", summary.unassessed_count),
            (
                "",
                "predicted HTER",
                summary
                    .hter()
                    .map_or("–".into(), |hter| format!("{hter:.2}")),
            ),
        ]);
        if !summary.has_model {
            totals.retain(|&(class, name, _)| class == "rule" || name == "segments");
        }
        writeln!(out, "</main>\n<dl>")?;
        for (class, name, value) in totals {
            writeln!(
                out,
                r#"<div class="{class}"><dt>{name}</dt><dd>{value}</dd></div>"#
            )?;
        }
        Ok(writeln!(out, "</dl>\n</body>\n</html>")?)
    }
}
