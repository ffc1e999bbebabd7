//! Clears the error probability of correct numbers. The tagger cannot tell a converted time or a
//! local decimal separator from a wrong value, and the number check can.

use postedit_text::{Sentence, SentencePair, Span};

use crate::Scores;

/// The byte spans of the numerals that have an equivalent on the other side.
#[derive(Clone, Debug, Default)]
pub struct AcceptedNumbers {
    pub source: Vec<Span>,
    pub target: Vec<Span>,
}

/// Sets the `focused` probability of each accepted number to 0, and also that of the source words linked
/// to it, since a link with one BAD end makes both ends REP.
pub fn clear_accepted_numbers(pair: &SentencePair, scores: &mut Scores, numbers: &AcceptedNumbers) {
    let is_source_accepted = mask_covered_words(&pair.source, &numbers.source);
    let is_target_accepted = mask_covered_words(&pair.target, &numbers.target);
    let probabilities = &mut scores.error_probabilities.focused;
    for (side, mask) in [
        (&mut probabilities.source, &is_source_accepted),
        (&mut probabilities.target, &is_target_accepted),
    ] {
        let accepted = side.iter_mut().zip(mask).filter(|(_, is_set)| **is_set);
        accepted.for_each(|(probability, _)| *probability = 0.0);
    }
    for link in scores.links.iter().filter(|link| link.is_above_threshold()) {
        if is_target_accepted[link.target.0] {
            probabilities.source[link.source.0] = 0.0;
        }
    }
}

fn mask_covered_words(sentence: &Sentence, spans: &[Span]) -> Vec<bool> {
    let (words, mut mask) = (sentence.spans(), vec![false; sentence.len()]);
    for span in spans {
        let start = words.partition_point(|word| word.start < span.start);
        let end = words.partition_point(|word| word.end <= span.end);
        mask[start..end.max(start)].fill(true);
    }
    mask
}

#[cfg(test)]
mod tests {
    use postedit_text::Tokenization;

    use super::*;
    use crate::ErrorProbabilities;
    use crate::decode::create_links;

    #[test]
    fn only_whole_numbers_and_their_source_words_are_cleared() {
        let pair = SentencePair::new("7 pm 3-day", "19 Uhr 3-tägig", Tokenization::Whitespace);
        let mut scores = Scores {
            links: create_links(&[(0, 0), (1, 0), (2, 2)]),
            ..Scores::without_links(ErrorProbabilities::filled(0.5, 3, 3), 0.0)
        };
        let numbers = AcceptedNumbers {
            source: vec![Span::new(0, 1), Span::new(5, 6)],
            target: vec![Span::new(0, 2), Span::new(7, 8)],
        };
        clear_accepted_numbers(&pair, &mut scores, &numbers);
        let probabilities = scores.error_probabilities;
        assert_eq!(probabilities.focused.source, [0.0, 0.0, 0.5]);
        assert_eq!(probabilities.focused.target, [0.0, 0.5, 0.5]);
        assert_eq!(probabilities.thorough.target, [0.5; 3]);
    }
}
