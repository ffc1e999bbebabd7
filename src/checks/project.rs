//! The project file: disabled checks, the word list and the ignored findings. The editor and
//! `check` both read it, so they report the same findings.

use std::collections::HashSet;
use std::fs::File;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use postedit_formats::{WriteMode, read_text, write_atomically};
use postedit_text::tokens::fold_text;
use serde::Deserialize;
use toml::Spanned;

use super::{CheckSet, FindingKey};

const FILE_NAME: &str = "postedit.toml";
const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, Default)]
pub struct ProjectConfig {
    pub(crate) disabled_checks: CheckSet,
    pub(crate) ignored_findings: HashSet<FindingKey>,
    /// Results of [`normalize_word`].
    words: HashSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProjectEntry {
    Word(String),
    IgnoredFinding(FindingKey),
}

impl ProjectConfig {
    pub fn add(&mut self, entry: ProjectEntry) {
        match entry {
            ProjectEntry::Word(word) => self.words.insert(normalize_word(&word)),
            ProjectEntry::IgnoredFinding(key) => self.ignored_findings.insert(key),
        };
    }

    pub(crate) fn has_word(&self, word: &str) -> bool {
        self.words.contains(&normalize_word(word))
    }
}

/// Folds case and apostrophes, and removes accelerator markers.
fn normalize_word(word: &str) -> String {
    fold_text(word).replace(['&', '_'], "").replace('’', "'")
}

/// The file's schema. The spans locate the arrays for [`ProjectFile::append`].
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProjectTable {
    #[serde(default)]
    disabled_checks: CheckSet,
    words: Option<Spanned<Vec<String>>>,
    ignored_findings: Option<Spanned<Vec<FindingKey>>>,
}

impl ProjectTable {
    fn to_config(&self) -> ProjectConfig {
        let words = self.words.iter().flat_map(Spanned::get_ref);
        let keys = self.ignored_findings.iter().flat_map(Spanned::get_ref);
        ProjectConfig {
            disabled_checks: self.disabled_checks,
            ignored_findings: keys.copied().collect(),
            words: words.map(|word| normalize_word(word)).collect(),
        }
    }
}

/// The path of a project file, which need not exist.
#[derive(Clone, Debug)]
pub struct ProjectFile(PathBuf);

impl ProjectFile {
    /// The nearest project file in or above the directory of `job_path`, or else a new one in that
    /// directory. `job_path` is a file or a directory.
    pub fn locate(job_path: &Path) -> Self {
        let mut directory = (job_path.canonicalize())
            .or_else(|_| path::absolute(job_path))
            .unwrap_or_else(|_| job_path.to_owned());
        if !directory.is_dir() {
            directory.pop();
        }
        let mut candidates = directory.ancestors().map(|it| it.join(FILE_NAME));
        let existing = candidates.find(|path| path.is_file());
        Self(existing.unwrap_or_else(|| directory.join(FILE_NAME)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Returns the default configuration if the file does not exist.
    pub fn load(&self) -> Result<ProjectConfig> {
        Ok(self.read_table()?.1.to_config())
    }

    /// Inserts `entry` unless the file has it. Comments and other entries are preserved.
    pub fn append(&self, entry: &ProjectEntry) -> Result<()> {
        // Serializes concurrent editors, on file systems that have locks.
        let directory = self.0.parent().and_then(|path| File::open(path).ok());
        let _lock = directory.filter(|directory| directory.lock().is_ok());
        let (mut text, table) = self.read_table()?;
        let config = table.to_config();
        let (array_name, array_span, value) = match entry {
            ProjectEntry::Word(word) if config.has_word(word) => return Ok(()),
            ProjectEntry::IgnoredFinding(key) if config.ignored_findings.contains(key) => {
                return Ok(());
            }
            ProjectEntry::Word(word) => (
                "words",
                table.words.map(|array| array.span()),
                word.replace(['&', '_'], ""),
            ),
            ProjectEntry::IgnoredFinding(key) => (
                "ignored_findings",
                table.ignored_findings.map(|array| array.span()),
                key.to_string(),
            ),
        };
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let element = format!("{newline}    {},", toml::Value::String(value));
        if let Some(span) = array_span {
            text.insert_str(span.start + "[".len(), &element);
        } else {
            if !text.is_empty() && !text.ends_with('\n') {
                text.push_str(newline);
            }
            text.push_str(&format!("{array_name} = [{element}{newline}]{newline}"));
        }
        Ok(write_atomically(
            &self.0,
            text.as_bytes(),
            WriteMode::Overwrite,
        )?)
    }

    fn read_table(&self) -> Result<(String, ProjectTable)> {
        let name = self.0.display();
        let text = match self.0.metadata() {
            Ok(metadata) => {
                ensure!(
                    metadata.len() <= MAX_FILE_BYTES,
                    "{name} exceeds the limit of {} MB for a project file",
                    MAX_FILE_BYTES >> 20
                );
                read_text(&self.0)?
            }
            Err(_) => String::new(),
        };
        let table = toml::from_str(&text).with_context(|| name.to_string())?;
        Ok((text, table))
    }
}
