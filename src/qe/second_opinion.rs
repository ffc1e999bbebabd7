//! Another translation of the same sources, such as a second engine's.

use std::collections::BTreeMap;

use postedit_text::{Sentence, Tokenization};
use serde::{Deserialize, Serialize};

use super::MAX_WORDS;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SecondOpinion {
    /// Keyed by the source with whitespace removed.
    translations: BTreeMap<String, String>,
    is_tokenized: bool,
}

impl SecondOpinion {
    /// A repeated source keeps its first translation. Blank translations are ignored.
    pub fn new(
        pairs: impl IntoIterator<Item = (String, String)>,
        tokenization: Tokenization,
    ) -> Self {
        let mut translations = BTreeMap::new();
        for (source, translation) in pairs {
            if !translation.trim().is_empty() {
                translations
                    .entry(strip_whitespace(&source))
                    .or_insert(translation);
            }
        }
        Self {
            translations,
            is_tokenized: tokenization == Tokenization::Whitespace,
        }
    }

    pub fn contains_source(&self, source: &str) -> bool {
        self.translations.contains_key(&strip_whitespace(source))
    }

    pub fn get_translation(&self, source: &str) -> Option<Sentence> {
        let tokenization = if self.is_tokenized {
            Tokenization::Whitespace
        } else {
            Tokenization::Raw
        };
        let translation = Sentence::new(
            self.translations.get(&strip_whitespace(source))?,
            tokenization,
        );
        (translation.len() <= MAX_WORDS).then_some(translation)
    }
}

fn strip_whitespace(text: &str) -> String {
    text.split_whitespace().collect()
}
