//! `postedit train`: runs a recipe, or resumes it.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use postedit_models::{BaseModelLocation, ModelTask, Recipe, TrainableSystem, TrainingRun};

use super::app_directories::AppDirectories;
use super::embedded_models::open_default_bundle;
use super::model::{RuntimeArgs, find_bundle};
use super::status_line::StatusLine;
use super::training_progress::TrainingProgress;

#[derive(clap::Args)]
pub struct Args {
    /// A TOML file, such as those in config/recipes
    recipe: PathBuf,
    /// The folder that holds the unpacked corpora
    #[arg(long, value_name = "FOLDER")]
    data: PathBuf,
    /// Where the bundle goes. The same command resumes a run that was killed
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Start from this model's weights
    #[arg(long, value_name = "NAME|DIR")]
    from: Option<String>,
    /// Stop after this step, leaving the run ready to resume
    #[arg(long, value_name = "STEP")]
    pause_at: Option<usize>,
    /// A folder with the teacher's files, instead of Hugging Face's cache
    #[arg(long, value_name = "DIR")]
    teacher_model: Option<PathBuf>,
    #[command(flatten)]
    runtime: RuntimeArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let recipe = Recipe::read(&args.recipe)?;
    ensure!(
        !TrainingRun::is_finished(&args.out),
        "{} already holds a finished model: choose another --out, or delete it",
        args.out.display()
    );
    let initial_bundle = (args.from.as_deref())
        .map(|name| find_bundle(name, recipe.architecture.task()))
        .transpose()?;
    let base_source = args.runtime.build_base_model_location()?;
    let mut training_progress = TrainingProgress::new()?;
    let bar = training_progress.bar.clone();
    let status = StatusLine::with_bar(bar.clone());
    let training = TrainingRun {
        recipe: &recipe,
        data_directory: &args.data,
        output_directory: &args.out,
        initial_bundle: initial_bundle.as_ref(),
        open_default_bundle: &open_default_bundle,
        teacher_source: &BaseModelLocation {
            directory: args.teacher_model.clone(),
            ..base_source.clone()
        },
        base_source: &base_source,
        cache_directory: &AppDirectories::locate()?.cache.join("teacher-links"),
        compute: &args.runtime.create_compute_context()?,
        progress: &|message| status.report(message),
    };
    training.run(&mut |report| {
        training_progress.update(report);
        let should_pause = args.pause_at.is_some_and(|step| report.step >= step)
            && report.step < report.step_count;
        if should_pause {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;
    bar.finish_and_clear();
    let out = args.out.display();
    let dev_sets = args
        .data
        .join(recipe.corpus_directory().unwrap_or(Path::new("")));
    if !TrainingRun::is_finished(&args.out) {
        eprintln!("Paused. The same command without --pause-at goes on.");
    } else if recipe.architecture.task() == ModelTask::Infilling {
        eprintln!("Trained. Use it with --wording-model {out}");
    } else if !(recipe.architecture.as_trainable()).is_some_and(TrainableSystem::needs_calibration)
    {
        eprintln!("Ready. It needs no thresholds: use it with --model {out}");
    } else {
        eprintln!(
            "Trained. Set its thresholds with: postedit calibrate --model {out} --data {}",
            dev_sets.display()
        );
    }
    Ok(())
}
