//! Labeled data: corpus readers, label derivation from post-edits, and error injection.

mod annotated;
mod derive;
pub mod documents;
mod example;
pub mod infilling;
pub mod injection;
pub mod mqm;
mod post_edits;
pub mod wets;
pub mod wmt;

pub use derive::{derive_example, find_deletable_words};
pub use example::{Example, ExampleSource, is_punctuation};
pub use post_edits::{PostEditedSegment, derive_examples};
pub use postedit_annotation::Alignment;
