//! Finds the sentence boundaries in a segment, with ICU's rules.

use icu_segmenter::SentenceSegmenter;

use super::Sentence;

/// ICU has no abbreviation list, so a period after a capitalized word up to this length is
/// ambiguous: `Gov.`, `Hr.`.
const MAX_ABBREVIATION_LENGTH: usize = 3;

const SENTENCE_TERMINATORS: [char; 12] = [
    '.', '!', '?', '…', '。', '！', '？', '．', '؟', '۔', '।', '።',
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SentenceBoundary {
    /// The index of the first word after the boundary.
    pub word_index: usize,
    /// It follows a possible abbreviation or ordinal, or a line break without a terminator.
    pub is_ambiguous: bool,
}

/// The boundaries between two words of `segment`, in order. Pre-tokenized text has none.
pub fn find_sentence_boundaries(segment: &Sentence) -> Vec<SentenceBoundary> {
    if segment.words().eq(segment.text().split_whitespace()) {
        return Vec::new();
    }
    let spans = segment.spans();
    let to_boundary = |offset: usize| {
        // French puts a space before its closing quotation mark, so ICU breaks before it.
        let offset = match segment.text()[offset..].strip_prefix("» ") {
            Some(rest) => segment.text().len() - rest.len(),
            None => offset,
        };
        let word_index = spans.partition_point(|span| span.end <= offset);
        let is_between_words = word_index > 0 && spans.get(word_index)?.start >= offset;
        is_between_words.then(|| SentenceBoundary {
            word_index,
            is_ambiguous: !has_terminator_before(segment, word_index),
        })
    };
    let offsets = SentenceSegmenter::new(Default::default()).segment_str(segment.text());
    let mut boundaries: Vec<_> = offsets.filter_map(to_boundary).collect();
    boundaries.dedup();
    boundaries
}

/// Whether the punctuation before word `word_index` certainly ends a sentence.
pub fn has_terminator_before(segment: &Sentence, word_index: usize) -> bool {
    let mut has_period = false;
    for word in (0..word_index).rev().map(|index| segment.word(index)) {
        if word.contains(char::is_alphanumeric) {
            let may_be_abbreviation = word.starts_with(char::is_uppercase)
                && word.chars().count() <= MAX_ABBREVIATION_LENGTH
                && word_index < segment.len();
            return has_period && !may_be_abbreviation;
        } else if word == "." {
            has_period = true;
        } else if word.contains(SENTENCE_TERMINATORS) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Tokenization;

    /// Returns the word after each boundary, followed by `?` if the boundary is ambiguous.
    fn list_first_words(text: &str, tokenization: Tokenization) -> Vec<String> {
        let segment = Sentence::new(text, tokenization);
        let format_boundary = |boundary: SentenceBoundary| {
            let suffix = if boundary.is_ambiguous { "?" } else { "" };
            format!("{}{suffix}", segment.word(boundary.word_index))
        };
        let boundaries = find_sentence_boundaries(&segment).into_iter();
        boundaries.map(format_boundary).collect()
    }

    #[test]
    fn abbreviations_ordinals_and_line_breaks_are_ambiguous() {
        let text = "Gov. Lee kam am 3. Mai. „Warum?“ Niemand\nwusste es.";
        assert_eq!(
            list_first_words(text, Tokenization::Raw),
            ["Lee?", "Mai?", "„?", "Niemand", "wusste?"]
        );
    }

    #[test]
    fn unspaced_text_is_split_after_its_terminators() {
        assert_eq!(
            list_first_words("下雨了。我们回家！", Tokenization::Raw),
            ["我们"]
        );
    }

    #[test]
    fn a_french_closing_quotation_mark_ends_its_sentence() {
        assert_eq!(
            list_first_words("« Il pleut. » Nous restons.", Tokenization::Raw),
            ["Nous"]
        );
    }

    #[test]
    fn pretokenized_text_has_no_boundaries() {
        for text in ["It rains . We stay .", "It rains. We stay."] {
            assert!(list_first_words(text, Tokenization::Whitespace).is_empty());
        }
    }
}
