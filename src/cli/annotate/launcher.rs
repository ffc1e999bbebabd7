//! Startup shared by `annotate` and `adjudicate`: the store, the settings and the terminal.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use postedit_annotation::{AnnotatorName, Submission};
use postedit_editor::Keymap;
use postedit_editor::annotate::{AnnotatorConfig, AnnotatorEvent, AnnotatorState};
use postedit_formats::remove_stale_temporary_files;
use postedit_pipeline::worker;
use postedit_qe::{ModelCard, Sensitivity};
use postedit_session::annotation_session::AnnotationSession;
use postedit_session::store::{Job, LabelStore};
use postedit_tui::EventChannel;
use postedit_tui::annotate::{self, AnnotatorScreen, AnnotatorServices};

use super::export_file::ExportFile;
use crate::UsageError;
use crate::app_directories::AppDirectories;
use crate::cache::create_score_lookup;
use crate::model::ModelArgs;
use crate::tui_setup::{UserConfig, exit_process, read_merged_config};
use crate::value_parsers::parse_file_name;

#[derive(clap::Args)]
pub struct AnnotatorArgs {
    /// Your name, which goes on each label that you set or confirm
    #[arg(long, value_name = "NAME", value_parser = parse_file_name)]
    pub annotator: String,

    /// Replace the file at --out even if it was not exported from this work
    #[arg(long)]
    pub force: bool,
}

/// A batch with its stored session restored, before the TUI starts.
pub struct AnnotatorLauncher {
    pub session: AnnotationSession,
    name: String,
    annotator: AnnotatorName,
    out: ExportFile,
    directories: AppDirectories,
    channel: EventChannel<AnnotatorEvent>,
    store: LabelStore,
    orphaned_count: usize,
}

impl AnnotatorLauncher {
    /// The session is stored under `job`. [`LabelStore::open_labels`] describes `owners`.
    pub fn new(
        annotator_args: &AnnotatorArgs,
        job: &Job,
        owners: [&str; 2],
        out: PathBuf,
        mut session: AnnotationSession,
    ) -> Result<Self> {
        let out = ExportFile::new(out, annotator_args.force)?;
        let message = "correcting labels needs a terminal";
        ensure!(io::stdout().is_terminal(), UsageError(message.into()));
        let (directories, channel) = (AppDirectories::locate()?, EventChannel::default());
        remove_stale_temporary_files(&out.path);
        let (store, orphaned_count) = LabelStore::open_labels(
            &directories.data,
            job,
            owners,
            &mut session,
            channel.create_write_status_callback(),
        )?;
        out.check_overwrite(&session)?;
        Ok(Self {
            session,
            name: job
                .file()
                .file_name()
                .unwrap_or_default()
                .display()
                .to_string(),
            annotator: AnnotatorName(annotator_args.annotator.clone()),
            out,
            directories,
            channel,
            store,
            orphaned_count,
        })
    }

    pub fn annotate(
        self,
        card: Result<ModelCard, String>,
        model_args: &ModelArgs,
        model: worker::WorkerConfig,
        sensitivity: Sensitivity,
    ) -> Result<()> {
        let add_lookup = |card| {
            let lookup = create_score_lookup(self.store.create_score_cache(), card, model_args)?;
            anyhow::Ok(worker::WorkerConfig { lookup, ..model })
        };
        let model = card.as_ref().ok().map(add_lookup).transpose()?;
        self.run(Vec::new(), card, model, sensitivity)
    }

    pub fn adjudicate(mut self, submissions: Vec<Vec<Submission>>) -> Result<()> {
        self.name = self
            .out
            .path
            .file_name()
            .unwrap_or_default()
            .display()
            .to_string();
        let card = Err("adjudication uses no model".into());
        self.run(submissions, card, None, Sensitivity::default())
    }

    /// Exits the process on success.
    fn run(
        self,
        submissions: Vec<Vec<Submission>>,
        card: Result<ModelCard, String>,
        model: Option<worker::WorkerConfig>,
        sensitivity: Sensitivity,
    ) -> Result<()> {
        let config = UserConfig::read(&self.directories.config)?;
        let setup = AnnotatorConfig {
            batch_name: self.name,
            output_name: self.out.path.display().to_string(),
            session: self.session,
            annotator: self.annotator,
            submissions,
            card,
            sensitivity,
            keymap: read_merged_config(
                &self.directories.config.join("annotate-keys.toml"),
                Keymap::with_overrides,
            )?,
            dialog_keymap: config.keymap,
        };
        let mut state = AnnotatorState::new(setup, Instant::now());
        state.announce_resumed(self.orphaned_count);
        let services = AnnotatorServices {
            channel: self.channel,
            model,
            store: self.store,
            export: Box::new(move |session| self.out.export(session)),
        };
        exit_process(annotate::run(
            AnnotatorScreen::new(state, config.themes, config.settings),
            services,
        )?)
    }
}
