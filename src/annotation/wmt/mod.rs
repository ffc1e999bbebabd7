//! The WMT layout: files that share a prefix and hold one line per segment.

mod entries;
mod predictions;
mod read;
mod write;

use std::path::{Path, PathBuf};

pub use entries::{read_entries, write_entries};
use postedit_text::LanguagePair;
pub use predictions::{has_predictions, read_model_name};
pub(super) use read::parse_refined;
pub use read::{WmtSplit, parse_links};
pub use write::{SplitProvenance, SplitWriter};

/// Format version of the label files that postedit adds to the layout.
pub const FORMAT_VERSION: u32 = 1;

/// One file of a split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SplitFile {
    Source,
    Target,
    PostEdit,
    RawSource,
    RawTarget,
    Tags,
    SourceTags,
    Hter,
    Probabilities,
    GapProbabilities,
    SourceProbabilities,
    RefinedTags,
    RefinedSourceTags,
    Links,
    GapLinks,
    /// The format version and label provenance, which the line-parallel files cannot store.
    Metadata,
    /// The segments as JSON Lines, with the provenance of each label.
    Records,
}

impl SplitFile {
    pub fn path(self, prefix: &Path) -> PathBuf {
        prefix.with_added_extension(match self {
            Self::Source => "src",
            Self::Target => "mt",
            Self::PostEdit => "pe",
            Self::RawSource => "raw.src",
            Self::RawTarget => "raw.mt",
            Self::Tags => "tags",
            Self::SourceTags => "source_tags",
            Self::Hter => "hter",
            Self::Probabilities => "probs",
            Self::GapProbabilities => "gap_probs",
            Self::SourceProbabilities => "source_probs",
            Self::RefinedTags => "refined_tags",
            Self::RefinedSourceTags => "refined_source_tags",
            Self::Links => "links",
            Self::GapLinks => "gap_links",
            Self::Metadata => "about.json",
            Self::Records => "records.jsonl",
        })
    }
}

/// Whether `PREFIX.tags` exists.
pub fn split_exists(prefix: &Path) -> bool {
    SplitFile::Tags.path(prefix).is_file()
}

/// Parses the language pair from the name of `prefix`'s directory, as in `en-de/dev`.
pub fn infer_languages(prefix: &Path) -> Option<LanguagePair> {
    let prefix = std::path::absolute(prefix).ok()?;
    prefix.parent()?.file_name()?.to_str()?.parse().ok()
}

#[cfg(test)]
mod tests;
