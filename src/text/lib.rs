//! Text, spans and tokenization. Text is never normalized: words are byte ranges into it.

mod change;
pub mod code;
pub mod inline;
mod language;
mod printable;
mod sentence;
mod sentence_alignment;
mod sentence_boundaries;
mod severity;
pub mod similarity;
pub mod sketch;
pub mod spacing;
mod span;
pub mod ter;
pub mod tokens;
mod words;

pub use change::{Bias, Change};
pub use language::{AmbiguousLanguage, Language, LanguagePair, join_tags};
pub use printable::escape_for_terminal;
pub use sentence::{Gap, Sentence, SentencePair, SourceWord, TargetWord};
pub use sentence_alignment::{AlignedSentences, align_sentences};
pub use sentence_boundaries::{SentenceBoundary, find_sentence_boundaries, has_terminator_before};
pub use severity::Severity;
pub use span::Span;
pub use words::{Tokenization, is_unspaced};
