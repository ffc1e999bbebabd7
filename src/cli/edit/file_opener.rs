//! Builds the editor's state and services for one file of a project.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anyhow::{Context, Result};
use postedit_checks::{Dictionaries, ProjectFile};
use postedit_editor::{App, EditorConfig, Keymap, Settings, set_file_threshold_settings};
use postedit_formats::{self as formats, Document};
use postedit_pipeline::suggestions::CorrectionIndex;
use postedit_qe::{ModelCard, Sensitivity};
use postedit_resources::glossary::Glossary;
use postedit_session::edit_session::{EditSession, ThresholdSettings};
use postedit_session::store::{
    Job, ScoreCache, Store, StoredJob, WriteStatus, list_confirmed_project_segments,
};
use postedit_text::LanguagePair;
use postedit_tui::FileServices;

use super::Args;
use super::project::Project;
use crate::app_directories::AppDirectories;
use crate::assist::{add_confirmed_segment, find_stored_job};

pub struct FileOpener<F> {
    pub args: Args,
    pub directories: AppDirectories,
    pub project: Arc<Project>,
    /// The model card, or the reason why no model is available.
    pub card: Result<ModelCard, String>,
    pub keymap: Keymap,
    pub settings: Settings,
    pub on_write_status: F,
    pub shared: CrossFileState,
}

/// What outlasts a switch to another file.
#[derive(Default)]
pub struct CrossFileState {
    /// The worker's cache, which is redirected to the job of the open file.
    score_cache: Option<ScoreCache>,
    resources: Option<LanguageResources>,
    opened_indices: HashSet<usize>,
}

/// Reused for as long as the opened files have the same `pairs`.
#[derive(Clone)]
struct LanguageResources {
    pairs: Vec<LanguagePair>,
    glossary: Arc<Glossary>,
    dictionaries: Arc<OnceLock<Dictionaries>>,
}

impl<F: Fn(WriteStatus) + Clone + Send + 'static> FileOpener<F> {
    /// `None` until a file has been opened.
    pub fn score_cache(&self) -> Option<ScoreCache> {
        self.shared.score_cache.clone()
    }

    /// Locks and resumes the job of `document`, which is the project's file at `index`.
    pub fn open(&mut self, index: usize, document: Document) -> Result<(App, FileServices)> {
        let mut session = EditSession::from_document(&document);
        let mut job =
            (self.args.assist.build_job(&document)?).context("the input is in no file")?;
        if let Some(name) = &self.args.job {
            job.id = Some(find_stored_job(&self.directories.data, name)?.id());
        }
        let project_file = self.project.locate_project_file(&job);
        let project_config = Arc::new(project_file.load()?);
        formats::remove_stale_temporary_files(job.file());
        let on_write_status = self.on_write_status.clone();
        let (store, rebase_summary) =
            Store::open(&self.directories.data, &job, &mut session, on_write_status)?;
        let resources = self.load_resources(store.job())?;
        let has_earlier_work = store.is_new() && self.has_unsaved_job_at_path(store.job())?;

        let (sensitivity, stored) = (self.args.sensitivity, session.threshold_settings());
        if self.shared.opened_indices.insert(index)
            && sensitivity.is_some_and(|it| it != stored.sensitivity.unwrap_or_default())
        {
            let settings = ThresholdSettings {
                threshold: None,
                sensitivity,
            };
            set_file_threshold_settings(&mut session, settings);
        }
        let score_cache = store.create_score_cache();
        match &self.shared.score_cache {
            Some(shared_cache) => shared_cache.redirect_to(&score_cache),
            None => self.shared.score_cache = Some(score_cache),
        }
        let config = EditorConfig {
            document,
            session,
            glossary: resources.glossary.clone(),
            pair: store.job().pair.clone(),
            tokenization: self.args.input.first.tokenization(),
            card: self.card.clone(),
            sensitivity: Sensitivity::default(),
            keymap: self.keymap.clone(),
            settings: self.settings,
            scratch: None,
        };
        let mut app = App::new(config, Instant::now());
        app.qa.project_config = project_config;
        if let Some(warning) = app.document.warning() {
            app.status_line.show_info(warning);
        }
        app.announce_resumed(rebase_summary);
        if has_earlier_work {
            app.status_line.show_info("This is a new job. Unsaved work on an earlier file at this path is kept: see `postedit forget --list`.");
        }
        Ok((
            app,
            self.build_services(index, store, project_file, resources),
        ))
    }

    fn has_unsaved_job_at_path(&self, job: &Job) -> Result<bool> {
        let stored_jobs = StoredJob::find_by_name(&self.directories.data, job.file())?;
        Ok((stored_jobs.iter())
            .any(|other| Some(other.id()) != job.id && !matches!(other.count_unsaved(), Ok(0))))
    }

    fn load_resources(&mut self, job: &Job) -> Result<LanguageResources> {
        let pairs: Vec<LanguagePair> = job.language_pairs().cloned().collect();
        let resources = match self.shared.resources.take() {
            Some(resources) if resources.pairs == pairs => resources,
            _ => LanguageResources {
                glossary: Arc::new(self.args.assist.glossary.load(&pairs)?),
                dictionaries: Arc::default(),
                pairs,
            },
        };
        Ok(self.shared.resources.insert(resources).clone())
    }

    fn build_services(
        &self,
        index: usize,
        store: Store,
        project_file: ProjectFile,
        resources: LanguageResources,
    ) -> FileServices {
        let clone_context = || {
            let data_directory = self.directories.data.clone();
            (self.project.clone(), data_directory, store.job().clone())
        };
        let (project, data_directory, job) = clone_context();
        let load_corrections = Box::new(move || {
            let stored = list_confirmed_project_segments(&data_directory, &job)?;
            let opened = project.list_confirmed_segments(index, &job);
            let segments = (stored.iter().map(|it| &it.1)).chain(opened.iter().map(|it| &it.1));
            Ok(CorrectionIndex::from_project(
                segments.map(|it| it.as_edited_segment()),
            ))
        });
        let ((project, data_directory, job), assist) = (clone_context(), self.args.assist.clone());
        let load_memory = Box::new(move || {
            let mut memory = assist.load_translation_memory(&data_directory, &job);
            for (path, segment_state) in project.list_confirmed_segments(index, &job) {
                add_confirmed_segment(&mut memory, &path, segment_state);
            }
            Ok(memory)
        });
        let config_directory = self.directories.config.clone();
        let load_dictionaries = Box::new(move || {
            let languages = resources.pairs.iter().map(|pair| &pair.target);
            let load = || Dictionaries::load(&config_directory, languages);
            resources.dictionaries.get_or_init(load).clone()
        });
        let project = self.project.clone();
        FileServices {
            store: Some(store),
            project_file: Some(project_file),
            load_memory,
            load_corrections,
            load_dictionaries,
            reopen_document: Box::new(move |input| project.open_input(input)),
        }
    }
}
