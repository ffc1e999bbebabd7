//! Positive and negative cases for each QA check.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

mod inline_units;
mod languages;
mod project;
mod typography;

use postedit_formats::{PluralForm, Segment};

use super::repetitions::StreamingRepetitionChecker;
use super::*;

/// In these tests `⟦1⟧` is the stand-in for an XML element.
fn parse_segment(line: &str) -> Segment {
    let line = line.replace('⟦', "\u{FFFE}<").replace('⟧', ">\u{FFFF}");
    let (source, target) = line.split_once(" => ").unwrap();
    Segment {
        source: source.to_owned(),
        target: target.to_owned(),
        ..Segment::default()
    }
}

/// Formats each finding as `kind: source spans / target spans`.
fn describe_findings(checker: &Checker, segment: &Segment) -> String {
    let describe_finding = |finding: &Finding| {
        let source = join_labels(&finding.source, &segment.source);
        format!(
            "{}: {source} / {}",
            finding.kind,
            join_labels(&finding.target, &segment.target)
        )
    };
    let findings = checker.check(segment, &segment.target);
    findings
        .iter()
        .map(describe_finding)
        .collect::<Vec<_>>()
        .join("; ")
}

#[track_caller]
fn assert_findings(pair: &str, line: &str, expected: &str) {
    let checker = Checker::new(pair.parse().ok());
    assert_eq!(
        describe_findings(&checker, &parse_segment(line)),
        expected,
        "{line}"
    );
}

#[test]
fn localized_numbers_are_accepted() {
    for (pair, line) in [
        ("en-de", "Pay 1,234.50 now => Zahle 1.234,5"),
        ("en-fr", "Pay 1,234,567 now => Payez 1\u{202F}234\u{A0}567"),
        ("en-de", "Pay 1,500 now => Zahle 1'500"),
        ("en-hi", "Pay 1,234,567 now => १२,३४,५६७ दें"),
        ("en-ar", "Pay 1,234.5 now => ادفع ١٬٢٣٤٫٥"),
        ("en-ja", "Room 305 => ３０５号室"),
        ("en-de", "Version 3.10.2 or 2.5 => Fassung 3.10.2 oder 2.5"),
        (
            "en-de",
            "On 12/31/2024 at 9:05 pm => Am 31.12.2024 um 21.05 Uhr",
        ),
        ("en-zh", "1.5 million people => 150万人"),
        ("en-de", "2.5bn of them => 2,5 Milliarden davon"),
        ("en-zh", "Three days in March => 3月的3天"),
        ("en-zh", "All 25 rooms => 全部二十五间"),
        ("en-de", "All 5 rooms => Alle fünf Zimmer"),
        ("en-fi", "All 5 rooms => Kaikki viisi huonetta"),
        ("en-de", "It is 385 miles => Es sind 620 km"),
        ("de-en", "Bei 27 Grad => At 80 degrees"),
        ("en-de", "I&#39;m sure => Sicher"),
        ("", "Pay 1,500 now => Zahle 1.500"),
    ] {
        assert_findings(pair, line, "");
    }
}

#[test]
fn numbers_must_keep_their_value() {
    assert_findings(
        "en-de",
        "Pay 1,500 now => Zahle 1,500",
        "numbers: 1,500 / 1,500",
    );
    assert_findings("en-de", "Take 3.5 mg => Nimm 5,3 mg", "numbers: 3.5 / 5,3");
    assert_findings(
        "en-de",
        "It is 385 miles => Es sind 360 km",
        "numbers: 385 / 360",
    );
    assert_findings("en-de", "Take 2.5 mg => Nimm 25 mg", "numbers: 2.5 / 25");
    assert_findings("en-de", "Take 10 mg => Nimm 100 mg", "numbers: 10 / 100");
    assert_findings("en-de", "All 5 rooms => Alle Zimmer", "numbers: 5 / ");
    assert_findings("en-zh", "1.5 million people => 15万人", "numbers: 1.5 / 15");
    assert_findings(
        "en-de",
        "5 million cats => 5 Milliarden Katzen",
        "numbers: 5 / 5",
    );
    assert_findings("en-ar", "Room 305 => غرفة ٣٠٦", "numbers: 305 / ٣٠٦");
    assert_findings("en-de", "The rooms => Die 47 Zimmer", "numbers:  / 47");
}

#[test]
fn tags_may_be_reordered_but_not_deleted_or_misnested() {
    assert_findings("en-de", "⟦1⟧a⟦/1⟧ ⟦2/⟧ => ⟦2/⟧ ⟦1⟧b⟦/1⟧", "");
    assert_findings("en-de", "⟦1⟧a⟦/1⟧ => ⟦1⟧b⟦3/⟧", "tags: </1> / <3/>");
    assert_findings("en-de", "⟦1⟧a⟦/1⟧ => ⟦/1⟧b⟦1⟧", "tags:  / </1>");
    assert_findings("en-de", "{1>a<1} => <1}b{1>", "tags:  / <1}");
    assert_findings(
        "en-de",
        "<b>a</b> <b>c</b> => <b>b</b>",
        "tags: <b>, </b> / ",
    );
    assert_findings(
        "en-de",
        "<b><i>a</i></b> => <b><i>b</b></i>",
        "tags:  / </b>",
    );
    assert_findings(
        "en-de",
        "<a title=\"x\">a</a><br> => <a title=\"y\">b</a><br/>",
        "",
    );
    assert_findings("en-de", "a => ⟦mrk0⟧b⟦/mrk0⟧", "");
    assert_findings("en-de", "Give <file> => Nenne <Datei>", "");
}

#[test]
fn placeholders_keep_their_names_and_their_order_unless_numbered() {
    assert_findings("en-de", "%s has %d => %2$d hat %1$s", "");
    assert_findings("en-de", "{a} and {b} => {b} und {a}, {a}", "");
    assert_findings(
        "en-de",
        "%s has %d => %d hat %s",
        "placeholders: %s, %d / %d, %s",
    );
    assert_findings("en-de", "%s or %s => %s", "placeholders: %s / ");
    assert_findings(
        "en-de",
        "Hi {name} => Hallo {Name}",
        "placeholders: {name} / {Name}",
    );
}

#[test]
fn only_plural_form_may_omit_count() {
    let mut one = parse_segment("%d file => eine Datei");
    assert_eq!(
        describe_findings(&Checker::default(), &one),
        "placeholders: %d / "
    );
    for (may_omit_count, expected) in [(true, ""), (false, "placeholders: %d / ")] {
        one.plural_form = Some(PluralForm {
            may_omit_count,
            ..PluralForm::default()
        });
        assert_eq!(describe_findings(&Checker::default(), &one), expected);
    }
}

#[test]
fn addresses_must_be_unchanged() {
    assert_findings(
        "en-zh",
        "See https://a.example/b?c=1. => 见https://a.example/b?c=1了解。",
        "",
    );
    assert_findings("en-de", "See (www.a.example) => Siehe www.a.example.", "");
    assert_findings(
        "en-de",
        "At http://a.example/help => Auf http://a.example/hilfe",
        "urls: http://a.example/help / http://a.example/hilfe",
    );
    assert_findings(
        "en-de",
        "Write to jo@a.example => Schreib uns",
        "urls: jo@a.example / ",
    );
}

#[test]
fn copied_prose_is_untranslated_but_names_quotations_and_code_are_not() {
    assert_findings(
        "en-de",
        "Close the door => Close the door",
        "untranslated:  / Close the door",
    );
    assert_findings(
        "en-de",
        "Go, and shut all the doors => Geh, and shut all the doors",
        "untranslated:  / and shut all the doors",
    );
    assert_findings("en-de", "Close it => ", "untranslated:  / ");
    assert_findings("en-de", "New York Times => New York Times", "");
    assert_findings("en-de", "max_line_length => max_line_length", "");
    assert_findings(
        "en-de",
        "Say \"to be or not to be\" => Sag „to be or not to be“",
        "",
    );
    assert_findings("en-en", "Close the door => Close the door", "");
}

#[test]
fn leading_and_trailing_whitespace_must_match() {
    assert_findings("en-de", "Name:  => Titel:", "whitespace:   / ");
    assert_findings("en-de", "Done => \nFertig", "whitespace:  / \n");
    assert_findings("en-de", "\n    Next\n   => Weiter", "");
    assert_findings("en-zh", "Name:  => 名称：", "");
    assert_findings("en-zh", "Done\n => 完成", "whitespace: \n / ");
}

#[test]
fn length_counts_characters_and_not_tags() {
    let mut limited = parse_segment("⟦1⟧Big⟦/1⟧ => ⟦1⟧Größe⟦/1⟧");
    limited.max_length = Some(5);
    assert_eq!(describe_findings(&Checker::default(), &limited), "");
    limited = Segment {
        max_length: Some(3),
        ..parse_segment("Big => Größe")
    };
    assert_eq!(
        describe_findings(&Checker::default(), &limited),
        "length:  / ße"
    );
}

#[test]
fn repetitions_must_match_unless_context_differs() {
    let mut segments = [
        ("Open", "Öffnen"),
        ("Open", ""),
        ("Open", "Offen"),
        ("Open", "Auf"),
        ("Shut", "Zu"),
    ]
    .into_iter()
    .zip(1..)
    .map(|((source, target), id): (_, u32)| {
        Segment::new(id.to_string(), source.into(), target.into())
    })
    .collect::<Vec<_>>();
    segments[3].context = Some("door".to_owned());
    let mut repetitions = RepetitionIndex::new(&segments);
    assert_eq!(repetitions.list_repetitions(2).collect::<Vec<_>>(), [0, 1]);
    let in_editor = |&index: &usize| repetitions.check(index, |i| &segments[i].target).is_some();
    assert_eq!((0..5).filter(in_editor).collect::<Vec<_>>(), [0, 2]);
    let mut streaming_checker = StreamingRepetitionChecker::default();
    let in_stream = |&index: &usize| streaming_checker.check(index, &segments[index]).is_some();
    assert_eq!((0..5).filter(in_stream).collect::<Vec<_>>(), [2]);

    segments[2].target = "Öffnen".to_owned();
    repetitions.invalidate(2);
    assert!(repetitions.check(0, |i| &segments[i].target).is_none());
}

#[test]
fn finding_spans_are_valid_for_random_text() {
    let fragments = [
        "1",
        "000",
        "٣",
        "𝟗",
        ".",
        ",",
        " ",
        "\u{A0}",
        "万",
        "九",
        "亿",
        "pm",
        "%",
        "s",
        "<b>",
        "</b>",
        "{",
        "}",
        "\u{FFFE}",
        "\u{FFFF}",
        "http://",
        "é",
        "\u{301}",
        "@",
        "\n",
        "İ",
        "&",
        "_",
        "(",
        "«",
        "?",
        "Wort",
        " mm",
        "-",
        "99999999999999999999",
    ];
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut text = || -> String {
        let length = rng.random_range(0..12);
        (0..length)
            .map(|_| fragments[rng.random_range(0..fragments.len())])
            .collect()
    };
    let checkers = ["en-zh", "en-fr", "en-de"]
        .map(|pair| Checker::new(pair.parse().ok()).with_dictionaries(languages::load_german()));
    for checker in checkers.iter().cycle().take(3000) {
        let mut segment = parse_segment(&format!("{} => {}", text(), text()));
        segment.max_length = Some(4);
        for finding in checker.check(&segment, &segment.target) {
            let fix_range = finding.fix.map_or(0..0, |fix| fix.span.range());
            assert!(segment.target.get(fix_range).is_some());
            assert!(
                finding
                    .source
                    .iter()
                    .all(|span| segment.source.get(span.range()).is_some())
            );
            assert!(
                finding
                    .target
                    .iter()
                    .all(|span| segment.target.get(span.range()).is_some())
            );
        }
    }
}
