//! `check` and `report` without a model: limits, configuration, output files and directories.

use std::fs;

use serde_json::{Value, json};

use crate::home::TempHome;

const CONFIG_DIRECTORY: &str = if cfg!(target_os = "macos") {
    "Library/Application Support/postedit"
} else {
    ".config/postedit"
};

fn write_nested_file(home: &TempHome, name: &str, contents: &str) {
    fs::create_dir_all(home.path().join(name).parent().unwrap()).unwrap();
    home.write_file(name, contents);
}

fn parse_records(output: &str) -> Vec<Value> {
    let records = output.lines().map(serde_json::from_str);
    records.collect::<Result<_, _>>().unwrap()
}

fn create_home_with_dictionary() -> TempHome {
    let home = TempHome::new();
    let prefix = format!("{CONFIG_DIRECTORY}/dictionaries/de_DE");
    write_nested_file(&home, &format!("{prefix}.aff"), "SET UTF-8\n");
    write_nested_file(&home, &format!("{prefix}.dic"), "2\ngrüne\nTasse\n");
    home
}

#[test]
fn no_model_reports_severity_and_fix_and_fails_at_the_given_severity() {
    let home = create_home_with_dictionary();
    home.write_file(
        "job.tsv",
        "source\ttarget\nGreen cup\tGrüne  Tase\nCup\tTasse\n",
    );
    let command = "check job.tsv --pair en-de --no-model";
    let records = parse_records(&home.run_expecting_success(&format!("{command} --format jsonl")));
    let findings = &records[0]["findings"];
    assert_eq!(findings[0]["rule"], "double-space");
    assert_eq!(
        findings[0]["fix"],
        json!({"start": 5, "end": 7, "replacement": " "})
    );
    assert_eq!(findings[1]["rule"], "spelling");
    assert_eq!(findings[1]["severity"], "minor");
    assert_eq!(records[1]["findings"], json!([]));
    assert_eq!(records[1]["assessed"], false);
    assert_eq!(records[1].get("file"), None);

    let text = home.run_expecting_success(&format!("{command} --fail-on major"));
    assert!(
        text.contains("2 segments, 2 rule findings\n") && !text.contains("Tasse"),
        "{text}"
    );
    let error = home.run_expecting_failure(&format!("{command} --fail-on minor"), 1);
    assert!(
        error.contains("1 of 2 segments: 1 (double-space, minor)"),
        "{error}"
    );
    home.run_expecting_failure(&format!("{command} --fail-above 0.4"), 2);
    let warning = home.run_expecting_failure("check job.tsv --pair en-sv --no-model", 0);
    assert!(
        warning.contains("spelling is not checked for sv"),
        "{warning}"
    );
}

#[test]
fn settings_and_project_file_close_findings() {
    let home = create_home_with_dictionary();
    write_nested_file(
        &home,
        "client/de/job.tsv",
        "source\ttarget\nCup 25\tGrüne  Tase 52\n",
    );
    let command = "check client/de/job.tsv --pair en-de --no-model --format jsonl";
    let findings = parse_records(&home.run_expecting_success(command))[0]["findings"].take();
    assert_eq!(findings.as_array().unwrap().len(), 3);

    let project = format!(
        "words = [\"Tase\"]\nignored_findings = [{}]\n",
        findings[0]["key"]
    );
    home.write_file("client/postedit.toml", project);
    let settings = "disabled_checks = [\"double-space\"]";
    home.write_file(&format!("{CONFIG_DIRECTORY}/settings.toml"), settings);
    home.run_expecting_success(&format!("{command} --fail-on minor"));
}

#[test]
fn glossary_terms_pass_the_spelling_check() {
    let home = create_home_with_dictionary();
    home.write_file(
        "job.tsv",
        "source\ttarget\ngreen beakers\tgrüne Becherglase\n",
    );
    home.write_file("terms.csv", "term,translation\nbeaker,Becherglas\n");
    let command = "check job.tsv --pair en-de --no-model --fail-on minor";
    home.run_expecting_failure(command, 1);
    home.run_expecting_success(&format!("{command} --glossary terms.csv"));
}

#[test]
fn out_is_written_even_if_a_limit_fails_and_never_replaces_an_input() {
    let home = TempHome::new();
    let job = "source\ttarget\nCup 25\tTasse 52\n";
    home.write_file("job.tsv", job);
    home.run_expecting_failure("check job.tsv --no-model --fail-on major -o out.txt", 1);
    let read_file = |name| fs::read_to_string(home.path().join(name)).unwrap();
    assert!(read_file("out.txt").contains("numbers"));
    for command in ["check job.tsv --no-model", "report job.tsv"] {
        let error = home.run_expecting_failure(&format!("{command} -o out.txt"), 1);
        assert!(error.contains("--force"), "{error}");
        home.run_expecting_failure(&format!("{command} -o job.tsv --force"), 1);
        assert_eq!(
            home.run_expecting_success(&format!("{command} -o out.txt --force")),
            ""
        );
        assert_eq!(read_file("out.txt"), home.run_expecting_success(command));
    }
    assert_eq!(read_file("job.tsv"), job);
}

fn create_home_with_directory() -> TempHome {
    let home = TempHome::new();
    let first =
        "en\tde\nRinse the filter every week\tFilter jede Woche spülen\nClose it\tSchließen\n";
    let second =
        "en\tde\nClose it\tSchließen\nRinse the filter every month\t\nPress start\tStarten\n";
    write_nested_file(&home, "job/a.tsv", first);
    write_nested_file(&home, "job/sub/b.tsv", second);
    write_nested_file(&home, "job/c.tsv", "en\tfr\nClose it\tFermer\n");
    write_nested_file(
        &home,
        "job/memory.tsv",
        "en\tde\nPress start\tStart drücken\n",
    );
    home
}

#[test]
fn directory_has_a_table_with_the_worst_file_first() {
    let home = create_home_with_directory();
    for command in ["check job --no-model", "report job"] {
        let output = home.run_expecting_success(&format!("{command} --memory job/memory.tsv"));
        let rows = output.lines().skip_while(|line| !line.starts_with("Major"));
        let rows = rows.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "));
        let expected = [
            "Major Minor HTER Segments Words Locked Repeated 100% 95-99% 85-94% 75-84% 60-74% New File",
            "1 0 - 3 9 0 2 2 0 0 5 0 0 job/sub/b.tsv",
            "0 0 - 2 7 0 0 0 0 0 0 0 7 job/a.tsv",
            "0 0 - 1 2 0 0 0 0 0 0 0 2 job/c.tsv",
            "1 0 - 6 18 0 2 2 0 0 5 0 9 Total",
        ];
        assert_eq!(rows.take(5).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn records_of_several_files_name_their_file() {
    let home = create_home_with_directory();
    let output = home.run_expecting_success("check job/c.tsv job/sub --no-model --format jsonl");
    let records = parse_records(&output);
    assert_eq!(records.len(), 4);
    assert_eq!(records[0]["file"], "job/c.tsv");
    assert_eq!(records[3]["file"], "job/sub/b.tsv");

    let output = home.run_expecting_success("report job/a.tsv job/sub --format json");
    let worst = &parse_records(&output)[0];
    assert_eq!(worst["file"], "job/sub/b.tsv");
    assert_eq!(worst["findings"], json!({"major": 1, "minor": 0}));
    assert_eq!(worst["analysis"]["75-84"], 5);
    assert_eq!(worst["words"]["total"], 9);
}

#[test]
fn unreadable_file_fails_the_run_after_the_others_are_reported() {
    let home = create_home_with_directory();
    home.write_file("job/broken.xlf", "<xliff version=\"1.2\"><file>");
    for command in ["check job --no-model", "report job"] {
        let error = home.run_expecting_failure(&format!("{command} -o out.txt --force"), 1);
        assert!(
            error.contains("broken.xlf") && error.contains("1 of the files"),
            "{error}"
        );
        let output = fs::read_to_string(home.path().join("out.txt")).unwrap();
        assert!(output.contains("job/sub/b.tsv"), "{output}");
    }
}

#[test]
fn doctor_lists_dictionaries_and_how_to_install_one() {
    let output = create_home_with_dictionary()
        .command("doctor")
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        text.contains("dictionaries de_DE in ") && text.contains("apt install"),
        "{text}"
    );
}
