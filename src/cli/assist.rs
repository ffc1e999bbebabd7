//! Options that load termbases, translation memories and a project's confirmed segments.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::builder::NonEmptyStringValueParser;
use postedit_formats::{Document, DocumentInput};
use postedit_resources::glossary::Glossary;
use postedit_resources::memory::{EntryOrigin, MemoryEntry, TranslationMemory};
use postedit_session::edit_session::{EditSession, SegmentState};
use postedit_session::store::{self, Job, StoredJob};
use postedit_text::LanguagePair;

use super::app_directories::AppDirectories;

#[derive(Clone, Default, clap::Args)]
pub struct GlossaryArgs {
    /// A glossary in TBX, CSV, TSV or OmegaT's text format; may be repeated
    #[arg(long = "glossary", value_name = "FILE")]
    pub glossaries: Vec<PathBuf>,
}

impl GlossaryArgs {
    pub fn load<'a>(&self, pairs: impl IntoIterator<Item = &'a LanguagePair>) -> Result<Glossary> {
        Glossary::from_files(&self.glossaries, pairs)
    }
}

#[derive(Clone, Default, clap::Args)]
pub struct AssistArgs {
    #[command(flatten)]
    pub glossary: GlossaryArgs,

    /// A translation memory in TMX, or any finished bilingual file; may be repeated
    #[arg(long, value_name = "FILE")]
    pub memory: Vec<PathBuf>,

    /// Share confirmed work with the other jobs of this project; the job stays in it
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub project: Option<String>,
}

impl AssistArgs {
    pub fn build_job(&self, document: &Document) -> Result<Option<Job>> {
        let mut job = Job::from_document(document)?;
        if let Some(job) = &mut job {
            job.project = self.project.clone();
        }
        Ok(job)
    }

    /// Loads the `--memory` files, then the project's confirmed segments. Large files take seconds.
    pub fn load_translation_memory(&self, data_directory: &Path, job: &Job) -> TranslationMemory {
        let mut memory = TranslationMemory::from_files(&self.memory, job.language_pairs());
        let confirmed =
            store::list_confirmed_project_segments(data_directory, job).unwrap_or_else(|error| {
                memory.add_warning(format!("The project's work was not read: {error}"));
                Vec::new()
            });
        for (other_job, segment_state) in confirmed {
            add_confirmed_segment(&mut memory, other_job.file(), segment_state);
        }
        memory
    }
}

/// Adds a confirmed segment of the file at `path` to `memory`.
pub fn add_confirmed_segment(
    memory: &mut TranslationMemory,
    path: &Path,
    segment_state: SegmentState,
) {
    let entry = MemoryEntry {
        source: segment_state.source,
        target: segment_state.text,
        origin: EntryOrigin::from_path(path),
    };
    memory.add_for_pair(entry, segment_state.languages.as_ref());
}

/// The one stored job that `name` denotes as its id or its recorded path.
pub fn find_stored_job(data_directory: &Path, name: &Path) -> Result<StoredJob> {
    let mut jobs = StoredJob::find_by_name(data_directory, name)?;
    let name = name.display();
    match jobs.len() {
        1 => Ok(jobs.remove(0)),
        0 => bail!("nothing is stored for {name}: see `postedit forget --list`"),
        _ => {
            let ids: Vec<String> = jobs.iter().map(StoredJob::short_id).collect();
            bail!(
                "{name} denotes several stored jobs ({}): give one to --job",
                ids.join(", ")
            )
        }
    }
}

/// Returns the stored session of `document`, rebased onto its current segments, if one exists.
pub fn load_stored_session(document: &Document) -> Result<Option<EditSession>> {
    let Some(job) = Job::from_document(document)? else {
        return Ok(None);
    };
    let record = store::find_record(&AppDirectories::locate()?.data, &job)?;
    Ok(record.map(|record| {
        let mut session = EditSession::from_document(document);
        session.resume(record);
        session
    }))
}

/// Returns the file that identifies a job: for a WMT-layout prefix, the target file.
pub fn resolve_job_file(path: &Path) -> PathBuf {
    match DocumentInput::from_wmt_layout(path) {
        Some(DocumentInput::Parallel { target, .. }) => target,
        _ => path.to_owned(),
    }
}
