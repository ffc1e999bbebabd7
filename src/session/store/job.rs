//! The identity of a job: its file's path, inode and content.

use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, io};

use postedit_formats::signature::DocumentSignature;
use postedit_formats::{Document, DocumentInput, fingerprint_file};
use postedit_text::LanguagePair;
use serde::{Deserialize, Serialize};

/// Identifies the stored sessions of one client file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    pub(super) file: PathBuf,
    /// The source side of line-parallel text.
    pub(super) source_file: Option<PathBuf>,
    /// Selects this stored job instead of the one that the path and the content denote.
    pub id: Option<String>,
    /// Jobs of one project share their confirmed segments. `None` keeps the stored project.
    pub project: Option<String>,
    pub pair: Option<LanguagePair>,
    /// The pairs of the segments that have languages of their own.
    pub segment_pairs: Vec<LanguagePair>,
    /// The pair selected from a multilingual file. Each pair has its own database.
    pub selected_pair: Option<LanguagePair>,
    /// `None` if the file was not read, in which case any content matches.
    pub(super) signature: Option<Arc<DocumentSignature>>,
    /// [`DocumentSignature::hash_sources`] of the file.
    pub(super) sources_hash: Option<u64>,
    /// A hash of the bytes of `file`.
    pub(super) fingerprint: Option<String>,
    pub(super) file_id: Option<FileId>,
}

/// Survives a rename. The creation time is included because inode numbers are reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct FileId {
    inode: u64,
    created: SystemTime,
}

impl FileId {
    /// `None` if there is no such file, or if its file system records no creation time.
    pub fn read(path: &Path) -> Option<Self> {
        let metadata = fs::symlink_metadata(path).ok()?;
        let created = metadata.created().ok();
        Some(Self {
            inode: metadata.ino(),
            created: created.filter(|&time| time > SystemTime::UNIX_EPOCH)?,
        })
    }
}

impl Job {
    /// A job identified only by its path. `file` is the one that Save writes, and need not exist.
    pub fn new(file: &Path) -> io::Result<Self> {
        let file = canonicalize_existing_prefix(&path::absolute(file)?);
        Ok(Self {
            file_id: FileId::read(&file),
            file,
            ..Self::default()
        })
    }

    /// `None` for a document that is in no file.
    pub fn from_document(document: &Document) -> io::Result<Option<Self>> {
        let Some(job) = Self::from_input(document.input())? else {
            return Ok(None);
        };
        Ok(Some(Self {
            pair: document.languages().cloned(),
            segment_pairs: document.language_pairs(),
            selected_pair: document.selected_languages().cloned(),
            fingerprint: Some(document.fingerprint().to_owned()),
            ..job.with_signature(DocumentSignature::from_segments(document.segments()))
        }))
    }

    /// A job identified only by the paths of `input`. `None` for standard input.
    pub fn from_input(input: &DocumentInput) -> io::Result<Option<Self>> {
        Ok(match input {
            DocumentInput::Stdin => None,
            DocumentInput::File(file) => Some(Self::new(file)?),
            DocumentInput::Parallel { source, target } => Some(Self {
                source_file: Some(canonicalize_existing_prefix(&path::absolute(source)?)),
                ..Self::new(target)?
            }),
        })
    }

    pub(super) fn with_signature(self, signature: DocumentSignature) -> Self {
        Self {
            sources_hash: Some(signature.hash_sources()),
            signature: Some(Arc::new(signature)),
            ..self
        }
    }

    /// `pair`, followed by the other pairs of the segments.
    pub fn language_pairs(&self) -> impl Iterator<Item = &LanguagePair> {
        let is_other = |pair: &&LanguagePair| Some(*pair) != self.pair.as_ref();
        self.pair
            .iter()
            .chain(self.segment_pairs.iter().filter(is_other))
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Reads the current contents of the job's file, in the languages `selected_pair`.
    pub(super) fn open_document(
        &self,
        selected_pair: Option<&LanguagePair>,
    ) -> anyhow::Result<Document> {
        let input = match self.source_file.clone() {
            Some(source) => {
                anyhow::ensure!(source.is_file(), "{} is not a file", source.display());
                let target = self.file.clone();
                DocumentInput::Parallel { source, target }
            }
            None => DocumentInput::File(self.file.clone()),
        };
        Document::open(&input, selected_pair)
    }

    /// The job of the file at `path`, read with this job's `source_file` and `selected_pair`. It
    /// has no outline if that fails.
    pub(super) fn read_from_path(&self, path: &Path) -> Self {
        let unread = Self {
            file: path.to_owned(),
            source_file: self.source_file.clone(),
            selected_pair: self.selected_pair.clone(),
            file_id: FileId::read(path),
            ..Self::default()
        };
        let document = unread.open_document(self.selected_pair.as_ref()).ok();
        let job = document.and_then(|document| Self::from_document(&document).ok()?);
        job.unwrap_or_else(|| Self {
            fingerprint: fingerprint_file(path),
            ..unread
        })
    }
}

/// Resolves symlinks in the longest existing prefix of `path`.
fn canonicalize_existing_prefix(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(canonical), ..) => canonical,
        (_, Some(parent), Some(name)) => canonicalize_existing_prefix(parent).join(name),
        _ => path.to_owned(),
    }
}
