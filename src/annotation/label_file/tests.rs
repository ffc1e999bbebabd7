use std::fs;

use postedit_qe::{
    Assessment, ErrorProbabilities, Link, Operation, Scores, Sensitivity, Severity, TargetTag,
};
use postedit_text::{Gap, SentencePair, SourceWord, TargetWord};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::{AlignmentEdge, Annotation, AnnotatorName, LabelOrigin, SignOff, TokenPosition};

struct TestDirectory(TempDir);

impl TestDirectory {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> &Self {
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn read_text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn read(&self, name: &str) -> Result<Vec<AnnotationItem>> {
        read_items(&self.path(name), Tokenization::Raw)
    }

    fn read_error(&self, name: &str) -> String {
        format!("{:#}", self.read(name).unwrap_err())
    }
}

/// Pre-annotated with "white" as BAD, whose link refines "schwarze" to REP too.
fn create_predicted_item(id: &str) -> AnnotationItem {
    let pair = SentencePair::new("white cats, dogs", "schwarze 😺-Katzen,", Tokenization::Raw);
    let mut scores = Scores::default();
    scores.error_probabilities.focused =
        ErrorProbabilities::filled(0.1, pair.source.len(), pair.target.len());
    scores.error_probabilities.focused.source[0] = 0.93;
    scores.links = vec![Link {
        source: SourceWord(0),
        target: TargetWord(0),
        p: 0.7,
    }];
    let assessment = Assessment::new(&pair, &scores, Sensitivity::Focused, Default::default());
    AnnotationItem {
        id: id.into(),
        pair,
        annotation: Some(Annotation::from_assessment(
            &assessment,
            &scores.error_probabilities.focused,
        )),
        languages: "en-de".parse().ok(),
        blind: false,
        other_fields: [("hter".to_owned(), json!(0.61))].into_iter().collect(),
    }
}

/// Three items: finished, partly reviewed and unreviewed.
fn create_items() -> Vec<AnnotationItem> {
    let review = SignOff {
        annotator: AnnotatorName("ana".into()),
        seconds: 2.3,
    };
    let mut items = ["done", "begun", "unseen"].map(create_predicted_item);
    for item in &mut items[..2] {
        let labels = item.annotation.as_mut().unwrap();
        let (dogs, end) = (SourceWord(3), Gap(item.pair.target.len()));
        let edge =
            AlignmentEdge::between(TokenPosition::Source(dogs), TokenPosition::Gap(end)).unwrap();
        labels.add_links(&[edge], &review);
        labels.set_tag(
            &[TokenPosition::Source(dogs)],
            Some(Operation::Ins),
            &review,
        );
        labels.set_severity(&[TokenPosition::Gap(end)], Some(Severity::Major), &review);
        (labels.annotator, labels.seconds) = (Some(review.annotator.clone()), 4.5);
        labels.comment = "two\nlines \u{1b}[2J".into();
    }
    items[0].annotation.as_mut().unwrap().mark_done(&review);
    items.into()
}

fn parse_records(text: &str) -> Vec<Value> {
    let record = |line| serde_json::from_str(line).unwrap();
    text.lines().map(record).collect()
}

#[test]
fn jsonl_and_wmt_round_trip() {
    let (directory, mut items) = (TestDirectory::new(), create_items());
    items.push(AnnotationItem {
        id: "blind".into(),
        pair: SentencePair::new("it's here,", "hier,", Tokenization::Whitespace),
        blind: true,
        ..AnnotationItem::default()
    });
    save_jsonl(&items, &directory.path("a.jsonl"), false).unwrap();
    save_wmt(&items, &directory.path("a"), false).unwrap();
    assert_eq!(directory.read("a.jsonl").unwrap(), items);
    assert_eq!(directory.read("a").unwrap(), items);
    let error = save_jsonl(&[], &directory.path("a.jsonl"), false).unwrap_err();
    assert!(error.to_string().contains("--force"));
}

#[test]
fn unreviewed_label_is_written_without_annotator() {
    let directory = TestDirectory::new();
    save_jsonl(&create_items(), &directory.path("a.jsonl"), false).unwrap();
    let records = parse_records(&directory.read_text("a.jsonl"));
    let kinds: Vec<_> = records.iter().map(|record| &record["labels"]).collect();
    assert_eq!(kinds, ["annotated", "mixed", "predicted"]);
    let word = json!({
        "text": "schwarze", "start": 0, "end": 8, "p": 0.1, "bad": false, "tag": "REP",
        "origin": "model",
    });
    assert_eq!(records[1]["target_words"][0], word);
    assert_eq!(records[0]["target_words"][0]["by"], "ana");
    assert_eq!(records[1]["gap_links"][0]["origin"], "person");

    assert_eq!(
        save_wmt(&create_items(), &directory.path("a"), false).unwrap(),
        1
    );
    assert_eq!(directory.read_text("a.source_tags"), "BAD OK OK BAD\n");
    assert!(directory.read_text("a.tags").starts_with("OK BAD OK OK"));
    assert!(directory.read_text("a.refined_tags").ends_with("OK INS\n"));
    assert_eq!(directory.read_text("a.links"), "0-0\n");
    assert!(directory.read_text("a.about.json").contains("annotated"));
    assert!(
        !directory.path("a.hter").exists(),
        "hter is a model prediction"
    );
    assert!(save_wmt(&create_items()[1..], &directory.path("b"), false).is_err());
}

#[test]
fn manually_edited_line_overrides_record_with_unstated_origin() {
    let directory = TestDirectory::new();
    save_wmt(&create_items(), &directory.path("a"), false).unwrap();
    let tags = directory.read_text("a.refined_tags").replace("REP", "DEL");
    directory
        .write("a.refined_tags", &tags)
        .write("a.links", "1-1");
    let labels = directory.read("a").unwrap().remove(0).annotation.unwrap();
    assert_eq!(labels.target[0].tag, TargetTag::Del);
    assert_eq!(labels.target[0].provenance, LabelOrigin::Unspecified.into());
    assert_eq!(labels.links[0].provenance, LabelOrigin::Unspecified.into());
    assert!(labels.target[1].provenance.is_reviewed());

    directory.write("a.refined_tags", &tags.replace("DEL", "OK"));
    let error = directory.read_error("a");
    assert!(error.contains("a.refined_tags, line 1: these tags do not reduce"));
    directory.write("a.gap_links", "0-9\n");
    let error = directory.read_error("a");
    assert!(error.contains("a.gap_links, line 1: the link 0-9 points past"));
}

#[test]
fn unaligned_corpus_round_trips_through_jsonl_without_links() {
    let directory = TestDirectory::new();
    let files = [
        ("src", "a b\nc\n"),
        ("mt", "x y,\nz\n"),
        ("pe", "x w,\nz\n"),
        ("tags", "OK OK OK BAD OK\nOK OK BAD\n"),
        ("source_tags", "OK BAD\nOK\n"),
        ("hter", "0.300000\n0.000000\n"),
    ];
    for (extension, text) in files {
        directory.write(&format!("in.{extension}"), text);
    }
    let entries = |name| read_entries(&directory.path(name), Tokenization::Raw).unwrap();
    save_entries(&entries("in"), &directory.path("a.jsonl"), false).unwrap();
    let record = &parse_records(&directory.read_text("a.jsonl"))[0];
    assert!(record.get("links").is_none() && record["target_words"][1].get("tag").is_none());
    wmt::write_entries(&entries("a.jsonl"), &directory.path("out"), false).unwrap();
    for (extension, text) in files {
        assert_eq!(directory.read_text(&format!("out.{extension}")), text);
    }
    assert!(!directory.path("out.refined_tags").exists());
}

#[test]
fn minimal_record_requires_only_tags() {
    let directory = TestDirectory::new();
    let record = r#"{"Source": "a", "target": "x y,", "target_words": [{"tag": "ok"}, {"tag": "Del", "severity": "Major"}]}"#;
    directory.write("a.jsonl", &format!("\u{FEFF}\r\n{record}\r\n"));
    let item = directory.read("a.jsonl").unwrap().remove(0);
    assert_eq!((&*item.id, item.pair.target.word(1)), ("1", "y,"));
    let labels = item.annotation.unwrap();
    assert_eq!(labels.tags().target, [TargetTag::Ok, TargetTag::Del]);
    assert_eq!(labels.target[1].provenance, LabelOrigin::Unspecified.into());
    assert_eq!(labels.target[1].severity, Some(Severity::Major));
    assert_eq!(labels.source[0].provenance, LabelOrigin::Blank.into());
}

#[test]
fn invalid_record_is_rejected_with_line_number() {
    let directory = TestDirectory::new();
    let ok = json!({"tag": "OK"});
    let invalid_fields = [
        ("gaps", json!([ok, ok]), "has 2, but 2 target words have 3"),
        ("target_words", json!([ok]), "1 tags for 2 words"),
        ("target_words", json!([ok, {}]), "only 1 of the 2"),
        ("target_words", json!([{"text": "y"}]), "listed for \"x\""),
        (
            "target_words",
            json!([{"text": "z"}]),
            "\"z\" does not come",
        ),
        ("source_words", json!([{"tag": "DEL"}]), "\"DEL\" is not a"),
        ("links", json!([{"source": 0, "target": 2}]), "link 0-2"),
        ("gap_links", json!([{"source": 0, "gap": 3}]), "link 0-3"),
        ("links", json!([{"source": -1, "target": 0}]), "`-1`"),
        ("status", json!("finished"), "`finished`"),
        ("version", json!(2), "need a newer postedit"),
    ];
    for (field, value, cause) in invalid_fields {
        let valid =
            json!({"source": "a", "target": "x y", "labels": "unstated", "gaps": [ok, ok, ok]});
        let mut invalid = valid.clone();
        invalid[field] = value;
        directory.write("a.jsonl", &format!("{valid}\n\n{invalid}\n"));
        let error = directory.read_error("a.jsonl");
        assert!(
            error.contains("a.jsonl, line 3: ") && error.contains(cause),
            "{error}"
        );
    }
}
