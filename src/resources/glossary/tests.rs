//! Tests of glossary loading and term recognition.

use std::fs;

use super::*;

fn read_glossary(name: &str, bytes: impl AsRef<[u8]>, pair: &str) -> Result<Glossary> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join(name);
    fs::write(&path, bytes)?;
    let pairs: Vec<LanguagePair> = pair.split_whitespace().flat_map(str::parse).collect();
    Glossary::from_files(&[path], &pairs)
}

fn create_glossary(pair: &str, sources: &[&str]) -> Glossary {
    let mut glossary = Glossary {
        source_language: pair.parse().ok().map(|pair: LanguagePair| pair.source),
        ..Glossary::default()
    };
    sources
        .iter()
        .for_each(|source| glossary.add(create_term(source, "x")));
    glossary
}

fn create_term(source: &str, target: &str) -> Term {
    Term {
        source: source.to_owned(),
        targets: vec![target.to_owned()],
        ..Term::default()
    }
}

fn list_occurrences<'a>(glossary: &Glossary, source: &'a str) -> Vec<&'a str> {
    glossary
        .find_terms(source)
        .iter()
        .map(|found| found.span.slice(source))
        .collect()
}

#[test]
fn terms_are_whole_words_in_any_case_and_number() {
    let english = create_glossary(
        "en-de",
        &["car", "hard disk", "disk", "battery", "IT", "C++"],
    );
    assert_eq!(
        list_occurrences(&english, "Cars, cards, Hard-disks, batteries"),
        ["Cars", "Hard-disks", "batteries"]
    );
    assert_eq!(
        list_occurrences(&english, "It is hard. Disk in IT, C or C++"),
        ["Disk", "IT", "C++"]
    );
    assert_eq!(
        list_occurrences(&create_glossary("de-en", &["Drucker"]), "mit Druckern"),
        ["Druckern"]
    );
    assert_eq!(
        list_occurrences(&create_glossary("zh-en", &["硬盘"]), "这块硬盘很硬"),
        ["硬盘"]
    );
    assert_eq!(
        list_occurrences(&create_glossary("ko-en", &["파일"]), "파일을 열기"),
        ["파일을"]
    );
}

#[test]
fn translations_are_recognised_when_inflected() {
    for (translation, target, expected) in [
        ("Haus", "in den Häusern", true),
        ("жёсткий диск", "на жестком диске", true),
        ("disque dur", "les disques durs", true),
        ("開く", "ファイルを開きます", true),
        ("硬盘", "这个盘很硬", false),
        ("disque dur", "le disque", false),
    ] {
        assert_eq!(
            create_term("x", translation).is_translated_in(target),
            expected,
            "{target}"
        );
    }
}

const MARTIF: &str = r#"<!DOCTYPE martif SYSTEM "core.dtd"><martif xml:lang="en"><text><body><termEntry>
    <descrip type="definition">It
        prints.</descrip>
    <langSet xml:lang="de-DE">
      <ntig><termGrp><term>Printer</term>
        <termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></termGrp></ntig>
      <tig><term>Ausgabegerät</term></tig>
      <tig><term>Drucker</term><termNote type="normativeAuthorization">preferredTerm</termNote></tig>
    </langSet>
    <langSet xml:lang="EN"><tig><term> printer </term></tig></langSet>
    </termEntry></body></text></martif>"#;

#[test]
fn all_tbx_dialects_yield_same_term() {
    let version_3 = r#"<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="urn:min" xml:lang="en"><conceptEntry>
        <langSec xml:lang="en"><min:definition>It prints.</min:definition><termSec><term>printer</term></termSec></langSec>
        <langSec xml:lang="de"><termSec><term>Drucker</term></termSec><termSec><term>Ausgabegerät</term></termSec>
          <termSec><term>Printer</term><min:administrativeStatus>supersededTerm-admn-sts</min:administrativeStatus></termSec>
        </langSec></conceptEntry></tbx>"#;
    let min = r#"<TBX dialect="TBX-Min"><body><termEntry>
        <langSet xml:lang="en"><tig><term>printer</term><note>It prints.</note></tig></langSet>
        <langSet xml:lang="fr"><tig><term>imprimante</term><note>Féminin.</note></tig></langSet>
        <langSet xml:lang="de"><tig><term>Drucker</term></tig><tig><term>Ausgabegerät</term></tig>
          <tig><term>Printer</term><termStatus>notRecommended</termStatus></tig></langSet>
        </termEntry></body></TBX>"#;
    let expected = [Term {
        source: "printer".to_owned(),
        targets: vec!["Drucker".to_owned(), "Ausgabegerät".to_owned()],
        forbidden: vec!["Printer".to_owned()],
        notes: vec!["It prints.".to_owned()],
    }];
    for (text, pair) in [(MARTIF, ""), (version_3, "en-de"), (min, "en-de")] {
        assert_eq!(
            read_glossary("terms.TBX", text, pair).unwrap().terms,
            expected
        );
    }
    let error = read_glossary("terms.tbx", min, "").unwrap_err();
    assert!(
        format!("{error:#}")
            .ends_with("terms.tbx: it has terms in en, fr, de: choose two with --pair")
    );
}

#[test]
fn glossary_in_other_languages_is_rejected() {
    let error = read_glossary("terms.tbx", MARTIF, "en-fr").unwrap_err();
    assert!(
        format!("{error:#}").ends_with("it has no terms for en-fr; its languages are de-DE, en")
    );
    assert!(read_glossary("terms.csv", "en,de\nprinter,Drucker\n", "en-fr").is_err());
}

#[test]
fn tables_are_read_in_common_encodings_and_delimiters() {
    let utf16 = "\u{FEFF}Source\tTarget\r\nsize\tGröße\r\nsize\tMaß\r\n".encode_utf16();
    let utf16: Vec<u8> = utf16.flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [
        ("a.csv", "size,Größe\nSize ,Maß".as_bytes()),
        (
            "a.csv",
            "\u{FEFF}FR;DE;EN\r\ntaille;Größe;size\r\n;;\r\n;Maß;size\r\nx;;new\r\n".as_bytes(),
        ),
        ("a.tsv", &utf16),
        (
            "a.txt",
            "# coding\tutf-8\nsize\tGröße\ta \"note\r\n\nsize\tMaß".as_bytes(),
        ),
    ] {
        let terms = read_glossary(name, bytes, "en-de").unwrap().terms;
        assert_eq!((terms.len(), &*terms[0].source), (1, "size"));
        assert_eq!(terms[0].targets, ["Größe", "Maß"]);
    }
}

fn list_translations(glossary: &Glossary) -> String {
    let term = &glossary.terms[0];
    format!("{} / {}", term.targets.join(" "), term.forbidden.join(" "))
}

#[test]
fn status_columns_order_exclude_and_forbid_translations() {
    for text in [
        "en,de,Status\ntap,Kran,Do not use\ntap,Ventil,\ntap,Zapfer,proposed\ntap,Hahn,PREFERRED\n",
        "source;target;Forbidden\ntap;Hahn;FALSE\ntap;Ventil;\ntap;Kran;TRUE\n",
        "en,de,Forbidden terms\ntap,Hahn,Kran\ntap,Ventil,\n",
        "en,status,de,status,fr,status\ntap,deprecated,Hahn,ok,a,banned\ntap,,Ventil,,b,\ntap,,Kran,banned,c,ok\n",
        "Term [en],Term [de],Status [de],Status [fr]\ntap,Hahn,,obsolete\ntap,Ventil,,\ntap,Kran,verboten,\n",
        "en,de,Approval status\ntap,Hahn,ok\ntap,Ventil,\ntap,Kran,forbidden\n",
        "en,de,Is forbidden\ntap,Hahn,no\ntap,Ventil,\ntap,Kran,yes (legal)\n",
        "en,de,Term_Info\ntap,Hahn,\ntap,Ventil,HalfPrefix\ntap,Kran,NonTerm;HalfPrefix\n",
        "en,de,Approved\ntap,Hahn,yes\ntap,Ventil,x\ntap,Zapfer,\ntap,Kran,rejected\n",
        "en,de,Usage\ntap,Hahn,\ntap,Ventil,\ntap,Kran,Not recommended\n",
        "en,de,Usage\ntap,Hahn,\ntap,Kran,\ntap,Ventil,\ntap,Kran,forbidden\n",
    ] {
        let glossary = read_glossary("a.csv", text, "en-de").unwrap();
        assert_eq!(list_translations(&glossary), "Hahn Ventil / Kran", "{text}");
    }
    let error = read_glossary("a.csv", "en,de,status\ntap,Hahn,purple\n", "en-de").unwrap_err();
    assert!(format!("{error:#}").contains("a.csv: line 2: the status \"purple\" is unknown"));
}

fn build_termbase(sections: &[(&str, &str)]) -> String {
    let to_section =
        |(tag, content): &(&str, &str)| format!("<langSet xml:lang='{tag}'>{content}</langSet>");
    let sections: String = sections.iter().map(to_section).collect();
    format!("<martif><text><body><termEntry>{sections}</termEntry></body></text></martif>")
}

#[test]
fn custom_tbx_status_fields_and_usage_notes_are_read() {
    for group in [
        "<tig><term>Kran</term><descrip type='Term status'>Do not use</descrip></tig>",
        "<tig><term>Kran</term><termNote type='usageNote'>Do not use.</termNote></tig>",
        "<tig><term>Kran</term><termNote type='forbidden'>true</termNote></tig>",
        "<ntig><termGrp><term>Kran</term></termGrp><descripGrp><descrip type='Usage'>Rejected</descrip></descripGrp></ntig>",
        "<tig><term>Kran</term><termNote type='processStatus'>finalized</termNote><termNote type='x-Status'>Banned</termNote></tig>",
    ] {
        let german = format!(
            "{group}<tig><term>Hahn</term><descrip type='Usage Note'>Water only</descrip></tig>"
        );
        let text = build_termbase(&[("en", "<tig><term>tap</term></tig>"), ("de", &german)]);
        let glossary = read_glossary("a.tbx", text, "en-de").unwrap();
        assert_eq!(list_translations(&glossary), "Hahn / Kran", "{group}");
        assert_eq!(glossary.terms[0].notes, ["Water only"]);
    }
}

#[test]
fn glossary_applies_only_to_its_target_variant() {
    let termbase = build_termbase(&[
        ("en-US", "<tig><term>bus</term></tig>"),
        ("pt-BR", "<tig><term>ônibus</term></tig>"),
        ("pt-PT", "<tig><term>autocarro</term></tig>"),
    ]);
    let table = "en-US\tPortuguese (Brazil)\tpt_PT\nbus\tônibus\tautocarro\n";
    for (name, text) in [("a.tbx", &*termbase), ("a.tsv", table), ("a.txt", table)] {
        assert_eq!(
            read_glossary(name, text, "en_GB-pt_PT").unwrap().terms[0].targets,
            ["autocarro"]
        );
        for pair in ["en-pt", "en-pt_AO"] {
            let message = format!("{:#}", read_glossary(name, text, pair).unwrap_err());
            assert!(message.contains("pt-BR, pt-PT"), "{message}");
        }
    }
    assert!(read_glossary("a.csv", "en,zh-TW\nbus,公車\n", "en-zh").is_err());
}

#[test]
fn each_pair_of_a_multilingual_job_has_its_own_terms() {
    let pairs = "en-it en-de en-fr";
    let glossary = read_glossary("a.csv", "en,de,fr\ntap,Hahn,robinet\n", pairs).unwrap();
    for (pair, expected) in [
        ("en-de", "Hahn"),
        ("en-fr", "robinet"),
        ("en-it", ""),
        ("en-ja", ""),
    ] {
        let occurrences = glossary
            .for_pair(pair.parse().ok().as_ref())
            .find_terms("a tap");
        let targets: String = occurrences
            .iter()
            .map(|found| found.term.targets.concat())
            .collect();
        assert_eq!(targets, expected, "{pair}");
    }
    for (name, text) in [
        ("a.csv", "source,target\ntap,Hahn\n"),
        ("a.txt", "tap\tHahn\n"),
    ] {
        let message = format!("{:#}", read_glossary(name, text, pairs).unwrap_err());
        assert!(message.contains("does not name its languages"), "{message}");
    }
}

#[test]
fn a_forbidden_word_inside_an_allowed_translation_is_not_reported() {
    let term = Term {
        targets: vec!["disque dur".into(), "Web".into()],
        forbidden: vec!["disque".into(), "web".into()],
        ..Term::default()
    };
    let target = "disque dur, Web, disques, web";
    let reported: Vec<_> = term
        .find_forbidden(target)
        .iter()
        .map(|span| span.slice(target))
        .collect();
    assert_eq!(reported, ["disques", "web"]);
}

#[test]
fn a_note_on_a_forbidden_translation_names_it() {
    let german = "<tig><term>Kran</term><termStatus>obsolete</termStatus><note>Regional</note></tig>\
        <tig><term>Hahn</term><note>Water only</note></tig>";
    let termbase = build_termbase(&[("en", "<tig><term>tap</term></tig>"), ("de", german)]);
    let table = "en,de,status,note\ntap,Kran,obsolete,Regional\ntap,Hahn,,Water only\n";
    for (name, text) in [("a.tbx", &*termbase), ("a.csv", table)] {
        let glossary = read_glossary(name, text, "en-de").unwrap();
        assert_eq!(glossary.terms[0].notes, ["Water only", "Kran: Regional"]);
    }
}

#[test]
fn acronym_and_lowercase_word_are_distinct_terms() {
    let glossary = read_glossary("a.csv", "en,de\nRAM,Speicher\nram,Widder\n", "en-de").unwrap();
    let occurrences = glossary.find_terms("Rams need no RAMs");
    let targets: Vec<_> = occurrences
        .iter()
        .map(|found| found.term.targets.concat())
        .collect();
    assert_eq!(targets, ["Widder", "Speicher"]);
}
