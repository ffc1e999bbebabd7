//! Clients' files: read into segments, and written back by splicing into the original bytes.

mod archive;
mod backup;
mod disk;
mod document;
mod encoding;
pub mod export;
mod file_format;
mod file_tracker;
mod flag_note;
pub mod input;
mod jsonl;
mod line_files;
mod lines;
mod office;
mod original_file;
mod package;
mod parallel;
mod po;
pub mod review;
mod segment;
pub mod signature;
pub mod table;
#[cfg(test)]
mod tests;
mod tmx;
mod word_diff;
mod xliff;
pub mod xml;

pub use backup::FileProvenance;
pub use disk::{
    SaveError, SaveOutcome, WriteMode, fingerprint_file, is_same_file,
    remove_stale_temporary_files, write_atomically,
};
pub use document::{Document, make_ids_unique};
pub use encoding::{Charset, read_text};
pub use file_format::InvalidTarget;
pub use file_tracker::FileTracker;
pub use input::{DocumentInput, SegmentStream};
pub use jsonl::JsonRecord;
pub use line_files::{
    read_lines, read_parallel_lines, read_segment_lines, trim_trailing_blank_lines,
};
pub use lines::LineReader;
pub use segment::{PluralForm, Segment, SegmentRevision, TranslationState};
pub use xliff::message::get_plural_form;
