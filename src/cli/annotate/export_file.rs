//! The label export file. Without `--force`, only this session's own exports are overwritten.

use std::fs;
use std::io::ErrorKind;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};
use postedit_annotation::label_file::write_jsonl;
use postedit_formats::{DocumentInput, WriteMode, write_atomically};
use postedit_session::annotation_session::{AnnotationSession, ContentHash};

use crate::UsageError;

pub struct ExportFile {
    pub path: PathBuf,
    /// Fingerprint of the file's contents at startup, if `--force` was given.
    forced_fingerprint: Option<ContentHash>,
}

impl ExportFile {
    pub fn new(path: PathBuf, force: bool) -> Result<Self> {
        let message = "--out names a .jsonl file; `postedit convert` makes the WMT layout from it";
        ensure!(
            DocumentInput::is_json_lines(&path),
            UsageError(message.into())
        );
        let has_parent_directory = path::absolute(&path)?
            .parent()
            .is_some_and(|directory| directory.is_dir());
        ensure!(
            has_parent_directory,
            "cannot export to {}: its folder does not exist",
            path.display()
        );
        let mut out = Self {
            path,
            forced_fingerprint: None,
        };
        if force {
            out.forced_fingerprint = out.read_contents()?.as_deref().map(ContentHash::from_bytes);
        }
        Ok(out)
    }

    fn read_contents(&self) -> Result<Option<Vec<u8>>> {
        match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read
                .map(Some)
                .with_context(|| format!("cannot read {}", self.path.display())),
        }
    }

    /// Returns whether the file exists, or an error if it must not be overwritten.
    pub fn check_overwrite(&self, session: &AnnotationSession) -> Result<bool> {
        let Some(contents) = self.read_contents()? else {
            return Ok(false);
        };
        ensure!(
            session.has_exported(&contents)
                || self.forced_fingerprint == Some(ContentHash::from_bytes(&contents)),
            "{} exists, and was not exported from this work: move it away, or start with another \
             --out or with --force",
            self.path.display()
        );
        Ok(true)
    }

    pub fn export(&self, session: &mut AnnotationSession) -> Result<()> {
        let mut contents = Vec::new();
        write_jsonl(session.items(), &mut contents)?;
        let mode = WriteMode::from_overwrite(self.check_overwrite(session)?);
        write_atomically(&self.path, &contents, mode)?;
        session.mark_exported(&contents);
        Ok(())
    }
}
