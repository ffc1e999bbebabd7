//! Sample sentence pairs, and a comparison of their scores. `postedit-baselines` includes this file.

use postedit_qe::Scores;
use postedit_text::{SentencePair, Tokenization};

pub fn create_pair(source: &str, target: &str) -> SentencePair {
    SentencePair::new(source, target, Tokenization::Whitespace)
}

pub fn create_unequal_length_pairs() -> [SentencePair; 3] {
    [
        create_pair("red cat", "rot hund"),
        create_pair("big dog eats red fish now", "gross isst"),
        create_pair("cat", "alt katze isst fisch"),
    ]
}

#[track_caller]
pub fn assert_close(left: &Scores, right: &Scores) {
    let numbers = |scores: &Scores| -> Vec<f32> {
        let probabilities = [
            &scores.error_probabilities.focused,
            &scores.error_probabilities.thorough,
        ]
        .map(|r| [&r.source[..], &r.target, &r.gaps].concat());
        let links = scores
            .links
            .iter()
            .map(|link| link.p)
            .chain(scores.gap_links.iter().map(|link| link.p));
        probabilities
            .concat()
            .into_iter()
            .chain(links)
            .chain([scores.hter])
            .collect()
    };
    let (left, right) = (numbers(left), numbers(right));
    assert_eq!(left.len(), right.len());
    assert!(
        left.iter().zip(&right).all(|(a, b)| (a - b).abs() < 1e-3),
        "{left:?}\n{right:?}"
    );
}
