//! Tests of the formats through the [`Document`] API. `conformance` is the suite that all share.

mod archives;
mod codes;
mod conformance;
mod docx;
mod encoding;
mod flags;
mod packages;
mod plain;
mod po;
mod review;
mod saving;
mod tmx;
mod xliff;
mod xliff_units;
mod xlsx;

use postedit_text::inline::{TAG_CLOSE, TAG_OPEN};

use super::{Document, InvalidTarget, SaveError, Segment, SegmentRevision, TranslationState};

fn open_document(name: &str, text: &str) -> Document {
    Document::from_bytes(name, text, None).unwrap()
}

fn get_open_error(name: &str, bytes: impl Into<Vec<u8>>) -> String {
    let error = Document::from_bytes(name, bytes, None).err();
    format!("{:#}", error.expect("the file is refused"))
}

/// Tests write a stand-in's delimiters as « and ».
fn encode_tags(text: &str) -> String {
    let delimiter = |c| match c {
        '«' => TAG_OPEN,
        '»' => TAG_CLOSE,
        c => c,
    };
    text.chars().map(delimiter).collect()
}

fn create_revision(
    index: usize,
    target: &str,
    state: impl Into<Option<TranslationState>>,
) -> SegmentRevision {
    SegmentRevision {
        index,
        target: encode_tags(target),
        state: state.into(),
        flag_comment: None,
    }
}

fn render_to_string(document: &Document, revisions: &[SegmentRevision]) -> String {
    String::from_utf8(document.render(revisions).unwrap()).unwrap()
}

/// Asserts that `revisions` make exactly the `replacements` in the file's text.
#[track_caller]
fn assert_splices(
    name: &str,
    text: &str,
    revisions: &[SegmentRevision],
    replacements: &[(&str, &str)],
) {
    let mut expected = text.to_owned();
    for (old, new) in replacements {
        assert_eq!(expected.matches(old).count(), 1, "{old}");
        expected = expected.replace(old, new);
    }
    assert_eq!(
        render_to_string(&open_document(name, text), revisions),
        expected
    );
}

/// Asserts that `target` cannot be saved as a draft, with `expected` in the message.
#[track_caller]
fn assert_rejected(document: &Document, index: usize, target: &str, expected: &str) {
    let error = document
        .render(&[create_revision(index, target, None)])
        .err();
    let message = error.expect("the target is refused").to_string();
    assert!(message.contains(expected), "{message}");
}

fn open_with_pair(name: &str, text: &str, pair: &str) -> anyhow::Result<Document> {
    Document::from_bytes(name, text, Some(&pair.parse().unwrap()))
}

/// An XLIFF 2 file with one unit.
fn create_xliff2(unit_attributes: &str, content: &str) -> String {
    format!(
        r#"<xliff version="2.0" srcLang="en" trgLang="sv"><file id="f"><unit id="u"{unit_attributes}>{content}</unit></file></xliff>"#
    )
}

fn map_segments<'a, T>(document: &'a Document, field: impl Fn(&'a Segment) -> T) -> Vec<T> {
    document.segments().iter().map(field).collect()
}

fn list_text_pairs(document: &Document) -> Vec<(&str, &str)> {
    map_segments(document, |segment| (&*segment.source, &*segment.target))
}
