//! Post-edits with the suggestion model, at the edits that the QE model predicts.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::Result;
use postedit_qe::{
    Assessment, Candidate, Edit, InfillRequest, Scores, Sensitivity, Suggester, Thresholds, logit,
};
use postedit_text::{Gap, Sentence, SentencePair, Tokenization};

/// The suggestion model generates too few subwords to replace a longer span.
const MAX_REPLACED_WORDS: usize = 6;

pub struct InfillingPostEditor {
    pub suggester: Box<dyn Suggester>,
    pub thresholds: Thresholds,
    pub conservativeness: f32,
}

impl InfillingPostEditor {
    pub fn post_edit(&self, pairs: &[SentencePair], scores: &[Scores]) -> Result<Vec<Sentence>> {
        let (mut requests, mut edit_spans) = (Vec::new(), Vec::new());
        for (pair, scores) in pairs.iter().zip(scores) {
            let mut pair_spans = Vec::new();
            for edit in Assessment::new(pair, scores, Sensitivity::Thorough, self.thresholds).edits
            {
                if let Some(replaced) = find_replaced_range(&edit) {
                    pair_spans.push((replaced.clone(), edit.p));
                    requests.push(InfillRequest {
                        pair: pair.clone(),
                        target_range: replaced,
                        source_words: edit.source,
                    });
                }
            }
            edit_spans.push(pair_spans);
        }
        let mut responses = self.suggester.suggest_batch(&requests)?.into_iter();
        let rewritten = |(pair, edit_spans): (&SentencePair, Vec<(Range<usize>, f32)>)| {
            let old: Vec<_> = pair.target.words().map(str::to_owned).collect();
            let (mut words, mut next_word) = (Vec::new(), 0);
            for ((replaced, p), candidates) in edit_spans.into_iter().zip(responses.by_ref()) {
                // An insertion may fall inside a span that was just replaced.
                if let Some(new) = self
                    .select_candidate(pair, p, &candidates)
                    .filter(|_| replaced.start >= next_word)
                {
                    words.extend_from_slice(&old[next_word..replaced.start]);
                    words.extend(new.words().map(str::to_owned));
                    next_word = replaced.end;
                }
            }
            Sentence::from_words(words.iter().chain(&old[next_word..]))
        };
        Ok(pairs.iter().zip(edit_spans).map(rewritten).collect())
    }

    /// Returns the best candidate after the novelty penalty, if its log-odds against no change are
    /// positive. `p` is the span's error probability.
    fn select_candidate(
        &self,
        pair: &SentencePair,
        p: f32,
        candidates: &[Candidate],
    ) -> Option<Sentence> {
        let known_words: HashSet<&str> = pair.source.words().chain(pair.target.words()).collect();
        let scored = candidates.iter().map(|candidate| {
            let words = Sentence::new(candidate.text.as_str(), Tokenization::Raw);
            let novel_word_count = words
                .words()
                .filter(|word| !known_words.contains(word))
                .count();
            (
                logit(p) + candidate.p.ln() - self.conservativeness * novel_word_count as f32,
                words,
            )
        });
        let (log_odds, words) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        (log_odds > 0.0).then_some(words)
    }
}

/// `None` if the edit's target words are discontiguous or exceed [`MAX_REPLACED_WORDS`].
fn find_replaced_range(edit: &Edit) -> Option<Range<usize>> {
    if let Some(Gap(gap)) = edit.gap {
        return Some(gap..gap);
    }
    let words = edit.target.first()?.0..edit.target.last()?.0 + 1;
    (words.len() == edit.target.len() && words.len() <= MAX_REPLACED_WORDS).then_some(words)
}

#[cfg(test)]
mod tests {
    use postedit_qe::ErrorProbabilities;

    use super::*;

    struct FixedSuggester;

    impl Suggester for FixedSuggester {
        fn suggest(
            &self,
            _: &InfillRequest,
            _: &dyn Fn() -> bool,
        ) -> Result<Option<Vec<Candidate>>> {
            let candidate = |text: &str, p| Candidate {
                text: text.into(),
                p,
            };
            Ok(Some(vec![candidate("weiße", 0.4), candidate("white", 0.3)]))
        }
    }

    #[test]
    fn conservativeness_selects_novel_word_known_word_or_no_change() {
        let post_edit = |p: f32, conservativeness: f32| {
            let pair = SentencePair::new("white cats", "schwarze Katzen", Tokenization::Whitespace);
            let mut probabilities = ErrorProbabilities::filled(0.0, 2, 2);
            probabilities.target[0] = p;
            let (suggester, thresholds) = (Box::new(FixedSuggester), Thresholds::default());
            let post_editor = InfillingPostEditor {
                suggester,
                thresholds,
                conservativeness,
            };
            let rewritten =
                post_editor.post_edit(&[pair], &[Scores::without_links(probabilities, 0.0)]);
            rewritten.unwrap()[0].text().to_owned()
        };
        assert_eq!(post_edit(0.9, 0.0), "weiße Katzen");
        assert_eq!(post_edit(0.9, 1.0), "white Katzen");
        assert_eq!(post_edit(0.6, 0.0), "schwarze Katzen");
        assert_eq!(post_edit(0.6, -1.0), "weiße Katzen");
    }
}
