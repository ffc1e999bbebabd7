//! `--fail-on` and `--fail-above` with a model, for one file and for several.

use std::fs;

use tempfile::TempDir;

use super::harness::{check_pairs, check_path, format_jsonl};

#[test]
fn wrong_language_fails_a_low_hter_limit() {
    let pair = (
        "Please close all the windows before you leave the building tonight.",
        "Veuillez fermer toutes les fenêtres avant de quitter le bâtiment ce soir.",
    );
    let check_limits = |languages| {
        let run = check_pairs(&[pair], &["--pair", languages, "--fail-above", "0.4"]);
        run.summary.unwrap().check_limits()
    };
    check_limits("en-fr").unwrap();
    let message = check_limits("en-de").unwrap_err().to_string();
    assert!(message.ends_with("1 (wrong language)"), "{message}");
}

#[test]
fn fail_on_counts_findings_but_not_edits_of_confirmed_segments() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("job.po");
    for (flags, target, expected) in [
        ("#, fuzzy\n", "eine wrong", Some("(edit, major)")),
        ("", "eine wrong", None),
        ("", "47 wrong", Some("(numbers, major)")),
        ("#, read-only\n", "47 wrong", None),
    ] {
        fs::write(
            &path,
            format!("{flags}msgid \"a cat\"\nmsgstr \"{target}\"\n"),
        )
        .unwrap();
        let run = check_path(&path, &["--fail-on", "major"], false);
        assert!(run.out.contains("[R1:wrong]"), "{}", run.out);
        let error = run.summary.unwrap().check_limits().err();
        let is_expected = error.map(|error| error.to_string().ends_with(expected.unwrap()));
        assert_eq!(is_expected, expected.map(|_| true), "{flags}{target}");
    }
}

#[test]
fn directory_is_ranked_by_edits_and_failures_name_their_file() {
    let directory = TempDir::new().unwrap();
    for (name, target) in [("a.jsonl", "eine Katze"), ("b<.jsonl", "eine wrong")] {
        let path = directory.path().join(name);
        fs::write(path, format_jsonl(&[("a cat", target)])).unwrap();
    }
    let options = ["--fail-above", "0.1", "--format", "html", "--suggest"];
    let run = check_path(directory.path(), &options, false);
    let message = run.summary.unwrap().check_limits().unwrap_err().to_string();
    assert!(message.ends_with("b<.jsonl:1 (HTER 0.25)"), "{message}");
    let find_row = |name| run.out.find(&format!("<td>{name}</td>")).unwrap();
    assert!(find_row("b&lt;.jsonl") < find_row("a.jsonl"));
    assert!(run.out.contains("right&amp;cat") && run.out.contains(r#"id="s2""#));
    assert!(!run.out.contains(directory.path().to_str().unwrap()));
}
