//! Flags as XLIFF notes and PO comments.

use super::*;

fn create_flag(document: &Document, index: usize, comment: Option<&str>) -> SegmentRevision {
    let segment = &document.segments()[index];
    SegmentRevision {
        flag_comment: comment.map(str::to_owned),
        ..create_revision(index, &segment.target, segment.state)
    }
}

#[track_caller]
fn assert_flag_splice(name: &str, text: &str, index: usize, replacement: (&str, &str)) {
    let flag = create_flag(&open_document(name, text), index, Some("Why?"));
    assert_splices(name, text, &[flag], &[replacement]);
}

#[test]
fn trados_note_names_its_segment_and_precedes_extensions() {
    let text = include_str!("../../../tests/files/groceries.sdlxliff");
    let expected = "</g></target>\n<note>Flag (postedit, segment 2): Why?</note>";
    assert_flag_splice("a.sdlxliff", text, 2, ("</g></target>", expected));
}

#[test]
fn xliff2_notes_precede_original_data_on_a_locked_unit() {
    let content = "<originalData/><segment><source>a</source></segment>";
    let expected = "<notes><note>Flag (postedit): Why?</note></notes><originalData/>";
    let text = create_xliff2(r#" translate="no""#, content);
    assert_flag_splice("a.xlf", &text, 0, ("<originalData/>", expected));
}

#[test]
fn xliff1_note_follows_a_new_target() {
    let text = r#"<xliff version="1.2"><file><body><trans-unit id="1"><source>a</source></trans-unit></body></file></xliff>"#;
    let revision = SegmentRevision {
        flag_comment: Some(String::new()),
        ..create_revision(0, "b", None)
    };
    let output = render_to_string(&open_document("a.xlf", text), &[revision]);
    assert!(
        output.contains(">b</target><note>Flag (postedit)</note></trans-unit>"),
        "{output}"
    );
}

#[test]
fn po_comment_follows_translator_comments() {
    let text = "# Ann\n#: a.c:1\nmsgid \"a\"\nmsgstr \"b\"\n";
    assert_flag_splice("a.po", text, 0, ("#:", "# Flag (postedit): Why?\n#:"));
}

#[test]
fn po_comment_outside_the_charset_is_rejected() {
    let text = "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=ISO-8859-1\\n\"\n\nmsgid \"a\"\nmsgstr \"b\"\n";
    let document = open_document("a.po", text);
    let error = document.render(&[create_flag(&document, 0, Some("猫"))]);
    assert!(error.unwrap_err().to_string().contains("cannot hold '猫'"));
}
