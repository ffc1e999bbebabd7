//! The QA checks for placeholder dialects, ICU messages and inline codes.

use postedit_text::code::{CodeRole, InlineCode};

use super::*;

fn list_messages(segment: &Segment) -> Vec<String> {
    let findings = Checker::default().check(segment, &segment.target);
    findings.into_iter().map(|it| it.message).collect()
}

#[test]
fn each_undeclared_dialect_is_compared() {
    for (line, expected) in [
        ("%Ln songs => Lieder", "%Ln / "),
        ("Dear %user%, => Hallo %Nutzer%,", "%user% / %Nutzer%"),
        ("The :field is set => Das Feld steht", ":field / "),
        ("Open $URL$ => $ADRESSE$ öffnen", "$URL$ / $ADRESSE$"),
        ("%,d km left => km übrig", "%,d / "),
        ("Read %<PRId32> rows => Zeilen gelesen", "%<PRId32> / "),
        ("<a href='%s'>Go</a> => <a href='% s'>Los</a>", "%s / "),
        ("<img alt=\"{x}\"> A => <img alt=\"{y}\"> B", "{x} / {y}"),
    ] {
        assert_findings("en-de", line, &format!("placeholders: {expected}"));
    }
    assert_findings("en-fr", "Note: see below => Remarque :voir plus bas", "");
    assert_findings("en-zh", "Welcome, :user => 欢迎:user！", "");
    assert_findings("en-zh", "See :numref: here. => 见:numref:。", "");
    assert_findings("en-de", "%.*s in %s => %3$s hat %2$.*1$s", "");
    assert_findings("en-de", "Open $URL$ => $url$ öffnen", "");
    assert_findings("en-de", "%a1% of %s => %s von %a1%", "");
}

#[test]
fn a_declared_dialect_decides_what_is_a_placeholder() {
    for (dialect, line, expected) in [
        ("no-c", "Use %d for days => Tage: %t", None),
        ("c", "%s {start} => %s {Anfang}", None),
        (
            "no-c",
            "Hi {user} => Hallo",
            Some("the target lacks {user}"),
        ),
        ("sh", "In $dir => Im Ordner", Some("the target lacks $dir")),
        (
            "c",
            "%d%% full => %d voll %",
            Some("\"%\" starts no valid placeholder"),
        ),
        ("newer", "Hi %s => Hallo", Some("the target lacks %s")),
    ] {
        let mut segment = parse_segment(line);
        segment.placeholder_dialects = Some(vec![dialect.to_owned()]);
        assert_eq!(list_messages(&segment), expected.as_slice(), "{line}");
    }
}

#[test]
fn plural_form_requires_count_missing_from_singular_source() {
    let create_segment = |line| Segment {
        plural_form: Some(PluralForm {
            plural_source: Some("%d songs".to_owned()),
            ..PluralForm::default()
        }),
        ..parse_segment(line)
    };
    assert!(list_messages(&create_segment("A song => %d песня")).is_empty());
    assert_eq!(
        list_messages(&create_segment("A song => Песня")),
        ["this plural form serves many numbers, but lacks %d"]
    );
}

#[test]
fn plural_categories_may_differ_between_languages() {
    let source = "{n, plural, one {<b>A</b> song} other {<b>#</b> songs}}";
    for target in [
        "{n, plural, other {<b>#</b>首歌}}",
        "<b>{n}</b>首歌",
        "{n,plural,=1{<b>Ein</b> Lied}other{<b>{n, number}</b> Lieder}}",
        "{n, plural, one {<b>#</b> pieśń} few {<b>#</b> pieśni} other {<b>#</b> pieśni}}",
    ] {
        assert_findings("", &format!("{source} => {target}"), "");
    }
    assert_findings(
        "",
        "{n} songs => {n, plural, one {# Lied} other {# Lieder}}",
        "",
    );
}

#[test]
fn a_broken_or_incomplete_icu_message_is_one_finding() {
    let source = "{n, plural, offset:1 =0 {Nobody} other {{g, select, f {She} other {He}} and #}}";
    let target = "{n, plural, offset:1 =0 {Keiner} other {{g, select, f {Sie} other {Er}} und #}}";
    assert!(list_messages(&parse_segment(&format!("{source} => {target}"))).is_empty());
    for (old, new, expected) in [
        ("plural", "Plural", "expected plural, select"),
        ("n, plural,", "n，plural，", "expected plural, select"),
        ("=0", "null", "must be zero, one, two"),
        ("=0", "other", "the selector is repeated"),
        ("other {Er}", "andere {Er}", "no `other` branch"),
        ("#}}", "#}", "no closing }"),
        ("#}}", "#}}}", "belongs to no argument"),
        ("und #", "und'#", "the apostrophe quotes"),
        (
            "{n,",
            "{Zahl,",
            "has {n, plural,, but the target {Zahl, plural,",
        ),
        ("f {", "w {", "has f {, but the target w {"),
        ("=0 {Keiner} ", "", "the target lacks =0 {"),
        ("offset:1 ", "", "has offset:1, but the target offset:0"),
        ("und #", "und mehr", "the `other` branch lacks the count"),
    ] {
        let line = format!("{source} => {}", target.replace(old, new));
        let messages = list_messages(&parse_segment(&line));
        assert!(
            matches!(&messages[..], [only] if only.contains(expected)),
            "{new}: {messages:?}"
        );
    }
}

#[test]
fn declared_pairs_keep_their_order_and_optional_codes_may_be_absent() {
    let create_code = |label, role| InlineCode {
        role,
        ..InlineCode::from_label(label)
    };
    let codes = vec![
        create_code(
            "<sc1/>",
            CodeRole::Start {
                partner: "<ec1/>".into(),
            },
        ),
        create_code(
            "<ec1/>",
            CodeRole::End {
                partner: "<sc1/>".into(),
            },
        ),
        InlineCode {
            is_optional: true,
            ..InlineCode::from_label("<mrk2/>")
        },
    ];
    for (target, expected) in [
        ("⟦sc1/⟧b⟦ec1/⟧", None),
        (
            "⟦ec1/⟧b⟦sc1/⟧",
            Some("the end tag <ec1/> comes before its start tag"),
        ),
        ("⟦sc1/⟧b", Some("the target lacks <ec1/>")),
    ] {
        let mut segment = parse_segment(&format!("⟦mrk2/⟧⟦sc1/⟧a⟦ec1/⟧ => {target}"));
        segment.codes = codes.clone();
        assert_eq!(list_messages(&segment), expected.as_slice());
    }
}

#[test]
fn the_next_missing_unit_is_never_a_plural_branch_of_a_complete_message() {
    let segment = parse_segment("{n, plural, one {<b>day</b>} other {<b>days</b>}} => ");
    for (target, expected) in [
        ("", Some("{n, plural,")),
        ("{n, plural, one {<b>Tag</b>}", Some("other {")),
        ("{n, plural, other {天}}", Some("<b>")),
        ("{n, plural, other {<b>天</b>}}", None),
    ] {
        let unit = find_missing_inline_unit(&segment, target);
        assert_eq!(unit.map(|it| it.label(&segment.source)), expected);
    }
}

#[test]
fn a_segment_is_checked_in_its_own_languages() {
    let checker = Checker::new("en-de".parse().ok());
    let mut segment = parse_segment("Pay 1,500 now => 支付 1,500");
    assert_eq!(
        describe_findings(&checker, &segment),
        "numbers: 1,500 / 1,500"
    );
    segment.languages = "en-zh".parse().ok();
    assert_eq!(describe_findings(&checker, &segment), "");
    assert_findings("en_US-en_GB", "Close the door => Close the door", "");
}

#[test]
fn indentation_is_neither_length_nor_whitespace() {
    let mut segment = parse_segment("Big sale => \n    Viel\n    Rabatt\n  ");
    segment.is_indented = true;
    segment.max_length = Some(11);
    assert!(list_messages(&segment).is_empty());
    segment.max_length = Some(10);
    assert_eq!(
        list_messages(&segment),
        ["11 characters, but the limit is 10"]
    );
}

#[test]
fn icu_branches_follow_the_target_languages_plural_categories() {
    let count_findings = |pair: &str, line: &str| {
        let (checker, segment) = (Checker::new(pair.parse().ok()), parse_segment(line));
        checker.check(&segment, &segment.target).len()
    };
    let spelled_out =
        "{n, plural, one {A file} other {# files}} => {n, plural, one {Plik} other {# pliku}}";
    assert_eq!(count_findings("en-pl", spelled_out), 0);
    assert_eq!(count_findings("en-hr", spelled_out), 1);
    let more_branches = "{n, plural, one {%s file} other {%s files}} => \
                         {n, plural, one {%s plik} few {%s pliki} other {%s pliku}}";
    assert_eq!(count_findings("en-pl", more_branches), 0);
}
