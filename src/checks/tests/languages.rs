//! Cases for the target-language check and the spelling check.

use std::fs;

use postedit_text::{Language, Severity};
use tempfile::TempDir;

use super::*;

const ENGLISH: &str = "Please close all the windows before you leave the building tonight.";
const GERMAN: &str = "Bitte schließen Sie alle Fenster, bevor Sie heute das Gebäude verlassen.";
const FRENCH: &str = "Veuillez fermer toutes les fenêtres avant de quitter le bâtiment ce soir.";
const CHINESE: &str = "今晚离开大楼之前请关闭所有窗户。";

#[test]
fn wrong_language_or_swapped_sides_is_a_major_finding() {
    for (source, target, expected) in [
        (ENGLISH, FRENCH, "French, not German"),
        (ENGLISH, CHINESE, "Mandarin, not German"),
        (ENGLISH, ENGLISH, "English, not German"),
        (GERMAN, ENGLISH, "swapped"),
    ] {
        let segment = parse_segment(&format!("{source} => {target}"));
        let findings = Checker::new("en-de".parse().ok()).check(&segment, target);
        let finding = findings.last().unwrap();
        assert_eq!(finding.kind, CheckKind::Language);
        assert_eq!(finding.severity, Severity::Major);
        assert!(finding.message.contains(expected), "{finding:?}");
    }
}

#[test]
fn correct_short_or_unknown_languages_are_accepted() {
    let serbian = "Molimo zatvorite sve prozore pre nego što večeras napustite zgradu.";
    for (pair, target) in [
        ("en-de", GERMAN),
        ("en-fr_CA", FRENCH),
        ("en-zh_TW", CHINESE),
        ("en-sr", serbian),
        ("en-de", "Fermez tout."),
        ("en-eu", FRENCH),
        ("", FRENCH),
    ] {
        assert_findings(pair, &format!("{ENGLISH} => {target}"), "");
    }
}

/// Each of `files` is a dictionary's name, its `.aff` file and its `.dic` file.
fn load_dictionaries(tag: &str, files: &[(&str, &[u8], &[u8])]) -> Dictionaries {
    let directory = TempDir::new().unwrap();
    for (name, aff, dic) in files {
        fs::write(directory.path().join(format!("{name}.aff")), aff).unwrap();
        fs::write(directory.path().join(format!("{name}.dic")), dic).unwrap();
    }
    let catalog = DictionaryCatalog::from_directories(directory.path(), &[]);
    let mut dictionaries = Dictionaries::default();
    dictionaries.load_missing(&catalog, &Language::from_tag(tag));
    dictionaries
}

pub(super) fn load_german() -> Dictionaries {
    let aff = b"SET UTF-8\nTRY aeiurt\nSFX N Y 1\nSFX N 0 n .\n";
    let dic = "6\ndie\nTasse/N\nDatei\nfür\nusw.\nund\n";
    load_dictionaries("de", &[("de_DE", aff, dic.as_bytes())])
}

#[test]
fn unknown_words_are_reported_but_names_and_codes_are_not() {
    let mut project = ProjectConfig::default();
    project.add(ProjectEntry::Word("Becherglas".into()));
    let checker = Checker::new("en-de".parse().ok())
        .with_dictionaries(load_german())
        .with_project(project.into());
    for (line, expected) in [
        ("The cups => Die Tassen", ""),
        ("The cups => Die Tasen", "spelling:  / Tasen"),
        ("The cups => Die cups", "spelling:  / cups"),
        ("Zorbix cup => Zorbix-Tase", "spelling:  / Tase"),
        ("Zorbix's cup => Zorbixs Tasse", ""),
        ("For cups, etc. => Fu\u{308}r Tas\u{AD}sen usw.", ""),
        ("The <b>{owner}</b> cup => Die <b>{owner}</b> Tasse", ""),
        ("Files => notes.txt und max_size und PDF und iPhone", ""),
        ("&File => Da&tei", ""),
        ("&File => Da&tie", "spelling:  / Da&tie"),
        ("Beaker file => BECHERGLAS-Datei", ""),
    ] {
        let actual = describe_findings(&checker, &parse_segment(line));
        assert_eq!(actual, expected, "{line}");
    }
}

#[test]
fn corrections_keep_the_accelerator() {
    let (dictionaries, german) = (load_german(), Language::from_tag("de").unwrap());
    for (word, expected) in [("Tasen", "Tassen"), ("Da&tie", "Da&tei")] {
        assert_eq!(dictionaries.suggest_corrections(&german, word)[0], expected);
    }
}

#[test]
fn legacy_encoding_applies_to_words_and_flags() {
    let aff = b"SET ISO8859-2\nSFX \xE9 Y 1\nSFX \xE9 0 y .\nSFX \xE1 Y 1\nSFX \xE1 0 u .\n";
    let dictionaries = load_dictionaries("pl", &[("pl_PL", aff, b"1\n\xB3an/\xE9\n")]);
    let checker = Checker::new("en-pl".parse().ok()).with_dictionaries(dictionaries);
    let actual = describe_findings(&checker, &parse_segment("Fields => łan łany łanu"));
    assert_eq!(actual, "spelling:  / łanu");
}

#[test]
fn dictionary_selection_never_crosses_a_region() {
    let files: [(&str, &[u8], &[u8]); 3] = [
        ("de_AT", b"", b"1\naustria\n"),
        ("de_DE_frami", b"", b"1\ngermany\n"),
        ("fr", b"", b"1\nfrance\n"),
    ];
    for (tag, expected) in [
        ("de", Some("germany")),
        ("de-DE", Some("germany")),
        ("de-AT", Some("austria")),
        ("fr-CA", Some("france")),
        ("de-CH", None),
    ] {
        let dictionaries = load_dictionaries(tag, &files);
        let dictionary = dictionaries.get(&Language::from_tag(tag).unwrap());
        let is_expected = dictionary.map(|it| it.contains(expected.unwrap()));
        assert_eq!(is_expected, expected.map(|_| true), "{tag}");
        assert_eq!(dictionaries.warnings().is_empty(), expected.is_some());
    }
}

#[test]
fn invalid_dictionary_is_a_warning_with_its_path() {
    let dictionaries = load_dictionaries("de", &[("de_DE", b"SET EBCDIC\n", b"1\nja\n")]);
    let warning = &dictionaries.warnings()[0];
    assert!(
        warning.contains("de_DE.dic: unsupported encoding EBCDIC"),
        "{warning}"
    );
}
