//! Wiring shared by the commands that open the TUI: user configuration, the model worker and exit.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use postedit_editor::{Keymap, Settings, ThemeChoice};
use postedit_formats::{self as formats};
use postedit_pipeline::worker;
use postedit_qe::ModelCard;
use postedit_text::Tokenization;
use postedit_tui::{self as tui, EditorScreen, EditorServices, ExitReason, Themes};

use crate::UsageError;
use crate::model_loader::ModelLoader;

/// The user's keys, theme and settings, merged over the defaults.
pub struct UserConfig {
    pub keymap: Keymap,
    pub themes: Themes,
    pub settings: Settings,
}

impl UserConfig {
    pub fn read(directory: &Path) -> Result<Self> {
        let mut settings = read_merged_config(&directory.join("settings.toml"), Settings::merged)?;
        if env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
            settings.theme = ThemeChoice::Mono;
        }
        Ok(Self {
            keymap: read_merged_config(&directory.join("keys.toml"), Keymap::with_overrides)?,
            themes: read_merged_config(&directory.join("theme.toml"), Themes::with_overrides)?,
            settings,
        })
    }
}

/// The defaults, with the file at `path` merged over them if there is one.
pub fn read_merged_config<T: Default>(path: &Path, merge: fn(T, &str) -> Result<T>) -> Result<T> {
    let read = || {
        if fs::exists(path)? {
            merge(T::default(), &formats::read_text(path)?)
        } else {
            Ok(T::default())
        }
    };
    read().with_context(|| path.display().to_string())
}

/// Returns the model's card, or the reason that it is unavailable. The outer error is for a model
/// that the user named.
pub fn read_model_card(loader: &mut ModelLoader) -> Result<Result<ModelCard, String>> {
    if loader.args.suggestion_model.is_some() {
        loader.open_suggestion_bundle()?;
    }
    loader.confirm_downloads()?;
    match loader.read_card() {
        Err(error) if loader.args.model.is_some() => Err(error),
        card => Ok(card.map_err(|error| format!("{error:#}"))),
    }
}

pub fn build_worker_config(
    loader: &ModelLoader,
    tokenization: Tokenization,
) -> worker::WorkerConfig {
    let (loader, suggester_loader) = (loader.clone(), loader.clone());
    worker::WorkerConfig {
        load_estimator: Box::new(move |progress| loader.load_estimator(progress)),
        load_suggester: Box::new(move |progress| {
            ensure!(
                !suggester_loader.suggester_needs_unconfirmed_download()?,
                "--wording-model default downloads it"
            );
            suggester_loader.load_suggester(progress)
        }),
        lookup: Default::default(),
        tokenization,
    }
}

pub fn ensure_terminal() -> Result<()> {
    let message = "the editor needs a terminal; `postedit check` prints the marks without one";
    ensure!(io::stdout().is_terminal(), UsageError(message.into()));
    Ok(())
}

/// Exits the process on success.
pub fn run_editor(screen: EditorScreen, services: EditorServices) -> Result<()> {
    exit_process(tui::run(screen, services)?)
}

/// Exits the process, re-raising the signal that ended the TUI, if any.
pub fn exit_process(exit_reason: ExitReason) -> Result<()> {
    if let ExitReason::Signal(signal) = exit_reason {
        signal_hook::low_level::emulate_default_handler(signal)?;
    }
    // A normal exit would run libtorch's static destructors while a model may still be running.
    signal_hook::low_level::exit(0)
}
