//! `postedit report`: a job's words, time, keystrokes, real HTER and flags, and its quality.

mod files;
mod quality;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use postedit_formats::export::write_json_line;
use postedit_formats::{Document, DocumentInput};
use postedit_session::edit_session::EditSession;
use postedit_session::report::JobReport;
use postedit_session::store::StoredJob;
use serde::Serialize;

use self::quality::{QualityArgs, QualityReport};
use super::UsageError;
use super::app_directories::AppDirectories;
use super::assist::{find_stored_job, load_stored_session};
use super::file_set::{FileSet, ReadFailures, ResourceArgs};
use super::input::{InputArgs, MultiInputArgs};
use super::output::OutputFile;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: MultiInputArgs,

    /// Report on a stored job whose file is gone or replaced, by its id or its old path
    #[arg(long, value_name = "JOB", conflicts_with_all = ["file", "source", "mqm", "annotations", "memory"])]
    job: Option<PathBuf>,

    /// For people, or for scripts
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Write to this file
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Replace the file at --out
    #[arg(long, requires = "out")]
    force: bool,

    #[command(flatten)]
    resources: ResourceArgs,

    #[command(flatten)]
    quality: QualityArgs,
}

#[derive(Serialize)]
struct FullReport {
    #[serde(flatten)]
    report: JobReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    quality: Option<QualityReport>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(name) = args.select_stored_job()? {
        let output_file = OutputFile::new(args.out.as_deref(), args.force, &[])?;
        let report = build_stored_report(&args, &name)?;
        return write_output(output_file, &report.render(args.format)?);
    }
    let files = FileSet::expand(&args.input, &args.resources)?;
    let has_table = files.is_multi_file || !args.resources.memory.is_empty();
    ensure!(
        !(has_table && args.quality.is_requested()),
        UsageError("--mqm and --annotations take a single input file, and no --memory".into())
    );
    let output_file = OutputFile::new(args.out.as_deref(), args.force, &files.paths)?;
    let mut failures = ReadFailures::new(&files);
    let output = if has_table {
        files::render_reports(&args, &files, &mut failures)?
    } else {
        build_file_report(&args)?.render(args.format)?
    };
    write_output(output_file, &output)?;
    failures.ensure_no_failures()
}

fn write_output(output_file: Option<OutputFile>, bytes: &[u8]) -> Result<()> {
    match output_file {
        Some(file) => file.write(bytes),
        None => Ok(io::stdout().write_all(bytes)?),
    }
}

impl FullReport {
    fn render(&self, format: Format) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        match format {
            Format::Text => {
                write!(out, "{}", self.report)?;
                (self.quality.iter()).try_for_each(|quality| write!(out, "{quality}"))?;
            }
            Format::Json => write_json_line(self, &mut out)?,
        }
        Ok(out)
    }
}

impl Args {
    /// The value of `--job`, or an input file that no longer exists but has a stored job.
    fn select_stored_job(&self) -> Result<Option<PathBuf>> {
        if self.job.is_some() || self.input.is_multi_file() {
            return Ok(self.job.clone());
        }
        let (DocumentInput::File(path) | DocumentInput::Parallel { target: path, .. }) =
            self.input.first.resolve_input()?
        else {
            return Ok(None);
        };
        let is_stored = !path.exists()
            && !StoredJob::find_by_name(&AppDirectories::locate()?.data, &path)?.is_empty();
        Ok(is_stored.then_some(path))
    }
}

fn build_stored_report(args: &Args, name: &Path) -> Result<FullReport> {
    let job = find_stored_job(&AppDirectories::locate()?.data, name)?;
    let mut records = job.read_records(args.input.first.pair.as_ref())?;
    ensure!(
        records.len() == 1,
        "{} has stored work for {} language pairs; --pair selects one",
        name.display(),
        records.len()
    );
    eprintln!("postedit: without the file, only the segments that were worked on are counted");
    let session = EditSession::from_record(records.remove(0));
    Ok(FullReport {
        report: JobReport::new(&session, args.input.first.tokenization()),
        quality: None,
    })
}

fn build_file_report(args: &Args) -> Result<FullReport> {
    let (document, session) = open_session(&args.input.first, true)?;
    let tokenization = args.input.first.tokenization();
    let report = JobReport::new(&session, tokenization);
    let quality = args
        .quality
        .build_report(&document, &session, tokenization)?;
    Ok(FullReport { report, quality })
}

/// Returns the file with its stored session, or else with a new one.
fn open_session(input: &InputArgs, warns_if_new: bool) -> Result<(Document, EditSession)> {
    let document = input.open_document()?;
    let session = load_stored_session(&document)?.unwrap_or_else(|| {
        if warns_if_new && document.path().is_some() {
            eprintln!("postedit: no work on {} is stored yet", document.name());
        }
        EditSession::new(document.segments(), document.supports_states())
    });
    Ok((document, session))
}
