//! `postedit export`: writes a file's segments or a review table, without loading a model.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use postedit_formats::input::lowercase_extension;
use postedit_formats::{Document, DocumentInput, Segment, TranslationState, export, review};
use postedit_session::edit_session::EditSession;

use super::UsageError;
use super::assist::load_stored_session;
use super::input::InputArgs;
use super::output::OutputFile;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,

    /// [default: the extension of --out, or jsonl]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Replace the file at --out
    #[arg(long, requires = "out")]
    force: bool,

    /// Include the editor's work that is not saved to the file yet
    #[arg(long)]
    unsaved: bool,

    /// Put unconfirmed segments into a TMX too, marked as drafts
    #[arg(long)]
    include_drafts: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// One record for each segment, as `apply` reads them back
    #[default]
    Jsonl,
    /// A translation memory of the confirmed segments
    Tmx,
    /// A table for spreadsheets
    Tsv,
    /// A Word table for a reviewer, with tracked changes against the MT and flags as comments
    Docx,
    /// An Excel table for a reviewer: source, MT, post-edit, state and comment
    Xlsx,
}

pub fn run(args: &Args) -> Result<()> {
    let inferred_format = || Format::from_str(&lowercase_extension(args.out.as_ref()?), true).ok();
    let format = args.format.or_else(inferred_format).unwrap_or_default();
    let input_paths = match args.input.resolve_input()? {
        DocumentInput::File(file) => vec![file],
        DocumentInput::Parallel { source, target } => vec![source, target],
        DocumentInput::Stdin => Vec::new(),
    };
    if let Some(file) = OutputFile::new(args.out.as_deref(), args.force, &input_paths)? {
        let mut bytes = Vec::new();
        write_export(args, format, &mut bytes)?;
        return file.write(&bytes);
    }
    if matches!(format, Format::Docx | Format::Xlsx) && io::stdout().is_terminal() {
        let message = "a Word or Excel file cannot be shown in a terminal: give -o FILE";
        return Err(UsageError(message.into()).into());
    }
    let mut out = BufWriter::new(io::stdout().lock());
    write_export(args, format, &mut out)?;
    Ok(out.flush()?)
}

fn write_export(args: &Args, format: Format, out: &mut impl Write) -> Result<()> {
    let document = args.input.open_document()?;
    if args.unsaved && document.path().is_none() {
        return Err(UsageError("--unsaved needs a file, and not standard input".into()).into());
    }
    let is_review = matches!(format, Format::Docx | Format::Xlsx);
    let uses_stored_states =
        (is_review || matches!(format, Format::Tmx)) && !document.supports_states();
    let needs_session = args.unsaved || is_review || uses_stored_states;
    let session = if needs_session {
        load_stored_session(&document)?
    } else {
        None
    };
    let pair = document.languages().cloned();
    let title = format_title(&document);
    let mut segments = document.into_segments();
    if let Some(session) = &session {
        if args.unsaved {
            apply_unsaved_edits(&mut segments, session);
        } else if uses_stored_states {
            apply_stored_confirmations(&mut segments, session);
        }
        if is_review {
            apply_originals_and_flags(&mut segments, session);
        }
    }
    match format {
        Format::Jsonl => export::write_jsonl(&segments, out)?,
        Format::Tsv => export::write_tsv(&segments, out)?,
        Format::Docx => out.write_all(&review::write_docx(&title, &segments, pair.as_ref())?)?,
        Format::Xlsx => out.write_all(&review::write_xlsx(&segments)?)?,
        Format::Tmx => {
            let message = "TMX needs both languages, and the input does not name them: give --pair";
            let pair = pair.ok_or_else(|| UsageError(message.into()))?;
            segments.retain(|segment| !segment.target.is_empty());
            if !args.include_drafts {
                remove_drafts(&mut segments);
            }
            export::write_tmx(&segments, &pair, out)?;
        }
    }
    Ok(())
}

/// The file name without its directory, which a reviewer should not see.
fn format_title(document: &Document) -> String {
    let file_name = document.path().and_then(Path::file_name);
    file_name.map_or("Review".into(), |name| name.display().to_string())
}

fn remove_drafts(segments: &mut Vec<Segment>) {
    let translated_count = segments.len();
    segments.retain(|segment| segment.state == TranslationState::Confirmed);
    let draft_count = translated_count - segments.len();
    if draft_count > 0 {
        eprintln!(
            "postedit: left out {draft_count} of {translated_count} translated segments as not confirmed; --include-drafts adds them"
        );
    }
}

/// A file without states has its confirmations only in the store. One counts if the file holds the
/// text that was confirmed.
fn apply_stored_confirmations(segments: &mut [Segment], session: &EditSession) {
    for (segment, stored) in segments.iter_mut().zip(session.segments()) {
        if stored.text == segment.target && stored.state() == TranslationState::Confirmed {
            segment.state = TranslationState::Confirmed;
        }
    }
}

fn apply_unsaved_edits(segments: &mut [Segment], session: &EditSession) {
    let in_conflict = session
        .segments()
        .iter()
        .filter(|segment_state| segment_state.status.conflict.is_some());
    let omitted_count = in_conflict.count() + session.orphans().len();
    if omitted_count > 0 {
        eprintln!(
            "postedit: the file has changed, so your work on {omitted_count} of its segments is left out; the editor shows it"
        );
    }
    for (segment, segment_state) in segments.iter_mut().zip(session.segments()) {
        (segment.target, segment.state) = (segment_state.text.clone(), segment_state.state());
    }
}

/// A saved file no longer holds the MT, and most formats cannot hold flags.
fn apply_originals_and_flags(segments: &mut [Segment], session: &EditSession) {
    let mut unsaved_count = 0;
    for (segment, stored) in segments.iter_mut().zip(session.segments()) {
        segment.machine_translation = Some(stored.original.clone());
        segment.flag_comment.clone_from(&stored.flag_comment);
        unsaved_count += usize::from(stored.text != segment.target);
    }
    if unsaved_count > 0 {
        eprintln!(
            "postedit: left out your unsaved edits to {unsaved_count} of its segments; --unsaved adds them"
        );
    }
}
