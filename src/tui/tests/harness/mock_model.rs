//! A mock estimator and suggester, backed by lookup tables.

use postedit_pipeline::{ScoreRequest, ScoredPair};
use postedit_qe::{
    BySensitivity, Candidate, ErrorProbabilities, GapLink, InfillRequest, Link, Scores, SkipReason,
};
use postedit_text::{Gap, Sentence, SentencePair, SourceWord, TargetWord, Tokenization};

/// Error probabilities. Other words have 0.004. `thorough` adds 0.25 to the listed ones.
const ERROR_PROBABILITIES: [(&str, f32); 9] = [
    ("schwarze", 0.93),
    ("黑", 0.93),
    ("ja", 0.81),
    ("吗", 0.81),
    ("Bank", 0.55),
    ("halt", 0.62),
    ("wohl", 0.62),
    ("Montag", 0.3),
    ("Plan", 0.05),
];

/// Equal words are linked too.
const LINKS: &str = "I=Ich I=我 like=mag like=喜欢 white=schwarze white=weiße white=黑 white=白 cats=Katzen \
    cats=猫 and=und dogs=Hunde .=。 We=Wir have=haben approved=genehmigt the=den plan=Plan on=am \
    Tuesday=Montag shore=Bank";

/// Source words that count as omitted unless linked, and the target words that precede the gap.
const OMISSIONS: [(&str, [&str; 2]); 2] = [("and", ["Katzen", "猫"]), ("dogs", ["Katzen", "猫"])];

/// Candidates and their probabilities, keyed by the last source word of the request.
const CANDIDATES: [(&str, &str, f32); 7] = [
    ("Tuesday", "Dienstag", 0.7),
    ("white", "weiße", 0.8),
    ("white", "helle", 0.1),
    ("white", "", 0.05),
    ("dogs", "und Hunde", 0.9),
    ("like", "liebe", 0.4),
    ("shore", "Küste", 0.3),
];

pub fn suggest_candidates(request: &InfillRequest) -> Vec<Candidate> {
    let source = request
        .source_words
        .last()
        .map(|word| request.pair.source.word(word.0));
    let found = CANDIDATES.iter().filter(|(word, ..)| Some(*word) == source);
    found
        .map(|&(_, text, p)| Candidate {
            text: text.into(),
            p,
        })
        .collect()
}

pub fn analyze_request(request: &ScoreRequest) -> ScoredPair {
    let pair = SentencePair::new(&request.source, &request.target, Tokenization::Raw);
    let scores = match SkipReason::from_pair(&pair) {
        Some(reason) => Err(reason.into()),
        None => Ok(score_pair(&pair)),
    };
    ScoredPair { pair, scores }
}

fn score_pair(pair: &SentencePair) -> Scores {
    let table: Vec<_> = LINKS
        .split_whitespace()
        .filter_map(|link| link.split_once('='))
        .collect();
    let (mut links, mut gap_links) = (Vec::new(), Vec::new());
    for (index, word) in pair.source.words().enumerate() {
        let source = SourceWord(index);
        let linked = pair
            .target
            .words()
            .position(|other| other == word || table.contains(&(word, other)));
        let omission = OMISSIONS.iter().find(|(missing, _)| *missing == word);
        let before = omission.and_then(|(_, before)| {
            pair.target
                .words()
                .position(|other| before.contains(&other))
        });
        match (linked, before) {
            (Some(target), _) => links.push(Link {
                source,
                target: TargetWord(target),
                p: 0.9,
            }),
            (None, Some(before)) => gap_links.push(GapLink {
                source,
                gap: Gap(before + 1),
                p: 0.8,
            }),
            (None, None) => {}
        }
    }
    let build_probabilities = |offset: f32| {
        let score_words = |sentence: &Sentence| -> Vec<f32> {
            let probability = |word| {
                ERROR_PROBABILITIES
                    .iter()
                    .find(|(listed_word, _)| *listed_word == word)
                    .map_or(0.004, |(_, p)| (p + offset).min(0.99))
            };
            sentence.words().map(probability).collect()
        };
        let mut probabilities = ErrorProbabilities {
            source: score_words(&pair.source),
            target: score_words(&pair.target),
            gaps: vec![0.002; pair.target.len() + 1],
        };
        for link in &gap_links {
            (
                probabilities.source[link.source.0],
                probabilities.gaps[link.gap.0],
            ) = (0.6, 0.6);
        }
        probabilities
    };
    let probabilities = BySensitivity {
        focused: build_probabilities(0.0),
        thorough: build_probabilities(0.25),
    };
    let hter = probabilities.focused.target.iter().sum::<f32>() / pair.target.len() as f32;
    Scores {
        error_probabilities: probabilities,
        links,
        gap_links,
        hter,
        ..Scores::default()
    }
}
