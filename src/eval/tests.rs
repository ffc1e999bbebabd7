use std::collections::BTreeMap;

use postedit_annotation::{Alignment, Labels};
use postedit_datasets::derive_example;
use postedit_pipeline::Scorer;
use postedit_qe::{
    BinaryTags, BySensitivity, Calibration, ErrorProbabilities, Estimator, ModelCard, Scores,
    Sensitivity, Thresholds,
};
use postedit_text::{Sentence, SentencePair, Tokenization};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::calibrate::{CalibrationSet, calibrate};
use super::*;

fn create_pair(source: &str, target: &str) -> SentencePair {
    SentencePair::new(source, target, Tokenization::Whitespace)
}

fn create_scores(
    probabilities: ErrorProbabilities,
    links: impl IntoIterator<Item = (usize, usize)>,
) -> Scores {
    Scores {
        error_probabilities: BySensitivity {
            focused: probabilities.clone(),
            thorough: probabilities,
        },
        links: Alignment::from_indices(links, []).links,
        ..Scores::default()
    }
}

fn focused_operating_point(thresholds: Thresholds) -> OperatingPoint {
    OperatingPoint {
        sensitivity: Sensitivity::Focused,
        thresholds,
    }
}

/// Aligns words by index, and predicts BAD for numbers that are absent from the source.
struct NumberChecker(ModelCard);

impl Estimator for NumberChecker {
    fn card(&self) -> &ModelCard {
        &self.0
    }

    fn estimate(&mut self, pairs: &[SentencePair]) -> anyhow::Result<Vec<Scores>> {
        let check = |SentencePair { source, target }: &SentencePair| {
            let mut probabilities = ErrorProbabilities::filled(0.0, source.len(), target.len());
            for (word, probability) in target.words().zip(&mut probabilities.target) {
                *probability = f32::from(
                    word.parse::<u32>().is_ok() && source.words().all(|other| other != word),
                );
            }
            create_scores(
                probabilities,
                (0..source.len().min(target.len())).map(|word| (word, word)),
            )
        };
        Ok(pairs.iter().map(check).collect())
    }
}

#[test]
fn number_checker_detects_only_injected_number_errors() {
    let mut model = Scorer::from_estimator(Box::new(NumberChecker(ModelCard::default())));
    let pairs = vec![
        create_pair("we sold 120 chairs .", "wir verkauften 120 Stühle ."),
        create_pair("", "leer"),
        create_pair("they bought twelve tables .", "sie kauften 12 Tische ."),
    ];
    let correct = score_pairs(&mut model, pairs).unwrap();
    let (operating_point, mut report) = (
        focused_operating_point(Thresholds::default()),
        MetricReport::new(Bootstrap::NONE),
    );
    measure_false_positives(&mut report, operating_point, &correct);
    assert_eq!(report.value("edits_per_100_words"), Some(12.5));
    assert_eq!(report.value("segments_without_edits"), Some(0.5));
    let config = InjectionConfig {
        languages: &"en-de".parse().unwrap(),
        max_per_kind: 5,
        seed: 1,
    };
    measure_injected_error_recall(&mut report, operating_point, &correct, &config, &mut model)
        .unwrap();
    assert_eq!(report.value("number_found"), Some(1.0));
    assert_eq!(report.value("untranslated_noticed"), Some(0.0));
}

#[test]
fn deletion_reduces_ter_only_where_post_edit_deletes() {
    let pair = create_pair("the old man sleeps", "der sehr alte Mann schläft");
    let post_edit = Sentence::from_words(["der", "alte", "Mann", "schläft"]);
    let links = Alignment::from_indices((0..4).map(|word| (word, word)), []).links;
    let gold = [Labels::from(&derive_example(
        &pair,
        &post_edit,
        &links,
        &[],
    ))];
    let mut probabilities = ErrorProbabilities::filled(0.0, 4, 5);
    (probabilities.target[1], probabilities.target[4]) = (0.9, 0.9);
    let scores = Some(create_scores(probabilities, [(0, 0), (1, 2), (2, 3)]));
    let mut report = MetricReport::new(Bootstrap::NONE);
    let predicted = focused_operating_point(Thresholds::default()).evaluate(
        &mut report,
        &gold,
        &[ScoredSegment {
            pair: pair.clone(),
            scores,
        }],
    );
    measure_deletions(&mut report, &[pair], &[post_edit], &predicted);
    for (name, value) in [
        ("del_closer", 0.5),
        ("del_farther", 0.5),
        ("del_f1", 2.0 / 3.0),
        ("link_recall", 0.75),
    ] {
        assert_eq!(report.value(name), Some(value), "{name}");
    }
}

#[test]
fn projection_maps_scores_by_character_overlap() {
    let probabilities = ErrorProbabilities {
        source: vec![0.3],
        target: vec![0.1, 0.8, 0.2, 0.6],
        gaps: vec![0.0, 0.0, 0.0, 0.7, 0.4],
    };
    let raw = ScoredSegment {
        pair: create_pair("don't", "„ 白 猫 和狗"),
        scores: Some(create_scores(probabilities, [(0, 1), (0, 2)])),
    };
    let expected = ErrorProbabilities {
        source: vec![0.3, 0.3],
        target: vec![0.1, 0.8, 0.6, 0.6],
        gaps: vec![0.0, 0.0, 0.7, 0.0, 0.4],
    };
    let projected = project_scores(&raw, &create_pair("don 't", "\" 白猫 和 狗"));
    assert_eq!(
        projected.scores,
        Some(create_scores(expected, [(0, 1), (1, 1)]))
    );
}

/// Segments with probabilities uniform in `0..max_probability`; those over 0.3 are BAD.
fn create_random_segments(seed: u64, max_probability: f32) -> (Vec<ScoredSegment>, Vec<Labels>) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let segment = |_| {
        let mut side = |len| {
            (0..len)
                .map(|_| rng.random_range(0.0..max_probability))
                .collect()
        };
        let probabilities = ErrorProbabilities {
            source: side(10),
            target: side(10),
            gaps: side(11),
        };
        let gold: BinaryTags = Thresholds {
            source: 0.3,
            target: 0.3,
            gap: 0.3,
        }
        .binarize(&probabilities);
        let pair = create_pair(&"word ".repeat(10), &"Wort ".repeat(10));
        (
            ScoredSegment {
                pair,
                scores: Some(create_scores(probabilities, [])),
            },
            Labels::from(&gold),
        )
    };
    (0..60).map(segment).unzip()
}

#[test]
fn calibration_separates_tags_and_meets_budget_on_held_out_text() {
    let calibration_set = |seed, max_probability| {
        let (dev, gold) = create_random_segments(seed, 1.0);
        let mut correct = create_random_segments(seed, max_probability).0;
        for scores in correct.iter_mut().flat_map(|segment| &mut segment.scores) {
            scores.error_probabilities.focused.gaps.fill(0.0);
        }
        CalibrationSet { dev, gold, correct }
    };
    let (low_noise, high_noise) = ("en-de".parse().unwrap(), "en-zh".parse().unwrap());
    let all_sets = BTreeMap::from([
        (low_noise, calibration_set(1, 0.4)),
        (high_noise, calibration_set(2, 0.8)),
    ]);
    let calibration = calibrate(
        &Calibration::default(),
        &all_sets,
        4.0,
        TagObjective::default(),
    )
    .unwrap();
    let [low_noise, high_noise] = calibration.pairs.values().collect::<Vec<_>>()[..] else {
        panic!("two pairs have two entries");
    };
    for Thresholds {
        source,
        target,
        gap,
    } in [low_noise.thorough, calibration.fallback.thorough]
    {
        assert!(
            [source, target, gap]
                .iter()
                .all(|fitted| (fitted - 0.3).abs() < 0.02)
        );
    }
    assert!(low_noise.focused.target < 0.42 && high_noise.focused.target > 0.75);
    assert_eq!(calibration.fallback.focused, high_noise.focused);
    let mut report = MetricReport::new(Bootstrap::NONE);
    measure_false_positives(
        &mut report,
        focused_operating_point(high_noise.focused),
        &calibration_set(3, 0.8).correct,
    );
    assert!(report.value("edits_per_100_words").unwrap() <= 4.0);

    let single_set = BTreeMap::from([("en-de".parse().unwrap(), calibration_set(1, 0.4))]);
    assert_eq!(
        calibrate(&calibration, &single_set, 4.0, TagObjective::default()).unwrap(),
        calibration
    );

    let mut scaled_gaps = calibration_set(1, 0.4);
    for scores in scaled_gaps
        .dev
        .iter_mut()
        .filter_map(|segment| segment.scores.as_mut())
    {
        scores
            .error_probabilities
            .thorough
            .gaps
            .iter_mut()
            .for_each(|p| *p /= 10.0);
    }
    let scaled_gaps = BTreeMap::from([("en-de".parse().unwrap(), scaled_gaps)]);
    let fitted = [false, true].map(|pooled| {
        let objective = TagObjective {
            metric: TagMetric::F1Mult,
            pooled,
        };
        calibrate(&Calibration::default(), &scaled_gaps, 4.0, objective)
            .unwrap()
            .fallback
            .thorough
    });
    assert!(fitted[0].gap < fitted[0].target / 5.0 && fitted[1].gap == fitted[1].target);
}

#[test]
fn gold_links_swap_sides_and_require_zero_based_indices() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |line: &str| {
        std::fs::write(&file, line).unwrap();
        GoldLinks::read(file.path())
    };
    let mut gold = read("Hausboot\thouse boat\t0-0 0p1\n").unwrap();
    gold[0].swap_sides();
    assert_eq!(gold, read("house boat\tHausboot\t0-0 1p0").unwrap());
    let error = read("Hausboot\thouse boat\t1-1 1p2")
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("line 1") && error.contains("count from 0"),
        "{error}"
    );
    for (text, cause) in [
        ("Title\t\t\na\tb\t0-0", "no title"),
        ("a\tb\t0-0\rc\td\t0-0", "carriage return"),
    ] {
        let error = format!("{:#}", read(text).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}
