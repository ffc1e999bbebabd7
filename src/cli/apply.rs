//! `postedit apply`: writes new targets into a copy, through the editor's own save path.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use postedit_formats::review::{ReviewTableRow, read_review_table_rows};
use postedit_formats::{
    Document, DocumentInput, JsonRecord, LineReader, SaveError, SegmentRevision, TranslationState,
    is_same_file,
};
use postedit_text::escape_for_terminal;

use super::UsageError;
use super::input::InputArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,

    /// What `export` wrote, after editing: a .docx, .xlsx or .tsv table, or JSON Lines with an `id`
    /// and a `target` each. A source or context must equal the segment's. - is standard input
    #[arg(long, value_name = "FILE")]
    edits: PathBuf,

    /// The copy to write (of --target, for line-parallel text); - is standard output
    #[arg(long, short, value_name = "OUT")]
    out: PathBuf,

    /// Replace OUT if it exists
    #[arg(long)]
    force: bool,

    /// Also mark the listed segments as confirmed, where the format has states
    #[arg(long)]
    confirm: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let is_stdio = |path: &Path| path == Path::new("-");
    if is_stdio(&args.edits) && args.input.resolve_input()? == DocumentInput::Stdin {
        return Err(UsageError("INPUT and --edits cannot both be standard input".into()).into());
    }
    let is_edits_file = !is_stdio(&args.out) && is_same_file(&args.edits, &args.out);
    let document = args.input.open_document()?;
    ensure!(
        !is_edits_file
            || document
                .path()
                .is_some_and(|path| is_same_file(path, &args.out)),
        "{} is the --edits file, which is never overwritten; name another file",
        args.out.display()
    );
    let pair = args.input.pair.as_ref().or(document.languages());
    let mut edits = EditSet::new(&document);
    if is_stdio(&args.edits) {
        edits.add_records(LineReader::from_stdin())?;
    } else if let Some(rows) = read_review_table_rows(&args.edits, pair)? {
        edits
            .add_rows(&rows)
            .with_context(|| args.edits.display().to_string())?;
    } else {
        edits.add_records(LineReader::open(&args.edits)?)?;
    }
    let build_revision = |(index, target): (usize, String)| {
        let confirms = args.confirm && !target.is_empty() && !document.segments()[index].locked;
        let state = confirms.then_some(TranslationState::Confirmed);
        SegmentRevision {
            index,
            target,
            state,
            flag_comment: document.segments()[index].flag_comment.clone(),
        }
    };
    let revisions: Vec<_> = edits.targets.into_iter().map(build_revision).collect();
    if is_stdio(&args.out) {
        io::stdout().write_all(&document.render(&revisions)?)?;
        io::stdout().flush()?;
    } else {
        let saved = document.save_copy(&revisions, &args.out, args.force);
        saved.map_err(|error| match error {
            SaveError::Exists(_) => anyhow!("{error}; replace it with --force"),
            error => error.into(),
        })?;
    }
    for SegmentRevision { index, target, .. } in &revisions {
        if let Err(cause) = document.check_target(*index, target) {
            eprintln!(
                "postedit: segment {} was written as a draft: {cause}",
                index + 1
            );
        }
    }
    for message in edits.messages {
        eprintln!("postedit: {}", escape_for_terminal(&message));
    }
    Ok(())
}

/// Fails if the `recorded` value of `field` differs from the `actual` one of segment `id`.
fn check_field(
    id: &str,
    field: &str,
    recorded: Option<String>,
    actual: Option<&str>,
) -> Result<()> {
    if let Some((recorded, actual)) = recorded.zip(actual) {
        ensure!(
            recorded == actual,
            "its {field} is {recorded:?}, but that of segment {id:?} is {actual:?}; \
             the file has changed, so export it again"
        );
    }
    Ok(())
}

/// The edits that were read for a document.
struct EditSet<'a> {
    document: &'a Document,
    /// The new targets by segment index.
    targets: BTreeMap<usize, String>,
    /// The reviewer's comments and a summary, to print after the output is written.
    messages: Vec<String>,
}

impl<'a> EditSet<'a> {
    fn new(document: &'a Document) -> Self {
        Self {
            document,
            targets: BTreeMap::new(),
            messages: Vec::new(),
        }
    }

    fn add_records(&mut self, lines: LineReader) -> Result<()> {
        let segments = self.document.segments();
        let indices = segments.iter().map(|it| it.id.clone()).zip(0..).collect();
        let mut add_record = |line: &str| {
            let record = JsonRecord::parse(line)?;
            let id = record.id()?.context("it has no \"id\"")?;
            let target = record
                .get_string("target")?
                .context("it has no \"target\"")?;
            let index = self.find_index(&indices, &id)?;
            let segment = &segments[index];
            check_field(
                &id,
                "source",
                record.get_string("source")?,
                Some(&segment.source),
            )?;
            // A JSON Lines file may use "context" for a non-string value, which is ignored.
            let context = record.get_string("context").unwrap_or_default();
            check_field(&id, "context", context, segment.context.as_deref())?;
            self.add_target(index, target)
        };
        let name = lines.name().to_owned();
        for (line, line_number) in lines.zip(1usize..) {
            let line = line?;
            if !line.trim().is_empty() {
                add_record(&line).with_context(|| format!("{name}: line {line_number}"))?;
            }
        }
        Ok(())
    }

    fn add_rows(&mut self, rows: &[ReviewTableRow]) -> Result<()> {
        let segments = self.document.segments();
        let indices = segments
            .iter()
            .map(ReviewTableRow::format_id)
            .zip(0..)
            .collect();
        for row in rows {
            let mut add_row = || {
                let index = self.find_index(&indices, row.id())?;
                for comment in row.list_new_comments(&segments[index]) {
                    self.messages
                        .push(format!("comment on segment {}: {comment}", index + 1));
                }
                self.add_target(index, row.resolve_target(&segments[index])?)
            };
            add_row().with_context(|| row.position.clone())?;
        }
        let changed = self
            .targets
            .iter()
            .filter(|(index, it)| **it != segments[**index].target);
        self.messages.push(format!(
            "segments in the table: {}, changed: {}, of which emptied: {}",
            self.targets.len(),
            changed.clone().count(),
            changed.filter(|(_, target)| target.is_empty()).count(),
        ));
        Ok(())
    }

    fn find_index(&self, indices: &HashMap<String, usize>, id: &str) -> Result<usize> {
        indices.get(id).copied().with_context(|| {
            let name = self.document.name();
            format!("{name} has no segment {id:?}; `postedit export` lists the ids")
        })
    }

    fn add_target(&mut self, index: usize, target: String) -> Result<()> {
        let previous_target = self.targets.entry(index).or_insert_with(|| target.clone());
        ensure!(
            *previous_target == target,
            "an earlier line gives {:?} another target",
            self.document.segments()[index].id
        );
        Ok(())
    }
}
