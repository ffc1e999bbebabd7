use super::*;

fn assert_units(text: &str, kind: InlineKind, expected: &[&str]) {
    let found = find_units(text);
    let labels: Vec<_> = found.iter().map(|unit| unit.label(text)).collect();
    assert_eq!(labels, expected, "in {text:?}");
    assert!(found.iter().all(|unit| unit.kind == kind), "in {text:?}");
}

#[test]
fn each_style_of_placeholder_is_one_unit() {
    let styles = "%s %d %1$d %2$@ %@ %% %(name)s %(count)d %-10s %.2f %05.1f %lld %zu %#x %.*s %1 \
            %#@files@ {} {0} {name} {user.name} {0:N2} {price:.2f} {n,number} {$count} {{x}} {{{raw}}} \
            ${HOME} %{count} %n %Ln %name% $FILE$ %,d %,.2f %<PRIu64> %<name>s %[1]d";
    for unit in styles
        .split_whitespace()
        .chain(["{{ user.name }}", "{n, number, integer}"])
    {
        assert_units(
            &format!("Open {unit} now"),
            InlineKind::Placeholder,
            &[unit],
        );
        assert_units(&format!("打开{unit}个"), InlineKind::Placeholder, &[unit]);
    }
}

#[test]
fn placeholders_may_touch_words_and_each_other() {
    assert_units(
        "%dx%d px, %dms",
        InlineKind::Placeholder,
        &["%d", "%d", "%d"],
    );
    assert_units("%d%% done", InlineKind::Placeholder, &["%d", "%%"]);
    assert_units("100%%sure", InlineKind::Placeholder, &["%%"]);
    assert_units("%1%2", InlineKind::Placeholder, &["%1", "%2"]);
    assert_units("https://example.org/%s/a", InlineKind::Placeholder, &["%s"]);
}

#[test]
fn markup_is_a_unit_with_all_its_attributes() {
    let link = r#"<a download href="%s?a>b" title='x'>"#;
    assert_units(
        &format!("{link}Go</a><br/>"),
        InlineKind::Markup,
        &[link, "</a>", "<br/>"],
    );
    assert_units(
        "<0>Go</0> {1>on<1}",
        InlineKind::Markup,
        &["<0>", "</0>", "{1>", "<1}"],
    );
}

#[test]
fn prose_has_no_units() {
    for text in [
        "50% sure, 20 % off",
        "100%iger Saft, 5%-ige Lösung, 10%ové",
        "%50 indirim, %5'i",
        "a < b and c > d, a <b and c> d, I <3 you",
        "write to <anna@example.org> or see <https://example.org>",
        "https://example.org/a%20file%2Fcaf%C3%A9%e2%80",
        "the set {a, b} or { }",
    ] {
        assert_units(text, InlineKind::Placeholder, &[]);
    }
}

/// `text` with each unit in brackets: «» for ICU syntax, ‹› for the rest.
fn bracket_units(parser: &InlineParser, text: &str) -> String {
    let mut bracketed = text.to_owned();
    for unit in parser.find_units(text).iter().rev() {
        let is_syntax = unit.kind == InlineKind::MessageSyntax;
        let [open, close] = if is_syntax {
            ['«', '»']
        } else {
            ['‹', '›']
        };
        bracketed.insert(unit.span.end, close);
        bracketed.insert(unit.span.start, open);
    }
    bracketed
}

#[track_caller]
fn assert_bracketed_units(dialects: &[&str], expected: &str) {
    let text = expected.replace(['«', '»', '‹', '›'], "");
    let dialects: Vec<String> = dialects.iter().map(|&name| name.to_owned()).collect();
    let parser = InlineParser::new(&text, Some(&dialects));
    assert_eq!(bracket_units(&parser, &text), expected);
}

#[test]
fn icu_syntax_is_protected_and_branches_are_text() {
    for expected in [
        "«{n, plural,» «one {»Datei«}» «other {»‹{n}› Dateien«}}»",
        "«{n,plural,»«offset:1» «=0{»空的«}»«other{»‹#›件«}» «}» #1",
        "«{g, select,» «f {»«{n, selectordinal,» «other {»‹#›.«}}»«}» «other {»#«}}»",
        "«{n, plural,» «other {»'{x}' '#' it's ''‹{y}›''«}}»",
        "«{n, plural,» «other {»‹{{ user }}› $‹{p, number, ::.00}› ‹<b>›‹%s›«}}»",
        "«{0,choice,»0#none|1<‹{0}› files«}»",
    ] {
        assert_bracketed_units(&[], expected);
    }
}

#[test]
fn the_invalid_parts_of_an_icu_message_stay_editable() {
    assert_bracketed_units(&[], "{n, Mehrzahl, eins {Tag«}» andere {Tage«}»");
    assert_bracketed_units(&[], "«{n, plural,» eins {Tag«}» few «other {»Tage«}}»");
    assert_bracketed_units(&[], "«{n, plural,» Tag«}» «other {»{a b}«}}»");
}

#[test]
fn icu_nesting_is_limited() {
    let nest = |depth| {
        format!(
            "{}{}",
            "{a, select, other {".repeat(depth),
            "}}".repeat(depth)
        )
    };
    assert_eq!(icu::parse_message(&nest(icu::MAX_NESTING_DEPTH)).errors, []);
    let text = nest(10_000);
    assert_eq!(
        icu::parse_message(&text).errors[0].kind,
        icu::SyntaxErrorKind::TooDeep
    );
}

#[test]
fn delimited_names_are_distinguished_from_adjacent_directives() {
    assert_bracketed_units(&[], "‹%first%›‹%last%› ‹%ld›‹%%› ‹%s›_‹%s› ‹%count%›m");
    assert_bracketed_units(
        &[],
        "100%‹<br>›so :smile: :ref:`a` 10:30 a:bc $5 or $6, l'‹{name}›",
    );
}

#[test]
fn declared_dialects_replace_the_heuristics() {
    assert_bracketed_units(&["c"], "10‹%s›ec {a} ‹%m› ‹<b>› 5% sure");
    assert_bracketed_units(&["no-c"], "%d ‹{a}›");
    assert_bracketed_units(&["python-brace"], "%s {{a}} ‹{b!r:>{w}}›");
    assert_bracketed_units(&["sh", "qt"], "‹$a› ‹${b}› ‹%12› %s");
    assert_bracketed_units(&["icu-message"], "‹{ a }› '{b}'");
}

#[test]
fn stand_in_inside_markup_takes_precedence() {
    let text = format!("<a href=\"{TAG_OPEN}<ph1/>{TAG_CLOSE}\">");
    assert_units(&text, InlineKind::Tag, &["<ph1/>"]);
}

#[test]
fn text_parts_cover_text_and_keep_unmatched_delimiters() {
    let text = format!("a{TAG_OPEN}<x1/>{TAG_CLOSE}{TAG_CLOSE}b{TAG_OPEN}c");
    let (closing, opening) = (format!("{TAG_CLOSE}b"), format!("{TAG_OPEN}c"));
    let expected = [
        TextPart::Text("a"),
        TextPart::Tag("<x1/>"),
        TextPart::Text(&closing),
        TextPart::Text(&opening),
    ];
    assert_eq!(split_at_stand_ins(&text).collect::<Vec<_>>(), expected);
}
