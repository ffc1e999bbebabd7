//! `postedit agree`: inter-annotator agreement between label files.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use postedit_annotation::agreement::Agreement;
use postedit_formats::export::write_json_line;

use super::evaluation::ReportFormat;
use super::input::read_label_files;
use super::metric_args::BootstrapArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Two or more label files: JSON Lines, or prefixes of the WMT layout
    #[arg(value_name = "FILE", num_args = 2.., required = true)]
    files: Vec<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,

    #[command(flatten)]
    bootstrap: BootstrapArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let agreement = Agreement::new(&read_label_files(&args.files)?, args.bootstrap.into())?;
    let mut out = io::stdout().lock();
    match args.format {
        ReportFormat::Text => Ok(write!(out, "{agreement}")?),
        ReportFormat::Json => write_json_line(&agreement.to_json(), &mut out),
    }
}
