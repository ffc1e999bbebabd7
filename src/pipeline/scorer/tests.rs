use std::sync::{Arc, Mutex};

use postedit_qe::{Assessment, ErrorProbabilities, Link, Operation, Sensitivity, Thresholds};
use postedit_text::{SourceWord, TargetWord, Tokenization};

use super::*;

/// The target text of each pair that the estimator received.
type EstimatorLog = Arc<Mutex<Vec<String>>>;

/// Links words by index. Gives 0.9 to numbers, to periods and to target words that start with `X`.
struct FakeEstimator(ModelCard, EstimatorLog);

impl Estimator for FakeEstimator {
    fn card(&self) -> &ModelCard {
        &self.0
    }

    fn estimate(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        let estimate_pair = |SentencePair { source, target }: &SentencePair| {
            self.1.lock().unwrap().push(target.text().to_owned());
            let is_bad =
                |word: &str| word.starts_with(|c: char| "X.".contains(c) || c.is_numeric());
            let probabilities = ErrorProbabilities {
                target: target
                    .words()
                    .map(|word| if is_bad(word) { 0.9 } else { 0.0 })
                    .collect(),
                ..ErrorProbabilities::filled(0.0, source.len(), target.len())
            };
            let create_link = |index| Link {
                source: SourceWord(index),
                target: TargetWord(index),
                p: 1.0,
            };
            Scores {
                links: (0..source.len().min(target.len()))
                    .map(create_link)
                    .collect(),
                lacks_links: false,
                ..Scores::without_links(probabilities, target.len() as f32 / 10.0)
            }
        };
        Ok(pairs.iter().map(estimate_pair).collect())
    }
}

#[derive(Clone, Default)]
struct SharedCache(Arc<Mutex<HashMap<SentencePair, Scores>>>);

impl PersistentCache for SharedCache {
    fn get(&mut self, pair: &SentencePair) -> Option<Scores> {
        self.0.lock().unwrap().get(pair).cloned()
    }

    fn put(&mut self, pair: &SentencePair, raw_scores: &Scores) {
        self.0
            .lock()
            .unwrap()
            .insert(pair.clone(), raw_scores.clone());
    }
}

fn create_scorer(cache: &SharedCache) -> (Scorer<'static>, EstimatorLog) {
    let card = ModelCard {
        decode_config: DecodeConfig::for_one_pass(),
        ..ModelCard::default()
    };
    let (lookup, log) = (
        ScoreLookup::with_cache(cache.clone(), &card),
        EstimatorLog::default(),
    );
    let scorer = Scorer::from_estimator(Box::new(FakeEstimator(card, log.clone())));
    (scorer.with_lookup(lookup), log)
}

const SOURCE: &str = "The gates opened. Many visitors arrived early.";

#[test]
fn repeated_pairs_are_scored_once_and_the_cache_holds_raw_outputs() {
    let pairs = ["1,48", "", "1,48", "1,84"]
        .map(|target| SentencePair::new("1.48", target, Tokenization::Raw));
    let list_probabilities = |mut scorer: Scorer| -> Vec<_> {
        let results = scorer.score(&pairs).unwrap().into_iter();
        results
            .map(|result| result.map(|scores| scores.error_probabilities.focused.target[0]))
            .collect()
    };
    let (cache, skipped) = (SharedCache::default(), Err(SkipReason::EmptyTarget));
    let (scorer, log) = create_scorer(&cache);
    assert_eq!(
        list_probabilities(scorer),
        [Ok(0.0), skipped, Ok(0.0), Ok(0.9)]
    );
    assert_eq!(*log.lock().unwrap(), ["1,48", "1,84"]);

    let card = ModelCard::default();
    let lookup = ScoreLookup::with_cache(cache, &card);
    let without_rules = Scorer::new(card, || panic!("every pair is cached")).with_lookup(lookup);
    assert_eq!(
        list_probabilities(without_rules),
        [Ok(0.9), skipped, Ok(0.9), Ok(0.9)]
    );
}

#[test]
fn only_the_changed_sentence_of_a_paragraph_is_scored_again() {
    let (mut scorer, log) = create_scorer(&SharedCache::default());
    for target in [
        "Die Tore öffneten. Viele Gäste kamen früh.",
        "Die Tore öffneten. Viele Besucher kamen früh.",
    ] {
        scorer
            .score([&SentencePair::new(SOURCE, target, Tokenization::Raw)])
            .unwrap();
    }
    assert_eq!(
        *log.lock().unwrap(),
        [
            "Die Tore öffneten.",
            "Viele Gäste kamen früh.",
            "Viele Besucher kamen früh."
        ]
    );
}

#[test]
fn a_pretokenized_paragraph_is_scored_whole() {
    let (mut scorer, log) = create_scorer(&SharedCache::default());
    let target = "Die Tore öffneten. Viele Gäste kamen früh.";
    scorer
        .score([&SentencePair::new(SOURCE, target, Tokenization::Whitespace)])
        .unwrap();
    assert_eq!(*log.lock().unwrap(), [target]);
}

#[test]
fn joined_scores_index_the_paragraph_and_no_edit_spans_two_sentences() {
    let (mut scorer, _) = create_scorer(&SharedCache::default());
    let pair = SentencePair::new(
        SOURCE,
        "Die Tore öffneten. Xiele Gäste kamen früh!",
        Tokenization::Raw,
    );
    let scores = scorer.score([&pair]).unwrap().remove(0).unwrap();
    assert_eq!(scores.error_probabilities.focused.gaps.len(), 10);
    assert!((scores.hter - (4.0 * 0.4 + 5.0 * 0.5) / 9.0).abs() < 1e-6);
    let edits = Assessment::new(&pair, &scores, Sensitivity::Focused, Thresholds::default()).edits;
    let actual: Vec<_> = edits
        .into_iter()
        .map(|edit| (edit.op, edit.source, edit.target))
        .collect();
    let expected = [3, 4].map(|index| {
        (
            Operation::Rep,
            vec![SourceWord(index)],
            vec![TargetWord(index)],
        )
    });
    assert_eq!(actual, expected);
}
