//! Evaluates a model on correct translations: false positives, and recall of injected errors.

use anyhow::Result;
use postedit_datasets::injection::{
    AlignedReference, ErrorInjector, InjectedError, InjectedErrorKind,
};
use postedit_datasets::is_punctuation;
use postedit_pipeline::Scorer;
use postedit_qe::{Edit, Link, Operation};
use postedit_text::{LanguagePair, Sentence, SentencePair, is_unspaced};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use unicode_script::{Script, UnicodeScript};

use super::counts::Ratio;
use super::{MetricReport, OperatingPoint, ScoredSegment, score_pairs};

/// The side whose words the edit budget refers to: the target, unless it is Chinese, Japanese or
/// Korean, whose word counts depend on the tokenizer.
pub(super) fn select_counted_side(pair: &SentencePair) -> &Sentence {
    let is_cjk = |side: &Sentence| {
        let is_cjk_character =
            |character: char| is_unspaced(character) || character.script() == Script::Hangul;
        side.text().contains(is_cjk_character)
    };
    if is_cjk(&pair.target) && !is_cjk(&pair.source) {
        &pair.source
    } else {
        &pair.target
    }
}

/// Edits per word of `select_side`, for each assessed segment. Punctuation is not counted.
pub(super) fn count_edits_per_word(
    operating_point: OperatingPoint,
    segments: &[ScoredSegment],
    select_side: fn(&SentencePair) -> &Sentence,
) -> Vec<Ratio> {
    let count = |segment: &ScoredSegment| {
        let words = select_side(&segment.pair)
            .words()
            .filter(|word| !is_punctuation(word));
        Some(Ratio::new(
            operating_point.assess(segment)?.edits.len(),
            words.count(),
        ))
    };
    segments.iter().filter_map(count).collect()
}

pub fn measure_false_positives(
    report: &mut MetricReport,
    operating_point: OperatingPoint,
    segments: &[ScoredSegment],
) {
    let per_100 = |total: Ratio| 100.0 * total.value();
    let counts = count_edits_per_word(operating_point, segments, |pair| &pair.target);
    report.add_metrics("edits", &counts, &[("per_100_words", per_100)]);
    let source_counts = count_edits_per_word(operating_point, segments, |pair| &pair.source);
    report.add_metrics(
        "edits",
        &source_counts,
        &[("per_100_source_words", per_100)],
    );
    let without_edits: Vec<_> = counts
        .iter()
        .map(|count| Ratio::from_bool(count.numerator == 0.0))
        .collect();
    report.add_metrics(
        "segments",
        &without_edits,
        &[("without_edits", Ratio::value)],
    );
}

pub struct InjectionConfig<'a> {
    pub languages: &'a LanguagePair,
    /// Maximum number of injected errors of each kind.
    pub max_per_kind: usize,
    pub seed: u64,
}

/// Injects errors using the model's own alignment, and reports its recall for each kind.
pub fn measure_injected_error_recall(
    report: &mut MetricReport,
    operating_point: OperatingPoint,
    correct: &[ScoredSegment],
    config: &InjectionConfig,
    estimator: &mut Scorer,
) -> Result<()> {
    let reference = |segment: &ScoredSegment| {
        let links = segment
            .scores
            .as_ref()?
            .links
            .iter()
            .copied()
            .filter(Link::is_above_threshold)
            .collect();
        Some(AlignedReference {
            pair: segment.pair.clone(),
            links,
        })
    };
    let mut references: Vec<AlignedReference> = correct.iter().filter_map(reference).collect();
    let injector = ErrorInjector::new(&references, config.languages);
    let mut rng = ChaCha8Rng::seed_from_u64(config.seed);
    for kind in InjectedErrorKind::ALL {
        references.shuffle(&mut rng);
        let injected = references
            .iter()
            .filter_map(|reference| injector.inject_error(reference, kind, &mut rng));
        let injected: Vec<InjectedError> = injected.take(config.max_per_kind).collect();
        report.add_count(&format!("{kind}_planted"), injected.len());
        let pairs = injected
            .iter()
            .map(|injected| injected.example.pair.clone())
            .collect();
        let edits = |segment| operating_point.assess(segment).unwrap_or_default().edits;
        let edits: Vec<_> = score_pairs(estimator, pairs)?.iter().map(edits).collect();
        for (name, predicate) in [
            ("found", corrects_error as fn(&_, &_) -> bool),
            ("noticed", overlaps_error),
        ] {
            let outcome = |(injected, edits): (_, &Vec<Edit>)| {
                Ratio::from_bool(edits.iter().any(|edit| predicate(edit, injected)))
            };
            let outcomes: Vec<_> = injected.iter().zip(&edits).map(outcome).collect();
            report.add_metrics(&kind.to_string(), &outcomes, &[(name, Ratio::value)]);
        }
    }
    Ok(())
}

/// Whether `edit` has the expected operation and covers a BAD target word or the exact gap.
fn corrects_error(edit: &Edit, injected: &InjectedError) -> bool {
    let tags = &injected.example.tags;
    edit.op == injected.op
        && match edit.op {
            Operation::Ins => edit.gap.is_some_and(|gap| tags.gaps[gap.0]),
            _ => edit.target.iter().any(|word| tags.target[word.0]),
        }
}

/// Whether `edit` overlaps the error on either side, regardless of its operation.
fn overlaps_error(edit: &Edit, injected: &InjectedError) -> bool {
    let tags = &injected.example.tags;
    edit.gap.is_some_and(|gap| tags.gaps[gap.0])
        || edit.target.iter().any(|word| tags.target[word.0])
        || edit.source.iter().any(|word| tags.source[word.0])
}
