//! `Plural-Forms`: which forms an entry has, their sources, and when the entry is finished.

use super::msgfmt::assert_compiles;
use super::*;

const CZECH: &str = "nplurals=3; plural=n==1 ? 0 : n>=2 && n<=4 ? 1 : 2;";

/// A catalogue with the header line `field` and one plural entry.
fn build_catalog(field: &str, flags: &str, forms: &[&str]) -> String {
    let mut text = format!(
        "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=UTF-8\\n{field}\\n\"\n\n\
         #, {flags}\nmsgid \"A song\"\nmsgid_plural \"%d songs\"\n"
    );
    for (index, form) in forms.iter().enumerate() {
        text += &format!("msgstr[{index}] \"{form}\"\n");
    }
    text
}

fn open_with_rule(rule: &str, flags: &str, forms: &[&str]) -> Document {
    open_document(
        "a.po",
        &build_catalog(&format!("Plural-Forms: {rule}"), flags, forms),
    )
}

#[track_caller]
fn save_and_reopen(document: &Document, revisions: &[SegmentRevision]) -> Document {
    let text = render_to_string(document, revisions);
    assert_compiles(&text);
    open_document("a.po", &text)
}

#[test]
fn the_singular_is_the_source_of_the_form_for_one() {
    let (singular, plural) = ("A song", "%d songs");
    for (rule, flags, expected) in [
        ("nplurals=1; plural=0;", "c-format", &[(plural, false)][..]),
        (
            "nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;",
            "c-format",
            &[(plural, true), (singular, true), (plural, false)],
        ),
        (
            "nplurals=2; plural=n%10!=1;",
            "c-format",
            &[(singular, false), (plural, false)],
        ),
        (
            "nplurals=2; plural=n%10!=1;",
            "range: 1..7",
            &[(singular, true), (plural, false)],
        ),
    ] {
        let document = open_with_rule(rule, flags, &["", ""]);
        let forms = map_segments(&document, |segment| {
            let form = segment.plural_form.as_ref().unwrap();
            (segment.source.as_str(), form.may_omit_count)
        });
        assert_eq!(forms, expected, "{rule}");
    }
}

#[test]
#[ignore = "needs gettext's msgfmt"]
fn entry_is_fuzzy_until_every_form_is_confirmed() {
    let revisions = [
        create_revision(0, "Píseň", Confirmed),
        create_revision(2, "%d písní", Confirmed),
        create_revision(1, "%d písně", Confirmed),
    ];
    for flags in ["c-format", "fuzzy, c-format"] {
        let document = open_with_rule(CZECH, flags, &["", ""]);
        for revision_count in 1..=3 {
            let saved = save_and_reopen(&document, &revisions[..revision_count]);
            let expected = if revision_count < 3 { Draft } else { Confirmed };
            assert_eq!(saved.segments()[0].state, expected);
        }
    }
}

#[test]
#[ignore = "needs gettext's msgfmt"]
fn emptying_one_form_makes_the_entry_fuzzy() {
    let document = open_with_rule(CZECH, "c-format", &["a", "%d b", "%d c"]);
    let saved = save_and_reopen(&document, &[create_revision(1, "", None)]);
    assert_eq!(saved.segments()[0].state, Draft);
}

#[test]
#[ignore = "needs gettext's msgfmt"]
fn a_form_for_many_numbers_cannot_be_confirmed_without_the_count() {
    let document = open_with_rule(CZECH, "c-format", &["a", "%d b", "%d c"]);
    assert_eq!(document.check_target(1, "pár písní"), Ok(()));
    let error = document.check_target(2, "písní").unwrap_err().to_string();
    assert!(error.ends_with("the placeholder %d is missing"), "{error}");
    assert!(
        document
            .render(&[create_revision(2, "písní", Confirmed)])
            .is_err()
    );
    let saved = save_and_reopen(&document, &[create_revision(2, "písní", None)]);
    assert_eq!(saved.segments()[2].state, Draft);
}

#[test]
#[ignore = "needs gettext's msgfmt"]
fn a_form_beyond_nplurals_is_listed_until_it_is_emptied() {
    let document = open_with_rule("nplurals=1; plural=0;", "fuzzy", &["曲", "余り"]);
    assert!(document.check_target(1, "余り").is_err());
    let confirm = create_revision(0, "%d曲", Confirmed);
    let saved = save_and_reopen(&document, std::slice::from_ref(&confirm));
    assert_eq!(map_segments(&saved, |it| it.state), [Draft, Draft]);
    let saved = save_and_reopen(&document, &[confirm, create_revision(1, "", None)]);
    assert_eq!(map_segments(&saved, |it| it.state), [Confirmed]);
}

#[test]
#[ignore = "needs gettext's msgfmt"]
fn a_missing_rule_is_inferred_and_written_with_the_first_plural() {
    let from_template = "pl\\nPlural-Forms: nplurals=INTEGER; plural=EXPRESSION;";
    for (language, form_count) in [("nl", 2), ("uk_UA", 3), ("ko", 1), (from_template, 3)] {
        let text = build_catalog(&format!("Language: {language}"), "c-format", &["", ""]);
        let document = open_document("a.po", &text);
        assert!(document.warning().unwrap().contains("no Plural-Forms"));
        let revisions: Vec<_> = (0..form_count)
            .map(|index| create_revision(index, "%d", Confirmed))
            .collect();
        let saved = save_and_reopen(&document, &revisions);
        assert_eq!(
            map_segments(&saved, |it| it.state),
            vec![Confirmed; form_count]
        );
        assert_eq!(saved.warning(), None);
    }
}

#[test]
fn an_inferred_rule_follows_the_pair_and_hides_no_form() {
    let text = build_catalog("Language: ", "c-format", &["", ""]);
    let document = Document::from_bytes("a.po", text, "en-ru".parse().ok().as_ref()).unwrap();
    assert_eq!(document.segments().len(), 3);
    let document = open_document(
        "a.po",
        &build_catalog("Language: qaa", "c-format", &[""; 4]),
    );
    assert_eq!(document.segments().len(), 4);
}

#[test]
fn an_invalid_rule_is_reported_and_hides_no_form() {
    let document = open_with_rule("nplurals=2; plural=n%0;", "c-format", &["a", "b", "c"]);
    assert_eq!(document.segments().len(), 3);
    let remark = document.warning().unwrap();
    assert!(remark.starts_with("line 1: Plural-Forms is invalid: the expression divides by zero"));
    let error = get_open_error("a.po", build_catalog("", "c-format", &[""; 21]));
    assert!(error.ends_with("more than 20 plural forms"), "{error}");
}

/// gettext would combine the first `plural=` with the `nplurals=` of an added rule.
#[test]
fn no_rule_is_added_to_header_with_partial_rule() {
    let text = build_catalog("Plural: plural=n==2;", "c-format", &["", ""]);
    let document = open_document("a.po", &text);
    assert!(document.warning().unwrap().contains("it has no nplurals="));
    let revisions = [
        create_revision(0, "%d", None),
        create_revision(1, "%d", None),
    ];
    assert!(!render_to_string(&document, &revisions).contains("Plural-Forms"));
}
