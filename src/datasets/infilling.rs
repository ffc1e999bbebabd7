//! Builds span-infilling examples from post-edits and reference translations.

use std::ops::Range;

use postedit_qe::InfillRequest;
use postedit_text::ter::{EditStep, Ter};
use postedit_text::{Sentence, SentencePair, SourceWord};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::Example;
use super::example::is_punctuation;
use super::injection::AlignedReference;
use super::wets::LabeledInfillRequest;

/// Maximum words in a replaced span or its replacement. A longer change is a rewrite.
const MAX_WORDS: usize = 4;
/// The lengths, in words, from which a masked span's length is sampled uniformly.
const SPAN_LENGTHS: [usize; 6] = [1, 1, 1, 2, 2, 3];
/// Minimum unmasked words between two masked spans, so that each has context for agreement.
const MIN_SPAN_DISTANCE: usize = 2;

/// One example per edit of at most `MAX_WORDS` words, with the unedited MT as context.
pub fn extract_edit_examples(example: &Example, post_edit: &Sentence) -> Vec<LabeledInfillRequest> {
    let target = &example.pair.target;
    let is_kept = |step: &EditStep| {
        let indices = step.target().zip(step.post_edit());
        indices.is_some_and(|(old, new)| target.word(old) == post_edit.word(new))
    };
    let (mut examples, mut start) = (Vec::new(), 0);
    for run in Ter::without_shifts(target, post_edit).steps.split(is_kept) {
        let replaced = start..start + run.iter().filter_map(|step| step.target()).count();
        let expected = run.iter().filter_map(|step| step.post_edit());
        let expected = Sentence::from_words(expected.map(|word| post_edit.word(word)));
        start = replaced.end + 1;
        if !run.is_empty() && replaced.len().max(expected.len()) <= MAX_WORDS {
            let source = aligned_source_words(example, &replaced);
            examples.push(LabeledInfillRequest {
                request: InfillRequest {
                    pair: example.pair.clone(),
                    target_range: replaced,
                    source_words: source,
                },
                expected,
            });
        }
    }
    examples
}

fn aligned_source_words(example: &Example, replaced: &Range<usize>) -> Vec<SourceWord> {
    let Some(alignment) = &example.alignment else {
        return Vec::new();
    };
    let linked = alignment
        .links
        .iter()
        .filter(|link| replaced.contains(&link.target.0));
    let is_near = |gap| (replaced.start..=replaced.end).contains(&gap);
    let missing = alignment
        .gap_links
        .iter()
        .filter(|link| is_near(link.gap.0));
    linked
        .map(|link| link.source)
        .chain(missing.map(|link| link.source))
        .collect()
}

/// Samples a span from one of `starts`, weighted toward long words, which cannot be predicted
/// without the source.
fn sample_span(starts: &[usize], target: &Sentence, rng: &mut impl Rng) -> Option<Range<usize>> {
    let weight = |&start: &usize| match target.word(start) {
        word if is_punctuation(word) => 0,
        word => word.len().min(8),
    };
    let start = *starts.choose_weighted(rng, weight).ok()?;
    Some(start..(start + SPAN_LENGTHS.choose(rng)?).min(target.len()))
}

/// Deletes a short span of `reference`'s target, or replaces it with a word of `other`. If
/// `reference` has links, the span starts at an aligned word.
pub fn mask_random_span(
    reference: &AlignedReference,
    other: &Sentence,
    rng: &mut impl Rng,
) -> Option<LabeledInfillRequest> {
    let target = &reference.pair.target;
    let starts = match &reference.links[..] {
        [] => (0..target.len()).collect::<Vec<_>>(),
        links => links.iter().map(|link| link.target.0).collect::<Vec<_>>(),
    };
    let words = sample_span(&starts, target, rng)?;
    let start = words.start;
    let distractor = (rng.random_bool(0.3) && !other.is_empty())
        .then(|| other.word(rng.random_range(0..other.len())));
    let rest = target
        .words()
        .take(start)
        .chain(distractor)
        .chain(target.words().skip(words.end));
    let linked = reference
        .links
        .iter()
        .filter(|link| words.contains(&link.target.0));
    Some(LabeledInfillRequest {
        request: InfillRequest {
            pair: SentencePair {
                source: reference.pair.source.clone(),
                target: Sentence::from_words(rest),
            },
            target_range: start..start + usize::from(distractor.is_some()),
            source_words: linked.map(|link| link.source).collect(),
        },
        expected: Sentence::from_words(words.map(|word| target.word(word))),
    })
}

/// Swaps the translation direction: masks a span of the source, to be predicted from the corrected
/// translation. Unlike a translation, the source is original text.
pub fn mask_source_span(
    LabeledInfillRequest { request, expected }: &LabeledInfillRequest,
    rng: &mut impl Rng,
) -> Option<LabeledInfillRequest> {
    let SentencePair { source, target } = &request.pair;
    let before = target.words().take(request.target_range.start);
    let after = target.words().skip(request.target_range.end);
    let pair = SentencePair {
        source: Sentence::from_words(before.chain(expected.words()).chain(after)),
        target: source.clone(),
    };
    let (links, empty) = (Vec::new(), Sentence::from_words([""; 0]));
    mask_random_span(&AlignedReference { pair, links }, &empty, rng)
}

/// Samples up to `count` target spans within `max_distance` words of `request.replaced`, at least
/// `MIN_SPAN_DISTANCE` words from it and from each other.
pub fn sample_additional_spans(
    request: &InfillRequest,
    count: usize,
    max_distance: usize,
    rng: &mut impl Rng,
) -> Vec<Range<usize>> {
    let (target, mut selected) = (&request.pair.target, vec![request.target_range.clone()]);
    let window = request.target_range.start.saturating_sub(max_distance)
        ..(request.target_range.end + max_distance).min(target.len());
    for _ in 0..count {
        let is_free = |&word: &usize| {
            let is_separated = |span: &Range<usize>| {
                word + MIN_SPAN_DISTANCE < span.start || word >= span.end + MIN_SPAN_DISTANCE
            };
            window.contains(&word) && selected.iter().all(is_separated)
        };
        let free: Vec<_> = window.clone().filter(is_free).collect();
        let span = sample_span(&free, target, rng)
            .map(|span| span.start..span.start + span.clone().take_while(is_free).count());
        selected.extend(span);
    }
    selected.split_off(1)
}

#[cfg(test)]
mod tests {
    use postedit_text::Tokenization;
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::derive_example;

    #[test]
    fn each_edit_run_yields_one_example() {
        let pair = SentencePair::new("x", "a b c d e f", Tokenization::Whitespace);
        let post_edit = Sentence::new("a B C2 d new e", Tokenization::Whitespace);
        let examples =
            extract_edit_examples(&derive_example(&pair, &post_edit, &[], &[]), &post_edit);
        let mut words: Vec<&str> = pair.target.words().collect();
        for change in examples.iter().rev() {
            words.splice(change.request.target_range.clone(), change.expected.words());
        }
        assert!(post_edit.words().eq(words));
        assert_eq!(
            (
                examples[0].request.target_range.clone(),
                examples[0].expected.text()
            ),
            (1..3, "B C2")
        );
    }

    fn create_example() -> LabeledInfillRequest {
        let pair = SentencePair::new("x", "a b c d e f g h i j k l m n", Tokenization::Whitespace);
        LabeledInfillRequest {
            request: InfillRequest {
                pair,
                target_range: 7..7,
                source_words: Vec::new(),
            },
            expected: Sentence::from_words(["new"]),
        }
    }

    #[test]
    fn additional_spans_respect_max_and_min_distance() {
        let (request, mut rng) = (create_example().request, ChaCha8Rng::seed_from_u64(1));
        for _ in 0..100 {
            let mut spans = sample_additional_spans(&request, 3, 6, &mut rng);
            assert!(spans.len() >= 2 && spans.iter().all(|span| !span.is_empty()));
            spans.push(request.target_range.clone());
            spans.sort_by_key(|span| span.start);
            assert!(spans[0].start >= 1 && spans[spans.len() - 1].end <= 13);
            assert!(
                spans.is_sorted_by(|a, b| a.end + MIN_SPAN_DISTANCE <= b.start),
                "{spans:?}"
            );
        }
    }

    #[test]
    fn reversed_example_masks_source_given_corrected_translation() {
        let LabeledInfillRequest { request, expected } =
            mask_source_span(&create_example(), &mut ChaCha8Rng::seed_from_u64(1)).unwrap();
        assert_eq!(
            request.pair.source.text(),
            "a b c d e f g new h i j k l m n"
        );
        assert_eq!((request.pair.target.len(), expected.text()), (0, "x"));
    }
}
