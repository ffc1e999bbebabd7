//! What the rest of the program asks of a wording model.

use std::ops::Range;

use anyhow::Result;
use serde::Serialize;

use crate::text::{SentencePair, SourceWord};

/// Where wording is wanted.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Slot {
    pub pair: SentencePair,
    /// The target words to replace. An empty range is the gap before its start.
    pub replaced: Range<usize>,
    /// The source words to translate there, where they are known.
    pub source: Vec<SourceWord>,
}

/// One wording of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    /// Whole words, with no space at either end. Empty for a deletion.
    pub text: String,
    /// The probability that a post-editor who changes the slot writes exactly this.
    pub p: f32,
}

pub trait Suggester {
    /// Up to five wordings, best first, and none rather than junk. `is_wanted` is asked between
    /// steps; once it says no, the answer is `None`.
    fn suggest(&self, slot: &Slot, is_wanted: &dyn Fn() -> bool) -> Result<Option<Vec<Proposal>>>;

    /// The same for many slots, on all cores.
    fn suggest_all(&self, slots: &[Slot]) -> Result<Vec<Vec<Proposal>>> {
        let suggest = |slot| Ok(self.suggest(slot, &|| true)?.unwrap_or_default());
        slots.iter().map(suggest).collect()
    }
}
