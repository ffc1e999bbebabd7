//! `postedit edit`: opens a job, or several as one project, in the editor.

mod file_opener;
mod project;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use file_opener::FileOpener;
use postedit_editor::App;
use postedit_formats::DocumentInput;
use postedit_pipeline::worker;
use postedit_qe::Sensitivity;
use postedit_tui::{EditorScreen, EditorServices, EventChannel, ProjectServices};
use project::Project;

use super::UsageError;
use super::app_directories::AppDirectories;
use super::assist::AssistArgs;
use super::cache::create_score_lookup;
use super::input::MultiInputArgs;
use super::model::ModelArgs;
use super::second_opinion::{SecondOpinionArgs, SecondOpinionContext};
use super::tui_setup::{
    UserConfig, build_worker_config, ensure_terminal, read_model_card, run_editor,
};
use crate::value_parsers::build_sensitivity_parser;

#[derive(Clone, clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: MultiInputArgs,
    #[command(flatten)]
    assist: AssistArgs,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    second_opinion: SecondOpinionArgs,

    /// Which thresholds to use [default: those last used on the file, or focused]
    #[arg(long, value_parser = build_sensitivity_parser())]
    sensitivity: Option<Sensitivity>,

    /// Continue this stored job, by its id or its old path, though the file is not recognized as its own
    #[arg(long, value_name = "JOB")]
    job: Option<PathBuf>,

    /// Edit without loading a model; rule checks, memory and glossaries still work
    #[arg(long, conflicts_with = "model")]
    no_model: bool,
}

pub fn run(args: &Args) -> Result<()> {
    if matches!(args.input.first.resolve_input()?, DocumentInput::Stdin) {
        let message = "the editor saves into the file that it opens, so name a file instead of -";
        return Err(UsageError(message.into()).into());
    }
    let project = Arc::new(Project::new(&args.input)?);
    let is_multi_file = project.file_count() > 1;
    ensure!(
        !is_multi_file || (args.job.is_none() && !args.second_opinion.is_given()),
        UsageError("--job and --second-opinion apply to one file, but several were named".into())
    );
    let (directories, channel) = (AppDirectories::locate()?, EventChannel::default());
    let config = UserConfig::read(&directories.config)?;
    let (index, document) = project.open_first_readable()?;
    let tokenization = args.input.first.tokenization();
    let opinion_context = SecondOpinionContext::from_segments(
        document.segments(),
        document.languages(),
        tokenization,
        true,
    );
    let mut loader = args
        .second_opinion
        .create_loader(&args.model, opinion_context)?;
    let card = if args.no_model {
        Err("--no-model was given".to_owned())
    } else {
        read_model_card(&mut loader)?
    };
    ensure_terminal()?;

    let mut opener = FileOpener {
        args: args.clone(),
        directories,
        project: project.clone(),
        card: card.clone(),
        keymap: config.keymap,
        settings: config.settings,
        on_write_status: channel.create_write_status_callback(),
        shared: Default::default(),
    };
    let (mut app, file) = opener.open(index, document)?;
    let model = match (card, opener.score_cache()) {
        (Ok(card), Some(score_cache)) => Some(worker::WorkerConfig {
            lookup: create_score_lookup(score_cache, &card, &args.model)?,
            ..build_worker_config(&loader, tokenization)
        }),
        _ => None,
    };
    app.suggestions.second_translation = loader.second_opinion;
    let project_services = is_multi_file.then(|| {
        app.set_file_list(project.list_names(), index);
        ProjectServices {
            open_file: Box::new(move |index, closing: &App| {
                opener
                    .project
                    .update_file_summary(closing.file_list.current_index, closing);
                opener.open(index, opener.project.open_document(index)?)
            }),
            read_progress: Box::new(move |index| project.read_progress(index)),
        }
    });
    let services = EditorServices {
        channel,
        model,
        secondary_model: None,
        file,
        project: project_services,
    };
    run_editor(EditorScreen::new(app, config.themes), services)
}
