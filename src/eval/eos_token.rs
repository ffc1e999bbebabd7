//! The WMT22 MQM sets end each translation with an `<EOS>` token, whose tag represents all
//! omissions. Their sources are untokenized, and their targets keep the tokenizer's escapes.

use postedit_qe::ErrorProbabilities;
use postedit_text::{Sentence, SentencePair, Tokenization};

use super::ScoredSegment;

const EOS_TOKEN: &str = "<EOS>";
const ESCAPES: [(&str, &str); 3] = [("&apos;", "'"), ("&quot;", "\""), ("&amp;", "&")];

/// Strips `<EOS>`, unescapes the targets and tokenizes the sources. Returns `None` unless every
/// target ends in `<EOS>`.
pub fn strip_eos_tokens(pairs: &[SentencePair]) -> Option<Vec<SentencePair>> {
    let stripped = |pair: &SentencePair| {
        let rest = pair.target.text().trim_end().strip_suffix(EOS_TOKEN)?;
        let unescape = |text: String, (escape, character)| text.replace(escape, character);
        let rest = ESCAPES.into_iter().fold(rest.to_owned(), unescape);
        let target = Sentence::new(rest, Tokenization::Whitespace);
        (target.len() + 1 == pair.target.len()).then(|| SentencePair {
            source: Sentence::new(pair.source.text(), Tokenization::Raw),
            target,
        })
    };
    pairs.iter().map(stripped).collect()
}

/// Appends the `<EOS>` token again, with the maximum gap probability as its error probability.
pub fn restore_eos_token(segment: &mut ScoredSegment, original: &SentencePair) {
    segment.pair.target = original.target.clone();
    let Some(scores) = &mut segment.scores else {
        return;
    };
    let extend = |probabilities: &mut ErrorProbabilities| {
        probabilities
            .target
            .push(probabilities.gaps.iter().copied().fold(0.0, f32::max));
        probabilities.gaps.push(0.0);
    };
    extend(&mut scores.error_probabilities.focused);
    extend(&mut scores.error_probabilities.thorough);
    (scores.major_probabilities, scores.deletion_probabilities) = (None, None);
}

#[cfg(test)]
mod tests {
    use postedit_qe::{BySensitivity, Scores};

    use super::*;

    #[test]
    fn eos_token_is_stripped_and_restored_with_max_gap_probability() {
        let pair = |target| SentencePair::new("It's red.", target, Tokenization::Whitespace);
        assert_eq!(strip_eos_tokens(&[pair("rot <EOS>"), pair("rot")]), None);

        let original = pair("&quot; rot <EOS>");
        let stripped = strip_eos_tokens(std::slice::from_ref(&original))
            .unwrap()
            .remove(0);
        assert!(stripped.target.words().eq(["\"", "rot"]));
        assert_eq!(stripped.source.words().last(), Some("."));

        let mut probabilities = ErrorProbabilities::filled(0.1, stripped.source.len(), 2);
        probabilities.gaps[1] = 0.7;
        let probabilities = BySensitivity {
            focused: probabilities.clone(),
            thorough: probabilities,
        };
        let mut segment = ScoredSegment {
            pair: stripped,
            scores: Some(Scores {
                error_probabilities: probabilities,
                ..Scores::default()
            }),
        };
        restore_eos_token(&mut segment, &original);
        assert_eq!(
            segment.scores.unwrap().error_probabilities.focused.target,
            [0.1, 0.1, 0.7]
        );
    }
}
