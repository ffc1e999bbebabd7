//! `postedit convert`: checks a label file, and writes it as JSON Lines or in the WMT layout.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use postedit_annotation::label_file::{self, LabelEntry};
use postedit_annotation::{Labels, wmt};
use postedit_datasets::documents::{AnnotatedDocument, read_annotated_documents};
use postedit_formats::DocumentInput;

use super::UsageError;
use super::input::InputArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,

    /// A name that ends in .jsonl, or else the prefix of a WMT layout [default: JSON Lines on
    /// standard output]
    #[arg(long, short, value_name = "FILE|PREFIX")]
    out: Option<PathBuf>,

    /// Replace what lies at --out
    #[arg(long, requires = "out")]
    force: bool,

    /// Write nothing if the labels of a segment that is done contradict each other
    #[arg(long)]
    strict: bool,
}

pub fn run(args: &Args) -> Result<()> {
    if let Some(directory) = args.input.directory() {
        return args.convert_documents(directory);
    }
    let entries = args.input.read_entries()?;
    let contradiction_count = print_contradictions(&entries);
    ensure!(
        !args.strict || contradiction_count == 0,
        "nothing was written; correct the labels above with `postedit annotate`"
    );
    match &args.out {
        None => {
            let mut out = BufWriter::new(io::stdout().lock());
            label_file::write_entries(&entries, &mut out)?;
            out.flush()?;
        }
        Some(path) if DocumentInput::is_json_lines(path) => {
            label_file::save_entries(&entries, path, args.force)?;
        }
        Some(prefix) => {
            let line_count = wmt::write_entries(&entries, prefix, args.force)?;
            if line_count < entries.len() {
                eprintln!(
                    "postedit: {line_count} of {} segments have final labels; the others are only in {}.records.jsonl",
                    entries.len(),
                    prefix.display()
                );
            }
        }
    }
    Ok(())
}

impl Args {
    fn convert_documents(&self, directory: &Path) -> Result<()> {
        let prefix = self
            .out
            .as_ref()
            .filter(|out| !DocumentInput::is_json_lines(out));
        let message = "documents are written in the WMT layout: add --out PREFIX";
        let prefix = prefix.ok_or(UsageError(message.into()))?;
        let documents = read_annotated_documents(directory)?;
        let mut writer = wmt::SplitWriter::create_for_spans(prefix, self.force)?;
        for example in documents.iter().flat_map(AnnotatedDocument::examples) {
            writer.write_segment(&example.pair, None, &Labels::from(&example))?;
        }
        writer.finish()
    }
}

fn print_contradictions(entries: &[LabelEntry]) -> usize {
    let mut count = 0;
    for LabelEntry { item, .. } in entries.iter().filter(|entry| entry.is_done()) {
        for contradiction in item
            .annotation
            .iter()
            .flat_map(|it| it.find_contradictions())
        {
            let line = format!(
                "segment {}: {}",
                item.id,
                contradiction.describe(&item.pair)
            );
            eprintln!("postedit: {}", postedit_text::escape_for_terminal(&line));
            count += 1;
        }
    }
    count
}
