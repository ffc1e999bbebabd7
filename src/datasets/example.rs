//! A labeled sentence pair, the unit of training data.

use postedit_annotation::{Alignment, Labels};
use postedit_qe::{BinaryTags, Link};
use postedit_text::SentencePair;
use serde::{Deserialize, Serialize};

/// How an example's BAD tags were obtained, which determines the heads trained on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExampleSource {
    /// Everything that a post-editor changed.
    PostEdit,
    /// No BAD tags: the translation is assumed to be correct.
    Clean,
    /// An error injected into a correct translation.
    #[serde(rename = "Planted")]
    Synthetic,
    /// Error spans marked by MQM raters.
    Mqm,
    /// Labels set by an annotator with `annotate`.
    Annotated,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub pair: SentencePair,
    pub origin: ExampleSource,
    pub tags: BinaryTags,
    pub hter: Option<f32>,
    pub alignment: Option<Alignment>,
    /// Which of the BAD tags are major errors.
    pub major: Option<BinaryTags>,
    /// For each target word, whether deleting it improves the translation.
    #[serde(rename = "needless")]
    pub deletable: Option<Vec<bool>>,
}

impl From<&Example> for Labels {
    fn from(example: &Example) -> Self {
        Self::new(&example.tags, example.alignment.clone(), example.hter)
    }
}

/// For each of `word_count` target words, the indices of its aligned source words.
pub(super) fn group_sources_by_target(links: &[Link], word_count: usize) -> Vec<Vec<usize>> {
    let mut sources = vec![Vec::new(); word_count];
    for link in links {
        sources[link.target.0].push(link.source.0);
    }
    sources
}

pub fn is_punctuation(word: &str) -> bool {
    !word.chars().any(char::is_alphanumeric)
}

/// Heuristic stem match: the lowercase common prefix has at least 4 characters and covers at least
/// two thirds of the shorter word.
pub(super) fn share_stem(a: &str, b: &str) -> bool {
    let (a, b) = (a.to_lowercase(), b.to_lowercase());
    let prefix_length = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    prefix_length >= 4 && 3 * prefix_length >= 2 * a.chars().count().min(b.chars().count())
}
