//! The files that the editor opens together, and what each contributes while it is closed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
use postedit_checks::ProjectFile;
use postedit_editor::{App, FileProgress};
use postedit_formats::{Document, DocumentInput};
use postedit_session::edit_session::{EditSession, SegmentState};
use postedit_session::store::Job;
use postedit_text::LanguagePair;

use crate::assist::load_stored_session;
use crate::input::{InputArgs, MultiInputArgs};

pub struct Project {
    /// Supplies `--pair` and `--encoding`, and the directory if INPUT is one.
    input_args: InputArgs,
    files: Vec<ProjectMember>,
}

struct ProjectMember {
    /// Save As changes it.
    input: Mutex<DocumentInput>,
    /// Read on first use, and replaced whenever the editor closes the file.
    summary: Mutex<Option<Result<Arc<FileSummary>, String>>>,
}

struct FileSummary {
    progress: FileProgress,
    /// [`SegmentState::languages`] defaults to the pair of the file.
    confirmed_segments: Vec<SegmentState>,
}

impl FileSummary {
    fn new(session: &EditSession, pair: Option<&LanguagePair>) -> Self {
        let confirmed = session.segments().iter().filter(|it| it.status.confirmed);
        let add_languages = |segment_state: &SegmentState| SegmentState {
            languages: segment_state.languages.as_ref().or(pair).cloned(),
            ..segment_state.clone()
        };
        Self {
            progress: FileProgress::from_session(session),
            confirmed_segments: confirmed.map(add_languages).collect(),
        }
    }
}

fn lock_mutex<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Project {
    pub fn new(args: &MultiInputArgs) -> Result<Self> {
        let create_member = |args: InputArgs| {
            Ok(ProjectMember {
                input: Mutex::new(args.resolve_input()?),
                summary: Mutex::default(),
            })
        };
        Ok(Self {
            input_args: args.first.clone(),
            files: (args.expand()?.into_iter().map(create_member)).collect::<Result<_>>()?,
        })
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    fn get_input(&self, index: usize) -> DocumentInput {
        lock_mutex(&self.files[index].input).clone()
    }

    fn get_path(&self, index: usize) -> PathBuf {
        self.get_input(index).name().into()
    }

    /// The files' paths, relative to the directory if INPUT is one.
    pub fn list_names(&self) -> Vec<String> {
        let directory = self.input_args.directory().unwrap_or(Path::new(""));
        let format_name = |index| {
            let path = self.get_path(index);
            path.strip_prefix(directory)
                .unwrap_or(&path)
                .display()
                .to_string()
        };
        (0..self.file_count()).map(format_name).collect()
    }

    /// The project file of `job`. A new one goes into the opened directory, not a subdirectory.
    pub fn locate_project_file(&self, job: &Job) -> ProjectFile {
        let nearest = ProjectFile::locate(job.file());
        let directory = (self.input_args.directory())
            .and_then(|directory| directory.canonicalize().ok())
            .filter(|directory| job.file().starts_with(directory) && !nearest.path().exists());
        directory.map_or(nearest, |directory| ProjectFile::locate(&directory))
    }

    pub fn open_input(&self, input: &DocumentInput) -> Result<Document> {
        let document = self.input_args.open_input(input)?;
        ensure!(
            !document.segments().is_empty(),
            "{} has no segments to edit",
            document.name()
        );
        Ok(document)
    }

    pub fn open_document(&self, index: usize) -> Result<Document> {
        self.open_input(&self.get_input(index))
    }

    /// Fails with the first file's error if no file can be read.
    pub fn open_first_readable(&self) -> Result<(usize, Document)> {
        let open_file = |index| Ok((index, self.open_document(index)?));
        open_file(0).or_else(|error| {
            let mut others = (1..self.file_count()).map(open_file);
            others.find(Result::is_ok).unwrap_or(Err(error))
        })
    }

    /// Records the path and the summary of the file at `index`, whose state is `app`.
    pub fn update_file_summary(&self, index: usize, app: &App) {
        let summary = FileSummary::new(&app.session, app.file_language_pair());
        *lock_mutex(&self.files[index].input) = app.document.input().clone();
        *lock_mutex(&self.files[index].summary) = Some(Ok(Arc::new(summary)));
    }

    fn load_summary(&self, index: usize) -> Result<Arc<FileSummary>, String> {
        let read_summary = || -> Result<_> {
            let document = self.open_document(index)?;
            let session = load_stored_session(&document)?
                .unwrap_or_else(|| EditSession::from_document(&document));
            Ok(Arc::new(FileSummary::new(&session, document.languages())))
        };
        lock_mutex(&self.files[index].summary)
            .get_or_insert_with(|| read_summary().map_err(|error| format!("{error:#}")))
            .clone()
    }

    pub fn read_progress(&self, index: usize) -> Result<FileProgress, String> {
        Ok(self.load_summary(index)?.progress)
    }

    /// The confirmed segments of the files other than `open_index` that are in the languages of
    /// `job`, each with its file's path. It reads every file that has not been read yet.
    pub fn list_confirmed_segments(
        &self,
        open_index: usize,
        job: &Job,
    ) -> Vec<(PathBuf, SegmentState)> {
        let is_usable = |segment_state: &&SegmentState| match &segment_state.languages {
            Some(pair) => job.language_pairs().any(|own| own.is_compatible_with(pair)),
            None => job.pair.is_none(),
        };
        let mut confirmed = Vec::new();
        for index in (0..self.file_count()).filter(|&index| index != open_index) {
            if let Ok(summary) = self.load_summary(index) {
                let path = self.get_path(index);
                let usable = summary.confirmed_segments.iter().filter(is_usable);
                confirmed.extend(usable.map(|it| (path.clone(), it.clone())));
            }
        }
        confirmed
    }
}
