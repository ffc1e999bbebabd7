//! `-o FILE`: a command's output file, in place of standard output.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use postedit_formats::{WriteMode, is_same_file, write_atomically};

use super::value_parsers::check_output_path;

pub struct OutputFile {
    path: PathBuf,
    mode: WriteMode,
}

impl OutputFile {
    /// Validates `path` before any work is done. `None` if it is absent or `-`.
    pub fn new(path: Option<&Path>, force: bool, input_paths: &[PathBuf]) -> Result<Option<Self>> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else {
            return Ok(None);
        };
        ensure!(
            !input_paths.iter().any(|input| is_same_file(input, path)),
            "{} is an input of this command: choose another --out",
            path.display()
        );
        check_output_path(path, force)?;
        Ok(Some(Self {
            path: path.to_owned(),
            mode: WriteMode::from_overwrite(force),
        }))
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        Ok(write_atomically(&self.path, bytes, self.mode)?)
    }
}
