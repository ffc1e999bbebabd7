use postedit_qe::BinaryTags;

use super::*;

fn create_corpus(annotations: &str) -> tempfile::TempDir {
    let corpus = tempfile::tempdir().unwrap();
    let directory = corpus.path().join("tea");
    fs::create_dir(&directory).unwrap();
    for (file, text) in [
        (SOURCE_FILE, "Green tea\nHot\n"),
        (TARGET_FILE, "\u{FEFF}Thé verte\r\nChaud\r\n"),
        ("total_words", "50\n"),
        ("annotations.tsv", annotations),
    ] {
        fs::write(directory.join(file), text).unwrap();
    }
    corpus
}

fn read_annotated(corpus: &Path) -> Result<AnnotatedDocument> {
    read_documents(corpus)?.remove(0).load_annotations()
}

#[test]
fn annotations_determine_mqm_and_round_trip_as_predictions() {
    let corpus = create_corpus(
        "segment_id\tstart\n0 0\t0 4\t3 5\tMajor\t5.0\tAgreement\n\n\"1\"\t5\t0\t\"critical\"\n",
    );
    let document = read_annotated(corpus.path()).unwrap();
    assert_eq!((document.text.name.as_str(), document.mqm), ("tea", 70.0));

    let predicted = DocumentPrediction {
        annotations: Some(document.annotations),
        mqm: Some(12.5),
    };
    let (prefix, lines) = (corpus.path().join("run"), predicted.format_lines("tea"));
    assert_eq!(
        lines[0],
        "tea\t0 0\t0 4\t3 5\tmajor\ntea\t1\t5\t0\tcritical\n"
    );
    for (path, lines) in prediction_paths(&prefix).iter().zip(lines) {
        fs::write(path, lines).unwrap();
    }
    assert_eq!(
        read_predictions(&prefix, &[&document.text]).unwrap(),
        [predicted]
    );
}

#[test]
fn invalid_annotation_is_rejected_with_file_and_line() {
    for (row, cause) in [
        ("0\t4\t6\tmajor", "segment 0 has no 6 characters from 4"),
        ("2\t0\t0\tmajor", "segment 2 has no"),
        ("0 1\t0\t1\tmajor", "each span needs"),
        ("0\t-1\t1\tmajor", "\"-1\" is not a segment"),
        ("segment_id\tlength\tstart", "the columns must be"),
        ("0\t0\t1\tawful", "\"awful\" is not minor"),
        ("0 0 1 major", "an annotation needs"),
    ] {
        let error = format!(
            "{:#}",
            read_annotated(create_corpus(row).path()).unwrap_err()
        );
        assert!(
            error.contains(&format!("annotations.tsv, line 1: {cause}")),
            "{error}"
        );
    }
}

#[test]
fn spans_tag_overlapping_words_and_enclosing_gaps_as_bad() {
    let corpus = create_corpus("0\t3\t2\tminor\n0 1\t3 5\t1 0\tminor\n");
    let examples: Vec<_> = read_annotated(corpus.path()).unwrap().examples().collect();
    let tags = |source_words, target: &[bool], gaps: &[bool]| BinaryTags {
        source: vec![false; source_words],
        target: target.to_vec(),
        gaps: gaps.to_vec(),
    };
    assert_eq!(
        examples[0].tags,
        tags(2, &[false, true], &[false, true, false])
    );
    assert_eq!(examples[1].tags, tags(1, &[false], &[false, true]));
    assert_eq!([examples[0].hter, examples[1].hter], [Some(1.0), Some(0.0)]);
}
