mod msgfmt;
mod plurals;

use super::TranslationState::{Confirmed, Draft};
use super::*;

const POLISH: &str = r#"msgid ""
msgstr "Language: pl\n"
"Plural-Forms: nplurals=3; plural=n==1 ? 0 : n%10>=2 && n%10<=4 && n%100/10!=1 ? 1 : 2;\n"

# Ask the client
#. Shown in the
#. status bar
#, c-format, max-length:20
msgctxt "disk"
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d plik"
msgstr[1] "%d pliki"
msgstr[2] "%d plików"

#~ msgid "Gone"
#~ msgstr "Nie ma"

#, fuzzy
#| msgid "Wait\n"
msgid "Wrapped "
"oddly\n"
msgstr "Dziwnie \"\x41\101\" "
"zawinięte\n"
"#;

#[test]
fn each_plural_form_is_a_segment_with_the_entrys_notes() {
    let document = open_document("a.po", POLISH);
    assert_eq!(
        list_text_pairs(&document)[2..],
        [
            ("%d files", "%d plików"),
            ("Wrapped oddly\n", "Dziwnie \"AA\" zawinięte\n")
        ]
    );
    let third = &document.segments()[2];
    assert_eq!(third.context.as_deref(), Some("disk, plural form 2"));
    assert_eq!(third.notes, ["Shown in the status bar", "Ask the client"]);
    assert_eq!(third.max_length, Some(20));
    assert_eq!(document.languages().unwrap().to_string(), "en-pl");
}

#[test]
fn edit_preserves_other_forms_wrapping_and_obsolete_entries() {
    assert_splices(
        "a.po",
        POLISH,
        &[create_revision(1, "%d zbiory", Confirmed)],
        &[("%d pliki", "%d zbiory")],
    );
    assert_splices(
        "a.po",
        POLISH,
        &[create_revision(2, "%d zbiorów", None)],
        &[("%d plików", "%d zbiorów")],
    );
}

#[test]
fn draft_adds_fuzzy_flag_and_confirmation_removes_it() {
    assert_splices(
        "a.po",
        POLISH,
        &[create_revision(0, "%d plik", Draft)],
        &[("#, c-format", "#, fuzzy, c-format")],
    );
    let confirm = create_revision(3, "Dziwnie \"AA\" zawinięte\n", Confirmed);
    assert_splices(
        "a.po",
        POLISH,
        &[confirm],
        &[("#, fuzzy\n#| msgid \"Wait\\n\"\n", "")],
    );
}

#[test]
fn a_long_target_is_wrapped_as_gettext_does() {
    let target = format!("{}end\nnext", "word ".repeat(16));
    let wrapped = format!(
        "\"\"\n\"{}\"\n\"word end\\n\"\n\"next\"",
        "word ".repeat(15)
    );
    assert_splices(
        "a.po",
        "msgid \"a\"\nmsgstr \"b\"\n",
        &[create_revision(0, &target, Confirmed)],
        &[("\"b\"", &wrapped)],
    );
}

#[test]
fn target_rejected_by_msgfmt_is_saved_only_as_fuzzy() {
    let text = "msgid \"a\\n\"\nmsgstr \"b\\n\"\n";
    assert_eq!(
        open_document("a.po", text).check_target(0, "c"),
        Err(InvalidTarget::EdgeLineBreak("end"))
    );
    assert!(
        open_document("a.po", text)
            .render(&[create_revision(0, "c", Confirmed)])
            .is_err()
    );
    assert_splices(
        "a.po",
        text,
        &[create_revision(0, "c", None)],
        &[("msgid", "#, fuzzy\nmsgid"), ("b\\n", "c")],
    );
}

#[test]
fn declared_charset_is_preserved_and_unencodable_character_is_reported() {
    let header =
        b"msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=ISO-8859-15\\n\"\n\nmsgid \"a\"\n";
    let file = |target: &[u8]| [&header[..], b"msgstr \"", target, b"\"\n"].concat();
    let document = Document::from_bytes("a.po", file(b"\xA4"), None).unwrap();
    assert_eq!(document.segments()[0].target, "€");
    assert_eq!(
        document.render(&[create_revision(0, "œ", None)]).unwrap(),
        file(b"\xBD")
    );
    let error = document
        .render(&[create_revision(0, "猫", None)])
        .unwrap_err()
        .to_string();
    assert!(
        error.ends_with("ISO-8859-15, cannot hold '猫' (U+732B)"),
        "{error}"
    );
}

#[test]
fn parse_errors_report_line_number() {
    assert_eq!(
        get_open_error("a.po", "msgid \"a\"\nmsgstr \"b\n"),
        "a.po: line 2: a string has no closing quote"
    );
    assert_eq!(
        get_open_error("a.po", "msgid \"a\"\n\nmsgid \"b\""),
        "a.po: line 3: expected msgstr, but found `msgid \"b\"`"
    );
}

#[test]
fn newer_flag_lines_and_space_separated_flags_are_read_and_rewritten() {
    let text = "#= fuzzy no-wrap, max-length:9\nmsgid \"a\"\nmsgstr \"b\"\n\n\
                #= read-only\n#, no-c-format,possible-sh-format\nmsgid \"c\"\nmsgstr \"d\"\n";
    let document = open_document("a.po", text);
    assert_eq!(
        map_segments(&document, |it| (it.state, it.locked, it.max_length)),
        [(Draft, false, Some(9)), (Confirmed, true, None)]
    );
    let dialects = document.segments()[1].placeholder_dialects.as_deref();
    assert_eq!(dialects.unwrap(), ["no-c", "sh"]);
    let long_target = "word ".repeat(30);
    assert_splices(
        "a.po",
        text,
        &[create_revision(0, &long_target, Confirmed)],
        &[("fuzzy ", ""), ("\"b\"", &format!("\"{long_target}\""))],
    );
}

#[test]
fn empty_catalog_produces_warning() {
    assert_eq!(
        open_document("a.po", "").warning(),
        Some("it has no messages")
    );
}

#[test]
fn the_language_header_keeps_its_whole_tag() {
    let document = open_document("a.po", "msgid \"\"\nmsgstr \"language: sr_RS@latin\\n\"\n");
    assert_eq!(document.languages().unwrap().target.tag(), "sr-Latn-RS");
}
