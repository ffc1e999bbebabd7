//! The expected kappas are scikit-learn's `cohen_kappa_score`, and the alphas are those of the
//! `krippendorff` package at the nominal level, for the tags below.

use postedit_text::Tokenization;
use serde_json::{Value, json};

use super::*;
use crate::label_file::read_entries;

/// For each segment: the initials of its source, target and gap tags, then its links.
const A: [&str; 4] = [
    "ORRO OROOD OIOOOO 0-0 1-1 2-1",
    "IOO OOO OOOI 1-1",
    "OR RRDO OOOOO 1-0 1-1",
    "OOOO OOOO OOOOO",
];
const B: [&str; 4] = [
    "OROO OROOO OIOOOI 0-0 1-1",
    "IOR OOR OOOO 1-1 2-2",
    "OR RDDO OOOOO 1-0",
    "OIOO ODOO OOIOO",
];
const C: [&str; 4] = [
    "RRRO RROOD OOOOOO 0-0",
    "IOO OOO OOOI 1-1",
    "",
    "OOOO ODOO OOIOO",
];

fn create_records(segments: [&str; 4]) -> Vec<Value> {
    let tag = |initial| ["OK", "REP", "INS", "DEL"]["ORID".find(initial).unwrap()];
    let record = |(segment, id): (&str, usize)| {
        let parts: Vec<&str> = segment.split(' ').collect();
        let words = |side: &str| -> Value {
            let word = |initial| json!({"text": "w", "tag": tag(initial)});
            side.chars().map(word).collect()
        };
        let link = |link: &&str| {
            let [source, target] = [0, 2].map(|index| link[index..=index].parse::<u8>().unwrap());
            json!({"source": source, "target": target})
        };
        json!({
            "id": id, "source_words": words(parts[0]), "target_words": words(parts[1]),
            "gaps": words(parts[2]), "links": Value::from_iter(parts[3..].iter().map(link)),
        })
    };
    let segments = segments.into_iter().zip(1..);
    segments.filter(|it| !it.0.is_empty()).map(record).collect()
}

fn compute_agreement(files: &[Vec<Value>]) -> Result<Value> {
    let directory = tempfile::tempdir()?;
    let file = |(records, name): (&Vec<Value>, &str)| {
        let path = directory.path().join(name);
        let lines: String = records.iter().map(|it| format!("{it}\n")).collect();
        std::fs::write(&path, lines).unwrap();
        LabelFile {
            name: name.into(),
            entries: read_entries(&path, Tokenization::Raw).unwrap(),
        }
    };
    let files: Vec<_> = files.iter().zip(["a", "b", "c"]).map(file).collect();
    Ok(Agreement::new(&files, Bootstrap::NONE)?.to_json())
}

#[track_caller]
fn assert_metrics(report: &Value, expected: &[(&str, f64)]) {
    for (name, expected) in expected {
        let actual = report[name].as_f64().unwrap_or(f64::NAN);
        assert!((actual - expected).abs() < 1e-9, "{name} is {actual}");
    }
}

#[test]
fn two_files_match_the_reference_values_in_any_order_of_records() {
    let mut reversed = create_records(B);
    reversed.reverse();
    let report = compute_agreement(&[create_records(A), reversed]).unwrap();
    assert_metrics(
        &report,
        &[
            ("source_kappa", 0.5465116279),
            ("target_kappa", 0.5114503817),
            ("gap_kappa", 0.3181818182),
            ("source_bad_kappa", 0.4935064935),
            ("target_bad_kappa", 0.5862068966),
            ("source_alpha", 0.5614035088),
            ("target_alpha", 0.5249042146),
            ("gap_alpha", 0.3314285714),
            ("link_f1", 2.0 * 4.0 / (6.0 + 5.0)),
        ],
    );
    assert_eq!(
        report["confusion"]["target"],
        json!({
            "OK": {"OK": 9, "REP": 1, "DEL": 1},
            "REP": {"OK": 0, "REP": 2, "DEL": 1},
            "DEL": {"OK": 1, "REP": 0, "DEL": 1},
        })
    );
}

#[test]
fn alpha_handles_segment_missing_from_one_of_three_files() {
    let report = compute_agreement(&[A, B, C].map(create_records)).unwrap();
    assert_metrics(
        &report,
        &[
            ("source_alpha", 0.5862068966),
            ("target_alpha", 0.5621181263),
            ("gap_alpha", 0.3571428571),
        ],
    );
    let pair = &report["pairs"][1];
    assert_eq!(pair["files"], json!(["a", "c"]));
    assert_metrics(pair, &[("segments", 3.0), ("target_kappa", 0.6)]);
}

#[test]
fn open_and_skipped_segments_are_excluded() {
    let mut edited = create_records(B);
    for (record, status) in edited.iter_mut().zip(["done", "open", "skipped"]) {
        record["status"] = json!(status);
    }
    let report = compute_agreement(&[create_records(A), edited]).unwrap();
    assert_metrics(&report, &[("segments", 2.0), ("target_same", 7.0 / 9.0)]);
    assert_metrics(&report["files"][1], &[("counted", 2.0), ("skipped", 1.0)]);
}

#[test]
fn blind_segments_have_separate_kappa() {
    let mut edited = create_records(A);
    edited[3] = create_records(B).remove(3);
    edited[3]["blind"] = json!(true);
    let report = compute_agreement(&[create_records(A), edited]).unwrap();
    assert_metrics(
        &report,
        &[("blind_target_kappa", 0.0), ("prefilled_target_kappa", 1.0)],
    );
}

#[test]
fn metric_requires_layer_in_both_files_and_two_distinct_tags() {
    let all_ok = vec![json!({"id": 4, "target_words": create_records(A)[3]["target_words"]})];
    let report = compute_agreement(&[create_records(A), all_ok]).unwrap();
    assert_eq!(report["target_same"], 1.0);
    assert_eq!(report.get("target_kappa"), Some(&Value::Null));
    assert!(report.get("source_kappa").is_none() && report.get("link_f1").is_none());
}

#[test]
fn mismatched_words_or_disjoint_ids_are_rejected() {
    let mut other = create_records(B);
    other[1]["target_words"][0]["text"] = json!("x");
    let error = compute_agreement(&[create_records(A), other])
        .unwrap_err()
        .to_string();
    assert!(error.starts_with("segment \"2\" has other words in b than in a"));
    let error = compute_agreement(&[
        create_records(A)[..2].to_vec(),
        create_records(B)[2..].to_vec(),
    ])
    .unwrap_err();
    assert!(error.to_string().starts_with("no segment has final labels"));
}
