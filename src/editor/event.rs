//! The editor's inputs (`Event`) and the side effects that it requests (`Effect`).

use std::path::PathBuf;

use postedit_annotation::{AlignmentEdge, TokenPosition};
use postedit_checks::{Dictionaries, ProjectEntry};
use postedit_formats::Document;
use postedit_pipeline::suggestions::CorrectionIndex;
use postedit_pipeline::{ScoreRequest, SuggestionRequest, WorkerResponse};
use postedit_resources::memory::{ConcordanceHit, MemoryEntry, MemoryMatch};
use postedit_text::{Language, LanguagePair};

use super::annotate::Command;
use super::{Action, FileProgress, Key};

pub enum Event {
    Key(Key),
    Paste(String),
    Click(ClickTarget),
    /// Moves the cursor to byte `offset` of the target, extending the selection if `select`.
    SetCursor {
        offset: usize,
        select: bool,
    },
    Model(WorkerResponse),
    /// A response from the secondary model.
    SecondaryModel(WorkerResponse),
    /// Corrections from the project's other files.
    Corrections(CorrectionIndex),
    /// The response to [`MemoryRequest::Matches`] for this source.
    Matches(String, Vec<MemoryMatch>),
    /// The response to [`MemoryRequest::Concordance`] for this phrase.
    Concordance(String, Vec<ConcordanceHit>),
    /// The spelling dictionaries of the file's target languages have been loaded.
    Dictionaries(Dictionaries),
    /// The response to [`Effect::RequestSpellings`] for this word, best first.
    Spellings(String, Vec<String>),
    /// Contains the path of the backup, if this save created one.
    Saved(Option<PathBuf>),
    /// `segment` is the index of the segment that caused the failure, if any.
    SaveFailed {
        reason: String,
        segment: Option<usize>,
    },
    /// Another program changed the file. Contains the reloaded document.
    Reloaded(Box<Document>),
    /// The progress of the file at this index of the file list, or why it cannot be read.
    FileProgress(usize, Result<FileProgress, String>),
    /// [`Effect::OpenFile`] failed for this reason.
    OpenFailed(String),
    /// The session store's error, or `None` once it has recovered.
    StoreError(Option<String>),
    /// A non-fatal error.
    Warning(String),
}

/// The UI element under the mouse pointer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClickTarget {
    Action(Action),
    Command(Command),
    Segment(usize),
    Edit(usize),
    /// An index into the focused segment's QA findings.
    Finding(usize),
    /// An index into the suggestion list.
    Suggestion(usize),
    /// A byte offset in the source.
    Source(usize),
    /// A byte offset in the target.
    Target(usize),
    Threshold(f32),
    /// A row of the open dialog.
    Choice(usize),
    /// A cell of the link matrix.
    AlignmentEdge(AlignmentEdge),
    /// A word or gap of the segment that is being annotated.
    Token(TokenPosition),
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MemoryRequest {
    /// Fuzzy matches for this source, in this language pair.
    Matches(String, Option<LanguagePair>),
    /// Entries that contain this text.
    Concordance(String),
    Add(MemoryEntry, Option<LanguagePair>),
    /// The segment at this index is no longer confirmed.
    Remove(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    RequestScores(Vec<ScoreRequest>),
    RequestSuggestions(Vec<SuggestionRequest>),
    /// Requests the dictionary's suggestions for this misspelled word.
    RequestSpellings(Language, String),
    Memory(MemoryRequest),
    /// Appends a word or an ignored finding to the project file.
    AppendProjectEntry(ProjectEntry),
    Save,
    /// Saves to this path, which may be relative or start with `~`, and continues on that file.
    SaveAs(PathBuf),
    /// Opens the file at this index of the file list, and calls [`crate::App::switch_to_file`].
    OpenFile(usize),
    /// Moves the cursor by one wrapped row, which only the renderer can compute. It responds with
    /// [`Event::SetCursor`], or with the action for the adjacent segment in that direction.
    MoveRow {
        down: bool,
        select: bool,
    },
    Redraw,
    Quit,
}
