//! The arguments that name a job's text, shared by every command that reads one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use postedit_annotation::AnnotationItem;
use postedit_annotation::agreement::LabelFile;
use postedit_annotation::label_file::{LabelEntry, is_label_file, read_entries};
use postedit_formats::input::{list_bilingual_files, reconcile_pair};
use postedit_formats::{Charset, Document, DocumentInput, Segment, SegmentStream};
use postedit_text::{LanguagePair, SentencePair, Tokenization};

use super::UsageError;

#[derive(Clone, Default, clap::Args)]
pub struct InputArgs {
    /// A bilingual file (XLIFF, PO, TMX, CSV, TSV, JSON Lines, an Excel or Word table, a Trados or
    /// memoQ package), a WMT-layout prefix, or - for JSON Lines on standard input
    #[arg(value_name = "INPUT", conflicts_with_all = ["source", "target"])]
    file: Option<PathBuf>,

    /// The source side of line-parallel text
    #[arg(long, value_name = "FILE", requires = "target")]
    source: Option<PathBuf>,

    /// The translation of --source, line by line
    #[arg(long, value_name = "FILE", requires = "source")]
    target: Option<PathBuf>,

    /// The languages, such as en-de or en-es_MX, where the file does not name them or has several
    #[arg(long, value_name = "SRC-TGT", value_parser = parse_language_pair)]
    pub pair: Option<LanguagePair>,

    /// The charset of a file that declares none, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<Charset>,

    /// Take words to be exactly the runs between whitespace
    #[arg(long)]
    tokenized: bool,
}

/// [`InputArgs`] for a command that also accepts several files and directories.
#[derive(Clone, Default, clap::Args)]
pub struct MultiInputArgs {
    #[command(flatten)]
    pub first: InputArgs,

    /// More bilingual files. A directory, here or as INPUT, stands for the bilingual files below it
    #[arg(value_name = "PATH")]
    other_paths: Vec<PathBuf>,
}

impl MultiInputArgs {
    /// Whether the arguments name more than one path, or a directory.
    pub fn is_multi_file(&self) -> bool {
        !self.other_paths.is_empty() || self.first.directory().is_some()
    }

    /// The directory that is the only path, if there is one.
    pub fn sole_directory(&self) -> Option<&Path> {
        self.first
            .directory()
            .filter(|_| self.other_paths.is_empty())
    }

    /// The arguments for each file.
    pub fn expand(&self) -> Result<Vec<InputArgs>> {
        if !self.is_multi_file() {
            return Ok(vec![self.first.clone()]);
        }
        let paths: Vec<_> = self
            .first
            .file
            .iter()
            .chain(&self.other_paths)
            .cloned()
            .collect();
        if paths.iter().any(|path| path == Path::new("-")) {
            return Err(UsageError("- (standard input) must be the only INPUT".into()).into());
        }
        let create_args = |path| InputArgs {
            file: Some(path),
            ..self.first.clone()
        };
        Ok(list_bilingual_files(&paths)?
            .into_iter()
            .map(create_args)
            .collect())
    }
}

/// Parses a `--pair` argument. Unlike stored data, it may not hold an unassigned code.
pub fn parse_language_pair(text: &str) -> Result<LanguagePair, String> {
    let pair = text
        .parse::<LanguagePair>()
        .map_err(|error| error.to_string())?;
    match [&pair.source, &pair.target]
        .iter()
        .find(|side| !side.is_known())
    {
        Some(language) => Err(format!(
            "{:?} is not an ISO 639 language code; write a pair as en-de, en-es_MX or en-US:es-MX",
            language.code()
        )),
        None => Ok(pair),
    }
}

impl InputArgs {
    pub fn resolve_input(&self) -> Result<DocumentInput> {
        match (self.file.clone(), self.source.clone(), self.target.clone()) {
            (Some(file), ..) if file == Path::new("-") => Ok(DocumentInput::Stdin),
            (Some(file), ..) => {
                Ok(DocumentInput::from_wmt_layout(&file).unwrap_or(DocumentInput::File(file)))
            }
            (None, Some(source), Some(target)) => Ok(DocumentInput::Parallel { source, target }),
            _ => {
                let message = "name a bilingual file, or give --source FILE --target FILE";
                Err(UsageError(message.into()).into())
            }
        }
    }

    /// INPUT, if it is a directory and not a WMT-layout prefix.
    pub fn directory(&self) -> Option<&Path> {
        let is_directory =
            |path: &&Path| path.is_dir() && DocumentInput::from_wmt_layout(path).is_none();
        self.file.as_deref().filter(is_directory)
    }

    /// Opens `input` with `--pair` and `--encoding`.
    pub fn open_input(&self, input: &DocumentInput) -> Result<Document> {
        Document::open_with_encoding(input, self.pair.as_ref(), self.encoding.as_ref())
    }

    /// `None` if the input must be loaded whole, by [`Self::open_document`].
    pub fn stream_segments(&self) -> Result<Option<SegmentStream>> {
        match self.encoding {
            Some(_) => Ok(None),
            None => self.resolve_input()?.stream_segments(),
        }
    }

    /// Opens the input, and prints its warning.
    pub fn open_document(&self) -> Result<Document> {
        let document = self.open_input(&self.resolve_input()?)?;
        if let Some(warning) = document.warning() {
            eprintln!("postedit: {}: {warning}", document.name());
        }
        Ok(document)
    }

    /// Reads the tokenized segments, with any labels that the input contains.
    pub fn read_entries(&self) -> Result<Vec<LabelEntry>> {
        let holds_labels = |file: &&Path| is_label_file(file) || *file == Path::new("-");
        let Some(file) = self.file.as_deref().filter(holds_labels) else {
            return Ok(build_unlabeled_entries(
                &self.open_document()?,
                self.tokenization(),
            ));
        };
        let mut entries = read_entries(file, self.tokenization())?;
        if let Some(requested) = &self.pair {
            let declared = entries.iter_mut().map(|entry| &mut entry.item.languages);
            let pair = reconcile_pair(requested, declared.collect())
                .with_context(|| file.display().to_string())?;
            for LabelEntry { item, .. } in &mut entries {
                item.languages.get_or_insert_with(|| pair.clone());
            }
        }
        Ok(entries)
    }

    /// The WMT layout is tokenized by definition.
    pub fn tokenization(&self) -> Tokenization {
        let is_wmt = self
            .file
            .as_deref()
            .and_then(DocumentInput::from_wmt_layout)
            .is_some();
        if self.tokenized || is_wmt {
            Tokenization::Whitespace
        } else {
            Tokenization::Raw
        }
    }
}

pub fn read_label_files(paths: &[PathBuf]) -> Result<Vec<LabelFile>> {
    let read = |path: &PathBuf| {
        Ok(LabelFile {
            name: path.display().to_string(),
            entries: read_entries(path, Tokenization::Raw)?,
        })
    };
    paths.iter().map(read).collect()
}

fn build_unlabeled_entries(document: &Document, tokenization: Tokenization) -> Vec<LabelEntry> {
    let entry = |segment: &Segment| {
        LabelEntry::from(AnnotationItem {
            id: segment.id.clone(),
            pair: SentencePair::new(&segment.source, &segment.target, tokenization),
            languages: segment.languages.as_ref().or(document.languages()).cloned(),
            ..AnnotationItem::default()
        })
    };
    document.segments().iter().map(entry).collect()
}
