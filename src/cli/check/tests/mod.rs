mod gates;
mod harness;

use std::fs;

use clap::Parser;
use postedit_annotation::label_file::{AnnotationLayer, read_entries};
use postedit_qe::Prediction;
use serde_json::json;
use tempfile::TempDir;

use self::harness::{
    TestCli, build_fake_scores, check_pairs, check_path, check_text, check_to_records, format_jsonl,
};
use super::*;

#[test]
fn record_offsets_count_code_points_and_exclude_whitespace() {
    let expected = json!({
        "id": "1", "source": "😀 cats lost", "target": "é  wrong", "assessed": true,
        "threshold": 0.5, "hter": 0.25, "expected_penalty": 1.5,
        "source_words": [
            {"text": "😀", "start": 0, "end": 1, "p": 0.01, "bad": false, "tag": "OK"},
            {"text": "cats", "start": 2, "end": 6, "p": 0.01, "bad": false, "tag": "REP"},
            {"text": "lost", "start": 7, "end": 11, "p": 0.7, "bad": true, "tag": "INS"}],
        "target_words": [
            {"text": "é", "start": 0, "end": 1, "p": 0.01, "bad": false, "tag": "OK"},
            {"text": "wrong", "start": 3, "end": 8, "p": 0.8, "bad": true, "tag": "REP"}],
        "gaps": [{"p": 0.01, "tag": "OK"}, {"p": 0.01, "tag": "OK"}, {"p": 0.6, "tag": "INS"}],
        "links": [{"source": 0, "target": 0, "p": 0.9}, {"source": 1, "target": 1, "p": 0.9}],
        "gap_links": [{"source": 2, "gap": 2, "p": 0.75}],
        "edits": [
            {"op": "REP", "source": [1], "target": [1], "gap": null, "p": 0.8, "suggestions": []},
            {"op": "INS", "source": [2], "target": [], "gap": 2, "p": 0.7, "suggestions": []}],
        "findings": [{
            "rule": "double-space", "severity": "minor", "message": "double space",
            "source": [], "target": [{"start": 1, "end": 3}], "key": "double-space:a1bdadaea67de626",
            "fix": {"start": 1, "end": 3, "replacement": " "}}]
    });
    assert_eq!(
        check_to_records(&[("😀 cats lost", "é  wrong")], &["--tokenized"]),
        [expected]
    );
}

#[test]
fn unassessed_record_has_reason_and_no_tags_or_links() {
    let long = "word ".repeat(postedit_qe::MAX_WORDS + 1);
    for record in check_to_records(&[("Left out", ""), ("Long", &long)], &["--tokenized"]) {
        assert_eq!(record["assessed"], false);
        assert!(record["reason"].is_string());
        assert!(
            ["hter", "target_words", "links", "edits"]
                .iter()
                .all(|key| record.get(key).is_none())
        );
    }
    assert!(check_pairs(&[("Left out", "")], &[]).batch_sizes.is_empty());
}

#[test]
fn threshold_and_sensitivity_determine_edits() {
    let edits = |options| check_to_records(&[("a cat", "eine wrong"), ("a", "b")], options);
    assert_eq!(edits(&["--threshold", "0.9"])[0]["edits"], json!([]));
    assert_eq!(edits(&["--threshold", "0.9"])[0]["threshold"], 0.9);
    assert_eq!(
        edits(&["--sensitivity", "thorough"])[1]["target_words"][0]["tag"],
        "REP"
    );
    assert!(TestCli::try_parse_from(["check", "-", "--threshold", "30"]).is_err());
}

#[test]
fn findings_have_code_point_spans() {
    let finding = &check_to_records(&[("Pay 25 euros", "Zähle 52 Euro")], &[])[0]["findings"][0];
    assert_eq!(finding["rule"], "numbers");
    assert_eq!(finding["target"], json!([{"start": 6, "end": 8}]));
}

#[test]
fn uncolored_text_labels_every_edit() {
    let run = check_pairs(
        &[
            (
                "two black cats sleep lost",
                "zwei wrong wronger schlafen extra",
            ),
            ("Hello", ""),
        ],
        &[],
    );
    let expected = "\
1  HTER 0.75
  source  two [R1:black cats] sleep [I2:lost]
  target  zwei [R1:wrong wronger] schlafen[I2:^] [D3:extra]
  R1  REP 0.80  replace “wrong wronger” (source: “black cats”)
  I2  INS 0.70  insert after “schlafen” (source: “lost”)
  D3  DEL 0.80  delete “extra”

2  not assessed: the target has no words
  source  Hello
  target  \n  rule    untranslated: the target is empty (major)

2 segments, 1 with marks (1 REP, 1 INS, 1 DEL), 1 rule finding, 1 not assessed; predicted HTER 0.75
";
    assert_eq!(run.out[..expected.len()], *expected);
}

#[test]
fn all_formats_escape_control_characters() {
    let color_pattern = regex::Regex::new("\x1b\\[[0-9;]+m").unwrap();
    let record =
        json!({"id": "\u{1b}]0;x\u{7}", "source": "a \u{9b}2J", "target": "wrong\u{1b}[2J\r b"});
    for (format, has_color) in [
        ("text", false),
        ("text", true),
        ("jsonl", false),
        ("html", false),
    ] {
        let out = check_text(
            &record.to_string(),
            &["--format", format, "--tokenized"],
            has_color,
        )
        .out;
        assert_eq!(color_pattern.is_match(&out), has_color);
        let rest = color_pattern.replace_all(&out, "");
        assert!(
            !rest.contains(|c: char| c.is_control() && c != '\n'),
            "{rest:?}"
        );
    }
}

#[test]
fn html_escapes_markup_and_renders_each_link() {
    let out = check_pairs(
        &[("<script>alert(1)</script> lost", "\"><img/src=x>")],
        &["--format", "html", "--tokenized"],
    )
    .out;
    assert!(!out.contains("<script") && !out.contains("<img"));
    assert!(out.contains("&lt;script&gt;alert(1)"));
    assert_eq!(
        (
            out.matches("<path").count(),
            out.matches("<path class=\"ins\"").count()
        ),
        (2, 1)
    );
}

#[test]
fn wmt_tags_alternate_gaps_and_words() {
    let pairs = [("a b lost", "x wrong"), ("a", "")];
    assert_eq!(
        check_pairs(&pairs, &["--format", "wmt"]).out,
        "OK OK OK BAD BAD\n\n"
    );
    let directory = TempDir::new().unwrap();
    let prefix = directory.path().join("job");
    let options = ["--format", "wmt", "--out", prefix.to_str().unwrap()];
    check_pairs(&pairs, &options).summary.unwrap();
    let tags = fs::read_to_string(prefix.with_extension("tags")).unwrap();
    assert_eq!(tags, "OK OK OK BAD BAD\n\n");
    assert!(check_pairs(&pairs, &options).summary.is_err());
}

#[test]
fn fail_above_rejects_high_hter_or_unassessed_segment() {
    let check_max_hter = |pairs: &[_], limit| {
        check_pairs(pairs, &["--fail-above", limit])
            .summary
            .unwrap()
            .check_limits()
    };
    let pairs = [("a", "b"), ("", ""), ("c", "wrong")];
    check_max_hter(&pairs, "0.25").unwrap();
    assert!(
        check_max_hter(&pairs, "0.2")
            .unwrap_err()
            .to_string()
            .ends_with("1 of 3 segments: 3 (HTER 0.25)")
    );
    assert!(check_max_hter(&[("Untranslated", "")], "0.9").is_err());
    assert!(check_max_hter(&[], "0.9").is_err());
}

#[test]
fn a_repeated_pair_is_scored_once_and_reported_each_time() {
    let run = check_pairs(&[("a", "wrong"); 5], &["--format", "wmt"]);
    assert_eq!(
        (run.out, run.batch_sizes.iter().max()),
        ("OK BAD OK\n".repeat(5), Some(&1))
    );
}

#[test]
fn chunk_sizes_start_small_and_are_bounded() {
    let sources: Vec<_> = (0..1500).map(|number| format!("w{number}")).collect();
    let pairs: Vec<_> = sources
        .iter()
        .map(|source| (source.as_str(), "x"))
        .collect();
    let batches = check_pairs(&pairs, &["--format", "wmt", "--tokenized"]).batch_sizes;
    assert_eq!(batches.iter().sum::<usize>(), 1500);
    assert!(
        batches[0] <= 8 && batches.iter().all(|&size| size <= 512),
        "{batches:?}"
    );
}

#[test]
fn invalid_record_fails_after_preceding_output() {
    let run = check_text(
        &(format_jsonl(&[("a", "b")]) + "\n{\"source\": 3}\n"),
        &["--format", "wmt"],
        false,
    );
    assert_eq!(run.out, "OK OK OK\n");
    assert!(format!("{:#}", run.summary.unwrap_err()).contains("job.jsonl: line 3: \"source\""));
}

#[test]
fn suggest_adds_per_edit_suggestions_to_text_html_and_jsonl() {
    let pairs = [("a cats lost", "a wrong"), ("a", ""), ("a b", "a b extra")];
    let records = check_to_records(&pairs, &["--suggest"]);
    let suggestions = |record: usize, edit: usize| &records[record]["edits"][edit]["suggestions"];
    assert_eq!(*suggestions(0, 0), json!(["right&cats"]));
    assert_eq!(*suggestions(0, 1), json!(["right&lost"]));
    assert_eq!(*suggestions(2, 0), json!([""]));
    let insertion =
        json!([{"origin": "model", "p": 0.5, "start": 7, "end": 7, "replacement": " right&lost"}]);
    assert_eq!(records[0]["edits"][1]["wordings"], insertion);

    assert!(
        check_pairs(&pairs, &["--suggest"])
            .out
            .contains("write “right&cats” (model)")
    );
    assert!(
        check_pairs(&pairs, &["--suggest", "--format", "html"])
            .out
            .contains("“right&amp;cats” (model)")
    );
    let usage_error = check_pairs(&pairs, &["--suggest", "--format", "wmt"])
        .summary
        .err();
    assert!(usage_error.is_some_and(|error| error.is::<UsageError>()));
}

#[test]
fn wmt_layout_round_trips_thorough_probabilities() {
    let directory = TempDir::new().unwrap();
    let prefix = directory.path().join("job");
    let options = ["--format", "wmt", "--out", prefix.to_str().unwrap()];
    let run = check_pairs(&[("a b", "wrong"), ("a", "")], &options);
    run.summary.unwrap();
    let split = postedit_annotation::wmt::WmtSplit::open(&prefix).unwrap();
    let expected =
        Prediction::from_scores(&build_fake_scores(&split.pairs[0]), Sensitivity::Thorough);
    assert_eq!(
        split.read_predictions(&prefix).unwrap(),
        [expected, Prediction::default()]
    );
}

#[test]
fn documents_format_writes_annotations_and_mqm_for_assessed_documents() {
    let directory = TempDir::new().unwrap();
    for (name, sources, targets) in [
        ("one", "a\nb c lost\n", "x\né wrong\n"),
        ("three", "a\n", "\n"),
        ("two", "a\n", "wrong\n"),
    ] {
        let document = directory.path().join(name);
        fs::create_dir(&document).unwrap();
        fs::write(document.join("source.segments"), sources).unwrap();
        fs::write(document.join("mt.segments"), targets).unwrap();
        fs::write(document.join("total_words"), "20").unwrap();
    }
    let prefix = directory.path().join("run");
    let options = ["--format", "documents", "--out", prefix.to_str().unwrap()];
    check_path(directory.path(), &options, false)
        .summary
        .unwrap();
    assert_eq!(
        postedit_datasets::documents::prediction_paths(&prefix)
            .map(|path| fs::read_to_string(path).unwrap()),
        [
            "one\t1\t2\t5\tmajor\none\t1\t7\t0\tmajor\ntwo\t0\t0\t5\tmajor\n",
            "one\t50.000000\ntwo\t75.000000\n"
        ]
    );
    let second_run = check_path(directory.path(), &options, false);
    assert!(second_run.summary.is_err() && second_run.batch_sizes.is_empty());
}

#[test]
fn model_without_alignment_reports_only_bad_tags_in_all_formats() {
    let job = [("unlinked cats lost", "fine wrong")];
    for format in ["text", "jsonl", "html"] {
        let out = check_pairs(&job, &["--format", format]).out;
        assert!(
            out.contains("BAD")
                && out.contains(["has no links", "lacks_links"][usize::from(format == "jsonl")])
        );
        assert!(
            !["REP", "INS", "DEL"].iter().any(|op| out.contains(op)),
            "{out}"
        );
    }
    let text = check_pairs(&job, &[]).out;
    assert!(
        text.contains("cats [B:lost]") && text.contains("[B1:wrong][B2:^]"),
        "{text}"
    );

    let directory = TempDir::new().unwrap();
    let (prefix, file) = (
        directory.path().join("out"),
        directory.path().join("out.jsonl"),
    );
    let run = check_pairs(
        &job,
        &["--format", "wmt", "--out", prefix.to_str().unwrap()],
    );
    run.summary.unwrap();
    let split = postedit_annotation::wmt::WmtSplit::open(&prefix).unwrap();
    let labels = split.read_labels(&prefix).unwrap().remove(0);
    assert_eq!(labels.target, Some(vec![false, true]));
    assert_eq!((labels.refined, labels.alignment), (None, None));

    fs::write(&file, check_pairs(&job, &["--format", "jsonl"]).out).unwrap();
    let entry = read_entries(&file, Default::default()).unwrap().remove(0);
    assert!(
        entry.has_layer(AnnotationLayer::Gaps)
            && entry.has_layer(AnnotationLayer::Target)
            && !entry.has_layer(AnnotationLayer::RefinedTarget)
    );
}

#[test]
fn thresholds_and_qa_checks_follow_segment_language_pair() {
    let create_file = |language| {
        format!(
            r#"<file original="{language}" source-language="en" target-language="{language}"><body>
            <trans-unit id="1"><source>1,500 cats</source><target>1,500 wrong{language}</target></trans-unit>
            </body></file>"#
        )
    };
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("job.xlf");
    let files = ["ko", "fr-CA"].map(create_file).concat();
    fs::write(&path, format!(r#"<xliff version="1.2">{files}</xliff>"#)).unwrap();
    let output = check_path(&path, &["--format", "jsonl"], false).out;
    let summarize = |line| {
        let record: serde_json::Value = serde_json::from_str(line).unwrap();
        let count_items = |key: &str| record[key].as_array().unwrap().len();
        (
            record["threshold"].as_f64().unwrap(),
            count_items("edits"),
            count_items("findings"),
        )
    };
    let summaries: Vec<_> = output.lines().map(summarize).collect();
    assert_eq!(summaries, [(0.5, 1, 0), (0.9, 0, 1)]);
    let page = check_path(&path, &["--format", "html"], false).out;
    assert!(page.contains(r#"<p lang="fr-CA""#));
}
