//! `--encoding`: the charset of a file that declares none.

use std::fs;

use tempfile::TempDir;

use super::*;
use crate::DocumentInput;

const WINDOWS_1252_CSV: &[u8] = b"source;target\r\nCheese;K\xE4se\r\nPrice;Preis\r\n";

fn open_with_encoding(bytes: &[u8], label: &str) -> Document {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("a.csv");
    fs::write(&path, bytes).unwrap();
    let charset = label.parse().unwrap();
    Document::open_with_encoding(&DocumentInput::File(path), None, Some(&charset)).unwrap()
}

#[test]
fn error_names_the_flag_only_if_no_charset_is_declared() {
    let message = get_open_error("a.csv", WINDOWS_1252_CSV);
    assert!(message.contains("line 2") && message.contains("--encoding windows-1252"));
    let declared = b"<?xml version=\"1.0\" encoding=\"UTF-8\"?><tmx>\xE4</tmx>";
    assert!(!get_open_error("a.tmx", declared).contains("--encoding"));
}

#[test]
fn save_keeps_the_encoding_and_rejects_other_characters() {
    let document = open_with_encoding(WINDOWS_1252_CSV, "cp1252");
    assert_eq!(document.segments()[0].target, "Käse");
    assert_eq!(
        document.render(&[create_revision(1, "5 €", None)]).unwrap(),
        b"source;target\r\nCheese;K\xE4se\r\nPrice;5 \x80\r\n"
    );
    assert_rejected(&document, 1, "Łódź", "cannot hold 'Ł'");
}

#[test]
fn byte_order_mark_takes_precedence_and_valid_utf8_gets_a_warning() {
    let document = open_with_encoding("\u{FEFF}source,target\na,ä\n".as_bytes(), "cp1252");
    assert_eq!(
        (&*document.segments()[0].target, document.warning()),
        ("ä", None)
    );
    let document = open_with_encoding("source,target\na,ä\n".as_bytes(), "cp1252");
    assert!(document.warning().unwrap().contains("valid UTF-8"));
}

#[test]
fn utf16_needs_no_byte_order_mark() {
    let units = "source,target\na,ä\n".encode_utf16();
    let bytes: Vec<u8> = units.flat_map(u16::to_le_bytes).collect();
    assert_eq!(
        list_text_pairs(&open_with_encoding(&bytes, "utf-16le")),
        [("a", "ä")]
    );
}

#[test]
fn applies_to_both_files_of_line_parallel_text() {
    let directory = TempDir::new().unwrap();
    let [source, target] = ["a.fr", "a.de"].map(|name| directory.path().join(name));
    fs::write(&source, b"caf\xE9\n").unwrap();
    fs::write(&target, b"K\xE4se\n").unwrap();
    let (input, charset) = (
        DocumentInput::Parallel { source, target },
        "latin1".parse().unwrap(),
    );
    let document = Document::open_with_encoding(&input, None, Some(&charset)).unwrap();
    assert_eq!(list_text_pairs(&document), [("café", "Käse")]);
}
