use postedit_qe::{GapTag, RefinedTags, TargetTag};
use postedit_text::Tokenization;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::*;

/// `pairs` must be word-for-word translations: the alignment is the diagonal.
fn create_references(pairs: &[(&str, &str)], tokenization: Tokenization) -> Vec<AlignedReference> {
    let reference = |&(source, target): &(&str, &str)| {
        let pair = SentencePair::new(source, target, tokenization);
        assert_eq!(pair.source.len(), pair.target.len(), "{source}");
        let links =
            Alignment::from_indices((0..pair.source.len()).map(|word| (word, word)), []).links;
        AlignedReference { pair, links }
    };
    pairs.iter().map(reference).collect()
}

fn german_references() -> Vec<AlignedReference> {
    let pairs = [
        (
            "Anna buys 25 green apples, not pears.",
            "Anna kauft 25 grüne Äpfel, nicht Birnen.",
        ),
        (
            "Today sells Jonas 1998 old books.",
            "Heute verkauft Jonas 1998 alte Bücher.",
        ),
        (
            "Maria buys small chairs, large tables.",
            "Maria kauft kleine Stühle, große Tische.",
        ),
    ];
    create_references(&pairs, Tokenization::Raw)
}

fn chinese_references() -> Vec<AlignedReference> {
    let pairs = [
        (
            "Anna not likes 25 green apples .",
            "安娜 不 喜欢 25 绿色 苹果 。",
        ),
        (
            "Jonas today sells 1998 old books .",
            "约翰 今天 出售 1998 古老 书籍 。",
        ),
    ];
    create_references(&pairs, Tokenization::Whitespace)
}

fn inject_errors(
    references: &[AlignedReference],
    languages: &str,
    kind: InjectedErrorKind,
) -> Vec<InjectedError> {
    let injector = ErrorInjector::new(references, &languages.parse().unwrap());
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let references = references.iter().cycle().take(30);
    references
        .filter_map(|reference| injector.inject_error(reference, kind, &mut rng))
        .collect()
}

#[test]
fn every_error_kind_refines_to_its_correcting_operation() {
    for (references, languages) in [
        (german_references(), "en-de"),
        (chinese_references(), "en-zh"),
    ] {
        for kind in InjectedErrorKind::ALL {
            let errors = inject_errors(&references, languages, kind);
            assert!(!errors.is_empty(), "{languages} {kind}");
            for InjectedError { example, op, .. } in errors {
                assert!(
                    references
                        .iter()
                        .all(|reference| reference.pair != example.pair)
                );
                assert!(example.hter > Some(0.0));
                let alignment = example.alignment.as_ref().unwrap();
                let tags = RefinedTags::new(&example.tags, &alignment.links);
                let actual = [
                    tags.target.contains(&TargetTag::Rep),
                    tags.gaps.contains(&GapTag::Ins),
                    tags.target.contains(&TargetTag::Del),
                ];
                let expected =
                    [Operation::Rep, Operation::Ins, Operation::Del].map(|one| one == op);
                assert_eq!(actual, expected, "{example:?}");
                assert_eq!(alignment.gap_links.is_empty(), op != Operation::Ins);
            }
        }
    }
}

#[test]
fn injection_preserves_spacing_and_initial_capital() {
    for kind in InjectedErrorKind::ALL {
        for InjectedError { example, .. } in inject_errors(&german_references(), "en-de", kind) {
            let text = example.pair.target.text();
            assert!(
                !["  ", " ,", " ."]
                    .iter()
                    .any(|pattern| text.contains(pattern)),
                "{text}"
            );
            assert!(
                !text.starts_with(char::is_lowercase) || kind == InjectedErrorKind::Untranslated,
                "{text}"
            );
        }
    }
}

#[test]
fn french_negation_removal_drops_both_particles() {
    let references = create_references(
        &[("he does sleep not", "il ne dort pas")],
        Tokenization::Whitespace,
    );
    let errors = inject_errors(&references, "en-fr", InjectedErrorKind::Negation);
    let omissions: Vec<_> = errors
        .iter()
        .filter(|injected| injected.op == Operation::Ins)
        .collect();
    assert!(!omissions.is_empty());
    assert!(
        omissions
            .iter()
            .all(|injected| injected.example.pair.target.text() == "il dort")
    );
}

#[test]
fn number_error_requires_a_number_in_the_reference() {
    assert!(
        inject_errors(
            &german_references()[2..],
            "en-de",
            InjectedErrorKind::Number
        )
        .is_empty()
    );
}

#[test]
fn multiple_errors_respect_min_distance_and_keep_their_tags() {
    let pairs = [(
        "in 1998 sold he of them all 25",
        "in 1998 verkaufte er von ihnen alle 25",
    )];
    let references = create_references(&pairs, Tokenization::Whitespace);
    let injector = ErrorInjector::new(&references, &"en-de".parse().unwrap());
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let mut max_changed = 0;
    for _ in 0..20 {
        let additional = [InjectedErrorKind::Number; 3];
        let example = injector
            .inject_errors(
                &references[0],
                InjectedErrorKind::Number,
                &additional,
                &mut rng,
            )
            .unwrap();
        let words = example
            .pair
            .target
            .words()
            .zip(references[0].pair.target.words());
        let changed: Vec<_> = words.map(|(after, before)| after != before).collect();
        assert_eq!(
            (&example.tags.source, &example.tags.target),
            (&changed, &changed)
        );
        max_changed = max_changed.max(changed.iter().filter(|&&changed| changed).count());
    }
    assert_eq!(max_changed, 2);
}
