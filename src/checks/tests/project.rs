//! Disabled checks, ignored findings, the project file and the cross-segment checks.

use std::fs;

use tempfile::TempDir;

use super::*;

#[test]
fn ignored_finding_survives_other_edits_but_not_another_error() {
    let segment = parse_segment("Take 25 cups => Nimm 52 Tassen");
    let finding = &Checker::default().check(&segment, &segment.target)[0];
    let key = finding.compute_key(&segment.source, &segment.target);
    let mut project = ProjectConfig::default();
    project.add(ProjectEntry::IgnoredFinding(key));
    let checker = Checker::default().with_project(project.into());
    assert_eq!(checker.check(&segment, "Hole bitte 52 Becher"), []);
    assert_eq!(checker.check(&segment, "Nimm 53 Tassen").len(), 1);
    let other_segment = parse_segment("Take 25 mugs => Nimm 52 Tassen");
    assert_eq!(checker.check(&other_segment, &segment.target).len(), 1);
    // Stored keys must stay valid.
    assert_eq!(key.to_string(), "numbers:fb1cbedab5f94e40");
}

#[test]
fn append_keeps_comments_and_applies_to_subdirectories() {
    let directory = TempDir::new().unwrap();
    fs::create_dir(directory.path().join("de")).unwrap();
    let original =
        "# Client's rules\nwords = [\"Alt\"] # brands\ndisabled_checks = [\"double-space\"]";
    fs::write(directory.path().join("postedit.toml"), original).unwrap();
    let file = ProjectFile::locate(&directory.path().join("de/job.po"));
    let segment = parse_segment("Take 25 cups => Nimm  52 Tassen");
    let finding = &Checker::default().check(&segment, &segment.target)[0];
    let key = finding.compute_key(&segment.source, &segment.target);
    let word = ProjectEntry::Word("O'Neu".into());
    for entry in [&word, &ProjectEntry::IgnoredFinding(key), &word] {
        file.append(entry).unwrap();
    }

    let text = fs::read_to_string(file.path()).unwrap();
    assert!(text.starts_with("# Client's rules\n") && text.contains("# brands\n"));
    assert_eq!(text.matches("O'Neu").count(), 1);
    let project = file.load().unwrap();
    assert!(project.has_word("alt") && project.has_word("O’Neu"));
    let checker = Checker::default().with_project(project.into());
    assert_eq!(checker.check(&segment, &segment.target), []);
}

#[test]
fn invalid_project_file_is_reported_and_not_overwritten() {
    let directory = TempDir::new().unwrap();
    let file = ProjectFile::locate(directory.path());
    for (text, expected) in [
        ("\ndisabled_checks = [\"speling\"]", "unknown QA check"),
        ("\nignored_findings = [\"12\"]", "invalid finding key"),
        ("\nword = []", "unknown field"),
    ] {
        fs::write(file.path(), text).unwrap();
        let error = file.append(&ProjectEntry::Word("neu".into())).unwrap_err();
        let message = format!("{error:#}");
        for part in ["postedit.toml", "line 2", expected] {
            assert!(message.contains(part), "{message}");
        }
        assert_eq!(fs::read_to_string(file.path()).unwrap(), text);
    }
}

#[test]
fn shared_target_is_reported_only_for_different_sources() {
    let lines = ["Start => Los", "&start… => Los", "Stop => Los", "Go => Geh"];
    let segments = lines.map(parse_segment);
    let mut index = SharedTargetIndex::default();
    for (position, segment) in segments.iter().enumerate() {
        index.update(position, segment, &segment.target);
    }
    let list_flagged = |index: &SharedTargetIndex| -> Vec<usize> {
        (0..4).filter(|&it| index.check(it).is_some()).collect()
    };
    assert_eq!(list_flagged(&index), [0, 1, 2]);
    index.update(2, &segments[2], "Halt");
    assert!(list_flagged(&index).is_empty());

    let mut checker = StreamingChecker::new(Checker::default());
    let is_flagged = segments.map(|segment| {
        let findings = checker.check_next(&segment);
        findings.iter().any(|it| it.kind == CheckKind::SharedTarget)
    });
    assert_eq!(is_flagged, [false, false, true, false]);
}
