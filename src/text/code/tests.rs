use super::ViolationKind::*;
use super::*;

/// Tests write a stand-in's delimiters as « and ».
fn replace_delimiters(text: &str) -> String {
    text.replace('«', "\u{FFFE}").replace('»', "\u{FFFF}")
}

fn create_pair(start: &str, end: &str) -> [InlineCode; 2] {
    let (mut first, mut second) = (InlineCode::from_label(start), InlineCode::from_label(end));
    first.role = CodeRole::Start {
        partner: end.into(),
    };
    second.role = CodeRole::End {
        partner: start.into(),
    };
    [first, second]
}

#[track_caller]
fn assert_kinds(source: &str, codes: &[InlineCode], cases: &[(&str, &[ViolationKind])]) {
    for (target, expected) in cases {
        let violations = find_violations(
            &replace_delimiters(source),
            &replace_delimiters(target),
            codes,
        );
        let kinds: Vec<_> = violations.iter().map(|violation| violation.kind).collect();
        assert_eq!(kinds, *expected, "{target}");
    }
}

#[test]
fn pairs_must_be_complete_and_in_order() {
    assert_kinds(
        "«<s/>»a«<e/>»",
        &create_pair("<s/>", "<e/>"),
        &[
            ("«<s/>»b«<e/>» «<s/>»c«<e/>»", &[]),
            ("b", &[]),
            ("«<s/>»b", &[Unpaired]),
            ("b«<e/>»", &[Unpaired]),
            ("«<e/>»b«<s/>»", &[Reversed]),
        ],
    );
}

#[test]
fn a_violation_that_the_source_has_is_not_reported() {
    let codes = create_pair("<s/>", "<e/>");
    assert_kinds("«<e/>»a«<s/>»", &codes, &[("«<e/>»b«<s/>»", &[])]);
}

#[test]
fn only_spanning_codes_may_overlap() {
    let source = "«<s/>»«<g>»a«</g>»«<e/>»«<m>»b«</m>»";
    let pairs = [("<s/>", "<e/>"), ("<g>", "</g>"), ("<m>", "</m>")];
    let mut codes = pairs.map(|(start, end)| create_pair(start, end)).concat();
    (codes[4].is_annotation, codes[5].is_annotation) = (true, true);
    let overlapping = "«<s/>»«<g>»a«<e/>»«</g>»";
    assert_kinds(
        source,
        &codes,
        &[
            (overlapping, &[Overlapping]),
            ("«<s/>»«<m>»a«<e/>»«</m>»", &[]),
            ("«<g>»«<m>»a«</g>»«</m>»", &[Crossed]),
        ],
    );
    (codes[2].can_overlap, codes[3].can_overlap) = (false, false);
    assert_kinds(source, &codes, &[(overlapping, &[Crossed])]);
}

#[test]
fn editing_hints_restrict_deletion_copying_and_order() {
    let create_code = |label, reordering| InlineCode {
        can_delete: false,
        can_copy: false,
        reordering,
        ..InlineCode::from_label(label)
    };
    let codes = [
        create_code("<a/>", Reordering::SequenceStart),
        create_code("<b/>", Reordering::SequenceMember),
        create_code("<c/>", Reordering::SequenceStart),
    ];
    assert_kinds(
        "«<a/>»«<b/>»«<c/>»",
        &codes,
        &[
            ("", &[]),
            ("«<c/>»«<a/>» x «<b/>»", &[]),
            ("«<a/>»«<b/>»", &[Deleted]),
            ("«<a/>»«<b/>»«<c/>»«<c/>»", &[Copied]),
            ("«<b/>»«<a/>»«<c/>»", &[Reordered]),
            ("«<a/>»«<c/>»«<b/>»", &[Reordered]),
        ],
    );
}

#[test]
fn protected_text_must_equal_the_sources() {
    let mut codes = create_pair("<m>", "</m>");
    for (code, before) in codes.iter_mut().zip([false, true]) {
        let after = !before;
        code.protection = Some(Protection { before, after });
    }
    assert_kinds(
        "«<m>»Ctrl«</m>» or «<m>»Fn Lock«</m>»",
        &codes,
        &[
            ("«<m>»Fn\n Lock«</m>» oder «<m>»Ctrl«</m>»", &[]),
            ("Ctrl oder Fn Lock", &[]),
            (
                "«<m>»Strg«</m>» oder «<m>»Fn Lock«</m>»",
                &[ProtectedTextChanged],
            ),
            ("«<m>»Ctrl«</m>»«<m>»«</m>»", &[ProtectedTextDeleted]),
        ],
    );
}

#[test]
fn legacy_spellings_are_replaced_simultaneously() {
    let create_code = |label, legacy_text| InlineCode {
        legacy_text: Some(replace_delimiters(legacy_text)),
        ..InlineCode::from_label(label)
    };
    let codes = [
        create_code("<a/>", "«<b/>»"),
        create_code("<b/>", "«<a/>»"),
        create_code("<m/>", "«<m>»old«</m>»"),
    ];
    let upgraded = CodeIndex::new(&codes)
        .upgrade_legacy_text(&replace_delimiters("«<a/>»1«<b/>»«<m>»old«</m>»2"));
    assert_eq!(upgraded, replace_delimiters("«<b/>»1«<a/>»«<m/>»2"));
}
