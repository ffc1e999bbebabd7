use std::fs;

use anyhow::bail;
use clap::Parser;
use postedit_qe::{Candidate, Estimator, InfillRequest, Link, ModelCard, Scores, Suggester};
use postedit_text::{SourceWord, TargetWord};
use serde_json::json;

use super::*;

/// Aligns words by position.
struct DiagonalEstimator(ModelCard);

impl Estimator for DiagonalEstimator {
    fn card(&self) -> &ModelCard {
        &self.0
    }

    fn estimate(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        let link = |word| Link {
            source: SourceWord(word),
            target: TargetWord(word),
            p: 0.9,
        };
        let scores = |pair: &SentencePair| Scores {
            links: (0..pair.source.len().min(pair.target.len()))
                .map(link)
                .collect(),
            ..Scores::default()
        };
        Ok(pairs.iter().map(scores).collect())
    }
}

/// Suggests the request's source words, then two fixed words.
struct EchoSuggester;

impl Suggester for EchoSuggester {
    fn suggest(
        &self,
        request: &InfillRequest,
        _: &dyn Fn() -> bool,
    ) -> Result<Option<Vec<Candidate>>> {
        let source = request
            .source_words
            .iter()
            .map(|word| request.pair.source.word(word.0));
        let candidate = |text: &str| Candidate {
            text: text.into(),
            p: 0.25,
        };
        Ok(Some(
            source.chain(["Hauswand", "白"]).map(candidate).collect(),
        ))
    }
}

#[derive(Parser)]
struct TestCli {
    #[command(flatten)]
    args: Args,
}

/// Returns the output records and the command's result.
fn run_suggest(input: &str, has_estimator: bool) -> (Vec<Value>, Result<()>) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("places.jsonl");
    fs::write(&path, input).unwrap();
    let load = || {
        if has_estimator {
            Ok(Box::new(DiagonalEstimator(ModelCard::default())) as Box<dyn Estimator>)
        } else {
            bail!("it was loaded")
        }
    };
    let (TestCli { args }, mut out) = (
        TestCli::parse_from(["suggest", path.to_str().unwrap()]),
        Vec::new(),
    );
    let result = args.suggest(
        Scorer::new(ModelCard::default(), load),
        &|| Ok(Box::new(EchoSuggester)),
        &mut out,
    );
    let out = String::from_utf8(out).unwrap();
    (
        out.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect(),
        result,
    )
}

fn build_record(target: &str, start: usize, end: usize) -> String {
    json!({"source": "the door", "target": target, "start": start, "end": end}).to_string() + "\n"
}

#[track_caller]
fn assert_suggestions(target: &str, start: usize, end: usize, expected: &[&str]) {
    let (records, result) = run_suggest(&build_record(target, start, end), true);
    result.unwrap();
    assert_eq!(records[0]["suggestions"], json!(expected));
}

#[test]
fn span_counts_code_points_and_includes_aligned_source_words() {
    assert_suggestions("😀 Tür", 2, 5, &["door", "Hauswand", "白"]);
    assert_suggestions("😀 Tür", 1, 5, &["door", "Hauswand", "白"]);
    assert_suggestions(
        "die <b>Tür</b>",
        4,
        10,
        &["<b>door", "<b>Hauswand", "<b>白"],
    );
}

#[test]
fn span_may_split_a_word() {
    assert_suggestions("die Haustür", 8, 11, &["wand"]);
    assert_suggestions("我们黑板", 2, 3, &["door", "Hauswand", "白"]);
}

#[test]
fn insertion_skips_estimator_and_echoes_record_with_exact_change() {
    let input =
        r#"{"n": 7, "source": "x", "target": "öl da", "start": 2, "end": 2, "suggestions": 1}"#;
    let (records, result) = run_suggest(&format!("\u{FEFF}{input}\r\n\r\n"), false);
    result.unwrap();
    assert_eq!(records[0]["n"], 7);
    assert_eq!(records[0]["suggestions"], json!(["Hauswand", "白"]));
    let change =
        json!({"origin": "model", "p": 0.25, "start": 2, "end": 3, "replacement": " Hauswand "});
    assert_eq!(records[0]["wordings"][0], change);
}

#[test]
fn invalid_record_fails_with_line_number_after_preceding_responses() {
    for (invalid_record, expected_message) in [
        (
            build_record("Tür", 1, 4),
            "\"end\" is 4, but the target has 3 code points",
        ),
        (build_record("Tür", 2, 1), "\"start\" is 2, which is after"),
        (
            build_record("Tür", 0, 1).replace(":0", ":-1"),
            "\"start\" is not a whole number",
        ),
        (
            build_record("Tür", 0, 1).replace("end", "stop"),
            "it has no \"end\"",
        ),
        ("[]".into(), "it is not a JSON object"),
    ] {
        let (records, result) = run_suggest(&(build_record("", 0, 0) + &invalid_record), true);
        let message = format!("{:#}", result.unwrap_err());
        assert!(
            message.contains(&format!("places.jsonl: line 2: {expected_message}")),
            "{message}"
        );
        assert_eq!(records.len(), 1);
    }
}
