//! `label`, `eval` and `calibrate`, as far as they need no model.

use serde_json::{Value, json};

use crate::home::TempHome;

const LABEL: &str = "label --source job.en --target job.mt --post-edit job.de --tags-only";

fn create_job() -> TempHome {
    let home = TempHome::new();
    home.write_file("job.en", "The white cat sleeps.\nDogs bark and run.\n\n");
    home.write_file("job.mt", "Die schwarze Katze schläft.\nHunde bellen.\n\n");
    home.write_file(
        "job.de",
        "\u{FEFF}Die weiße Katze schläft.\r\nHunde bellen und rennen.\r\n\r\n \r\n",
    );
    home
}

fn parse_json(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

#[test]
fn tags_only_records_have_derived_provenance_and_no_links() {
    let output = create_job().run_expecting_success(LABEL);
    let records: Vec<Value> = output.lines().map(parse_json).collect();
    assert_eq!(records.len(), 3);
    let word = json!({"text": "schwarze", "start": 4, "end": 12, "p": 1.0, "bad": true});
    assert_eq!(records[0]["target_words"][1], word);
    assert_eq!(records[0]["hter"], 0.2);
    assert_eq!(records[1]["gaps"][2]["tag"], "INS");
    assert_eq!(
        (&records[1]["labels"], &records[1]["version"]),
        (&json!("derived"), &json!(1))
    );
    assert!(records[1].get("links").is_none());
}

#[test]
fn derived_labels_serve_as_gold_for_predictions() {
    let home = create_job();
    home.run_expecting_success(&format!("{LABEL} --out gold/dev"));
    home.write_file("run.tags", "OK BAD BAD OK OK\nOK OK OK\n\n");
    let report = parse_json(
        &home.run_expecting_success("eval --gold gold/dev --predicted run --format json"),
    );
    assert_eq!(
        (&report["segments"], &report["unassessed"]),
        (&json!(3), &json!(1))
    );
    assert_eq!(report["target_precision"], 0.5);
    assert!((report["target_mcc"].as_f64().unwrap() - 6.0 / 84f64.sqrt()).abs() < 1e-9);
    assert!(report.get("gap_mcc").is_none());

    let agreement = parse_json(
        &home.run_expecting_success(&format!("{LABEL} --compare gold/dev --format jsonl")),
    );
    assert_eq!(agreement["hter_same"], 1.0);
    assert!(
        home.run_expecting_failure(&format!("{LABEL} --out gold/dev"), 1)
            .contains("--force")
    );
}

#[test]
fn length_mismatch_errors_name_files_and_counts() {
    let home = create_job();
    home.run_expecting_success(&format!("{LABEL} --out dev"));
    home.write_file("run.tags", "OK OK OK OK OK\nOK OK\n\n");
    let error = home.run_expecting_failure("eval --gold dev --predicted run", 1);
    assert!(
        error.contains("run.tags, line 2: 2 tags, but 3 words"),
        "{error}"
    );
    home.write_file("job.de", "Nur eine Zeile.\n");
    let error = home.run_expecting_failure(LABEL, 1);
    assert!(
        error.contains("job.en has 3") && error.contains("job.de has 1"),
        "{error}"
    );
}

#[test]
fn usage_errors_exit_with_2() {
    let home = create_job();
    for command_line in [
        "eval",
        "eval --gold dev --alignments links.tsv",
        "eval --gold dev --predicted run --threshold 0.3",
        "eval --gold dev --threshold 30",
        "eval --correct job.en job.de --plant",
        "calibrate --data .",
        &format!("{LABEL} --format wmt"),
    ] {
        assert!(!home.run_expecting_failure(command_line, 2).is_empty());
    }
}
