//! `--second-opinion`, with a model that needs no download.

use serde_json::Value;

use crate::home::TempHome;

const CHECK: &str = "check --source job.en --target job.de --model ape --format jsonl";

fn create_job() -> TempHome {
    let home = TempHome::new();
    home.write_file("job.en", "The white cat sleeps.\nDogs bark.\n");
    home.write_file("job.de", "Die schwarze Katze schläft.\nHunde bellen.\n");
    home.write_file("known.en", "white\ncat\n");
    home.write_file("known.de", "weiße\nKatze\n");
    let recipe = r#"
        seed = 1
        design = { system = "ape", post_editor = "second-opinion" }
        pretraining = [{ source = "known.en", target = "known.de" }]
    "#;
    home.write_file("ape.toml", recipe);
    home.run_expecting_success("train ape.toml --data . --out ape");
    home
}

#[test]
fn line_parallel_and_bilingual_inputs_give_equal_predictions() {
    let home = create_job();
    home.write_file(
        "other.de",
        "\u{FEFF}Die weiße Katze schläft.\r\nHunde bellen.\r\n\r\n",
    );
    home.write_file("other.tsv", "source\ttarget\nDogs bark.\tHunde bellen.\nThe white cat sleeps.\tDie weiße Katze schläft.\n");
    let [lines, table] = ["other.de", "other.tsv"]
        .map(|file| home.run_expecting_success(&format!("{CHECK} --second-opinion {file}")));
    assert_eq!(lines, table);
    let first: Value = serde_json::from_str(lines.lines().next().unwrap()).unwrap();
    assert_eq!(first["hter"], 0.2);
    assert_eq!(first["target_words"][1]["tag"], "BAD");
    assert_eq!(first["source_words"][1]["tag"], "BAD");
}

#[test]
fn mismatched_second_opinion_is_rejected() {
    let home = create_job();
    home.write_file("short.de", "Die weiße Katze schläft.\n");
    home.write_file("blank.de", "Die weiße Katze schläft.\n\n");
    for (option, expected_message) in [
        ("", "give --second-opinion FILE"),
        (
            "--second-opinion short.de",
            "short.de has 1 lines, but there are 2 segments",
        ),
        (
            "--second-opinion blank.de",
            "no translation of \"Dogs bark.\"",
        ),
    ] {
        let error = home.run_expecting_failure(&format!("{CHECK} {option}"), 1);
        assert!(error.contains(expected_message), "{error}");
    }
}

#[test]
#[cfg(feature = "embedded-model")]
fn editor_downloads_suggestion_base_model_only_on_request() {
    let home = create_job();
    home.write_file("other.de", "Die weiße Katze schläft.\nHunde bellen.\n");
    let edit = "--source job.en --target job.de --model ape --second-opinion other.de --base-model nowhere";
    for (option, reason) in [
        ("", "downloads it"),
        ("--wording-model default", "cannot read"),
    ] {
        let mut pty = crate::pty::Pty::spawn(&home.command(&format!("{edit} {option}")));
        pty.wait_for("BAD").send("\t").wait_for(reason);
    }
}

#[test]
fn recipe_without_pretraining_phase_rejects_pretraining_data() {
    let home = create_job();
    let recipe = r#"
        seed = 1
        design = { system = "linear", table_bits = 8, miss_cost = 0.5 }
        pretraining = [{ source = "known.en", target = "known.de" }]
    "#;
    home.write_file("linear.toml", recipe);
    let error = home.run_expecting_failure("train linear.toml --data . --out linear", 1);
    assert!(error.contains("remove [[pretraining]]"), "{error}");
}
