//! `batch`, `agree`, `convert` and `adapt`, as far as they need no model.

use std::fs;

use serde_json::{Value, json};

use crate::home::TempHome;

/// A record as `check` writes it, whose one target word has probability `p`.
fn build_check_record(id: usize, p: f32) -> Value {
    let word = |text: &str, p: f32, bad_tag| {
        let tag = if p >= 0.5 { bad_tag } else { "OK" };
        json!([{"text": text, "start": 0, "end": text.len(), "p": p, "bad": p >= 0.5, "tag": tag}])
    };
    let (source, gap) = (format!("s{id}"), json!({"p": 0.01, "tag": "OK"}));
    json!({
        "id": id.to_string(), "source": source, "target": "t", "assessed": true,
        "threshold": 0.5, "hter": p,
        "source_words": word(&source, 0.1, "INS"), "target_words": word("t", p, "DEL"),
        "gaps": [gap, gap], "links": [], "gap_links": [], "edits": [],
    })
}

fn write_records(home: &TempHome, name: &str, records: &[Value]) {
    let lines = records.iter().map(|record| format!("{record}\n"));
    home.write_file(name, lines.collect::<String>());
}

pub fn read_records(home: &TempHome, name: &str) -> Vec<Value> {
    let text = fs::read_to_string(home.path().join(name)).unwrap();
    let record = |line| serde_json::from_str(line).unwrap();
    text.lines().map(record).collect()
}

fn create_scored_job() -> TempHome {
    let home = TempHome::new();
    let mut job: Vec<_> = (1..)
        .zip([0.01, 0.6, 0.99, 0.5, 0.2])
        .map(|it| build_check_record(it.0, it.1))
        .collect();
    job.push(json!({"id": "6", "source": "s", "target": "", "assessed": false, "reason": "empty"}));
    write_records(&home, "job.jsonl", &job);
    home
}

#[test]
fn batch_sorts_by_uncertainty_and_is_unreviewed() {
    let home = create_scored_job();
    let batch = "batch job.jsonl --annotators ana,ben --limit 4 --overlap 50 --out b";
    assert!(
        home.run_expecting_success(batch)
            .contains("3 segments, 6 words, 2 shared")
    );
    let ids = |name| {
        read_records(&home, name)
            .iter()
            .map(|it| it["id"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(ids("b/ana.jsonl"), ["4", "2", "5"]);
    assert_eq!(ids("b/ben.jsonl")[..2], ["4", "5"]);
    assert!(home.run_expecting_failure(batch, 1).contains("--force"));

    let error = home.run_expecting_failure("agree b/ana.jsonl b/ben.jsonl", 1);
    assert!(error.contains("0 of 3 segments count"), "{error}");
    for file in ["b/ana.jsonl", "job.jsonl"] {
        let error = home.run_expecting_failure(&format!("adapt {file} --name mine"), 1);
        assert!(error.contains("nobody has reviewed"), "{error}");
    }
}

#[test]
fn blind_segment_keeps_tokens_and_omits_predictions() {
    let home = create_scored_job();
    home.run_expecting_success("batch job.jsonl --annotators ana --blind 100 --out b");
    let record = &read_records(&home, "b/ana.jsonl")[0];
    assert_eq!(
        (&record["id"], &record["blind"]),
        (&json!("4"), &json!(true))
    );
    let word = json!({"text": "t", "start": 0, "end": 1});
    assert_eq!(record["target_words"], json!([word]));
    assert!(record.get("hter").is_none());
}

#[test]
fn agree_takes_plain_records_and_the_wmt_layout() {
    let home = create_scored_job();
    let other = (1..)
        .zip([0.1, 0.9, 0.9, 0.1, 0.1])
        .map(|it| build_check_record(it.0, it.1));
    write_records(&home, "other.jsonl", &Vec::from_iter(other));
    home.run_expecting_success("convert other.jsonl --out wmt/other");
    for other in ["other.jsonl", "wmt/other"] {
        let report = home.run_expecting_success(&format!("agree job.jsonl {other} --format json"));
        let report: Value = serde_json::from_str(&report).unwrap();
        // They agree on 4 of 5, and would on 12 of 25 by chance.
        assert!((report["target_kappa"].as_f64().unwrap() - 8.0 / 13.0).abs() < 1e-9);
    }
    let text = home.run_expecting_success("agree job.jsonl other.jsonl");
    assert!(text.contains("   DEL       1       0       2"), "{text}");
}

#[test]
fn contradictions_are_listed_and_stop_a_strict_export() {
    let home = TempHome::new();
    let mut record = build_check_record(1, 0.9);
    record["status"] = json!("done");
    record["links"] = json!([{"source": 0, "target": 0}]);
    write_records(&home, "a.jsonl", &[record]);
    let error = home.run_expecting_failure("convert a.jsonl --strict --out a", 1);
    assert!(error.contains("is DEL, but linked to"), "{error}");
    assert!(!home.path().join("a.tags").exists());
    home.run_expecting_success("convert a.jsonl --out a");
}

#[test]
fn usage_errors_exit_with_2() {
    let home = create_scored_job();
    for command_line in [
        "agree job.jsonl",
        "batch job.jsonl --annotators ana,Ana --out b",
        "batch job.jsonl --annotators ../ana --out b",
        "batch job.jsonl --annotators ana --overlap 101 --out b",
        "adapt job.jsonl --name default",
        "adapt job.jsonl --name ../up",
    ] {
        assert!(!home.run_expecting_failure(command_line, 2).is_empty());
    }
}

#[test]
fn label_files_with_tags_markup_and_icu_syntax_are_read_back() {
    let home = TempHome::new();
    let texts = [
        "Press \u{FFFE}<g1>\u{FFFF}Start\u{FFFE}</g1>\u{FFFF}",
        "<a href=\"/help\">Press</a> <b>Start</b>",
        "{n, plural, one {Press} other {Start}}",
    ];
    let create_record = |text: &&str| {
        let words = json!([{"text": "Press", "tag": "OK"}, {"text": "Start", "tag": "OK"}]);
        json!({"source": text, "target": text, "source_words": words, "target_words": words,
            "gaps": [{"tag": "OK"}, {"tag": "OK"}, {"tag": "OK"}], "status": "done",
            "links": [{"source": 0, "target": 0}, {"source": 1, "target": 1}]})
    };
    let labeled: Vec<Value> = texts.iter().map(create_record).collect();
    write_records(&home, "a.jsonl", &labeled);
    write_records(&home, "b.jsonl", &labeled);
    home.run_expecting_success("agree a.jsonl b.jsonl");
    home.run_expecting_success("adjudicate a.jsonl b.jsonl --annotator ana --out merged.jsonl");
    home.run_expecting_success("convert merged.jsonl --out wmt/a");
    home.run_expecting_success("convert wmt/a --out restored.jsonl");
    for (record, text) in read_records(&home, "restored.jsonl").iter().zip(texts) {
        assert_eq!(record["target"], text);
        assert_eq!(record["target_words"][1]["text"], "Start");
    }

    let unlabeled = texts.map(|text| json!({"source": text, "target": text}));
    write_records(&home, "job.jsonl", &unlabeled);
    home.run_expecting_success(
        "batch job.jsonl --annotators ana --blind 100 --order file --out batch",
    );
    let error = home.run_expecting_failure("adapt batch/ana.jsonl --name mine", 1);
    assert!(error.contains("holds no labels"), "{error}");
}

#[test]
fn a_word_that_is_not_listed_beside_a_tag_is_still_an_error() {
    let home = TempHome::new();
    let create_record =
        |target| json!({"source": "s", "target": target, "target_words": [{"text": "%"}]});
    // Version 1 split this placeholder into a word and a tag.
    write_records(&home, "old.jsonl", &[create_record("%<PRIu64>")]);
    home.run_expecting_success("convert old.jsonl --out new.jsonl");
    write_records(&home, "a.jsonl", &[create_record("% <b>bold</b>")]);
    let error = home.run_expecting_failure("convert a.jsonl --out b.jsonl", 1);
    assert!(error.contains("no word is listed for \"bold\""), "{error}");
}
