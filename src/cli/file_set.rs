//! The input files of `check` and `report`, and the QA checker for each of them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Error, Result, ensure};
use postedit_checks::{CheckKind, CheckSet, Checker, Dictionaries, DictionaryCatalog, ProjectFile};
use postedit_editor::Settings;
use postedit_formats::{DocumentInput, is_same_file};
use postedit_pipeline::create_checker;
use postedit_resources::glossary::Glossary;
use postedit_text::{LanguagePair, Tokenization, escape_for_terminal};

use super::app_directories::AppDirectories;
use super::assist::GlossaryArgs;
use super::input::{InputArgs, MultiInputArgs};
use super::tui_setup::read_merged_config;

#[derive(clap::Args)]
pub struct ResourceArgs {
    #[command(flatten)]
    glossary: GlossaryArgs,

    /// A translation memory for the table's fuzzy-match bands; may be repeated
    #[arg(long, value_name = "FILE")]
    pub memory: Vec<PathBuf>,
}

pub struct FileSet {
    pub inputs: Vec<InputArgs>,
    /// Whether the command line names several paths or a directory, even one with a single file.
    pub is_multi_file: bool,
    /// Every file that the command reads.
    pub paths: Vec<PathBuf>,
}

impl FileSet {
    /// Expands directories, without the glossaries and memories that are in them.
    pub fn expand(args: &MultiInputArgs, resources: &ResourceArgs) -> Result<Self> {
        let mut files = Self {
            inputs: Vec::new(),
            is_multi_file: args.is_multi_file(),
            paths: [&resources.glossary.glossaries[..], &resources.memory].concat(),
        };
        let resource_count = files.paths.len();
        for input in args.expand()? {
            match input.resolve_input()? {
                DocumentInput::File(path) => {
                    let mut resources = files.paths[..resource_count].iter();
                    if files.is_multi_file && resources.any(|it| is_same_file(it, &path)) {
                        continue;
                    }
                    files.paths.push(path);
                }
                DocumentInput::Parallel { source, target } => files.paths.extend([source, target]),
                DocumentInput::Stdin => {}
            }
            files.inputs.push(input);
        }
        Ok(files)
    }
}

/// Counts the unreadable files of a run, which do not stop it if it has several.
pub struct ReadFailures {
    is_multi_file: bool,
    count: usize,
}

impl ReadFailures {
    pub fn new(files: &FileSet) -> Self {
        Self {
            is_multi_file: files.is_multi_file,
            count: 0,
        }
    }

    /// Prints `error`, or returns it if the run has a single file.
    pub fn report(&mut self, error: Error) -> Result<()> {
        if !self.is_multi_file {
            return Err(error);
        }
        print_warning(&format!("{error:#}"));
        self.count += 1;
        Ok(())
    }

    pub fn ensure_no_failures(&self) -> Result<()> {
        let count = self.count;
        ensure!(count == 0, "{count} of the files could not be read");
        Ok(())
    }
}

pub fn print_warning(message: &str) {
    eprintln!("postedit: {}", escape_for_terminal(message));
}

/// Creates checkers with the editor's configuration. Files share dictionaries and glossaries.
#[derive(Default)]
pub struct CheckerFactory {
    disabled_checks: CheckSet,
    catalog: DictionaryCatalog,
    dictionaries: Dictionaries,
    glossaries: HashMap<Vec<LanguagePair>, Arc<Glossary>>,
}

impl CheckerFactory {
    pub fn from_user_config() -> Result<Self> {
        let directory = AppDirectories::locate()?.config;
        let settings = read_merged_config(&directory.join("settings.toml"), Settings::merged)?;
        Ok(Self {
            disabled_checks: settings.disabled_checks,
            catalog: DictionaryCatalog::discover(&directory),
            ..Self::default()
        })
    }

    pub fn load_glossary(
        &mut self,
        resources: &ResourceArgs,
        pairs: &[LanguagePair],
    ) -> Result<Arc<Glossary>> {
        Ok(match self.glossaries.entry(pairs.to_vec()) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry.insert(resources.glossary.load(pairs)?.into()).clone(),
        })
    }

    /// `pairs` are the languages of `input`. Prints a warning for each missing dictionary, once.
    pub fn create_checker(
        &mut self,
        input: &InputArgs,
        pairs: &[LanguagePair],
        glossary: Arc<Glossary>,
    ) -> Result<Checker> {
        let project_file = match input.resolve_input()? {
            DocumentInput::File(path) | DocumentInput::Parallel { target: path, .. } => {
                ProjectFile::locate(&path)
            }
            DocumentInput::Stdin => ProjectFile::locate(Path::new(".")),
        };
        let disabled_checks = match input.tokenization() {
            Tokenization::Raw => self.disabled_checks,
            Tokenization::Whitespace => self.disabled_checks.with(CheckKind::PunctuationSpacing),
        };
        let checker = create_checker(pairs.first().cloned(), glossary)
            .with_disabled(disabled_checks)
            .with_project(project_file.load()?.into());
        if checker.is_enabled(CheckKind::Spelling) {
            let printed_count = self.dictionaries.warnings().len();
            let languages = pairs.iter().map(|pair| &pair.target);
            self.dictionaries.load_missing(&self.catalog, languages);
            let warnings = &self.dictionaries.warnings()[printed_count..];
            warnings.iter().for_each(|warning| print_warning(warning));
        }
        Ok(checker.with_dictionaries(self.dictionaries.clone()))
    }
}
