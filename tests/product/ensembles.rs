//! `ensemble`, and documents in `eval` and `report`, as far as they need no model.

use std::fs;

use serde_json::Value;

use crate::home::TempHome;

/// Only the first word is BAD. `a` also flags the second, and `b` the third.
fn create_two_member_fixture() -> TempHome {
    let home = TempHome::new();
    for (file, line) in [
        ("dev.src", "s"),
        ("dev.mt", "x y z w"),
        ("dev.tags", "BAD OK OK OK"),
        ("a.probs", "0.6 0.7 0.1 0.1"),
        ("b.tags", "BAD OK BAD OK"),
    ] {
        home.write_file(file, format!("{line}\n").repeat(20));
    }
    home
}

fn run_json(home: &TempHome, line: &str) -> Value {
    serde_json::from_str(&home.run_expecting_success(&format!("{line} --format json"))).unwrap()
}

#[test]
fn ensemble_of_prediction_files_outperforms_both_members() {
    let home = create_two_member_fixture();
    let fitted = run_json(&home, "ensemble --gold dev a b --out both");
    assert_eq!(fitted["target_mcc"], 1.0);
    assert!(fitted["target_mcc@1-a"].as_f64().unwrap() < 0.6);
    assert!(fitted["target_mcc_gain"].as_f64().unwrap() > 0.4);

    home.run_expecting_success("ensemble --apply both --text dev a b --out run");
    assert_eq!(
        run_json(&home, "eval --gold dev --predicted run")["target_mcc"],
        1.0
    );
    assert!(!home.path().join("run.source_tags").exists());
}

#[test]
fn ensemble_rejects_existing_output_and_mismatched_members() {
    let home = create_two_member_fixture();
    home.run_expecting_success("ensemble --gold dev a b --out both");
    home.write_file("c.hter", "0.5\n".repeat(20));
    home.write_file("short.probs", "0 0 0 0\n");
    for (line, expected_message) in [
        ("--gold dev a b --out both", "already holds a model"),
        ("--gold dev a short", "short.probs has 1 lines"),
        ("--gold dev a absent", "there is no absent.probs"),
        ("--apply both --text dev a b --out dev", "--force"),
        (
            "--apply both --text dev a b c --out run",
            "in this order: 1-a, 2-b",
        ),
        (
            "--apply both --text dev a c --out run",
            "2-c has nothing for target words",
        ),
    ] {
        let error = home.run_expecting_failure(&format!("ensemble {line}"), 1);
        assert!(error.contains(expected_message), "{line}: {error}");
    }
}

#[test]
fn annotation_files_are_scored_by_eval_and_report() {
    let home = TempHome::new();
    fs::create_dir(home.path().join("tea")).unwrap();
    home.write_file("tea/source.segments", "Green tea\n");
    home.write_file(
        "tea/mt.segments",
        "Thé verte, et rien de plus pour le moment\n",
    );
    home.write_file("tea/total_words", "10\n");
    home.write_file("tea/annotations.tsv", "0\t4\t5\tmajor\n");
    home.write_file("run.tsv", "tea\t0\t4\t5\tminor\n");
    let scores = run_json(&home, "eval --documents tea --predicted run");
    assert_eq!(scores["annotation_f1"], 0.5);
    assert_eq!(scores["closed_form_mae"], 40.0);

    home.run_expecting_success("convert tea --out tags");
    let tags = fs::read_to_string(home.path().join("tags.tags")).unwrap();
    assert!(tags.starts_with("OK OK OK BAD OK OK"), "{tags}");

    let report = "report --source tea/source.segments --target tea/mt.segments --annotations tea/annotations.tsv";
    assert_eq!(run_json(&home, report)["quality"]["mqm_closed_form"], 50.0);
    assert!(
        home.run_expecting_success(report)
            .contains("major     1  “verte”")
    );
}
