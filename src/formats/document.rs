//! An open file: its segments, and the original bytes that changes are spliced into.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, anyhow};
use postedit_text::LanguagePair;

use super::backup::{FileProvenance, select_backup_path};
use super::disk::{self, SaveError, SaveOutcome};
use super::encoding::{Charset, read_all, read_bytes};
use super::file_format::{Format, InvalidTarget, ParsedDocument, RevisionSet};
use super::flag_note::normalize_comment;
use super::input::{detect_format, lowercase_extension, resolve_languages};
use super::jsonl::JsonLinesFormat;
use super::office::OfficeFormat;
use super::original_file::OriginalFile;
use super::parallel::{self, LineParallelFormat};
use super::signature::DocumentSignature;
use super::table::TableFormat;
use super::{DocumentInput, Segment, SegmentRevision, TranslationState};

pub struct Document {
    name: String,
    /// [`DocumentInput::Stdin`] also for an in-memory document.
    input: DocumentInput,
    original: OriginalFile,
    /// The value of `--pair`, reconciled with what the file declares.
    languages: Option<LanguagePair>,
    contents: ParsedDocument,
    fingerprint: String,
    /// The fingerprint of the source file, for line-parallel text.
    source_fingerprint: Option<String>,
    provenance: FileProvenance,
}

impl Document {
    /// `pair` must agree with the languages that the file declares, and chooses among a TMX's or
    /// a table's.
    pub fn open(input: &DocumentInput, pair: Option<&LanguagePair>) -> Result<Self> {
        Self::open_with_encoding(input, pair, None)
    }

    /// As [`Self::open`]. `encoding` is the charset of a file that declares none.
    pub fn open_with_encoding(
        input: &DocumentInput,
        pair: Option<&LanguagePair>,
        encoding: Option<&Charset>,
    ) -> Result<Self> {
        let read = || {
            let (bytes, format) = match input {
                DocumentInput::File(path) => (read_bytes(path)?, detect_format(path)?),
                DocumentInput::Parallel { target, .. } => {
                    (read_bytes(target)?, Format::Text(&LineParallelFormat))
                }
                DocumentInput::Stdin => (read_all(io::stdin(), 0)?, Format::Text(&JsonLinesFormat)),
            };
            let original = OriginalFile::new(format, bytes, pair, encoding)?;
            Self::read(input.name(), input.clone(), original)
        };
        let mut document = read().with_context(|| input.name())?;
        if let DocumentInput::Parallel { source, target } = input {
            document.source_fingerprint = disk::fingerprint_file(source);
            parallel::add_sources(&mut document.contents.segments, source, target, encoding)?;
        }
        Ok(document)
    }

    /// Parses an in-memory document. The extension of `name` selects the format.
    pub fn from_bytes(
        name: &str,
        bytes: impl Into<Vec<u8>>,
        pair: Option<&LanguagePair>,
    ) -> Result<Self> {
        detect_format(Path::new(name))
            .and_then(|format| OriginalFile::new(format, bytes.into(), pair, None))
            .and_then(|original| Self::read(name.to_owned(), DocumentInput::Stdin, original))
            .with_context(|| name.to_owned())
    }

    fn read(name: String, input: DocumentInput, original: OriginalFile) -> Result<Self> {
        let mut contents = original.parse()?;
        let mut document = Self {
            name,
            input,
            fingerprint: disk::fingerprint_bytes(original.bytes()),
            languages: resolve_languages(&mut contents, original.pair())?,
            original,
            contents,
            source_fingerprint: None,
            provenance: FileProvenance::Unknown,
        };
        let has_line_numbers = document.has_line_number_ids();
        mark_positional_ids(&mut document.contents.segments, has_line_numbers);
        let segments = document.contents.segments.iter_mut();
        make_ids_unique(segments.map(|segment| &mut segment.id).collect());
        Ok(document)
    }

    /// Whether the format numbers the segments that have no id, as all but XML do.
    fn has_line_number_ids(&self) -> bool {
        let extension = lowercase_extension(Path::new(&self.name));
        TableFormat::from_extension(&extension).is_some()
            || OfficeFormat::from_extension(&extension).is_some()
            || self.source_path().is_some()
            || self
                .original
                .text()
                .is_some_and(|text| !text.trim_start().starts_with('<'))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file that [`Self::save`] writes.
    pub fn path(&self) -> Option<&Path> {
        match &self.input {
            DocumentInput::File(path) | DocumentInput::Parallel { target: path, .. } => Some(path),
            DocumentInput::Stdin => None,
        }
    }

    pub fn input(&self) -> &DocumentInput {
        &self.input
    }

    /// Makes `input`, to which the files were moved, the one that [`Self::save`] writes.
    pub fn set_input(&mut self, input: DocumentInput) {
        (self.name, self.input) = (input.name(), input);
    }

    /// Decides whether the next save writes a backup.
    pub fn set_provenance(&mut self, provenance: FileProvenance) {
        self.provenance = provenance;
    }

    /// The segments as they were when the file was opened. Saving does not change them.
    pub fn segments(&self) -> &[Segment] {
        &self.contents.segments
    }

    pub fn into_segments(self) -> Vec<Segment> {
        self.contents.segments
    }

    pub fn languages(&self) -> Option<&LanguagePair> {
        self.languages.as_ref()
    }

    /// [`Self::languages`], followed by each other pair that a segment has.
    pub fn language_pairs(&self) -> Vec<LanguagePair> {
        let segment_pairs = self
            .segments()
            .iter()
            .filter_map(|it| it.languages.as_ref());
        let mut seen = HashSet::new();
        let pairs = self.languages().into_iter().chain(segment_pairs);
        pairs.filter(|pair| seen.insert(*pair)).cloned().collect()
    }

    /// The pair that was selected from a multilingual format, with the file's own language tags.
    pub fn selected_languages(&self) -> Option<&LanguagePair> {
        self.contents
            .languages
            .as_ref()
            .filter(|_| self.contents.is_multilingual)
    }

    /// Whether the file can store that a segment is confirmed.
    pub fn supports_states(&self) -> bool {
        self.contents.supports_states
    }

    /// Whether the file can store a segment's flag, as a note or a comment.
    pub fn supports_flags(&self) -> bool {
        self.contents.supports_flags
    }

    /// A message for the user about what the parser assumed or skipped.
    pub fn warning(&self) -> Option<&str> {
        self.contents.warning.as_deref()
    }

    /// A hash of the file as it was last read or saved.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Whether another program has changed or removed the file, or changed its source file.
    pub fn has_changed_on_disk(&self) -> bool {
        let source = self.source_path().and_then(disk::fingerprint_file);
        let is_changed = |path| disk::fingerprint_file(path).as_ref() != Some(&self.fingerprint);
        self.path().is_some_and(is_changed)
            || (source.is_some() && source != self.source_fingerprint)
    }

    /// Whether `other` was read from the same bytes, source file included.
    pub fn has_same_fingerprints(&self, other: &Self) -> bool {
        (&self.fingerprint, &self.source_fingerprint)
            == (&other.fingerprint, &other.source_fingerprint)
    }

    /// Whether this is another delivery of the job whose `earlier` document now has `signature`.
    pub fn is_version_of(&self, earlier: &Self, signature: &DocumentSignature) -> bool {
        let pairs = self.languages().zip(earlier.languages());
        pairs.is_none_or(|(pair, earlier)| pair.is_compatible_with(earlier))
            && DocumentSignature::from_segments(self.segments()).is_version_of(signature)
    }

    fn source_path(&self) -> Option<&Path> {
        match &self.input {
            DocumentInput::Parallel { source, .. } => Some(source),
            _ => None,
        }
    }

    fn check_is_not_source(&self, path: &Path) -> Result<(), SaveError> {
        if (self.source_path()).is_some_and(|source| disk::is_same_file(source, path)) {
            return Err(SaveError::SourceFile(path.to_owned()));
        }
        Ok(())
    }

    /// Whether the file at `path` holds a version of this document.
    fn is_backed_up_at(&self, path: &Path) -> bool {
        let read = |bytes| {
            Self::read(
                String::new(),
                DocumentInput::Stdin,
                self.original.with_bytes(bytes)?,
            )
        };
        let Ok(backup) = read_bytes(path).and_then(read) else {
            return false;
        };
        let mut signature = DocumentSignature::from_segments(self.segments());
        if self.source_path().is_some() {
            // The backup of line-parallel text has no sources to compare.
            signature.0.iter_mut().for_each(|key| key.source = 0);
        }
        backup.is_version_of(self, &signature)
    }

    /// Whether the segment at `index` can be saved with `target`, in any state.
    pub fn check_target(&self, index: usize, target: &str) -> Result<(), InvalidTarget> {
        let segment = &self.segments()[index];
        if target == segment.target
            && (segment.locked || segment.state == TranslationState::Confirmed)
        {
            return Ok(());
        }
        self.check_change(segment, target, Some(TranslationState::Confirmed))
    }

    fn check_change(
        &self,
        segment: &Segment,
        target: &str,
        state: Option<TranslationState>,
    ) -> Result<(), InvalidTarget> {
        if segment.locked {
            return Err(InvalidTarget::Locked);
        }
        if state == Some(TranslationState::Confirmed) {
            self.original.check_confirmable(segment, target)?;
        }
        if target == segment.target {
            return Ok(());
        }
        self.original.check_target(segment, target)
    }

    /// The original bytes with `revisions` spliced in. Those that change nothing are ignored.
    pub fn render(&self, revisions: &[SegmentRevision]) -> Result<Vec<u8>, SaveError> {
        let mut changes = RevisionSet {
            segments: self.segments(),
            revisions: BTreeMap::new(),
            flags: BTreeMap::new(),
        };
        for revision in revisions {
            let (index, segment) = (revision.index, &self.segments()[revision.index]);
            let flag_comment = revision.flag_comment.as_deref().map(normalize_comment);
            if self.supports_flags() && flag_comment != segment.flag_comment {
                changes.flags.insert(index, flag_comment);
            }
            let keeps_state = revision.state.is_none_or(|state| state == segment.state);
            if revision.target == segment.target && keeps_state {
                continue;
            }
            let checked = self.check_change(segment, &revision.target, revision.state);
            checked.map_err(|cause| changes.create_save_error(index, cause))?;
            changes.revisions.insert(index, revision);
        }
        let bytes = self.original.apply_changes(&changes);
        bytes.map_err(|error| error.downcast().unwrap_or_else(SaveError::Other))
    }

    /// As [`Self::render`], but a Trados project package becomes a return package if `path` says so.
    fn render_for_path(
        &self,
        revisions: &[SegmentRevision],
        path: &Path,
    ) -> Result<Vec<u8>, SaveError> {
        let bytes = self.render(revisions)?;
        match self.original.find_conversion(&lowercase_extension(path)) {
            Some(convert) => Ok(convert(bytes)?),
            None => Ok(bytes),
        }
    }

    /// Replaces the file atomically. `revisions` must hold every difference from
    /// [`Self::segments`], including those that an earlier save wrote. The first save that changes
    /// a delivered file writes a backup in the same directory.
    pub fn save(&mut self, revisions: &[SegmentRevision]) -> Result<SaveOutcome, SaveError> {
        let path = self.path().ok_or(SaveError::NoFile)?;
        self.check_is_not_source(path)?;
        let bytes = self.render_for_path(revisions, path)?;
        if self.has_changed_on_disk() {
            return Err(SaveError::ChangedOnDisk(path.to_owned()));
        }
        let fingerprint = disk::fingerprint_bytes(&bytes);
        if fingerprint == self.fingerprint {
            return Ok(SaveOutcome::default());
        }
        let real_path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let backup = select_backup_path(&real_path, self.provenance, |it| self.is_backed_up_at(it));
        let saved = disk::replace_file(path, &bytes, backup.map(|it| (it, self.original.bytes())))?;
        (self.fingerprint, self.provenance) = (fingerprint, FileProvenance::Saved);
        Ok(saved)
    }

    /// Writes the revised document to the new file `path`, which later saves then replace.
    pub fn save_as(&mut self, revisions: &[SegmentRevision], path: &Path) -> Result<(), SaveError> {
        let input = match &self.input {
            DocumentInput::Parallel { source, .. } => DocumentInput::Parallel {
                source: source.clone(),
                target: path.to_owned(),
            },
            DocumentInput::File(current) => {
                let [old, new] = [current, path].map(|it| it.extension().unwrap_or_default());
                let conversion = self.original.find_conversion(&lowercase_extension(path));
                if !old.eq_ignore_ascii_case(new) && conversion.is_none() {
                    let (path, old) = (path.display(), old.display());
                    return Err(anyhow!("{path} must end in .{old}, as the format is kept").into());
                }
                DocumentInput::File(path.to_owned())
            }
            DocumentInput::Stdin => return Err(SaveError::NoFile),
        };
        let bytes = self.render_for_path(revisions, path)?;
        disk::create_file(path, &bytes, self.path())?;
        self.set_input(input);
        (self.fingerprint, self.provenance) =
            (disk::fingerprint_bytes(&bytes), FileProvenance::Saved);
        Ok(())
    }

    /// Writes the revised document to `output_path`, replacing it only if `overwrite` is set.
    pub fn save_copy(
        &self,
        revisions: &[SegmentRevision],
        output_path: &Path,
        overwrite: bool,
    ) -> Result<(), SaveError> {
        self.check_is_not_source(output_path)?;
        let bytes = self.render_for_path(revisions, output_path)?;
        disk::remove_stale_temporary_files(output_path);
        if overwrite && output_path.exists() {
            disk::replace_file(output_path, &bytes, None).map(drop)
        } else {
            disk::create_file(output_path, &bytes, self.path())
        }
    }
}

/// Marks the ids that the file repeats and, if `has_line_numbers`, those that equal a position.
fn mark_positional_ids(segments: &mut [Segment], has_line_numbers: bool) {
    let mut counts: HashMap<&str, usize> = HashMap::with_capacity(segments.len());
    for segment in segments.iter() {
        *counts.entry(&segment.id).or_default() += 1;
    }
    let is_repeated: Vec<bool> = segments.iter().map(|it| counts[&*it.id] > 1).collect();
    for (index, segment) in segments.iter_mut().enumerate() {
        let is_line_number = has_line_numbers && segment.id.parse() == Ok(index + 1);
        segment.has_positional_id |= is_repeated[index] || is_line_number;
    }
}

/// Appends a counter to duplicate ids: the second `a` becomes `a#2`.
pub fn make_ids_unique(mut ids: Vec<&mut String>) {
    let mut used_ids = HashSet::with_capacity(ids.len());
    let duplicate_indices: Vec<usize> = (0..ids.len())
        .filter(|&index| !used_ids.insert(ids[index].as_str()))
        .collect();
    let mut counts = HashMap::new();
    let rename = |index: usize| {
        let id = ids[index].as_str();
        let count = counts.entry(id).or_insert(1);
        loop {
            *count += 1;
            let numbered = format!("{id}#{count}");
            if !used_ids.contains(numbered.as_str()) {
                return (index, numbered);
            }
        }
    };
    let renamed: Vec<_> = duplicate_indices.into_iter().map(rename).collect();
    for (index, id) in renamed {
        *ids[index] = id;
    }
}
