//! The user's configuration, data and cache directories.

use std::path::PathBuf;

use anyhow::{Context, Result};
use directories::ProjectDirs;

/// On Linux, `XDG_CONFIG_HOME`, `XDG_DATA_HOME` and `XDG_CACHE_HOME` override them. None is created
/// here.
#[derive(Clone, Debug)]
pub struct AppDirectories {
    pub config: PathBuf,
    pub data: PathBuf,
    pub cache: PathBuf,
}

impl AppDirectories {
    pub fn locate() -> Result<Self> {
        let directories = ProjectDirs::from("", "", "postedit")
            .context("cannot find your home folder: set HOME")?;
        Ok(Self {
            config: directories.config_dir().to_owned(),
            data: directories.data_dir().to_owned(),
            cache: directories.cache_dir().to_owned(),
        })
    }
}
