//! Installs a model in the user's models directory atomically, through a staging directory.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use postedit_models::Bundle;

use crate::UsageError;
use crate::model::locate_models_directory;

pub struct ModelInstaller {
    pub model_directory: PathBuf,
    /// Holds the training run, so that the same command resumes it after an interruption.
    staging_directory: PathBuf,
    overwrite: bool,
}

impl ModelInstaller {
    pub fn new(name: &str, overwrite: bool) -> Result<Self> {
        if [Bundle::EMBEDDED_NAME, Bundle::PAPER_NAME].contains(&name) {
            let message = format!("{name} is the name of a built-in model: choose another");
            return Err(UsageError(message).into());
        }
        let models_directory = locate_models_directory()?;
        let installer = Self {
            model_directory: models_directory.join(name),
            staging_directory: models_directory.join(format!(".{name}.unfinished")),
            overwrite,
        };
        installer.check_destination()?;
        Ok(installer)
    }

    fn check_destination(&self) -> Result<()> {
        ensure!(
            self.overwrite || !self.model_directory.exists(),
            "{} exists: choose another --name, or replace it with --force",
            self.model_directory.display()
        );
        Ok(())
    }

    /// Returns the directory of the run with `fingerprint`. Starting a new run deletes the others.
    pub fn prepare_run_directory(&self, fingerprint: &str) -> Result<PathBuf> {
        let directory = self.staging_directory.join(fingerprint);
        if !directory.exists() {
            self.remove_staging_directory()?;
        }
        Ok(directory)
    }

    pub fn install(&self, bundle: &Bundle) -> Result<()> {
        self.check_destination()?;
        let staged = self.staging_directory.join("ready");
        bundle.save(&staged)?;
        let rename_directory = |from: &Path, to: &Path| {
            fs::rename(from, to)
                .with_context(|| format!("cannot write {}", self.model_directory.display()))
        };
        if self.model_directory.exists() {
            rename_directory(
                &self.model_directory,
                &self.staging_directory.join("replaced"),
            )?;
        }
        rename_directory(&staged, &self.model_directory)
    }

    pub fn remove_staging_directory(&self) -> Result<()> {
        if self.staging_directory.exists() {
            fs::remove_dir_all(&self.staging_directory)
                .with_context(|| format!("cannot remove {}", self.staging_directory.display()))?;
        }
        Ok(())
    }
}
