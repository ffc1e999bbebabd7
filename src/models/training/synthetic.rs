//! Synthetic examples from correct translations: unchanged, with injected errors, or cut to a
//! phrase.

use postedit_datasets::Example;
use postedit_datasets::injection::{AlignedReference, ErrorInjector, InjectedErrorKind};
use postedit_qe::Link;
use postedit_text::{LanguagePair, Sentence, SentencePair, SourceWord, TargetWord};
use rand::prelude::*;

use super::recipe::SyntheticDataConfig;

/// An example is skipped after this many references had no position for its error kind.
const MAX_INJECTION_ATTEMPTS: usize = 200;
const MAX_PHRASE_WORDS: usize = 5;
/// A sentence with several errors gives more training signal per forward pass.
const MAX_EXTRA_ERRORS: usize = 3;
/// Injected more often than other kinds: they are the hardest to detect and the costliest to miss.
const OVERSAMPLED_ERROR_KINDS: [InjectedErrorKind; 8] = [
    InjectedErrorKind::Contrast,
    InjectedErrorKind::Omission,
    InjectedErrorKind::Addition,
    InjectedErrorKind::Contrast,
    InjectedErrorKind::Negation,
    InjectedErrorKind::Omission,
    InjectedErrorKind::Addition,
    InjectedErrorKind::Contrast,
];

pub fn synthesize_examples(
    references: &[AlignedReference],
    languages: &LanguagePair,
    counts: SyntheticDataConfig,
    rng: &mut impl Rng,
) -> Vec<Example> {
    if references.is_empty() {
        return Vec::new();
    }
    let injector = ErrorInjector::new(references, languages);
    let mut order: Vec<&AlignedReference> = references.iter().collect();
    order.shuffle(rng);
    let mut reference_cycle = order.into_iter().cycle();
    let mut error_kinds = InjectedErrorKind::ALL
        .into_iter()
        .chain(OVERSAMPLED_ERROR_KINDS)
        .cycle();

    let mut examples: Vec<Example> = reference_cycle
        .by_ref()
        .take(counts.clean)
        .map(AlignedReference::to_clean_example)
        .collect();
    let injected_count = counts.injected + counts.minimal_pairs;
    for (index, error_kind) in error_kinds.by_ref().take(injected_count).enumerate() {
        let count = rng.random_range(0..=MAX_EXTRA_ERRORS);
        let extra_kinds: Vec<_> = InjectedErrorKind::ALL
            .into_iter()
            .chain(OVERSAMPLED_ERROR_KINDS)
            .sample(rng, count);
        let mut references = reference_cycle.by_ref().take(MAX_INJECTION_ATTEMPTS);
        let Some((injected, reference)) = references.find_map(|reference| {
            Some((
                injector.inject_errors(reference, error_kind, &extra_kinds, rng)?,
                reference,
            ))
        }) else {
            continue;
        };
        examples.push(injected);
        if index >= counts.injected {
            examples.push(reference.to_clean_example());
        }
    }
    for error_kind in error_kinds.take(counts.phrases.div_ceil(2)) {
        // Each phrase is used with and without its error, so that only the error separates the
        // labels.
        let minimal_pair = reference_cycle
            .by_ref()
            .take(MAX_INJECTION_ATTEMPTS)
            .find_map(|reference| {
                let phrase = extract_phrase(reference, rng)?;
                Some([
                    injector.inject_error(&phrase, error_kind, rng)?.example,
                    phrase.to_clean_example(),
                ])
            });
        examples.extend(minimal_pair.into_iter().flatten());
    }
    examples
}

/// Samples a short phrase pair that is consistent with the alignment: no link leaves it.
fn extract_phrase(reference: &AlignedReference, rng: &mut impl Rng) -> Option<AlignedReference> {
    let SentencePair { source, target } = &reference.pair;
    let start = rng.random_range(0..source.len());
    let sources = start..(start + rng.random_range(1..=MAX_PHRASE_WORDS)).min(source.len());
    let (inside, outside): (Vec<Link>, Vec<Link>) = reference
        .links
        .iter()
        .partition(|link| sources.contains(&link.source.0));
    let linked = inside.iter().map(|link| link.target.0);
    let targets = linked.clone().min()?..linked.max()? + 1;
    let is_consistent = sources
        .clone()
        .all(|word| inside.iter().any(|link| link.source.0 == word))
        && !outside.iter().any(|link| targets.contains(&link.target.0));
    let is_wordlike = |word| source.word(word).contains(char::is_alphanumeric);
    let shift_link = |link: &Link| Link {
        source: SourceWord(link.source.0 - sources.start),
        target: TargetWord(link.target.0 - targets.start),
        p: link.p,
    };
    (is_consistent && sources.clone().all(is_wordlike) && targets.len() <= sources.len() + 2).then(
        || AlignedReference {
            links: inside.iter().map(shift_link).collect(),
            pair: SentencePair {
                source: Sentence::from_words(sources.clone().map(|word| source.word(word))),
                target: Sentence::from_words(targets.clone().map(|word| target.word(word))),
            },
        },
    )
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use postedit_datasets::{Alignment, ExampleSource};
    use postedit_text::Tokenization;
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn each_minimal_pair_has_an_injected_error_and_its_unchanged_sentence() {
        let references = [
            ("we sold 12 red boats", "wir verkauften 12 rote Boote"),
            ("she painted 40 old doors", "sie strich 40 alte Türen"),
        ]
        .map(|(source, target)| AlignedReference {
            pair: SentencePair::new(source, target, Tokenization::Whitespace),
            links: Alignment::from_indices((0..5).map(|word| (word, word)), []).links,
        });
        let counts = SyntheticDataConfig {
            minimal_pairs: 8,
            ..SyntheticDataConfig::default()
        };
        let languages = "en-de".parse().unwrap();
        let examples = synthesize_examples(
            &references,
            &languages,
            counts,
            &mut ChaCha8Rng::seed_from_u64(1),
        );
        assert!(examples.len() >= 8);
        for pair in examples.chunks(2) {
            assert_eq!(
                [pair[0].origin, pair[1].origin],
                [ExampleSource::Synthetic, ExampleSource::Clean]
            );
            let original = references
                .iter()
                .find(|reference| reference.pair == pair[1].pair)
                .unwrap();
            assert_ne!(pair[0].pair, original.pair);
            let is_shared = |word: &&str| original.pair.source.words().any(|other| other == *word);
            assert!(pair[0].pair.source.words().filter(is_shared).count() >= 2);
        }
    }

    #[test]
    fn extracted_phrase_is_consistent_with_alignment() {
        let links = [(0, 0), (1, 1), (2, 1)].map(|(s, t)| Link {
            source: SourceWord(s),
            target: TargetWord(t),
            p: 1.0,
        });
        let pair = SentencePair::new(
            "old town hall .",
            "altes Rathaus .",
            Tokenization::Whitespace,
        );
        let (reference, mut rng) = (
            AlignedReference {
                pair,
                links: links.to_vec(),
            },
            ChaCha8Rng::seed_from_u64(1),
        );
        let phrases: BTreeSet<String> = (0..200)
            .filter_map(|_| extract_phrase(&reference, &mut rng))
            .map(|phrase| {
                format!(
                    "{}={}",
                    phrase.pair.source.text(),
                    phrase.pair.target.text()
                )
            })
            .collect();
        assert_eq!(
            Vec::from_iter(phrases),
            [
                "old town hall=altes Rathaus",
                "old=altes",
                "town hall=Rathaus"
            ]
        );
    }
}
