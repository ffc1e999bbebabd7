//! Scratch documents: text that the caller supplies, which has no file and is never saved.

use postedit_text::LanguagePair;

use super::App;

/// What a scratch document has instead of a file's metadata.
pub struct ScratchMetadata {
    /// Shown in the header.
    pub name: String,
    /// One for each segment of the document.
    pub segments: Vec<ScratchSegment>,
}

pub struct ScratchSegment {
    pub pair: LanguagePair,
    /// The label of `note`.
    pub title: String,
    pub note: String,
}

impl App {
    pub fn is_scratch(&self) -> bool {
        self.scratch.is_some()
    }

    pub(super) fn get_scratch_segment(&self, index: usize) -> Option<&ScratchSegment> {
        self.scratch.as_ref()?.segments.get(index)
    }
}
